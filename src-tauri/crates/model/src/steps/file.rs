use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Part, Problems};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(default, deny_unknown_fields)]
pub struct FileStep {
    pub pattern: String,
    pub table: String,
}

impl Part for FileStep {
    fn validate(&self, problems: &mut Problems) {
        problems.require("pattern", &self.pattern);
    }
}
