use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Part, Problems};

/// One or more statements.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SqlStep {
    pub sql: String,
}

impl Part for SqlStep {
    fn scripts(&self) -> Vec<&str> {
        vec![&self.sql]
    }

    fn validate(&self, problems: &mut Problems) {
        problems.sql("sql", &self.sql);
    }
}
