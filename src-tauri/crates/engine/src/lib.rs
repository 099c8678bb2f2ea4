//! Everything that DPF does. The window and the command are thin shells around `api`.

pub mod access;
pub mod api;
pub mod audit;
pub mod bench;
pub mod catalog;
pub mod connections;
pub mod definitions;
mod demo;
mod embedded;
mod error;
pub mod health;
pub mod history;
pub mod home;
pub mod import;
pub mod mail;
pub mod promotion;
pub mod recipients;
pub mod report;
pub mod run;
pub mod saved_values;
pub mod scheduler;
mod secrets;
pub mod serve;
mod status;
pub mod steps;
mod studio;
pub mod tabular;
pub mod text;
mod timestamp;
pub mod tsql;

pub use error::{ApiError, ErrorKind, Result, with_advice};
pub use status::{Origin, SkipReason, Status};
pub use studio::Studio;
pub use timestamp::Timestamp;

pub type RunId = i32;
pub type ProcessId = i32;
