//! The T-SQL that `dpf script` writes.

use dpf_db::{Direction, ObjectName, Procedure, ProcedureParameter};
use dpf_engine::{
    catalog::schema,
    definitions::Runnable,
    tsql::driver::{Place, Survey},
};
use dpf_model::Environment;

use crate::{
    support::*,
    tsql::{REGISTRY, emails, fails, id, last_run, log_rows, outcome},
};

scenarios! {
    SQLITE: all_shipped_and_generated_tsql_goes_to_the_parser,
    SQLITE: a_driver_is_refused_with_every_reason,
    MSSQL: a_template_procedure_is_logged_once_whoever_calls_it,
    MSSQL: a_driver_leaves_the_rows_and_the_log_that_the_engine_does,
    MSSQL: a_template_procedure_works_from_another_database_needs_sql_server,
    MSSQL: a_driver_works_from_another_database_needs_sql_server,
    MSSQL: the_install_script_makes_the_same_catalog_or_nothing,
    MSSQL: registered_messages_can_be_raised_by_number_needs_sql_server,
}

fn script(w: &World, arguments: &[&str]) -> String {
    w.dpf(&[&["script"], arguments].concat()).ok().stdout
}

/// Makes `database` the connection `dw`, with the tables that show what ran.
fn as_warehouse<'a>(w: &World, database: &'a Database) -> &'a Database {
    w.apply(&format!("[[connection]]\nname = 'dw'\nurl = {}", json!(database.url)));
    database
        .run("create table mark (name varchar(40) not null); create table gate (n int); insert into gate values (0)");
    database
}

fn mark(name: &str) -> String {
    format!("insert into mark (name) values ('{name}')")
}

fn marks(dw: &Database) -> Vec<String> {
    dw.rows("select name from mark order by name")
}

// On Babelfish, a procedure that is called from another database cannot find what it uses in its own.
fn a_template_procedure_is_logged_once_whoever_calls_it(w: &World) {
    templates_are_logged_once(w, as_warehouse(w, &w.catalog));
}

fn a_template_procedure_works_from_another_database_needs_sql_server(w: &World) {
    templates_are_logged_once(w, as_warehouse(w, &w.dw));
}

fn a_driver_leaves_the_rows_and_the_log_that_the_engine_does(w: &World) {
    driver_matches_engine(w, as_warehouse(w, &w.catalog));
}

fn a_driver_works_from_another_database_needs_sql_server(w: &World) {
    driver_matches_engine(w, as_warehouse(w, &w.dw));
}

/// Every kind of step that a driver runs, in `all` and the `child` that it nests.
fn every_kind() -> String {
    let by_company = "sql = \"with o as (select 'A' c union all select 'A' union all select 'B') select c from o\"\n\
                      error = 51001\ntable = 'orders'\ncolumn = 'customer'\ncompany_column = 'c'";
    let batches = "insert into mark values (:region + cast(@n as varchar)) -- C:\\\ninsert into mark values ('it''s $(x)')\nGO\n\
                   insert into mark values ('twice')\nGO 2";
    [
        REGISTRY.to_owned(),
        process("all", "max_parallel = 1\nparameters = { region = 'EU', n = 7, rate = 1.5, full = true }"),
        sql_step(
            "second",
            "insert into mark select 'after ' + cast(count(*) as varchar) from mark",
            "after = ['first']",
        ),
        sql_step("first", batches, "after = []"),
        sql_step("off", &mark("off"), "enabled = false\nafter = ['second']"),
        sql_step("uat", &mark("uat"), "environments = ['uat']"),
        sql_step(
            "optional",
            &format!("{}; throw 50000, 'no luck', 1", mark("undone")),
            "critical = false\nretries = 1",
        ),
        sql_step("warns", "throw 51001, '3 | EU', 1", "retries = 2"),
        sql_step("bare", &mark("bare"), "transaction = false"),
        step("call", "procedure", "procedure = 'add_mark'\nparameters = { code = 0 }"),
        step(
            "code",
            "procedure",
            "procedure = 'add_mark'\nparameters = { code = -1, region = 'lost' }\ncritical = false",
        ),
        step("companies", "check", &format!("{by_company}\nfix = \"{}\"", mark("fixed"))),
        step("clean", "check", "sql = 'select 1 from gate where n > @n order by n'"),
        step("dirty", "check", "sql = 'select n from gate'\ncritical = false"),
        step("nested", "process", "process = 'child'"),
        emails(),
        process("child", ""),
        sql_step("inner", &mark("inner"), ""),
    ]
    .concat()
}

