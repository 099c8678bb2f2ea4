//! Takes a schedule's due times. One transaction moves its `Counted_To` and writes a row for each of them.

use std::time::Duration;

use chrono::{DateTime, Utc};
use dpf_db::{Param, from_row, params};
use dpf_model::schedule::{Schedule, Threshold, Timetable};

use super::{DueId, DueOutcome, ScheduleId};
use crate::{
    ApiError, ProcessId, Result, Timestamp,
    catalog::{Catalog, Db, Table},
};

/// After a longer outage, one more row stands for the rest.
const MISSED_ROWS: usize = 100;
/// A start within this of its due time is not a catch-up.
pub(super) const PUNCTUAL: Duration = Duration::from_secs(60);

const DUE: Table = Table {
    name: "Schedule_Due",
    columns: &[
        "Schedule_ID",
        "Schedule_Version",
        "Process_ID",
        "Report_Code",
        "Logged_At",
        "Due_At",
        "Outcome",
        "Reason",
        "Claimed_By",
        "Late_At",
        "Overlong_Seconds",
    ],
};

/// A due time that this scheduler must start or account for.
pub(super) struct Claim {
    pub id: DueId,
    pub schedule_id: ScheduleId,
    pub schedule: Schedule,
    pub due: Timestamp,
    pub lock: String,
}

from_row! {
    struct Stored {
        id: ScheduleId,
        version: u32,
        process: Option<ProcessId>,
        report: Option<String>,
        definition: String,
        counted_to: Timestamp,
        next_due: Option<Timestamp>,
    }
}

const STORED: &str =
    "select Schedule_ID, Version, Process_ID, Report_Code, Definition, Counted_To, Next_Due from Schedule";

/// The due times that have passed and have no row yet.
struct Backlog {
    /// The oldest of those before `last`.
    earlier: Vec<DateTime<Utc>>,
    last: DateTime<Utc>,
}

impl Backlog {
    fn of(timetable: &Timetable, counted_to: Timestamp, now: Timestamp) -> Option<Self> {
        let passed = timetable.after(counted_to.0).take_while(|time| *time <= now.0);
        let mut earlier: Vec<_> = passed.take(MISSED_ROWS + 2).collect();
        let last = earlier.pop()?;
        let is_cut = earlier.len() > MISSED_ROWS;
        Some(Self { earlier, last: is_cut.then(|| timetable.last_between(last, now.0)).flatten().unwrap_or(last) })
    }

    fn first(&self) -> DateTime<Utc> {
        self.earlier.first().copied().unwrap_or(self.last)
    }

    /// The rows of all but the last.
    fn missed(&self, stored: &Stored, reason: &str, now: Timestamp) -> Vec<Param> {
        let row = |(index, time): (usize, &DateTime<Utc>)| {
            let reason = match index {
                MISSED_ROWS => format!("{reason}. This stands for every due time before {}", Timestamp(self.last)),
                _ => reason.to_owned(),
            };
            stored.row(now, *time, DueOutcome::Missed, Some(&reason), Watch::default())
        };
        self.earlier.iter().enumerate().flat_map(row).collect()
    }
}

#[derive(Default)]
struct Watch<'a> {
    claimed_by: Option<&'a str>,
    late_at: Option<DateTime<Utc>>,
    overlong_seconds: Option<i64>,
}

impl Stored {
    fn row(
        &self,
        now: Timestamp,
        due: DateTime<Utc>,
        outcome: DueOutcome,
        reason: Option<&str>,
        Watch { claimed_by, late_at, overlong_seconds }: Watch<'_>,
    ) -> [Param; 11] {
        let (id, version, process, report) = (self.id, self.version, self.process, self.report.as_ref());
        params![id, version, process, report, now, due, outcome, reason, claimed_by, late_at, overlong_seconds]
    }
}

pub(crate) fn timetable(schedule: &Schedule) -> Result<Timetable> {
    schedule.timetable().map_err(|problems| {
        let cause = ApiError::with_problems(problems);
        ApiError::failed(format!("The schedule `{}` cannot be read: {cause}", schedule.name))
    })
}

