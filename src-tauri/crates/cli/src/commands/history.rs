use std::time::{Duration, Instant};

use clap::Args;
use dpf_engine::{
    Origin, Result, RunId, Status, Timestamp,
    api::runs,
    history::{Run, RunFilter, RunSummary, StepView},
    run::recover,
    text,
};

use super::run::send_mail;
use crate::{Context, Exit, output};

/// How long `cancel` waits to see the run end.
const CANCEL_WAIT: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct History {
    process: Option<String>,

    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    limit: u32,
}

fn took(started: Option<Timestamp>, ended: Option<Timestamp>) -> String {
    started.zip(ended).map(|(started, ended)| text::duration(ended.since(started))).unwrap_or_default()
}

impl History {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let filter = RunFilter { process: self.process, limit: self.limit, ..RunFilter::default() };
        context.print(&runs::list_runs(context.studio().await?, filter).await?, |runs| {
            let row = |run: &RunSummary| {
                let (started, took) = (output::local_time(run.started), took(Some(run.started), run.ended));
                let error = text::shorten(run.error_message.as_deref().unwrap_or_default(), 60);
                [
                    run.run.to_string(),
                    run.process.clone(),
                    run.status.words(),
                    started,
                    took,
                    run.origin.code().to_owned(),
                    error,
                ]
            };
            match runs.as_slice() {
                [] => "No runs yet.".to_owned(),
                _ => output::table(
                    ["run", "process", "status", "started", "took", "origin", "error"],
                    runs.iter().map(row),
                ),
            }
        })?;
        Ok(Exit::Done)
    }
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
