use std::{net::IpAddr, path::Path, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    Part, Problems,
    definition::{drop_blank, resolve_path},
    parse_duration,
    recipient::check_address,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Security {
    #[default]
    Starttls,
    Tls,
    None,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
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
    /// With it, the password is the client's secret.
    pub oauth: Option<OAuth>,
    /// How long the server may take to answer.
    pub timeout: Option<String>,
}

/// OAuth2 client credentials, for XOAUTH2.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OAuth {
    pub token_url: String,
    pub client_id: String,
    pub scope: Option<String>,
}

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(600);

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

impl OAuth {
    /// Plain HTTP, which is allowed only to this machine.
    pub fn is_local(&self) -> bool {
        let authority = self.token_url.strip_prefix("http://").and_then(|rest| rest.split('/').next());
        authority.is_some_and(|authority| {
            let host = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
            is_loopback(host.map_or(authority, |(host, _)| host).trim_matches(['[', ']']))
        })
    }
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

    pub fn timeout(&self) -> Duration {
        self.timeout.as_deref().and_then(parse_duration).unwrap_or(DEFAULT_TIMEOUT)
    }

    /// Who signs in. OAuth always names a mailbox, which is the sender's unless `user` is set.
    pub fn login(&self) -> Option<&str> {
        self.user.as_deref().or(self.oauth.as_ref().map(|_| self.from.as_str()))
    }

    /// What a stored secret is bound to: everyone that it, or a token got with it, is shown to.
    pub fn account(&self) -> Option<String> {
        let server = format!("smtp://{}@{}:{}", self.login()?, self.host.to_lowercase(), self.port());
        Some(match &self.oauth {
            Some(oauth) => format!("{server} {} {}", oauth.client_id, oauth.token_url),
            None => server,
        })
    }
}

impl Part for Smtp {
    fn validate(&self, problems: &mut Problems) {
        problems.require("host", &self.host);
        let is_name = self.host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        if !is_name && self.host.parse::<IpAddr>().is_err() {
            problems.add("host", "Give only the server's name or IP address, such as mail.example.com");
        }
        if self.port == Some(0) {
            problems.add("port", "A port is a number from 1 to 65535");
        }
        if self.security == Security::None && self.login().is_some() && !is_loopback(&self.host) {
            problems.add("security", "A password is never sent unencrypted. Use starttls or tls, or remove the user");
        }
        problems.duration("timeout", self.timeout.as_deref());
        if !(Duration::from_secs(1)..=LONGEST_TIMEOUT).contains(&self.timeout()) {
            problems.add("timeout", "The time-out must be between 1s and 10m");
        }
        if let Some(oauth) = &self.oauth {
            problems.within("oauth", |problems| {
                problems.require("client_id", &oauth.client_id);
                if !oauth.token_url.starts_with("https://") && !oauth.is_local() {
                    problems.add("token_url", "The token address must start with https://");
                }
            });
        }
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
        [&mut self.user, &mut self.redirect_to, &mut self.ca_file, &mut self.timeout].into_iter().for_each(drop_blank);
        let mut pasted = vec![&mut self.host, &mut self.from];
        pasted.extend(self.user.iter_mut().chain(&mut self.redirect_to));
        if let Some(oauth) = &mut self.oauth {
            drop_blank(&mut oauth.scope);
            pasted.extend([&mut oauth.token_url, &mut oauth.client_id]);
        }
        pasted.into_iter().for_each(|text| *text = text.trim().to_owned());
    }
}
