mod bulk;
mod introspection;
mod sandbox;
mod scripts;
mod sessions;

use std::{
    collections::HashMap,
    fs::File,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use async_trait::async_trait;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection as _, Decode, Executor, Row as _, SqliteConnection, TypeInfo, ValueRef,
    error::{BoxDynError, DatabaseError},
    query::Query,
    sqlite::{SqliteArguments, SqliteConnectOptions, SqliteRow, SqliteSynchronous},
};

use crate::{Connection, DbError, Dialect, ErrorKind, Param, Result, Row, Value};

/// SQLite's own wait for a lock cannot be interrupted, so it is short and we try again.
const BUSY_WAIT: Duration = Duration::from_millis(200);
const CATALOG_PATIENCE: Duration = Duration::from_secs(60);

type SqliteQuery = Query<'static, sqlx::Sqlite, SqliteArguments>;

pub(crate) struct Sqlite {
    raw: SqliteConnection,
    path: PathBuf,
    /// How long to wait for another writer. A step waits until its own time-out.
    patience: Duration,
    in_step_transaction: bool,
    locks: HashMap<String, File>,
    stop: StopOnDrop,
}

/// The statement runs on a thread of sqlx's, which would otherwise carry on after we are gone.
struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn bound(sql: &str, params: &[Param]) -> SqliteQuery {
    params.iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, param| match param {
        Param::Int(number) => query.bind(*number),
        Param::Text(text) => query.bind(text.clone()),
        Param::Bytes(bytes) => query.bind(bytes.clone()),
        Param::Time(time) => query.bind(time.map(|time| time.format("%F %T%.3f").to_string())),
    })
}

/// Repeats `$attempt` while another connection holds the lock that it needs.
macro_rules! when_unlocked {
    ($sqlite:ident, $attempt:expr) => {{
        let started = Instant::now();
        loop {
            match $attempt.await.map_err(DbError::from) {
                Err(error) if $sqlite.should_wait(&error, started) => {
                    tokio::time::sleep(Duration::from_millis(2)).await
                }
                result => break result,
            }
        }
    }};
}

impl Sqlite {
    pub(crate) async fn open(path: &Path, is_catalog: bool) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(path)
            .create_if_missing(true)
            .synchronous(SqliteSynchronous::Full)
            .busy_timeout(BUSY_WAIT)
            .disable_statement_logging();
        let mut raw = loop {
            match options.connect().await.map_err(DbError::from) {
                Err(error) if error.kind == ErrorKind::Busy => tokio::time::sleep(Duration::from_millis(2)).await,
                result => break result?,
            }
        };
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        raw.lock_handle().await?.set_progress_handler(10_000, move || !stopped.load(Ordering::Relaxed));
        let mut connection = Self {
            raw,
            path: path.canonicalize().unwrap_or_else(|_| path.to_owned()),
            patience: if is_catalog { CATALOG_PATIENCE } else { Duration::MAX },
            in_step_transaction: false,
            locks: HashMap::new(),
            stop: StopOnDrop(stop),
        };
        if is_catalog {
            connection.batch("pragma journal_mode = wal").await?;
        }
        Ok(connection)
    }

    fn db(&mut self) -> &mut dyn Connection {
        self
    }

    fn should_wait(&self, error: &DbError, since: Instant) -> bool {
        // A stale snapshot stays stale however long we wait.
        const BUSY_SNAPSHOT: &str = "517";
        error.kind == ErrorKind::Busy && error.code.as_deref() != Some(BUSY_SNAPSHOT) && since.elapsed() < self.patience
    }
}

#[async_trait]
impl Connection for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    async fn query(&mut self, sql: &str, params: &[Param]) -> Result<Vec<Row>> {
        when_unlocked!(self, self.raw.fetch_all(bound(sql, params)))?.iter().map(decode).collect()
    }

    async fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        Ok(when_unlocked!(self, self.raw.execute(bound(sql, params)))?.rows_affected())
    }

    async fn batch(&mut self, sql: &str) -> Result<()> {
        // One at a time, so that waiting for a lock never repeats a statement.
        for statement in crate::script::split(sql, Dialect::Sqlite) {
            when_unlocked!(self, self.raw.execute(sqlx::raw_sql(AssertSqlSafe(statement.text))))?;
        }
        Ok(())
    }

    async fn server_version(&mut self) -> Result<String> {
        // Reading the schema shows a file that is not a database.
        self.db().one("select 'SQLite ' || sqlite_version(), count(*) from sqlite_schema", &[]).await
    }

    async fn close(self: Box<Self>) {
        let _ = self.raw.close().await;
    }
}

/// By what each value is, since a column's declared type is only a hint.
fn decode(row: &SqliteRow) -> Result<Row> {
    let cell = |index| -> Result<Value, BoxDynError> {
        let raw = row.try_get_raw(index)?;
        let storage = raw.type_info().into_owned();
        Ok(match storage.name() {
            _ if raw.is_null() => Value::Null,
            "INTEGER" => Value::Int(Decode::<sqlx::Sqlite>::decode(raw)?),
            "REAL" => Value::Float(Decode::<sqlx::Sqlite>::decode(raw)?),
            "BLOB" => Value::Bytes(Decode::<sqlx::Sqlite>::decode(raw)?),
            _ => Value::Text(Decode::<sqlx::Sqlite>::decode(raw)?),
        })
    };
    (0..row.len()).map(|index| cell(index).map_err(|error| DbError::new(ErrorKind::Other, error.to_string()))).collect()
}

pub(crate) fn server_error(error: &dyn DatabaseError) -> DbError {
    let code = error.code().map(std::borrow::Cow::into_owned);
    let primary = code.as_deref().and_then(|code| code.parse::<u32>().ok()).map(|extended| extended & 0xff);
    let kind = match primary {
        _ if error.is_unique_violation() => ErrorKind::UniqueViolation,
        Some(5) => ErrorKind::Busy,
        Some(3 | 8) => ErrorKind::Permission,
        // SQLite has one code for every mistake in a statement.
        Some(1) if error.message().starts_with("no such table") => ErrorKind::MissingObject,
        _ => ErrorKind::Other,
    };
    let advice = match primary {
        Some(8 | 14) => Some("Check that the folder exists and that this user may write to it."),
        Some(11 | 26) => Some("The file is damaged or is not a SQLite database. Restore it from a backup."),
        Some(10) => Some("The disk may be full or out of reach. Free some space, or check the drive."),
        Some(13) => Some("Free some disk space and try again."),
        _ => None,
    };
    DbError { code, details: Vec::from_iter(advice.map(str::to_owned)), ..DbError::new(kind, error.message()) }
}
