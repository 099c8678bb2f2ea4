//! `$(NAME)` and `$(ESCAPE_x(NAME))`, which SQL Agent fills in just before a step runs.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::{Captures, Regex};

use crate::text;

/// Anything else in `$( )` belongs to PowerShell or sqlcmd.
const NAMES: &str = r"A-(?:DBN|SVR|ERR|SEV|MSG)|DATE|INST|JOBID|JOBNAME|MACH|MSSA|OSCMD|SQLDIR|SQLLOGDIR|SRVR|STEPCT|STEPID|STEPNAME|STRTDT|STRTTM|TIME|WMI\(\w+\)";
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(&format!(r"\$\((?:ESCAPE_(SQUOTE|DQUOTE|RBRACKET|NONE)\(({NAMES})\)|({NAMES}))\)")));

/// Fills in those that are the same for every run, and returns the names of the others.
pub(super) fn fill(command: &str, values: &[(&str, String)]) -> (String, BTreeSet<String>) {
    let mut left = BTreeSet::new();
    let filled = TOKEN.replace_all(command, |found: &Captures<'_>| {
        let name = found.get(2).or(found.get(3)).map_or("", |name| name.as_str());
        let Some((_, value)) = values.iter().find(|(own, _)| *own == name) else {
            left.insert(name.to_owned());
            return found[0].to_owned();
        };
        match found.get(1).map(|escape| escape.as_str()) {
            Some("SQUOTE") => value.replace('\'', "''"),
            Some("DQUOTE") => value.replace('"', "\"\""),
            Some("RBRACKET") => value.replace(']', "]]"),
            _ => value.clone(),
        }
    });
    (filled.into_owned(), left)
}
