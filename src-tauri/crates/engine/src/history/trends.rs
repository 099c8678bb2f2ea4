//! Outcomes over time, and the steps that are slow, slowing or failing.

use std::cmp::Reverse;

use dpf_db::from_row;
use serde::Serialize;
use specta::Type;

use super::{
    scope::{Buckets, HistoryFilter, Scope},
    spelling::{evaluate_once, millis_between},
};
use crate::{Result, RunId, Status, catalog::Db};

const RANKED_RUNS: u32 = 5_000;
const RANKED_STEPS: usize = 20;
/// A step is slowing when each half of the runs has this many successes, and the later take a tenth longer.
const FEWEST_IN_HALF: i64 = 3;
const NOTABLE_MILLIS: i64 = 50;

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct OutcomeCount {
        pub bucket: u32,
        pub status: Status,
        pub runs: u32,
    }
}

pub async fn outcomes(db: &mut Db, buckets: &Buckets) -> Result<Vec<OutcomeCount>> {
    let (position, params) = buckets.position()?;
    let scope = Scope::of(db, &buckets.filter).await?;
    let sql = format!(
        "select Bucket, Outcome, count(*) from (select {position} as Bucket, l.Outcome from ProcessLog l where {}) placed
         group by Bucket, Outcome order by Bucket, Outcome",
        scope.condition()
    );
    Ok(db.all(&sql, &[params, scope.params].concat()).await?)
}

/// Durations are those of successful attempts.
#[derive(Debug, Clone, Serialize, Type)]
pub struct StepFigures {
    pub process: String,
    pub step: String,
    pub attempts: u32,
    pub failures: u32,
    pub last_run: RunId,
    pub last_failed_run: Option<RunId>,
    #[specta(type = Option<i32>)]
    pub mean_millis: Option<i64>,
    #[specta(type = Option<i32>)]
    pub longest_millis: Option<i64>,
    /// The means over the earlier and the later half of the runs.
    #[specta(type = Option<i32>)]
    pub earlier_millis: Option<i64>,
    #[specta(type = Option<i32>)]
    pub later_millis: Option<i64>,
}

#[derive(Debug, Default, Serialize, Type)]
pub struct StepRanking {
    /// How many runs it covers: the latest, when `has_more`.
    pub runs: u32,
    pub has_more: bool,
    pub slowest: Vec<StepFigures>,
    pub slowing: Vec<StepFigures>,
    pub failing: Vec<StepFigures>,
}

from_row! {
    struct StepSums {
        process: String,
        step: String,
        attempts: u32,
        failures: u32,
        last_run: RunId,
        last_failed_run: Option<RunId>,
        longest: Option<i64>,
        all: (i64, i64),
        later: (i64, i64),
    }
}

impl From<StepSums> for StepFigures {
    fn from(sums: StepSums) -> Self {
        let StepSums { process, step, attempts, failures, last_run, last_failed_run, longest, all, later } = sums;
        let mean = |(total, count): (i64, i64), fewest| (count >= fewest).then(|| total / count);
        Self {
            process,
            step,
            attempts,
            failures,
            last_run,
            last_failed_run,
            mean_millis: mean(all, 1),
            longest_millis: longest,
            earlier_millis: mean((all.0 - later.0, all.1 - later.1), FEWEST_IN_HALF),
            later_millis: mean(later, FEWEST_IN_HALF),
        }
    }
}

fn top(steps: &[StepFigures], score: impl Fn(&StepFigures) -> Option<i64>) -> Vec<StepFigures> {
    let mut scored: Vec<_> = steps.iter().filter_map(|step| Some((score(step)?, step))).collect();
    scored.sort_by_key(|&(score, step)| (Reverse(score), &step.process, &step.step));
    scored.into_iter().take(RANKED_STEPS).map(|(_, step)| step.clone()).collect()
}

pub async fn rank_steps(db: &mut Db, filter: &HistoryFilter) -> Result<StepRanking> {
    let mut scope = Scope::of(db, filter).await?;
    let mut runs = scope.latest_ids(db, RANKED_RUNS + 1).await?;
    let has_more = runs.len() > RANKED_RUNS as usize;
    runs.truncate(RANKED_RUNS as usize);
    let (Some(oldest), Some(middle)) = (runs.last(), runs.get(runs.len() / 2)) else {
        return Ok(StepRanking::default());
    };
    scope.keep_from(*oldest);
    // A subquery for the start row leaves the planner one join fewer to get wrong.
    let started = "(select s.Logged_At from ProcessLog_Step s where s.ProcessLog_ID = e.ProcessLog_ID
                    and s.Step_Num = e.Step_Num and s.Attempt = e.Attempt and s.Is_End = 0)";
    let sql = format!(
        "select p.Name, a.Step_Name, count(*), count(a.Failed_Run), max(a.Run_ID), max(a.Failed_Run), max(a.Took),
                cast(coalesce(sum(a.Took), 0) as bigint), count(a.Took),
                cast(coalesce(sum(case when a.Run_ID > {middle} then a.Took end), 0) as bigint),
                count(case when a.Run_ID > {middle} then a.Took end)
         from (select l.Process_ID, l.ProcessLog_ID as Run_ID, e.Step_Name,
                      case when e.Outcome in ('failed', 'interrupted') then l.ProcessLog_ID end as Failed_Run,
                      case when e.Outcome in ('success', 'warning') then {} end as Took
               from ProcessLog l cross join ProcessLog_Step e
               where e.ProcessLog_ID = l.ProcessLog_ID and e.Is_End = 1 and {} and {} {}) a
         join Process p on p.Process_ID = a.Process_ID group by p.Name, a.Step_Name",
        millis_between(db.dialect(), started, "e.Logged_At"),
        scope.spans("e"),
        scope.condition(),
        evaluate_once(db.dialect()),
    );
    let steps: Vec<StepFigures> = db.all::<StepSums>(&sql, &scope.params).await?.into_iter().map(Into::into).collect();
    let slowdown = |step: &StepFigures| {
        let (earlier, later) = step.earlier_millis.zip(step.later_millis)?;
        Some(later - earlier).filter(|added| *added >= NOTABLE_MILLIS.max(earlier / 10))
    };
    Ok(StepRanking {
        runs: runs.len().try_into().unwrap_or(u32::MAX),
        has_more,
        slowest: top(&steps, |step| step.mean_millis),
        slowing: top(&steps, slowdown),
        failing: top(&steps, |step| (step.failures > 0).then_some(step.failures.into())),
    })
}
