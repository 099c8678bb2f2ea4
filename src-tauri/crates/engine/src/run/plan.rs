//! Which steps a run passes over, and why.

use std::collections::{HashMap, HashSet};

use dpf_db::params;
use dpf_model::{Action, Environment, Process, StepGraph, did_you_mean, name_key};

use super::{RunRequest, rows};
use crate::{
    ApiError, ProcessId, Result, RunId, SkipReason, Status,
    catalog::Db,
    definitions::{self, Runnable},
    steps::{Overrides, StepDetail},
};

pub(super) struct Plan {
    pub graph: StepGraph,
    /// Each step waits for the one before it and for no other.
    pub is_chain: bool,
    /// One for each step.
    pub skips: Vec<Option<SkipReason>>,
    pub resumes: Option<RunId>,
    pub overrides: Overrides,
    /// Steps that start afresh even on a resume, because `--from` asked for them.
    pub forced: Vec<bool>,
    /// Steps that passed in the last run, which then failed. If one is a gate, the work that it let through is still owed.
    pub passed_before_failure: HashSet<String>,
}

/// What the run being resumed got done, by step key.
struct Earlier {
    run: RunId,
    process: Process,
    overrides: Overrides,
    done: HashSet<String>,
    in_doubt: Vec<String>,
}

pub(super) async fn make(
    db: &mut Db,
    runnable: &Runnable,
    run: RunId,
    request: &RunRequest,
    environment: Environment,
) -> Result<Plan> {
    let process = &runnable.process;
    let graph = StepGraph::new(&process.steps);
    let from = request.from.as_deref().map(|name| step_named(process, name)).transpose()?;
    let forced = from.map_or_else(|| vec![false; process.steps.len()], |index| graph.downstream(index));
    let mut earlier = if request.resume { Some(earlier(db, runnable.id, run, &process.name).await?) } else { None };
    if let Some(earlier) = &mut earlier {
        let vouched = from.map(|index| graph.upstream(index));
        earlier
            .settle_doubts(process, |index| forced[index] || vouched.as_ref().is_some_and(|before| before[index]))?;
        if from.is_none() {
            earlier.refuse_if_renamed(process)?;
        }
    }
    let skip = |(index, step): (usize, &dpf_model::Step)| match &earlier {
        _ if forced[index] => SkipReason::of(step, environment),
        Some(earlier) if earlier.done.contains(&name_key(&step.name)) => Some(SkipReason::DoneBefore),
        None if from.is_some() => SkipReason::of(step, environment).or(Some(SkipReason::BeforeStart)),
        _ => SkipReason::of(step, environment),
    };
    let skips = process.steps.iter().enumerate().map(skip).collect();
    let has_gates = process.steps.iter().any(|step| matches!(step.action, Action::Procedure(_)));
    let mut passed_before_failure = HashSet::new();
    if has_gates && last_run(db, runnable.id, run).await?.is_some_and(|(_, status)| !status.is_done()) {
        passed_before_failure = self::earlier(db, runnable.id, run, &process.name).await?.done;
    }
    let (resumes, inherited) = earlier.map(|earlier| (earlier.run, earlier.overrides)).unzip();
    let mut overrides = inherited.unwrap_or_default();
    overrides.extend(request.overrides.clone());
    let is_chain = graph.predecessors.iter().skip(1).enumerate().all(|(previous, waits_for)| *waits_for == [previous]);
    Ok(Plan { graph, is_chain, skips, resumes, overrides, forced, passed_before_failure })
}

impl Plan {
    /// Written with the run's row, so that a resume after a crash still knows what was done before.
    pub async fn log_skips(&self, db: &mut Db, run: RunId) -> Result<()> {
        let skipped =
            self.skips.iter().enumerate().filter_map(|(index, reason)| Some(params![run, index + 1, (*reason)?]));
        Ok(db.insert_all(&rows::SKIPS, &skipped.flatten().collect::<Vec<_>>()).await?)
    }
}

