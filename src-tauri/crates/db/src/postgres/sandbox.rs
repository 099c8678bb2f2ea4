use async_trait::async_trait;

use super::Postgres;
use crate::{Connection, Result, Sandbox, Scripts};

/// The two rows make any COMMIT fail, and whatever follows a ROLLBACK is read-only.
const BEGIN: &str = "begin read write;
    create temporary table dpf_sandbox (n int unique deferrable initially deferred);
    insert into dpf_sandbox values (1), (1)";

#[async_trait]
impl Sandbox for Postgres {
    async fn begin_sandbox(&mut self) -> Result<()> {
        // Alone, or the rollback would undo it too.
        self.batch("set default_transaction_read_only = on").await?;
        self.in_step_transaction = true;
        self.batch(BEGIN).await
    }

    async fn check_deferred(&mut self) -> Result<()> {
        self.batch("savepoint dpf_check; delete from pg_temp.dpf_sandbox; set constraints all immediate; rollback to dpf_check").await
    }

    async fn end_sandbox(&mut self) -> Result<bool> {
        self.rollback_step().await.map(|()| true)
    }
}
