//! Asks every database, side by side and over one connection each, whether it has what is needed of it.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use dpf_db::{Connection, DbError, Dialect, ErrorKind, ObjectName, Procedure, Table, Target, params};
use dpf_model::{ConnectionDefinition, Kind, did_you_mean, name_key};
use futures_util::{FutureExt, StreamExt, stream};

use super::{
    Finding, Inventory,
    needs::{self, Demands, Need},
    of_kind, parameters,
    scripts::{self, Mention},
};
use crate::{connections::Database, steps::tables, text};

const SIDE_BY_SIDE: usize = 32;
/// For one question, which a lock may hold up.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Survey {
    pub findings: Vec<Finding>,
    pub raised: Raised,
}

/// The error numbers in the source of the procedures that are called.
#[derive(Default)]
pub(super) struct Raised {
    pub numbers: HashSet<i32>,
    /// A source could not be read, so it may raise any number.
    pub is_partial: bool,
}

pub(super) async fn survey(inventory: &Inventory) -> Survey {
    let mut demands = needs::gather(inventory);
    let referenced = inventory.all(Kind::Process).flat_map(|process| process.references());
    let referenced: HashSet<String> =
        referenced.filter(|to| to.kind == Kind::Connection).map(|to| name_key(&to.name)).collect();
    let mut visits = Vec::new();
    for connection in of_kind!(inventory, Connection) {
        let key = name_key(&connection.name);
        let own = demands.remove(&key);
        // One that serves only other environments or disabled steps need not be reachable from here.
        if own.is_some() || !referenced.contains(&key) {
            visits.push(visit(connection, own).boxed());
        }
    }
    let mut all = Survey::default();
    for Survey { findings, raised } in stream::iter(visits).buffer_unordered(SIDE_BY_SIDE).collect::<Vec<_>>().await {
        all.findings.extend(findings);
        all.raised.numbers.extend(raised.numbers);
        all.raised.is_partial |= raised.is_partial;
    }
    all
}

async fn visit(connection: &ConnectionDefinition, demands: Option<Demands<'_>>) -> Survey {
    let (is_used, mut demands) = (demands.is_some(), demands.unwrap_or_default());
    let mut survey = Survey::default();
    let outcome = match Target::parse(&connection.url) {
        // Connecting would create it.
        Ok(Target::Sqlite(path)) if !path.exists() => {
            let is_needed = demands.needs.iter().any(|(place, need)| !demands.is_made_for(*place, need));
            let message = format!("The file {} does not exist", path.display());
            if is_needed || !path.parent().is_some_and(std::path::Path::is_dir) {
                survey.findings.push(Finding::error(Kind::Connection, &connection.name, message));
            } else if is_used && !demands.makes_anything() {
                let message = format!("{message}. The first run will create it, empty");
                survey.findings.push(Finding::warning(Kind::Connection, &connection.name, message));
            }
            Ok(())
        }
        Ok(target) => question(&connection.name, target, &mut demands, &mut survey).await,
        Err(error) => Err(error),
    };
    if let Err(error) = outcome {
        survey.raised.is_partial |= demands.needs.iter().any(|(_, need)| called(need).is_some());
        survey.findings.push(Finding::error(Kind::Connection, &connection.name, format!("It cannot be used: {error}")));
    }
    survey
}

fn called(need: &Need) -> Option<&str> {
    match need {
        Need::Call(call) => Some(&call.procedure),
        Need::Mentioned(Mention::Procedure(name)) => Some(name),
        _ => None,
    }
}

/// An error means that the connection is of no use.
async fn question(name: &str, target: Target, demands: &mut Demands<'_>, survey: &mut Survey) -> dpf_db::Result<()> {
    let mut db = Database::locate(name, target, None).await.connect().await?;
    let dialect = db.dialect();
    if dialect == Dialect::Sqlite {
        // Any file opens; only reading shows that it is a database.
        patiently(db.tables()).await??;
    }
    let mut asker = Asker { db, tables: HashMap::new(), procedures: HashMap::new() };
    let needs = demands.needs.clone();
    let mut read = HashMap::new();
    for (place, name) in needs.iter().filter_map(|(place, need)| Some((*place, called(need)?))) {
        if !read.contains_key(name) {
            let source = asker.procedure(name).await?.ok().map(|procedure| procedure.source);
            survey.raised.is_partial |= matches!(source, Some(None));
            let source = source.flatten().unwrap_or_default();
            survey.raised.numbers.extend(scripts::numbers(&source));
            // The source starts by creating the procedure itself.
            let mut made = scripts::made(&source, dialect);
            made.retain(|own| *own != scripts::bare(name));
            read.insert(name, made);
        }
        demands.note_made(place, read[name].iter().cloned());
    }
    let mut answers: HashMap<&Need, Vec<String>> = HashMap::new();
    for (place, need) in &needs {
        if !answers.contains_key(need) {
            answers.insert(need, asker.problems(need).await?);
        }
        if !answers[need].is_empty() && !demands.is_made_for(*place, need) {
            survey.findings.extend(answers[need].iter().map(|problem| place.error(problem)));
        }
    }
    asker.db.close().await;
    Ok(())
}

