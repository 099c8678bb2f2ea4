//! A file that several steps load stays where it is until the last of them has had it.

use dpf_db::params;
use dpf_model::{Action, Environment, Process, Step, name_key, steps::FileStep};

use super::{
    inbox::{self, Arrival},
    ledger::Content,
};
use crate::{
    ProcessId, Result,
    catalog::{self, Db},
    steps::StepContext,
};

/// Another step that watches the same folder.
struct Sharer {
    process: ProcessId,
    step_key: String,
    /// For messages.
    name: String,
    matches: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

#[derive(Default)]
pub(super) struct Sharers(Vec<Sharer>);

fn runs_in(process: &Process, step: &Step, environment: Environment) -> bool {
    step.enabled && step.environments.contains(&environment) && process.environments.contains(&environment)
}

/// Two steps with one destination share a ledger, so either may load a file for both.
fn destination(process: &Process, step: &Step, settings: &FileStep) -> [Option<String>; 3] {
    [process.connection_of(step), Some(&settings.table), settings.sheet.as_deref()].map(|name| name.map(name_key))
}

impl Sharers {
    /// None matter to a step that moves no files.
    pub async fn of(context: &mut StepContext<'_>, settings: &FileStep) -> Result<Self> {
        if context.run.is_none() || settings.archive.is_none() {
            return Ok(Self::default());
        }
        let (own, mut db) = (context.process, context.catalog.db().await?);
        let sql = "select p.Process_ID, v.Definition from Process p
                   join Process_Version v on v.Process_ID = p.Process_ID and v.Version = p.Version
                   where p.Is_Deleted = 0 and p.Process_ID <> ?
                     and exists (select 1 from ProcessStep s where s.Process_ID = p.Process_ID and s.Kind = 'file')";
        let mut processes = vec![(own.id, own.process.clone())];
        for (id, json) in db.all::<(ProcessId, String)>(sql, &params![own.id]).await? {
            processes.push((id, serde_json::from_str(&json)?));
        }
        let environment = catalog::environment(&mut db).await?;
        let (own_destination, mut sharers) = (destination(&own.process, context.step, settings), Vec::new());
        for (id, process) in &processes {
            for step in process.steps.iter().filter(|step| runs_in(process, step, environment)) {
                let Action::File(other) = &step.action else { continue };
                let (needs_it, name) = match *id == own.id {
                    true => (step.name != context.step.name, step.name.clone()),
                    false => (
                        destination(process, step, other) != own_destination,
                        format!("{} of {}", step.name, process.name),
                    ),
                };
                if needs_it
                    && other.folder() == settings.folder()
                    && let Ok(matches) = inbox::matcher(other)
                {
                    let (step_key, matches) = (name_key(&step.name), Box::new(matches));
                    sharers.push(Sharer { process: *id, step_key, name, matches });
                }
            }
        }
        Ok(Self(sharers))
    }

    pub fn is_shared(&self, file: &Arrival) -> bool {
        self.0.iter().any(|sharer| (sharer.matches)(&file.name))
    }

    /// One whose pattern matches the file, and which has not had it yet.
    pub async fn still_waiting(&self, db: &mut Db, file: &Arrival, content: &Content) -> Result<Option<&str>> {
        let sql = "select Process_ID, Step_Name from File_Load where File_Name = ? and File_Hash = ?
                   and Status in ('loaded', 'repeat') and Archived_As is null and Reload_By is null";
        let done: Vec<(ProcessId, String)> = db.all(sql, &params![&file.name, &content.hash]).await?;
        let has_had_it = |sharer: &Sharer| {
            done.iter().any(|(process, step)| *process == sharer.process && name_key(step) == sharer.step_key)
        };
        let waiting = self.0.iter().find(|sharer| (sharer.matches)(&file.name) && !has_had_it(sharer));
        Ok(waiting.map(|sharer| sharer.name.as_str()))
    }
}
