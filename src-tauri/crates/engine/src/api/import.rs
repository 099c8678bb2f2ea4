use std::{collections::HashSet, path::PathBuf};

use serde::Deserialize;
use specta::Type;

use super::definitions::write_file;
use crate::{
    ApiError, ErrorKind, Result, Studio,
    definitions::{self, Edit, Rejection},
    import::{self, ImportPlan, ImportRequest},
};

operations!(ImportOperations {
    preview_import(ImportRequest) -> ImportPlan;
    finish_import(FinishImport) -> ();
});

#[derive(Debug, Deserialize, Type)]
pub struct FinishImport {
    pub request: ImportRequest,
    /// Of the report that was reviewed.
    pub stamp: String,
    pub processes: Vec<String>,
    /// Writes them here as TOML, and leaves the catalog alone.
    pub file: Option<PathBuf>,
}

pub async fn preview_import(studio: &Studio, request: ImportRequest) -> Result<ImportPlan> {
    import::read(&studio.catalog()?, &request).await
}

/// All or nothing.
pub async fn finish_import(
    studio: &Studio,
    FinishImport { request, stamp, processes, file }: FinishImport,
) -> Result<()> {
    let catalog = studio.catalog()?;
    let report = import::read(&catalog, &request).await?;
    if report.stamp != stamp {
        let message = "The source or the catalog has changed since it was read. Nothing was imported: review it again";
        return Err(ApiError::new(ErrorKind::Conflict, message));
    }
    let processes: HashSet<String> = processes.into_iter().collect();
    let chosen: Vec<_> = report.items.iter().filter(|item| processes.contains(&item.process)).collect();
    if let Some(file) = file {
        return write_file(&file, &import::file(&chosen));
    }
    let edits = import::definitions(&chosen).into_iter().map(Edit::Put).collect();
    definitions::change(&catalog, edits, false).await.map(drop).map_err(Rejection::into_error)
}
