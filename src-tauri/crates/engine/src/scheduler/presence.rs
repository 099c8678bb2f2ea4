//! A scheduler is alive while it holds its lock, never by a time-out.

use dpf_db::{from_row, params};
use serde::Serialize;
use specta::Type;

use crate::{
    ApiError, Result, Timestamp,
    catalog::{Catalog, Handle},
    home,
};

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct LiveScheduler {
        pub machine: String,
        pub user: String,
        pub is_window: bool,
        pub started: Timestamp,
    }
}

#[derive(Default)]
pub(super) struct Presence {
    db: Option<Handle>,
    lock: String,
    is_listed: bool,
}

impl Presence {
    pub fn lock_name(&self) -> &str {
        &self.lock
    }

    /// Makes sure that we hold a lock. Returns true if it is a new one.
    pub async fn hold(&mut self, catalog: &Catalog) -> Result<bool> {
        if let Some(db) = &mut self.db
            && db.one::<i32>("select 1", &[]).await.is_ok()
        {
            return Ok(false);
        }
        *self = Self::default();
        let (mut db, lock) = (catalog.db().await?, catalog.new_lock_name());
        if !db.try_lock(&lock).await? {
            return Err(ApiError::failed("The catalog did not grant the scheduler's lock"));
        }
        *self = Self { db: Some(db), lock, is_listed: false };
        Ok(true)
    }

    /// Shows others that schedules are being fired.
    pub async fn enlist(&mut self, catalog: &Catalog, is_window: bool) -> Result<()> {
        if self.is_listed {
            return Ok(());
        }
        let mut db = catalog.db().await?;
        for lock in db.all::<String>("select Lock_Name from Scheduler", &[]).await? {
            if lock == self.lock || !catalog.is_held(&lock).await? {
                db.execute("delete from Scheduler where Lock_Name = ?", &params![lock]).await?;
            }
        }
        let sql =
            "insert into Scheduler (Lock_Name, Machine, Started_By, Is_Window, Started_At) values (?, ?, ?, ?, ?)";
        db.execute(sql, &params![&self.lock, home::machine_name(), home::user_name(), is_window, catalog.now()])
            .await?;
        self.is_listed = true;
        Ok(())
    }

    /// Leaves the list but keeps the lock, which still answers for reports being built. Says whether it could.
    pub async fn withdraw(&mut self) -> bool {
        let Some(db) = &mut self.db else { return false };
        db.execute("delete from Scheduler where Lock_Name = ?", &params![&self.lock]).await.is_ok()
    }

    pub async fn release(self) {
        if let Some(mut db) = self.db {
            // If this fails, the connection is dropped and takes the lock with it.
            let _ = db.unlock(&self.lock).await;
        }
    }
}

pub async fn alive(catalog: &Catalog) -> Result<Vec<LiveScheduler>> {
    let sql = "select Lock_Name, Machine, Started_By, Is_Window, Started_At from Scheduler order by Started_At";
    let listed: Vec<(String, LiveScheduler)> = catalog.db().await?.all(sql, &[]).await?;
    let mut alive = Vec::new();
    for (lock, scheduler) in listed {
        alive.extend(catalog.is_held(&lock).await?.then_some(scheduler));
    }
    Ok(alive)
}
