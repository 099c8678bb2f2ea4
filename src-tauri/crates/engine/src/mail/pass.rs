//! One look at the outbox, and one pass through it if there is anything to do.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use dpf_db::{from_row, params};
use dpf_model::{Environment, Smtp};

use super::{Delivery, Scope, outbox, route, storms};
use crate::{
    ApiError, Result, RunId, Timestamp,
    catalog::{Catalog, Handle},
};

const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub(super) struct Pass<'a> {
    pub catalog: &'a Catalog,
    /// It also holds the sender's lock, so a sender that has lost its lock can write nothing.
    pub db: Handle,
    pub scope: Scope,
    pub environment: Environment,
    pub smtp: Option<Smtp>,
    pub delivery: Delivery,
}

/// A server that this program could not use. It is not kept in the catalog, where a desktop
/// without the password would hold up a `dpf serve` that has it.
struct Outage {
    smtp: Smtp,
    failures: u32,
    until: Instant,
}

fn outages() -> MutexGuard<'static, BTreeMap<String, Outage>> {
    static BY_CATALOG: Mutex<BTreeMap<String, Outage>> = Mutex::new(BTreeMap::new());
    BY_CATALOG.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn back_off(first: Duration, longest: Duration, failures: u32) -> Duration {
    first.saturating_mul(2_u32.saturating_pow(failures)).min(longest)
}

/// Returns how long this program now leaves the server alone.
pub(super) fn note_outage(catalog: &Catalog, smtp: &Smtp) -> Duration {
    let mut outages = outages();
    let failures = outages.get(catalog.key()).filter(|outage| outage.smtp == *smtp).map_or(0, |outage| outage.failures);
    let pause = back_off(FIRST_PAUSE, LONGEST_PAUSE, failures);
    let outage = Outage { smtp: smtp.clone(), failures: failures + 1, until: Instant::now() + pause };
    outages.insert(catalog.key().to_owned(), outage);
    pause
}

pub(crate) fn forget_outage(catalog: &Catalog) {
    outages().remove(catalog.key());
}

fn is_paused(catalog: &Catalog, smtp: Option<&Smtp>) -> bool {
    outages().get(catalog.key()).is_some_and(|outage| Some(&outage.smtp) == smtp && Instant::now() < outage.until)
}

from_row! {
    struct Look {
        environment: String,
        smtp: Option<String>,
        /// Why the oldest mail is held, of that which is released by itself.
        held_for: Option<String>,
        has_claimed: bool,
        has_storms: bool,
        waiting: bool,
        untried: bool,
        due: bool,
        not_deferred: bool,
    }
}

async fn look(db: &mut Handle, now: Timestamp, from_run: RunId) -> Result<Look> {
    let any = |condition: &str| {
        format!("case when exists (select 1 from Process_EmailLog where {condition}) then 1 else 0 end")
    };
    let waiting = |condition: &str| any(&format!("Status = 'waiting' and ({condition})"));
    let sql = format!(
        "select Environment, (select Definition from Mail_Server),
                (select Reason from Process_EmailLog where EmailLog_ID =
                    (select min(EmailLog_ID) from Process_EmailLog where Status = 'held' and Is_Parked = 0)),
                {}, ({}), {}, {}, {}, {} from Catalog_Info",
        any("Status = 'sending'"),
        storms::count_due(),
        any("Status = 'waiting'"),
        waiting("Next_Attempt_At is null"),
        waiting("Next_Attempt_At <= ? or ProcessLog_ID >= ?"),
        waiting("Deferrals = 0"),
    );
    Ok(db.one(&sql, &params![now, now, from_run]).await?)
}

/// With nothing to do, it costs one query.
pub async fn deliver(catalog: &Catalog, scope: Scope) -> Result<Delivery> {
    let mut db = catalog.db().await?;
    let from_run = if let Scope::FromRun(run) = scope { run } else { RunId::MAX };
    let look = look(&mut db, catalog.now(), from_run).await?;
    let environment: Environment = look.environment.parse().map_err(ApiError::failed)?;
    let smtp: Option<Smtp> = look.smtp.as_deref().map(serde_json::from_str).transpose()?;
    let has_held = look.held_for.is_some();
    let is_hold_outdated = has_held && look.held_for != route::hold_reason(smtp.as_ref(), environment);
    let should_retry = match scope {
        Scope::All => look.waiting,
        Scope::FromRun(_) => look.due,
        Scope::Due => (look.due || look.not_deferred) && !is_paused(catalog, smtp.as_ref()),
    };
    let mut pass = Pass { catalog, db, scope, environment, smtp, delivery: Delivery::default() };
    let has_orphans = look.has_claimed && pass.take_back_orphans().await?;
    if should_retry || is_hold_outdated || has_orphans || look.untried || look.has_storms {
        Box::pin(pass.run(has_held)).await?;
    }
    Ok(pass.delivery)
}

impl Pass<'_> {
    async fn run(&mut self, has_held: bool) -> Result<()> {
        self.prepare_new().await?;
        storms::settle(&mut self.db, self.catalog.now()).await?;
        // The recoveries that were just queued.
        self.prepare_new().await?;
        if self.route(has_held).await?
            && let Some(smtp) = self.smtp.clone()
        {
            self.send_waiting(&smtp).await?;
        }
        Ok(())
    }

    /// Mail whose sender died. A slow sender still holds its lock, and is left alone.
    async fn take_back_orphans(&mut self) -> Result<bool> {
        let sql =
            "select distinct Sender_Lock from Process_EmailLog where Status = 'sending' and Sender_Lock is not null";
        let mut taken = 0;
        for lock in self.db.all::<String>(sql, &[]).await? {
            if !self.catalog.is_held(&lock).await? {
                let sql = "update Process_EmailLog set Status = 'waiting', Sender_Lock = null, Next_Attempt_At = null,
                           Reason = 'Its sender stopped while sending it' where Status = 'sending' and Sender_Lock = ?";
                taken += outbox::change(&mut self.db, sql, &params![lock]).await?;
            }
        }
        Ok(taken > 0)
    }
}
