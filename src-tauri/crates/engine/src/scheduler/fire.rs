//! Starts what a claimed due time asks for. No work is done until the due time's row says so,
//! which is why another scheduler may safely take over a claim that was left unfinished.

use std::sync::{Arc, atomic::Ordering};

use dpf_db::params;

use super::{
    DueId, DueOutcome, LOOK_AGAIN, Scheduler, alerts,
    claim::{Claim, PUNCTUAL},
};
use crate::{
    ApiError, ErrorKind, Origin, Result, RunId,
    mail::{self, Scope},
    report,
    run::{self, RunRequest},
};

const STILL_OURS: &str = "Schedule_Due_ID = ? and Claimed_By = ?";

/// Keeps a due time from being taken for an orphan of ours while its task lives.
struct InHand(Arc<Scheduler>, DueId);

impl Drop for InHand {
    fn drop(&mut self) {
        self.0.in_hand().remove(&self.1);
        self.0.note_news();
    }
}

impl Scheduler {
    pub(super) fn launch(self: &Arc<Self>, claim: Claim) {
        self.in_hand().insert(claim.id);
        let in_hand = InHand(self.clone(), claim.id);
        self.host.runs.spawn(self.firings.track_future(async move {
            let InHand(scheduler, _) = &in_hand;
            let fired = scheduler.fire(&claim).await;
            if let Err(error) = &fired {
                tracing::error!(schedule = claim.schedule.name, "{error}");
            }
            scheduler.failures.fetch_add(u32::from(fired != Ok(true)), Ordering::Relaxed);
            drop(in_hand);
        }));
    }

    /// Returns false if the run or the report failed.
    async fn fire(&self, claim: &Claim) -> Result<bool> {
        let turn = async {
            self.wait_for_earlier_catch_ups(claim).await?;
            Ok::<_, ApiError>(self.slots.acquire().await)
        };
        let slot = self.host.stop.run_until_cancelled(turn).await.transpose()?;
        if slot.is_none() {
            // No one holds a lock of this name, so the next scheduler takes the claim over.
            let sql = format!("update Schedule_Due set Claimed_By = ? where {STILL_OURS}");
            let row = params![self.catalog.new_lock_name(), claim.id, &claim.lock];
            return Ok(self.catalog.db().await?.execute(&sql, &row).await.map(|_| true)?);
        }
        // It may have waited long for its slot.
        let sql = format!(
            "select s.Is_Paused from Schedule_Due d join Schedule s on s.Schedule_ID = d.Schedule_ID where {STILL_OURS}"
        );
        let is_paused = self.catalog.db().await?.first(&sql, &params![claim.id, &claim.lock]).await?;
        match (is_paused, &claim.schedule.process, &claim.schedule.report) {
            (Some(true), ..) => {
                self.close(claim, DueOutcome::Skipped, Some("The schedule was paused"), false).await.map(|()| true)
            }
            (Some(false), Some(process), _) => self.run_process(claim, process).await,
            (Some(false), _, Some(code)) => self.build_report(claim, code).await,
            _ => Ok(true),
        }
    }

    /// After an outage everything is due at once. A process still comes after those that it depends on.
    async fn wait_for_earlier_catch_ups(&self, claim: &Claim) -> Result<()> {
        let sql = "select count(*) from Schedule own join Process_Dependency n on n.Process_ID = own.Process_ID
                   where own.Schedule_ID = ? and (
                       exists (select 1 from Schedule s where s.Process_ID = n.Needs_Process_ID and s.Next_Due <= ?)
                       or exists (select 1 from Schedule_Due d
                                  where d.Claimed_By is not null and d.Process_ID = n.Needs_Process_ID and d.Due_At <= ?)
                       or exists (select 1 from ProcessLog l
                                  join Schedule_Due d on d.ProcessLog_ID = l.ProcessLog_ID and d.ProcessLog_ID is not null
                                  where l.Holds_Process = 1 and l.Status = 'R' and l.Process_ID = n.Needs_Process_ID and d.Due_At <= ?))";
        let row = params![claim.schedule_id, claim.due, claim.due, claim.due];
        let is_catch_up = self.catalog.now().since(claim.due) > PUNCTUAL;
        while is_catch_up && self.catalog.db().await?.one::<u32>(sql, &row).await? > 0 {
            tokio::time::sleep(LOOK_AGAIN).await;
        }
        Ok(())
    }

