use std::collections::{BTreeSet, HashMap, HashSet};

use dpf_model::{Definition, Kind, Part, file::to_toml, name_key};

use super::{Key, World, get, key_of, world};
use crate::{Result, catalog::Catalog, health::error_numbers};

/// The whole catalog, or one process with what it needs. The order is by kind and name, which suits git.
/// A process's schedules stay behind: applying a file must never start or stop another environment's runs.
pub async fn export(catalog: &Catalog, process: Option<&str>) -> Result<String> {
    let mut db = catalog.db().await?;
    let world = world(&mut db).await?;
    let keys = match process {
        Some(name) => {
            let root = key_of(&get(&mut db, Kind::Process, name).await?.definition);
            Needs::of(&world).with(&root)
        }
        None => without_implied_groups(&world),
    };
    Ok(to_toml(keys.iter().filter_map(|key| Some(&world.get(key)?.definition))))
}

/// What must move between environments together. Connections and people belong to each environment.
pub struct Needs(HashMap<Key, Vec<Key>>);

impl Needs {
    pub fn of(world: &World) -> Self {
        let mut needs: HashMap<Key, Vec<Key>> = HashMap::new();
        for (key, stored) in world.iter().filter(|(key, _)| key.0 != Kind::Recipient) {
            let named = stored.definition.references().into_iter().map(|to| (to.kind, name_key(&to.name)));
            let raised = raised_numbers(&stored.definition).into_iter().map(|number| (Kind::BusinessError, number));
            let is_portable = |to: &Key| !matches!(to.0, Kind::Connection | Kind::Recipient) && world.contains_key(to);
            needs.entry(key.clone()).or_default().extend(named.chain(raised).filter(is_portable));
            if let Definition::Test(case) = &stored.definition {
                needs.entry((Kind::Process, name_key(&case.process))).or_default().push(key.clone());
            }
        }
        Self(needs)
    }

    /// `root` and all that it needs, however indirectly.
    pub fn with(&self, root: &Key) -> BTreeSet<Key> {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![root]);
        while let Some(key) = waiting.pop() {
            if found.insert(key.clone()) {
                waiting.extend(self.0.get(key).into_iter().flatten());
            }
        }
        found
    }
}

/// Business errors that SQL raises by number, or that a test case expects. Where one is not registered,
/// what should be a warning fails the step.
fn raised_numbers(definition: &Definition) -> Vec<String> {
    let in_sql = |scripts: Vec<&str>| scripts.into_iter().flat_map(error_numbers).map(|n| n.to_string()).collect();
    match definition {
        Definition::Process(process) => in_sql(process.steps.iter().flat_map(|step| step.action.scripts()).collect()),
        Definition::Report(report) => in_sql(report.scripts()),
        Definition::Test(case) => case.error.iter().map(ToString::to_string).collect(),
        _ => Vec::new(),
    }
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
