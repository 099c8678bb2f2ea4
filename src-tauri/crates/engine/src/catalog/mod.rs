//! The database that holds definitions and history.

mod handle;
pub mod schema;

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicI64, Ordering},
    },
    time::{Duration, Instant},
};

use chrono::{SubsecRound, TimeDelta, Utc};
use dpf_db::{Connection, Dialect, Target, params};
use dpf_model::Environment;
pub use handle::{Db, Handle, Table, inserts};

use crate::{
    ApiError, ErrorKind, Result, Timestamp,
    access::{self, Access, AccessRole, refusal},
    connections::Database,
};

const IDLE_CONNECTIONS: usize = 4;
/// A connection that has rested longer is tried before use: the server may have restarted.
const TRUSTED_REST: Duration = Duration::from_secs(1);
/// A smaller difference between our clock and the server's is only the network's delay.
const CLOCK_NOISE_MS: i64 = 250;

/// Cheap to clone; the clones share their connections.
#[derive(Clone)]
pub struct Catalog {
    pool: Arc<Pool>,
    key: Arc<str>,
}

struct Pool {
    database: Database,
    idle: Mutex<Vec<(Box<dyn Connection>, Instant)>>,
    clock_offset_ms: AtomicI64,
}

impl Catalog {
    /// `location` is a URL or a SQLite path. `password` is one that is being tried before it is stored.
    pub async fn open(location: &str, password: Option<String>) -> Result<Self> {
        let target = Self::target_of(location)?;
        if matches!(&target, Target::Sqlite(path) if !path.exists()) {
            return Err(not_initialised(&target));
        }
        let catalog = Self::at(target, password).await;
        let version = schema::installed_version(&mut *catalog.db().await?).await?;
        match version {
            0 => Err(not_initialised(catalog.target())),
            _ => schema::require_current(version).and(catalog.identified().await),
        }
    }

    /// Creates the catalog, or brings it up to date. An existing one keeps its own environment.
    pub async fn init(location: &str, password: Option<String>, environment: Environment) -> Result<Self> {
        let catalog = Self::at(Self::target_of(location)?, password).await;
        if let Some(folder) = catalog.folder() {
            std::fs::create_dir_all(&folder).map_err(|error| ApiError::file("create", &folder, &error))?;
        }
        schema::upgrade(&catalog, environment).await?;
        access::install(&catalog).await?;
        catalog.identified().await
    }

    pub fn target_of(location: &str) -> Result<Target> {
        Ok(match Target::parse_url_or_path(location)? {
            Target::Sqlite(path) => Target::Sqlite(std::path::absolute(&path).unwrap_or(path)),
            server => server,
        })
    }

    async fn at(target: Target, password: Option<String>) -> Self {
        let database = Database::locate("catalog", target, password).await;
        let pool = Pool { database, idle: Mutex::default(), clock_offset_ms: AtomicI64::new(0) };
        Self { pool: Arc::new(pool), key: Arc::from("") }
    }

    async fn identified(self) -> Result<Self> {
        let key: String = self.db().await?.one("select Catalog_Key from Catalog_Info", &[]).await?;
        Ok(Self { key: key.into(), ..self })
    }

    pub fn target(&self) -> &Target {
        &self.pool.database.endpoint.target
    }

    pub fn dialect(&self) -> Dialect {
        self.target().dialect()
    }

    /// Where a SQLite catalog's file is.
    pub fn folder(&self) -> Option<PathBuf> {
        match self.target() {
            Target::Sqlite(path) => path.parent().map(Into::into),
            _ => None,
        }
    }

    /// A GUID that no other catalog has.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// By the catalog's clock, which T-SQL and other machines use too.
    pub fn now(&self) -> Timestamp {
        let offset = TimeDelta::milliseconds(self.pool.clock_offset_ms.load(Ordering::Relaxed));
        Timestamp((Utc::now() + offset).trunc_subsecs(3))
    }

    pub async fn environment(&self) -> Result<Environment> {
        environment(&mut *self.db().await?).await
    }

