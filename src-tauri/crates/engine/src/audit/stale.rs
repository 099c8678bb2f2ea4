//! What to do about a save that someone else's came before. The audit trail has the version that both began from.

use dpf_db::params;
use dpf_model::{Definition, file::to_toml, name_key};
use serde::Serialize;
use serde_json::Value;
use specta::Type;

use super::{
    AuditEntry, AuditFilter, AuditId, list,
    list::{Versions, versions},
    merge::merge,
};
use crate::{
    ApiError, Result,
    catalog::Db,
    definitions::{self, Replaces},
    text,
};

const ENTRIES_SHOWN: u32 = 20;

#[derive(Debug, Serialize, Type)]
pub struct MergedSave {
    /// The changes since the editor opened it, newest first.
    pub entries: Vec<AuditEntry>,
    /// What those did.
    pub their_diff: String,
    /// Both changes together, to be saved with `replaces`, which is `None` once it has been deleted.
    pub definition: Definition,
    pub replaces: Option<Replaces>,
    /// What that save would do.
    pub diff: String,
    /// The settings that both changed differently, where `definition` has the editor's value.
    pub clashes: Vec<String>,
}

pub async fn merge_stale(db: &mut Db, mut mine: Definition, opened: Option<Replaces>) -> Result<MergedSave> {
    let opened = opened.ok_or_else(|| ApiError::invalid("A new definition has nothing to be merged with"))?;
    mine.part_mut().normalize();
    let (kind, key) = (mine.kind(), name_key(&opened.name));
    let sql = "select max(Audit_ID) from Audit_Log where Kind = ? and Before_Version = ?
               and (Old_Name_Key = ? or (Name_Key = ? and Old_Name_Key is null))";
    let first: Option<AuditId> = db.one(sql, &params![kind.section(), opened.version, &key, &key]).await?;
    // After a change by direct SQL there is no entry, and so every difference counts as a clash.
    let (base, theirs, name) = match first {
        Some(id) => {
            let Versions { entry, before, present, .. } = versions(db, id).await?;
            (before, present, entry.name)
        }
        None => (None, definitions::find(db, kind, &key).await?, opened.name),
    };
    let replaces = theirs.as_ref().map(|stored| Replaces { name: stored.definition.name(), version: stored.version });
    let name = Some(replaces.as_ref().map_or(name, |replaces| replaces.name.clone()));
    let filter = AuditFilter { kind: Some(kind), name, limit: ENTRIES_SHOWN, ..AuditFilter::default() };
    let mut entries = list(db, &filter).await?;
    entries.retain(|entry| first.is_some_and(|first| entry.id >= first));

    let theirs = theirs.map(|stored| stored.definition);
    let (mut definition, clashes) = match &theirs {
        Some(theirs) => {
            let base = base.as_ref().map_or(Value::Null, Definition::to_json);
            let (merged, clashes) = merge(&base, &mine.to_json(), &theirs.to_json());
            (kind.from_json(&merged.to_string())?, clashes)
        }
        None => (mine, Vec::new()),
    };
    definition.part_mut().normalize();
    let [base, theirs] = [base, theirs].map(|side| to_toml(&side));
    let (their_diff, diff) = (text::diff(&base, &theirs), text::diff(&theirs, &to_toml([&definition])));
    Ok(MergedSave { entries, their_diff, definition, replaces, diff, clashes })
}
