//! Decides whether a process may start, and claims it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use dpf_db::{ErrorKind, Param, params};
use dpf_model::{Environment, parse_duration};

use super::{RunRequest, Runner, journal::Journal, plan, recover, refuse_unknown_overrides};
use crate::{
    ApiError, ProcessId, Result, RunId, Status, Timestamp,
    catalog::{self, Catalog, Db, Table},
    connections::Database,
    definitions::{self, Runnable},
    home,
    steps::Parameters,
    text,
};

const RUNS: Table = Table {
    name: "ProcessLog",
    columns: &[
        "Process_ID",
        "Process_Version",
        "Status",
        "Outcome",
        "Holds_Process",
        "Started_At",
        "Origin",
        "Started_By",
        "Machine",
        "Runner_Lock",
        "Parent_Log_ID",
        "Parent_Step_Name",
    ],
};
/// A server needs a moment to notice that a killed runner's connection is gone.
const DEATH_NOTICE: Duration = Duration::from_millis(150);

/// On success the run exists and holds its process. Any error means that nothing was started.
pub async fn start(catalog: &Catalog, request: RunRequest) -> Result<Runner> {
    let process = definitions::runnable(&mut *catalog.db().await?, &request.process).await?;
    if request.parent.is_none() {
        refuse_unknown_overrides(catalog, &process.process, &request.overrides).await?;
        recover::close_dead_runs(catalog, Some(process.id)).await?;
    }
    let mut databases = HashMap::new();
    for name in process.process.steps.iter().filter_map(|step| process.process.connection_of(step)) {
        if !databases.contains_key(name) {
            databases.insert(name.to_owned(), Database::named(catalog, name).await?);
        }
    }

    let mut db = catalog.db().await?;
    let environment = catalog::environment(&mut db).await?;
    refuse_if_barred(&mut db, catalog, &process, environment).await?;
    // The lock comes first, so that no one ever sees the run without it.
    let lock = catalog.new_lock_name();
    if !db.try_lock(&lock).await? {
        return Err(ApiError::failed("The catalog did not grant the runner's lock"));
    }
    let admitted = admit(catalog, &mut db, &process, &request, &lock, environment).await;
    let (run, plan, parameters) = match admitted {
        Ok(admitted) => admitted,
        Err(error) => {
            let _ = db.rollback().await;
            let _ = db.unlock(&lock).await;
            return Err(error);
        }
    };
    let cancel = request.cancel.child_token();
    Ok(Runner {
        catalog: catalog.clone(),
        journal: Arc::new(Journal::new(catalog.clone(), db, run, lock, cancel.clone())),
        process,
        parameters,
        plan,
        progress: request.progress,
        halt: cancel.child_token(),
        cancel,
        databases,
        idle_sessions: Mutex::default(),
        leftovers: Mutex::default(),
    })
}

async fn admit(
    catalog: &Catalog,
    db: &mut Db,
    process: &Runnable,
    request: &RunRequest,
    lock: &str,
    environment: Environment,
) -> Result<(RunId, plan::Plan, Parameters)> {
    let (parent_run, parent_step) = request.parent.clone().unzip();
    let row = |now: Timestamp| {
        let (user, machine) = (home::user_name(), home::machine_name());
        let step = parent_step.clone();
        params![
            process.id,
            process.version,
            "R",
            Status::Running,
            true,
            now,
            request.origin,
            user,
            machine,
            lock,
            parent_run,
            step
        ]
    };
    let mut claimed = claim(db, &row(catalog.now())).await?;
    if claimed.is_none() {
        tokio::time::sleep(DEATH_NOTICE).await;
        if recover::close_dead_runs(catalog, Some(process.id)).await?.iter().any(|closed| closed.process == process.id)
        {
            claimed = claim(db, &row(catalog.now())).await?;
        }
    }
    let Some(run) = claimed else { return Err(already_running(db, process.id, &process.process.name).await) };

    // Planned while we hold the process, so that the last run cannot change under us.
    let plan = plan::make(db, process, run, request, environment).await?;
    let parameters = Parameters::resolve(&process.process, plan.overrides.clone())?;
    if plan.resumes.is_some() || !parameters.values.is_empty() {
        let (values, overrides) =
            (serde_json::to_string(&parameters.values)?, serde_json::to_string(&parameters.overrides)?);
        let sql = "update ProcessLog set Resumed_Log_ID = ?, Parameters = ?, Overrides = ? where ProcessLog_ID = ?";
        db.execute(sql, &params![plan.resumes, values, overrides, run]).await?;
    }
    plan.log_skips(db, run).await?;
    db.commit().await?;
    Ok((run, plan, parameters))
}

