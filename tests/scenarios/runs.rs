use crate::support::*;

scenarios! {
    ALL: a_run_logs_two_rows_and_the_counts_of_each_step,
    ALL: a_failed_step_is_undone_logged_and_stops_the_run,
    ALL: a_step_that_is_not_critical_only_warns,
    ALL: without_a_transaction_earlier_statements_are_kept,
    ALL: a_step_cannot_end_its_transaction_or_leave_one_open,
    ALL: one_of_eight_starters_runs,
    ALL: locks_and_environments_refuse_or_skip,
    ALL: parameters_arrive_as_values,
    ALL: a_step_starts_with_a_clean_session,
    SERVERS: messages_are_logged_as_they_arrive,
    SERVERS: an_unclosed_comment_does_not_swallow_the_rest,
    SERVERS: a_flood_of_messages_is_cut_with_a_notice,
    SERVERS: an_unreachable_connection_fails_its_step,
    POSTGRES: a_failure_at_commit_is_a_failure,
}

fn a_run_logs_two_rows_and_the_counts_of_each_step(w: &World) {
    let change = "insert into t values (1), (2), (3); update t set n = n + 10 where n > 1; delete from t where n = 1; select * from t";
    w.apply(&(process("p", "") + &sql_step("make", "create table t (n int)", "") + &sql_step("change", change, "")));
    let run = w.run(&["p"], 0);
    assert_eq!(run["status"], "success");
    assert_eq!(run["steps"][1]["rows"], json!({ "read": 2, "inserted": 3, "updated": 2, "deleted": 1, "rejected": 0 }));
    assert_eq!(run["started"].as_str().unwrap().len(), "2027-01-02T01:15:00.000Z".len());
    let started: chrono::DateTime<chrono::Utc> = run["started"].as_str().unwrap().parse().unwrap();
    assert!((chrono::Utc::now() - started).num_minutes().abs() < 30, "times are UTC");
    assert_eq!(
        w.catalog.rows("select Step_Num, Status from ProcessLog_Step order by ProcessLog_Step_ID"),
        ["1|R", "1|S", "2|R", "2|S"]
    );
    assert_eq!(w.catalog.rows("select Status from ProcessLog"), ["S"]);
    assert_eq!(w.dpf(&["history", "--json"]).json()[0]["run"], run["run"]);
}

fn a_failed_step_is_undone_logged_and_stops_the_run(w: &World) {
    let failing = format!("{};\n\ninsert into mark (name) values (null)", w.mark("undone"));
    w.apply(
        &(process("p", "")
            + &sql_step("a", &w.mark("a"), "")
            + &sql_step("b", &failing, "")
            + &sql_step("c", &w.mark("c"), "")),
    );
    let run = w.run(&["p"], 1);
    assert_eq!(step_statuses(&run), ["a:success", "b:failed", "c:skipped"]);
    let error = &run["steps"][1]["error"];
    assert_eq!((&error["code"], &error["line"]), (&json!(w.pick("1299", "23502", "515")), &json!(3)));
    assert_contains(error["message"].to_string().to_lowercase(), "null");
    assert_eq!(run["steps"][1]["rows"]["inserted"], 0);
    assert_eq!(w.marks(), ["a"]);
    assert_eq!(w.catalog.rows("select Status, Error_Step_Name from ProcessLog"), ["F|b"]);
}

fn a_step_that_is_not_critical_only_warns(w: &World) {
    w.apply(
        &(process("p", "")
            + &sql_step("a", "select * from nowhere", "critical = false")
            + &sql_step("b", &w.mark("b"), "")),
    );
    let run = w.run(&["p"], 0);
    assert_eq!((&run["status"], step_statuses(&run)), (&json!("warning"), vec!["a:failed".into(), "b:success".into()]));
}

