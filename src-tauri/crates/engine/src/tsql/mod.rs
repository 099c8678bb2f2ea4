//! Writes T-SQL for a DBA to review and run. The fixed parts are in `sql/templates`.

mod messages;
mod spelling;

pub use messages::message_script;
