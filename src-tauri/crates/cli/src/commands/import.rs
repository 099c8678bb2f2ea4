use std::path::PathBuf;

use clap::{Args, Subcommand};
use dpf_engine::{
    ApiError, Result,
    api::import as api,
    import::{self, Fidelity, ImportItem, ImportRequest, ImportSource, Presence},
    text,
};
use dpf_model::{did_you_mean, name_key};

use crate::{Context, Exit, output};

#[derive(Subcommand)]
pub enum Import {
    /// Print SQL Agent's jobs as TOML, and on standard error what did not carry over. It only reads msdb
    Agent {
        /// Only this job; may be repeated
        #[arg(long = "job", value_name = "NAME")]
        jobs: Vec<String>,

        #[command(flatten)]
        options: Options,
    },
    /// Print LabKey ETL files as TOML, and on standard error what did not carry over
    Labkey {
        /// ETL XML files, or folders of them
        #[arg(required = true)]
        files: Vec<PathBuf>,

        #[command(flatten)]
        options: Options,
    },
}

#[derive(Args)]
pub struct Options {
    /// The connection to the server with the jobs, or to the database that the ETL works on
    #[arg(long, value_name = "NAME")]
    connection: String,

    /// The zone in which the schedules were written, such as Europe/Berlin [default: this machine's]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,

    /// Also print processes that the catalog has in another form, which applying would overwrite
    #[arg(long)]
    replace: bool,
}

fn keep_named(items: &mut Vec<ImportItem>, names: &[String]) -> Result<()> {
    let is_named = |item: &ImportItem, name: &String| name_key(&item.process) == name_key(name);
    if let Some(unknown) = names.iter().find(|name| !items.iter().any(|item| is_named(item, name))) {
        let hint = did_you_mean(unknown, items.iter().map(|item| item.process.as_str()));
        return Err(ApiError::invalid(format!("There is no job named `{unknown}`{hint}")));
    }
    items.retain(|item| names.is_empty() || names.iter().any(|name| is_named(item, name)));
    Ok(())
}

fn describe(items: &[&ImportItem], noun: &str) -> String {
    let mut lines = Vec::new();
    for item in items.iter().filter(|item| !item.notes.is_empty()) {
        lines.push(item.process.clone());
        lines.extend(item.notes.iter().map(|note| format!("  {note}")));
    }
    let [exact, changed, unfinished] = [Fidelity::Exact, Fidelity::Changed, Fidelity::Unfinished]
        .map(|fidelity| items.iter().filter(|item| item.fidelity == fidelity).count());
    let advice =
        if unfinished > 0 { " An unfinished process fails at its first step until you delete that step." } else { "" };
    lines.push(format!(
        "{}: {exact} exact, {changed} changed, {unfinished} unfinished.{advice}",
        text::count(items.len(), noun)
    ));
    lines.join("\n")
}

impl Import {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let (source, noun, names, Options { connection, time_zone, replace }) = match self {
            Self::Agent { jobs, options } => (ImportSource::Agent, "job", jobs, options),
            Self::Labkey { files, options } => (ImportSource::Labkey { files }, "file", Vec::new(), options),
        };
        let mut report =
            api::preview_import(context.studio().await?, ImportRequest { source, connection, time_zone }).await?;
        keep_named(&mut report.items, &names)?;
        let (chosen, left_out): (Vec<_>, Vec<_>) =
            report.items.iter().partition(|item| replace || item.presence != Presence::Different);
        let toml = import::file(&chosen);
        if context.json {
            context
                .print(&serde_json::json!({ "items": report.items, "notes": report.notes, "toml": toml }), |_| {
                    String::new()
                })?;
        } else {
            output::print_raw(&toml)?;
        }
        output::note(describe(&chosen, noun));
        for item in left_out {
            output::note(format_args!(
                "`{}` is left out: the catalog has a different process of that name. Use --replace to overwrite it.",
                item.process
            ));
        }
        report.notes.iter().for_each(output::note);
        Ok(Exit::Done)
    }
}
