//! Accounts for due times whose scheduler died, or lost the catalog, between the claim and the start.

use std::{collections::HashMap, sync::Arc};

use dpf_db::{from_row, params};
use dpf_model::schedule::Schedule;

use super::{
    DueId, DueOutcome, ScheduleId, Scheduler,
    claim::{Claim, PUNCTUAL},
};
use crate::{ProcessId, Result, RunId, Timestamp};

from_row! {
    struct Open {
        id: DueId,
        claimed_by: String,
        outcome: DueOutcome,
        due: Timestamp,
        logged: Timestamp,
        process: Option<ProcessId>,
        schedule: ScheduleId,
        version: u32,
    }
}

const OPEN: &str =
    "select Schedule_Due_ID, Claimed_By, Outcome, Due_At, Logged_At, Process_ID, Schedule_ID, Schedule_Version
                    from Schedule_Due where Claimed_By is not null";
/// Of several who found the same orphan, one changes it.
const UNCHANGED: &str = "Schedule_Due_ID = ? and Claimed_By = ? and Outcome = ?";

impl Scheduler {
    pub(super) async fn adopt_orphans(self: &Arc<Self>, lock: &str) -> Result<()> {
        // Read first: a task that ends during the query has closed its row.
        let ours = self.in_hand().clone();
        let open: Vec<Open> = self.catalog.db().await?.all(OPEN, &[]).await?;
        let mut is_alive = HashMap::from([(lock.to_owned(), false)]);
        for open in open.into_iter().filter(|open| !ours.contains(&open.id)) {
            if !is_alive.contains_key(&open.claimed_by) {
                is_alive.insert(open.claimed_by.clone(), self.catalog.is_held(&open.claimed_by).await?);
            }
            if !is_alive[&open.claimed_by] {
                self.adopt(&open, lock).await?;
                self.note_news();
            }
        }
        Ok(())
    }

    async fn adopt(self: &Arc<Self>, open: &Open, lock: &str) -> Result<()> {
        if open.outcome == DueOutcome::Building {
            let reason = "The scheduler stopped while it was building the report, which may or may not have been sent";
            return self.give_up(open, DueOutcome::Failed, reason).await;
        }
        let (mut db, now) = (self.catalog.db().await?, self.catalog.now());
        let sql = "select l.ProcessLog_ID, l.Runner_Lock, l.Started_At from ProcessLog l
                   where l.Started_At >= ? and l.Process_ID = ? and l.Origin = 'schedule'
                   and not exists (select 1 from Schedule_Due d where d.ProcessLog_ID = l.ProcessLog_ID)";
        let unlinked: Option<(RunId, String, Timestamp)> = db.first(sql, &params![open.logged, open.process]).await?;
        if let Some((run, runner, started)) = unlinked {
            // A live runner is about to link its run to a due time of its own.
            if !self.catalog.is_held(&runner).await? {
                let sql = format!(
                    "update Schedule_Due set Outcome = 'fired', Claimed_By = null, ProcessLog_ID = ?, Started_At = ?,
                     Late_At = null where {UNCHANGED}
                     and not exists (select 1 from Schedule_Due d where d.ProcessLog_ID = ?)"
                );
                db.execute(&sql, &params![run, started, open.id, &open.claimed_by, open.outcome, run]).await?;
            }
            return Ok(());
        }

        let sql = "select Version, Next_Due, Definition from Schedule where Schedule_ID = ?";
        let stored: Option<(u32, Option<Timestamp>, String)> = db.first(sql, &params![open.schedule]).await?;
        let Some((version, next_due, definition)) = stored else { return Ok(()) };
        let schedule: Schedule = serde_json::from_str(&definition)?;
        // A later due time is the catch-up run, and there is only one.
        let is_overtaken = next_due.is_some_and(|next| next <= now);
        if version != open.version || is_overtaken || (!schedule.catch_up && now.since(open.due) > PUNCTUAL) {
            return self.give_up(open, DueOutcome::Missed, "Its scheduler stopped before it could start").await;
        }
        let sql = format!("update Schedule_Due set Claimed_By = ? where {UNCHANGED}");
        if db.execute(&sql, &params![lock, open.id, &open.claimed_by, open.outcome]).await? > 0 {
            tracing::warn!(schedule = schedule.name, "Took over {}, which was claimed but not started", open.due);
            let (id, schedule_id, due) = (open.id, open.schedule, open.due);
            self.launch(Claim { id, schedule_id, schedule, due, lock: lock.to_owned() });
        }
        Ok(())
    }

    async fn give_up(&self, open: &Open, outcome: DueOutcome, reason: &str) -> Result<()> {
        let sql = format!("update Schedule_Due set Outcome = ?, Reason = ?, Claimed_By = null where {UNCHANGED}");
        let row = params![outcome, reason, open.id, &open.claimed_by, open.outcome];
        if self.catalog.db().await?.execute(&sql, &row).await? > 0 {
            tracing::warn!("The due time {} is {}: {reason}", open.due, outcome.code());
        }
        Ok(())
    }
}
