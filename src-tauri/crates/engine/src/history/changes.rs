//! What differs between a run and the last good one before it.

use dpf_db::{params, script::RowCounts};
use dpf_model::{Action, Definition, Process, file::to_toml, name_key};
use indexmap::IndexMap;
use serde::Serialize;
use specta::Type;

use super::{Run, RunSummary, StepView, measures, run, sources};
use crate::{
    Origin, ProcessId, Result, RunId, SkipReason, Status, catalog::Db, definitions, steps::is_special_parameter, text,
};

/// How far back a chain of resumes is followed for the steps that the last of them passed over.
const MOST_RESUMES: usize = 20;

#[derive(Debug, Serialize, Type)]
pub struct RunChanges {
    pub good: RunSummary,
    pub good_version: u32,
    pub version: u32,
    /// A unified diff; empty when the two ran the same definition.
    pub definition: String,
    /// Every procedure step that this run started, changed or not.
    pub procedures: Vec<ProcedureChange>,
    pub parameters: Vec<ParameterChange>,
    /// Every step that either run started.
    pub steps: Vec<StepChange>,
}

#[derive(Debug, Serialize, Type)]
pub struct ProcedureChange {
    pub step: String,
    pub procedure: String,
    /// Empty when it is the same, and null when either run did not record its source.
    pub diff: Option<String>,
}

#[derive(Debug, Serialize, Type)]
pub struct ParameterChange {
    /// Null for a parameter of the process.
    pub step: Option<String>,
    pub name: String,
    /// Null where it was not given.
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Debug, Serialize, Type)]
pub struct StepChange {
    pub name: String,
    pub before: Option<StepResult>,
    pub after: Option<StepResult>,
    /// It succeeded both times, and some count halved or grew by half.
    pub rows_differ: bool,
}

#[derive(Debug, Serialize, Type)]
pub struct StepResult {
    pub status: Status,
    #[specta(type = Option<i32>)]
    pub millis: Option<i64>,
    pub rows: RowCounts,
}

type Steps = IndexMap<String, StepView>;
type Values = IndexMap<String, String>;

/// The steps that were started, by the run or by those that it resumes.
async fn started_steps(db: &mut Db, last: &Run) -> Result<Steps> {
    let mut steps: Steps = last.steps.iter().map(|step| (name_key(&step.name), step.clone())).collect();
    let mut resumed = last.summary.resumed_run;
    for _ in 0..MOST_RESUMES {
        let Some(earlier) = resumed else { break };
        let earlier = match run(db, earlier).await {
            Err(error) if error.kind == crate::ErrorKind::NotFound => break,
            found => found?,
        };
        resumed = earlier.summary.resumed_run;
        for step in earlier.steps {
            let own = steps.get_mut(&name_key(&step.name));
            if let Some(own) = own.filter(|own| own.skipped_because == Some(SkipReason::DoneBefore)) {
                *own = step;
            }
        }
    }
    steps.retain(|_, step| step.started.is_some());
    Ok(steps)
}

fn differences(step: Option<&str>, before: &Values, after: &Values) -> Vec<ParameterChange> {
    let names = after.keys().chain(before.keys().filter(|name| !after.contains_key(*name)));
    let change = |name: &String| ParameterChange {
        step: step.map(str::to_owned),
        name: name.clone(),
        before: before.get(name).cloned(),
        after: after.get(name).cloned(),
    };
    names.map(change).filter(|change| change.before != change.after).collect()
}

/// Without those that we fill ourselves, such as the run's number, which always differ.
fn inputs(step: &StepView) -> Values {
    let own = step.detail.inputs.iter().filter(|input| !is_special_parameter(&input.name));
    own.map(|input| (input.name.clone(), input.value.clone().unwrap_or_else(|| "NULL".to_owned()))).collect()
}

