//! One task of one report, from its turn to its last log entry.

use std::{future::pending, path::Path, sync::Arc, time::Duration};

use dpf_db::{Dialect, OnMessage, params};
use dpf_model::{
    parse_duration,
    report::{Report, Retention},
};
use tokio_util::sync::CancellationToken;

use super::{
    cells::CELL_CHARACTERS,
    delivery::{self, Parcel},
    files::{self, Changeover},
    log::{self, ReportRun, Task, Turn},
    queries::{Source, in_sheet},
    writer::{Staged, Writer},
};
use crate::{
    ApiError, Result, Status,
    catalog::{Catalog, Db},
    steps::{Parameters, StepError},
    text,
};

const CANCEL_POLL: Duration = Duration::from_millis(500);
const WARNINGS_KEPT: usize = 20;

pub struct Job {
    catalog: Catalog,
    turn: Turn,
    report: Report,
    parameters: Parameters,
    /// Gets PRINT and NOTICE text.
    pub say: OnMessage,
}

/// What a task that ran to its end has to say.
#[derive(Debug, Default)]
pub struct Done {
    pub had_no_work: bool,
    pub rows: Option<i64>,
    pub summary: String,
    pub warnings: Vec<String>,
}

impl Done {
    fn status(&self) -> Status {
        match (self.warnings.is_empty(), self.had_no_work) {
            (false, _) => Status::Warning,
            (true, true) => Status::NoWork,
            (true, false) => Status::Success,
        }
    }

    fn message(&self) -> String {
        let lines = self.warnings.iter().chain([&self.summary]);
        lines.map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        self.warnings.extend(warnings.into_iter().take(WARNINGS_KEPT));
    }

    fn nothing(summary: &str) -> Self {
        Self { had_no_work: true, summary: summary.to_owned(), ..Self::default() }
    }
}

fn describe_cuts(file: &Staged) -> Option<String> {
    let cuts = file.cuts.as_ref()?;
    Some(format!(
        "Cut {} to the {CELL_CHARACTERS} characters that a cell holds, first in {}, sheet `{}`, column `{}`, row {}",
        text::count(cuts.count, "value"),
        file.path.file_name()?.display(),
        cuts.sheet,
        cuts.column,
        cuts.row
    ))
}

impl Job {
    pub(super) fn new(catalog: &Catalog, turn: Turn, report: Report, parameters: Parameters) -> Self {
        Self { catalog: catalog.clone(), turn, report, parameters, say: Arc::new(drop) }
    }

    /// Its row in `Report_Log`.
    pub fn id(&self) -> i32 {
        self.turn.entry.id
    }

    /// Does the task and logs how it went. An error means that even that was impossible.
    pub async fn finish(self, cancel: &CancellationToken) -> Result<ReportRun> {
        let (catalog, id) = (self.catalog.clone(), self.id());
        let outcome = self.perform(cancel).await;
        let run = async { log::run(&mut *catalog.db().await?, id).await }.await;
        match (outcome, run) {
            (Err(error), Err(_) | Ok(ReportRun { status: Status::Running, .. })) => {
                Err(ApiError::failed(error.full_text()))
            }
            (_, run) => run,
        }
    }

    /// If this is dropped, the query stops and no partial file remains, but its entry stays open.
    pub async fn perform(self, cancel: &CancellationToken) -> Result<Done, StepError> {
        let outcome = match self.turn.entry.task {
            Task::Run => Box::pin(self.run(cancel)).await,
            Task::Send => self.send_again().await.map_err(StepError::from),
            Task::Archive => self.archive().await.map_err(StepError::from),
            Task::Purge => self.purge().await.map_err(StepError::from),
        };
        if let Err(error) = &outcome {
            let logging = async {
                let (mut db, now) = (self.catalog.begin_edit().await?, self.catalog.now());
                log::close(&mut db, &self.turn.entry, (error.status, &error.full_text()), None, now).await?;
                Ok::<_, ApiError>(db.commit().await?)
            };
            if let Err(cause) = logging.await {
                tracing::error!(report = self.report.code, "Cannot log the report's failure: {cause}");
            }
        }
        self.turn.release().await;
        outcome
    }

