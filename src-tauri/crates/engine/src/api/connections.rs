use dpf_db::{Dialect, Procedure, Table, Target, ado};
use dpf_model::{ConnectionDefinition, Definition, Kind, password_variable};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    ApiError, Result, Studio,
    connections::Database,
    definitions,
    secrets::{self, PasswordSource},
    steps::is_special_parameter,
};

operations!(ConnectionOperations {
    list_connections(()) -> Vec<ConnectionInfo>;
    test_connection(TryConnection) -> String;
    store_password(StorePassword) -> PasswordSource;
    forget_password(String) -> ();
    convert_connection_string(String) -> ConvertedConnection;
    list_tables(String) -> Vec<String>;
    describe_table(DatabaseObject) -> Table;
    list_procedures(String) -> Vec<String>;
    describe_procedure(DatabaseObject) -> ProcedureInfo;
});

#[derive(Debug, Serialize, Type)]
pub struct ConnectionInfo {
    pub connection: ConnectionDefinition,
    pub version: u32,
    pub dialect: Dialect,
    /// Where its password would come from, if there is one.
    pub password: Option<PasswordSource>,
    pub password_variable: String,
}

#[derive(Deserialize, Type)]
pub struct TryConnection {
    pub connection: ConnectionDefinition,
    /// `None` uses the stored one.
    pub password: Option<String>,
}

#[derive(Deserialize, Type)]
pub struct StorePassword {
    pub url: String,
    pub password: String,
}

#[derive(Serialize, Type)]
pub struct ConvertedConnection {
    pub url: String,
    /// The string's own password, for `store_password`.
    pub password: Option<String>,
    /// Keys that have no meaning here.
    pub ignored: Vec<String>,
}

#[derive(Debug, Deserialize, Type)]
pub struct DatabaseObject {
    pub connection: String,
    pub name: String,
}

#[derive(Debug, Serialize, Type)]
pub struct ProcedureInfo {
    pub procedure: Procedure,
    /// The parameters that a step fills or reads by itself.
    pub special: Vec<String>,
}

pub async fn list_connections(studio: &Studio, (): ()) -> Result<Vec<ConnectionInfo>> {
    let mut found = Vec::new();
    for stored in definitions::list(&mut *studio.db().await?, Kind::Connection).await? {
        let Definition::Connection(connection) = stored.definition else { continue };
        let target = Target::parse(&connection.url)?;
        let password = match target.account() {
            Some(account) => secrets::source(&connection.name, &account).await,
            None => None,
        };
        let password_variable = password_variable(&connection.name);
        found.push(ConnectionInfo {
            connection,
            version: stored.version,
            dialect: target.dialect(),
            password,
            password_variable,
        });
    }
    Ok(found)
}

fn target_of(url: &str) -> Result<Target> {
    Target::parse(url.trim()).map_err(|error| ApiError::from(error).at("url"))
}

/// Returns the server's name and version.
pub async fn test_connection(_: &Studio, TryConnection { connection, password }: TryConnection) -> Result<String> {
    let target = target_of(&connection.url)?;
    if matches!(&target, Target::Sqlite(path) if !path.exists() && path.parent().is_some_and(std::path::Path::is_dir)) {
        return Ok("SQLite; the file will be created on first use".to_owned());
    }
    let mut db = Database::locate(&connection.name, target, password).await.connect().await?;
    let version = db.server_version().await;
    db.close().await;
    Ok(version?)
}

fn account_of(url: &str) -> Result<String> {
    target_of(url)?.account().ok_or_else(|| ApiError::invalid("SQLite has no passwords"))
}

/// Keeps it in the keychain for this URL's server and user.
pub async fn store_password(_: &Studio, StorePassword { url, password }: StorePassword) -> Result<PasswordSource> {
    Ok(secrets::store(&account_of(&url)?, &password).await)
}

pub async fn forget_password(_: &Studio, url: String) -> Result<()> {
    secrets::forget(&account_of(&url)?).await
}

/// Reads an ADO.NET connection string. It stores nothing: a mistaken paste must not replace a working password.
pub async fn convert_connection_string(_: &Studio, text: String) -> Result<ConvertedConnection> {
    let ado::Converted { url, password, ignored } = ado::convert(&text)?;
    Ok(ConvertedConnection { url, password, ignored })
}

/// Opens the named connection for one question.
macro_rules! ask {
    ($studio:ident, $connection:expr, $method:ident($($argument:expr),*)) => {{
        let mut db = Database::named(&$studio.catalog()?, $connection).await?.connect().await?;
        let answer = db.$method($($argument),*).await;
        db.close().await;
        answer?
    }};
}

pub async fn list_tables(studio: &Studio, connection: String) -> Result<Vec<String>> {
    Ok(ask!(studio, &connection, tables()).iter().map(ToString::to_string).collect())
}

pub async fn describe_table(studio: &Studio, object: DatabaseObject) -> Result<Table> {
    Ok(ask!(studio, &object.connection, table(&object.name)))
}

pub async fn list_procedures(studio: &Studio, connection: String) -> Result<Vec<String>> {
    Ok(ask!(studio, &connection, procedures()).iter().map(ToString::to_string).collect())
}

pub async fn describe_procedure(studio: &Studio, object: DatabaseObject) -> Result<ProcedureInfo> {
    let procedure = ask!(studio, &object.connection, procedure(&object.name));
    let names = procedure.parameters.iter().map(|parameter| parameter.name.clone());
    Ok(ProcedureInfo { special: names.filter(|name| is_special_parameter(name)).collect(), procedure })
}
