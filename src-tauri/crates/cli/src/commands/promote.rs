use std::{
    collections::{HashMap, HashSet},
    convert::Infallible,
};

use clap::{Args, Subcommand};
use dpf_engine::{
    ApiError, Result,
    api::promotion::{self as api, CheckRowCounts, CompareCatalogs},
    definitions::{Change, Key},
    promotion::{
        ComparedObject, Comparison, FolderMove, ObjectId, Standing,
        counts::{CountRequest, CountedTable, TableCheck},
    },
    text,
};
use dpf_model::{Kind, did_you_mean};
use serde::Serialize;

use crate::{Context, Exit, output, signals};

#[derive(Subcommand)]
pub enum Promote {
    /// Show what promoting would change in another catalog
    Diff {
        #[command(flatten)]
        choice: Choice,
    },
    /// Promote definitions to another catalog, all or nothing
    Apply {
        #[command(flatten)]
        choice: Choice,
        /// Everything that is new or changed
        #[arg(long, conflicts_with = "objects", required_unless_present = "objects")]
        all: bool,
        /// Refuse if either catalog changed since the `diff` that printed this fingerprint
        #[arg(long, value_name = "FINGERPRINT")]
        expect: Option<String>,
        /// Check that the other catalog would take it, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Compare tables' row counts, by partition, with another environment's
    Check(Check),
}

#[derive(Args)]
pub struct Choice {
    /// The other catalog. Its password is in the keychain or DPF_PASSWORD_TO__CATALOG
    #[arg(long, value_name = "CATALOG")]
    to: String,
    /// A process, or report:CODE, schedule:NAME, business_error:NUMBER or test:NAME. Each brings what it needs
    #[arg(value_name = "OBJECT", value_parser = object)]
    objects: Vec<ObjectId>,
    /// Leave out what they need
    #[arg(long, requires = "objects")]
    only: bool,
    /// For new file steps and reports: THERE takes the place of the folder HERE. Without =THERE it stays the same
    #[arg(long = "folder", value_name = "HERE=THERE", value_parser = folder_move)]
    folders: Vec<FolderMove>,
}

#[derive(Args)]
pub struct Check {
    /// TABLE, or TABLE=OTHER where its name differs on the other side
    #[arg(required = true, value_name = "TABLE")]
    tables: Vec<String>,
    /// The other catalog [default: this one]
    #[arg(long, value_name = "CATALOG", required_unless_present = "to_connection")]
    to: Option<String>,
    #[arg(long, value_name = "NAME")]
    connection: String,
    /// Its password is in the keychain or, with --to, DPF_PASSWORD_TO__<NAME> [default: the same name]
    #[arg(long, value_name = "NAME")]
    to_connection: Option<String>,
    /// Count each value of this column apart; may be repeated
    #[arg(long, value_name = "COLUMN")]
    by: Vec<String>,
    /// Count each month of this date column apart
    #[arg(long, value_name = "COLUMN")]
    month: Option<String>,
}

#[derive(Serialize)]
struct Promoted {
    objects: Vec<ComparedObject>,
    changes: Vec<Change>,
}

fn object(text: &str) -> Result<ObjectId, Infallible> {
    let with_kind = |kind: &Kind| Some((*kind, text.strip_prefix(kind.section())?.strip_prefix(':')?));
    let (kind, name) = Kind::ALL.iter().find_map(with_kind).unwrap_or((Kind::Process, text));
    Ok(ObjectId { kind, name: name.to_owned() })
}

fn folder_move(text: &str) -> Result<FolderMove, Infallible> {
    let (from, to) = text.split_once('=').unwrap_or((text, text));
    Ok(FolderMove { from: from.to_owned(), to: to.to_owned() })
}

impl Promote {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Diff { choice } => {
                context.print(&choice.compare(context).await?, |comparison| {
                    let count = comparison.objects.iter().filter(|one| one.standing.is_promotable()).count();
                    let total = format!("{} to promote to {}.", text::count(count, "definition"), comparison.to);
                    format!("{}{total}\nFingerprint: {}", describe(&comparison.objects), comparison.fingerprint)
                })?;
            }
            Self::Apply { choice, expect, dry_run, .. } => {
                let Comparison { to, fingerprint, mut objects, .. } = choice.compare(context).await?;
                objects.retain(|one| one.standing.is_promotable());
                let request = api::Promote {
                    to: choice.to,
                    folders: choice.folders,
                    objects: objects.iter().map(|one| one.object.clone()).collect(),
                    fingerprint: expect.unwrap_or(fingerprint),
                    dry_run,
                };
                let changes = api::promote(context.studio().await?, request).await?;
                context.print(&Promoted { objects, changes }, |Promoted { objects, .. }| {
                    let (shown, count) = (describe(objects), text::count(objects.len(), "definition"));
                    match (objects.len(), dry_run) {
                        (0, _) => "No changes.".to_owned(),
                        (_, true) => format!("{shown}{count} would be promoted to {to}. This was a dry run."),
                        (_, false) => format!("{shown}{count} promoted to {to}."),
                    }
                })?;
            }
            Self::Check(check) => return check.run(context).await,
        }
        Ok(Exit::Done)
    }
}