/// Inserts the running row and leaves the transaction open. `None` when the unique index refuses it.
async fn claim(db: &mut Db, row: &[Param]) -> Result<Option<RunId>> {
    db.begin().await?;
    match db.insert(&RUNS, "ProcessLog_ID", row).await {
        Ok(run) => Ok(Some(run)),
        Err(error) if error.kind == ErrorKind::UniqueViolation => Ok(db.rollback().await.map(|()| None)?),
        Err(error) => Err(error.into()),
    }
}

async fn already_running(db: &mut Db, id: ProcessId, name: &str) -> ApiError {
    let sql = "select ProcessLog_ID, Outcome, Started_By, Machine, Started_At from ProcessLog
               where Process_ID = ? and Holds_Process = 1";
    let holder: Option<(RunId, Status, String, String, Timestamp)> =
        db.first(sql, &params![id]).await.unwrap_or_default();
    ApiError::refused(match holder {
        Some((run, Status::Running, user, machine, since)) => {
            format!("`{name}` is already running: run {run}, started by {user} on {machine} at {since}")
        }
        Some((run, ..)) => format!(
            "A statement from run {run} of `{name}` may still be running, and its server cannot confirm that it ended. \
             Try again later, or check the server and use `dpf release {run}`"
        ),
        None => format!("`{name}` is already running"),
    })
}

async fn refuse_if_barred(db: &mut Db, catalog: &Catalog, runnable: &Runnable, environment: Environment) -> Result<()> {
    let (process, name) = (&runnable.process, &runnable.process.name);
    if !process.environments.contains(&environment) {
        let allowed: Vec<&str> = process.environments.iter().map(|environment| environment.code()).collect();
        let allowed = allowed.join(", ");
        return Err(ApiError::refused(format!(
            "`{name}` runs only in {allowed}; this catalog's environment is {environment}"
        )));
    }
    let sql = "select Locked_By from Process where Process_ID = ? and Is_Locked = 1";
    if let Some(user) = db.first::<Option<String>>(sql, &params![runnable.id]).await? {
        let by = user.map(|user| format!(" by {user}")).unwrap_or_default();
        return Err(ApiError::refused(format!("`{name}` is locked{by}. Unlock it to allow runs")));
    }
    for dependency in &process.depends_on {
        let needed = definitions::process_id(db, &dependency.process).await?;
        let sql = format!(
            "select ProcessLog_ID, Outcome, Ended_At from ProcessLog where Process_ID = ? and Status <> 'R' and Origin <> 'sample'
             order by ProcessLog_ID desc {}",
            db.dialect().page(0, 1)
        );
        let within = dependency.within.as_deref().and_then(parse_duration);
        let obstacle = match (db.first::<(RunId, Status, Timestamp)>(&sql, &params![needed]).await?, within) {
            (None, _) => "which has not succeeded yet".to_owned(),
            // An earlier success proves nothing once a later run has left the data half changed.
            (Some((run, status, _)), _) if !status.is_done() => {
                format!("whose last run ({run}) ended as {}", status.words())
            }
            (Some((_, _, ended)), Some(within)) if catalog.now().since(ended) > within => format!(
                "which last succeeded {} ago; the limit is {}",
                text::duration(catalog.now().since(ended)),
                text::duration(within)
            ),
            _ => continue,
        };
        return Err(ApiError::refused(format!("`{name}` depends on `{}`, {obstacle}", dependency.process)));
    }
    Ok(())
}
