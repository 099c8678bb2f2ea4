//! Fills an empty catalog from `sql/demo`: a SQLite warehouse, processes that run on it, and sample history.

mod sample_history;

use dpf_db::{Endpoint, Target};

use crate::{
    ApiError, Origin, Result,
    catalog::Catalog,
    definitions::{self, Source},
    embedded,
    home::Home,
    run::{self, RunRequest},
};

/// Run once for real, so that the marts hold data and there is a failure to look at.
const FIRST_RUNS: [&str; 2] = ["exchange_rates", "nightly"];

/// Does nothing if the catalog already is the demo.
pub async fn install(catalog: &Catalog, home: &Home) -> Result<()> {
    let sql =
        "select Is_Demo, (select count(*) from Process) + (select count(*) from Data_Connection) from Catalog_Info";
    match catalog.db().await?.one(sql, &[]).await? {
        (true, _) => return Ok(()),
        (false, true) => {
            return Err(ApiError::invalid("The demo needs an empty catalog. Name a new one with --catalog"));
        }
        (false, false) => {}
    }
    // A folder that only this catalog uses, so that the demo never touches a user's file.
    let folder = catalog.folder().unwrap_or_else(|| home.0.clone()).join(format!("demo-{}", &catalog.key()[..8]));
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).map_err(|error| ApiError::file("create", &folder, &error))?;

    let mut warehouse =
        Endpoint { target: Target::Sqlite(folder.join("warehouse.db")), password: None }.connect().await?;
    for (_, script) in embedded::files("demo", "sql") {
        warehouse.batch(&format!("begin; {script}; commit")).await?;
    }
    warehouse.close().await;
    embedded::copy_folder("demo/files", &folder).map_err(|error| ApiError::file("write to", &folder, &error))?;

    let source =
        |(name, text): (&str, &str)| Source { name: name.to_owned(), text: text.to_owned(), folder: folder.clone() };
    for files in ["demo/earlier", "demo"].map(|folder| embedded::files(folder, "toml")) {
        definitions::apply(catalog, &files.into_iter().map(&source).collect::<Vec<_>>(), false).await?;
    }
    let mut db = catalog.begin_edit().await?;
    sample_history::write(catalog, &mut db).await?;
    db.execute("update Catalog_Info set Is_Demo = 1", &[]).await?;
    db.commit().await?;
    for process in FIRST_RUNS {
        run::start(catalog, RunRequest::new(process, Origin::Command)).await?.finish().await?;
    }
    Ok(())
}
