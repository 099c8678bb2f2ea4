//! Who is on which notification, as To, Cc or Bcc, and through which group.

use std::collections::HashMap;

use dpf_db::{from_row, params};
use dpf_model::{Field, Kind, Recipient, name_key};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{
    change,
    directory::{self, Listing, PeopleFilter, Slice},
    lists::{Owners, Seat},
    notifications::{self, Notification},
    replace::{self, Replacement},
    search::id_list,
};
use crate::{
    ApiError, ErrorKind, Result, Timestamp,
    catalog::{Catalog, Db},
    definitions,
};

const MOST_COLUMNS: usize = 100;

#[derive(Debug, Clone, Serialize, Type)]
pub struct ThroughGroup {
    pub group: String,
    pub field: Field,
}

/// Someone who is named several times gets one mail, in the most visible of those fields.
#[derive(Debug, Clone, Default, Serialize, Type)]
pub struct Place {
    pub direct: Option<Field>,
    /// The most visible first.
    pub through: Vec<ThroughGroup>,
}

#[derive(Debug, Serialize, Type)]
pub struct Subscription {
    pub notification: Notification,
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum GridRows {
    People,
    Groups,
}

/// By the id of the person or group, then of the email. `emails` is a condition on `x.Email_ID`.
async fn places(db: &mut Db, of: GridRows, ids: &str, emails: &str) -> Result<HashMap<(i32, i32), Place>> {
    let column = if of == GridRows::People { "x.Recipient_ID" } else { "x.Group_ID" };
    let mut found: HashMap<(i32, i32), Place> = HashMap::new();
    let sql =
        format!("select {column}, x.Email_ID, x.Field from Recipient_Email x where {column} in ({ids}) and {emails}");
    for (id, email, field) in db.all::<(i32, i32, String)>(&sql, &[]).await? {
        found.entry((id, email)).or_default().direct = Field::from_code(&field);
    }
    if of == GridRows::People {
        let sql = format!(
            "select m.Recipient_ID, x.Email_ID, x.Field, g.Name from Recipient_Group_Member m
             join Recipient_Group g on g.Group_ID = m.Group_ID join Recipient_Email x on x.Group_ID = m.Group_ID
             where m.Recipient_ID in ({ids}) and {emails} order by x.Field desc, g.Name_Key"
        );
        for (id, email, field, group) in db.all::<(i32, i32, String, String)>(&sql, &[]).await? {
            let through = Field::from_code(&field).map(|field| ThroughGroup { group, field });
            found.entry((id, email)).or_default().through.extend(through);
        }
    }
    Ok(found)
}

pub(super) async fn subscriptions(db: &mut Db, of: GridRows, id: i32) -> Result<Vec<Subscription>> {
    let mut places = places(db, of, &id.to_string(), "1 = 1").await?;
    let listed = format!("e.Email_ID in ({})", id_list(places.keys().map(|(_, email)| *email)));
    let notifications = notifications::matching(db, &listed, &[]).await?.into_iter();
    let placed =
        |notification: Notification| Some(Subscription { place: places.remove(&(id, notification.id))?, notification });
    Ok(notifications.filter_map(placed).collect())
}

pub(super) async fn person_id(db: &mut Db, address: &str) -> Result<i32> {
    let found = db.first("select Recipient_ID from Recipient where Address = ?", &params![name_key(address)]).await?;
    found.ok_or_else(|| ApiError::not_found(Kind::Recipient, address, ""))
}

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct AddressRefusal {
        pub at: Timestamp,
        pub reason: String,
    }
}

#[derive(Debug, Serialize, Type)]
pub struct PersonPage {
    pub person: Recipient,
    pub version: u32,
    pub refusal: Option<AddressRefusal>,
    pub gets: Vec<Subscription>,
    /// The latest replacement of them that has not been undone.
    pub replaced: Option<Replacement>,
}

