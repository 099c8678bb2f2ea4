use std::{
    collections::HashMap,
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use dpf_db::params;
use dpf_model::{
    Kind, Part,
    report::{REPORT_VARIABLES, Report, ReportFormat},
};
use serde::{Deserialize, Serialize};
use specta::Type;
use tokio_util::sync::CancellationToken;

use crate::{
    ApiError, Origin, Result, Studio, definitions, home,
    report::{self, ReportFile, ReportRun, SheetPreview, log},
    steps::Overrides,
    text,
};

operations!(ReportOperations {
    list_reports(()) -> Vec<ReportSummary>;
    report_variables(()) -> Vec<ReportVariable>;
    preview_report(PreviewReport) -> ReportPreview;
    cancel_report_preview(String) -> ();
    start_report(StartReport) -> i32;
    cancel_report(String) -> ();
    list_report_runs(ReportPage) -> Vec<ReportRun>;
    list_report_files(ReportPage) -> Vec<ReportFile>;
});

const PREVIEW_LIMIT: Duration = Duration::from_secs(300);

#[derive(Debug, Serialize, Type)]
pub struct ReportSummary {
    pub code: String,
    pub name: String,
    pub format: ReportFormat,
    pub split_by: Option<String>,
    /// The entries of all its lists but the alert list.
    pub recipients: Vec<String>,
    pub last: Option<ReportRun>,
}

#[derive(Debug, Serialize, Type)]
pub struct ReportVariable {
    pub name: String,
    pub meaning: String,
}

#[derive(Debug, Deserialize, Type)]
pub struct PreviewReport {
    /// As it stands in the editor, saved or not.
    pub report: Report,
    /// From 0.
    pub sheet: u32,
    /// Any text of the caller's own, by which it can cancel.
    pub ticket: String,
}

#[derive(Debug, Serialize, Type)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum ReportPreview {
    Rows { preview: SheetPreview },
    Failed { message: String, line: Option<u32> },
    Cancelled,
}

#[derive(Debug, Deserialize, Type)]
pub struct StartReport {
    pub code: String,
    pub set: Overrides,
}

#[derive(Debug, Deserialize, Type)]
pub struct ReportPage {
    pub code: String,
    pub offset: u32,
    pub limit: u32,
}

pub async fn list_reports(studio: &Studio, (): ()) -> Result<Vec<ReportSummary>> {
    let mut db = studio.db().await?;
    let newest = "l.Report_Log_ID in (select (select max(n.Report_Log_ID) from Report_Log n
                      where n.Report_ID = o.Report_ID and n.Task = 'run') from Report o)";
    let runs = log::runs(&mut db, newest, &[], "").await?;
    let mut last: HashMap<String, ReportRun> = runs.into_iter().map(|run| (run.report.clone(), run)).collect();
    let reports = definitions::list(&mut db, Kind::Report).await?;
    let summaries = reports.into_iter().filter_map(|stored| Report::try_from(stored.definition).ok()).map(|report| {
        let lists = report.emails.iter().flat_map(|email| [&email.to, &email.cc, &email.bcc]);
        let entries = [&report.to, &report.cc, &report.bcc].into_iter().chain(lists).flatten().cloned();
        ReportSummary {
            name: report.title().to_owned(),
            recipients: entries.collect::<indexmap::IndexSet<_>>().into_iter().collect(),
            last: last.remove(&report.code),
            code: report.code,
            format: report.format,
            split_by: report.split_by,
        }
    });
    Ok(summaries.collect())
}

pub async fn report_variables(_: &Studio, (): ()) -> Result<Vec<ReportVariable>> {
    let describe =
        |&(name, meaning): &(&str, &str)| ReportVariable { name: name.to_owned(), meaning: meaning.to_owned() };
    Ok(REPORT_VARIABLES.iter().map(describe).collect())
}

