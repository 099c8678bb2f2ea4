//! The shape of what a run logs, for the runner and for whoever closes a dead one.

use dpf_db::{Param, params, script::RowCounts};
use serde::{Deserialize, Serialize};

use crate::{
    RunId, Status, Timestamp,
    catalog::Table,
    steps::{DataError, StepDetail, StepError},
    text,
};

const ERROR_CHARACTERS: usize = 100_000;

pub const STEPS: Table = Table {
    name: "ProcessLog_Step",
    columns: &[
        "ProcessLog_ID",
        "Step_Num",
        "Attempt",
        "Step_Name",
        "Is_End",
        "Status",
        "Outcome",
        "Logged_At",
        "Detail",
        "Step_Comment",
        "Rows_Read",
        "Rows_Inserted",
        "Rows_Updated",
        "Rows_Deleted",
        "Rows_Rejected",
        "Error_Code",
        "Error_Message",
        "Error_Line",
        "Business_Error",
    ],
};
pub const SKIPS: Table = Table { name: "ProcessLog_Skip", columns: &["ProcessLog_ID", "Step_Num", "Reason"] };
pub const COMMITS: Table =
    Table { name: "ProcessLog_Commit", columns: &["ProcessLog_ID", "Step_Num", "Attempt", "Saved_Values"] };
pub const MESSAGES: Table = Table {
    name: "ProcessLog_Message",
    columns: &["ProcessLog_ID", "Step_Num", "Attempt", "Message_Num", "Logged_At", "Message"],
};
pub const DATA_ERRORS: Table = Table {
    name: "ProcessDataErrorLog",
    columns: &[
        "ProcessLog_ID",
        "Step_Num",
        "Logged_At",
        "Error_Number",
        "Database_Name",
        "Table_Name",
        "Column_Name",
        "Company",
        "Failed_Rows",
        "Is_Fixed",
        "Sample_Rows",
    ],
};

/// A server session, by its connection's name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionRef {
    pub connection: String,
    pub id: String,
}

/// The start row's detail: what someone needs to clean up after us.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StartDetail {
    pub session: Option<SessionRef>,
    /// The database can later say what became of this transaction.
    pub ticket: Option<String>,
    /// Whatever moment it was cut off at, doing it again repeats nothing, unless it had begun to commit.
    pub repeatable: bool,
}

/// Which attempt a row is about.
#[derive(Debug, Clone, Copy)]
pub struct AttemptId<'a> {
    pub run: RunId,
    pub number: usize,
    pub attempt: u32,
    pub name: &'a str,
}

pub struct End<'a> {
    pub status: Status,
    /// The step ran to its end and is not a failure, so a resume passes over it.
    pub is_done: bool,
    pub rows: RowCounts,
    pub comment: Option<&'a str>,
    pub detail: &'a StepDetail,
    pub error: Option<&'a StepError>,
}

impl AttemptId<'_> {
    pub fn start_row(self, now: Timestamp, detail: &StartDetail) -> Vec<Param> {
        let end = End {
            status: Status::Running,
            is_done: false,
            rows: RowCounts::default(),
            comment: None,
            detail: &StepDetail::default(),
            error: None,
        };
        self.row("R", now, serde_json::to_string(detail).ok(), &end)
    }

    pub fn end_row(self, now: Timestamp, end: &End<'_>) -> Vec<Param> {
        let detail = serde_json::to_string(end.detail).ok().filter(|_| *end.detail != StepDetail::default());
        self.row(if end.is_done { "S" } else { "E" }, now, detail, end)
    }

    fn row(self, status: &str, now: Timestamp, detail: Option<String>, end: &End<'_>) -> Vec<Param> {
        let RowCounts { read, inserted, updated, deleted, rejected } = end.rows;
        let error = end.error;
        params![
            self.run,
            self.number,
            self.attempt,
            self.name,
            status != "R",
            status,
            end.status,
            now,
            detail,
            end.comment,
            read,
            inserted,
            updated,
            deleted,
            rejected,
            error.and_then(|error| error.code.as_ref()),
            error.map(error_text),
            error.and_then(|error| error.line),
            error.and_then(|error| error.business_error),
        ]
        .to_vec()
    }

    pub fn data_error_row(self, now: Timestamp, error: &DataError) -> Vec<Param> {
        let sample = error.sample.as_ref().and_then(|sample| serde_json::to_string(sample).ok());
        let [database, table, column, company] =
            [&error.database, &error.table, &error.column, &error.company].map(Option::as_ref);
        params![
            self.run,
            self.number,
            now,
            error.error,
            database,
            table,
            column,
            company,
            error.failed_rows,
            error.fixed,
            sample
        ]
        .to_vec()
    }
}

pub fn error_text(error: &StepError) -> String {
    text::shorten(&error.full_text(), ERROR_CHARACTERS)
}
