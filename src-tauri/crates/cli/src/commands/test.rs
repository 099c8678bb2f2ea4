use std::{io::IsTerminal, path::PathBuf};

use clap::Args;
use dpf_engine::{
    ApiError, Result, Studio,
    api::{
        bench::{self as api, RunTestCase, Tried, TryStep},
        definitions,
    },
    bench::{
        self, ChangedRows, Grid, TableChanges, Trial,
        cases::{self, CaseResult},
    },
    text,
};
use dpf_model::{Environment, Kind, TestCase, name_key};
use tokio_util::sync::CancellationToken;

use super::{history, name_and_value};
use crate::{Context, Exit, junit, output, signals};

const ID: &str = "command";
const ROWS_PRINTED: usize = 20;

#[derive(Args)]
pub struct Test {
    /// With --all, only this process's cases
    #[arg(required_unless_present = "all")]
    process: Option<String>,

    #[arg(required_unless_present = "all", conflicts_with = "all")]
    step: Option<String>,

    /// Keep the step's changes
    #[arg(long, conflicts_with = "all")]
    commit: bool,

    /// Give a parameter a value for this try
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value, conflicts_with = "all")]
    set: Vec<(String, String)>,

    /// Show the rows that the step inserts, changes and deletes in this table
    #[arg(long, value_name = "TABLE", conflicts_with = "all")]
    watch: Vec<String>,

    /// Run the saved test cases
    #[arg(long)]
    all: bool,

    /// Also write their results as JUnit XML
    #[arg(long, value_name = "FILE", requires = "all")]
    junit: Option<PathBuf>,
}

impl Test {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        let passed = match (&self.process, &self.step) {
            (Some(process), Some(step)) => self.try_one(context, studio, process, step).await?,
            _ => self.run_cases(context, studio).await?,
        };
        Ok(if passed { Exit::Done } else { Exit::Failed })
    }

    async fn try_one(&self, context: &Context, studio: &Studio, process: &str, step: &str) -> Result<bool> {
        let catalog = studio.catalog()?;
        let step = bench::saved_step(&catalog, process, step).await?;
        if self.commit && catalog.environment().await? == Environment::Production {
            confirm_commit()?;
        }
        let (set, watch) = (self.set.iter().cloned().collect(), self.watch.clone());
        let trial =
            Trial { process: process.to_owned(), step, set, setup: None, watch, query: None, commit: self.commit };
        let trying = api::try_step(studio, TryStep { id: ID.to_owned(), trial, case: None });
        let tried = until_stopped(studio, &signals::stop_token(), trying).await?;
        context.print(&tried, describe)?;
        Ok(tried.result.step.status.is_done() && tried.result.inspection_error.is_none())
    }

    async fn run_cases(&self, context: &Context, studio: &Studio) -> Result<bool> {
        if let Some(name) = self.process.clone() {
            definitions::get_definition(studio, definitions::Named { kind: Kind::Process, name }).await?;
        }
        let stored = definitions::list_definitions(studio, Kind::Test).await?;
        let mut cases: Vec<TestCase> =
            stored.into_iter().filter_map(|stored| stored.definition.try_into().ok()).collect();
        cases.retain(|case| self.process.as_ref().is_none_or(|process| name_key(process) == name_key(&case.process)));
        let (stop, mut results) = (signals::stop_token(), Vec::new());
        for case in cases.iter().take_while(|_| !stop.is_cancelled()) {
            let running = api::run_test_case(studio, RunTestCase { id: ID.to_owned(), name: case.name.clone() });
            let result = until_stopped(studio, &stop, running).await?;
            output::note(format_args!("{} {}", if result.passed { "passed" } else { "FAILED" }, result.name));
            results.push(result);
        }
        if let Some(path) = &self.junit {
            junit::write(path, &results).map_err(|error| ApiError::file("write", path, &error))?;
        }
        let passed = results.iter().filter(|result| result.passed).count();
        context.print(&results, |results| {
            let failures = results.iter().filter(|result| !result.passed);
            let failures =
                failures.map(|result| format!("{}:\n{}\n\n", result.name, output::indent(&failure_text(result), 2)));
            format!("{}{passed} passed, {} failed", failures.collect::<String>(), cases.len() - passed)
        })?;
        Ok(passed == cases.len())
    }
}

/// Only a person at a terminal is asked; in a script, `--commit` is the explicit choice.
fn confirm_commit() -> Result<()> {
    if !std::io::stdin().is_terminal() {
        return Ok(());
    }
    output::note("This is the production catalog. Type yes to keep the step's changes:");
    match std::io::stdin().lines().next() {
        Some(Ok(answer)) if answer.trim().eq_ignore_ascii_case("yes") => Ok(()),
        _ => Err(ApiError::refused("Not confirmed, so nothing was run")),
    }
}

