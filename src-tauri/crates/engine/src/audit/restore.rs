use serde::{Deserialize, Serialize};
use specta::Type;

use super::{
    AuditId,
    list::{Versions, versions},
};
use crate::{
    ApiError, ErrorKind, Result,
    catalog::Catalog,
    definitions::{self, Change, Edit, Rejection, Replaces},
};

#[derive(Debug, Deserialize, Type)]
pub struct Restore {
    pub entry: AuditId,
    /// The version from before the entry's change, and not the one that it made. A deletion has only that one.
    pub before: bool,
    pub dry_run: bool,
    /// The `version` of a dry run. It is refused if the definition has changed since.
    pub previewed: Option<u32>,
}

#[derive(Debug, Serialize, Type)]
pub struct Restored {
    pub changes: Vec<Change>,
    /// The version that it replaces; 0 if the definition did not exist.
    pub version: u32,
}

/// An ordinary save of the old version: it is validated, needs the same role, and is recorded in its turn.
pub async fn restore(catalog: &Catalog, request: Restore) -> Result<Restored> {
    let Versions { entry, before, after, present } = versions(&mut *catalog.db().await?, request.entry).await?;
    let subject = format!("the {} `{}`", entry.kind, entry.name);
    let Some(definition) = (if request.before { before } else { after.or(before) }) else {
        return Err(ApiError::invalid(format!(
            "Entry {} created {subject}, so there is no version before it",
            entry.id
        )));
    };
    let version = present.as_ref().map_or(0, |stored| stored.version);
    if request.previewed.is_some_and(|previewed| previewed != version) {
        let message = format!("Someone else changed {subject} while you were looking, so nothing was restored");
        return Err(ApiError::new(ErrorKind::Conflict, message));
    }
    let replaces = present.map(|stored| Replaces { name: stored.definition.name(), version });
    let changing = definitions::change(catalog, vec![Edit::Save(definition, replaces)], request.dry_run);
    let changes = changing.await.map_err(|rejection| match rejection {
        Rejection::Other(error) => error,
        problems => {
            ApiError::invalid(format!("This version of {subject} cannot be restored. {}", problems.into_error()))
        }
    })?;
    Ok(Restored { changes, version })
}
