use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt};

use super::Postgres;
use crate::{
    Dialect, Result,
    bulk::{BulkTarget, RawRows, Relay},
};

/// The server sends each row alone; passing them on one at a time would cost a system call each.
const CHUNK_BYTES: usize = 128 << 10;

#[async_trait]
impl Relay for Postgres {
    async fn read_raw(&mut self, query: &str) -> Result<Option<RawRows<'_>>> {
        let rows = self.raw.copy_out_raw(&format!("copy ({query}) to stdout (format binary)")).await?;
        let chunks = futures_util::stream::try_unfold(rows.fuse(), async |mut rows| {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES * 2);
            while chunk.len() < CHUNK_BYTES
                && let Some(row) = rows.try_next().await?
            {
                chunk.extend_from_slice(&row);
            }
            Ok((!chunk.is_empty()).then_some((chunk, rows)))
        });
        Ok(Some(chunks.boxed()))
    }

    async fn write_raw(&mut self, target: &BulkTarget, mut rows: RawRows<'_>) -> Result<u64> {
        let (table, columns) = (target.table.quoted(Dialect::Postgres), target.column_list(Dialect::Postgres));
        let mut copy = self.raw.copy_in_raw(&format!("copy {table} ({columns}) from stdin (format binary)")).await?;
        loop {
            match rows.try_next().await {
                Ok(Some(chunk)) => drop(copy.send(chunk).await?),
                Ok(None) => return Ok(copy.finish().await?),
                Err(error) => {
                    // As for any bulk load: the caller rolls back.
                    let _ = copy.finish().await;
                    return Err(error);
                }
            }
        }
    }
}
