//! Reading a file on a thread that stops when nobody waits for it any more.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use dpf_model::steps::FileStep;

use crate::{
    ApiError, Result,
    tabular::{Format, ReadError, Source},
};

#[derive(Default)]
pub(super) struct Progress {
    is_stopped: AtomicBool,
    /// Where in the file the reading is.
    pub position: AtomicU64,
    pub rows: AtomicU64,
}

/// Ends all reading of an `Input` when it is dropped.
pub(super) struct StopOnDrop(Arc<Progress>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.is_stopped.store(true, Relaxed);
    }
}

#[derive(Clone)]
pub(super) struct Input {
    pub path: PathBuf,
    format: Format,
    pub progress: Arc<Progress>,
}

pub(super) struct Watched {
    file: File,
    position: u64,
    progress: Arc<Progress>,
    shows_position: bool,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.progress.is_stopped.load(Relaxed) {
            return Err(io::Error::other("the load was stopped"));
        }
        let count = self.file.read(buffer)?;
        self.position += count as u64;
        if self.shows_position {
            self.progress.position.store(self.position, Relaxed);
        }
        Ok(count)
    }
}

impl Seek for Watched {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to).inspect(|position| self.position = *position)
    }
}

impl Input {
    pub fn new(path: &Path, settings: &FileStep) -> (Self, StopOnDrop) {
        let FileStep { row_separator, encoding, sheet, .. } = settings.clone();
        let format = Format { quote: settings.quote.bytes().next(), row_separator, encoding, sheet };
        let progress = Arc::<Progress>::default();
        (Self { path: path.to_owned(), format, progress: progress.clone() }, StopOnDrop(progress))
    }

    fn watched(&self, shows_position: bool) -> io::Result<Watched> {
        Ok(Watched { file: File::open(&self.path)?, position: 0, progress: self.progress.clone(), shows_position })
    }

    pub fn open(&self) -> Result<Source<Watched>, ReadError> {
        Source::open(self.watched(true)?, &self.format)
    }

    /// The hash of its first bytes. It starts at once, on another thread.
    pub fn hash(&self, bytes: u64) -> impl Future<Output = Result<String>> + use<> {
        let file = self.watched(false);
        blocking(move || {
            let mut hasher = blake3::Hasher::new();
            let hashed = file.and_then(|file| hasher.update_reader(BufReader::new(file.take(bytes))).map(drop));
            hashed.map_err(ReadError::from)?;
            Ok(hasher.finalize().to_string())
        })
    }
}

impl From<ReadError> for ApiError {
    fn from(error: ReadError) -> Self {
        Self::invalid(error.to_string())
    }
}

/// Starts `work` at once, off the thread that runs the steps.
pub(super) fn blocking<T: Send + 'static, F: FnOnce() -> Result<T> + Send + 'static>(
    work: F,
) -> impl Future<Output = Result<T>> {
    let task = tokio::task::spawn_blocking(work);
    async { task.await.unwrap_or_else(|error| Err(ApiError::failed(format!("The file could not be read: {error}")))) }
}
