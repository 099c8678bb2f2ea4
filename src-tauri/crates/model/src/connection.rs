use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Part, Problems, definition::resolve_path};

/// A database that steps run on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ConnectionDefinition {
    pub name: String,
    pub url: String,
}

/// The environment variable that holds the password for a connection, `smtp` or `catalog`.
pub fn password_variable(name: &str) -> String {
    let suffix: String = name.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    format!("DPF_PASSWORD_{}", suffix.to_uppercase())
}

/// The same for the catalog that `dpf promote` reaches with `--to`, and for that catalog's connections.
pub fn target_password_variable(name: &str) -> String {
    password_variable(&format!("to__{name}"))
}

impl ConnectionDefinition {
    pub(crate) fn identity(&self) -> String {
        self.name.clone()
    }
}

impl Part for ConnectionDefinition {
    fn validate(&self, problems: &mut Problems) {
        problems.name("name", &self.name);
        problems.require("url", &self.url);
        let variable = password_variable(&self.name);
        if ["smtp", "catalog"].iter().any(|reserved| password_variable(reserved) == variable)
            || variable.starts_with(&target_password_variable(""))
        {
            problems.add("name", format!("Choose another name: {variable} already holds a different password"));
        }
    }

    fn resolve_paths(&mut self, base: &Path) {
        if let Some(path) = self.url.strip_prefix("sqlite:").filter(|path| *path != ":memory:") {
            let mut path = path.strip_prefix("//").unwrap_or(path).to_owned();
            resolve_path(&mut path, base);
            self.url = format!("sqlite:{path}");
        }
    }

    fn normalize(&mut self) {
        self.url = self.url.trim().to_owned();
    }
}
