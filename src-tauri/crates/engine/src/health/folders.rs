//! The folders that steps read and write, as this machine sees them.

use std::path::{Path, PathBuf};

use dpf_model::{Action, Kind};

use super::{Finding, Inventory, needs::Place};
use crate::{ApiError, Result};

type Trouble = fn(&Path) -> Option<String>;

fn unreadable(folder: &Path) -> Option<String> {
    Some(format!("The folder {} cannot be read: {}", folder.display(), folder.read_dir().err()?))
}

/// A run creates the folders that it writes to, if their drive is there and no file is in the way.
fn unmakeable(folder: &Path) -> Option<String> {
    let cause = match folder.ancestors().find(|place| place.exists()) {
        Some(place) if !place.is_dir() => format!("{} is a file", place.display()),
        None if folder.is_absolute() => "its drive or share is not there".to_owned(),
        _ => return None,
    };
    Some(format!("The folder {} cannot be created: {cause}", folder.display()))
}

pub(super) async fn check(inventory: &Inventory) -> Result<Vec<Finding>> {
    // Each finding lacks only the end of its message.
    let mut folders: Vec<(PathBuf, Trouble, Finding)> = Vec::new();
    for (process, index, step) in inventory.live_steps() {
        if let Action::File(settings) = &step.action {
            let finding = Place::Step(process, index).error("");
            folders.push((settings.folder().to_owned(), unreadable, finding.clone()));
            if let Some(archive) = &settings.archive {
                folders.push((archive.into(), unmakeable, finding));
            }
        }
    }
    for report in inventory.reports() {
        folders.push((report.folder.clone().into(), unmakeable, Finding::error(Kind::Report, &report.code, "")));
    }
    let look = |(folder, trouble, finding): (PathBuf, Trouble, Finding)| {
        Some(Finding { message: format!("{}{}", finding.message, trouble(&folder)?), ..finding })
    };
    // A share may take long to answer.
    let looking = tokio::task::spawn_blocking(move || folders.into_iter().filter_map(look).collect());
    looking.await.map_err(|error| ApiError::failed(format!("The folders could not be checked: {error}")))
}