/// What `dpf` would find if this world's catalog and warehouse were on SQL Server.
fn pretend_survey(w: &World, names: &[&str]) -> Survey {
    let runnable = |name: &&str| {
        let json =
            w.catalog.value(&format!("select Definition from Process_Version where Process_ID = {}", id(w, name)));
        Runnable { id: 1, version: 1, process: serde_json::from_str(&json).unwrap() }
    };
    let parameter = |name: &str, type_name: &str, direction| ProcedureParameter {
        name: name.to_owned(),
        type_name: type_name.to_owned(),
        direction,
        default: None,
        max_characters: None,
    };
    let procedure = |name: &str, parameters| {
        let found =
            Procedure { name: ObjectName::parse(name).unwrap(), parameters, function_result: None, source: None };
        (("dw".to_owned(), name.to_owned()), found)
    };
    let inputs = [parameter("region", "datetime", Direction::In), parameter("code", "int", Direction::In)];
    let outputs = ["rowsInserted", "returnMsg", "returnCode"].map(|name| parameter(name, "int", Direction::InOut));
    let error = json!({ "number": 51001, "message": "%d orders in %s" });
    let place = |name: &str| (name.to_owned(), Place { database: format!("{name}]'s"), version: 1 });
    Survey {
        catalog_key: "key".to_owned(),
        catalog_database: "Operational".to_owned(),
        processes: names.iter().map(runnable).collect(),
        places: [place("dw"), place("mart")].into(),
        procedures: [
            procedure("add_mark", [&inputs[..], &outputs].concat()),
            procedure("remembers", vec![parameter("last_id", "int", Direction::InOut)]),
        ]
        .into(),
        errors: [(51001, serde_json::from_value(error).unwrap())].into(),
    }
}

fn all_shipped_and_generated_tsql_goes_to_the_parser(w: &World) {
    let batches = schema::upgrade_batches(Mssql, 0, Environment::Production);
    assert_eq!(batches.iter().filter(|batch| batch.contains("alter procedure dbo.spOPER_")).count(), 9);
    keep_tsql("catalog", &batches.join("\nGO\n"));

    let _mart = w.add_connection("mart", Sqlite);
    let far = sql_step("far", "select @rate", "connection = 'mart'\nretries = 1\nretry_delay = '90s'");
    w.apply(&format!("{}{far}[[business_error]]\nnumber = 51002\nmessage = \"It's 5% of %s\"", every_kind()));
    let driver = pretend_survey(w, &["all", "child"]).script().unwrap();
    assert_contains(&driver, "waitfor delay '00:01:30.000'");
    assert_contains(&driver, &format!("exec {}.sys.sp_executesql", Mssql.quote("mart]'s")));
    keep_tsql("driver", &driver);

    let messages = script(w, &["messages"]);
    assert_contains(&messages, "N'It''s 5%% of %s'");
    keep_tsql("messages", &messages);
    w.dpf(&["script", "driver", "all"]).exits(2).says("on SQL Server");

    w.set_variable("DPF_CATALOG", "missing.db");
    keep_tsql("install", &script(w, &["install"]));
    keep_tsql("upgrade", &script(w, &["install", "--from", "1"]));
    w.dpf(&["script", "install", "--from", "99"]).exits(2).says("no format 99");
    script(w, &["step", "etl.[Load orders]", "--output", "step.sql"]);
    let step = std::fs::read_to_string(w.folder().join("step.sql")).unwrap();
    assert_contains(&step, "create procedure [etl].[Load orders]");
    keep_tsql("step", step.strip_prefix('\u{feff}').unwrap());
}

