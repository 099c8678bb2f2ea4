use clap::Subcommand;
use dpf_engine::{
    Result,
    api::audit as api,
    audit::{AuditDetail, AuditEntry, AuditFilter, AuditId, Restore},
};
use dpf_model::Kind;

use super::definitions::{describe_changes, kind_parser};
use crate::{Context, Exit, output};

#[derive(Subcommand)]
pub enum Audit {
    /// List changes to definitions, newest first
    List {
        /// Only this kind of definition
        #[arg(value_parser = kind_parser())]
        kind: Option<Kind>,
        /// Only this one, also under its earlier names
        name: Option<String>,
        /// Words in the name, or in who changed it
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        /// Only what was saved together with this entry
        #[arg(long, value_name = "ENTRY")]
        with: Option<AuditId>,
        #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=100_000))]
        limit: u32,
    },
    /// Show who made a change, and its difference
    Show { entry: AuditId },
    /// Save the version that an entry made, or the one that it deleted
    Restore {
        entry: AuditId,
        /// Take the version from before the entry's change
        #[arg(long)]
        before: bool,
        /// Show the difference and change nothing
        #[arg(long)]
        dry_run: bool,
    },
}

fn row(entry: &AuditEntry) -> [String; 6] {
    let AuditEntry { id, at, by, kind, name, change, summary, more, .. } = entry;
    let detail = if *more > 0 { format!("and {more} more: --with {id}") } else { summary.clone() };
    [id.to_string(), output::local_time(*at), by.clone(), change.code().to_owned(), format!("{kind} {name}"), detail]
}

fn describe(AuditDetail { entry, diff, others, .. }: &AuditDetail) -> String {
    let AuditEntry { id, at, by, user, machine, kind, name, change, .. } = entry;
    let (change, at) = (change.code(), output::local_time(*at));
    let mut text = format!("Entry {id}: {by} {change} the {kind} {name}\n{at}, as {user} on {machine}\n");
    if *others > 0 {
        text += &format!("Saved together with {others} more: dpf audit list --with {id}\n");
    }
    format!("{text}\n{diff}")
}

impl Audit {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        match self {
            Self::List { kind, name, search, with, limit } => {
                let filter = AuditFilter { kind, name, search: search.unwrap_or_default(), with, before: None, limit };
                context.print(&api::list_audit(studio, filter).await?, |entries| match entries.as_slice() {
                    [] => "No changes found.".to_owned(),
                    _ => output::table(["entry", "when", "who", "did", "what", "detail"], entries.iter().map(row)),
                })?;
            }
            Self::Show { entry } => context.print(&api::get_audit(studio, entry).await?, describe)?,
            Self::Restore { entry, before, dry_run } => {
                let restored =
                    api::restore_version(studio, Restore { entry, before, dry_run, previewed: None }).await?;
                context.print(&restored.changes, |changes| describe_changes(changes, dry_run))?;
            }
        }
        Ok(Exit::Done)
    }
}
