//! The test bench: one step, through the same code as a run, with no run row, lock or mail, and nothing kept.

pub mod cases;
mod changes;
mod grid;
mod stage;

use std::sync::PoisonError;

pub use changes::{ChangedRows, TableChanges, written_tables};
use dpf_db::script::Discard;
use dpf_model::{Definition, Event, Step, limits};
pub use grid::Grid;
use serde::{Deserialize, Serialize};
use specta::Type;
use stage::Stage;
use tokio_util::sync::CancellationToken;

use crate::{
    ApiError, Result, Status,
    catalog::Catalog,
    definitions::{self, Runnable},
    history::StepView,
    run,
    steps::{DataError, Overrides, Parameters, StepError},
};

#[derive(Debug, Clone, Deserialize, Type)]
pub struct Trial {
    pub process: String,
    /// As saved, or as it is being edited. Its name finds its saved values.
    pub step: Step,
    pub set: Overrides,
    /// Runs before the step, and is rolled back with it.
    pub setup: Option<String>,
    /// Tables to compare before and after.
    pub watch: Vec<String>,
    /// Runs after the step, and sees its changes.
    pub query: Option<String>,
    /// Keeps the step's changes.
    pub commit: bool,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct TrialResult {
    #[serde(flatten)]
    pub step: StepView,
    /// Nothing that the step did was kept.
    pub rolled_back: bool,
    /// Where this try differs from a real run.
    pub notes: Vec<String>,
    pub results: Vec<Grid>,
    pub changes: Vec<TableChanges>,
    pub query: Option<Grid>,
    /// Why the query or a comparison has no result. The step's own status is not affected.
    pub inspection_error: Option<String>,
    pub data_errors: Vec<DataError>,
    /// For a `process` step, each step inside it.
    pub inner_steps: Vec<StepView>,
}

impl TrialResult {
    /// The emails that a run would send if it ended on this step.
    pub fn event(&self) -> Option<Event> {
        match self.step.status {
            Status::Success => Some(Event::Success),
            Status::Failed if self.step.critical => Some(Event::Error),
            Status::Failed | Status::Warning => Some(Event::Warning),
            _ => None,
        }
    }
}

pub async fn saved_step(catalog: &Catalog, process: &str, step: &str) -> Result<Step> {
    let mut process = definitions::runnable(&mut *catalog.db().await?, process).await?.process;
    let index = run::step_named(&process, step)?;
    Ok(process.steps.swap_remove(index))
}

/// An error means that the step was not tried. Either way, every connection is closed and holds no lock.
pub async fn try_step(catalog: &Catalog, trial: &Trial, cancel: &CancellationToken) -> Result<TrialResult> {
    let (process, index) = with_step(catalog, trial).await?;
    let parameters = Parameters::resolve(&process.process, trial.set.clone())?;
    let mut stage = Stage::new(catalog, trial.commit, cancel);
    let tried = try_on(&mut stage, trial, &process, index, &parameters).await;
    let is_undone = stage.close().await;
    let mut result = tried?;
    result.notes.append(&mut stage.notes);
    match is_undone {
        Ok(true) => {}
        Ok(false) => {
            result.rolled_back = false;
            let error =
                StepError::new("The step forced a COMMIT through the test's transaction, so its changes WERE KEPT");
            (result.step.status, result.step.error) = (Status::Failed, Some(stage::view_of(catalog, &error).await));
        }
        Err(error) => result.notes.push(format!("Its statement may still be running, but cannot commit: {error}")),
    }
    Ok(result)
}

/// The saved process with the trial's step in it, checked as a save would check it.
async fn with_step(catalog: &Catalog, trial: &Trial) -> Result<(Runnable, usize)> {
    let mut runnable = definitions::runnable(&mut *catalog.db().await?, &trial.process).await?;
    let (process, mut step) = (&mut runnable.process, Step { after: Some(Vec::new()), ..trial.step.clone() });
    dpf_model::Part::normalize(&mut step);
    let alone = dpf_model::Process { steps: vec![step.clone()], ..process.clone() };
    let mut problems = Definition::Process(alone).problems();
    if !problems.is_empty() {
        problems.iter_mut().for_each(|problem| problem.path = problem.path.replacen("step.0", "step", 1));
        return Err(ApiError::with_problems(problems));
    }
    if trial.watch.len() > limits::WATCHED_TABLES {
        return Err(
            ApiError::invalid(format!("A test can watch at most {} tables", limits::WATCHED_TABLES)).at("watch")
        );
    }
    if trial.commit && trial.setup.as_ref().is_some_and(|sql| !sql.trim().is_empty()) {
        return Err(ApiError::invalid("Set-up SQL makes test data, which must not be kept. Clear it first").at("setup"));
    }
    let environment = catalog.environment().await?;
    if trial.commit && !(process.environments.contains(&environment) && step.environments.contains(&environment)) {
        return Err(ApiError::refused(format!(
            "`{}` does not run in {environment}, so its changes cannot be kept here",
            step.name
        )));
    }
    let index = process.step_index(&step.name).unwrap_or(process.steps.len());
    process.steps.splice(index..process.steps.len().min(index + 1), [step]);

    let mut users = process.clone();
    let extra_sql = [&trial.setup, &trial.query].into_iter().flatten().cloned();
    users.steps = vec![process.steps[index].clone()];
    users.steps.extend(extra_sql.map(|sql| Step::new("", dpf_model::Action::Sql(dpf_model::steps::SqlStep { sql }))));
    run::refuse_unknown_overrides(catalog, &users, &trial.set).await?;
    Ok((runnable, index))
}

async fn try_on(
    stage: &mut Stage<'_>,
    trial: &Trial,
    process: &Runnable,
    index: usize,
    parameters: &Parameters,
) -> Result<TrialResult> {
    let [setup, query] = [&trial.setup, &trial.query].map(|sql| sql.as_deref().filter(|sql| !sql.trim().is_empty()));
    let (values, cancel) = (parameters.bound(), stage.cancel);
    let mut inspected = None;
    let mut snapshots = Vec::new();
    if setup.is_some() || query.is_some() || !trial.watch.is_empty() {
        let connection = stage.first_connection(process, index).await?;
        let db = stage.lend(&connection).await?;
        let preparing = async {
            if let Some(sql) = setup {
                db.run_script(sql, &values, &mut Discard)
                    .await
                    .map_err(|error| failed_in("set-up SQL", &error).at("setup"))?;
            }
            for (number, table) in trial.watch.iter().enumerate() {
                snapshots.push(changes::snapshot(db, table, number).await.map_err(|error| error.at("watch"))?);
            }
            Ok(())
        };
        let prepared = cancel.run_until_cancelled(preparing).await;
        stage.take_back(prepared)?;
        inspected = Some(connection);
    }

    let mut results = grid::Grids::default();
    let messages = stage::Messages::default();
    let step = stage.perform(process, index, parameters, &mut results, &messages).await?;
    let mut result = TrialResult {
        rolled_back: !trial.commit || (step.status == Status::Failed && stage.undid_everything),
        step: StepView {
            messages: std::mem::take(&mut messages.lock().unwrap_or_else(PoisonError::into_inner).1),
            ..step
        },
        notes: Vec::from_iter(results.notice()),
        results: results.into_grids(),
        changes: Vec::new(),
        query: None,
        inspection_error: None,
        data_errors: std::mem::take(&mut stage.data_errors),
        inner_steps: std::mem::take(&mut stage.inner_steps),
    };
    if let Some(connection) = inspected.filter(|_| query.is_some() || !snapshots.is_empty()) {
        let looking = async {
            let db = stage.lend(&connection).await?;
            for snapshot in &snapshots {
                result.changes.push(snapshot.compare(db).await?);
            }
            if let Some(sql) = query {
                let mut grids = grid::Grids::default();
                db.run_script(sql, &values, &mut grids).await.map_err(|error| failed_in("query", &error))?;
                result.query =
                    Some(grids.into_grids().pop().ok_or_else(|| ApiError::invalid("The query returned no result"))?);
            }
            Ok(())
        };
        let looked = cancel.run_until_cancelled(looking).await;
        result.inspection_error = stage.take_back(looked).err().map(|error| error.message);
    }
    Ok(result)
}

fn failed_in(what: &str, error: &dpf_db::DbError) -> ApiError {
    let line = error.line.map(|line| format!(" at line {line}")).unwrap_or_default();
    ApiError::failed(format!("The {what} failed{line}: {error}"))
}
