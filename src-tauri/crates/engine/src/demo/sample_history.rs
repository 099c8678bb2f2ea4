//! Two months of made-up nights, so that the charts have something to show. Every run's origin is `sample`.

use chrono::TimeDelta;
use dpf_db::{Param, params, script::RowCounts};
use dpf_model::{Action, Process, Step, StepGraph};

use crate::{
    Origin, Result, RunId, Status, Timestamp,
    catalog::{Catalog, Db, Table},
    definitions,
    run::rows::{self, AttemptId, End, StartDetail},
    steps::{DataError, StepDetail, StepError},
};

const NIGHTS: i64 = 60;
/// Each with its start, in minutes after midnight UTC.
const PROCESSES: [(&str, i64); 3] = [("exchange_rates", 30), ("raw_load", 75), ("sales_mart", 110)];
const FAILURES: [&str; 2] = ["The step was stopped at its time-out of 30 min", "database or disk is full"];

const RUNS: Table = Table {
    name: "ProcessLog",
    columns: &[
        "Process_ID",
        "Process_Version",
        "Status",
        "Outcome",
        "Holds_Process",
        "Started_At",
        "Ended_At",
        "Origin",
        "Started_By",
        "Machine",
        "Error_Step_Name",
        "Error_Message",
    ],
};

struct SampleStep<'a> {
    step: &'a Step,
    started: Timestamp,
    ended: Timestamp,
    rows: i64,
    error: Option<StepError>,
}

pub(super) async fn write(catalog: &Catalog, db: &mut Db) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(7);
    let midnight = catalog.now().0.date_naive().and_time(chrono::NaiveTime::MIN).and_utc();
    let mut processes = Vec::new();
    for (name, minute) in PROCESSES {
        processes.push((definitions::runnable(db, name).await?, minute));
    }
    let (mut step_rows, mut data_errors) = (Vec::new(), Vec::new());
    for age in (0..NIGHTS).rev() {
        for (runnable, minute) in &processes {
            let started = Timestamp(midnight - TimeDelta::days(age) + TimeDelta::minutes(*minute));
            let steps = invent(&runnable.process, started, NIGHTS - age, &mut random);
            let ended = steps.iter().map(|step| step.ended).max().unwrap_or(started);
            if ended > catalog.now() {
                continue;
            }
            let worst = steps.iter().rev().find_map(|sample| Some((&sample.step.name, sample.error.as_ref()?)));
            let status = worst.map_or(Status::Success, |(_, error)| error.status);
            let (step, error) = worst.map(|(step, error)| (step, &error.message)).unzip();
            let code = if status.is_done() { "S" } else { "F" };
            let row = params![
                runnable.id,
                runnable.version,
                code,
                status,
                false,
                started,
                ended,
                Origin::Sample,
                "sample",
                "sample",
                step,
                error
            ];
            let run = db.insert(&RUNS, "ProcessLog_ID", &row).await?;
            for (sample, number) in steps.iter().zip(1..) {
                sample.log(run, number, &mut step_rows, &mut data_errors);
            }
        }
    }
    db.insert_all(&rows::STEPS, &step_rows).await?;
    Ok(db.insert_all(&rows::DATA_ERRORS, &data_errors).await?)
}

/// Steps grow slower and larger as the nights pass; now and then one is far slower, warns or fails.
fn invent<'a>(process: &'a Process, start: Timestamp, night: i64, random: &mut fastrand::Rng) -> Vec<SampleStep<'a>> {
    let graph = StepGraph::new(&process.steps);
    let mut steps: Vec<SampleStep<'a>> = Vec::new();
    for (step, before) in process.steps.iter().zip(&graph.predecessors) {
        let started = before.iter().filter_map(|index| Some(steps.get(*index)?.ended)).max().unwrap_or(start);
        let size = step.name.bytes().map(i64::from).sum::<i64>() % 9 + 1;
        let spike = if random.u8(..60) == 0 { 5 } else { 1 };
        let took = TimeDelta::milliseconds(size * (200 + night) * random.i64(85..115) * spike);
        let (rows, error) = match &step.action {
            Action::Check(check) if check.fix.is_some() && random.u8(..4) == 0 => {
                let rows = random.i64(2..14);
                let message =
                    format!("{rows} orders in {} have no customer", check.table.as_deref().unwrap_or_default());
                let code = check.error.map(|number| number.to_string());
                (
                    rows,
                    Some(StepError {
                        status: Status::Warning,
                        code,
                        business_error: check.error,
                        ..StepError::new(message)
                    }),
                )
            }
            Action::Check(_) => (0, None),
            _ if step.critical && random.u8(..50) == 0 => {
                (0, Some(StepError::new(FAILURES[random.usize(..FAILURES.len())])))
            }
            _ => (size * (1_500 + night * 8 + random.i64(0..40)), None),
        };
        let stops = error.as_ref().is_some_and(|error| error.status == Status::Failed);
        steps.push(SampleStep { step, started, ended: Timestamp(started.0 + took), rows, error });
        if stops {
            break;
        }
    }
    steps
}

impl SampleStep<'_> {
    fn log(&self, run: RunId, number: usize, step_rows: &mut Vec<Param>, data_errors: &mut Vec<Param>) {
        let id = AttemptId { run, number, attempt: 1, name: &self.step.name };
        let status = self.error.as_ref().map_or(Status::Success, |error| error.status);
        let mut rows = RowCounts { inserted: Some(self.rows), ..RowCounts::default() };
        if let Action::Check(check) = &self.step.action {
            rows = RowCounts { read: Some(self.rows), ..RowCounts::default() };
            let found = DataError {
                error: check.error,
                database: Some("warehouse".to_owned()),
                table: check.table.clone(),
                column: check.column.clone(),
                company: Some(if self.rows % 3 == 0 { "Wholesale" } else { "Retail" }.to_owned()),
                failed_rows: self.rows,
                fixed: true,
                sample: None,
            };
            data_errors.extend(self.error.iter().flat_map(|_| id.data_error_row(self.ended, &found)));
        }
        let end = End {
            status,
            is_done: status.is_done(),
            rows,
            comment: None,
            detail: &StepDetail::default(),
            error: self.error.as_ref(),
        };
        step_rows.extend(id.start_row(self.started, &StartDetail::default()));
        step_rows.extend(id.end_row(self.ended, &end));
    }
}
