use crate::support::*;

scenarios! {
    SERVERS: r1_an_error_after_a_message_and_a_result_fails_the_step,
    SERVERS: r2_a_negative_return_code_fails_before_the_commit,
    POSTGRES: r6_a_procedure_that_commits_needs_transaction_false,
    MSSQL: a_procedures_stray_commit_commits_nothing,
    SERVERS: outputs_are_saved_for_the_next_run,
    SERVERS: saved_values_can_be_set_reset_shared_and_overridden,
    SERVERS: special_parameters_are_filled_and_read,
    SERVERS: a_gate_skips_the_steps_after_it,
    SERVERS: a_filter_hands_over_each_range_once,
    SERVERS: a_parameter_that_does_not_fit_is_named,
    SQLITE: sqlite_says_that_it_has_no_procedures,
}

/// Creates the procedure `work`, from the parameters and body for the database under test.
fn create(w: &World, postgres: (&str, &str), mssql: (&str, &str)) {
    w.mark("");
    w.dw.run(&w.pick(
        String::new(),
        format!("create procedure work({}) language plpgsql as $$ begin {} end $$", postgres.0, postgres.1),
        format!("create procedure work {} as begin {} end", mssql.0, mssql.1),
    ));
}

fn call(name: &str, settings: &str) -> String {
    step(name, "procedure", &format!("procedure = 'WORK'\n{settings}"))
}

fn create_counter(w: &World) {
    create(
        w,
        (
            "region text, inout last_id int default 500",
            "insert into mark values (region || last_id); last_id := last_id + 10;",
        ),
        (
            "@Region varchar(5), @Last_ID int = 500 output",
            "insert into mark values (concat(@Region, @Last_ID)); set @Last_ID += 10",
        ),
    );
}

fn r1_an_error_after_a_message_and_a_result_fails_the_step(w: &World) {
    let mark = w.mark("undone");
    create(
        w,
        ("", &format!("raise notice 'started'; {mark}; perform 1; raise exception 'too late';")),
        ("", &format!("print 'started'; {mark}; select 1; raiserror('too late', 16, 1)")),
    );
    for step in [call("s", ""), sql_step("s", w.pick("", "select 1; call work()", "exec work"), "")] {
        w.apply(&(process("p", "") + &step));
        let step = &w.run(&["p"], 1)["steps"][0];
        assert_contains(&step["error"]["message"], "too late");
        assert_eq!(step["messages"], json!(["started"]));
        assert!(w.marks().is_empty());
    }
}

fn r2_a_negative_return_code_fails_before_the_commit(w: &World) {
    let mark = w.mark("undone");
    create(w, ("out return_code int", &format!("{mark}; return_code := -1;")), ("", &format!("{mark}; return -1")));
    let mut steps = vec![call("s", "")];
    if w.dialect == Postgres {
        w.dw.run(&format!("create function f() returns int language plpgsql as $$ begin {mark}; return -1; end $$"));
        steps.push(step("s", "procedure", "procedure = 'public.f'"));
    }
    for step in steps {
        w.apply(&(process("p", "") + &step));
        assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "returned -1");
        assert!(w.marks().is_empty());
    }
}

fn r6_a_procedure_that_commits_needs_transaction_false(w: &World) {
    create(w, ("word text", "insert into mark values (word); commit;"), ("", ""));
    w.apply(&(process("p", "") + &call("s", "parameters = { word = 'kept' }")));
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "transaction = false");
    w.apply(&(process("p", "") + &call("s", "parameters = { word = 'kept' }\ntransaction = false")));
    w.run(&["p"], 0);
    assert_eq!(w.marks(), ["kept"]);
}

fn a_procedures_stray_commit_commits_nothing(w: &World) {
    create(w, ("", ""), ("", &format!("{}; commit", w.mark("undone"))));
    w.apply(&(process("p", "") + &call("s", "")));
    w.run(&["p"], 1);
    assert!(w.marks().is_empty());
}

fn outputs_are_saved_for_the_next_run(w: &World) {
    create_counter(w);
    let seeded = "parameters = { '@REGION' = 'EU', last_id = { value = 0, override = false } }";
    w.apply(&(process("p", "") + &call("s", seeded) + &sql_step("later", "select * from nowhere", "")));
    w.run(&["p"], 1);
    w.run(&["p"], 1);
    w.apply(&(process("p", "") + &call("renamed", seeded)));
    let run = w.run(&["p", "--set", "region=US"], 0);
    assert_eq!(w.marks(), ["EU0", "EU10", "US20"]);
    assert_eq!(run["steps"][0]["detail"]["outputs"][0]["value"], "30");
}

fn saved_values_can_be_set_reset_shared_and_overridden(w: &World) {
    create_counter(w);
    w.apply(&(process("p", "parameters = { region = 'a' }") + &call("s", "")));
    w.run(&["p"], 0);
    assert_eq!(w.dpf(&["values", "list", "p", "--json"]).json()[0]["value"], "510");
    w.dpf(&["values", "set", "p", "s", "last_id", "700"]).ok();
    w.run(&["p"], 0);
    w.dpf(&["values", "reset", "p", "s", "last_id"]).ok();
    w.run(&["p", "--set", "region=b"], 0);
    w.apply(
        &(process("p", "") + &call("s", "parameters = { region = 'c', last_id = { value = 1, override = true } }")),
    );
    w.run(&["p"], 0);
    let shared = |name| call(name, "parameters = { region = 'd', last_id = { value = 2, scope = 'global' } }");
    w.apply(&(process("q", "") + &shared("one") + &shared("two")));
    w.run(&["q"], 0);
    assert_eq!(w.marks(), ["a500", "a700", "b500", "c1", "d12", "d2"]);
}

