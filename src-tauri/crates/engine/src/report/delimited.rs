//! A report as CSV: UTF-8 with the byte order mark that Excel needs, commas, and ISO dates.

use std::io::{self, Write};

use dpf_db::{Row, Value};

pub(super) struct CsvWriter<W: Write> {
    out: csv::Writer<W>,
    has_header: bool,
}

/// A spreadsheet would run text that starts like a formula, so that gets an apostrophe. A signed number is no formula.
fn as_text(text: String) -> String {
    let is_number = || text[1..].bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let could_run = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if could_run && !(text.starts_with('-') && is_number()) { format!("'{text}") } else { text }
}

impl<W: Write> CsvWriter<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all("\u{feff}".as_bytes())?;
        Ok(Self {
            out: csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out),
            has_header: false,
        })
    }

    pub fn header(&mut self, columns: Vec<String>) -> io::Result<()> {
        if std::mem::replace(&mut self.has_header, true) {
            return Err(io::Error::other("the query returns more than one result, and a CSV file holds only one"));
        }
        Ok(self.out.write_record(columns.into_iter().map(as_text))?)
    }

    pub fn rows(&mut self, rows: Vec<Row>) -> io::Result<()> {
        for row in rows {
            self.out.write_record(row.into_iter().map(|value| match value {
                Value::Null => String::new(),
                Value::Text(text) => as_text(text),
                other => other.to_string(),
            }))?;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<W> {
        self.out.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}
