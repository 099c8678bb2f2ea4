//! How long a run took and how much it wrote, beside what was usual for its process at the time.

use std::collections::{BTreeMap, HashMap};

use dpf_db::{from_row, script::RowCounts};
use serde::Serialize;
use specta::Type;

use super::{
    RunSummary,
    spelling::{IDS_AT_ONCE, id_list, join_latest},
};
use crate::{Origin, ProcessId, Result, RunId, Status, Timestamp, catalog::Db};

/// What is usual comes from the complete runs among this many before.
const LOOK_BACK: u32 = 15;
const FEWEST_TO_JUDGE: usize = 5;
/// Smaller differences are never marked, however large in proportion.
const NOTABLE_MILLIS: i64 = 1_000;
const NOTABLE_ROWS: i64 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
pub struct Band {
    #[specta(type = i32)]
    pub low: i64,
    #[specta(type = i32)]
    pub median: i64,
    #[specta(type = i32)]
    pub high: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Unusual {
    Slow,
    Fast,
    ManyRows,
    FewRows,
}

impl Unusual {
    pub fn words(self) -> &'static str {
        match self {
            Self::Slow => "slow",
            Self::Fast => "fast",
            Self::ManyRows => "many rows",
            Self::FewRows => "few rows",
        }
    }
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct MeasuredRun {
    #[serde(flatten)]
    pub summary: RunSummary,
    #[specta(type = Option<i32>)]
    pub millis: Option<i64>,
    /// Summed over its steps.
    pub rows: RowCounts,
    /// Rows inserted, updated and deleted.
    #[specta(type = Option<i32>)]
    pub written: Option<i64>,
    pub usual_millis: Option<Band>,
    pub usual_written: Option<Band>,
    pub unusual: Vec<Unusual>,
}

from_row! {
    struct Past {
        process: ProcessId,
        run: RunId,
        status: Status,
        started: Timestamp,
        ended: Option<Timestamp>,
        origin: Origin,
        resumed: Option<RunId>,
    }
}

impl Past {
    /// Any other did only part of the work.
    fn is_complete(&self) -> bool {
        matches!(self.status, Status::Success | Status::Warning) && self.resumed.is_none()
    }
}

pub fn millis(started: Timestamp, ended: Option<Timestamp>) -> Option<i64> {
    ended.map(|ended| (ended.0 - started.0).num_milliseconds().max(0))
}

pub fn written(rows: &RowCounts) -> Option<i64> {
    [rows.inserted, rows.updated, rows.deleted].into_iter().flatten().reduce(i64::saturating_add)
}

fn median(values: &mut [i64]) -> i64 {
    values.sort_unstable();
    i64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

impl Band {
    /// From medians, so that one wild run does not hide the next.
    fn of(values: impl Iterator<Item = i64>) -> Option<Self> {
        let mut values: Vec<i64> = values.collect();
        if values.len() < FEWEST_TO_JUDGE {
            return None;
        }
        let middle = median(&mut values);
        values.iter_mut().for_each(|value| *value = value.saturating_sub(middle).saturating_abs());
        // 4.5 median deviations are about three standard deviations.
        let spread = (median(&mut values).saturating_mul(9) / 2).max(middle / 5);
        Some(Self { low: middle.saturating_sub(spread).max(0), median: middle, high: middle.saturating_add(spread) })
    }

    fn judge(self, value: i64, notable: i64, [below, above]: [Unusual; 2]) -> Option<Unusual> {
        let excess = value.saturating_sub(self.median);
        let is_far = excess.saturating_abs() >= notable.max(self.median / 2);
        (is_far && !(self.low..=self.high).contains(&value)).then_some(if excess < 0 { below } else { above })
    }
}

async fn row_counts(db: &mut Db, runs: &[RunId]) -> Result<HashMap<RunId, RowCounts>> {
    let mut counts = HashMap::new();
    for runs in runs.chunks(IDS_AT_ONCE) {
        let sql = format!(
            "select ProcessLog_ID, cast(sum(Rows_Read) as bigint), cast(sum(Rows_Inserted) as bigint),
                    cast(sum(Rows_Updated) as bigint), cast(sum(Rows_Deleted) as bigint), cast(sum(Rows_Rejected) as bigint)
             from ProcessLog_Step where ProcessLog_ID in ({}) and Is_End = 1 group by ProcessLog_ID",
            id_list(runs)
        );
        for (run, read, inserted, updated, deleted, rejected) in db.all(&sql, &[]).await? {
            counts.insert(run, RowCounts { read, inserted, updated, deleted, rejected });
        }
    }
    Ok(counts)
}

/// These runs and the few before each, by process and then by number.
async fn with_predecessors(db: &mut Db, runs: &[RunId]) -> Result<Vec<Past>> {
    let before = "Process_ID = l.Process_ID and ProcessLog_ID <= l.ProcessLog_ID";
    let join = join_latest(db.dialect(), before, LOOK_BACK + 1);
    let mut found = BTreeMap::new();
    for runs in runs.chunks(IDS_AT_ONCE) {
        let sql = format!(
            "select distinct e.Process_ID, e.ProcessLog_ID, e.Outcome, e.Started_At, e.Ended_At, e.Origin, e.Resumed_Log_ID
             from ProcessLog l {join} where l.ProcessLog_ID in ({})",
            id_list(runs)
        );
        found.extend(db.all::<Past>(&sql, &[]).await?.into_iter().map(|past| ((past.process, past.run), past)));
    }
    Ok(found.into_values().collect())
}

/// A run is judged only by those before it, so it gets the same marks under every filter.
pub async fn measure(db: &mut Db, runs: Vec<RunSummary>) -> Result<Vec<MeasuredRun>> {
    let past = with_predecessors(db, &runs.iter().map(|run| run.run).collect::<Vec<_>>()).await?;
    let counts = row_counts(db, &past.iter().map(|past| past.run).collect::<Vec<_>>()).await?;
    let places: HashMap<RunId, usize> = past.iter().map(|past| past.run).zip(0..).collect();
    // Retention may have taken a run in the meantime.
    let measured = runs.into_iter().filter_map(|summary| {
        let place = *places.get(&summary.run)?;
        let own = &past[place];
        let peers = past[place.saturating_sub(LOOK_BACK as usize)..place].iter().filter(|peer| {
            let is_as_real = (peer.origin == Origin::Sample) == (own.origin == Origin::Sample);
            peer.process == own.process && peer.is_complete() && is_as_real
        });
        let usual_millis = Band::of(peers.clone().filter_map(|peer| millis(peer.started, peer.ended)));
        let usual_written = Band::of(peers.filter_map(|peer| written(counts.get(&peer.run)?)));
        let rows = counts.get(&summary.run).copied().unwrap_or_default();
        let (millis, written) = (millis(summary.started, summary.ended), written(&rows));
        let judged = [
            (usual_millis, millis, NOTABLE_MILLIS, [Unusual::Fast, Unusual::Slow]),
            (usual_written, written, NOTABLE_ROWS, [Unusual::FewRows, Unusual::ManyRows]),
        ];
        let marks = judged.into_iter().filter_map(|(band, value, notable, marks)| band?.judge(value?, notable, marks));
        let unusual = marks.filter(|_| own.is_complete()).collect();
        Some(MeasuredRun { summary, millis, rows, written, usual_millis, usual_written, unusual })
    });
    Ok(measured.collect())
}
