//! A run's own connection to the catalog. It holds the lock that proves the runner alive,
//! so a runner that can no longer log is also seen to be dead.

use std::{
    sync::{Mutex, OnceLock},
    time::Duration,
};

use dpf_db::{DbError, ErrorKind, Param, params};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{close::Ending, locked};
use crate::{
    ApiError, Result, RunId,
    catalog::{Catalog, Db, Handle, Table, inserts},
    saved_values::Statement,
};

/// How soon a message is logged, and a cancel from another machine noticed.
const TICK: Duration = Duration::from_millis(250);
/// A catalog that is silent for this long counts as lost.
const PATIENCE: Duration = Duration::from_secs(90);
const DEADLOCK_TRIES: u32 = 5;

#[derive(Default)]
struct Pending {
    rows: Vec<(&'static Table, Vec<Param>)>,
    statements: Vec<Statement>,
}

pub(super) struct Journal {
    pub run: RunId,
    catalog: Catalog,
    lock: String,
    db: tokio::sync::Mutex<Handle>,
    /// Gathered so that one commit holds a step's end row and the next step's start row.
    pending: Mutex<Pending>,
    cancel: CancellationToken,
    pub cancelled_by: OnceLock<String>,
    pub lost: OnceLock<ApiError>,
}

impl Journal {
    pub fn new(catalog: Catalog, db: Handle, run: RunId, lock: String, cancel: CancellationToken) -> Self {
        let (db, pending) = (tokio::sync::Mutex::new(db), Mutex::default());
        Self { run, catalog, lock, db, pending, cancel, cancelled_by: OnceLock::new(), lost: OnceLock::new() }
    }

    pub fn add(&self, table: &'static Table, row: impl IntoIterator<Item = Param>) {
        let rows = &mut locked(&self.pending).rows;
        match rows.iter_mut().find(|(own, _)| own.name == table.name) {
            Some((_, cells)) => cells.extend(row),
            None => rows.push((table, row.into_iter().collect())),
        }
    }

    pub fn add_statements(&self, statements: impl IntoIterator<Item = Statement>) {
        locked(&self.pending).statements.extend(statements);
    }

    /// Makes everything added so far durable. A failure cancels the run.
    pub async fn flush(&self) -> Result<()> {
        self.write(None).await
    }

    async fn write(&self, ending: Option<&Ending>) -> Result<()> {
        let mut db = self.db.lock().await;
        if let Some(error) = self.lost.get() {
            return Err(error.clone());
        }
        let pending = std::mem::take(&mut *locked(&self.pending));
        let writing = async {
            for _ in 1..DEADLOCK_TRIES {
                match self.write_once(&mut db, &pending, ending).await {
                    Err(error) if error.kind == ErrorKind::Busy => db.rollback().await?,
                    result => return Ok(result?),
                }
            }
            Ok(self.write_once(&mut db, &pending, ending).await?)
        };
        self.or_lost(writing).await
    }

    async fn write_once(&self, db: &mut Db, pending: &Pending, ending: Option<&Ending>) -> Result<(), DbError> {
        let dialect = db.dialect();
        let rows = pending.rows.iter().flat_map(|(table, cells)| inserts(dialect, table, cells));
        let others = pending.statements.iter().map(|(sql, params)| ((*sql).to_owned(), params.as_slice()));
        let statements: Vec<(String, &[Param])> = rows.chain(others).collect();
        let needs_transaction = statements.len() > 1 || ending.is_some();
        if needs_transaction {
            db.begin().await?;
        }
        for (sql, params) in statements {
            db.execute(&sql, params).await?;
        }
        if let Some(ending) = ending {
            ending.write(db, self.run, self.catalog.now()).await?;
        }
        if needs_transaction { db.commit().await } else { Ok(()) }
    }

    async fn or_lost<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let silent = || Err(DbError::new(ErrorKind::Connection, "The catalog stopped answering").into());
        timeout(PATIENCE, work).await.unwrap_or_else(|_| silent()).inspect_err(|error| {
            self.lost.get_or_init(|| error.clone());
            self.cancel.cancel();
        })
    }

    /// Until `finished`: logs waiting messages, and passes on a request to cancel.
    pub async fn watch(&self, finished: &CancellationToken) {
        let asked_by = async || {
            let mut db = self.db.lock().await;
            let sql = "select Cancelled_By from ProcessLog where ProcessLog_ID = ?";
            self.or_lost(async { Ok(db.one::<Option<String>>(sql, &params![self.run]).await?) }).await
        };
        while finished.run_until_cancelled(sleep(TICK)).await.is_some() && self.flush().await.is_ok() {
            if let Ok(Some(user)) = asked_by().await {
                self.cancelled_by.get_or_init(|| user);
                self.cancel.cancel();
            }
        }
    }

    /// Ends the run, with its last rows and its mail in one transaction, and gives up the lock.
    pub async fn close(&self, ending: &Ending) -> Result<()> {
        let written = self.write(Some(ending)).await;
        let mut db = self.db.lock().await;
        if written.is_err() || db.unlock(&self.lock).await.is_err() {
            db.discard().await;
        }
        written
    }
}
