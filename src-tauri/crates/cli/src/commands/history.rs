use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use chrono::{DateTime, Local, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use clap::Args;
use dpf_engine::{
    Origin, Result, RunId, Status, Timestamp,
    api::{
        history::{self, ExportHistory, HistoryPage},
        runs,
    },
    history::{
        Run, RunSummary, StepView,
        changes::{ParameterChange, ProcedureChange, RunChanges, StepChange, StepResult},
        measures::MeasuredRun,
        scope::HistoryFilter,
    },
    run::recover,
    text,
};

use super::run::send_mail;
use crate::{Context, Exit, output};

/// How long `cancel` waits to see the run end.
const CANCEL_WAIT: Duration = Duration::from_secs(30);

const DEFAULT_LIMIT: u32 = 50;
const RUN_STATUSES: [Status; 7] = [
    Status::Running,
    Status::Success,
    Status::Warning,
    Status::NoWork,
    Status::Failed,
    Status::Cancelled,
    Status::Interrupted,
];

#[derive(Args)]
pub struct History {
    process: Option<String>,

    /// Only runs that ended so, such as failed,interrupted
    #[arg(long, value_delimiter = ',', value_parser = parse_status)]
    status: Vec<Status>,

    /// Only runs started within a length of time (12h, 7d), or since a local date or time (2027-01-31, "2027-01-31 18:00")
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Timestamp>,

    /// Only runs with this text in an error, or with this error code
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,

    /// Write the runs and their steps to a workbook
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,

    /// The most runs to take [default: 50, or all for --export]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    limit: Option<u32>,
}

fn parse_status(text: &str) -> Result<Status, String> {
    let found = RUN_STATUSES.into_iter().find(|status| status.code().eq_ignore_ascii_case(text.trim()));
    found.ok_or_else(|| format!("choose from {}", RUN_STATUSES.map(Status::code).join(", ")))
}

fn parse_since(text: &str) -> Result<Timestamp, String> {
    let ago = || Utc::now().checked_sub_signed(TimeDelta::from_std(dpf_model::parse_duration(text)?).ok()?);
    let on_the_clock = || {
        let day = NaiveDate::parse_from_str(text, "%F").map(|day| day.and_time(NaiveTime::MIN));
        let times = ["%F %R", "%F %T", "%FT%R", "%FT%T"].map(|layout| NaiveDateTime::parse_from_str(text, layout));
        let time = times.into_iter().chain([day]).find_map(Result::ok)?;
        // An hour later where the clocks skipped it.
        let local = |hours| (time + TimeDelta::hours(hours)).and_local_timezone(Local).earliest();
        Some(local(0).or_else(|| local(1))?.to_utc())
    };
    let exact = || DateTime::parse_from_rfc3339(text).ok().map(|time| time.to_utc());
    let since = on_the_clock().or_else(exact).or_else(ago).map(|time| Timestamp(time.max(DateTime::UNIX_EPOCH)));
    since.ok_or_else(|| "give a length of time such as 12h or 7d, or a date such as 2027-01-31".to_owned())
}

fn took(started: Option<Timestamp>, ended: Option<Timestamp>) -> String {
    started.zip(ended).map(|(started, ended)| text::duration(ended.since(started))).unwrap_or_default()
}

impl History {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let is_filtered = !self.status.is_empty() || self.since.is_some() || self.search.is_some();
        let search = self.search.unwrap_or_default();
        let filter = HistoryFilter { process: self.process, statuses: self.status, from: self.since, to: None, search };
        let studio = context.studio().await?;
        if let Some(path) = self.export {
            let export = ExportHistory { filter, limit: self.limit, path: path.clone() };
            let runs = history::export_history(studio, export).await?;
            let words = format!("Wrote {} to {}.", text::count(runs, "run"), path.display());
            context.print(&serde_json::json!({ "runs": runs }), |_| words)?;
            return Ok(Exit::Done);
        }
        let page = HistoryPage { filter, before: None, limit: self.limit.unwrap_or(DEFAULT_LIMIT) };
        context.print(&history::search_runs(studio, page).await?, |runs| match runs.as_slice() {
            [] if is_filtered => "No runs match.".to_owned(),
            [] => "No runs yet.".to_owned(),
            _ => output::table(
                ["run", "process", "status", "started", "took", "origin", "note"],
                runs.iter().map(history_row),
            ),
        })?;
        Ok(Exit::Done)
    }
}

fn history_row(MeasuredRun { summary: run, unusual, .. }: &MeasuredRun) -> [String; 7] {
    let marks = unusual.iter().map(|mark| format!("[{}]", mark.words()));
    let note: Vec<String> = marks.chain(run.error_message.iter().map(|error| text::shorten(error, 60))).collect();
    [
        run.run.to_string(),
        run.process.clone(),
        run.status.words(),
        output::local_time(run.started),
        took(Some(run.started), run.ended),
        run.origin.code().to_owned(),
        note.join(" "),
    ]
}

#[derive(Args)]
pub struct Show {
    #[command(flatten)]
    number: RunNumber,

    /// Compare it with the last good run before it
    #[arg(long)]
    changes: bool,
}

impl Show {
    pub async fn show(self, context: &Context) -> Result<Exit> {
        if !self.changes {
            return self.number.show(context).await;
        }
        context.print(&history::run_changes(context.studio().await?, self.number.run).await?, |changes| {
            changes.as_ref().map_or_else(|| "No earlier run of this process succeeded.".to_owned(), describe_changes)
        })?;
        Ok(Exit::Done)
    }
}

