//! What a database says about its own tables and procedures.

use std::fmt;

use serde::Serialize;
use specta::Type;

use crate::{
    DbError, Dialect, ErrorKind, Result, Value,
    script::{TokenKind, tokenize},
};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Type)]
pub struct ObjectName {
    pub schema: Option<String>,
    pub name: String,
}

impl ObjectName {
    /// Reads `name` or `schema.name`. A part with a dot in it needs "quotes" or [brackets].
    pub fn parse(text: &str) -> Result<Self> {
        let mut parts = Vec::new();
        let mut start = 0;
        let dots = tokenize(text, Dialect::Mssql).filter(|token| token.kind == TokenKind::Symbol && token.text == ".");
        for end in dots.map(|dot| dot.start).chain([text.len()]) {
            parts.push(unquote(text[start..end].trim()));
            start = end + 1;
        }
        match (parts.pop(), parts.pop()) {
            (Some(name), schema) if parts.is_empty() && !name.is_empty() => Ok(Self { schema, name }),
            _ => Err(DbError::invalid(format!(
                "Write `{text}` as name or schema.name; the connection gives the database"
            ))),
        }
    }

    pub fn quoted(&self, dialect: Dialect) -> String {
        let schema = self.schema.as_ref().map(|schema| dialect.quote(schema) + ".").unwrap_or_default();
        schema + &dialect.quote(&self.name)
    }

    pub(crate) fn missing(&self, what: &str) -> DbError {
        DbError::new(ErrorKind::MissingObject, format!("There is no {what} named {self}, or this user cannot see it"))
    }
}

fn unquote(part: &str) -> String {
    let inside = |open, close| part.strip_prefix(open).and_then(|rest: &str| rest.strip_suffix(close));
    inside('"', '"')
        .map(|name| name.replace("\"\"", "\""))
        .or_else(|| inside('[', ']').map(|name| name.replace("]]", "]")))
        .unwrap_or_else(|| part.to_owned())
}

/// Writes it so that `parse` reads it back.
impl fmt::Display for ObjectName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |part: &str| {
            let is_plain = part.chars().all(|c| c.is_alphanumeric() || c == '_');
            if is_plain { part.to_owned() } else { Dialect::Postgres.quote(part) }
        };
        let schema = self.schema.as_deref().map(|schema| spell(schema) + ".").unwrap_or_default();
        write!(formatter, "{schema}{}", spell(&self.name))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Table {
    pub name: ObjectName,
    pub columns: Vec<Column>,
}

crate::from_row! {
    #[derive(Debug, Clone, PartialEq, Serialize, Type)]
    pub struct Column {
        pub name: String,
        /// As a CREATE TABLE would write it, such as `decimal(19,4)`.
        pub type_name: String,
        pub nullable: bool,
        pub identity: bool,
        pub computed: bool,
        pub has_default: bool,
        /// Its place in the primary key, from 1.
        pub key_position: Option<u32>,
    }
}

impl Table {
    /// The exact name wins; otherwise letter case is ignored.
    pub fn column(&self, name: &str) -> Option<&Column> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|column| column.name.to_lowercase() == name.to_lowercase()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct ProcedureParameter {
    /// Without `@`.
    pub name: String,
    pub type_name: String,
    pub direction: Direction,
    /// The default, as the procedure's source writes it.
    pub default: Option<String>,
    /// A text parameter's length, where the server would cut a longer value without a word.
    pub max_characters: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Procedure {
    pub name: ObjectName,
    pub parameters: Vec<ProcedureParameter>,
    /// What a PostgreSQL function returns; `None` for a procedure.
    pub function_result: Option<String>,
    /// `None` when it is encrypted or hidden from this user.
    pub source: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CallArgument {
    /// The procedure's own default.
    Default,
    /// Text that the server reads as the parameter's type, or NULL.
    Given(Option<String>),
}

/// A script for `run_script`. Its last result is one row: each output under its name, and any return code.
pub struct ProcedureCall {
    pub sql: String,
    pub values: Vec<(String, Value)>,
}

pub const RETURN_CODE_COLUMN: &str = "dpf_return_code";

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..ProptestConfig::default() })]

        #[test]
        fn a_name_reads_back_however_it_is_quoted(
            schema in proptest::option::of(r#"[a1 ."'\[\]é-]{1,5}"#),
            name in r#"[a1 ."'\[\]é-]{1,5}"#,
        ) {
            let object = ObjectName { schema, name };
            for text in [object.to_string(), object.quoted(Dialect::Mssql), object.quoted(Dialect::Postgres)] {
                prop_assert_eq!(&ObjectName::parse(&text).unwrap(), &object);
            }
        }
    }
}
