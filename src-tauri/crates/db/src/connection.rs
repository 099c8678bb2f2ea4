//! What every database must be able to do. Each has a folder with one file for each trait.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use tokio::time::{Instant, sleep, timeout};

use crate::{
    CallArgument, DbError, Dialect, ErrorKind, FromRow, ObjectName, Param, Procedure, ProcedureCall, Result, Row,
    Table, Target, Value,
    bulk::{Bulk, Relay},
    mssql, postgres, rows_as,
    script::{RowSink, ScriptOutcome},
    sqlite,
};

const CONNECT_LIMIT: Duration = Duration::from_secs(20);

/// Receives the text of each PRINT or NOTICE as it arrives.
pub type OnMessage = Arc<dyn Fn(String) + Send + Sync>;

/// A future that is dropped halfway leaves its connection unusable: drop that too, or `abort` it.
#[async_trait]
pub trait Connection: Scripts + Sandbox + Sessions + Introspection + Bulk + Relay + Send {
    fn dialect(&self) -> Dialect;

    /// One statement of our own, with `?` for each argument.
    async fn query(&mut self, sql: &str, params: &[Param]) -> Result<Vec<Row>>;

    /// Like `query`, returning the number of rows changed.
    async fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64>;

    /// Statements of our own, without arguments or results.
    async fn batch(&mut self, sql: &str) -> Result<()>;

    /// The product and its version.
    async fn server_version(&mut self) -> Result<String>;

    async fn close(self: Box<Self>);
}

/// Running users' SQL.
#[async_trait]
pub trait Scripts {
    fn listen(&mut self, on_message: OnMessage);

    /// Runs every statement and reads every result, so that no late error is lost. `values` are bound to `:name`.
    /// It fails if the script ends the step's transaction or leaves one of its own open.
    async fn run_script(
        &mut self,
        sql: &str,
        values: &[(String, Value)],
        sink: &mut dyn RowSink,
    ) -> Result<ScriptOutcome>;

    /// Opens a step's transaction.
    async fn begin_step(&mut self) -> Result<()>;

    /// Opens it without ever blocking, and returns a ticket for `Sessions::fate`.
    /// A database without tickets returns `None` and opens nothing.
    async fn begin_step_with_ticket(&mut self) -> Result<Option<String>> {
        Ok(None)
    }

    async fn commit_step(&mut self) -> Result<()>;

    /// `commit_step` and `begin_step_with_ticket` in one round trip. An error is the commit's;
    /// with no ticket, the commit is done and nothing is known to be open.
    async fn commit_step_and_begin(&mut self) -> Result<Option<String>> {
        self.commit_step().await.map(|()| None)
    }

    /// Also ends a transaction that a script opened. Without one it does nothing.
    async fn rollback_step(&mut self) -> Result<()>;
}

/// A transaction that the SQL run inside it cannot commit.
#[async_trait]
pub trait Sandbox {
    async fn begin_sandbox(&mut self) -> Result<()>;

    /// Raises the errors that a COMMIT would, where the database can tell without committing.
    async fn check_deferred(&mut self) -> Result<()> {
        Ok(())
    }

    /// Undoes it all. Returns false if a script forced a commit all the same, which only T-SQL can.
    async fn end_sandbox(&mut self) -> Result<bool>;
}

/// What became of a transaction whose connection was lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Committed,
    RolledBack,
    Unknown,
}

/// Locks that die with their holder, and stopping what a session is doing.
#[async_trait]
pub trait Sessions {
    async fn try_lock(&mut self, name: &str) -> Result<bool>;

    async fn unlock(&mut self, name: &str) -> Result<()>;

    /// Text by which another connection finds this session. `None` when nothing can outlive this program.
    async fn session_id(&mut self) -> Result<Option<String>>;

    /// Tells the session to end, if it is still there, and says whether it was.
    async fn kill_session(&mut self, id: &str) -> Result<bool>;

