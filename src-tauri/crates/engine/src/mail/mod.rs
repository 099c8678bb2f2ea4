//! The outbox: mail is queued in the transaction that causes it, and rendered and sent afterwards.

mod queue;

pub(crate) use queue::queue_for_run;
pub use queue::{ATTACHMENT_BYTES, NewMail, queue};
use serde::Serialize;
use specta::Type;

use crate::{Result, RunId, catalog::Catalog};

/// Which waiting mail to try.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Whatever has waited out its back-off.
    Due,
    All,
    /// What this run and any later one queued, such as its nested runs.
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

pub async fn deliver(_catalog: &Catalog, _scope: Scope) -> Result<Delivery> {
    Ok(Delivery::default())
}

/// Changes whenever the outbox does.
pub async fn stamp(db: &mut crate::catalog::Db) -> Result<String> {
    Ok(db.one::<Option<String>>("select max(EmailLog_ID) from Process_EmailLog", &[]).await?.unwrap_or_default())
}