fn without_a_transaction_earlier_statements_are_kept(w: &World) {
    let sql = format!("{}; insert into mark (name) values (null)", w.mark("kept"));
    w.apply(&(process("p", "") + &sql_step("s", &sql, "transaction = false")));
    assert_eq!(w.run(&["p"], 1)["steps"][0]["rows"]["inserted"], Value::Null);
    assert_eq!(w.marks(), ["kept"]);
}

fn a_step_cannot_end_its_transaction_or_leave_one_open(w: &World) {
    for (sql, settings, cause) in [
        (format!("{}; commit; {}", w.mark("a"), w.mark("b")), "", "transaction = false"),
        (format!("{}; rollback; {}", w.mark("a"), w.mark("b")), "", "transaction = false"),
        (format!("begin transaction; {}", w.mark("a")), "transaction = false", "left a transaction open"),
    ] {
        w.apply(&(process("p", "") + &sql_step("s", &sql, settings)));
        assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], cause);
        assert!(w.marks().is_empty(), "{sql}");
    }
    w.apply(
        &(process("p", "")
            + &sql_step("s", &format!("begin transaction; {}; commit", w.mark("own")), "transaction = false")),
    );
    w.run(&["p"], 0);
    assert_eq!(w.marks(), ["own"]);
}

fn one_of_eight_starters_runs(w: &World) {
    w.apply(&(process("p", "") + &sql_step("s", &format!("{}; {}", w.gate(), w.mark("ran")), "")));
    let gate = w.close_gate();
    let mut starters: Vec<_> = (0..8).map(|_| w.spawn(&["run", "p"])).collect();
    wait_until("seven are refused", || {
        starters.iter_mut().filter_map(|starter| starter.child.try_wait().unwrap()).count() == 7
    });
    drop(gate);
    let mut outputs: Vec<_> = starters.into_iter().map(Running::finish).collect();
    outputs.sort_by_key(|output| output.code);
    outputs.remove(0).ok();
    outputs.into_iter().for_each(|output| drop(output.exits(3).says("already running")));
    assert_eq!(w.marks(), ["ran"]);
}

fn locks_and_environments_refuse_or_skip(w: &World) {
    let steps = sql_step("a", &w.mark("a"), "environments = ['uat']") + &sql_step("b", &w.mark("b"), "enabled = false");
    w.apply(
        &(process("p", "")
            + &steps
            + &sql_step("c", &w.mark("c"), "")
            + &process("dev", "environments = ['development']")),
    );
    w.dpf(&["run", "dev"]).exits(3).says("runs only in development");
    w.dpf(&["lock", "p"]).ok();
    w.dpf(&["run", "p"]).exits(3).says("is locked");
    assert_eq!(w.catalog.value("select count(*) from ProcessLog"), "0");
    w.dpf(&["unlock", "p"]).ok();
    assert_eq!(step_statuses(&w.run(&["p"], 0)), ["a:skipped", "b:skipped", "c:success"]);
    assert_eq!(w.marks(), ["c"]);
}

fn parameters_arrive_as_values(w: &World) {
    w.dw.run("create table t (word varchar(80), n int, due date, rate decimal(9, 2), other varchar(80))");
    let sql = "insert into t select :word, @n + 1, :due, :rate * 2, ':word' where :word is not null";
    w.apply(
        &(process("p", "parameters = { word = 'plain', n = 1, due = 2027-01-02, rate = 1.25 }")
            + &sql_step("s", sql, "")),
    );
    let hostile = r"x'); drop table t; -- \ :n $1";
    let run = w.run(&["p", "--set", &format!("WORD={hostile}"), "--set", "n=41"], 0);
    assert_eq!(
        w.dw.rows("select * from t"),
        [format!("{hostile}|42|2027-01-02|{}|:word", w.pick("2.5", "2.50", "2.50"))]
    );
    assert_eq!(run["parameters"]["n"], 41);
    w.dpf(&["run", "p", "--set", "n=many"]).exits(2).says("not a number");
    w.dpf(&["run", "p", "--set", "wrod=x"]).exits(2).says("Did you mean `word`?");
    w.apply(&(process("p", "") + &sql_step("s", "insert into t (n) values (:undeclared)", "")));
    w.run(&["p"], 1);
    w.run(&["p", "--set", "undeclared=7"], 0);
    assert_eq!(w.dw.rows("select n from t order by n"), ["7", "42"]);
}

