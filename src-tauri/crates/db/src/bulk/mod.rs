//! Loading many rows quickly, from any source. Values are checked against their columns as they enter a `Batch`,
//! because a server would cut or round some of them without a word.

mod batch;
mod column;
mod moments;
mod numbers;
#[cfg(test)]
mod tests;

use async_trait::async_trait;
pub(crate) use batch::Cell;
pub use batch::{Batch, Misfit};
pub use column::{BulkColumn, ColumnType, Length, Zone};
use futures_util::Stream;
pub use moments::{Moment, parse_clock};
pub use numbers::Digits;

use crate::{Column, Dialect, ObjectName, Result, Table};

/// An error ends the load, and is returned as it is.
pub type Batches<'a> = &'a mut (dyn Stream<Item = Result<Batch>> + Send + Unpin);

#[async_trait]
pub trait Bulk {
    /// All the columns of a table or view that can be written. Keep those that the rows have, in any order.
    async fn bulk_target(&mut self, table: &Table) -> Result<BulkTarget>;

    /// Adds the rows as an INSERT would: constraints, triggers and the other columns' defaults apply, NULL stays NULL,
    /// and an identity column takes the given values. Returns how many rows the database says it kept.
    /// Call it in a transaction, and roll that back after an error.
    async fn bulk_load(&mut self, target: &BulkTarget, batches: Batches<'_>) -> Result<u64>;
}

/// Rows in a database's own format.
pub type RawRows<'a> = futures_util::stream::BoxStream<'a, Result<Vec<u8>>>;

/// Moving rows between two databases of one kind, with the same column types, without reading them.
#[async_trait]
pub trait Relay {
    /// `None` when this kind of database has no such format.
    async fn read_raw(&mut self, _query: &str) -> Result<Option<RawRows<'_>>> {
        Ok(None)
    }

    /// Only for a plain target. Call it as you would `bulk_load`.
    async fn write_raw(&mut self, _target: &BulkTarget, _rows: RawRows<'_>) -> Result<u64> {
        Err(crate::DbError::invalid("This database takes no raw rows"))
    }
}

#[derive(Debug, Clone)]
pub struct BulkTarget {
    pub table: ObjectName,
    pub columns: Vec<BulkColumn>,
    /// Nothing about the table makes a bulk load behave unlike an INSERT. Otherwise rows pass through a temporary table.
    pub(crate) is_plain: bool,
    pub(crate) has_identity: bool,
}

impl BulkTarget {
    pub(crate) fn of(table: &Table, is_plain: bool, describe: impl Fn(&Column) -> BulkColumn) -> Self {
        let columns = table.columns.iter().filter(|column| !column.computed).map(describe).collect();
        let has_identity = table.columns.iter().any(|column| column.identity);
        Self { table: table.name.clone(), columns, is_plain, has_identity }
    }

    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// The same columns in a table without constraints, triggers or identity, such as a temporary one.
    #[must_use]
    pub fn in_plain_table(&self, table: ObjectName) -> Self {
        let columns = self.columns.iter().map(|column| BulkColumn { identity: false, ..column.clone() }).collect();
        Self { table, columns, is_plain: true, has_identity: false }
    }

    pub(crate) fn column_list(&self, dialect: Dialect) -> String {
        self.columns.iter().map(|column| dialect.quote(&column.name)).collect::<Vec<_>>().join(", ")
    }
}
