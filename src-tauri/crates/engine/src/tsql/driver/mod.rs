//! A procedure that runs a whole process with no `dpf`. What it could not do as the engine does is refused.

mod batches;
mod call;
mod check;
mod survey;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use dpf_db::Procedure;
use dpf_model::{Action, BusinessError, Process, Step, StepGraph, name_key};
use minijinja::context;
use serde::Serialize;
pub use survey::survey;

use super::spelling::{quote, render, text};
use crate::{ApiError, Result, definitions::Runnable};

/// The longest name that SQL Server takes.
const NAME_CHARACTERS: usize = 128;
/// WAITFOR takes a time of day.
const LONGEST_DELAY_SECONDS: u64 = 86_399;
const BODY_INDENT: &str = "                ";

/// All that generation needs to know, so that writing the script asks no server anything.
#[derive(Debug, Default)]
pub struct Survey {
    pub catalog_key: String,
    pub catalog_database: String,
    /// The process that was asked for, and then those nested in it.
    pub processes: Vec<Runnable>,
    /// By the connection's key. One that T-SQL cannot reach from the catalog is left out.
    pub places: HashMap<String, Place>,
    /// By the connection's key and the name that the step uses.
    pub procedures: HashMap<(String, String), Procedure>,
    pub errors: HashMap<i32, BusinessError>,
}

#[derive(Debug)]
pub struct Place {
    pub database: String,
    pub version: u32,
}

/// Why a step cannot be written, as the end of a sentence about it.
type Refusal = String;

/// Gathers one step's statements.
struct Writer<'a> {
    survey: &'a Survey,
    runnable: &'a Runnable,
    step: &'a Step,
    number: usize,
    /// The step's database, and whether the driver is in it.
    database: &'a str,
    is_home: bool,
    lines: Vec<String>,
    declarations: &'a mut Vec<String>,
}

#[derive(Serialize)]
struct WrittenStep {
    number: usize,
    name: String,
    tries: u32,
    delay: Option<String>,
    critical: bool,
    transaction: bool,
    nested: bool,
    check: Option<check::Logged>,
    body: String,
}

impl Survey {
    /// The drivers of all its processes, or every reason why there can be none.
    pub fn script(&self) -> Result<String> {
        let (mut drivers, mut refusals) = (Vec::new(), Vec::new());
        for runnable in self.processes.iter().rev() {
            drivers.push(self.driver(runnable, &mut refusals)?);
        }
        match self.processes.first().filter(|_| !refusals.is_empty()) {
            Some(asked) => Err(ApiError::invalid(format!(
                "T-SQL alone cannot run `{}`:\n{}",
                asked.process.name,
                refusals.join("\n")
            ))),
            None => Ok(drivers.join("\n")),
        }
    }

    fn place(&self, process: &Process, step: &Step) -> Option<(String, &Place)> {
        let key = name_key(process.connection_of(step)?);
        self.places.get(&key).map(|place| (key, place))
    }

    /// A driver lives beside its first step's data.
    fn home(&self, process: &Process) -> &str {
        let first = process.steps.iter().filter(|step| step.enabled).find_map(|step| self.place(process, step));
        first.map_or(&self.catalog_database, |(_, place)| &place.database)
    }

    fn driver(&self, runnable: &Runnable, refusals: &mut Vec<String>) -> Result<String> {
        let process = &runnable.process;
        let (home, name) = (self.home(process), driver_name(runnable));
        let (mut steps, mut connections) = (Vec::new(), BTreeMap::new());
        let mut declarations: Vec<String> = process.parameters.iter().map(batches::declare_parameter).collect();
        for index in in_order(process).into_iter().filter(|index| process.steps[*index].enabled) {
            let step = &process.steps[index];
            let place = self.place(process, step);
            let database = place.as_ref().map_or(home, |(_, place)| &place.database);
            connections.extend(place.map(|(key, place)| (key, place.version)));
            let writer = Writer {
                survey: self,
                runnable,
                step,
                number: index + 1,
                database,
                is_home: database == home,
                lines: Vec::new(),
                declarations: &mut declarations,
            };
            match writer.write() {
                Ok(written) => steps.push(written),
                Err(reason) => refusals.push(format!("- Step `{}` of `{}` {reason}.", step.name, process.name)),
            }
        }
        let connections: Vec<_> =
            connections.iter().map(|(key, version)| context! { key => text(key), version }).collect();
        let values = context! {
            process => process.name, id => runnable.id, version => runnable.version,
            catalog => quote(&self.catalog_database), catalog_key => self.catalog_key,
            database => quote(home), database_text => text(home),
            name_text => text(&name), stub => text(&format!("create procedure {name} as return 0")), name,
            connections, declarations, steps,
        };
        render("driver", &values)
    }
}

