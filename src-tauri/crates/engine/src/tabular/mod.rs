//! Reads rows from delimited text and workbooks, one at a time. It knows nothing of headers or tables.

mod delimited;
mod record;
mod split;
#[cfg(test)]
mod tests;
mod workbook;

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Cursor, Read, Seek},
    ops::ControlFlow,
    path::Path,
};

use delimited::Delimited;
pub use record::{Field, FieldKind, Record};
use workbook::Workbook;

use crate::ApiError;

/// The separators that are recognised unasked. Text holds the later ones by chance more often.
pub const SEPARATORS: [&str; 4] = ["\t", "|", ";", ","];
/// As many as a worksheet has.
pub const MOST_FIELDS: usize = 16_384;
pub const ROW_BYTES: usize = 16 << 20;
const SAMPLE_ROWS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Format {
    /// An ASCII character.
    pub quote: Option<u8>,
    /// `None` is any line end.
    pub row_separator: Option<String>,
    /// `None` is UTF-8. A byte order mark always wins.
    pub encoding: Option<String>,
    /// `None` is the first visible sheet.
    pub sheet: Option<String>,
}

impl Default for Format {
    fn default() -> Self {
        Self { quote: Some(b'"'), row_separator: None, encoding: None, sheet: None }
    }
}

/// Why a file cannot be read any further.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ReadError {
    pub line: Option<u64>,
    pub message: String,
}

impl ReadError {
    fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }

    fn at(line: u64, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::new(format!("It cannot be read: {error}"))
    }
}

/// Receives each row that is not blank, and may stop the reading.
pub type OnRecord<'a> = &'a mut dyn FnMut(&Record<'_>) -> ControlFlow<()>;

/// A row that owns its text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TextRow {
    /// The line on which it starts, or its row in the sheet. From 1.
    pub line: u64,
    pub cells: Vec<String>,
    /// What is wrong with its quotes.
    pub fault: Option<&'static str>,
}

impl From<&Record<'_>> for TextRow {
    fn from(record: &Record<'_>) -> Self {
        let cells = record.fields().map(|field| field.text.to_owned()).collect();
        Self { line: record.line, cells, fault: record.fault }
    }
}

enum Content<R> {
    Delimited(Box<Delimited<R>>),
    Workbook(Box<Workbook<R>>),
}

/// An open file. Its first bytes say whether it is a workbook, whatever its name.
pub struct Source<R>(Content<R>);

impl<R: Read + Seek> Source<R> {
    pub fn open(mut input: R, format: &Format) -> Result<Self, ReadError> {
        let mut start = Vec::new();
        input.by_ref().take(8).read_to_end(&mut start)?;
        input.rewind()?;
        Ok(Self(match start.as_slice() {
            [b'P', b'K', 3, 4, ..] => Content::Workbook(Box::new(Workbook::zipped(input, format)?)),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => Content::Workbook(Box::new(Workbook::old(input, format)?)),
            [0x1F, 0x8B, ..] => return Err(ReadError::new("It is compressed with gzip. Unpack it first")),
            _ => Content::Delimited(Box::new(Delimited::open(input, format)?)),
        }))
    }

    /// The sheet that is read, for a workbook.
    pub fn sheet(&self) -> Option<&str> {
        match &self.0 {
            Content::Delimited(_) => None,
            Content::Workbook(workbook) => Some(&workbook.sheet),
        }
    }

    /// A workbook's visible sheets.
    pub fn sheets(&self) -> &[String] {
        match &self.0 {
            Content::Delimited(_) => &[],
            Content::Workbook(workbook) => &workbook.sheets,
        }
    }

    /// The first rows as this separator divides them. They are still there for `read`.
    pub fn sample(&mut self, separator: &str) -> Result<Vec<TextRow>, ReadError> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        let keep: OnRecord<'_> = &mut |record| {
            rows.push(TextRow::from(record));
            bytes += record.raw.len();
            if rows.len() < SAMPLE_ROWS && bytes < 1 << 20 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let result = match &mut self.0 {
            Content::Delimited(text) => text.peek(separator, keep),
            Content::Workbook(workbook) => workbook.read(keep),
        };
        // A fault further down is for `read` to report.
        if rows.is_empty() { result.map(|()| rows) } else { Ok(rows) }
    }

    /// The separator that divides the most rows into one number of fields.
    pub fn likeliest_separator(&mut self) -> &'static str {
        let mut best = (",", (0, 0));
        let candidates = if self.sheet().is_some() { &[][..] } else { &SEPARATORS };
        for separator in candidates {
            let mut rows_by_width = HashMap::new();
            for row in self.sample(separator).unwrap_or_default() {
                if row.cells.len() > 1 && row.fault.is_none() {
                    *rows_by_width.entry(row.cells.len()).or_insert(0) += 1;
                }
            }
            let score = rows_by_width.into_iter().map(|(width, rows)| (rows, width)).max().unwrap_or_default();
            if score > best.1 {
                best = (separator, score);
            }
        }
        best.0
    }

    /// Reads every row, in memory that does not grow with the text. A workbook ignores the separator.
    pub fn read(self, separator: &str, on_record: OnRecord<'_>) -> Result<(), ReadError> {
        match self.0 {
            Content::Delimited(text) => text.read(separator, on_record),
            Content::Workbook(mut workbook) => workbook.read(on_record),
        }
    }
}

/// Every row of a small file that is not blank. The separator is worked out. It blocks.
pub fn rows_of_file(path: &Path, format: &Format) -> crate::Result<Vec<TextRow>> {
    let unreadable = |error| ApiError::invalid(format!("{}: {error}", path.display()));
    File::open(path).map_err(ReadError::from).and_then(|file| all_rows(file, format)).map_err(unreadable)
}

/// Like `rows_of_file`, for standard input or pasted text.
pub fn rows_of_bytes(bytes: &[u8], format: &Format) -> crate::Result<Vec<TextRow>> {
    all_rows(Cursor::new(bytes), format).map_err(|error| ApiError::invalid(error.to_string()))
}

fn all_rows(input: impl Read + Seek, format: &Format) -> Result<Vec<TextRow>, ReadError> {
    let mut source = Source::open(input, format)?;
    let (separator, mut rows) = (source.likeliest_separator(), Vec::new());
    source.read(separator, &mut |record| {
        rows.push(record.into());
        ControlFlow::Continue(())
    })?;
    Ok(rows)
}
