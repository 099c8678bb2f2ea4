use crate::support::*;

scenarios! {
    ALL: missing_tables_columns_and_folders_are_errors,
    SERVERS: a_call_that_no_longer_fits_is_an_error,
    SQLITE: mirrors_and_merges_are_checked_on_both_sides,
    SQLITE: a_failing_connection_is_reported_once_and_no_file_is_created,
    SQLITE: m5_with_nobody_on_the_list_the_run_stands_and_check_reports_it,
    SQLITE: schedules_and_test_cases_that_lead_nowhere_are_found,
    ALL: a_clean_up_removes_only_what_is_still_unused,
    SQLITE: the_script_does_nothing_until_it_is_uncommented,
    SQLITE: the_demo_has_no_errors,
}

/// "object: message" for each finding that `keep` accepts.
fn findings(w: &World, code: i32, keep: impl Fn(&Value) -> bool) -> Vec<String> {
    let all = w.dpf(&["check", "--json"]).exits(code).json();
    let line = |found: &Value| format!("{}: {}", found["object"].as_str().unwrap(), found["message"].as_str().unwrap());
    all.as_array().unwrap().iter().filter(|found| keep(found)).map(line).collect()
}

fn errors(w: &World) -> Vec<String> {
    findings(w, 1, |found| found["kind"] == "error")
}

fn warnings(w: &World) -> Vec<String> {
    findings(w, 0, |found| found["kind"] == "warning" && found["unused"] == false)
}

fn unused(w: &World) -> Vec<String> {
    findings(w, 0, |found| found["unused"] == true)
}

#[track_caller]
fn assert_each(found: &[String], parts: &[&str]) {
    assert_eq!(found.len(), parts.len(), "{found:#?}");
    found.iter().zip(parts).for_each(|(line, part)| assert_contains(line, part));
}

fn report(code: &str, sheet: &str) -> String {
    format!("[[report]]\ncode = '{code}'\nconnection = 'dw'\nfolder = 'out'\n[[report.sheet]]\nname = 'a'\n{sheet}\n")
}

fn missing_tables_columns_and_folders_are_errors(w: &World) {
    w.dw.run("create table orders (id int)");
    w.write("in/readme.txt", "");
    let file = |name: &str, settings: &str| step(name, "file", settings);
    w.apply(
        &[
            process("p", ""),
            sql_step("early", "delete from scratch", ""),
            sql_step("make", "create table scratch (id int)", ""),
            sql_step("fine", "with w as (select id from Orders) insert into scratch select id from w", ""),
            file("made", "pattern = 'in/*.csv'\ntable = 'scratch'\narchive = 'not/yet'"),
            file("column", "pattern = 'in/*.csv'\ntable = 'orders'\nrename = { Key = 'idd' }"),
            file("lost", "pattern = 'gone/*.csv'\ntable = 'nowhere'"),
            step("check", "check", "sql = 'select 1 from orders o join customers c on c.id = o.id'"),
            sql_step("off", "delete from nothing1", "enabled = false"),
            sql_step("uat", "delete from nothing2", "environments = ['uat']"),
            report("R", "sql = 'select * from sales'"),
        ]
        .concat(),
    );
    assert_each(
        &errors(w),
        &[
            "R: Sheet `a`: There is no table named sales",
            "p: Step `early`: There is no table named scratch",
            "has no column `idd`",
            "p: Step `lost`: There is no table named nowhere",
            "p: Step `check`: There is no table named customers",
            "gone cannot be read",
        ],
    );
    assert!(!w.folder().join("not").exists() && !w.folder().join("out").exists());
    assert_contains(w.dpf(&["check"]).exits(1).stdout, "6 errors");
}

