//! One conversation with the mail server. lettre's own transport cannot say who was refused, and has no deadlines.

use std::time::Duration;

use dpf_model::{Definition, Security, Smtp, password_variable};
use lettre::{
    Address,
    transport::smtp::{
        Error,
        authentication::{Credentials, Mechanism},
        client::{AsyncSmtpConnection, Certificate, TlsParameters},
        commands::{Data, Ehlo, Mail, Rcpt, Rset},
        extension::{ClientId, Extension, MailParameter},
        response::Response,
    },
};
use tokio::time::timeout;

use super::{oauth, render::one_line};
use crate::{secrets, text};

/// A message may take this many time-outs, since servers scan it before they answer, and longer if it is large.
const TIMEOUTS_FOR_MESSAGE: u32 = 4;
const SLOWEST_BYTES_PER_SECOND: u64 = 50_000;
pub(super) const TOO_MANY_RECIPIENTS: u16 = 452;
const GOODBYE: Duration = Duration::from_secs(2);
/// "Sign in first", "sign-in failed" and "closing down" are about the session, not the mail.
const SESSION_CODES: [u16; 3] = [530, 535, 421];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Failure {
    /// 5xx, with the server's code and words.
    Refused(u16, String),
    /// 4xx.
    Deferred(u16, String),
    /// The session cannot go on.
    Broken(String),
}

impl Failure {
    pub fn words(&self) -> &str {
        match self {
            Self::Refused(_, words) | Self::Deferred(_, words) | Self::Broken(words) => words,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let said = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
        let said = text::shorten(&one_line(&said), 1_000);
        match error.status().map(u16::from) {
            Some(code) if SESSION_CODES.contains(&code) => Self::Broken(format!("{code} {said}")),
            Some(code) if error.is_permanent() => Self::Refused(code, format!("{code} {said}")),
            Some(code) => Self::Deferred(code, format!("{code} {said}")),
            None => Self::Broken(said),
        }
    }
}

fn silence(limit: Duration) -> String {
    format!("no answer within {}", text::duration(limit))
}

async fn within(limit: Duration, step: impl Future<Output = Result<Response, Error>>) -> Result<Response, Failure> {
    Ok(timeout(limit, step).await.map_err(|_| Failure::Broken(silence(limit)))??)
}

fn words(error: Error) -> String {
    Failure::from(error).words().to_owned()
}

pub(super) struct Session {
    connection: AsyncSmtpConnection,
    timeout: Duration,
    /// The largest message that the server says it takes.
    pub size_limit: Option<usize>,
    pub is_broken: bool,
}

impl Session {
    /// Connects and signs in. `password` is one that is being tried before it is stored.
    pub async fn open(smtp: &Smtp, password: Option<String>) -> Result<Self, String> {
        let opening = async {
            // Also for settings that were never saved, or were changed in the table.
            if let Some(problem) = Definition::Smtp(smtp.clone()).problems().pop() {
                return Err(problem.message);
            }
            let secret = match (smtp.account(), password) {
                (None, _) => None,
                (Some(_), Some(password)) => Some(password),
                (Some(account), None) => {
                    Some(secrets::find("smtp", &account).await.map(|found| found.0).ok_or_else(|| {
                        format!(
                            "this machine has no password for it. Enter it in Settings, or set {}",
                            password_variable("smtp")
                        )
                    })?)
                }
            };
            Self::connect(smtp, secret).await
        };
        let opened = timeout(smtp.timeout(), Box::pin(opening)).await.unwrap_or_else(|_| Err(silence(smtp.timeout())));
        opened.map_err(|cause| {
            let advice = match cause.contains("UnknownIssuer") {
                true => ". If a private authority signed its certificate, name that authority's file in ca_file",
                false => "",
            };
            format!("Cannot use the mail server {}:{}: {cause}{advice}", smtp.host, smtp.port())
        })
    }

