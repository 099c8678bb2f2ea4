use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Kind, Part, Problems, Scalar, Visit, definition::drop_blank, did_you_mean, limits};

pub const ROW_COUNTS: [&str; 5] = ["read", "inserted", "updated", "deleted", "rejected"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Success,
    Warning,
    NoWork,
    Failed,
}

/// A saved try of one step, with what should come of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TestCase {
    pub name: String,
    pub process: String,
    pub step: String,
    /// Runs first, and is rolled back with the step.
    pub setup: Option<String>,
    pub parameters: IndexMap<String, Scalar>,
    /// Tables whose changes the test bench shows.
    pub watch: Vec<String>,
    pub outcome: Outcome,
    /// The error's code or number.
    pub error: Option<Scalar>,
    /// Any of `read`, `inserted`, `updated`, `deleted` and `rejected`.
    pub rows: IndexMap<String, u32>,
    pub outputs: IndexMap<String, Scalar>,
    /// Runs after the step, and must return exactly `returns`, in that order.
    pub query: Option<String>,
    pub returns: Vec<Vec<Scalar>>,
}

impl TestCase {
    pub(crate) fn identity(&self) -> String {
        self.name.clone()
    }
}

impl Part for TestCase {
    fn validate(&self, problems: &mut Problems) {
        problems.name("name", &self.name);
        problems.require("process", &self.process);
        problems.require("step", &self.step);
        for (key, sql) in [("setup", &self.setup), ("query", &self.query)] {
            sql.iter().for_each(|sql| problems.sql(key, sql));
        }
        if self.watch.len() > limits::WATCHED_TABLES {
            problems.add("watch", format!("A test can watch at most {} tables", limits::WATCHED_TABLES));
        }
        for name in self.rows.keys().filter(|name| !ROW_COUNTS.contains(&name.as_str())) {
            problems.add(&format!("rows.{name}"), format!("Unknown key `{name}`{}", did_you_mean(name, ROW_COUNTS)));
        }
        if self.query.is_none() && !self.returns.is_empty() {
            problems.add("returns", "`returns` needs a `query`");
        }
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        visit(Kind::Process, "process", &mut self.process);
    }

    fn normalize(&mut self) {
        drop_blank(&mut self.setup);
        drop_blank(&mut self.query);
        self.error.take_if(|code| code.to_string().trim().is_empty());
    }
}
