use std::path::PathBuf;

use clap::{Args, Subcommand};
use dpf_engine::{
    ApiError, Result, RunId, Studio,
    api::files::{self, NewTable},
    definitions,
    steps::file::{
        log::{FileFilter, FileLoad},
        preview::{FilePreview, FileSample, PreviewColumn},
    },
    text,
};
use dpf_model::{Action, did_you_mean, name_key};

use crate::{Context, Exit, output};

const SHOWN_ROWS: usize = 10;

#[derive(Subcommand)]
pub enum Files {
    /// List files, newest first
    List {
        process: Option<String>,
        /// Only those of this run
        #[arg(long)]
        run: Option<RunId>,
        /// Only those with this in their name
        #[arg(long)]
        search: Option<String>,
        #[arg(long, default_value_t = 50)]
        limit: u32,
    },
    /// Have the next run load a file again. Rows from its earlier load are not deleted
    Reload {
        /// The file's number in the list
        number: i32,
    },
    /// Show how a step would read a file, without loading it
    Preview(Sample),
    /// Create a step's table, with types that hold every value of a file
    CreateTable {
        #[command(flatten)]
        sample: Sample,
        /// Print the statement and create nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Args)]
pub struct Sample {
    process: String,
    step: String,
    /// The default is the first file that waits, or else the newest archived one
    file: Option<PathBuf>,
}

impl Sample {
    async fn find(&self, studio: &Studio) -> Result<FileSample> {
        let process = definitions::runnable(&mut *studio.db().await?, &self.process).await?.process;
        let found = process.steps.iter().find(|step| name_key(&step.name) == name_key(&self.step));
        let Some((step, Action::File(settings))) = found.map(|step| (step, &step.action)) else {
            let names = process.steps.iter().filter(|step| matches!(step.action, Action::File(_)));
            let hint = did_you_mean(&self.step, names.map(|step| step.name.as_str()));
            return Err(ApiError::invalid(format!("`{}` has no file step `{}`{hint}", process.name, self.step)));
        };
        Ok(FileSample {
            connection: process.connection_of(step).map(str::to_owned),
            path: self.file.as_ref().map(|path| path.display().to_string()),
            step: settings.clone(),
        })
    }
}

impl Files {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        match self {
            Self::List { process, run, search, limit } => {
                let found = files::list_files(studio, FileFilter { process, run, search, before: None, limit }).await?;
                context.print(&found, |found| list(found))?;
            }
            Self::Reload { number } => context.print(&files::reload_file(studio, number).await?, String::clone)?,
            Self::Preview(sample) => {
                let sample = sample.find(studio).await?;
                let none = ApiError::invalid(format!("No file matches {}. Name one", sample.step.pattern));
                let preview = files::preview_file(studio, sample).await?.ok_or(none)?;
                context.print(&preview, describe)?;
                return Ok(if problems(&preview).is_empty() { Exit::Done } else { Exit::Failed });
            }
            Self::CreateTable { sample, dry_run } => {
                let sample = sample.find(studio).await?;
                let connection = sample.connection.clone().unwrap_or_default();
                let sql = files::draft_file_table(studio, sample).await?;
                if !dry_run {
                    files::create_file_table(studio, NewTable { connection, sql: sql.clone() }).await?;
                }
                context.print(&sql, String::clone)?;
            }
        }
        Ok(Exit::Done)
    }
}

fn list(files: &[FileLoad]) -> String {
    let row = |file: &FileLoad| {
        [
            file.id.to_string(),
            output::local_time(file.started),
            file.process.clone(),
            file.file_type.clone(),
            file.name.clone(),
            file.status.code().to_owned(),
            file.loaded.to_string(),
            file.rejected.to_string(),
            text::shorten(file.message.as_deref().unwrap_or_default(), 100),
        ]
    };
    match files {
        [] => "No files.".to_owned(),
        _ => output::table(
            ["number", "started", "process", "type", "file", "status", "loaded", "rejected", "note"],
            files.iter().map(row),
        ),
    }
}

fn problems(preview: &FilePreview) -> Vec<&str> {
    let no_table =
        preview.table_columns.is_none().then_some("The table does not exist. `dpf files create-table` creates it");
    let of_columns = preview.columns.iter().filter_map(|column| column.problem.as_deref());
    let of_rows = preview.rows.iter().filter_map(|row| row.problem.as_deref()).take(SHOWN_ROWS);
    no_table.into_iter().chain(preview.problems.iter().map(String::as_str)).chain(of_columns).chain(of_rows).collect()
}

fn describe(preview: &FilePreview) -> String {
    let division =
        preview.sheet.as_ref().map_or(format!("separator {:?}", preview.separator), |sheet| format!("sheet {sheet}"));
    let extent = if preview.is_whole_file { "" } else { "the first " };
    let mapping = |(field, column): (usize, &PreviewColumn)| {
        let values = preview
            .rows
            .iter()
            .take(3)
            .map(|row| text::shorten(row.cells[field].value.as_deref().unwrap_or("NULL"), 24));
        let [target, type_name] = [&column.target, &column.type_name].map(|text| text.clone().unwrap_or_default());
        [column.name.clone(), target, type_name, values.collect::<Vec<_>>().join(" | ")]
    };
    format!(
        "{}: {division}; {extent}{} checked, {} bad\n\n{}\n{}",
        preview.path,
        text::count(preview.checked_rows, "row"),
        preview.bad_rows,
        output::table(
            ["in the file", "column", "type", "first values"],
            preview.columns.iter().enumerate().map(mapping)
        ),
        problems(preview).join("\n")
    )
}
