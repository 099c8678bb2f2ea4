use std::sync::Arc;

use clap::{Args, Subcommand};
use dpf_engine::{
    Origin, Result, Studio,
    api::reports::{self, ReportPage, ReportSummary},
    mail::{self, Scope},
    report::{self, ReportFile, ReportRun},
    text,
};

use super::name_and_value;
use crate::{Context, Exit, output, signals};

#[derive(Subcommand)]
pub enum Report {
    /// Build a report, archive the previous file, and send it
    Run {
        code: String,
        /// Give a parameter a value for this run
        #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
        set: Vec<(String, String)>,
    },
    /// List reports with their last result
    List,
    /// List a report's runs, newest first
    History(Page),
    /// List the files that a report wrote and still keeps
    Files(Page),
    /// Stop a report, on whichever machine it is running
    Cancel { code: String },
}

#[derive(Args)]
pub struct Page {
    code: String,
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
}

impl From<Page> for ReportPage {
    fn from(Page { code, limit }: Page) -> Self {
        Self { code, offset: 0, limit }
    }
}

fn table_or<T, const N: usize>(none: &str, header: [&str; N], items: &[T], row: fn(&T) -> [String; N]) -> String {
    if items.is_empty() { none.to_owned() } else { output::table(header, items.iter().map(row)) }
}

fn report_row(report: &ReportSummary) -> [String; 4] {
    let last = report.last.as_ref().map(|run| (run.status.words(), output::local_time(run.requested)));
    let (status, time) = last.unwrap_or_default();
    [report.code.clone(), report.name.clone(), status, time]
}

fn run_row(run: &ReportRun) -> [String; 6] {
    [
        output::local_time(run.requested),
        run.task.code().to_owned(),
        run.origin.code().to_owned(),
        run.status.words(),
        run.rows.map(|rows| rows.to_string()).unwrap_or_default(),
        run.message.clone().unwrap_or_default(),
    ]
}

fn file_row(file: &ReportFile) -> [String; 4] {
    [output::local_time(file.written), file.rows.to_string(), file.bytes.to_string(), file.path.clone()]
}

impl Report {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        match self {
            Self::Run { code, set } => return run(context, studio, &code, set).await,
            Self::List => context.print(&reports::list_reports(studio, ()).await?, |all| {
                table_or("No reports.", ["code", "name", "last result", "started"], all, report_row)
            })?,
            Self::History(page) => context.print(&reports::list_report_runs(studio, page.into()).await?, |runs| {
                table_or("It has not run yet.", ["started", "task", "from", "status", "rows", "result"], runs, run_row)
            })?,
            Self::Files(page) => context.print(&reports::list_report_files(studio, page.into()).await?, |files| {
                table_or("No files.", ["written", "rows", "bytes", "file"], files, file_row)
            })?,
            Self::Cancel { code } => {
                reports::cancel_report(studio, code.clone()).await?;
                context.print(&serde_json::json!({ "report": code }), |_| format!("Asked {code} to stop."))?;
            }
        }
        Ok(Exit::Done)
    }
}

async fn run(context: &Context, studio: &Studio, code: &str, set: Vec<(String, String)>) -> Result<Exit> {
    let (catalog, stop) = (studio.catalog()?, signals::stop_token());
    let mut job = report::start(&catalog, code, Origin::Command, set.into_iter().collect()).await?;
    job.say = Arc::new(|message| output::note(format_args!("  > {message}")));
    let run = job.finish(&stop).await?;
    output::note(run.message.as_deref().unwrap_or_default());
    // Whatever happens to the mail, the report's result stands.
    match mail::deliver(&catalog, Scope::Due).await {
        Ok(delivery) => delivery.notices.iter().for_each(|notice| output::note(format_args!("mail: {notice}"))),
        Err(error) => output::note(format_args!("mail: not sent yet: {error}")),
    }
    context.print(&run, |run| {
        let took = run.ended.unwrap_or(run.requested).since(run.requested);
        let rows = run.rows.map(|rows| format!(" ({})", text::count(rows, "row"))).unwrap_or_default();
        format!("{}: {} in {}{rows}", run.report, run.status.words(), text::duration(took))
    })?;
    Ok(if run.status.is_done() { Exit::Done } else { Exit::Failed })
}
