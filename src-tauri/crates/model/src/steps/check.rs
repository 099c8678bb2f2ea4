use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    Kind, Part, Problems,
    definition::{Visit, drop_blank},
};

/// A query that should return nothing: each row is a violation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CheckStep {
    pub sql: String,
    /// The business error to report. Without one, a violation fails the step.
    pub error: Option<i32>,
    pub table: Option<String>,
    pub column: Option<String>,
    /// A column of the query; violations are counted for each of its values.
    pub company_column: Option<String>,
    /// Runs when there are violations.
    pub fix: Option<String>,
}

impl Part for CheckStep {
    fn scripts(&self) -> Vec<&str> {
        [Some(self.sql.as_str()), self.fix.as_deref()].into_iter().flatten().collect()
    }

    fn validate(&self, problems: &mut Problems) {
        problems.sql("sql", &self.sql);
        if let Some(fix) = &self.fix {
            problems.sql("fix", fix);
        }
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        if let Some(number) = &mut self.error {
            let mut name = number.to_string();
            visit(Kind::BusinessError, "error", &mut name);
            *number = name.parse().unwrap_or(*number);
        }
    }

    fn normalize(&mut self) {
        [&mut self.table, &mut self.column, &mut self.company_column, &mut self.fix].into_iter().for_each(drop_blank);
    }
}