pub fn step_named(process: &Process, name: &str) -> Result<usize> {
    process.step_index(name).ok_or_else(|| {
        let hint = did_you_mean(name, process.steps.iter().map(|step| step.name.as_str()));
        ApiError::invalid(format!("`{}` has no step named `{name}`{hint}", process.name))
    })
}

/// A process's last real run before `before`, with its outcome.
pub(super) async fn last_run(db: &mut Db, process: ProcessId, before: RunId) -> Result<Option<(RunId, Status)>> {
    let sql = format!(
        "select ProcessLog_ID, Outcome from ProcessLog where Process_ID = ? and ProcessLog_ID < ? and Origin <> 'sample'
         order by ProcessLog_ID desc {}",
        db.dialect().page(0, 1)
    );
    Ok(db.first(&sql, &params![process, before]).await?)
}

async fn earlier(db: &mut Db, id: ProcessId, own_run: RunId, name: &str) -> Result<Earlier> {
    let run = match last_run(db, id, own_run).await? {
        Some((run, status)) if !status.is_done() => run,
        Some((run, status)) => {
            return Err(ApiError::invalid(format!(
                "There is nothing to resume: run {run} of `{name}` ended as {}",
                status.words()
            )));
        }
        None => return Err(ApiError::invalid(format!("There is nothing to resume: `{name}` has not run yet"))),
    };
    let sql = "select Process_Version, Overrides from ProcessLog where ProcessLog_ID = ?";
    let (version, overrides): (u32, Option<String>) = db.one(sql, &params![run]).await?;
    let process = definitions::process_version(db, id, version).await?;

    let sql = "select Step_Name, Status, Is_End, Detail from ProcessLog_Step where ProcessLog_ID = ? order by Step_Num, Attempt, Is_End";
    let rows: Vec<(String, String, bool, Option<String>)> = db.all(sql, &params![run]).await?;
    let last_rows: HashMap<String, _> =
        rows.into_iter().map(|(name, status, is_end, detail)| (name, (status, is_end, detail))).collect();
    let (mut done, mut in_doubt) = (HashSet::new(), Vec::new());
    for (name, (status, is_end, detail)) in last_rows {
        let detail: StepDetail =
            detail.filter(|_| is_end).map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default();
        if detail.in_doubt || !is_end {
            in_doubt.push(name);
        } else if status == "S" && !detail.gate_closed {
            done.insert(name_key(&name));
        }
    }
    let sql =
        "select Step_Num from ProcessLog_Skip where ProcessLog_ID = ? and Reason in ('done_before', 'before_start')";
    let numbers: Vec<usize> = db.all(sql, &params![run]).await?;
    done.extend(numbers.into_iter().filter_map(|number| Some(name_key(&process.steps.get(number - 1)?.name))));
    let overrides = overrides.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default();
    Ok(Earlier { run, process, overrides, done, in_doubt })
}

impl Earlier {
    /// Only a person can say whether such a step's work was kept: by starting from it, or from a step after it.
    fn settle_doubts(&mut self, process: &Process, is_decided: impl Fn(usize) -> bool) -> Result<()> {
        for name in &self.in_doubt {
            if process.step_index(name).is_some_and(|index| !is_decided(index)) {
                return Err(ApiError::refused(format!(
                    "Run {} was cut off in step `{name}`, and its work may have been kept. Look at the data. \
                     Then resume from `{name}` to do it again, or from the step after it (--resume --from STEP)",
                    self.run
                )));
            }
            self.done.insert(name_key(name));
        }
        Ok(())
    }

    /// A finished step under a new name would run a second time.
    fn refuse_if_renamed(&self, process: &Process) -> Result<()> {
        let keys = |process: &Process| process.steps.iter().map(|step| name_key(&step.name)).collect::<HashSet<_>>();
        let (then, now) = (keys(&self.process), keys(process));
        match (self.done.difference(&now).min(), now.difference(&then).min()) {
            (Some(gone), Some(new)) => Err(ApiError::refused(format!(
                "Step `{gone}` succeeded in run {}, but it is gone and `{new}` is new, so a resume might repeat its work. \
                 Start from a step instead (--from STEP)",
                self.run
            ))),
            _ => Ok(()),
        }
    }
}
