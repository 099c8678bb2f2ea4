//! Whether this machine runs a catalog's programs. Nothing in the catalog has a say.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    Result,
    catalog::Catalog,
    home::{self, Home},
};

pub const VARIABLE: &str = "DPF_ALLOW_COMMANDS";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct CommandRule {
    pub allowed: bool,
    /// Only these, spelt as in the steps. With none, any program.
    pub programs: Vec<String>,
}

/// By its address, since whoever writes to one catalog could give it another's key.
fn address(catalog: &Catalog) -> String {
    let target = catalog.target();
    target.account().map_or_else(|| target.describe(), |account| format!("{account}/{}", target.database_name()))
}

pub fn is_set_by_variable() -> bool {
    std::env::var_os(VARIABLE).is_some_and(|value| value == "1")
}

impl CommandRule {
    pub fn here(catalog: &Catalog) -> Result<Self> {
        if is_set_by_variable() {
            return Ok(Self { allowed: true, programs: Vec::new() });
        }
        let programs = Home::find().settings()?.commands.remove(&address(catalog));
        Ok(Self { allowed: programs.is_some(), programs: programs.unwrap_or_default() })
    }

    pub fn save(self, catalog: &Catalog) -> Result<()> {
        let programs = self.programs.iter().map(|program| program.trim().to_owned()).collect();
        Home::find().change_settings(|settings| {
            settings.commands.remove(&address(catalog));
            settings.commands.extend(self.allowed.then(|| (address(catalog), programs)));
        })
    }

    pub fn refusal(&self, program: &str) -> Option<String> {
        if self.allowed && (self.programs.is_empty() || self.programs.iter().any(|own| own == program)) {
            return None;
        }
        let rule = match self.allowed {
            true => format!("allows only {}, not {program}", self.programs.join(", ")),
            false => "does not allow command steps".to_owned(),
        };
        Some(format!(
            "{} on {} {rule}. Change that there, in Settings > Commands or with `dpf commands allow`",
            home::user_name(),
            home::machine_name()
        ))
    }
}