fn special_parameters_are_filled_and_read(w: &World) {
    create(
        w,
        (
            "transform_run_id int, container_id uuid, debug bool, processstep_num int, inout filter_run_id int,
             inout filter_start_timestamp timestamp, inout rows_inserted int, inout rows_deleted int, inout return_msg text",
            "return_msg := concat_ws(',', transform_run_id, length(container_id::text), debug::int, processstep_num, filter_run_id,
                                     rows_inserted, extract(day from filter_start_timestamp));
             rows_inserted := 7; filter_run_id := 3; filter_start_timestamp := '2027-02-13 04:05:06.007';",
        ),
        (
            "@transformRunId int, @containerId uniqueidentifier, @debug bit, @PROCESSSTEP_NUM int, @filterRunId int output,
             @filterStartTimestamp datetime output, @rowsInserted int output, @rowsDeleted int output, @returnMsg varchar(100) output",
            "set @returnMsg = concat(@transformRunId, ',', len(cast(@containerId as varchar(40))), ',', cast(@debug as int), ',',
                 @PROCESSSTEP_NUM, ',', @filterRunId, ',', @rowsInserted, ',' + cast(day(@filterStartTimestamp) as varchar(2)));
             select @rowsInserted = 7, @filterRunId = 3, @filterStartTimestamp = '2027-02-13T04:05:06.007'",
        ),
    );
    w.apply(&(process("p", "") + &call("s", "")));
    let step = &w.run(&["p"], 0)["steps"][0];
    assert_eq!(step["messages"], json!(["1,36,0,1,-1,-1"]));
    assert_eq!((&step["rows"]["inserted"], &step["rows"]["deleted"]), (&json!(7), &Value::Null));
    assert_eq!(w.run(&["p", "--set", "debug=true"], 0)["steps"][0]["messages"], json!(["2,36,1,1,3,-1,13"]));
}

fn a_gate_skips_the_steps_after_it(w: &World) {
    create(
        w,
        ("out waiting int", "waiting := (select n from gate);"),
        ("@waiting int output", "select @waiting = n from gate"),
    );
    let steps = call("gate", "parameters = { waiting = { no_work_value = 0 } }")
        + &sql_step("a", &w.mark("a"), "")
        + &sql_step("b", &w.mark("b"), "");
    w.apply(&(process("p", "") + &sql_step("before", "select 1", "") + &steps));
    let run = w.run(&["p"], 0);
    assert_eq!(run["status"], "no_work");
    assert_eq!(step_statuses(&run), ["before:success", "gate:no_work", "a:skipped", "b:skipped"]);
    w.dw.run(w.gate());
    assert_eq!(w.run(&["p"], 0)["status"], "success");
    assert_eq!(w.marks(), ["a", "b"]);

    // What the gate let through is still owed after a failure, although the gate has nothing new.
    w.dw.run("drop table mark");
    w.run(&["p"], 1);
    w.dw.run("update gate set n = 0");
    w.run(&["p"], 1);
    w.dw.run("create table mark (name varchar(9))");
    assert_eq!([w.run(&["p"], 0)["status"].clone(), w.run(&["p"], 0)["status"].clone()], ["success", "no_work"]);
    assert_eq!(w.marks(), ["a", "b"]);
}

fn a_filter_hands_over_each_range_once(w: &World) {
    w.dw.run(&format!(
        "create table source (name varchar(9), batch int, changed {})",
        w.pick("", "timestamp", "datetime")
    ));
    let copy = |start: &str, end: &str, run: &str| {
        format!(
            "insert into mark select name from source where batch = {run} or (changed <= {end} and ({start} is null or changed > {start}));"
        )
    };
    create(
        w,
        (
            "filter_start_timestamp timestamp, filter_end_timestamp timestamp, filter_run_id int",
            &copy("filter_start_timestamp", "filter_end_timestamp", "filter_run_id"),
        ),
        (
            "@filterStartTimestamp datetime, @filterEndTimestamp datetime, @filterRunId int",
            &copy("@filterStartTimestamp", "@filterEndTimestamp", "@filterRunId"),
        ),
    );
    w.apply(&(process("by_time", "") + &call("s", "filter = { table = 'source', column = 'changed' }")));
    w.apply(&(process("by_run", "") + &call("s", "filter = { strategy = 'run', table = 'source', column = 'batch' }")));
    let statuses = |name, times| (0..times).map(|_| w.run(&[name], 0)["status"].clone()).collect::<Vec<_>>();
    w.dw.run("insert into source values ('a', 4, '2027-01-02T10:00:00.003')");
    assert_eq!(statuses("by_time", 2), ["success", "no_work"]);
    w.dw.run("insert into source values ('b', 9, '2027-01-13T10:00:00')");
    assert_eq!(statuses("by_time", 1), ["success"]);
    assert_eq!(w.marks(), ["a", "b"]);
    assert_eq!(statuses("by_run", 3), ["success", "success", "no_work"]);
    assert_eq!(w.marks(), ["a", "a", "b", "b"]);
}

fn a_parameter_that_does_not_fit_is_named(w: &World) {
    create_counter(w);
    let mut cases =
        vec![("parameters = { regoin = 'EU' }", "no parameter `regoin`. Did you mean"), ("", "has no default")];
    cases.extend((w.dialect == Mssql).then_some(("parameters = { region = 'Antarctica' }", "too long for @Region")));
    for (settings, cause) in cases {
        w.apply(&(process("p", "") + &call("s", settings)));
        assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], cause);
    }
    assert!(w.marks().is_empty());
}

fn sqlite_says_that_it_has_no_procedures(w: &World) {
    w.apply(&(process("p", "") + &call("s", "")));
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "SQLite has no stored procedures");
}
