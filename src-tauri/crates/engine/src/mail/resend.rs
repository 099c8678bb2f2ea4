//! What a person can do about mail in the outbox.

use dpf_db::params;
use dpf_model::{Field, is_address, name_key};
use indexmap::IndexMap;

pub(crate) use super::pass::forget_outage;
use super::{
    MailId, MailStatus, NewMail,
    attachments::{self, Fetched},
    outbox::{self, Mail},
    queue::{CONTENTS, queue},
    render::join_notes,
};
use crate::{
    ApiError, Result,
    catalog::{self, Catalog, Db},
    home,
};

/// Unsent mail is made ready to go now. Anything else is copied, so that its record stays true. Returns the one to send.
/// `to` chooses the recipients; those who were on it keep their place.
pub async fn resend(catalog: &Catalog, id: MailId, to: Option<&[String]>) -> Result<MailId> {
    let mut db = catalog.db().await?;
    outbox::begin(&mut db).await?;
    let mail = Mail::load(&mut db, id).await?;
    let ready = match (mail.status, to) {
        (MailStatus::Sending, _) => return Err(ApiError::refused(format!("Mail {id} is being sent right now"))),
        (MailStatus::Waiting | MailStatus::Held, None) => {
            let sql = "update Process_EmailLog set Status = 'waiting', Is_Parked = 0, Next_Attempt_At = null, Reason = null, Environment = ?
                       where EmailLog_ID = ?";
            let environment = catalog::environment(&mut db).await?;
            db.execute(sql, &params![environment.code(), id]).await?;
            id
        }
        _ => copy(&mut db, catalog, &mail, to).await?,
    };
    db.commit().await?;
    Ok(ready)
}

async fn copy(db: &mut Db, catalog: &Catalog, mail: &Mail, to: Option<&[String]>) -> Result<MailId> {
    let listed = outbox::recipients(db, mail.id).await?.into_iter();
    let mut places: IndexMap<_, _> = listed.map(|was| (name_key(&was.address), (was.name, was.field))).collect();
    if let Some(chosen) = to {
        if let Some(wrong) = chosen.iter().find(|address| !is_address(address.trim())) {
            return Err(ApiError::invalid(format!("`{wrong}` is not an email address")).at("to"));
        }
        let place =
            |address: String| (address.clone(), places.get(&address).cloned().unwrap_or((String::new(), Field::To)));
        places = chosen.iter().map(|address| place(name_key(address.trim()))).collect();
    }
    if places.is_empty() {
        return Err(ApiError::invalid("Name at least one address to send it to").at("to"));
    }
    let content = super::log::detail(db, mail.id).await?.content;
    let recipients: Vec<_> = places.into_iter().map(|(address, (name, field))| (address, name, field)).collect();
    let new = NewMail {
        process: mail.process_id,
        run: mail.run,
        code: &mail.code,
        recipients: &recipients,
        ..NewMail::default()
    };
    let copy = queue(db, new, catalog.now()).await?;
    let note = format!("Sent again by {}. It was written at {}.", home::user_name(), mail.created);
    let mut notes = [&[note], mail.notes.as_slice()].concat();
    // Only mail that no sender has seen yet can still lack its file.
    match attachments::fetch(db, mail.id, mail.attachment.as_deref().filter(|_| mail.subject.is_none())).await? {
        Fetched::Read(content) => db.insert_all(&CONTENTS, &params![copy, content]).await?,
        Fetched::LeftOut(note) => notes.push(note),
        Fetched::Kept => {}
    }
    let (text, html) = (mail.text.clone().unwrap_or(content.text), mail.html.clone().unwrap_or(content.html));
    let sql = "update Process_EmailLog set Subject = ?, Body_Text = ?, Body_Html = ?, Notes = ?, Attachment = ? where EmailLog_ID = ?";
    db.execute(sql, &params![content.subject, text, html, join_notes(&notes), mail.attachment.as_ref(), copy]).await?;
    let sql = "insert into Process_EmailLog_Attachment (EmailLog_ID, Content)
               select ?, Content from Process_EmailLog_Attachment where EmailLog_ID = ?";
    db.execute(sql, &params![copy, mail.id]).await?;
    let sql = "update Process_EmailLog set Covered_By = ? where EmailLog_ID = ? and Status in ('sent', 'refused', 'discarded', 'no_recipients')";
    db.execute(sql, &params![copy, mail.id]).await?;
    Ok(copy)
}

/// Gives up on one unsent mail, or on all held mail. Each stays in the log, and can still be resent.
pub async fn discard(db: &mut Db, id: Option<MailId>) -> Result<u32> {
    let sql = "update Process_EmailLog set Status = 'discarded', Next_Attempt_At = null, Reason = ? where";
    let reason = format!("Discarded by {}", home::user_name());
    let Some(id) = id else { return outbox::change(db, &format!("{sql} Status = 'held'"), &params![reason]).await };
    let sql = format!("{sql} EmailLog_ID = ? and Status in ('waiting', 'held', 'refused')");
    match outbox::change(db, &sql, &params![reason, id]).await? {
        0 => {
            let status = Mail::load(db, id).await?.status.code();
            Err(ApiError::invalid(format!("Only unsent mail can be discarded, and mail {id} is marked {status}")))
        }
        discarded => Ok(discarded),
    }
}
