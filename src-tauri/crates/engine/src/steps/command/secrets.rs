//! `{secret:NAME}` in an argument stands for a variable of this machine, so that no password is in the catalog.

use std::{cmp::Reverse, collections::BTreeMap, ffi::OsStr, sync::LazyLock};

use dpf_model::steps::CommandStep;
use regex::{Captures, Regex};

use crate::text;

const PREFIX: &str = "DPF_SECRET_";
static MENTION: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"\{secret:([A-Za-z0-9_]+)\}"));

pub fn mention(name: &str) -> String {
    format!("{{secret:{name}}}")
}

pub fn variable(name: &str) -> String {
    format!("{PREFIX}{}", name.to_uppercase())
}

/// A variable that no program inherits.
pub(super) fn is_private(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_uppercase();
    ["DPF_PASSWORD_", "DPF_PARAMETER_", PREFIX].iter().any(|prefix| name.starts_with(prefix))
}

/// The values of the secrets that one step mentions, by name. It has no `Debug`, so it cannot reach a log.
pub struct Secrets(BTreeMap<String, String>);

impl Secrets {
    pub fn of(step: &CommandStep) -> Result<Self, String> {
        let read = |found: Captures<'_>| match std::env::var(variable(&found[1])) {
            Ok(value) => Ok((found[1].to_owned(), value)),
            Err(_) => Err(format!("An argument needs the variable {}, which is not set here", variable(&found[1]))),
        };
        let mentions = step.arguments.iter().flat_map(|argument| MENTION.captures_iter(argument));
        mentions.map(read).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn fill(&self, argument: &str) -> String {
        let value = |found: &Captures<'_>| self.0.get(&found[1]).cloned().unwrap_or_default();
        MENTION.replace_all(argument, value).into_owned()
    }

    /// Programs often repeat their arguments.
    pub(super) fn mask(&self, line: &str) -> String {
        let mut pieces: Vec<&str> = self.0.values().flat_map(|value| value.lines()).collect();
        pieces.retain(|piece| !piece.is_empty());
        // One secret may be the start of another.
        pieces.sort_by_key(|piece| Reverse(piece.len()));
        pieces.into_iter().fold(line.to_owned(), |line, piece| line.replace(piece, "***"))
    }
}
