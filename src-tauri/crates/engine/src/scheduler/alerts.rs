//! Tells those who get a process's error mail, or a report's alerts, that it is late or overlong, while that is happening.
//! Each alert is queued in the transaction that marks it as raised, so it goes out once.

use std::time::Duration;

use chrono::TimeDelta;
use dpf_db::{ErrorKind, from_row, params};
use dpf_model::name_key;

use super::{DueId, DueOutcome, ScheduleId, Scheduler};
use crate::{
    ProcessId, Result, RunId, Timestamp,
    catalog::Db,
    mail::{self, NewMail},
    text,
};

/// A schedule that stays blocked is mailed again after this, so a nightly one is mailed every night.
const REMINDER: TimeDelta = TimeDelta::hours(12);
/// A catch-up is late from the moment it is claimed. This lets it start, so that the mail can say so.
const STARTING: TimeDelta = TimeDelta::seconds(10);
/// Without a limit of its own, a run is overlong at this many times its usual duration, but not before `LEAST_OVERLONG`.
const TIMES_USUAL: u32 = 3;
const LEAST_OVERLONG: Duration = Duration::from_secs(10 * 60);
/// The usual duration is the median of the latest successes.
const USUAL_OF: std::ops::RangeInclusive<u32> = 3..=15;

from_row! {
    struct Due {
        schedule_id: ScheduleId,
        schedule: String,
        process_id: Option<ProcessId>,
        process: Option<String>,
        report: Option<String>,
        due: Timestamp,
        outcome: DueOutcome,
        started: Option<Timestamp>,
        reason: Option<String>,
    }
}

from_row! {
    struct Running {
        run: RunId,
        process_id: ProcessId,
        process: String,
        started: Timestamp,
        limit_seconds: Option<i64>,
    }
}

impl Scheduler {
    pub(super) async fn raise_alerts(&self) -> Result<()> {
        let (mut db, now) = (self.catalog.db().await?, self.catalog.now());
        let sql = "select Schedule_Due_ID, Schedule_ID from Schedule_Due where Late_At is not null and Late_At <= ?
                   and (Outcome <> 'claimed' or Logged_At <= ?)";
        for (due, schedule) in db.all(sql, &params![now, now.0 - STARTING]).await? {
            judge_lateness(&mut db, due, schedule, now).await?;
            self.note_news();
        }
        let sql = "select l.ProcessLog_ID, l.Process_ID, p.Name, l.Started_At, d.Overlong_Seconds from ProcessLog l
                   join Process p on p.Process_ID = l.Process_ID
                   left join Schedule_Due d on d.ProcessLog_ID = l.ProcessLog_ID and d.ProcessLog_ID is not null
                   where l.Holds_Process = 1 and l.Status = 'R' and l.Parent_Log_ID is null
                   and not exists (select 1 from ProcessLog_Overlong o where o.ProcessLog_ID = l.ProcessLog_ID)";
        for running in db.all(sql, &[]).await? {
            if judge_length(&mut db, &running, now).await? {
                self.note_news();
            }
        }
        Ok(())
    }
}

async fn judge_lateness(db: &mut Db, id: DueId, schedule: ScheduleId, now: Timestamp) -> Result<()> {
    db.begin().await?;
    // The schedule's row first, as in a claim, so that the two cannot deadlock.
    db.execute("update Schedule set Version = Version where Schedule_ID = ?", &params![schedule]).await?;
    // Any start in time will do: by a later due time, or by hand.
    let sql = "update Schedule_Due set Is_Late = 1 where Schedule_Due_ID = ? and Late_At is not null
               and not exists (select 1 from ProcessLog l where l.Process_ID = Schedule_Due.Process_ID
                               and l.Started_At >= Schedule_Due.Due_At and l.Started_At <= Schedule_Due.Late_At)
               and not exists (select 1 from Schedule_Due d where d.Schedule_ID = Schedule_Due.Schedule_ID
                               and d.Due_At > Schedule_Due.Due_At and d.Started_At <= Schedule_Due.Late_At)";
    if db.execute(sql, &params![id]).await? > 0 {
        not_started(db, id, now).await?;
    }
    db.execute("update Schedule_Due set Late_At = null where Schedule_Due_ID = ?", &params![id]).await?;
    Ok(db.commit().await?)
}

