//! What happens around one file's load: the log, the messages and the archive.

use std::{path::Path, sync::atomic::Ordering::Relaxed};

use dpf_db::DbError;
use dpf_db::script::RowCounts;
use dpf_model::{name_key, steps::FileStep};
use tokio_util::sync::CancellationToken;

use super::{
    inbox::{self, Arrival, Presence},
    input::{Input, blocking},
    ledger::Content,
    load::{Destination, Load, Loaded, Outcome},
    log::{Earlier, Facts, FileLog, FileStatus, StepLog, whole},
    sharing::Sharers,
};
use crate::{
    ApiError,
    steps::{StepContext, StepError},
    text,
};

pub(super) struct Taker<'a> {
    settings: &'a FileStep,
    destination: &'a Destination,
    /// `None` on the test bench, which neither logs nor moves files.
    log: Option<&'a StepLog>,
    sharers: Sharers,
    pub loaded: usize,
    pub repeats: usize,
    pub warnings: Vec<String>,
}

impl<'a> Taker<'a> {
    pub fn new(
        settings: &'a FileStep,
        destination: &'a Destination,
        log: Option<&'a StepLog>,
        sharers: Sharers,
    ) -> Self {
        Self { settings, destination, log, sharers, loaded: 0, repeats: 0, warnings: Vec::new() }
    }

    pub async fn take(&mut self, context: &mut StepContext<'_>, file: &Arrival) -> Result<(), StepError> {
        let mut earlier = match self.log {
            Some(log) => log.unarchived(file).await?,
            None => Vec::new(),
        };
        earlier.retain(|earlier| name_key(&earlier.step) == name_key(&context.step.name));
        let mut entry = self.log.map(|log| log.start(file));
        let (input, _stop) = Input::new(&file.path, self.settings);
        let (content, outcome) = match self.load(context, file, &input, earlier.first(), entry.as_mut()).await? {
            Ok(done) => done,
            // Another run took it before we could open it.
            Err(_) if input.progress.position.load(Relaxed) == 0 && file.presence()? == Presence::Gone => return Ok(()),
            Err(error) => {
                if let Some(entry) = entry {
                    entry
                        .end(FileStatus::Failed, Facts { message: Some(error.to_string()), ..Facts::default() })
                        .await?;
                }
                return Err(error.into());
            }
        };
        let (status, facts) = match &outcome {
            Outcome::Loaded(loaded) => (FileStatus::Loaded, self.report(context, file, loaded)),
            // It was left in place, on purpose or by a crash, and the log has it.
            Outcome::Repeat(_) if earlier.iter().any(|earlier| earlier.hash == content.hash) => {
                if let Some(entry) = entry {
                    entry.withdraw().await?;
                }
                if self.archive(context, file, &content).await? {
                    self.repeats += 1;
                    (context.say)(format!("{}: already loaded by an earlier run, and now archived", file.name));
                }
                return Ok(());
            }
            Outcome::Repeat(first) => {
                let message = format!(
                    "Not loaded again: the same content was already loaded as {} at {}",
                    first.file_name, first.loaded
                );
                let warning = format!("{}: {message}", file.name);
                (context.say)(warning.clone());
                self.repeats += 1;
                self.warnings.push(warning);
                (FileStatus::Repeat, Facts { message: Some(message), ..Facts::default() })
            }
        };
        if let Some(entry) = entry {
            entry.end(status, Facts { content: Some(&content), ..facts }).await?;
        }
        self.archive(context, file, &content).await.map(drop)
    }

    async fn load(
        &self,
        context: &mut StepContext<'_>,
        file: &Arrival,
        input: &Input,
        left_in_place: Option<&Earlier>,
        entry: Option<&mut FileLog<'_>>,
    ) -> Result<Result<(Content, Outcome), DbError>, StepError> {
        let (settings, destination, now) = (self.settings, self.destination, context.catalog.now());
        let load = Load { settings, destination, file, input, left_in_place, writes_files: self.log.is_some(), now };
        let (session, done) = (context.session()?, CancellationToken::new());
        let loading = async {
            let _ends_following = done.drop_guard_ref();
            load.run(session).await
        };
        let following = async {
            if let Some(entry) = entry {
                entry.follow(&input.progress, &done).await;
            }
        };
        Ok(tokio::join!(loading, following).0)
    }

