use crate::support::*;

scenarios! {
    ALL: r4_a_time_out_stops_the_statement_on_the_server,
    ALL: cancel_and_signals_stop_the_statement_on_the_server,
    ALL: cancelling_a_run_cancels_the_run_nested_in_it,
    ALL: closing_the_window_cancels_its_runs,
    ALL: r3_a_killed_runner_is_noticed_once_and_its_statement_stopped,
    ALL: r3_a_slow_live_run_is_left_alone,
    ALL: a_step_cut_off_without_a_transaction_is_not_resumed_blindly,
    ALL: a_crash_just_after_a_commit_never_repeats_the_step,
    SERVERS: a_crash_while_saving_values_never_reuses_the_old_ones,
    SERVERS: the_process_stays_held_until_a_leftover_statement_is_known_to_be_gone,
    POSTGRES: a_runner_that_loses_the_catalog_starts_no_further_step,
}

/// A process whose step `long` takes the gate's lock and then runs for minutes.
fn long_process(w: &World, settings: &str) {
    let long = sql_step("long", &format!("{}; {}; {}", w.mark("long"), w.gate(), w.sleep(200)), settings);
    let email = "[[process.email]]\non = 'error'\nto = ['oncall@example.com']";
    w.apply(
        &(process("p", "")
            + &sql_step("first", &w.mark("first"), "")
            + &long
            + &sql_step("last", &w.mark("last"), "")
            + email),
    );
}

/// Would wait for minutes if the long statement still held its lock.
fn assert_statement_is_gone(w: &World) {
    w.apply(&(process("probe", "") + &sql_step("s", "update gate set n = n", "timeout = '20s'")));
    w.run(&["probe"], 0);
    assert!(!w.marks().contains(&"long".to_owned()));
}

fn start_long_run(w: &World, process: &str) -> (Running, String) {
    let running = w.spawn(&["run", process, "--json"]);
    let run = w.wait_for_step("long");
    std::thread::sleep(std::time::Duration::from_millis(300));
    (running, run)
}

fn kill(running: Running) {
    running.signal("KILL");
    running.finish();
}

fn r4_a_time_out_stops_the_statement_on_the_server(w: &World) {
    long_process(w, "timeout = '3s'");
    let run = w.run(&["p"], 1);
    assert_eq!(step_statuses(&run), ["first:success", "long:failed", "last:skipped"]);
    assert_contains(&run["steps"][1]["error"]["message"], "time-out");
    assert_statement_is_gone(w);
}

fn cancel_and_signals_stop_the_statement_on_the_server(w: &World) {
    long_process(w, "retries = 3\ncritical = false");
    for how in ["cancel", "INT", "TERM"] {
        let (running, run) = start_long_run(w, "p");
        match how {
            "cancel" => assert_eq!(w.dpf(&["cancel", &run, "--json"]).ok().json()["status"], "cancelled"),
            signal => running.signal(signal),
        }
        let run = running.finish().exits(1).json();
        assert_eq!(run["status"], "cancelled");
        assert_eq!(step_statuses(&run), ["first:success", "long:cancelled", "last:skipped"]);
        assert_statement_is_gone(w);
        w.dpf(&["cancel", &run["run"].to_string()]).exits(2).says("already ended");
    }
}

fn cancelling_a_run_cancels_the_run_nested_in_it(w: &World) {
    long_process(w, "");
    w.apply(&(process("outer", "") + &step("n", "process", "process = 'p'")));
    let (running, child) = start_long_run(w, "outer");
    w.dpf(&["cancel", &w.show(&child)["parent_run"].to_string()]).ok();
    assert_eq!(running.finish().exits(1).json()["status"], "cancelled");
    assert_eq!(w.show(&child)["status"], "cancelled");
    assert_statement_is_gone(w);
}

fn closing_the_window_cancels_its_runs(w: &World) {
    long_process(w, "");
    let run = w.call("start_run", json!({ "process": "p", "resume": false, "from": null, "set": {} }));
    w.wait_for_step("long");
    w.close_window();
    assert_eq!(w.show(run)["status"], "cancelled");
    assert_statement_is_gone(w);
}

fn r3_a_killed_runner_is_noticed_once_and_its_statement_stopped(w: &World) {
    long_process(w, "");
    let (running, run) = start_long_run(w, "p");
    kill(running);
    let servers = [w.spawn(&["serve"]), w.spawn(&["serve"])];
    wait_until("it is marked", || w.show(&run)["status"] == "interrupted");
    drop(servers);
    assert_eq!(step_statuses(&w.show(&run)), ["first:success", "long:interrupted", "last:skipped"]);
    assert_statement_is_gone(w);
    assert_eq!(w.catalog.value(&format!("select count(*) from Process_EmailLog where ProcessLog_ID = {run}")), "1");

    // With no server, the next run does the same, and then goes ahead.
    let (running, run) = start_long_run(w, "p");
    kill(running);
    let steps = sql_step("first", &w.mark("first"), "") + &sql_step("long", w.gate(), "timeout = '20s'");
    w.apply(&(process("p", "") + &steps));
    assert_eq!(step_statuses(&w.run(&["p", "--resume"], 0)), ["first:skipped", "long:success"]);
    assert_eq!((&w.show(&run)["status"], w.marks()), (&json!("interrupted"), vec!["first".into(), "first".into()]));
}

