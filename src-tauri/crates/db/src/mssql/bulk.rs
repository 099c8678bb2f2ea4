//! A bulk load skips constraints and triggers, and the driver cannot send every type. So rows go straight into a table
//! only when neither matters; otherwise they go into a temporary table, and a real INSERT takes them from there.

use async_trait::async_trait;
use encoding_rs::WINDOWS_1252;
use futures_util::TryStreamExt;
use tiberius::{ColumnData, Query, SqlBulkCopyOption, TokenRow};

use super::{Mssql, bulk_values::Wire};
use crate::{
    Column, Connection, DbError, Dialect, Result, Table,
    bulk::{Batch, Batches, Bulk, BulkColumn, BulkTarget, Cell, ColumnType, Length},
    params,
};

const STAGING: &str = "#dpf_bulk";
/// tiberius cannot bulk load a value of more than 65,535 bytes, which in UTF-16 is half as many characters.
const LONGEST_BULK_VALUE: usize = 32_000;

const IS_PLAIN: &str = "
    select case when exists (select 1 from sys.tables where object_id = t.id)
                 and not exists (select 1 from sys.triggers where parent_id = t.id)
                 and not exists (select 1 from sys.check_constraints where parent_object_id = t.id)
                 and not exists (select 1 from sys.foreign_keys where parent_object_id = t.id)
                 and not exists (select 1 from sys.columns where object_id = t.id and is_computed = 1)
           then 1 else 0 end
    from (select object_id(?) as id) t";

const CODE_PAGES: &str = "
    select name, cast(collationproperty(collation_name, 'CodePage') as int)
    from sys.columns where object_id = object_id(?) and collation_name is not null";

impl crate::bulk::Relay for Mssql {}

#[async_trait]
impl Bulk for Mssql {
    async fn bulk_target(&mut self, table: &Table) -> Result<BulkTarget> {
        let name = params![table.name.quoted(Dialect::Mssql)];
        let is_plain = self.db().one(IS_PLAIN, &name).await?;
        let pages: Vec<(String, Option<i32>)> = self.db().all(CODE_PAGES, &name).await?;
        let sql = "select cast(collationproperty(cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)), \
                   'CodePage') as int)";
        let usual: Option<i32> = self.db().one(sql, &[]).await?;
        let describe = |column: &Column| {
            let mut column = BulkColumn::new(column, Dialect::Mssql);
            if let ColumnType::Text { length: Length::Encoded(encoding), .. } = &mut column.kind {
                let own = pages.iter().find(|(name, _)| *name == column.name).and_then(|(_, page)| *page);
                let page = own.filter(|page| *page > 0).or(usual);
                *encoding = page.and_then(|page| codepage::to_encoding(page.try_into().ok()?));
            }
            column
        };
        Ok(BulkTarget::of(table, is_plain, describe))
    }

    async fn bulk_load(&mut self, target: &BulkTarget, batches: Batches<'_>) -> Result<u64> {
        let has_decimals = target.columns.iter().any(|column| matches!(column.kind, ColumnType::Decimal { .. }));
        let takes_decimals = has_decimals && !self.is_babelfish().await?;
        let wires: Vec<Wire> = target.columns.iter().map(|column| Wire::of(column, takes_decimals)).collect();
        let table = target.table.quoted(Dialect::Mssql);
        let is_direct = |(column, wire): (&BulkColumn, &Wire)| match column.kind {
            ColumnType::Text { length: Length::Encoded(encoding), .. } if encoding != Some(WINDOWS_1252) => false,
            _ => wire.is_native(column),
        };
        if target.is_plain && !target.has_identity && target.columns.iter().zip(&wires).all(is_direct) {
            let names = target.columns.iter().map(|column| Dialect::Mssql.quote(&column.name)).collect();
            return self.send(&Destination { table, names, wires, is_numbered: false }, batches).await;
        }
        let [create, insert] = staging_statements(target, &wires);
        let names = (0..=wires.len()).map(|index| format!("c{index}")).collect();
        self.batch(&create).await?;
        let sent =
            self.send(&Destination { table: STAGING.to_owned(), names, wires, is_numbered: true }, batches).await?;
        let gives_identity = target.columns.iter().any(|column| column.identity);
        if gives_identity {
            self.batch(&format!("set identity_insert {table} on")).await?;
        }
        let inserted = self.query(&insert, &[]).await;
        if gives_identity {
            // A rollback does not undo this setting.
            let reset = self.batch(&format!("set identity_insert {table} off")).await;
            inserted.as_ref().map_err(Clone::clone).and(reset)?;
        }
        // A trigger may return results of its own before ours.
        let kept: Option<usize> = crate::rows_as(Vec::from_iter(inserted?.pop()))?.pop();
        self.batch(&format!("drop table {STAGING}")).await?;
        Ok(kept.map_or(sent, |kept| kept as u64))
    }
}

