use std::collections::HashSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Part, Problems, Scalar};

/// Calls a stored procedure, whose parameters are read from the database.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProcedureStep {
    pub procedure: String,
    pub parameters: IndexMap<String, Argument>,
    /// Fills the filter parameters from a table, and finds no work when it has nothing new.
    pub filter: Option<Filter>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(untagged, expecting = "expected a value, or a table with the keys value, override, scope and no_work_value")]
pub enum Argument {
    Value(Scalar),
    Settings(ArgumentSettings),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ArgumentSettings {
    /// Used until the procedure has returned a value for this parameter.
    pub value: Option<Scalar>,
    /// Uses `value` even when one is saved.
    #[serde(rename = "override")]
    pub overrides: bool,
    pub scope: Scope,
    /// When the procedure returns this value, there is no work: the steps after it are skipped.
    pub no_work_value: Option<Scalar>,
}

/// Who shares a saved value: this step alone, or every step of the process.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Local,
    Global,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    pub strategy: FilterStrategy,
    pub table: String,
    pub column: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FilterStrategy {
    /// `filterStartTimestamp` is where the last run ended, `filterEndTimestamp` the column's newest value.
    #[default]
    ModifiedSince,
    /// `filterRunId` is the column's next value after the last one handled.
    Run,
}

/// Parameter names match in any letter case, with or without `@`.
pub fn parameter_key(name: &str) -> String {
    name.trim_start_matches('@').to_lowercase()
}

impl ProcedureStep {
    /// What the step says about the parameter with this key.
    pub fn settings(&self, key: &str) -> ArgumentSettings {
        match self.parameters.iter().find(|(name, _)| parameter_key(name) == key) {
            Some((_, Argument::Settings(settings))) => settings.clone(),
            Some((_, Argument::Value(value))) => ArgumentSettings { value: Some(value.clone()), ..Default::default() },
            None => ArgumentSettings::default(),
        }
    }
}

impl Part for ProcedureStep {
    fn subject(&self) -> Option<&str> {
        Some(&self.procedure)
    }

    fn validate(&self, problems: &mut Problems) {
        problems.require("procedure", &self.procedure);
        let mut seen = HashSet::new();
        for name in self.parameters.keys() {
            let key = parameter_key(name);
            let settings = self.settings(&key);
            if settings.overrides && settings.value.is_none() {
                problems.add(&format!("parameters.{name}"), "`override` needs a `value`");
            }
            if !seen.insert(key) {
                problems.add(&format!("parameters.{name}"), format!("`{name}` is given twice"));
            }
        }
        if let Some(filter) = &self.filter {
            problems.within("filter", |problems| {
                problems.require("table", &filter.table);
                problems.require("column", &filter.column);
            });
        }
    }
}
