//! Creates a source table's copy, and keeps its columns in step with the source's.

use dpf_db::{Column, Connection, Dialect, ErrorKind, ObjectName, Table, bulk::ColumnType};

use crate::steps::{StepError, merge::statements::primary_key};

/// A source column with its type in the copy.
pub struct Wanted {
    column: Column,
    type_name: String,
    /// The source's type is wider than any here, so text is as right as `type_name`.
    may_be_text: bool,
    /// A COLLATE clause, or nothing. It decides which letters a varchar holds, and which keys are equal.
    collation: String,
    /// A column that is altered without the clause gets its database's collation.
    has_default_collation: bool,
}

/// What must happen before the rows are copied.
#[derive(Default)]
pub struct Changes {
    pub statements: Vec<String>,
    /// Applied, for the log.
    pub applied: Vec<String>,
    /// Not applied: a person must decide.
    pub reported: Vec<String>,
    /// The copy has a column that may not hold all of the source's values.
    pub may_misfit: bool,
}

pub async fn describe(db: &mut dyn Connection, name: &ObjectName) -> Result<Option<Table>, StepError> {
    match db.table(&name.to_string()).await {
        Err(error) if error.kind == ErrorKind::MissingObject => Ok(None),
        found => Ok(Some(found?)),
    }
}

/// Only SQL Server has one that matters here.
pub async fn default_collation(db: &mut dyn Connection) -> Result<Option<String>, StepError> {
    let sql = "select cast(collation_name as nvarchar(128)) from sys.databases where name = db_name()";
    Ok(if db.dialect() == Dialect::Mssql { db.one(sql, &[]).await? } else { None })
}

/// Looks at the source's values only for a column that `existing` lacks, and whose type alone does not decide.
pub async fn wanted(
    source_db: &mut dyn Connection,
    source: &Table,
    to: Dialect,
    existing: Option<&Table>,
    default_collation: Option<&str>,
) -> Result<Vec<Wanted>, StepError> {
    let (from, mut found) = (source_db.dialect(), Vec::new());
    let collations = if from == to { source_db.collations(&source.name).await? } else { Vec::new() };
    for column in &source.columns {
        let outgrows = to.outgrows(column, from);
        let mut type_name = to.type_for(column, from);
        if let Some(condition) =
            outgrows.as_ref().filter(|_| existing.is_none_or(|table| table.column(&column.name).is_none()))
        {
            let sql = format!(
                "select 1 from {} where {condition} order by (select null) {}",
                source.name.quoted(from),
                from.page(0, 1)
            );
            if !source_db.query(&sql, &[]).await?.is_empty() {
                type_name = to.text_type(None, column.key_position.is_some());
            }
        }
        // The other databases' keys tell a from A.
        let is_binary = column.key_position.is_some() && to == Dialect::Mssql && from != to && is_text(&type_name, to);
        let own = collations.iter().find(|(name, _)| *name == column.name).map(|(_, collation)| collation.as_str());
        let has_default_collation =
            own.zip(default_collation).is_some_and(|(own, usual)| own.eq_ignore_ascii_case(usual));
        let collation = own
            .or(is_binary.then_some("Latin1_General_BIN2"))
            .map(|name| format!(" collate {name}"))
            .unwrap_or_default();
        found.push(Wanted {
            column: column.clone(),
            type_name,
            may_be_text: outgrows.is_some(),
            collation,
            has_default_collation,
        });
    }
    Ok(found)
}

fn is_text(type_name: &str, dialect: Dialect) -> bool {
    matches!(ColumnType::of(type_name, dialect), ColumnType::Text { .. })
}

/// Only the key is NOT NULL, so that a constraint which the source relaxes cannot stop the copy.
fn declaration(wanted: &Wanted, dialect: Dialect, is_key: bool) -> String {
    let Wanted { column, type_name, collation, .. } = wanted;
    format!("{} {type_name}{collation} {}", dialect.quote(&column.name), if is_key { "not null" } else { "null" })
}

pub fn create(dialect: Dialect, name: &ObjectName, source: &Table, columns: &[Wanted]) -> Changes {
    let mut lines: Vec<String> =
        columns.iter().map(|column| declaration(column, dialect, column.column.key_position.is_some())).collect();
    let key: Vec<String> = primary_key(source).iter().map(|column| dialect.quote(column)).collect();
    lines.extend((!key.is_empty()).then(|| format!("primary key ({})", key.join(", "))));
    let schema = name.schema.as_ref().map(|schema| {
        let (literal, create) = (dialect.text_literal(schema), format!("create schema {}", dialect.quote(schema)));
        match dialect {
            Dialect::Mssql => format!("if schema_id({literal}) is null exec ({})", dialect.text_literal(&create)),
            // IF NOT EXISTS would need the right to create schemas even when there is nothing to do.
            _ => {
                let body = format!("begin if not exists (select from pg_namespace where nspname = {literal}) then {create}; end if; end");
                format!("do {}", dialect.text_literal(&body))
            }
        }
    });
    let create = format!("create table {} (\n    {}\n)", name.quoted(dialect), lines.join(",\n    "));
    Changes {
        statements: schema.into_iter().chain([create]).collect(),
        applied: vec!["Created".to_owned()],
        ..Changes::default()
    }
}

/// Adds and widens columns. Anything that could lose data is only reported.
pub fn update(dialect: Dialect, existing: &Table, source: &Table, columns: &[Wanted]) -> Changes {
    let (table, mut changes) = (existing.name.quoted(dialect), Changes::default());
    for wanted in columns {
        let (name, needed) = (&wanted.column.name, &wanted.type_name);
        let Some(Column { type_name: present, key_position, name: own_name, .. }) = existing.column(name) else {
            changes.statements.push(format!("alter table {table} add {}", declaration(wanted, dialect, false)));
            changes.applied.push(format!("Added column {name}"));
            continue;
        };
        match (dialect.holds(present, needed), dialect.holds(needed, present)) {
            (true, true) => {}
            _ if wanted.may_be_text && is_text(present, dialect) => {}
            (true, false) => changes
                .reported
                .push(format!("column {name} is narrower in the source ({needed}), and stays {present}")),
            (false, true) if dialect == Dialect::Postgres || (dialect == Dialect::Mssql && key_position.is_none()) => {
                let how = if dialect == Dialect::Postgres {
                    format!("type {needed}")
                } else {
                    // Without NOT NULL, an altered column allows NULL whatever the session's options.
                    format!("{needed}{}", if wanted.has_default_collation { "" } else { &wanted.collation })
                };
                changes.statements.push(format!("alter table {table} alter column {} {how}", dialect.quote(own_name)));
                changes.applied.push(format!("Widened column {name} to {needed}"));
            }
            _ => {
                changes.reported.push(format!("column {name} is now {needed} in the source, and stays {present}"));
                changes.may_misfit = true;
            }
        }
    }
    let dropped = existing.columns.iter().filter(|column| {
        source.column(&column.name).is_none() && !column.has_default && !column.computed && !column.identity
    });
    changes
        .reported
        .extend(dropped.map(|column| format!("column {} is gone from the source, and is now empty", column.name)));
    changes
}
