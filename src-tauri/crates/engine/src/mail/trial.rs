//! Previews and test mail. They pass the outbox by, so that the answer is immediate and no alert is touched.

use dpf_db::params;
use dpf_model::{Email, Environment, Event, Part, Problem, Problems, Smtp, is_address};
use serde::Serialize;
use specta::Type;

use super::{
    MailContent,
    facts::Facts,
    message::{Letter, message_id},
    outbox::MailRecipient,
    render::{Draft, Rendered},
    route,
    session::Session,
};
use crate::{
    ApiError, ErrorKind, Result, RunId,
    catalog::{self, Catalog},
    definitions,
    history::{self, RunSummary},
    home,
};

const OFFERED_RUNS: u32 = 10;

#[derive(Debug, Serialize, Type)]
pub struct EmailPreview {
    pub content: MailContent,
    /// What is wrong with `subject` or `body`.
    pub problems: Vec<Problem>,
    /// The run shown. Without one, the values are made up.
    pub run: Option<RunId>,
    /// The latest runs that would have caused this email.
    pub runs: Vec<RunSummary>,
}

pub async fn preview(catalog: &Catalog, process: &str, email: Email, run: Option<RunId>) -> Result<EmailPreview> {
    let mut db = catalog.db().await?;
    let runnable = definitions::runnable(&mut db, process).await?;
    let outcome = match email.on {
        Event::Error => "l.Status = 'F'",
        Event::Warning => "l.Outcome = 'warning'",
        Event::Success => "l.Outcome = 'success'",
    };
    let latest =
        format!("l.Process_ID = ? and {outcome} order by l.ProcessLog_ID desc {}", db.dialect().page(0, OFFERED_RUNS));
    let runs = history::summaries(&mut db, &latest, &params![runnable.id]).await?;
    let run = runs.iter().find(|offered| Some(offered.run) == run).or(runs.first()).map(|offered| offered.run);
    let environment = catalog::environment(&mut db).await?;
    let mut facts = Facts::load(&mut db, Some(&runnable.process.name), run, Some(email.on), environment.code()).await?;
    if run.is_none() {
        let steps: Vec<String> = runnable.process.steps.iter().map(|step| step.name.clone()).collect();
        facts = Facts { parameters: runnable.process.parameters, ..facts }.imagine(email.on, &steps, catalog.now());
    }
    let mut found = Problems::default();
    let email = Email { on: email.on, subject: email.subject, body: email.body, ..Email::default() };
    email.validate(&mut found);
    let mut problems = found.into_vec();
    let draft =
        Draft { code: email.on.code().to_owned(), subject: email.subject, body: email.body, facts, ..Draft::default() };
    let Rendered { content, problems: failures } = draft.render().await?;
    for (field, message) in failures {
        if !problems.iter().any(|problem| problem.path == field) {
            problems.push(Problem { path: field.to_owned(), message });
        }
    }
    Ok(EmailPreview { content, problems, run, runs })
}

fn unreachable(message: String) -> ApiError {
    ApiError::new(ErrorKind::Unreachable, message)
}

pub fn no_server() -> ApiError {
    ApiError::invalid(route::NO_SERVER)
}

/// Connects and signs in, and says what it found.
pub async fn check_server(smtp: &Smtp, password: Option<String>) -> Result<String> {
    let session = Session::open(smtp, password).await.map_err(unreachable)?;
    let login = smtp.login().map(|user| format!(" and signed in as {user}")).unwrap_or_default();
    let limit = session.size_limit.map(|bytes| format!(" It takes messages up to {:.1} MB.", bytes as f64 / 1e6));
    session.close().await;
    Ok(format!("Connected to {}:{}{login}.{}", smtp.host, smtp.port(), limit.unwrap_or_default()))
}

pub async fn sample(environment: Environment) -> Result<MailContent> {
    let draft = Draft {
        subject: Some("Mail from DPF Studio arrives".to_owned()),
        body: Some("The mail settings of this {{ environment }} catalog work.".to_owned()),
        facts: Facts { environment: environment.to_string(), ..Facts::default() },
        ..Draft::default()
    };
    Ok(draft.render().await?.content)
}

/// Outside production it goes to `redirect_to`, like any mail. Says where it went.
pub async fn send(
    catalog: &Catalog,
    smtp: &Smtp,
    password: Option<String>,
    to: &str,
    content: MailContent,
) -> Result<String> {
    let to = to.trim();
    if !is_address(to) {
        return Err(ApiError::invalid(format!("`{to}` is not an email address")).at("to"));
    }
    let environment = catalog.environment().await?;
    let redirect = route::redirection(smtp, environment, environment.code()).map_err(ApiError::refused)?;
    let address = redirect.unwrap_or(to);
    let note = format!("This is a test, sent by {}.", home::user_name());
    let content = MailContent { subject: format!("[Test] {}", content.subject), ..content }.with_notes([note.as_str()]);
    let (id, recipients) = (message_id(&smtp.from), [MailRecipient::only(address)]);
    let letter =
        Letter { id: &id, date: catalog.now(), from: &smtp.from, recipients: &recipients, content, attachment: None };

    let mut session = Session::open(smtp, password).await.map_err(unreachable)?;
    let sent = async {
        let (from, message) = letter.write(&session)?;
        session.send(&from, &[address], &message).await?.into_iter().collect::<Result<(), _>>()
    }
    .await;
    session.close().await;
    sent.map_err(|failure| ApiError::failed(format!("The test did not reach {address}: {}", failure.words())))?;
    Ok(match address.eq_ignore_ascii_case(to) {
        true => format!("Sent a test to {address}."),
        false => format!("Sent a test to {address}, the only address that gets mail outside production."),
    })
}
