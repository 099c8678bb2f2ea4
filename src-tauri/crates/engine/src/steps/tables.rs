//! What steps that work table by table share: choosing the tables, and reporting on each.

use dpf_db::{Connection, Dialect, ObjectName, params, script::RowCounts};
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{StepContext, StepError, file::LEDGER_TABLE};
use crate::{Status, Timestamp, text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct TableResult {
    pub source: String,
    pub table: String,
    pub status: Status,
    pub rows: RowCounts,
    pub error: Option<String>,
}

/// The schema's name, which is the connection's default if none is given, and its tables with their names inside it.
pub async fn in_schema(
    db: &mut dyn Connection,
    schema: Option<&str>,
) -> dpf_db::Result<(String, Vec<(ObjectName, String)>)> {
    let schema = match (schema, db.dialect()) {
        (Some(schema), _) => schema.to_owned(),
        (None, Dialect::Mssql) => db.one("select schema_name()", &[]).await?,
        (None, Dialect::Postgres) => db.one("select current_schema()::text", &[]).await?,
        (None, Dialect::Sqlite) => "main".to_owned(),
    };
    let inside = |table: ObjectName| table.name_within(&schema).map(str::to_owned).map(|name| (table, name));
    let tables = db.tables().await?.into_iter().filter_map(inside).collect();
    Ok((schema, tables))
}

/// `table` is quoted.
pub async fn has_rows(db: &mut dyn Connection, table: &str) -> dpf_db::Result<bool> {
    db.one(&format!("select case when exists (select 1 from {table}) then 1 else 0 end"), &[]).await
}

/// Only * and ? are special; brackets and braces are ordinary in a table's name.
pub fn table_pattern(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    let escape = |c: char| if matches!(c, '*' | '?') { c.to_string() } else { globset::escape(&c.to_string()) };
    let escaped: String = pattern.chars().map(escape).collect();
    Ok(GlobBuilder::new(&escaped).case_insensitive(true).backslash_escape(false).build()?.compile_matcher())
}

/// The tables of `schema` that the names or patterns pick, in name order.
/// One that picks nothing stands for a table of that name, whose absence then fails it and spares the others.
pub async fn matching(
    db: &mut dyn Connection,
    schema: Option<&str>,
    patterns: &[String],
) -> Result<Vec<(ObjectName, String)>, StepError> {
    let (schema, all) = in_schema(db, schema).await?;
    let (mut is_picked, mut unmatched) = (vec![false; all.len()], Vec::new());
    for pattern in patterns {
        let matcher = table_pattern(pattern).map_err(|error| StepError::new(error.to_string()))?;
        // The ledger belongs to its own database, so only its very name picks it.
        let picks = |name: &str| matcher.is_match(name) && (name != LEDGER_TABLE || pattern == LEDGER_TABLE);
        let found: Vec<usize> = (0..all.len()).filter(|index| picks(&all[*index].1)).collect();
        let absent = || (ObjectName { schema: Some(schema.clone()), name: pattern.clone() }, pattern.clone());
        unmatched.extend(found.is_empty().then(absent));
        found.into_iter().for_each(|index| is_picked[index] = true);
    }
    Ok(all
        .into_iter()
        .zip(is_picked)
        .filter_map(|(table, is_picked)| is_picked.then_some(table))
        .chain(unmatched)
        .collect())
}

const LOG: &str =
    "insert into ProcessLog_Table (ProcessLog_ID, Step_Num, Source_Name, Table_Name, Outcome, Started_At, Ended_At,
                       Rows_Read, Rows_Inserted, Rows_Updated, Rows_Deleted) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

impl StepContext<'_> {
    /// Adds one table's result to the step's messages, counts and log.
    pub fn report_table(&mut self, result: TableResult, started: Timestamp) {
        let TableResult { source, table, status, rows, error } = &result;
        let outcome = error
            .clone()
            .unwrap_or_else(|| Some(text::rows(rows)).filter(|rows| !rows.is_empty()).unwrap_or("no rows".to_owned()));
        (self.say)(format!("{table}: {outcome}"));
        self.report.rows.add(*rows);
        let RowCounts { read, inserted, updated, deleted, .. } = *rows;
        let row = params![
            self.run,
            self.number,
            source,
            table,
            *status,
            started,
            self.catalog.now(),
            read,
            inserted,
            updated,
            deleted
        ];
        self.report.records.push((LOG, row.to_vec()));
        self.report.detail.tables.push(result);
    }

    /// Fails the step if any table failed. `first` is the first such error, which keeps its code.
    pub fn table_failures(&self, first: Option<StepError>) -> Result<(), StepError> {
        let (Some(first), tables) = (first, &self.report.detail.tables) else { return Ok(()) };
        if tables.len() == 1 {
            return Err(first);
        }
        let failures: Vec<String> =
            tables.iter().filter_map(|result| Some(format!("{}: {}", result.table, result.error.as_ref()?))).collect();
        // One table's business warning must not hide what happened to another.
        let kind = if failures.len() > 1 { dpf_db::ErrorKind::Several } else { first.kind };
        Err(StepError {
            kind,
            message: format!("{} of {} tables were not loaded", failures.len(), tables.len()),
            details: failures,
            line: None,
            ..first
        })
    }
}