    /// Logs the end in the transaction that holds the task's records and mail, so that they stand or fall together.
    async fn close(&self, db: &mut Db, done: &Done) -> Result<()> {
        match log::close(db, &self.turn.entry, (done.status(), &done.message()), done.rows, self.catalog.now()).await? {
            true => Ok(()),
            false => Err(ApiError::failed("The report lost its lock in the catalog, and was taken for interrupted")),
        }
    }

    async fn close_alone(&self, done: Done) -> Result<Done> {
        let mut db = self.catalog.begin_edit().await?;
        self.close(&mut db, &done).await?;
        db.commit().await?;
        Ok(done)
    }

    async fn run(&self, cancel: &CancellationToken) -> Result<Done, StepError> {
        let mut source = None;
        let built = tokio::select! {
            biased;
            stop = self.stop_requested(cancel) => Err(stop),
            built = self.build(&mut source) => built,
        };
        match (built, source) {
            (Ok(staged), _) => Ok(self.publish(staged).await?),
            (Err(error), None) => Err(error),
            (Err(mut error), Some(source)) => {
                if let Err(cause) = source.stop().await {
                    error.details.push(format!("Its query may still be running on the server: {}", cause.message));
                }
                Err(error)
            }
        }
    }

    async fn stop_requested(&self, cancel: &CancellationToken) -> StepError {
        let timed_out = async {
            let Some(limit) = self.report.timeout.as_deref().and_then(parse_duration) else { return pending().await };
            tokio::time::sleep(limit).await;
            format!("The report was stopped at its time-out of {}", text::duration(limit))
        };
        let cancelled_by = async {
            loop {
                tokio::time::sleep(CANCEL_POLL).await;
                let sql = "select Cancelled_By from Report_Log where Report_Log_ID = ?";
                if let Ok(mut db) = self.catalog.db().await
                    && let Ok(Some(user)) = db.one::<Option<String>>(sql, &params![self.id()]).await
                {
                    return format!("Cancelled by {user}");
                }
            }
        };
        let cancelled = |message| StepError { status: Status::Cancelled, ..StepError::new(message) };
        tokio::select! {
            () = cancel.cancelled() => cancelled("Cancelled".to_owned()),
            message = cancelled_by => cancelled(message),
            message = timed_out => StepError { code: Some("timeout".to_owned()), ..StepError::new(message) },
        }
    }

    /// Leaves its connection in `slot` for as long as a query may be running on it.
    async fn build(&self, slot: &mut Option<Source>) -> Result<Vec<Staged>, StepError> {
        let source = slot.insert(Source::open(&self.catalog, &self.report.connection).await?);
        source.session.listen(self.say.clone());
        if let Some(session) = &source.session.id {
            let sql = "update Report_Log set Connection_Name = ?, Session_ID = ? where Report_Log_ID = ?";
            self.catalog.db().await?.execute(sql, &params![&self.report.connection, session, self.id()]).await?;
        }
        let part_prefix = format!(".dpf-{}-{}-", self.catalog.key(), self.turn.entry.report);
        let mut writer = Writer::start(&self.report, part_prefix, source.session.dialect() == Dialect::Sqlite);
        for sheet in &self.report.sheets {
            writer.sheet.clone_from(&sheet.name);
            if let Err(error) = source.read(sheet, &self.parameters, &mut writer).await {
                return Err(if writer.has_failed() {
                    StepError { line: None, ..error }
                } else {
                    in_sheet(sheet, error)
                });
            }
        }
        if let Some(source) = slot.take() {
            source.close().await;
        }
        Ok(writer.finish().await?)
    }