async fn patiently<T>(asking: impl Future<Output = T>) -> dpf_db::Result<T> {
    let silent = |_| DbError::new(ErrorKind::Connection, format!("No answer came in {}", text::duration(PATIENCE)));
    tokio::time::timeout(PATIENCE, asking).await.map_err(silent)
}

/// What was asked for, or why it is not there.
type Answer<T> = Result<T, String>;

async fn ask<T>(asking: impl Future<Output = dpf_db::Result<T>>) -> dpf_db::Result<Answer<T>> {
    match patiently(asking).await? {
        Err(error) if error.kind == ErrorKind::Connection => Err(error),
        answer => Ok(answer.map_err(|error| error.message)),
    }
}

/// Asks about each table and procedure once, however many steps name it.
struct Asker {
    db: Box<dyn Connection>,
    tables: HashMap<String, Answer<Table>>,
    procedures: HashMap<String, Answer<Procedure>>,
}

impl Asker {
    async fn procedure(&mut self, name: &str) -> dpf_db::Result<Answer<Procedure>> {
        if !self.procedures.contains_key(name) {
            self.procedures.insert(name.to_owned(), ask(self.db.procedure(name)).await?);
        }
        Ok(self.procedures[name].clone())
    }

    async fn problems(&mut self, need: &Need) -> dpf_db::Result<Vec<String>> {
        Ok(match need {
            Need::Table { name, columns } => {
                if !self.tables.contains_key(name) {
                    self.tables.insert(name.clone(), ask(self.db.table(name)).await?);
                }
                match &self.tables[name] {
                    Ok(table) => columns.iter().filter_map(|column| lacks(table, column)).collect(),
                    Err(problem) => vec![problem.clone()],
                }
            }
            Need::Matching { schema, pattern } => {
                let glob = needs::glob(pattern);
                let picks = |name: &str| glob.as_ref().is_some_and(|glob| glob.is_match(name.to_lowercase()));
                match ask(tables::in_schema(self.db.as_mut(), schema.as_deref())).await? {
                    Ok((_, all)) if all.iter().any(|(_, name)| picks(name)) => Vec::new(),
                    Ok((schema, _)) => vec![format!("No table in {schema} matches `{pattern}`")],
                    Err(problem) => vec![problem],
                }
            }
            Need::Call(call) => match self.procedure(&call.procedure).await? {
                Ok(procedure) => parameters::misfits(self.db.as_ref(), &procedure, call),
                Err(problem) => vec![problem],
            },
            Need::Mentioned(mention) => self.absence(mention).await?.into_iter().collect(),
        })
    }

    /// The server resolves the name as it would in the script, with its search path, synonyms and letter case.
    async fn absence(&mut self, mention: &Mention) -> dpf_db::Result<Option<String>> {
        let (Mention::Table(name) | Mention::Procedure(name)) = mention;
        let what = if matches!(mention, Mention::Table(_)) { "table" } else { "procedure" };
        let (sql, asked) = match (self.db.dialect(), mention) {
            (Dialect::Mssql, _) => ("select count(object_id(?))", name.clone()),
            (Dialect::Postgres, Mention::Table(_)) => ("select count(to_regclass(?))", name.clone()),
            (Dialect::Postgres, Mention::Procedure(_)) => {
                ("select count(*) from pg_proc where lower(proname) = ?", scripts::bare(name))
            }
            (Dialect::Sqlite, _) => ("select count(*) from pragma_table_xinfo(?)", ObjectName::parse(name)?.name),
        };
        Ok(match ask(self.db.one::<i64>(sql, &params![asked])).await? {
            Ok(0) => Some(format!("There is no {what} named {name}, or this user cannot see it")),
            Ok(_) => None,
            Err(problem) => Some(format!("{name} cannot be used: {problem}")),
        })
    }
}

fn lacks(table: &Table, column: &str) -> Option<String> {
    let hint = || did_you_mean(column, table.columns.iter().map(|own| own.name.as_str()));
    table.column(column).is_none().then(|| format!("{} has no column `{column}`{}", table.name, hint()))
}