/// `None` when there is nothing to start: someone else was first, or the due time is already accounted for.
pub(super) async fn claim(catalog: &Catalog, id: ScheduleId, lock: &str) -> Result<Option<Claim>> {
    let mut db = catalog.begin().await?;
    let now = catalog.now();
    // This takes the row's lock. Whoever comes second waits, and then finds that it is no longer due.
    let sql = "update Schedule set Version = Version where Schedule_ID = ? and Next_Due <= ?";
    if db.execute(sql, &params![id, now]).await? == 0 {
        return Ok(db.rollback().await.map(|()| None)?);
    }
    let stored: Stored = db.one(&format!("{STORED} where Schedule_ID = ?"), &params![id]).await?;
    let schedule: Schedule = serde_json::from_str(&stored.definition)?;
    let timetable = timetable(&schedule)?;
    let counted_to = now.max(stored.counted_to);
    let sql = "update Schedule set Counted_To = ?, Next_Due = ? where Schedule_ID = ?";
    db.execute(sql, &params![counted_to, timetable.next_after(counted_to.0), id]).await?;
    let Some(backlog) = Backlog::of(&timetable, stored.counted_to, now) else {
        return Ok(db.commit().await.map(|()| None)?);
    };
    let due = Timestamp(backlog.last);

    const UNTAKEN: &str = "No scheduler took it in time";
    let sql = "select Outcome from Schedule_Due where Claimed_By is not null and (Schedule_ID = ? or Report_Code = ?)";
    let (outcome, reason) = match db.first(sql, &params![id, stored.report.as_ref()]).await? {
        _ if !schedule.catch_up && now.since(due) > PUNCTUAL => (DueOutcome::Missed, Some(UNTAKEN)),
        Some(DueOutcome::Building) => (DueOutcome::Skipped, Some("The report is still being built")),
        Some(_) => (DueOutcome::Skipped, Some("An earlier due time is still waiting to start")),
        None if backlog.earlier.is_empty() => (DueOutcome::Claimed, None),
        None => (DueOutcome::Claimed, Some("This is the catch-up for the due times missed before it")),
    };
    let watch = Watch {
        claimed_by: (outcome == DueOutcome::Claimed).then_some(lock),
        // From the first one missed, or a frequent schedule could never be late.
        late_at: schedule.late_after().map(|length| backlog.first() + length),
        overlong_seconds: match schedule.overlong_after() {
            Threshold::Usual => None,
            Threshold::After(length) => length.as_secs().try_into().ok(),
            Threshold::Off => Some(0),
        },
    };
    db.insert_all(&DUE, &backlog.missed(&stored, UNTAKEN, now)).await?;
    let claimed = db.insert(&DUE, "Schedule_Due_ID", &stored.row(now, due.0, outcome, reason, watch)).await?;
    db.commit().await?;

    if !backlog.earlier.is_empty() {
        tracing::warn!(schedule = schedule.name, "Missed the due times from {} on", Timestamp(backlog.first()));
    }
    if outcome != DueOutcome::Claimed {
        tracing::warn!(schedule = schedule.name, "Did not start for {due}: {}", reason.unwrap_or_default());
        return Ok(None);
    }
    Ok(Some(Claim { id: claimed, schedule_id: id, schedule, due, lock: lock.to_owned() }))
}

/// Accounts for the due times that are waiting when a schedule becomes `changed`, and returns its new `Counted_To`.
pub(crate) async fn settle_before_change(
    db: &mut Db,
    key: &str,
    changed: &Schedule,
    now: Timestamp,
) -> Result<Timestamp> {
    db.execute("update Schedule set Alerted_At = null where Name_Key = ?", &params![key]).await?;
    let stored: Stored = db.one(&format!("{STORED} where Name_Key = ?"), &params![key]).await?;
    let before = serde_json::from_str::<Schedule>(&stored.definition)?.timetable().ok();
    let waiting = before.as_ref().filter(|_| stored.next_due.is_some());
    if let Some(backlog) = waiting.and_then(|timetable| Backlog::of(timetable, stored.counted_to, now)) {
        // A scheduler is about to take it, and a change that leaves the times alone must not cost that run.
        let is_fresh = backlog.earlier.is_empty() && now.since(Timestamp(backlog.last)) <= PUNCTUAL;
        if is_fresh && !changed.paused && changed.timetable().ok() == before {
            return Ok(stored.counted_to);
        }
        let reason = "The schedule was changed before a scheduler took it";
        let mut rows = backlog.missed(&stored, reason, now);
        rows.extend(stored.row(now, backlog.last, DueOutcome::Missed, Some(reason), Watch::default()));
        db.insert_all(&DUE, &rows).await?;
    }
    Ok(now.max(stored.counted_to))
}
