use std::collections::HashMap;

use async_trait::async_trait;
use dpf_db::{Param, params};
use dpf_model::{Definition, Group, Part, Recipient, name_key};

use super::{Store, Write, matching};
use crate::{
    Result,
    catalog::{Db, Table},
    definitions::Stored,
};

const GROUPS: Table = Table { name: "Recipient_Group", columns: &["Name", "Name_Key", "Version"] };
const RECIPIENTS: Table =
    Table { name: "Recipient", columns: &["Address", "Name", "Name_Key", "Is_Active", "Version"] };
const MEMBERS: Table = Table { name: "Recipient_Group_Member", columns: &["Group_ID", "Recipient_ID"] };

/// The row ids of recipients and groups, by key. Only an address holds `@`, so the keys cannot clash.
pub(super) async fn ids(db: &mut Db) -> Result<HashMap<String, i32>> {
    let sql = "select Address, Recipient_ID from Recipient union all select Name_Key, Group_ID from Recipient_Group";
    Ok(db.all(sql, &[]).await?.into_iter().collect())
}

pub struct Groups;

#[async_trait]
impl Store for Groups {
    async fn load(&self, db: &mut Db, key: Option<&str>) -> Result<Vec<Stored>> {
        let (condition, params) = matching("Name_Key", key);
        let rows = db.all(&format!("select Name, Version from Recipient_Group where {condition}"), &params).await?;
        Ok(rows
            .into_iter()
            .map(|(name, version)| Stored { definition: Definition::Group(Group { name }), version })
            .collect())
    }

    async fn write(&self, db: &mut Db, writes: &[Write<'_>]) -> Result<()> {
        let mut new = Vec::new();
        for write in writes {
            let row = params![write.definition.name(), write.key(), write.version()];
            match write.old_key() {
                None => new.extend(row),
                Some(old) => {
                    let sql = "update Recipient_Group set Name = ?, Name_Key = ?, Version = ? where Name_Key = ?";
                    db.execute(sql, &[&row[..], &params![old]].concat()).await?;
                }
            }
        }
        Ok(db.insert_all(&GROUPS, &new).await?)
    }

    async fn delete(&self, db: &mut Db, key: &str) -> Result<()> {
        db.execute("delete from Recipient_Group where Name_Key = ?", &params![key]).await?;
        Ok(())
    }
}

pub struct Recipients;

/// Runs `sql` with `{addresses}` standing for as many of them at a time as the database takes.
async fn for_addresses(db: &mut Db, sql: &str, addresses: &[Param]) -> Result<()> {
    for some in addresses.chunks(db.dialect().max_params()) {
        db.execute(&sql.replace("{addresses}", &vec!["?"; some.len()].join(", ")), some).await?;
    }
    Ok(())
}

async fn rename(db: &mut Db, people: &[&Recipient]) -> Result<()> {
    const AT_A_TIME: usize = 200;
    for some in people.chunks(AT_A_TIME) {
        let (cases, marks) = ("when ? then ? ".repeat(some.len()), vec!["?"; some.len()].join(", "));
        let sql = format!(
            "update Recipient set Name = case Address {cases}end, Name_Key = case Address {cases}end where Address in ({marks})"
        );
        let names = some.iter().flat_map(|person| params![&person.email, &person.name]);
        let keys = some.iter().flat_map(|person| params![&person.email, name_key(person.shown_name())]);
        let addresses = some.iter().map(|person| Param::from(&person.email));
        db.execute(&sql, &names.chain(keys).chain(addresses).collect::<Vec<_>>()).await?;
    }
    Ok(())
}

async fn leave_groups(db: &mut Db, addresses: &[Param]) -> Result<()> {
    let sql = "delete from Recipient_Group_Member
               where Recipient_ID in (select Recipient_ID from Recipient where Address in ({addresses}))";
    for_addresses(db, sql, addresses).await
}

#[async_trait]
impl Store for Recipients {
    async fn load(&self, db: &mut Db, key: Option<&str>) -> Result<Vec<Stored>> {
        let (condition, params) = matching("r.Address", key);
        let sql = format!(
            "select m.Recipient_ID, g.Name from Recipient_Group_Member m join Recipient_Group g on g.Group_ID = m.Group_ID
             join Recipient r on r.Recipient_ID = m.Recipient_ID where {condition}"
        );
        let mut groups: HashMap<i32, Vec<String>> = HashMap::new();
        for (id, group) in db.all(&sql, &params).await? {
            groups.entry(id).or_default().push(group);
        }
        let sql = format!(
            "select r.Recipient_ID, r.Address, r.Name, r.Is_Active, r.Version from Recipient r where {condition}"
        );
        let stored =
            db.all(&sql, &params).await?.into_iter().map(|(id, email, name, active, version): (i32, _, _, _, _)| {
                let mut recipient = Recipient { email, name, groups: groups.remove(&id).unwrap_or_default(), active };
                recipient.normalize();
                Stored { definition: Definition::Recipient(recipient), version }
            });
        Ok(stored.collect())
    }

    async fn write(&self, db: &mut Db, writes: &[Write<'_>]) -> Result<()> {
        let (mut new, mut regrouped, mut memberships) = (Vec::new(), Vec::new(), Vec::new());
        // Those who keep their address share statements, since a catalog may be far away: the inactive, the active and the renamed.
        let (mut same_address, mut renamed) = ([Vec::new(), Vec::new()], Vec::new());
        for write in writes {
            let Definition::Recipient(recipient @ Recipient { email, name, groups, active }) = write.definition else {
                continue;
            };
            let row = params![email, name, name_key(recipient.shown_name()), *active, write.version()];
            if let Some(Stored { definition: Definition::Recipient(before), .. }) = write.before {
                if before.email == *email {
                    same_address[usize::from(*active)].push(Param::from(email));
                    renamed.extend((before.name != *name).then_some(recipient));
                } else {
                    let sql = "update Recipient set Address = ?, Name = ?, Name_Key = ?, Is_Active = ?, Version = ? where Address = ?";
                    db.execute(sql, &[&row[..], &params![&before.email]].concat()).await?;
                }
                if before.groups == *groups {
                    continue;
                }
                regrouped.push(Param::from(email));
            } else {
                new.extend(row);
            }
            memberships.extend(groups.iter().map(|group| (name_key(group), email)));
        }
        rename(db, &renamed).await?;
        for (active, addresses) in same_address.iter().enumerate() {
            let sql = format!(
                "update Recipient set Is_Active = {active}, Version = Version + 1 where Address in ({{addresses}})"
            );
            for_addresses(db, &sql, addresses).await?;
        }
        leave_groups(db, &regrouped).await?;
        db.insert_all(&RECIPIENTS, &new).await?;
        if memberships.is_empty() {
            return Ok(());
        }
        let ids = ids(db).await?;
        let members =
            memberships.iter().flat_map(|(group, email)| params![ids.get(group).copied(), ids.get(*email).copied()]);
        Ok(db.insert_all(&MEMBERS, &members.collect::<Vec<_>>()).await?)
    }

    async fn delete(&self, db: &mut Db, key: &str) -> Result<()> {
        leave_groups(db, &params![key]).await?;
        db.execute("delete from Recipient where Address = ?", &params![key]).await?;
        Ok(())
    }
}
