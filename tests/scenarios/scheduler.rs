//! `dpf serve`. Time passes by moving a schedule's bookmarks back, so a slow machine changes no result.

use chrono::{DateTime, TimeDelta, Utc};

use crate::support::*;

scenarios! {
    ALL: s2_an_outage_gets_one_catch_up_run_and_a_pause_gets_none,
    ALL: catch_up_runs_keep_the_order_of_their_dependencies,
    ALL: s3_a_due_time_during_the_last_run_is_skipped_visibly,
    SQLITE: an_edit_catches_up_nothing_and_a_long_outage_leaves_few_rows,
    ALL: three_schedulers_with_one_killed_fire_200_due_times_once_each,
    ALL: schedulers_pick_up_a_new_schedule_and_account_for_every_second,
    ALL: a_claim_whose_scheduler_died_is_taken_over_or_linked_to_its_run,
    ALL: a_lock_is_recorded_and_an_unmet_dependency_is_mailed_once,
    ALL: overlong_and_late_are_mailed_once_while_it_happens,
    SQLITE: a_run_far_past_its_usual_duration_is_overlong,
    SQLITE: a_long_run_holds_up_no_other_and_is_cancelled_by_a_stop,
    POSTGRES: a_scheduler_rides_out_a_catalog_outage,
    ALL: the_window_can_be_the_scheduler_and_sees_others_die,
    SQLITE: a_report_is_built_when_due,
}

const ERROR_MAIL: &str = "[[process.email]]\non = 'error'\nto = ['oncall@example.com']\n";

pub fn schedule(name: &str, process: &str, keys: &str) -> String {
    format!("[[schedule]]\nname = '{name}'\nprocess = '{process}'\n{keys}\n")
}

fn daily_at(minutes_ago: i64) -> String {
    format!("at = '{}'", (Utc::now() - TimeDelta::minutes(minutes_ago)).format("%T"))
}

/// Last due five minutes ago, and not again during the test.
pub fn daily(name: &str, process: &str, keys: &str) -> String {
    schedule(name, process, &format!("{}\n{keys}", daily_at(5)))
}

pub fn marking_process(w: &World, name: &str) -> String {
    process(name, "") + &sql_step("mark", &w.mark(name), "")
}

pub fn ago(seconds: i64) -> String {
    (Utc::now() - TimeDelta::seconds(seconds)).format("%F %T%.3f").to_string()
}

/// As if no scheduler had looked at these schedules for so many days.
pub fn backdate(w: &World, names: &str, days: i64) {
    let then = ago(days * 86_400);
    w.catalog.run(&format!(
        "update Schedule set Counted_To = '{then}', Next_Due = case when Is_Paused = 0 then '{then}' else Next_Due end
         where Name like '{names}'"
    ));
}

pub fn due_log(w: &World, name: &str) -> Value {
    w.dpf(&["schedule", "log", name, "--limit", "1000", "--json"]).ok().json()
}

pub fn outcomes(log: &Value) -> Vec<&str> {
    log.as_array().unwrap().iter().map(|due| due["outcome"].as_str().unwrap()).collect()
}

fn count(w: &World, rows: &str) -> usize {
    w.catalog.value(&format!("select count(*) from {rows}")).parse().unwrap()
}

fn stop(server: Running) -> Output {
    server.signal("TERM");
    server.finish().ok().says("Stopped")
}

fn s2_an_outage_gets_one_catch_up_run_and_a_pause_gets_none(w: &World) {
    w.apply(&(marking_process(w, "p") + &marking_process(w, "q") + &daily("s", "p", "") + &daily("paused", "q", "")));
    w.dpf(&["serve", "--once"]).ok();
    assert_eq!(due_log(w, "s"), json!([]));
    w.dpf(&["schedule", "pause", "paused"]).ok();
    backdate(w, "%", 10);
    w.dpf(&["serve", "--once"]).ok();
    w.dpf(&["schedule", "resume", "paused"]).ok();
    w.dpf(&["serve", "--once"]).ok();

    let log = due_log(w, "s");
    assert_eq!(outcomes(&log), [vec!["fired"], vec!["missed"; 9]].concat());
    assert_eq!((&log[0]["late"], &w.show(&log[0]["run"])["origin"]), (&json!(true), &json!("schedule")));
    assert_eq!(due_log(w, "paused"), json!([]));
    assert_eq!(w.marks(), ["p"]);
}

