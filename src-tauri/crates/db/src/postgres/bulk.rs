use async_trait::async_trait;
use futures_util::TryStreamExt;

use super::{Postgres, copy_format};
use crate::{
    Column, Connection, Dialect, ObjectName, Result, Table,
    bulk::{Batches, Bulk, BulkColumn, BulkTarget, ColumnType, Zone},
    params,
};

const STAGING: &str = "dpf_bulk";

/// COPY ignores rules and refuses views and row security. A trigger's notices would block it, as nobody reads them.
const IS_PLAIN: &str = "
    select c.relkind in ('r', 'p') and not c.relhasrules and not c.relrowsecurity and not exists (
               select from pg_trigger where not tgisinternal
                 and (tgrelid = c.oid or tgrelid in (select relid from pg_partition_tree(c.oid)))),
           current_setting('timezone')
    from pg_class c where c.oid = ?::regclass";

/// The type under each column of a domain, which rounds and cuts like any other.
const DOMAINS: &str = "
    with recursive under (name, type, modifier, depth) as (
        select attname::text, atttypid, atttypmod, 0 from pg_attribute where attrelid = ?::regclass and attnum > 0
        union all
        select name, typbasetype, typtypmod, depth + 1 from under join pg_type t on t.oid = type and typtype = 'd')
    select distinct on (name) name, format_type(type, modifier) from under where depth > 0 order by name, depth desc";

#[async_trait]
impl Bulk for Postgres {
    async fn bulk_target(&mut self, table: &Table) -> Result<BulkTarget> {
        let name = params![table.name.quoted(Dialect::Postgres)];
        let (is_plain, zone): (bool, String) = self.db().one(IS_PLAIN, &name).await?;
        let domains: Vec<(String, String)> = self.db().all(DOMAINS, &name).await?;
        let describe = |column: &Column| {
            let domain = domains.iter().find(|(name, _)| *name == column.name);
            let type_name = domain.map_or(&column.type_name, |(_, under)| under).clone();
            let mut column = BulkColumn::new(&Column { type_name, ..column.clone() }, Dialect::Postgres);
            if let ColumnType::DateTime { zone: Zone::Assumed(assumed), .. } = &mut column.kind {
                *assumed = zone.parse().ok();
            }
            column
        };
        Ok(BulkTarget::of(table, is_plain, describe))
    }

    async fn bulk_load(&mut self, target: &BulkTarget, batches: Batches<'_>) -> Result<u64> {
        if target.is_plain {
            return self.copy(target, batches).await;
        }
        let staging =
            target.in_plain_table(ObjectName { schema: Some("pg_temp".to_owned()), name: STAGING.to_owned() });
        let (table, columns) = (target.table.quoted(Dialect::Postgres), target.column_list(Dialect::Postgres));
        let declare = |column: &BulkColumn| format!("{} {}", Dialect::Postgres.quote(&column.name), column.type_name);
        let declared: Vec<String> = target.columns.iter().map(declare).collect();
        self.batch(&format!("create temporary table {STAGING} ({})", declared.join(", "))).await?;
        self.copy(&staging, batches).await?;
        let insert = format!("insert into {table} ({columns}) overriding system value select * from pg_temp.{STAGING}");
        let kept = self.execute(&insert, &[]).await?;
        self.batch(&format!("drop table pg_temp.{STAGING}")).await?;
        Ok(kept)
    }
}

impl Postgres {
    async fn copy(&mut self, target: &BulkTarget, batches: Batches<'_>) -> Result<u64> {
        let (table, columns) = (target.table.quoted(Dialect::Postgres), target.column_list(Dialect::Postgres));
        let binary: Option<Vec<_>> = target.columns.iter().map(copy_format::Binary::of).collect();
        let format = if binary.is_some() { "binary" } else { "csv" };
        let mut copy = self.raw.copy_in_raw(&format!("copy {table} ({columns}) from stdin (format {format})")).await?;
        let mut out = if binary.is_some() { copy_format::HEADER.to_vec() } else { Vec::new() };
        loop {
            match (batches.try_next().await, &binary) {
                (Ok(Some(batch)), Some(types)) => copy_format::write_binary(&batch, types, &mut out),
                (Ok(Some(batch)), None) => copy_format::write_csv(&batch, &mut out),
                (Ok(None), _) => break,
                (Err(error), _) => {
                    // Unlike `abort`, this leaves the connection in step when the server has an error of its own.
                    let _ = copy.send(out).await.map(drop);
                    let _ = copy.finish().await;
                    return Err(error);
                }
            }
            copy.send(out.as_slice()).await?;
            out.clear();
        }
        if binary.is_some() {
            out.extend(copy_format::TRAILER);
            copy.send(out).await?;
        }
        Ok(copy.finish().await?)
    }
}
