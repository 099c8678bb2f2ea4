//! Files that T-SQL asks to attach. Its caller may not have the sender's right to read files, so only reports qualify.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use dpf_db::params;
use dpf_model::{Definition, Kind};

use super::{ATTACHMENT_BYTES, MailId};
use crate::{ApiError, Result, catalog::Db, definitions};

pub(super) enum Fetched {
    /// The outbox already has what there is to have.
    Kept,
    /// `None` when it is too large.
    Read(Option<Vec<u8>>),
    /// With a note that says why.
    LeftOut(String),
}

pub(super) async fn fetch(db: &mut Db, id: MailId, path: Option<&str>) -> Result<Fetched> {
    let Some(path) = path.filter(|path| !path.trim().is_empty()) else { return Ok(Fetched::Kept) };
    if db.one("select count(*) from Process_EmailLog_Attachment where EmailLog_ID = ?", &params![id]).await? {
        return Ok(Fetched::Kept);
    }
    let reports = definitions::list(db, Kind::Report).await?.into_iter();
    let folder_of = |definition| if let Definition::Report(report) = definition { Some(report.folder) } else { None };
    let folders: Vec<String> = reports.filter_map(|stored| folder_of(stored.definition)).collect();
    let own_path = path.to_owned();
    let read = tokio::task::spawn_blocking(move || read_within(&own_path, &folders)).await;
    Ok(match read.map_err(|error| ApiError::failed(error.to_string()))? {
        Ok(content) => Fetched::Read(content),
        Err(cause) => Fetched::LeftOut(format!("{path} is not attached: {cause}.")),
    })
}

fn resolve_within(path: &str, folders: &[String]) -> Option<PathBuf> {
    // Merely resolving a network path signs in to its host.
    let plain = |path: &str| PathBuf::from(path.to_lowercase().replace('\\', "/"));
    let is_remote = path.replace('\\', "/").starts_with("//") || path.starts_with("\\??\\");
    let mut folders = folders.iter().filter(|folder| Path::new(folder).is_absolute());
    if !Path::new(path).is_absolute()
        || (is_remote && !folders.clone().any(|folder| plain(path).starts_with(plain(folder))))
    {
        return None;
    }
    let resolved = Path::new(path).canonicalize().ok().filter(|resolved| resolved.is_file())?;
    folders
        .any(|folder| Path::new(folder).canonicalize().is_ok_and(|folder| resolved.starts_with(folder)))
        .then_some(resolved)
}

fn read_within(path: &str, folders: &[String]) -> Result<Option<Vec<u8>>, String> {
    // One answer for a missing file and a forbidden one, which tells nothing about other folders.
    let resolved = resolve_within(path, folders).ok_or("it is not a file inside a report's folder")?;
    let mut content = Vec::new();
    let length = File::open(resolved)
        .and_then(|file| file.take(ATTACHMENT_BYTES + 1).read_to_end(&mut content))
        .map_err(|error| format!("it cannot be read ({error})"))?;
    Ok((length as u64 <= ATTACHMENT_BYTES).then_some(content))
}
