//! Turns a file's rows into a table's, and says exactly what is wrong with those that do not fit.

use std::{fmt, ops::ControlFlow, sync::Arc};

use dpf_db::bulk::{Batch, BulkTarget, ColumnType};
use dpf_model::steps::FileStep;

use super::{
    input::Input,
    layout::{Layout, Role},
    notation::Reading,
    values::{Choice, ColumnReader, Fault},
};
use crate::{tabular::Record, text};

/// What is wrong with a row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Reject {
    pub line: u64,
    pub column: Option<String>,
    pub cause: String,
    /// It puts the reading of other rows in doubt, so setting this one aside is not enough.
    pub spoils_file: bool,
}

impl Reject {
    pub fn of_row(line: u64, cause: impl Into<String>) -> Self {
        Self { line, column: None, cause: cause.into(), spoils_file: false }
    }
}

impl fmt::Display for Reject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = self.column.as_ref().map(|column| format!(", column {column}")).unwrap_or_default();
        write!(formatter, "line {}{column}: {}", self.line, self.cause)
    }
}

fn shown(value: &str) -> String {
    if value.is_empty() { "An empty field".to_owned() } else { format!("`{}`", text::shorten(value, 100)) }
}

pub(super) struct Converter {
    input: Input,
    layout: Arc<Layout>,
    /// The field that each column reads.
    pub readers: Vec<(usize, ColumnReader)>,
    unnamed: Vec<usize>,
    /// How often the file was read ahead to settle a column.
    surveys: u8,
}

impl Layout {
    /// Files that were joined end to end repeat their header.
    #[inline]
    pub(super) fn is_data(&self, record: &Record<'_>) -> bool {
        let repeats_header = || {
            let mut names = self.columns.iter().enumerate();
            names.all(|(index, column)| {
                record.field(index).text.trim_ascii().trim_start_matches('\u{feff}') == column.name
            })
        };
        record.line > self.header_line && !(self.header_line > 0 && self.columns.len() > 1 && repeats_header())
    }
}

impl Converter {
    /// Also returns the columns that its rows have.
    pub fn new(input: &Input, layout: &Arc<Layout>, settings: &FileStep, all: &BulkTarget) -> (Self, BulkTarget) {
        let (fields, target) = layout.select(all);
        let readers =
            target.columns.iter().map(|column| ColumnReader::new(column.clone(), settings, &layout.separator));
        let unnamed = (0..layout.columns.len()).filter(|field| layout.columns[*field].role == Role::Unnamed).collect();
        let readers = fields.into_iter().zip(readers).collect();
        (Self { input: input.clone(), layout: layout.clone(), readers, unnamed, surveys: 0 }, target)
    }

    /// Adds the whole row or nothing.
    pub fn push_row(&mut self, record: &Record<'_>, batch: &mut Batch) -> Result<(), Reject> {
        self.check_shape(record)?;
        (0..self.readers.len())
            .try_for_each(|index| self.push_cell(index, record, batch))
            .inspect_err(|_| batch.abandon_row())
    }

    pub fn check_shape(&self, record: &Record<'_>) -> Result<(), Reject> {
        let (width, expected) = (record.width(), self.layout.columns.len());
        if let Some(fault) = record.fault {
            return Err(Reject::of_row(record.line, fault));
        }
        if width != expected && self.layout.sheet.is_none() {
            let place = match self.layout.columns.get(width) {
                Some(missing) if missing.name.is_empty() => "too few".to_owned(),
                Some(missing) => format!("too few: it ends before column {}", missing.name),
                None => format!("too many: {} has no column", shown(record.field(expected).text)),
            };
            let cause = format!("The row has {} instead of {expected}, {place}", text::count(width, "field"));
            return Err(Reject::of_row(record.line, cause));
        }
        let mut homeless = self.unnamed.iter().copied().chain(expected..width);
        match homeless.find(|field| !self.layout.ignores_unnamed && !record.field(*field).text.trim().is_empty()) {
            Some(field) => {
                let (value, number) = (shown(record.field(field).text), field + 1);
                let advice =
                    if self.layout.header_line > 0 { ". To leave such columns out, set `ignore = [\"\"]`" } else { "" };
                Err(Reject::of_row(record.line, format!("{value} is in column {number}, which has no name{advice}")))
            }
            None => Ok(()),
        }
    }

