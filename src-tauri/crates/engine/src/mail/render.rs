//! Turns templates and facts into a subject, plain text and HTML. It never fails: an alert must go out.

use std::{io, sync::LazyLock};

use minijinja::{Environment, HtmlEscape, Value, context};
use serde::Serialize;
use specta::Type;

use super::facts::{Facts, StepFacts};
use crate::{ApiError, Result, text};

/// Instructions that a user's template may run: enough for a table of the most steps that a process can have.
const FUEL: u64 = 1_000_000;
const RENDERED_BYTES: usize = 1 << 20;
const SUBJECT_CHARACTERS: usize = 250;
const LISTED_STEPS: usize = 40;
/// Where notes go. Users' text is escaped, so it cannot hold this.
const NOTES_MARK: &str = "<!--notes-->";
/// The `EMTP_CD` of the mail that says a process works again.
pub(super) const RECOVERY: &str = "RC";

static STANDARD: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.add_filter("shorten", |value: &str, length: usize| text::shorten(&one_line(value), length));
    environment
});

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
pub struct MailContent {
    pub subject: String,
    pub text: String,
    pub html: String,
}

impl MailContent {
    /// Puts each note above the body.
    pub(super) fn with_notes<'a>(mut self, notes: impl IntoIterator<Item = &'a str>) -> Self {
        const STYLE: &str = "margin:0 0 16px;padding:10px 12px;background:#eef2ff;color:#1e293b;border-radius:6px";
        let notes: Vec<&str> = notes.into_iter().flat_map(|notes| notes.split("\n\n")).collect();
        let paragraph =
            |note: &&str| format!("<p style=\"{STYLE}\">{}</p>", HtmlEscape(note).to_string().replace('\n', "<br>"));
        self.html = self.html.replacen(NOTES_MARK, &(notes.iter().map(paragraph).collect::<String>() + NOTES_MARK), 1);
        self.text = [notes.as_slice(), &[self.text.as_str()]].concat().join("\n\n");
        self
    }
}

/// Notes as one column holds them.
pub(super) fn join_notes(notes: &[String]) -> Option<String> {
    (!notes.is_empty()).then(|| notes.join("\n\n"))
}

#[derive(Debug, Clone, Default)]
pub(super) struct Draft {
    pub code: String,
    pub subject: Option<String>,
    pub body: Option<String>,
    /// A JSON object.
    pub variables: Option<String>,
    pub additional_subject: Option<String>,
    pub additional_message: Option<String>,
    pub facts: Facts,
}

pub(super) struct Rendered {
    pub content: MailContent,
    /// Each with the field that it is about: `subject`, `body` or `variables`.
    pub problems: Vec<(&'static str, String)>,
}

impl Draft {
    /// Off the runtime's thread, since a template may use all its fuel.
    pub async fn render(self) -> Result<Rendered> {
        let rendering = tokio::task::spawn_blocking(move || self.render_here());
        rendering.await.map_err(|error| ApiError::failed(format!("Cannot render a mail: {error}")))
    }

    fn render_here(&self) -> Rendered {
        let mut problems = Vec::new();
        let mut values = match serde_json::json!(self.facts) {
            serde_json::Value::Object(values) => values,
            _ => serde_json::Map::new(),
        };
        match self.variables.as_deref().map(serde_json::from_str::<serde_json::Map<_, _>>) {
            Some(Ok(more)) => values.extend(more.into_iter().filter(|(_, value)| !value.is_null())),
            Some(Err(error)) => problems.push(("variables", format!("This mail's variables cannot be read: {error}"))),
            None => {}
        }
        let values = Value::from_serialize(&values);
        let mut own = |field: &'static str, source: &Option<String>| {
            let failed = |error| format!("The {field}'s template failed, so the standard text is used: {error}");
            let source = source.as_deref().filter(|source| !source.trim().is_empty())?;
            render_own(source, &values).map_err(|error| problems.push((field, failed(error)))).ok()
        };
        let (subject, body) = (own("subject", &self.subject), own("body", &self.body));
        let subject = subject.filter(|subject| !subject.trim().is_empty()).unwrap_or_else(|| self.standard_subject());
        let subject = one_line(&format!("{subject} {}", self.additional_subject.as_deref().unwrap_or_default()));
        let subject = text::shorten(&subject, SUBJECT_CHARACTERS);

