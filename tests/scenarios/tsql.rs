//! The spOPER procedures, called as a DBA's own T-SQL calls them.

use std::sync::Barrier;

use crate::support::*;

scenarios! {
    MSSQL: the_procedures_log_and_refuse_as_the_engine_does,
    MSSQL: a_race_has_one_winner_and_a_left_run_is_released_by_hand,
    MSSQL: a_failure_never_ends_as_a_success,
    MSSQL: mail_from_tsql_arrives_once,
    MSSQL: the_role_needs_only_execute_needs_sql_server,
}

pub const REGISTRY: &str = "
[[business_error]]
number = 51001
message = '%d orders in %s have no customer'
severity = 'warning'
advice = 'Ask sales.'
";

pub fn emails() -> String {
    ["error", "warning", "success"]
        .map(|on| format!("[[process.email]]\non = '{on}'\nto = ['{on}@example.com']\n"))
        .concat()
}

pub fn id(w: &World, process: &str) -> String {
    w.catalog.value(&format!("select Process_ID from Process where Name = '{process}'"))
}

pub fn last_run(w: &World, process: &str) -> String {
    w.catalog.value(&format!("select max(ProcessLog_ID) from ProcessLog where Process_ID = {}", id(w, process)))
}

/// What the last run logged, without what must differ between two runs: ids, times and who ran it.
pub fn log_rows(w: &World, process: &str) -> Vec<String> {
    let run = format!("where ProcessLog_ID = {}", last_run(w, process));
    w.catalog.rows(&format!(
        "select Status, Outcome, Holds_Process, Process_Version, Error_Step_Name, Error_Message, Overrides from ProcessLog {run};
         select Step_Num, Attempt, Is_End, Step_Name, Status, Outcome, Error_Code, Error_Message, Business_Error
         from ProcessLog_Step {run} order by Step_Num, Attempt, Is_End;
         select Step_Num, Reason from ProcessLog_Skip {run} order by Step_Num;
         select Step_Num, Error_Number, Database_Name, Table_Name, Column_Name, Company, Failed_Rows, Is_Fixed
         from ProcessDataErrorLog {run} order by Step_Num, Company;
         select m.EMTP_CD, r.Address, r.Field from Process_EmailLog m
         join Process_EmailLog_Recipient r on r.EmailLog_ID = m.EmailLog_ID {run} order by r.Address"
    ))
}

pub fn outcome(w: &World, process: &str) -> String {
    w.catalog
        .value(&format!("select Outcome, Error_Message from ProcessLog where ProcessLog_ID = {}", last_run(w, process)))
}

#[track_caller]
pub fn fails(session: &Database, sql: &str, part: &str) {
    assert_contains(session.try_run(sql).expect_err(sql), part);
}

/// Each of `calls` is the rest of a call of spOPER_Add_Process_Step.
fn steps(id: &str, calls: &[&str]) -> String {
    calls.iter().map(|call| format!("exec spOPER_Add_Process_Step {id}, {call};\n")).collect()
}

