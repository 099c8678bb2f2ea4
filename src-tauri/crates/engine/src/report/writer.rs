//! Turns results into finished files under hidden names, on a thread of its own.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use dpf_db::{DbError, ErrorKind, Row, Value, script::RowSink};
use dpf_model::report::{Report, ReportFormat};
use tempfile::{NamedTempFile, TempPath};
use tokio::{sync::mpsc, task::JoinHandle};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    delimited::CsvWriter,
    names,
    spool::Spool,
    workbook::{Cuts, WorkbookWriter},
};
use crate::{ApiError, Result};

const BATCH_BYTES: usize = 256 << 10;
const BATCHES_AHEAD: usize = 4;
const PART_SUFFIX: &str = ".part";

/// A whole file on disk, which goes away again unless it is published.
pub(super) struct Staged {
    pub part: TempPath,
    /// Where it belongs.
    pub path: PathBuf,
    pub value: Option<String>,
    pub rows: i64,
    pub bytes: i64,
    pub digest: String,
    pub cuts: Option<Cuts>,
}

struct Plan {
    report: Report,
    /// Only this report of this catalog uses it.
    part_prefix: String,
    dates_are_text: bool,
    abandoned: CancellationToken,
}

enum Piece {
    Sheet(String, Vec<String>),
    Rows(Vec<Row>),
    /// Every query has succeeded.
    End,
}

/// Dropping it stops the thread, which removes what it wrote.
pub(super) struct Writer {
    /// The name for the next result.
    pub sheet: String,
    pub rows: i64,
    batch: Vec<Row>,
    batch_bytes: usize,
    pieces: mpsc::Sender<Piece>,
    thread: Option<JoinHandle<io::Result<Vec<Staged>>>>,
    folder: PathBuf,
    _abandon: DropGuard,
}

impl Writer {
    pub fn start(report: &Report, part_prefix: String, dates_are_text: bool) -> Self {
        let (pieces, received) = mpsc::channel(BATCHES_AHEAD);
        let abandoned = CancellationToken::new();
        let plan = Plan { report: report.clone(), part_prefix, dates_are_text, abandoned: abandoned.clone() };
        Self {
            sheet: String::new(),
            rows: 0,
            batch: Vec::new(),
            batch_bytes: 0,
            pieces,
            thread: Some(tokio::task::spawn_blocking(move || plan.write(received))),
            folder: PathBuf::from(&report.folder),
            _abandon: abandoned.drop_guard(),
        }
    }

    /// No files, when there are no rows and the report is split or skips then.
    pub async fn finish(mut self) -> Result<Vec<Staged>> {
        self.send_batch().await?;
        self.send(Piece::End).await?;
        self.outcome().await
    }

    async fn outcome(&mut self) -> Result<Vec<Staged>> {
        let thread = self.thread.take().ok_or_else(|| ApiError::failed("The report could not be written"))?;
        let written = thread.await.unwrap_or_else(|panic| Err(io::Error::other(panic)));
        written.map_err(|error| ApiError::file("write the report in", &self.folder, &error))
    }

    async fn send(&mut self, piece: Piece) -> dpf_db::Result<()> {
        if self.pieces.send(piece).await.is_ok() {
            return Ok(());
        }
        let cause = self.outcome().await.err().map(|error| error.message);
        Err(DbError::new(ErrorKind::Other, cause.unwrap_or_default()))
    }

    async fn send_batch(&mut self) -> dpf_db::Result<()> {
        if self.batch.is_empty() {
            return Ok(());
        }
        self.batch_bytes = 0;
        let batch = std::mem::take(&mut self.batch);
        self.send(Piece::Rows(batch)).await
    }

    /// Whether an error of a script was ours, and no fault of the query.
    pub fn has_failed(&self) -> bool {
        self.pieces.is_closed()
    }
}

#[async_trait]
impl RowSink for Writer {
    async fn columns(&mut self, names: Vec<String>) -> dpf_db::Result<()> {
        self.send_batch().await?;
        self.send(Piece::Sheet(self.sheet.clone(), names)).await
    }

    async fn row(&mut self, row: Row) -> dpf_db::Result<()> {
        let size = |value: &Value| match value {
            Value::Text(text) => text.len(),
            Value::Bytes(bytes) => bytes.len(),
            _ => 0,
        };
        self.batch_bytes += size_of_val(row.as_slice()) + row.iter().map(size).sum::<usize>();
        self.batch.push(row);
        self.rows += 1;
        if self.batch_bytes < BATCH_BYTES { Ok(()) } else { self.send_batch().await }
    }
}

fn abandoned() -> io::Error {
    io::Error::other("it was stopped")
}

impl Plan {
    fn folder(&self) -> &Path {
        Path::new(&self.report.folder)
    }

