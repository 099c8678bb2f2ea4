use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Part, Problems};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(default, deny_unknown_fields)]
pub struct Report {
    pub code: String,
    pub name: String,
    pub folder: String,
    pub to: Vec<String>,
    pub cc: Vec<String>,
    pub bcc: Vec<String>,
}

impl Report {
    pub(crate) fn identity(&self) -> String {
        self.code.clone()
    }
}

impl Part for Report {
    fn validate(&self, problems: &mut Problems) {
        problems.name("code", &self.code);
    }
}
