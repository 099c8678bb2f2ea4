use std::collections::{BTreeSet, HashSet};

use dpf_model::{Definition, Kind, file::to_toml, name_key};

use super::{Key, Stored, World, get, key_of, world};
use crate::{Result, catalog::Catalog};

/// The whole catalog, or one process with what it needs. The order is by kind and name, which suits git.
pub async fn export(catalog: &Catalog, process: Option<&str>) -> Result<String> {
    let mut db = catalog.db().await?;
    let world = world(&mut db).await?;
    let keys = match process {
        Some(name) => portable_part(&world, key_of(&get(&mut db, Kind::Process, name).await?.definition)),
        None => without_implied_groups(&world),
    };
    Ok(to_toml(keys.iter().filter_map(|key| Some(&world.get(key)?.definition))))
}

/// What moves between environments with `root`. Connections and people belong to each environment.
pub fn portable_part(world: &World, root: Key) -> BTreeSet<Key> {
    let (mut found, mut waiting) = (BTreeSet::new(), vec![root]);
    while let Some(key) = waiting.pop() {
        let Some(stored) = world.get(&key).filter(|_| !matches!(key.0, Kind::Connection | Kind::Recipient)) else {
            continue;
        };
        if found.insert(key) {
            waiting.extend(stored.definition.references().into_iter().map(|to| (to.kind, name_key(&to.name))));
        }
    }
    let tests_one = |stored: &Stored| matches!(&stored.definition, Definition::Test(case) if found.contains(&(Kind::Process, name_key(&case.process))));
    let cases: Vec<Key> = world.iter().filter(|(_, stored)| tests_one(stored)).map(|(key, _)| key.clone()).collect();
    found.extend(cases);
    found
}

fn without_implied_groups(world: &World) -> BTreeSet<Key> {
    let mut with_members = HashSet::new();
    for stored in world.values() {
        if let Definition::Recipient(recipient) = &stored.definition {
            with_members.extend(recipient.groups.iter().map(|group| (Kind::Group, name_key(group))));
        }
    }
    world.keys().filter(|key| !with_members.contains(*key)).cloned().collect()
}
