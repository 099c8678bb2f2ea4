use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Kind, Part, Problems, Visit, definition::drop_blank};

/// Copies tables into a staging schema, creating them as needed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MirrorStep {
    pub source_connection: Option<String>,
    /// Instead of a connection: a linked server of the step's own SQL Server.
    pub linked_server: Option<String>,
    pub source_schema: Option<String>,
    /// Names, or patterns with `*` and `?`.
    pub tables: Vec<String>,
    pub schema: Option<String>,
    /// Lets an empty source empty its copy.
    pub allow_empty: bool,
}

impl Part for MirrorStep {
    fn validate(&self, problems: &mut Problems) {
        if self.source_connection.is_some() == self.linked_server.is_some() {
            problems.add("source_connection", "Give either a `source_connection` or a `linked_server`");
        }
        if self.tables.is_empty() {
            problems.add("tables", "Choose at least one table");
        }
        if self.linked_server.is_some() && self.tables.iter().any(|table| table.contains(['*', '?'])) {
            problems.add("tables", "A linked server's tables cannot be listed, so name each one");
        }
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        if let Some(connection) = &mut self.source_connection {
            visit(Kind::Connection, "source_connection", connection);
        }
    }

    fn normalize(&mut self) {
        [&mut self.source_connection, &mut self.linked_server, &mut self.source_schema, &mut self.schema]
            .into_iter()
            .for_each(drop_blank);
    }
}
