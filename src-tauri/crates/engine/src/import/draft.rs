//! A process while it is being imported, with what there is to say about it.

use std::sync::LazyLock;

use dpf_db::Dialect;
use dpf_model::{Action, Definition, Kind, Process, Step, schedule::Schedule, steps::CheckStep};
use regex::Regex;

use super::{
    Destination, Fidelity, ImportItem, ImportNote, Presence,
    names::{Names, one_line},
    passwords::{self, Language},
};
use crate::{definitions::key_of, text};

const GUARD: &str = "Unfinished import";
const REASONS_IN_GUARD: usize = 50;
const NOTE_CHARACTERS: usize = 1_000;
static LINE: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(.{1,68})(?: |$)"));

pub(super) struct Draft {
    pub process: Process,
    pub notes: Vec<ImportNote>,
    pub needs: Vec<Definition>,
    pub step_names: Names,
    schedules: Vec<Schedule>,
    dialect: Dialect,
}

impl Draft {
    pub fn new(destination: &mut Destination, name: &str, description: &str) -> Self {
        let description = passwords::remove(description.trim(), Language::Command).0;
        let mut draft = Self {
            process: Process { name: destination.processes.claim(name), description, ..Process::default() },
            notes: Vec::new(),
            needs: Vec::new(),
            step_names: Names::default(),
            schedules: Vec::new(),
            dialect: destination.database.endpoint.target.dialect(),
        };
        if draft.process.name != name {
            draft.note(Fidelity::Exact, None, format!("Its name was `{name}`, which is taken or not allowed here."));
        }
        draft
    }

    pub fn note(&mut self, fidelity: Fidelity, step: Option<&str>, message: impl AsRef<str>) {
        let message = text::shorten(&one_line(message.as_ref()), NOTE_CHARACTERS);
        self.notes.push(ImportNote { fidelity, step: step.map(str::to_owned), message });
    }

    /// Stands in for a step that has no counterpart. It keeps that step's text, and fails.
    pub fn placeholder(&mut self, step: &str, reason: &str, original: &str) -> Action {
        self.note(Fidelity::Unfinished, Some(step), reason);
        let original = passwords::remove(original, Language::Command).0;
        self.failing_check(&format!("Replace this step. It was:\n{original}"), &[reason.to_owned()])
    }

    fn failing_check(&self, comment: &str, reasons: &[String]) -> Action {
        let lines = comment.split(['\r', '\n']).filter(|line| !line.trim().is_empty());
        let comment: String = lines.map(|line| format!("-- {line}\n")).collect();
        let row = |reason: &String| format!("select {} as to_do", self.dialect.text_literal(&one_line(reason)));
        let rows: Vec<String> = reasons.iter().map(row).collect();
        Action::Check(CheckStep { sql: comment + &rows.join("\nunion all\n"), ..CheckStep::default() })
    }

    /// Adds it paused, or says why it cannot be added. `label` is what the notes call it.
    pub fn add_schedule(
        &mut self,
        destination: &mut Destination,
        name: &str,
        label: &str,
        when: Result<Schedule, String>,
    ) {
        let checked = when.and_then(|when| {
            let schedule = Schedule {
                name: destination.schedule_name(name, &self.process.name),
                process: Some(self.process.name.clone()),
                time_zone: destination.zone.name().to_owned(),
                paused: true,
                ..when
            };
            let problem = schedule.checked_timetable().err().into_iter().flatten().next();
            problem.map_or(Ok(schedule), |problem| Err(problem.message))
        });
        match checked {
            Ok(schedule) => self.schedules.push(schedule),
            Err(cause) => self.note(Fidelity::Changed, None, format!("{label} is left out. {cause}.")),
        }
    }

    /// `steps` is how many the original has.
    pub fn finish(mut self, destination: &Destination, steps: usize) -> ImportItem {
        if steps == 0 {
            self.note(Fidelity::Unfinished, None, "It has no steps.");
        }
        if self.process.connection.is_none() {
            self.process.connection = Some(destination.database.name.clone());
        }
        self.drop_what_is_refused();
        self.notes.sort_by_key(|note| std::cmp::Reverse(note.fidelity));
        self.add_guard();

        let in_words = |schedule: &Schedule| Some(schedule.timetable().ok()?.to_string());
        let schedules = self.schedules.iter().filter_map(in_words).collect();
        let (name, process) = (self.process.name.clone(), Definition::Process(self.process));
        let mut own: Vec<_> =
            [process].into_iter().chain(self.schedules.into_iter().map(Definition::Schedule)).collect();
        own.iter_mut().for_each(|definition| definition.part_mut().normalize());
        let is_stored =
            |own: &Definition| destination.world.get(&key_of(own)).is_some_and(|found| found.definition == *own);
        let presence = match destination.find(Kind::Process, &name) {
            None => Presence::New,
            Some(_) if own.iter().all(is_stored) => Presence::Same,
            Some(_) => Presence::Different,
        };
        ImportItem {
            process: name,
            fidelity: self.notes.first().map_or(Fidelity::Exact, |worst| worst.fidelity),
            presence,
            steps: u32::try_from(steps).unwrap_or(u32::MAX),
            schedules,
            notes: self.notes,
            toml: dpf_model::file::to_toml(&own),
            own,
            needs: self.needs,
        }
    }

    /// One job beyond the catalog's limits must not keep the others out.
    fn drop_what_is_refused(&mut self) {
        let Some(problem) = Definition::Process(self.process.clone()).problems().into_iter().next() else { return };
        let number = problem.path.strip_prefix("step.").and_then(|rest| rest.split('.').next()?.parse::<usize>().ok());
        let step = number.and_then(|index| self.process.steps.get(index)).map(|step| step.name.clone());
        let message = format!("{}. A catalog would refuse that, so none of the steps is imported.", problem.message);
        self.note(Fidelity::Unfinished, step.as_deref(), message);
        self.process = Process {
            name: self.process.name.clone(),
            connection: self.process.connection.take(),
            ..Process::default()
        };
    }

    /// A process that would do other work than its original must not do half of it, nor report success.
    fn add_guard(&mut self) {
        let unfinished = self.notes.iter().filter(|note| note.fidelity == Fidelity::Unfinished);
        let reason = |note: &ImportNote| match &note.step {
            Some(step) => format!("{step}: {}", note.message),
            None => note.message.clone(),
        };
        let reasons: Vec<String> = unfinished.take(REASONS_IN_GUARD).map(reason).collect();
        if !reasons.is_empty() {
            // The editor does not wrap lines.
            let list: String =
                reasons.iter().map(|reason| LINE.replace_all(&format!("* {reason}"), "$1\n").into_owned()).collect();
            let comment = format!("This step fails on purpose. Delete it when these are dealt with:\n{list}");
            let action = self.failing_check(&comment, &reasons);
            self.process.steps.insert(0, Step::new(&self.step_names.claim(GUARD), action));
        }
    }
}
