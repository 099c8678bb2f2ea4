use std::{collections::HashSet, fmt, path::Path, str::FromStr};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    Email, Kind, Part, Problems, Scalar, Step, StepGraph,
    definition::{Visit, drop_blank, visit_within},
    limits, name_key,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Environment {
    #[default]
    Development,
    Staging,
    Uat,
    Production,
}

impl Environment {
    pub const ALL: [Self; 4] = [Self::Development, Self::Staging, Self::Uat, Self::Production];

    pub fn code(self) -> &'static str {
        match self {
            Self::Development => "development",
            Self::Staging => "staging",
            Self::Uat => "uat",
            Self::Production => "production",
        }
    }

    pub(crate) fn normalize(list: &mut Vec<Self>) {
        list.sort();
        list.dedup();
    }

    pub(crate) fn validate(list: &[Self], problems: &mut Problems) {
        if list.is_empty() {
            problems.add("environments", "Choose at least one environment");
        }
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.code())
    }
}

impl FromStr for Environment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|environment| environment.code().eq_ignore_ascii_case(text))
            .ok_or_else(|| format!("`{text}` is not development, staging, uat or production"))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Dependency {
    pub process: String,
    /// How recent its success must be; without this, any time will do.
    pub within: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Process {
    pub name: String,
    pub description: String,
    /// The default for its steps.
    pub connection: Option<String>,
    pub environments: Vec<Environment>,
    pub depends_on: Vec<Dependency>,
    pub max_parallel: u32,
    /// Defaults that `--set` can replace.
    pub parameters: IndexMap<String, Scalar>,
    #[serde(rename = "step")]
    pub steps: Vec<Step>,
    #[serde(rename = "email")]
    pub emails: Vec<Email>,
}

impl Default for Process {
    fn default() -> Self {
        Self {
            name: String::new(),
            description: String::new(),
            connection: None,
            environments: Environment::ALL.to_vec(),
            depends_on: Vec::new(),
            max_parallel: 4,
            parameters: IndexMap::new(),
            steps: Vec::new(),
            emails: Vec::new(),
        }
    }
}

impl Process {
    pub(crate) fn identity(&self) -> String {
        self.name.clone()
    }

    pub fn step_index(&self, name: &str) -> Option<usize> {
        let key = name_key(name);
        self.steps.iter().position(|step| name_key(&step.name) == key)
    }

    /// The old and new name of each step that seems to have been renamed since `before`:
    /// one name is gone, and a new one does the same thing, or works on the same subject, or has its place.
    pub fn renamed_steps<'a>(&'a self, before: &'a Self) -> Vec<(&'a str, &'a str)> {
        fn only_in<'a>(process: &'a Process, other: &Process) -> Vec<(usize, &'a Step)> {
            let shared: HashSet<String> = other.steps.iter().map(|step| name_key(&step.name)).collect();
            process.steps.iter().enumerate().filter(|(_, step)| !shared.contains(&name_key(&step.name))).collect()
        }
        let mut added = only_in(self, before);
        let rename = |(place, old): (usize, &'a Step)| {
            let is_alike = |new: &Step| new.action.kind() == old.action.kind() && new.subject() == old.subject();
            let index = added.iter().position(|(_, new)| new.action == old.action).or_else(|| {
                added.iter().position(|(own, new)| is_alike(new) && (*own == place || old.subject().is_some()))
            })?;
            Some((old.name.as_str(), added.remove(index).1.name.as_str()))
        };
        only_in(before, self).into_iter().filter_map(rename).collect()
    }

    /// The connection that `step` runs on, if its kind uses one.
    pub fn connection_of<'a>(&'a self, step: &'a Step) -> Option<&'a str> {
        step.connection.as_deref().or(self.connection.as_deref()).filter(|_| step.action.needs_connection())
    }

    fn validate_parameters(&self, problems: &mut Problems) {
        let mut seen = HashSet::new();
        for name in self.parameters.keys() {
            let key = format!("parameters.{name}");
            let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_word {
                problems.add(&key, format!("`{name}` cannot name a parameter: use letters, digits and _"));
            } else if !seen.insert(name_key(name)) {
                problems.add(&key, format!("There are two parameters named `{name}`"));
            }
        }
    }

    fn validate_steps(&self, problems: &mut Problems) {
        if self.steps.len() > limits::STEPS_PER_PROCESS {
            return problems.add("step", format!("A process can have at most {} steps", limits::STEPS_PER_PROCESS));
        }
        let mut seen = HashSet::new();
        problems.each("step", &self.steps, |problems, step| {
            step.validate(problems);
            if !step.name.is_empty() && !seen.insert(name_key(&step.name)) {
                problems.add("name", format!("There are two steps named `{}`", step.name));
            }
            if step.action.needs_connection() && self.connection_of(step).is_none() {
                problems.add("connection", format!("Step `{}` needs a connection, or its process does", step.name));
            }
        });
        StepGraph::validate(&self.steps, problems);
    }
}

impl Part for Process {
    fn validate(&self, problems: &mut Problems) {
        problems.name("name", &self.name);
        Environment::validate(&self.environments, problems);
        if !(1..=limits::PARALLEL_STEPS).contains(&self.max_parallel) {
            problems.add("max_parallel", format!("Choose from 1 to {} steps at a time", limits::PARALLEL_STEPS));
        }
        let mut seen = HashSet::new();
        problems.each("depends_on", &self.depends_on, |problems, dependency| {
            problems.require("process", &dependency.process);
            problems.duration("within", dependency.within.as_deref());
            if !seen.insert(name_key(&dependency.process)) {
                problems.add("process", format!("`{}` is listed twice", dependency.process));
            }
        });
        self.validate_parameters(problems);
        self.validate_steps(problems);
        problems.each("email", &self.emails, |problems, email| email.validate(problems));
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        if let Some(connection) = &mut self.connection {
            visit(Kind::Connection, "connection", connection);
        }
        for (index, dependency) in self.depends_on.iter_mut().enumerate() {
            visit(Kind::Process, &format!("depends_on.{index}.process"), &mut dependency.process);
        }
        for (index, step) in self.steps.iter_mut().enumerate() {
            visit_within(&format!("step.{index}"), step, visit);
        }
        for (index, email) in self.emails.iter_mut().enumerate() {
            visit_within(&format!("email.{index}"), email, visit);
        }
    }

    fn resolve_paths(&mut self, base: &Path) {
        self.steps.iter_mut().for_each(|step| step.resolve_paths(base));
    }

    fn normalize(&mut self) {
        drop_blank(&mut self.connection);
        Environment::normalize(&mut self.environments);
        self.depends_on.iter_mut().for_each(|dependency| drop_blank(&mut dependency.within));
        self.steps.iter_mut().for_each(Part::normalize);
        self.emails.iter_mut().for_each(Part::normalize);
    }
}
