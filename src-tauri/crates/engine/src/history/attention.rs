//! What the Overview shows: runs that need a person, and the timeline.

use chrono::TimeDelta;
use dpf_db::{from_row, params};
use serde::Serialize;
use specta::Type;

use super::{
    RunSummary,
    measures::{MeasuredRun, measure},
    runs::summaries_of,
    scope::{HistoryFilter, Scope},
    spelling::join_latest,
};
use crate::{
    Result, RunId, Status, Timestamp,
    catalog::Db,
    report::{self, ReportRun},
};

const TIMELINE_RUNS: u32 = 10_000;
/// A run that began this long before the timeline may still reach into it.
const REACH: TimeDelta = TimeDelta::days(1);
const RECENT: TimeDelta = TimeDelta::days(1);

#[derive(Debug, Serialize, Type)]
pub struct Attention {
    pub processes: u32,
    /// Each process's latest run, where it did not succeed (however long ago), or warned in the last day.
    pub troubled: Vec<RunSummary>,
    /// Runs that are going, and ended ones whose statement may be.
    pub holding: Vec<MeasuredRun>,
    /// Those of them that a scheduler found to be taking too long.
    pub overlong: Vec<RunId>,
    pub locked: Vec<String>,
    /// Each report's latest run, where it failed outside a process and a schedule, which show their own failures.
    pub failed_reports: Vec<ReportRun>,
}

/// The latest run `e` of each process, where it meets `condition`, whose one argument is a day ago.
async fn latest_runs(db: &mut Db, condition: &str, now: Timestamp) -> Result<Vec<RunSummary>> {
    let join = join_latest(db.dialect(), "Process_ID = p.Process_ID", 1);
    // Given the bare condition, SQLite builds an index for it over every run.
    let holds = format!("case when {condition} then 1 else 0 end = 1");
    let sql = format!("select e.ProcessLog_ID from Process p {join} where p.Is_Deleted = 0 and {holds}");
    let runs: Vec<RunId> = db.all(&sql, &params![now.0 - RECENT]).await?;
    summaries_of(db, &runs).await
}

pub async fn attention(db: &mut Db, now: Timestamp) -> Result<Attention> {
    let is_troubled = "e.Holds_Process = 0 and (e.Status = 'F' or (e.Outcome = 'warning' and e.Ended_At >= ?))";
    let troubled = latest_runs(db, is_troubled, now).await?;
    let sql =
        "select l.ProcessLog_ID, (select count(*) from ProcessLog_Overlong o where o.ProcessLog_ID = l.ProcessLog_ID)
               from ProcessLog l where l.Holds_Process = 1";
    let held: Vec<(RunId, bool)> = db.all(sql, &[]).await?;
    let holding = summaries_of(db, &held.iter().map(|(run, _)| *run).collect::<Vec<_>>()).await?;
    let locked = "select Name from Process where Is_Deleted = 0 and Is_Locked = 1 order by Name_Key";
    let is_failed = "l.Outcome in ('failed', 'interrupted') and l.ProcessLog_ID is null and l.Origin <> 'schedule'
                     and l.Report_Log_ID in (select (select max(n.Report_Log_ID) from Report_Log n where n.Report_ID = o.Report_ID) from Report o)";
    Ok(Attention {
        failed_reports: report::log::runs(db, is_failed, &[], "").await?,
        processes: db.one("select count(*) from Process where Is_Deleted = 0", &[]).await?,
        troubled,
        holding: measure(db, holding).await?,
        overlong: held.into_iter().filter_map(|(run, is_overlong)| is_overlong.then_some(run)).collect(),
        locked: db.all(locked, &[]).await?,
    })
}

/// Each process's latest run, where it ended in the last day far outside its usual duration or volume.
pub async fn unusual(db: &mut Db, now: Timestamp) -> Result<Vec<MeasuredRun>> {
    let recent = latest_runs(db, "e.Status = 'S' and e.Ended_At >= ?", now).await?;
    let mut runs = measure(db, recent).await?;
    runs.retain(|run| !run.unusual.is_empty());
    Ok(runs)
}

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct TimelineRun {
        pub run: RunId,
        pub process: String,
        pub status: Status,
        pub started: Timestamp,
        pub ended: Option<Timestamp>,
    }
}

#[derive(Debug, Serialize, Type)]
pub struct Timeline {
    /// Newest first: the latest 10,000, when `has_more`.
    pub runs: Vec<TimelineRun>,
    pub has_more: bool,
}

pub async fn timeline(db: &mut Db, from: Timestamp, to: Timestamp) -> Result<Timeline> {
    let earliest = Timestamp(from.0.checked_sub_signed(REACH).unwrap_or(from.0));
    let scope =
        Scope::of(db, &HistoryFilter { from: Some(earliest), to: Some(to), ..HistoryFilter::default() }).await?;
    let select = "select l.ProcessLog_ID, p.Name, l.Outcome, l.Started_At, l.Ended_At
                  from ProcessLog l join Process p on p.Process_ID = l.Process_ID";
    let sql = format!(
        "{select} where {} and (l.Ended_At is null or l.Ended_At >= ?) order by l.ProcessLog_ID desc {}",
        scope.condition(),
        db.dialect().page(0, TIMELINE_RUNS + 1)
    );
    let mut runs: Vec<TimelineRun> = db.all(&sql, &[scope.params, params![from].to_vec()].concat()).await?;
    let has_more = runs.len() > TIMELINE_RUNS as usize;
    runs.truncate(TIMELINE_RUNS as usize);
    let held: Vec<TimelineRun> = db.all(&format!("{select} where l.Holds_Process = 1"), &[]).await?;
    runs.extend(held.into_iter().filter(|run| run.status == Status::Running && run.started < earliest));
    Ok(Timeline { runs, has_more })
}
