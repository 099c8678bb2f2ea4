//! Shows what a load would make of a file's first rows, and writes nothing.

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::Arc,
};

use dpf_db::{
    ErrorKind, Table,
    bulk::{Batch, BulkTarget},
};
use dpf_model::{Part, Problems, steps::FileStep};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{
    convert::Converter,
    inbox,
    input::{Input, blocking},
    layout::{Layout, Role},
};
use crate::{ApiError, Result, catalog::Catalog, connections::Database, tabular::Record, text};

const SHOWN_ROWS: usize = 50;
/// Bad rows are looked for this far, and shown after the first ones.
const CHECKED_ROWS: u32 = 10_000;
const SHOWN_CHARACTERS: usize = 200;

/// A step's settings, saved or not, and a file to try them on.
#[derive(Debug, Clone, Deserialize, Type)]
pub struct FileSample {
    pub connection: Option<String>,
    /// `None` is the first file that waits, or else the newest archived one.
    pub path: Option<String>,
    pub step: FileStep,
}

#[derive(Debug, Default, Serialize, Type)]
pub struct FilePreview {
    pub path: String,
    pub sheets: Vec<String>,
    pub sheet: Option<String>,
    /// Empty for a workbook.
    pub separator: String,
    /// `None` when there is no such table yet.
    pub table_columns: Option<Vec<String>>,
    pub columns: Vec<PreviewColumn>,
    /// The table's columns that would be NULL.
    pub unfilled: Vec<String>,
    /// Those that refuse the whole file, apart from the columns' own.
    pub problems: Vec<String>,
    pub rows: Vec<PreviewRow>,
    pub checked_rows: u32,
    pub bad_rows: u32,
    /// False when the file has more rows than were checked.
    pub is_whole_file: bool,
}

#[derive(Debug, Serialize, Type)]
pub struct PreviewColumn {
    pub name: String,
    pub target: Option<String>,
    pub type_name: Option<String>,
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, Type)]
pub struct PreviewRow {
    pub line: u32,
    /// One for each of the file's columns.
    pub cells: Vec<PreviewCell>,
    /// The first thing that is wrong with it.
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, Type)]
pub struct PreviewCell {
    /// As the table would get it; as the file has it where it is not loaded.
    pub value: Option<String>,
    pub problem: Option<String>,
}

impl FileSample {
    /// Checks the settings as saving would, and finds the file.
    pub(super) fn prepare(&mut self) -> Result<Option<PathBuf>> {
        let mut problems = Problems::default();
        self.step.normalize();
        self.step.validate_format(&mut problems);
        let problems = problems.into_vec();
        if !problems.is_empty() {
            return Err(ApiError::with_problems(problems));
        }
        let found_in = |folder: &Path| inbox::waiting(folder, &self.step).unwrap_or_default().into_iter();
        let archived = || found_in(Path::new(self.step.archive.as_ref()?)).max_by_key(|file| file.stamp.modified);
        let found = || found_in(self.step.folder()).next().or_else(archived).map(|file| file.path);
        Ok(self.path.as_ref().map(PathBuf::from).or_else(found))
    }
}

/// `None` when there is no file to show.
pub async fn preview(catalog: &Catalog, mut sample: FileSample) -> Result<Option<FilePreview>> {
    let Some(path) = sample.prepare()? else { return Ok(None) };
    let mut destination = None;
    if let Some(connection) = sample.connection.as_ref().filter(|_| !sample.step.table.trim().is_empty()) {
        let mut db = Database::named(catalog, connection).await?.connect().await?;
        match db.table(&sample.step.table).await {
            Ok(table) => destination = Some((db.bulk_target(&table).await?, table)),
            Err(error) if error.kind == ErrorKind::MissingObject => {}
            Err(error) => return Err(error.into()),
        }
        db.close().await;
    }
    let (input, _stop) = Input::new(&path, &sample.step);
    blocking(move || {
        let mut preview = FilePreview { path: path.display().to_string(), ..FilePreview::default() };
        preview.table_columns =
            destination.as_ref().map(|(all, _)| all.columns.iter().map(|column| column.name.clone()).collect());
        if let Err(error) = preview.fill(&input, &sample.step, destination.as_ref()) {
            preview.problems.push(error.message);
        }
        Ok(Some(preview))
    })
    .await
}

impl FilePreview {
    fn fill(&mut self, input: &Input, settings: &FileStep, destination: Option<&(BulkTarget, Table)>) -> Result<()> {
        let mut source = input.open()?;
        let table = destination.map(|(_, table)| table);
        let layout = Arc::new(Layout::of(&mut source, settings, table)?);
        self.sheets = source.sheets().to_vec();
        Layout { separator: self.separator, sheet: self.sheet, problems: self.problems, unfilled: self.unfilled, .. } =
            Layout::clone(&layout);
        for column in &layout.columns {
            let (target, problem) = match column.role.clone() {
                Role::Load(name) => (Some(name), None),
                Role::Problem(problem) => (None, table.map(|_| problem)),
                Role::Ignore | Role::Unnamed => (None, None),
            };
            let type_name =
                table.zip(target.as_ref()).and_then(|(table, name)| Some(table.column(name)?.type_name.clone()));
            self.columns.push(PreviewColumn { name: column.name.clone(), target, type_name, problem });
        }
        let mut converter = destination.map(|(all, _)| Converter::new(input, &layout, settings, all).0);
        self.is_whole_file = true;
        Ok(source.read(&layout.separator, &mut |record| {
            if self.checked_rows == CHECKED_ROWS {
                self.is_whole_file = false;
                return ControlFlow::Break(());
            }
            if layout.is_data(record) {
                self.add_row(record, converter.as_mut());
            }
            ControlFlow::Continue(())
        })?)
    }

    fn add_row(&mut self, record: &Record<'_>, converter: Option<&mut Converter>) {
        let short = |text: &str| text::shorten(text, SHOWN_CHARACTERS);
        let raw = |field| PreviewCell { value: Some(short(record.field(field).text)), problem: None };
        let (mut cells, mut problem): (Vec<_>, _) = ((0..self.columns.len()).map(raw).collect(), None);
        if let Some(converter) = converter {
            problem = converter.check_shape(record).err();
            let (mut batch, count) = (Batch::new(1), if problem.is_some() { 0 } else { converter.readers.len() });
            for index in 0..count {
                let cell = &mut cells[converter.readers[index].0];
                match converter.push_cell(index, record, &mut batch) {
                    Ok(()) => cell.value = batch.last_text().as_deref().map(short),
                    Err(reject) => {
                        cell.problem = Some(reject.cause.clone());
                        problem.get_or_insert(reject);
                    }
                }
            }
        }
        self.checked_rows += 1;
        self.bad_rows += u32::from(problem.is_some());
        if self.rows.len() < SHOWN_ROWS || (problem.is_some() && self.rows.len() < 2 * SHOWN_ROWS) {
            let line = record.line.try_into().unwrap_or(u32::MAX);
            self.rows.push(PreviewRow { line, cells, problem: problem.map(|reject| reject.to_string()) });
        }
    }
}
