use dpf_db::params;
use serde::Deserialize;
use specta::Type;

use crate::{
    ApiError, Origin, Result, RunId, Studio,
    history::{self, Run, RunFilter, RunSummary},
    home, mail,
    run::{self, RunRequest, recover},
    steps::Overrides,
};

operations!(RunOperations {
    start_run(StartRun) -> RunId;
    get_run(RunId) -> Run;
    get_run_overrides(RunId) -> Overrides;
    list_runs(RunFilter) -> Vec<RunSummary>;
    cancel_run(RunId) -> ();
    release_run(RunId) -> ();
});

#[derive(Debug, Deserialize, Type)]
pub struct StartRun {
    pub process: String,
    pub resume: bool,
    pub from: Option<String>,
    pub set: Overrides,
}

impl StartRun {
    pub fn into_request(self, origin: Origin) -> RunRequest {
        RunRequest {
            resume: self.resume,
            from: self.from,
            overrides: self.set,
            ..RunRequest::new(&self.process, origin)
        }
    }
}

/// Returns as soon as the run has its number; `get_run` shows how it goes.
pub async fn start_run(studio: &Studio, input: StartRun) -> Result<RunId> {
    let catalog = studio.catalog()?;
    let runner =
        run::start(&catalog, RunRequest { cancel: studio.closing.clone(), ..input.into_request(Origin::Window) })
            .await?;
    let (run, closing) = (runner.id(), studio.closing.clone());
    studio.runs.spawn(async move {
        if let Err(error) = runner.finish().await {
            tracing::error!("{error}");
        }
        // The window's upkeep sends the mail, unless the window is closing or has moved to another catalog.
        let sending = tokio::spawn(async move { mail::deliver(&catalog, mail::Scope::FromRun(run)).await });
        if closing.is_cancelled() {
            let _ = sending.await;
        }
    });
    Ok(run)
}

pub async fn get_run(studio: &Studio, run: RunId) -> Result<Run> {
    history::run(&mut *studio.db().await?, run).await
}

/// What was set for the run by hand. A resume inherits these, and takes every other parameter's current default.
pub async fn get_run_overrides(studio: &Studio, run: RunId) -> Result<Overrides> {
    let sql = "select Overrides from ProcessLog where ProcessLog_ID = ?";
    let json = studio.db().await?.first::<Option<String>>(sql, &params![run]).await?.flatten();
    Ok(json.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default())
}

pub async fn get_run_summary(studio: &Studio, run: RunId) -> Result<RunSummary> {
    history::summary(&mut *studio.db().await?, run).await
}

pub async fn list_runs(studio: &Studio, filter: RunFilter) -> Result<Vec<RunSummary>> {
    history::list(&mut *studio.db().await?, &filter).await
}

/// Asks its runner, on whichever machine, to stop. A run from T-SQL stops before its next step.
pub async fn cancel_run(studio: &Studio, run: RunId) -> Result<()> {
    let sql = "update ProcessLog set Cancelled_By = coalesce(Cancelled_By, ?) where ProcessLog_ID = ? and Status = 'R'";
    if studio.db().await?.execute(sql, &params![home::user_name(), run]).await? > 0 {
        return Ok(());
    }
    let status = get_run_summary(studio, run).await?.status;
    Err(ApiError::invalid(format!("Run {run} has already ended as {}", status.words())))
}

/// Frees a process that a run from T-SQL, or a statement on an unreachable server, still holds.
pub async fn release_run(studio: &Studio, run: RunId) -> Result<()> {
    recover::release(&studio.catalog()?, run).await
}
