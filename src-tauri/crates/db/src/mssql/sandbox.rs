use async_trait::async_trait;

use super::Mssql;
use crate::{Connection, Result, Sandbox, Scripts};

/// Only a loop of COMMITs gets through this many.
const DEPTH: i32 = 30;

#[async_trait]
impl Sandbox for Mssql {
    async fn begin_sandbox(&mut self) -> Result<()> {
        self.batch("create table #dpf_sandbox (n int)").await?;
        self.begin_nested(DEPTH).await?;
        // This row outlives the rollback only if something committed it.
        self.batch("insert into #dpf_sandbox values (1)").await
    }

    async fn end_sandbox(&mut self) -> Result<bool> {
        self.rollback_step().await?;
        Ok(self.db().one::<i64>("select count(*) from #dpf_sandbox", &[]).await? == 0)
    }
}