fn the_procedures_log_and_refuse_as_the_engine_does(w: &World) {
    let mixed = [
        sql_step("good", "select 1", ""),
        sql_step("off", "select 1", "enabled = false"),
        sql_step("elsewhere", "select 1", "environments = ['uat']"),
        sql_step("warns", "throw 51001, '3 | EU', 1", ""),
        sql_step("optional", "throw 50000, 'no luck', 1", "critical = false\nretries = 1"),
    ];
    let one = sql_step("a", "throw 50000, 'broken', 1", "");
    w.apply(&format!(
        "{REGISTRY}{}{}{}{}{one}{}{}{one}{}{one}{}{one}",
        process("mixed", "parameters = { region = 'EU' }"),
        mixed.concat(),
        emails(),
        process("bad", ""),
        emails(),
        process("needy", "depends_on = [{ process = 'bad' }]"),
        process("uat", "environments = ['staging', 'uat']"),
        process("100% locked", ""),
    ));
    let refuses_alike = |name: &str| {
        let engine = w.dpf(&["run", name]).exits(3).stderr;
        fails(
            &w.catalog.another(),
            &format!("exec spOPER_Start_Process {}", id(w, name)),
            engine.trim().trim_start_matches("error: "),
        );
    };
    w.catalog.run(&format!("exec spOPER_Set_Process_Lock {}, 'Y'", id(w, "100% locked")));
    ["needy", "uat", "100% locked"].into_iter().for_each(refuses_alike);

    let (p, bad) = (id(w, "mixed"), id(w, "bad"));
    w.run(&["mixed"], 0);
    let by_engine = log_rows(w, "mixed");
    let (warned, failed) = ("'E', 4, null, '3 | EU', 51001", "'E', 5, null, 'no luck', 50000");
    let calls = steps(&p, &["'R', 1", "'S', 1", "'R', 4", warned, "'R', 5", failed, "'R', 5", failed]);
    w.catalog.run(&format!("exec spOPER_Start_Process {p}; {calls} exec spOPER_Set_Process_Status {p}, 'S'"));
    assert_eq!(log_rows(w, "mixed"), by_engine);
    let shown = w.show(last_run(w, "mixed"));
    assert_eq!((&shown["origin"], &shown["parameters"]), (&json!("tsql"), &json!({ "region": "EU" })));
    assert_eq!(
        step_statuses(&shown),
        ["good:success", "off:skipped", "elsewhere:skipped", "warns:warning", "optional:failed"]
    );

    w.run(&["bad"], 1);
    let by_engine = log_rows(w, "bad");
    let calls = steps(&bad, &["'R', 1", "'E', 1, null, 'broken', 50000"]);
    w.catalog.run(&format!("exec spOPER_Start_Process {bad}; {calls} exec spOPER_Set_Process_Status {bad}, 'F'"));
    assert_eq!(log_rows(w, "bad"), by_engine);
    refuses_alike("needy");

    w.catalog
        .run(&format!("exec spOPER_Verify_Process_Status {bad}, 'F'; exec spOPER_Verify_Process_Status {bad}, 'R'"));
    fails(&w.catalog, &format!("exec spOPER_Verify_Process_Status {bad}, 'S'"), "has status F, not S");
    w.catalog.run(&format!("exec spOPER_Set_Process_Lock {}, 'n'", id(w, "100% locked")));
    w.run(&["100% locked"], 1);

    w.catalog.run(&format!("exec spOPER_Start_Process {p}"));
    for (call, named) in [
        ("spOPER_Start_Process 999".to_owned(), "@PROCESS_ID"),
        (format!("spOPER_Set_Process_Status {p}, 'Skipped'"), "@STATUS"),
        (format!("spOPER_Set_Process_Status {p}, 'S', 999"), "@ProcessLog_ID"),
        (format!("spOPER_Set_Process_Lock {p}, null"), "@Lock"),
        (format!("spOPER_Add_Process_Step {p}, 'R', 0"), "@PROCESSSTEP_NUM"),
        (format!("spOPER_Add_Process_Step {p}, 'S', 1"), "is not running"),
        (format!("spOPER_Add_Process_Step {p}, 'R', 3"), "not for this environment"),
        (format!("spOPER_Send_Email {p}, @EMTP_CD = 'XX'"), "@EMTP_CD"),
        (format!("spOPER_ProcessDataErrorLog {p}, @Failed_Rows = -1"), "@Failed_Rows"),
    ] {
        fails(&w.catalog, &format!("exec {call}"), named);
    }
    for (raised, logged) in [
        ("'51001: 7|US', 50000", "7 orders in US have no customer"),
        ("'2 orders in UK have no customer', 51001", "2 orders in UK have no customer"),
        ("'odd', 51001", "? orders in ? have no customer: odd"),
        ("'', 51001", "? orders in ? have no customer"),
    ] {
        w.catalog.run(&steps(&p, &["'R', 1", &format!("'E', 1, null, {raised}")]));
        assert_eq!(w.catalog.value("select Error_Message from ProcessLog_Step order by ProcessLog_Step_ID"), logged);
    }
    assert_eq!(w.catalog.value("select count(*) from sys.database_principals where name = 'dpf_process'"), "1");
}

