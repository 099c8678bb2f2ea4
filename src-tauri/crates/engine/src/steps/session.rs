use std::time::Duration;

use dpf_db::{Connection, DbError, Dialect, OnMessage};

use crate::connections::Database;

/// How long a server gets to end a statement, before we say that it may still be running.
pub const STOP_PATIENCE: Duration = Duration::from_secs(10);

const UNIT: &str = "dpf_unit";

/// A step's open connection.
pub struct Session {
    pub database: Database,
    pub db: Box<dyn Connection>,
    /// How another connection finds it on the server.
    pub id: Option<String>,
    /// On the test bench, where a unit of work is only a savepoint.
    pub is_sandboxed: bool,
    /// Of the transaction that the last step's commit opened for the next step.
    pub next_ticket: Option<String>,
}

impl Session {
    pub async fn open(database: &Database) -> Result<Self, DbError> {
        let mut db = database.connect().await?;
        let id = db.session_id().await?;
        Ok(Self { database: database.clone(), db, id, is_sandboxed: false, next_ticket: None })
    }

    pub fn dialect(&self) -> Dialect {
        self.db.dialect()
    }

    pub fn listen(&mut self, on_message: OnMessage) {
        self.db.listen(on_message);
    }

    /// Starts a transaction for a kind that commits piece by piece, such as one file or one table.
    pub async fn begin_unit(&mut self) -> Result<(), DbError> {
        self.begin_or_save(UNIT).await
    }

    pub async fn commit_unit(&mut self) -> Result<(), DbError> {
        self.commit_or_release(UNIT).await
    }

    pub async fn rollback_unit(&mut self) -> Result<(), DbError> {
        self.roll_back_to(UNIT).await
    }

    /// A transaction, or inside a sandbox a savepoint with this name.
    pub(crate) async fn begin_or_save(&mut self, name: &str) -> Result<(), DbError> {
        let [set, ..] = self.dialect().savepoint(name);
        if self.is_sandboxed { self.db.batch(&set).await } else { self.db.begin_step().await }
    }

    pub(crate) async fn commit_or_release(&mut self, name: &str) -> Result<(), DbError> {
        let [_, release, _] = self.dialect().savepoint(name);
        if self.is_sandboxed { self.db.batch(&release).await } else { self.db.commit_step().await }
    }

    pub(crate) async fn roll_back_to(&mut self, name: &str) -> Result<(), DbError> {
        let [.., undo] = self.dialect().savepoint(name);
        if self.is_sandboxed { self.db.batch(&undo).await } else { self.db.rollback_step().await }
    }

    /// Ends it in the middle of a statement. Success means that the server has stopped and undone the work.
    pub async fn stop(self) -> Result<(), DbError> {
        self.db.abort().await;
        match &self.id {
            Some(id) => self.database.endpoint.stop_session(id, STOP_PATIENCE).await,
            None => Ok(()),
        }
    }
}
