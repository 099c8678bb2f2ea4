//! The emails that a run would send if it ended as a try on the test bench did.

use dpf_model::{Kind, Process};
use serde::Serialize;
use specta::Type;

use super::{
    MailContent,
    audience::{self, EmailReach},
    facts::Facts,
    render::Draft,
};
use crate::{
    Origin, Result, Status,
    bench::{Trial, TrialResult},
    catalog::{self, Catalog},
    definitions,
    history::{Run, RunSummary},
    home,
    steps::Parameters,
};

#[derive(Debug, Serialize, Type)]
pub struct WouldSend {
    pub content: MailContent,
    pub reach: EmailReach,
}

pub async fn after(catalog: &Catalog, trial: &Trial, result: &TrialResult) -> Result<Vec<WouldSend>> {
    let Some(event) = result.event() else { return Ok(Vec::new()) };
    let mut db = catalog.db().await?;
    let process: Process = definitions::get_as(&mut db, Kind::Process, &trial.process).await?;
    let id = definitions::process_id(&mut db, &process.name).await?;
    let (reaches, environment) = (audience::reach(&mut db, id).await?, catalog::environment(&mut db).await?);
    let mut found = Vec::new();
    for (email, reach) in process.emails.iter().zip(reaches).filter(|(email, _)| email.on == event) {
        let facts = Facts::load(&mut db, Some(&process.name), None, Some(event), environment.code()).await?;
        let facts =
            Facts { is_running: false, ..facts.with_run(as_run(catalog, &process, trial, result)?, Some(event)) };
        let draft = Draft {
            code: event.code().to_owned(),
            subject: email.subject.clone(),
            body: email.body.clone(),
            facts,
            ..Draft::default()
        };
        found.push(WouldSend { content: draft.render().await?.content, reach });
    }
    Ok(found)
}

/// Its status is left to the email's event.
fn as_run(catalog: &Catalog, process: &Process, trial: &Trial, TrialResult { step, .. }: &TrialResult) -> Result<Run> {
    let summary = RunSummary {
        run: 0,
        process: process.name.clone(),
        status: Status::Running,
        started: step.started.unwrap_or_else(|| catalog.now()),
        ended: step.ended,
        origin: Origin::Window,
        started_by: home::user_name(),
        machine: home::machine_name(),
        error_step: None,
        error_message: None,
        parent_run: None,
        resumed_run: None,
        cancelled_by: None,
        holds_process: false,
    };
    let parameters = Parameters::resolve(process, trial.set.clone())?.values;
    Ok(Run { summary, version: 0, parameters, steps: vec![step.clone()], data_errors: Vec::new() })
}
