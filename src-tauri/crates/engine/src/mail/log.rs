//! Reading the outbox.

use std::{collections::HashMap, time::Duration};

use dpf_db::{Param, from_row, params};
use serde::{Deserialize, Serialize};
use specta::Type;

pub use super::outbox::MailRecipient;
use super::{
    MailContent, MailId, MailStatus, RecipientStatus,
    audience::{MATCHES, patterns},
    outbox::{self, Mail},
    prepare,
};
use crate::{
    ApiError, ErrorKind, Result, RunId, Timestamp,
    catalog::{self, Db},
};

const PAGE_LIMIT: u32 = 10_000;
/// Unsent mail that is younger may simply be on its way.
const OLD_AFTER: Duration = Duration::from_secs(15 * 60);

from_row! {
    #[derive(Debug, Clone, Serialize, Type)]
    pub struct MailSummary {
        pub id: MailId,
        pub status: MailStatus,
        /// SU, WA or ER for a run's outcome, RC a recovery, RP a report, AL any other alert.
        pub code: String,
        /// Unknown until a sender has seen it.
        pub subject: Option<String>,
        pub process: Option<String>,
        pub run: Option<RunId>,
        pub created: Timestamp,
        pub sent: Option<Timestamp>,
        /// Why it is not sent, or who did not get it.
        pub reason: Option<String>,
        pub redirected_to: Option<String>,
        pub first_recipient: Option<String>,
        pub recipient_count: u32,
        pub refused_count: u32,
        /// The summary that counts this repeat, or the copy that was sent in its place.
        pub covered_by: Option<MailId>,
    }
}

#[derive(Debug, Clone, Default, Deserialize, Type)]
#[serde(default)]
pub struct MailFilter {
    /// `waiting` includes mail being sent, and `refused` mail that only some recipients refused.
    pub status: Option<MailStatus>,
    pub run: Option<RunId>,
    /// In the subject or a recipient's address.
    pub search: Option<String>,
    /// Only mail with a lower number, for the next page.
    pub before: Option<MailId>,
    pub limit: u32,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct MailDetail {
    #[serde(flatten)]
    pub summary: MailSummary,
    /// As it was sent, or as it would be.
    pub content: MailContent,
    pub from: Option<String>,
    pub recipients: Vec<MailRecipient>,
    pub message_id: Option<String>,
    pub attempts: u32,
    pub next_attempt: Option<Timestamp>,
    pub attachment: Option<String>,
    /// Whether the attachment went with it.
    pub attached: bool,
}

/// Mail that has not reached anyone and still needs to.
#[derive(Debug, Clone, Default, Serialize, Type)]
pub struct UnsentMail {
    pub waiting: u32,
    pub held: u32,
    /// Neither resent nor discarded since.
    pub refused: u32,
    /// Those that need a person: the refused, and the others once they are a quarter of an hour old.
    pub overdue: u32,
    pub oldest: Option<MailSummary>,
}

async fn summaries(db: &mut Db, rest: &str, params: &[Param]) -> Result<Vec<MailSummary>> {
    let of_mail = "from Process_EmailLog_Recipient r where r.EmailLog_ID = m.EmailLog_ID";
    let sql = format!(
        "select m.EmailLog_ID, m.Status, m.EMTP_CD, m.Subject, p.Name, m.ProcessLog_ID, m.Created_At, m.Sent_At, m.Reason, m.Redirected_To,
                coalesce((select min(r.Address) {of_mail} and r.Field = 'to'), (select min(r.Address) {of_mail})),
                (select count(*) {of_mail}), (select count(*) {of_mail} and r.Status = '{}'), m.Covered_By
         from Process_EmailLog m left join Process p on p.Process_ID = m.Process_ID where {rest}",
        RecipientStatus::Refused.code()
    );
    Ok(db.all(&sql, params).await?)
}

/// Newest first.
pub async fn list(db: &mut Db, filter: &MailFilter) -> Result<Vec<MailSummary>> {
    let mut condition = "m.EmailLog_ID < ?".to_owned();
    let mut params = params![filter.before.unwrap_or(MailId::MAX)].to_vec();
    condition += &match filter.status {
        None => String::new(),
        Some(MailStatus::Waiting) => " and m.Status in ('waiting', 'sending')".to_owned(),
        Some(MailStatus::Refused) => {
            " and (m.Status = 'refused' or (m.Status = 'sent' and m.Reason is not null))".to_owned()
        }
        Some(status) => format!(" and m.Status = '{}'", status.code()),
    };
    if let Some(run) = filter.run {
        condition += " and m.ProcessLog_ID = ?";
        params.push(run.into());
    }
    if let Some(text) = filter.search.as_deref().filter(|text| !text.trim().is_empty()) {
        condition += &format!(
            " and (lower(m.Subject) {MATCHES} or lower(m.Subject) {MATCHES} or exists (select 1 from Process_EmailLog_Recipient x
              where x.EmailLog_ID = m.EmailLog_ID and x.Address {MATCHES}))"
        );
        let [lower, capital] = patterns(text);
        params.extend(params![&lower, capital, &lower]);
    }
    let page = db.dialect().page(0, filter.limit.min(PAGE_LIMIT));
    summaries(db, &format!("{condition} order by m.EmailLog_ID desc {page}"), &params).await
}

