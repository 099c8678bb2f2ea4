use std::ops::{Deref, DerefMut};

use dpf_db::{Connection, DbError, Dialect, ErrorKind, FromRow, Param, Row, rows_as};

use super::Catalog;
use crate::access::refusal;

/// A table and the columns that an insert fills.
#[derive(Debug, PartialEq, Eq)]
pub struct Table {
    pub name: &'static str,
    pub columns: &'static [&'static str],
}

/// A catalog connection that knows whether it is fit for another use.
pub struct Db {
    dialect: Dialect,
    /// Absent during a call, so that a call which is dropped or breaks takes the connection with it.
    connection: Option<Box<dyn Connection>>,
    in_transaction: bool,
    locks_held: usize,
}

/// A `Db` on loan from the pool.
pub struct Handle {
    catalog: Catalog,
    db: Db,
}

impl Handle {
    pub(super) fn new(catalog: Catalog, connection: Box<dyn Connection>) -> Self {
        let db =
            Db { dialect: connection.dialect(), connection: Some(connection), in_transaction: false, locks_held: 0 };
        Self { catalog, db }
    }
}

impl Deref for Handle {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.db
    }
}

impl DerefMut for Handle {
    fn deref_mut(&mut self) -> &mut Db {
        &mut self.db
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let is_clean = !self.db.in_transaction && self.db.locks_held == 0;
        if let Some(connection) = self.db.connection.take().filter(|_| is_clean) {
            self.catalog.put_back(connection);
        }
    }
}

macro_rules! with_connection {
    ($db:ident.$method:ident($($argument:expr),*)) => {{
        let lost = || DbError::new(ErrorKind::Connection, "The connection to the catalog was lost");
        let mut connection = $db.connection.take().ok_or_else(lost)?;
        let result = connection.$method($($argument),*).await;
        if !matches!(&result, Err(error) if error.kind == ErrorKind::Connection) {
            $db.connection = Some(connection);
        }
        result
    }};
}

type DbResult<T> = dpf_db::Result<T>;

impl Db {
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    async fn query(&mut self, sql: &str, params: &[Param]) -> DbResult<Vec<Row>> {
        with_connection!(self.query(sql, params)).map_err(|error| refusal::explain(error, self.dialect, sql))
    }

    pub async fn all<T: FromRow>(&mut self, sql: &str, params: &[Param]) -> DbResult<Vec<T>> {
        rows_as(self.query(sql, params).await?)
    }

    pub async fn first<T: FromRow>(&mut self, sql: &str, params: &[Param]) -> DbResult<Option<T>> {
        Ok(self.all(sql, params).await?.into_iter().next())
    }

    pub async fn one<T: FromRow>(&mut self, sql: &str, params: &[Param]) -> DbResult<T> {
        self.first(sql, params)
            .await?
            .ok_or_else(|| DbError::new(ErrorKind::Other, "The catalog lacks a row that it needs"))
    }

    /// Returns the number of rows changed.
    pub async fn execute(&mut self, sql: &str, params: &[Param]) -> DbResult<u64> {
        with_connection!(self.execute(sql, params)).map_err(|error| refusal::explain(error, self.dialect, sql))
    }

    pub async fn batch(&mut self, sql: &str) -> DbResult<()> {
        with_connection!(self.batch(sql))
    }

    /// Inserts one row and returns its `id` column.
    pub async fn insert(&mut self, table: &Table, id: &str, row: &[Param]) -> DbResult<i32> {
        self.one(&self.dialect.insert_returning(table.name, table.columns, id), row).await
    }

    /// Inserts rows, given end to end, in as few statements as the database allows.
    pub async fn insert_all(&mut self, table: &Table, cells: &[Param]) -> DbResult<()> {
        for (sql, cells) in inserts(self.dialect, table, cells) {
            self.execute(&sql, cells).await?;
        }
        Ok(())
    }

    pub async fn has_table(&mut self, name: &str) -> DbResult<bool> {
        match with_connection!(self.table(name)) {
            Err(error) if error.kind == ErrorKind::MissingObject => Ok(false),
            found => found.map(|_| true),
        }
    }

    pub async fn begin(&mut self) -> DbResult<()> {
        self.in_transaction = true;
        self.batch(self.dialect.begin()).await
    }

    pub async fn commit(&mut self) -> DbResult<()> {
        self.batch("commit").await?;
        self.in_transaction = false;
        Ok(())
    }

    /// Keeps the connection and its locks, which dropping the handle would not.
    pub async fn rollback(&mut self) -> DbResult<()> {
        with_connection!(self.rollback_step())?;
        self.in_transaction = false;
        Ok(())
    }

    /// The lock lasts until `unlock`, or until this handle or the program ends.
    pub async fn try_lock(&mut self, name: &str) -> DbResult<bool> {
        let is_ours = with_connection!(self.try_lock(name))?;
        self.locks_held += usize::from(is_ours);
        Ok(is_ours)
    }

    pub async fn unlock(&mut self, name: &str) -> DbResult<()> {
        with_connection!(self.unlock(name))?;
        self.locks_held = self.locks_held.saturating_sub(1);
        Ok(())
    }

    pub async fn discard(&mut self) {
        if let Some(connection) = self.connection.take() {
            connection.close().await;
        }
    }
}

/// The statements that insert `cells`, each with its share of them.
pub fn inserts<'a>(dialect: Dialect, table: &Table, cells: &'a [Param]) -> Vec<(String, &'a [Param])> {
    // SQL Server's limit for a VALUES list.
    const MOST_ROWS: usize = 1_000;
    let width = table.columns.len();
    let row = format!("({})", vec!["?"; width].join(", "));
    let statement = |cells: &'a [Param]| {
        let rows = vec![row.as_str(); cells.len() / width].join(", ");
        (format!("insert into {} ({}) values {rows}", table.name, table.columns.join(", ")), cells)
    };
    cells.chunks(MOST_ROWS.min(dialect.max_params() / width) * width).map(statement).collect()
}