fn a_driver_is_refused_with_every_reason(w: &World) {
    let _other = w.add_connection("other", Sqlite);
    let cases = [
        (sql_step("s1", "select 1", "timeout = '1m'"), "has a time-out"),
        (sql_step("s2", "select 1", "connection = 'other'"), "uses `other`"),
        (sql_step("s3", "select 1 n into #t\nGO\nselect * from #T", ""), "uses #t on both sides of a GO"),
        (sql_step("s4", "set dateformat dmy\nGO\nselect 1", ""), "has SET dateformat before a GO"),
        (step("s5", "check", "sql = 'select 1; select 2'"), "is a check whose SQL is not one plain SELECT"),
        (step("s6", "procedure", "procedure = 'remembers'"), "gets the output `last_id`"),
        (step("s7", "procedure", "procedure = 'add_mark'"), "gives no value for `region`"),
        (step("s8", "process", "process = 'child'\nretries = 1"), "retries a nested process"),
        (sql_step("s9", "while @@trancount > 0 commit", ""), "has a loop of COMMITs"),
    ];
    let steps: String = cases.iter().map(|(step, _)| step.as_str()).collect();
    w.apply(&format!("{}{steps}{}{}", process("p", ""), process("child", ""), sql_step("a", "select 1", "")));
    let refusal = pretend_survey(w, &["p", "child"]).script().unwrap_err();
    for (number, (_, reason)) in (1..).zip(cases) {
        assert_contains(&refusal, &format!("Step `s{number}` of `p` {reason}"));
    }
}

/// Written in the older style: it raises before it logs, and returns the error's number.
fn raising_first(catalog: &str, work: &str) -> String {
    let log = |status: &str| {
        format!(
            "if @RUN_OUTSIDEOFPROCESS = 'N' exec {catalog}.dbo.spOPER_Add_Process_Step @PROCESS_ID = @PROCESS_ID, @STATUS = '{status}',
             @PROCESSSTEP_NUM = @PROCESSSTEP_NUM, @PROCESSLOGSTEP_COMMENT = null, @ERRORMESSAGE = @text, @ERRORNUMBER = @number;"
        )
    };
    format!(
        "create procedure older @PROCESS_ID int, @PROCESSSTEP_NUM int, @RUN_OUTSIDEOFPROCESS char(1) = 'N' as begin
         declare @number int = 0, @text varchar(1000);
         begin try {} {work}; {} end try
         begin catch
             select @number = error_number(), @text = error_message();
             raiserror(@text, 16, 1);
             {}
             exec {catalog}.dbo.spERROR_LOG 'etl', 'host', 'source', 'older', 'load', @number, @text, 'DATA', 'dw', 1, 16, 1;
         end catch
         return @number; end",
        log("R"),
        log("S"),
        log("E")
    )
}

fn templates_are_logged_once(w: &World, dw: &Database) {
    let work = |name: &str, when: u8| {
        format!("{}; if exists (select 1 from gate where n = {when}) throw 50000, '{name} broke', 1", mark(name))
    };
    let ours = format!("set @section = N'load'; set @rowsInserted = 1; {};", work("ours", 1));
    dw.run(&script(w, &["step", "ours"]).replace("-- Your work goes here.", &ours));
    dw.run(&raising_first(&w.catalog.name, &work("older", 2)));
    let calls = ["ours", "older"].map(|name| step(name, "procedure", &format!("procedure = '{name}'")));
    w.apply(&format!("{}{}", process("p", ""), calls.concat()));
    dw.run(&script(w, &["driver", "p"]));
    let (p, catalog) = (id(w, "p"), &w.catalog.name);
    let by_hand = format!(
        "begin try
             exec {catalog}.dbo.spOPER_Start_Process {p}; exec ours {p}, 1; exec older {p}, 2;
             exec {catalog}.dbo.spOPER_Set_Process_Status {p}, 'S';
         end try
         begin catch exec {catalog}.dbo.spOPER_Set_Process_Status {p}, 'F'; throw; end catch"
    );

    for (breaks, error) in [(0, None), (2, Some("older broke")), (1, Some("ours broke"))] {
        dw.run(&format!("update gate set n = {breaks}; delete from mark"));
        w.run(&["p"], i32::from(error.is_some()));
        let by_engine = log_rows(w, "p");
        assert_eq!(by_engine.len(), if breaks == 1 { 3 } else { 5 }, "{by_engine:#?}");
        for caller in ["exec spRUN_p", &by_hand] {
            match error {
                Some(part) => fails(&dw.another(), caller, part),
                None => dw.another().run(caller),
            }
            assert_eq!(log_rows(w, "p"), by_engine, "{caller}");
            assert_eq!(w.show(last_run(w, "p"))["steps"][0]["rows"]["inserted"] == 1, breaks != 1);
        }
    }
    assert_eq!(marks(dw), [""; 0]);
    let errors = w.call("list_logged_errors", last_run(w, "p").parse().unwrap());
    let logged = ["program", "section", "message", "step_number"].map(|key| errors[0][key].to_string());
    assert_eq!(logged, ["\"ours\"", "\"load\"", "\"ours broke\"", "1"]);

    let runs = last_run(w, "p");
    dw.run("update gate set n = 0; exec ours @RUN_OUTSIDEOFPROCESS = 'Y'");
    fails(&dw.another(), &format!("exec ours {p}, 1"), "has already ended");
    assert_eq!((marks(dw), last_run(w, "p")), (vec!["ours".to_owned()], runs));
}

