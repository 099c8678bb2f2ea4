use dpf_db::{Dialect, Target};
use dpf_model::Environment;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    ApiError, Result, Studio,
    catalog::{Catalog, schema},
    connections::Database,
    demo, home, mail,
    secrets::{self, PasswordSource},
};

operations!(CatalogOperations {
    startup(()) -> Startup;
    open_catalog(OpenCatalog) -> CatalogInfo;
    open_demo(()) -> CatalogInfo;
    test_catalog(CatalogAddress) -> CatalogTest;
    forget_catalog(String) -> ();
    set_environment(Environment) -> ();
    pulse(()) -> Pulse;
});

#[derive(Debug, Serialize, Type)]
pub struct CatalogInfo {
    pub location: String,
    /// Short, for the header.
    pub name: String,
    pub dialect: Dialect,
    pub environment: Environment,
    pub is_demo: bool,
    pub password: Option<PasswordSource>,
}

#[derive(Debug, Serialize, Type)]
pub struct Startup {
    pub current: Option<CatalogInfo>,
    /// Why the catalog that was open last time, the first of `known`, would not open.
    pub error: Option<ApiError>,
    pub known: Vec<String>,
    pub default_location: String,
    pub user: String,
    pub version: String,
}

#[derive(Deserialize, Type)]
pub struct CatalogAddress {
    /// A URL or a SQLite path.
    pub location: String,
    /// `None` uses the stored one.
    pub password: Option<String>,
}

#[derive(Deserialize, Type)]
pub struct OpenCatalog {
    pub address: CatalogAddress,
    /// Creates a catalog with this environment if there is none, and upgrades an old one.
    pub create: Option<Environment>,
}

#[derive(Debug, Serialize, Type)]
pub struct CatalogTest {
    /// `None` for a SQLite file that does not exist yet.
    pub server: Option<String>,
    /// `None` when the database holds no catalog yet.
    pub environment: Option<Environment>,
}

#[derive(Debug, Serialize, Type)]
pub struct Pulse {
    /// Changes whenever anything in the catalog does.
    pub stamp: String,
}

pub async fn info(studio: &Studio) -> Result<CatalogInfo> {
    let catalog = studio.catalog()?;
    let is_demo = catalog.db().await?.one("select Is_Demo from Catalog_Info", &[]).await?;
    let password = match catalog.target().account() {
        Some(account) => secrets::find("catalog", &account).await.map(|(_, source)| source),
        None => None,
    };
    let name = match catalog.target() {
        _ if is_demo => "Demo".to_owned(),
        Target::Sqlite(path) => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        server => server.describe(),
    };
    let (location, environment) = (studio.location().unwrap_or_default(), catalog.environment().await?);
    Ok(CatalogInfo { location, name, dialect: catalog.dialect(), environment, is_demo, password })
}

/// Opens `DPF_CATALOG`, or the catalog of last time, or the command's default one, if none is open yet.
pub async fn startup(studio: &Studio, (): ()) -> Result<Startup> {
    let (mut known, default_location) = (studio.home.settings()?.catalogs, studio.home.default_catalog());
    if let Ok(chosen) = std::env::var("DPF_CATALOG") {
        Catalog::target_of(&chosen)?;
        known.retain(|location| *location != chosen);
        known.insert(0, chosen);
    }
    if std::path::Path::new(&default_location).exists() && !known.contains(&default_location) {
        known.push(default_location.clone());
    }
    let mut error = None;
    if let Some(location) = known.first().filter(|_| studio.location().is_none()) {
        error = Catalog::open(location, None).await.map(|catalog| studio.switch_to(catalog, location)).err();
    }
    let current = if studio.location().is_some() { Some(info(studio).await?) } else { None };
    Ok(Startup {
        current,
        error,
        known,
        default_location,
        user: home::user_name(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
    })
}

pub async fn open_catalog(studio: &Studio, OpenCatalog { address, create }: OpenCatalog) -> Result<CatalogInfo> {
    let CatalogAddress { location, password } = address;
    let location = location.trim();
    Catalog::target_of(location).map_err(|error| error.at("location"))?;
    let catalog = match create {
        Some(environment) => Catalog::init(location, password.clone(), environment).await?,
        None => Catalog::open(location, password.clone()).await?,
    };
    if let (Some(password), Some(account)) = (password, catalog.target().account()) {
        secrets::store(&account, &password).await;
    }
    adopt(studio, catalog, location).await
}

/// The demo has a catalog of its own, made on first use.
pub async fn open_demo(studio: &Studio, (): ()) -> Result<CatalogInfo> {
    let location = studio.home.demo_catalog();
    let catalog = Catalog::init(&location, None, Environment::Development).await?;
    install_demo(studio, &catalog).await?;
    adopt(studio, catalog, &location).await
}

pub async fn install_demo(studio: &Studio, catalog: &Catalog) -> Result<()> {
    demo::install(catalog, &studio.home).await
}

async fn adopt(studio: &Studio, catalog: Catalog, location: &str) -> Result<CatalogInfo> {
    studio.home.change_settings(|settings| {
        settings.catalogs.retain(|known| known != location);
        settings.catalogs.insert(0, location.to_owned());
    })?;
    studio.switch_to(catalog, location);
    info(studio).await
}

pub async fn test_catalog(_: &Studio, CatalogAddress { location, password }: CatalogAddress) -> Result<CatalogTest> {
    let target = Catalog::target_of(location.trim()).map_err(|error| error.at("location"))?;
    if matches!(&target, Target::Sqlite(path) if !path.exists()) {
        return Ok(CatalogTest { server: None, environment: None });
    }
    let mut db = Database::locate("catalog", target, password.clone()).await.connect().await?;
    let server = Some(db.server_version().await?);
    let has_catalog = db.table(schema::VERSION_TABLE).await.is_ok();
    db.close().await;
    let environment =
        if has_catalog { Some(Catalog::open(location.trim(), password).await?.environment().await?) } else { None };
    Ok(CatalogTest { server, environment })
}

/// Takes it off the list. The database stays as it is.
pub async fn forget_catalog(studio: &Studio, location: String) -> Result<()> {
    studio.home.change_settings(|settings| settings.catalogs.retain(|known| *known != location))
}

pub async fn set_environment(studio: &Studio, environment: Environment) -> Result<()> {
    studio.catalog()?.set_environment(environment).await
}

pub async fn pulse(studio: &Studio, (): ()) -> Result<Pulse> {
    let Ok(catalog) = studio.catalog() else { return Ok(Pulse { stamp: String::new() }) };
    let sql = "select (select Stamp from Change_Counter), (select max(ProcessLog_ID) from ProcessLog),
                      (select max(ProcessLog_Step_ID) from ProcessLog_Step),
                      (select max(ProcessLog_Message_ID) from ProcessLog_Message),
                      (select max(ProcessDataErrorLog_ID) from ProcessDataErrorLog),
                      (select count(*) + count(Cancelled_By) + count(Ended_At) from ProcessLog where Holds_Process = 1)";
    type Number = Option<i64>;
    let mut db = catalog.db().await?;
    let numbers: (Number, Number, Number, Number, Number, Number) = db.one(sql, &[]).await?;
    Ok(Pulse { stamp: format!("{} {numbers:?} {}", catalog.key(), mail::stamp(&mut db).await?) })
}
