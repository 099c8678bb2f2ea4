//! Recognises a registered business error in what a step raised.

use dpf_db::{Dialect, ErrorKind};
use dpf_model::{BusinessError, Kind, Severity};

use super::StepError;
use crate::{Result, Status, catalog::Catalog, definitions};

/// SQL Server's number for an error raised with text alone, and PostgreSQL's and SQLite's codes for the same.
const UNNUMBERED_CODES: [&str; 3] = ["50000", "P0001", "1811"];

pub(super) async fn registered(catalog: &Catalog, number: i32) -> Result<Option<BusinessError>> {
    definitions::find_as(&mut *catalog.db().await?, Kind::BusinessError, &number.to_string()).await
}

pub(super) fn as_step_error(entry: &BusinessError, message: String) -> StepError {
    StepError {
        status: if entry.severity == Severity::Warning { Status::Warning } else { Status::Failed },
        code: Some(entry.number.to_string()),
        business_error: Some(entry.number),
        ..StepError::new(message)
    }
}

/// The numbers that an error may stand for, each with the text that came with it.
fn candidates(error: &StepError, dialect: Option<Dialect>, return_code: Option<i32>) -> Vec<(i32, &str)> {
    let code = error.code.as_deref().unwrap_or_default();
    // PostgreSQL's own codes include 53100 (disk full) and 57014 (cancelled): only RAISE may use the number.
    let is_raised = dialect != Some(Dialect::Postgres) || error.details.iter().any(|line| line.contains("RAISE"));
    let own = code.parse().ok().filter(|_| is_raised).map(|number| (number, error.message.as_str()));
    let (head, rest) = error.message.split_once(':').unwrap_or((&error.message, ""));
    let in_text =
        head.trim().parse().ok().filter(|_| UNNUMBERED_CODES.contains(&code)).map(|number| (number, rest.trim()));
    // The article's template raises its text as error 50000, and returns the number.
    let returned = return_code.and_then(|number| match code {
        "50000" => Some((number, error.message.as_str())),
        _ => (code == number.to_string()).then_some((number, "")),
    });
    let found = [returned, own, in_text].into_iter().flatten();
    // PostgreSQL repeats the code when RAISE has no message.
    found.map(|(number, text)| (number, if text == code { "" } else { text })).collect()
}

/// Gives an error the registry's message and severity, if it carries a registered number.
pub async fn apply_registry(
    catalog: &Catalog,
    error: StepError,
    dialect: Option<Dialect>,
    return_code: Option<i32>,
) -> StepError {
    if error.business_error.is_some() || error.was_stopped {
        return error;
    }
    for (number, raised) in candidates(&error, dialect, return_code) {
        if let Ok(Some(entry)) = registered(catalog, number).await {
            let known = as_step_error(&entry, entry.describe(raised));
            // SQL Server carries on after an error, and a later one must not hide behind a warning.
            let status = if error.kind == ErrorKind::Several { Status::Failed } else { known.status };
            return StepError { status, details: error.details.clone(), line: error.line, ..known };
        }
    }
    error
}
