//! The outbox's rows, and the one way to change them.

use dpf_db::{from_row, params};
use dpf_model::Field;
use serde::Serialize;
use specta::Type;

use super::{MailContent, MailId};
use crate::{ApiError, ErrorKind, ProcessId, Result, RunId, Timestamp, catalog::Db, status::stored_enum};

stored_enum! {
    pub enum MailStatus {
        Waiting = "waiting",
        Sending = "sending",
        /// The settings do not let it go.
        Held = "held",
        /// To at least one of its recipients.
        Sent = "sent",
        Refused = "refused",
        /// The same failure was mailed within the hour, so a summary reports this one.
        Repeat = "repeat",
        NoRecipients = "no_recipients",
        Discarded = "discarded",
    }
}

stored_enum! {
    pub enum RecipientStatus {
        Waiting = "waiting",
        Sent = "sent",
        Refused = "refused",
        Redirected = "redirected",
    }
}

from_row! {
    #[derive(PartialEq)]
    pub(super) struct Mail {
        pub id: MailId,
        pub process_id: Option<ProcessId>,
        pub process: Option<String>,
        pub run: Option<RunId>,
        pub email: Option<i32>,
        pub code: String,
        pub created: Timestamp,
        pub subject_template: Option<String>,
        pub body_template: Option<String>,
        pub variables: Option<String>,
        pub additional_subject: Option<String>,
        pub additional_message: Option<String>,
        pub attachment: Option<String>,
        pub status: MailStatus,
        pub environment: Option<String>,
        pub subject: Option<String>,
        pub text: Option<String>,
        pub html: Option<String>,
        pub notes: Option<String>,
        pub deferrals: u32,
    }
}

impl Mail {
    pub async fn load(db: &mut Db, id: MailId) -> Result<Self> {
        let sql = "select m.EmailLog_ID, m.Process_ID, p.Name, m.ProcessLog_ID, m.Email_ID, m.EMTP_CD, m.Created_At,
                          m.Subject_Template, m.Body_Template, m.Variables, m.Additional_Subject, m.Additional_Message,
                          m.Attachment, m.Status, m.Environment, m.Subject, m.Body_Text, m.Body_Html, m.Notes, m.Deferrals
                   from Process_EmailLog m left join Process p on p.Process_ID = m.Process_ID where m.EmailLog_ID = ?";
        let found = db.first(sql, &params![id]).await?;
        found.ok_or_else(|| ApiError::new(ErrorKind::NotFound, format!("There is no mail {id}")))
    }

    /// `None` until it is prepared.
    pub fn content(&self, sending_notes: Option<&str>) -> Option<MailContent> {
        let rendered =
            MailContent { subject: self.subject.clone()?, text: self.text.clone()?, html: self.html.clone()? };
        Some(rendered.with_notes(sending_notes.into_iter().chain(self.notes.as_deref())))
    }
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct MailRecipient {
    pub address: String,
    pub name: String,
    pub field: Field,
    pub status: RecipientStatus,
    /// The server's words, when it refused or put off this address.
    pub reply: Option<String>,
}

impl MailRecipient {
    pub(super) fn only(address: &str) -> Self {
        let (address, status) = (address.to_owned(), RecipientStatus::Waiting);
        Self { address, name: String::new(), field: Field::To, status, reply: None }
    }
}

pub(super) fn field_of(code: &str) -> Field {
    // An unknown place reveals the least.
    Field::from_code(&code.to_lowercase()).unwrap_or(Field::Bcc)
}

/// To first, then Cc and Bcc.
pub(super) async fn recipients(db: &mut Db, id: MailId) -> Result<Vec<MailRecipient>> {
    let sql = "select Address, Name, Field, Status, Reply from Process_EmailLog_Recipient
               where EmailLog_ID = ? order by Field desc, Address";
    let rows: Vec<(_, _, String, _, _)> = db.all(sql, &params![id]).await?;
    let recipient = |(address, name, field, status, reply): (_, _, String, _, _)| MailRecipient {
        address,
        name,
        field: field_of(&field),
        status,
        reply,
    };
    Ok(rows.into_iter().map(recipient).collect())
}

/// Opens a transaction in which senders take turns, and which open windows will notice.
pub(super) async fn begin(db: &mut Db) -> Result<()> {
    db.begin().await?;
    db.execute("update Mail_Counter set Stamp = Stamp + 1", &[]).await?;
    Ok(())
}

/// One statement in such a transaction. Returns the number of rows changed.
pub(super) async fn change(db: &mut Db, sql: &str, params: &[dpf_db::Param]) -> Result<u32> {
    begin(db).await?;
    let changed = db.execute(sql, params).await?;
    if changed == 0 {
        db.rollback().await?;
    } else {
        db.commit().await?;
    }
    Ok(u32::try_from(changed).unwrap_or(u32::MAX))
}

/// Changes whenever the outbox does.
pub async fn stamp(db: &mut Db) -> Result<String> {
    let sql =
        "select Stamp, (select max(EmailLog_ID) from Process_EmailLog), (select min(EmailLog_ID) from Process_EmailLog)
               from Mail_Counter";
    let numbers: (i64, Option<i64>, Option<i64>) = db.one(sql, &[]).await?;
    Ok(format!("{numbers:?}"))
}