    async fn run_process(&self, claim: &Claim, process: &str) -> Result<bool> {
        let (schedule, cancel) = (&claim.schedule.name, self.host.cancel.child_token());
        let request = RunRequest { cancel: cancel.clone(), ..RunRequest::new(process, Origin::Schedule) };
        let runner = match run::start(&self.catalog, request).await {
            Ok(runner) => runner,
            // The claim stays, and is tried again when the catalog is back.
            Err(error) if error.kind == ErrorKind::Unreachable => return Err(error),
            Err(error) => return self.record_refusal(claim, process, &error).await,
        };
        let run = runner.id();
        let marked = self.mark_started(claim, Some(run)).await;
        if marked == Ok(true) {
            tracing::info!(schedule, run, "Started `{process}` for {}", claim.due);
        } else {
            cancel.cancel();
        }
        let status = runner.finish().await?;
        tracing::info!(schedule, run, "`{process}` ended as {}", status.words());
        self.send_last_mail(run).await;
        marked.map(|_| status.is_done())
    }

    /// A window that is closing has no mail duty left to send it.
    async fn send_last_mail(&self, run: RunId) {
        if self.host.is_window && self.host.cancel.is_cancelled() {
            let _ = mail::deliver(&self.catalog, Scope::FromRun(run)).await;
        }
    }

    async fn record_refusal(&self, claim: &Claim, process: &str, error: &ApiError) -> Result<bool> {
        tracing::warn!(schedule = claim.schedule.name, "Did not start for {}: {error}", claim.due);
        let is_refusal = error.kind == ErrorKind::Refused;
        // A lock, an environment and a run in progress are someone's choice, and are mailed only once they make it late.
        let is_unforeseen = !is_refusal || error.message.starts_with(&format!("`{process}` depends on "));
        let outcome = if is_refusal { DueOutcome::Skipped } else { DueOutcome::Failed };
        self.close(claim, outcome, Some(&error.message), is_unforeseen).await.map(|()| is_refusal)
    }

    async fn build_report(&self, claim: &Claim, code: &str) -> Result<bool> {
        if !self.mark_started(claim, None).await? {
            return Ok(true);
        }
        let schedule = &claim.schedule.name;
        tracing::info!(schedule, "Started the report `{code}` for {}", claim.due);
        let error = report::run_unattended(&self.catalog, code, &self.host.cancel).await.err();
        let outcome = match &error {
            None => DueOutcome::Fired,
            Some(error) if error.kind == ErrorKind::Refused => DueOutcome::Skipped,
            Some(_) => DueOutcome::Failed,
        };
        match &error {
            None => tracing::info!(schedule, "Built the report `{code}`"),
            Some(error) => tracing::error!(schedule, "The report `{code}` was not built: {error}"),
        }
        // Whoever gave us up for dead meanwhile knew less than we do.
        let sql = "update Schedule_Due set Outcome = ?, Reason = ?, Claimed_By = null where Schedule_Due_ID = ?";
        let row = params![outcome, error.map(|error| error.message), claim.id];
        self.catalog.db().await?.execute(sql, &row).await?;
        Ok(outcome != DueOutcome::Failed)
    }

    /// Returns false if the claim is no longer ours.
    async fn mark_started(&self, claim: &Claim, run: Option<RunId>) -> Result<bool> {
        let (mut db, now) = (self.catalog.db().await?, self.catalog.now());
        let (outcome, holder) =
            if run.is_some() { (DueOutcome::Fired, None) } else { (DueOutcome::Building, Some(&claim.lock)) };
        let sql = format!(
            "update Schedule_Due set Outcome = ?, Claimed_By = ?, ProcessLog_ID = ?, Started_At = ?,
             Late_At = case when Late_At < ? then Late_At end where {STILL_OURS}"
        );
        let is_ours = db.execute(&sql, &params![outcome, holder, run, now, now, claim.id, &claim.lock]).await? > 0;
        self.note_news();
        let sql = "update Schedule set Alerted_At = null where Schedule_ID = ? and Alerted_At is not null and exists (
                       select 1 from Schedule_Due where Schedule_Due_ID = ? and Late_At is null and Is_Late = 0)";
        // At worst this holds back the next alert for some hours, which is no reason to give up the run.
        let _ = db.execute(sql, &params![claim.schedule_id, claim.id]).await;
        Ok(is_ours)
    }

    async fn close(&self, claim: &Claim, outcome: DueOutcome, reason: Option<&str>, mails: bool) -> Result<()> {
        let mut db = self.catalog.begin().await?;
        // The schedule's row first, as in a claim, so that the two cannot deadlock.
        db.execute("update Schedule set Version = Version where Schedule_ID = ?", &params![claim.schedule_id]).await?;
        let sql = format!("update Schedule_Due set Outcome = ?, Reason = ?, Claimed_By = null where {STILL_OURS}");
        if db.execute(&sql, &params![outcome, reason, claim.id, &claim.lock]).await? > 0 && mails {
            alerts::not_started(&mut db, claim.id, self.catalog.now()).await?;
        }
        Ok(db.commit().await?)
    }
}