fn previews() -> MutexGuard<'static, HashMap<String, CancellationToken>> {
    static GOING: LazyLock<Mutex<HashMap<String, CancellationToken>>> = LazyLock::new(Mutex::default);
    GOING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The first rows of one sheet. Whatever its SQL changes is undone.
pub async fn preview_report(
    studio: &Studio,
    PreviewReport { mut report, sheet, ticket }: PreviewReport,
) -> Result<ReportPreview> {
    report.normalize();
    let sheet = report.sheets.get(sheet as usize).filter(|sheet| sheet.sql.is_some() || sheet.procedure.is_some());
    let sheet = sheet.ok_or_else(|| ApiError::invalid("Write a query or choose a procedure first"))?;
    if report.connection.is_empty() {
        return Err(ApiError::invalid("Choose a connection first").at("connection"));
    }
    let (catalog, parameters) = (studio.catalog()?, report::parameters_with(&report, Overrides::new())?);
    let cancel = studio.closing.child_token();
    previews().insert(ticket.clone(), cancel.clone());
    let reading =
        tokio::time::timeout(PREVIEW_LIMIT, report::preview_sheet(&catalog, &report.connection, sheet, &parameters));
    let outcome = cancel.run_until_cancelled(reading).await;
    previews().remove(&ticket);
    Ok(match outcome {
        None => ReportPreview::Cancelled,
        Some(Ok(Ok(preview))) => ReportPreview::Rows { preview },
        Some(Ok(Err(error))) => ReportPreview::Failed { message: error.full_text(), line: error.line },
        Some(Err(_)) => {
            let message = format!("The preview was stopped after {}", text::duration(PREVIEW_LIMIT));
            ReportPreview::Failed { message, line: None }
        }
    })
}

pub async fn cancel_report_preview(_: &Studio, ticket: String) -> Result<()> {
    previews().get(&ticket).inspect(|cancel| cancel.cancel());
    Ok(())
}

/// Returns as soon as the run has its number; `list_report_runs` shows how it goes.
pub async fn start_report(studio: &Studio, StartReport { code, set }: StartReport) -> Result<i32> {
    let job = report::start(&studio.catalog()?, &code, Origin::Window, set).await?;
    let (id, closing) = (job.id(), studio.closing.clone());
    studio.runs.spawn(async move {
        if let Err(error) = job.finish(&closing).await {
            tracing::error!("{error}");
        }
    });
    Ok(id)
}

/// Asks its runner, on whichever machine, to stop, and withdraws the requests that are waiting.
pub async fn cancel_report(studio: &Studio, code: String) -> Result<()> {
    let catalog = studio.catalog()?;
    let mut db = catalog.begin_edit().await?;
    let (id, user) = (log::report_id(&mut db, &code).await?, home::user_name());
    let withdraw = "update Report_Log set Outcome = 'cancelled', Ended_At = ?, Message = ?
                    where Report_ID = ? and Outcome = 'pending'";
    let withdrawn = db.execute(withdraw, &params![catalog.now(), format!("Cancelled by {user}"), id]).await?;
    let stop = "update Report_Log set Cancelled_By = ? where Report_ID = ? and Outcome = 'running'";
    if withdrawn + db.execute(stop, &params![user, id]).await? == 0 {
        return Err(ApiError::invalid(format!("The report `{code}` is not running")));
    }
    Ok(db.commit().await?)
}

pub async fn list_report_runs(
    studio: &Studio,
    ReportPage { code, offset, limit }: ReportPage,
) -> Result<Vec<ReportRun>> {
    let mut db = studio.db().await?;
    let (id, page) = (log::report_id(&mut db, &code).await?, db.dialect().page(offset, limit));
    log::runs(&mut db, "l.Report_ID = ?", &params![id], &page).await
}

pub async fn list_report_files(
    studio: &Studio,
    ReportPage { code, offset, limit }: ReportPage,
) -> Result<Vec<ReportFile>> {
    let mut db = studio.db().await?;
    let id = log::report_id(&mut db, &code).await?;
    report::list_files(&mut db, id, offset, limit).await
}
