//! Rows on their way into a table. Whatever is in a batch fits its column exactly.

use std::{fmt::Write, ops::Range};

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};

use super::{BulkColumn, ColumnType, Length, Moment, moments, numbers};
use crate::{Dialect, Value};

/// Small enough for the processor's cache, and for one SQLite statement.
const CELLS: usize = 8_192;
const BYTES: usize = 1 << 20;

/// Why a value cannot go into a column. It continues a sentence that starts with the value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Misfit(pub String);

impl From<&str> for Misfit {
    #[cold]
    fn from(cause: &str) -> Self {
        Self(cause.to_owned())
    }
}

/// A place in a batch's text or bytes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Span(u32, u32);

/// A tag as wide as a word keeps the processor from stalling on copies.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(u32)]
pub(crate) enum Cell {
    Null,
    Bool(bool),
    Int(i64),
    /// Also PostgreSQL's infinite dates, and its numerics that are no number.
    Float(f64),
    /// Digits with an optional minus and point.
    Decimal(Span),
    Text(Span),
    Bytes(Span),
    Date(NaiveDate),
    Time(NaiveTime),
    DateTime(NaiveDateTime),
    /// A local time, and how many minutes it is ahead of UTC.
    Zoned(NaiveDateTime, i16),
}

#[derive(Debug, Clone)]
pub struct Batch {
    width: usize,
    cells: Vec<Cell>,
    text: String,
    bytes: Vec<u8>,
}

impl Batch {
    pub fn new(width: usize) -> Self {
        let text = String::with_capacity(CELLS * 8);
        Self { width: width.max(1), cells: Vec::with_capacity(CELLS), text, bytes: Vec::new() }
    }

    pub fn row_count(&self) -> usize {
        self.cells.len() / self.width
    }

    /// Whether it is time to send it.
    pub fn is_full(&self) -> bool {
        self.cells.len() + self.width > CELLS || self.text.len() + self.bytes.len() > BYTES
    }

    /// Some of its rows.
    #[must_use]
    pub fn part(&self, rows: Range<usize>) -> Self {
        let cells = self.cells[rows.start * self.width..rows.end * self.width].to_vec();
        Self { width: self.width, cells, text: self.text.clone(), bytes: self.bytes.clone() }
    }

    /// Forgets the cells of a row that was not completed.
    pub fn abandon_row(&mut self) {
        self.cells.truncate(self.row_count() * self.width);
    }

    /// Adds a whole row, or nothing: then it says which column was at fault.
    pub fn push_row(&mut self, columns: &[BulkColumn], row: &[Value]) -> Result<(), (usize, Misfit)> {
        if row.len() != self.width || columns.len() != self.width {
            return Err((0, Misfit(format!("is in a row of {} values, for {} columns", row.len(), self.width))));
        }
        let mut cells = columns.iter().zip(row).enumerate();
        cells
            .try_for_each(|(index, (column, value))| self.push_value(column, value).map_err(|misfit| (index, misfit)))
            .inspect_err(|_| self.abandon_row())
    }

    pub fn push_null(&mut self, column: &BulkColumn) -> Result<(), Misfit> {
        if !column.nullable {
            return Err("is NULL, which the column does not allow".into());
        }
        self.cells.push(Cell::Null);
        Ok(())
    }