fn describe_changes(changes: &RunChanges) -> String {
    let RunChanges { good, good_version, version, definition, .. } = changes;
    let mut parts = vec![format!("Compared with run {}, started {}", good.run, output::local_time(good.started))];
    parts.push(match definition.as_str() {
        "" => "The definition is the same.".to_owned(),
        diff => {
            format!("The definition changed from version {good_version} to {version}:\n{}", output::indent(diff, 2))
        }
    });
    parts.extend(changes.procedures.iter().map(|ProcedureChange { step, procedure, diff }| match diff.as_deref() {
        None => format!("The source of {procedure} (step {step}) was not recorded in both runs."),
        Some("") => format!("The source of {procedure} (step {step}) is the same."),
        Some(diff) => format!("The source of {procedure} (step {step}) changed:\n{}", output::indent(diff, 2)),
    }));
    let parameter = |change: &ParameterChange| {
        let [before, after] = [&change.before, &change.after].map(|value| value.as_deref().unwrap_or("(not given)"));
        [change.name.as_str(), change.step.as_deref().unwrap_or_default(), before, after].map(str::to_owned)
    };
    parts.push(match changes.parameters.as_slice() {
        [] => "The parameters are the same.".to_owned(),
        all => output::table(["parameter", "step", "then", "now"], all.iter().map(parameter)).trim_end().to_owned(),
    });
    let result = |result: &Option<StepResult>| match result {
        Some(result) => format!("{} {}", result.status.words(), text::rows(&result.rows)),
        None => "did not run".to_owned(),
    };
    let step = |step: &StepChange| {
        let note = if step.rows_differ { "rows differ" } else { "" };
        [step.name.clone(), result(&step.before), result(&step.after), note.to_owned()]
    };
    parts.push(output::table(["step", "then", "now", "note"], changes.steps.iter().map(step)));
    parts.join("\n\n")
}

#[derive(Args)]
pub struct RunNumber {
    run: RunId,
}

impl RunNumber {
    pub async fn show(self, context: &Context) -> Result<Exit> {
        context.print(&runs::get_run(context.studio().await?, self.run).await?, describe)?;
        Ok(Exit::Done)
    }

    pub async fn cancel(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        runs::cancel_run(studio, self.run).await?;
        if recover::close_dead_runs(&studio.catalog()?, None).await?.iter().any(|closed| closed.run == self.run) {
            send_mail(studio, self.run).await;
        }
        let asked = Instant::now();
        loop {
            let run = runs::get_run_summary(studio, self.run).await?;
            if run.status != Status::Running {
                break;
            }
            if run.origin == Origin::Tsql {
                output::note(
                    "This run is in T-SQL and stops before its next step. If nothing is running it, use `dpf release`.",
                );
                break;
            }
            if asked.elapsed() > CANCEL_WAIT {
                output::note("The runner has been asked to stop, and has not finished yet.");
                break;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        self.show(context).await
    }

    pub async fn release(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        runs::release_run(studio, self.run).await?;
        send_mail(studio, self.run).await;
        self.show(context).await
    }
}

pub fn headline(run: &RunSummary) -> String {
    let took =
        run.ended.map(|ended| format!(" after {}", text::duration(ended.since(run.started)))).unwrap_or_default();
    let step = run.error_step.as_ref().map(|step| format!(", at step {step}")).unwrap_or_default();
    let error = run.error_message.as_ref().map(|error| format!("\n{}", output::indent(error, 2))).unwrap_or_default();
    format!("Run {} of {}: {}{took}{step}{error}", run.run, run.process, run.status.words())
}

fn describe(run: &Run) -> String {
    let RunSummary { started, started_by, machine, origin, .. } = &run.summary;
    let mut parts = vec![format!(
        "{}\nStarted {} by {started_by} on {machine} ({})",
        headline(&run.summary),
        output::local_time(*started),
        origin.code()
    )];
    let row = |step: &StepView| {
        let note = step.skipped_because.map(|reason| reason.words().to_owned()).or_else(|| step.comment.clone());
        let note = note.or_else(|| step.child_run.map(|run| format!("run {run}"))).unwrap_or_default();
        [step.name.clone(), step.status.words(), took(step.started, step.ended), text::rows(&step.rows), note]
    };
    parts.push(
        output::table(["step", "status", "took", "rows", "note"], run.steps.iter().map(row)).trim_end().to_owned(),
    );
    parts.extend(run.steps.iter().filter_map(describe_step));
    parts.join("\n\n")
}

/// A step's messages, outputs and error, if it has any.
pub fn describe_step(step: &StepView) -> Option<String> {
    let mut lines: Vec<String> = step.messages.iter().map(|message| format!("> {message}")).collect();
    lines.extend(
        step.detail
            .outputs
            .iter()
            .map(|output| format!("{} = {}", output.name, output.value.as_deref().unwrap_or("NULL"))),
    );
    if let Some(error) = &step.error {
        let code = error.code.as_ref().map(|code| format!(" {code}")).unwrap_or_default();
        let line = error.line.map(|line| format!(" at line {line}")).unwrap_or_default();
        lines.push(format!("Error{code}{line}: {}", error.message));
        lines.extend(error.advice.as_ref().map(|advice| format!("What to do: {advice}")));
    }
    (!lines.is_empty()).then(|| format!("{}:\n{}", step.name, output::indent(&lines.join("\n"), 2)))
}