fn r3_a_slow_live_run_is_left_alone(w: &World) {
    w.apply(&(process("p", "") + &sql_step("s", w.gate(), "")));
    let gate = w.close_gate();
    let running = w.spawn(&["run", "p"]);
    let run = w.wait_for_step("s");
    // A frozen runner sends nothing at all, and is still alive.
    running.signal("STOP");
    (0..7).for_each(|_| drop(w.dpf(&["serve", "--once"]).ok()));
    w.dpf(&["release", &run]).exits(3).says("is alive");
    running.signal("CONT");
    drop(gate);
    running.finish().ok();
}

fn a_step_cut_off_without_a_transaction_is_not_resumed_blindly(w: &World) {
    long_process(w, "transaction = false");
    let (running, _) = start_long_run(w, "p");
    kill(running);
    w.dpf(&["run", "p", "--resume"]).exits(3).says("may have been kept");
    assert_eq!(
        step_statuses(&w.run(&["p", "--resume", "--from", "last"], 0)),
        ["first:skipped", "long:skipped", "last:success"]
    );
}

/// Leaves the catalog as a crash between the last step's COMMIT and its end row would.
fn undo_last_end_row(w: &World) {
    w.catalog.run(
        "delete from ProcessLog_Step where ProcessLog_Step_ID = (select max(ProcessLog_Step_ID) from ProcessLog_Step);
         delete from Saved_Value;
         update ProcessLog set Status = 'R', Outcome = 'running', Holds_Process = 1, Ended_At = null",
    );
}

fn a_crash_just_after_a_commit_never_repeats_the_step(w: &World) {
    w.apply(&(process("p", "") + &sql_step("s", &w.mark("once"), "")));
    w.run(&["p"], 0);
    undo_last_end_row(w);
    let resumed = w.dpf(&["run", "p", "--resume"]);
    // Only PostgreSQL can tell afterwards whether a transaction committed.
    match w.dialect {
        Postgres => assert_eq!((resumed.code, step_statuses(&w.show(1))), (0, vec!["s:success".into()])),
        _ => drop(resumed.exits(3).says("may have been kept")),
    }
    assert_eq!((&w.show(1)["status"], w.marks()), (&json!("interrupted"), vec!["once".into()]));
}

fn a_crash_while_saving_values_never_reuses_the_old_ones(w: &World) {
    w.mark("");
    w.dw.run(w.pick(
        "",
        "create procedure work(inout n int) language sql as 'insert into mark values (n); select n + 1'",
        "create procedure work @n int output as begin insert into mark values (cast(@n as varchar(9))); set @n += 1 end",
    ));
    w.apply(&(process("p", "") + &step("s", "procedure", "procedure = 'work'\nparameters = { n = 1 }")));
    w.run(&["p"], 0);
    undo_last_end_row(w);
    if w.dialect == Mssql {
        assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "should be 2 if its work was kept");
        w.dpf(&["values", "set", "p", "s", "n", "2"]).ok();
    }
    w.run(&["p"], 0);
    assert_eq!(w.marks(), ["1", "2"]);
}

fn the_process_stays_held_until_a_leftover_statement_is_known_to_be_gone(w: &World) {
    long_process(w, "");
    let (running, run) = start_long_run(w, "p");
    kill(running);
    let point_at = |url: &str| w.apply(&format!("[[connection]]\nname = 'dw'\nurl = '{url}'"));
    point_at(&w.dw.url.replace(&w.dw.name, "out_of_reach"));
    w.dpf(&["run", "p"]).exits(3).says("may still be running");
    assert_eq!(step_statuses(&w.show(&run)), ["first:success", "long:interrupted", "last:skipped"]);
    point_at(&w.dw.url);
    w.dpf(&["serve", "--once"]).ok();
    assert_eq!(w.show(&run)["holds_process"], false);
    assert_statement_is_gone(w);
    assert_eq!(w.catalog.value("select count(*) from Process_EmailLog"), "1");
}

fn a_runner_that_loses_the_catalog_starts_no_further_step(w: &World) {
    long_process(w, "critical = false");
    let (running, run) = start_long_run(w, "p");
    w.catalog.run("select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()");
    running.finish().exits(1).says("could not write to the catalog");
    w.dpf(&["serve", "--once"]).ok();
    assert_eq!((&w.show(&run)["status"], w.marks()), (&json!("interrupted"), vec!["first".into()]));
    assert_statement_is_gone(w);
}
