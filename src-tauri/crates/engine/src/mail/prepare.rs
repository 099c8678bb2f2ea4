//! Renders newly queued mail, once, and decides whether it is news.

use std::time::Duration;

use dpf_db::params;
use dpf_model::Event;

use super::{
    MailContent, MailId, MailStatus, Scope,
    attachments::{self, Fetched},
    facts::Facts,
    outbox::{self, Mail},
    pass::Pass,
    queue::CONTENTS,
    render::{Draft, Rendered, join_notes},
    storms::{self, Occurrence},
};
use crate::{Result, catalog::Db};

/// T-SQL usually ends its run just after it mails; the mail is better for waiting that long.
const WAIT_FOR_RUN: Duration = Duration::from_secs(5);

pub(super) async fn draft_of(db: &mut Db, mail: &Mail, environment: &str) -> Result<Draft> {
    let environment = mail.environment.as_deref().unwrap_or(environment);
    Ok(Draft {
        facts: Facts::load(db, mail.process.as_deref(), mail.run, Event::from_code(&mail.code), environment).await?,
        code: mail.code.clone(),
        subject: mail.subject_template.clone(),
        body: mail.body_template.clone(),
        variables: mail.variables.clone(),
        additional_subject: mail.additional_subject.clone(),
        additional_message: mail.additional_message.clone(),
    })
}

impl Pass<'_> {
    /// In the order of queueing, which every sender follows.
    pub(super) async fn prepare_new(&mut self) -> Result<()> {
        let sql = "select EmailLog_ID from Process_EmailLog where Status = 'waiting' and Subject is null order by EmailLog_ID";
        for id in self.db.all(sql, &[]).await? {
            self.prepare(id).await?;
        }
        Ok(())
    }

    async fn prepare(&mut self, id: MailId) -> Result<()> {
        let db = &mut *self.db;
        let mail = Mail::load(db, id).await?;
        if mail.subject.is_some() || mail.status != MailStatus::Waiting {
            return Ok(());
        }
        let draft = draft_of(db, &mail, self.environment.code()).await?;
        let is_early = draft.facts.is_running && self.catalog.now().since(mail.created) < WAIT_FOR_RUN;
        if is_early && self.scope == Scope::Due && Event::from_code(&mail.code).is_some() {
            return Ok(());
        }
        let recipients = outbox::recipients(db, id).await?;
        let occurrence = Occurrence::of(&mail, &draft.facts, &recipients, self.smtp.as_ref());
        let environment = draft.facts.environment.clone();
        let Rendered { content: MailContent { subject, text, html }, problems } = draft.render().await?;
        let mut problems: Vec<String> = problems.into_iter().map(|(_, problem)| problem).collect();
        let attachment = attachments::fetch(db, id, mail.attachment.as_deref()).await?;
        if let Fetched::LeftOut(note) = &attachment {
            problems.push(note.clone());
        }
        let notes = join_notes(&[mail.notes.as_slice(), &problems].concat());
        let (status, reason) = match recipients.is_empty() {
            true => (MailStatus::NoRecipients, Some("Nobody active is on its list")),
            false => (MailStatus::Waiting, None),
        };

        outbox::begin(db).await?;
        if Mail::load(db, id).await? != mail {
            // Another sender was first, or T-SQL has added to it and the next look renders that.
            return Ok(db.rollback().await?);
        }
        let sql = "update Process_EmailLog set Subject = ?, Body_Text = ?, Body_Html = ?, Notes = ?, Environment = ?, Status = ?, Reason = ?
                   where EmailLog_ID = ?";
        db.execute(sql, &params![&subject, text, html, notes, environment, status, reason, id]).await?;
        if let Fetched::Read(content) = attachment {
            db.insert_all(&CONTENTS, &params![id, content]).await?;
        }
        let repeat = match occurrence {
            Some(occurrence) => storms::note(db, &mail, &occurrence).await?,
            None => None,
        };
        db.commit().await?;
        let said = problems.into_iter().chain(reason.map(|reason| format!("{reason}, so it was not sent")));
        // A log that repeats itself every minute would be a storm of its own.
        let said = said.chain(repeat.filter(|_| self.scope != Scope::Due));
        self.delivery.notices.extend(said.map(|words| format!("Mail {id} ({subject}): {words}")));
        Ok(())
    }
}
