//! Whether a call still fits its procedure.

use std::collections::BTreeSet;

use dpf_db::{CallArgument, Connection, Direction, Procedure};
use dpf_model::{did_you_mean, steps::parameter_key};

use crate::steps::is_special_parameter;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub procedure: String,
    /// The parameters that the procedure must have.
    pub named: Vec<String>,
    /// By key; the first of a key wins.
    pub values: Vec<(String, String)>,
    /// Keys that get their value only in a run.
    pub given_later: BTreeSet<String>,
    pub fills_special: bool,
}

pub(super) fn misfits(db: &dyn Connection, procedure: &Procedure, call: &Call) -> Vec<String> {
    let known = || procedure.parameters.iter().map(|parameter| parameter.name.as_str());
    let unknown = call.named.iter().filter(|name| !known().any(|own| parameter_key(own) == parameter_key(name)));
    let mut problems: Vec<String> = unknown
        .map(|name| format!("{} has no parameter `{name}`{}", procedure.name, did_you_mean(name, known())))
        .collect();
    let mut arguments = Vec::new();
    for parameter in &procedure.parameters {
        let key = parameter_key(&parameter.name);
        let value = call.values.iter().find(|(own, _)| *own == key).map(|(_, value)| value.clone());
        let is_filled = call.given_later.contains(&key) || (call.fills_special && is_special_parameter(&key));
        if value.is_none() && !is_filled && parameter.default.is_none() && parameter.direction == Direction::In {
            problems.push(format!(
                "Parameter `{}` of {} has no default and is given no value",
                parameter.name, procedure.name
            ));
        }
        arguments.push(if parameter.direction == Direction::Out {
            CallArgument::Default
        } else {
            CallArgument::Given(value)
        });
    }
    // Writing the call refuses a value that is too long. The script is never run.
    problems.extend(db.call_script(procedure, &arguments).err().map(|error| error.message));
    problems
}
