use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Part, Problems};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(default, deny_unknown_fields)]
pub struct Schedule {
    pub name: String,
}

impl Schedule {
    pub(crate) fn identity(&self) -> String {
        self.name.clone()
    }
}

impl Part for Schedule {
    fn validate(&self, problems: &mut Problems) {
        problems.name("name", &self.name);
    }
}
