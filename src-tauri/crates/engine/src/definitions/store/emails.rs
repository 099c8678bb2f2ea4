//! The `Email` and `Recipient_Email` rows of a process or a report.

use std::collections::HashMap;

use dpf_db::params;
use dpf_model::{Email, Event, Field, name_key};

use super::{matching, recipients};
use crate::{
    Result,
    catalog::{Db, Table},
};

const ENTRIES: Table =
    Table { name: "Recipient_Email", columns: &["Email_ID", "Entry_Num", "Field", "Recipient_ID", "Group_ID"] };

/// The column of `Email` that names its owner.
#[derive(Debug, Clone, Copy)]
pub struct Owner {
    pub column: &'static str,
    /// The `EMTP_CD` of all its emails, where `on` means nothing.
    pub fixed_type: Option<&'static str>,
}

pub const OF_PROCESS: Owner = Owner { column: "Process_ID", fixed_type: None };

/// The emails of one owner or of all, by the owner's id.
pub async fn load(db: &mut Db, owner: Owner, id: Option<i32>) -> Result<HashMap<i32, Vec<Email>>> {
    let column = format!("e.{}", owner.column);
    let (condition, params) = matching(&column, id);
    let sql = format!(
        "select {column}, e.Email_Num, e.EMTP_CD, e.Subject, e.Body, x.Field, r.Address, g.Name from Email e
         left join Recipient_Email x on x.Email_ID = e.Email_ID
         left join Recipient r on r.Recipient_ID = x.Recipient_ID
         left join Recipient_Group g on g.Group_ID = x.Group_ID
         where {column} is not null and {condition} order by e.Email_Num, x.Entry_Num"
    );
    type Text = Option<String>;
    type Entry = (i32, usize, String, Text, Text, Text, Text, Text);
    let rows: Vec<Entry> = db.all(&sql, &params).await?;
    let mut found: HashMap<i32, Vec<Email>> = HashMap::new();
    for (id, number, code, subject, body, field, address, group) in rows {
        let emails = found.entry(id).or_default();
        if emails.len() < number {
            emails.push(Email { on: Event::from_code(&code).unwrap_or_default(), subject, body, ..Email::default() });
        }
        if let (Some(email), Some(field)) = (emails.last_mut(), field.as_deref().and_then(Field::from_code)) {
            email.audience().0[field as usize].extend(address.or(group));
        }
    }
    Ok(found)
}

/// The emails that an owner is to have.
pub struct Owned<'a> {
    pub id: i32,
    pub emails: &'a [Email],
    /// Leaves the `Email` rows, which hold the templates, as they are.
    pub is_of_lists_only: bool,
}

/// Replaces each owner's emails. A row keeps its id while its position lasts.
pub async fn write(db: &mut Db, owner: Owner, owners: &[Owned<'_>]) -> Result<()> {
    if owners.is_empty() {
        return Ok(());
    }
    let (ids, column, mut entries) = (recipients::ids(db).await?, owner.column, Vec::new());
    let insert =
        db.dialect().insert_returning("Email", &["EMTP_CD", "Subject", "Body", column, "Email_Num"], "Email_ID");
    let update = format!("update Email set EMTP_CD = ?, Subject = ?, Body = ? where {column} = ? and Email_Num = ?");
    for Owned { id, emails, is_of_lists_only } in owners {
        let clear =
            format!("delete from Recipient_Email where Email_ID in (select Email_ID from Email where {column} = ?)");
        db.execute(&clear, &params![*id]).await?;
        if !is_of_lists_only {
            let trim = format!("delete from Email where {column} = ? and Email_Num > ?");
            db.execute(&trim, &params![*id, emails.len()]).await?;
        }
        let kept = format!("select Email_ID from Email where {column} = ? order by Email_Num");
        let kept: Vec<i32> = db.all(&kept, &params![*id]).await?;
        for (index, email) in emails.iter().enumerate() {
            let code = owner.fixed_type.unwrap_or(email.on.code());
            let row = params![code, email.subject.as_ref(), email.body.as_ref(), *id, index + 1];
            let email_id = match kept.get(index) {
                Some(email_id) if *is_of_lists_only => *email_id,
                Some(email_id) => db.execute(&update, &row).await.map(|_| *email_id)?,
                None => db.one(&insert, &row).await?,
            };
            let lists = Field::ALL.into_iter().zip([&email.to, &email.cc, &email.bcc]);
            for (number, (field, entry)) in
                lists.flat_map(|(field, list)| list.iter().map(move |entry| (field, entry))).enumerate()
            {
                let (entry_id, is_address) = (ids.get(&name_key(entry)).copied(), entry.contains('@'));
                let (recipient, group) = if is_address { (entry_id, None) } else { (None, entry_id) };
                entries.extend(params![email_id, number + 1, field.code(), recipient, group]);
            }
        }
    }
    Ok(db.insert_all(&ENTRIES, &entries).await?)
}
