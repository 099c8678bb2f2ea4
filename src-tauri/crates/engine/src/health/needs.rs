//! What the steps and report sheets need from each database, and what they create there themselves.

use std::collections::{HashMap, HashSet};

use dpf_db::{Dialect, ObjectName, Target};
use dpf_model::{
    Action, Kind, Process, Scalar, Step, name_key,
    steps::{MergeStep, MirrorStep, Scope, parameter_key},
};
use globset::GlobMatcher;

use super::{
    Finding, Inventory, of_kind,
    parameters::Call,
    scripts::{self, Mention, bare},
};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Need {
    Table {
        name: String,
        columns: Vec<String>,
    },
    /// At least one table of the schema matches.
    Matching {
        schema: Option<String>,
        pattern: String,
    },
    Call(Call),
    Mentioned(Mention),
}

impl Need {
    /// Its schema, unless that is the usual one, and its name or pattern, in lower case.
    fn subject(&self) -> (Option<String>, String) {
        let name = match self {
            Self::Matching { schema, pattern } => return (unusual(schema.as_deref()), pattern.to_lowercase()),
            Self::Table { name, .. } | Self::Mentioned(Mention::Table(name) | Mention::Procedure(name)) => name,
            Self::Call(call) => &call.procedure,
        };
        (ObjectName::parse(name).ok().and_then(|object| unusual(object.schema.as_deref())), bare(name))
    }

    fn is_procedure(&self) -> bool {
        matches!(self, Self::Call(_) | Self::Mentioned(Mention::Procedure(_)))
    }
}

fn unusual(schema: Option<&str>) -> Option<String> {
    schema.map(str::to_lowercase).filter(|schema| !["dbo", "public", "main"].contains(&schema.as_str()))
}

/// The copies that a mirror makes for one of its names or patterns.
struct Mirrored<'a> {
    schema: Option<String>,
    tables: GlobMatcher,
    place: Place<'a>,
}

impl Mirrored<'_> {
    fn holds(&self, schema: Option<&str>, name: &str) -> bool {
        let inside = match (self.schema.as_deref(), schema) {
            // SQLite has no schemas, so there the schema leads the copy's name.
            (Some(own), None) => name.strip_prefix(own).and_then(|rest| rest.strip_prefix('_')),
            (own, wanted) => (own == wanted).then_some(name),
        };
        let overlaps = |name: &str| {
            name.contains(['*', '?']) && glob(name).is_some_and(|glob| glob.is_match(self.tables.glob().glob()))
        };
        inside.is_some_and(|name| self.tables.is_match(name) || overlaps(name))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Step(&'a Process, usize),
    /// A report's code and a sheet's name.
    Sheet(&'a str, &'a str),
}

impl Place<'_> {
    pub fn error(self, message: &str) -> Finding {
        match self {
            Self::Step(process, index) => {
                let step = &process.steps[index].name;
                let finding = Finding::error(Kind::Process, &process.name, format!("Step `{step}`: {message}"));
                Finding { step: Some(step.clone()), ..finding }
            }
            Self::Sheet(code, sheet) => Finding::error(Kind::Report, code, format!("Sheet `{sheet}`: {message}")),
        }
    }

    fn is_surely_after(self, other: Self) -> bool {
        let (Self::Step(own, late), Place::Step(process, early)) = (self, other) else { return false };
        std::ptr::eq(own, process) && late > early && own.steps.iter().all(|step| step.after.is_none())
    }
}

#[derive(Default)]
pub(super) struct Demands<'a> {
    pub needs: Vec<(Place<'a>, Need)>,
    /// By bare name.
    made: HashMap<String, Vec<Place<'a>>>,
    mirrored: Vec<Mirrored<'a>>,
}

pub(super) fn glob(pattern: &str) -> Option<GlobMatcher> {
    crate::steps::tables::table_pattern(&pattern.to_lowercase()).ok()
}

impl<'a> Demands<'a> {
    pub fn note_made(&mut self, place: Place<'a>, names: impl IntoIterator<Item = String>) {
        names.into_iter().for_each(|name| self.made.entry(name).or_default().push(place));
    }

    pub fn makes_anything(&self) -> bool {
        !self.made.is_empty() || !self.mirrored.is_empty()
    }

