//! SQL Agent's jobs as processes.

mod command_line;
mod databases;
mod flow;
mod msdb;
mod operators;
mod schedule;
mod step;
mod tokens;

use std::collections::HashMap;

use chrono::{Offset, Utc};
use databases::Databases;
use dpf_model::name_key;
pub use msdb::queries;
use msdb::{Job, JobStep};
use operators::Operators;
use step::Shared;

use super::{Destination, Fidelity, ImportItem, draft::Draft, names::Names};
use crate::{ApiError, Result};

/// What SQL Agent fills in when nobody has written a description.
const NO_DESCRIPTION: &str = "No description available.";

pub(super) async fn read(destination: &mut Destination) -> Result<Vec<ImportItem>> {
    let mut db = destination.database.connect().await?;
    let read = msdb::read(db.as_mut()).await;
    db.close().await;
    let mut msdb = read?;
    if let Some(minutes) = msdb.offset {
        compare_clocks(destination, minutes)?;
    }
    let operators = Operators::new(or_note(destination, msdb.operators, "No job gets its emails"));
    let alerts = or_note(destination, msdb.alerts, "Jobs that an alert starts are not pointed out");
    let mut shared = Shared { databases: Databases::new(destination), secrets: Names::default() };

    msdb.jobs.sort_by_cached_key(|job| (name_key(&job.name), job.name.clone(), job.job_id.clone()));
    msdb.steps.sort_by_key(|step| step.step_id);
    msdb.job_schedules.sort_by_key(|link| link.schedule_id);
    let schedules: HashMap<i64, _> = msdb.schedules.iter().map(|schedule| (schedule.schedule_id, schedule)).collect();
    let mut steps = by_job(msdb.steps, |step| &step.job_id);
    let mut links = by_job(msdb.job_schedules, |link| &link.job_id);
    let mut alerts = by_job(alerts, |alert| &alert.job_id);

    let mut items = Vec::new();
    for job in &msdb.jobs {
        let description = if job.description == NO_DESCRIPTION { "" } else { &job.description };
        let mut draft = Draft::new(destination, &job.name, description);
        let steps = steps.remove(&job.job_id).unwrap_or_default();
        add_steps(&mut draft, destination, &mut shared, job, &steps);
        for link in links.remove(&job.job_id).unwrap_or_default() {
            match schedules.get(&link.schedule_id) {
                Some(found) => schedule::add(&mut draft, destination, job, found),
                None => draft.note(
                    Fidelity::Changed,
                    None,
                    format!("Its schedule {} is not in sysschedules.", link.schedule_id),
                ),
            }
        }
        for alert in alerts.remove(&job.job_id).unwrap_or_default() {
            draft.note(
                Fidelity::Changed,
                None,
                format!("The alert `{}` starts the job, and will not start the process.", alert.name),
            );
        }
        operators.add_emails(&mut draft, destination, job);
        if job.enabled == 0 {
            draft.note(Fidelity::Exact, None, "The job is disabled in SQL Agent.");
        }
        if job.delete_level != 0 {
            draft.note(Fidelity::Changed, None, "The job deletes itself after a run. The process stays.");
        }
        items.push(draft.finish(destination, steps.len()));
        tokio::task::yield_now().await;
    }
    destination.notes.extend(shared.databases.advice());
    Ok(items)
}

fn by_job<T>(rows: Vec<T>, job: impl Fn(&T) -> &String) -> HashMap<String, Vec<T>> {
    let mut grouped: HashMap<String, Vec<T>> = HashMap::new();
    for row in rows {
        grouped.entry(job(&row).clone()).or_default().push(row);
    }
    grouped
}

fn or_note<T>(destination: &mut Destination, rows: Result<Vec<T>>, consequence: &str) -> Vec<T> {
    rows.map_err(|error| destination.notes.push(format!("{consequence}. {error}"))).unwrap_or_default()
}

/// Schedules are in the server's time, and a server tells only its present offset.
fn compare_clocks(destination: &mut Destination, minutes: i32) -> Result<()> {
    let zone = destination.zone;
    if Utc::now().with_timezone(&zone).offset().fix().local_minus_utc() == minutes * 60 {
        return Ok(());
    }
    let (sign, hours, minutes) = (if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60);
    let difference = format!("The server's clock is at UTC{sign}{hours:02}:{minutes:02}, and {zone} is not");
    if destination.zone_is_assumed {
        return Err(ApiError::invalid(format!("{difference}. Name the server's zone with --time-zone")));
    }
    destination.notes.push(format!("{difference}, so schedules will be due at other moments than their jobs."));
    Ok(())
}

fn add_steps(draft: &mut Draft, destination: &Destination, shared: &mut Shared, job: &Job, steps: &[JobStep]) {
    let names: Vec<String> = steps.iter().map(|step| draft.step_names.claim(&step.step_name)).collect();
    let flow = flow::follow(steps, job.start_step_id, &names);
    for (index, fidelity, message) in flow.notes {
        draft.note(fidelity, index.map(|index| names[index].as_str()), message);
    }
    for place in flow.places {
        let noted = draft.notes.len();
        let mut step = step::convert(draft, destination, shared, job, &steps[place.index], &names[place.index]);
        step.enabled = place.is_reached;
        // A placeholder must stop the run, whatever its original's failure did.
        step.critical = place.is_critical || matches!(step.action, dpf_model::Action::Check(_));
        for note in draft.notes[noted..].iter_mut().filter(|_| !place.is_reached) {
            note.fidelity = note.fidelity.min(Fidelity::Changed);
        }
        draft.process.steps.push(step);
    }
}
