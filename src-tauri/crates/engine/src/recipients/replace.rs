//! Gives a leaver's groups and places to a successor, and records enough to undo it.

use dpf_db::{from_row, params};
use dpf_model::{Definition, Field, Kind, Part, Recipient};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{
    change,
    directory::{Listing, Slice},
    import::mailbox,
    lists::{Owners, Seat},
    notifications::Notification,
    places::{self, GridRows, Subscription},
    put,
};
use crate::{
    ApiError, Result, Timestamp,
    catalog::{Catalog, Db, Table},
    definitions::{self, Edit},
    home,
};

const REPLACEMENTS: Table = Table {
    name: "Recipient_Replacement",
    columns: &[
        "Leaver_ID",
        "Leaver_Address",
        "Successor_ID",
        "Successor_Address",
        "Replaced_At",
        "Replaced_By",
        "Handover",
    ],
};

#[derive(Debug, Deserialize, Type)]
pub struct Replace {
    pub leaver: String,
    /// An address, or `Name <address>`. It need not be a recipient yet.
    pub successor: String,
    /// For a successor who is new.
    pub name: String,
}

#[derive(Debug, Serialize, Type)]
pub struct ReplacePlan {
    /// Both as they are afterwards.
    pub leaver: Recipient,
    pub successor: Recipient,
    pub successor_is_new: bool,
    pub successor_was_inactive: bool,
    pub groups: Vec<String>,
    pub gets: Vec<HandedOver>,
}

#[derive(Debug, Serialize, Type)]
pub struct HandedOver {
    pub subscription: Subscription,
    /// Where the successor is on it already.
    pub successor_had: Option<Field>,
}

