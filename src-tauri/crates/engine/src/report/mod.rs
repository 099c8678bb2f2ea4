//! Builds, archives and sends reports.

mod cells;
mod delimited;
mod delivery;
mod files;
mod job;
pub(crate) mod log;
mod names;
mod preview;
mod queries;
mod spool;
pub mod workbook;
mod writer;

use std::{collections::HashSet, time::Duration};

use dpf_db::{Dialect, script::mentions_parameter};
use dpf_model::{Kind, Part, did_you_mean, report::Report, steps::parameter_key};
pub use files::{ReportFile, list_files};
use futures_util::{StreamExt, stream};
pub use job::{Done, Job};
use log::Turn;
pub use log::{ReportRun, ReportTask};
pub use preview::{SheetPreview, preview_sheet, try_out};
pub use queries::parameters_within;
use tokio_util::sync::CancellationToken;

use crate::{
    ApiError, Origin, Result, RunId,
    catalog::Catalog,
    definitions,
    steps::{Overrides, Parameters},
};

const REQUESTS_AT_ONCE: usize = 4;
const TURN_POLL: Duration = Duration::from_millis(500);

/// The report's parameters with what the user set. A misspelt name must not let it go out on the default.
pub fn parameters_with(report: &Report, set: Overrides) -> Result<Parameters> {
    let is_known = |key: String| {
        report.parameters.keys().any(|name| parameter_key(name) == key)
            || report.scripts().iter().any(|sql| mentions_parameter(sql, Dialect::Mssql, &key))
    };
    if let Some(name) = set.keys().find(|name| !is_known(parameter_key(name))) {
        let hint = did_you_mean(name, report.parameters.keys().map(String::as_str));
        return Err(ApiError::invalid(format!("`{}` has no parameter `{name}`{hint}", report.code)));
    }
    Parameters::resolve(&report.parameter_holder(), set)
}

/// Starts a run outside any process. It is refused while the report is running.
pub async fn start(catalog: &Catalog, code: &str, origin: Origin, set: Overrides) -> Result<Job> {
    let report: Report = definitions::get_as(&mut *catalog.db().await?, Kind::Report, code).await?;
    let id = log::report_id(&mut *catalog.db().await?, code).await?;
    let parameters = parameters_with(&report, set)?;
    match Turn::take(catalog, id, origin, None).await? {
        Some(turn) => Ok(Job::new(catalog, turn, report, parameters)),
        None => Err(ApiError::refused(format!("The report `{}` is already running", report.code))),
    }
}

/// Starts a step's run. It waits for its turn, since another process may want the report with other parameters.
pub async fn start_for_step(
    catalog: &Catalog,
    report: Report,
    parameters: Parameters,
    step: (RunId, &str),
    on_wait: impl FnOnce(),
) -> Result<Job> {
    let (id, mut on_wait) = (log::report_id(&mut *catalog.db().await?, &report.code).await?, Some(on_wait));
    loop {
        if let Some(turn) = Turn::take(catalog, id, Origin::Process, Some(step)).await? {
            return Ok(Job::new(catalog, turn, report, parameters));
        }
        if let Some(on_wait) = on_wait.take() {
            on_wait();
        }
        tokio::time::sleep(TURN_POLL).await;
    }
}

/// Runs a report outside any process, as a schedule does. Success includes one that was skipped as empty.
/// It is `Refused` while the report is running. A failure is already logged and alerted.
pub async fn run_unattended(catalog: &Catalog, code: &str, cancel: &CancellationToken) -> Result<()> {
    let run = start(catalog, code, Origin::Schedule, Overrides::new()).await?.finish(cancel).await?;
    if run.status.is_done() { Ok(()) } else { Err(ApiError::failed(run.message.unwrap_or_default())) }
}

/// Does the file and mail work that the `spRPRT` procedures have queued, each report's in order, and closes
/// the runs of reports whose runner is gone. With neither, it costs one indexed query.
pub async fn serve_requests(catalog: &Catalog) -> Result<()> {
    loop {
        let open = log::open_entries(&mut *catalog.db().await?).await?;
        let mut busy = HashSet::new();
        for running in open.iter().filter(|entry| entry.lock.is_some()) {
            if !log::close_if_dead(catalog, running).await? {
                busy.insert(running.report);
            }
        }
        let next = open.iter().filter(|entry| entry.lock.is_none() && busy.insert(entry.report));
        let next: Vec<(i32, i32)> = next.map(|entry| (entry.id, entry.report)).collect();
        let serving = stream::iter(next).map(|(id, report)| serve_request(catalog, id, report));
        let served: Vec<Result<bool>> = serving.buffer_unordered(REQUESTS_AT_ONCE).collect().await;
        if !served.into_iter().collect::<Result<Vec<bool>>>()?.contains(&true) {
            return Ok(());
        }
    }
}

/// Returns whether it was ours to do.
async fn serve_request(catalog: &Catalog, id: i32, report: i32) -> Result<bool> {
    let report = log::report_by_id(&mut *catalog.db().await?, report).await?;
    let parameters = parameters_with(&report, Overrides::new())?;
    let Some(turn) = Turn::claim(catalog, id).await? else { return Ok(false) };
    let run = Job::new(catalog, turn, report, parameters).finish(&CancellationToken::new()).await?;
    let message = run.message.unwrap_or_default();
    if run.status.is_done() {
        tracing::info!(report = run.report, "{message}");
    } else {
        tracing::error!(report = run.report, "{message}");
    }
    Ok(true)
}
