//! One file's transaction: its rows and its ledger entry, or neither.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use dpf_db::script::RowCounts;
use dpf_db::{DbError, ErrorKind, Table, bulk::BulkTarget};
use dpf_model::steps::{FileStep, file::FileMode};
use futures_util::{FutureExt, future::Shared};

use super::{
    convert::Reject,
    inbox::{Arrival, Presence},
    input::{Input, Watched, blocking},
    layout::Layout,
    ledger::{Content, Entry, Ledger},
    log::{Earlier, whole},
    merging,
    rejects::Rejects,
    transfer::{Transfer, Transferred, locked, may_be_about_a_row, refusal},
};
use crate::{Timestamp, steps::Session, tabular::Source, text};

/// The table that a step's files go to.
pub(super) struct Destination {
    pub table: Arc<Table>,
    pub target: BulkTarget,
    pub ledger: Ledger,
}

pub(super) struct Load<'a> {
    pub settings: &'a FileStep,
    pub destination: &'a Destination,
    pub file: &'a Arrival,
    pub input: &'a Input,
    /// What this step loaded under the same name and left in place.
    pub left_in_place: Option<&'a Earlier>,
    /// False on the test bench.
    pub writes_files: bool,
    pub now: Timestamp,
}

pub(super) enum Outcome {
    Loaded(Loaded),
    Repeat(Entry),
}

pub(super) struct Loaded {
    pub layout: Arc<Layout>,
    pub rows: Transferred,
    pub rejected: u64,
    pub deleted: u64,
    /// What a merge did with the rows.
    pub merged: Option<RowCounts>,
    pub first_rejects: Vec<Reject>,
    pub rejects_file: Option<PathBuf>,
}

fn refuse<T>(message: impl Into<String>) -> Result<T, DbError> {
    Err(DbError::new(ErrorKind::Invalid, message))
}

