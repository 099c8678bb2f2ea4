//! One run with its steps, as `dpf show` prints it.

use std::collections::{BTreeMap, HashMap};

use dpf_db::{Param, from_row, params, script::RowCounts};
use dpf_model::{Scalar, Step};
use indexmap::IndexMap;
use serde::Serialize;
use specta::Type;

use super::{RunSummary, summary};
use crate::{
    ProcessId, Result, RunId, SkipReason, Status, Timestamp,
    catalog::Db,
    definitions,
    steps::{DataError, StepDetail},
};

#[derive(Debug, Clone, Serialize, Type)]
pub struct Run {
    #[serde(flatten)]
    pub summary: RunSummary,
    /// The version of the process that it ran.
    pub version: u32,
    pub parameters: IndexMap<String, Scalar>,
    pub steps: Vec<StepView>,
    pub data_errors: Vec<LoggedDataError>,
}

/// A step as its last attempt left it.
#[derive(Debug, Clone, Serialize, Type)]
pub struct StepView {
    pub name: String,
    pub status: Status,
    pub rows: RowCounts,
    /// From all its attempts.
    pub messages: Vec<String>,
    pub error: Option<ErrorView>,
    pub kind: Option<String>,
    pub critical: bool,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub comment: Option<String>,
    pub skipped_because: Option<SkipReason>,
    /// The run that a `process` step started.
    pub child_run: Option<RunId>,
    pub detail: StepDetail,
    pub attempts: Vec<AttemptView>,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct AttemptView {
    pub status: Status,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub error: Option<ErrorView>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
pub struct ErrorView {
    pub code: Option<String>,
    pub message: String,
    pub line: Option<u32>,
    pub business_error: Option<i32>,
    /// What to do about it, from the registry.
    pub advice: Option<String>,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct LoggedDataError {
    pub run: RunId,
    pub process: String,
    pub step_number: Option<u32>,
    pub logged: Timestamp,
    #[serde(flatten)]
    pub found: DataError,
}

from_row! {
    struct StepRow {
        number: usize,
        name: String,
        is_end: bool,
        status: Status,
        logged: Timestamp,
        detail: Option<String>,
        comment: Option<String>,
        rows: (Option<i64>, Option<i64>, Option<i64>, Option<i64>, Option<i64>),
        error_code: Option<String>,
        error_message: Option<String>,
        error_line: Option<u32>,
        business_error: Option<i32>,
        advice: Option<String>,
    }
}

const STEP_ROWS: &str = "
    select s.Step_Num, s.Step_Name, s.Is_End, s.Outcome, s.Logged_At, case when s.Is_End = 1 then s.Detail end, s.Step_Comment,
           s.Rows_Read, s.Rows_Inserted, s.Rows_Updated, s.Rows_Deleted, s.Rows_Rejected,
           s.Error_Code, s.Error_Message, s.Error_Line, s.Business_Error, b.Advice
    from ProcessLog_Step s left join LOOK_Business_Errors b on b.Error_Number = s.Business_Error
    where s.ProcessLog_ID = ? order by s.Step_Num, s.Attempt, s.Is_End";

impl StepView {
    /// A step that has not started.
    pub fn new(name: &str, definition: Option<&Step>) -> Self {
        Self {
            name: name.to_owned(),
            status: Status::Pending,
            rows: RowCounts::default(),
            messages: Vec::new(),
            error: None,
            kind: definition.map(|step| step.action.kind().to_owned()),
            critical: definition.is_none_or(|step| step.critical),
            started: None,
            ended: None,
            comment: None,
            skipped_because: None,
            child_run: None,
            detail: StepDetail::default(),
            attempts: Vec::new(),
        }
    }

    fn add(&mut self, row: StepRow) -> Result<()> {
        let (read, inserted, updated, deleted, rejected) = row.rows;
        self.name = row.name;
        self.status = row.status;
        self.rows = RowCounts { read, inserted, updated, deleted, rejected };
        self.comment = row.comment;
        self.detail = row.detail.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default();
        self.error = row.error_message.map(|message| ErrorView {
            code: row.error_code,
            message,
            line: row.error_line,
            business_error: row.business_error,
            advice: row.advice.filter(|advice| !advice.is_empty()),
        });
        self.started.get_or_insert(row.logged);
        self.ended = row.is_end.then_some(row.logged);
        let started = self
            .attempts
            .pop_if(|attempt| row.is_end && attempt.ended.is_none())
            .map_or(row.logged, |open| open.started);
        self.attempts.push(AttemptView { status: self.status, started, ended: self.ended, error: self.error.clone() });
        Ok(())
    }

    fn skip(&mut self, reason: SkipReason) {
        (self.status, self.skipped_because) = (Status::Skipped, Some(reason));
    }

    /// Once the run is over, nothing is still pending or running, whatever the log lacks.
    fn settle(&mut self) {
        match (self.status, self.attempts.last_mut()) {
            (Status::Pending, _) => self.skip(SkipReason::NotReached),
            (Status::Running, Some(attempt)) => {
                (self.status, attempt.status) = (Status::Interrupted, Status::Interrupted)
            }
            _ => {}
        }
    }
}

pub async fn run(db: &mut Db, run: RunId) -> Result<Run> {
    let id = params![run];
    let summary = summary(db, run).await?;
    let sql = "select Process_ID, Process_Version, Parameters from ProcessLog where ProcessLog_ID = ?";
    let (process, version, parameters): (ProcessId, u32, Option<String>) = db.one(sql, &id).await?;
    let process = definitions::process_version(db, process, version).await?;

    let mut steps: BTreeMap<usize, StepView> =
        (1..).zip(process.steps.iter().map(|step| StepView::new(&step.name, Some(step)))).collect();
    for row in db.all::<StepRow>(STEP_ROWS, &id).await? {
        steps.entry(row.number).or_insert_with(|| StepView::new(&row.name, None)).add(row)?;
    }
    for (number, reason) in db.all("select Step_Num, Reason from ProcessLog_Skip where ProcessLog_ID = ?", &id).await? {
        steps.entry(number).and_modify(|step| step.skip(reason));
    }
    let sql = "select Step_Num, Message from ProcessLog_Message where ProcessLog_ID = ? order by Step_Num, Attempt, Message_Num";
    for (number, message) in db.all(sql, &id).await? {
        steps.entry(number).and_modify(|step| step.messages.push(message));
    }
    let sql = "select Parent_Step_Name, ProcessLog_ID from ProcessLog where Parent_Log_ID = ? order by ProcessLog_ID";
    let children: HashMap<String, RunId> = db.all(sql, &id).await?.into_iter().collect();
    for step in steps.values_mut() {
        step.child_run = children.get(&step.name).copied();
        if summary.status != Status::Running {
            step.settle();
        }
    }
    Ok(Run {
        summary,
        version,
        parameters: parameters.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default(),
        steps: steps.into_values().collect(),
        data_errors: data_errors(db, "d.ProcessLog_ID = ? order by d.ProcessDataErrorLog_ID", &id).await?,
    })
}

/// `rest` follows WHERE; the log row is `d`.
pub async fn data_errors(db: &mut Db, rest: &str, params: &[Param]) -> Result<Vec<LoggedDataError>> {
    let sql = format!(
        "select d.ProcessLog_ID, p.Name, d.Step_Num, d.Logged_At,
                d.Error_Number, d.Database_Name, d.Table_Name, d.Column_Name, d.Company, d.Failed_Rows, d.Is_Fixed, d.Sample_Rows
         from ProcessDataErrorLog d join ProcessLog l on l.ProcessLog_ID = d.ProcessLog_ID join Process p on p.Process_ID = l.Process_ID
         where {rest}"
    );
    let logged = db.all(&sql, params).await?.into_iter().map(|((run, process, step_number, logged), found)| {
        let (error, database, table, column, company, failed_rows, fixed, sample): (
            _,
            _,
            _,
            _,
            _,
            _,
            _,
            Option<String>,
        ) = found;
        let sample = sample.map(|json| serde_json::from_str(&json)).transpose()?;
        let found = DataError { error, database, table, column, company, failed_rows, fixed, sample };
        Ok(LoggedDataError { run, process, step_number, logged, found })
    });
    logged.collect()
}