    async fn connect(smtp: &Smtp, secret: Option<String>) -> Result<Self, String> {
        let authority = match &smtp.ca_file {
            Some(path) => Some(tokio::fs::read(path).await.map_err(|error| format!("cannot read {path}: {error}"))?),
            None => None,
        };
        let tls = || {
            let mut tls = TlsParameters::builder(smtp.host.clone());
            if let Some(pem) = &authority {
                let certificate = Certificate::from_pem(pem).map_err(|_| "ca_file holds no PEM certificate")?;
                tls = tls.add_root_certificate(certificate);
            }
            tls.build_rustls().map_err(words)
        };
        let (name, implicit) = (ClientId::default(), (smtp.security == Security::Tls).then(tls).transpose()?);
        let server = (smtp.host.as_str(), smtp.port());
        let mut connection =
            AsyncSmtpConnection::connect_tokio1(server, None, &name, implicit, None).await.map_err(words)?;
        if smtp.security == Security::Starttls {
            connection.starttls(tls()?, &name).await.map_err(words)?;
        }
        // lettre keeps nothing of the SIZE line from its own greeting.
        let abilities = connection.command(Ehlo::new(name)).await.map_err(words)?;
        let size_of = |line: &str| line.to_uppercase().strip_prefix("SIZE ")?.trim().parse().ok();
        let size_limit = abilities.message().find_map(size_of).filter(|limit| *limit > 0);

        if let Some((user, secret)) = smtp.login().zip(secret) {
            let (mechanisms, secret): (&[Mechanism], _) = match &smtp.oauth {
                Some(client) => {
                    let token = oauth::token(client, &secret, authority.as_deref()).await;
                    (
                        &[Mechanism::Xoauth2],
                        token.map_err(|cause| format!("no token from {}: {cause}", client.token_url))?,
                    )
                }
                None => (&[Mechanism::Plain, Mechanism::Login], secret),
            };
            let signed_in = connection.auth(mechanisms, &Credentials::new(user.to_owned(), secret)).await;
            signed_in.map_err(|error| format!("cannot sign in as {user}: {}", words(error)))?;
        }
        Ok(Self { connection, timeout: smtp.timeout(), size_limit, is_broken: false })
    }

    /// `None` for an address that cannot be written to this server.
    pub fn address(&self, text: &str) -> Option<Address> {
        let is_writable = text.is_ascii() || self.connection.server_info().supports_feature(Extension::SmtpUtfEight);
        text.parse().ok().filter(|_| is_writable)
    }

    /// Each recipient's answer, in order, or what kept the message from all of them.
    /// Those past the server's limit for one message are not asked about.
    pub async fn send(
        &mut self,
        from: &Address,
        to: &[&str],
        message: &[u8],
    ) -> Result<Vec<Result<(), Failure>>, Failure> {
        let answers = self.transact(from, to, message).await;
        let is_delivered = answers.as_ref().is_ok_and(|answers| answers.iter().any(Result::is_ok));
        self.is_broken = matches!(answers, Err(Failure::Broken(_)))
            || (!is_delivered && within(self.timeout, self.connection.command(Rset)).await.is_err());
        answers
    }

    async fn transact(
        &mut self,
        from: &Address,
        to: &[&str],
        message: &[u8],
    ) -> Result<Vec<Result<(), Failure>>, Failure> {
        let mut options = Vec::from_iter(self.size_limit.map(|_| MailParameter::Size(message.len())));
        let needs_utf8 = !message.is_ascii() || to.iter().any(|address| !address.is_ascii());
        if needs_utf8 && self.connection.server_info().supports_feature(Extension::SmtpUtfEight) {
            options.push(MailParameter::SmtpUtfEight);
        }
        within(self.timeout, self.connection.command(Mail::new(Some(from.clone()), options))).await?;
        let mut answers = Vec::new();
        for address in to {
            let answer = match self.address(address) {
                Some(address) => {
                    within(self.timeout, self.connection.command(Rcpt::new(address, Vec::new()))).await.map(drop)
                }
                None => Err(Failure::Refused(553, "Not an address that this server can take".to_owned())),
            };
            if let Err(broken @ Failure::Broken(_)) = answer {
                return Err(broken);
            }
            let is_full =
                matches!(answer, Err(Failure::Deferred(TOO_MANY_RECIPIENTS, _))) && answers.iter().any(Result::is_ok);
            answers.push(answer);
            if is_full {
                break;
            }
        }
        if answers.iter().any(Result::is_ok) {
            within(self.timeout, self.connection.command(Data)).await?;
            let transfer = Duration::from_secs(message.len() as u64 / SLOWEST_BYTES_PER_SECOND);
            within(self.timeout * TIMEOUTS_FOR_MESSAGE + transfer, self.connection.message(message)).await?;
        }
        Ok(answers)
    }

    pub async fn close(mut self) {
        if !self.is_broken {
            let _ = timeout(GOODBYE, self.connection.quit()).await;
        }
    }
}
