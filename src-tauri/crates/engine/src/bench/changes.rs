//! What a step did to a table: it is copied before, and compared afterwards, all inside the database.

use dpf_db::{
    Column, Connection, Dialect, ErrorKind, ObjectName, Table,
    script::{TokenKind, tokenize},
};
use dpf_model::Step;
use serde::Serialize;
use specta::Type;

use super::grid::Grids;
use crate::{ApiError, Result};

const ROWS_SHOWN: u32 = 500;
const LARGEST_TABLE: u32 = 20_000_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Type)]
pub struct ChangedRows {
    pub count: u32,
    /// The first of them. An updated row is its old cells followed by its new ones.
    pub rows: Vec<Vec<Option<String>>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Type)]
pub struct TableChanges {
    pub table: String,
    pub columns: Vec<String>,
    pub inserted: ChangedRows,
    pub updated: ChangedRows,
    pub deleted: ChangedRows,
    pub note: Option<String>,
}

pub(super) struct Snapshot {
    name: String,
    /// The table as it was and the name of its copy; `None` if it did not exist yet.
    before: Option<(Table, String)>,
}

async fn describe(db: &mut dyn Connection, name: &str) -> Result<Option<Table>> {
    match db.table(name).await {
        Err(error) if error.kind == ErrorKind::MissingObject => Ok(None),
        found => Ok(Some(found?)),
    }
}

fn key_of(table: &Table) -> Vec<&Column> {
    let mut key: Vec<&Column> = table.columns.iter().filter(|column| column.key_position.is_some()).collect();
    key.sort_by_key(|column| column.key_position);
    key
}

fn list<'a>(
    columns: impl IntoIterator<Item = &'a &'a Column>,
    separator: &str,
    spell: impl Fn(&Column) -> String,
) -> String {
    columns.into_iter().map(|column| spell(column)).collect::<Vec<_>>().join(separator)
}

pub(super) async fn snapshot(db: &mut dyn Connection, name: &str, number: usize) -> Result<Snapshot> {
    let Some(table) = describe(db, name).await? else { return Ok(Snapshot { name: name.to_owned(), before: None }) };
    let (dialect, source) = (db.dialect(), table.name.quoted(db.dialect()));
    let beyond = format!("select 1 from {source} order by (select null) {}", dialect.page(LARGEST_TABLE, 1));
    if !db.query(&beyond, &[]).await?.is_empty() {
        return Err(ApiError::invalid(format!(
            "{name} has more than {LARGEST_TABLE} rows. Watch a view of the part that matters"
        )));
    }
    let (copy, fill) = dialect.temporary_copy(&format!("dpf_before_{number}"), "*", &format!("from {source}"));
    db.batch(&fill).await?;
    let key = list(&key_of(&table), ", ", |column| dialect.quote(&column.name));
    match dialect {
        // It has no hash join, and the others plan badly without knowing the copy's size.
        Dialect::Sqlite if !key.is_empty() => db.batch(&format!("create index {copy}_key on {copy} ({key})")).await?,
        Dialect::Postgres => db.batch(&format!("analyze {copy}")).await?,
        _ => {}
    }
    Ok(Snapshot { name: name.to_owned(), before: Some((table, copy)) })
}

impl Snapshot {
    pub async fn compare(&self, db: &mut dyn Connection) -> Result<TableChanges> {
        let dialect = db.dialect();
        let mut changes = TableChanges { table: self.name.clone(), ..TableChanges::default() };
        let names = |columns: &[&Column]| columns.iter().map(|column| column.name.clone()).collect();
        let (before, copy, after) = match (&self.before, describe(db, &self.name).await?) {
            (Some((before, copy)), Some(after)) => (before, copy, after),
            (None, None) => return Err(ApiError::invalid(format!("There is no table named {} to watch", self.name))),
            (Some((before, copy)), None) => {
                let columns = names(&Vec::from_iter(&before.columns));
                let deleted = rows(db, "*", &format!("from {copy}"), "(select null)").await?;
                return Ok(TableChanges {
                    columns,
                    deleted,
                    note: Some("The step dropped this table.".to_owned()),
                    ..changes
                });
            }
            (None, Some(after)) => {
                let columns = names(&Vec::from_iter(&after.columns));
                let inserted = rows(db, "*", &format!("from {}", after.name.quoted(dialect)), "(select null)").await?;
                return Ok(TableChanges {
                    columns,
                    inserted,
                    note: Some("The step created this table.".to_owned()),
                    ..changes
                });
            }
        };
        let is_shared = |column: &&Column| {
            before.columns.iter().any(|old| old.name == column.name && old.type_name == column.type_name)
        };
        let shared: Vec<&Column> = after.columns.iter().filter(is_shared).collect();
        changes.columns = names(&shared);
        if shared.len() < before.columns.len().max(after.columns.len()) {
            changes.note =
                Some("The step changed this table's columns. Only those that stayed the same are compared.".to_owned());
        }
        let (table, key) = (after.name.quoted(dialect), key_of(before));
        if shared.is_empty() {
            return Ok(changes);
        }
        if key.is_empty() || !key.iter().all(|column| changes.columns.contains(&column.name)) {
            changes.note.get_or_insert_with(|| {
                "This table has no primary key, so a changed row shows as deleted and inserted.".to_owned()
            });
            (changes.inserted, changes.deleted) = compare_whole_rows(db, &shared, copy, &table).await?;
            return Ok(changes);
        }

        let of = |alias: &str, columns: &[&Column]| {
            list(columns, ", ", |column| format!("{alias}.{}", dialect.quote(&column.name)))
        };
        // Only SQLite allows NULL in a primary key.
        let equals = if dialect == Dialect::Sqlite { "is" } else { "=" };
        let same_key = list(&key, " and ", |column| format!("o.{0} {equals} n.{0}", dialect.quote(&column.name)));
        let differs = list(&shared, " or ", |column| {
            let name = dialect.quote(&column.name);
            dialect.differs((&format!("o.{name}"), &column.type_name), (&format!("n.{name}"), &column.type_name))
        });
        let added = format!("from {table} n where not exists (select 1 from {copy} o where {same_key})");
        let removed = format!("from {copy} o where not exists (select 1 from {table} n where {same_key})");
        let both = format!("from {copy} o join {table} n on {same_key} where {differs}");
        changes.inserted = rows(db, &of("n", &shared), &added, &of("n", &key)).await?;
        changes.deleted = rows(db, &of("o", &shared), &removed, &of("o", &key)).await?;
        changes.updated =
            rows(db, &format!("{}, {}", of("o", &shared), of("n", &shared)), &both, &of("n", &key)).await?;
        Ok(changes)
    }
}

