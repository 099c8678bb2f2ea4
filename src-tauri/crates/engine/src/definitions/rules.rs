//! Rules that take more than one definition to judge.

use std::collections::HashMap;

use dpf_db::Target;
use dpf_model::{
    Action, ConnectionDefinition, Definition, Kind, Process, did_you_mean, find_cycle, limits, name_key,
    password_variable,
};

use super::{Key, Stored, World, change::Draft};
use crate::{catalog::Catalog, run};

pub(super) fn check(catalog: &Catalog, draft: &mut Draft) {
    let mut found = Vec::new();
    for (key, touched) in &draft.touched {
        let mut refuse = |path: &str, message: String| found.push((touched.edit, path.to_owned(), message));
        let Some(stored) = draft.world.get(key) else {
            if let Some(message) = still_used(&draft.world, key) {
                refuse("", message);
            }
            continue;
        };
        stored.definition.problems().into_iter().for_each(|problem| refuse(&problem.path, problem.message));
        check_references(&draft.world, &stored.definition, &mut refuse);
        if let Definition::Test(case) = &stored.definition
            && let Some(Stored { definition: Definition::Process(process), .. }) =
                draft.world.get(&(Kind::Process, name_key(&case.process)))
            && let Err(error) = run::step_named(process, &case.step)
        {
            refuse("step", error.message);
        }
        if let Definition::Connection(connection) = &stored.definition {
            check_connection(catalog, &draft.world, connection, &mut refuse);
        }
    }
    found.into_iter().for_each(|(edit, path, message)| draft.refuse(edit, &path, message));
    if draft.touched.keys().any(|(kind, _)| *kind == Kind::Process) {
        check_process_graph(draft);
    }
}

fn of_kind(world: &World, kind: Kind) -> impl Iterator<Item = &Definition> {
    world.range((kind, String::new())..).take_while(move |(key, _)| key.0 == kind).map(|(_, stored)| &stored.definition)
}

fn still_used(world: &World, deleted: &Key) -> Option<String> {
    const SHOWN: usize = 5;
    if matches!(deleted.0, Kind::Recipient | Kind::Group) {
        return None;
    }
    let uses = |definition: &&Definition| {
        definition.references().iter().any(|reference| (reference.kind, name_key(&reference.name)) == *deleted)
    };
    let users = world.values().map(|stored| &stored.definition).filter(uses);
    let names: Vec<String> = users.take(SHOWN).map(|user| format!("the {} `{}`", user.kind(), user.name())).collect();
    (!names.is_empty()).then(|| format!("The {} `{}` is still used by {}", deleted.0, deleted.1, names.join(", ")))
}

fn check_references(world: &World, definition: &Definition, refuse: &mut impl FnMut(&str, String)) {
    for reference in definition.references() {
        // A recipient is missing only when its address is bad, which is already reported.
        if reference.kind != Kind::Recipient && !world.contains_key(&(reference.kind, name_key(&reference.name))) {
            let names: Vec<String> = of_kind(world, reference.kind).map(Definition::name).collect();
            let hint = did_you_mean(&reference.name, names.iter().map(String::as_str));
            refuse(&reference.path, format!("There is no {} named `{}`{hint}", reference.kind, reference.name));
        }
    }
}

fn check_connection(
    catalog: &Catalog,
    world: &World,
    connection: &ConnectionDefinition,
    refuse: &mut impl FnMut(&str, String),
) {
    let is_catalog = |path: &std::path::Path| matches!(catalog.target(), Target::Sqlite(own) if own.canonicalize().ok() == path.canonicalize().ok());
    match Target::parse(&connection.url) {
        Err(error) if !connection.url.is_empty() => refuse("url", error.to_string()),
        Ok(Target::Sqlite(path)) if path.is_relative() => refuse("url", "Give the file's full path".to_owned()),
        Ok(Target::Sqlite(path)) if is_catalog(&path) => {
            refuse("url", "Use a file other than the catalog: a step's lock on it would block its own log".to_owned());
        }
        _ => {}
    }
    let variable = password_variable(&connection.name);
    let mut others = of_kind(world, Kind::Connection).map(Definition::name).filter(|other| *other != connection.name);
    if let Some(other) = others.find(|other| password_variable(other) == variable) {
        refuse("name", format!("Choose another name: `{other}` already takes its password from {variable}"));
    }
}

/// A process cannot contain or depend on itself, however indirectly.
fn check_process_graph(draft: &mut Draft) {
    let processes: Vec<&Process> = of_kind(&draft.world, Kind::Process)
        .filter_map(|definition| if let Definition::Process(process) = definition { Some(process) } else { None })
        .collect();
    let positions: HashMap<String, usize> =
        processes.iter().enumerate().map(|(index, process)| (name_key(&process.name), index)).collect();
    let position = |name: &String| positions.get(&name_key(name)).copied();
    let nested = |process: &&Process| -> Vec<usize> {
        let steps = process.steps.iter();
        steps
            .filter_map(|step| if let Action::Process(inner) = &step.action { position(&inner.process) } else { None })
            .collect()
    };
    let nesting: Vec<Vec<usize>> = processes.iter().map(nested).collect();
    let mut waits = nesting.clone();
    for (edges, process) in waits.iter_mut().zip(&processes) {
        edges.extend(process.depends_on.iter().filter_map(|dependency| position(&dependency.process)));
    }
    let (chain, message) = if let Some(cycle) = find_cycle(&waits) {
        (cycle, "These processes run or depend on each other in a cycle".to_owned())
    } else if let Some(chain) = too_deep(&nesting) {
        (chain, format!("Processes can nest at most {} deep", limits::PROCESS_NESTING))
    } else {
        return;
    };
    let names: Vec<&str> = chain.iter().map(|index| processes[*index].name.as_str()).collect();
    let culprit = names.windows(2).find_map(|pair| {
        let key = (Kind::Process, name_key(pair[0]));
        let references = draft.world.get(&key)?.definition.references();
        let reference =
            references.into_iter().find(|to| to.kind == Kind::Process && name_key(&to.name) == name_key(pair[1]))?;
        Some((draft.touched.get(&key)?.edit, reference.path))
    });
    let (edit, path) = culprit.unwrap_or_default();
    let message = format!("{message}: {}", names.join(" → "));
    draft.refuse(edit, &path, message);
}

/// A chain longer than the limit, found level by level so that the work stays linear.
fn too_deep(edges: &[Vec<usize>]) -> Option<Vec<usize>> {
    let mut chains: Vec<Option<Vec<usize>>> = (0..edges.len()).map(|node| Some(vec![node])).collect();
    for _ in 0..limits::PROCESS_NESTING {
        let extend = |(node, children): (usize, &Vec<usize>)| {
            let below = children.iter().find_map(|child| chains[*child].as_ref())?;
            Some([&[node], below.as_slice()].concat())
        };
        chains = edges.iter().enumerate().map(extend).collect();
    }
    chains.into_iter().flatten().next()
}
