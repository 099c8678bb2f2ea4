use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    Part, Problems,
    definition::{drop_blank, resolve_path},
};

const ARGUMENTS: usize = 1_000;
const ARGUMENT_BYTES: usize = 1 << 20;

/// Runs a program, without a shell, on a machine whose own settings allow it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CommandStep {
    /// A path, or a name to look for on the PATH.
    pub program: String,
    /// Each is passed as it is, except that `{secret:NAME}` becomes the machine's `DPF_SECRET_NAME`.
    pub arguments: Vec<String>,
    /// Its working folder. The default is the runner's.
    pub folder: Option<String>,
    /// The exit codes that mean success.
    pub success_codes: Vec<i32>,
}

impl Default for CommandStep {
    fn default() -> Self {
        Self { program: String::new(), arguments: Vec::new(), folder: None, success_codes: vec![0] }
    }
}

impl Part for CommandStep {
    fn validate(&self, problems: &mut Problems) {
        problems.require("program", &self.program);
        if self.arguments.len() > ARGUMENTS || self.arguments.iter().map(String::len).sum::<usize>() > ARGUMENT_BYTES {
            let megabytes = ARGUMENT_BYTES >> 20;
            problems.add(
                "arguments",
                format!("A command can have at most {ARGUMENTS} arguments, of {megabytes} MB in all"),
            );
        }
        if self.success_codes.is_empty() {
            problems.add("success_codes", "Give at least one exit code that means success, such as 0");
        }
    }

    fn resolve_paths(&mut self, base: &Path) {
        // A bare name is for the PATH, and a drive letter for another machine.
        if ["./", "../", ".\\", "..\\"].iter().any(|start| self.program.starts_with(start)) {
            resolve_path(&mut self.program, base);
        }
        if let Some(folder) = &mut self.folder {
            resolve_path(folder, base);
        }
    }

    fn normalize(&mut self) {
        self.program = self.program.trim().to_owned();
        drop_blank(&mut self.folder);
        self.success_codes.sort_unstable();
        self.success_codes.dedup();
    }
}
