use std::path::PathBuf;

use serde::Deserialize;
use specta::Type;

use super::schedules::DuePeriod;
use crate::{
    Result, RunId, Studio,
    history::{
        attention::{self, Attention, Timeline},
        business_trend::{BusinessTrend, business_trend},
        changes::{self, RunChanges},
        dependencies::{Dependencies, dependencies},
        export::export,
        grid::{RunGrid, grid},
        measures::{MeasuredRun, measure},
        scope::{Buckets, HistoryFilter, Scope},
        trends::{self, OutcomeCount, StepRanking},
    },
};

operations!(HistoryOperations {
    needs_attention(()) -> Attention;
    unusual_runs(()) -> Vec<MeasuredRun>;
    run_timeline(DuePeriod) -> Timeline;
    process_names(()) -> Vec<String>;
    search_runs(HistoryPage) -> Vec<MeasuredRun>;
    count_outcomes(Buckets) -> Vec<OutcomeCount>;
    rank_steps(HistoryFilter) -> StepRanking;
    run_grid(HistoryFilter) -> RunGrid;
    business_error_trend(BusinessTrendQuery) -> BusinessTrend;
    process_dependencies(()) -> Dependencies;
    run_changes(RunId) -> Option<RunChanges>;
    run_definition(RunId) -> String;
    export_history(ExportHistory) -> u32;
});

#[derive(Debug, Deserialize, Type)]
pub struct HistoryPage {
    pub filter: HistoryFilter,
    /// Only runs with a lower number, for the next page.
    pub before: Option<RunId>,
    pub limit: u32,
}

#[derive(Debug, Deserialize, Type)]
pub struct BusinessTrendQuery {
    pub buckets: Buckets,
    /// Narrows the tables and companies to one error.
    pub error: Option<i32>,
}

#[derive(Debug, Deserialize, Type)]
pub struct ExportHistory {
    pub filter: HistoryFilter,
    pub limit: Option<u32>,
    pub path: PathBuf,
}

pub async fn needs_attention(studio: &Studio, (): ()) -> Result<Attention> {
    let catalog = studio.catalog()?;
    attention::attention(&mut *catalog.db().await?, catalog.now()).await
}

pub async fn unusual_runs(studio: &Studio, (): ()) -> Result<Vec<MeasuredRun>> {
    let catalog = studio.catalog()?;
    attention::unusual(&mut *catalog.db().await?, catalog.now()).await
}

pub async fn run_timeline(studio: &Studio, DuePeriod { from, to }: DuePeriod) -> Result<Timeline> {
    attention::timeline(&mut *studio.db().await?, from, to).await
}

/// Deleted processes too, since their history remains.
pub async fn process_names(studio: &Studio, (): ()) -> Result<Vec<String>> {
    Ok(studio.db().await?.all("select Name from Process order by Is_Deleted, Name_Key", &[]).await?)
}

/// Newest first.
pub async fn search_runs(studio: &Studio, page: HistoryPage) -> Result<Vec<MeasuredRun>> {
    let mut db = studio.db().await?;
    let mut scope = Scope::of(&mut db, &page.filter).await?;
    scope.keep_before(page.before.unwrap_or(RunId::MAX));
    let runs = scope.latest(&mut db, page.limit).await?;
    measure(&mut db, runs).await
}

pub async fn count_outcomes(studio: &Studio, buckets: Buckets) -> Result<Vec<OutcomeCount>> {
    trends::outcomes(&mut *studio.db().await?, &buckets).await
}

pub async fn rank_steps(studio: &Studio, filter: HistoryFilter) -> Result<StepRanking> {
    trends::rank_steps(&mut *studio.db().await?, &filter).await
}

pub async fn run_grid(studio: &Studio, filter: HistoryFilter) -> Result<RunGrid> {
    grid(&mut *studio.db().await?, &filter).await
}

pub async fn business_error_trend(studio: &Studio, query: BusinessTrendQuery) -> Result<BusinessTrend> {
    business_trend(&mut *studio.db().await?, &query.buckets, query.error).await
}

pub async fn process_dependencies(studio: &Studio, (): ()) -> Result<Dependencies> {
    dependencies(&mut *studio.db().await?).await
}

/// `None` when no earlier run of the process succeeded.
pub async fn run_changes(studio: &Studio, run: RunId) -> Result<Option<RunChanges>> {
    changes::changes(&mut *studio.db().await?, run).await
}

/// The definition that the run ran, as TOML.
pub async fn run_definition(studio: &Studio, run: RunId) -> Result<String> {
    changes::definition(&mut *studio.db().await?, run).await
}

/// Returns the number of runs written.
pub async fn export_history(studio: &Studio, ExportHistory { filter, limit, path }: ExportHistory) -> Result<u32> {
    export(&mut *studio.db().await?, &filter, limit, &path).await
}
