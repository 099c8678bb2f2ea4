//! The outbox: mail is queued in the transaction that causes it, and rendered and sent afterwards.
//!
//! A pass of `deliver` goes through `prepare` (with `render` and `storms`), `route`, then `send`.

mod attachments;
pub mod audience;
mod facts;
pub mod log;
mod message;
mod oauth;
mod outbox;
mod pass;
mod prepare;
mod queue;
mod render;
pub mod resend;
mod route;
mod send;
mod session;
mod storms;
pub mod trial;
pub mod would_send;

pub use outbox::{MailStatus, RecipientStatus, stamp};
pub use pass::deliver;
pub(crate) use queue::queue_for_run;
pub use queue::{ATTACHMENT_BYTES, NewMail, queue};
pub use render::MailContent;
use serde::Serialize;
use specta::Type;

use crate::RunId;

pub type MailId = i32;

/// Which waiting mail to try.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Whatever has waited out its back-off.
    Due,
    All,
    /// What is due, and what this run and any later one queued, such as its nested runs.
    FromRun(RunId),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Type)]
pub struct Delivery {
    pub sent: u32,
    /// Mail that could not be sent because the server was unreachable or turned us away.
    pub failed: u32,
    /// For the user: why any mail is waiting, held or refused.
    pub notices: Vec<String>,
}
