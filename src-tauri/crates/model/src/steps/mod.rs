//! A step: what every kind shares, and the list of kinds. Each kind's settings are in a file of their own.

mod check;
mod command;
pub mod file;
pub mod merge;
pub mod mirror;
mod nested;
mod procedure;
mod report;
mod sql;

use std::{path::Path, time::Duration};

pub use check::CheckStep;
pub use command::CommandStep;
pub use file::FileStep;
pub use merge::MergeStep;
pub use mirror::MirrorStep;
pub use nested::ProcessStep;
pub use procedure::{Argument, ArgumentSettings, Filter, FilterStrategy, ProcedureStep, Scope, parameter_key};
pub use report::ReportStep;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;
pub use sql::SqlStep;

use crate::{
    Environment, Kind, Part, Problems,
    definition::{Visit, drop_blank},
    file::DecodeError,
    limits, parse_duration,
};

macro_rules! step_kinds {
    ($($variant:ident($type:ty) = $kind:literal, connection: $connection:literal;)*) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
        #[serde(tag = "kind", rename_all = "snake_case")]
        #[allow(clippy::large_enum_variant, reason = "boxing would only complicate every match")]
        pub enum Action { $($variant($type)),* }

        impl Action {
            /// One of each kind, with its defaults.
            pub fn blanks() -> Vec<Self> {
                vec![$(Self::$variant(<$type>::default())),*]
            }

            pub fn kind(&self) -> &'static str {
                match self { $(Self::$variant(_) => $kind),* }
            }

            pub fn scripts(&self) -> Vec<&str> {
                self.part().scripts()
            }

            pub fn needs_connection(&self) -> bool {
                match self { $(Self::$variant(_) => $connection),* }
            }

            /// Serde forgets where in a tagged enum an error was; reading the kind's own type finds it again.
            pub(crate) fn diagnose(kind: &str, settings: &serde_json::Value) -> Option<DecodeError> {
                match kind {
                    $($kind => serde_path_to_error::deserialize::<_, $type>(settings).err(),)*
                    _ => None,
                }
            }

            fn part(&self) -> &dyn Part {
                match self { $(Self::$variant(inner) => inner),* }
            }

            fn part_mut(&mut self) -> &mut dyn Part {
                match self { $(Self::$variant(inner) => inner),* }
            }
        }
    };
}

step_kinds! {
    Sql(SqlStep) = "sql", connection: true;
    Procedure(ProcedureStep) = "procedure", connection: true;
    Check(CheckStep) = "check", connection: true;
    File(FileStep) = "file", connection: true;
    Mirror(MirrorStep) = "mirror", connection: true;
    Merge(MergeStep) = "merge", connection: true;
    Report(ReportStep) = "report", connection: false;
    Process(ProcessStep) = "process", connection: false;
    Command(CommandStep) = "command", connection: false;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Step {
    #[serde(default)]
    pub name: String,
    #[serde(flatten)]
    pub action: Action,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub connection: Option<String>,
    /// The steps that it waits for. Without a list it waits for the previous one.
    #[serde(default)]
    pub after: Option<Vec<String>>,
    #[serde(default = "yes")]
    pub enabled: bool,
    /// False turns its failure into a warning for the run.
    #[serde(default = "yes")]
    pub critical: bool,
    #[serde(default = "yes")]
    pub transaction: bool,
    #[serde(default)]
    pub timeout: Option<String>,
    #[serde(default)]
    pub retries: u32,
    #[serde(default)]
    pub retry_delay: Option<String>,
    #[serde(default = "everywhere")]
    pub environments: Vec<Environment>,
}

fn yes() -> bool {
    true
}

fn everywhere() -> Vec<Environment> {
    Environment::ALL.to_vec()
}

impl Step {
    pub fn new(name: &str, action: Action) -> Self {
        Self {
            name: name.to_owned(),
            action,
            description: String::new(),
            connection: None,
            after: None,
            enabled: true,
            critical: true,
            transaction: true,
            timeout: None,
            retries: 0,
            retry_delay: None,
            environments: everywhere(),
        }
    }

    pub fn time_limit(&self) -> Option<Duration> {
        self.timeout.as_deref().and_then(parse_duration)
    }

    pub fn delay_before_retry(&self) -> Duration {
        self.retry_delay.as_deref().and_then(parse_duration).unwrap_or_default()
    }
}

impl Part for Step {
    fn validate(&self, problems: &mut Problems) {
        problems.name("name", &self.name);
        problems.duration("timeout", self.timeout.as_deref());
        if self.time_limit().is_some_and(|limit| limit.is_zero()) {
            problems.add("timeout", "A time-out must be longer than zero. Leave it out for no limit");
        }
        problems.duration("retry_delay", self.retry_delay.as_deref());
        if self.retries > limits::RETRIES {
            problems.add("retries", format!("A step can be retried at most {} times", limits::RETRIES));
        }
        Environment::validate(&self.environments, problems);
        self.action.part().validate(problems);
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        if let Some(connection) = &mut self.connection {
            visit(Kind::Connection, "connection", connection);
        }
        self.action.part_mut().visit_references(visit);
    }

    fn resolve_paths(&mut self, base: &Path) {
        self.action.part_mut().resolve_paths(base);
    }

    fn normalize(&mut self) {
        [&mut self.connection, &mut self.timeout, &mut self.retry_delay].into_iter().for_each(drop_blank);
        Environment::normalize(&mut self.environments);
        self.action.part_mut().normalize();
    }

    fn subject(&self) -> Option<&str> {
        self.action.part().subject()
    }
}
