//! `dpf`: the engine without a window. Results go to standard output; progress and errors go to standard error.

mod commands;
mod junit;
mod output;
mod signals;

use std::process::ExitCode;

use clap::Parser;
use commands::Command;
use dpf_engine::{ErrorKind, Result, Studio, catalog::Catalog, home::Home};

/// Runs ETL processes inside SQL Server, PostgreSQL and SQLite, with logging and alerts.
#[derive(Parser)]
#[command(
    name = "dpf",
    version,
    after_help = "Exit codes: 0 done, 1 failed, 2 bad arguments or definition, 3 refused to start, or a role is missing."
)]
struct Arguments {
    /// A SQLite path, or a postgres:// or sqlserver:// URL [default: a SQLite file in your data folder]
    #[arg(long, global = true, env = "DPF_CATALOG", hide_env_values = true)]
    catalog: Option<String>,

    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,

    #[command(subcommand)]
    command: Command,
}

/// What every command is given.
pub struct Context {
    pub home: Home,
    pub location: String,
    pub json: bool,
    studio: std::cell::OnceCell<Studio>,
}

impl Context {
    /// Opens the catalog on first use.
    pub async fn studio(&self) -> Result<&Studio> {
        match self.studio.get() {
            Some(studio) => Ok(studio),
            None => Ok(self.adopt(Catalog::open(&self.location, None).await?)),
        }
    }

    pub fn adopt(&self, catalog: Catalog) -> &Studio {
        self.studio.get_or_init(|| Studio::for_command(self.home.clone(), catalog, &self.location))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Invalid = 2,
    Refused = 3,
}

// One thread: a run mostly waits, and handing its work between threads would only slow each step.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let home = Home::find();
    let location = arguments.catalog.filter(|location| !location.is_empty()).unwrap_or_else(|| home.default_catalog());
    let context = Context { home, location, json: arguments.json, studio: std::cell::OnceCell::new() };
    let exit = arguments.command.run(&context).await.unwrap_or_else(|error| {
        output::note(format_args!("error: {error}"));
        match error.kind {
            ErrorKind::Invalid | ErrorKind::NotFound | ErrorKind::Conflict | ErrorKind::NoCatalog => Exit::Invalid,
            ErrorKind::Refused | ErrorKind::Forbidden => Exit::Refused,
            ErrorKind::Unreachable | ErrorKind::Failed => Exit::Failed,
        }
    });
    if let Some(studio) = context.studio.get() {
        studio.shut_down().await;
    }
    ExitCode::from(exit as u8)
}
