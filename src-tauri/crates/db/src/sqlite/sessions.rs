use std::{
    fs::{self, File, TryLockError},
    io,
    path::PathBuf,
};

use async_trait::async_trait;
use sqlx::Connection as _;

use super::Sqlite;
use crate::{DbError, ErrorKind, Result, Sessions};

impl Sqlite {
    /// SQLite has no named locks, so each is a file in a folder beside the database.
    fn lock_folder(&self) -> PathBuf {
        let mut folder = self.path.clone().into_os_string();
        folder.push("-locks");
        folder.into()
    }

    fn lock_file(&self, name: &str) -> PathBuf {
        self.lock_folder().join(name.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
    }

    fn try_lock_file(&self, name: &str) -> io::Result<Option<File>> {
        fs::create_dir_all(self.lock_folder())?;
        let file = File::options().create(true).truncate(false).write(true).open(self.lock_file(name))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

#[async_trait]
impl Sessions for Sqlite {
    async fn try_lock(&mut self, name: &str) -> Result<bool> {
        let file = self.try_lock_file(name).map_err(|error| {
            DbError::new(ErrorKind::Other, format!("Cannot lock a file in {}: {error}", self.lock_folder().display()))
        })?;
        Ok(file.map(|file| self.locks.insert(name.to_owned(), file)).is_some())
    }

    async fn unlock(&mut self, name: &str) -> Result<()> {
        if let Some(_held) = self.locks.remove(name) {
            // A lock's name is never used again, so a file left behind is only litter.
            let _ = fs::remove_file(self.lock_file(name));
        }
        Ok(())
    }

    async fn session_id(&mut self) -> Result<Option<String>> {
        Ok(None)
    }

    async fn kill_session(&mut self, _: &str) -> Result<bool> {
        Ok(false)
    }

    async fn abort(self: Box<Self>) {
        drop(self.stop);
        let _ = self.raw.close().await;
    }
}
