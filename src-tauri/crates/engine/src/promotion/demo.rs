//! A production catalog for the demo to promote to, from `sql/demo/production`.

use dpf_db::{Dialect, Endpoint, Target};
use dpf_model::Environment;

use crate::{
    ApiError, Result,
    catalog::Catalog,
    connections::Database,
    definitions::{self, Source},
    embedded,
};

/// Makes it inside the demo's own folder, unless it is there, and returns its location.
pub async fn install(demo: &Catalog) -> Result<String> {
    let not_demo = || ApiError::invalid("Only the demo has a sample production catalog");
    if !demo.db().await?.one::<bool>("select Is_Demo from Catalog_Info", &[]).await? {
        return Err(not_demo());
    }
    let warehouse = Database::named(demo, "warehouse").await?;
    let Target::Sqlite(path) = &warehouse.endpoint.target else { return Err(not_demo()) };
    let folder = path.with_file_name("production");
    let (location, copy) =
        (folder.join("demo-production.db").to_string_lossy().into_owned(), folder.join("warehouse.db"));
    let catalog = Catalog::init(&location, None, Environment::Production).await?;
    if !copy.exists() {
        let mut db = warehouse.connect().await?;
        db.batch(&format!("vacuum into {}", Dialect::Sqlite.text_literal(&copy.to_string_lossy()))).await?;
        db.close().await;
        let mut db = Endpoint { target: Target::Sqlite(copy), password: None }.connect().await?;
        for (_, script) in embedded::files("demo/production", "sql") {
            db.batch(script).await?;
        }
        db.close().await;
        let source = |(name, text): (&str, &str)| Source {
            name: name.to_owned(),
            text: text.to_owned(),
            folder: folder.clone(),
        };
        let sources: Vec<Source> = embedded::files("demo/production", "toml").into_iter().map(source).collect();
        definitions::apply(&catalog, &sources, false).await?;
    }
    catalog.close().await;
    Ok(location)
}