fn a_step_starts_with_a_clean_session(w: &World) {
    let sql = w.pick(
        "create temp table scratch (n int)",
        "create temp table scratch (n int)",
        "create table #scratch (n int)",
    );
    w.apply(&(process("p", "") + &sql_step("a", sql, "") + &sql_step("b", sql, "")));
    assert_eq!(w.run(&["p"], 0)["status"], "success");
}

fn messages_are_logged_as_they_arrive(w: &World) {
    let say = |text: &str| {
        w.pick(String::new(), format!("do $$ begin raise notice '{text}'; end $$"), format!("print '{text}'\ngo\n"))
    };
    w.apply(
        &(process("p", "")
            + &sql_step("s", &format!("{}; {}; {}", say("Begin transaction"), w.gate(), say("done")), "")),
    );
    let gate = w.close_gate();
    let running = w.spawn(&["run", "p", "--json"]);
    let run = w.wait_for_step("s");
    wait_until("the first message is logged", || w.show(&run)["steps"][0]["messages"] == json!(["Begin transaction"]));
    drop(gate);
    assert_eq!(running.finish().ok().json()["steps"][0]["messages"], json!(["Begin transaction", "done"]));
}

fn a_flood_of_messages_is_cut_with_a_notice(w: &World) {
    let sql = w.pick(
        "",
        "do $$ begin for i in 1..10050 loop raise notice '%', i; end loop; end $$",
        "declare @i int = 0; while @i < 10050 begin set @i += 1; print @i end",
    );
    w.apply(&(process("p", "") + &sql_step("s", sql, "")));
    let messages = w.run(&["p"], 0)["steps"][0]["messages"].as_array().unwrap().clone();
    assert_eq!((messages.len(), &messages[9_999]), (10_001, &json!("10000")));
    assert_contains(&messages[10_000], "first 10000 messages");
}

fn an_unreachable_connection_fails_its_step(w: &World) {
    let url = w.dw.url.replace(&w.dw.name, "no_such_database");
    w.apply(
        &(format!("[[connection]]\nname = 'dw'\nurl = '{url}'\n") + &process("p", "") + &sql_step("s", "select 1", "")),
    );
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "Cannot connect to no_such_database");
}

fn a_failure_at_commit_is_a_failure(w: &World) {
    w.dw.run("create table t (n int unique deferrable initially deferred)");
    let sql = "set transaction isolation level serializable; insert into t values (1), (1)";
    w.apply(&(process("p", "") + &sql_step("s", sql, "")));
    let step = &w.run(&["p"], 1)["steps"][0];
    assert_eq!((&step["error"]["code"], &step["rows"]["inserted"]), (&json!("23505"), &json!(0)));

    // These commits share a round trip with the next step's BEGIN.
    let steps = [("a", "(1)"), ("b", "(2), (2)"), ("c", "(3)"), ("d", "(4)")];
    let steps = steps.map(|(name, rows)| sql_step(name, &format!("insert into t values {rows}"), "critical = false"));
    w.apply(&(process("p", "") + &steps.concat()));
    assert_eq!(step_statuses(&w.run(&["p"], 0)), ["a:success", "b:failed", "c:success", "d:success"]);
    assert_eq!(w.dw.rows("select n from t order by n"), ["1", "3", "4"]);
}

fn an_unclosed_comment_does_not_swallow_the_rest(w: &World) {
    w.apply(&(process("p", "") + &sql_step("s", &format!("select 1; /* load /stage/*.csv */ {}", w.mark("a")), "")));
    w.run(&["p"], 1);
}
