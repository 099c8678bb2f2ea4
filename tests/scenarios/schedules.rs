//! Schedules as definitions, and the retention of history.

use dpf_engine::scheduler::retention::PURGED_WITH_RUN;

use crate::{
    scheduler::{ago, backdate, daily, due_log, marking_process, outcomes, schedule},
    support::*,
};

scenarios! {
    ALL: s1_a_time_that_the_clocks_skip_or_repeat_is_due_once,
    ALL: a_schedule_survives_export_and_follows_its_renamed_process,
    SQLITE: a_bad_schedule_is_refused_with_its_line,
    ALL: the_window_reads_next_coming_and_troubled_due_times,
    ALL: retention_purges_only_what_nothing_needs,
    SQLITE: retention_knows_every_table_that_names_a_run,
}

fn s1_a_time_that_the_clocks_skip_or_repeat_is_due_once(w: &World) {
    w.apply(&(marking_process(w, "p") + &schedule("s", "p", "cron = '15 2 * * *'\ntime_zone = 'Europe/Berlin'")));
    let next = |from| w.dpf(&["schedule", "next", "s", "--from", from, "--count", "2", "--json"]).ok().json();
    assert_eq!(next("2027-03-27T12:00:00Z"), json!(["2027-03-28T01:00:00Z", "2027-03-29T00:15:00Z"]));
    assert_eq!(next("2027-10-30T12:00:00Z"), json!(["2027-10-31T00:15:00Z", "2027-11-01T01:15:00Z"]));
    w.dpf(&["schedule", "next", "x"]).exits(2).says("no schedule named `x`");
}

fn a_schedule_survives_export_and_follows_its_renamed_process(w: &World) {
    let words = "repeat = 'monthly'\nnth = 'last'\nday_type = 'business_day'\nat = 19:00:00\nstart = 2027-01-01\nholidays = [2027-12-31]";
    w.apply(&(marking_process(w, "p") + &schedule("close", "P", words)));
    let exported = w.dpf(&["export"]).ok().stdout;
    w.apply(&exported);
    assert_eq!(w.catalog.value("select Version from Schedule"), "1");
    assert_eq!(
        w.dpf(&["schedule", "next", "close", "--from", "2027-12-01", "--count", "1"]).ok().stdout,
        "2027-12-30T19:00:00Z\n"
    );
    w.dpf(&["delete", "process", "p"]).exits(2).says("the schedule `close`");

    let mut stored = w.call("get_definition", json!({ "kind": "process", "name": "p" }));
    stored["definition"]["value"]["name"] = json!("q");
    let replaces = json!({ "name": "p", "version": stored["version"] });
    w.call("save_definition", json!({ "definition": stored["definition"], "replaces": replaces }));
    assert_eq!(w.call("list_schedules", json!({ "process": "q" }))[0]["schedule"]["process"], "q");
    let listed = w.dpf(&["schedule", "list"]).ok().says("No scheduler is running");
    assert_contains(listed.stdout, "On the last business day of every month at 19:00 (UTC)");
    w.dpf(&["delete", "schedule", "close"]).ok();
    assert_eq!(w.call("list_schedules", json!({})), json!([]));
}

fn a_bad_schedule_is_refused_with_its_line(w: &World) {
    w.apply(&marking_process(w, "p"));
    let refused = |process, keys| w.try_apply(&schedule("s", process, keys)).exits(2);
    refused("p", "cron = '15 2 * *'").says("defs.toml:4").says("it has 4 fields");
    refused("p", "cron = '0 0 30 2 *'").says("never due");
    refused("p", "at = '02:00'\ntime_zone = 'Europe/Berln'").says("Did you mean `Europe/Berlin`?");
    refused("nothing", "at = '02:00'").says("no process named `nothing`");
    assert_eq!(w.catalog.value("select count(*) from Schedule"), "0");
}

