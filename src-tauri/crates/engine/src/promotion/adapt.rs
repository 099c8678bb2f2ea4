//! A definition as it would arrive. What belongs to the target's environment stays as the target has it:
//! the people named on mail, folders, and whether a schedule is paused.

use std::{
    collections::{HashMap, HashSet},
    mem::take,
    path::Path,
};

use dpf_model::{
    Action, Definition, Email, Environment, Group, Kind, Process, name_key,
    report::{Report, ReportEmail},
    schedule::Schedule,
    steps::{CommandStep, FileStep},
};
use indexmap::IndexSet;
use serde::Deserialize;
use specta::Type;

use super::Snapshot;
use crate::definitions::{Stored, key_of};

/// The target's folder for a new step or report that has the folder `from`, or one under it, in the source.
#[derive(Debug, Clone, Deserialize, Type)]
pub struct FolderMove {
    pub from: String,
    pub to: String,
}

pub(super) struct Arrival {
    pub definition: Definition,
    /// Empty groups to create with it.
    pub new_groups: Vec<Definition>,
    /// Folders of the source for which the target has none yet.
    pub new_folders: Vec<String>,
    pub kept: Vec<String>,
    pub warnings: Vec<String>,
    pub obstacles: Vec<String>,
}

pub(super) struct Adapter<'a> {
    target: &'a Snapshot,
    folders: &'a [FolderMove],
    staffed: HashSet<String>,
    /// The target's environment, as a word in a sentence.
    place: &'static str,
}

/// What is found out on the way, once each.
#[derive(Default)]
struct Notes {
    kept: IndexSet<String>,
    warnings: IndexSet<String>,
    new_folders: IndexSet<String>,
    own_people: IndexSet<String>,
    left_out: IndexSet<String>,
}

/// The To, Cc and Bcc of one mail.
type Lists<'a> = [&'a mut Vec<String>; 3];

pub(super) fn name_of(environment: Environment) -> &'static str {
    if environment == Environment::Uat { "UAT" } else { environment.code() }
}

/// The keys of the groups that have an active member.
pub fn staffed_groups<'a>(definitions: impl IntoIterator<Item = &'a Stored>) -> HashSet<String> {
    let groups = definitions.into_iter().filter_map(|stored| match &stored.definition {
        Definition::Recipient(person) if person.active => Some(&person.groups),
        _ => None,
    });
    groups.flatten().map(|group| name_key(group)).collect()
}

fn is_address(entry: &str) -> bool {
    entry.contains('@')
}

