//! The one way that definitions change, for a file, a form or an import: all or nothing.

use std::collections::BTreeMap;

use dpf_model::{Definition, Group, Kind, Problem, Recipient, TestCase, file::to_toml, name_key};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{Change, Difference, Key, Stored, World, key_of, rules, store, world};
use crate::{
    ApiError, ErrorKind, Result,
    access::Access,
    audit,
    catalog::{Catalog, Db},
    text,
};

/// The object that a form was opened on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Replaces {
    pub name: String,
    pub version: u32,
}

#[derive(Debug, Clone)]
pub enum Edit {
    /// Creates or overwrites, as a file does.
    Put(Definition),
    /// Creates, or changes and perhaps renames the version that the editor saw.
    Save(Definition, Option<Replaces>),
    /// A recipient or group also leaves its lists; anything else must be unused.
    Delete(Kind, String),
}

#[derive(Debug)]
pub enum Rejection {
    /// Each with the position of the edit that caused it.
    Problems(Vec<(usize, Problem)>),
    Other(ApiError),
}

impl<E: Into<ApiError>> From<E> for Rejection {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

impl Rejection {
    pub fn into_error(self) -> ApiError {
        match self {
            Self::Problems(found) => ApiError::with_problems(found.into_iter().map(|(_, problem)| problem).collect()),
            Self::Other(error) => error,
        }
    }
}

/// What one object was before the edits, under the key that it has after them.
pub(super) struct Touched {
    pub edit: usize,
    pub before: Option<Stored>,
}

pub(super) struct Draft {
    pub world: World,
    pub touched: BTreeMap<Key, Touched>,
    pub problems: Vec<(usize, Problem)>,
}

pub async fn change(catalog: &Catalog, edits: Vec<Edit>, dry_run: bool) -> Result<Vec<Change>, Rejection> {
    let mut db = catalog.begin_edit().await?;
    let changes = draft(catalog, &mut db, edits).await?.write(&mut db, dry_run).await?;
    if dry_run || changes.is_empty() {
        db.rollback().await?
    } else {
        db.commit().await?
    }
    Ok(changes)
}

/// For a caller that has more to write in the same `begin_edit` transaction.
pub async fn change_within(catalog: &Catalog, db: &mut Db, edits: Vec<Edit>) -> Result<Vec<Change>, Rejection> {
    Ok(draft(catalog, db, edits).await?.write(db, false).await?)
}

async fn draft(catalog: &Catalog, db: &mut Db, edits: Vec<Edit>) -> Result<Draft, Rejection> {
    let mut draft = Draft { world: world(db).await?, touched: BTreeMap::new(), problems: Vec::new() };
    for (index, edit) in edits.into_iter().enumerate() {
        match edit {
            Edit::Put(definition) => draft.put(index, definition),
            Edit::Save(definition, replaces) => draft.save(index, definition, replaces)?,
            Edit::Delete(kind, name) => draft.delete(index, kind, &name)?,
        }
    }
    draft.update_test_cases();
    draft.add_implied();
    draft.adopt_spellings();
    rules::check(catalog, &mut draft);
    if !draft.problems.is_empty() {
        draft.problems.sort_by_key(|(edit, _)| *edit);
        return Err(Rejection::Problems(draft.problems));
    }
    Ok(draft)
}

impl Draft {
    pub fn refuse(&mut self, edit: usize, path: &str, message: String) {
        self.problems.push((edit, Problem { path: path.to_owned(), message }));
    }

    fn insert(&mut self, edit: usize, definition: Definition) {
        let key = key_of(&definition);
        let before = self.world.insert(key.clone(), Stored { definition, version: 0 });
        self.touched.entry(key).or_insert(Touched { edit, before });
    }

    fn put(&mut self, edit: usize, mut definition: Definition) {
        definition.part_mut().normalize();
        if self.touched.contains_key(&key_of(&definition)) && !definition.name().is_empty() {
            let message = format!("The {} `{}` is defined twice", definition.kind(), definition.name());
            return self.refuse(edit, name_field(definition.kind()), message);
        }
        self.insert(edit, definition);
    }

    fn save(&mut self, edit: usize, mut definition: Definition, replaces: Option<Replaces>) -> Result<()> {
        definition.part_mut().normalize();
        let (kind, name, key) = (definition.kind(), definition.name(), key_of(&definition));
        let old_key = replaces.as_ref().map(|replaces| (kind, name_key(&replaces.name)));
        if old_key.as_ref() != Some(&key) && self.world.contains_key(&key) {
            self.refuse(edit, name_field(kind), format!("There is already a {kind} named `{name}`"));
            return Ok(());
        }
        if let (Some(replaces), Some(old_key)) = (replaces, old_key) {
            let before = self.world.remove(&old_key);
            if before.as_ref().map(|stored| stored.version) != Some(replaces.version) {
                return Err(conflict(&definition, before.as_ref()));
            }
            self.touched.insert(key, Touched { edit, before });
            self.insert(edit, definition);
            if replaces.name != name {
                self.redirect_references(edit, &old_key, &name);
            }
        } else {
            self.insert(edit, definition);
        }
        Ok(())
    }

    fn delete(&mut self, edit: usize, kind: Kind, name: &str) -> Result<()> {
        let key = (kind, name_key(name));
        let before = self.world.remove(&key).ok_or_else(|| ApiError::not_found(kind, name, ""))?;
        if matches!(kind, Kind::Recipient | Kind::Group) {
            self.redirect_references(edit, &key, "");
        }
        self.touched.entry(key).or_insert(Touched { edit, before: Some(before) });
        Ok(())
    }

