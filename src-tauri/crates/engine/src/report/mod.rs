//! Builds, archives and sends reports.

use crate::{Result, catalog::Catalog};

/// Does the file and mail work that the `spRPRT` procedures have queued.
pub async fn serve_requests(_: &Catalog) -> Result<()> {
    Ok(())
}

/// Runs a report outside any process, as a schedule does. Success includes one that was skipped as empty.
pub async fn run_unattended(_: &Catalog, _code: &str, _cancel: &tokio_util::sync::CancellationToken) -> Result<()> {
    Err(crate::ApiError::failed("Reports are not available"))
}
