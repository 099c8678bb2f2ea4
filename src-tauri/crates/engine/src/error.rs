use std::{any::Any, fmt::Display, io};

use dpf_db::DbError;
use dpf_model::{Kind, Problem};
use serde::Serialize;
use specta::Type;

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// A bad argument or definition. Nothing changed.
    Invalid,
    NotFound,
    /// Someone else changed it first.
    Conflict,
    /// A run may not start now.
    Refused,
    /// The catalog login lacks a role.
    Forbidden,
    Unreachable,
    NoCatalog,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    pub kind: ErrorKind,
    pub message: String,
    /// For a form: what is wrong with which field.
    pub problems: Vec<Problem>,
}

impl ApiError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), problems: Vec::new() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub fn not_found(kind: Kind, name: &str, hint: &str) -> Self {
        Self::new(ErrorKind::NotFound, format!("There is no {kind} named `{name}`{hint}"))
    }

    pub fn with_problems(problems: Vec<Problem>) -> Self {
        let lines: Vec<&str> = problems.iter().map(|problem| problem.message.as_str()).collect();
        Self { message: lines.join("\n"), kind: ErrorKind::Invalid, problems }
    }

    /// Shows the message beside a form's field too.
    #[must_use]
    pub fn at(self, path: &str) -> Self {
        Self { problems: vec![Problem { path: path.to_owned(), message: self.message.clone() }], ..self }
    }

    pub fn file(doing: &str, path: &std::path::Path, error: &(impl Display + 'static)) -> Self {
        let cause = (error as &dyn Any).downcast_ref().map_or_else(|| error.to_string(), with_advice);
        Self::failed(format!("Cannot {doing} {}: {cause}", path.display()))
    }
}

/// The system's words for what went wrong with a file, and what to do about it.
pub fn with_advice(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => format!("{error}. Free some space and try again"),
        io::ErrorKind::ReadOnlyFilesystem => format!("{error}. Choose a folder that this user may write to"),
        io::ErrorKind::PermissionDenied => format!("{error}. Give this user access to it"),
        _ => error.to_string(),
    }
}

impl From<DbError> for ApiError {
    fn from(error: DbError) -> Self {
        let kind = match error.kind {
            dpf_db::ErrorKind::Connection => ErrorKind::Unreachable,
            dpf_db::ErrorKind::Invalid => ErrorKind::Invalid,
            _ if crate::access::refusal::is_explained(&error) => ErrorKind::Forbidden,
            _ => ErrorKind::Failed,
        };
        Self::new(kind, error.to_string())
    }
}

impl From<serde_json::Error> for ApiError {
    fn from(error: serde_json::Error) -> Self {
        Self::failed(format!("The catalog holds an entry that cannot be read: {error}"))
    }
}