fn a_race_has_one_winner_and_a_left_run_is_released_by_hand(w: &World) {
    w.apply(&format!("{}{}{}", process("p", ""), sql_step("a", w.gate(), ""), sql_step("b", "select 1", "")));
    let p = id(w, "p");
    let start = format!("exec spOPER_Start_Process {p}");
    let running =
        || w.catalog.value(&format!("declare @r char(1); exec spOPER_ProcessRunning {p}, @r output; select @r"));
    let count = || w.catalog.value("select count(*) from ProcessLog");

    let gate = w.close_gate();
    let (engine, barrier, url) = (w.spawn(&["run", "p"]), Barrier::new(3), &w.catalog.url);
    let winners = std::thread::scope(|scope| {
        let race = || {
            let session = Database::at(url, &password(Mssql));
            session.run("select 1");
            barrier.wait();
            session.try_run(&start).inspect_err(|error| assert_contains(error, "already running")).is_ok()
        };
        [(); 3].map(|()| scope.spawn(race)).map(|racer| usize::from(racer.join().unwrap())).iter().sum::<usize>()
    });
    drop(gate);
    assert_eq!((winners + usize::from(engine.finish().code == 0), count()), (1, "1".to_owned()));
    if winners == 1 {
        w.dpf(&["release", &last_run(w, "p")]).ok();
    }

    // T-SQL can neither start beside a runner, nor write into its run, nor end it.
    let gate = w.close_gate();
    let engine = w.spawn(&["run", "p"]);
    w.wait_for_step("a");
    assert_eq!(running(), "Y");
    fails(&w.catalog.another(), &start, "already running");
    w.catalog.run(&steps(&p, &["'R', 2", "'E', 2"]));
    fails(&w.catalog, &format!("exec spOPER_Set_Process_Status {p}, 'F'"), "belongs to a dpf runner");
    drop(gate);
    engine.finish().ok();
    assert_eq!((running(), log_rows(w, "p").len()), ("N".to_owned(), 5));

    // The loser's error handler leaves the winner alone.
    let owner = w.catalog.another();
    owner.run(&format!("{start}; {}", steps(&p, &["'R', 1"])));
    for attempt in [start.clone(), format!("exec spOPER_Verify_Process_Status {p}, 'R'")] {
        let handled = format!(
            "begin try {attempt} end try begin catch exec spOPER_Set_Process_Status {p}, 'F'; throw; end catch"
        );
        fails(&w.catalog.another(), &handled, "already running");
    }
    w.dpf(&["run", "p"]).exits(3).says("already running");
    let left = last_run(w, "p");
    w.call("release_run", left.parse().unwrap());
    assert_eq!(step_statuses(&w.show(&left)), ["a:interrupted", "b:skipped"]);

    // Its session cannot write into the next run, which a cancel stops before its next step.
    w.catalog.run(&format!("{start}; {}", steps(&p, &["'R', 1"])));
    fails(&owner, &steps(&p, &["'S', 1"]), "has already ended as interrupted");
    w.call("cancel_run", last_run(w, "p").parse().unwrap());
    fails(&w.catalog, &steps(&p, &["'S', 1", "'R', 2"]), "was cancelled by");
    assert_contains(outcome(w, "p"), "cancelled|Cancelled by");
    assert_eq!(running(), "N");
}

fn a_failure_never_ends_as_a_success(w: &World) {
    let definition = |first: &str| {
        format!(
            "{}{}{}",
            process("p", ""),
            sql_step(first, "select 1", ""),
            sql_step("b", "select 1", "critical = false")
        )
    };
    w.apply(&definition("a"));
    let p = id(w, "p");
    let (start, succeed) =
        (format!("exec spOPER_Start_Process {p};"), format!("exec spOPER_Set_Process_Status {p}, 'S';"));
    let ends = |between: &str, error: Option<&str>, expected: &str| {
        let (session, sql) = (w.catalog.another(), format!("{start} {between} {succeed}"));
        match error {
            Some(part) => fails(&session, &sql, part),
            None => session.run(&sql),
        }
        assert_contains(outcome(w, "p"), expected);
    };
    let first = steps(&p, &["'R', 1", "'S', 1"]);
    ends(&steps(&p, &["'R', 1", "'E', 1, null, 'boom'", "'R', 2", "'S', 2"]), Some("at step `a`: boom"), "failed|boom");
    ends(&format!("{first}{}", steps(&p, &["'R', 2"])), Some("never logged its end"), "failed|");
    ends(&format!("{first}{}", steps(&p, &["'E', 2, null, 'minor'"])), None, "warning|minor");
    ends(&first, None, "warning|The run ended without starting this step");
    ends(&format!("{first}{}", steps(&p, &["'N', 2"])), None, "success|");
    ends(&steps(&p, &["'R', 1", "'E', 1", "'R', 1", "'S', 1", "'R', 2", "'S', 2"]), None, "success|");
    let undone = format!("{} begin transaction; {} rollback;", steps(&p, &["'R', 1"]), steps(&p, &["'E', 1"]));
    ends(&undone, Some("never logged its end"), "failed|");
    ends(&format!("{first} begin transaction;"), Some("left a transaction open"), "failed|");
    fails(&w.catalog.another(), &format!("begin transaction; {start}"), "inside a transaction");

    // A handler that forgets to roll back a doomed transaction still leaves the failure in the log.
    let doomed = format!(
        "{start} {} set xact_abort on; begin try begin transaction; throw 50000, 'doomed', 1; end try
         begin catch exec spERROR_LOG; {} exec spOPER_Set_Process_Status {p}, 'F'; end catch",
        steps(&p, &["'R', 1"]),
        steps(&p, &["'E', 1"])
    );
    fails(&w.catalog.another(), &doomed, "doomed");
    assert_contains(outcome(w, "p"), "failed|doomed");

    // A run keeps the steps of the version that it started with.
    w.catalog.run(&start);
    w.apply(&definition("renamed"));
    fails(&w.catalog, &format!("{} {succeed}", steps(&p, &["'R', 1", "'E', 1, null, 'late'"])), "at step `a`: late");
}

