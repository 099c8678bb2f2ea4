use dpf_db::{Dialect, Target};
use dpf_model::Environment;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use specta::Type;
use tokio::sync::Mutex;

use crate::{
    ApiError, Result, Studio,
    access::Access,
    catalog::{Catalog, schema},
    connections::Database,
    demo,
    home::{self, Home},
    mail,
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
    pub access: Access,
}

#[derive(Debug, Serialize, Type)]
pub struct KnownCatalog {
    pub location: String,
    pub name: String,
    pub dialect: Dialect,
    pub is_demo: bool,
    /// `DPF_CATALOG` or the command's default: it is always on the list.
    pub is_pinned: bool,
}

#[derive(Debug, Serialize, Type)]
pub struct Startup {
    pub current: Option<CatalogInfo>,
    /// Why the catalog that was open last time would not open, and where it is.
    pub error: Option<ApiError>,
    pub failed_location: Option<String>,
    /// The latest first.
    pub known: Vec<KnownCatalog>,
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

fn short_name(target: &Target, is_demo: bool) -> String {
    match target {
        _ if is_demo => "Demo".to_owned(),
        Target::Sqlite(path) => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        server => server.describe(),
    }
}

/// The form in which a location is listed: a file by its whole path, which means the same from any folder.
fn settled(location: &str) -> Result<String> {
    Ok(match Catalog::target_of(location.trim())? {
        Target::Sqlite(path) => path.to_string_lossy().into_owned(),
        _ => location.trim().to_owned(),
    })
}

fn known_catalogs(home: &Home, chosen: Option<String>) -> Result<Vec<KnownCatalog>> {
    let default = Some(home.default_catalog()).filter(|path| std::path::Path::new(path).exists());
    let listed = chosen.iter().cloned().chain(home.settings()?.catalogs).chain(default.clone());
    let known = listed.collect::<IndexSet<_>>().into_iter().filter_map(|location| {
        let (target, is_demo) = (Catalog::target_of(&location).ok()?, location == home.demo_catalog());
        let is_pinned = chosen.iter().chain(&default).any(|pinned| *pinned == location);
        Some(KnownCatalog {
            name: short_name(&target, is_demo),
            dialect: target.dialect(),
            is_demo,
            is_pinned,
            location,
        })
    });
    Ok(known.collect())
}

pub async fn info(studio: &Studio) -> Result<CatalogInfo> {
    let catalog = studio.catalog()?;
    let is_demo = catalog.db().await?.one("select Is_Demo from Catalog_Info", &[]).await?;
    let password = match catalog.target().account() {
        Some(account) => secrets::source("catalog", &account).await,
        None => None,
    };
    let name = short_name(catalog.target(), is_demo);
    let (location, environment) = (studio.location().unwrap_or_default(), catalog.environment().await?);
    let access = Access::of(&mut *catalog.db().await?).await?;
    Ok(CatalogInfo { location, name, dialect: catalog.dialect(), environment, is_demo, password, access })
}

/// Opens `DPF_CATALOG`, or the catalog of last time, or the command's default one, if none is open yet.
pub async fn startup(studio: &Studio, (): ()) -> Result<Startup> {
    // The window asks at every refresh. Trying again each time would hang it on a dead server, or lock out a login.
    static FAILURE: Mutex<Option<(String, ApiError)>> = Mutex::const_new(None);

    let variable = std::env::var("DPF_CATALOG").ok().filter(|location| !location.is_empty());
    let chosen = variable.map(|location| settled(&location)).transpose();
    let known = known_catalogs(&studio.home, chosen.clone().unwrap_or_default())?;
    let mut failure = FAILURE.lock().await;
    // With a DPF_CATALOG that cannot be read, no other catalog is opened in its place.
    if let (Some(first), None, None, Ok(_)) = (known.first(), studio.location(), &*failure, &chosen) {
        match Catalog::open(&first.location, None).await {
            Ok(catalog) => studio.switch_to(catalog, &first.location),
            Err(error) => *failure = Some((first.location.clone(), error)),
        }
    }
    let failed = failure.clone().filter(|(location, _)| known.iter().any(|known| known.location == *location));
    drop(failure);
    let current = if studio.location().is_some() { Some(info(studio).await?) } else { None };
    let (failed_location, error) = failed.filter(|_| current.is_none()).unzip();
    Ok(Startup {
        current,
        error: error.or(chosen.err().map(|error| ApiError::invalid(format!("DPF_CATALOG cannot be used. {error}")))),
        failed_location,
        known,
        default_location: studio.home.default_catalog(),
        user: home::user_name(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
    })
}

pub async fn open_catalog(studio: &Studio, OpenCatalog { address, create }: OpenCatalog) -> Result<CatalogInfo> {
    let CatalogAddress { location, password } = address;
    let location = &settled(&location).map_err(|error| error.at("location"))?;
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
    if !has_catalog {
        return Ok(CatalogTest { server, environment: None });
    }
    let catalog = Catalog::open(location.trim(), password).await?;
    let environment = Some(catalog.environment().await?);
    catalog.close().await;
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