    pub fn push_value(&mut self, column: &BulkColumn, value: &Value) -> Result<(), Misfit> {
        let is_untyped = column.dialect == Dialect::Sqlite && column.kind == ColumnType::Other;
        let fit = |local, offset| moments::fit(Moment { local, offset }, column);
        let cell = match (value, column.kind) {
            (Value::Null, _) => return self.push_null(column),
            (Value::Text(text) | Value::Decimal(text), _) => return self.push_text(column, text),
            (Value::Int(number), ColumnType::Int { min, max }) if (min..=max).contains(number) => Cell::Int(*number),
            (Value::Int(number), _) if is_untyped => Cell::Int(*number),
            (Value::Float(number), ColumnType::Float { is_single: false }) if number.is_finite() => {
                Cell::Float(*number)
            }
            (Value::Float(number), _) if is_untyped && !number.is_nan() => Cell::Float(*number),
            (Value::Bool(flag), ColumnType::Bool) => Cell::Bool(*flag),
            (Value::Bool(flag), kind) if kind.is_number() => {
                return self.push_value(column, &Value::Int((*flag).into()));
            }
            (Value::Bytes(bytes), ColumnType::Bytes { limit }) => self.keep_bytes(bytes, limit)?,
            (Value::Bytes(bytes), _) if is_untyped => self.keep_bytes(bytes, None)?,
            (Value::Bytes(_), _) => return Err("is binary, and the column is not".into()),
            (Value::Date(date), kind) if kind.has_date() => fit(date.and_time(NaiveTime::MIN), None)?,
            (Value::DateTime(local), kind) if kind.has_date() => fit(*local, None)?,
            (Value::Zoned(at), kind) if kind.has_date() => fit(at.naive_local(), Some(at.offset().local_minus_utc()))?,
            (other, _) => return self.push_text(column, &other.to_string()),
        };
        self.cells.push(cell);
        Ok(())
    }

    /// Reads text as the column's type: numbers with a point, dates as in ISO 8601, bytes in hexadecimal.
    #[inline]
    pub fn push_text(&mut self, column: &BulkColumn, text: &str) -> Result<(), Misfit> {
        self.push_finite(column, text)
            .or_else(|misfit| self.push(Cell::Float(numbers::not_finite(text, column).ok_or(misfit)?)))
    }

    /// Each kind writes its own cell in place: handing cells back through one variable took a fifth of a load's time.
    #[inline(always)]
    fn push(&mut self, cell: Cell) -> Result<(), Misfit> {
        self.cells.push(cell);
        Ok(())
    }

