//! `Report_Log`: whose turn it is with a report, and what came of each.

use dpf_db::{Dialect, params};
use dpf_model::{Kind, name_key, report::Report};
use serde::Serialize;
use specta::Type;
use tokio::sync::Mutex;

use super::delivery;
use crate::{
    ApiError, Origin, Result, RunId, Status, Timestamp,
    catalog::{Catalog, Db, Handle, Table},
    connections::Database,
    definitions, home,
    status::stored_enum,
    steps::STOP_PATIENCE,
};

const LOG: Table = Table {
    name: "Report_Log",
    columns: &[
        "Report_ID",
        "Task",
        "Outcome",
        "Origin",
        "Started_By",
        "Requested_At",
        "Started_At",
        "ProcessLog_ID",
        "Step_Name",
        "Runner_Lock",
    ],
};

stored_enum! {
    pub enum ReportTask {
        /// Builds, archives and sends.
        Run = "run",
        /// Mails the newest files again.
        Send = "send",
        /// Renames the newest files with their date and time.
        Archive = "archive",
        /// Deletes files that are past their retention.
        Purge = "purge",
    }
}

pub(super) use ReportTask as Task;

dpf_db::from_row! {
    #[derive(Debug, Clone, Serialize, Type)]
    pub struct ReportRun {
        pub id: i32,
        pub report: String,
        pub task: ReportTask,
        pub status: Status,
        pub origin: Origin,
        pub started_by: String,
        pub requested: Timestamp,
        pub started: Option<Timestamp>,
        pub ended: Option<Timestamp>,
        /// The process's run, if a step ran it.
        pub run: Option<RunId>,
        #[specta(type = Option<i32>)]
        pub rows: Option<i64>,
        /// What it did, after any warnings; or its error.
        pub message: Option<String>,
    }
}

dpf_db::from_row! {
    /// A row of the log, as its runner needs it.
    #[derive(Debug, Clone)]
    pub(super) struct Entry {
        pub id: i32,
        pub report: i32,
        pub task: Task,
        pub origin: Origin,
        pub run: Option<RunId>,
        pub keep: Option<String>,
        pub additional_subject: Option<String>,
        pub additional_message: Option<String>,
        /// None while it is pending.
        pub lock: Option<String>,
        connection: Option<String>,
        session: Option<String>,
    }
}

const ENTRY_COLUMNS: &str = "Report_Log_ID, Report_ID, Task, Origin, ProcessLog_ID, Keep_For, Additional_Subject,
                             Additional_Message, Runner_Lock, Connection_Name, Session_ID";

/// `condition` may use the aliases `l` for the log and `r` for the report. The newest come first.
pub(crate) async fn runs(db: &mut Db, condition: &str, params: &[dpf_db::Param], page: &str) -> Result<Vec<ReportRun>> {
    let sql = format!(
        "select l.Report_Log_ID, r.Code, l.Task, l.Outcome, l.Origin, l.Started_By, l.Requested_At, l.Started_At,
                l.Ended_At, l.ProcessLog_ID, l.Rows_Read, l.Message
         from Report_Log l join Report r on r.Report_ID = l.Report_ID where {condition} order by l.Report_Log_ID desc {page}"
    );
    Ok(db.all(&sql, params).await?)
}

pub(super) async fn run(db: &mut Db, id: i32) -> Result<ReportRun> {
    let found = runs(db, "l.Report_Log_ID = ?", &params![id], "").await?.pop();
    found.ok_or_else(|| ApiError::failed("The report was deleted"))
}

pub(crate) async fn report_id(db: &mut Db, code: &str) -> Result<i32> {
    let sql = "select Report_ID from Report where Name_Key = ?";
    match db.first(sql, &params![name_key(code)]).await? {
        Some(id) => Ok(id),
        None => Err(definitions::get(db, Kind::Report, code).await.err().unwrap_or(ApiError::not_found(
            Kind::Report,
            code,
            "",
        ))),
    }
}

pub(super) async fn report_by_id(db: &mut Db, id: i32) -> Result<Report> {
    let code: String = db.one("select Code from Report where Report_ID = ?", &params![id]).await?;
    definitions::get_as(db, Kind::Report, &code).await
}

/// What is running or waiting, oldest first.
pub(super) async fn open_entries(db: &mut Db) -> Result<Vec<Entry>> {
    // A request in a T-SQL caller's open transaction must not hold up the others.
    let hint = if db.dialect() == Dialect::Mssql { "with (readpast)" } else { "" };
    let sql = format!(
        "select {ENTRY_COLUMNS} from Report_Log {hint} where Outcome in ('pending', 'running') order by Report_Log_ID"
    );
    Ok(db.all(&sql, &[]).await?)
}

