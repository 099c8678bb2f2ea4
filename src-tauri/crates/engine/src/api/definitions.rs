use std::path::{Path, PathBuf};

use dpf_model::{Action, Definition, Kind, Step};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    ApiError, Result, Studio,
    definitions::{self, Change, Edit, Rejection, Replaces, Source, Stored},
};

operations!(DefinitionOperations {
    list_definitions(Kind) -> Vec<Stored>;
    get_definition(Named) -> Stored;
    save_definition(SaveDefinition) -> Stored;
    delete_definition(Named) -> ();
    blanks(()) -> Blanks;
    apply_files(ApplyFiles) -> Vec<Change>;
    export_definitions(Export) -> String;
});

#[derive(Debug, Deserialize, Type)]
pub struct Named {
    pub kind: Kind,
    pub name: String,
}

#[derive(Debug, Deserialize, Type)]
pub struct SaveDefinition {
    pub definition: Definition,
    /// `None` creates it. A stale version is refused, with the other person's change in the message.
    pub replaces: Option<Replaces>,
}

/// One definition and one step of every kind, with its defaults, for a form to start from.
#[derive(Debug, Serialize, Type)]
pub struct Blanks {
    pub definitions: Vec<Definition>,
    pub steps: Vec<Step>,
}

#[derive(Debug, Deserialize, Type)]
pub struct ApplyFiles {
    pub files: Vec<PathBuf>,
    pub dry_run: bool,
}

#[derive(Debug, Deserialize, Type)]
pub struct Export {
    /// `None` is the whole catalog.
    pub process: Option<String>,
    /// Also writes the text here.
    pub file: Option<PathBuf>,
}

pub async fn list_definitions(studio: &Studio, kind: Kind) -> Result<Vec<Stored>> {
    definitions::list(&mut *studio.db().await?, kind).await
}

pub async fn get_definition(studio: &Studio, Named { kind, name }: Named) -> Result<Stored> {
    definitions::get(&mut *studio.db().await?, kind, &name).await
}

/// Renaming keeps history, and changes every definition that used the old name.
pub async fn save_definition(
    studio: &Studio,
    SaveDefinition { mut definition, replaces }: SaveDefinition,
) -> Result<Stored> {
    definition.part_mut().normalize();
    let named = Named { kind: definition.kind(), name: definition.name() };
    let edits = vec![Edit::Save(definition, replaces)];
    definitions::change(&studio.catalog()?, edits, false).await.map_err(Rejection::into_error)?;
    get_definition(studio, named).await
}

pub async fn delete_definition(studio: &Studio, Named { kind, name }: Named) -> Result<()> {
    definitions::change(&studio.catalog()?, vec![Edit::Delete(kind, name)], false)
        .await
        .map(drop)
        .map_err(Rejection::into_error)
}

pub async fn blanks(_: &Studio, (): ()) -> Result<Blanks> {
    let steps = Action::blanks().into_iter().map(|action| Step::new("", action));
    Ok(Blanks { definitions: Kind::ALL.iter().map(|kind| kind.blank()).collect(), steps: steps.collect() })
}

pub async fn apply_files(studio: &Studio, ApplyFiles { files, dry_run }: ApplyFiles) -> Result<Vec<Change>> {
    let sources = files.iter().map(|path| Source::read(path)).collect::<Result<Vec<_>>>()?;
    definitions::apply(&studio.catalog()?, &sources, dry_run).await
}

pub async fn export_definitions(studio: &Studio, Export { process, file }: Export) -> Result<String> {
    let text = definitions::export(&studio.catalog()?, process.as_deref()).await?;
    if let Some(file) = file {
        write_file(&file, &text)?;
    }
    Ok(text)
}

pub(crate) fn write_file(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text).map_err(|error| ApiError::file("write", path, &error))
}
