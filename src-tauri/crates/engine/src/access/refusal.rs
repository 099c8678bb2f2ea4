//! Turns the catalog's "permission denied" into the role that is needed.

use dpf_db::{DbError, Dialect, ErrorKind};

use super::{AccessRole, grants};

/// Stands in for the database's code on an error that `explain` has reworded.
const ROLE_NEEDED: &str = "role needed";
/// Babelfish has one number for every PostgreSQL error that it does not translate.
const BABELFISH_OTHER: &str = "33557097";

pub fn is_explained(error: &DbError) -> bool {
    error.code.as_deref() == Some(ROLE_NEEDED)
}

/// `sql` is the catalog statement that failed.
pub fn explain(error: DbError, dialect: Dialect, sql: &str) -> DbError {
    let is_denied = error.kind == ErrorKind::Permission
        || (error.code.as_deref() == Some(BABELFISH_OTHER) && error.message.starts_with("permission denied"));
    let Some(role) = role_for(sql).filter(|_| is_denied && dialect != Dialect::Sqlite) else { return error };
    let doing = if role == AccessRole::Viewer { "Reading the catalog" } else { "This" };
    let explained = DbError::new(ErrorKind::Permission, role.needed_for(doing));
    DbError { code: Some(ROLE_NEEDED.to_owned()), ..explained }.with_detail(format!("The database said: {error}"))
}

/// `None` for what no role allows, such as creating a table.
fn role_for(sql: &str) -> Option<AccessRole> {
    let words: Vec<&str> = sql.split_whitespace().take(4).collect();
    match words[..] {
        ["select" | "with", ..] => Some(AccessRole::Viewer),
        [verb @ ("insert" | "delete"), _, table, ..] => Some(grants::least_role(verb, table, "")),
        ["update", table, _, column] => Some(grants::least_role("update", table, column)),
        _ => None,
    }
}
