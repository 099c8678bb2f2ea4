//! Sorts a split report's rows by value on disk, so that its files can be written one at a time.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
};

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};
use dpf_db::{Row, Value};
use dpf_model::{did_you_mean, limits, name_key, report::MOST_FILES};
use serde::{Deserialize, Serialize};

const BUFFERED_BYTES: usize = 4 << 20;

/// A `Value` as JSON. A double goes as its bits, since JSON would lose some of them.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Value")]
enum Spooled {
    Null,
    Bool(bool),
    Int(i64),
    Float(#[serde(serialize_with = "write_bits", deserialize_with = "read_bits")] f64),
    Decimal(String),
    Text(String),
    Bytes(Vec<u8>),
    Date(NaiveDate),
    Time(NaiveTime),
    DateTime(NaiveDateTime),
    Zoned(DateTime<FixedOffset>),
}

fn write_bits<S: serde::Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    number.to_bits().serialize(serializer)
}

fn read_bits<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    u64::deserialize(deserializer).map(f64::from_bits)
}

#[derive(Serialize, Deserialize)]
struct SpooledValue(#[serde(with = "Spooled")] Value);

/// Some rows of one result, in the file.
struct Chunk {
    result: usize,
    start: u64,
    length: usize,
}

#[derive(Default)]
struct Share {
    chunks: Vec<Chunk>,
    buffer: Vec<u8>,
}

pub(super) struct Spool {
    column: String,
    file: File,
    /// Each result's sheet and columns.
    pub results: Vec<(String, Vec<String>)>,
    position: usize,
    shares: BTreeMap<String, Share>,
    buffered: usize,
}

impl Spool {
    pub fn new(column: &str) -> io::Result<Self> {
        let (column, file) = (column.to_owned(), tempfile::tempfile()?);
        Ok(Self { column, file, results: Vec::new(), position: 0, shares: BTreeMap::new(), buffered: 0 })
    }

    /// A sheet without the column is refused: it would show everyone's rows to each recipient.
    pub fn sheet(&mut self, name: String, columns: Vec<String>) -> io::Result<()> {
        self.flush()?;
        self.position = columns.iter().position(|own| name_key(own) == name_key(&self.column)).ok_or_else(|| {
            let hint = did_you_mean(&self.column, columns.iter().map(String::as_str));
            io::Error::other(format!("the sheet `{name}` has no column `{}` to split by{hint}", self.column))
        })?;
        self.results.push((name, columns));
        Ok(())
    }

    pub fn rows(&mut self, rows: Vec<Row>) -> io::Result<()> {
        for row in rows {
            let mut value = row.get(self.position).and_then(Value::to_text).unwrap_or_default();
            // A char(n) column pads its values.
            value.truncate(value.trim_end_matches(' ').len());
            if !self.shares.contains_key(&value) {
                self.check_new_value(&value)?;
            }
            let buffer = &mut self.shares.entry(value).or_default().buffer;
            let before = buffer.len();
            serde_json::to_writer(&mut *buffer, &row.into_iter().map(SpooledValue).collect::<Vec<_>>())?;
            self.buffered += buffer.len() - before;
        }
        if self.buffered > BUFFERED_BYTES { self.flush() } else { Ok(()) }
    }

    fn check_new_value(&self, value: &str) -> io::Result<()> {
        let excess = if self.shares.len() == MOST_FILES {
            format!("more than {MOST_FILES} different values")
        } else if value.chars().count() > limits::NAME_CHARACTERS {
            format!("a value of more than {} characters", limits::NAME_CHARACTERS)
        } else {
            return Ok(());
        };
        Err(io::Error::other(format!("the column `{}` that it is split by has {excess}", self.column)))
    }

    fn flush(&mut self) -> io::Result<()> {
        for share in self.shares.values_mut().filter(|share| !share.buffer.is_empty()) {
            let (start, bytes) = (self.file.stream_position()?, std::mem::take(&mut share.buffer));
            self.file.write_all(&bytes)?;
            share.chunks.push(Chunk { result: self.results.len() - 1, start, length: bytes.len() });
        }
        self.buffered = 0;
        Ok(())
    }

    /// Ends the writing.
    pub fn values(&mut self) -> io::Result<Vec<String>> {
        self.flush()?;
        Ok(self.shares.keys().cloned().collect())
    }

    /// Hands over one value's rows of one result, in the order in which they came.
    pub fn read(&self, value: &str, result: usize, mut take: impl FnMut(Vec<Row>) -> io::Result<()>) -> io::Result<()> {
        let chunks = self.shares.get(value).into_iter().flat_map(|share| &share.chunks);
        for chunk in chunks.filter(|chunk| chunk.result == result) {
            let (mut file, mut bytes) = (&self.file, vec![0; chunk.length]);
            file.seek(SeekFrom::Start(chunk.start))?;
            file.read_exact(&mut bytes)?;
            let rows = serde_json::Deserializer::from_slice(&bytes).into_iter::<Vec<SpooledValue>>();
            let rows = rows.map(|row| Ok(row?.into_iter().map(|cell| cell.0).collect()));
            take(rows.collect::<io::Result<_>>()?)?;
        }
        Ok(())
    }
}
