//! Reading what runs did.

pub mod attention;
pub mod business_trend;
pub mod changes;
pub mod dependencies;
mod detail;
pub mod export;
pub mod grid;
pub mod measures;
mod runs;
pub mod scope;
pub mod sources;
mod spelling;
pub mod trends;

pub use detail::{AttemptView, ErrorView, LoggedDataError, Run, StepView, data_errors, run};
pub use runs::{RunFilter, RunSummary, list, summaries, summary};
pub(crate) use spelling::join_latest;
