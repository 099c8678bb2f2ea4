//! File steps: modes, bad rows, the archive and the ledger.

use std::{
    fs::File,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use crate::support::*;

scenarios! {
    ALL: f6_a_value_that_is_too_long_or_a_row_of_another_width_refuses_the_file,
    ALL: f9_a_bad_file_stays_and_does_not_stop_the_others,
    ALL: f8_the_same_bytes_under_a_new_name_are_reported_and_reloading_is_a_choice,
    ALL: replace_is_atomic_and_lets_yesterdays_bytes_come_back,
    ALL: bad_rows_and_rows_that_break_constraints_go_to_the_rejects_file,
    ALL: defaults_identity_triggers_and_checks_apply_as_to_an_insert,
    ALL: the_test_bench_loads_nothing_and_moves_nothing,
    SQLITE: no_file_is_no_work_unless_one_is_required,
    SQLITE: a_file_for_two_tables_is_archived_once_both_have_it,
    ALL: a_file_for_two_processes_is_archived_once_both_have_it,
    SQLITE: files_that_stay_in_place_load_once_and_are_refused_if_they_grow,
    SQLITE: replace_never_goes_back_to_an_older_file_that_stayed,
    POSTGRES: a_view_a_rule_and_a_domain_treat_rows_as_an_insert_would,
}

/// Puts a file in the inbox that has long been unchanged.
pub fn deliver(world: &World, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = world.write(&format!("inbox/{name}"), content);
    File::options().write(true).open(&path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    path
}

pub fn file_step(name: &str, table: &str, settings: &str) -> String {
    step(name, "file", &format!("pattern = 'inbox/*'\ntable = '{table}'\n{settings}"))
}

/// The process `p`, which loads the inbox into `t` and archives it.
pub fn define(world: &World, settings: &str) {
    std::fs::create_dir_all(world.folder().join("inbox")).unwrap();
    world.apply(&(process("p", "") + &file_step("load", "t", &format!("archive = 'archive'\n{settings}"))));
}

pub fn names_in(world: &World, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(world.folder().join(folder)).into_iter().flatten();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Runs `p`, which must fail, and returns all that its step says about it.
#[track_caller]
pub fn failure(world: &World) -> String {
    world.dpf(&["run", "p"]).exits(1).stderr
}

/// "name:status" of each logged file, oldest first.
pub fn logged(world: &World) -> Vec<String> {
    let files = world.dpf(&["files", "list", "--json", "--limit", "1000"]).ok().json();
    let entry = |file: &Value| format!("{}:{}", file["name"].as_str().unwrap(), file["status"].as_str().unwrap());
    files.as_array().unwrap().iter().rev().map(entry).collect()
}

pub fn ids(world: &World) -> Vec<String> {
    world.dw.rows("select id from t order by id")
}

fn f6_a_value_that_is_too_long_or_a_row_of_another_width_refuses_the_file(world: &World) {
    world.dw.run("create table t (id int, code varchar(4))");
    define(world, "");
    deliver(world, "a.csv", "id,code\n1,AB\n2,ABCDEFG\n");
    deliver(world, "b.csv", "id,code\n1,AB\n\n2,A,B\n");
    deliver(world, "c.csv", "id,code\n1,AB\n2\n");
    let error = failure(world);
    assert_contains(&error, "a.csv, line 3, column code: `ABCDEFG` has 7 characters, too long for");
    assert_contains(&error, "b.csv, line 4: The row has 3 fields instead of 2, too many: `B` has no column");
    assert_contains(&error, "c.csv, line 3: The row has 1 field instead of 2, too few: it ends before column code");
    assert!(ids(world).is_empty());
}

fn f9_a_bad_file_stays_and_does_not_stop_the_others(world: &World) {
    world.dw.run("create table t (id int primary key)");
    define(world, "file_type = 'Numbers'");
    // Long enough that the database has rows of it before the bad one is read.
    let many: String = (100..20_000).map(|id| format!("{id}\n")).collect();
    deliver(world, "1.csv", "id\n1\n");
    deliver(world, "2.csv", format!("id\n{many}x\n"));
    deliver(world, "3.csv", "id\n3\n");
    let run = world.run(&["p"], 1);
    assert_contains(&run["steps"][0]["error"]["message"], "2.csv, line 19902, column id: `x` is not a number");
    assert_eq!(run["steps"][0]["rows"], json!({ "read": 2, "inserted": 2, "updated": 0, "deleted": 0, "rejected": 0 }));
    assert_eq!(ids(world), ["1", "3"]);
    assert_eq!(names_in(world, "inbox"), ["2.csv"]);
    assert_eq!(names_in(world, "archive"), ["1.csv", "3.csv"]);
    assert_eq!(logged(world), ["1.csv:loaded", "2.csv:failed", "3.csv:loaded"]);
    let found = world.dpf(&["files", "list", "p", "--search", "3.C", "--json"]).ok().json();
    assert_eq!((&found[0]["file_type"], &found[0]["loaded"], &found[1]), (&json!("Numbers"), &json!(1), &Value::Null));

    deliver(world, "2.csv", "id\n2\n4\n3\n");
    assert_contains(failure(world), "2.csv, line 4: ");
    deliver(world, "2.csv", "id\n2\n");
    world.run(&["p", "--resume"], 0);
    assert_eq!(ids(world), ["1", "2", "3"]);
}

fn f8_the_same_bytes_under_a_new_name_are_reported_and_reloading_is_a_choice(world: &World) {
    world.dw.run("create table t (id int)");
    define(world, "");
    deliver(world, "a.csv", "id\n1\n");
    world.run(&["p"], 0);
    deliver(world, "a.csv", "id\n2\n");
    deliver(world, "b.csv", "id\n1\n");
    let run = world.run(&["p"], 0);
    assert_eq!(run["status"], "warning");
    assert_contains(
        &run["steps"][0]["error"]["message"],
        "b.csv: Not loaded again: the same content was already loaded as a.csv",
    );
    assert_eq!(ids(world), ["1", "2"]);
    assert_eq!(logged(world), ["a.csv:loaded", "a.csv:loaded", "b.csv:repeat"]);
    assert_eq!(names_in(world, "archive").len(), 3);
    assert_eq!(std::fs::read(world.folder().join("archive/a.csv")).unwrap(), b"id\n1\n");

    assert_contains(world.dpf(&["files", "reload", "1"]).ok().stdout, "The next run of p loads a.csv again");
    assert_eq!(world.run(&["p"], 0)["status"], "success");
    assert_eq!(ids(world), ["1", "1", "2"]);
}

fn replace_is_atomic_and_lets_yesterdays_bytes_come_back(world: &World) {
    world.dw.run("create table t (id int)");
    define(world, "mode = 'replace'");
    for (name, rows) in [("monday.csv", "1"), ("tuesday.csv", "2"), ("wednesday.csv", "1")] {
        deliver(world, name, format!("id\n{rows}\n"));
        assert_eq!(world.run(&["p"], 0)["status"], "success");
        assert_eq!(ids(world), [rows]);
    }
    deliver(world, "bad.csv", "id\n3\nx\n");
    deliver(world, "empty.csv", "");
    deliver(world, "header.csv", "id\n");
    assert_contains(failure(world), "header.csv: It has no rows, and would empty the table");
    assert_eq!((ids(world), names_in(world, "inbox").len()), (vec!["1".to_owned()], 3));

    define(world, "mode = 'replace'\nallow_empty = true");
    assert_eq!(world.run(&["p"], 1)["steps"][0]["rows"]["deleted"], 1);
    assert!(ids(world).is_empty());
}

fn bad_rows_and_rows_that_break_constraints_go_to_the_rejects_file(world: &World) {
    world.dw.run("create table t (id int primary key, amount decimal(6,2) not null check (amount >= 0))");
    deliver(world, "a.csv", "id,amount\n1,1.50\n2,=1+1\n1,3\n4,-4\n5,\n6\n7,7.25\n");
    define(world, "max_rejects = 4");
    assert_contains(failure(world), "more than the 4 bad rows");
    assert!(ids(world).is_empty() && names_in(world, "archive/rejects").is_empty());

    define(world, "max_rejects = 5");
    let run = world.run(&["p"], 0);
    assert_eq!(run["status"], "warning");
    assert_eq!(run["steps"][0]["rows"], json!({ "read": 7, "inserted": 2, "updated": 0, "deleted": 0, "rejected": 5 }));
    assert_eq!(ids(world), ["1", "7"]);
    assert_eq!(names_in(world, "archive/rejects"), ["a.csv.rejects.csv"]);
    let rejects = std::fs::read_to_string(world.folder().join("archive/rejects/a.csv.rejects.csv")).unwrap();
    let mut lines: Vec<&str> = rejects.lines().skip(1).map(|line| &line[..1]).collect();
    lines.sort_unstable();
    assert_eq!(lines, ["3", "4", "5", "6", "7"]);
    assert_contains(&rejects, "3,amount,`=1+1` is not a number,2,'=1+1\n");
    assert_contains(&rejects, ",4,-4\n");

    deliver(world, "b.csv", "id,amount\nx,1\n");
    assert_contains(failure(world), "None of its 1 row can be loaded");
}

fn defaults_identity_triggers_and_checks_apply_as_to_an_insert(world: &World) {
    let id = world.pick("integer primary key", "int generated always as identity", "int identity");
    let twice = world.pick("int as (n * 2)", "int generated always as (n * 2) stored", "as (n * 2) persisted");
    world.dw.run(&format!(
        "create table t (id {id}, n int check (n < 100), note varchar(9) default 'given', kind varchar(9) default 'usual', twice {twice});
         create table seen (n int)"
    ));
    world.dw.run(world.pick(
        "create trigger watch after insert on t begin insert into seen values (new.n); end",
        "create function watch() returns trigger language plpgsql as $$ begin insert into seen values (new.n); return new; end $$;
         create trigger watch after insert on t for each row execute function watch()",
        "create trigger watch on t after insert as insert into seen select n from inserted",
    ));
    define(world, "");
    deliver(world, "a.csv", "n,note\n7,\n5,x\n");
    deliver(world, "b.csv", "id,n\n50,9\n");
    deliver(world, "c.csv", "id,n\n60,1\n61,100\n");
    deliver(world, "d.csv", "n,twice\n1,2\n");
    let error = failure(world);
    assert_contains(&error, "c.csv, line 3: ");
    assert_contains(&error, "d.csv: The table computes `twice` itself");
    assert_eq!(
        world.dw.rows("select * from t order by id"),
        ["1|7|NULL|usual|14", "2|5|x|usual|10", "50|9|given|usual|18"]
    );
    assert_eq!(world.dw.rows("select n from seen order by n"), ["5", "7", "9"]);
}

fn the_test_bench_loads_nothing_and_moves_nothing(world: &World) {
    world.dw.run("create table t (id int primary key, amount decimal(6,2))");
    define(world, "max_rejects = 2");
    deliver(world, "a.csv", "id,amount\n1,1.5\n1,2\nx,3\n");
    deliver(world, "b.csv", "id,amount\n2,1.5\n");
    let tried = world.dpf(&["test", "p", "load", "--json"]).ok().json();
    assert_eq!(
        (&tried["rows"]["inserted"], &tried["rows"]["rejected"], &tried["rolled_back"]),
        (&json!(2), &json!(2), &json!(true))
    );
    assert!(ids(world).is_empty() && logged(world).is_empty() && names_in(world, "archive").is_empty());
    world.run(&["p"], 0);
    assert_eq!(ids(world), ["1", "2"]);
}

fn no_file_is_no_work_unless_one_is_required(world: &World) {
    define(world, "");
    deliver(world, "~$open in Excel.xlsx", "");
    assert_eq!(world.run(&["p"], 0)["status"], "no_work");
    define(world, "required = true");
    assert_contains(failure(world), "and one is required");
    define(world, "");
    std::fs::remove_dir_all(world.folder().join("inbox")).unwrap();
    assert_contains(failure(world), "Cannot read the folder");
    let bad = process("p", "") + &file_step("load", "t", "archive = 'inbox'\ndecimal = ';'\nencoding = 'ansi'");
    world.try_apply(&bad).exits(2).says("another folder").says("decimal mark").says("not an encoding");
}

fn a_file_for_two_tables_is_archived_once_both_have_it(world: &World) {
    world.dw.run("create table t (id int)");
    let steps = [("first", "t"), ("second", "u")].map(|(name, table)| file_step(name, table, "archive = 'archive'"));
    world.apply(&(process("p", "") + &steps.concat()));
    deliver(world, "a.csv", "id\n1\n");
    assert_contains(failure(world), "There is no table named u");
    assert_eq!(names_in(world, "inbox"), ["a.csv"]);

    world.dw.run("create table u (id int)");
    assert_eq!(step_statuses(&world.run(&["p"], 0)), ["first:no_work", "second:success"]);
    assert_eq!(world.dw.rows("select id from t union all select id from u"), ["1", "1"]);
    assert_eq!(names_in(world, "archive"), ["a.csv"]);
}

fn a_file_for_two_processes_is_archived_once_both_have_it(world: &World) {
    world.dw.run("create table t (id int); create table u (id int)");
    let loader = |name, table| process(name, "") + &file_step("load", table, "archive = 'archive'");
    world.apply(&(loader("p", "t") + &loader("q", "u")));
    deliver(world, "a.csv", "id\n1\n");
    assert_contains(&world.run(&["p"], 0)["steps"][0]["messages"], "left in place for the step load of q");
    assert_eq!(world.run(&["p"], 0)["status"], "no_work");
    assert_eq!(names_in(world, "inbox"), ["a.csv"]);

    assert_eq!(world.run(&["q"], 0)["status"], "success");
    assert_eq!(world.dw.rows("select id from t union all select id from u"), ["1", "1"]);
    assert_eq!(names_in(world, "archive"), ["a.csv"]);
    assert_eq!(world.catalog.value("select count(Archived_As) from File_Load"), "2");
}

fn files_that_stay_in_place_load_once_and_are_refused_if_they_grow(world: &World) {
    world.dw.run("create table t (id int)");
    world.apply(&(process("p", "") + &file_step("load", "t", "")));
    deliver(world, "a.csv", "id\n1\n");
    world.run(&["p"], 0);
    assert_eq!(world.run(&["p"], 0)["status"], "no_work");
    assert_eq!(logged(world), ["a.csv:loaded"]);
    deliver(world, "a.csv", "id\n1\n2\n");
    assert_contains(failure(world), "its first 1 row would be loaded twice");
    deliver(world, "a.csv", "id\n3\n4\n");
    world.run(&["p"], 0);
    assert_eq!(ids(world), ["1", "3", "4"]);
}

fn replace_never_goes_back_to_an_older_file_that_stayed(world: &World) {
    world.dw.run("create table t (id int)");
    world.apply(&(process("p", "") + &file_step("load", "t", "mode = 'replace'")));
    for (name, id) in [("1.csv", "1"), ("2.csv", "1"), ("3.csv", "2"), ("4.csv", "1"), ("5.csv", "3")] {
        deliver(world, name, format!("id\n{id}\n"));
        world.run(&["p"], 0);
        assert_eq!(world.run(&["p"], 0)["status"], "no_work");
        assert_eq!(ids(world), [id]);
    }
}

fn a_view_a_rule_and_a_domain_treat_rows_as_an_insert_would(world: &World) {
    world.dw.run(
        "create domain price as numeric(6,2); create table base (id int, amount price); create table large (id int);
         create view t as select * from base;
         create rule aside as on insert to base where new.id > 10 do instead insert into large values (new.id)",
    );
    define(world, "");
    deliver(world, "a.csv", "id,amount\n1,1.25\n11,2\n");
    deliver(world, "b.csv", "id,amount\n2,1.255\n");
    assert_contains(failure(world), "`1.255` would be rounded");
    assert_eq!(world.dw.rows("select * from base; select * from large"), ["1|1.25", "11"]);
}
