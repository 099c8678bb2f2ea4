use std::path::{self, PathBuf};

use dpf_db::Target;
use serde::Deserialize;
use specta::Type;

use super::definitions::write_file;
use crate::{
    Result, Studio,
    health::{
        self, Finding, Unused,
        search::{self, NameMatch, NameSearch},
    },
};

operations!(HealthOperations {
    check_health(()) -> Vec<Finding>;
    clean_up(Vec<Unused>) -> u32;
    cleanup_script(()) -> String;
    save_cleanup_script(SaveCleanupScript) -> ();
    find_names(NameSearch) -> Vec<NameMatch>;
});

#[derive(Debug, Deserialize, Type)]
pub struct SaveCleanupScript {
    pub file: PathBuf,
    pub text: String,
}

pub async fn check_health(studio: &Studio, (): ()) -> Result<Vec<Finding>> {
    health::check(&studio.catalog()?).await
}

pub async fn clean_up(studio: &Studio, chosen: Vec<Unused>) -> Result<u32> {
    health::clean_up(&studio.catalog()?, chosen).await
}

pub async fn cleanup_script(studio: &Studio, (): ()) -> Result<String> {
    let catalog = studio.catalog()?;
    let location = match catalog.target() {
        // The script may be run from another folder.
        Target::Sqlite(file) => path::absolute(file).unwrap_or_else(|_| file.clone()).display().to_string(),
        _ => studio.location().unwrap_or_default(),
    };
    Ok(health::cleanup_script(&health::check(&catalog).await?, &location))
}

pub async fn save_cleanup_script(_: &Studio, SaveCleanupScript { file, text }: SaveCleanupScript) -> Result<()> {
    write_file(&file, &text)
}

pub async fn find_names(studio: &Studio, search: NameSearch) -> Result<Vec<NameMatch>> {
    search::find(&mut *studio.db().await?, search).await
}
