//! Claims waiting mail, hands it to the server, and records what became of it for each recipient.

use std::{collections::VecDeque, time::Duration};

use dpf_db::params;
use dpf_model::{Smtp, name_key};

use super::{
    ATTACHMENT_BYTES, MailId, MailStatus, RecipientStatus, Scope,
    message::{Letter, file_name, message_id, redirect_note},
    outbox::{self, Mail, MailRecipient},
    pass::{self, Pass},
    render::join_notes,
    route,
    session::{Failure, Session, TOO_MANY_RECIPIENTS},
};
use crate::{Result, RunId, Timestamp, catalog::Db, text};

const FIRST_DEFERRAL: Duration = Duration::from_secs(60);
const LONGEST_DEFERRAL: Duration = Duration::from_secs(3_600);
/// About three days of them.
const MOST_DEFERRALS: u32 = 76;
const RECORDING_RETRIES: u32 = 3;
const TOO_LARGE: u16 = 552;
const NAMED_IN_REASON: usize = 10;
/// Mail that waits only for the server goes whenever any does, so that it arrives in order.
const SENDABLE: &str = "Status = 'waiting' and Subject is not null
                        and (Deferrals = 0 or Next_Attempt_At is null or Next_Attempt_At <= ? or coalesce(ProcessLog_ID, 0) >= ?)";

/// What one attempt came to.
struct Attempt {
    /// For each address that was tried.
    answers: Vec<(String, Result<(), Failure>)>,
    /// The answers are about the message, and say nothing of any address.
    is_about_message: bool,
    notes: Vec<String>,
    is_attached: bool,
}

