use std::path::PathBuf;

use clap::{Args, Subcommand};
use dpf_engine::{Result, access, api, catalog::Catalog, tsql};
use dpf_model::Environment;

use crate::{Context, Exit, output};

#[derive(Subcommand)]
pub enum Script {
    /// A stored procedure that logs itself as a step, ready for your work
    Step {
        /// The new procedure's name
        #[arg(default_value = "dbo.New_Step")]
        name: String,
        #[command(flatten)]
        to: Destination,
    },
    /// A stored procedure that runs a whole process, for SQL Agent
    Driver {
        process: String,
        #[command(flatten)]
        to: Destination,
    },
    /// What `dpf init` does on SQL Server; it needs no catalog
    Install {
        /// Upgrade a catalog of this format, in place of making a new one
        #[arg(long, value_name = "FORMAT", conflicts_with = "environment")]
        from: Option<u32>,
        /// development (the default), staging, uat or production
        #[arg(long)]
        environment: Option<Environment>,
        #[command(flatten)]
        to: Destination,
    },
    /// The roles and their rights, for a catalog on SQL Server or PostgreSQL
    Roles(Destination),
    /// Calls of sp_addmessage for the business errors
    Messages(Destination),
}

#[derive(Args)]
pub struct Destination {
    /// Write it to this file, in an encoding that SSMS and sqlcmd recognise
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Script {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let (script, to) = match self {
            Self::Step { name, to } => (tsql::step_script(&name, &Catalog::target_of(&context.location)?)?, to),
            Self::Driver { process, to } => (api::tsql::driver_script(context.studio().await?, process).await?, to),
            Self::Install { from, environment, to } => {
                (tsql::install_script(from.unwrap_or(0), environment.unwrap_or_default())?, to)
            }
            Self::Roles(to) => (access::script(Catalog::target_of(&context.location)?.dialect())?, to),
            Self::Messages(to) => (api::tsql::business_error_script(context.studio().await?, ()).await?, to),
        };
        match to.output {
            Some(path) => tsql::save(&path, &script)?,
            None if context.json => context.print(&script, String::clone)?,
            None => output::print_raw(&script)?,
        }
        Ok(Exit::Done)
    }
}
