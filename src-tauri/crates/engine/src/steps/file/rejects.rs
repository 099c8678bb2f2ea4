//! Counts a file's bad rows and writes them to a CSV file of their own.

use std::{
    io,
    path::{Path, PathBuf},
};

use dpf_db::bulk::Digits;
use tempfile::NamedTempFile;

use super::{convert::Reject, inbox, layout::Layout};
use crate::{ApiError, Result, text};

/// So many are also told in the step's messages.
const TOLD: usize = 3;

pub(super) struct Rejects {
    most: u32,
    /// `None` on the test bench, which writes no files.
    folder: Option<PathBuf>,
    header: Vec<String>,
    writer: Option<csv::Writer<NamedTempFile>>,
    pub count: u64,
    pub first: Vec<Reject>,
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let looks_like_formula =
        cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && Digits::parse(&cell.replace(',', ".")).is_none();
    if looks_like_formula { format!("'{cell}") } else { cell.to_owned() }
}

impl Rejects {
    pub fn new(most: u32, folder: Option<PathBuf>, layout: &Layout) -> Self {
        let names = layout.columns.iter().map(|column| column.name.as_str());
        let header = ["reject_line", "reject_column", "reject_cause"].into_iter().chain(names).map(as_text).collect();
        Self { most, folder, header, writer: None, count: 0, first: Vec::new() }
    }

    /// Fails when the row cannot be set aside.
    pub fn add(&mut self, reject: Reject, cells: &[String]) -> Result<()> {
        if self.most == 0 || reject.spoils_file {
            return Err(ApiError::invalid(reject.to_string()));
        }
        self.count += 1;
        if self.count > self.most.into() {
            let allowed = text::count(self.most, "bad row");
            let earlier: String = self.first.iter().map(|earlier| format!("\n{earlier}")).collect();
            return Err(ApiError::invalid(format!(
                "It has more than the {allowed} that `max_rejects` allows{earlier}\n{reject}"
            )));
        }
        if let Some(folder) = self.folder.clone() {
            self.write(&folder, &reject, cells).map_err(|error| ApiError::file("write to", &folder, &error))?;
        }
        if self.first.len() < TOLD {
            self.first.push(reject);
        }
        Ok(())
    }

    fn write(&mut self, folder: &Path, reject: &Reject, cells: &[String]) -> io::Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => {
                let mut file = inbox::unfinished_file(folder)?;
                // Without it Excel takes UTF-8 for the local code page.
                io::Write::write_all(&mut file, "\u{feff}".as_bytes())?;
                let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(file);
                writer.write_record(&self.header)?;
                self.writer.insert(writer)
            }
        };
        let about = [reject.line.to_string(), reject.column.clone().unwrap_or_default(), reject.cause.clone()];
        Ok(writer.write_record(about.iter().chain(cells).map(|cell| as_text(cell)))?)
    }

    /// Puts the file on disk under its name, if there were bad rows.
    pub fn keep(&mut self, loaded_name: &str) -> Result<Option<PathBuf>> {
        let (Some(writer), Some(folder)) = (self.writer.take(), &self.folder) else { return Ok(None) };
        let kept = writer.into_inner().map_err(csv::IntoInnerError::into_error).and_then(|file| {
            file.as_file().sync_all()?;
            inbox::under_free_name(folder, &format!("{loaded_name}.rejects.csv"), |path| {
                inbox::place(file.path(), path)
            })
        });
        kept.map(Some).map_err(|error| ApiError::file("write to", folder, &error))
    }
}