pub async fn person_page(db: &mut Db, address: &str) -> Result<PersonPage> {
    let id = person_id(db, address).await?;
    let stored = definitions::get(db, Kind::Recipient, address).await?;
    let person =
        Recipient::try_from(stored.definition).map_err(|_| ApiError::not_found(Kind::Recipient, address, ""))?;
    let sql = "select Refused_At, Reason from Recipient_Refusal where Address = ?";
    Ok(PersonPage {
        refusal: db.first(sql, &params![&person.email]).await?,
        gets: subscriptions(db, GridRows::People, id).await?,
        replaced: replace::latest_of(db, id).await?,
        version: stored.version,
        person,
    })
}

#[derive(Debug, Serialize, Type)]
pub struct GroupPage {
    pub name: String,
    pub version: u32,
    pub gets: Vec<Subscription>,
}

pub async fn group_page(db: &mut Db, name: &str) -> Result<GroupPage> {
    let sql = "select Group_ID, Name, Version from Recipient_Group where Name_Key = ?";
    let found = db.first(sql, &params![name_key(name)]).await?;
    let (id, name, version) = found.ok_or_else(|| ApiError::not_found(Kind::Group, name, ""))?;
    Ok(GroupPage { name, version, gets: subscriptions(db, GridRows::Groups, id).await? })
}

#[derive(Debug, Deserialize, Type)]
pub struct GridQuery {
    pub rows: GridRows,
    /// Only its search applies to groups.
    pub filter: PeopleFilter,
    pub slice: Slice,
    /// The ids of the columns.
    pub notifications: Vec<i32>,
}

#[derive(Debug, Serialize, Type)]
pub struct GridRow {
    /// An address, or a group's name.
    pub entry: String,
    pub name: String,
    pub active: bool,
    /// With the id of each notification that they are on.
    pub places: Vec<(i32, Place)>,
}

pub async fn grid(db: &mut Db, query: &GridQuery) -> Result<Listing<GridRow>> {
    if query.notifications.len() > MOST_COLUMNS {
        return Err(ApiError::invalid(format!("The grid shows at most {MOST_COLUMNS} notifications at a time")));
    }
    let row = |id, entry, name, active| (id, GridRow { entry, name, active, places: Vec::new() });
    let (mut rows, total): (Vec<(i32, GridRow)>, u32) = match query.rows {
        GridRows::People => {
            let Listing { rows, total } = directory::people(db, &query.filter, query.slice).await?;
            (rows.into_iter().map(|person| row(person.id, person.email, person.name, person.active)).collect(), total)
        }
        GridRows::Groups => {
            let Listing { rows, total } = directory::groups(db, &query.filter.search, query.slice).await?;
            (rows.into_iter().map(|group| row(group.id, group.name, String::new(), true)).collect(), total)
        }
    };
    let emails = format!("x.Email_ID in ({})", id_list(query.notifications.iter().copied()));
    let mut places = places(db, query.rows, &id_list(rows.iter().map(|(id, _)| *id)), &emails).await?;
    for (id, row) in &mut rows {
        row.places
            .extend(query.notifications.iter().filter_map(|email| Some((*email, places.remove(&(*id, *email))?))));
    }
    Ok(Listing { rows: rows.into_iter().map(|(_, row)| row).collect(), total })
}

#[derive(Debug, Deserialize, Type)]
pub struct SetPlace {
    /// As it was shown. An id alone could by now be another email of the process.
    pub notification: Notification,
    /// An address, or a group's name.
    pub entry: String,
    /// `None` takes the entry off.
    pub field: Option<Field>,
}

pub async fn set(catalog: &Catalog, SetPlace { notification, entry, field }: SetPlace) -> Result<()> {
    let mut db = catalog.begin_edit().await?;
    if !notifications::matching(&mut db, "e.Email_ID = ?", &params![notification.id]).await?.contains(&notification) {
        let message = format!("Someone has just changed {}. Look at it again", notification.words());
        return Err(ApiError::new(ErrorKind::Conflict, message));
    }
    if field.is_some_and(|field| !notification.takes(field)) {
        return Err(ApiError::invalid("A report's failure email has no Cc or Bcc"));
    }
    let mut owners = Owners::default();
    owners.lists(&mut db, &notification).await?.seat(&entry, field.map(Seat::last_in));
    change(catalog, &mut db, owners.into_edits()).await?;
    Ok(db.commit().await?)
}
