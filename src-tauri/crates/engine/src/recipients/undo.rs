//! Undoes a replacement. The leaver gets their places back; the successor loses only what is still as it was given.

use std::collections::{HashMap, HashSet};

use dpf_db::params;
use dpf_model::{Kind, Recipient};
use serde::Serialize;
use specta::Type;

use super::{
    change,
    lists::Owners,
    notifications::{self, Notification},
    put,
    replace::{GroupMove, Handover, ListMove},
};
use crate::{
    ApiError, ErrorKind, Result,
    catalog::{Catalog, Db},
    definitions::{self, Edit},
};

#[derive(Debug, Serialize, Type)]
pub struct Undone {
    pub leaver: String,
    /// What was changed after the replacement, and so was left as it is.
    pub kept: Vec<String>,
}

struct Undoing {
    leaver: Recipient,
    /// `None` once deleted.
    successor: Option<Recipient>,
    owners: Owners,
    restored: HashSet<i32>,
    kept: Vec<String>,
}

/// With their version. The id also finds someone whose address has changed.
async fn person(db: &mut Db, id: i32, address: &str) -> Result<Option<(Recipient, u32)>> {
    let now: Option<String> = db.first("select Address from Recipient where Recipient_ID = ?", &params![id]).await?;
    let stored = definitions::find(db, Kind::Recipient, now.as_deref().unwrap_or(address)).await?;
    Ok(stored.and_then(|stored| Some((stored.definition.try_into().ok()?, stored.version))))
}

pub async fn undo(catalog: &Catalog, replacement: i32) -> Result<Undone> {
    let mut db = catalog.begin_edit().await?;
    let sql = "select Leaver_ID, Leaver_Address, Successor_ID, Successor_Address, Handover from Recipient_Replacement
               where Replacement_ID = ? and Undone_At is null";
    let found: Option<(i32, String, i32, String, String)> = db.first(sql, &params![replacement]).await?;
    let Some((leaver_id, email, successor_id, successor_address, json)) = found else {
        let message = format!("There is no replacement {replacement}, or it has been undone already");
        return Err(ApiError::new(ErrorKind::NotFound, message));
    };
    let handover: Handover = serde_json::from_str(&json)?;
    let mut leaver = match person(&mut db, leaver_id, &email).await? {
        Some((leaver, _)) => leaver,
        None => Recipient { email, name: handover.leaver_name.clone(), groups: Vec::new(), active: false },
    };
    leaver.active |= handover.leaver_was_active;
    let successor = person(&mut db, successor_id, &successor_address).await?;
    let (successor, version) = successor.filter(|(successor, _)| successor.email != leaver.email).unzip();

    let mut undoing =
        Undoing { leaver, successor, owners: Owners::default(), restored: HashSet::new(), kept: Vec::new() };
    undoing.restore_groups(&mut db, &handover.groups).await?;
    for moved in &handover.lists {
        undoing.restore_list(&mut db, moved).await?;
    }
    let Undoing { leaver, successor, owners, kept, .. } = undoing;
    let undone = Undone { leaver: leaver.email.clone(), kept };
    let mut edits = owners.into_edits();
    edits.push(put(leaver));
    edits.extend(successor.clone().map(put));
    change(catalog, &mut db, edits).await?;

    if let Some(successor) = successor.filter(|_| version == Some(handover.successor_version)) {
        retire(catalog, &mut db, successor, successor_id, &handover).await?;
    }
    let sql = "update Recipient_Replacement set Undone_At = ? where Replacement_ID = ?";
    db.execute(sql, &params![catalog.now(), replacement]).await?;
    db.commit().await?;
    Ok(undone)
}

/// A successor whom only the replacement added or activated goes again, unless they have been given a place since.
async fn retire(catalog: &Catalog, db: &mut Db, successor: Recipient, id: i32, handover: &Handover) -> Result<()> {
    let listed: usize = db.one("select count(*) from Recipient_Email where Recipient_ID = ?", &params![id]).await?;
    let edit = match handover.successor_was_active {
        None if listed == 0 => Edit::Delete(Kind::Recipient, successor.email),
        Some(false) if listed <= handover.successor_lists => put(Recipient { active: false, ..successor }),
        _ => return Ok(()),
    };
    change(catalog, db, vec![edit]).await.map(drop)
}

impl Undoing {
    async fn restore_groups(&mut self, db: &mut Db, moves: &[GroupMove]) -> Result<()> {
        let names: HashMap<i32, String> =
            db.all("select Group_ID, Name from Recipient_Group", &[]).await?.into_iter().collect();
        for moved in moves {
            let Some(name) = names.get(&moved.id) else {
                self.kept.push(format!("The group {} has been deleted", moved.name));
                continue;
            };
            self.leaver.join(name);
            if let Some(successor) = self.successor.as_mut().filter(|_| moved.successor_joined) {
                successor.leave(name);
            }
        }
        Ok(())
    }

    async fn restore_list(&mut self, db: &mut Db, moved: &ListMove) -> Result<()> {
        let Some(notification) = self.find_again(db, &moved.notification).await? else {
            self.kept.push(format!("Someone has removed {}", moved.notification.words()));
            return Ok(());
        };
        let mut lists = self.owners.lists(db, &notification).await?;
        if let Some(Recipient { email, .. }) = self.successor.as_ref().filter(|_| moved.successor_moved()) {
            match lists.find(email) {
                Some(seat) if seat.field == moved.leaver.field => lists.seat(email, moved.successor),
                Some(_) => {
                    self.kept.push(format!("{email} stays on {}, where they were moved since", notification.words()))
                }
                None => {}
            }
        }
        if lists.find(&self.leaver.email).is_none() {
            lists.seat(&self.leaver.email, Some(moved.leaver));
        }
        Ok(())
    }

    /// A process's emails may have been reordered or reworded. One is the same if its subject is, or the successor is on it.
    async fn find_again(&mut self, db: &mut Db, old: &Notification) -> Result<Option<Notification>> {
        let owner = if old.kind == Kind::Process { "e.Process_ID = ?" } else { "e.Report_ID = ?" };
        let mut candidates = Vec::new();
        for candidate in notifications::matching(db, owner, &params![old.owner_id]).await? {
            if candidate.on != old.on || candidate.part != old.part || self.restored.contains(&candidate.id) {
                continue;
            }
            let lists = self.owners.lists(db, &candidate).await?;
            let has_successor = self.successor.as_ref().is_some_and(|successor| lists.find(&successor.email).is_some());
            let has_subject = candidate.subject == old.subject;
            if has_subject || has_successor || old.kind == Kind::Report {
                candidates.push(((has_subject, has_successor, candidate.number == old.number), candidate));
            }
        }
        let best = candidates.into_iter().max_by_key(|(likeness, _)| *likeness).map(|(_, candidate)| candidate);
        self.restored.extend(best.as_ref().map(|notification| notification.id));
        Ok(best)
    }
}
