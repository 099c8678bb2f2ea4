use dpf_db::{Param, from_row};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::spelling::{IDS_AT_ONCE, id_list};
use crate::{ApiError, ErrorKind, Origin, Result, RunId, Status, Timestamp, catalog::Db, definitions};

/// The most runs in one answer; ask again with `before` for more.
pub const PAGE_LIMIT: u32 = 100_000;

from_row! {
    #[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
    pub struct RunSummary {
        pub run: RunId,
        pub process: String,
        pub status: Status,
        pub started: Timestamp,
        pub ended: Option<Timestamp>,
        pub origin: Origin,
        pub started_by: String,
        pub machine: String,
        /// The step and error that explain a warning or failure.
        pub error_step: Option<String>,
        pub error_message: Option<String>,
        pub parent_run: Option<RunId>,
        pub resumed_run: Option<RunId>,
        /// Set as soon as someone asks for it to be cancelled.
        pub cancelled_by: Option<String>,
        /// No other run of its process can start. After the run's end, a statement of it may still be running.
        pub holds_process: bool,
    }
}

#[derive(Debug, Clone, Default, Deserialize, Type)]
#[serde(default)]
pub struct RunFilter {
    pub process: Option<String>,
    /// Only runs with a lower number, for the next page.
    pub before: Option<RunId>,
    pub limit: u32,
}

/// `rest` follows WHERE; the run is `l` and its process `p`.
pub async fn summaries(db: &mut Db, rest: &str, params: &[Param]) -> Result<Vec<RunSummary>> {
    let sql = format!(
        "select l.ProcessLog_ID, p.Name, l.Outcome, l.Started_At, l.Ended_At, l.Origin, l.Started_By, l.Machine, l.Error_Step_Name,
                l.Error_Message, l.Parent_Log_ID, l.Resumed_Log_ID, l.Cancelled_By, l.Holds_Process
         from ProcessLog l join Process p on p.Process_ID = l.Process_ID where {rest}"
    );
    Ok(db.all(&sql, params).await?)
}

/// Newest first.
pub(super) async fn summaries_of(db: &mut Db, runs: &[RunId]) -> Result<Vec<RunSummary>> {
    let mut found = Vec::new();
    for runs in runs.chunks(IDS_AT_ONCE) {
        found.extend(summaries(db, &format!("l.ProcessLog_ID in ({})", id_list(runs)), &[]).await?);
    }
    found.sort_by_key(|run| std::cmp::Reverse(run.run));
    Ok(found)
}

pub async fn summary(db: &mut Db, run: RunId) -> Result<RunSummary> {
    let found = summaries(db, "l.ProcessLog_ID = ?", &[run.into()]).await?.pop();
    found.ok_or_else(|| ApiError::new(ErrorKind::NotFound, format!("There is no run {run}")))
}

/// Newest first.
pub async fn list(db: &mut Db, filter: &RunFilter) -> Result<Vec<RunSummary>> {
    let (mut condition, mut params) =
        ("l.ProcessLog_ID < ?".to_owned(), vec![filter.before.unwrap_or(RunId::MAX).into()]);
    if let Some(name) = &filter.process {
        condition += " and l.Process_ID = ?";
        params.push(definitions::process_id(db, name).await?.into());
    }
    let page = db.dialect().page(0, filter.limit.min(PAGE_LIMIT));
    summaries(db, &format!("{condition} order by l.ProcessLog_ID desc {page}"), &params).await
}