impl Writer<'_> {
    fn say(&mut self, line: impl AsRef<str>) {
        self.lines.push(format!("{BODY_INDENT}{}", line.as_ref()));
    }

    fn write(mut self) -> Result<WrittenStep, Refusal> {
        let (step, process) = (self.step, &self.runnable.process);
        let is_reachable = self.survey.place(process, step).is_some();
        let mut check = None;
        match &step.action {
            Action::Sql(_) | Action::Procedure(_) | Action::Check(_) if !is_reachable => {
                let connection = process.connection_of(step).unwrap_or_default();
                return Err(format!("uses `{connection}`, which does not name a database on the catalog's server"));
            }
            Action::Sql(settings) => self.script(&settings.sql)?,
            Action::Procedure(settings) => self.call(settings)?,
            Action::Check(settings) => check = Some(self.check(settings)?),
            Action::Process(settings) => self.nested(&settings.process)?,
            _ => return Err(format!("is a {} step, which needs dpf", step.action.kind())),
        }
        if step.timeout.is_some() {
            return Err("has a time-out, and T-SQL cannot stop its own statement".to_owned());
        }
        let nested = matches!(step.action, Action::Process(_));
        Ok(WrittenStep {
            number: self.number,
            name: step.name.clone(),
            tries: step.retries + 1,
            delay: delay(step)?,
            critical: step.critical,
            transaction: step.transaction && !nested,
            nested,
            check,
            body: self.lines.join("\n"),
        })
    }

    fn nested(&mut self, name: &str) -> Result<(), Refusal> {
        if self.step.retries > 0 {
            return Err("retries a nested process, and only dpf can resume one without repeating its steps".to_owned());
        }
        let child = self.survey.processes.iter().find(|own| name_key(&own.process.name) == name_key(name));
        let child = child.ok_or_else(|| format!("runs `{name}`, which does not exist"))?;
        self.say(format!("set @dpf_text = {};", text(&self.step.name)));
        self.say(format!(
            "exec {}.{} @dpf_run, @dpf_text;",
            quote(self.survey.home(&child.process)),
            driver_name(child)
        ));
        Ok(())
    }
}

fn driver_name(runnable: &Runnable) -> String {
    let named = format!("spRUN_{}", runnable.process.name);
    let name = if named.encode_utf16().count() > NAME_CHARACTERS { format!("spRUN#{}", runnable.id) } else { named };
    format!("dbo.{}", quote(&name))
}

fn delay(step: &Step) -> Result<Option<String>, Refusal> {
    let delay = step.delay_before_retry();
    match delay.as_secs() {
        _ if delay.is_zero() || step.retries == 0 => Ok(None),
        seconds @ ..=LONGEST_DELAY_SECONDS => {
            let (hours, minutes) = (seconds / 3_600, seconds / 60 % 60);
            Ok(Some(format!("{hours:02}:{minutes:02}:{:02}.{:03}", seconds % 60, delay.subsec_millis())))
        }
        _ => Err("waits a day or more between tries, which WAITFOR cannot".to_owned()),
    }
}

/// The order in which the engine would start the steps, one at a time.
fn in_order(process: &Process) -> Vec<usize> {
    let graph = StepGraph::new(&process.steps);
    let mut waiting_for: Vec<usize> = graph.predecessors.iter().map(Vec::len).collect();
    let mut ready: BTreeSet<usize> = (0..waiting_for.len()).filter(|index| waiting_for[*index] == 0).collect();
    let mut order = Vec::new();
    while let Some(index) = ready.pop_first() {
        order.push(index);
        for next in &graph.successors[index] {
            waiting_for[*next] -= 1;
            ready.extend((waiting_for[*next] == 0).then_some(*next));
        }
    }
    order
}
