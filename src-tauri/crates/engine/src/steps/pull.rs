//! Streams a table from one connection into a table on another.

use async_trait::async_trait;
use dpf_db::{
    Column, Connection, DbError, ErrorKind, Row, Table,
    bulk::{Batch, BulkColumn, BulkTarget},
    script::RowSink,
};
use futures_util::stream;
use tokio::sync::mpsc;

use super::{StepContext, StepError};
use crate::{connections::Database, text};

const BATCHES_AHEAD: usize = 4;

/// The connection that a step reads from. One that broke off in mid-result is replaced.
pub struct Remote {
    database: Database,
    db: Option<Box<dyn Connection>>,
}

impl Remote {
    /// `None` when `connection` is the step's own database, which is then read in place.
    pub async fn of(
        catalog: &crate::catalog::Catalog,
        connection: Option<&str>,
        own: &Database,
    ) -> Result<Option<Self>, StepError> {
        let Some(name) = connection else { return Ok(None) };
        let database = Database::named(catalog, name).await?;
        Ok((database.endpoint.target != own.endpoint.target).then_some(Self { database, db: None }))
    }

    pub async fn for_step(context: &mut StepContext<'_>, connection: Option<&str>) -> Result<Option<Self>, StepError> {
        let (catalog, own) = (context.catalog, context.session()?.database.clone());
        Self::of(catalog, connection, &own).await
    }

    pub async fn db(&mut self) -> Result<&mut dyn Connection, StepError> {
        let db = self.take().await?;
        Ok(self.db.insert(db).as_mut())
    }

    async fn take(&mut self) -> Result<Box<dyn Connection>, StepError> {
        match self.db.take() {
            Some(db) => Ok(db),
            None => self.database.connect().await.map_err(of_source),
        }
    }

    /// Copies the rows of `from`, which is `source` or a query on it, into the columns of `target` that have their names.
    pub async fn pull(
        &mut self,
        source: &Table,
        from: &str,
        into: &mut dyn Connection,
        target: &BulkTarget,
    ) -> Result<u64, StepError> {
        let mut db = self.take().await?;
        let (dialect, collations) = (db.dialect(), db.collations(&source.name).await.map_err(of_source)?);
        let columns: Vec<&Column> = target.columns.iter().filter_map(|column| source.column(&column.name)).collect();
        let read = |column: &&Column| {
            let collation = collations.iter().find(|(name, _)| *name == column.name);
            dialect.read_exactly(column, collation.map(|(_, collation)| collation.as_str()))
        };
        let query = format!("select {} from {from} s", columns.iter().map(read).collect::<Vec<_>>().join(", "));
        let is_same = |(own, other): (&&Column, &BulkColumn)| {
            own.type_name == other.type_name && dialect.type_for(own, dialect) == own.type_name
        };
        let is_alike =
            dialect == into.dialect() && target.is_plain() && columns.iter().zip(&target.columns).all(is_same);
        let mut relayed = None;
        if is_alike && let Some(rows) = db.read_raw(&query).await.map_err(of_source)? {
            relayed = Some(into.write_raw(target, rows).await?);
        }
        let count = match relayed {
            Some(count) => count,
            None => convert(db.as_mut(), &query, into, target).await?,
        };
        self.db = Some(db);
        Ok(count)
    }
}

/// A lost source is that table's failure, and says nothing about the step's own connection.
fn of_source(error: DbError) -> StepError {
    StepError { kind: ErrorKind::Other, line: None, ..error.into() }
}

struct Batcher<'a> {
    columns: &'a [BulkColumn],
    batch: Batch,
    sender: mpsc::Sender<dpf_db::Result<Batch>>,
    rows: u64,
}

impl Batcher<'_> {
    async fn send(&mut self) -> dpf_db::Result<()> {
        let full = std::mem::replace(&mut self.batch, Batch::new(self.columns.len()));
        self.sender.send(Ok(full)).await.map_err(|_| DbError::new(ErrorKind::Other, "The load has stopped"))
    }
}

#[async_trait]
impl RowSink for Batcher<'_> {
    async fn columns(&mut self, _: Vec<String>) -> dpf_db::Result<()> {
        Ok(())
    }

    async fn row(&mut self, row: Row) -> dpf_db::Result<()> {
        self.rows += 1;
        self.batch.push_row(self.columns, &row).map_err(|(index, misfit)| {
            let value = text::shorten(&row[index].to_string(), 60);
            DbError::new(
                ErrorKind::Invalid,
                format!("Row {}, column {}: `{value}` {misfit}", self.rows, self.columns[index].name),
            )
        })?;
        if self.batch.is_full() { self.send().await } else { Ok(()) }
    }
}

/// Each value is checked against its column on the way.
async fn convert(
    from: &mut dyn Connection,
    query: &str,
    into: &mut dyn Connection,
    target: &BulkTarget,
) -> Result<u64, StepError> {
    let (sender, mut receiver) = mpsc::channel(BATCHES_AHEAD);
    let reading = async move {
        let mut batcher =
            Batcher { columns: &target.columns, batch: Batch::new(target.columns.len()), sender, rows: 0 };
        let result = match from.run_script(query, &[], &mut batcher).await {
            Ok(_) => batcher.send().await,
            Err(error) => Err(error),
        };
        // The loader must never take a broken read for the end of the rows.
        if let Err(error) = result {
            let _ = batcher.sender.send(Err(DbError { kind: ErrorKind::Other, line: None, ..error })).await;
        }
        batcher.rows
    };
    let loading =
        async move { into.bulk_load(target, &mut stream::poll_fn(move |context| receiver.poll_recv(context))).await };
    let (read, kept) = tokio::join!(reading, loading);
    match kept? {
        kept if kept < read => {
            Err(StepError::new(format!("{read} rows were read, but {} kept only {kept}", target.table)))
        }
        _ => Ok(read),
    }
}