    /// Whether a step will have created or changed it by the time that `place` runs.
    pub fn is_made_for(&self, place: Place<'a>, need: &Need) -> bool {
        let ((schema, name), in_time) = (need.subject(), |maker: &Place<'a>| !maker.is_surely_after(place));
        let is_created = match need {
            Need::Matching { .. } => glob(&name).is_some_and(|glob| self.made.keys().any(|made| glob.is_match(made))),
            _ => self.made.get(&name).is_some_and(|makers| makers.iter().any(in_time)),
        };
        let is_copy = |copies: &Mirrored<'a>| copies.holds(schema.as_deref(), &name) && in_time(&copies.place);
        is_created || (!need.is_procedure() && self.mirrored.iter().any(is_copy))
    }
}

/// By the key of the name of each connection that something here runs on.
pub(super) fn gather(inventory: &Inventory) -> HashMap<String, Demands<'_>> {
    let dialects = of_kind!(inventory, Connection)
        .filter_map(|connection| Some((name_key(&connection.name), Target::parse(&connection.url).ok()?.dialect())));
    let mut all = Gathered { dialects: dialects.collect(), demands: HashMap::new() };
    let mut handed_to_report: HashMap<String, HashSet<String>> = HashMap::new();
    for (process, index, step) in inventory.live_steps() {
        if let Some(connection) = process.connection_of(step) {
            all.add_step(process, Place::Step(process, index), step, connection);
        } else if let Action::Report(settings) = &step.action {
            let keys = process.parameters.keys().map(|name| parameter_key(name));
            handed_to_report.entry(name_key(&settings.report)).or_default().extend(keys);
        }
    }
    for report in inventory.reports() {
        for sheet in &report.sheets {
            let place = Place::Sheet(&report.code, &sheet.name);
            sheet.sql.iter().for_each(|sql| all.add_script(&report.connection, place, sql));
            if let Some(procedure) = &sheet.procedure {
                let call = Call {
                    procedure: procedure.clone(),
                    named: sheet.parameters.keys().cloned().collect(),
                    values: values(sheet.parameters.iter().chain(&report.parameters)),
                    given_later: handed_to_report.get(&name_key(&report.code)).into_iter().flatten().cloned().collect(),
                    fills_special: false,
                };
                all.on(&report.connection).needs.push((place, Need::Call(call)));
            }
        }
    }
    all.demands
}

fn values<'a>(all: impl Iterator<Item = (&'a String, &'a Scalar)>) -> Vec<(String, String)> {
    all.map(|(name, value)| (parameter_key(name), value.to_string())).collect()
}

fn table<'a>(name: &str, columns: impl IntoIterator<Item = &'a String>) -> Need {
    let columns = columns.into_iter().filter(|column| !column.is_empty()).cloned().collect();
    Need::Table { name: name.to_owned(), columns }
}

struct Gathered<'a> {
    dialects: HashMap<String, Dialect>,
    demands: HashMap<String, Demands<'a>>,
}

impl<'a> Gathered<'a> {
    fn on(&mut self, connection: &str) -> &mut Demands<'a> {
        self.demands.entry(name_key(connection)).or_default()
    }

    fn add_script(&mut self, connection: &str, place: Place<'a>, sql: &str) {
        let dialect = self.dialects.get(&name_key(connection)).copied().unwrap_or(Dialect::Sqlite);
        let demands = self.on(connection);
        demands.note_made(place, scripts::made(sql, dialect));
        demands.needs.extend(scripts::mentions(sql, dialect).into_iter().map(|name| (place, Need::Mentioned(name))));
    }

    fn add_step(&mut self, process: &Process, place: Place<'a>, step: &Step, connection: &str) {
        step.action.scripts().into_iter().for_each(|sql| self.add_script(connection, place, sql));
        let needs = &mut self.on(connection).needs;
        match &step.action {
            Action::Procedure(settings) => {
                let own: Vec<_> =
                    settings.parameters.keys().map(|name| (name, settings.settings(&parameter_key(name)))).collect();
                let given = own.iter().filter_map(|(name, own)| Some((*name, own.value.as_ref()?)));
                let shared = own.iter().filter(|(_, own)| own.scope == Scope::Global);
                let call = Call {
                    procedure: settings.procedure.clone(),
                    named: settings.parameters.keys().cloned().collect(),
                    values: values(given.chain(&process.parameters)),
                    given_later: shared.map(|(name, _)| parameter_key(name)).collect(),
                    fills_special: true,
                };
                needs.push((place, Need::Call(call)));
                needs.extend(settings.filter.iter().map(|filter| (place, table(&filter.table, [&filter.column]))));
            }
            Action::File(settings) => {
                let columns = settings.columns.iter().chain(settings.rename.values()).chain(&settings.keys);
                needs.push((place, table(&settings.table, columns)));
            }
            Action::Mirror(settings) => self.add_mirror(place, settings, connection),
            Action::Merge(settings) => self.add_merge(place, settings, connection),
            Action::Sql(_) | Action::Check(_) | Action::Report(_) | Action::Process(_) | Action::Command(_) => {}
        }
    }

    fn add_matching(&mut self, connection: &str, place: Place<'a>, schema: Option<&String>, patterns: &[String]) {
        let need = |pattern: &String| (place, Need::Matching { schema: schema.cloned(), pattern: pattern.clone() });
        self.on(connection).needs.extend(patterns.iter().map(need));
    }

    fn add_mirror(&mut self, place: Place<'a>, settings: &MirrorStep, connection: &str) {
        if let Some(source) = &settings.source_connection {
            self.add_matching(source, place, settings.source_schema.as_ref(), &settings.tables);
        }
        let copies = |tables| Mirrored { schema: unusual(settings.schema.as_deref()), tables, place };
        self.on(connection).mirrored.extend(settings.tables.iter().filter_map(|name| glob(name)).map(copies));
    }

    fn add_merge(&mut self, place: Place<'a>, settings: &MergeStep, connection: &str) {
        let source = settings.source_connection.as_deref().unwrap_or(connection);
        self.add_matching(source, place, settings.source_schema.as_ref(), &settings.tables);
        self.add_matching(connection, place, settings.schema.as_ref(), &settings.tables);
        let in_both = || settings.keys.iter().chain(settings.window.as_ref().map(|window| &window.column));
        let from = settings.source.iter().map(|name| (place, table(name, in_both().chain(&settings.watermark))));
        self.on(source).needs.extend(from);
        self.on(connection).needs.extend(settings.table.iter().map(|name| (place, table(name, in_both()))));
    }
}
