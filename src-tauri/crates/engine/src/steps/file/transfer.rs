//! Moves a file's rows into a table: one thread reads and converts while the connection sends.

use std::{
    ops::{ControlFlow, Range},
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::Ordering::Relaxed},
};

use dpf_db::{
    Connection, DbError, ErrorKind,
    bulk::{Batch, BulkTarget},
};
use dpf_model::steps::FileStep;
use futures_util::stream;
use tokio::sync::mpsc;

use super::{
    convert::{Converter, Reject},
    input::{Input, Watched, blocking},
    layout::Layout,
    rejects::Rejects,
};
use crate::{
    ApiError,
    tabular::{Source, TextRow},
    text,
};

/// How far the reader may run ahead of the database.
const BATCHES_AHEAD: usize = 4;

pub(super) struct Transfer<'a> {
    pub input: &'a Input,
    pub layout: &'a Arc<Layout>,
    pub settings: &'a FileStep,
    pub rejects: &'a Arc<Mutex<Rejects>>,
    /// Sends in pieces and halves each that the database refuses, to find the rows at fault.
    pub is_careful: bool,
}

#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Transferred {
    pub read: u64,
    /// As the database counts them.
    pub kept: u64,
}

struct Piece {
    batch: Batch,
    /// Its rows as the file has them, in a careful transfer.
    originals: Vec<TextRow>,
}

/// A fault of the file, as opposed to one that the database found.
pub(super) fn refusal(error: ApiError) -> DbError {
    DbError::new(ErrorKind::Invalid, error.message)
}

pub(super) fn may_be_about_a_row(error: &DbError) -> bool {
    matches!(error.kind, ErrorKind::UniqueViolation | ErrorKind::Several | ErrorKind::Other)
}

pub(super) fn locked(rejects: &Mutex<Rejects>) -> MutexGuard<'_, Rejects> {
    rejects.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Transfer<'_> {
    /// `source` is the file, if it is still open at its start.
    pub async fn run(
        &self,
        db: &mut dyn Connection,
        table: &BulkTarget,
        source: Option<Source<Watched>>,
    ) -> Result<Transferred, DbError> {
        if self.layout.columns.is_empty() {
            return Ok(Transferred::default());
        }
        let (converter, target) = Converter::new(self.input, self.layout, self.settings, table);
        let (sender, mut pieces) = mpsc::channel(BATCHES_AHEAD);
        let reading = blocking(self.reader(converter, source, sender));
        let mut kept = 0;
        if self.is_careful {
            while let Some(piece) = pieces.recv().await {
                kept += self.send_carefully(db, &target, &piece?).await?;
            }
        } else {
            let mut batches = stream::poll_fn(|context| pieces.poll_recv(context).map_ok(|piece| piece.batch));
            kept = db.bulk_load(&target, &mut batches).await?;
        }
        // A reader that died closes the channel too, so only its result proves that the file was read to its end.
        Ok(Transferred { read: reading.await.map_err(refusal)?, kept })
    }

    fn reader(
        &self,
        mut converter: Converter,
        source: Option<Source<Watched>>,
        sender: mpsc::Sender<Result<Piece, DbError>>,
    ) -> impl FnOnce() -> crate::Result<u64> + Send + use<> {
        let (input, layout, rejects, is_careful) =
            (self.input.clone(), self.layout.clone(), self.rejects.clone(), self.is_careful);
        let width = converter.readers.len();
        let empty = move || Piece { batch: Batch::new(width), originals: Vec::new() };
        move || {
            let (mut piece, mut read, mut ended) = (empty(), 0, Ok(()));
            let scanned = source.map_or_else(|| input.open(), Ok).and_then(|source| {
                source.read(&layout.separator, &mut |record| {
                    if !layout.is_data(record) {
                        return ControlFlow::Continue(());
                    }
                    read += 1;
                    match converter.push_row(record, &mut piece.batch) {
                        Ok(()) if is_careful => piece.originals.push(record.into()),
                        Ok(()) => {}
                        Err(reject) => ended = locked(&rejects).add(reject, &TextRow::from(record).cells),
                    }
                    if piece.batch.is_full() && ended.is_ok() {
                        input.progress.rows.store(read, Relaxed);
                        let full = std::mem::replace(&mut piece, empty());
                        ended = sender.blocking_send(Ok(full)).map_err(|_| ApiError::failed("The load was stopped"));
                    }
                    if ended.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                })
            });
            let ended = ended.and(scanned.map_err(ApiError::from));
            let _ = sender.blocking_send(ended.clone().map(|()| piece).map_err(refusal));
            ended.map(|()| read)
        }
    }

    async fn send_carefully(
        &self,
        db: &mut dyn Connection,
        target: &BulkTarget,
        piece: &Piece,
    ) -> Result<u64, DbError> {
        let [set, release, undo] = db.dialect().savepoint("dpf_rows");
        let (mut waiting, mut kept): (Vec<Range<usize>>, _) = (std::iter::once(0..piece.originals.len()).collect(), 0);
        while let Some(rows) = waiting.pop().filter(|rows| !rows.is_empty()) {
            db.batch(&set).await?;
            let error = match db.bulk_load(target, &mut stream::iter([Ok(piece.batch.part(rows.clone()))])).await {
                Ok(count) => {
                    kept += count;
                    db.batch(&release).await?;
                    continue;
                }
                Err(error) => error,
            };
            let (first, last) = (&piece.originals[rows.start], &piece.originals[rows.end - 1]);
            // Some errors, such as a trigger's ROLLBACK, take the whole transaction with them.
            if !may_be_about_a_row(&error) || db.batch(&undo).await.is_err() {
                let place = if rows.len() == 1 {
                    format!("line {}", first.line)
                } else {
                    format!("lines {} to {}", first.line, last.line)
                };
                return Err(DbError { message: format!("{place}: {}", error.message), ..error });
            }
            if rows.len() > 1 {
                let middle = rows.start + rows.len() / 2;
                waiting.extend([middle..rows.end, rows.start..middle]);
                continue;
            }
            let detail = error.details.iter().find_map(|line| line.strip_prefix("Detail: "));
            let detail = detail.map_or_else(|| format!("The row is {}", first.cells.join(", ")), str::to_owned);
            let cause = format!("{}. {}", error.message.trim_end_matches('.'), text::shorten(&detail, 300));
            let added = locked(self.rejects).add(Reject::of_row(first.line, cause), &first.cells);
            added.map_err(|refused| DbError { code: error.code, ..refusal(refused) })?;
        }
        Ok(kept)
    }
}
