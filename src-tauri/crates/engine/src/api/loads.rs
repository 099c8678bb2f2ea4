use dpf_db::{Connection, Dialect, ObjectName};
use dpf_model::{Action, Step};
use serde::Deserialize;
use specta::Type;

use crate::{
    ApiError, Result, Studio,
    connections::Database,
    steps::{StepError, merge, mirror, pull::Remote, tables},
};

operations!(LoadOperations {
    list_schema_tables(SchemaOf) -> Vec<String>;
    generated_sql(LoadStep) -> String;
    draft_staging_view(DraftView) -> String;
});

#[derive(Debug, Deserialize, Type)]
pub struct SchemaOf {
    pub connection: String,
    /// `None` is the connection's default schema.
    pub schema: Option<String>,
}

#[derive(Debug, Deserialize, Type)]
pub struct LoadStep {
    pub connection: String,
    pub step: Step,
}

#[derive(Debug, Deserialize, Type)]
pub struct DraftView {
    pub connection: String,
    /// The table whose shape it has.
    pub table: String,
    /// A table to read from; columns of the same name are filled in.
    pub from: Option<String>,
    pub view: String,
}

fn as_api_error(error: StepError) -> ApiError {
    ApiError::invalid(error.full_text())
}

/// Names as a step's `tables` would give them.
pub async fn list_schema_tables(studio: &Studio, SchemaOf { connection, schema }: SchemaOf) -> Result<Vec<String>> {
    let mut db = Database::named(&studio.catalog()?, &connection).await?.connect().await?;
    let found = tables::in_schema(db.as_mut(), schema.as_deref()).await;
    db.close().await;
    Ok(found?.1.into_iter().map(|(_, name)| name).collect())
}

/// The SQL that a merge or mirror step would run now. Nothing is changed.
pub async fn generated_sql(studio: &Studio, LoadStep { connection, mut step }: LoadStep) -> Result<String> {
    dpf_model::Part::normalize(&mut step);
    let catalog = studio.catalog()?;
    let database = Database::named(&catalog, &connection).await?;
    let mut db = database.connect().await?;
    let writing = async {
        match &step.action {
            Action::Merge(settings) => {
                let mut remote = Remote::of(&catalog, settings.source_connection.as_deref(), &database).await?;
                merge::script(db.as_mut(), remote.as_mut(), settings).await
            }
            Action::Mirror(settings) => {
                let mut remote = Remote::of(&catalog, settings.source_connection.as_deref(), &database).await?;
                mirror::script(db.as_mut(), remote.as_mut(), settings).await
            }
            _ => Err(StepError::new("Only merge and mirror steps generate SQL")),
        }
    };
    let script = writing.await;
    db.close().await;
    script.map_err(as_api_error)
}

/// A view with a target table's columns, for the architect to finish and then merge from.
pub async fn draft_staging_view(studio: &Studio, draft: DraftView) -> Result<String> {
    let mut db = Database::named(&studio.catalog()?, &draft.connection).await?.connect().await?;
    let text = write_view(db.as_mut(), &draft).await;
    db.close().await;
    text
}

async fn write_view(db: &mut dyn Connection, draft: &DraftView) -> Result<String> {
    let (dialect, target) = (db.dialect(), db.table(&draft.table).await?);
    let source = match &draft.from {
        Some(name) => Some(db.table(name).await?),
        None => None,
    };
    let columns = target.columns.iter().filter(|column| !column.computed).map(|column| {
        let value = match source.as_ref().and_then(|source| source.column(&column.name)) {
            Some(own) => format!("s.{}", dialect.quote(&own.name)),
            None if column.type_name.is_empty() => "null".to_owned(),
            None => format!("cast(null as {})", column.type_name),
        };
        format!("    {value} as {}", dialect.quote(&column.name))
    });
    let view = ObjectName::parse(&draft.view)?;
    let view = if dialect == Dialect::Sqlite { view.without_schema() } else { view };
    let from = source.as_ref().map(|source| format!("\nfrom {} s", source.name.quoted(dialect))).unwrap_or_default();
    Ok(format!("create view {} as\nselect\n{}{from};\n", view.quoted(dialect), columns.collect::<Vec<_>>().join(",\n")))
}
