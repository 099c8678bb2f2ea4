//! The catalog's record of each file, written as it happens so that the window can show progress.

use std::{path::Path, sync::atomic::Ordering::Relaxed, time::Duration};

use dpf_db::{Param, from_row, params};
use serde::{Deserialize, Serialize};
use specta::Type;
use tokio_util::sync::CancellationToken;

use super::{inbox::Arrival, input::Progress, ledger::Content};
use crate::{
    ProcessId, Result, RunId, Timestamp,
    catalog::{Catalog, Db, Table},
    definitions,
    saved_values::Statement,
    status::stored_enum,
    text,
};

const PROGRESS_EVERY: Duration = Duration::from_millis(700);
const PAGE_LIMIT: u32 = 100_000;

const FILE_LOAD: Table = Table {
    name: "File_Load",
    columns: &[
        "Process_ID",
        "ProcessLog_ID",
        "Step_Name",
        "File_Type",
        "Connection_Name",
        "Table_Name",
        "File_Name",
        "Folder",
        "File_Size",
        "Started_At",
        "Status",
        "Percent_Read",
        "Rows_Read",
        "Rows_Loaded",
        "Rows_Rejected",
        "Ended_At",
        "File_Hash",
        "Sheet",
        "Message",
        "Rejects_File",
    ],
};
/// The columns from here on change during a load.
const FIXED_COLUMNS: usize = 10;

stored_enum! {
    pub enum FileStatus {
        Loading = "loading",
        Loaded = "loaded",
        /// The table already had these bytes.
        Repeat = "repeat",
        Failed = "failed",
        /// Its run was cancelled, timed out or died.
        Stopped = "stopped",
    }
}

pub(super) fn whole(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

/// What all the files of one step share.
pub(super) struct StepLog {
    pub catalog: Catalog,
    pub process: ProcessId,
    pub run: RunId,
    pub step: String,
    pub file_type: String,
    pub connection: String,
    pub table: String,
}

pub(super) struct FileLog<'a> {
    step: &'a StepLog,
    file: &'a Arrival,
    started: Timestamp,
    /// A quick load is written only once, at its end.
    id: Option<i32>,
}

#[derive(Default)]
pub(super) struct Facts<'a> {
    pub read: u64,
    pub loaded: u64,
    pub rejected: u64,
    pub content: Option<&'a Content>,
    pub message: Option<String>,
    pub rejects_file: Option<&'a Path>,
}

from_row! {
    /// A file that a step is done with, and which has not been archived.
    pub(super) struct Earlier {
        pub id: i32,
        pub step: String,
        pub size: i64,
        pub hash: String,
        pub loaded: i64,
    }
}

impl StepLog {
    pub fn start<'a>(&'a self, file: &'a Arrival) -> FileLog<'a> {
        FileLog { step: self, file, started: self.catalog.now(), id: None }
    }

    /// For the step's end, however it ends.
    pub fn closing(&self) -> Statement {
        let sql =
            "update File_Load set Status = 'stopped' where ProcessLog_ID = ? and Step_Name = ? and Status = 'loading'";
        (sql, params![self.run, &self.step].to_vec())
    }

    /// Under this name, by any step of the process, newest first.
    pub async fn unarchived(&self, file: &Arrival) -> Result<Vec<Earlier>> {
        let sql = "select File_Load_ID, Step_Name, File_Size, File_Hash, Rows_Loaded from File_Load
                   where File_Name = ? and Process_ID = ? and Status in ('loaded', 'repeat')
                     and Archived_As is null and Reload_By is null order by File_Load_ID desc";
        Ok(self.catalog.db().await?.all(sql, &params![&file.name, self.process]).await?)
    }

    pub async fn archived(&self, file: &Arrival, content: &Content, to: &Path) -> Result<()> {
        let sql = "update File_Load set Archived_As = ?
                   where File_Name = ? and Folder = ? and File_Hash = ? and Archived_As is null";
        let folder = file.path.parent().map(|folder| folder.display().to_string());
        let values = params![to.display().to_string(), &file.name, folder, &content.hash];
        Ok(self.catalog.db().await?.execute(sql, &values).await.map(drop)?)
    }
}

