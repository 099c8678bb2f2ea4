use dpf_db::{Dialect, Target, from_row, params};
use dpf_model::{ConnectionDefinition, Environment, Kind, name_key};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{ProcessId, Result, RunId, Studio, Timestamp, catalog::schema, definitions, tsql};

operations!(TsqlOperations {
    business_error_script(()) -> String;
    install_script(Install) -> String;
    catalog_format(()) -> u32;
    step_script(String) -> String;
    driver_script(String) -> String;
    save_script(SaveScript) -> ();
    tsql_facts(String) -> TsqlFacts;
    list_logged_errors(RunId) -> Vec<LoggedError>;
});

const SHOWN_ERRORS: u32 = 500;

#[derive(Debug, Deserialize, Type)]
pub struct Install {
    /// The format to upgrade from; 0 for a new catalog.
    pub from: u32,
    pub environment: Environment,
}

#[derive(Debug, Deserialize, Type)]
pub struct SaveScript {
    pub path: String,
    pub text: String,
}

/// What T-SQL needs to know to call the framework for a process.
#[derive(Debug, Serialize, Type)]
pub struct TsqlFacts {
    pub process_id: ProcessId,
    pub version: u32,
    /// In the order of their numbers.
    pub steps: Vec<String>,
    pub catalog_is_sql_server: bool,
    pub has_sql_server_connection: bool,
}

from_row! {
    /// A row that `spERROR_LOG` wrote.
    #[derive(Debug, Serialize, Type)]
    pub struct LoggedError {
        pub logged: Timestamp,
        pub step_number: Option<i32>,
        pub database: Option<String>,
        pub program: Option<String>,
        pub section: Option<String>,
        pub line: Option<i32>,
        pub number: Option<i32>,
        pub message: Option<String>,
        pub user: Option<String>,
    }
}

pub async fn business_error_script(studio: &Studio, (): ()) -> Result<String> {
    tsql::message_script(&mut *studio.db().await?).await
}

pub async fn install_script(_: &Studio, Install { from, environment }: Install) -> Result<String> {
    tsql::install_script(from, environment)
}

pub async fn catalog_format(_: &Studio, (): ()) -> Result<u32> {
    Ok(schema::VERSION)
}

/// The input is the new procedure's name.
pub async fn step_script(studio: &Studio, name: String) -> Result<String> {
    tsql::step_script(&name, studio.catalog()?.target())
}

pub async fn driver_script(studio: &Studio, process: String) -> Result<String> {
    tsql::driver::survey(&studio.catalog()?, &process).await?.script()
}

pub async fn save_script(_: &Studio, SaveScript { path, text }: SaveScript) -> Result<()> {
    tsql::save(path.as_ref(), &text)
}

pub async fn tsql_facts(studio: &Studio, process: String) -> Result<TsqlFacts> {
    let mut db = studio.db().await?;
    let definitions::Runnable { id, version, process } = definitions::runnable(&mut db, &process).await?;
    let of_steps = process.steps.iter().filter_map(|step| process.connection_of(step));
    let used: std::collections::HashSet<String> = of_steps.chain(process.connection.as_deref()).map(name_key).collect();
    let stored = definitions::list(&mut db, Kind::Connection).await?;
    let mut connections = stored.into_iter().filter_map(|own| ConnectionDefinition::try_from(own.definition).ok());
    Ok(TsqlFacts {
        process_id: id,
        version,
        steps: process.steps.iter().map(|step| step.name.clone()).collect(),
        catalog_is_sql_server: db.dialect() == Dialect::Mssql,
        has_sql_server_connection: connections
            .any(|own| used.contains(&name_key(&own.name)) && matches!(Target::parse(&own.url), Ok(Target::Mssql(_)))),
    })
}

pub async fn list_logged_errors(studio: &Studio, run: RunId) -> Result<Vec<LoggedError>> {
    let mut db = studio.db().await?;
    let sql = format!(
        "select Logged_At, Step_Num, Database_Name, Program, Section, Error_Line, Error_Number, Error_Message, User_Name
         from Error_Log where ProcessLog_ID = ? order by Error_Log_ID {}",
        db.dialect().page(0, SHOWN_ERRORS)
    );
    Ok(db.all(&sql, &params![run]).await?)
}