/// How things were before. Groups and owners are known by id, which a rename keeps.
#[derive(Serialize, Deserialize)]
pub(super) struct Handover {
    pub leaver_name: String,
    pub leaver_was_active: bool,
    /// `None` when the successor was not a recipient.
    pub successor_was_active: Option<bool>,
    /// How many lists named the successor.
    pub successor_lists: usize,
    /// Right after the replacement.
    pub successor_version: u32,
    pub groups: Vec<GroupMove>,
    pub lists: Vec<ListMove>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GroupMove {
    pub id: i32,
    pub name: String,
    pub successor_joined: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ListMove {
    pub notification: Notification,
    pub leaver: Seat,
    pub successor: Option<Seat>,
}

impl ListMove {
    /// A successor who was already as visible keeps their own seat.
    pub fn successor_moved(&self) -> bool {
        self.successor.is_none_or(|own| self.leaver.field < own.field)
    }
}

async fn successor_of(db: &mut Db, request: &Replace) -> Result<(Recipient, bool)> {
    let (name, email) = mailbox(&request.successor).unwrap_or_else(|| (String::new(), request.successor.clone()));
    let name = if request.name.trim().is_empty() { name } else { request.name.clone() };
    let mut new = Recipient { email, name, ..Recipient::default() };
    new.normalize();
    if let Some(known) = definitions::find_as(db, Kind::Recipient, &new.email).await? {
        return Ok((known, false));
    }
    match Definition::Recipient(new.clone()).problems().into_iter().next() {
        Some(problem) => {
            Err(ApiError::invalid(problem.message).at(if problem.path == "name" { "name" } else { "successor" }))
        }
        None => Ok((new, true)),
    }
}

pub async fn preview(db: &mut Db, request: &Replace) -> Result<ReplacePlan> {
    let mut leaver: Recipient = definitions::get_as(db, Kind::Recipient, request.leaver.trim()).await?;
    let (mut successor, successor_is_new) = successor_of(db, request).await?;
    if successor.email == leaver.email {
        return Err(ApiError::invalid("The successor must be someone else").at("successor"));
    }
    let mut own = std::collections::HashMap::new();
    if !successor_is_new {
        let id = places::person_id(db, &successor.email).await?;
        for Subscription { notification, place } in places::subscriptions(db, GridRows::People, id).await? {
            own.insert(notification.id, place.through.iter().map(|through| through.field).chain(place.direct).min());
        }
    }
    let id = places::person_id(db, &leaver.email).await?;
    let gets = places::subscriptions(db, GridRows::People, id).await?.into_iter().map(|subscription| HandedOver {
        successor_had: own.get(&subscription.notification.id).copied().flatten(),
        subscription,
    });
    let (groups, successor_was_inactive) = (std::mem::take(&mut leaver.groups), !successor.active);
    successor.groups.extend(groups.iter().cloned());
    successor.normalize();
    (leaver.active, successor.active) = (false, true);
    Ok(ReplacePlan { leaver, successor, successor_is_new, successor_was_inactive, groups, gets: gets.collect() })
}

async fn hand_over(db: &mut Db, plan: &ReplacePlan) -> Result<(Handover, Vec<Edit>)> {
    let (leaver, successor) = (&plan.leaver.email, &plan.successor.email);
    let (mut owners, mut moves) = (Owners::default(), Vec::new());
    for HandedOver { subscription, .. } in plan.gets.iter().filter(|got| got.subscription.place.direct.is_some()) {
        let mut lists = owners.lists(db, &subscription.notification).await?;
        let Some(seat) = lists.find(leaver) else { continue };
        let moved = ListMove {
            notification: subscription.notification.clone(),
            leaver: seat,
            successor: lists.find(successor),
        };
        lists.seat(leaver, None);
        if moved.successor_moved() {
            lists.seat(successor, Some(seat));
        }
        moves.push(moved);
    }
    let sql = "select g.Group_ID, g.Name,
                      (select count(*) from Recipient_Group_Member o join Recipient s on s.Recipient_ID = o.Recipient_ID
                       where o.Group_ID = g.Group_ID and s.Address = ?)
               from Recipient_Group g join Recipient_Group_Member m on m.Group_ID = g.Group_ID
               join Recipient r on r.Recipient_ID = m.Recipient_ID where r.Address = ?";
    let groups: Vec<(i32, String, bool)> = db.all(sql, &params![successor, leaver]).await?;
    let listed = "select count(*) from Recipient_Email x join Recipient r on r.Recipient_ID = x.Recipient_ID where r.Address = ?";
    let handover = Handover {
        leaver_name: plan.leaver.name.clone(),
        leaver_was_active: db.one("select Is_Active from Recipient where Address = ?", &params![leaver]).await?,
        successor_was_active: (!plan.successor_is_new).then_some(!plan.successor_was_inactive),
        successor_lists: db.one(listed, &params![successor]).await?,
        successor_version: 0,
        groups: groups
            .into_iter()
            .map(|(id, name, was_in)| GroupMove { id, name, successor_joined: !was_in })
            .collect(),
        lists: moves,
    };
    let mut edits = owners.into_edits();
    edits.extend([put(plan.leaver.clone()), put(plan.successor.clone())]);
    Ok((handover, edits))
}

#[derive(Debug, Serialize, Type)]
pub struct Replaced {
    pub replacement: i32,
    pub plan: ReplacePlan,
}

pub async fn replace(catalog: &Catalog, request: &Replace) -> Result<Replaced> {
    let mut db = catalog.begin_edit().await?;
    let plan = preview(&mut db, request).await?;
    let (mut handover, edits) = hand_over(&mut db, &plan).await?;
    let (leaver, successor) = (&plan.leaver.email, &plan.successor.email);
    if !handover.leaver_was_active && plan.groups.is_empty() && plan.gets.is_empty() {
        return Err(ApiError::invalid(format!("{leaver} is already inactive and has nothing to hand over")));
    }
    change(catalog, &mut db, edits).await?;
    let sql = "select Recipient_ID, Version from Recipient where Address = ?";
    let (successor_id, version): (i32, u32) = db.one(sql, &params![successor]).await?;
    handover.successor_version = version;
    let (leaver_id, json) = (places::person_id(&mut db, leaver).await?, serde_json::to_string(&handover)?);
    let row = params![leaver_id, leaver, successor_id, successor, catalog.now(), home::user_name(), json];
    let replacement = db.insert(&REPLACEMENTS, "Replacement_ID", &row).await?;
    db.commit().await?;
    Ok(Replaced { replacement, plan })
}

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct Replacement {
        pub id: i32,
        pub leaver: String,
        pub successor: String,
        pub at: Timestamp,
        pub by: String,
        pub undone: Option<Timestamp>,
    }
}

const SELECT: &str = "select Replacement_ID, Leaver_Address, Successor_Address, Replaced_At, Replaced_By, Undone_At
                      from Recipient_Replacement";

/// Newest first.
pub async fn history(db: &mut Db, slice: Slice) -> Result<Listing<Replacement>> {
    let sql = format!("{SELECT} order by Replacement_ID desc {}", slice.sql(db));
    Ok(Listing {
        rows: db.all(&sql, &[]).await?,
        total: db.one("select count(*) from Recipient_Replacement", &[]).await?,
    })
}

pub(super) async fn latest_of(db: &mut Db, leaver: i32) -> Result<Option<Replacement>> {
    let sql = format!("{SELECT} where Leaver_ID = ? and Undone_At is null order by Replacement_ID desc");
    Ok(db.first(&sql, &params![leaver]).await?)
}
