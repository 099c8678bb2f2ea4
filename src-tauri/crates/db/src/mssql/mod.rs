mod bulk;
mod bulk_values;
mod connect;
mod introspection;
mod procedures;
mod sandbox;
mod scripts;
mod sessions;
mod values;

use async_trait::async_trait;
pub(crate) use connect::OPTIONS;
use tiberius::{Query, error::Error};
use tokio::net::TcpStream;
use tokio_util::compat::Compat;

use crate::{Connection, DbError, Dialect, ErrorKind, OnMessage, Param, Result, Row};

type Client = tiberius::Client<Compat<TcpStream>>;

pub(crate) struct Mssql {
    client: Client,
    on_message: Option<OnMessage>,
    /// Tells PRINT text from the driver's other events.
    print_callsite: Option<tracing::callsite::Identifier>,
    /// What `@@TRANCOUNT` must be when a script ends.
    expected_depth: i32,
    session_id: Option<String>,
}

/// A NULL is written out: tiberius sends some with a type that Babelfish refuses.
fn bound<'a>(sql: &str, params: &'a [Param]) -> Query<'a> {
    let mut sent = 0;
    let mut query = Query::new(Dialect::Mssql.replace_placeholders(sql, |index| match params.get(index) {
        Some(Param::Int(None) | Param::Text(None) | Param::Bytes(None) | Param::Time(None)) => "null".to_owned(),
        _ => {
            sent += 1;
            format!("@P{sent}")
        }
    }));
    for param in params {
        match param {
            Param::Int(Some(number)) => query.bind(*number),
            Param::Text(Some(text)) => query.bind(text.as_str()),
            Param::Bytes(Some(bytes)) => query.bind(bytes.as_slice()),
            Param::Time(Some(time)) => query.bind(*time),
            _ => {}
        }
    }
    query
}

impl Mssql {
    fn db(&mut self) -> &mut dyn Connection {
        self
    }
}

// An error arrives only at the end of the stream, so each of these reads it all.
#[async_trait]
impl Connection for Mssql {
    fn dialect(&self) -> Dialect {
        Dialect::Mssql
    }

    async fn query(&mut self, sql: &str, params: &[Param]) -> Result<Vec<Row>> {
        let stream = match params {
            [] => self.client.simple_query(sql).await?,
            _ => bound(sql, params).query(&mut self.client).await?,
        };
        stream.into_results().await?.into_iter().flatten().map(values::decode).collect()
    }

    async fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        // The statement's own count comes first; the call that wraps it may repeat the number.
        Ok(bound(sql, params).execute(&mut self.client).await?.rows_affected().first().copied().unwrap_or(0))
    }

    async fn batch(&mut self, sql: &str) -> Result<()> {
        self.client.simple_query(sql).await?.into_results().await?;
        Ok(())
    }

    async fn server_version(&mut self) -> Result<String> {
        let banner: String = self.db().one("select @@version", &[]).await?;
        Ok(banner.lines().next().unwrap_or_default().trim().to_owned())
    }

    async fn close(self: Box<Self>) {
        let _ = self.client.close().await;
    }
}

impl From<Error> for DbError {
    fn from(error: Error) -> Self {
        const FATAL_SEVERITY: u8 = 20;
        let token = match error {
            Error::Server(token) => token,
            Error::Io { message, .. } | Error::Tls(message) => return Self::new(ErrorKind::Connection, message),
            Error::Protocol(_) => return Self::new(ErrorKind::Connection, error.to_string()),
            other => return Self::new(ErrorKind::Other, other.to_string()),
        };
        let kind = match token.code() {
            _ if token.class() >= FATAL_SEVERITY => ErrorKind::Connection,
            2601 | 2627 => ErrorKind::UniqueViolation,
            208 | 2812 => ErrorKind::MissingObject,
            229 | 230 | 262 | 297 => ErrorKind::Permission,
            1205 | 1222 => ErrorKind::Busy,
            226 | 574 | 3021 => ErrorKind::TransactionControl,
            _ => ErrorKind::Other,
        };
        let mut error = Self { code: Some(token.code().to_string()), ..Self::new(kind, token.message()) };
        if token.procedure().is_empty() {
            error.line = Some(token.line());
        } else {
            error.details.push(format!("In {}, line {}", token.procedure(), token.line()));
        }
        error
    }
}