    fn write(&self, mut pieces: mpsc::Receiver<Piece>) -> io::Result<Vec<Staged>> {
        self.prepare_folder()?;
        let mut next = || pieces.blocking_recv().filter(|_| !self.abandoned.is_cancelled()).ok_or_else(abandoned);
        let Some(column) = &self.report.split_by else {
            let mut document = Document::new(self)?;
            loop {
                match next()? {
                    Piece::Sheet(name, columns) => document.sheet(&name, columns)?,
                    Piece::Rows(rows) => document.rows(rows)?,
                    Piece::End if document.rows == 0 && self.report.skip_empty => return Ok(Vec::new()),
                    Piece::End => return Ok(vec![document.finish(self, &self.report.code, None)?]),
                }
            }
        };
        let mut spool = Spool::new(column)?;
        loop {
            match next()? {
                Piece::Sheet(name, columns) => spool.sheet(name, columns)?,
                Piece::Rows(rows) => spool.rows(rows)?,
                Piece::End => return self.write_each_value(spool),
            }
        }
    }

    fn write_each_value(&self, mut spool: Spool) -> io::Result<Vec<Staged>> {
        let values = spool.values()?;
        let stems = names::split_stems(&self.report.code, &values.iter().map(String::as_str).collect::<Vec<_>>());
        let write = |(value, stem): (String, String)| {
            let mut document = Document::new(self)?;
            for (result, (name, columns)) in spool.results.iter().enumerate() {
                document.sheet(name, columns.clone())?;
                let take = |rows| if self.abandoned.is_cancelled() { Err(abandoned()) } else { document.rows(rows) };
                spool.read(&value, result, take)?;
            }
            document.finish(self, &stem, Some(value))
        };
        values.into_iter().zip(stems).map(write).collect()
    }

    /// Also removes what a runner that was killed left behind.
    fn prepare_folder(&self) -> io::Result<()> {
        if !self.folder().is_absolute() {
            return Err(io::Error::other("it is not a full path on this machine"));
        }
        fs::create_dir_all(self.folder())?;
        // A folder may take files without letting us list them.
        for entry in fs::read_dir(self.folder()).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name.to_str().is_some_and(|name| name.starts_with(&self.part_prefix) && name.ends_with(PART_SUFFIX)) {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}

/// A hidden file that knows the digest of what it was given.
struct Part {
    file: NamedTempFile,
    digest: blake3::Hasher,
    abandoned: CancellationToken,
}

impl Write for Part {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.abandoned.is_cancelled() {
            return Err(abandoned());
        }
        let count = self.file.write(bytes)?;
        self.digest.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

enum Content {
    Workbook(Box<WorkbookWriter>, Box<BufWriter<Part>>),
    Csv(Box<CsvWriter<BufWriter<Part>>>),
}

struct Document {
    content: Content,
    rows: usize,
}

impl Document {
    fn new(plan: &Plan) -> io::Result<Self> {
        // Made like any other file: a temporary file's own permissions would keep its readers out.
        let mut builder = tempfile::Builder::new();
        let file = builder
            .prefix(&plan.part_prefix)
            .suffix(PART_SUFFIX)
            .make_in(plan.folder(), |path| File::create_new(path))?;
        let part = Part { file, digest: blake3::Hasher::new(), abandoned: plan.abandoned.clone() };
        let out = BufWriter::with_capacity(BATCH_BYTES, part);
        let content = match plan.report.format {
            ReportFormat::Xlsx => Content::Workbook(Box::new(WorkbookWriter::new(plan.dates_are_text)), Box::new(out)),
            ReportFormat::Csv => Content::Csv(Box::new(CsvWriter::new(out)?)),
        };
        Ok(Self { content, rows: 0 })
    }

    fn sheet(&mut self, name: &str, columns: Vec<String>) -> io::Result<()> {
        match &mut self.content {
            Content::Workbook(book, _) => book.sheet(name, columns),
            Content::Csv(csv) => csv.header(columns),
        }
    }

    fn rows(&mut self, rows: Vec<Row>) -> io::Result<()> {
        self.rows += rows.len();
        match &mut self.content {
            Content::Workbook(book, _) => book.rows(rows),
            Content::Csv(csv) => csv.rows(rows),
        }
    }

    fn finish(self, plan: &Plan, stem: &str, value: Option<String>) -> io::Result<Staged> {
        let (cuts, out) = match self.content {
            Content::Workbook(book, mut out) => (book.finish(&mut out)?, *out),
            Content::Csv(csv) => (None, csv.finish()?),
        };
        let Part { file, digest, .. } = out.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.as_file().sync_all()?;
        Ok(Staged {
            part: file.into_temp_path(),
            path: plan.folder().join(format!("{stem}.{}", plan.report.format.extension())),
            value,
            rows: self.rows.try_into().unwrap_or(i64::MAX),
            bytes: digest.count().cast_signed(),
            digest: digest.finalize().to_hex().to_string(),
            cuts,
        })
    }
}
