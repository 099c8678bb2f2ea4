use crate::support::*;

scenarios! {
    ALL: a_try_shows_results_and_changes_and_keeps_nothing,
    ALL: r9_a_commit_or_rollback_in_the_step_keeps_nothing_and_says_why,
    SERVERS: r9_a_commit_inside_a_procedure_keeps_nothing,
    ALL: commit_keeps_the_changes,
    ALL: tables_without_a_key_or_made_by_the_step_are_compared,
    SERVERS: a_procedure_runs_outside_its_process_and_its_values_stay,
    ALL: a_nested_process_is_tried_as_a_whole,
    ALL: a_cancelled_try_holds_no_lock,
    ALL: saved_cases_compare_expected_with_actual,
    SQLITE: cases_follow_their_step_and_process,
    SQLITE: a_large_result_is_capped_and_counted,
    POSTGRES: a_deferred_constraint_fails_the_try_as_it_would_the_run,
}

fn test(w: &World, arguments: &[&str], code: i32) -> Value {
    w.dpf(&[&["test", "p", "s", "--json"], arguments].concat()).exits(code).json()
}

fn a_try_shows_results_and_changes_and_keeps_nothing(w: &World) {
    w.dw.run("create table t (id int primary key, word varchar(9)); insert into t values (1, 'a'), (2, 'b'), (3, null), (4, 'd'), (5, 'e')");
    let sql = "update t set word = 'A' where id = 1; update t set word = word where id in (3, 4); update t set word = 'e ' where id = 5;
               delete from t where id = 2; insert into t values (6, :word); select id from t where id > 4 order by id";
    let email = "[[process.email]]\non = 'success'\nto = ['oncall@example.com']";
    for settings in ["", "transaction = false"] {
        w.apply(&(process("p", "") + &sql_step("s", sql, settings) + email));
        w.dpf(&["lock", "p"]).ok();
        let tried = test(w, &["--watch", "t", "--set", "word=new"], 0);
        assert_eq!(
            (&tried["status"], &tried["rolled_back"], &tried["rows"]["updated"]),
            (&json!("success"), &json!(true), &json!(4))
        );
        assert_eq!(tried["results"][0]["rows"], json!([["5"], ["6"]]));
        assert_eq!(tried["mail"][0]["reach"]["people"][0]["address"], "oncall@example.com");
        let changes = &tried["changes"][0];
        assert_eq!(changes["inserted"], json!({ "count": 1, "rows": [["6", "new"]] }));
        assert_eq!(changes["updated"]["rows"], json!([["1", "a", "1", "A"], ["5", "e", "5", "e "]]));
        assert_eq!(changes["deleted"]["rows"], json!([["2", "b"]]));
    }
    assert_contains(w.dpf(&["test", "p", "s", "--watch", "t", "--set", "word=x"]).ok().stdout, "a → A");
    assert_eq!(w.dw.value("select count(*), max(id) from t"), "5|5");
    assert_eq!(
        w.catalog.value("select (select count(*) from ProcessLog) + (select count(*) from Process_EmailLog)"),
        "0"
    );
}

fn r9_a_commit_or_rollback_in_the_step_keeps_nothing_and_says_why(w: &World) {
    let mut verbs = vec!["commit", "rollback"];
    verbs.extend((w.dialect == Mssql).then_some("while @@trancount > 0 commit"));
    for (verb, settings) in verbs.into_iter().flat_map(|verb| [(verb, ""), (verb, "transaction = false")]) {
        w.apply(
            &(process("p", "")
                + &sql_step("s", &format!("{}; {verb}; {}", w.mark("before"), w.mark("after")), settings)),
        );
        let tried = test(w, &[], 1);
        assert_eq!((&tried["status"], &tried["rolled_back"]), (&json!("failed"), &json!(true)));
        assert_contains(&tried["error"]["message"], "Nothing was kept");
        assert!(w.marks().is_empty(), "{verb} {settings}");
    }
}

fn r9_a_commit_inside_a_procedure_keeps_nothing(w: &World) {
    for verb in ["commit", "rollback"] {
        let body = format!("{}; {verb}; {};", w.mark("before"), w.mark("after"));
        w.dw.run(&w.pick(
            String::new(),
            format!("create procedure {verb}s() language plpgsql as $$ begin {body} end $$"),
            format!("create procedure {verb}s as begin {body} end"),
        ));
        w.apply(&(process("p", "") + &step("s", "procedure", &format!("procedure = '{verb}s'\ntransaction = false"))));
        assert_contains(&test(w, &[], 1)["error"]["message"], "Nothing was kept");
        assert!(w.marks().is_empty(), "{verb}");
    }
}

