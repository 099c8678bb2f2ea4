use std::collections::HashMap;

use dpf_db::{from_row, params};
use dpf_model::{Environment, Process};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    ApiError, ProcessId, Result, RunId, Status, Studio, Timestamp, definitions, home,
    saved_values::{self, NewValue, SavedValue},
};

operations!(ProcessOperations {
    list_processes(Option<String>) -> Vec<ProcessSummary>;
    get_process_version(ProcessVersion) -> Process;
    set_lock(SetLock) -> ();
    list_saved_values(String) -> Vec<SavedValue>;
    set_saved_value(ChangeValue) -> ();
    reset_saved_value(ChangeValue) -> ();
});

const RECENT_RUNS: u32 = 10;

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct RecentRun {
        pub run: RunId,
        pub status: Status,
        pub started: Timestamp,
        pub ended: Option<Timestamp>,
    }
}

#[derive(Debug, Serialize, Type)]
pub struct ProcessSummary {
    /// What T-SQL passes as `@PROCESS_ID`.
    pub id: ProcessId,
    pub name: String,
    pub description: String,
    pub environments: Vec<Environment>,
    pub locked: bool,
    pub locked_by: Option<String>,
    pub steps: u32,
    /// The newest first.
    pub recent: Vec<RecentRun>,
}

#[derive(Debug, Deserialize, Type)]
pub struct ProcessVersion {
    pub process: String,
    pub version: u32,
}

#[derive(Debug, Deserialize, Type)]
pub struct SetLock {
    pub process: String,
    pub locked: bool,
}

#[derive(Debug, Deserialize, Type)]
pub struct ChangeValue {
    pub process: String,
    pub value: NewValue,
}

/// Every process, or only the one named.
pub async fn list_processes(studio: &Studio, only: Option<String>) -> Result<Vec<ProcessSummary>> {
    let mut db = studio.db().await?;
    let (condition, params) = definitions::store::matching("p.Name_Key", only.as_deref().map(dpf_model::name_key));
    // Each process's last few runs come straight from the index, however long its history is.
    let runs = crate::history::join_latest(db.dialect(), "Process_ID = p.Process_ID", RECENT_RUNS);
    let sql = format!(
        "select p.Process_ID, e.ProcessLog_ID, e.Outcome, e.Started_At, e.Ended_At from Process p {runs}
         where p.Is_Deleted = 0 and {condition} order by e.ProcessLog_ID desc"
    );
    let mut recent: HashMap<ProcessId, Vec<RecentRun>> = HashMap::new();
    for (process, run) in db.all(&sql, &params).await? {
        recent.entry(process).or_default().push(run);
    }
    let sql = format!(
        "select p.Process_ID, p.Name, p.Description, p.Environments, p.Is_Locked, p.Locked_By,
                (select count(*) from ProcessStep s where s.Process_ID = p.Process_ID)
         from Process p where p.Is_Deleted = 0 and {condition} order by p.Name_Key"
    );
    let summaries = db.all(&sql, &params).await?.into_iter().map(|row: (_, _, _, String, _, _, _)| {
        let (id, name, description, environments, locked, locked_by, steps) = row;
        let environments = environments.split(',').filter_map(|code| code.parse().ok()).collect();
        ProcessSummary {
            id,
            name,
            description,
            environments,
            locked,
            locked_by,
            steps,
            recent: recent.remove(&id).unwrap_or_default(),
        }
    });
    Ok(summaries.collect())
}

/// The definition that a past run ran, without its emails.
pub async fn get_process_version(
    studio: &Studio,
    ProcessVersion { process, version }: ProcessVersion,
) -> Result<Process> {
    let mut db = studio.db().await?;
    let id = definitions::process_id(&mut db, &process).await?;
    definitions::process_version(&mut db, id, version).await
}

/// A lock refuses new runs; one that is going carries on.
pub async fn set_lock(studio: &Studio, SetLock { process, locked }: SetLock) -> Result<()> {
    let mut db = studio.catalog()?.begin_edit().await?;
    let id = definitions::runnable(&mut db, &process).await?.id;
    let sql = "update Process set Is_Locked = ?, Locked_By = ? where Process_ID = ?";
    db.execute(sql, &params![locked, locked.then(home::user_name), id]).await?;
    Ok(db.commit().await?)
}

pub async fn list_saved_values(studio: &Studio, process: String) -> Result<Vec<SavedValue>> {
    let mut db = studio.db().await?;
    let id = definitions::process_id(&mut db, &process).await?;
    saved_values::list(&mut db, id).await
}

pub async fn set_saved_value(studio: &Studio, change: ChangeValue) -> Result<()> {
    change_value(studio, change, true).await
}

/// The next run starts from the step's own value again.
pub async fn reset_saved_value(studio: &Studio, change: ChangeValue) -> Result<()> {
    change_value(studio, change, false).await
}

async fn change_value(studio: &Studio, ChangeValue { process, value }: ChangeValue, keeps: bool) -> Result<()> {
    let catalog = studio.catalog()?;
    let mut db = catalog.begin_edit().await?;
    let runnable = definitions::runnable(&mut db, &process).await?;
    let running = "select ProcessLog_ID from ProcessLog where Process_ID = ? and Holds_Process = 1";
    if let Some(run) = db.first::<RunId>(running, &params![runnable.id]).await? {
        return Err(ApiError::refused(format!("Wait for run {run} to end: it would overwrite the value")));
    }
    let (sql, params) = value.forgetting(runnable.id);
    let existed = db.execute(sql, &params).await? > 0;
    if keeps {
        if let Some(step) = value.step.as_ref().filter(|_| !existed) {
            crate::run::step_named(&runnable.process, step)?;
        }
        let [_, (sql, params)] = value.saving(runnable.id, catalog.now());
        db.execute(sql, &params).await?;
    } else if !existed {
        return Err(ApiError::invalid(format!("`{process}` has no saved value `{}` there", value.name)));
    }
    Ok(db.commit().await?)
}
