use std::path::PathBuf;

use clap::{Args, builder::PossibleValuesParser, builder::TypedValueParser};
use dpf_engine::{
    Result, Studio,
    api::definitions::{self as api, ApplyFiles, Named},
    definitions::{Change, ChangeKind},
    promotion, text,
};
use dpf_model::{Kind, name_key};

use crate::{Context, Exit, output};

#[derive(Args)]
pub struct Apply {
    #[arg(required = true)]
    files: Vec<PathBuf>,

    /// Show the difference and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// Each change with its difference, and a total.
pub fn describe_changes(changes: &[Change], dry_run: bool) -> String {
    let mut lines = Vec::new();
    for Change { kind, name, change, diff } in changes {
        let mark = match change {
            ChangeKind::Created => '+',
            ChangeKind::Changed => '~',
            ChangeKind::Deleted => '-',
        };
        lines.push(format!("{mark} {kind} {name}"));
        lines.extend((*change == ChangeKind::Changed).then(|| output::indent(diff, 4)));
    }
    lines.push(match (changes.len(), dry_run) {
        (0, _) => "No changes.".to_owned(),
        (count, true) => format!("{} would be made. This was a dry run.", text::count(count, "change")),
        (count, false) => format!("{} made.", text::count(count, "change")),
    });
    lines.join("\n")
}

/// An exported process declares its groups without members, so a new one reaches nobody yet.
async fn note_empty_groups(studio: &Studio, changes: &[Change]) -> Result<()> {
    let is_new_group = |change: &&Change| (change.kind, change.change) == (Kind::Group, ChangeKind::Created);
    if !changes.iter().any(|change| is_new_group(&change)) {
        return Ok(());
    }
    let people = api::list_definitions(studio, Kind::Recipient).await?;
    let staffed = promotion::staffed_groups(&people);
    for Change { name, .. } in changes.iter().filter(is_new_group) {
        if !staffed.contains(&name_key(name)) {
            output::note(format_args!("The new group `{name}` has no active members, so mail to it reaches nobody."));
        }
    }
    Ok(())
}

impl Apply {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let changes =
            api::apply_files(context.studio().await?, ApplyFiles { files: self.files, dry_run: self.dry_run }).await?;
        context.print(&changes, |changes| describe_changes(changes, self.dry_run))?;
        if !self.dry_run {
            note_empty_groups(context.studio().await?, &changes).await?;
        }
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct Export {
    /// Only this process and what it needs, without connections, group members or schedules
    process: Option<String>,
}

impl Export {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let export = api::Export { process: self.process, file: None };
        output::print_raw(&api::export_definitions(context.studio().await?, export).await?)?;
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct Delete {
    #[arg(value_parser = kind_parser())]
    kind: Kind,
    name: String,
}

pub fn kind_parser() -> impl TypedValueParser<Value = Kind> {
    let named =
        |section: String| Kind::ALL.iter().copied().find(|kind| kind.section() == section).ok_or("unknown kind");
    PossibleValuesParser::new(Kind::ALL.iter().map(|kind| kind.section())).try_map(named)
}

impl Delete {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        api::delete_definition(context.studio().await?, Named { kind: self.kind, name: self.name.clone() }).await?;
        output::note(format_args!("Deleted the {} {}.", self.kind, self.name));
        Ok(Exit::Done)
    }
}
