use dpf_engine::{
    Result,
    api::mail::{self, ResendMail, TryMailServer},
    mail::{
        MailId, MailStatus,
        log::{MailDetail, MailFilter, MailSummary},
    },
    text,
};

use crate::{Context, Exit, output};

#[derive(clap::Subcommand)]
pub enum Mail {
    /// List mail, newest first
    List {
        /// waiting, held, sent, refused, repeat, no_recipients or discarded
        #[arg(long, value_parser = status)]
        status: Option<MailStatus>,
        /// Only this run's mail
        #[arg(long)]
        run: Option<i32>,
        #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=10_000))]
        limit: u32,
    },
    /// Show a mail as it was sent, and what became of it for each recipient
    Show { mail: MailId },
    /// Send unsent mail now, or a copy of any other
    Resend {
        mail: MailId,
        /// Send a copy to this address instead of its recipients; may be repeated
        #[arg(long, value_name = "ADDRESS")]
        to: Vec<String>,
    },
    /// Give up on unsent mail; it stays in the log
    Discard {
        #[arg(required_unless_present = "held", conflicts_with = "held")]
        mail: Option<MailId>,
        /// All held mail
        #[arg(long)]
        held: bool,
    },
    /// Connect to the mail server and sign in; with an address, also send it a message
    Test { address: Option<String> },
}

fn status(word: &str) -> Result<MailStatus, String> {
    serde_json::from_value(word.into()).map_err(|error| error.to_string())
}

impl Mail {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        match self {
            Self::List { status, run, limit } => {
                let found = mail::list_mail(studio, MailFilter { status, run, limit, ..MailFilter::default() }).await?;
                context.print(&found, |found| match found.as_slice() {
                    [] => "No mail.".to_owned(),
                    _ => output::table(["mail", "status", "written", "to", "subject", "reason"], found.iter().map(row)),
                })?;
            }
            Self::Show { mail } => context.print(&mail::get_mail(studio, mail).await?, describe)?,
            Self::Resend { mail: id, to } => {
                let tried = mail::resend_mail(studio, ResendMail { id, to: (!to.is_empty()).then_some(to) }).await?;
                context.print(&tried, headline)?;
                if !matches!(tried.status, MailStatus::Sent | MailStatus::Sending) {
                    return Ok(Exit::Failed);
                }
            }
            Self::Discard { mail, .. } => {
                let count = mail::discard_mail(studio, mail).await?;
                let result = serde_json::json!({ "discarded": count });
                context.print(&result, |_| format!("Discarded {}.", text::count(count, "message")))?;
            }
            Self::Test { address: to } => {
                let message = mail::test_mail_server(studio, TryMailServer { smtp: None, password: None, to }).await?;
                context.print(&serde_json::json!({ "message": message }), |_| message.clone())?;
            }
        }
        Ok(Exit::Done)
    }
}

fn row(mail: &MailSummary) -> [String; 6] {
    let first = mail.redirected_to.clone().or(mail.first_recipient.clone()).unwrap_or_default();
    let others = mail.recipient_count.saturating_sub(1);
    let shortened = |text: &Option<String>| text::shorten(text.as_deref().unwrap_or_default(), 70);
    [
        mail.id.to_string(),
        mail.status.code().to_owned(),
        output::local_time(mail.created),
        if others == 0 || mail.redirected_to.is_some() { first } else { format!("{first} +{others}") },
        shortened(&mail.subject),
        shortened(&mail.reason),
    ]
}

fn headline(mail: &MailSummary) -> String {
    let reason = mail.reason.as_ref().map(|reason| format!(". {reason}")).unwrap_or_default();
    format!("Mail {}: {}{reason}", mail.id, mail.status.code().replace('_', " "))
}

fn describe(mail: &MailDetail) -> String {
    let attachment = |path: &String| format!("{path}{}", if mail.attached { "" } else { " (not sent)" });
    let facts = [
        ("Subject", Some(mail.content.subject.clone())),
        ("From", mail.from.clone()),
        ("Redirected to", mail.summary.redirected_to.clone()),
        ("Written", Some(output::local_time(mail.summary.created))),
        ("Sent", mail.summary.sent.map(output::local_time)),
        ("Next attempt", mail.next_attempt.map(output::local_time)),
        ("Message-ID", mail.message_id.clone()),
        ("Attachment", mail.attachment.as_ref().map(attachment)),
    ];
    let facts: String = facts.into_iter().filter_map(|(label, value)| Some(format!("{label}: {}\n", value?))).collect();
    let recipients = mail.recipients.iter().map(|recipient| {
        let reply = recipient.reply.clone().unwrap_or_default();
        [recipient.field.code().to_owned(), recipient.address.clone(), recipient.status.code().to_owned(), reply]
    });
    let recipients = output::table(["as", "address", "status", "reply"], recipients);
    format!("{}\n{facts}\n{recipients}\n{}", headline(&mail.summary), mail.content.text)
}