fn catch_up_runs_keep_the_order_of_their_dependencies(w: &World) {
    let mart = process("mart", "depends_on = [{ process = 'raw' }]") + &sql_step("s", &w.mark("mart"), "");
    let schedules = daily("a", "mart", "") + &schedule("b", "raw", &daily_at(60));
    w.apply(&(marking_process(w, "raw") + &mart + &schedules));
    backdate(w, "%", 2);
    w.dpf(&["serve", "--once"]).ok();
    assert_eq!(w.marks(), ["mart", "raw"]);
}

fn s3_a_due_time_during_the_last_run_is_skipped_visibly(w: &World) {
    w.apply(&(process("p", "") + &sql_step("wait", w.gate(), "") + &schedule("s", "p", "every = '1s'")));
    let (gate, server) = (w.close_gate(), w.spawn(&["serve"]));
    let run = w.wait_for_step("wait");
    wait_until("one is skipped", || count(w, "Schedule_Due where Reason like '%already running%'") > 0);
    let shown = w.dpf(&["schedule", "log"]).ok().stdout;
    assert_contains(&shown, "skipped");
    assert_contains(&shown, &format!("`p` is already running: run {run}"));
    assert_eq!(count(w, "ProcessLog"), 1);
    drop(gate);
    wait_until("it fires again", || count(w, "ProcessLog") > 1);
    stop(server);
}

fn an_edit_catches_up_nothing_and_a_long_outage_leaves_few_rows(w: &World) {
    w.apply(&(marking_process(w, "p") + &daily("edited", "p", "")));
    backdate(w, "edited", 3);
    w.apply(&daily("edited", "p", "end = 2999-01-01"));
    w.dpf(&["serve", "--once"]).ok();
    assert_eq!((outcomes(&due_log(w, "edited")), w.marks().len()), (vec!["missed"; 3], 0));

    w.apply(&schedule("busy", "p", "cron = '* * * * * *'"));
    backdate(w, "busy", 3_650);
    let started = Utc::now() - TimeDelta::seconds(1);
    w.dpf(&["serve", "--once"]).ok();
    let log = due_log(w, "busy");
    assert_eq!(outcomes(&log), [vec!["fired"], vec!["missed"; 101]].concat());
    assert!(serde_json::from_value::<DateTime<Utc>>(log[0]["due"].clone()).unwrap() >= started);
    assert_contains(&log[1]["reason"], "stands for every due time before");
}

fn three_schedulers_with_one_killed_fire_200_due_times_once_each(w: &World) {
    let pair =
        |number| marking_process(w, &format!("p{number}")) + &daily(&format!("s{number}"), &format!("p{number}"), "");
    w.apply(&(0..200).map(pair).collect::<String>());
    let [victim, others @ ..] = [(); 3].map(|()| w.spawn(&["serve", "--max-runs", "2"]));
    wait_until("all three are up", || count(w, "Scheduler") == 3);
    // No run can end, so the victim dies with runs going and with claims that it has not started.
    let held = w.dw.hold(w.pick("delete from mark", "lock table mark", "delete from mark"));
    backdate(w, "%", 1);
    // In stages, since each wait has a limit and a loaded server is slow.
    let reach = |rows: &str, total: usize| {
        (1..=total / 10).for_each(|tens| wait_until(&format!("{tens}0 in {rows}"), || count(w, rows) >= tens * 10));
    };
    reach("Schedule_Due", 100);
    victim.signal("KILL");
    drop(held);
    reach("ProcessLog where Status <> 'R'", 200);
    reach("Schedule_Due where Outcome = 'fired'", 200);
    others.into_iter().for_each(|server| drop(stop(server)));

    assert_eq!((count(w, "Schedule_Due"), count(w, "ProcessLog")), (200, 200));
    let runs = w.catalog.rows(
        "select p.Name, l.Outcome from Schedule_Due d join Process p on p.Process_ID = d.Process_ID
         join ProcessLog l on l.ProcessLog_ID = d.ProcessLog_ID and l.Process_ID = d.Process_ID",
    );
    let marks = w.marks();
    for (process, outcome) in runs.iter().map(|run| run.split_once('|').unwrap()) {
        let times = marks.iter().filter(|mark| *mark == process).count();
        assert!(
            matches!((outcome, times), ("success", 1) | ("interrupted", 0 | 1)),
            "{process}: {outcome}, {times} times"
        );
    }
    assert_eq!(runs.len(), 200);
    assert!(count(w, "ProcessLog where Outcome = 'interrupted'") <= 2);
}

