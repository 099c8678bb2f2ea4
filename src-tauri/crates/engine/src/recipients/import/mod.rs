//! Imports people from a table or from pasted text. Every entry is accounted for.

mod columns;
pub(super) mod group_cell;
mod pasted;
mod rows;
mod source;

use std::collections::{HashMap, HashSet};

pub use columns::ColumnRole;
use dpf_model::{Definition, Group, Part, Recipient, name_key};
use serde::{Deserialize, Serialize};
pub use source::{ImportColumn, ImportLayout, bytes_of, bytes_of_file};
use specta::Type;

use super::{change, everyone, off_thread, put};
use crate::{ApiError, Result, catalog::Catalog, text};

const SHOWN_CHARACTERS: usize = 300;

#[derive(Debug, Clone, Default, Deserialize, Type)]
pub struct ImportOptions {
    /// Everyone in the list joins it.
    pub group: Option<String>,
    /// People also leave the groups that the list does not name for them.
    pub replace_groups: bool,
    /// What each column holds, in place of what is worked out.
    pub columns: Option<Vec<ColumnRole>>,
    pub sheet: Option<String>,
    pub encoding: Option<String>,
    pub dry_run: bool,
}

/// An entry as it was read, before it is judged.
#[derive(Debug, Clone, Default)]
struct Found {
    line: u32,
    written: String,
    name: String,
    address: String,
    groups: Vec<String>,
    active: Option<bool>,
    fault: Option<String>,
    note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum ImportVerdict {
    New,
    Changed,
    Unchanged,
    Duplicate,
    Invalid,
}

#[derive(Debug, Serialize, Type)]
pub struct ImportEntry {
    pub line: u32,
    pub verdict: ImportVerdict,
    pub written: String,
    pub email: String,
    pub name: String,
    pub groups: Vec<String>,
    /// What changes, or what is wrong.
    pub remarks: Vec<String>,
}

#[derive(Debug, Serialize, Type)]
pub struct ImportReport {
    pub entries: Vec<ImportEntry>,
    pub new_groups: Vec<String>,
    pub layout: ImportLayout,
}

/// The name and address in text such as `Payroll <payroll@example.com>`, if it holds just one.
pub(super) fn mailbox(text: &str) -> Option<(String, String)> {
    let [only] = pasted::parse(text).try_into().ok()?;
    (!only.is_loose && !only.address.is_empty()).then_some((only.name, only.address))
}

pub async fn import(catalog: &Catalog, bytes: Vec<u8>, mut options: ImportOptions) -> Result<ImportReport> {
    options.group = options.group.map(|group| group.trim().to_owned()).filter(|group| !group.is_empty());
    if let Some(problem) = options.group.clone().and_then(|name| Definition::Group(Group { name }).problems().pop()) {
        return Err(ApiError::invalid(problem.message).at("group"));
    }
    let names: Vec<String> = catalog.db().await?.all("select Name from Recipient_Group", &[]).await?;
    let mut spellings: HashMap<String, String> = names.into_iter().map(|name| (name_key(&name), name)).collect();
    let (known_groups, given): (HashSet<String>, _) = (spellings.keys().cloned().collect(), options.clone());
    let (mut found, layout) = off_thread(move || source::read(&bytes, &given, &known_groups)).await?;
    if options.replace_groups && !layout.columns.iter().any(|column| column.role == ColumnRole::Groups) {
        return Err(ApiError::invalid("The list has no column of groups, so it cannot replace people's groups"));
    }

    let mut db = if options.dry_run { catalog.db().await? } else { catalog.begin_edit().await? };
    let before = everyone(&mut db).await?;
    let mut new_groups = Vec::new();
    for entry in &mut found {
        entry.groups.extend(options.group.clone());
        entry.fault = entry.fault.take().or_else(|| fault_of(entry, &before));
        for group in entry.groups.iter_mut().filter(|_| entry.fault.is_none()) {
            let spelling = spellings.entry(name_key(group)).or_insert_with(|| {
                new_groups.push(group.clone());
                group.clone()
            });
            group.clone_from(spelling);
        }
    }
    let (entries, changed) = judge(found, &before, options.replace_groups);
    if !options.dry_run {
        change(catalog, &mut db, changed.into_iter().map(put).collect()).await?;
        db.commit().await?;
    }
    Ok(ImportReport { entries, new_groups, layout })
}

impl Found {
    fn person(&self) -> Recipient {
        let mut person = Recipient {
            email: self.address.clone(),
            name: self.name.clone(),
            groups: self.groups.clone(),
            active: true,
        };
        person.normalize();
        person
    }
}

fn fault_of(entry: &Found, known: &HashMap<String, Recipient>) -> Option<String> {
    let person = entry.person();
    if person.email.is_empty() {
        return Some("It has no email address".to_owned());
    }
    let lacks_domain = person.email.rsplit_once('@').is_some_and(|(_, domain)| !domain.contains('.'));
    if lacks_domain && !known.contains_key(&person.email) {
        return Some(format!("`{}` lacks an ending such as .com", text::shorten(&person.email, SHOWN_CHARACTERS)));
    }
    let problem = Definition::Recipient(person).problems().into_iter().next()?;
    Some(text::shorten(&problem.message, SHOWN_CHARACTERS))
}

/// Each entry's verdict, and the people who are new or changed.
fn judge(
    found: Vec<Found>,
    known: &HashMap<String, Recipient>,
    replace_groups: bool,
) -> (Vec<ImportEntry>, Vec<Recipient>) {
    let mut entries: Vec<ImportEntry> = Vec::with_capacity(found.len());
    let mut firsts: HashMap<String, (usize, Recipient, Option<bool>)> = HashMap::new();
    for entry in found {
        let mut person = entry.person();
        let mut remarks = Vec::new();
        let verdict = if let Some(fault) = entry.fault {
            remarks.push(fault);
            person.groups.clear();
            ImportVerdict::Invalid
        } else if let Some((index, first, active)) = firsts.get_mut(&person.email) {
            remarks.push(format!("The address is already on line {}", entries[*index].line));
            // Some lists have a row for each group that a person is in.
            first.groups.extend(person.groups.iter().cloned());
            *active = active.or(entry.active);
            if first.name.is_empty() {
                first.name.clone_from(&person.name);
            } else if !person.name.is_empty() && person.name != first.name {
                remarks.push(format!("The name stays {}", first.name));
            }
            ImportVerdict::Duplicate
        } else {
            firsts.insert(person.email.clone(), (entries.len(), person.clone(), entry.active));
            ImportVerdict::New
        };
        remarks.extend(entry.note);
        let [written, email, name] =
            [&entry.written, &person.email, &person.name].map(|text| text::shorten(text, SHOWN_CHARACTERS));
        entries.push(ImportEntry { line: entry.line, verdict, written, email, name, groups: person.groups, remarks });
    }

    let mut changed = Vec::new();
    for (index, mut person, active) in firsts.into_values() {
        let (entry, old) = (&mut entries[index], known.get(&person.email));
        person.active = active.or(old.map(|old| old.active)).unwrap_or(true);
        if let Some(old) = old {
            person.name = if person.name.is_empty() { old.name.clone() } else { person.name };
            person.groups.extend(old.groups.iter().filter(|_| !replace_groups).cloned());
        }
        person.normalize();
        if let Some(old) = old {
            entry.verdict = if *old == person { ImportVerdict::Unchanged } else { ImportVerdict::Changed };
            entry.remarks.splice(..0, differences(old, &person));
        }
        if !person.active && old.is_none_or(|old| !old.active) {
            entry.remarks.push("Inactive, so gets no mail".to_owned());
        }
        (entry.name, entry.groups) = (person.name.clone(), person.groups.clone());
        changed.extend((entry.verdict != ImportVerdict::Unchanged).then_some(person));
    }
    (entries, changed)
}

fn differences(old: &Recipient, new: &Recipient) -> Vec<String> {
    let mut said = Vec::new();
    if old.name != new.name {
        said.push(if old.name.is_empty() { "Gets a name".to_owned() } else { format!("Was named {}", old.name) });
    }
    for (verb, from, without) in [("Joins", new, old), ("Leaves", old, new)] {
        let kept: HashSet<&String> = without.groups.iter().collect();
        let groups: Vec<&str> = from.groups.iter().filter(|group| !kept.contains(group)).map(String::as_str).collect();
        said.extend((!groups.is_empty()).then(|| format!("{verb} {}", groups.join(", "))));
    }
    if old.active != new.active {
        said.push(if new.active { "Becomes active" } else { "Becomes inactive" }.to_owned());
    }
    said
}
