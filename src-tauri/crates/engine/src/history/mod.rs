//! Reading what runs did.

mod detail;
mod runs;

pub use detail::{AttemptView, ErrorView, LoggedDataError, Run, StepView, data_errors, run};
pub use runs::{RunFilter, RunSummary, list, summaries, summary};