impl FileLog<'_> {
    /// Writes the progress now and then, until `done`.
    pub async fn follow(&mut self, progress: &Progress, done: &CancellationToken) {
        while done.run_until_cancelled(tokio::time::sleep(PROGRESS_EVERY)).await.is_some() {
            let percent = (progress.position.load(Relaxed) * 100 / self.file.stamp.size.max(1)).min(99);
            // A load is not given up because its progress cannot be shown.
            let _ = self
                .write(FileStatus::Loading, percent, Facts { read: progress.rows.load(Relaxed), ..Facts::default() })
                .await;
        }
    }

    pub async fn end(mut self, status: FileStatus, facts: Facts<'_>) -> Result<()> {
        self.write(status, 100, facts).await
    }

    /// Removes the progress of a file that turned out to be no news.
    pub async fn withdraw(self) -> Result<()> {
        let Some(id) = self.id else { return Ok(()) };
        Ok(self
            .step
            .catalog
            .db()
            .await?
            .execute("delete from File_Load where File_Load_ID = ?", &params![id])
            .await
            .map(drop)?)
    }

    async fn write(&mut self, status: FileStatus, percent: u64, facts: Facts<'_>) -> Result<()> {
        let (StepLog { catalog, process, run, step, file_type, connection, table }, file) = (self.step, self.file);
        let shown = |path: &Path| path.display().to_string();
        let changing = params![
            status,
            whole(percent),
            whole(facts.read),
            whole(facts.loaded),
            whole(facts.rejected),
            (status != FileStatus::Loading).then(|| catalog.now().0),
            facts.content.map(|content| &content.hash),
            facts.content.and_then(|content| content.sheet.as_deref()).map(|sheet| text::shorten(sheet, 128)),
            facts.message,
            facts.rejects_file.map(shown),
        ];
        let mut db = catalog.db().await?;
        if let Some(id) = self.id {
            let sql = format!(
                "update File_Load set {} = ? where File_Load_ID = ?",
                FILE_LOAD.columns[FIXED_COLUMNS..].join(" = ?, ")
            );
            db.execute(&sql, &[&changing[..], &params![id]].concat()).await?;
        } else {
            let (folder, size) = (file.path.parent().map(shown), whole(file.stamp.size));
            let fixed =
                params![*process, *run, step, file_type, connection, table, &file.name, folder, size, self.started];
            self.id = Some(db.insert(&FILE_LOAD, "File_Load_ID", &[fixed, changing].concat()).await?);
        }
        Ok(())
    }
}

from_row! {
    #[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
    pub struct FileLoad {
        pub id: i32,
        pub run: RunId,
        pub process: String,
        pub step: String,
        pub file_type: String,
        pub name: String,
        pub folder: String,
        #[specta(type = i32)]
        pub size: i64,
        pub connection: String,
        pub table: String,
        pub status: FileStatus,
        pub started: Timestamp,
        pub ended: Option<Timestamp>,
        pub percent: u32,
        #[specta(type = i32)]
        pub read: i64,
        #[specta(type = i32)]
        pub loaded: i64,
        #[specta(type = i32)]
        pub rejected: i64,
        pub hash: Option<String>,
        pub sheet: Option<String>,
        pub message: Option<String>,
        pub rejects_file: Option<String>,
        pub archived_as: Option<String>,
        /// Who asked for it to be loaded again.
        pub reload_by: Option<String>,
    }
}

#[derive(Debug, Clone, Default, Deserialize, Type)]
#[serde(default)]
pub struct FileFilter {
    pub process: Option<String>,
    pub run: Option<RunId>,
    /// A part of the file's name.
    pub search: Option<String>,
    /// Only files with a lower number, for the next page.
    pub before: Option<i32>,
    pub limit: u32,
}

/// `rest` follows WHERE; the file is `f`. A runner that died could not mark its file as stopped.
pub(super) async fn select(db: &mut Db, rest: &str, params: &[Param]) -> Result<Vec<FileLoad>> {
    let sql = format!(
        "select f.File_Load_ID, f.ProcessLog_ID, p.Name, f.Step_Name, f.File_Type, f.File_Name, f.Folder, f.File_Size,
                f.Connection_Name, f.Table_Name, case when f.Status = 'loading' and l.Status <> 'R' then 'stopped' else f.Status end,
                f.Started_At, f.Ended_At, f.Percent_Read, f.Rows_Read, f.Rows_Loaded, f.Rows_Rejected, f.File_Hash, f.Sheet,
                f.Message, f.Rejects_File, f.Archived_As, f.Reload_By
         from File_Load f join Process p on p.Process_ID = f.Process_ID
         join ProcessLog l on l.ProcessLog_ID = f.ProcessLog_ID where {rest}"
    );
    Ok(db.all(&sql, params).await?)
}

/// Newest first.
pub async fn list(db: &mut Db, filter: &FileFilter) -> Result<Vec<FileLoad>> {
    let (mut condition, mut params) = ("f.File_Load_ID < ?".to_owned(), vec![filter.before.unwrap_or(i32::MAX).into()]);
    if let Some(name) = &filter.process {
        condition += " and f.Process_ID = ?";
        params.push(definitions::process_id(db, name).await?.into());
    }
    if let Some(run) = filter.run {
        condition += " and f.ProcessLog_ID = ?";
        params.push(run.into());
    }
    if let Some(part) = filter.search.as_deref().filter(|part| !part.is_empty()) {
        // Each database's LIKE has wildcards of its own.
        condition += " and replace(lower(f.File_Name), lower(?), '') <> lower(f.File_Name)";
        params.push(part.into());
    }
    let page = db.dialect().page(0, filter.limit.min(PAGE_LIMIT));
    select(db, &format!("{condition} order by f.File_Load_ID desc {page}"), &params).await
}
