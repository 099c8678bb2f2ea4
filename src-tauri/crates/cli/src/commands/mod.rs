//! Each command's arguments and behaviour are in its own file.

mod audit;
mod check;
mod completions;
mod definitions;
mod files;
mod history;
mod import;
mod init;
mod mail;
mod permission;
mod promote;
mod recipients;
mod report;
mod run;
mod schedule;
mod schema;
mod script;
mod serve;
pub mod test;
mod values;

use clap::Subcommand;
use dpf_engine::Result;

use crate::{Context, Exit};

#[derive(Subcommand)]
pub enum Command {
    /// Create or upgrade the catalog
    Init(init::Init),
    /// Create or change what definition files name, all or nothing
    Apply(definitions::Apply),
    /// Print definitions as TOML
    Export(definitions::Export),
    /// Delete a definition; a process's history stays
    Delete(definitions::Delete),
    /// Run a process, then send its mail
    Run(run::Run),
    /// List runs, newest first
    History(history::History),
    /// Show a run and its steps
    Show(history::Show),
    /// Stop a run, on whichever machine it is
    Cancel(history::RunNumber),
    /// Free a process that a T-SQL run, or an unreachable statement, still holds
    Release(history::RunNumber),
    /// Refuse new runs of a process
    Lock(run::ProcessName),
    /// Allow runs of a process again
    Unlock(run::ProcessName),
    /// See, set or reset the values that steps save for their next run
    #[command(subcommand)]
    Values(values::Values),
    /// Try a step outside its process and roll it back, or run the saved test cases
    Test(test::Test),
    /// Import, list and replace recipients
    #[command(subcommand)]
    Recipients(recipients::Recipients),
    /// See and resend mail
    #[command(subcommand)]
    Mail(mail::Mail),
    /// See the files that file steps have loaded
    #[command(subcommand)]
    Files(files::Files),
    /// Build and send reports
    #[command(subcommand)]
    Report(report::Report),
    /// See when schedules are due
    #[command(subcommand)]
    Schedule(schedule::Schedule),
    /// Print T-SQL for a DBA to review and run
    #[command(subcommand)]
    Script(script::Script),
    /// See who changed a definition, and restore an earlier version
    #[command(subcommand)]
    Audit(audit::Audit),
    /// Compare this catalog with another, and promote definitions to it
    #[command(subcommand)]
    Promote(promote::Promote),
    /// Print the JSON Schema of the definition file
    Schema(schema::Schema),
    /// Turn SQL Agent jobs or LabKey ETL files into definitions
    #[command(subcommand)]
    Import(import::Import),
    /// Allow or refuse command steps on this machine
    #[command(subcommand)]
    Commands(permission::Commands),
    /// Find broken and unused definitions
    Check(check::Check),
    /// Fire schedules, send mail, close crashed runs and purge history, until stopped
    Serve(serve::Serve),
    /// Print a script that completes these commands in a shell
    Completions(completions::Completions),
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Init(command) => command.run(context).await,
            Self::Apply(command) => command.run(context).await,
            Self::Export(command) => command.run(context).await,
            Self::Delete(command) => command.run(context).await,
            Self::Run(command) => command.run(context).await,
            Self::History(command) => command.run(context).await,
            Self::Show(number) => number.show(context).await,
            Self::Cancel(number) => number.cancel(context).await,
            Self::Release(number) => number.release(context).await,
            Self::Lock(process) => process.set_lock(context, true).await,
            Self::Unlock(process) => process.set_lock(context, false).await,
            Self::Values(command) => command.run(context).await,
            Self::Test(command) => command.run(context).await,
            Self::Recipients(command) => command.run(context).await,
            Self::Mail(command) => command.run(context).await,
            Self::Files(command) => command.run(context).await,
            Self::Report(command) => command.run(context).await,
            Self::Schedule(command) => command.run(context).await,
            Self::Script(command) => command.run(context).await,
            Self::Audit(command) => command.run(context).await,
            Self::Promote(command) => command.run(context).await,
            Self::Schema(command) => command.run(context).await,
            Self::Import(command) => command.run(context).await,
            Self::Commands(command) => command.run(context).await,
            Self::Check(command) => command.run(context).await,
            Self::Serve(command) => command.run(context).await,
            Self::Completions(command) => command.run(),
        }
    }
}

/// Reads `--set NAME=VALUE`.
pub fn name_and_value(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    pair.map(|(name, value)| (name.trim().to_owned(), value.to_owned()))
        .ok_or_else(|| "write it as NAME=VALUE".to_owned())
}