    async fn publish(&self, staged: Vec<Staged>) -> Result<Done> {
        if staged.is_empty() {
            let mut done =
                Done { rows: Some(0), ..Done::nothing("There were no rows, so nothing was written or sent") };
            self.apply_retention(&mut done).await?;
            return self.close_alone(done).await;
        }
        let (entry, written) = (&self.turn.entry, self.catalog.now());
        let mut done = Done { rows: Some(staged.iter().map(|file| file.rows).sum()), ..Done::default() };
        done.warn(staged.iter().filter_map(describe_cuts));
        done.summary = match staged.as_slice() {
            [only] => format!("Wrote {}", only.path.display()),
            all => format!("Wrote {} files in {}", all.len(), self.report.folder),
        };
        // Before the changeover, so the file that makes way now stays at least until the next run.
        self.apply_retention(&mut done).await?;
        let changeover = Changeover::plan(&self.catalog, entry.report, staged).await?;
        let parameters = serde_json::to_string(&self.parameters.values)?;
        let parcels = changeover.staged.iter().map(|file| Parcel {
            path: &file.path,
            content: &file.part,
            value: file.value.as_deref(),
            rows: file.rows,
            written,
            parameters: &parameters,
        });
        let parcels: Vec<Parcel<'_>> = parcels.collect();

        let mut db = self.catalog.begin_edit().await?;
        changeover.record(&mut db, entry.report, &parameters, written).await?;
        let posted = delivery::post(&mut db, entry, &parcels, written).await?;
        if posted.mails > 0 {
            done.summary += &format!("; queued {}", text::count(posted.mails, "mail"));
        }
        done.warn(posted.warnings);
        self.close(&mut db, &done).await?;
        changeover.carry_out()?;
        db.commit().await?;
        Ok(done)
    }

    async fn apply_retention(&self, done: &mut Done) -> Result<()> {
        let Some(keep) = self.report.retention() else { return Ok(()) };
        let purged = files::purge(&self.catalog, self.turn.entry.report, keep).await?;
        if purged.deleted > 0 {
            done.summary += &format!("; deleted {} older than {keep}", text::count(purged.deleted, "file"));
        }
        done.warn(purged.problems);
        Ok(())
    }

    async fn send_again(&self) -> Result<Done> {
        let mut db = self.catalog.begin_edit().await?;
        let files = files::current(&mut db, self.turn.entry.report).await?;
        if files.is_empty() {
            return Err(ApiError::failed(
                "There is no file to send: the report has not run since it was last archived",
            ));
        }
        let parcels = files.iter().map(|file| Parcel {
            path: Path::new(&file.path),
            content: Path::new(&file.path),
            value: file.value.as_deref(),
            rows: file.rows,
            written: file.written,
            parameters: &file.parameters,
        });
        let parcels: Vec<Parcel<'_>> = parcels.collect();
        let posted = delivery::post(&mut db, &self.turn.entry, &parcels, self.catalog.now()).await?;
        let mut done = Done { summary: format!("Queued {}", text::count(posted.mails, "mail")), ..Done::default() };
        done.warn(posted.warnings);
        self.close(&mut db, &done).await?;
        db.commit().await?;
        Ok(done)
    }

    async fn archive(&self) -> Result<Done> {
        let changeover = Changeover::plan(&self.catalog, self.turn.entry.report, Vec::new()).await?;
        let done = match changeover.archived_count() {
            0 => Done::nothing("There was no file to rename"),
            count => Done { summary: format!("Renamed {}", text::count(count, "file")), ..Done::default() },
        };
        let mut db = self.catalog.begin_edit().await?;
        changeover.record(&mut db, self.turn.entry.report, "", self.catalog.now()).await?;
        self.close(&mut db, &done).await?;
        changeover.carry_out()?;
        db.commit().await?;
        Ok(done)
    }

    async fn purge(&self) -> Result<Done> {
        let asked =
            self.turn.entry.keep.as_deref().map(str::parse::<Retention>).transpose().map_err(ApiError::failed)?;
        let Some(keep) = asked.or(self.report.retention()) else {
            return self.close_alone(Done::nothing("The report keeps its files for good")).await;
        };
        let purged = files::purge(&self.catalog, self.turn.entry.report, keep).await?;
        let summary = format!("Deleted {} older than {keep}", text::count(purged.deleted, "file"));
        let mut done = Done { summary, had_no_work: purged.deleted == 0, ..Done::default() };
        done.warn(purged.problems);
        self.close_alone(done).await
    }
}
