//! The explicit choice to load a file a second time.

use std::path::Path;

use dpf_db::params;

use super::{
    inbox,
    input::blocking,
    ledger::{Content, Ledger},
    log::{self, FileLoad},
};
use crate::{ApiError, ErrorKind, Result, catalog::Catalog, connections::Database, home};

/// Puts a copy of the archived file back and takes it out of the ledger. Returns what will happen next, in words.
pub async fn reload(catalog: &Catalog, id: i32) -> Result<String> {
    let found = log::select(&mut *catalog.db().await?, "f.File_Load_ID = ?", &params![id]).await?.pop();
    let file = found.ok_or_else(|| ApiError::new(ErrorKind::NotFound, format!("There is no file number {id}")))?;
    let FileLoad { name, process, folder, .. } = &file;
    let Some(hash) = file.hash.clone() else {
        return Err(ApiError::invalid(format!(
            "{name} was not loaded that time. A run takes it for as long as it is in {folder}"
        )));
    };
    let waiting = Path::new(folder).join(name);
    let archived = file.archived_as.clone().filter(|path| Path::new(path).exists());
    if archived.is_some() && waiting.exists() {
        return Err(ApiError::refused(format!(
            "A file named {name} is already waiting in {folder}. Run {process} first"
        )));
    }

    let mut db = Database::named(catalog, &file.connection).await?.connect().await?;
    let ledger = Ledger::of(&db.table(&file.table).await?.name, db.dialect());
    if ledger.exists(db.as_mut()).await? {
        ledger.forget(db.as_mut(), &Content { size: file.size, hash: hash.clone(), sheet: file.sheet.clone() }).await?;
    }
    db.close().await;
    let mut db = catalog.begin_edit().await?;
    let sql = "update File_Load set Reload_By = ? where File_Name = ? and File_Hash = ? and Table_Name = ? and Connection_Name = ?";
    db.execute(sql, &params![home::user_name(), name, hash, &file.table, &file.connection]).await?;
    db.commit().await?;

    // Last, or a run in between would archive it again as a repeat.
    if let Some(from) = archived {
        let to = waiting.clone();
        blocking(move || inbox::copy(Path::new(&from), &to).map_err(|error| ApiError::file("write", &to, &error)))
            .await?;
    }
    Ok(match waiting.exists() {
        true => format!("The next run of {process} loads {name} again."),
        false => format!(
            "{name} is no longer in the archive. Put it in {folder}, and the next run of {process} loads it again."
        ),
    })
}