fn listed(names: &IndexSet<String>) -> String {
    const SHOWN: usize = 10;
    let shown = names.iter().take(SHOWN).map(String::as_str).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

impl<'a> Adapter<'a> {
    pub fn new(target: &'a Snapshot, folders: &'a [FolderMove]) -> Self {
        Self { target, folders, staffed: staffed_groups(target.world.values()), place: name_of(target.environment) }
    }

    fn existing(&self, kind: Kind, name: &str) -> Option<&'a Definition> {
        self.target.world.get(&(kind, name_key(name))).map(|stored| &stored.definition)
    }

    pub fn adapt(&self, own: &Definition) -> Arrival {
        let (mut definition, mut notes, place) = (own.clone(), Notes::default(), self.place);
        // Saving would adopt these spellings anyway, and they must not show as a difference for ever.
        definition.part_mut().visit_references(&mut |kind, _, name| {
            self.existing(kind, name).inspect(|found| *name = found.name());
        });
        let existing = self.target.world.get(&key_of(own)).map(|stored| stored.definition.clone());
        match &mut definition {
            Definition::Process(process) => self.process(process, existing.and_then(|e| e.try_into().ok()), &mut notes),
            Definition::Report(report) => self.report(report, existing.and_then(|e| e.try_into().ok()), &mut notes),
            Definition::Schedule(own) => self.schedule(own, existing.and_then(|e| e.try_into().ok()), &mut notes),
            _ => {}
        }
        definition.part_mut().normalize();
        if !notes.own_people.is_empty() {
            notes.kept.insert(format!("The people whom {place} names on its mail stay: {}", listed(&notes.own_people)));
        }
        if !notes.left_out.is_empty() {
            notes.kept.insert(format!("These addresses are not added to its mail: {}", listed(&notes.left_out)));
        }

        let (mut new_groups, mut obstacles) = (Vec::new(), Vec::new());
        let named: IndexSet<(Kind, String)> =
            definition.references().into_iter().map(|to| (to.kind, to.name)).collect();
        for (kind, name) in named {
            match (kind, self.existing(kind, &name)) {
                (Kind::Connection, None) => {
                    obstacles.push(format!("There is no connection `{name}` in {place}. Add it there first"));
                }
                (Kind::Group, None) => {
                    notes.warnings.insert(format!("The group `{name}` is new to {place}, and arrives without members"));
                    new_groups.push(Definition::Group(Group { name }));
                }
                (Kind::Group, Some(_)) if !self.staffed.contains(&name_key(&name)) => {
                    notes.warnings.insert(format!("The group `{name}` has no active members in {place}"));
                }
                _ => {}
            }
        }
        let (kept, warnings) = (Vec::from_iter(notes.kept), Vec::from_iter(notes.warnings));
        Arrival { definition, new_groups, new_folders: Vec::from_iter(notes.new_folders), kept, warnings, obstacles }
    }

    fn schedule(&self, schedule: &mut Schedule, existing: Option<Schedule>, notes: &mut Notes) {
        let place = self.place;
        let was_paused = std::mem::replace(&mut schedule.paused, existing.as_ref().is_none_or(|own| own.paused));
        match existing {
            None => notes.warnings.insert(format!("It arrives paused. Resume it in {place} when it should start")),
            Some(own) if !own.paused && own != *schedule => {
                notes.warnings.insert(format!("It is active in {place}, so the change holds at once"))
            }
            Some(own) if own.paused != was_paused => {
                notes.kept.insert(format!("It stays {} in {place}", if own.paused { "paused" } else { "active" }))
            }
            Some(_) => false,
        };
    }

    fn process(&self, process: &mut Process, existing: Option<Process>, notes: &mut Notes) {
        let mut existing = existing.unwrap_or_default();
        if !process.environments.contains(&self.target.environment) {
            notes.warnings.insert(format!("Its `environments` leave out {}, so it will not run there", self.place));
        }
        let renamed = process.renamed_steps(&existing).into_iter().map(|(old, new)| (name_key(old), name_key(new)));
        let mut renamed: HashMap<String, String> = renamed.collect();
        let mut steps = HashMap::new();
        for step in &existing.steps {
            let key = name_key(&step.name);
            steps.insert(renamed.remove(&key).unwrap_or(key), &step.action);
        }
        for step in &mut process.steps {
            match (&mut step.action, steps.get(&name_key(&step.name))) {
                (Action::File(file), Some(Action::File(own))) => self.folders(&step.name, file, Some(own), notes),
                (Action::File(file), _) => self.folders(&step.name, file, None, notes),
                (Action::Command(CommandStep { folder: Some(folder), .. }), own) => {
                    let own = if let Some(Action::Command(own)) = own { own.folder.as_deref() } else { None };
                    self.folder(&format!("The folder of step `{}`", step.name), folder, own, notes);
                }
                _ => {}
            }
        }
        let counterparts = counterparts(&process.emails, take(&mut existing.emails));
        for (email, mut own) in process.emails.iter_mut().zip(counterparts) {
            self.people(email.audience().0, own.as_mut().map(|own| own.audience().0), notes);
        }
    }

    /// Otherwise production would load, and archive, the files that were meant for UAT.
    fn folders(&self, step: &str, file: &mut FileStep, existing: Option<&FileStep>, notes: &mut Notes) {
        let (folder, own) = (file.folder().to_string_lossy(), existing.map(|own| own.folder().to_string_lossy()));
        let mut folder = folder.into_owned();
        self.folder(&format!("The inbox of step `{step}`"), &mut folder, own.as_deref(), notes);
        match existing {
            Some(own) if own.name_pattern() == file.name_pattern() => file.pattern.clone_from(&own.pattern),
            _ if Path::new(&folder) == file.folder() => {}
            _ => file.pattern = Path::new(&folder).join(file.name_pattern()).to_string_lossy().into_owned(),
        }
        if let Some(archive) = &mut file.archive {
            let own = existing.and_then(|own| own.archive.as_deref());
            self.folder(&format!("The archive of step `{step}`"), archive, own, notes);
        }
    }

    fn folder(&self, what: &str, folder: &mut String, existing: Option<&str>, notes: &mut Notes) {
        match existing {
            Some(own) if own != folder => {
                notes.kept.insert(format!("{what} stays {own}"));
                own.clone_into(folder);
            }
            Some(_) => {}
            None => match self.moved(folder) {
                Some(moved) => {
                    notes.kept.insert(format!("{what} is {moved} in {}", self.place));
                    *folder = moved;
                }
                None => drop(notes.new_folders.insert(folder.clone())),
            },
        }
    }

    /// By the move that says the most about it.
    fn moved(&self, folder: &str) -> Option<String> {
        let fitting = self.folders.iter().filter(|one| !one.from.is_empty() && !one.to.trim().is_empty());
        let fitting = fitting.filter_map(|one| Some((one, Path::new(folder).strip_prefix(&one.from).ok()?)));
        let (FolderMove { to, .. }, rest) = fitting.max_by_key(|(one, _)| one.from.len())?;
        Some(match rest.as_os_str().is_empty() {
            true => to.trim().to_owned(),
            false => Path::new(to.trim()).join(rest).to_string_lossy().into_owned(),
        })
    }

    fn report(&self, report: &mut Report, mut existing: Option<Report>, notes: &mut Notes) {
        self.folder("Its folder", &mut report.folder, existing.as_ref().map(|own| own.folder.as_str()), notes);
        self.people(report.audience().0, existing.as_mut().map(|own| own.audience().0), notes);
        let [mut a, mut b, mut c, mut d] = <[Vec<String>; 4]>::default();
        let own_alert = existing.as_mut().map(|own| [&mut own.alert, &mut a, &mut b]);
        self.people([&mut report.alert, &mut c, &mut d], own_alert, notes);

        // The values of another column would send someone a file that was never meant for them.
        let column = |report: &Report| report.split_by.as_deref().map(name_key);
        let own_lists = existing.filter(|own| column(own) == column(report)).map(|own| own.emails).unwrap_or_default();
        let mut incoming: indexmap::IndexMap<String, ReportEmail> =
            take(&mut report.emails).into_iter().map(|email| (email.value.clone(), email)).collect();
        let mut placed = HashSet::new();
        for mut own in own_lists {
            let listed = incoming.get_mut(&own.value).map(take);
            let is_listed = listed.is_some();
            let mut email = ReportEmail { value: own.value.clone(), ..listed.unwrap_or_default() };
            self.people(email.audience().0, Some(own.audience().0), notes);
            placed.insert(own.value);
            let has_people = email.audience().0.iter().any(|list| !list.is_empty());
            report.emails.extend((is_listed || has_people).then_some(email));
        }
        for (_, mut email) in incoming.into_iter().filter(|(value, _)| !placed.contains(value)) {
            self.people(email.audience().0, None, notes);
            report.emails.push(email);
        }
    }

    /// Groups are promoted. A mail that the target has keeps the target's addresses, which its recipient admin
    /// looks after; a new one brings only addresses that the target already knows.
    fn people(&self, mut lists: Lists<'_>, existing: Option<Lists<'_>>, notes: &mut Notes) {
        let addresses = |lists: &Lists<'_>| -> IndexSet<String> {
            lists.iter().flat_map(|list| list.iter()).filter(|entry| is_address(entry)).cloned().collect()
        };
        let (before, had_anyone) = (addresses(&lists), lists.iter().any(|list| !list.is_empty()));
        match existing {
            Some(existing) => lists.iter_mut().zip(existing).for_each(|(list, own)| {
                let groups: IndexSet<String> = take(*list).into_iter().filter(|entry| !is_address(entry)).collect();
                let staying = own.iter().filter(|entry| is_address(entry) || groups.contains(*entry));
                list.extend(staying.chain(&groups).cloned().collect::<IndexSet<_>>());
            }),
            None => lists.iter_mut().for_each(|list| {
                list.retain(|entry| !is_address(entry) || self.existing(Kind::Recipient, entry).is_some());
            }),
        }
        let after = addresses(&lists);
        notes.own_people.extend(after.difference(&before).cloned());
        notes.left_out.extend(before.difference(&after).cloned());
        if had_anyone && lists.iter().all(|list| list.is_empty()) {
            notes.warnings.insert(format!("One of its mail lists has nobody in {}. Add people there", self.place));
        }
    }
}

/// The target's email for each of `emails`. They have no names, so the best likeness within an event wins.
fn counterparts(emails: &[Email], mut existing: Vec<Email>) -> Vec<Option<Email>> {
    let likenesses: [fn(&Email, &Email) -> bool; 4] = [
        |a, b| (&a.subject, &a.body) == (&b.subject, &b.body) && groups(a).eq(groups(b)),
        |a, b| (&a.subject, &a.body) == (&b.subject, &b.body),
        |a, b| a.subject == b.subject,
        |_, _| true,
    ];
    let mut found = vec![None; emails.len()];
    for is_alike in likenesses {
        for (email, slot) in emails.iter().zip(&mut found).filter(|(_, slot)| slot.is_none()) {
            let position = existing.iter().position(|own| own.on == email.on && is_alike(own, email));
            *slot = position.map(|position| existing.remove(position));
        }
    }
    found
}

fn groups(email: &Email) -> impl Iterator<Item = &String> {
    [&email.to, &email.cc, &email.bcc].into_iter().flatten().filter(|entry| !is_address(entry))
}
