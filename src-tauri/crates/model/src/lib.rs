//! What users define: processes, steps, connections, recipients. No I/O belongs here.

mod business_error;
mod connection;
mod definition;
mod email;
pub mod file;
mod graph;
pub mod limits;
mod problem;
mod process;
mod recipient;
pub mod report;
mod scalar;
pub mod schedule;
mod smtp;
pub mod steps;
mod test_case;

pub use business_error::{BusinessError, Severity};
pub use connection::{ConnectionDefinition, password_variable, target_password_variable};
pub use definition::{Definition, Kind, Part, Reference, Visit, name_key};
pub use email::*;
pub use graph::{StepGraph, find_cycle};
pub use problem::{Problem, Problems, did_you_mean, parse_duration};
pub use process::{Dependency, Environment, Process};
pub use recipient::*;
pub use scalar::Scalar;
pub use smtp::*;
pub use steps::{Action, Step};
pub use test_case::{Outcome, ROW_COUNTS, TestCase};