impl Load<'_> {
    /// After an error nothing of the file is in the table, unless the connection broke during COMMIT: the ledger knows.
    pub async fn run(&self, session: &mut Session) -> Result<(Content, Outcome), DbError> {
        let hash = self.input.hash(self.file.stamp.size).shared();
        let (input, settings, table) = (self.input.clone(), self.settings.clone(), self.destination.table.clone());
        let opening = blocking(move || {
            let mut source = input.open()?;
            Ok((Arc::new(Layout::of(&mut source, &settings, Some(&table))?), source))
        });
        let (layout, source) = opening.await.map_err(refusal)?;
        let (mut source, mut is_careful) = (Some(source), false);
        loop {
            session.begin_unit().await?;
            let error = match self.in_transaction(session, &layout, source.take(), &hash, is_careful).await {
                Ok(done) => return Ok(done),
                Err(error) if error.kind == ErrorKind::Connection => return Err(error),
                Err(error) => error,
            };
            if session.rollback_unit().await.is_err() {
                return Err(DbError { kind: ErrorKind::Connection, ..error });
            }
            // Half a row at the end of a growing file is not the cause to report.
            self.require_unchanged()?;
            if is_careful || !may_be_about_a_row(&error) {
                return Err(error);
            }
            is_careful = true;
        }
    }

    async fn in_transaction(
        &self,
        session: &mut Session,
        layout: &Arc<Layout>,
        source: Option<Source<Watched>>,
        hash: &Shared<impl Future<Output = crate::Result<String>>>,
        is_careful: bool,
    ) -> Result<(Content, Outcome), DbError> {
        let Destination { target, ledger, .. } = self.destination;
        let (db, size) = (session.db.as_mut(), whole(self.file.stamp.size));
        let content = || {
            hash.clone()
                .map(|hash| hash.map(|hash| Content { size, hash, sheet: layout.sheet.clone() }).map_err(refusal))
        };
        ledger.take_turn(db, self.file, self.now).await?;
        if ledger.has_size(db, size).await? {
            let content = content().await?;
            if let Some((entry, is_same_delivery)) = ledger.earlier(db, &content, self.file).await? {
                if is_same_delivery {
                    session.rollback_unit().await?;
                } else {
                    ledger.record(db, &content, 0).await?;
                    session.commit_unit().await?;
                }
                return Ok((content, Outcome::Repeat(entry)));
            }
        }
        layout.refusal().map_or(Ok(()), refuse)?;
        let (mut deleted, mut stage) = (0, None);
        match self.settings.mode {
            FileMode::Append => self.refuse_grown_file().await?,
            FileMode::Merge => stage = Some(merging::stage(db, &layout.select(target).1).await?),
            // Not TRUNCATE, which skips triggers and shows readers an empty table.
            FileMode::Replace => {
                deleted = db.execute(&format!("delete from {}", target.table.quoted(db.dialect())), &[]).await?;
                ledger.supersede_all(db).await?;
            }
        }
        let rejects = Arc::new(Mutex::new(Rejects::new(self.settings.max_rejects, self.rejects_folder(), layout)));
        let transfer = Transfer { input: self.input, layout, settings: self.settings, rejects: &rejects, is_careful };
        let rows = transfer.run(db, stage.as_ref().map_or(target, |stage| &stage.bulk), source).await?;
        let (rejected, first_rejects) = {
            let rejects = locked(&rejects);
            (rejects.count, rejects.first.clone())
        };
        if let Some(first) = first_rejects.first().filter(|_| rejected == rows.read) {
            return refuse(format!("None of its {} can be loaded\n{first}", text::count(rows.read, "row")));
        }
        if rows.read == 0 && self.settings.mode == FileMode::Replace && !self.settings.allow_empty {
            return refuse("It has no rows, and would empty the table. If that is meant, set `allow_empty = true`");
        }
        let merged = match &stage {
            Some(stage) => Some(merging::merge(db, stage, &self.destination.table, self.settings).await?),
            None => None,
        };
        let content = content().await?;
        ledger.record(db, &content, whole(rows.read - rejected)).await?;
        self.require_unchanged()?;
        // Before the commit, so that no crash loses the rows that were set aside.
        let rejects_file = locked(&rejects).keep(&self.file.name).map_err(refusal)?;
        if let Err(error) = session.commit_unit().await {
            if let Some(path) = rejects_file.filter(|_| error.kind != ErrorKind::Connection) {
                let _ = std::fs::remove_file(path);
            }
            return Err(error);
        }
        Ok((
            content,
            Outcome::Loaded(Loaded {
                layout: layout.clone(),
                rows,
                rejected,
                deleted,
                merged,
                first_rejects,
                rejects_file,
            }),
        ))
    }

    fn rejects_folder(&self) -> Option<PathBuf> {
        let parent = self.settings.archive.as_ref().map_or(self.settings.folder(), Path::new);
        self.writes_files.then(|| parent.join("rejects"))
    }

    fn require_unchanged(&self) -> Result<(), DbError> {
        match self.file.presence().map_err(refusal)? {
            Presence::Unchanged => Ok(()),
            Presence::Changed => refuse("It changed while it was being loaded. The next run takes it again"),
            Presence::Gone => refuse("It was moved or deleted while it was being loaded"),
        }
    }

    /// A file that was loaded, stayed and then grew has a new hash, but its first rows are in the table.
    async fn refuse_grown_file(&self) -> Result<(), DbError> {
        let is_smaller = |earlier: &&Earlier| earlier.loaded > 0 && earlier.size < whole(self.file.stamp.size);
        let Some(earlier) = self.left_in_place.filter(is_smaller) else { return Ok(()) };
        if self.input.hash(earlier.size.unsigned_abs()).await.map_err(refusal)? != earlier.hash {
            return Ok(());
        }
        refuse(format!(
            "It has grown since it was loaded, so its first {} would be loaded twice. \
             Deliver new rows in a new file, or allow it with `dpf files reload {}`",
            text::count(earlier.loaded, "row"),
            earlier.id
        ))
    }
}