fn mail_from_tsql_arrives_once(w: &World) {
    let smtp = SmtpServer::start(json!({}));
    let step = sql_step("a", "select 1", "");
    let email =
        "[[process.email]]\non = 'error'\nto = ['dba@example.com', 'ops@example.com']\ncc = ['lead@example.com']\n";
    w.apply(&format!("{}{}{step}{email}", smtp.section(), process("p", "")));
    let p = id(w, "p");
    let info = format!(
        "declare @s nvarchar(max), @to nvarchar(max), @cc nvarchar(max), @bcc nvarchar(max), @m nvarchar(max),
                 @f nvarchar(4000), @i nvarchar(max), @flag char(1), @id int;
         exec spOPER_Get_Email_Info {p}, null, '(EU)', @s output, @to output, @cc output, @bcc output, @m output, @f output,
              @i output, @flag output, @id output, 'ER';
         select @s, @to, @cc, @f, @flag"
    );
    assert_eq!(
        w.catalog.value(&info),
        "p failed (EU)|dba@example.com;ops@example.com|lead@example.com|etl@example.com|Y"
    );

    // The article's callers mail before or after they set the status.
    let close = format!("exec spOPER_Set_Process_Status {p}, 'F';");
    let send = |text: &str| format!("exec spOPER_Send_Email {p}, @Additional_Message = '{text}', @EMTP_CD = 'ER';");
    for (error, ending) in
        [("first", send("Said {{ before }}") + &close), ("second", close.clone() + &send("Said after"))]
    {
        let logged = steps(&p, &["'R', 1", &format!("'E', 1, null, 'the {error} error'")]);
        w.catalog.run(&format!("exec spOPER_Start_Process {p}; {logged} {ending}"));
    }
    w.catalog.run(&format!("exec spOPER_Send_Email {p}, @EMTP_CD = 'WA'"));
    fails(&w.catalog, &format!("exec spOPER_Send_Email {p}, @EMTP_CD = 'SU'"), "has failed");
    assert_eq!(w.catalog.value("select count(*) from Process_EmailLog"), "2");
    // Mail keeps the environment that it was queued in, whatever the catalog becomes before it is sent.
    let same_environment =
        "select count(*) from Process_EmailLog m join Catalog_Info c on c.Environment = m.Environment";
    assert_eq!(w.catalog.value(same_environment), "2");

    w.dpf(&["serve", "--once"]).ok();
    let messages = json!(smtp.expect(2));
    for part in ["the first error", "Said {{ before }}", "the second error", "Said after", "lead@example.com"] {
        assert_contains(&messages, part);
    }
}

/// Babelfish has no ownership chaining.
fn the_role_needs_only_execute_needs_sql_server(w: &World) {
    w.apply(&format!("{}{}{}", process("p", ""), sql_step("a", "select 1", ""), emails()));
    let p = id(w, "p");
    let job = w.catalog.another();
    job.run("create user job without login; alter role dpf_process add member job");
    job.run("execute as user = 'job'");
    job.run(&format!(
        "exec spOPER_Start_Process {p}; {} exec spERROR_LOG; exec spOPER_ProcessDataErrorLog {p}, @Failed_Rows = 1;
         exec spOPER_Get_Email_Info {p}, @EMTP_CD = 'SU'; exec spOPER_Set_Process_Status {p}, 'S'",
        steps(&p, &["'R', 1", "'S', 1"])
    ));
    assert_contains(outcome(w, "p"), "success|");
    fails(&job, "select * from ProcessLog", "permission");
    fails(&job, "exec spDPF_Close_Run 1, 'S', null, null", "permission");
}
