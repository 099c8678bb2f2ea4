//! How each promotable definition stands in the target.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use dpf_model::{Definition, Environment, Kind, file::to_toml, name_key};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{
    Snapshot,
    adapt::{Adapter, Arrival, FolderMove},
};
use crate::{
    definitions::{Key, Needs},
    text,
};

/// In the order in which they are listed. The other kinds belong to an environment.
pub const PROMOTABLE: [Kind; 5] = [Kind::Process, Kind::Report, Kind::Schedule, Kind::BusinessError, Kind::Test];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct ObjectId {
    pub kind: Kind,
    pub name: String,
}

impl ObjectId {
    fn of(definition: &Definition) -> Self {
        Self { kind: definition.kind(), name: definition.name() }
    }

    pub fn key(&self) -> Key {
        (self.kind, name_key(&self.name))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    New,
    Changed,
    Same,
    /// A promotion never deletes it.
    OnlyInTarget,
}

impl Standing {
    pub fn is_promotable(self) -> bool {
        matches!(self, Self::New | Self::Changed)
    }
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct ComparedObject {
    pub object: ObjectId,
    pub standing: Standing,
    /// What promoting it would do to the target.
    pub diff: String,
    /// The new and changed objects that go with it.
    pub needs: Vec<ObjectId>,
    /// What stays as the target has it.
    pub kept: Vec<String>,
    /// What someone should see to in the target.
    pub warnings: Vec<String>,
    /// Folders for which a promotion must be told the target's own.
    pub new_folders: Vec<String>,
    /// Why it cannot be promoted yet.
    pub obstacles: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct Comparison {
    pub from: Environment,
    pub to: Environment,
    /// Of both catalogs. A promotion that is given it refuses if either has changed.
    pub fingerprint: String,
    pub objects: Vec<ComparedObject>,
}

pub(super) fn objects(from: &Snapshot, to: &Snapshot, folders: &[FolderMove]) -> Vec<ComparedObject> {
    let (adapter, mut found) = (Adapter::new(to, folders), BTreeMap::new());
    let keys: BTreeSet<&Key> = from.world.keys().chain(to.world.keys()).collect();
    for key in keys.into_iter().filter(|key| PROMOTABLE.contains(&key.0)) {
        let [own, existing] = [from, to].map(|side| side.world.get(key).map(|stored| &stored.definition));
        found.extend(difference(&adapter, own, existing).map(|difference| (key, difference)));
    }

    let promotable: BTreeMap<&Key, ObjectId> = found
        .iter()
        .filter(|(_, difference)| difference.standing.is_promotable())
        .map(|(key, difference)| (*key, difference.object.clone()))
        .collect();
    let needs = Needs::of(&from.world);
    for (key, difference) in found.iter_mut().filter(|(key, _)| !stands_alone(key, from, to)) {
        let others = needs.with(key).into_iter().filter(|other| other != *key);
        difference.needs = others.filter_map(|other| promotable.get(&other).cloned()).collect();
    }

    let mut objects: Vec<ComparedObject> = found.into_values().collect();
    objects.sort_by_key(|difference| PROMOTABLE.iter().position(|kind| *kind == difference.object.kind));
    objects
}

fn difference(
    adapter: &Adapter<'_>,
    own: Option<&Definition>,
    existing: Option<&Definition>,
) -> Option<ComparedObject> {
    let bare = ComparedObject {
        object: ObjectId::of(own.or(existing)?),
        standing: Standing::OnlyInTarget,
        diff: String::new(),
        needs: Vec::new(),
        kept: Vec::new(),
        warnings: Vec::new(),
        new_folders: Vec::new(),
        obstacles: Vec::new(),
    };
    let Some(arrival) = own.map(|own| adapter.adapt(own)) else { return Some(bare) };
    let standing = match existing {
        None => Standing::New,
        Some(existing) if *existing == arrival.definition => Standing::Same,
        Some(_) => Standing::Changed,
    };
    let diff = standing.is_promotable().then(|| text::diff(&to_toml(existing), &to_toml([&arrival.definition])));
    let Arrival { kept, warnings, new_folders, obstacles, .. } = arrival;
    Some(ComparedObject { standing, diff: diff.unwrap_or_default(), kept, warnings, new_folders, obstacles, ..bare })
}

/// Choosing a schedule or a test case does not also promote changes to a process that the target has.
fn stands_alone(key: &Key, from: &Snapshot, to: &Snapshot) -> bool {
    let Some(stored) = from.world.get(key) else { return true };
    matches!(key.0, Kind::Schedule | Kind::Test)
        && stored
            .definition
            .references()
            .iter()
            .all(|named| to.world.contains_key(&(named.kind, name_key(&named.name))))
}
