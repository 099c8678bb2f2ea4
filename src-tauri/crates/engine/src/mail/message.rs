//! A mail as it goes over the wire.

use dpf_model::Field;
use lettre::{
    Address, Message,
    address::Envelope,
    message::{
        Attachment, Body, Mailbox, Mailboxes, MultiPart,
        header::{self, ContentTransferEncoding, ContentType, HeaderName, HeaderValue},
    },
};

use super::{
    MailContent,
    outbox::MailRecipient,
    render::one_line,
    session::{Failure, Session},
};
use crate::Timestamp;

const NAMED_IN_NOTE: usize = 20;

pub(super) struct Letter<'a> {
    pub id: &'a str,
    pub date: Timestamp,
    pub from: &'a str,
    /// Everyone that it is addressed to, also those who already have it.
    pub recipients: &'a [MailRecipient],
    pub content: MailContent,
    /// The file's path and bytes.
    pub attachment: Option<(&'a str, &'a [u8])>,
}

/// Whichever system the path was written on.
pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub(super) fn message_id(from: &str) -> String {
    let domain = from.rsplit('@').next().filter(|domain| domain.is_ascii() && domain.len() < 200);
    format!("<dpf.{}@{}>", uuid::Uuid::new_v4().simple(), domain.unwrap_or("dpf.invalid"))
}

/// Says who would have got redirected mail. Bcc recipients are only counted.
pub(super) fn redirect_note(environment: &str, recipients: &[MailRecipient]) -> String {
    let visible = recipients.iter().filter(|recipient| recipient.field != Field::Bcc);
    let mut named: Vec<String> = visible.take(NAMED_IN_NOTE).map(|recipient| recipient.address.clone()).collect();
    let others = recipients.len() - named.len();
    if others > 0 {
        named.push(format!("{others} not shown"));
    }
    format!("Redirected from {environment}. In production this would go to: {}.", named.join(", "))
}

fn unwritable(error: impl std::fmt::Display) -> Failure {
    Failure::Refused(0, format!("The message cannot be written: {error}"))
}

impl Letter<'_> {
    /// The sender's address, and the message.
    pub fn write(self, session: &Session) -> Result<(Address, Vec<u8>), Failure> {
        let from =
            session.address(self.from).ok_or_else(|| unwritable("the server cannot take the sender's address"))?;
        let mailboxes = |field: Field| -> Mailboxes {
            let mailbox = |recipient: &MailRecipient| {
                let name = Some(one_line(&recipient.name)).filter(|name| !name.is_empty());
                Some(Mailbox::new(name, session.address(&recipient.address)?))
            };
            self.recipients.iter().filter(|recipient| recipient.field == field).filter_map(mailbox).collect()
        };
        let raw = |name, value: &str| HeaderValue::new(HeaderName::new_from_ascii_str(name), value.to_owned());
        let mut builder = Message::builder()
            // The session names the real recipients; this only keeps lettre from looking for them in the headers.
            .envelope(Envelope::new(None, vec![from.clone()]).map_err(unwritable)?)
            .from(Mailbox::new(None, from.clone()))
            .date(self.date.0.into())
            .message_id(Some(self.id.to_owned()))
            .subject(self.content.subject.as_str())
            // No out-of-office replies.
            .raw_header(raw("Auto-Submitted", "auto-generated"))
            .raw_header(raw("X-Auto-Response-Suppress", "OOF, AutoReply"));
        let (to, cc) = (mailboxes(Field::To), mailboxes(Field::Cc));
        builder = match to.iter().next() {
            Some(_) => builder.header(header::To::from(to.clone())),
            None => builder.raw_header(raw("To", "undisclosed-recipients:;")),
        };
        if cc.iter().next().is_some() {
            builder = builder.header(header::Cc::from(cc));
        }
        let mut body = MultiPart::alternative_plain_html(self.content.text, self.content.html);
        if let Some((path, bytes)) = self.attachment {
            let kind = match path.rsplit('.').next().map(str::to_lowercase).as_deref() {
                Some("xlsx") => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
                Some("csv") => "text/csv",
                _ => "application/octet-stream",
            };
            let bytes = Body::new_with_encoding(bytes.to_vec(), ContentTransferEncoding::Base64);
            let bytes = bytes.map_err(|_| unwritable("its attachment cannot be encoded"))?;
            let file =
                Attachment::new(one_line(file_name(path))).body(bytes, ContentType::parse(kind).map_err(unwritable)?);
            body = MultiPart::mixed().multipart(body).singlepart(file);
        }
        Ok((from, builder.multipart(body).map_err(unwritable)?.formatted()))
    }
}
