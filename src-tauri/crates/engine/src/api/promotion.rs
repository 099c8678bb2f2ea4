use dpf_model::{Environment, Kind};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::bench::{cancel_test, cancellable};
use crate::{
    Result, Studio,
    definitions::{self, Change},
    promotion::{
        self, Comparison, Destination, FolderMove, ObjectId,
        counts::{self, CountRequest, TableCheck},
    },
};

// The source is always the open catalog. `to`, and a bare `String` that names a catalog, is a URL or a SQLite path.
operations!(PromotionOperations {
    describe_destination(String) -> DestinationInfo;
    compare_catalogs(CompareCatalogs) -> Comparison;
    promote(Promote) -> Vec<Change>;
    check_row_counts(CheckRowCounts) -> Vec<TableCheck>;
    cancel_row_counts(String) -> ();
    add_demo_production(()) -> String;
});

#[derive(Debug, Serialize, Type)]
pub struct DestinationInfo {
    pub environment: Environment,
    pub connections: Vec<String>,
}

#[derive(Debug, Deserialize, Type)]
pub struct CompareCatalogs {
    pub to: String,
    pub folders: Vec<FolderMove>,
}

#[derive(Debug, Deserialize, Type)]
pub struct Promote {
    pub to: String,
    pub folders: Vec<FolderMove>,
    pub objects: Vec<ObjectId>,
    /// From the comparison that the objects were chosen in.
    pub fingerprint: String,
    pub dry_run: bool,
}

#[derive(Debug, Deserialize, Type)]
pub struct CheckRowCounts {
    /// Any unique text, for `cancel_row_counts`.
    pub id: String,
    /// `None` compares two connections of the open catalog.
    pub to: Option<String>,
    pub request: CountRequest,
}

pub async fn describe_destination(studio: &Studio, to: String) -> Result<DestinationInfo> {
    let destination = Destination::open(studio, &to).await?;
    let environment = destination.catalog.environment().await?;
    let connections = definitions::list(&mut *destination.catalog.db().await?, Kind::Connection).await?;
    destination.catalog.close().await;
    Ok(DestinationInfo { environment, connections: connections.iter().map(|one| one.definition.name()).collect() })
}

pub async fn compare_catalogs(studio: &Studio, CompareCatalogs { to, folders }: CompareCatalogs) -> Result<Comparison> {
    let (source, destination) = (studio.catalog()?, Destination::open(studio, &to).await?);
    let comparison = promotion::compare(&source, &destination, &folders).await;
    destination.catalog.close().await;
    comparison
}

pub async fn promote(
    studio: &Studio,
    Promote { to, folders, objects, fingerprint, dry_run }: Promote,
) -> Result<Vec<Change>> {
    let (source, destination) = (studio.catalog()?, Destination::open(studio, &to).await?);
    let changes = promotion::promote(&source, &destination, &objects, &folders, &fingerprint, dry_run).await;
    destination.catalog.close().await;
    changes
}

pub async fn check_row_counts(
    studio: &Studio,
    CheckRowCounts { id, to, request }: CheckRowCounts,
) -> Result<Vec<TableCheck>> {
    cancellable(studio, id, |cancel| async move { counts::check(studio, to.as_deref(), request, &cancel).await }).await
}

pub async fn cancel_row_counts(studio: &Studio, id: String) -> Result<()> {
    cancel_test(studio, id).await
}

/// Adds it to the known catalogs, after the one that opens at start-up, and returns its location.
pub async fn add_demo_production(studio: &Studio, (): ()) -> Result<String> {
    let location = promotion::demo::install(&studio.catalog()?).await?;
    studio.home.change_settings(|settings| {
        settings.catalogs.retain(|known| *known != location);
        settings.catalogs.push(location.clone());
    })?;
    Ok(location)
}
