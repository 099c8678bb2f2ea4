use dpf_engine::{
    Result,
    api::commands::{self as api, CommandPermission, CommandRule, VARIABLE},
};

use crate::{Context, Exit};

#[derive(clap::Subcommand)]
pub enum Commands {
    /// Show whether this user runs the catalog's command steps on this machine
    Status,
    /// Allow them. Whoever can edit the catalog's processes can then run these programs as you
    Allow {
        /// Only these, spelt as in the steps, in place of any earlier list [default: any program]
        programs: Vec<String>,
    },
    /// Refuse them, which is the default
    Deny,
}

fn describe(CommandPermission { permission, by_variable, user, machine }: &CommandPermission) -> String {
    let rule = match permission {
        CommandRule { allowed: false, .. } => "no command steps".to_owned(),
        CommandRule { programs, .. } if programs.is_empty() => "any program".to_owned(),
        CommandRule { programs, .. } => format!("only {}", programs.join(", ")),
    };
    let cause = if *by_variable { format!(", because {VARIABLE} is set") } else { String::new() };
    format!("For this catalog, {user} on {machine} runs {rule}{cause}.")
}

impl Commands {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        let state = match self {
            Self::Status => api::command_permission(studio, ()).await?,
            Self::Allow { programs } => api::allow_commands(studio, CommandRule { allowed: true, programs }).await?,
            Self::Deny => api::allow_commands(studio, CommandRule::default()).await?,
        };
        context.print(&state, describe)?;
        Ok(Exit::Done)
    }
}