    /// Only meaningful once the ticket's session has ended.
    async fn fate(&mut self, _ticket: &str) -> Result<Fate> {
        Ok(Fate::Unknown)
    }

    /// Gives up on the running statement and closes. Only `Endpoint::stop_session` proves that a server stopped.
    async fn abort(self: Box<Self>);
}

#[async_trait]
pub trait Introspection {
    /// Users' tables and views, by schema and name.
    async fn tables(&mut self) -> Result<Vec<ObjectName>>;

    /// Finds a table or view as a user would write its name.
    async fn table(&mut self, name: &str) -> Result<Table>;

    async fn procedures(&mut self) -> Result<Vec<ObjectName>>;

    async fn procedure(&mut self, name: &str) -> Result<Procedure>;

    /// The script that calls it. `arguments` has one entry for each of its parameters.
    fn call_script(&self, procedure: &Procedure, arguments: &[CallArgument]) -> Result<ProcedureCall>;
}

impl dyn Connection + '_ {
    pub async fn all<T: FromRow>(&mut self, sql: &str, params: &[Param]) -> Result<Vec<T>> {
        rows_as(self.query(sql, params).await?)
    }

    pub async fn first<T: FromRow>(&mut self, sql: &str, params: &[Param]) -> Result<Option<T>> {
        Ok(self.all(sql, params).await?.into_iter().next())
    }

    pub async fn one<T: FromRow>(&mut self, sql: &str, params: &[Param]) -> Result<T> {
        self.first(sql, params).await?.ok_or_else(|| DbError::new(ErrorKind::Other, "A query returned no row"))
    }
}

/// A database and the secret that opens it. It has no `Debug`, so the secret cannot reach a log.
#[derive(Clone)]
pub struct Endpoint {
    pub target: Target,
    pub password: Option<String>,
}

impl Endpoint {
    /// Connects to run users' SQL, with the server's own time zone and date order.
    pub async fn connect(&self) -> Result<Box<dyn Connection>> {
        self.open(false).await
    }

    /// Connects to a database that is ours, where waiting for a lock has a limit.
    pub async fn connect_to_catalog(&self) -> Result<Box<dyn Connection>> {
        self.open(true).await
    }

    async fn open(&self, is_catalog: bool) -> Result<Box<dyn Connection>> {
        let password = self.password.as_deref().unwrap_or_default();
        let opening = async {
            Ok::<Box<dyn Connection>, DbError>(match &self.target {
                Target::Mssql(server) => Box::new(mssql::Mssql::open(server, password, is_catalog).await?),
                Target::Postgres(server) => Box::new(postgres::Postgres::open(server, password, is_catalog).await?),
                Target::Sqlite(path) => Box::new(sqlite::Sqlite::open(path, is_catalog).await?),
            })
        };
        let silent = format!("no answer within {} seconds", CONNECT_LIMIT.as_secs());
        let opened = timeout(CONNECT_LIMIT, Box::pin(opening)).await.unwrap_or(Err(DbError::invalid(silent)));
        opened.map_err(|error| DbError {
            kind: ErrorKind::Connection,
            message: format!("Cannot connect to {}: {}", self.target.describe(), error.message),
            ..error
        })
    }

    /// Returns once the session is gone from the server, with its transaction.
    pub async fn stop_session(&self, id: &str, patience: Duration) -> Result<()> {
        let deadline = Instant::now() + patience;
        let mut pause = Duration::from_millis(20);
        loop {
            // A new connection each time: Babelfish crashes on a connection's fifth refused lock.
            let mut connection = self.connect().await?;
            let found = connection.kill_session(id).await;
            connection.close().await;
            match found {
                Ok(false) => return Ok(()),
                _ if Instant::now() < deadline => sleep(pause).await,
                Ok(true) => return Err(DbError::new(ErrorKind::Busy, "The server is still ending the statement")),
                Err(error) => return Err(error),
            }
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }
}
