//! Runs and their steps as a workbook.

use std::{collections::HashMap, io, path::Path};

use chrono::Local;
use dpf_db::{Row, Value, script::RowCounts};

use super::{
    grid::{self, Attempt},
    measures::{self, MeasuredRun},
    runs::{PAGE_LIMIT, summaries_of},
    scope::{HistoryFilter, Scope},
};
use crate::{
    ApiError, Result, RunId, Status, Timestamp, catalog::Db, recipients::off_thread, report::workbook::WorkbookWriter,
};

const RUNS_AT_ONCE: u32 = 200;
const TIMING: [&str; 4] = ["Status", "Started", "Ended", "Seconds"];
const COUNTS: [&str; 5] = ["Rows read", "Rows inserted", "Rows updated", "Rows deleted", "Rows rejected"];

fn text(text: Option<&str>) -> Value {
    text.filter(|text| !text.is_empty()).map_or(Value::Null, |text| Value::Text(text.to_owned()))
}

fn seconds(millis: Option<i64>) -> Value {
    millis.map_or(Value::Null, |millis| Value::Decimal(format!("{}.{:03}", millis / 1000, millis % 1000)))
}

/// The cells under `TIMING` and `COUNTS`.
fn figures(status: Status, started: Timestamp, ended: Option<Timestamp>, rows: RowCounts) -> Row {
    let time = |time: Timestamp| Value::Zoned(time.0.with_timezone(&Local).fixed_offset());
    let took = seconds(measures::millis(started, ended));
    let timing = [Value::Text(status.words()), time(started), ended.map_or(Value::Null, time), took];
    let counts = [rows.read, rows.inserted, rows.updated, rows.deleted, rows.rejected];
    timing.into_iter().chain(counts.map(|count| count.map_or(Value::Null, Value::Int))).collect()
}

fn run_row(measured: &MeasuredRun) -> Row {
    let run = &measured.summary;
    let marks: Vec<&str> = measured.unusual.iter().map(|mark| mark.words()).collect();
    let rest = vec![
        seconds(measured.usual_millis.map(|band| band.median)),
        text(Some(&marks.join(", "))),
        text(Some(run.origin.code())),
        text(Some(&run.started_by)),
        text(run.error_step.as_deref()),
        text(run.error_message.as_deref()),
    ];
    let names = vec![Value::Int(run.run.into()), text(Some(&run.process))];
    [names, figures(run.status, run.started, run.ended, measured.rows), rest].concat()
}

fn step_row(attempt: &Attempt, (process, run_status): &(String, Status)) -> Row {
    let (run, number) = (Value::Int(attempt.run.into()), Value::Int(attempt.number.into()));
    let names = vec![run, text(Some(process)), text(Some(&attempt.step)), number];
    let figures = figures(attempt.status_in(*run_status), attempt.started, attempt.ended, attempt.rows());
    [names, figures, vec![text(attempt.error.as_deref())]].concat()
}

fn headings(first: &[&str], last: &[&str]) -> Vec<String> {
    [first, &TIMING, &COUNTS, last].concat().into_iter().map(str::to_owned).collect()
}

/// Lends the writer to a thread that may block.
async fn write(
    mut book: WorkbookWriter,
    path: &Path,
    work: impl FnOnce(&mut WorkbookWriter) -> io::Result<()> + Send + 'static,
) -> Result<WorkbookWriter> {
    let (book, done) = off_thread(move || {
        let done = work(&mut book);
        Ok((book, done))
    })
    .await?;
    done.map(|()| book).map_err(|error| ApiError::file("write", path, &error))
}

/// Every run that the filter keeps, or the latest `limit`. Returns how many.
pub async fn export(db: &mut Db, filter: &HistoryFilter, limit: Option<u32>, path: &Path) -> Result<u32> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx")) {
        return Err(ApiError::invalid("History is exported as a workbook: end the file's name in .xlsx"));
    }
    let scope = Scope::of(db, filter).await?;
    let ids = scope.latest_ids(db, limit.unwrap_or(u32::MAX).min(PAGE_LIMIT + 1)).await?;
    if ids.len() > PAGE_LIMIT as usize {
        return Err(ApiError::invalid(format!("An export holds at most {PAGE_LIMIT} runs: choose a shorter period")));
    }
    let rest = ["Usual seconds", "Unusual", "Origin", "Started by", "Error step", "Error"];
    let columns = headings(&["Run", "Process"], &rest);
    let mut book = write(WorkbookWriter::new(false), path, |book| book.sheet("Runs", columns)).await?;
    let mut exported: HashMap<RunId, (String, Status)> = HashMap::new();
    for ids in ids.chunks(RUNS_AT_ONCE as usize) {
        let runs = summaries_of(db, ids).await?;
        exported.extend(runs.iter().map(|run| (run.run, (run.process.clone(), run.status))));
        let rows = measures::measure(db, runs).await?.iter().map(run_row).collect();
        book = write(book, path, |book| book.rows(rows)).await?;
    }
    let columns = headings(&["Run", "Process", "Step", "Attempt"], &["Error"]);
    book = write(book, path, |book| book.sheet("Steps", columns)).await?;
    for ids in ids.chunks(RUNS_AT_ONCE as usize) {
        let attempts = grid::attempts(db, ids).await?;
        let rows = attempts.iter().filter_map(|attempt| Some(step_row(attempt, exported.get(&attempt.run)?))).collect();
        book = write(book, path, |book| book.rows(rows)).await?;
    }
    let path = path.to_owned();
    off_thread(move || {
        let saved = std::fs::File::create(&path).and_then(|file| book.finish(file));
        saved.map_err(|error| ApiError::file("write", &path, &error))
    })
    .await?;
    Ok(exported.len().try_into().unwrap_or(u32::MAX))
}
