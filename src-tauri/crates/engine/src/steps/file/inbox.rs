//! The files that wait to be loaded, and moving them without ever overwriting another.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

use dpf_model::steps::FileStep;
use globset::GlobBuilder;
use tempfile::NamedTempFile;

use crate::{ApiError, Result};

/// Changes when a file is written to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub size: u64,
    pub modified: SystemTime,
}

impl Stamp {
    /// `None` when no file is there.
    fn of(path: &Path) -> Result<Option<Self>> {
        let stamp = |found: fs::Metadata| {
            Ok(found.is_file().then_some(Self { size: found.len(), modified: found.modified()? }))
        };
        match fs::metadata(path).and_then(stamp) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            result => result.map_err(|error| ApiError::file("read", path, &error)),
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Arrival {
    pub path: PathBuf,
    pub name: String,
    pub stamp: Stamp,
    /// When we first saw this stamp.
    seen: Instant,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Unchanged,
    Changed,
    Gone,
}

impl Arrival {
    /// How much longer it must stay unchanged. Our own watch counts too, since a file server's clock may be ahead.
    pub fn unsettled_for(&self, settle: Duration) -> Duration {
        settle.saturating_sub(self.stamp.modified.elapsed().unwrap_or_default().max(self.seen.elapsed()))
    }

    /// Waits until nobody has written to it for `settle`. False when it has gone meanwhile.
    pub async fn settle(&mut self, settle: Duration) -> Result<bool> {
        loop {
            let Some(stamp) = Stamp::of(&self.path)? else { return Ok(false) };
            if stamp != self.stamp {
                (self.stamp, self.seen) = (stamp, Instant::now());
            }
            match self.unsettled_for(settle) {
                Duration::ZERO => return Ok(true),
                rest => tokio::time::sleep(rest).await,
            }
        }
    }

    pub fn presence(&self) -> Result<Presence> {
        Ok(match Stamp::of(&self.path)? {
            Some(stamp) if stamp == self.stamp => Presence::Unchanged,
            Some(_) => Presence::Changed,
            None => Presence::Gone,
        })
    }
}

/// Tests a file's name, in any letter case. Hidden files and Office's lock files match only a pattern that starts like them.
pub(super) fn matcher(settings: &FileStep) -> Result<impl Fn(&str) -> bool + use<>> {
    let pattern = settings.name_pattern().to_lowercase();
    let glob = GlobBuilder::new(&pattern).build();
    let glob = glob.map_err(|error| ApiError::invalid(format!("The pattern is not valid: {error}")).at("pattern"))?;
    let glob = glob.compile_matcher();
    Ok(move |name: &str| {
        let name = name.to_lowercase();
        let is_hidden = [".", "~$"].iter().any(|start| name.starts_with(start) && !pattern.starts_with(start));
        name == pattern || (!is_hidden && glob.is_match(&name))
    })
}

/// In name order. A missing folder is an error: it may be a share that is not mounted.
pub(super) fn waiting(folder: &Path, settings: &FileStep) -> Result<Vec<Arrival>> {
    let (matches, mut found) = (matcher(settings)?, Vec::new());
    let unreadable = |error| ApiError::file("read the folder", folder, &error);
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if matches(&name)
            && let Some(stamp) = Stamp::of(&path)?
        {
            found.push(Arrival { path, name, stamp, seen: Instant::now() });
        }
    }
    found.sort_by_cached_key(|file| (file.name.to_lowercase(), file.name.clone()));
    Ok(found)
}

/// Tries `name`, then names with the time in them, until `create` finds one that is free.
pub(super) fn under_free_name(
    folder: &Path,
    name: &str,
    mut create: impl FnMut(&Path) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let time = chrono::Utc::now().format("%Y%m%d-%H%M%S").to_string();
    let (mut path, mut number) = (folder.join(name), 0);
    loop {
        match create(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            result => return result.map(|()| path),
        }
        path = folder.join(format!("{stem}.{time}-{number}{extension}"));
    }
}

/// A file that no pattern matches until it is given its name. It has the folder's usual permissions.
pub(super) fn unfinished_file(folder: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    tempfile::Builder::new().prefix(".dpf-").make_in(folder, |path| File::create_new(path))
}

/// The copy appears whole or not at all, and never in place of another file.
pub(super) fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if to.exists() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    let (mut original, mut copy) = (File::open(from)?, unfinished_file(to.parent().unwrap_or(to))?);
    io::copy(&mut original, copy.as_file_mut())?;
    copy.as_file().set_modified(original.metadata()?.modified()?)?;
    copy.as_file().sync_all()?;
    copy.persist_noclobber(to).map(drop).map_err(|error| error.error)
}

/// Gives a file a second name, where a rename would overwrite. Links do not cross disks, and some shares have none.
pub(super) fn place(from: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(from, to).or_else(|_| copy(from, to))
}

/// Returns where the file is now; `None` when another run has just taken it.
pub(super) fn archive(file: &Arrival, folder: &Path) -> io::Result<Option<PathBuf>> {
    fs::create_dir_all(folder)?;
    let placed = under_free_name(folder, &file.name, |to| place(&file.path, to));
    let moved = placed.and_then(|to| match fs::remove_file(&file.path) {
        Ok(()) => Ok(to),
        Err(error) => fs::remove_file(to).and(Err(error)),
    });
    match moved {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !file.path.exists() => Ok(None),
        result => result.map(Some),
    }
}