/// A signal cancels the test, which is then waited for, so that its statement is stopped on the server.
async fn until_stopped<T>(
    studio: &Studio,
    stop: &CancellationToken,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let mut work = std::pin::pin!(work);
    match stop.run_until_cancelled(&mut work).await {
        Some(result) => result,
        None => api::cancel_test(studio, ID.to_owned()).await.and(work.await),
    }
}

/// Expected against actual.
pub fn failure_text(result: &CaseResult) -> String {
    let side = |label: &str, text: &str| format!("  {label} {}", output::indent(text, 12).trim_start());
    let mismatches = result.mismatches.iter().map(|found| {
        format!("{}\n{}\n{}", found.what, side("expected:", &found.expected), side("actual:  ", &found.actual))
    });
    mismatches.chain(result.error.clone()).collect::<Vec<_>>().join("\n")
}

fn rows_text(columns: &[String], rows: &[Vec<Option<String>>], total: usize) -> String {
    let cells = |row: &Vec<Option<String>>| row.iter().map(|cell| cases::written(cell.as_deref())).collect();
    let shown = output::columns(
        &[columns.to_vec()].into_iter().chain(rows.iter().take(ROWS_PRINTED).map(cells)).collect::<Vec<_>>(),
    );
    let more = total.saturating_sub(ROWS_PRINTED.min(rows.len()));
    output::indent(&if more > 0 { format!("{shown}… and {more} more") } else { shown }, 2)
}

fn changes_text(changes: &TableChanges) -> String {
    let TableChanges { table, columns, inserted, updated, deleted, note } = changes;
    let mut parts =
        vec![format!("{table}: {} inserted, {} changed, {} deleted", inserted.count, updated.count, deleted.count)];
    parts.extend(note.clone());
    let old_to_new = |row: &Vec<Option<String>>| {
        let pairs = row
            .iter()
            .zip(&row[columns.len()..])
            .map(|(old, new)| [old, new].map(|cell| cases::written(cell.as_deref())));
        pairs
            .zip(row)
            .map(|([old, new], same)| if old == new { same.clone() } else { Some(format!("{old} → {new}")) })
            .collect()
    };
    let updated = ChangedRows { count: updated.count, rows: updated.rows.iter().map(old_to_new).collect() };
    for (label, rows) in [("Inserted", inserted), ("Changed", &updated), ("Deleted", deleted)] {
        parts.extend(
            (rows.count > 0).then(|| format!("{label}:\n{}", rows_text(columns, &rows.rows, rows.count as usize))),
        );
    }
    parts.join("\n")
}

fn describe(tried: &Tried) -> String {
    let (result, step) = (&tried.result, &tried.result.step);
    let took =
        step.started.zip(step.ended).map(|(started, ended)| text::duration(ended.since(started))).unwrap_or_default();
    let rows = Some(text::rows(&step.rows)).filter(|rows| !rows.is_empty()).or(step.comment.clone());
    let rows = rows.map(|rows| format!(" ({rows})")).unwrap_or_default();
    let kept = if result.rolled_back { "Rolled back: nothing was kept." } else { "Its changes were kept." };
    let mut parts = vec![format!("{}: {} in {took}{rows}. {kept}", step.name, step.status.words())];
    let inner =
        result.inner_steps.iter().map(|inner| [inner.name.clone(), inner.status.words(), text::rows(&inner.rows)]);
    parts.extend(
        (!result.inner_steps.is_empty())
            .then(|| output::table(["step", "status", "rows"], inner).trim_end().to_owned()),
    );
    parts.extend(history::describe_step(step));
    for (Grid { columns, rows, total_rows }, number) in result.results.iter().zip(1..) {
        parts.push(format!(
            "Result {number}, {}:\n{}",
            text::count(*total_rows, "row"),
            rows_text(columns, rows, *total_rows)
        ));
    }
    parts.extend(result.changes.iter().map(changes_text));
    for mail in &tried.mail {
        let people: Vec<&str> = mail.reach.people.iter().map(|person| person.address.as_str()).collect();
        let people = if people.is_empty() { "nobody".to_owned() } else { people.join(", ") };
        parts.push(format!("A run would send \"{}\" to {people}.", mail.content.subject));
    }
    parts.extend(result.inspection_error.iter().chain(&result.notes).cloned());
    parts.join("\n\n")
}
