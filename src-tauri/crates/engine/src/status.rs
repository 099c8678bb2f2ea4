//! Words that stand the same in the catalog, in JSON and in the window.

/// Declares an enum that is stored as its snake_case code.
macro_rules! stored_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $code:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, specta::Type)]
        pub enum $name { $($(#[$variant_meta])* #[serde(rename = $code)] $variant),* }

        impl $name {
            pub fn code(self) -> &'static str {
                match self { $(Self::$variant => $code),* }
            }
        }

        impl dpf_db::FromValue for $name {
            fn from_value(value: dpf_db::Value) -> dpf_db::Result<Self> {
                match <String as dpf_db::FromValue>::from_value(value)?.as_str() {
                    $($code => Ok(Self::$variant),)*
                    other => Err(dpf_db::DbError::new(dpf_db::ErrorKind::Other, format!("Unknown code `{other}` in the catalog"))),
                }
            }
        }

        impl From<$name> for dpf_db::Param {
            fn from(value: $name) -> Self {
                value.code().into()
            }
        }
    };
}

#[allow(unused_imports, reason = "other modules declare their own codes with it")]
pub(crate) use stored_enum;

stored_enum! {
    /// How a run or a step stands. Only a step is ever `pending` or `skipped`.
    pub enum Status {
        Pending = "pending",
        Running = "running",
        Success = "success",
        Warning = "warning",
        NoWork = "no_work",
        Failed = "failed",
        Cancelled = "cancelled",
        Interrupted = "interrupted",
        Skipped = "skipped",
    }
}

impl Status {
    /// It ran to its end, perhaps with warnings or with nothing to do.
    pub fn is_done(self) -> bool {
        matches!(self, Self::Success | Self::Warning | Self::NoWork)
    }

    pub fn words(self) -> String {
        self.code().replace('_', " ")
    }
}

stored_enum! {
    /// What started a run.
    pub enum Origin {
        Command = "command",
        Window = "window",
        Schedule = "schedule",
        Process = "process",
        Tsql = "tsql",
        /// Made-up history in the demo.
        Sample = "sample",
    }
}

stored_enum! {
    pub enum SkipReason {
        Disabled = "disabled",
        Environment = "environment",
        /// It succeeded in the run that this one resumes.
        DoneBefore = "done_before",
        /// The run was started from another step.
        BeforeStart = "before_start",
        /// A gate before it found no work.
        NoWork = "no_work",
        /// The run ended first. Never stored.
        NotReached = "not_reached",
    }
}

impl SkipReason {
    /// Why the step's own settings keep it from running, if they do.
    pub fn of(step: &dpf_model::Step, environment: dpf_model::Environment) -> Option<Self> {
        (!step.enabled)
            .then_some(Self::Disabled)
            .or((!step.environments.contains(&environment)).then_some(Self::Environment))
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Disabled => "it is disabled",
            Self::Environment => "not for this environment",
            Self::DoneBefore => "done in an earlier run",
            Self::BeforeStart => "the run started from another step",
            Self::NoWork => "there is no work",
            Self::NotReached => "not reached",
        }
    }
}
