use std::{
    cell::{OnceCell, RefCell},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use dpf_db::Dialect;
use serde_json::{Value, json};

use super::{Database, Output, Running, bridge::Bridge, password, program::built, wait_until};

/// An initialised production catalog with one connection, `dw`, both on the database under test.
pub struct World {
    pub dialect: Dialect,
    bridge: RefCell<Option<Bridge>>,
    pub catalog: Database,
    pub dw: Database,
    variables: RefCell<Vec<(String, String)>>,
    has_marks: OnceCell<()>,
    folder: tempfile::TempDir,
}

impl World {
    pub fn new(dialect: Dialect) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [catalog, dw] = ["catalog", "dw"].map(|role| Database::create(dialect, folder.path(), role));
        let world = Self {
            dialect,
            bridge: RefCell::default(),
            catalog,
            dw,
            variables: RefCell::default(),
            has_marks: OnceCell::new(),
            folder,
        };
        world.set_variable("DPF_HOME", &world.folder().join("home").to_string_lossy());
        world.set_variable("DPF_CATALOG", &world.catalog.url);
        world.set_variable("DPF_PASSWORD_CATALOG", &password(dialect));
        world.dpf(&["init", "--environment", "production"]).ok();
        world.register("dw", &world.dw);
        world
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn set_variable(&self, name: &str, value: &str) {
        self.variables.borrow_mut().push((name.to_owned(), value.to_owned()));
    }

    fn register(&self, name: &str, database: &Database) {
        self.set_variable(&dpf_model::password_variable(name), &password(database.dialect));
        self.apply(&format!("[[connection]]\nname = '{name}'\nurl = {}", json!(database.url)));
    }

    /// A further database, of any available kind, as the connection `name`.
    pub fn add_connection(&self, name: &str, dialect: Dialect) -> Database {
        let database = Database::create(dialect, self.folder(), name);
        self.register(name, &database);
        database
    }

    /// The one of these that is for the database under test.
    pub fn pick<T>(&self, sqlite: T, postgres: T, mssql: T) -> T {
        match self.dialect {
            Dialect::Sqlite => sqlite,
            Dialect::Postgres => postgres,
            Dialect::Mssql => mssql,
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(built(program));
        command
            .args(arguments)
            .current_dir(self.folder())
            .envs(self.variables.borrow().iter().cloned())
            .stdin(Stdio::null());
        command
    }

    pub fn spawn(&self, arguments: &[&str]) -> Running {
        Running::start(self.command("dpf", arguments))
    }

    pub fn dpf(&self, arguments: &[&str]) -> Output {
        self.spawn(arguments).finish()
    }

    pub fn try_apply(&self, toml: &str) -> Output {
        self.write("defs.toml", toml);
        self.dpf(&["apply", "defs.toml"])
    }

    #[track_caller]
    pub fn apply(&self, toml: &str) -> Output {
        self.try_apply(toml).ok()
    }

    /// `dpf run --json`, which must exit with `code`.
    #[track_caller]
    pub fn run(&self, arguments: &[&str], code: i32) -> Value {
        self.dpf(&[&["run", "--json"], arguments].concat()).exits(code).json()
    }

    pub fn show(&self, run: impl ToString) -> Value {
        self.dpf(&["show", "--json", &run.to_string()]).ok().json()
    }

    /// Calls an operation as the window does. From then on a window is open, until `close_window`.
    pub fn try_call(&self, operation: &str, input: Value) -> Result<Value, Value> {
        self.bridge
            .borrow_mut()
            .get_or_insert_with(|| Bridge::start(self.command("dpf-bridge", &[])))
            .call(operation, input)
    }

    #[track_caller]
    pub fn call(&self, operation: &str, input: Value) -> Value {
        self.try_call(operation, input).unwrap()
    }

    pub fn close_window(&self) {
        self.bridge.take();
    }

    /// A statement that leaves a row in the warehouse's `mark` table, which shows what ran and was kept.
    pub fn mark(&self, name: &str) -> String {
        self.has_marks.get_or_init(|| {
            self.dw.run(
                "create table mark (name varchar(40) not null); create table gate (n int); insert into gate values (0)",
            );
        });
        format!("insert into mark (name) values ('{name}')")
    }

    /// In name order.
    pub fn marks(&self) -> Vec<String> {
        self.dw.rows("select name from mark order by name")
    }

    /// A statement that waits while `close_gate`'s result lives.
    pub fn gate(&self) -> &'static str {
        self.mark("");
        "update gate set n = n + 1"
    }

    pub fn close_gate(&self) -> Database {
        self.dw.hold(self.gate())
    }

    /// A statement that stays silent for about this long. On SQLite it runs until it is stopped.
    pub fn sleep(&self, seconds: u32) -> String {
        match self.dialect {
            Dialect::Sqlite => {
                "with recursive n (i) as (select 1 union all select i + 1 from n) select count(*) from n".to_owned()
            }
            Dialect::Mssql if !super::database::is_babelfish() => {
                format!("waitfor delay '00:{:02}:{:02}'", seconds / 60, seconds % 60)
            }
            _ => format!("select count(*) from pg_sleep({seconds})"),
        }
    }

    /// Returns the run's number once this step of it has started.
    pub fn wait_for_step(&self, name: &str) -> String {
        let sql = format!(
            "select l.ProcessLog_ID from ProcessLog l join ProcessLog_Step s on s.ProcessLog_ID = l.ProcessLog_ID
             where l.Status = 'R' and s.Step_Name = '{name}'"
        );
        wait_until(&format!("step {name} starts"), || !self.catalog.rows(&sql).is_empty());
        self.catalog.value(&sql)
    }
}