fn the_window_reads_next_coming_and_troubled_due_times(w: &World) {
    let schedules = daily("a", "p", "catch_up = false") + &schedule("b", "p", "every = '1m'\npaused = true");
    w.apply(&(marking_process(w, "p") + &schedules));
    let stamp = w.call("pulse", Value::Null);
    backdate(w, "a", 2);
    assert_eq!(w.call("scheduler_status", Value::Null)["overdue_schedules"], 1);
    w.dpf(&["serve", "--once"]).ok();
    assert_ne!(w.call("pulse", Value::Null), stamp);
    assert_eq!(outcomes(&w.call("troubled_due_times", Value::Null)), ["missed"]);
    assert_eq!(w.call("list_schedules", json!({}))[0]["last"]["due"], due_log(w, "a")[0]["due"]);

    let first = &w.call("list_due_times", json!({ "limit": 1 }))[0];
    let rest = w.call("list_due_times", json!({ "limit": 9, "before": { "due": first["due"], "id": first["id"] } }));
    assert_eq!(rest, json!([due_log(w, "a")[1]]));

    let now = chrono::Utc::now();
    let coming = || w.call("coming_due_times", json!({ "from": now, "to": now + chrono::TimeDelta::days(1) }));
    let next = &w.call("next_due_times", Value::Null)[0]["next"];
    assert_eq!(
        coming(),
        json!([{ "schedule": "a", "process": "p", "report": null, "times": [next], "has_more": false }])
    );
    w.dpf(&["schedule", "resume", "b"]).ok();
    assert_eq!(coming()[1]["has_more"], true);
}

fn retention_purges_only_what_nothing_needs(w: &World) {
    let mailing = marking_process(w, "mails") + "[[process.email]]\non = 'success'\nto = ['oncall@example.com']\n";
    let outer = process("outer", "") + &step("n", "process", "process = 'p'");
    w.apply(&(marking_process(w, "p") + &mailing + &outer + &daily("s", "p", "")));
    let run = |process| w.run(&[process], 0)["run"].to_string();
    let (held, unsent, _) = (run("p"), run("mails"), run("mails"));
    run("outer");
    backdate(w, "s", 3);
    w.dpf(&["serve", "--once"]).ok();
    let purged = [due_log(w, "s")[0]["run"].to_string(), run("p")];
    run("p");
    let old = ago(40 * 86_400);
    w.catalog.run(&format!("update ProcessLog set Started_At = '{old}', Ended_At = '{old}'"));
    w.catalog.run(&format!("update ProcessLog set Holds_Process = 1, Runner_Lock = null where ProcessLog_ID = {held}"));
    let runs = || w.catalog.rows("select ProcessLog_ID from ProcessLog order by ProcessLog_ID");
    let mut expected = runs();

    w.dpf(&["serve", "--once"]).ok();
    w.dpf(&["serve", "retention", "0"]).exits(2);
    assert_eq!(w.dpf(&["serve", "retention", "41d", "--json"]).ok().json()["runs_to_purge"], 0);
    w.dpf(&["serve", "retention", "1d"]).ok();
    assert_eq!(runs(), expected);
    assert_eq!(w.dpf(&["serve", "--once", "--json"]).ok().json()["purged_runs"], 2);
    expected.retain(|run| !purged.contains(run));
    assert_eq!(runs(), expected);
    assert!(expected.contains(&held) && expected.contains(&unsent));
    assert_eq!(due_log(w, "s"), json!([]));
    for table in PURGED_WITH_RUN {
        let sql = format!("select count(*) from {table} where ProcessLog_ID in ({})", purged.join(", "));
        assert_eq!(w.catalog.value(&sql), "0", "{table}");
    }
}

fn retention_knows_every_table_that_names_a_run(w: &World) {
    let sql = "select t.name from sqlite_master t join pragma_table_info(t.name) c
               where t.type = 'table' and c.name = 'ProcessLog_ID' order by t.name";
    let mut known = PURGED_WITH_RUN.to_vec();
    known.sort_unstable();
    assert_eq!(w.catalog.rows(sql), known);
}
