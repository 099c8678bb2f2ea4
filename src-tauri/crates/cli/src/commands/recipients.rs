use std::path::PathBuf;

use clap::{Args, Subcommand};
use dpf_engine::{
    ApiError, Result,
    api::recipients::{self as api, ExportPeople, ImportPeople, PeopleSource},
    recipients::{
        directory::{PeopleFilter, Person, Slice},
        import::{self, ColumnRole, ImportOptions, ImportReport, ImportVerdict},
        places::{PersonPage, Place, Subscription},
        replace::{Replace, ReplacePlan, Replaced},
    },
    text,
};

use crate::{Context, Exit, output};

#[derive(Subcommand)]
pub enum Recipients {
    /// Add and update people from CSV, a workbook or text pasted from a mail program
    Import(Import),
    /// List active people and their groups
    List {
        /// Words of a name or address
        search: Vec<String>,
        /// Only this group's members
        #[arg(long)]
        group: Option<String>,
        /// Inactive people too
        #[arg(long)]
        all: bool,
    },
    /// Show everything that a person gets
    Show { address: String },
    /// Give a leaver's groups and places to a successor, and deactivate the leaver
    Replace {
        old: String,
        new: String,
        /// The successor's name, if they are not a recipient yet
        #[arg(long, default_value = "", hide_default_value = true)]
        name: String,
        /// Only show what would move
        #[arg(long)]
        dry_run: bool,
    },
    /// List the latest replacements
    Replacements,
    /// Undo a replacement, keeping what was changed after it
    Undo { replacement: i32 },
    /// Write everyone to a workbook that can be edited and imported again
    Export { file: PathBuf },
}

#[derive(Args)]
pub struct Import {
    /// - is standard input
    file: PathBuf,
    /// Put everyone in the list in this group
    #[arg(long)]
    group: Option<String>,
    /// Also take people out of the groups that their row does not name
    #[arg(long)]
    replace_groups: bool,
    /// The sheet of a workbook [default: the first with addresses]
    #[arg(long)]
    sheet: Option<String>,
    /// Such as windows-1252 [default: UTF-8]
    #[arg(long)]
    encoding: Option<String>,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
}

impl Recipients {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        match self {
            Self::Import(import) => import.run(context).await?,
            Self::List { search, group, all } => {
                if let Some(group) = &group {
                    api::get_group(studio, group.clone()).await?;
                }
                let mut people =
                    api::all_people(studio, &PeopleFilter { search: search.join(" "), group, state: None }).await?;
                let inactive = people.extract_if(.., |person| !all && !person.active).count();
                context.print(&people, |people| people_table(people))?;
                if inactive > 0 {
                    output::note(format_args!("--all also shows {}.", text::count(inactive, "inactive recipient")));
                }
            }
            Self::Show { address } => context.print(&api::get_person(studio, address).await?, person_words)?,
            Self::Replace { old, new, name, dry_run } => {
                let request = Replace { leaver: old, successor: new, name };
                let (plan, ending) = if dry_run {
                    (api::preview_replacement(studio, request).await?, "Nothing was changed.".to_owned())
                } else {
                    let Replaced { replacement, plan } = api::replace_recipient(studio, request).await?;
                    (plan, format!("To undo it: dpf recipients undo {replacement}"))
                };
                context.print(&[&plan.successor, &plan.leaver], |_| plan_words(&plan))?;
                output::note(ending);
            }
            Self::Replacements => {
                let latest = api::list_replacements(studio, Slice { offset: 0, limit: 200 }).await?.rows;
                context.print(&latest, |latest| {
                    let rows = latest.iter().map(|row| {
                        let (at, undone) =
                            (output::local_time(row.at), row.undone.map(output::local_time).unwrap_or_default());
                        [row.id.to_string(), row.leaver.clone(), row.successor.clone(), at, row.by.clone(), undone]
                    });
                    output::table(["number", "leaver", "successor", "at", "by", "undone"], rows)
                })?;
            }
            Self::Undo { replacement } => context
                .print(&api::undo_replacement(studio, replacement).await?, |undone| {
                    format!("{} has their places back.\n{}", undone.leaver, undone.kept.join("\n"))
                })?,
            Self::Export { file } => {
                let count = api::export_people(studio, ExportPeople { filter: PeopleFilter::default(), file }).await?;
                context.print(&count, |count| format!("Exported {}.", text::count(*count, "recipient")))?;
            }
        }
        Ok(Exit::Done)
    }
}

impl Import {
    async fn run(self, context: &Context) -> Result<()> {
        let Self { file, group, replace_groups, sheet, encoding, dry_run } = self;
        let options = ImportOptions { group, replace_groups, columns: None, sheet, encoding, dry_run };
        let studio = context.studio().await?;
        let report = if file.as_os_str() == "-" {
            let bytes = import::bytes_of(std::io::stdin())
                .map_err(|error| ApiError::invalid(format!("Standard input: {error}")))?;
            import::import(&studio.catalog()?, bytes, options).await?
        } else {
            api::import_people(studio, ImportPeople { source: PeopleSource::File { path: file }, options }).await?
        };
        note_what_was_left_out(&report);
        if report.entries.iter().all(|entry| entry.verdict == ImportVerdict::Invalid) {
            return Err(ApiError::invalid("The list holds no valid entry with an email address. Nothing was changed"));
        }
        context.print(&report, |report| import_words(report, dry_run))
    }
}