fn compare_step(name: &str, before: Option<&StepView>, after: Option<&StepView>) -> StepChange {
    let result = |step: &StepView| StepResult {
        status: step.status,
        millis: step.started.and_then(|started| measures::millis(started, step.ended)),
        rows: step.rows,
    };
    let counts = |step: &StepView| {
        let RowCounts { read, inserted, updated, deleted, rejected } = step.rows;
        [read, inserted, updated, deleted, rejected].map(Option::unwrap_or_default)
    };
    let rows_differ = before.zip(after).is_some_and(|(before, after)| {
        let is_far = |(old, new): (i64, i64)| old != new && new.abs_diff(old) >= old.unsigned_abs().div_ceil(2);
        before.status.is_done() && after.status.is_done() && counts(before).into_iter().zip(counts(after)).any(is_far)
    });
    StepChange { name: name.to_owned(), before: before.map(result), after: after.map(result), rows_differ }
}

async fn source_diff(db: &mut Db, before: Option<&StepView>, after: &StepView) -> Result<Option<String>> {
    let old = before.and_then(|step| step.detail.source_hash.as_ref());
    let Some((old, new)) = old.zip(after.detail.source_hash.as_ref()) else { return Ok(None) };
    if old == new {
        return Ok(Some(String::new()));
    }
    let texts = sources::find(db, old).await?.zip(sources::find(db, new).await?);
    Ok(texts.map(|(old, new)| text::diff(&old, &new)))
}

async fn definition_of(db: &mut Db, run: RunId) -> Result<(ProcessId, Process)> {
    let sql = "select Process_ID, Process_Version from ProcessLog where ProcessLog_ID = ?";
    let (process, version) = db.one(sql, &params![run]).await?;
    Ok((process, definitions::process_version(db, process, version).await?))
}

fn toml_of(process: &Process) -> String {
    to_toml([&Definition::Process(process.clone())])
}

/// The definition that the run ran, as TOML.
pub async fn definition(db: &mut Db, run: RunId) -> Result<String> {
    super::summary(db, run).await?;
    Ok(toml_of(&definition_of(db, run).await?.1))
}

/// `None` when no earlier run of the process succeeded. Made-up history is never compared with real runs.
pub async fn changes(db: &mut Db, id: RunId) -> Result<Option<RunChanges>> {
    let this = run(db, id).await?;
    let (process, ran) = definition_of(db, id).await?;
    let sql = format!(
        "select ProcessLog_ID from ProcessLog where Process_ID = ? and ProcessLog_ID < ?
         and Outcome in ('success', 'warning') and Origin {} 'sample' order by ProcessLog_ID desc {}",
        if this.summary.origin == Origin::Sample { "=" } else { "<>" },
        db.dialect().page(0, 1)
    );
    let Some(good) = db.first::<RunId>(&sql, &params![process, id]).await? else { return Ok(None) };
    let (good, (_, ran_before)) = (run(db, good).await?, definition_of(db, good).await?);
    let (before, after) = (started_steps(db, &good).await?, started_steps(db, &this).await?);

    let values = |run: &Run| -> Values {
        run.parameters.iter().map(|(name, value)| (name.clone(), value.to_string())).collect()
    };
    let mut parameters = differences(None, &values(&good), &values(&this));
    let mut procedures = Vec::new();
    for step in &ran.steps {
        let key = name_key(&step.name);
        let (Action::Procedure(call), Some(new)) = (&step.action, after.get(&key)) else { continue };
        let diff = source_diff(db, before.get(&key), new).await?;
        procedures.push(ProcedureChange { step: step.name.clone(), procedure: call.procedure.clone(), diff });
        // A step that failed before its call gave no values, which is no change to them.
        let was_called = |step: &&StepView| step.status.is_done() || !step.detail.inputs.is_empty();
        if let Some((old, new)) = before.get(&key).zip(Some(new).filter(was_called)) {
            parameters.extend(differences(Some(&step.name), &inputs(old), &inputs(new)));
        }
    }
    let all = after.iter().chain(before.iter().filter(|(key, _)| !after.contains_key(*key)));
    Ok(Some(RunChanges {
        good: good.summary,
        good_version: good.version,
        version: this.version,
        definition: text::diff(&toml_of(&ran_before), &toml_of(&ran)),
        procedures,
        parameters,
        steps: all.map(|(key, step)| compare_step(&step.name, before.get(key), after.get(key))).collect(),
    }))
}
