//! What each kind of step does. A run and the test bench both come through `execute`;
//! logging, retries and the final commit are theirs.

mod business;
mod check;
pub mod command;
pub mod file;
mod filter;
pub mod merge;
mod messages;
pub mod mirror;
mod outcome;
mod parameters;
mod procedure;
pub mod pull;
mod report;
mod session;
mod sql;
pub mod tables;

use std::future::pending;

pub use business::apply_registry;
use dpf_db::{
    OnMessage,
    script::{RowSink, ScriptOutcome},
};
use dpf_model::{Action, Step};
pub use messages::MessageBudget;
pub use outcome::{DataError, NamedValue, Sample, StepDetail, StepError, StepReport, Verdict};
pub use parameters::{Overrides, Parameters};
pub use procedure::is_special_parameter;
pub use session::{STOP_PATIENCE, Session};
use tokio_util::sync::CancellationToken;

use crate::{RunId, Status, catalog::Catalog, definitions::Runnable, text};

pub struct StepContext<'a> {
    pub catalog: &'a Catalog,
    pub process: &'a Runnable,
    pub step: &'a Step,
    /// From 1.
    pub number: usize,
    /// `None` on the test bench, where nothing outside the step's transaction may change.
    pub run: Option<RunId>,
    pub parameters: &'a Parameters,
    /// Present when the kind needs a connection.
    pub session: Option<&'a mut Session>,
    /// Where the step's result sets go.
    pub results: &'a mut dyn RowSink,
    /// Adds a line to the step's messages.
    pub say: OnMessage,
    /// Kept even when the step fails.
    pub report: &'a mut StepReport,
}

/// Whether the caller wraps this kind in one transaction. Other kinds commit piece by piece, through `Session`.
pub fn has_one_transaction(step: &Step) -> bool {
    match step.action {
        Action::Sql(_) | Action::Procedure(_) | Action::Check(_) => step.transaction,
        Action::File(_) | Action::Mirror(_) | Action::Merge(_) | Action::Report(_) | Action::Process(_) => false,
        Action::Command(_) => false,
    }
}

/// Whether this kind keeps track of its own work, so that doing it again after a crash repeats nothing.
pub fn resumes_by_itself(step: &Step) -> bool {
    match step.action {
        Action::Sql(_) | Action::Procedure(_) | Action::Check(_) | Action::Command(_) => false,
        Action::File(_) | Action::Mirror(_) | Action::Merge(_) | Action::Report(_) | Action::Process(_) => true,
    }
}

/// An error undoes the step's transaction. The future may be dropped at any await, to stop the step.
pub async fn execute(context: &mut StepContext<'_>) -> Result<(), StepError> {
    match &context.step.action {
        Action::Sql(settings) => sql::execute(context, settings).await,
        Action::Procedure(settings) => Box::pin(procedure::execute(context, settings)).await,
        Action::Check(settings) => Box::pin(check::execute(context, settings)).await,
        Action::File(settings) => Box::pin(file::execute(context, settings)).await,
        Action::Mirror(settings) => Box::pin(mirror::execute(context, settings)).await,
        Action::Merge(settings) => Box::pin(merge::execute(context, settings)).await,
        Action::Report(settings) => Box::pin(report::execute(context, settings)).await,
        Action::Command(settings) => Box::pin(command::execute(context, settings)).await,
        Action::Process(_) => Err(StepError::new("A process step has no work of its own; its caller runs the process")),
    }
}

/// Waits until the step must stop, and says why.
pub async fn stop_requested(step: &Step, cancel: &CancellationToken) -> StepError {
    let timed_out = async {
        let Some(limit) = step.time_limit() else { return pending().await };
        tokio::time::sleep(limit).await;
        format!("The step was stopped at its time-out of {}", text::duration(limit))
    };
    tokio::select! {
        biased;
        () = cancel.cancelled() => StepError { status: Status::Cancelled, was_stopped: true, ..StepError::new("Cancelled") },
        message = timed_out => StepError { code: Some("timeout".to_owned()), was_stopped: true, ..StepError::new(message) },
    }
}

impl StepContext<'_> {
    pub fn session(&mut self) -> Result<&mut Session, StepError> {
        self.session.as_deref_mut().ok_or_else(no_connection)
    }

    /// Runs a user's script with the process's parameters. Without a sink, its results are the step's.
    pub async fn run_script(&mut self, sql: &str, sink: Option<&mut dyn RowSink>) -> Result<ScriptOutcome, StepError> {
        let db = &mut self.session.as_deref_mut().ok_or_else(no_connection)?.db;
        let values = self.parameters.bound();
        Ok(match sink {
            Some(sink) => db.run_script(sql, &values, sink).await?,
            None => db.run_script(sql, &values, self.results).await?,
        })
    }
}

fn no_connection() -> StepError {
    StepError::new("The step has no connection")
}
