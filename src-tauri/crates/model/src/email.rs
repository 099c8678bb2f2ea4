use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    Kind, Part, Problems,
    definition::{Visit, drop_blank},
    did_you_mean, limits, name_key,
    recipient::check_address,
};

/// What a subject or body may use, and what each means.
pub const TEMPLATE_VARIABLES: &[(&str, &str)] = &[
    ("process", "The process's name"),
    ("run", "The run's number"),
    ("status", "How the run ended, such as failed or warning"),
    ("environment", "The catalog's environment"),
    ("step", "The step that failed or warned"),
    ("error", "That step's error"),
    ("advice", "What to do about it, for a business error"),
    ("started", "When the run started, in UTC"),
    ("ended", "When the run ended, in UTC"),
    ("duration", "How long the run took"),
    ("machine", "Where it ran"),
    ("parameters", "The run's parameters, such as parameters.region"),
    ("steps", "A list of steps, each with name, status, duration, rows and error"),
    ("data_errors", "A list of what checks found, each with error, place, rows and fixed"),
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    #[default]
    Error,
    Warning,
    Success,
}

impl Event {
    /// The catalog's `EMTP_CD`.
    pub fn code(self) -> &'static str {
        match self {
            Self::Error => "ER",
            Self::Warning => "WA",
            Self::Success => "SU",
        }
    }

    pub fn from_code(code: &str) -> Option<Self> {
        [Self::Error, Self::Warning, Self::Success].into_iter().find(|event| event.code() == code)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    To,
    Cc,
    Bcc,
}

impl Field {
    pub const ALL: [Self; 3] = [Self::To, Self::Cc, Self::Bcc];

    pub fn code(self) -> &'static str {
        match self {
            Self::To => "to",
            Self::Cc => "cc",
            Self::Bcc => "bcc",
        }
    }

    pub fn from_code(code: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|field| field.code() == code)
    }
}

/// The To, Cc and Bcc lists of an email or report. Each entry is a group or an address.
pub struct Audience<'a>(pub [&'a mut Vec<String>; 3]);

impl Audience<'_> {
    pub(crate) fn validate(lists: [&[String]; 3], problems: &mut Problems) {
        for (field, list) in Field::ALL.into_iter().zip(lists) {
            for (index, entry) in list.iter().enumerate() {
                let key = format!("{}.{index}", field.code());
                if entry.contains('@') { check_address(problems, &key, entry) } else { problems.name(&key, entry) }
            }
        }
    }

    pub(crate) fn visit_references(self, visit: Visit<'_>) {
        for (field, list) in Field::ALL.into_iter().zip(self.0) {
            for (index, entry) in list.iter_mut().enumerate() {
                let kind = if entry.contains('@') { Kind::Recipient } else { Kind::Group };
                visit(kind, &format!("{}.{index}", field.code()), entry);
            }
        }
    }

    /// Someone named twice keeps the most visible place.
    pub(crate) fn normalize(self) {
        let mut seen = HashSet::new();
        for list in self.0 {
            for entry in list.iter_mut() {
                *entry = if entry.contains('@') { name_key(entry.trim()) } else { entry.trim().to_owned() };
            }
            list.retain(|entry| !entry.is_empty() && seen.insert(name_key(entry)));
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Email {
    pub on: Event,
    /// A template; without one, the standard subject is used.
    pub subject: Option<String>,
    pub body: Option<String>,
    pub to: Vec<String>,
    pub cc: Vec<String>,
    pub bcc: Vec<String>,
}

impl Email {
    pub fn audience(&mut self) -> Audience<'_> {
        Audience([&mut self.to, &mut self.cc, &mut self.bcc])
    }
}

pub(crate) fn check_template(problems: &mut Problems, key: &str, source: Option<&str>, variables: &[(&str, &str)]) {
    let Some(source) = source else { return };
    if source.len() > limits::TEMPLATE_BYTES {
        return problems.add(key, format!("A template can have at most {} kB", limits::TEMPLATE_BYTES >> 10));
    }
    let environment = minijinja::Environment::new();
    let template = match environment.template_from_str(source) {
        Ok(template) => template,
        Err(error) => {
            let detail = error.detail().unwrap_or("syntax error");
            return problems.add(key, format!("The template cannot be read: {detail}"));
        }
    };
    let known = || variables.iter().map(|(name, _)| *name).chain(environment.globals().map(|(name, _)| name));
    let mut used: Vec<String> = template.undeclared_variables(false).into_iter().collect();
    used.sort();
    for name in used.iter().filter(|name| !known().any(|known| known == *name)) {
        problems.add(key, format!("The template uses an unknown variable `{name}`{}", did_you_mean(name, known())));
    }
}

impl Part for Email {
    fn validate(&self, problems: &mut Problems) {
        check_template(problems, "subject", self.subject.as_deref(), TEMPLATE_VARIABLES);
        check_template(problems, "body", self.body.as_deref(), TEMPLATE_VARIABLES);
        Audience::validate([&self.to, &self.cc, &self.bcc], problems);
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        self.audience().visit_references(visit);
    }

    fn normalize(&mut self) {
        drop_blank(&mut self.subject);
        drop_blank(&mut self.body);
        self.audience().normalize();
    }
}
