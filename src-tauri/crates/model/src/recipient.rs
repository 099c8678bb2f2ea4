use email_address::{EmailAddress, Options};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Kind, Part, Problems, definition::Visit, limits, name_key};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Recipient {
    /// Kept in lower case, so that letter case never makes a second recipient.
    pub email: String,
    pub name: String,
    pub groups: Vec<String>,
    /// An inactive recipient stays on their lists and gets nothing.
    pub active: bool,
}

/// A group exists as soon as a recipient names it; a section of its own declares an empty one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Group {
    pub name: String,
}

impl Default for Recipient {
    fn default() -> Self {
        Self { email: String::new(), name: String::new(), groups: Vec::new(), active: true }
    }
}

pub fn is_address(text: &str) -> bool {
    let bare = Options::default().without_display_text().without_domain_literal();
    text.len() <= limits::ADDRESS_CHARACTERS
        && !text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '"')
        && EmailAddress::parse_with_options(text, bare).is_ok()
}

pub(crate) fn check_address(problems: &mut Problems, key: &str, text: &str) {
    if text.trim().is_empty() {
        problems.require(key, text);
    } else if !is_address(text) {
        problems.add(key, format!("`{text}` is not an email address"));
    }
}

fn check_group_name(problems: &mut Problems, key: &str, name: &str) {
    problems.name(key, name);
    if name.contains('@') {
        problems.add(key, "A group's name cannot hold @, which marks an address");
    }
}

impl Recipient {
    pub(crate) fn identity(&self) -> String {
        self.email.clone()
    }

    pub fn shown_name(&self) -> &str {
        if self.name.is_empty() { &self.email } else { &self.name }
    }

    pub fn is_in(&self, group: &str) -> bool {
        let key = name_key(group);
        self.groups.iter().any(|own| name_key(own) == key)
    }

    /// Says whether they were not in it before.
    pub fn join(&mut self, group: &str) -> bool {
        let is_new = !self.is_in(group);
        self.groups.extend(is_new.then(|| group.to_owned()));
        is_new
    }

    pub fn leave(&mut self, group: &str) {
        let key = name_key(group);
        self.groups.retain(|own| name_key(own) != key);
    }
}

impl Part for Recipient {
    fn validate(&self, problems: &mut Problems) {
        check_address(problems, "email", &self.email);
        if !self.name.is_empty() {
            problems.name("name", &self.name);
        }
        for (index, group) in self.groups.iter().enumerate() {
            check_group_name(problems, &format!("groups.{index}"), group);
        }
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        for (index, group) in self.groups.iter_mut().enumerate() {
            visit(Kind::Group, &format!("groups.{index}"), group);
        }
    }

    fn normalize(&mut self) {
        self.email = name_key(self.email.trim());
        self.name = self.name.trim().to_owned();
        self.groups.iter_mut().for_each(|group| *group = group.trim().to_owned());
        self.groups.retain(|group| !group.is_empty());
        self.groups.sort_by_key(|group| name_key(group));
        self.groups.dedup_by_key(|group| name_key(group));
    }
}

impl Group {
    pub(crate) fn identity(&self) -> String {
        self.name.clone()
    }
}

impl Part for Group {
    fn validate(&self, problems: &mut Problems) {
        check_group_name(problems, "name", &self.name);
    }
}
