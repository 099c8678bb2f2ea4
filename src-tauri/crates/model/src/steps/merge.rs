use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Kind, Part, Problems, Scalar, Visit, definition::drop_blank};

/// Brings a table or view, or a group of them, into targets by key.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MergeStep {
    /// Where the source is, if not on the step's own connection.
    pub source_connection: Option<String>,
    pub source: Option<String>,
    pub table: Option<String>,
    /// Instead of `source` and `table`: names or patterns in `source_schema`, each merged into its namesake in `schema`.
    pub tables: Vec<String>,
    pub source_schema: Option<String>,
    pub schema: Option<String>,
    /// The default is the target's primary key.
    pub keys: Vec<String>,
    /// A column that rises when a row changes. Only rows from its last saved value on are read.
    pub watermark: Option<String>,
    /// How far back from the saved value to read, for late commits: a length of time, or a number.
    pub overlap: Option<Scalar>,
    pub window: Option<Window>,
    pub delete_missing: bool,
    /// Lets an empty source empty the target.
    pub allow_empty: bool,
}

/// Limits a merge to the rows whose date is in a period.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Window {
    pub column: String,
    pub keep: Period,
    /// Also deletes the target's rows outside the period. Otherwise they are never touched.
    pub delete_outside: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    MonthToDate,
    LastMonth,
    #[default]
    Everything,
}

impl Part for MergeStep {
    fn validate(&self, problems: &mut Problems) {
        if self.tables.is_empty() {
            problems.require("source", self.source.as_deref().unwrap_or_default());
            problems.require("table", self.table.as_deref().unwrap_or_default());
            if self.source_schema.is_some() || self.schema.is_some() {
                problems
                    .add("tables", "`source_schema` and `schema` go with `tables`. For one table, write schema.name");
            }
        } else if self.source.is_some() || self.table.is_some() {
            problems.add("tables", "Give either `tables`, or `source` and `table`");
        } else if self.source_connection.is_none() && self.source_schema == self.schema {
            problems.add(
                "schema",
                "The tables would be merged into themselves. Give another `schema` or a `source_connection`",
            );
        }
        match &self.overlap {
            Some(_) if self.watermark.is_none() => problems.add("overlap", "`overlap` needs a `watermark`"),
            Some(Scalar::Text(text)) => problems.duration("overlap", Some(text)),
            Some(Scalar::Number(number)) if number.is_u64() => {}
            Some(_) => problems.add("overlap", "Write a length of time, such as 1h, or a whole number"),
            None => {}
        }
        if let Some(window) = self.window.as_ref().filter(|window| window.keep != Period::Everything) {
            problems.within("window", |problems| problems.require("column", &window.column));
        }
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        if let Some(connection) = &mut self.source_connection {
            visit(Kind::Connection, "source_connection", connection);
        }
    }

    fn normalize(&mut self) {
        let Self { source_connection, source, table, source_schema, schema, watermark, .. } = self;
        [source_connection, source, table, source_schema, schema, watermark].into_iter().for_each(drop_blank);
        self.overlap.take_if(|overlap| overlap.to_string().trim().is_empty());
    }

    fn subject(&self) -> Option<&str> {
        self.table.as_deref().or(self.tables.first().map(String::as_str))
    }
}
