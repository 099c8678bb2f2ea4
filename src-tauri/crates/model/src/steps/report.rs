use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Kind, Part, Problems, Visit};

/// Builds, archives and sends a report.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReportStep {
    /// The report's code.
    pub report: String,
}

impl Part for ReportStep {
    fn validate(&self, problems: &mut Problems) {
        problems.require("report", &self.report);
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        visit(Kind::Report, "report", &mut self.report);
    }
}
