use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Kind, Part, Problems, definition::Visit};

/// Runs another process, which gets a run of its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProcessStep {
    pub process: String,
}

impl Part for ProcessStep {
    fn validate(&self, problems: &mut Problems) {
        problems.require("process", &self.process);
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        visit(Kind::Process, "process", &mut self.process);
    }
}
