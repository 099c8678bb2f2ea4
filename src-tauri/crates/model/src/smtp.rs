use std::path::Path;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    Part, Problems,
    definition::{drop_blank, resolve_path},
    recipient::check_address,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Security {
    #[default]
    Starttls,
    Tls,
    None,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(default, deny_unknown_fields)]
pub struct Smtp {
    pub host: String,
    /// The default follows `security`: 587, 465 or 25.
    pub port: Option<u16>,
    pub security: Security,
    pub user: Option<String>,
    pub from: String,
    /// Outside production, the only address that gets mail.
    pub redirect_to: Option<String>,
    /// A PEM file with the certificate of a private authority.
    pub ca_file: Option<String>,
}

impl Smtp {
    pub(crate) fn identity(&self) -> String {
        "smtp".to_owned()
    }

    pub fn port(&self) -> u16 {
        self.port.unwrap_or(match self.security {
            Security::Starttls => 587,
            Security::Tls => 465,
            Security::None => 25,
        })
    }
}

impl Part for Smtp {
    fn validate(&self, problems: &mut Problems) {
        problems.require("host", &self.host);
        check_address(problems, "from", &self.from);
        if let Some(address) = &self.redirect_to {
            check_address(problems, "redirect_to", address);
        }
    }

    fn resolve_paths(&mut self, base: &Path) {
        if let Some(path) = &mut self.ca_file {
            resolve_path(path, base);
        }
    }

    fn normalize(&mut self) {
        [&mut self.user, &mut self.redirect_to, &mut self.ca_file].into_iter().for_each(drop_blank);
    }
}
