//! What a step has to say about itself.

use dpf_db::{DbError, ErrorKind, script::RowCounts};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    ApiError, Status,
    saved_values::{NewValue, Statement},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StepError {
    /// `Failed`, unless it was cancelled or is a business error that only warns.
    pub status: Status,
    pub code: Option<String>,
    pub message: String,
    pub details: Vec<String>,
    pub line: Option<u32>,
    pub kind: ErrorKind,
    /// Its number in the registry.
    pub business_error: Option<i32>,
    /// We gave up on it, so its statement may still be running.
    pub was_stopped: bool,
}

impl StepError {
    pub fn new(message: impl Into<String>) -> Self {
        DbError::new(ErrorKind::Other, message).into()
    }

    /// For a step that runs in one transaction.
    pub fn advise_on_transactions(&mut self) {
        if self.kind == ErrorKind::TransactionControl {
            self.details
                .push("Set `transaction = false` on this step to let it manage its own transactions.".to_owned());
        }
    }

    pub fn full_text(&self) -> String {
        [std::slice::from_ref(&self.message), &self.details].concat().join("\n")
    }
}

impl From<DbError> for StepError {
    fn from(DbError { kind, code, message, details, line }: DbError) -> Self {
        Self { status: Status::Failed, code, message, details, line, kind, business_error: None, was_stopped: false }
    }
}

impl From<ApiError> for StepError {
    fn from(error: ApiError) -> Self {
        Self::new(error.message)
    }
}

/// How a step ended that ran to its end, and whose work is kept.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Success,
    NoWork,
    /// No work, and none for the steps after it either.
    GateClosed,
    /// A warning or a failure, by its `status`. It is never retried.
    Problem(StepError),
}

#[derive(Debug, Default)]
pub struct StepReport {
    pub verdict: Verdict,
    pub rows: RowCounts,
    /// One line for the log, such as why there was no work.
    pub comment: Option<String>,
    pub detail: StepDetail,
    /// Saved only if the step commits.
    pub values: Vec<NewValue>,
    pub data_errors: Vec<DataError>,
    /// Further catalog rows, written with the step's end row however it ends. A test drops them.
    pub records: Vec<Statement>,
    /// The step left no state in its session, so the next step may have it.
    pub session_is_clean: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct NamedValue {
    pub name: String,
    pub value: Option<String>,
}

/// Stored as JSON in the end row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(default)]
pub struct StepDetail {
    pub inputs: Vec<NamedValue>,
    pub outputs: Vec<NamedValue>,
    pub return_code: Option<i32>,
    /// For a step that works table by table.
    pub tables: Vec<super::tables::TableResult>,
    /// Finds the called procedure's text in `Procedure_Source`.
    pub source_hash: Option<String>,
    pub gate_closed: bool,
    /// Nobody knows whether its work was kept, so it is neither retried nor resumed.
    pub in_doubt: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Sample {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
}

/// A row of `ProcessDataErrorLog`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
pub struct DataError {
    pub error: Option<i32>,
    pub database: Option<String>,
    pub table: Option<String>,
    pub column: Option<String>,
    pub company: Option<String>,
    #[specta(type = i32)]
    pub failed_rows: i64,
    pub fixed: bool,
    pub sample: Option<Sample>,
}

impl StepReport {
    pub fn count(&mut self, outcome: dpf_db::script::ScriptOutcome) {
        self.rows = outcome.rows;
        self.comment = outcome.rows_affected.map(|rows| format!("{} affected", crate::text::count(rows, "row")));
    }

    /// Withdraws what the step claimed to have done, once its transaction is undone.
    pub fn roll_back(&mut self) {
        self.rows = RowCounts { inserted: Some(0), updated: Some(0), deleted: Some(0), rejected: Some(0), ..self.rows };
        self.comment = None;
        self.data_errors.iter_mut().for_each(|error| error.fixed = false);
    }

    pub fn status(&self) -> Status {
        match &self.verdict {
            Verdict::Success => Status::Success,
            Verdict::NoWork | Verdict::GateClosed => Status::NoWork,
            Verdict::Problem(problem) => problem.status,
        }
    }
}