impl Pass<'_> {
    fn sendable_arguments(&self) -> [dpf_db::Param; 2] {
        let from_run = match self.scope {
            Scope::Due => RunId::MAX,
            Scope::All => 0,
            Scope::FromRun(run) => run,
        };
        params![self.catalog.now(), from_run]
    }

    pub(super) async fn send_waiting(&mut self, smtp: &Smtp) -> Result<()> {
        let sql = format!(
            "select EmailLog_ID, Deferrals from Process_EmailLog where {SENDABLE} order by Created_At, EmailLog_ID"
        );
        let arguments = self.sendable_arguments();
        let mut waiting: VecDeque<(MailId, u32)> = self.db.all(&sql, &arguments).await?.into();
        if waiting.is_empty() {
            return Ok(());
        }
        let lock = self.catalog.new_lock_name();
        if !self.db.try_lock(&lock).await? {
            return Err(crate::ApiError::failed("Cannot take a sender's lock"));
        }
        let mut fruitless_sessions = 0;
        while !waiting.is_empty() {
            let mut session = match Session::open(smtp, None).await {
                Ok(session) if fruitless_sessions < 2 => session,
                opened => {
                    let reason = opened.err().unwrap_or_else(|| "The mail server keeps breaking off".to_owned());
                    self.wait_for_server(smtp, &reason).await?;
                    break;
                }
            };
            let sent_before = self.delivery.sent;
            while let Some((id, deferrals)) = waiting.pop_front_if(|_| !session.is_broken) {
                // Deferrals tells whether another sender has had a turn since the list was read.
                let sql = "update Process_EmailLog set Status = 'sending', Sender_Lock = ?, Attempts = Attempts + 1,
                           Message_ID = coalesce(Message_ID, ?) where EmailLog_ID = ? and Status = 'waiting' and Deferrals = ?";
                if outbox::change(&mut self.db, sql, &params![&lock, message_id(&smtp.from), id, deferrals]).await? == 1
                    && self.send_claimed(smtp, &mut session, id).await?
                {
                    waiting.push_front((id, deferrals));
                }
            }
            if self.delivery.sent > sent_before {
                pass::forget_outage(self.catalog);
                fruitless_sessions = 0;
            } else {
                fruitless_sessions += 1;
            }
            session.close().await;
        }
        Ok(self.db.unlock(&lock).await?)
    }

    async fn wait_for_server(&mut self, smtp: &Smtp, reason: &str) -> Result<()> {
        let next = Timestamp(self.catalog.now().0 + pass::note_outage(self.catalog, smtp));
        let sql = format!(
            "update Process_EmailLog set Attempts = Attempts + 1, Reason = ?, Next_Attempt_At = ? where {SENDABLE}"
        );
        let arguments = [params![reason, next], self.sendable_arguments()].concat();
        let count = outbox::change(&mut self.db, &sql, &arguments).await?;
        if count > 0 {
            self.delivery.failed += count;
            self.delivery
                .notices
                .push(format!("{} waiting, to be tried again. {reason}", text::count(count, "message")));
        }
        Ok(())
    }

    /// Returns whether it should go again at once, to recipients who were too many for one message.
    async fn send_claimed(&mut self, smtp: &Smtp, session: &mut Session, id: MailId) -> Result<bool> {
        let db = &mut *self.db;
        let mail = Mail::load(db, id).await?;
        let origin = mail.environment.as_deref().unwrap_or_default();
        let Ok(redirect) = route::redirection(smtp, self.environment, origin) else {
            // Prepared by another sender after this one had routed; the next pass holds it.
            let sql = "update Process_EmailLog set Status = 'waiting', Sender_Lock = null where EmailLog_ID = ?";
            return outbox::change(db, sql, &params![id]).await.map(|_| false);
        };
        let mut recipients = outbox::recipients(db, id).await?;
        let mut notes = Vec::new();
        if let Some(address) = redirect {
            notes.push(redirect_note(
                if origin == "production" { self.environment.code() } else { origin },
                &recipients,
            ));
            recipients = vec![MailRecipient::only(address)];
        }
        let message_id: String =
            db.one("select Message_ID from Process_EmailLog where EmailLog_ID = ?", &params![id]).await?;
        let sql = "select Content from Process_EmailLog_Attachment where EmailLog_ID = ?";
        let file: Option<Option<Vec<u8>>> = db.first(sql, &params![id]).await?;
        let parcel = Parcel { mail: &mail, message_id: &message_id, from: &smtp.from, recipients: &recipients };
        let attempt = parcel.transmit(session, file, notes).await;
        // Losing a deadlock now would send the mail a second time.
        for _ in 0..RECORDING_RETRIES {
            match self.record(&mail, smtp, redirect, &attempt).await {
                Err(_) => self.db.rollback().await?,
                recorded => return recorded,
            }
        }
        self.record(&mail, smtp, redirect, &attempt).await
    }

    async fn record(&mut self, mail: &Mail, smtp: &Smtp, redirect: Option<&str>, attempt: &Attempt) -> Result<bool> {
        let (db, id, now) = (&mut *self.db, mail.id, self.catalog.now());
        let has_arrived = attempt.answers.iter().any(|(_, answer)| answer.is_ok());
        let is_overflow =
            |(_, answer): &(_, Result<(), Failure>)| matches!(answer, Err(Failure::Deferred(TOO_MANY_RECIPIENTS, _)));
        let goes_again = has_arrived && attempt.answers.iter().any(is_overflow);
        let gives_up = !goes_again && mail.deferrals >= MOST_DEFERRALS;

        outbox::begin(db).await?;
        for (address, answer) in &attempt.answers {
            let status = match answer {
                Ok(()) if redirect.is_some() => RecipientStatus::Redirected,
                Ok(()) => RecipientStatus::Sent,
                Err(Failure::Refused(..)) => RecipientStatus::Refused,
                Err(_) if gives_up => RecipientStatus::Refused,
                Err(_) => RecipientStatus::Waiting,
            };
            let sql = "update Process_EmailLog_Recipient set Status = ?, Reply = ? where EmailLog_ID = ? and Status = 'waiting'";
            let row = params![status, answer.as_ref().err().map(Failure::words), id, address];
            match redirect {
                Some(_) => db.execute(sql, &row[..3]).await?,
                None => db.execute(&format!("{sql} and Address = ?"), &row).await?,
            };
            if !attempt.is_about_message {
                flag(db, address, answer, now).await?;
            }
        }
        let recipients = outbox::recipients(db, id).await?;
        let any = |status| recipients.iter().any(|recipient| recipient.status == status);
        let status = match () {
            () if any(RecipientStatus::Waiting) => MailStatus::Waiting,
            () if any(RecipientStatus::Sent) || any(RecipientStatus::Redirected) => MailStatus::Sent,
            () => MailStatus::Refused,
        };
        let is_deferred = status == MailStatus::Waiting && !goes_again;
        let reason = reason(&recipients, redirect, attempt.is_about_message, gives_up);
        let next = is_deferred.then(|| now.0 + pass::back_off(FIRST_DEFERRAL, LONGEST_DEFERRAL, mail.deferrals));
        let sql = "update Process_EmailLog set Status = ?, Reason = ?, Sender_Lock = null, Deferrals = ?, Next_Attempt_At = ?,
                   From_Address = ?, Redirected_To = ? where EmailLog_ID = ?";
        let deferrals = mail.deferrals + u32::from(is_deferred);
        db.execute(sql, &params![status, reason.as_ref(), deferrals, next, &smtp.from, redirect, id]).await?;
        if has_arrived {
            let sql =
                "update Process_EmailLog set Sent_At = ?, Sending_Notes = ?, Is_Attached = ? where EmailLog_ID = ?";
            db.execute(sql, &params![now, join_notes(&attempt.notes), attempt.is_attached, id]).await?;
        }
        db.commit().await?;

        if !goes_again {
            self.delivery.sent += u32::from(status == MailStatus::Sent);
            self.delivery.failed += u32::from(status != MailStatus::Sent);
            let left_out = attempt.notes.iter().skip(usize::from(redirect.is_some())).filter(|_| has_arrived);
            let subject = mail.subject.as_deref().unwrap_or_default();
            self.delivery
                .notices
                .extend(reason.iter().chain(left_out).map(|words| format!("Mail {id} ({subject}): {words}")));
        }
        Ok(goes_again)
    }
}

