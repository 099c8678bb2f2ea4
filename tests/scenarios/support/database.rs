use std::{
    cell::RefCell,
    env,
    path::Path,
    sync::{LazyLock, Mutex},
};

use dpf_db::{
    Connection, Dialect, Endpoint, Target,
    script::{Collect, ResultSet},
};
use tokio::runtime::Runtime;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

fn variable(dialect: Dialect) -> &'static str {
    if dialect == Dialect::Mssql { "DPF_TEST_SQLSERVER" } else { "DPF_TEST_POSTGRES" }
}

pub fn is_available(dialect: Dialect) -> bool {
    dialect == Dialect::Sqlite || env::var(variable(dialect)).is_ok_and(|url| !url.is_empty())
}

/// A server that trusts us ignores it, which lets tests look for it in places where it must not be.
pub fn password(dialect: Dialect) -> String {
    env::var(format!("{}_PASSWORD", variable(dialect))).unwrap_or_else(|_| "correct-horse-battery".to_owned())
}

pub fn is_babelfish() -> bool {
    static FOUND: LazyLock<bool> = LazyLock::new(|| {
        is_available(Dialect::Mssql) && Database::server(Dialect::Mssql).value("select @@version").contains("Babelfish")
    });
    *FOUND
}

/// A database that a test reads and writes directly.
pub struct Database {
    pub dialect: Dialect,
    pub url: String,
    pub name: String,
    password: String,
    is_owned: bool,
    connection: RefCell<Option<Box<dyn Connection>>>,
}

impl Database {
    pub fn at(url: &str, password: &str) -> Self {
        let target = Target::parse(url).unwrap();
        let (dialect, name) = (target.dialect(), target.database_name());
        Self {
            dialect,
            url: url.to_owned(),
            name,
            password: password.to_owned(),
            is_owned: false,
            connection: RefCell::default(),
        }
    }

    pub fn server(dialect: Dialect) -> Self {
        Self::at(&env::var(variable(dialect)).unwrap(), &password(dialect))
    }

    /// An empty database that is dropped with this value.
    pub fn create(dialect: Dialect, folder: &Path, role: &str) -> Self {
        if dialect == Dialect::Sqlite {
            return Self::at(&format!("sqlite:{}", folder.join(format!("{role}.db")).display()), "");
        }
        let server = Self::server(dialect);
        let name = format!("dpf_{role}_{:08x}", fastrand::u32(..));
        server.administer(&format!("create database {name}")).unwrap();
        let mut url = url::Url::parse(&server.url).unwrap();
        url.set_path(&name);
        let mut database = Self::at(url.as_str(), &password(dialect));
        database.is_owned = true;
        database
    }

    /// Babelfish refuses some of these when two happen at once.
    fn administer(&self, sql: &str) -> Result<(), String> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        if (0..4).any(|_| self.try_run(sql).is_ok()) { Ok(()) } else { self.try_run(sql).map(drop) }
    }

    /// A second session on the same database.
    pub fn another(&self) -> Self {
        Self::at(&self.url, &self.password)
    }

    pub fn endpoint(&self) -> Endpoint {
        Endpoint { target: Target::parse(&self.url).unwrap(), password: Some(self.password.clone()) }
    }

    pub fn with<T>(&self, work: impl AsyncFnOnce(&mut dyn Connection) -> T) -> T {
        let mut slot = self.connection.borrow_mut();
        let connection = slot.get_or_insert_with(|| RUNTIME.block_on(self.endpoint().connect()).unwrap());
        RUNTIME.block_on(work(connection.as_mut()))
    }

    pub fn try_run(&self, sql: &str) -> Result<Vec<ResultSet>, String> {
        let mut results = Collect::default();
        self.with(async |db| db.run_script(sql, &[], &mut results).await).map_err(|error| error.to_string())?;
        Ok(results.0)
    }

    #[track_caller]
    pub fn run(&self, sql: &str) {
        self.rows(sql);
    }

    /// Each row as its cells joined by `|`.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        let results = self.try_run(sql).unwrap_or_else(|error| panic!("{error}\nin: {sql}"));
        let rows = results.into_iter().flat_map(|result| result.rows);
        rows.map(|row| row.iter().map(ToString::to_string).collect::<Vec<_>>().join("|")).collect()
    }

    #[track_caller]
    pub fn value(&self, sql: &str) -> String {
        self.rows(sql).pop().unwrap_or_default()
    }

    /// Runs `sql` in a transaction that holds its locks until the returned session is dropped.
    pub fn hold(&self, sql: &str) -> Self {
        let holder = self.another();
        holder.with(async |db| db.begin_step().await).unwrap();
        holder.run(sql);
        holder
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            RUNTIME.block_on(connection.close());
        }
        if self.is_owned {
            let force = if self.dialect == Dialect::Postgres { " with (force)" } else { "" };
            let _ = Self::server(self.dialect).administer(&format!("drop database {}{force}", self.name));
        }
    }
}
