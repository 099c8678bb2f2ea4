//! Runs a saved test case and compares what happened with what it expects.

use std::time::Instant;

use dpf_model::{Outcome, ROW_COUNTS, Scalar, TestCase, steps::parameter_key};
use serde::Serialize;
use specta::Type;
use tokio_util::sync::CancellationToken;

use super::{Grid, Trial, TrialResult, saved_step, try_step};
use crate::{Status, catalog::Catalog};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
pub struct Mismatch {
    pub what: String,
    pub expected: String,
    pub actual: String,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct CaseResult {
    pub name: String,
    pub process: String,
    pub step: String,
    pub passed: bool,
    pub milliseconds: u32,
    pub mismatches: Vec<Mismatch>,
    /// Why it could not be tried at all.
    pub error: Option<String>,
}

pub async fn run_case(catalog: &Catalog, case: &TestCase, cancel: &CancellationToken) -> CaseResult {
    let began = Instant::now();
    let trying = async {
        let trial = Trial {
            process: case.process.clone(),
            step: saved_step(catalog, &case.process, &case.step).await?,
            set: case.parameters.iter().map(|(name, value)| (name.clone(), value.to_string())).collect(),
            setup: case.setup.clone(),
            watch: Vec::new(),
            query: case.query.clone(),
            commit: false,
        };
        try_step(catalog, &trial, cancel).await
    };
    let (mismatches, error) = match trying.await {
        Ok(result) => (mismatches(case, &result), None),
        Err(error) => (Vec::new(), Some(error.message)),
    };
    CaseResult {
        name: case.name.clone(),
        process: case.process.clone(),
        step: case.step.clone(),
        passed: mismatches.is_empty() && error.is_none(),
        milliseconds: began.elapsed().as_millis().try_into().unwrap_or(u32::MAX),
        mismatches,
        error,
    }
}

/// A value as a case writes it. TOML has no null, so NULL is a word, and that word as text gets quotes.
pub fn written(cell: Option<&str>) -> String {
    match cell {
        None => "NULL".to_owned(),
        Some(text) if text.trim_matches('\'') == "NULL" => format!("'{text}'"),
        Some(text) => text.to_owned(),
    }
}

/// Text must be the same to the letter. A number equals the same number at another scale: 2.5 is 2.50.
fn is_expected(expected: &Scalar, actual: Option<&str>) -> bool {
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text.to_owned() }
    };
    match (expected, actual) {
        (Scalar::Number(number), Some(actual)) => trimmed(&number.to_string()) == trimmed(actual),
        (Scalar::Bool(_), Some(actual)) => expected.parse_alike(actual).as_ref() == Ok(expected),
        _ => expected.to_string() == written(actual),
    }
}

pub fn mismatches(case: &TestCase, result: &TrialResult) -> Vec<Mismatch> {
    let mut found = Vec::new();
    let mut differ = |what: &str, expected: &dyn ToString, actual: String| {
        found.push(Mismatch { what: what.to_owned(), expected: expected.to_string(), actual });
    };
    let (step, error) = (&result.step, result.step.error.as_ref());
    let status = match case.outcome {
        Outcome::Success => Status::Success,
        Outcome::Warning => Status::Warning,
        Outcome::NoWork => Status::NoWork,
        Outcome::Failed => Status::Failed,
    };
    if step.status != status || !result.rolled_back {
        differ(
            "outcome",
            &status.words(),
            step.status.words() + &error.map(|error| format!(": {}", error.message)).unwrap_or_default(),
        );
    }
    let code = error.and_then(|error| error.code.as_deref());
    if let Some(expected) = case.error.as_ref().filter(|expected| code != Some(&expected.to_string())) {
        differ(
            "error",
            expected,
            error.map_or("none".to_owned(), |error| format!("{}: {}", code.unwrap_or("no code"), error.message)),
        );
    }
    let counts = [step.rows.read, step.rows.inserted, step.rows.updated, step.rows.deleted, step.rows.rejected];
    for (name, actual) in ROW_COUNTS.into_iter().zip(counts) {
        if let Some(expected) = case.rows.get(name).filter(|expected| actual != Some((**expected).into())) {
            differ(&format!("rows {name}"), expected, actual.map_or("unknown".to_owned(), |count| count.to_string()));
        }
    }
    for (name, expected) in &case.outputs {
        match step.detail.outputs.iter().find(|output| parameter_key(&output.name) == parameter_key(name)) {
            Some(output) if is_expected(expected, output.value.as_deref()) => {}
            other => differ(
                &format!("output {name}"),
                expected,
                other.map_or("no such output".to_owned(), |output| written(output.value.as_deref())),
            ),
        }
    }
    let expected = table_text(case.returns.iter().map(|row| row.iter().map(ToString::to_string)));
    match &result.query {
        None if case.query.is_some() => differ("query", &expected, result.inspection_error.clone().unwrap_or_default()),
        Some(grid) if case.query.is_some() && !returns(case, grid) => {
            let more = grid.total_rows.saturating_sub(grid.rows.len());
            let rows = table_text(grid.rows.iter().map(|row| row.iter().map(|cell| written(cell.as_deref()))));
            differ("query", &expected, if more > 0 { format!("{rows}\n… and {more} more") } else { rows });
        }
        _ => {}
    }
    found
}

fn returns(case: &TestCase, grid: &Grid) -> bool {
    let is_same = |(expected, actual): (&Vec<Scalar>, &Vec<Option<String>>)| {
        expected.len() == actual.len()
            && expected.iter().zip(actual).all(|(expected, actual)| is_expected(expected, actual.as_deref()))
    };
    grid.total_rows == grid.rows.len()
        && case.returns.len() == grid.total_rows
        && case.returns.iter().zip(&grid.rows).all(is_same)
}

fn table_text(rows: impl Iterator<Item = impl Iterator<Item = String>>) -> String {
    let lines: Vec<String> = rows.map(|row| row.collect::<Vec<_>>().join(" | ")).collect();
    if lines.is_empty() { "no rows".to_owned() } else { lines.join("\n") }
}
