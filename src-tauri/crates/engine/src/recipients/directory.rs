//! Finding people and groups, a page at a time.

use std::collections::HashMap;

use dpf_db::{Dialect, from_row, params};
use dpf_model::name_key;
use serde::{Deserialize, Serialize};
use specta::Type;

use super::search::{Conditions, id_list};
use crate::{Result, catalog::Db};

const LARGEST_PAGE: u32 = 1_000;

/// Which rows of a long list.
#[derive(Debug, Clone, Copy, Deserialize, Type)]
pub struct Slice {
    pub offset: u32,
    pub limit: u32,
}

impl Slice {
    pub(super) fn sql(self, db: &Db) -> String {
        db.dialect().page(self.offset, self.limit.min(LARGEST_PAGE))
    }
}

#[derive(Debug, Serialize, Type)]
pub struct Listing<Row> {
    pub rows: Vec<Row>,
    /// How many match, on all pages.
    pub total: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum PersonState {
    Active,
    Inactive,
    /// The mail server refused the address.
    Refused,
    /// On no list, directly or through a group.
    Unlisted,
}

#[derive(Debug, Clone, Default, Deserialize, Type)]
pub struct PeopleFilter {
    pub search: String,
    pub group: Option<String>,
    pub state: Option<PersonState>,
}

impl PeopleFilter {
    fn conditions(&self, dialect: Dialect) -> Conditions {
        let mut conditions = Conditions::search(dialect, &self.search, &["r.Name_Key", "r.Address"]);
        if let Some(group) = &self.group {
            let is_member = "r.Recipient_ID in (select m.Recipient_ID from Recipient_Group_Member m
                             join Recipient_Group g on g.Group_ID = m.Group_ID where g.Name_Key = ?)";
            conditions.add(is_member, params![name_key(group.trim())]);
        }
        let state = self.state.map(|state| match state {
            PersonState::Active => "r.Is_Active = 1",
            PersonState::Inactive => "r.Is_Active = 0",
            PersonState::Refused => "r.Address in (select Address from Recipient_Refusal)",
            PersonState::Unlisted => {
                "not exists (select 1 from Recipient_Email x where x.Recipient_ID = r.Recipient_ID)
                 and not exists (select 1 from Recipient_Group_Member m where m.Recipient_ID = r.Recipient_ID
                                 and exists (select 1 from Recipient_Email x where x.Group_ID = m.Group_ID))"
            }
        });
        state.into_iter().for_each(|state| conditions.add(state, []));
        conditions
    }
}

#[derive(Debug, Serialize, Type)]
pub struct Person {
    #[serde(skip)]
    pub(super) id: i32,
    pub email: String,
    pub name: String,
    pub groups: Vec<String>,
    pub active: bool,
    /// The mail server refused the address.
    pub refused: bool,
}

pub async fn people(db: &mut Db, filter: &PeopleFilter, slice: Slice) -> Result<Listing<Person>> {
    let conditions = filter.conditions(db.dialect());
    let total =
        db.one(&format!("select count(*) from Recipient r where {}", conditions.sql()), &conditions.params).await?;
    Ok(Listing { rows: read(db, &conditions, Some(slice)).await?, total })
}

/// Everyone who matches, however many.
pub async fn all_people(db: &mut Db, filter: &PeopleFilter) -> Result<Vec<Person>> {
    let conditions = filter.conditions(db.dialect());
    read(db, &conditions, None).await
}

async fn read(db: &mut Db, conditions: &Conditions, slice: Option<Slice>) -> Result<Vec<Person>> {
    let sql = format!(
        "select r.Recipient_ID, r.Address, r.Name, r.Is_Active,
                case when exists (select 1 from Recipient_Refusal f where f.Address = r.Address) then 1 else 0 end
         from Recipient r where {} order by r.Name_Key, r.Address {}",
        conditions.sql(),
        slice.map(|slice| slice.sql(db)).unwrap_or_default()
    );
    let rows: Vec<(i32, String, String, bool, bool)> = db.all(&sql, &conditions.params).await?;
    let on_page = slice.map(|_| format!("where m.Recipient_ID in ({})", id_list(rows.iter().map(|row| row.0))));
    let sql = format!(
        "select m.Recipient_ID, g.Name from Recipient_Group_Member m join Recipient_Group g on g.Group_ID = m.Group_ID
         {} order by g.Name_Key",
        on_page.unwrap_or_default()
    );
    let mut groups: HashMap<i32, Vec<String>> = HashMap::new();
    for (id, group) in db.all(&sql, &[]).await? {
        groups.entry(id).or_default().push(group);
    }
    let people = rows.into_iter().map(|(id, email, name, active, refused)| Person {
        id,
        email,
        name,
        groups: groups.remove(&id).unwrap_or_default(),
        active,
        refused,
    });
    Ok(people.collect())
}

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct GroupSummary {
        #[serde(skip)]
        pub(super) id: i32,
        pub name: String,
        pub version: u32,
        pub active_members: u32,
        /// How many notifications name it.
        pub notifications: u32,
    }
}

pub async fn groups(db: &mut Db, search: &str, slice: Slice) -> Result<Listing<GroupSummary>> {
    let conditions = Conditions::search(db.dialect(), search, &["g.Name_Key"]);
    let from = format!("from Recipient_Group g where {}", conditions.sql());
    let sql = format!(
        "select g.Group_ID, g.Name, g.Version,
                (select count(*) from Recipient_Group_Member m join Recipient r on r.Recipient_ID = m.Recipient_ID
                 where m.Group_ID = g.Group_ID and r.Is_Active = 1),
                (select count(*) from Recipient_Email x where x.Group_ID = g.Group_ID)
         {from} order by g.Name_Key {}",
        slice.sql(db)
    );
    let rows = db.all(&sql, &conditions.params).await?;
    Ok(Listing { rows, total: db.one(&format!("select count(*) {from}"), &conditions.params).await? })
}