    pub async fn set_environment(&self, environment: Environment) -> Result<()> {
        let mut db = self.begin_edit().await?;
        db.execute("update Catalog_Info set Environment = ?", &params![environment.code()]).await?;
        Ok(db.commit().await?)
    }

    /// A connection, which goes back to the pool when dropped.
    pub async fn db(&self) -> Result<Handle> {
        loop {
            let rested = self.pool.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
            let Some((mut connection, since)) = rested else { break };
            if since.elapsed() < TRUSTED_REST || self.read_clock(connection.as_mut()).await.is_ok() {
                return Ok(Handle::new(self.clone(), connection));
            }
        }
        let database = &self.pool.database;
        let mut connection =
            database.endpoint.connect_to_catalog().await.map_err(|e| database.with_password_advice(e))?;
        self.read_clock(connection.as_mut()).await?;
        Ok(Handle::new(self.clone(), connection))
    }

    /// A transaction; dropping it without `commit` undoes it.
    pub async fn begin(&self) -> Result<Handle> {
        let mut db = self.db().await?;
        db.begin().await?;
        Ok(db)
    }

    /// A transaction for a change that a person makes. Editors take turns, and open windows see the change.
    pub async fn begin_edit(&self) -> Result<Handle> {
        let mut db = self.begin().await?;
        match db.execute("update Change_Counter set Stamp = Stamp + 1", &[]).await {
            Ok(_) => Ok(db),
            // A viewer goes on without a turn: a dry run needs none, and the first write names the role that it needs.
            Err(error) if refusal::is_explained(&error) => {
                db.rollback().await?;
                if Access::of(&mut db).await?.roles != [AccessRole::Viewer] {
                    return Err(error.into());
                }
                db.begin().await?;
                Ok(db)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// A name for a lock that no one else has, or will have.
    pub fn new_lock_name(&self) -> String {
        format!("dpf:{}:{}", self.key, uuid::Uuid::new_v4().simple())
    }

    /// Whether the holder of this lock is still alive.
    pub async fn is_held(&self, lock: &str) -> Result<bool> {
        let mut db = self.db().await?;
        if db.try_lock(lock).await? {
            db.unlock(lock).await?;
            return Ok(false);
        }
        if self.dialect() == Dialect::Mssql {
            // Babelfish crashes on a connection's fifth refused lock.
            db.discard().await;
        }
        Ok(true)
    }

    /// Ends the idle connections politely, which lets SQLite fold its log into the file.
    pub async fn close(&self) {
        let idle = std::mem::take(&mut *self.pool.idle.lock().unwrap_or_else(PoisonError::into_inner));
        for (connection, _) in idle {
            connection.close().await;
        }
    }

    async fn read_clock(&self, connection: &mut dyn Connection) -> Result<()> {
        let asked = Utc::now();
        let server: Timestamp = connection.one(&format!("select {}", self.dialect().utc_now()), &[]).await?;
        let answered = Utc::now();
        let offset = (server.0 - server.0.clamp(asked, answered.max(asked))).num_milliseconds();
        self.pool.clock_offset_ms.store(if offset.abs() < CLOCK_NOISE_MS { 0 } else { offset }, Ordering::Relaxed);
        Ok(())
    }

    fn put_back(&self, connection: Box<dyn Connection>) {
        let mut idle = self.pool.idle.lock().unwrap_or_else(PoisonError::into_inner);
        if idle.len() < IDLE_CONNECTIONS {
            idle.push((connection, Instant::now()));
        }
    }
}

pub async fn environment(db: &mut Db) -> Result<Environment> {
    db.one::<String>("select Environment from Catalog_Info", &[]).await?.parse().map_err(ApiError::failed)
}

fn not_initialised(target: &Target) -> ApiError {
    let mut message = format!("There is no catalog in {}. Create it with `dpf init`", target.describe());
    if target.dialect() != Dialect::Sqlite {
        // A server hides tables from a login that has no rights on them.
        message += &format!(". If there is one, your login needs a role such as {}", AccessRole::Viewer);
    }
    ApiError::new(ErrorKind::NoCatalog, message)
}
