//! Finds the range that a procedure's filter parameters should cover.

use dpf_db::{Value, script::Collect};
use dpf_model::steps::{Filter, FilterStrategy};

use super::{Session, StepError};

/// The name under which the end of the last range is saved.
pub(super) fn saved_name(filter: &Filter) -> &'static str {
    match filter.strategy {
        FilterStrategy::ModifiedSince => "filterEndTimestamp",
        FilterStrategy::Run => "filterRunId",
    }
}

/// The newest time, or the next run id, after `last`. `None` means that there is nothing new.
pub(super) async fn next(
    session: &mut Session,
    filter: &Filter,
    last: Option<&str>,
) -> Result<Option<String>, StepError> {
    let table = session.db.table(&filter.table).await?;
    let column = table.column(&filter.column);
    let column = column.ok_or_else(|| StepError::new(format!("{} has no column `{}`", table.name, filter.column)))?;
    let (table, column) = (table.name.quoted(session.dialect()), session.dialect().quote(&column.name));
    let pick = if filter.strategy == FilterStrategy::Run { "min" } else { "max" };
    let condition = if last.is_some() { format!(" where {column} > :last") } else { String::new() };
    let values = Vec::from_iter(last.map(|text| ("last".to_owned(), Value::Text(text.to_owned()))));
    let mut found = Collect::default();
    session.db.run_script(&format!("select {pick}({column}) from {table}{condition}"), &values, &mut found).await?;
    Ok(found.0.first().and_then(|result| result.rows.first()?.first()).and_then(|value| match value {
        // With a T, SQL Server reads it the same in every language.
        Value::DateTime(_) => Some(value.to_string().replacen(' ', "T", 1)),
        other => other.to_text(),
    }))
}
