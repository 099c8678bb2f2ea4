use crate::support::*;

scenarios! {
    ALL: init_again_changes_nothing,
    ALL: a_newer_catalog_is_refused,
    SQLITE: a_stored_catalog_of_the_first_format_opens_whole,
    ALL: several_can_create_one_catalog_at_once,
    ALL: any_catalog_works_with_any_connection,
    ALL: the_demo_really_runs,
    SQLITE: a_missing_or_damaged_catalog_says_what_to_do,
    SQLITE: completions_know_the_commands,
    SERVERS: no_password_reaches_the_catalog_or_any_output,
    SERVERS: an_unverified_certificate_is_refused_by_default,
}

fn init_again_changes_nothing(w: &World) {
    w.apply(&process("p", ""));
    assert_eq!(w.dpf(&["init", "--json"]).ok().json()["environment"], "production");
    assert_eq!(w.catalog.rows("select Name from Process"), ["p"]);
}

fn a_newer_catalog_is_refused(w: &World) {
    w.catalog.run("update Catalog_Version set Version = Version + 100");
    w.dpf(&["history"]).exits(2).says("newer than this program");
    w.dpf(&["init"]).exits(2).says("newer than this program");
}

/// The stored file never changes. A change to the tables needs a new folder in `sql/migrations`.
fn a_stored_catalog_of_the_first_format_opens_whole(w: &World) {
    let stored = Database::create(Sqlite, w.folder(), "stored");
    stored.run(include_str!("../stored/format-1.sql"));
    w.set_variable("DPF_CATALOG", &stored.url);
    w.dpf(&["init"]).ok();

    let columns = "select t.name, c.name, c.type, c.[notnull] from sqlite_schema t left join pragma_table_info(t.name) c order by 1, 2";
    assert_eq!(stored.rows(columns), w.catalog.rows(columns));
    assert_contains(w.apply(include_str!("../stored/format-1.toml")).stdout, "No changes");
    let history = w.dpf(&["history", "totals", "--json"]).ok().json();
    assert_eq!([&history[0]["status"], &history[1]["status"]], ["failed", "success"]);
    assert_eq!(step_statuses(&w.show(&history[0]["run"])), ["build:success", "divide:failed"]);
    assert_eq!(w.dpf(&["mail", "list", "--json"]).ok().json()[0]["status"], "held");
}

fn several_can_create_one_catalog_at_once(w: &World) {
    let fresh = Database::create(w.dialect, w.folder(), "fresh");
    let starters: Vec<_> = (0..3).map(|_| w.spawn(&["init", "--catalog", &fresh.url])).collect();
    starters.into_iter().for_each(|starter| drop(starter.finish().ok()));
    assert_eq!(fresh.value("select count(*) from Catalog_Info"), "1");
}

fn any_catalog_works_with_any_connection(w: &World) {
    for dialect in ALL.iter().filter(|dialect| is_available(**dialect)) {
        let name = format!("{dialect:?}").to_lowercase();
        let other = w.add_connection(&name, *dialect);
        w.apply(&(process("p", "") + &sql_step("s", "create table made (n int)", &format!("connection = '{name}'"))));
        w.run(&["p"], 0);
        assert_eq!(other.value("select count(*) from made"), "0");
    }
}

fn the_demo_really_runs(w: &World) {
    w.dpf(&["init", "--demo"]).exits(2).says("empty catalog");
    let demo = Database::create(w.dialect, w.folder(), "demo");
    w.set_variable("DPF_CATALOG", &demo.url);
    w.dpf(&["init", "--demo"]).ok();
    assert_eq!(w.run(&["nightly"], 0)["status"], "warning");
    assert_eq!(w.run(&["exchange_rates", "--set", "rate=1.08"], 0)["status"], "success");
    assert_eq!(w.run(&["till_mart"], 0)["steps"][4]["status"], "success");
    assert_contains(w.dpf(&["test", "--all"]).ok().stdout, "3 passed");
    let history = w.dpf(&["history", "raw_load", "--json"]).json();
    assert_eq!((&history[0]["origin"], &history[49]["origin"]), (&json!("process"), &json!("sample")));
}

fn a_missing_or_damaged_catalog_says_what_to_do(w: &World) {
    w.dpf(&["history", "--catalog", "typo.db"]).exits(2).says("dpf init");
    assert!(!w.folder().join("typo.db").exists());
    w.write("damaged.db", "x".repeat(5000));
    w.dpf(&["history", "--catalog", "damaged.db"]).exits(1).says("Restore it from a backup");
}

fn completions_know_the_commands(w: &World) {
    assert_contains(w.dpf(&["completions", "bash"]).ok().stdout, "--resume");
}

fn no_password_reaches_the_catalog_or_any_output(w: &World) {
    let secret = password(w.dialect);
    let refused = w.try_apply(&format!("[[connection]]\nname = 'x'\nurl = 'postgres://etl:{secret}@db/dw'")).exits(2);
    w.apply(&(process("p", "") + &sql_step("s", "select * from nowhere", "")));
    let mut texts = vec![refused.says("must not hold a password").stderr];
    for arguments in [&["run", "p"][..], &["export"], &["show", "1", "--json"], &["--help"]] {
        let output = w.dpf(arguments);
        texts.extend([output.stdout, output.stderr]);
    }
    for table in w.catalog.with(async |db| db.tables().await).unwrap() {
        texts.extend(w.catalog.rows(&format!("select * from {}", table.quoted(w.dialect))));
    }
    assert!(texts.len() > 15 && texts.iter().all(|text| !text.contains(&secret)));
}

fn an_unverified_certificate_is_refused_by_default(w: &World) {
    let (bare, options) = w.catalog.url.split_once('?').unwrap_or((&w.catalog.url, ""));
    let output = w.dpf(&["history", "--catalog", bare]);
    match options {
        "" => drop(output.ok()),
        _ => drop(output.exits(1).says(w.pick("", "sslmode", "trust_server_certificate"))),
    }
}
