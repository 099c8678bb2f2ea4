use dpf_db::script::Discard;
use serde::Deserialize;
use specta::Type;

use crate::{
    ApiError, Result, Studio,
    connections::Database,
    steps::file::{
        log::{self, FileFilter, FileLoad},
        new_table,
        preview::{self, FilePreview, FileSample},
        reload,
    },
};

operations!(FileOperations {
    list_files(FileFilter) -> Vec<FileLoad>;
    reload_file(i32) -> String;
    preview_file(FileSample) -> Option<FilePreview>;
    draft_file_table(FileSample) -> String;
    create_file_table(NewTable) -> ();
});

#[derive(Debug, Deserialize, Type)]
pub struct NewTable {
    pub connection: String,
    /// What `draft_file_table` gave, perhaps edited.
    pub sql: String,
}

pub async fn list_files(studio: &Studio, filter: FileFilter) -> Result<Vec<FileLoad>> {
    log::list(&mut *studio.db().await?, &filter).await
}

pub async fn reload_file(studio: &Studio, id: i32) -> Result<String> {
    reload::reload(&studio.catalog()?, id).await
}

pub async fn preview_file(studio: &Studio, sample: FileSample) -> Result<Option<FilePreview>> {
    preview::preview(&studio.catalog()?, sample).await
}

pub async fn draft_file_table(studio: &Studio, sample: FileSample) -> Result<String> {
    let connection = sample.connection.as_deref().ok_or_else(|| ApiError::invalid("Choose a connection first"))?;
    let dialect = Database::named(&studio.catalog()?, connection).await?.endpoint.target.dialect();
    new_table::draft(sample, dialect).await
}

pub async fn create_file_table(studio: &Studio, NewTable { connection, sql }: NewTable) -> Result<()> {
    let mut db = Database::named(&studio.catalog()?, &connection).await?.connect().await?;
    let created = db.run_script(&sql, &[], &mut Discard).await;
    db.close().await;
    created.map(drop).map_err(|error| ApiError::from(error).at("sql"))
}
