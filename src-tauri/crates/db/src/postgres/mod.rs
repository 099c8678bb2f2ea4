mod bulk;
mod connect;
mod copy_format;
mod introspection;
mod relay;
mod sandbox;
mod scripts;
mod sessions;
mod values;

use async_trait::async_trait;
pub(crate) use connect::OPTIONS;
use sqlx::{
    AssertSqlSafe, Connection as _, Executor, PgConnection,
    postgres::{PgArguments, PgDatabaseError, PgErrorPosition, PgSeverity},
    query::Query,
};

use crate::{Connection, DbError, Dialect, ErrorKind, FromRow, OnMessage, Param, Result, Row, rows_as};

pub(crate) struct Postgres {
    raw: PgConnection,
    on_message: Option<OnMessage>,
    in_step_transaction: bool,
    session: Option<sessions::Session>,
}

fn bound(sql: &str, params: &[Param]) -> Query<'static, sqlx::Postgres, PgArguments> {
    let query =
        sqlx::query(AssertSqlSafe(Dialect::Postgres.replace_placeholders(sql, |index| format!("${}", index + 1))));
    params.iter().fold(query, |query, param| match param {
        Param::Int(number) => query.bind(*number),
        Param::Text(text) => query.bind(text.as_deref()),
        Param::Bytes(bytes) => query.bind(bytes.as_deref()),
        Param::Time(time) => query.bind(*time),
    })
}

impl Postgres {
    fn db(&mut self) -> &mut dyn Connection {
        self
    }

    /// One round trip for any number of statements, where a prepared query takes three the first time.
    async fn simple<T: FromRow>(&mut self, sql: &str) -> Result<Vec<T>> {
        let rows = self.raw.fetch_all(sqlx::raw_sql(AssertSqlSafe(sql))).await?;
        rows_as(rows.iter().map(values::decode).collect::<Result<_>>()?)
    }
}

#[async_trait]
impl Connection for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    async fn query(&mut self, sql: &str, params: &[Param]) -> Result<Vec<Row>> {
        let rows = if params.is_empty() {
            self.raw.fetch_all(sqlx::raw_sql(AssertSqlSafe(sql))).await?
        } else {
            self.raw.fetch_all(bound(sql, params)).await?
        };
        rows.iter().map(values::decode).collect()
    }

    async fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        Ok(self.raw.execute(bound(sql, params)).await?.rows_affected())
    }

    async fn batch(&mut self, sql: &str) -> Result<()> {
        self.raw.execute(sqlx::raw_sql(AssertSqlSafe(sql))).await?;
        Ok(())
    }

    async fn server_version(&mut self) -> Result<String> {
        self.db().one("select 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1)", &[]).await
    }

    async fn close(self: Box<Self>) {
        let _ = self.raw.close().await;
    }
}

pub(crate) fn server_error(error: &PgDatabaseError) -> DbError {
    let kind = match error.code() {
        _ if matches!(error.severity(), PgSeverity::Fatal | PgSeverity::Panic) => ErrorKind::Connection,
        "23505" => ErrorKind::UniqueViolation,
        "42P01" | "42883" | "3F000" => ErrorKind::MissingObject,
        "42501" => ErrorKind::Permission,
        "40001" | "40P01" | "55P03" => ErrorKind::Busy,
        "2D000" | "25001" => ErrorKind::TransactionControl,
        _ => ErrorKind::Other,
    };
    let details = [("Detail", error.detail()), ("Hint", error.hint()), ("Context", error.r#where())];
    DbError {
        code: Some(error.code().to_owned()),
        details: details.into_iter().filter_map(|(label, text)| Some(format!("{label}: {}", text?))).collect(),
        ..DbError::new(kind, error.message())
    }
}

/// Adds the line of `sql` that the server points at.
fn located(error: sqlx::Error, sql: &str) -> DbError {
    let server = error.as_database_error().and_then(|error| error.try_downcast_ref::<PgDatabaseError>());
    let line = match server.and_then(PgDatabaseError::position) {
        Some(PgErrorPosition::Original(position)) => {
            Some(1 + sql.chars().take(position.saturating_sub(1)).map(|c| u32::from(c == '\n')).sum::<u32>())
        }
        _ => None,
    };
    DbError { line, ..error.into() }
}
