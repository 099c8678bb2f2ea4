use std::fmt;

pub type Result<T, E = DbError> = std::result::Result<T, E>;

/// What callers may act on. They never match an error's text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The server cannot be reached, refused the login, or the connection broke.
    Connection,
    UniqueViolation,
    MissingObject,
    Permission,
    /// A lock time-out or a deadlock: the same work may succeed if tried again.
    Busy,
    /// The statement cannot run inside a transaction, or it ends one.
    TransactionControl,
    /// A URL, name or value was refused before it reached a server.
    Invalid,
    /// SQL Server carried on after the first error and raised more, which are in the details.
    Several,
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct DbError {
    pub kind: ErrorKind,
    /// The database's own code: an error number or a SQLSTATE.
    pub code: Option<String>,
    pub message: String,
    /// Hints, context and any further errors, a line each.
    pub details: Vec<String>,
    /// The line of the user's script, from 1.
    pub line: Option<u32>,
}

impl DbError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, code: None, message: message.into(), details: Vec::new(), line: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    #[must_use]
    pub fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.details.push(detail.into());
        self
    }

    /// Turns a line of one statement into a line of the script that holds it.
    pub(crate) fn starting_at(mut self, first_line: u32) -> Self {
        self.line = Some(first_line + self.line.unwrap_or(1).saturating_sub(1));
        self
    }
}

impl fmt::Display for DbError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.details.iter().try_for_each(|detail| write!(formatter, "\n{detail}"))
    }
}

impl From<sqlx::Error> for DbError {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Database(error) => match error.try_downcast_ref() {
                Some(error) => crate::postgres::server_error(error),
                None => crate::sqlite::server_error(error.as_ref()),
            },
            sqlx::Error::Io(error) => Self::new(ErrorKind::Connection, error.to_string()),
            sqlx::Error::Tls(error) => Self::new(ErrorKind::Connection, error.to_string()),
            sqlx::Error::WorkerCrashed => Self::new(ErrorKind::Connection, error.to_string()),
            other => Self::new(ErrorKind::Other, other.to_string()),
        }
    }
}
