use std::path::Path;

use dpf_db::{DbError, params};
use dpf_model::{Event, Field};

use crate::{
    ProcessId, RunId, Timestamp,
    catalog::{Db, Table},
};

/// A larger file is not attached; the mail says where it is.
pub const ATTACHMENT_BYTES: u64 = 25 << 20;

const OUTBOX: Table = Table {
    name: "Process_EmailLog",
    columns: &[
        "Process_ID",
        "ProcessLog_ID",
        "Email_ID",
        "EMTP_CD",
        "Created_At",
        "Subject_Template",
        "Body_Template",
        "Variables",
        "Attachment",
        "Environment",
    ],
};
pub(super) const CONTENTS: Table = Table { name: "Process_EmailLog_Attachment", columns: &["EmailLog_ID", "Content"] };
const RECIPIENTS: Table =
    Table { name: "Process_EmailLog_Recipient", columns: &["EmailLog_ID", "Address", "Name", "Field"] };

#[derive(Default)]
pub struct NewMail<'a> {
    pub process: Option<ProcessId>,
    pub run: Option<RunId>,
    /// SU, WA or ER for a run's outcome, RP for a report, AL for any other alert.
    pub code: &'a str,
    /// The `Email` row whose audience gets it.
    pub email: Option<i32>,
    /// Or else these, each once: address, name and place.
    pub recipients: &'a [(String, String, Field)],
    /// Templates. Users' text belongs in `variables`, never pasted into these.
    pub subject: Option<&'a str>,
    pub body: Option<&'a str>,
    /// For the templates, beside the run's own.
    pub variables: Option<&'a serde_json::Value>,
    /// The file's path, and its bytes unless it is too large. They are kept, since the file may be replaced before it is sent.
    pub attachment: Option<(&'a Path, Option<Vec<u8>>)>,
}

/// Belongs in the transaction that causes the mail.
pub async fn queue(db: &mut Db, mail: NewMail<'_>, now: Timestamp) -> Result<i32, DbError> {
    let (path, content) = mail.attachment.map(|(path, content)| (path.to_string_lossy().into_owned(), content)).unzip();
    let variables = mail.variables.map(ToString::to_string);
    let environment: String = db.one("select Environment from Catalog_Info", &[]).await?;
    let NewMail { process, run, email, code, subject, body, .. } = mail;
    let row = params![process, run, email, code, now, subject, body, variables, path, environment];
    let id = db.insert(&OUTBOX, "EmailLog_ID", &row).await?;
    if let Some(content) = content {
        db.insert_all(&CONTENTS, &params![id, content]).await?;
    }
    if let Some(email) = mail.email {
        let sql = "insert into Process_EmailLog_Recipient (EmailLog_ID, Address, Name, Field)
                   select ?, Address, Name, Field from Email_Audience where Email_ID = ?";
        db.execute(sql, &params![id, email]).await?;
    }
    let listed = mail.recipients.iter().flat_map(|(address, name, field)| params![id, address, name, field.code()]);
    db.insert_all(&RECIPIENTS, &listed.collect::<Vec<_>>()).await?;
    Ok(id)
}

/// Queues the process's emails for this event, in the transaction that ends the run. No work has no event.
pub(crate) async fn queue_for_run(
    db: &mut Db,
    run: RunId,
    event: Option<Event>,
    now: Timestamp,
) -> Result<(), DbError> {
    let Some(event) = event else { return Ok(()) };
    let sql = "select e.Process_ID, e.Email_ID, e.Subject, e.Body from Email e join ProcessLog l on l.Process_ID = e.Process_ID
               where l.ProcessLog_ID = ? and e.EMTP_CD = ? order by e.Email_Num";
    let emails: Vec<(_, _, Option<String>, Option<String>)> = db.all(sql, &params![run, event.code()]).await?;
    for (process, email, subject, body) in emails {
        let (subject, body) = (subject.as_deref(), body.as_deref());
        queue(
            db,
            NewMail { process, run: Some(run), code: event.code(), email, subject, body, ..NewMail::default() },
            now,
        )
        .await?;
    }
    Ok(())
}
