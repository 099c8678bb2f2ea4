//! The TOML definition file.

mod read;
mod schema;
mod write;

pub use read::{DefinitionFile, Entry, FileProblem};
pub use schema::json_schema;
pub use write::to_toml;

pub(crate) type DecodeError = serde_path_to_error::Error<serde_json::Error>;

#[cfg(test)]
mod tests;
