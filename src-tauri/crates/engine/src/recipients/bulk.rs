//! One change to many people.

use dpf_model::{Definition, Group, Kind, Recipient, name_key};
use serde::Deserialize;
use specta::Type;

use super::{
    change,
    directory::{self, PeopleFilter},
    everyone, put,
};
use crate::{ApiError, Result, catalog::Catalog, definitions::Edit};

/// Each deletion searches every list.
const MOST_DELETIONS: usize = 1_000;

#[derive(Debug, Deserialize, Type)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ChosenPeople {
    These { emails: Vec<String> },
    Matching { filter: PeopleFilter, except: Vec<String> },
}

#[derive(Debug, Deserialize, Type)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum BulkAction {
    Activate,
    Deactivate,
    Join { group: String },
    Leave { group: String },
    Delete,
}

#[derive(Debug, Deserialize, Type)]
pub struct BulkEdit {
    pub people: ChosenPeople,
    pub action: BulkAction,
}

/// Returns how many people it changed.
pub async fn edit(catalog: &Catalog, BulkEdit { people, mut action }: BulkEdit) -> Result<u32> {
    if let BulkAction::Join { group } | BulkAction::Leave { group } = &mut action {
        *group = group.trim().to_owned();
        if let Some(problem) = Definition::Group(Group { name: group.clone() }).problems().pop() {
            return Err(ApiError::invalid(problem.message).at("group"));
        }
    }
    let mut db = catalog.begin_edit().await?;
    let mut known = everyone(&mut db).await?;
    let emails = match people {
        ChosenPeople::These { emails } => emails,
        ChosenPeople::Matching { filter, except } => {
            for email in except {
                known.remove(&name_key(&email));
            }
            directory::all_people(&mut db, &filter).await?.into_iter().map(|person| person.email).collect()
        }
    };
    let chosen = emails.iter().filter_map(|email| known.remove(&name_key(email)));
    let edits: Vec<Edit> = chosen.map(|person| action.on(person)).collect();
    if matches!(action, BulkAction::Delete) && edits.len() > MOST_DELETIONS {
        return Err(ApiError::invalid(format!(
            "At most {MOST_DELETIONS} people can be deleted at once. Choose fewer, or deactivate them"
        )));
    }
    let changed = change(catalog, &mut db, edits).await?.iter().filter(|change| change.kind == Kind::Recipient).count();
    db.commit().await?;
    Ok(u32::try_from(changed).unwrap_or(u32::MAX))
}

impl BulkAction {
    fn on(&self, mut person: Recipient) -> Edit {
        match self {
            Self::Activate => person.active = true,
            Self::Deactivate => person.active = false,
            Self::Join { group } => _ = person.join(group),
            Self::Leave { group } => person.leave(group),
            Self::Delete => return Edit::Delete(Kind::Recipient, person.email),
        }
        put(person)
    }
}