fn commit_keeps_the_changes(w: &World) {
    w.apply(&(process("p", "") + &sql_step("s", &w.mark("kept"), "")));
    let tried = test(w, &["--commit", "--watch", "mark"], 0);
    assert_eq!((&tried["rolled_back"], &tried["changes"][0]["inserted"]["count"]), (&json!(false), &json!(1)));
    w.apply(&(process("p", "") + &sql_step("s", &format!("{}; insert into mark values (null)", w.mark("undone")), "")));
    assert_eq!(test(w, &["--commit"], 1)["rolled_back"], true);
    w.apply(&(process("p", "") + &sql_step("s", &w.mark("elsewhere"), "environments = ['uat']")));
    w.dpf(&["test", "p", "s", "--commit"]).exits(3);
    assert_eq!(w.marks(), ["kept"]);
}

fn tables_without_a_key_or_made_by_the_step_are_compared(w: &World) {
    let no_equality = w.pick("text", "json", "xml");
    w.dw.run(&format!(
        "create table loose (word varchar(9), doc {no_equality}); insert into loose (word) values ('a'), ('a'), ('b')"
    ));
    let sql = "update loose set word = 'B' where word = 'b'; insert into loose (word) values ('a'), ('a');
               create table made (n int); insert into made values (1)";
    w.apply(&(process("p", "") + &sql_step("s", sql, "")));
    let changes = &test(w, &["--watch", "loose", "--watch", "made"], 0)["changes"];
    let mut inserted: Vec<String> =
        changes[0]["inserted"]["rows"].as_array().unwrap().iter().map(|row| row[0].to_string()).collect();
    inserted.sort();
    assert_eq!((inserted.concat(), &changes[0]["deleted"]["rows"]), (r#""B""a""a""#.to_owned(), &json!([["b", null]])));
    assert_eq!(changes[1]["inserted"]["rows"], json!([["1"]]));
    assert_contains(&test(w, &["--watch", "typo"], 1)["inspection_error"], "no table named typo");
    let step =
        w.call("get_definition", json!({ "kind": "process", "name": "p" }))["definition"]["value"]["step"][0].clone();
    let suggested = w.call("suggest_watched_tables", json!({ "connection": "dw", "step": step }));
    assert_eq!(suggested, json!([w.pick("loose", "public.loose", "dbo.loose")]));
}

fn a_procedure_runs_outside_its_process_and_its_values_stay(w: &World) {
    w.dw.run(w.pick(
        "",
        "create procedure work(run_outsideofprocess char, inout n int) language plpgsql as $$ begin raise notice '%', run_outsideofprocess; n := n + 1; end $$",
        "create procedure work @RUN_OUTSIDEOFPROCESS char(1) = 'N', @n int output as begin print @RUN_OUTSIDEOFPROCESS; set @n += 1 end",
    ));
    w.apply(&(process("p", "") + &step("s", "procedure", "procedure = 'work'\nparameters = { n = 1 }")));
    assert_eq!(w.run(&["p"], 0)["steps"][0]["messages"], json!(["N"]));
    for arguments in [&[][..], &["--commit"]] {
        let tried = test(w, arguments, 0);
        assert_eq!((&tried["messages"], &tried["detail"]["outputs"][0]["value"]), (&json!(["Y"]), &json!("3")));
    }
    assert_eq!(w.catalog.rows("select Saved_Text from Saved_Value"), ["2"]);
}

fn a_nested_process_is_tried_as_a_whole(w: &World) {
    let sees_first = "sql = \"select name from mark where name = 'first'\"\ncritical = false";
    let steps =
        sql_step("a", &w.mark("first"), "") + &step("b", "check", sees_first) + &sql_step("c", &w.mark("last"), "");
    w.apply(&(process("inner", "") + &steps + &process("p", "") + &step("s", "process", "process = 'inner'")));
    let tried = test(w, &["--watch", "mark"], 0);
    assert_eq!((&tried["status"], &tried["changes"][0]["inserted"]["count"]), (&json!("warning"), &json!(2)));
    assert_eq!(
        step_statuses(&json!({ "steps": tried["inner_steps"] })),
        ["inner › a:success", "inner › b:failed", "inner › c:success"]
    );
    assert_eq!(tried["data_errors"][0]["failed_rows"], 1);
    assert!(w.marks().is_empty());
    assert_eq!(
        w.catalog.value("select (select count(*) from ProcessLog) + (select count(*) from ProcessDataErrorLog)"),
        "0"
    );
}

fn a_cancelled_try_holds_no_lock(w: &World) {
    w.apply(&(process("p", "") + &sql_step("s", &format!("{}; {}", w.gate(), w.sleep(200)), "")));
    w.apply(&(process("probe", "") + &sql_step("s", "update gate set n = n", "timeout = '2s'")));
    let trying = w.spawn(&["test", "p", "s", "--json"]);
    wait_until("the try holds the gate", || w.dpf(&["run", "probe"]).code == 1);
    trying.signal("INT");
    assert_eq!(trying.finish().exits(1).json()["status"], "cancelled");
    w.apply(&(process("probe", "") + &sql_step("s", "update gate set n = n", "timeout = '20s'")));
    w.run(&["probe"], 0);
    assert_eq!(w.dw.value("select n from gate"), "0");
}

const CASES: &str = r#"
[[test]]
name = "doubles"
process = "p"
step = "s"
setup = "insert into t values (1, 1.25), (2, null)"
parameters = { factor = 2 }
rows = { updated = 2 }
query = "select id, amount from t order by id"
returns = [[1, 2.5], [2, "NULL"]]

[[test]]
name = "refuses <negative> & more"
process = "p"
step = "s"
setup = "insert into t values (1, 1)"
parameters = { factor = -1 }
outcome = "failed"
"#;

fn with_cases(w: &World, step_name: &str, sql: &str) {
    w.apply(&(process("p", "parameters = { factor = 1 }") + &sql_step(step_name, sql, "")));
}

fn saved_cases_compare_expected_with_actual(w: &World) {
    w.dw.run("create table t (id int primary key, amount decimal(9, 2) check (amount > 0))");
    with_cases(w, "s", "update t set amount = amount * :factor");
    w.apply(CASES);
    assert_contains(w.dpf(&["test", "--all"]).ok().stdout, "2 passed, 0 failed");

    with_cases(w, "s", "update t set amount = abs(amount * :factor) + 1 where amount > 0");
    let output = w.dpf(&["test", "--all", "p", "--junit", "junit.xml"]).exits(1).stdout;
    for part in [
        "rows updated\n    expected: 2\n    actual:   1",
        "expected: 1 | 2.5",
        "actual:   1 | 3.5",
        "0 passed, 2 failed",
    ] {
        assert_contains(&output, part);
    }
    let junit = std::fs::read_to_string(w.folder().join("junit.xml")).unwrap();
    assert_contains(&junit, r#"tests="2" failures="2""#);
    assert_contains(&junit, r#"name="refuses &lt;negative&gt; &amp; more" classname="p.s""#);

    // A case that expects a failure must not pass because its set-up failed.
    w.dw.run("drop table t");
    let results = w.dpf(&["test", "--all", "--json"]).exits(1).json();
    assert_contains(&results[1]["error"], "set-up SQL failed");
}

fn cases_follow_their_step_and_process(w: &World) {
    with_cases(w, "s", "select 1");
    w.try_apply(&CASES.replace("step = \"s\"", "step = \"x\"")).exits(2).says("defs.toml:5: `p` has no step named `x`");
    w.apply(CASES);
    with_cases(w, "renamed", "select 2");
    let export = w.dpf(&["export", "p"]).stdout;
    assert_eq!(export.matches("step = \"renamed\"").count(), 2);
    assert_eq!(w.apply(&export).stdout, "No changes.\n");
    w.dpf(&["delete", "process", "p"]).ok();
    assert_eq!(w.catalog.value("select count(*) from Test_Case"), "0");
}

fn a_large_result_is_capped_and_counted(w: &World) {
    let sql = "with recursive n (i) as (select 1 union all select i + 1 from n where i < 10500) select i from n";
    w.apply(&(process("p", "") + &sql_step("s", sql, "")));
    let result = &test(w, &[], 0)["results"][0];
    assert_eq!((result["rows"].as_array().unwrap().len(), &result["total_rows"]), (10_000, &json!(10_500)));
}

fn a_deferred_constraint_fails_the_try_as_it_would_the_run(w: &World) {
    w.dw.run("create table t (n int unique deferrable initially deferred)");
    w.apply(&(process("p", "") + &sql_step("s", "insert into t values (1), (1)", "")));
    assert_contains(&test(w, &[], 1)["error"]["message"], "t_n_key");
}
