use std::sync::Arc;

use clap::Args;
use dpf_engine::{
    Origin, Result, RunId, Studio,
    api::{
        processes::{self, SetLock},
        runs::{self, StartRun},
    },
    mail::{self, Scope},
    run::{self, OnProgress, Progress, RunRequest},
    text,
};

use super::{history, name_and_value};
use crate::{Context, Exit, output, signals};

#[derive(Args)]
pub struct Run {
    process: String,

    /// Pass over the steps that succeeded in the last run, which must have failed
    #[arg(long)]
    resume: bool,

    /// Run only this step and the steps that wait for it
    #[arg(long, value_name = "STEP")]
    from: Option<String>,

    /// Give a parameter a value for this run
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    set: Vec<(String, String)>,
}

impl Run {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        let notes = Arc::new(output::Notes::default());
        let progress = progress_printer(&self.process, notes.clone());
        let input = StartRun {
            process: self.process,
            resume: self.resume,
            from: self.from,
            set: self.set.into_iter().collect(),
        };
        let request = RunRequest { cancel: signals::stop_token(), progress, ..input.into_request(Origin::Command) };
        let runner = run::start(&studio.catalog()?, request).await?;
        let id = runner.id();
        let finished = notes.shown_during(runner.finish()).await;
        send_mail(studio, id).await;
        let status = finished?;
        if context.json {
            context.print(&runs::get_run(studio, id).await?, |_| String::new())?;
        } else {
            context.print(&runs::get_run_summary(studio, id).await?, history::headline)?;
        }
        Ok(if status.is_done() { Exit::Done } else { Exit::Failed })
    }
}

/// Whatever happens to the mail, the run's result stands.
pub async fn send_mail(studio: &Studio, run: RunId) {
    match async { mail::deliver(&studio.catalog()?, Scope::FromRun(run)).await }.await {
        Ok(delivery) => delivery.notices.iter().for_each(|notice| output::note(format_args!("mail: {notice}"))),
        Err(error) => output::note(format_args!("mail: not sent yet: {error}")),
    }
}

fn progress_printer(outermost: &str, notes: Arc<output::Notes>) -> OnProgress {
    let outermost = outermost.to_lowercase();
    Arc::new(move |process, progress| {
        let within = if process.to_lowercase() == outermost { String::new() } else { format!("{process} › ") };
        notes.add(match progress {
            Progress::RunStarted { run } => format!("Run {run} of {process} started"),
            Progress::StepStarted { step, attempt: 1 } => format!("  {within}{step}: started"),
            Progress::StepStarted { step, attempt } => format!("  {within}{step}: started, attempt {attempt}"),
            Progress::Message { step, text } => format!("  {within}{step}> {text}"),
            Progress::StepSkipped { step, reason } => format!("  {within}{step}: skipped, {}", reason.words()),
            Progress::StepEnded { step, status, took, rows, error } => {
                let rows = Some(text::rows(rows)).filter(|rows| !rows.is_empty()).map(|rows| format!(" ({rows})"));
                let error = error.map(|error| format!("\n{}", output::indent(&error.full_text(), 4)));
                let (rows, error) = (rows.unwrap_or_default(), error.unwrap_or_default());
                format!("  {within}{step}: {} in {}{rows}{error}", status.words(), text::duration(took))
            }
        });
    })
}

#[derive(Args)]
pub struct ProcessName {
    process: String,
}

impl ProcessName {
    pub async fn set_lock(self, context: &Context, locked: bool) -> Result<Exit> {
        processes::set_lock(context.studio().await?, SetLock { process: self.process.clone(), locked }).await?;
        let result = serde_json::json!({ "process": self.process, "locked": locked });
        context.print(&result, |_| format!("{} is {}.", self.process, if locked { "locked" } else { "unlocked" }))?;
        Ok(Exit::Done)
    }
}