/// The statements that make the temporary table, and that move its rows on and count them.
fn staging_statements(target: &BulkTarget, wires: &[Wire]) -> [String; 2] {
    let columns = || target.columns.iter().zip(wires).enumerate();
    let declared: String =
        columns().map(|(index, (column, wire))| format!("c{index} {} null, ", wire.staging_type(column))).collect();
    let read = |(index, (column, wire)): (usize, (&BulkColumn, &Wire))| match wire {
        Wire::Spelled => format!("cast(c{index} as {})", column.type_name),
        _ => format!("c{index}"),
    };
    let (table, names, number) = (target.table.quoted(Dialect::Mssql), target.column_list(Dialect::Mssql), wires.len());
    // New identity values follow the rows' order.
    let order = if target.has_identity { format!(" order by c{number}") } else { String::new() };
    let values = columns().map(read).collect::<Vec<_>>().join(", ");
    [
        format!("create table {STAGING} ({declared}c{number} bigint null)"),
        format!("insert into {table} ({names}) select {values} from {STAGING}{order}; select rowcount_big()"),
    ]
}

struct Destination {
    table: String,
    names: Vec<String>,
    wires: Vec<Wire>,
    /// Its last column takes each row's number.
    is_numbered: bool,
}

/// The rows of a stream of batches, as the driver takes them.
struct Rows<'a, 'b> {
    destination: &'a Destination,
    batches: Batches<'b>,
    ready: std::vec::IntoIter<Row>,
    count: i64,
}

struct Row {
    data: TokenRow<'static>,
    /// For a row with a value that is too long for a bulk load: which of its cells are NULL.
    oversized: Option<Vec<bool>>,
}

impl Rows<'_, '_> {
    async fn next(&mut self) -> Result<Option<Row>> {
        while self.ready.len() == 0 {
            let Some(batch) = self.batches.try_next().await? else { break };
            self.ready = batch.rows().map(|cells| self.convert(&batch, cells)).collect::<Vec<_>>().into_iter();
        }
        Ok(self.ready.next())
    }

    fn convert(&mut self, batch: &Batch, cells: &[Cell]) -> Row {
        let mut data = TokenRow::with_capacity(cells.len() + 1);
        cells.iter().zip(&self.destination.wires).for_each(|(cell, wire)| data.push(wire.data(batch, *cell)));
        self.count += 1;
        if self.destination.is_numbered {
            data.push(ColumnData::I64(Some(self.count)));
        }
        let is_long = |cell: &Cell| match *cell {
            Cell::Text(span) => batch.text(span).len() > LONGEST_BULK_VALUE,
            Cell::Bytes(span) => batch.bytes(span).len() > LONGEST_BULK_VALUE,
            _ => false,
        };
        Row {
            data,
            oversized: cells.iter().any(is_long).then(|| cells.iter().map(|cell| *cell == Cell::Null).collect()),
        }
    }
}

impl Mssql {
    /// Babelfish stores wrong numbers for bulk-loaded decimals, and reports no error.
    async fn is_babelfish(&mut self) -> Result<bool> {
        Ok(self.server_version().await?.contains("Babelfish"))
    }

    async fn send(&mut self, destination: &Destination, batches: Batches<'_>) -> Result<u64> {
        let names: Vec<&str> = destination.names.iter().map(String::as_str).collect();
        let mut rows = Rows { destination, batches, ready: Vec::new().into_iter(), count: 0 };
        let (mut next, mut kept) = (rows.next().await?, 0);
        while let Some(row) = next {
            if let Some(nulls) = &row.oversized {
                kept += self.insert_alone(destination, row.data, nulls).await?;
                next = rows.next().await?;
                continue;
            }
            let options = SqlBulkCopyOption::KeepNulls.into();
            let mut request = self.client.bulk_insert_with_options(&destination.table, &names, options, &[]).await?;
            let mut data = row.data;
            let stopped_at = loop {
                if let Err(error) = request.send(data).await {
                    break Err(DbError::from(error));
                }
                match rows.next().await {
                    Ok(Some(row)) if row.oversized.is_none() => data = row.data,
                    other => break other,
                }
            };
            // Also after an error, since the server takes nothing else until the load has ended.
            let finished = request.finalize().await;
            next = stopped_at?;
            kept += finished?.total();
        }
        Ok(kept)
    }

    async fn insert_alone(&mut self, to: &Destination, data: TokenRow<'static>, nulls: &[bool]) -> Result<u64> {
        let (mut marks, mut values) = (Vec::new(), Vec::new());
        for (index, value) in data.into_iter().enumerate() {
            if nulls.get(index) == Some(&true) {
                marks.push("null".to_owned());
            } else {
                values.push(value);
                marks.push(format!("@P{}", values.len()));
            }
        }
        let mut query =
            Query::new(format!("insert into {} ({}) values ({})", to.table, to.names.join(", "), marks.join(", ")));
        values.into_iter().for_each(|value| query.bind(value));
        Ok(query.execute(&mut self.client).await?.rows_affected().first().copied().unwrap_or(0))
    }
}
