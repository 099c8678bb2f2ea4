//! The `merge` step: `plan` reads the tables, `statements` writes the SQL, and `apply` runs and audits it.

pub mod apply;
mod bounds;
pub mod plan;
pub mod stage;
pub mod statements;

use apply::Merge;
use chrono::Local;
use dpf_db::{Connection, ErrorKind, Table, script::RowCounts};
use dpf_model::{name_key, steps::MergeStep};
use plan::{Job, Rows};
use stage::Stage;

use super::{
    StepContext, StepError,
    pull::Remote,
    tables::{self, TableResult},
};
use crate::{
    Status,
    saved_values::{self, NewValue, SavedValue},
};

struct Planned {
    merge: Merge,
    /// The watermark to save once it has committed.
    mark: Option<(String, String)>,
    /// For a source on another connection: its stage, its table, and the rows to pull.
    staged: Option<(Stage, Table, String)>,
}

pub(super) async fn execute(context: &mut StepContext<'_>, settings: &MergeStep) -> Result<(), StepError> {
    let mut saved = saved_values::list(&mut *context.catalog.db().await?, context.process.id).await?;
    saved.retain(|value| value.step == Some(name_key(&context.step.name)));
    let mut remote = Remote::for_step(context, settings.source_connection.as_deref()).await?;
    let (jobs, order) = jobs(context.session()?.db.as_mut(), remote.as_mut(), settings).await?;
    let deletes = settings.delete_missing || settings.window.as_ref().is_some_and(|window| window.delete_outside);

    let (mut has_failed, mut first_error) = (vec![false; jobs.len()], None);
    for unit in units(&jobs, order, deletes) {
        let started = context.catalog.now();
        let failed_parent = unit.iter().flat_map(|index| &jobs[*index].parents).find(|parent| has_failed[**parent]);
        let outcome = match failed_parent {
            Some(parent) => {
                Err((None, StepError::new(format!("Not tried, because its parent {} failed", jobs[*parent].target))))
            }
            None => {
                run_unit(
                    context,
                    remote.as_mut(),
                    settings,
                    &unit.iter().map(|index| &jobs[*index]).collect::<Vec<_>>(),
                    &saved,
                )
                .await
            }
        };
        for (position, index) in unit.iter().enumerate() {
            let (status, rows, error) = match &outcome {
                Ok(counts) => (Status::Success, counts[position], None),
                Err((Some(culprit), error)) if *culprit == position => {
                    (Status::Failed, RowCounts::default(), Some(error.full_text()))
                }
                Err((Some(culprit), _)) => (
                    Status::Skipped,
                    RowCounts::default(),
                    Some(format!("Undone with {}", jobs[unit[*culprit]].target)),
                ),
                Err((None, error)) => (Status::Skipped, RowCounts::default(), Some(error.full_text())),
            };
            has_failed[*index] = error.is_some();
            let Job { source, target, .. } = jobs[*index].clone();
            context.report_table(TableResult { source, table: target, status, rows, error }, started);
        }
        match outcome {
            Err((_, error)) if error.kind == ErrorKind::Connection => return Err(error),
            Err((_, error)) => drop(first_error.get_or_insert(error)),
            Ok(_) => {}
        }
    }
    context.table_failures(first_error)
}

/// What shares a transaction. Each table has its own, unless rows are deleted: a parent's row can only go
/// after its children's, so tables joined by foreign keys then stand or fall together.
fn units(jobs: &[Job], order: Vec<usize>, deletes: bool) -> Vec<Vec<usize>> {
    let mut units: Vec<Vec<usize>> = Vec::new();
    for index in order {
        let is_related =
            |other: &usize| deletes && (jobs[index].parents.contains(other) || jobs[*other].parents.contains(&index));
        let related = units.extract_if(.., |unit| unit.iter().any(is_related)).flatten().chain([index]).collect();
        units.push(related);
    }
    units
}

/// For a source on another connection, this plans its stage too but does not fill it.
async fn plan_one(
    db: &mut dyn Connection,
    remote: Option<&mut Remote>,
    (job, number): (&Job, usize),
    settings: &MergeStep,
    saved: &[SavedValue],
) -> Result<Planned, StepError> {
    let (dialect, today, target) = (db.dialect(), Local::now().date_naive(), db.table(&job.target).await?);
    // A target that someone has emptied needs everything again, whatever the watermark says.
    let saved =
        if saved.is_empty() || !tables::has_rows(db, &target.name.quoted(dialect)).await? { &[] } else { saved };
    let is_local = remote.is_none();
    let source_db = match remote {
        Some(remote) => remote.db().await?,
        None => &mut *db,
    };
    let source = source_db.table(&job.source).await?;
    if is_local && source.name == target.name {
        return Err(StepError::new(format!("{} cannot be merged into itself", target.name)));
    }
    let selection = plan::select(source_db, &source, settings, saved, today).await?;
    let table = source.name.quoted(source_db.dialect());
    if is_local {
        let rows = Rows {
            shape: &source,
            incoming: selection.rows_of(&table, true),
            complete: selection.rows_of(&table, false),
        };
        return Ok(Planned {
            merge: plan::merge(db, rows, &target, settings, today).await?,
            mark: selection.next_mark,
            staged: None,
        });
    }
    let mut bulk = db.bulk_target(&target).await?;
    bulk.columns.retain(|column| source.column(&column.name).is_some());
    let (stage, shape) = (Stage::new(dialect, &bulk, number), Stage::shape(&source, &target));
    let rows = Rows { shape: &shape, incoming: stage.name.clone(), complete: stage.name.clone() };
    let merge = plan::merge(db, rows, &target, settings, today).await?;
    // Only all of the source shows what is missing from it.
    let from = selection.rows_of(&table, !settings.delete_missing);
    Ok(Planned { merge, mark: selection.next_mark, staged: Some((stage, source, from)) })
}

