//! Finds broken and unused definitions. It only reads: no step runs, and no file or table is created.

mod cleanup;
mod commands;
mod databases;
mod folders;
mod mail;
mod needs;
mod parameters;
mod schedules;
mod scripts;
pub mod search;
mod unused;

pub use cleanup::{Unused, clean_up, cleanup_script};
use dpf_model::{Definition, Environment, Kind, Process, Step, name_key, report::Report, schedule::Schedule};
pub(crate) use scripts::numbers as error_numbers;
use serde::Serialize;
use specta::Type;

use crate::{
    Result,
    catalog::{self, Catalog, Db},
    definitions::{self, World},
    run,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Error,
    Warning,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
pub struct Finding {
    pub kind: FindingKind,
    /// The name of the definition.
    pub object: String,
    pub message: String,
    pub object_kind: Kind,
    pub step: Option<String>,
    /// Nothing needs it, so a clean-up may remove it.
    pub unused: bool,
}

impl Finding {
    fn warning(object_kind: Kind, object: &str, message: impl Into<String>) -> Self {
        let (object, message) = (object.to_owned(), message.into());
        Self { kind: FindingKind::Warning, object, message, object_kind, step: None, unused: false }
    }

    fn error(object_kind: Kind, object: &str, message: impl Into<String>) -> Self {
        Self { kind: FindingKind::Error, ..Self::warning(object_kind, object, message) }
    }
}

/// Every definition, and the environment that decides which of them can run.
struct Inventory {
    world: World,
    environment: Environment,
}

/// The definitions of one kind, in name order.
macro_rules! of_kind {
    ($inventory:expr, $kind:ident) => {
        $inventory.all(dpf_model::Kind::$kind).filter_map(|definition| match definition {
            dpf_model::Definition::$kind(inner) => Some(inner),
            _ => None,
        })
    };
}
use of_kind;

impl Inventory {
    async fn read(db: &mut Db) -> Result<Self> {
        Ok(Self { world: definitions::world(db).await?, environment: catalog::environment(db).await? })
    }

    fn all(&self, kind: Kind) -> impl Iterator<Item = &Definition> {
        let from_first = self.world.range((kind, String::new())..);
        from_first.take_while(move |(key, _)| key.0 == kind).map(|(_, stored)| &stored.definition)
    }

    fn find(&self, kind: Kind, name: &str) -> Option<&Definition> {
        self.world.get(&(kind, name_key(name))).map(|stored| &stored.definition)
    }

    fn runs_here(&self, process: &Process) -> bool {
        process.environments.contains(&self.environment)
    }

    fn live_processes(&self) -> impl Iterator<Item = &Process> {
        of_kind!(self, Process).filter(|process| self.runs_here(process))
    }

    /// Each step that a run here would reach, with its process and its position.
    fn live_steps(&self) -> impl Iterator<Item = (&Process, usize, &Step)> {
        let steps = self
            .live_processes()
            .flat_map(|process| process.steps.iter().enumerate().map(move |(index, step)| (process, index, step)));
        steps.filter(|(_, _, step)| step.enabled && step.environments.contains(&self.environment))
    }

    fn live_schedules(&self) -> impl Iterator<Item = &Schedule> {
        of_kind!(self, Schedule).filter(|schedule| !schedule.paused)
    }

    fn reports(&self) -> impl Iterator<Item = &Report> {
        of_kind!(self, Report)
    }
}

/// Errors first, then warnings, then what is unused.
pub async fn check(catalog: &Catalog) -> Result<Vec<Finding>> {
    let inventory = Inventory::read(&mut *catalog.db().await?).await?;
    let (survey, in_folders) = tokio::join!(databases::survey(&inventory), folders::check(&inventory));
    let mut findings = survey.findings;
    findings.extend(in_folders?);
    findings.extend(commands::check(catalog, &inventory)?);
    findings.extend(lost_test_cases(&inventory));

    let mut db = catalog.db().await?;
    findings.extend(mail::check(&mut db, &inventory).await?);
    findings.extend(schedules::check(&mut db, &inventory, catalog.now()).await?);
    findings.extend(unused::find(&mut db, &inventory, &survey.raised, catalog.now()).await?);
    findings.sort_by_cached_key(|found| (found.kind, found.unused, found.object_kind, name_key(&found.object)));
    Ok(findings)
}

fn lost_test_cases(inventory: &Inventory) -> impl Iterator<Item = Finding> {
    of_kind!(inventory, Test).filter_map(|case| {
        let Definition::Process(process) = inventory.find(Kind::Process, &case.process)? else { return None };
        Some(Finding::error(Kind::Test, &case.name, run::step_named(process, &case.step).err()?.message))
    })
}
