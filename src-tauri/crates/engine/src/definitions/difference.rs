//! One definition's change, and the role that it takes.

use dpf_model::{Definition, Kind, file::to_toml};
use serde::Serialize;
use specta::Type;

use super::{Key, Stored};
use crate::{access::AccessRole, status::stored_enum, text};

stored_enum! {
    pub enum ChangeKind { Created = "created", Changed = "changed", Deleted = "deleted" }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
pub struct Change {
    pub kind: Kind,
    pub name: String,
    pub change: ChangeKind,
    pub diff: String,
}

pub struct Difference<'a> {
    /// After a rename, the new one.
    pub key: &'a Key,
    pub change: ChangeKind,
    pub before: Option<&'a Stored>,
    pub after: Option<&'a Definition>,
}

impl<'a> Difference<'a> {
    /// `None` when nothing differs.
    pub(super) fn between(key: &'a Key, before: Option<&'a Stored>, after: Option<&'a Definition>) -> Option<Self> {
        let change = match (before, after) {
            (None, Some(_)) => ChangeKind::Created,
            (Some(old), Some(new)) if old.definition != *new => ChangeKind::Changed,
            (Some(_), None) => ChangeKind::Deleted,
            _ => return None,
        };
        Some(Self { key, change, before, after })
    }

    fn old(&self) -> Option<&Definition> {
        self.before.map(|stored| &stored.definition)
    }

    pub fn name(&self) -> String {
        self.after.or(self.old()).map(Definition::name).unwrap_or_default()
    }

    pub(super) fn describe(&self) -> Change {
        let diff = text::diff(&to_toml(self.old()), &to_toml(self.after));
        Change { kind: self.key.0, name: self.name(), change: self.change, diff }
    }

    /// Whether a process or report is the same but for who gets its mail.
    pub(super) fn is_of_lists_only(&self) -> bool {
        matches!(self.key.0, Kind::Process | Kind::Report)
            && self.old().map(without_lists) == self.after.map(without_lists)
    }

    pub(super) fn needs(&self) -> AccessRole {
        match self.key.0 {
            Kind::Test => AccessRole::Developer,
            Kind::Group | Kind::Recipient => AccessRole::RecipientAdmin,
            _ if self.is_of_lists_only() => AccessRole::RecipientAdmin,
            _ => AccessRole::Architect,
        }
    }

    /// The start of a refusal.
    pub(super) fn doing(&self) -> String {
        let verb = match self.change {
            ChangeKind::Created => "Creating",
            ChangeKind::Changed if self.is_of_lists_only() => "Changing who gets the mail of",
            ChangeKind::Changed => "Changing",
            ChangeKind::Deleted => "Deleting",
        };
        format!("{verb} the {} `{}`", self.key.0, self.name())
    }
}

fn without_lists(definition: &Definition) -> Definition {
    let mut bare = definition.clone();
    let lists: Vec<&mut Vec<String>> = match &mut bare {
        Definition::Process(process) => process.emails.iter_mut().flat_map(|email| email.audience().0).collect(),
        Definition::Report(report) => {
            let of_values = report.emails.iter_mut().flat_map(|email| email.audience().0);
            of_values.chain([&mut report.to, &mut report.cc, &mut report.bcc, &mut report.alert]).collect()
        }
        _ => Vec::new(),
    };
    lists.into_iter().for_each(Vec::clear);
    bare
}