fn driver_matches_engine(w: &World, dw: &Database) {
    let definitions = every_kind();
    dw.run(
        "create procedure add_mark @region varchar(20), @code int, @rowsInserted int = null output, @unused int = 5 as
         begin insert into mark values ('called ' + @region); set @rowsInserted = 1; return @code; end",
    );
    w.apply(&definitions);
    w.run(&["all"], 0);
    let by_engine = (log_rows(w, "all"), log_rows(w, "child"), marks(dw));
    dw.run("delete from mark");
    dw.run(&script(w, &["driver", "all"]));
    dw.run("exec spRUN_all");
    assert_eq!((log_rows(w, "all"), log_rows(w, "child"), marks(dw)), by_engine);
    let shown = w.show(last_run(w, "all"));
    assert_eq!(shown["steps"][12]["child_run"].to_string(), last_run(w, "child"));

    // A new recipient leaves the driver valid; a changed step does not.
    w.apply(&definitions.replace("error@example.com", "night@example.com"));
    dw.run("exec spRUN_all");
    let stray = format!("{}; commit", mark("stray"));
    let child =
        format!("{}{}{}", process("child", ""), sql_step("inner", &stray, ""), sql_step("later", &mark("later"), ""));
    w.apply(&child);
    fails(dw, "exec spRUN_child", "`child` has changed since this driver was generated");

    dw.run(&script(w, &["driver", "all"]));
    fails(dw, "exec spRUN_all", "ended as failed at step `nested`: `child` (run");
    assert_contains(outcome(w, "child"), "failed|");
    assert!(!marks(dw).iter().any(|mark| mark == "stray" || mark == "later"));
    assert_eq!(log_rows(w, "all").last().unwrap(), "ER|night@example.com|to");
}

fn the_install_script_makes_the_same_catalog_or_nothing(w: &World) {
    let objects = |database: &Database| {
        database.rows(
            "select o.name, c.name, type_name(c.user_type_id), c.max_length, c.is_nullable from sys.tables o
             join sys.columns c on c.object_id = o.object_id order by o.name, c.name;
             select name from sys.views order by name;
             select name from sys.procedures order by name",
        )
    };
    let install = script(w, &["install", "--environment", "uat"]);
    // Its last table but a few is in the way.
    w.dw.run("create table Process_EmailLog (n int)");
    assert!(w.dw.another().try_run(&install).is_err());
    assert_eq!(w.dw.value("select count(*) from sys.tables"), "1");
    w.dw.run("drop table Process_EmailLog");

    w.dw.run(&install);
    assert_eq!(objects(&w.dw), objects(&w.catalog));
    fails(&w.dw, &install, "already holds a catalog");
    w.dw.run(&script(w, &["install", "--from", "1"]));
    assert_eq!(objects(&w.dw), objects(&w.catalog));

    w.set_variable("DPF_CATALOG", &w.dw.url);
    w.apply(&format!(
        "[[connection]]\nname = 'dw'\nurl = {}\n{}{}",
        json!(w.dw.url),
        process("p", "environments = ['uat']"),
        sql_step("a", "select 1", "")
    ));
    w.run(&["p"], 0);
    w.dw.run(&script(w, &["driver", "p"]));
    w.dw.run("exec spRUN_p");
    assert_eq!(
        w.dw.rows("select Origin, Outcome from ProcessLog order by ProcessLog_ID"),
        ["command|success", "tsql|success"]
    );
}

fn registered_messages_can_be_raised_by_number_needs_sql_server(w: &World) {
    w.apply(&REGISTRY.replace("51001", "1951001"));
    w.dw.run(&script(w, &["messages"]));
    let raised = w.dw.try_run("raiserror(1951001, 16, 1, 3, 'EU')");
    w.dw.run("exec master.sys.sp_dropmessage 1951001");
    assert_contains(raised.unwrap_err(), "3 orders in EU have no customer");
}
