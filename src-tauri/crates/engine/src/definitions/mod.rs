//! Reading and changing what a catalog defines.

mod apply;
mod change;
mod difference;
mod export;
mod rules;
pub(crate) mod store;

use std::collections::BTreeMap;

pub use apply::{Source, apply};
pub use change::{Edit, Rejection, Replaces, change, change_within};
pub use difference::{Change, ChangeKind, Difference};
use dpf_db::params;
use dpf_model::{Definition, Kind, Process, did_you_mean, name_key};
pub use export::{Needs, export};
use serde::Serialize;
use specta::Type;

use crate::{ApiError, ProcessId, Result, catalog::Db};

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Stored {
    pub definition: Definition,
    pub version: u32,
}

/// A kind, and a name in lower case.
pub type Key = (Kind, String);
/// Every definition in a catalog, in the order of an export.
pub type World = BTreeMap<Key, Stored>;

pub fn key_of(definition: &Definition) -> Key {
    (definition.kind(), name_key(&definition.name()))
}

pub async fn list(db: &mut Db, kind: Kind) -> Result<Vec<Stored>> {
    let mut found = store::of(kind).load(db, None).await?;
    found.sort_by_cached_key(|stored| key_of(&stored.definition));
    Ok(found)
}

pub async fn find(db: &mut Db, kind: Kind, name: &str) -> Result<Option<Stored>> {
    Ok(store::of(kind).load(db, Some(&name_key(name))).await?.pop())
}

pub async fn get(db: &mut Db, kind: Kind, name: &str) -> Result<Stored> {
    match find(db, kind, name).await? {
        Some(stored) => Ok(stored),
        None => {
            let names: Vec<String> = list(db, kind).await?.iter().map(|stored| stored.definition.name()).collect();
            Err(ApiError::not_found(kind, name, &did_you_mean(name, names.iter().map(String::as_str))))
        }
    }
}

pub async fn find_as<T: TryFrom<Definition>>(db: &mut Db, kind: Kind, name: &str) -> Result<Option<T>> {
    Ok(find(db, kind, name).await?.and_then(|stored| stored.definition.try_into().ok()))
}

pub async fn get_as<T: TryFrom<Definition>>(db: &mut Db, kind: Kind, name: &str) -> Result<T> {
    get(db, kind, name).await?.definition.try_into().map_err(|_| ApiError::not_found(kind, name, ""))
}

pub async fn world(db: &mut Db) -> Result<World> {
    let mut world = World::new();
    for kind in Kind::ALL {
        world.extend(
            store::of(*kind).load(db, None).await?.into_iter().map(|stored| (key_of(&stored.definition), stored)),
        );
    }
    Ok(world)
}

/// A process as a runner needs it: without its emails, which the outbox reads for itself.
#[derive(Debug, Clone)]
pub struct Runnable {
    pub id: ProcessId,
    pub version: u32,
    pub process: Process,
}

pub async fn runnable(db: &mut Db, name: &str) -> Result<Runnable> {
    let sql = "select p.Process_ID, p.Version, v.Definition from Process p
               join Process_Version v on v.Process_ID = p.Process_ID and v.Version = p.Version
               where p.Name_Key = ? and p.Is_Deleted = 0";
    match db.first::<(ProcessId, u32, String)>(sql, &params![name_key(name)]).await? {
        Some((id, version, json)) => Ok(Runnable { id, version, process: serde_json::from_str(&json)? }),
        None => Err(unknown_process(db, name).await),
    }
}

/// Also finds a deleted process, whose history remains.
pub async fn process_id(db: &mut Db, name: &str) -> Result<ProcessId> {
    match db.first("select Process_ID from Process where Name_Key = ?", &params![name_key(name)]).await? {
        Some(id) => Ok(id),
        None => Err(unknown_process(db, name).await),
    }
}

/// The definition that a past run ran.
pub async fn process_version(db: &mut Db, id: ProcessId, version: u32) -> Result<Process> {
    let sql = "select Definition from Process_Version where Process_ID = ? and Version = ?";
    Ok(serde_json::from_str(&db.one::<String>(sql, &params![id, version]).await?)?)
}

async fn unknown_process(db: &mut Db, name: &str) -> ApiError {
    let names: Vec<String> = db.all("select Name from Process where Is_Deleted = 0", &[]).await.unwrap_or_default();
    ApiError::not_found(Kind::Process, name, &did_you_mean(name, names.iter().map(String::as_str)))
}