fn a_call_that_no_longer_fits_is_an_error(w: &World) {
    w.dw.run(w.pick(
        "",
        "create procedure work(region text, transform_run_id int) language plpgsql as $$ begin raise sqlstate '51001'; end $$",
        "create procedure work @region varchar(5), @transformRunId int as throw 51001, 'no', 1",
    ));
    let call = |name: &str, settings: &str| step(name, "procedure", &format!("procedure = 'work'\n{settings}"));
    w.apply(
        &[
            "[[business_error]]\nnumber = 51001\nmessage = 'Raised in the procedure'\n".to_owned(),
            process("fine", "parameters = { region = 'EU' }"),
            call("s", ""),
            sql_step("sql", w.pick("", "call work('EU', 1)", "exec work 'EU', 1"), ""),
            process("p", ""),
            call("unknown", "parameters = { region = 'EU', regoin = 'US' }"),
            call("required", ""),
            step("gone", "procedure", "procedure = 'vanished'"),
            sql_step("sql", w.pick("", "call vanished()", "exec vanished"), ""),
            call("long", "parameters = { region = 'Antarctica' }"),
            report("R", "procedure = 'work'\nparameters = { region = 'EU' }"),
        ]
        .concat(),
    );
    let mut expected = vec![
        "R: Sheet `a`: Parameter `transform",
        "has no parameter `regoin`",
        "p: Step `required`: Parameter `region`",
        "p: Step `gone`: There is no procedure",
        "p: Step `sql`: There is no procedure named vanished",
    ];
    expected.extend((w.dialect == Mssql).then_some("`Antarctica` is too long"));
    assert_each(&errors(w), &expected);
    assert_each(&findings(w, 1, |found| found["object_kind"] == "business_error"), &[]);
}

fn mirrors_and_merges_are_checked_on_both_sides(w: &World) {
    let erp = w.add_connection("erp", Sqlite);
    erp.run("create table erp_order (id int primary key)");
    w.dw.run("create table orders (id int primary key)");
    w.apply(
        &[
            process("p", ""),
            step("copy", "mirror", "source_connection = 'erp'\ntables = ['erp_*', 'crm_*']"),
            step("copied", "merge", "source = 'erp_order'\ntable = 'orders'"),
            step(
                "far",
                "merge",
                "source_connection = 'erp'\nsource = 'erp_order'\ntable = 'lost'\nwatermark = 'changed'",
            ),
        ]
        .concat(),
    );
    let mut found = errors(w);
    found.sort();
    assert_each(&found, &["matches `crm_*`", "There is no table named lost", "erp_order has no column `changed`"]);
}

fn a_failing_connection_is_reported_once_and_no_file_is_created(w: &World) {
    w.write("junk.db", "This text is long enough to be taken for a header, and it is not a database.".repeat(9));
    let mut toml = String::new();
    for (name, file, settings) in
        [("absent", "absent.db", ""), ("junk", "junk.db", ""), ("uat", "no/uat.db", "environments = ['uat']")]
    {
        toml += &format!("[[connection]]\nname = '{name}'\nurl = 'sqlite:{file}'\n");
        toml += &format!("[[process]]\nname = 'on_{name}'\nconnection = '{name}'\n{settings}\n");
        toml += &(sql_step("a", "delete from a", "") + &sql_step("b", "delete from b", ""));
    }
    w.apply(&toml);
    assert_each(&errors(w), &["absent.db does not exist", "junk: It cannot be used"]);
    assert!(!w.folder().join("absent.db").exists());
}

fn m5_with_nobody_on_the_list_the_run_stands_and_check_reports_it(w: &World) {
    let email = |on: &str| format!("[[process.email]]\non = '{on}'\nto = ['Ops']\n");
    let person =
        |active: bool| format!("[[recipient]]\nemail = 'dba@example.com'\ngroups = ['Ops']\nactive = {active}\n");
    w.apply(
        &[
            person(false),
            process("child", "") + &sql_step("s", &w.mark("ran"), ""),
            process("parent", "") + &step("s", "process", "process = 'child'") + &email("error") + &email("success"),
        ]
        .concat(),
    );
    assert_eq!(w.run(&["parent"], 0)["status"], "success");
    assert_eq!(w.marks(), ["ran"]);
    assert_each(
        &warnings(w),
        &[
            "smtp: No mail can go out",
            "child: Nobody is told when it fails: it has no error email",
            "parent: Nobody is told when it fails: its error email has no active recipient",
            "parent: Its success email reaches nobody",
        ],
    );

    w.apply(&person(true));
    assert_each(&warnings(w), &["smtp: No mail can go out"]);
    w.apply("[[schedule]]\nname = 'alone'\nprocess = 'child'\ncron = '0 2 * * *'");
    assert_each(&warnings(w), &["smtp: No mail can go out", "child: Nobody is told"]);
}

fn schedules_and_test_cases_that_lead_nowhere_are_found(w: &World) {
    let schedule =
        |name: &str, more: &str| format!("[[schedule]]\nname = '{name}'\nprocess = 'p'\ncron = '0 2 * * *'\n{more}\n");
    let kept = process("p", "") + &sql_step("kept", "select 1", "");
    w.apply(
        &[
            kept.clone() + &sql_step("dropped", "select 2", ""),
            schedule("daily", ""),
            schedule("over", "end = '2020-01-31'"),
            schedule("paused", "paused = true"),
            "[[test]]\nname = 'case'\nprocess = 'p'\nstep = 'dropped'".to_owned(),
        ]
        .concat(),
    );
    w.dpf(&["lock", "p"]).ok();
    let found = findings(w, 0, |found| found["object_kind"] == "schedule");
    assert_each(&found, &["daily: It starts nothing while `p` is locked", "over: It will never fire"]);
    w.apply(&kept);
    assert_each(&errors(w), &["case: `p` has no step named `dropped`"]);
}

