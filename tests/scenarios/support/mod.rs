#![allow(dead_code, unused_imports, reason = "helpers for every scenario module")]

mod bridge;
mod database;
mod msdb;
mod program;
mod smtp;
mod world;

use std::time::{Duration, Instant};

pub use database::{Database, is_available, is_babelfish, password};
pub use dpf_db::Dialect::{self, Mssql, Postgres, Sqlite};
use libtest_mimic::Trial;
pub use msdb::Msdb;
pub use program::{Output, Running};
pub use serde_json::{Value, json};
pub use smtp::SmtpServer;
pub use world::World;

pub const ALL: &[Dialect] = &[Sqlite, Postgres, Mssql];
pub const SERVERS: &[Dialect] = &[Postgres, Mssql];
pub const SQLITE: &[Dialect] = &[Sqlite];
pub const POSTGRES: &[Dialect] = &[Postgres];
pub const MSSQL: &[Dialect] = &[Mssql];

pub type Scenario = (&'static str, &'static [Dialect], fn(&World));

/// Lists a module's scenarios, each with the databases that it runs on.
/// One whose name ends in `_slow` needs `DPF_TEST_SLOW`; one in `_needs_sql_server` is ignored on Babelfish.
macro_rules! scenarios {
    ($($dialects:ident: $name:ident),* $(,)?) => {
        pub const SCENARIOS: &[$crate::support::Scenario] = &[$((stringify!($name), $crate::support::$dialects, $name)),*];
    };
}

pub fn trials(module: &str, scenarios: &'static [Scenario]) -> Vec<Trial> {
    let trial = |name: &str, dialect: Dialect, scenario: fn(&World)| {
        let is_ignored = !database::is_available(dialect)
            || (name.ends_with("_slow") && std::env::var_os("DPF_TEST_SLOW").is_none())
            || (name.ends_with("_needs_sql_server") && database::is_babelfish());
        let run = move || {
            scenario(&World::new(dialect));
            Ok(())
        };
        Trial::test(format!("{module}::{name}::{dialect:?}").to_lowercase(), run).with_ignored_flag(is_ignored)
    };
    scenarios
        .iter()
        .flat_map(|(name, dialects, run)| dialects.iter().map(|dialect| trial(name, *dialect, *run)))
        .collect()
}

/// The limit only ends a test that would hang; it measures nothing.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(90), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[track_caller]
pub fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected `{part}` in:\n{text}");
}

/// "name:status" for each step of a run.
pub fn step_statuses(run: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    run["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| format!("{}:{}", text(&step["name"]), text(&step["status"])))
        .collect()
}

/// A `[[process]]` section on the warehouse, with further `settings`.
pub fn process(name: &str, settings: &str) -> String {
    format!("[[process]]\nname = '{name}'\nconnection = 'dw'\n{settings}\n")
}

pub fn step(name: &str, kind: &str, settings: &str) -> String {
    format!("[[process.step]]\nname = '{name}'\nkind = '{kind}'\n{settings}\n")
}

pub fn sql_step(name: &str, sql: &str, settings: &str) -> String {
    step(name, "sql", &format!("sql = {}\n{settings}", json!(sql)))
}

/// Leaves T-SQL where Microsoft's parser will check it.
pub fn keep_tsql(name: &str, text: &str) {
    if let Some(folder) = std::env::var_os("DPF_TEST_TSQL_DIR") {
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(std::path::Path::new(&folder).join(format!("{name}.sql")), text).unwrap();
    }
}
