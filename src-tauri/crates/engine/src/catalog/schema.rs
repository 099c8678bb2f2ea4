//! Creates and upgrades a catalog, from the files under `sql`.

use dpf_db::{Dialect, Target, params, script::split};
use dpf_model::Environment;

use super::{Catalog, Db};
use crate::{ApiError, ErrorKind, Result, access, embedded};

/// The format that this program reads and writes: the last folder under `sql/migrations`.
pub const VERSION: u32 = 1;

pub const VERSION_TABLE: &str = "Catalog_Version";
const CREATE_VERSION_TABLE: &str =
    "create table Catalog_Version (Version int not null primary key, Applied_At {time} not null)";

/// 0 for a database that holds no catalog.
pub async fn installed_version(db: &mut Db) -> Result<u32> {
    if !db.has_table(VERSION_TABLE).await? {
        return Ok(0);
    }
    Ok(db.one::<Option<u32>>("select max(Version) from Catalog_Version", &[]).await?.unwrap_or(0))
}

pub(super) fn require_current(version: u32) -> Result<()> {
    let formats = format!("it has format {version}, and this program uses format {VERSION}");
    match version.cmp(&VERSION) {
        std::cmp::Ordering::Equal => Ok(()),
        std::cmp::Ordering::Greater => Err(ApiError::invalid(format!(
            "The catalog is newer than this program: {formats}. Install a newer DPF Studio"
        ))),
        std::cmp::Ordering::Less => {
            Err(ApiError::new(ErrorKind::NoCatalog, format!("The catalog needs an upgrade: {formats}. Run `dpf init`")))
        }
    }
}

/// The batches that bring a catalog from format `from` to `VERSION`. They belong in one transaction.
pub fn upgrade_batches(dialect: Dialect, from: u32, environment: Environment) -> Vec<String> {
    let mut batches = Vec::from_iter((from == 0).then(|| dialect.expand_types(CREATE_VERSION_TABLE)));
    let views = embedded::files("views", "sql");
    for version in from + 1..=VERSION {
        // First, so that of two upgraders one waits here and then fails.
        batches.push(format!(
            "insert into Catalog_Version (Version, Applied_At) values ({version}, {})",
            dialect.utc_now()
        ));
    }
    if from > 0 {
        batches.extend(views.iter().rev().map(|(name, _)| format!("drop view if exists {name}")));
    }
    for version in from + 1..=VERSION {
        let files = embedded::files(&format!("migrations/{version:03}"), "sql");
        let with_defaults =
            |ddl: &str| ddl.replace("{now}", dialect.utc_now()).replace("{login}", access::login_sql(dialect));
        batches.extend(files.into_iter().map(|(_, ddl)| dialect.expand_types(&with_defaults(ddl))));
    }
    if from == 0 {
        // One install script may be run on several servers, so there the server draws the key.
        let key = match dialect {
            Dialect::Mssql => "lower(cast(newid() as varchar(36)))".to_owned(),
            Dialect::Postgres | Dialect::Sqlite => format!("'{}'", uuid::Uuid::new_v4()),
        };
        batches.push(format!("insert into Catalog_Info (Catalog_Key, Environment) values ({key}, '{environment}')"));
    }
    batches.extend(views.iter().map(|(_, view)| dialect.expand_types(view)));
    if dialect == Dialect::Mssql {
        for (name, procedure) in embedded::files("mssql/procedures", "sql") {
            // Altered in place, so that it keeps what a DBA granted on it.
            batches.push(format!(
                "if object_id(N'dbo.{name}', N'P') is null exec (N'create procedure dbo.{name} as return 0')"
            ));
            batches.push(procedure.to_owned());
        }
    }
    let own_folder = if dialect == Dialect::Mssql { "mssql" } else { "postgres" };
    for (_, script) in embedded::files(own_folder, "sql").into_iter().filter(|_| dialect != Dialect::Sqlite) {
        batches.extend(split(script, dialect).iter().map(|batch| batch.text.to_owned()));
    }
    batches
}

pub(super) async fn upgrade(catalog: &Catalog, environment: Environment) -> Result<()> {
    let from = installed_version(&mut *catalog.db().await?).await?;
    if from >= VERSION {
        return require_current(from);
    }
    let batches = upgrade_batches(catalog.dialect(), from, environment);
    let Err(error) = migrate(catalog, from, &batches).await else { return Ok(()) };
    // Someone else may have done the same work at the same moment.
    if installed_version(&mut *catalog.db().await?).await? == VERSION {
        return Ok(());
    }
    Err(ApiError { message: format!("The catalog could not be set up, and nothing was changed: {error}"), ..error })
}

/// All or nothing. A server has backups of its own; a SQLite catalog is first copied beside itself.
async fn migrate(catalog: &Catalog, from: u32, batches: &[String]) -> Result<()> {
    if let (Target::Sqlite(path), 1..) = (catalog.target(), from) {
        let backup = format!("{}.format-{from}.{}.bak", path.display(), catalog.now().0.format("%Y%m%d-%H%M%S%.3f"));
        catalog.db().await?.execute("vacuum into ?", &params![backup]).await?;
    }
    let mut db = catalog.begin().await?;
    for batch in batches {
        db.batch(batch).await?;
    }
    Ok(db.commit().await?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_upgrade_is_backed_up_first_and_is_all_or_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let location = folder.path().join("catalog.db").display().to_string();
        let catalog = Catalog::init(&location, None, Environment::Uat).await.unwrap();
        let has_later_table = async |catalog: &Catalog| catalog.db().await.unwrap().has_table("Later").await.unwrap();
        let batches = ["create table Later (n int)", "select * from Nowhere"].map(str::to_owned);

        assert!(migrate(&catalog, VERSION, &batches).await.unwrap_err().message.contains("Nowhere"));
        assert!(!has_later_table(&catalog).await);
        tokio::time::sleep(std::time::Duration::from_millis(2)).await;
        migrate(&catalog, VERSION, &batches[..1]).await.unwrap();
        assert!(has_later_table(&catalog).await);

        let files = std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path().display().to_string());
        let backups: Vec<String> = files.filter(|path| path.ends_with(".bak")).collect();
        assert_eq!(backups.len(), 2);
        for backup in backups {
            let copy = Catalog::open(&backup, None).await.unwrap();
            assert_eq!((copy.key(), has_later_table(&copy).await), (catalog.key(), false));
        }
    }
}
