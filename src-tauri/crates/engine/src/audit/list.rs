use dpf_db::{from_row, params};
use dpf_model::{Definition, Kind, file::to_toml, name_key};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{AuditId, lineage};
use crate::{
    ApiError, ErrorKind, Result, Timestamp,
    catalog::Db,
    definitions::{self, ChangeKind},
    recipients::search::Conditions,
    text,
};

const MOST_ROWS: u32 = 100_000;
const ENTRY: &str = "Audit_ID, Changed_At, coalesce(Login_Name, User_Name), User_Name, Machine, Kind, Name,
                     Change_Kind, Summary, Stands_For";

#[derive(Debug, Default, Deserialize, Type)]
pub struct AuditFilter {
    pub kind: Option<Kind>,
    /// With `kind`, one definition's history, also under its earlier names.
    pub name: Option<String>,
    /// Words in the name, or in who changed it.
    pub search: String,
    /// Only what was saved together with this entry.
    pub with: Option<AuditId>,
    pub before: Option<AuditId>,
    pub limit: u32,
}

#[derive(Debug, Serialize, Type)]
pub struct AuditEntry {
    pub id: AuditId,
    pub at: Timestamp,
    /// The database login; on SQLite, the user's name on their machine.
    pub by: String,
    pub user: String,
    pub machine: String,
    pub kind: Kind,
    pub name: String,
    pub change: ChangeKind,
    /// The settings and steps that differ.
    pub summary: String,
    /// How many further entries of its edit and kind the list leaves out. `with` shows them.
    pub more: u32,
}

#[derive(Debug, Serialize, Type)]
pub struct AuditDetail {
    pub entry: AuditEntry,
    /// As TOML; `None` where it did not exist.
    pub before: Option<String>,
    pub after: Option<String>,
    pub diff: String,
    /// How many other definitions the same edit changed.
    pub others: u32,
    /// What it is called now; `None` if it no longer exists.
    pub present_name: Option<String>,
    /// Whether the definition is now exactly as it was on either side of this change.
    pub is_as_before: bool,
    pub is_as_after: bool,
}

from_row! {
    struct Row {
        id: AuditId,
        at: Timestamp,
        by: String,
        user: String,
        machine: String,
        kind: String,
        name: String,
        change: ChangeKind,
        summary: String,
        stands_for: u32,
    }
}

impl Row {
    fn into_entry(self, is_folded: bool) -> Result<AuditEntry> {
        let Self { id, at, by, user, machine, kind, name, change, summary, stands_for } = self;
        let more = if is_folded { stands_for.saturating_sub(1) } else { 0 };
        let kind = serde_json::from_value(kind.into())?;
        Ok(AuditEntry { id, at, by, user, machine, kind, name, change, summary, more })
    }
}

/// Newest first.
pub async fn list(db: &mut Db, filter: &AuditFilter) -> Result<Vec<AuditEntry>> {
    let searched = ["Name_Key", "lower(coalesce(Login_Name, User_Name))"];
    let mut conditions = Conditions::search(db.dialect(), &filter.search, &searched);
    let is_folded = conditions.params.is_empty() && filter.name.is_none() && filter.with.is_none();
    match (filter.kind, filter.name.as_deref().map(name_key)) {
        (Some(kind), Some(key)) => {
            let (condition, keys) = lineage::entries_of(db, kind, &key).await?;
            conditions.add(&condition, keys);
        }
        (Some(kind), None) => conditions.add("Kind = ?", params![kind.section()]),
        (None, Some(key)) => conditions.add("Name_Key = ?", params![key]),
        (None, None) => {}
    }
    if is_folded {
        conditions.add("Stands_For > 0", []);
    }
    if let Some(entry) = filter.with {
        conditions.add("Edit_Num = (select a.Edit_Num from Audit_Log a where a.Audit_ID = ?)", params![entry]);
    }
    if let Some(before) = filter.before {
        conditions.add("Audit_ID < ?", params![before]);
    }
    let page = db.dialect().page(0, filter.limit.clamp(1, MOST_ROWS));
    let sql = format!("select {ENTRY} from Audit_Log where {} order by Audit_ID desc {page}", conditions.sql());
    db.all::<Row>(&sql, &conditions.params).await?.into_iter().map(|row| row.into_entry(is_folded)).collect()
}

/// An entry with the definition on each side of it, and as it is now.
pub(super) struct Versions {
    pub entry: AuditEntry,
    pub before: Option<Definition>,
    pub after: Option<Definition>,
    pub present: Option<definitions::Stored>,
}

pub(super) async fn versions(db: &mut Db, id: AuditId) -> Result<Versions> {
    let sql = format!("select {ENTRY}, Before_Definition, After_Definition from Audit_Log where Audit_ID = ?");
    let found: Option<(Row, Option<String>, Option<String>)> = db.first(&sql, &params![id]).await?;
    let (row, before, after) =
        found.ok_or_else(|| ApiError::new(ErrorKind::NotFound, format!("The audit trail has no entry {id}")))?;
    let entry = row.into_entry(false)?;
    let [before, after] = [before, after].map(|json| json.map(|json| entry.kind.from_json(&json)).transpose());
    let key = match entry.change {
        ChangeKind::Deleted => name_key(&entry.name),
        _ => lineage::present_key(db, entry.kind, &name_key(&entry.name), id).await?,
    };
    let present = definitions::find(db, entry.kind, &key).await?;
    Ok(Versions { entry, before: before?, after: after?, present })
}

pub async fn detail(db: &mut Db, id: AuditId) -> Result<AuditDetail> {
    let Versions { entry, before, after, present } = versions(db, id).await?;
    let present = present.map(|stored| stored.definition);
    let (is_as_before, is_as_after) = (present == before, present == after);
    let [before, after] = [before, after].map(|side| side.map(|definition| to_toml([&definition])));
    let diff = text::diff(before.as_deref().unwrap_or_default(), after.as_deref().unwrap_or_default());
    let sql =
        "select count(*) - 1 from Audit_Log where Edit_Num = (select a.Edit_Num from Audit_Log a where a.Audit_ID = ?)";
    let others = db.one(sql, &params![id]).await?;
    let present_name = present.map(|definition| definition.name());
    Ok(AuditDetail { entry, before, after, diff, others, present_name, is_as_before, is_as_after })
}
