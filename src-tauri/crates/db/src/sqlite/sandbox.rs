use async_trait::async_trait;

use super::Sqlite;
use crate::{Result, Sandbox, Scripts};

#[async_trait]
impl Sandbox for Sqlite {
    async fn begin_sandbox(&mut self) -> Result<()> {
        // The hook turns every commit into a rollback, also the one that ends a lone statement.
        self.raw.lock_handle().await?.set_commit_hook(|| false);
        self.begin_step().await
    }

    async fn end_sandbox(&mut self) -> Result<bool> {
        self.rollback_step().await.map(|()| true)
    }
}
