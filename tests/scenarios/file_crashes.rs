//! File steps: each row arrives exactly once, whatever else happens meanwhile.

use std::{
    io::Write,
    time::{Duration, Instant},
};

use crate::{
    file_loads::{define, deliver, failure, file_step, ids, logged, names_in},
    support::*,
};

scenarios! {
    SQLITE: f7_a_file_that_is_still_being_written_is_waited_for,
    ALL: f7_a_change_during_the_load_rolls_it_back,
    ALL: f8_a_crash_between_commit_and_archive_loads_nothing_twice,
    ALL: fifty_kills_leave_each_row_there_exactly_once,
    ALL: two_processes_at_once_load_each_file_once,
    ALL: a_cancelled_load_keeps_nothing,
}

fn numbers(range: std::ops::Range<u32>) -> String {
    range.fold("id,amount\n".to_owned(), |text, id| text + &format!("{id},1.25\n"))
}

/// Starts `p` on a second file, and holds it inside that file's transaction for as long as the holder lives.
fn held_load(world: &World) -> (Running, Database, std::path::PathBuf) {
    world.dw.run("create table t (id int primary key)");
    define(world, "");
    deliver(world, "a.csv", "id\n1\n");
    world.run(&["p"], 0);
    let (path, holder) = (deliver(world, "b.csv", "id\n22\n"), world.dw.hold("insert into t values (22)"));
    let running = world.spawn(&["run", "p"]);
    wait_until("the load shows its progress", || logged(world).contains(&"b.csv:loading".to_owned()));
    (running, holder, path)
}

fn f7_a_file_that_is_still_being_written_is_waited_for(world: &World) {
    world.dw.run("create table t (id int)");
    define(world, "");
    let path = world.write("inbox/a.csv", "id\n1\n2");
    let running = world.spawn(&["run", "p"]);
    world.wait_for_step("load");
    let written = Instant::now();
    std::fs::File::options().append(true).open(path).unwrap().write_all(b"2\n").unwrap();
    running.finish().ok().says("waiting until it has been unchanged");
    assert!(written.elapsed() > Duration::from_millis(4_900));
    assert_eq!(ids(world), ["1", "22"]);
}

fn f7_a_change_during_the_load_rolls_it_back(world: &World) {
    let (running, holder, path) = held_load(world);
    std::fs::File::options().append(true).open(path).unwrap().write_all(b"3\n").unwrap();
    drop(holder);
    running.finish().exits(1).says("b.csv: It changed while it was being loaded");
    assert_eq!(ids(world), ["1"]);
    define(world, "settle = '0s'");
    world.run(&["p"], 0);
    assert_eq!(ids(world), ["1", "3", "22"]);
}

fn f8_a_crash_between_commit_and_archive_loads_nothing_twice(world: &World) {
    world.dw.run("create table t (id int)");
    define(world, "");
    deliver(world, "a.csv", "id\n1\n");
    let obstacle = world.write("archive", "a file where the folder should be");
    assert_contains(failure(world), "Its rows are loaded, and will not be again");
    // A crash would have come before the log too.
    world.catalog.run("delete from File_Load");
    std::fs::remove_file(obstacle).unwrap();
    assert_contains(&world.run(&["p", "--resume"], 0)["steps"][0]["messages"], "already loaded as a.csv");
    assert_eq!(ids(world), ["1"]);
    assert_eq!(names_in(world, "archive"), ["a.csv"]);
}

fn fifty_kills_leave_each_row_there_exactly_once(world: &World) {
    const ROWS: u32 = 300;
    world.dw.run("create table t (id int, amount decimal(5,2))");
    define(world, "");
    let (mut random, mut files, mut kills) = (fastrand::Rng::with_seed(8), 0, 0);
    let mut deliver_more = || {
        for _ in names_in(world, "inbox").len()..6 {
            deliver(world, &format!("{files:04}.csv"), numbers(files * ROWS..(files + 1) * ROWS));
            files += 1;
        }
    };
    deliver_more();
    let started = Instant::now();
    world.run(&["p"], 0);
    let one_file = started.elapsed() / 6;
    while kills < 50 {
        deliver_more();
        let mut running = world.spawn(&["run", "p"]);
        // Counted from the first file's move, the moment falls among the loads on a machine of any speed.
        while names_in(world, "inbox").len() == 6 && running.child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(one_file.mul_f64(random.f64() * 1.5));
        kills += u32::from(running.child.try_wait().unwrap().is_none());
    }
    wait_until("the rest is loaded", || world.dpf(&["run", "p"]).code == 0);
    let rows = files * ROWS;
    assert_eq!(world.dw.value("select count(*), count(distinct id) from t"), format!("{rows}|{rows}"));
    assert!(names_in(world, "inbox").is_empty());
    assert!(names_in(world, "archive").len() >= files as usize);
    assert!(!logged(world).iter().any(|file| file.ends_with(":loading")));
}

fn two_processes_at_once_load_each_file_once(world: &World) {
    world.dw.run("create table t (id int, amount decimal(5,2))");
    let processes = ["p", "q"].map(|name| process(name, "") + &file_step("load", "t", "archive = 'archive'"));
    world.apply(&processes.concat());
    for file in 0..12 {
        deliver(world, &format!("{file:02}.csv"), numbers(file * 500..(file + 1) * 500));
    }
    for running in ["p", "q"].map(|name| world.spawn(&["run", name])) {
        running.finish().ok();
    }
    assert_eq!(world.dw.value("select count(*), count(distinct id) from t"), "6000|6000");
    assert_eq!((names_in(world, "inbox").len(), names_in(world, "archive").len()), (0, 12));
}

fn a_cancelled_load_keeps_nothing(world: &World) {
    let (running, holder, _) = held_load(world);
    world.dpf(&["cancel", "2"]).ok();
    running.finish().exits(1);
    drop(holder);
    assert_eq!(logged(world), ["a.csv:loaded", "b.csv:stopped"]);
    assert_eq!(ids(world), ["1"]);
    world.run(&["p"], 0);
    assert_eq!(ids(world), ["1", "22"]);
}
