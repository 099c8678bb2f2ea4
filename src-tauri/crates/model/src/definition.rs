//! The kinds of object that a catalog holds, and what each must be able to do.

use std::{fmt, path::Path};

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    BusinessError, ConnectionDefinition, Group, Problem, Problems, Process, Recipient, Smtp, TestCase, report::Report,
    schedule::Schedule,
};

/// Called with the kind referred to, the field's path, and the name, which it may change.
pub type Visit<'a> = &'a mut dyn FnMut(Kind, &str, &mut String);

/// A definition, or a part of one such as a step.
pub trait Part {
    fn validate(&self, problems: &mut Problems);

    /// Shows `visit` each name of another definition.
    fn visit_references(&mut self, _visit: Visit<'_>) {}

    /// Makes file paths absolute; `base` is the folder of the definition file.
    fn resolve_paths(&mut self, _base: &Path) {}

    /// Settles differences that mean nothing, so that they never show as a change.
    fn normalize(&mut self) {}

    /// The SQL that the user wrote in it, where the process's parameters may appear.
    fn scripts(&self) -> Vec<&str> {
        Vec::new()
    }

    /// What a step's saved values are about. A renamed step with the same subject keeps them.
    fn subject(&self) -> Option<&str> {
        None
    }
}

macro_rules! definitions {
    ($($variant:ident($type:ty) = $section:literal, $label:literal;)*) => {
        /// In the order of a definition file: later kinds refer to earlier ones.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Type)]
        #[serde(rename_all = "snake_case")]
        pub enum Kind { $($variant),* }

        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
        #[serde(tag = "kind", content = "value", rename_all = "snake_case")]
        #[allow(clippy::large_enum_variant, reason = "boxing would only complicate every match")]
        pub enum Definition { $($variant($type)),* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name of its section in a file, and its code in the catalog.
            pub fn section(self) -> &'static str {
                match self { $(Self::$variant => $section),* }
            }

            pub(crate) fn decode(self, value: &serde_json::Value) -> Result<Definition, crate::file::DecodeError> {
                match self { $(Self::$variant => serde_path_to_error::deserialize(value).map(Definition::$variant)),* }
            }

            pub(crate) fn schema(self, generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                match self { $(Self::$variant => generator.subschema_for::<$type>()),* }
            }

            pub fn from_json(self, json: &str) -> serde_json::Result<Definition> {
                match self { $(Self::$variant => serde_json::from_str(json).map(Definition::$variant)),* }
            }

            pub fn blank(self) -> Definition {
                match self { $(Self::$variant => Definition::$variant(<$type>::default())),* }
            }
        }

        impl fmt::Display for Kind {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(match self { $(Self::$variant => $label),* })
            }
        }

        impl Definition {
            pub fn kind(&self) -> Kind {
                match self { $(Self::$variant(_) => Kind::$variant),* }
            }

            /// What the command and other definitions call it.
            pub fn name(&self) -> String {
                match self { $(Self::$variant(inner) => inner.identity()),* }
            }

            pub fn to_json(&self) -> serde_json::Value {
                match self { $(Self::$variant(inner) => serde_json::json!(inner)),* }
            }

            fn part(&self) -> &dyn Part {
                match self { $(Self::$variant(inner) => inner),* }
            }

            pub fn part_mut(&mut self) -> &mut dyn Part {
                match self { $(Self::$variant(inner) => inner),* }
            }
        }

        $(impl TryFrom<Definition> for $type {
            type Error = Definition;

            fn try_from(definition: Definition) -> Result<Self, Definition> {
                match definition {
                    Definition::$variant(inner) => Ok(inner),
                    other => Err(other),
                }
            }
        })*
    };
}

definitions! {
    Smtp(Smtp) = "smtp", "mail server";
    Connection(ConnectionDefinition) = "connection", "connection";
    Group(Group) = "group", "group";
    Recipient(Recipient) = "recipient", "recipient";
    BusinessError(BusinessError) = "business_error", "business error";
    Report(Report) = "report", "report";
    Process(Process) = "process", "process";
    Schedule(Schedule) = "schedule", "schedule";
    Test(TestCase) = "test", "test case";
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    pub kind: Kind,
    pub name: String,
    pub path: String,
}

impl Definition {
    /// What is wrong with it on its own, before any other definition is considered.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = Problems::default();
        self.part().validate(&mut problems);
        reject_nul(&self.to_json(), "", &mut problems);
        problems.into_vec()
    }

    pub fn references(&self) -> Vec<Reference> {
        let mut found = Vec::new();
        self.clone().part_mut().visit_references(&mut |kind, path, name| {
            if !name.is_empty() {
                found.push(Reference { kind, name: name.clone(), path: path.to_owned() });
            }
        });
        found
    }
}

/// PostgreSQL cannot store NUL, and SQLite stops reading a statement at one.
fn reject_nul(value: &serde_json::Value, path: &str, problems: &mut Problems) {
    let mut descend = |key: &dyn fmt::Display, child| reject_nul(child, &format!("{path}.{key}"), problems);
    match value {
        serde_json::Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| descend(&index, item)),
        serde_json::Value::Object(fields) => fields.iter().for_each(|(key, field)| descend(key, field)),
        serde_json::Value::String(text) if text.contains('\0') => {
            problems.add(path.trim_start_matches('.'), "Text cannot hold the NUL character");
        }
        _ => {}
    }
}

/// Two names that differ only in letter case are the same object, on every database.
pub fn name_key(name: &str) -> String {
    name.to_lowercase()
}

/// Passes `visit` on to a nested part, with `key` in front of its paths.
pub(crate) fn visit_within(key: &str, part: &mut dyn Part, visit: Visit<'_>) {
    part.visit_references(&mut |kind, path, name| visit(kind, &format!("{key}.{path}"), name));
}

pub(crate) fn resolve_path(path: &mut String, base: &Path) {
    if !path.is_empty() {
        *path = base.join(&*path).components().collect::<std::path::PathBuf>().to_string_lossy().into_owned();
    }
}

/// A form sends an emptied optional field as "".
pub(crate) fn drop_blank(field: &mut Option<String>) {
    field.take_if(|text| text.trim().is_empty());
}
