//! The `mirror` step: each table is created or adjusted, emptied and refilled in one transaction.

mod linked;
mod shape;

use dpf_db::{Connection, Dialect, ErrorKind, ObjectName, Table, script::RowCounts};
use dpf_model::steps::MirrorStep;
use shape::Changes;

use super::{
    StepContext, StepError, Verdict,
    pull::Remote,
    tables::{self, TableResult},
};
use crate::Status;

/// A source table and its copy.
struct Job {
    source: ObjectName,
    copy: ObjectName,
}

struct Plan {
    source: Table,
    /// How the source's own database, or the linked server's host, reads it.
    rows: String,
    exists: bool,
    changes: Changes,
}

pub(super) async fn execute(context: &mut StepContext<'_>, settings: &MirrorStep) -> Result<(), StepError> {
    let mut remote = Remote::for_step(context, settings.source_connection.as_deref()).await?;
    let (mut first_error, mut reported) = (None, Vec::new());
    for job in jobs(context.session()?.db.as_mut(), remote.as_mut(), settings).await? {
        let (started, session) = (context.catalog.now(), context.session()?);
        let working = async {
            session.begin_unit().await?;
            let done = refill(session.db.as_mut(), remote.as_mut(), settings, &job).await?;
            session.commit_unit().await?;
            Ok::<_, StepError>(done)
        };
        let (source, table) = (job.source.to_string(), job.copy.to_string());
        match working.await {
            Ok((count, changes)) => {
                changes.applied.iter().for_each(|change| (context.say)(format!("{table}: {change}.")));
                reported.extend(changes.reported.iter().map(|change| format!("{table}: {change}")));
                let rows = RowCounts { read: Some(count), inserted: Some(count), ..RowCounts::default() };
                context
                    .report_table(TableResult { source, table, status: Status::Success, rows, error: None }, started);
            }
            Err(error) => {
                let is_usable = error.kind != ErrorKind::Connection && session.rollback_unit().await.is_ok();
                let failed = TableResult {
                    source,
                    table,
                    status: Status::Failed,
                    rows: RowCounts::default(),
                    error: Some(error.full_text()),
                };
                context.report_table(failed, started);
                if !is_usable {
                    return Err(StepError { kind: ErrorKind::Connection, line: None, ..error });
                }
                first_error.get_or_insert(StepError { line: None, ..error });
            }
        }
    }
    if !reported.is_empty() {
        reported.iter().for_each(|change| (context.say)(change.clone()));
        reported.push("Change or drop the copy to accept this.".to_owned());
        let warning = StepError {
            status: Status::Warning,
            details: reported,
            ..StepError::new("The source's columns have changed")
        };
        context.report.verdict = Verdict::Problem(warning);
    }
    context.table_failures(first_error)
}

async fn jobs(
    db: &mut dyn Connection,
    remote: Option<&mut Remote>,
    settings: &MirrorStep,
) -> Result<Vec<Job>, StepError> {
    let (dialect, schema) = (db.dialect(), settings.source_schema.clone());
    let sources = match (remote, &settings.linked_server) {
        (_, Some(_)) => settings
            .tables
            .iter()
            .map(|name| (ObjectName { schema: schema.clone(), name: name.clone() }, name.clone()))
            .collect(),
        (Some(remote), None) => tables::matching(remote.db().await?, schema.as_deref(), &settings.tables).await?,
        (None, None) => tables::matching(db, schema.as_deref(), &settings.tables).await?,
    };
    let job = |(source, name)| {
        let copy = ObjectName { schema: settings.schema.clone(), name };
        Job { source, copy: if dialect == Dialect::Sqlite { copy.without_schema() } else { copy } }
    };
    let (jobs, mut seen): (Vec<Job>, _) = (sources.into_iter().map(job).collect(), std::collections::HashSet::new());
    match jobs.iter().find(|job| !seen.insert(job.copy.name.to_lowercase())) {
        Some(job) => Err(StepError::new(format!(
            "Two source tables differ only in letter case, and both would be copied to {}",
            job.copy
        ))),
        None => Ok(jobs),
    }
}

