use async_trait::async_trait;

use crate::{Result, Row};

/// Receives a script's results as they arrive. After it returns an error, discard the connection.
#[async_trait]
pub trait RowSink: Send {
    /// Starts a result, also one with no rows.
    async fn columns(&mut self, names: Vec<String>) -> Result<()>;

    async fn row(&mut self, row: Row) -> Result<()>;

    /// When false, rows are counted but not decoded, so a value that nobody reads cannot fail a step.
    fn wants_rows(&self) -> bool {
        true
    }
}

pub struct Discard;

#[async_trait]
impl RowSink for Discard {
    async fn columns(&mut self, _: Vec<String>) -> Result<()> {
        Ok(())
    }

    async fn row(&mut self, _: Row) -> Result<()> {
        Ok(())
    }

    fn wants_rows(&self) -> bool {
        false
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ResultSet {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

/// Keeps every result; only for scripts known to return little.
#[derive(Debug, Default)]
pub struct Collect(pub Vec<ResultSet>);

#[async_trait]
impl RowSink for Collect {
    async fn columns(&mut self, columns: Vec<String>) -> Result<()> {
        self.0.push(ResultSet { columns, rows: Vec::new() });
        Ok(())
    }

    async fn row(&mut self, row: Row) -> Result<()> {
        if let Some(result) = self.0.last_mut() {
            result.rows.push(row);
        }
        Ok(())
    }
}
