use async_trait::async_trait;

use super::Postgres;
use crate::{Connection, DbError, Fate, Result, Sessions, params};

/// A process id alone may have gone to a later session.
const SESSION_ID: &str = "pid || '@' || extract(epoch from backend_start)";
/// Changes when the server restarts or crashes, after which a transaction id may be given out again.
const SERVER_LIFE: &str = "concat(extract(epoch from pg_postmaster_start_time()), '-', \
                           extract(epoch from pg_stat_get_bgwriter_stat_reset_time()))";

crate::from_row! {
    #[derive(Clone)]
    pub(super) struct Session {
        id: String,
        server_life: String,
        pub is_standby: bool,
    }
}

impl Session {
    pub fn ticket(&self, transaction: impl std::fmt::Display) -> String {
        format!("{transaction}/{}", self.server_life)
    }
}

impl Postgres {
    pub(super) async fn session(&mut self) -> Result<Session> {
        if let Some(session) = &self.session {
            return Ok(session.clone());
        }
        let sql = format!(
            "select {SESSION_ID}, {SERVER_LIFE}, pg_is_in_recovery() from pg_stat_get_activity(pg_backend_pid())"
        );
        let session: Session = self.db().one(&sql, &[]).await?;
        Ok(self.session.insert(session).clone())
    }
}

#[async_trait]
impl Sessions for Postgres {
    async fn try_lock(&mut self, name: &str) -> Result<bool> {
        self.db().one("select pg_try_advisory_lock(hashtextextended(?, 0))", &params![name]).await
    }

    async fn unlock(&mut self, name: &str) -> Result<()> {
        self.execute("select pg_advisory_unlock(hashtextextended(?, 0))", &params![name]).await.map(drop)
    }

    async fn session_id(&mut self) -> Result<Option<String>> {
        Ok(Some(self.session().await?.id))
    }

    async fn kill_session(&mut self, id: &str) -> Result<bool> {
        // Not pg_cancel_backend: a procedure can catch a cancel and carry on.
        let sql = format!("select pg_terminate_backend(pid) from pg_stat_activity where {SESSION_ID} = ?");
        Ok(!self.query(&sql, &params![id]).await?.is_empty())
    }

    async fn fate(&mut self, ticket: &str) -> Result<Fate> {
        let parsed = ticket.split_once('/').and_then(|(id, life)| Some((id.parse::<i64>().ok()?, life)));
        let (id, life) = parsed.ok_or_else(|| DbError::invalid(format!("`{ticket}` is not a transaction ticket")))?;
        let same_life = self.session().await?.server_life == life;
        match self.db().one::<Option<String>>("select txid_status(?)", &params![id]).await {
            Ok(status) => Ok(match status.as_deref() {
                Some("committed") if same_life => Fate::Committed,
                Some("aborted") => Fate::RolledBack,
                _ => Fate::Unknown,
            }),
            // The id is "in the future": a crash lost every trace of the transaction.
            Err(error) if error.code.as_deref() == Some("22023") => Ok(Fate::RolledBack),
            Err(error) => Err(error),
        }
    }

    async fn abort(self: Box<Self>) {}
}