/// Belongs in a transaction. Does nothing if the same spell of trouble has just been mailed.
pub(super) async fn not_started(db: &mut Db, id: DueId, now: Timestamp) -> Result<()> {
    let sql = "select s.Schedule_ID, s.Name, d.Process_ID, p.Name, d.Report_Code, d.Due_At, d.Outcome, d.Started_At, d.Reason
               from Schedule_Due d join Schedule s on s.Schedule_ID = d.Schedule_ID left join Process p on p.Process_ID = d.Process_ID
               where d.Schedule_Due_ID = ?";
    let Due { schedule_id, schedule, process_id, process, report, due, outcome, started, reason } =
        db.one(sql, &params![id]).await?;
    let sql = "update Schedule set Alerted_At = ?
               where Schedule_ID = ? and Is_Paused = 0 and (Alerted_At is null or Alerted_At < ?)";
    if db.execute(sql, &params![now, schedule_id, now.0 - REMINDER]).await? == 0 {
        return Ok(());
    }
    let name = process.unwrap_or_else(|| format!("The report {}", report.as_deref().unwrap_or_default()));
    let (subject, state) = match (started, outcome) {
        (Some(started), _) => (format!("{name} started late"), format!("it started at {started}")),
        (None, DueOutcome::Claimed) => {
            (format!("{name} is late: it has not started"), "it is waiting for its turn".to_owned())
        }
        (None, _) => (format!("{name} is late: it did not start"), "it did not start".to_owned()),
    };
    let reason = reason.map(|reason| format!("\n\n{reason}.")).unwrap_or_default();
    let body = format!("The schedule `{schedule}` was due at {due}, and {state}.{reason}");
    alert(db, About { process: process_id, report, run: None }, &subject, &body, now).await
}

/// Returns whether it raised the alert.
async fn judge_length(db: &mut Db, running: &Running, now: Timestamp) -> Result<bool> {
    let Running { run, process_id, process, started, limit_seconds } = running;
    let taken = now.since(*started);
    let (limit, norm) = match limit_seconds.map(|seconds| Duration::from_secs(seconds.unsigned_abs())) {
        Some(Duration::ZERO) => return Ok(false),
        Some(limit) => (limit, format!("Its schedule allows {}", text::duration(limit))),
        None if taken < LEAST_OVERLONG => return Ok(false),
        None => match usual_duration(db, *process_id).await? {
            Some(usual) => {
                ((usual * TIMES_USUAL).max(LEAST_OVERLONG), format!("It usually takes {}", text::duration(usual)))
            }
            None => return Ok(false),
        },
    };
    if taken < limit {
        return Ok(false);
    }
    db.begin().await?;
    let sql = "insert into ProcessLog_Overlong (ProcessLog_ID, Limit_Seconds, Logged_At) values (?, ?, ?)";
    match db.execute(sql, &params![*run, i64::try_from(limit.as_secs()).ok(), now]).await {
        Err(error) if error.kind == ErrorKind::UniqueViolation => return Ok(db.rollback().await.map(|()| false)?),
        inserted => inserted?,
    };
    let taken = text::duration(taken);
    let body = format!("Run {run} of `{process}` started at {started} and is still running after {taken}. {norm}.");
    let about = About { process: Some(*process_id), report: None, run: Some(*run) };
    alert(db, about, &format!("{process} is still running after {taken}"), &body, now).await?;
    Ok(db.commit().await.map(|()| true)?)
}

async fn usual_duration(db: &mut Db, process: ProcessId) -> Result<Option<Duration>> {
    // A resumed run did only part of the work.
    let sql = format!(
        "select Started_At, Ended_At from ProcessLog
         where Process_ID = ? and Outcome in ('success', 'warning') and Resumed_Log_ID is null
         order by ProcessLog_ID desc {}",
        db.dialect().page(0, *USUAL_OF.end())
    );
    let runs: Vec<(Timestamp, Timestamp)> = db.all(&sql, &params![process]).await?;
    let mut lengths: Vec<Duration> = runs.into_iter().map(|(started, ended)| ended.since(started)).collect();
    lengths.sort();
    Ok((lengths.len() >= *USUAL_OF.start() as usize).then(|| lengths[lengths.len() / 2]))
}

struct About {
    process: Option<ProcessId>,
    report: Option<String>,
    run: Option<RunId>,
}

async fn alert(
    db: &mut Db,
    About { process, report, run }: About,
    subject: &str,
    body: &str,
    now: Timestamp,
) -> Result<()> {
    tracing::warn!("{}", body.replace("\n\n", " "));
    let variables = serde_json::json!({ "alert_subject": subject, "alert": body });
    let sql = "select Email_ID from Email where EMTP_CD = 'ER'
               and (Process_ID = ? or Report_ID in (select Report_ID from Report where Name_Key = ?)) order by Email_Num";
    for email in db.all(sql, &params![process, report.as_deref().map(name_key)]).await? {
        let (subject, body, variables) = (Some("{{ alert_subject }}"), Some("{{ alert }}"), Some(&variables));
        let mail = NewMail { process, run, code: "AL", email, subject, body, variables, ..NewMail::default() };
        mail::queue(db, mail, now).await?;
    }
    Ok(())
}