fn schedulers_pick_up_a_new_schedule_and_account_for_every_second(w: &World) {
    let servers = [(); 2].map(|()| w.spawn(&["serve"]));
    wait_until("both are up", || count(w, "Scheduler") == 2);
    w.apply(&(marking_process(w, "p") + &schedule("s", "p", "cron = '* * * * * *'")));
    wait_until("three have run", || count(w, "ProcessLog where Status = 'S'") >= 3);
    w.dpf(&["schedule", "pause", "s"]).ok();
    wait_until("all is settled", || {
        count(w, "Schedule_Due where Claimed_By is not null") + count(w, "ProcessLog where Status = 'R'") == 0
    });
    servers.into_iter().for_each(|server| drop(stop(server)));

    let log = due_log(w, "s");
    let time = |due: &Value| serde_json::from_value::<DateTime<Utc>>(due["due"].clone()).unwrap();
    assert!(
        log.as_array().unwrap().windows(2).all(|pair| time(&pair[0]) - time(&pair[1]) == TimeDelta::seconds(1)),
        "{log:#}"
    );
    assert_eq!(outcomes(&log).iter().filter(|outcome| **outcome == "fired").count(), w.marks().len());
    assert_eq!(count(w, "Scheduler"), 0);
}

fn a_claim_whose_scheduler_died_is_taken_over_or_linked_to_its_run(w: &World) {
    let names = ["claimed", "overtaken", "started"];
    w.apply(&names.map(|name| marking_process(w, name) + &daily(name, name, "")).concat());
    let then = ago(30);
    w.catalog.run(&format!(
        "insert into Schedule_Due (Schedule_ID, Due_At, Schedule_Version, Process_ID, Outcome, Logged_At, Claimed_By)
         select Schedule_ID, '{then}', Version, Process_ID, 'claimed', '{then}', 'dpf:{}' from Schedule",
        fastrand::u64(..)
    ));
    w.catalog.run(&format!(
        "insert into ProcessLog (Process_ID, Process_Version, Status, Outcome, Holds_Process, Started_At, Origin, Started_By, Machine, Runner_Lock)
         select Process_ID, 1, 'R', 'running', 1, '{then}', 'schedule', 'etl', 'gone', 'dpf:{}' from Process where Name = 'started'",
        fastrand::u64(..)
    ));
    backdate(w, "overtaken", 1);
    w.dpf(&["serve", "--once"]).ok();
    assert_eq!(w.marks(), ["claimed", "overtaken"]);
    assert_eq!(outcomes(&due_log(w, "claimed")), ["fired"]);
    assert_eq!(outcomes(&due_log(w, "overtaken")), ["missed", "fired"]);
    assert_eq!(due_log(w, "started")[0]["run_status"], "interrupted");
}

fn a_lock_is_recorded_and_an_unmet_dependency_is_mailed_once(w: &World) {
    let smtp = SmtpServer::start(json!({}));
    let needy = process("needy", "depends_on = [{ process = 'locked' }]") + &sql_step("s", &w.mark("needy"), "");
    let schedules = daily("a", "locked", "") + &schedule("c", "needy", "every = '1s'");
    w.apply(&(smtp.section() + &marking_process(w, "locked") + ERROR_MAIL + &needy + ERROR_MAIL + &schedules));
    w.dpf(&["lock", "locked"]).ok();
    backdate(w, "a", 1);
    let server = w.spawn(&["serve"]);
    wait_until("several are refused", || count(w, "Schedule_Due where Reason like '%depends on%'") >= 3);
    let mail = smtp.expect(1);
    stop(server);
    assert_contains(&mail[0]["subject"], "needy is late: it did not start");
    assert_contains(&mail[0]["text"], "depends on `locked`, which has not succeeded yet");
    assert_contains(&due_log(w, "a")[0]["reason"], "is locked");
    assert_eq!((count(w, "Process_EmailLog"), count(w, "ProcessLog")), (1, 0));
}

fn overlong_and_late_are_mailed_once_while_it_happens(w: &World) {
    let smtp = SmtpServer::start(json!({}));
    let often = schedule("s", "p", "every = '1s'\nlate_after = '2s'\noverlong_after = '1s'");
    let slow = process("p", "") + &sql_step("wait", w.gate(), "") + ERROR_MAIL;
    let (gate, servers) = (w.close_gate(), [(); 2].map(|()| w.spawn(&["serve"])));
    wait_until("both are up", || count(w, "Scheduler") == 2);
    w.apply(&(smtp.section() + &slow + &often));
    wait_until("several are late", || count(w, "Schedule_Due where Is_Late = 1 and Outcome = 'skipped'") >= 3);
    let mut subjects: Vec<String> = smtp.expect(2).iter().map(|mail| mail["subject"].to_string()).collect();
    subjects.sort_by_key(|subject| subject.contains("late"));
    assert_contains(&subjects[0], "p is still running after");
    assert_contains(&subjects[1], "late");
    assert_eq!((count(w, "Process_EmailLog"), count(w, "ProcessLog where Status = 'R'")), (2, 1));
    drop(gate);
    servers.into_iter().for_each(|server| drop(stop(server)));
}

