//! Puts new files in place, renames earlier ones and deletes old ones, keeping the record of which are the report's.

use std::{
    collections::HashSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use chrono::{Days, Months};
use dpf_db::params;
use dpf_model::report::Retention;
use serde::Serialize;
use specta::Type;
use tempfile::TempPath;

use super::{names, writer::Staged};
use crate::{
    ApiError, Result, Timestamp,
    catalog::{Catalog, Db, Table},
};

const FILES: Table = Table {
    name: "Report_File",
    columns: &[
        "Report_ID",
        "Split_Value",
        "File_Path",
        "Is_Archived",
        "Written_At",
        "Rows_Written",
        "Bytes_Written",
        "Digest",
        "Parameters",
    ],
};
const SELECT: &str =
    "select Report_File_ID, Split_Value, File_Path, Is_Archived, Written_At, Rows_Written, Bytes_Written,
                             Digest, Parameters from Report_File where Report_ID = ?";
const FORGET: &str = "delete from Report_File where Report_File_ID = ?";

dpf_db::from_row! {
    #[derive(Debug, Clone, Serialize, Type)]
    pub struct ReportFile {
        pub id: i32,
        /// Its value, in a split report.
        pub value: Option<String>,
        pub path: String,
        pub archived: bool,
        pub written: Timestamp,
        #[specta(type = i32)]
        pub rows: i64,
        #[specta(type = i32)]
        pub bytes: i64,
        #[serde(skip)]
        digest: String,
        /// JSON.
        #[serde(skip)]
        pub(super) parameters: String,
    }
}

/// The newest first.
pub async fn list_files(db: &mut Db, report: i32, offset: u32, limit: u32) -> Result<Vec<ReportFile>> {
    let page = db.dialect().page(offset, limit);
    let sql = format!("{SELECT} order by Is_Archived, Written_At desc, Report_File_ID {page}");
    Ok(db.all(&sql, &params![report]).await?)
}

pub(super) async fn current(db: &mut Db, report: i32) -> Result<Vec<ReportFile>> {
    Ok(db.all(&format!("{SELECT} and Is_Archived = 0 order by Report_File_ID"), &params![report]).await?)
}

pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| Err(ApiError::failed(panic.to_string())))
}

impl ReportFile {
    /// False once it is gone, changed or replaced.
    fn is_as_written(&self) -> io::Result<bool> {
        match fs::symlink_metadata(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Ok(found) if !found.is_file() || found.len().cast_signed() != self.bytes => Ok(false),
            found => {
                let file = found.and_then(|_| File::open(&self.path))?;
                Ok(blake3::Hasher::new().update_reader(file)?.finalize().to_hex().as_str() == self.digest)
            }
        }
    }

    /// With its folder missing too, a share may just not be mounted.
    fn is_out_of_reach(&self) -> bool {
        !Path::new(&self.path).parent().is_some_and(Path::is_dir)
    }
}

/// Never replaces a file.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = TempPath::try_from_path(from)?;
    source.disable_cleanup(true);
    source.persist_noclobber(to).map_err(|failure| failure.error)
}

/// Everything that has to move for the newest files to make way, and for new ones to take their place.
pub(super) struct Changeover {
    /// Each earlier record, with its file's new path, or with none if that is no longer the report's.
    records: Vec<(i32, Option<PathBuf>)>,
    archived: Vec<(PathBuf, PathBuf)>,
    pub staged: Vec<Staged>,
}

