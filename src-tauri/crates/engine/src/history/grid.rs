//! One process's latest runs by its steps.

use std::collections::{HashMap, hash_map::Entry};

use dpf_db::{from_row, script::RowCounts};
use dpf_model::{Process, name_key};
use indexmap::IndexMap;
use serde::Serialize;
use specta::Type;

use super::{
    RunSummary, measures,
    scope::{HistoryFilter, Scope},
    spelling::id_list,
};
use crate::{ApiError, Result, RunId, Status, Timestamp, catalog::Db, definitions};

const GRID_RUNS: u32 = 60;

#[derive(Debug, Default, Serialize, Type)]
pub struct RunGrid {
    /// Oldest first: the latest 60, when `has_more`.
    pub runs: Vec<RunSummary>,
    /// The version of the process that each ran.
    pub versions: Vec<u32>,
    pub has_more: bool,
    pub steps: Vec<GridStep>,
}

#[derive(Debug, Serialize, Type)]
pub struct GridStep {
    pub name: String,
    /// One for each run; null where that run's version had no such step.
    pub cells: Vec<Option<GridCell>>,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct GridCell {
    pub status: Status,
    pub attempts: u32,
    /// Of the last attempt.
    #[specta(type = Option<i32>)]
    pub millis: Option<i64>,
    #[specta(type = Option<i32>)]
    pub written: Option<i64>,
}

from_row! {
    /// An attempt, with its end row if it has one.
    pub(super) struct Attempt {
        pub run: RunId,
        pub step: String,
        pub number: u32,
        pub started: Timestamp,
        pub ended: Option<Timestamp>,
        pub status: Option<Status>,
        counts: (Option<i64>, Option<i64>, Option<i64>, Option<i64>, Option<i64>),
        pub error: Option<String>,
    }
}

impl Attempt {
    pub fn rows(&self) -> RowCounts {
        let (read, inserted, updated, deleted, rejected) = self.counts;
        RowCounts { read, inserted, updated, deleted, rejected }
    }

    /// Once the run is over nothing is still running, whatever the log lacks.
    pub fn status_in(&self, run: Status) -> Status {
        self.status.unwrap_or(if run == Status::Running { Status::Running } else { Status::Interrupted })
    }
}

/// The newest run first, and its attempts in order.
pub(super) async fn attempts(db: &mut Db, runs: &[RunId]) -> Result<Vec<Attempt>> {
    let ids = id_list(runs);
    let sql = format!(
        "select s.ProcessLog_ID, s.Step_Name, s.Attempt, s.Logged_At, e.Logged_At, e.Outcome,
                e.Rows_Read, e.Rows_Inserted, e.Rows_Updated, e.Rows_Deleted, e.Rows_Rejected, e.Error_Message
         from ProcessLog_Step s left join ProcessLog_Step e
           on e.ProcessLog_ID = s.ProcessLog_ID and e.Step_Num = s.Step_Num and e.Attempt = s.Attempt and e.Is_End = 1
         where s.ProcessLog_ID in ({ids}) and s.Is_End = 0 order by s.ProcessLog_ID desc, s.Step_Num, s.Attempt"
    );
    Ok(db.all(&sql, &[]).await?)
}

pub async fn grid(db: &mut Db, filter: &HistoryFilter) -> Result<RunGrid> {
    let name = filter.process.as_deref().ok_or_else(|| ApiError::invalid("Choose a process").at("process"))?;
    let process = definitions::process_id(db, name).await?;
    let mut runs = Scope::of(db, filter).await?.latest(db, GRID_RUNS + 1).await?;
    if runs.is_empty() {
        return Ok(RunGrid::default());
    }
    let has_more = runs.len() > GRID_RUNS as usize;
    runs.truncate(GRID_RUNS as usize);
    runs.reverse();
    let ids: Vec<RunId> = runs.iter().map(|run| run.run).collect();
    let sql =
        format!("select ProcessLog_ID, Process_Version from ProcessLog where ProcessLog_ID in ({})", id_list(&ids));
    let version_of: HashMap<RunId, u32> = db.all(&sql, &[]).await?.into_iter().collect();

    let mut steps: IndexMap<String, GridStep> = IndexMap::new();
    let mut fill = |name: &str, column: usize, cell: GridCell| {
        let blank = || GridStep { name: name.to_owned(), cells: vec![None; ids.len()] };
        steps.entry(name_key(name)).or_insert_with(blank).cells[column] = Some(cell);
    };
    let mut ran: HashMap<u32, Process> = HashMap::new();
    // The newest first, so that the rows stand in today's order.
    for (column, run) in runs.iter().enumerate().rev() {
        let Some(version) = version_of.get(&run.run) else { continue };
        let definition = match ran.entry(*version) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(definitions::process_version(db, process, *version).await?),
        };
        let status = if run.status == Status::Running { Status::Pending } else { Status::Skipped };
        for step in &definition.steps {
            fill(&step.name, column, GridCell { status, attempts: 0, millis: None, written: None });
        }
    }
    for attempt in attempts(db, &ids).await? {
        let Ok(column) = ids.binary_search(&attempt.run) else { continue };
        let cell = GridCell {
            status: attempt.status_in(runs[column].status),
            attempts: attempt.number,
            millis: measures::millis(attempt.started, attempt.ended),
            written: measures::written(&attempt.rows()),
        };
        fill(&attempt.step, column, cell);
    }
    let versions = ids.iter().map(|run| version_of.get(run).copied().unwrap_or_default()).collect();
    Ok(RunGrid { runs, versions, has_more, steps: steps.into_values().collect() })
}
