//! Editing the To, Cc and Bcc lists of processes and reports.

use std::collections::{BTreeMap, btree_map::Entry};

use dpf_model::{Definition, Field, name_key};
use serde::{Deserialize, Serialize};

use super::notifications::Notification;
use crate::{
    ApiError, Result,
    catalog::Db,
    definitions::{self, Edit, Key},
};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Seat {
    pub field: Field,
    pub position: usize,
}

impl Seat {
    pub fn last_in(field: Field) -> Self {
        Self { field, position: usize::MAX }
    }
}

/// One notification's lists. An entry is an address or a group's name.
pub(super) struct Lists<'a>(Vec<&'a mut Vec<String>>);

impl Lists<'_> {
    pub fn find(&self, entry: &str) -> Option<Seat> {
        let key = name_key(entry);
        Field::ALL.into_iter().zip(&self.0).find_map(|(field, list)| {
            Some(Seat { field, position: list.iter().position(|listed| name_key(listed) == key)? })
        })
    }

    /// Moves the entry to a seat, or takes it off.
    pub fn seat(&mut self, entry: &str, seat: Option<Seat>) {
        if let Some(old) = self.find(entry) {
            self.0[old.field as usize].remove(old.position);
        }
        if let Some(Seat { field, position }) = seat {
            let list = &mut self.0[field as usize];
            list.insert(position.min(list.len()), entry.to_owned());
        }
    }
}

/// The definitions whose lists are being edited, each read once.
#[derive(Default)]
pub(super) struct Owners(BTreeMap<Key, Definition>);

impl Owners {
    pub async fn lists(&mut self, db: &mut Db, notification: &Notification) -> Result<Lists<'_>> {
        let definition = match self.0.entry((notification.kind, name_key(&notification.owner))) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(definitions::get(db, notification.kind, &notification.owner).await?.definition)
            }
        };
        let index = notification.number.saturating_sub(1) as usize;
        let audience = match definition {
            Definition::Process(process) => process.emails.get_mut(index).map(|email| email.audience().0.into()),
            Definition::Report(report) => match (notification.on, index) {
                (Some(_), _) => Some(vec![&mut report.alert]),
                (None, 0) => Some(report.audience().0.into()),
                (None, _) => report.emails.get_mut(index - 1).map(|email| email.audience().0.into()),
            },
            _ => None,
        };
        audience.map(Lists).ok_or_else(|| ApiError::failed(format!("The catalog lacks {}", notification.words())))
    }

    pub fn into_edits(self) -> Vec<Edit> {
        self.0.into_values().map(Edit::Put).collect()
    }
}
