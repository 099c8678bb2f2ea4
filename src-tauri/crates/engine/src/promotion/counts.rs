//! The promotion check: tables' row counts by partition, compared between two connections. It only reads.

use std::collections::{BTreeMap, HashMap};

use dpf_db::Target;
use serde::{Deserialize, Serialize};
use specta::Type;
use tokio_util::sync::CancellationToken;

use super::{
    Destination,
    destination::{advised, is_same_database},
    partition::{self, Partition},
};
use crate::{ApiError, ErrorKind, Result, Studio, connections::Database, steps::Session};

pub const MOST_TABLES: usize = 500;
pub const MOST_COLUMNS: usize = 8;
/// Of one table on one side. All of them are compared.
pub const MOST_PARTITIONS: u32 = 100_000;
/// Of one table, in the result.
pub const LISTED_PARTITIONS: usize = 2_000;

#[derive(Debug, Clone, Deserialize, Type)]
pub struct CountRequest {
    /// In the open catalog.
    pub connection: String,
    pub to_connection: String,
    pub tables: Vec<CountedTable>,
}

#[derive(Debug, Clone, Serialize, Deserialize, Type)]
pub struct CountedTable {
    pub table: String,
    /// Its name in the target, if that differs.
    pub to_table: Option<String>,
    /// Columns whose values make a partition, such as a company.
    pub by: Vec<String>,
    /// A date column whose months divide each of those further.
    pub month: Option<String>,
}

#[derive(Debug, Serialize, Type)]
pub struct PartitionCount {
    /// Those of `by`, then the month.
    pub values: Vec<Option<String>>,
    #[specta(type = i32)]
    pub rows: i64,
    #[specta(type = i32)]
    pub to_rows: i64,
}

#[derive(Debug, Serialize, Type)]
pub struct TableCounts {
    #[specta(type = i32)]
    pub rows: i64,
    #[specta(type = i32)]
    pub to_rows: i64,
    #[specta(type = u32)]
    pub partitions: usize,
    #[specta(type = u32)]
    pub differing: usize,
    /// Those that differ first.
    pub listed: Vec<PartitionCount>,
}

/// It has `counts` or an `error`.
#[derive(Debug, Serialize, Type)]
pub struct TableCheck {
    pub subject: CountedTable,
    pub matches: bool,
    pub counts: Option<TableCounts>,
    pub error: Option<String>,
}

/// Without another catalog, both connections are the open catalog's.
pub async fn check(
    studio: &Studio,
    to: Option<&str>,
    request: CountRequest,
    cancel: &CancellationToken,
) -> Result<Vec<TableCheck>> {
    validate(&request.tables)?;
    let catalog = studio.catalog()?;
    let own = Database::named(&catalog, &request.connection).await?;
    let (other, advice) = match to {
        Some(location) => {
            let destination = Destination::open(studio, location).await?;
            let found = destination.database(studio, &request.to_connection).await;
            destination.catalog.close().await;
            found?
        }
        None => (Database::named(&catalog, &request.to_connection).await?, None),
    };
    if is_same_database(&own.endpoint.target, &other.endpoint.target) && !renames_every_table(&request.tables) {
        return Err(ApiError::invalid(format!(
            "Both connections lead to {}, which would always match itself",
            own.endpoint.target.describe()
        )));
    }
    let mut source = open(&own).await?;
    let mut target = open(&other).await.map_err(|error| advised(error, advice))?;

    let counting = async {
        let mut checks = Vec::new();
        for table in request.tables {
            checks.push(check_table(&mut source, &mut target, table).await);
        }
        checks
    };
    let Some(checks) = cancel.run_until_cancelled(counting).await else {
        let (one, other) = tokio::join!(source.stop(), target.stop());
        one.and(other)?;
        return Err(ApiError::failed("The check was cancelled"));
    };
    tokio::join!(source.db.close(), target.db.close());
    Ok(checks)
}

fn renames_every_table(tables: &[CountedTable]) -> bool {
    tables.iter().all(|counted| counted.to_table.as_ref().is_some_and(|other| *other != counted.table))
}

fn validate(tables: &[CountedTable]) -> Result<()> {
    if !(1..=MOST_TABLES).contains(&tables.len()) {
        return Err(ApiError::invalid(format!("Choose from 1 to {MOST_TABLES} tables")));
    }
    if tables.iter().any(|table| table.by.len() > MOST_COLUMNS) {
        return Err(ApiError::invalid(format!("A table can be counted by at most {MOST_COLUMNS} columns")));
    }
    Ok(())
}

async fn open(database: &Database) -> Result<Session> {
    // Connecting would create the file.
    if let Target::Sqlite(path) = &database.endpoint.target
        && !path.exists()
    {
        return Err(ApiError::new(ErrorKind::Unreachable, format!("There is no database at {}", path.display())));
    }
    Ok(Session::open(database).await?)
}

async fn check_table(source: &mut Session, target: &mut Session, subject: CountedTable) -> TableCheck {
    let (own, other) = tokio::join!(
        count(source, &subject.table, &subject),
        count(target, subject.to_table.as_ref().unwrap_or(&subject.table), &subject)
    );
    match own.and_then(|own| Ok(compare(own, other?))) {
        Ok(counts) => TableCheck { subject, matches: counts.differing == 0, counts: Some(counts), error: None },
        Err(error) => TableCheck { subject, matches: false, counts: None, error: Some(error) },
    }
}

async fn count(session: &mut Session, table: &str, subject: &CountedTable) -> Result<HashMap<Partition, i64>, String> {
    let counted = partition::count(session.db.as_mut(), table, &subject.by, subject.month.as_deref()).await;
    counted.map_err(|error| format!("In {}: {error}", session.database.endpoint.target.describe()))
}

fn compare(own: HashMap<Partition, i64>, other: HashMap<Partition, i64>) -> TableCounts {
    let (rows, to_rows) = (own.values().sum(), other.values().sum());
    let mut both: BTreeMap<Partition, (i64, i64)> = own.into_iter().map(|(key, rows)| (key, (rows, 0))).collect();
    for (key, rows) in other {
        both.entry(key).or_default().1 = rows;
    }
    let mut listed: Vec<PartitionCount> =
        both.into_iter().map(|(values, (rows, to_rows))| PartitionCount { values, rows, to_rows }).collect();
    listed.sort_by_key(|partition| partition.rows == partition.to_rows);
    let (partitions, differing) = (listed.len(), listed.partition_point(|one| one.rows != one.to_rows));
    listed.truncate(LISTED_PARTITIONS);
    TableCounts { rows, to_rows, partitions, differing, listed }
}