/// The first rows of `select columns rest`, and how many there are.
async fn rows(db: &mut dyn Connection, columns: &str, rest: &str, order: &str) -> Result<ChangedRows> {
    // Counted first: with a limit and an order, a planner may walk the whole index looking for rows that are not there.
    let count = db.one(&format!("select count(*) {rest}"), &[]).await?;
    if count == 0 {
        return Ok(ChangedRows::default());
    }
    let page = if count > ROWS_SHOWN { db.dialect().page(0, ROWS_SHOWN) } else { String::new() };
    let mut grids = Grids::default();
    db.run_script(&format!("select {columns} {rest} order by {order} {page}"), &[], &mut grids).await?;
    Ok(ChangedRows { count, rows: grids.into_grids().pop().unwrap_or_default().rows })
}

/// Without a key, rows are matched by all their values, and equal rows by how many of them there are.
async fn compare_whole_rows(
    db: &mut dyn Connection,
    columns: &[&Column],
    copy: &str,
    table: &str,
) -> Result<(ChangedRows, ChangedRows)> {
    let dialect = db.dialect();
    let aliases: Vec<String> = (0..columns.len()).map(|index| format!("c{index}")).collect();
    let values = columns.iter().zip(&aliases).map(|(column, alias)| {
        format!("{} as {alias}", dialect.comparable(&dialect.quote(&column.name), &column.type_name))
    });
    let (values, aliases) = (values.collect::<Vec<_>>().join(", "), aliases.join(", "));
    let sides =
        format!("from (select {values}, 1 as side from {table} union all select {values}, -1 from {copy}) sides");
    let name = format!("{}_net", copy.trim_start_matches('#'));
    let (net, fill) = dialect.temporary_copy(
        &name,
        &format!("{aliases}, sum(side) as times"),
        &format!("{sides} group by {aliases} having sum(side) <> 0"),
    );
    db.batch(&fill).await?;
    let mut found = Vec::new();
    for sign in [1, -1] {
        let rest = format!("from {net} where times * {sign} > 0");
        let distinct = rows(db, &format!("{aliases}, abs(times)"), &rest, "1").await?.rows;
        let repeated = distinct.into_iter().flat_map(|mut row| {
            let times = row.pop().flatten().and_then(|times| times.parse().ok()).unwrap_or(1);
            std::iter::repeat_n(row, times)
        });
        let count: Option<u32> = db.one(&format!("select sum(abs(times)) {rest}"), &[]).await?;
        found.push(ChangedRows { count: count.unwrap_or(0), rows: repeated.take(ROWS_SHOWN as usize).collect() });
    }
    let deleted = found.pop().unwrap_or_default();
    Ok((found.pop().unwrap_or_default(), deleted))
}

/// Tables that a step seems to write, to offer for watching. `source` is its procedure's, if it has one.
pub fn written_tables(step: &Step, source: Option<&str>, dialect: Dialect) -> Vec<ObjectName> {
    let settings = serde_json::json!(step.action);
    let mut found = Vec::from_iter(settings["table"].as_str().and_then(|name| ObjectName::parse(name).ok()));
    for sql in step.action.scripts().into_iter().chain(source) {
        // A PostgreSQL procedure's body is one dollar-quoted string, which only other dialects look inside.
        let tokens: Vec<_> =
            tokenize(sql, if dialect == Dialect::Postgres { Dialect::Sqlite } else { dialect }).collect();
        for (index, _) in tokens
            .iter()
            .enumerate()
            .filter(|(_, token)| token.is_any(&["insert", "update", "delete", "merge", "truncate"]))
        {
            let rest = &tokens[index + 1..];
            let rest = &rest[rest
                .iter()
                .take_while(|token| token.is_any(&["into", "from", "table", "or", "replace", "ignore"]))
                .count()..];
            let length = if rest.get(1).is_some_and(|token| token.is(".")) { 3 } else { 1 };
            if let Some(name) = rest.get(..length).filter(|name| name[0].kind != TokenKind::Symbol) {
                found.extend(ObjectName::parse(&sql[name[0].start..name[length - 1].end()]));
            }
        }
    }
    found
}
