//! The `file` step: loads each waiting file in a transaction of its own, then archives it.

mod convert;
mod inbox;
mod input;
mod layout;
mod ledger;
mod load;
pub mod log;
mod merging;
pub mod new_table;
mod notation;
pub mod preview;
mod rejects;
pub mod reload;
mod sharing;
mod take;
mod transfer;
mod values;

use std::sync::Arc;

use dpf_db::{ErrorKind, script::RowCounts};
use dpf_model::steps::FileStep;

pub use self::ledger::NAME as LEDGER_TABLE;
use self::{ledger::Ledger, load::Destination, log::StepLog, sharing::Sharers, take::Taker};
use super::{StepContext, StepError, Verdict};
use crate::{Status, text};

/// So many files are named in a step's error or warning; the log has them all.
const NAMED_FILES: usize = 10;

pub(super) async fn execute(context: &mut StepContext<'_>, settings: &FileStep) -> Result<(), StepError> {
    let none = Some(0);
    context.report.rows = RowCounts { read: none, inserted: none, updated: none, deleted: none, rejected: none };
    let owned = settings.clone();
    let files = input::blocking(move || inbox::waiting(owned.folder(), &owned)).await?;
    if files.is_empty() {
        return no_work(context, settings, format!("No file matches {}", settings.pattern));
    }

    let destination = prepare(context, settings).await?;
    let connection = context.session()?.database.name.clone();
    let log = context.run.map(|run| StepLog {
        catalog: context.catalog.clone(),
        process: context.process.id,
        run,
        step: context.step.name.clone(),
        file_type: settings.file_type.clone().unwrap_or_else(|| context.step.name.clone()),
        connection,
        table: destination.table.name.to_string(),
    });
    context.report.records.extend(log.as_ref().map(StepLog::closing));

    let sharers = Sharers::of(context, settings).await?;
    let (mut taker, mut failures) = (Taker::new(settings, &destination, log.as_ref(), sharers), Vec::new());
    for mut file in files {
        if !file.unsettled_for(settings.settle_time()).is_zero() {
            (context.say)(format!(
                "{}: waiting until it has been unchanged for {}",
                file.name,
                text::duration(settings.settle_time())
            ));
        }
        if !file.settle(settings.settle_time()).await? {
            continue;
        }
        if let Err(error) = taker.take(context, &file).await {
            let gap = if error.message.starts_with("line") { "," } else { ":" };
            let error = StepError { message: format!("{}{gap} {}", file.name, error.message), line: None, ..error };
            if error.kind == ErrorKind::Connection {
                failures.insert(0, error);
                break;
            }
            failures.push(error);
        }
    }

    let counts = [(taker.loaded, "loaded"), (taker.repeats, "already loaded"), (failures.len(), "failed")];
    let said = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, verb)| format!("{} {verb}", text::count(*count, "file")));
    context.report.comment = Some(said.collect::<Vec<_>>().join(", "));
    if let Some(error) = summarise(failures) {
        return Err(error);
    }
    match summarise(taker.warnings.into_iter().map(StepError::new).collect()) {
        Some(warning) => context.report.verdict = Verdict::Problem(StepError { status: Status::Warning, ..warning }),
        None if taker.loaded + taker.repeats == 0 => {
            return no_work(context, settings, format!("No new file matches {}", settings.pattern));
        }
        None => {}
    }
    Ok(())
}

fn no_work(context: &mut StepContext<'_>, settings: &FileStep, why: String) -> Result<(), StepError> {
    if settings.required {
        return Err(StepError::new(format!("{why}, and one is required")));
    }
    (context.report.verdict, context.report.comment) = (Verdict::NoWork, Some(why));
    Ok(())
}

async fn prepare(context: &mut StepContext<'_>, settings: &FileStep) -> Result<Destination, StepError> {
    let session = context.session()?;
    let table = session.db.table(&settings.table).await.map_err(|error| match error.kind {
        ErrorKind::MissingObject => {
            error.with_detail("The step's form, or `dpf files create-table`, can create it from a file.")
        }
        _ => error,
    })?;
    let (target, ledger) = (session.db.bulk_target(&table).await?, Ledger::of(&table.name, session.dialect()));
    ledger.create_if_missing(session).await?;
    Ok(Destination { table: Arc::new(table), target, ledger })
}

/// The first problem, with the others as its details.
fn summarise(problems: Vec<StepError>) -> Option<StepError> {
    let (count, mut problems) = (problems.len(), problems.into_iter());
    let mut first = problems.next()?;
    first.details.extend(problems.take(NAMED_FILES - 1).map(|problem| problem.full_text()));
    first.details.extend((count > NAMED_FILES).then(|| format!("… and {} more.", count - NAMED_FILES)));
    Some(first)
}