fn a_clean_up_removes_only_what_is_still_unused(w: &World) {
    let simple = |name: &str| process(name, "") + &sql_step("s", "select 1", "");
    w.apply(
        &[
            "[[connection]]\nname = 'spare'\nurl = 'sqlite:spare.db'\n".to_owned(),
            "[[recipient]]\nemail = 'dba@example.com'\ngroups = ['Ops', 'Old']\n".to_owned(),
            "[[recipient]]\nemail = 'left@example.com'\ngroups = ['Old']\n".to_owned(),
            [51001, 51002, 51003]
                .map(|number| format!("[[business_error]]\nnumber = {number}\nmessage = 'm'\nseverity = 'warning'\n"))
                .concat(),
            process("by_hand", "") + &step("s", "check", "sql = 'select 1 as n'\nerror = 51002"),
            simple("idle"),
            simple("long_ago"),
            report("NEVER", "sql = 'select 1 as n'"),
            report("ONCE", "sql = 'select 1 as n'"),
        ]
        .concat(),
    );
    w.run(&["by_hand"], 0);
    let old = w.run(&["long_ago"], 0)["run"].clone();
    w.catalog.run(&format!("update ProcessLog set Started_At = '2020-01-02 03:04:05.000' where ProcessLog_ID = {old}"));
    w.dpf(&["report", "run", "ONCE"]).ok();
    w.apply(&(process("by_hand", "") + &sql_step("s", "select 51001", "") + "[[process.email]]\nto = ['Ops']"));
    let offered = ["spare:", "Old:", "left@example.com:", "51003:", "NEVER:", "idle:", "long_ago:"];
    assert_each(&unused(w), &offered);

    let all = w.call("check_health", Value::Null);
    let ticked = all.as_array().unwrap().iter().filter(|found| found["unused"] == true);
    let mut chosen: Vec<Value> =
        ticked.map(|found| json!({ "kind": found["object_kind"], "name": found["object"] })).collect();
    w.run(&["idle"], 0);
    assert_contains(
        &w.try_call("clean_up", json!(chosen)).unwrap_err()["message"],
        "`idle` is in use, so nothing was removed",
    );
    assert_eq!(unused(w).len(), offered.len() - 1);

    chosen.retain(|own| own["name"] != "idle");
    assert_eq!(w.call("clean_up", json!(chosen)), 6);
    assert_each(&unused(w), &[]);
    assert_eq!(step_statuses(&w.show(old)), ["s:success"]);
    assert_eq!(w.catalog.rows("select Address from Recipient"), ["dba@example.com"]);
    for (among, text, name) in [("step", "HAND s", "s"), ("unlocked_process", "id", "idle"), ("report", "on", "ONCE")] {
        assert_eq!(w.call("find_names", json!({ "among": among, "text": text }))[0]["name"], name);
    }
}

fn the_script_does_nothing_until_it_is_uncommented(w: &World) {
    let names = ["--help", "It's \"odd\" $HOME; `x` & #1"];
    w.apply(&names.map(|name| format!("[[group]]\nname = {}\n", json!(name))).concat());
    let script = w.dpf(&["check", "--script"]).ok().stdout;
    assert!(script.lines().all(|line| line.is_empty() || line.starts_with('#')), "{script}");
    assert_eq!(script.matches("# dpf delete group").count(), 2);
    if cfg!(unix) {
        let program = w.command("dpf", &[]).get_program().to_string_lossy().into_owned();
        let file = w.write("clean.sh", script.replace("# dpf delete group", &format!("'{program}' delete group")));
        let mut shell = std::process::Command::new("sh");
        shell.arg(file).env("DPF_HOME", w.folder().join("home"));
        Running::start(shell).finish().ok();
        assert_each(&unused(w), &["dw: Unused"]);
    }
}

fn the_demo_has_no_errors(w: &World) {
    w.set_variable("DPF_CATALOG", &w.folder().join("demo.db").to_string_lossy());
    w.dpf(&["init", "--demo"]).ok();
    assert_each(&findings(w, 0, |found| found["kind"] == "error"), &[]);
}
