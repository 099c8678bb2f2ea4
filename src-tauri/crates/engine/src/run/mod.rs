//! Runs a process: `start` claims it and plans, `flow` orders the steps, `attempt` makes one try at one,
//! `journal` logs, `close` ends the run, and `recover` does that for a runner that died.

mod attempt;
mod close;
mod flow;
mod journal;
mod nested;
mod overrides;
mod plan;
pub mod recover;
pub(crate) mod rows;
mod start;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use dpf_db::script::RowCounts;
pub use overrides::refuse_unknown_overrides;
pub use plan::step_named;
pub use start::start;
use tokio_util::sync::CancellationToken;

use crate::{
    Origin, RunId, SkipReason, Status,
    catalog::Catalog,
    connections::Database,
    definitions::Runnable,
    steps::{Overrides, Parameters, Session, StepError},
};

pub struct RunRequest {
    pub process: String,
    pub origin: Origin,
    /// Passes over the steps that succeeded in the last run.
    pub resume: bool,
    /// Runs only this step and what waits for it.
    pub from: Option<String>,
    pub overrides: Overrides,
    /// The run and step that this one is nested in.
    pub parent: Option<(RunId, String)>,
    pub cancel: CancellationToken,
    pub progress: OnProgress,
}

impl RunRequest {
    pub fn new(process: &str, origin: Origin) -> Self {
        Self {
            process: process.to_owned(),
            origin,
            resume: false,
            from: None,
            overrides: Overrides::new(),
            parent: None,
            cancel: CancellationToken::new(),
            progress: Arc::new(|_, _| {}),
        }
    }
}

/// Called with the process's name, which differs inside a nested run.
pub type OnProgress = Arc<dyn Fn(&str, Progress<'_>) + Send + Sync>;

pub enum Progress<'a> {
    RunStarted { run: RunId },
    StepStarted { step: &'a str, attempt: u32 },
    Message { step: &'a str, text: &'a str },
    StepEnded { step: &'a str, status: Status, took: Duration, rows: &'a RowCounts, error: Option<&'a StepError> },
    StepSkipped { step: &'a str, reason: SkipReason },
}

/// A run that holds its process and has not yet done anything. Call `finish`.
pub struct Runner {
    catalog: Catalog,
    process: Runnable,
    parameters: Parameters,
    plan: plan::Plan,
    journal: Arc<journal::Journal>,
    progress: OnProgress,
    /// Stops the steps that are running.
    cancel: CancellationToken,
    /// Lets them finish, and starts no more.
    halt: CancellationToken,
    databases: HashMap<String, Database>,
    idle_sessions: Mutex<Vec<Session>>,
    /// Sessions that we gave up on and could not see ended.
    leftovers: Mutex<Vec<rows::SessionRef>>,
}

impl Runner {
    pub fn id(&self) -> RunId {
        self.journal.run
    }

    fn tell(&self, progress: Progress<'_>) {
        (self.progress)(&self.process.process.name, progress);
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