/// Ends an entry that is still running, and says whether it was.
pub(super) async fn close(
    db: &mut Db,
    entry: &Entry,
    (status, message): (Status, &str),
    rows: Option<i64>,
    now: Timestamp,
) -> Result<bool> {
    let sql = "update Report_Log set Outcome = ?, Message = ?, Rows_Read = ?, Ended_At = ?
               where Report_Log_ID = ? and Outcome = 'running'";
    let was_running = db.execute(sql, &params![status, message, rows, now, entry.id]).await? == 1;
    if was_running && matches!(status, Status::Failed | Status::Interrupted) {
        delivery::alert(db, entry, message, now).await?;
    }
    Ok(was_running)
}

/// Closes a running entry whose runner is gone, after stopping its query. Returns whether it is out of the way.
pub(super) async fn close_if_dead(catalog: &Catalog, entry: &Entry) -> Result<bool> {
    let Some(lock) = &entry.lock else { return Ok(false) };
    if catalog.is_held(lock).await? {
        return Ok(false);
    }
    let mut message = "Its runner ended before the report was finished".to_owned();
    if let (Some(connection), Some(session)) = (&entry.connection, &entry.session) {
        let stopping = async {
            let database = Database::named(catalog, connection).await?;
            Ok::<_, ApiError>(database.endpoint.stop_session(session, STOP_PATIENCE).await?)
        };
        if let Err(error) = stopping.await {
            message += &format!("\nIts query may still be running on the server: {error}");
        }
    }
    let mut db = catalog.begin_edit().await?;
    close(&mut db, entry, (Status::Interrupted, &message), None, catalog.now()).await?;
    db.commit().await?;
    Ok(true)
}

/// The right to work on a report's files, which lasts while this lives.
pub(super) struct Turn {
    pub entry: Entry,
    /// Never contended. It lets a job be shared between the parts of one future.
    holder: Mutex<Handle>,
}

impl Turn {
    /// For a new run. `None` while someone else is at work.
    pub async fn take(
        catalog: &Catalog,
        report: i32,
        origin: Origin,
        step: Option<(RunId, &str)>,
    ) -> Result<Option<Self>> {
        let sql = format!("select {ENTRY_COLUMNS} from Report_Log where Report_ID = ? and Outcome = 'running'");
        let running: Option<Entry> = catalog.db().await?.first(&sql, &params![report]).await?;
        if let Some(running) = running
            && !close_if_dead(catalog, &running).await?
        {
            return Ok(None);
        }
        let (holder, lock) = hold_lock(catalog).await?;
        let (now, (run, step)) = (catalog.now(), step.unzip());
        let row = params![report, Task::Run, Status::Running, origin, home::user_name(), now, now, run, step, &lock];
        let mut db = catalog.begin_edit().await?;
        let id = db.insert(&LOG, "Report_Log_ID", &row).await.map(Some);
        Self::confirm(db, id, holder, &lock).await
    }

    /// For a request from T-SQL. `None` when someone else has it, or is at work on its report.
    pub async fn claim(catalog: &Catalog, id: i32) -> Result<Option<Self>> {
        let (holder, lock) = hold_lock(catalog).await?;
        let sql = "update Report_Log set Outcome = 'running', Started_At = ?, Runner_Lock = ?
                   where Report_Log_ID = ? and Outcome = 'pending'";
        let mut db = catalog.begin_edit().await?;
        let changed = db.execute(sql, &params![catalog.now(), &lock, id]).await;
        Self::confirm(db, changed.map(|count| (count == 1).then_some(id)), holder, &lock).await
    }

    async fn confirm(
        mut db: Handle,
        id: dpf_db::Result<Option<i32>>,
        mut holder: Handle,
        lock: &str,
    ) -> Result<Option<Self>> {
        let id =
            id.or_else(|error| if error.kind == dpf_db::ErrorKind::UniqueViolation { Ok(None) } else { Err(error) })?;
        let Some(id) = id else {
            db.rollback().await?;
            return Ok(holder.unlock(lock).await.map(|()| None)?);
        };
        let entry =
            db.one(&format!("select {ENTRY_COLUMNS} from Report_Log where Report_Log_ID = ?"), &params![id]).await?;
        db.commit().await?;
        Ok(Some(Self { entry, holder: Mutex::new(holder) }))
    }

    pub async fn release(self) {
        if let Some(lock) = &self.entry.lock {
            // If this fails, the lock goes with the connection.
            let _ = self.holder.into_inner().unlock(lock).await;
        }
    }
}

async fn hold_lock(catalog: &Catalog) -> Result<(Handle, String)> {
    let (mut holder, lock) = (catalog.db().await?, catalog.new_lock_name());
    if holder.try_lock(&lock).await? {
        Ok((holder, lock))
    } else {
        Err(ApiError::failed("The catalog refused a new lock"))
    }
}