impl Choice {
    /// The comparison, cut down to the chosen objects and what they need.
    async fn compare(&self, context: &Context) -> Result<Comparison> {
        let request = CompareCatalogs { to: self.to.clone(), folders: self.folders.clone() };
        let mut comparison = api::compare_catalogs(context.studio().await?, request).await?;
        let here = comparison.objects.iter().filter(|one| one.standing != Standing::OnlyInTarget);
        let here: HashMap<Key, &ComparedObject> = here.map(|one| (one.object.key(), one)).collect();
        let mut chosen = HashSet::new();
        for object in &self.objects {
            dpf_engine::promotion::require_promotable(object.kind)?;
            let found = here.get(&object.key()).ok_or_else(|| {
                let alike =
                    here.values().filter(|one| one.object.kind == object.kind).map(|one| one.object.name.as_str());
                ApiError::not_found(object.kind, &object.name, &did_you_mean(&object.name, alike))
            })?;
            chosen.extend(found.needs.iter().filter(|_| !self.only).chain([object]).map(ObjectId::key));
        }
        comparison.objects.retain(|one| self.objects.is_empty() || chosen.contains(&one.object.key()));
        Ok(comparison)
    }
}

fn describe(objects: &[ComparedObject]) -> String {
    let mut lines = Vec::new();
    for ComparedObject { object, standing, diff, kept, warnings, new_folders, obstacles, .. } in objects {
        lines.push(match standing {
            Standing::New => format!("+ {object}"),
            Standing::Changed => format!("~ {object}"),
            Standing::OnlyInTarget => format!("  {object} is only in the other catalog, and stays"),
            Standing::Same if kept.is_empty() => continue,
            Standing::Same => format!("= {object}"),
        });
        lines.extend((*standing == Standing::Changed).then(|| output::indent(diff, 4)));
        for (label, notes) in [("note", kept), ("warning", warnings), ("error", obstacles)] {
            lines.extend(notes.iter().map(|note| format!("    {label}: {note}")));
        }
        lines.extend(new_folders.iter().map(|folder| format!("    needs: --folder {folder}=PATH")));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

impl Check {
    async fn run(self, context: &Context) -> Result<Exit> {
        const ID: &str = "check";
        let counted = |text: &String| {
            let (table, other) = text.split_once('=').map_or((text.as_str(), None), |(own, other)| (own, Some(other)));
            let (by, month) = (self.by.clone(), self.month.clone());
            CountedTable { table: table.to_owned(), to_table: other.map(str::to_owned), by, month }
        };
        let request = CountRequest {
            tables: self.tables.iter().map(counted).collect(),
            to_connection: self.to_connection.unwrap_or_else(|| self.connection.clone()),
            connection: self.connection,
        };
        let studio = context.studio().await?;
        let mut counting =
            std::pin::pin!(api::check_row_counts(studio, CheckRowCounts { id: ID.to_owned(), to: self.to, request }));
        let checks = match signals::stop_token().run_until_cancelled(&mut counting).await {
            Some(checks) => checks?,
            None => api::cancel_row_counts(studio, ID.to_owned()).await.and(counting.await)?,
        };
        context.print(&checks, |checks| checks.iter().map(describe_check).collect::<Vec<_>>().join("\n"))?;
        Ok(if checks.iter().all(|check| check.matches) { Exit::Done } else { Exit::Failed })
    }
}

fn describe_check(TableCheck { subject, counts, error, .. }: &TableCheck) -> String {
    let table = &subject.table;
    let Some(counts) = counts else {
        return format!("{table} could not be counted. {}", error.as_deref().unwrap_or_default());
    };
    let (rows, partitions) = (text::count(counts.rows, "row"), text::count(counts.partitions, "partition"));
    if counts.differing == 0 {
        return format!("{table} matches: {rows} in {partitions}");
    }
    let names = subject.by.iter().chain(&subject.month).map(String::as_str).chain(["here", "there", "difference"]);
    let mut lines = vec![names.map(str::to_uppercase).collect()];
    for one in counts.listed.iter().take(counts.differing) {
        let values = one.values.iter().map(|value| value.as_deref().unwrap_or("NULL").to_owned());
        let numbers = [one.rows.to_string(), one.to_rows.to_string(), format!("{:+}", one.to_rows - one.rows)];
        lines.push(values.chain(numbers).collect());
    }
    let more = counts.differing.saturating_sub(counts.listed.len());
    format!(
        "{table} differs in {} of {partitions}: {rows} here, {} there\n{}{}",
        counts.differing,
        counts.to_rows,
        output::indent(&output::columns(&lines), 4),
        if more > 0 { format!("\n    … and {more} more") } else { String::new() }
    )
}