fn note_what_was_left_out(ImportReport { entries, layout, .. }: &ImportReport) {
    if let Some(sheet) = layout.sheet.as_ref().filter(|_| layout.sheets.len() > 1) {
        output::note(format_args!(
            "Only the sheet {sheet} was read. --sheet chooses from {}.",
            layout.sheets.join(", ")
        ));
    }
    let unused =
        layout.columns.iter().filter(|column| column.role == ColumnRole::Ignored && !column.example.is_empty());
    let unused: Vec<String> = unused
        .map(|column| {
            if column.heading.is_empty() { format!("the one with {}", column.example) } else { column.heading.clone() }
        })
        .collect();
    if !unused.is_empty() {
        output::note(format_args!("Columns not imported: {}.", unused.join(", ")));
    }
    for entry in entries {
        let verdict = match entry.verdict {
            ImportVerdict::Duplicate => "duplicate",
            ImportVerdict::Invalid => "invalid",
            _ => continue,
        };
        output::note(format_args!("line {}: {verdict}: {}. {}", entry.line, entry.written, entry.remarks.join(". ")));
    }
}

fn import_words(ImportReport { entries, new_groups, .. }: &ImportReport, dry_run: bool) -> String {
    use ImportVerdict::{Changed, Duplicate, Invalid, New, Unchanged};
    let verdicts =
        [(New, "new"), (Changed, "changed"), (Unchanged, "unchanged"), (Duplicate, "duplicate"), (Invalid, "invalid")];
    let mut rows = Vec::new();
    for (verdict, word) in &verdicts[..3] {
        let notable = entries
            .iter()
            .filter(|entry| entry.verdict == *verdict && (*verdict != Unchanged || !entry.remarks.is_empty()));
        rows.extend(notable.map(|entry| {
            [
                (*word).to_owned(),
                entry.email.clone(),
                entry.name.clone(),
                entry.groups.join(", "),
                entry.remarks.join(". "),
            ]
        }));
    }
    let mut words = if rows.is_empty() {
        String::new()
    } else {
        output::table(["entry", "email", "name", "groups", "remarks"], rows)
    };
    if !new_groups.is_empty() {
        words += &format!("New groups: {}.\n", new_groups.join(", "));
    }
    let counts = verdicts
        .map(|(verdict, word)| format!("{} {word}", entries.iter().filter(|entry| entry.verdict == verdict).count()));
    format!("{words}{}.{}", counts.join(", "), if dry_run { " Nothing was changed." } else { "" })
}

fn people_table(people: &[Person]) -> String {
    let row = |person: &Person| {
        let state = match (person.active, person.refused) {
            (false, _) => "inactive",
            (true, true) => "refused",
            (true, false) => "active",
        };
        [person.email.clone(), person.name.clone(), person.groups.join(", "), state.to_owned()]
    };
    if people.is_empty() {
        "No recipients.".to_owned()
    } else {
        output::table(["email", "name", "groups", "state"], people.iter().map(row))
    }
}

fn subscriptions_table<'a>(gets: impl ExactSizeIterator<Item = &'a Subscription>) -> String {
    let ways = |Place { direct, through }: &Place| {
        let through = through.iter().map(|through| format!("{} through {}", through.field.code(), through.group));
        direct
            .map(|field| format!("{} directly", field.code()))
            .into_iter()
            .chain(through)
            .collect::<Vec<_>>()
            .join(", ")
    };
    match gets.len() {
        0 => "On no list.".to_owned(),
        _ => output::table(["gets", "as"], gets.map(|got| [got.notification.words(), ways(&got.place)])),
    }
}

fn person_words(PersonPage { person, refusal, gets, .. }: &PersonPage) -> String {
    let mut lines = vec![format!("{} <{}>", person.name, person.email).trim_start().to_owned()];
    lines.extend((!person.groups.is_empty()).then(|| format!("Groups: {}", person.groups.join(", "))));
    lines.extend((!person.active).then(|| "Inactive, so gets no mail.".to_owned()));
    lines.extend(
        refusal.as_ref().map(|refusal| format!("Refused at {}: {}", output::local_time(refusal.at), refusal.reason)),
    );
    lines.push(subscriptions_table(gets.iter()));
    lines.join("\n")
}

fn plan_words(plan: &ReplacePlan) -> String {
    let who = match (plan.successor_is_new, plan.successor_was_inactive) {
        (true, _) => ", a new recipient,",
        (_, true) => ", who becomes active,",
        _ => "",
    };
    let mut lines =
        vec![format!("{}{who} takes over from {}, who becomes inactive.", plan.successor.email, plan.leaver.email)];
    lines.extend((!plan.groups.is_empty()).then(|| format!("Groups: {}", plan.groups.join(", "))));
    lines.push(subscriptions_table(plan.gets.iter().map(|got| &got.subscription)));
    lines.join("\n")
}
