//! The values that templates see; `TEMPLATE_VARIABLES` describes them.

use dpf_model::{Event, Scalar};
use indexmap::IndexMap;
use serde::Serialize;

use crate::{
    ErrorKind, Result, RunId, Status, Timestamp,
    catalog::Db,
    history::{self, LoggedDataError, Run, StepView},
    text,
};

/// The run's page has the rest of a longer error.
const ERROR_CHARACTERS: usize = 20_000;

/// What is unknown is empty, so that it prints as nothing.
#[derive(Debug, Clone, Default, Serialize)]
pub(super) struct Facts {
    pub process: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
    pub status: String,
    pub environment: String,
    pub step: String,
    pub error: String,
    pub error_code: String,
    pub advice: String,
    pub started: String,
    pub ended: String,
    pub duration: String,
    pub machine: String,
    pub parameters: IndexMap<String, Scalar>,
    pub steps: Vec<StepFacts>,
    pub data_errors: Vec<DataErrorFacts>,
    #[serde(skip)]
    pub is_running: bool,
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct StepFacts {
    pub name: String,
    pub status: String,
    pub duration: String,
    pub rows: String,
    pub error: String,
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct DataErrorFacts {
    error: String,
    place: String,
    rows: i64,
    fixed: bool,
}

fn status_of(event: Event) -> Status {
    match event {
        Event::Error => Status::Failed,
        Event::Warning => Status::Warning,
        Event::Success => Status::Success,
    }
}

fn span(started: Option<Timestamp>, ended: Option<Timestamp>) -> String {
    started.zip(ended).map(|(started, ended)| text::duration(ended.since(started))).unwrap_or_default()
}

impl Facts {
    /// A run that was purged, or cannot be read, costs the mail its details and no more.
    pub async fn load(
        db: &mut Db,
        process: Option<&str>,
        run: Option<RunId>,
        event: Option<Event>,
        environment: &str,
    ) -> Result<Self> {
        let bare = Self {
            process: process.unwrap_or_default().to_owned(),
            run,
            status: event.map(|event| status_of(event).words()).unwrap_or_default(),
            environment: environment.to_owned(),
            ..Self::default()
        };
        let Some(run) = run else { return Ok(bare) };
        match history::run(db, run).await {
            Ok(run) => Ok(bare.with_run(run, event)),
            Err(error) if error.kind == ErrorKind::Unreachable => Err(error),
            Err(error) => Ok(Self { error: format!("The run's details cannot be read: {error}"), ..bare }),
        }
    }

    pub fn with_run(self, Run { summary, parameters, steps, data_errors, .. }: Run, event: Option<Event>) -> Self {
        // T-SQL may mail before its run ends, and whatever it says then, an error mail never reads as a success.
        let status = match (event, summary.status) {
            (Some(event), Status::Running) => status_of(event),
            (Some(Event::Error), status) if status.is_done() => Status::Failed,
            (Some(Event::Warning), Status::Success | Status::NoWork) => Status::Warning,
            (_, status) => status,
        };
        let culprit = match &summary.error_step {
            Some(name) => steps.iter().find(|step| step.name == *name),
            None => steps.iter().rfind(|step| step.error.is_some()),
        };
        let step_error = culprit.and_then(|step| step.error.clone());
        let error = summary.error_message.or_else(|| step_error.as_ref().map(|error| error.message.clone()));
        let (code, advice) = step_error.map(|error| (error.code, error.advice)).unwrap_or_default();
        Self {
            process: summary.process,
            status: status.words(),
            step: summary.error_step.or_else(|| culprit.map(|step| step.name.clone())).unwrap_or_default(),
            error: text::shorten(&error.unwrap_or_default(), ERROR_CHARACTERS),
            error_code: code.unwrap_or_default(),
            advice: advice.unwrap_or_default(),
            started: summary.started.to_string(),
            ended: summary.ended.map(|ended| ended.to_string()).unwrap_or_default(),
            duration: span(Some(summary.started), summary.ended),
            machine: summary.machine,
            parameters,
            steps: steps.iter().map(StepFacts::of).collect(),
            data_errors: data_errors.into_iter().map(DataErrorFacts::of).collect(),
            is_running: summary.status == Status::Running,
            ..self
        }
    }

    /// For a preview of an outcome that the process has not had.
    pub fn imagine(mut self, event: Event, step_names: &[String], now: Timestamp) -> Self {
        let step = |name: &String| StepFacts {
            name: name.clone(),
            status: Status::Success.words(),
            duration: "1.2 s".to_owned(),
            rows: String::new(),
            error: String::new(),
        };
        self.steps = step_names.iter().map(step).collect();
        if event != Event::Success {
            "The step's error appears here.".clone_into(&mut self.error);
            if let Some(last) = self.steps.last_mut() {
                (self.step, last.status) = (last.name.clone(), self.status.clone());
            }
        }
        Self { started: now.to_string(), ended: now.to_string(), duration: "1.2 s".to_owned(), ..self }
    }
}

impl StepFacts {
    fn of(step: &StepView) -> Self {
        Self {
            name: step.name.clone(),
            status: step.status.words(),
            duration: span(step.started, step.ended),
            rows: text::rows(&step.rows),
            error: step.error.as_ref().map(|error| text::shorten(&error.message, ERROR_CHARACTERS)).unwrap_or_default(),
        }
    }
}

impl DataErrorFacts {
    fn of(LoggedDataError { found, .. }: LoggedDataError) -> Self {
        let column: Vec<String> = [found.table, found.column].into_iter().flatten().collect();
        let company = found.company.map(|company| format!(" ({company})")).unwrap_or_default();
        Self {
            error: found.error.map(|number| number.to_string()).unwrap_or_default(),
            place: column.join(".") + &company,
            rows: found.failed_rows,
            fixed: found.fixed,
        }
    }
}
