use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Part, Problems};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(default, deny_unknown_fields)]
pub struct MirrorStep {
    pub source_connection: Option<String>,
    pub source_schema: Option<String>,
    pub tables: Vec<String>,
    pub schema: Option<String>,
}

impl Part for MirrorStep {
    fn validate(&self, _: &mut Problems) {}
}
