use serde::Serialize;
use specta::Type;

pub use crate::steps::command::permission::{CommandRule, VARIABLE};
use crate::{ApiError, Result, Studio, home, steps::command::permission};

operations!(CommandOperations {
    command_permission(()) -> CommandPermission;
    allow_commands(CommandRule) -> CommandPermission;
});

/// What this user's settings on this machine say about the open catalog's command steps.
#[derive(Debug, Serialize, Type)]
pub struct CommandPermission {
    #[serde(flatten)]
    pub permission: CommandRule,
    /// The environment allows everything, whatever the settings say.
    pub by_variable: bool,
    pub user: String,
    pub machine: String,
}

pub async fn command_permission(studio: &Studio, (): ()) -> Result<CommandPermission> {
    Ok(CommandPermission {
        permission: CommandRule::here(&studio.catalog()?)?,
        by_variable: permission::is_set_by_variable(),
        user: home::user_name(),
        machine: home::machine_name(),
    })
}

pub async fn allow_commands(studio: &Studio, wanted: CommandRule) -> Result<CommandPermission> {
    if permission::is_set_by_variable() {
        return Err(ApiError::invalid(format!("{VARIABLE} is set, and allows every program. Unset it first")));
    }
    wanted.save(&studio.catalog()?)?;
    command_permission(studio, ()).await
}