        let message = self.additional_message.as_deref().filter(|message| !message.trim().is_empty());
        let message = message.map(|message| text::shorten(message, RENDERED_BYTES / 4));
        let listed = listed_steps(&self.facts.steps);
        let page = context! {
            subject, body, message, listed,
            headline => self.headline(),
            unlisted => self.facts.steps.len() - listed.len(),
            ..Value::from_serialize(&self.facts)
        };
        let standard = |name, source| {
            let plain = || format!("{}\n\n{}", self.headline(), self.facts.error);
            STANDARD.render_named_str(name, source, &page).unwrap_or_else(|_| HtmlEscape(&plain()).to_string())
        };
        let html = standard("mail.html", include_str!("templates/mail.html.j2"));
        let text = match (&body, &message) {
            (Some(body), Some(message)) => format!("{body}\n\n{message}"),
            (Some(body), None) => body.clone(),
            (None, _) => standard("mail.txt", include_str!("templates/mail.txt.j2")),
        };
        Rendered { content: MailContent { subject, text, html }, problems }
    }

    fn headline(&self) -> String {
        let Facts { process, status, step, .. } = &self.facts;
        let process = if process.is_empty() { "DPF Studio" } else { process };
        let at = if step.is_empty() { String::new() } else { format!(" at {step}") };
        match (self.code.as_str(), status.as_str()) {
            (RECOVERY, _) => format!("{process} has recovered"),
            ("RP", _) => format!("A report from {process}"),
            ("AL", _) => format!("{process} needs attention"),
            (_, "success") => format!("{process} succeeded"),
            (_, "warning") => format!("{process} has a warning{at}"),
            (_, "failed") => format!("{process} failed{at}"),
            (_, "cancelled" | "interrupted") => format!("{process} was {status}{at}"),
            _ => format!("A message from {process}"),
        }
    }

    fn standard_subject(&self) -> String {
        match self.facts.environment.as_str() {
            "production" => self.headline(),
            environment => format!("[{environment}] {}", self.headline()),
        }
    }
}

/// All of a short process; of a long one, the steps that went wrong and then the first of the others.
fn listed_steps(steps: &[StepFacts]) -> Vec<&StepFacts> {
    let mut chosen: Vec<_> = steps.iter().enumerate().collect();
    chosen.sort_by_key(|(_, step)| matches!(step.status.as_str(), "success" | "skipped" | "pending" | "no work"));
    chosen.truncate(LISTED_STEPS);
    chosen.sort_by_key(|(position, _)| *position);
    chosen.into_iter().map(|(_, step)| step).collect()
}

pub(super) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

struct Limited(Vec<u8>);

impl io::Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > RENDERED_BYTES {
            return Err(io::Error::other("too long"));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A user's template, as plain text.
fn render_own(source: &str, values: &Value) -> Result<String, String> {
    let mut environment = Environment::new();
    environment.set_fuel(Some(FUEL));
    let mut output = Limited(Vec::new());
    let rendered = environment
        .template_from_str(source)
        .and_then(|template| template.render_captured_to(values, &mut output).map(drop));
    rendered.map_err(|error| match (error.kind(), error.detail()) {
        (minijinja::ErrorKind::OutOfFuel, _) => "it does too much work".to_owned(),
        (minijinja::ErrorKind::WriteFailure, _) => format!("it makes more than {} MB of text", RENDERED_BYTES >> 20),
        (kind, detail) => {
            let line = error.line().map(|line| format!(" (line {line})")).unwrap_or_default();
            format!("{}{line}", detail.map_or_else(|| kind.to_string(), str::to_owned))
        }
    })?;
    Ok(String::from_utf8_lossy(&output.0).into_owned())
}
