use std::time::Duration;

use async_trait::async_trait;

use super::Mssql;
use crate::{Connection, DbError, Result, Sessions, params};

const TRY_LOCK: &str = "declare @result int; \
    exec @result = sp_getapplock @Resource = ?, @LockMode = 'Exclusive', @LockOwner = 'Session', @LockTimeout = 0; \
    select @result";
/// Babelfish never answers a cancel.
const CANCEL_WAIT: Duration = Duration::from_millis(500);

#[async_trait]
impl Sessions for Mssql {
    async fn try_lock(&mut self, name: &str) -> Result<bool> {
        // A lock that is taken gives -1 on SQL Server and -999 on Babelfish.
        Ok(self.db().one::<i32>(TRY_LOCK, &params![name]).await? >= 0)
    }

    async fn unlock(&mut self, name: &str) -> Result<()> {
        self.execute("exec sp_releaseapplock @Resource = ?, @LockOwner = 'Session'", &params![name]).await.map(drop)
    }

    /// The id is also the name of a lock that the session holds: seeing other sessions would need server rights.
    async fn session_id(&mut self) -> Result<Option<String>> {
        if self.session_id.is_none() {
            let (spid, unique): (i32, String) = self.db().one("select @@spid, newid()", &[]).await?;
            let id = format!("dpf-session:{unique}:{spid}");
            self.session_id = self.try_lock(&id).await?.then_some(id);
        }
        Ok(self.session_id.clone())
    }

    async fn kill_session(&mut self, id: &str) -> Result<bool> {
        if self.try_lock(id).await? {
            return self.unlock(id).await.map(|()| false);
        }
        let spid = id.rsplit(':').next().and_then(|spid| spid.parse::<u32>().ok());
        let spid = spid.ok_or_else(|| DbError::invalid(format!("`{id}` is not a session's id")))?;
        self.batch(&format!("kill {spid}")).await.map(|()| true)
    }

    async fn abort(mut self: Box<Self>) {
        let _ = tokio::time::timeout(CANCEL_WAIT, self.client.cancel_query()).await;
    }
}
