//! Fires schedules: `claim` takes each due time, `fire` starts its run, `orphans` finishes what a dead
//! scheduler began, `alerts` watches the clock, and `presence` proves that a scheduler is alive.
//! All state is in the catalog, so any number of schedulers can share one and edits need no restart.

mod alerts;
pub(crate) mod claim;
mod fire;
pub mod log;
mod orphans;
pub mod presence;
pub mod retention;

use std::{
    collections::HashSet,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
    time::Duration,
};

use dpf_db::params;
use presence::Presence;
use tokio::{sync::Semaphore, time::timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    ApiError, ErrorKind, Result, Timestamp,
    catalog::Catalog,
    serve::{repeat, repeat_with},
    status::stored_enum,
};

/// How soon a new or changed schedule is noticed.
const LOOK_AGAIN: Duration = Duration::from_millis(500);
/// A catalog that is silent for this long counts as lost.
const PATIENCE: Duration = Duration::from_secs(90);
/// Each run holds connections, and PostgreSQL allows 100 by default.
pub const MAX_RUNS: u16 = 32;

type DueId = i32;
type ScheduleId = i32;

stored_enum! {
    /// What became of a due time.
    pub enum DueOutcome {
        /// A scheduler has taken it and is about to start it.
        Claimed = "claimed",
        /// Its report is being built.
        Building = "building",
        /// Its run started, or its report was built.
        Fired = "fired",
        /// The run was refused.
        Skipped = "skipped",
        /// No scheduler took it in time.
        Missed = "missed",
        /// Its run could not be started, or its report failed.
        Failed = "failed",
    }
}

/// The program that a scheduler is part of.
#[derive(Clone)]
pub struct Host {
    pub is_window: bool,
    pub max_runs: u16,
    /// Ends the firing. Runs carry on.
    pub stop: CancellationToken,
    /// Cancels the runs.
    pub cancel: CancellationToken,
    pub runs: TaskTracker,
}

pub(crate) struct Scheduler {
    catalog: Catalog,
    host: Host,
    slots: Semaphore,
    /// The due times that a task of ours is working on.
    in_hand: Mutex<HashSet<DueId>>,
    firings: TaskTracker,
    /// Something has changed that open windows should read.
    has_news: AtomicBool,
    failures: AtomicU32,
}

impl Scheduler {
    pub fn new(catalog: &Catalog, host: Host) -> Arc<Self> {
        Arc::new(Self {
            catalog: catalog.clone(),
            slots: Semaphore::new(host.max_runs.into()),
            host,
            in_hand: Mutex::default(),
            firings: TaskTracker::new(),
            has_news: AtomicBool::new(false),
            failures: AtomicU32::new(0),
        })
    }

    /// Until the host stops it, and then until its runs have ended.
    pub async fn serve(self: &Arc<Self>) {
        let (presence, stop) = (tokio::sync::Mutex::new(Presence::default()), &self.host.stop);
        let fire = || async {
            let mut presence = presence.lock().await;
            let pass = async {
                if presence.hold(&self.catalog).await? {
                    self.note_news();
                }
                presence.enlist(&self.catalog, self.host.is_window).await?;
                self.fire_due(presence.lock_name()).await
            };
            let silent = ApiError::new(ErrorKind::Unreachable, "The catalog stopped answering");
            timeout(PATIENCE, pass).await.unwrap_or(Err(silent))
        };
        tokio::join!(
            repeat_with("fire schedules", stop, fire),
            repeat("watch for late and overlong runs", stop, || self.raise_alerts()),
            repeat("tell open windows", stop, || self.tell_windows()),
        );
        let mut presence = presence.into_inner();
        if presence.withdraw().await {
            self.note_news();
        }
        let _ = self.tell_windows().await;
        self.wind_up(presence).await;
    }

    /// Fires what is due and waits for it. Returns how many of those runs and reports failed.
    pub async fn once(self: &Arc<Self>) -> Result<u32> {
        let mut presence = Presence::default();
        presence.hold(&self.catalog).await?;
        let fired = self.fire_due(presence.lock_name()).await;
        self.firings.close();
        loop {
            let has_ended = timeout(Duration::from_secs(1), self.firings.wait()).await.is_ok();
            if let Err(error) = self.raise_alerts().await {
                tracing::error!("Cannot watch for late and overlong runs: {error}");
            }
            if has_ended {
                break;
            }
        }
        self.wind_up(presence).await;
        fired.map(|_| self.failures.load(Ordering::Relaxed))
    }

    async fn wind_up(&self, presence: Presence) {
        self.firings.close();
        self.firings.wait().await;
        presence.release().await;
        let _ = self.tell_windows().await;
    }

    /// Returns how long to wait before the next pass.
    async fn fire_due(self: &Arc<Self>, lock: &str) -> Result<Duration> {
        let mut outcome = self.adopt_orphans(lock).await;
        let soon = self.catalog.now().0 + LOOK_AGAIN;
        let sql = "select Schedule_ID, Next_Due from Schedule where Next_Due <= ? order by Next_Due, Schedule_ID";
        let due: Vec<(ScheduleId, Timestamp)> = self.catalog.db().await?.all(sql, &params![soon]).await?;
        let mut pause = LOOK_AGAIN;
        for (schedule, time) in due.into_iter().take_while(|_| !self.host.stop.is_cancelled()) {
            let now = self.catalog.now();
            if time > now {
                pause = time.since(now);
                break;
            }
            // One schedule's trouble must not hold up the others.
            match claim::claim(&self.catalog, schedule, lock).await {
                Ok(claim) => claim.into_iter().for_each(|claim| self.launch(claim)),
                Err(error) if error.kind == ErrorKind::Unreachable => return Err(error),
                Err(error) => outcome = Err(error),
            }
            self.note_news();
        }
        outcome.map(|()| pause)
    }

    fn in_hand(&self) -> MutexGuard<'_, HashSet<DueId>> {
        self.in_hand.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note_news(&self) {
        self.has_news.store(true, Ordering::Relaxed);
    }

    /// Apart from the firing, which would otherwise queue behind every editor.
    async fn tell_windows(&self) -> Result<()> {
        if !self.has_news.swap(false, Ordering::Relaxed) {
            return Ok(());
        }
        let telling = async { Ok(self.catalog.begin_edit().await?.commit().await?) };
        telling.await.inspect_err(|_| self.note_news())
    }
}

/// For `in (...)`.
fn id_list<Id: Copy + Into<i64>>(ids: &[Id]) -> String {
    ids.iter().map(|id| (*id).into().to_string()).collect::<Vec<_>>().join(", ")
}
