use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{TryStreamExt, future::join};
use sqlx::{Arguments, AssertSqlSafe, Executor, sqlite::SqliteArguments};

use super::Sqlite;
use crate::{
    DbError, Dialect, ErrorKind, Result, Table,
    bulk::{Batch, Batches, Bulk, BulkColumn, BulkTarget, Cell},
};

impl crate::bulk::Relay for Sqlite {}

#[async_trait]
impl Bulk for Sqlite {
    async fn bulk_target(&mut self, table: &Table) -> Result<BulkTarget> {
        Ok(BulkTarget::of(table, true, |column| BulkColumn::new(column, Dialect::Sqlite)))
    }

    async fn bulk_load(&mut self, target: &BulkTarget, batches: Batches<'_>) -> Result<u64> {
        let (table, columns) = (target.table.quoted(Dialect::Sqlite), target.column_list(Dialect::Sqlite));
        let row = format!("({})", vec!["?"; target.columns.len()].join(","));
        let (mut kept, mut last_rows, mut sql) = (0, 0, Arc::<str>::from(""));
        let mut next = next_arguments(batches).await?;
        while let Some((rows, arguments)) = next {
            // Only a size that repeats is worth its place among the prepared statements.
            let repeats = std::mem::replace(&mut last_rows, rows) == rows;
            if !repeats {
                sql = format!("insert into {table} ({columns}) values {}", vec![row.as_str(); rows].join(",")).into();
            }
            let insert = sqlx::query_with(AssertSqlSafe(Arc::clone(&sql)), arguments).persistent(repeats);
            // SQLite works on a thread of its own while the next batch is made ready.
            let (inserted, following) = join(self.raw.execute(insert), next_arguments(batches)).await;
            kept += inserted?.rows_affected();
            next = following?;
        }
        Ok(kept)
    }
}

async fn next_arguments(batches: Batches<'_>) -> Result<Option<(usize, SqliteArguments)>> {
    while let Some(batch) = batches.try_next().await? {
        if batch.row_count() > 0 {
            return Ok(Some((batch.row_count(), arguments(&batch)?)));
        }
    }
    Ok(None)
}

fn arguments(batch: &Batch) -> Result<SqliteArguments> {
    let (mut arguments, mut text) = (SqliteArguments::default(), String::new());
    arguments.reserve(batch.rows().map(<[Cell]>::len).sum(), 0);
    for cell in batch.rows().flatten() {
        let added = match *cell {
            Cell::Null => arguments.add(None::<i64>),
            Cell::Bool(flag) => arguments.add(flag),
            Cell::Int(number) => arguments.add(number),
            Cell::Float(number) => arguments.add(number),
            Cell::Decimal(span) => match batch.text(span).parse::<i64>() {
                Ok(whole) => arguments.add(whole),
                Err(_) => arguments.add(batch.text(span).parse::<f64>().ok()),
            },
            // sqlx allocates once for this type, and twice for any other.
            Cell::Text(span) => arguments.add(Arc::<str>::from(batch.text(span))),
            Cell::Bytes(span) => arguments.add(batch.bytes(span)),
            moment => {
                text.clear();
                batch.write_cell(moment, &mut text);
                arguments.add(Arc::<str>::from(text.as_str()))
            }
        };
        added.map_err(|error| DbError::new(ErrorKind::Other, error.to_string()))?;
    }
    Ok(arguments)
}
