//! People, groups and who gets what.

pub mod bulk;
pub mod directory;
pub mod export;
pub mod import;
mod lists;
pub mod notifications;
pub mod places;
pub mod replace;
pub(crate) mod search;
pub mod undo;

use std::collections::HashMap;

use dpf_model::{Definition, Kind, Recipient};

use crate::{
    ApiError, Result,
    catalog::{Catalog, Db},
    definitions::{self, Change, Edit, Rejection, store},
};

/// Everyone, by address.
async fn everyone(db: &mut Db) -> Result<HashMap<String, Recipient>> {
    let stored = store::of(Kind::Recipient).load(db, None).await?;
    let people = stored.into_iter().filter_map(|stored| Recipient::try_from(stored.definition).ok());
    Ok(people.map(|person| (person.email.clone(), person)).collect())
}

pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| ApiError::failed(error.to_string()))?
}

fn put(person: Recipient) -> Edit {
    Edit::Put(Definition::Recipient(person))
}

/// `db` is the `begin_edit` transaction in which the edited definitions were read, so no one else's change is lost.
async fn change(catalog: &Catalog, db: &mut Db, edits: Vec<Edit>) -> Result<Vec<Change>> {
    definitions::change_within(catalog, db, edits).await.map_err(Rejection::into_error)
}