    fn redirect_references(&mut self, edit: usize, from: &Key, to: &str) {
        let mut changed = Vec::new();
        // Nothing of its own kind refers to a recipient, and there may be many of them.
        for stored in self.world.iter().filter(|((kind, _), _)| from.0 == Kind::Group || *kind != Kind::Recipient) {
            let (mut definition, mut is_changed) = (stored.1.definition.clone(), false);
            definition.part_mut().visit_references(&mut |kind, _, name| {
                if kind == from.0 && name_key(name) == from.1 {
                    to.clone_into(name);
                    is_changed = true;
                }
            });
            if is_changed {
                definition.part_mut().normalize();
                changed.push(definition);
            }
        }
        changed.into_iter().for_each(|definition| self.insert(edit, definition));
    }

    /// A test case follows its step to a new name, and goes when its process does.
    fn update_test_cases(&mut self) {
        let cases = self.world.iter().filter(|(key, _)| key.0 == Kind::Test && !self.touched.contains_key(*key));
        let cases: Vec<TestCase> = cases.filter_map(|(_, stored)| stored.definition.clone().try_into().ok()).collect();
        for case in cases {
            let key = (Kind::Process, name_key(&case.process));
            let Some(Touched { edit, before: Some(before) }) = self.touched.get(&key) else { continue };
            match (&before.definition, self.world.get(&key).map(|stored| &stored.definition)) {
                (Definition::Process(before), Some(Definition::Process(after))) => {
                    let renamed =
                        after.renamed_steps(before).into_iter().find(|(old, _)| name_key(old) == name_key(&case.step));
                    if let Some(step) = renamed.map(|(_, new)| new.to_owned()) {
                        self.insert(*edit, Definition::Test(TestCase { step, ..case }));
                    }
                }
                _ => drop(self.delete(*edit, Kind::Test, &case.name)),
            }
        }
    }

    /// An address in a list is a recipient, and a group that a recipient names is a group.
    fn add_implied(&mut self) {
        let mut implied = Vec::new();
        for (key, touched) in &self.touched {
            let Some(stored) = self.world.get(key) else { continue };
            for reference in stored.definition.references() {
                let definition = match (key.0, reference.kind) {
                    (_, Kind::Recipient) => {
                        Definition::Recipient(Recipient { email: reference.name, ..Recipient::default() })
                    }
                    (Kind::Recipient, Kind::Group) => Definition::Group(Group { name: reference.name }),
                    _ => continue,
                };
                implied.push((touched.edit, definition));
            }
        }
        for (edit, definition) in implied {
            if !self.world.contains_key(&key_of(&definition)) && definition.problems().is_empty() {
                self.insert(edit, definition);
            }
        }
    }

    /// A reference may be written in any letter case, and is kept in its object's own.
    fn adopt_spellings(&mut self) {
        for key in self.touched.keys() {
            let Some(mut stored) = self.world.remove(key) else { continue };
            stored.definition.part_mut().visit_references(&mut |kind, _, name| {
                if let Some(target) = self.world.get(&(kind, name_key(name))) {
                    *name = target.definition.name();
                }
            });
            self.world.insert(key.clone(), stored);
        }
    }

    async fn write(self, db: &mut Db, dry_run: bool) -> Result<Vec<Change>> {
        let differences: Vec<Difference<'_>> = (self.touched.iter())
            .filter_map(|(key, Touched { before, .. })| {
                Difference::between(key, before.as_ref(), self.world.get(key).map(|stored| &stored.definition))
            })
            .collect();
        if differences.is_empty() {
            return Ok(Vec::new());
        }
        let changes = differences.iter().map(Difference::describe).collect();
        // The database would refuse too, but could not say which definition is the cause.
        let access = Access::of(db).await?;
        if let Some(barred) = differences.iter().filter(|one| !access.has(one.needs())).max_by_key(|one| one.needs())
            && let Err(refusal) = access.require(barred.needs(), &barred.doing())
        {
            // Anyone may see what a change would do.
            return if dry_run { Ok(changes) } else { Err(refusal) };
        }
        for alike in differences.chunk_by(|one, other| one.key.0 == other.key.0) {
            let writes: Vec<_> = alike.iter().filter_map(store::Write::of).collect();
            if !writes.is_empty() {
                store::of(alike[0].key.0).write(db, &writes).await?;
            }
        }
        for Difference { key: (kind, key), .. } in differences.iter().rev().filter(|one| one.after.is_none()) {
            store::of(*kind).delete(db, key).await?;
        }
        if !dry_run {
            audit::record(db, &differences).await?;
        }
        Ok(changes)
    }
}

fn name_field(kind: Kind) -> &'static str {
    match kind {
        Kind::Recipient => "email",
        Kind::BusinessError => "number",
        Kind::Report => "code",
        _ => "name",
    }
}

fn conflict(yours: &Definition, theirs: Option<&Stored>) -> ApiError {
    let subject = format!("The {} `{}`", yours.kind(), yours.name());
    let message = match theirs {
        Some(theirs) => format!(
            "{subject} was changed by someone else after you opened it. Saving yours would do this to theirs:\n{}",
            text::diff(&to_toml([&theirs.definition]), &to_toml([yours]))
        ),
        None => format!("{subject} was deleted or renamed by someone else after you opened it"),
    };
    ApiError::new(ErrorKind::Conflict, message)
}