async fn jobs(
    db: &mut dyn Connection,
    remote: Option<&mut Remote>,
    settings: &MergeStep,
) -> Result<(Vec<Job>, Vec<usize>), StepError> {
    let mut jobs = match remote {
        Some(remote) => plan::sources(remote.db().await?, settings).await?,
        None => plan::sources(db, settings).await?,
    };
    let order = plan::order(db, &mut jobs).await?;
    Ok((jobs, order))
}

/// What a first run would execute, for people to read. It changes nothing.
pub async fn script(
    db: &mut dyn Connection,
    mut remote: Option<&mut Remote>,
    settings: &MergeStep,
) -> Result<String, StepError> {
    let ((jobs, order), mut parts) = (jobs(db, remote.as_deref_mut(), settings).await?, Vec::new());
    for (number, index) in order.into_iter().enumerate() {
        let Planned { merge, staged, .. } =
            plan_one(db, remote.as_deref_mut(), (&jobs[index], number), settings, &[]).await?;
        parts.push(format!("-- {} into {}", merge.source_name, merge.target_name).replace(['\r', '\n'], " ") + "\n");
        parts.extend(
            staged.map(|(stage, ..)| format!("-- The source's rows are loaded into this.\n{};\n", stage.create)),
        );
        parts.push(merge.script(number));
    }
    Ok(parts.join("\n"))
}

/// An error comes with the position of the table that caused it.
async fn run_unit(
    context: &mut StepContext<'_>,
    mut remote: Option<&mut Remote>,
    settings: &MergeStep,
    jobs: &[&Job],
    saved: &[SavedValue],
) -> Result<Vec<RowCounts>, (Option<usize>, StepError)> {
    let (say, step) = (context.say.clone(), context.step.name.clone());
    let session = context.session().map_err(|error| (Some(0), error))?;
    let (mut position, mut marks, mut stages) = (0, Vec::new(), Vec::new());
    let working = async {
        session.begin_unit().await?;
        let mut merges = Vec::new();
        for (index, job) in jobs.iter().enumerate() {
            position = index;
            let db = session.db.as_mut();
            let Planned { merge, mark, staged } =
                plan_one(db, remote.as_deref_mut(), (job, index), settings, saved).await?;
            if let (Some((stage, source, from)), Some(remote)) = (staged, remote.as_deref_mut()) {
                db.batch(&stage.create).await?;
                remote.pull(&source, &from, db, &stage.bulk).await?;
                stage.filled(db).await?;
                stages.push(stage.name);
            }
            if !merge.incoming.left_out.is_empty() {
                say(format!(
                    "{} has no column for {}, so that is left out.",
                    merge.target_name,
                    merge.incoming.left_out.join(", ")
                ));
            }
            merges.push(merge);
            marks.extend(mark);
        }
        let counts = run_together(session.db.as_mut(), &merges, &mut position).await?;
        for stage in &stages {
            session.db.batch(&format!("drop table {stage}")).await?;
        }
        session.commit_unit().await?;
        Ok::<_, StepError>(counts)
    };
    match working.await {
        Ok(counts) => {
            context.report.values.extend(marks.into_iter().map(|(name, mark)| NewValue {
                step: Some(step.clone()),
                name,
                value: Some(mark),
            }));
            Ok(counts)
        }
        // If even the rollback fails, no other table may use this connection.
        Err(error) if session.rollback_unit().await.is_err() => {
            Err((Some(position), StepError { kind: ErrorKind::Connection, line: None, ..error }))
        }
        Err(error) => Err((Some(position), StepError { line: None, ..error })),
    }
}

/// Writes parents first, and then deletes children first.
async fn run_together(
    db: &mut dyn Connection,
    merges: &[Merge],
    position: &mut usize,
) -> Result<Vec<RowCounts>, StepError> {
    if let [only] = merges {
        return Ok(vec![only.run(db, 0).await?]);
    }
    // A delete may cascade into any of the others.
    let merges: Vec<Merge> = merges.iter().map(|merge| Merge { has_side_effects: true, ..merge.clone() }).collect();
    let (mut prepared, mut counts) = (Vec::new(), Vec::new());
    for (index, merge) in merges.iter().enumerate() {
        *position = index;
        let mut one = merge.prepare(db, index).await?;
        one.write(db).await?;
        prepared.push(one);
    }
    for (index, one) in prepared.iter_mut().enumerate().rev() {
        *position = index;
        one.delete(db).await?;
    }
    for (index, one) in prepared.into_iter().enumerate() {
        *position = index;
        counts.push(one.audit(db).await?);
    }
    Ok(counts)
}
