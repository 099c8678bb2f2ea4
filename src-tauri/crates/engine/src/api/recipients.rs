use std::path::PathBuf;

use serde::Deserialize;
use specta::Type;

use crate::{
    ApiError, Result, Studio,
    recipients::{
        bulk::{self, BulkEdit},
        directory::{self, GroupSummary, Listing, PeopleFilter, Person, Slice},
        export,
        import::{self, ImportOptions, ImportReport},
        notifications::{self, Notification},
        off_thread,
        places::{self, GridQuery, GridRow, GroupPage, PersonPage, SetPlace},
        replace::{self, Replace, ReplacePlan, Replaced, Replacement},
        undo::{self, Undone},
    },
};

operations!(RecipientOperations {
    list_people(PeopleQuery) -> Listing<Person>;
    list_groups(SearchSlice) -> Listing<GroupSummary>;
    list_notifications(SearchSlice) -> Listing<Notification>;
    get_person(String) -> PersonPage;
    get_group(String) -> GroupPage;
    recipient_grid(GridQuery) -> Listing<GridRow>;
    set_place(SetPlace) -> ();
    edit_people(BulkEdit) -> u32;
    preview_replacement(Replace) -> ReplacePlan;
    replace_recipient(Replace) -> Replaced;
    list_replacements(Slice) -> Listing<Replacement>;
    undo_replacement(i32) -> Undone;
    import_people(ImportPeople) -> ImportReport;
    export_people(ExportPeople) -> u32;
});

#[derive(Debug, Deserialize, Type)]
pub struct PeopleQuery {
    pub filter: PeopleFilter,
    pub slice: Slice,
}

#[derive(Debug, Deserialize, Type)]
pub struct SearchSlice {
    pub search: String,
    pub slice: Slice,
}

#[derive(Debug, Deserialize, Type)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum PeopleSource {
    File { path: PathBuf },
    Text { text: String },
}

#[derive(Debug, Deserialize, Type)]
pub struct ImportPeople {
    pub source: PeopleSource,
    pub options: ImportOptions,
}

#[derive(Debug, Deserialize, Type)]
pub struct ExportPeople {
    pub filter: PeopleFilter,
    pub file: PathBuf,
}

pub async fn list_people(studio: &Studio, PeopleQuery { filter, slice }: PeopleQuery) -> Result<Listing<Person>> {
    directory::people(&mut *studio.db().await?, &filter, slice).await
}

pub async fn all_people(studio: &Studio, filter: &PeopleFilter) -> Result<Vec<Person>> {
    directory::all_people(&mut *studio.db().await?, filter).await
}

pub async fn list_groups(studio: &Studio, query: SearchSlice) -> Result<Listing<GroupSummary>> {
    directory::groups(&mut *studio.db().await?, &query.search, query.slice).await
}

pub async fn list_notifications(studio: &Studio, query: SearchSlice) -> Result<Listing<Notification>> {
    notifications::search(&mut *studio.db().await?, &query.search, query.slice).await
}

pub async fn get_person(studio: &Studio, address: String) -> Result<PersonPage> {
    places::person_page(&mut *studio.db().await?, &address).await
}

pub async fn get_group(studio: &Studio, name: String) -> Result<GroupPage> {
    places::group_page(&mut *studio.db().await?, &name).await
}

pub async fn recipient_grid(studio: &Studio, query: GridQuery) -> Result<Listing<GridRow>> {
    places::grid(&mut *studio.db().await?, &query).await
}

pub async fn set_place(studio: &Studio, place: SetPlace) -> Result<()> {
    places::set(&studio.catalog()?, place).await
}

pub async fn edit_people(studio: &Studio, edit: BulkEdit) -> Result<u32> {
    bulk::edit(&studio.catalog()?, edit).await
}

pub async fn preview_replacement(studio: &Studio, request: Replace) -> Result<ReplacePlan> {
    replace::preview(&mut *studio.db().await?, &request).await
}

pub async fn replace_recipient(studio: &Studio, request: Replace) -> Result<Replaced> {
    replace::replace(&studio.catalog()?, &request).await
}

pub async fn list_replacements(studio: &Studio, slice: Slice) -> Result<Listing<Replacement>> {
    replace::history(&mut *studio.db().await?, slice).await
}

pub async fn undo_replacement(studio: &Studio, replacement: i32) -> Result<Undone> {
    undo::undo(&studio.catalog()?, replacement).await
}

pub async fn import_people(studio: &Studio, ImportPeople { source, options }: ImportPeople) -> Result<ImportReport> {
    let bytes = match source {
        PeopleSource::File { path } => off_thread(move || import::bytes_of_file(&path)).await?,
        PeopleSource::Text { text } => text.into_bytes(),
    };
    import::import(&studio.catalog()?, bytes, options).await
}

/// Returns how many people it wrote.
pub async fn export_people(studio: &Studio, ExportPeople { filter, file }: ExportPeople) -> Result<u32> {
    if !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx")) {
        return Err(ApiError::invalid("The export is a workbook, so its name must end in .xlsx"));
    }
    let people = all_people(studio, &filter).await?;
    let count = u32::try_from(people.len()).unwrap_or(u32::MAX);
    off_thread(move || export::write(&people, &file)).await.map(|()| count)
}
