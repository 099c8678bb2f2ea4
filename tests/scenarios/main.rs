//! One suite for every database. Each scenario drives the built `dpf` against a catalog and a warehouse of its own.
//! PostgreSQL and SQL Server need `DPF_TEST_POSTGRES` and `DPF_TEST_SQLSERVER`; without them their tests are ignored.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

#[macro_use]
mod support;

use libtest_mimic::Arguments;

macro_rules! suites {
    ($($module:ident),* $(,)?) => {
        fn trials() -> Vec<libtest_mimic::Trial> {
            [$(support::trials(stringify!($module), $module::SCENARIOS)),*].into_iter().flatten().collect()
        }
    };
}

mod agent_import;
mod audit;
mod bench;
mod business_errors;
mod catalog;
mod command_steps;
mod definitions;
mod drivers;
mod file_crashes;
mod file_formats;
mod file_loads;
mod flow;
mod health;
mod history;
mod labkey_import;
mod mail;
mod mail_delivery;
mod merges;
mod mirrors;
mod procedures;
mod promotion;
mod recipients;
mod report_files;
mod reports;
mod resume;
mod roles;
mod runs;
mod scheduler;
mod schedules;
mod stopping;
mod tsql;
mod tsql_templates;

suites!(
    agent_import,
    audit,
    bench,
    business_errors,
    catalog,
    command_steps,
    definitions,
    drivers,
    file_crashes,
    file_formats,
    file_loads,
    flow,
    health,
    history,
    labkey_import,
    mail,
    mail_delivery,
    merges,
    mirrors,
    procedures,
    promotion,
    recipients,
    report_files,
    reports,
    resume,
    roles,
    runs,
    scheduler,
    schedules,
    stopping,
    tsql,
    tsql_templates
);

fn main() {
    let mut arguments = Arguments::from_args();
    // Most of a scenario's time is spent waiting.
    arguments.test_threads.get_or_insert(4);
    libtest_mimic::run(&arguments, trials()).exit();
}