impl Changeover {
    /// Someone else's file in a new one's place is renamed too, but stays off the record and so is never deleted.
    pub async fn plan(catalog: &Catalog, report: i32, staged: Vec<Staged>) -> Result<Self> {
        let earlier = current(&mut *catalog.db().await?, report).await?;
        blocking(move || {
            let (mut records, mut archived, mut moved) = (Vec::new(), Vec::new(), HashSet::new());
            for file in earlier {
                let path = PathBuf::from(&file.path);
                let is_ours = file.is_as_written().map_err(|error| ApiError::file("read", &path, &error))?;
                let aside = is_ours.then(|| names::archive_path(&path, file.written));
                if let Some(aside) = &aside {
                    // As the file system spells it, which may ignore letter case.
                    moved.insert(path.canonicalize().unwrap_or_else(|_| path.clone()));
                    archived.push((path, aside.clone()));
                }
                records.push((file.id, aside));
            }
            for path in staged.iter().map(|file| &file.path) {
                if let Ok(modified) = path.symlink_metadata().and_then(|found| found.modified())
                    && !path.canonicalize().is_ok_and(|real| moved.contains(&real))
                {
                    archived.push((path.clone(), names::archive_path(path, Timestamp(modified.into()))));
                }
            }
            Ok(Self { records, archived, staged })
        })
        .await
    }

    pub fn archived_count(&self) -> usize {
        self.archived.len()
    }

    pub async fn record(&self, db: &mut Db, report: i32, parameters: &str, now: Timestamp) -> Result<()> {
        for (id, aside) in &self.records {
            let archive = "update Report_File set Is_Archived = 1, File_Path = ? where Report_File_ID = ?";
            match aside {
                Some(aside) => db.execute(archive, &params![&*aside.to_string_lossy(), *id]).await?,
                None => db.execute(FORGET, &params![*id]).await?,
            };
        }
        let rows = self.staged.iter().flat_map(|file| {
            let path = file.path.to_string_lossy();
            params![report, file.value.as_ref(), &*path, false, now, file.rows, file.bytes, &file.digest, parameters]
        });
        Ok(db.insert_all(&FILES, &rows.collect::<Vec<_>>()).await?)
    }

    /// All or nothing, and without an await, so that a cancel cannot leave it half done.
    pub fn carry_out(self) -> Result<()> {
        let earlier = self.archived.iter().map(|(from, to)| (from.as_path(), to.as_path(), from));
        let new = self.staged.iter().map(|file| (&*file.part, file.path.as_path(), &file.path));
        let moves: Vec<_> = earlier.chain(new).collect();
        for (done, (from, to, named)) in moves.iter().enumerate() {
            if let Err(error) = rename(from, to) {
                moves[..done].iter().rev().for_each(|(from, to, _)| drop(rename(to, from)));
                return Err(ApiError::file("replace", named, &format!("{error}. Is it open in another program?")));
            }
        }
        // The renames should outlast a power cut, as their record does. Not every system can open a folder.
        if let Some(Ok(folder)) = moves.last().and_then(|(_, to, _)| to.parent()).map(File::open) {
            let _ = folder.sync_all();
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Purged {
    pub deleted: usize,
    /// Files that are due and could not be deleted. The next purge tries them again.
    pub problems: Vec<String>,
}

/// Deletes the archived files that are older than `keep` and still exactly as the report wrote them.
pub(super) async fn purge(catalog: &Catalog, report: i32, keep: Retention) -> Result<Purged> {
    let now = catalog.now().0;
    let cutoff = match keep {
        Retention::Days(days) => now.checked_sub_days(Days::new(days.into())),
        Retention::Months(months) => now.checked_sub_months(Months::new(months)),
    };
    let sql = format!("{SELECT} and Is_Archived = 1 and Written_At < ?");
    let due: Vec<ReportFile> = catalog.db().await?.all(&sql, &params![report, cutoff]).await?;
    let mut purged = Purged::default();
    for file in due {
        let id = file.id;
        let deleting = blocking(move || {
            let deleted = file.is_as_written().and_then(|is_ours| match is_ours {
                true => fs::remove_file(&file.path).map(|()| Some(true)),
                false => Ok((!file.is_out_of_reach()).then_some(false)),
            });
            deleted.map_err(|error| ApiError::file("delete", Path::new(&file.path), &error))
        });
        match deleting.await {
            Ok(None) => {}
            Ok(Some(was_deleted)) => {
                purged.deleted += usize::from(was_deleted);
                catalog.db().await?.execute(FORGET, &params![id]).await?;
            }
            Err(error) => purged.problems.push(error.message),
        }
    }
    Ok(purged)
}