    #[inline]
    pub fn push_cell(&mut self, index: usize, record: &Record<'_>, batch: &mut Batch) -> Result<(), Reject> {
        let (field, reader) = &mut self.readers[index];
        match reader.push(self.layout.field(record, *field), record.line, batch) {
            Ok(()) => Ok(()),
            Err(fault) => self.handle(fault, index, record, batch),
        }
    }

    #[cold]
    fn handle(&mut self, fault: Fault, index: usize, record: &Record<'_>, batch: &mut Batch) -> Result<(), Reject> {
        let field = record.field(self.readers[index].0);
        if matches!(fault, Fault::Ambiguous) && self.settle(index, field.text.trim()) {
            return self.push_cell(index, record, batch);
        }
        let column = &self.readers[index].1.column;
        let setting = match field.text.chars().find(|c| matches!(c, '/' | '.' | '-')).unwrap_or('/') {
            _ if column.kind.is_number() => "`decimal` to \".\" or \",\"".to_owned(),
            mark => format!("`date_format` to \"%d{mark}%m{mark}%Y\" or \"%m{mark}%d{mark}%Y\""),
        };
        let spoils_file = !matches!(fault, Fault::Value(_));
        let cause = match fault {
            Fault::Value(misfit) => misfit.0,
            Fault::Contradicts(reading, line) => {
                format!(
                    "has {}, but line {line} has {}. Correct the file, or set {setting}",
                    reading.other().words(),
                    reading.words()
                )
            }
            Fault::Ambiguous => {
                let reading = if column.kind.is_number() { Reading::Point } else { Reading::DayFirst };
                format!(
                    "may have {} or {}, and no other value decides it. Set {setting}",
                    reading.words(),
                    reading.other().words()
                )
            }
        };
        Err(Reject {
            line: record.line,
            column: Some(column.name.clone()),
            cause: format!("{} {cause}", shown(field.text)),
            spoils_file,
        })
    }

    /// Decides how a column is read: by its other values, else by the file's other numbers, else by its type.
    fn settle(&mut self, index: usize, value: &str) -> bool {
        self.survey(index);
        let reader = &self.readers[index].1;
        if !matches!(reader.choice, Choice::Open(Reading::Point)) {
            return !matches!(reader.choice, Choice::Open(_));
        }
        let is_proved = |wanted| {
            self.readers
                .iter()
                .any(|(_, other)| matches!(other.choice, Choice::Proved(reading, _) if reading == wanted))
        };
        let reading = match (is_proved(Reading::Point), is_proved(Reading::Comma)) {
            (true, false) => Reading::Point,
            (false, true) => Reading::Comma,
            // 1.480 is a whole number only if its point groups thousands; 1.000 is one either way.
            (false, false) if matches!(reader.column.kind, ColumnType::Int { .. }) && !value.contains("000") => {
                if value.contains('.') { Reading::Comma } else { Reading::Point }
            }
            _ => return false,
        };
        self.readers[index].1.choice = Choice::Given(reading);
        true
    }

    /// Reads ahead. The first time it stops once this column is settled; then it settles all that can be, so twice is enough.
    fn survey(&mut self, index: usize) {
        if self.surveys >= 2 {
            return;
        }
        let may_stop = self.surveys == 0;
        self.surveys = 2;
        let (input, layout) = (self.input.clone(), self.layout.clone());
        // If the file cannot be read, the load itself will say why.
        let _ = input.open().and_then(|source| {
            source.read(&layout.separator, &mut |record| {
                if layout.is_data(record) && self.check_shape(record).is_ok() {
                    self.readers
                        .iter_mut()
                        .for_each(|(field, reader)| reader.observe(record.field(*field), record.line));
                }
                if may_stop && !matches!(self.readers[index].1.choice, Choice::Open(_)) {
                    self.surveys = 1;
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            })
        });
    }
}
