use dpf_db::{Dialect, params};
use dpf_model::name_key;
use serde_json::Value;

use crate::{
    Result,
    catalog::{Db, Table},
    definitions::Difference,
    home, text,
};

const COLUMNS: &[&str] = &[
    "User_Name",
    "Machine",
    "Edit_Num",
    "Kind",
    "Name",
    "Name_Key",
    "Old_Name_Key",
    "Change_Kind",
    "Summary",
    "Before_Version",
    "Before_Definition",
    "After_Definition",
    "Stands_For",
];
/// With more changes of one kind than this, an edit is listed as one row, so that an import buries nothing.
const LISTED_SINGLY: usize = 25;
/// Half the column, which SQL Server measures in UTF-16 units.
const SUMMARY_CHARACTERS: usize = 140;

/// Belongs in the `begin_edit` transaction that makes the changes, which are in the order of their kinds.
pub async fn record(db: &mut Db, differences: &[Difference<'_>]) -> Result<()> {
    let edit: i64 = db.one("select Stamp from Change_Counter", &[]).await?;
    let (user, machine) = (home::user_name(), home::machine_name());
    let mut rows = Vec::with_capacity(differences.len() * COLUMNS.len());
    for alike in differences.chunk_by(|one, other| one.key.0 == other.key.0) {
        for (index, difference) in alike.iter().enumerate() {
            let Difference { key: (kind, key), before, after, .. } = difference;
            let old_key = before.map(|stored| name_key(&stored.definition.name())).filter(|old| old != key);
            let (old, new) = (before.map(|stored| stored.definition.to_json()), after.map(|new| new.to_json()));
            let stands_for = match (alike.len() > LISTED_SINGLY, index) {
                (false, _) => 1,
                (true, 0) => alike.len(),
                (true, _) => 0,
            };
            rows.extend(params![
                &user,
                &machine,
                edit,
                kind.section(),
                difference.name(),
                key,
                old_key,
                difference.change,
                old.as_ref().zip(new.as_ref()).map(|(old, new)| summary(old, new)).unwrap_or_default(),
                before.map(|stored| stored.version),
                old.map(|json| json.to_string()),
                new.map(|json| json.to_string()),
                stands_for
            ]);
        }
    }
    // SQLite cannot insert into a view, and has no roles to keep out of the table.
    let name = if db.dialect() == Dialect::Sqlite { "Audit_Log" } else { "Audit_Inlet" };
    Ok(db.insert_all(&Table { name, columns: COLUMNS }, &rows).await?)
}

/// The settings that differ, such as "description, step load_orders".
fn summary(before: &Value, after: &Value) -> String {
    let mut parts = Vec::new();
    for (key, new) in after.as_object().into_iter().flatten().filter(|(key, new)| before[key] != **new) {
        let (old, new) = (by_name(&before[key]), by_name(new));
        let changed = new.iter().filter(|(name, item)| old.get(*name) != Some(item)).map(|(name, _)| name);
        let names = changed.chain(old.keys().filter(|name| !new.contains_key(*name)));
        let items: Vec<String> = names.map(|name| format!("{key} {name}")).collect();
        parts.extend(if items.is_empty() { vec![key.clone()] } else { items });
    }
    text::shorten(&parts.join(", "), SUMMARY_CHARACTERS)
}

fn by_name(list: &Value) -> indexmap::IndexMap<&str, &Value> {
    list.as_array().into_iter().flatten().filter_map(|item| Some((item["name"].as_str()?, item))).collect()
}
