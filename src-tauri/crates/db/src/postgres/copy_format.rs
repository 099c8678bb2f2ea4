//! The bytes that COPY reads. Binary spares the server all parsing; CSV serves the types that we do not encode.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use crate::bulk::{Batch, BulkColumn, Cell, ColumnType};

pub(super) const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub(super) const TRAILER: [u8; 2] = [0xff; 2];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Binary {
    Int2,
    Int4,
    Float4,
    Float8,
    Numeric,
    Date,
    Uuid,
    Jsonb,
    /// The cell alone says how it is written.
    Plain,
}

impl Binary {
    pub fn of(column: &BulkColumn) -> Option<Self> {
        Some(match column.base_type().as_str() {
            "smallint" => Self::Int2,
            "integer" => Self::Int4,
            "real" => Self::Float4,
            "double precision" => Self::Float8,
            "numeric" => Self::Numeric,
            "date" => Self::Date,
            "uuid" => Self::Uuid,
            "jsonb" => Self::Jsonb,
            "json" => Self::Plain,
            "money" => return None,
            _ if column.kind == ColumnType::Other => return None,
            _ => Self::Plain,
        })
    }
}

/// Lengths are far below the 1 GB that the server accepts, or it refuses them.
#[inline]
fn length(bytes: usize) -> [u8; 4] {
    i32::try_from(bytes).unwrap_or(i32::MAX).to_be_bytes()
}

#[inline]
fn field(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&length(bytes.len()));
    out.extend_from_slice(bytes);
}

/// Since 2000-01-01.
#[inline]
fn days(date: NaiveDate) -> i32 {
    date.num_days_from_ce() - 730_120
}

#[inline]
fn time_micros(time: NaiveTime) -> i64 {
    i64::from(time.num_seconds_from_midnight()) * 1_000_000 + i64::from(time.nanosecond() / 1_000)
}

#[inline]
fn micros(moment: NaiveDateTime) -> i64 {
    i64::from(days(moment.date())) * 86_400_000_000 + time_micros(moment.time())
}

pub(super) fn write_binary(batch: &Batch, types: &[Binary], out: &mut Vec<u8>) {
    for row in batch.rows() {
        out.extend_from_slice(&length(row.len())[2..]);
        for (cell, binary) in row.iter().zip(types) {
            match (*cell, binary) {
                (Cell::Null, _) => out.extend_from_slice(&[0xff; 4]),
                (Cell::Bool(flag), _) => field(&[flag.into()], out),
                (Cell::Int(number), Binary::Int2) => field(&number.to_be_bytes()[6..], out),
                (Cell::Int(number), Binary::Int4) => field(&number.to_be_bytes()[4..], out),
                (Cell::Int(number), _) => field(&number.to_be_bytes(), out),
                (Cell::Float(number), binary) => write_float(number, *binary, out),
                (Cell::Decimal(span), _) => write_numeric(batch.text(span).as_bytes(), out),
                (Cell::Text(span), Binary::Uuid) => {
                    field(uuid::Uuid::try_parse(batch.text(span)).unwrap_or_default().as_bytes(), out);
                }
                (Cell::Text(span), Binary::Jsonb) => field(&[&[1], batch.text(span).as_bytes()].concat(), out),
                (Cell::Text(span), _) => field(batch.text(span).as_bytes(), out),
                (Cell::Bytes(span), _) => field(batch.bytes(span), out),
                (Cell::Date(date), _) => field(&days(date).to_be_bytes(), out),
                (Cell::Time(time), _) => field(&time_micros(time).to_be_bytes(), out),
                (Cell::DateTime(moment), _) => field(&micros(moment).to_be_bytes(), out),
                (Cell::Zoned(local, minutes), _) => {
                    field(&(micros(local) - i64::from(minutes) * 60_000_000).to_be_bytes(), out);
                }
            }
        }
    }
}

#[inline]
fn write_float(number: f64, binary: Binary, out: &mut Vec<u8>) {
    let is_negative = number < 0.0;
    match binary {
        Binary::Float8 => field(&number.to_be_bytes(), out),
        #[allow(clippy::cast_possible_truncation, reason = "it was read as a single")]
        Binary::Float4 => field(&(number as f32).to_be_bytes(), out),
        Binary::Numeric if number.is_nan() => field(&[0, 0, 0, 0, 0xC0, 0, 0, 0], out),
        Binary::Numeric => field(&[0, 0, 0, 0, if is_negative { 0xF0 } else { 0xD0 }, 0, 0, 0], out),
        Binary::Date => field(&if is_negative { i32::MIN } else { i32::MAX }.to_be_bytes(), out),
        _ => field(&if is_negative { i64::MIN } else { i64::MAX }.to_be_bytes(), out),
    }
}

/// Groups of four digits, counted outwards from the point. The server drops groups of zeros at either end.
#[inline]
fn write_numeric(text: &[u8], out: &mut Vec<u8>) {
    let (sign, digits) = text.strip_prefix(b"-").map_or((0, text), |digits| (0x4000, digits));
    let point = digits.iter().position(|byte| *byte == b'.').unwrap_or(digits.len());
    let (whole, fraction) = (&digits[..point], digits.get(point + 1..).unwrap_or_default());
    let (before, after) = (whole.len().div_ceil(4), fraction.len().div_ceil(4));
    out.extend_from_slice(&length(8 + 2 * (before + after)));
    for word in [before + after, before - 1, sign, fraction.len()] {
        out.extend_from_slice(&length(word)[2..]);
    }
    let value = |group: &[u8]| group.iter().fold(0, |sum, digit| sum * 10 + u16::from(digit - b'0'));
    for group in whole.rchunks(4).rev() {
        out.extend_from_slice(&value(group).to_be_bytes());
    }
    for group in fraction.chunks(4) {
        out.extend_from_slice(&(value(group) * [0, 1_000, 100, 10, 1][group.len()]).to_be_bytes());
    }
}

/// Everything but NULL is quoted.
pub(super) fn write_csv(batch: &Batch, out: &mut Vec<u8>) {
    let mut text = String::new();
    for row in batch.rows() {
        for cell in row {
            if *cell != Cell::Null {
                text.clear();
                batch.write_cell(*cell, &mut text);
                for piece in text.split('"') {
                    out.push(b'"');
                    out.extend_from_slice(piece.as_bytes());
                    out.push(b'"');
                }
            }
            out.push(b',');
        }
        out.pop();
        out.push(b'\n');
    }
}