    #[inline]
    fn push_finite(&mut self, column: &BulkColumn, text: &str) -> Result<(), Misfit> {
        match column.kind {
            ColumnType::Text { limit, length } => {
                check_length(text, limit, length, column)?;
                self.keep_text(text, column)
            }
            ColumnType::Int { min, max } => self.push(Cell::Int(numbers::integer(text, min, max)?)),
            ColumnType::Decimal { whole, scale } => {
                let start = self.text.len();
                numbers::write_decimal(text, whole, scale, column, &mut self.text)?;
                self.push(Cell::Decimal(span(start, self.text.len())?))
            }
            ColumnType::Float { is_single } => self.push(Cell::Float(numbers::float(text, is_single)?)),
            ColumnType::Bool => self.push(Cell::Bool(flag(text).ok_or("is not true or false, yes or no, 1 or 0")?)),
            ColumnType::Date | ColumnType::DateTime { .. } | ColumnType::OldDateTime { .. } => {
                self.push(moments::fit(Moment::parse(text).ok_or("is not a valid date")?, column)?)
            }
            ColumnType::Time { tick } => self.push(Cell::Time(moments::time(text, tick)?)),
            ColumnType::Uuid => {
                let id = uuid::Uuid::try_parse(text).map_err(|_| "is not a UUID")?;
                self.keep_text(id.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()), column)
            }
            ColumnType::Bytes { limit } => {
                let digits = ["0x", "0X", "\\x"].iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text);
                let cell = self.keep_bytes(&hex::decode(digits).map_err(|_| "is not bytes in hexadecimal")?, limit)?;
                self.push(cell)
            }
            ColumnType::Other if numbers::sqlite_would_change(text, column) => {
                Err("would be turned into a number by SQLite. Declare the column as text".into())
            }
            ColumnType::Other => self.keep_text(text, column),
        }
    }

    #[inline]
    fn keep_text(&mut self, text: &str, column: &BulkColumn) -> Result<(), Misfit> {
        // Without an early exit this compiles to a few wide comparisons.
        if column.dialect == Dialect::Postgres && text.bytes().fold(false, |found, byte| found | (byte == 0)) {
            return Err("holds a NUL character, which PostgreSQL cannot store".into());
        }
        self.text.push_str(text);
        self.push(Cell::Text(span(self.text.len() - text.len(), self.text.len())?))
    }

    fn keep_bytes(&mut self, bytes: &[u8], limit: Option<usize>) -> Result<Cell, Misfit> {
        if let Some(limit) = limit.filter(|limit| bytes.len() > *limit) {
            return Err(Misfit(format!("has {} bytes, and the column holds {limit}", bytes.len())));
        }
        self.bytes.extend_from_slice(bytes);
        span(self.bytes.len() - bytes.len(), self.bytes.len()).map(Cell::Bytes)
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &[Cell]> + Send {
        self.cells.chunks_exact(self.width)
    }

    #[inline]
    pub(crate) fn text(&self, Span(start, end): Span) -> &str {
        &self.text[start as usize..end as usize]
    }

    pub(crate) fn bytes(&self, Span(start, end): Span) -> &[u8] {
        &self.bytes[start as usize..end as usize]
    }

    /// As every one of the databases reads it. NULL writes nothing.
    pub(crate) fn write_cell(&self, cell: Cell, out: &mut String) {
        match cell {
            Cell::Null => {}
            Cell::Bool(flag) => out.push(if flag { '1' } else { '0' }),
            Cell::Int(number) => drop(write!(out, "{number}")),
            Cell::Float(number) if number.is_infinite() => {
                out.push_str(if number < 0.0 { "-infinity" } else { "infinity" })
            }
            Cell::Float(number) => drop(write!(out, "{}", Value::Float(number))),
            Cell::Decimal(span) | Cell::Text(span) => out.push_str(self.text(span)),
            Cell::Bytes(span) => drop(write!(out, "\\x{}", hex::encode(self.bytes(span)))),
            Cell::Date(date) => moments::write_date(date, out),
            Cell::Time(time) => moments::write_time(time, out),
            Cell::DateTime(local) => moments::write_moment(local, None, out),
            Cell::Zoned(local, minutes) => moments::write_moment(local, Some(minutes), out),
        }
    }

    /// The newest cell as text, to show what a value was read as. `None` is NULL.
    pub fn last_text(&self) -> Option<String> {
        let mut text = String::new();
        self.write_cell(*self.cells.last().filter(|cell| **cell != Cell::Null)?, &mut text);
        Some(text)
    }
}

#[inline]
fn span(start: usize, end: usize) -> Result<Span, Misfit> {
    u32::try_from(start).and_then(|start| Ok(Span(start, end.try_into()?))).map_err(|_| "is larger than 4 GB".into())
}

fn flag(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    let is_true = is_any(["1", "true", "t", "yes", "y"]);
    (is_true || is_any(["0", "false", "f", "no", "n"])).then_some(is_true)
}

#[inline]
fn check_length(text: &str, limit: Option<usize>, length: Length, column: &BulkColumn) -> Result<(), Misfit> {
    let (count, unit) = match length {
        Length::Encoded(encoding) if !text.is_ascii() => match encoding.map(|encoding| encoding.encode(text)) {
            Some((bytes, _, false)) => (bytes.len(), "bytes"),
            _ => return Err("has a character that the column's code page lacks. Make the column nvarchar".into()),
        },
        _ if limit.is_none_or(|limit| text.len() <= limit) => return Ok(()),
        Length::Utf16 => (text.encode_utf16().count(), "characters"),
        _ => (text.chars().count(), "characters"),
    };
    match limit {
        Some(limit) if count > limit => Err(Misfit(format!("has {count} {unit}, too long for {}", column.type_name))),
        _ => Ok(()),
    }
}