fn a_run_far_past_its_usual_duration_is_overlong(w: &World) {
    w.apply(&(process("p", "") + &sql_step("wait", w.gate(), "") + ERROR_MAIL));
    (0..3).for_each(|_| drop(w.run(&["p"], 0)));
    w.catalog.run(&format!("update ProcessLog set Started_At = '{}', Ended_At = '{}'", ago(9_600), ago(9_000)));
    let (_gate, _runner) = (w.close_gate(), w.spawn(&["run", "p"]));
    w.wait_for_step("wait");
    let alerts_after = |minutes: i64| {
        w.catalog.run(&format!("update ProcessLog set Started_At = '{}' where Status = 'R'", ago(minutes * 60)));
        w.dpf(&["serve", "--once"]);
        w.catalog.rows("select Variables from Process_EmailLog where EMTP_CD = 'AL'")
    };
    assert_eq!(alerts_after(25).len(), 0);
    assert_contains(&alerts_after(31)[0], "It usually takes 10 min");
    assert_eq!(alerts_after(90).len(), 1);
}

fn a_long_run_holds_up_no_other_and_is_cancelled_by_a_stop(w: &World) {
    let slow = process("slow", "") + &sql_step("long", &w.sleep(600), "transaction = false") + &daily("a", "slow", "");
    let quick = process("quick", "") + &sql_step("s", "select 1", "transaction = false") + &daily("b", "quick", "");
    w.apply(&(slow + &quick));
    backdate(w, "a", 1);
    let server = w.spawn(&["serve", "--grace", "1s"]);
    let run = w.wait_for_step("long");
    backdate(w, "b", 1);
    wait_until("the other has run", || count(w, "ProcessLog where Outcome = 'success'") == 1);
    stop(server);
    assert_eq!(w.show(run)["status"], "cancelled");
}

fn a_scheduler_rides_out_a_catalog_outage(w: &World) {
    w.apply(&(marking_process(w, "p") + &daily("s", "p", "")));
    let (server, admin) = (w.spawn(&["serve"]), Database::server(Postgres));
    wait_until("it is up", || count(w, "Scheduler") == 1);
    let allow = |is_allowed| admin.run(&format!("alter database {} allow_connections {is_allowed}", w.catalog.name));
    allow(false);
    w.catalog.run("select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()");
    backdate(w, "s", 2);
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(count(w, "Schedule_Due"), 0);
    allow(true);
    wait_until("it catches up", || count(w, "ProcessLog where Status = 'S'") == 1);
    assert_eq!(w.call("scheduler_status", Value::Null)["alive"].as_array().unwrap().len(), 1);
    stop(server);
    assert_eq!(outcomes(&due_log(w, "s")), ["fired", "missed"]);
}

fn the_window_can_be_the_scheduler_and_sees_others_die(w: &World) {
    w.apply(&(marking_process(w, "p") + &daily("s", "p", "")));
    let alive = || w.call("scheduler_status", Value::Null)["alive"].as_array().unwrap().len();
    let server = w.spawn(&["serve"]);
    wait_until("it is seen", || alive() == 1);
    drop(server);
    wait_until("its death is seen", || alive() == 0);

    w.call("set_window_scheduler", json!(true));
    w.close_window();
    backdate(w, "s", 1);
    assert_eq!(w.call("scheduler_status", Value::Null)["this_window"], true);
    wait_until("the window fires it", || count(w, "ProcessLog where Status = 'S'") == 1);
    w.call("set_window_scheduler", json!(false));
    wait_until("it has stopped", || alive() == 0);
}

fn a_report_is_built_when_due(w: &World) {
    let report = |code, sql| {
        format!(
            "[[report]]\ncode = '{code}'\nname = 'Sales'\nconnection = 'dw'\nfolder = 'out'\n[[report.sheet]]\nname = 'All'\nsql = '{sql}'\n\
             [[schedule]]\nname = '{code}'\nreport = '{code}'\n{}\n",
            daily_at(5)
        )
    };
    w.apply(&(report("GOOD", "select 1 as n") + &report("BAD", "select * from absent")));
    backdate(w, "%", 1);
    w.dpf(&["serve", "--once"]).exits(1);
    assert_eq!(outcomes(&due_log(w, "GOOD")), ["fired"]);
    assert!(w.folder().join("out/GOOD.xlsx").exists());
    assert_eq!(outcomes(&due_log(w, "BAD")), ["failed"]);
    assert_contains(&due_log(w, "BAD")[0]["reason"], "absent");
}
