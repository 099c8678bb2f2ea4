use dpf_model::{Definition, Email, Kind, Part, Smtp, TEMPLATE_VARIABLES, password_variable};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    ApiError, Result, RunId, Studio, definitions,
    mail::{
        self, Delivery, MailId, Scope,
        audience::{self, AudienceSuggestions, EmailReach},
        log::{self, MailDetail, MailFilter, MailSummary, UnsentMail},
        resend,
        trial::{self, EmailPreview},
    },
    secrets::{self, PasswordSource},
};

operations!(MailOperations {
    get_mail_server(()) -> MailServerInfo;
    test_mail_server(TryMailServer) -> String;
    store_mail_password(StoreMailPassword) -> PasswordSource;
    list_mail(MailFilter) -> Vec<MailSummary>;
    get_mail(MailId) -> MailDetail;
    unsent_mail(()) -> UnsentMail;
    resend_mail(ResendMail) -> MailSummary;
    retry_mail(()) -> Delivery;
    discard_mail(Option<MailId>) -> u32;
    suggest_audience(String) -> AudienceSuggestions;
    email_reach(String) -> Vec<EmailReach>;
    email_variables(()) -> Vec<EmailVariable>;
    preview_email(PreviewEmail) -> EmailPreview;
    send_test_email(SendTestEmail) -> String;
});

#[derive(Debug, Serialize, Type)]
pub struct MailServerInfo {
    /// Blank, and without a version, until one is saved.
    pub smtp: Smtp,
    pub version: Option<u32>,
    /// Where its password would come from, if there is one.
    pub password: Option<PasswordSource>,
    pub password_variable: String,
}

#[derive(Deserialize, Type)]
pub struct TryMailServer {
    /// `None` is the saved one.
    pub smtp: Option<Smtp>,
    /// `None` uses the stored one.
    pub password: Option<String>,
    /// Also sends a message here.
    pub to: Option<String>,
}

#[derive(Deserialize, Type)]
pub struct StoreMailPassword {
    pub smtp: Smtp,
    pub password: String,
}

#[derive(Debug, Deserialize, Type)]
pub struct ResendMail {
    pub id: MailId,
    /// `None` is everyone that it was addressed to.
    pub to: Option<Vec<String>>,
}

#[derive(Debug, Serialize, Type)]
pub struct EmailVariable {
    pub name: String,
    pub meaning: String,
}

#[derive(Debug, Deserialize, Type)]
pub struct PreviewEmail {
    pub process: String,
    pub email: Email,
    /// `None` is the latest run with the email's outcome.
    pub run: Option<RunId>,
}

#[derive(Debug, Deserialize, Type)]
pub struct SendTestEmail {
    pub preview: PreviewEmail,
    pub to: String,
}

pub async fn get_mail_server(studio: &Studio, (): ()) -> Result<MailServerInfo> {
    let stored = definitions::find(&mut *studio.db().await?, Kind::Smtp, "smtp").await?;
    let version = stored.as_ref().map(|stored| stored.version);
    let smtp: Smtp = stored.and_then(|stored| stored.definition.try_into().ok()).unwrap_or_default();
    let password = match smtp.account() {
        Some(account) => secrets::find("smtp", &account).await.map(|(_, source)| source),
        None => None,
    };
    Ok(MailServerInfo { smtp, version, password, password_variable: password_variable("smtp") })
}

async fn saved_server(studio: &Studio) -> Result<Smtp> {
    definitions::find_as(&mut *studio.db().await?, Kind::Smtp, "smtp").await?.ok_or_else(trial::no_server)
}

fn checked(mut smtp: Smtp) -> Result<Smtp> {
    smtp.normalize();
    let problems = Definition::Smtp(smtp.clone()).problems();
    if problems.is_empty() { Ok(smtp) } else { Err(ApiError::with_problems(problems)) }
}

/// Says what it found or did.
pub async fn test_mail_server(studio: &Studio, TryMailServer { smtp, password, to }: TryMailServer) -> Result<String> {
    let smtp = match smtp {
        Some(smtp) => checked(smtp)?,
        None => saved_server(studio).await?,
    };
    let Some(to) = to else { return trial::check_server(&smtp, password).await };
    let catalog = studio.catalog()?;
    trial::send(&catalog, &smtp, password, &to, trial::sample(catalog.environment().await?).await?).await
}

/// Keeps it in the keychain for this server and user.
pub async fn store_mail_password(studio: &Studio, input: StoreMailPassword) -> Result<PasswordSource> {
    let account =
        checked(input.smtp)?.account().ok_or_else(|| ApiError::invalid("A password needs a user").at("user"))?;
    let source = secrets::store(&account, &input.password).await;
    resend::forget_outage(&studio.catalog()?);
    Ok(source)
}

pub async fn list_mail(studio: &Studio, filter: MailFilter) -> Result<Vec<MailSummary>> {
    log::list(&mut *studio.db().await?, &filter).await
}

pub async fn get_mail(studio: &Studio, id: MailId) -> Result<MailDetail> {
    log::detail(&mut *studio.db().await?, id).await
}

pub async fn unsent_mail(studio: &Studio, (): ()) -> Result<UnsentMail> {
    let catalog = studio.catalog()?;
    log::unsent(&mut *catalog.db().await?, catalog.now()).await
}

/// Tries at once, and returns the mail that was tried: a copy, unless this one was still unsent.
pub async fn resend_mail(studio: &Studio, ResendMail { id, to }: ResendMail) -> Result<MailSummary> {
    let catalog = studio.catalog()?;
    let ready = resend::resend(&catalog, id, to.as_deref()).await?;
    mail::deliver(&catalog, Scope::Due).await?;
    log::summary(&mut *catalog.db().await?, ready).await
}

/// Tries all waiting mail now.
pub async fn retry_mail(studio: &Studio, (): ()) -> Result<Delivery> {
    mail::deliver(&studio.catalog()?, Scope::All).await
}

/// `None` is all held mail. Returns how many were discarded.
pub async fn discard_mail(studio: &Studio, id: Option<MailId>) -> Result<u32> {
    resend::discard(&mut *studio.db().await?, id).await
}

pub async fn suggest_audience(studio: &Studio, text: String) -> Result<AudienceSuggestions> {
    audience::suggest(&mut *studio.db().await?, &text).await
}

pub async fn email_reach(studio: &Studio, process: String) -> Result<Vec<EmailReach>> {
    let mut db = studio.db().await?;
    let id = definitions::process_id(&mut db, &process).await?;
    audience::reach(&mut db, id).await
}

pub async fn email_variables(_: &Studio, (): ()) -> Result<Vec<EmailVariable>> {
    let variable =
        |(name, meaning): &(&str, &str)| EmailVariable { name: (*name).to_owned(), meaning: (*meaning).to_owned() };
    Ok(TEMPLATE_VARIABLES.iter().map(variable).collect())
}

pub async fn preview_email(
    studio: &Studio,
    PreviewEmail { process, email, run }: PreviewEmail,
) -> Result<EmailPreview> {
    trial::preview(&studio.catalog()?, &process, email, run).await
}

/// Sends the preview to one address, and says where it went.
pub async fn send_test_email(studio: &Studio, SendTestEmail { preview, to }: SendTestEmail) -> Result<String> {
    let smtp = saved_server(studio).await?;
    let EmailPreview { content, problems, .. } = preview_email(studio, preview).await?;
    if !problems.is_empty() {
        return Err(ApiError::with_problems(problems));
    }
    trial::send(&studio.catalog()?, &smtp, None, &to, content).await
}