pub async fn summary(db: &mut Db, id: MailId) -> Result<MailSummary> {
    let found = summaries(db, "m.EmailLog_ID = ?", &params![id]).await?.pop();
    found.ok_or_else(|| ApiError::new(ErrorKind::NotFound, format!("There is no mail {id}")))
}

pub async fn detail(db: &mut Db, id: MailId) -> Result<MailDetail> {
    let (summary, mail) = (summary(db, id).await?, Mail::load(db, id).await?);
    let sql = "select Sending_Notes, From_Address, Message_ID, Attempts, Next_Attempt_At, Is_Attached from Process_EmailLog where EmailLog_ID = ?";
    let (notes, from, message_id, attempts, next_attempt, attached): (Option<String>, _, _, _, _, _) =
        db.one(sql, &params![id]).await?;
    let content = match mail.content(notes.as_deref()) {
        Some(content) => content,
        None => {
            let environment = catalog::environment(db).await?;
            prepare::draft_of(db, &mail, environment.code())
                .await?
                .render()
                .await?
                .content
                .with_notes(mail.notes.as_deref())
        }
    };
    let recipients = outbox::recipients(db, id).await?;
    let attachment = mail.attachment;
    Ok(MailDetail { summary, content, from, recipients, message_id, attempts, next_attempt, attachment, attached })
}

pub async fn unsent(db: &mut Db, now: Timestamp) -> Result<UnsentMail> {
    let unsent = "m.Status in ('waiting', 'sending', 'held', 'refused') and m.Covered_By is null";
    let sql = format!("select m.Status, count(*) from Process_EmailLog m where {unsent} group by m.Status");
    let counts: HashMap<MailStatus, u32> = db.all(&sql, &[]).await?.into_iter().collect();
    let count = |status| counts.get(&status).copied().unwrap_or_default();
    // A summary is as old as its last repeat, and has not been tried yet.
    let sql = format!(
        "select count(*), min(m.EmailLog_ID) from Process_EmailLog m where {unsent}
         and (m.Status = 'refused' or (m.Created_At <= ? and (m.Reason is not null or m.Subject is null)))"
    );
    let (overdue, oldest): (u32, Option<MailId>) = db.one(&sql, &params![now.0 - OLD_AFTER]).await?;
    Ok(UnsentMail {
        waiting: count(MailStatus::Waiting) + count(MailStatus::Sending),
        held: count(MailStatus::Held),
        refused: count(MailStatus::Refused),
        overdue,
        oldest: summaries(db, "m.EmailLog_ID = ?", &params![oldest]).await?.pop(),
    })
}
