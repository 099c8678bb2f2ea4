//! Writing to the terminal. A closed pipe never stops a run.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use chrono::Local;
use dpf_engine::{ApiError, Result, Timestamp};
use serde::Serialize;

use crate::Context;

/// Text from a database must not be able to send commands to the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t' | '\r'), "\u{fffd}")
}

/// A line of progress, or an error.
pub fn note(text: impl Display) {
    let _ = io::stderr().write_all(printable(&format!("{text}\n")).as_bytes());
}

/// Progress that is written a few lines at a time, since waking its reader for each would slow quick steps.
#[derive(Default)]
pub struct Notes(Mutex<Vec<String>>);

impl Notes {
    const EVERY: Duration = Duration::from_millis(50);

    pub fn add(&self, line: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(line);
    }

    fn show(&self) {
        let lines = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if !lines.is_empty() {
            note(lines.join("\n"));
        }
    }

    pub async fn shown_during<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            let finished = tokio::time::timeout(Self::EVERY, &mut work).await;
            self.show();
            if let Ok(result) = finished {
                return result;
            }
        }
    }
}

/// Exactly this text, as the command's result. Failing to write it is a failure, unless the reader has left.
pub fn print_raw(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(ApiError::failed(format!("Cannot write the result: {}", dpf_engine::with_advice(&error))))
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

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    columns(&[header.map(str::to_uppercase)].into_iter().chain(rows).map(Vec::from).collect::<Vec<_>>())
}

/// Columns padded to fit; each cell is cut to its first line.
pub fn columns(rows: &[Vec<String>]) -> String {
    const WIDEST: usize = 200;
    let first_line = |cell: &String| cell.lines().next().unwrap_or_default().to_owned();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| first_line(cell).chars().count()).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).map(|width| width.min(WIDEST)).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> =
            row.iter().zip(&widths).map(|(cell, width)| format!("{:width$}", first_line(cell))).collect();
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
