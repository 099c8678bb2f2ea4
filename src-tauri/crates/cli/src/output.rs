//! Writing to the terminal. A closed pipe never stops a run.

use std::{
    fmt::Display,
    io::{self, Write},
};

use chrono::Local;
use dpf_engine::{ApiError, Result, Timestamp};
use serde::Serialize;

use crate::Context;

/// Text from a database must not be able to send commands to the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t' | '\r'), "\u{fffd}")
}

/// A line of progress, or an error.
pub fn note(text: impl Display) {
    let _ = io::stderr().write_all(printable(&format!("{text}\n")).as_bytes());
}

/// Exactly this text, as the command's result. Failing to write it is a failure, unless the reader has left.
pub fn print_raw(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(ApiError::failed(format!("Cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

impl Context {
    /// Prints `result` as JSON if that was asked for, and otherwise in `words`.
    pub fn print<T: Serialize>(&self, result: &T, words: impl FnOnce(&T) -> String) -> Result<()> {
        let text = if self.json { serde_json::to_string_pretty(result)? } else { printable(&words(result)) };
        if text.is_empty() { Ok(()) } else { print_raw(&format!("{}\n", text.trim_end())) }
    }
}

/// Columns padded to fit; each cell is cut to its first line.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let first_line = |cell: String| cell.lines().next().unwrap_or_default().to_owned();
    let rows: Vec<[String; N]> =
        [header.map(str::to_uppercase)].into_iter().chain(rows).map(|row| row.map(first_line)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: Vec<String> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:0$}", width.min(200))).collect();
        cells.join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

pub fn local_time(time: Timestamp) -> String {
    time.0.with_timezone(&Local).format("%F %T").to_string()
}

pub fn indent(text: &str, spaces: usize) -> String {
    text.lines().map(|line| format!("{:spaces$}{line}", "")).collect::<Vec<_>>().join("\n")
}