async fn flag(db: &mut Db, address: &str, answer: &Result<(), Failure>, now: Timestamp) -> Result<()> {
    if matches!(answer, Ok(()) | Err(Failure::Refused(..))) {
        db.execute("delete from Recipient_Refusal where Address = ?", &params![name_key(address)]).await?;
    }
    if let Err(Failure::Refused(_, words)) = answer {
        let sql = "insert into Recipient_Refusal (Address, Refused_At, Reason) values (?, ?, ?)";
        db.execute(sql, &params![name_key(address), now, words]).await?;
    }
    Ok(())
}

/// Who did not get it, and why.
fn reason(
    recipients: &[MailRecipient],
    redirect: Option<&str>,
    is_about_message: bool,
    gives_up: bool,
) -> Option<String> {
    let missed: Vec<_> = recipients.iter().filter(|recipient| recipient.reply.is_some()).collect();
    let describe = |recipient: &&MailRecipient| {
        let who = if is_about_message { "The message" } else { redirect.unwrap_or(&recipient.address) };
        let fate = if recipient.status == RecipientStatus::Refused { "was refused" } else { "will be tried again" };
        format!("{who} {fate}: {}", recipient.reply.as_deref().unwrap_or_default())
    };
    let mut lines: Vec<String> = missed.iter().map(describe).collect();
    lines.dedup();
    if lines.len() > NAMED_IN_REASON {
        let more = lines.split_off(NAMED_IN_REASON).len();
        lines.push(format!("and {more} more"));
    }
    let given_up = if gives_up { "Given up after three days. " } else { "" };
    (!lines.is_empty()).then(|| format!("{given_up}{}", lines.join("; ")))
}

struct Parcel<'a> {
    mail: &'a Mail,
    message_id: &'a str,
    from: &'a str,
    recipients: &'a [MailRecipient],
}

impl Parcel<'_> {
    /// If the server will not have the attachment, the mail goes without it and says where the file is.
    async fn transmit(&self, session: &mut Session, file: Option<Option<Vec<u8>>>, mut notes: Vec<String>) -> Attempt {
        let path = self.mail.attachment.as_deref().unwrap_or_default();
        let cause = match file {
            None => None,
            Some(None) => Some(format!("it is too large for mail (over {} MB)", ATTACHMENT_BYTES >> 20)),
            Some(Some(bytes)) => {
                let attempt = self.hand_over(session, Some((path, &bytes)), notes.clone()).await;
                match attempt.refusal_of_message() {
                    Some((TOO_LARGE, words)) => Some(format!("it is too large for the mail server ({words})")),
                    Some((_, words)) => Some(format!("the mail server would not take it ({words})")),
                    None => return attempt,
                }
            }
        };
        notes.extend(cause.map(|cause| format!("{} is not attached: {cause}. The file is at {path}", file_name(path))));
        self.hand_over(session, None, notes).await
    }

    async fn hand_over(&self, session: &mut Session, attachment: Option<(&str, &[u8])>, notes: Vec<String>) -> Attempt {
        let waiting = self.recipients.iter().filter(|recipient| recipient.status == RecipientStatus::Waiting);
        let to: Vec<&str> = waiting.map(|recipient| recipient.address.as_str()).collect();
        let answers = async {
            let content = self.mail.content(join_notes(&notes).as_deref());
            let content = content.ok_or_else(|| Failure::Refused(0, "It has no body".to_owned()))?;
            let Self { message_id: id, from, recipients, mail } = *self;
            let (from, message) =
                Letter { id, date: mail.created, from, recipients, content, attachment }.write(session)?;
            match session.size_limit {
                Some(limit) if message.len() > limit => {
                    let sizes =
                        format!("{} kB once encoded, and the limit is {} kB", message.len() / 1_000, limit / 1_000);
                    Err(Failure::Refused(TOO_LARGE, sizes))
                }
                _ => session.send(&from, &to, &message).await,
            }
        }
        .await;
        let is_about_message = answers.is_err();
        let answers = answers.unwrap_or_else(|failure| vec![Err(failure); to.len()]);
        let answers = to.into_iter().map(str::to_owned).zip(answers).collect();
        Attempt { answers, is_about_message, notes, is_attached: attachment.is_some() }
    }
}

impl Attempt {
    /// Some servers say "too large" to each recipient instead of to the message.
    fn refusal_of_message(&self) -> Option<(u16, &str)> {
        let mut refusals = self.answers.iter().map(|(_, answer)| match answer {
            Err(Failure::Refused(code, words)) if self.is_about_message || *code == TOO_LARGE => {
                Some((*code, words.as_str()))
            }
            _ => None,
        });
        refusals.next().flatten().filter(|_| refusals.all(|refusal| refusal.is_some()))
    }
}