    fn report<'l>(&mut self, context: &mut StepContext<'_>, file: &Arrival, loaded: &'l Loaded) -> Facts<'l> {
        let Loaded { layout, rows, rejected, deleted, merged, first_rejects, rejects_file } = loaded;
        let (sent, counts) = (rows.read - rejected, &mut context.report.rows);
        let added = RowCounts { inserted: Some(whole(sent)), deleted: Some(whole(*deleted)), ..RowCounts::default() };
        counts.add(RowCounts {
            read: Some(whole(rows.read)),
            rejected: Some(whole(*rejected)),
            ..merged.unwrap_or(added)
        });
        self.loaded += 1;

        let notes = [
            (*deleted > 0).then(|| format!("They replaced {}.", text::count(*deleted, "row"))),
            layout.sheet.as_ref().map(|sheet| format!("The sheet is {sheet}.")),
            (layout.titles > 0)
                .then(|| format!("The header is on line {}; the text above it was left out.", layout.header_line)),
            (!layout.unfilled.is_empty())
                .then(|| format!("The file has no {}.", text::shorten(&layout.unfilled.join(", "), 300))),
            (rows.kept < sent)
                .then(|| format!("The database counts {}: a trigger or conflict rule took the rest.", rows.kept)),
        ];
        let mut notes: Vec<String> = notes.into_iter().flatten().collect();
        let summary = [format!("{}: {} loaded.", file.name, text::count(sent, "row"))];
        (context.say)([&summary[..], &notes].concat().join(" "));
        if self.settings.header && layout.columns.is_empty() {
            self.warnings.push(format!("{}: It is empty, without even a header, as a failed export is", file.name));
        }
        if *rejected > 0 {
            let place = rejects_file.as_ref().map(|path| format!(", see {}", path.display())).unwrap_or_default();
            let causes: Vec<String> = first_rejects.iter().map(ToString::to_string).collect();
            self.warnings.push(format!(
                "{}: {} rejected{place}\n{}",
                file.name,
                text::count(*rejected, "row"),
                causes.join("\n")
            ));
            notes.extend(causes);
        }
        let message = Some(notes.join("\n")).filter(|message| !message.is_empty());
        Facts {
            read: rows.read,
            loaded: sent,
            rejected: *rejected,
            content: None,
            message,
            rejects_file: rejects_file.as_deref(),
        }
    }

    /// Says whether the file has moved.
    async fn archive(
        &self,
        context: &mut StepContext<'_>,
        file: &Arrival,
        content: &Content,
    ) -> Result<bool, StepError> {
        let (Some(log), Some(folder)) = (self.log, self.settings.archive.clone()) else { return Ok(false) };
        if self.sharers.is_shared(file)
            && let Some(step) = self.sharers.still_waiting(&mut *log.catalog.db().await?, file, content).await?
        {
            (context.say)(format!("{}: left in place for the step {step}", file.name));
            return Ok(false);
        }
        let owned = file.clone();
        let moved = blocking(move || match owned.presence()? {
            Presence::Gone => Ok(None),
            Presence::Changed => Err(ApiError::failed("It changed just after it was loaded, so it was not archived")),
            Presence::Unchanged => inbox::archive(&owned, Path::new(&folder)).map_err(|error| {
                ApiError::failed(format!(
                    "Its rows are loaded, and will not be again, but it cannot be moved to {folder}: {}",
                    crate::with_advice(&error)
                ))
            }),
        });
        let Some(path) = moved.await? else { return Ok(false) };
        log.archived(file, content, &path).await?;
        Ok(true)
    }
}