async fn plan(
    db: &mut dyn Connection,
    remote: Option<&mut Remote>,
    settings: &MirrorStep,
    job: &Job,
) -> Result<Plan, StepError> {
    let (to, existing, is_local) = (db.dialect(), shape::describe(db, &job.copy).await?, remote.is_none());
    let default_collation = shape::default_collation(db).await?;
    let source_db = match remote {
        Some(remote) => remote.db().await?,
        None => db,
    };
    let from = source_db.dialect();
    let (source, rows) = match &settings.linked_server {
        Some(server) => {
            let rows = linked::openquery(server, &job.source);
            (linked::describe(source_db, &rows, &job.source, &job.copy).await?, rows)
        }
        None if is_local && existing.as_ref().is_some_and(|copy| copy.name == job.source) => {
            return Err(StepError::new(format!(
                "{} cannot be mirrored onto itself. Give another `schema`",
                job.source
            )));
        }
        None => (source_db.table(&job.source.to_string()).await?, job.source.quoted(from)),
    };
    let columns = shape::wanted(source_db, &source, to, existing.as_ref(), default_collation.as_deref()).await?;
    let changes = match &existing {
        Some(existing) => shape::update(to, existing, &source, &columns),
        None => shape::create(to, &job.copy, &source, &columns),
    };
    Ok(Plan { source, rows, exists: existing.is_some(), changes })
}

/// TRUNCATE is quick, and transactional on both servers.
fn emptying(dialect: Dialect, table: &str) -> String {
    if dialect == Dialect::Sqlite { format!("delete from {table}") } else { format!("truncate table {table}") }
}

/// Returns the number of rows, and what was done to the copy's columns.
async fn refill(
    db: &mut dyn Connection,
    mut remote: Option<&mut Remote>,
    settings: &MirrorStep,
    job: &Job,
) -> Result<(i64, Changes), StepError> {
    let Plan { source, rows, exists, changes } = plan(db, remote.as_deref_mut(), settings, job).await?;
    for statement in &changes.statements {
        db.batch(statement).await?;
    }
    let (dialect, copy) = (db.dialect(), db.table(&job.copy.to_string()).await?);
    let table = copy.name.quoted(dialect);
    let had_rows = exists && tables::has_rows(db, &table).await?;
    db.batch(&emptying(dialect, &table)).await?;
    let mut target = db.bulk_target(&copy).await?;
    target.columns.retain(|column| source.column(&column.name).is_some());
    let count = match remote {
        Some(remote) => remote.pull(&source, &rows, db, &target).await?,
        // Here the server converts the values, and it would round without a word.
        None if changes.may_misfit => {
            return Err(StepError {
                details: changes.reported,
                ..StepError::new("Its columns no longer fit the source's")
            });
        }
        None => {
            let names: Vec<String> = target.columns.iter().map(|column| dialect.quote(&column.name)).collect();
            db.execute(&format!("insert into {table} ({0}) select {0} from {rows} s", names.join(", ")), &[]).await?
        }
    };
    if count == 0 && had_rows && !settings.allow_empty {
        return Err(StepError::new(format!(
            "{} is empty, so its copy was kept. Set `allow_empty = true` to let it be emptied",
            job.source
        )));
    }
    Ok((count.cast_signed(), changes))
}

/// What the step would execute, for people to read. It changes nothing, and never calls a linked server.
pub async fn script(
    db: &mut dyn Connection,
    mut remote: Option<&mut Remote>,
    settings: &MirrorStep,
) -> Result<String, StepError> {
    let mut parts = Vec::new();
    for job in jobs(db, remote.as_deref_mut(), settings).await? {
        let comment = |text: &str| format!("-- {}", text.replace(['\r', '\n'], " "));
        let mut lines = vec![comment(&format!("{} into {}", job.source, job.copy))];
        if let Some(server) = &settings.linked_server {
            let (rows, table) = (linked::openquery(server, &job.source), job.copy.quoted(Dialect::Mssql));
            lines.push(comment("The copy is created or extended from these columns, which the insert then names."));
            let statements = [
                linked::probe(&rows, &job.copy).1,
                emptying(Dialect::Mssql, &table),
                format!("insert into {table} select * from {rows} s"),
            ];
            lines.extend(statements.map(|statement| statement + ";"));
        } else {
            let Plan { changes, .. } = plan(db, remote.as_deref_mut(), settings, &job).await?;
            lines.extend(changes.reported.iter().map(|change| comment(change)));
            let statements =
                changes.statements.into_iter().chain([emptying(db.dialect(), &job.copy.quoted(db.dialect()))]);
            lines.extend(statements.map(|statement| statement + ";"));
            lines.push(comment("The rows are then loaded, in the same transaction."));
        }
        parts.push(lines.join("\n"));
    }
    Ok(parts.join("\n\n"))
}
