//! How a report is started, stopped, logged and sent.

use crate::{
    report_files::{contents, counting_to, files, report, run_report, sheet},
    support::*,
};

scenarios! {
    ALL: a_report_reads_back_as_it_was_applied,
    SQLITE: bad_definitions_and_arguments_are_refused_with_their_cause,
    ALL: a_step_sends_it_with_the_processs_parameters,
    SQLITE: each_value_goes_only_to_its_own_recipients,
    SQLITE: m7_a_workbook_too_large_once_encoded_is_replaced_by_a_notice,
    SERVERS: sheets_come_from_procedures,
    ALL: a_preview_and_the_test_bench_change_nothing,
    ALL: a_stopped_report_stops_its_query_and_leaves_no_file,
    ALL: a_second_run_is_refused_and_a_step_waits_for_its_turn,
    ALL: a_killed_runner_is_noticed_once_and_cleaned_up_after,
    ALL: a_failure_alerts_once_until_it_changes_or_recovers,
    SQLITE: a_failed_schedule_tells_those_who_wait_but_not_the_error,
    SQLITE: resuming_after_a_crash_does_not_send_it_twice,
    MSSQL: t_sql_reads_the_email_info,
    MSSQL: t_sql_requests_are_served_once_and_in_order,
}

fn with_step(definition: &str) -> String {
    definition.to_owned() + &process("p", "") + &step("send", "report", "report = 'R'")
}

fn outcomes(w: &World) -> Vec<String> {
    w.catalog.rows("select Outcome from Report_Log order by Report_Log_ID")
}

fn mails(w: &World, code: &str) -> String {
    w.catalog.value(&format!("select count(*) from Process_EmailLog where EMTP_CD = '{code}'"))
}

const SPLIT: &str = "split_by = 'region'\nbcc = ['audit@example.com']\nalert = ['dba@example.com']";
const LISTS: &str = "[[report.email]]\nvalue = 'North'\nto = ['north@example.com']\n\
                     [[report.email]]\nvalue = 'South'\nto = ['south@example.com']\ncc = ['audit@example.com']\n";
const REGIONS: &str = "select 'North' as region, 1 as n union all select 'South', 2 union all select 'West', 3";

fn a_report_reads_back_as_it_was_applied(w: &World) {
    w.apply(&(report(REGIONS, &format!("{SPLIT}\nsubject = '{{{{ value }}}}'\nkeep = '90d'")) + LISTS));
    let exported = w.dpf(&["export"]).ok().stdout;
    for part in ["alert = [\"dba@example.com\"]", "value = \"South\"\nto = [\"south@example.com\"]\ncc", "{{ value }}"]
    {
        assert_contains(&exported, part);
    }
    assert_contains(w.apply(&exported).stdout, "No changes");
    run_report(w, 0);
    w.dpf(&["delete", "report", "R"]).ok();
    assert_eq!((files(w).len(), w.catalog.value("select count(*) from Email").as_str()), (3, "0"));
}

fn bad_definitions_and_arguments_are_refused_with_their_cause(w: &World) {
    let good = report("select :n as n", "parameters = { n = 1 }");
    let cases = [
        (good.replace("'R'", "'../R'"), "names the file"),
        (good.replace("'R'", "'nul'"), "Windows"),
        (good.replace("'Rows'", "'a/b'"), "Excel allows none of"),
        (good.replace("'dw'", "'dx'"), "no connection named `dx`"),
        (good.clone() + &sheet("rows", "select 1"), "two sheets named"),
        (good.clone() + LISTS, "need a column to split"),
        (report("select 1", "keep = '6m'"), "90d or 6months"),
        (report("select 1", "keep = '0d'"), "90d or 6months"),
        (report("select 1", "subject = '{{ reprot }}'"), "Did you mean `report`"),
        (report("select 1", "alert = ['nobody']"), "no group named `nobody`"),
        (report("select 1", "format = 'csv'") + &sheet("More", "select 1"), "one sheet"),
    ];
    for (definition, cause) in cases {
        w.try_apply(&definition).exits(2).says(cause);
    }
    w.apply(&good);
    w.dpf(&["report", "run", "RR"]).exits(2).says("Did you mean `R`");
    w.dpf(&["report", "run", "r", "--set", "m=2"]).exits(2).says("no parameter `m`");
    w.dpf(&["report", "run", "r", "--set", "n=two"]).exits(2).says("not a number");
    assert!(outcomes(w).is_empty());
}

fn a_step_sends_it_with_the_processs_parameters(w: &World) {
    let smtp = SmtpServer::start(json!({}));
    let settings = "to = ['finance@example.com']\nparameters = { region = 'EU', n = 7 }";
    let definition =
        report("select :region as region, :n as n", settings) + &process("p", "parameters = { region = 'US' }");
    w.apply(&(smtp.section() + &definition + &step("send", "report", "report = 'R'")));
    let run = w.run(&["p", "--set", "region=it's", "--set", "n=7"], 0);
    assert_eq!((&run["status"], &run["steps"][0]["rows"]["read"]), (&json!("success"), &json!(1)));
    assert_eq!(contents(w, "R.xlsx"), ["Rows: region|n, it's|7"]);
    let mail = smtp.expect(1).remove(0);
    assert_contains(&mail["subject"], "Daily sales");
    let size = std::fs::metadata(w.folder().join("out/R.xlsx")).unwrap().len();
    assert_eq!((&mail["attachments"][0]["name"], &mail["attachments"][0]["size"]), (&json!("R.xlsx"), &json!(size)));
}

fn each_value_goes_only_to_its_own_recipients(w: &World) {
    let smtp = SmtpServer::start(json!({}));
    let subject =
        "subject = '{{ code }} {{ value }} {{ rows }} {{ parameters.n }} {{ environment }}'\nparameters = { n = 7 }";
    w.apply(&(smtp.section() + &report(REGIONS, &format!("{SPLIT}\n{subject}")) + LISTS));
    assert_eq!(run_report(w, 0)["status"], "success");
    let sent = smtp.expect(3).into_iter().map(|mail| {
        let mut to: Vec<&str> = mail["to"].as_array().unwrap().iter().map(|to| to.as_str().unwrap()).collect();
        to.sort_unstable();
        format!("{} {}", mail["attachments"][0]["name"].as_str().unwrap(), to.join(" ").replace("@example.com", ""))
    });
    assert_eq!(
        sent.collect::<Vec<_>>(),
        ["R - North.xlsx audit north", "R - South.xlsx audit south", "R - West.xlsx audit"]
    );

    w.apply(&(report(&REGIONS.replace("South", "SOUTH"), "split_by = 'region'") + LISTS));
    let run = run_report(w, 0);
    assert_eq!(run["status"], "warning");
    assert_contains(&run["message"], "did not get the file for `SOUTH`");
    assert_contains(&run["message"], "Nobody is listed to get R - SOUTH.xlsx, R - West.xlsx");
    assert_eq!(smtp.expect(4)[0]["subject"], "R North 1 7 production");
}

fn m7_a_workbook_too_large_once_encoded_is_replaced_by_a_notice(w: &World) {
    let smtp = SmtpServer::start(json!({ "sizeLimit": 1_000_000 }));
    let noise = format!("{} select hex(randomblob(1000)) as noise from n", counting_to(730));
    w.apply(&(smtp.section() + &report(&noise, "to = ['finance@example.com']")));
    assert_eq!(run_report(w, 0)["status"], "success");
    let path = w.folder().join("out/R.xlsx");
    let size = std::fs::metadata(&path).unwrap().len();
    assert!((780_000..950_000).contains(&size), "{size} bytes would not make the case");
    w.dpf(&["serve", "--once"]).ok();
    let mail = smtp.expect(1).remove(0);
    assert_eq!(mail["attachments"], json!([]));
    assert_contains(mail["text"].as_str().unwrap(), path.to_str().unwrap());
}

fn sheets_come_from_procedures(w: &World) {
    w.dw.run(w.pick(
        "",
        "create function sales(region text, n int, extra int default 9) returns table (r text, total int)
         language sql as 'select region, n + extra'",
        "create procedure sales @region nvarchar(20), @n int, @extra int = 9 as
         begin select @region as r, @n + @extra as total; if @n < 0 return -1; end",
    ));
    let define = |arguments: &str| {
        let sheet = format!("[[report.sheet]]\nname = 'Called'\nprocedure = 'sales'\nparameters = {{ {arguments} }}");
        w.apply(&(report("select 1 as n", "parameters = { region = 'EU' }") + &sheet));
    };
    define("n = 1");
    run_report(w, 0);
    assert_eq!(contents(w, "R.xlsx"), ["Rows: n, 1", "Called: r|total, EU|10"]);
    let mut failures = vec![("", "`n` has no default"), ("n = 1, extro = 2", "Did you mean `extra`")];
    failures.extend((w.dialect == Mssql).then_some(("n = -1", "sales returned -1")));
    for (arguments, cause) in failures {
        define(arguments);
        assert_contains(&run_report(w, 1)["message"], cause);
    }
    assert_eq!(files(w), ["R.xlsx"]);
}

fn a_preview_and_the_test_bench_change_nothing(w: &World) {
    let writing = format!("{}; select name from mark", w.mark("kept"));
    w.apply(&with_step(&report(&writing, "to = ['a@example.com']")));
    let tested = w.dpf(&["test", "p", "send", "--json"]).ok().json();
    assert_eq!(tested["rows"]["read"], 1);
    assert_contains(&tested, "kept");

    let mut draft = w.call("get_definition", json!({ "kind": "report", "name": "R" }))["definition"]["value"].take();
    let mut preview = |sql: &str| {
        draft["sheet"][0]["sql"] = json!(sql);
        w.call("preview_report", json!({ "report": draft, "sheet": 0, "ticket": "t" }))
    };
    assert_eq!(preview(&writing)["preview"]["results"], json!([{ "columns": ["name"], "rows": [["kept"]] }]));
    assert_eq!(preview(&format!("{writing}; commit"))["outcome"], "failed");
    let digits = "(select 1 as d union all select 2 union all select 3 union all select 4)";
    let many = preview(&format!("{}; select a.d from {digits} a, {digits} b, {digits} c, {digits} e", w.mark("kept")));
    assert_eq!(many["preview"]["has_more"], true);
    assert_eq!(many["preview"]["results"][0]["rows"].as_array().unwrap().len(), 200);
    assert!(w.marks().is_empty() && files(w).is_empty() && outcomes(w).is_empty() && mails(w, "RP") == "0");
}

/// A report whose query takes the gate's lock and then runs for minutes.
fn slow_report(w: &World, settings: &str) -> String {
    let begin = w.pick("begin", "begin", "begin transaction");
    report(&format!("{begin}; {}; {}; commit", w.gate(), w.sleep(200)), &format!("format = 'csv'\n{settings}"))
}

fn start_slow(w: &World, arguments: &[&str]) -> Running {
    let running = w.spawn(arguments);
    wait_until("its file is begun", || files(w).iter().any(|name| name.ends_with(".part")));
    std::thread::sleep(std::time::Duration::from_millis(300));
    running
}

/// Would wait for minutes if the query still held its lock.
fn assert_query_is_gone(w: &World) {
    w.apply(&(process("probe", "") + &sql_step("s", "update gate set n = n", "timeout = '20s'")));
    w.run(&["probe"], 0);
}

fn a_stopped_report_stops_its_query_and_leaves_no_file(w: &World) {
    w.apply(&with_step(&slow_report(w, "")));
    let running = start_slow(w, &["run", "p"]);
    running.signal("INT");
    running.finish().exits(1).says("send: cancelled");
    assert_query_is_gone(w);
    assert!(files(w).is_empty());
    for by_signal in [true, false] {
        let running = start_slow(w, &["report", "run", "R"]);
        if by_signal {
            running.signal("INT")
        } else {
            drop(w.dpf(&["report", "cancel", "R"]).ok())
        }
        running.finish().exits(1).says("Cancelled");
        assert_query_is_gone(w);
        assert!(files(w).is_empty());
    }
    w.apply(&slow_report(w, "timeout = '2s'"));
    assert_contains(&run_report(w, 1)["message"], "time-out of 2.0 s");
    assert_query_is_gone(w);
    assert_eq!(outcomes(w), ["cancelled", "cancelled", "cancelled", "failed"]);
    assert_eq!(w.catalog.value("select count(Ended_At) from Report_Log"), "4");
}

fn a_second_run_is_refused_and_a_step_waits_for_its_turn(w: &World) {
    w.apply(&with_step(&report(&format!("{}; select n from gate", w.gate()), "format = 'csv'")));
    let gate = w.close_gate();
    let first = start_slow(w, &["report", "run", "R"]);
    w.dpf(&["report", "run", "R"]).exits(3).says("already running");
    let second = w.spawn(&["run", "p"]);
    w.wait_for_step("send");
    std::thread::sleep(std::time::Duration::from_millis(700));
    assert_eq!(outcomes(w), ["running"]);
    drop(gate);
    first.finish().ok();
    second.finish().ok();
    assert_eq!((outcomes(w), files(w).len()), (vec!["success".to_owned(); 2], 2));
}

fn a_killed_runner_is_noticed_once_and_cleaned_up_after(w: &World) {
    w.apply(&slow_report(w, "alert = ['dba@example.com']"));
    let running = start_slow(w, &["report", "run", "R"]);
    running.signal("KILL");
    running.finish();
    wait_until("it is noticed", || {
        w.dpf(&["serve", "--once"]);
        outcomes(w) == ["interrupted"]
    });
    assert_query_is_gone(w);
    w.apply(&report("select 1 as n", "alert = ['dba@example.com']"));
    run_report(w, 0);
    assert_eq!((files(w), mails(w, "AL")), (vec!["R.xlsx".to_owned()], "1".to_owned()));
}

fn a_failure_alerts_once_until_it_changes_or_recovers(w: &World) {
    let smtp = SmtpServer::start(json!({}));
    w.apply(&smtp.section());
    for (sql, code) in [
        ("select * from gone", 1),
        ("select * from gone", 1),
        ("select 1 as n", 0),
        ("select * from gone", 1),
        ("select * from lost", 1),
    ] {
        w.apply(&report(sql, "alert = ['dba@example.com']"));
        run_report(w, code);
    }
    for (mail, table) in smtp.expect(3).iter().zip(["gone", "gone", "lost"]) {
        assert_eq!(mail["to"], json!(["dba@example.com"]));
        assert_contains(&mail["subject"], "Daily sales failed");
        assert_contains(&mail["text"], table);
    }
    assert_eq!(w.dpf(&["report", "list", "--json"]).ok().json()[0]["last"]["status"], "failed");
    let failed_reports = || w.call("needs_attention", Value::Null)["failed_reports"].clone();
    assert_contains(&failed_reports()[0]["message"], "lost");
    w.apply(&report("select 1 as n", ""));
    run_report(w, 0);
    assert_eq!(failed_reports(), json!([]));
}

fn a_failed_schedule_tells_those_who_wait_but_not_the_error(w: &World) {
    let smtp = SmtpServer::start(json!({}));
    w.apply(&(smtp.section() + &report("select * from secret_table", "to = ['finance@example.com']")));
    run_report(w, 1);
    assert_eq!(mails(w, "AL"), "0");
    w.apply("[[schedule]]\nname = 's'\nreport = 'R'\ncron = '* * * * * *'\ntime_zone = 'UTC'");
    let _serving = w.spawn(&["serve"]);
    wait_until("it has failed three times", || outcomes(w).iter().filter(|outcome| *outcome == "failed").count() > 3);
    let mail = smtp.expect(1).remove(0);
    assert_contains(&mail["text"], "could not be produced");
    assert!(!mail["raw"].as_str().unwrap().contains("secret_table"));
}

fn resuming_after_a_crash_does_not_send_it_twice(w: &World) {
    w.apply(&with_step(&report("select 1 as n", "to = ['a@example.com']")));
    w.run(&["p"], 0);
    // As if its runner had died between the report's commit and the step's end row.
    w.catalog.run(
        "update ProcessLog_Step set Status = 'E', Outcome = 'interrupted' where Is_End = 1;
         update ProcessLog set Status = 'F', Outcome = 'interrupted'",
    );
    assert_eq!(step_statuses(&w.run(&["p", "--resume"], 0)), ["send:success"]);
    assert_eq!((mails(w, "RP").as_str(), files(w).len()), ("1", 1));
    w.run(&["p"], 0);
    assert_eq!(mails(w, "RP"), "2");
}

fn t_sql_reads_the_email_info(w: &World) {
    w.apply(&(report(REGIONS, SPLIT) + LISTS));
    run_report(w, 0);
    let info = |value: &str| {
        let sql = format!(
            "declare @s nvarchar(max), @to nvarchar(max), @cc nvarchar(max), @bcc nvarchar(max), @f nvarchar(max), @y char(1);
             exec dbo.spRPRT_Get_Email_Info 'r', {value}, @s output, @to output, @cc output, @bcc output,
                  @Attachment_FILE_NM = @f output, @Send_Email_FLG = @y output;
             select @s, @to, @cc, @bcc, right(@f, 10), @y"
        );
        w.catalog.value(&sql).replace("@example.com", "")
    };
    assert_eq!(info("null"), "Daily sales|NULL|NULL|audit|NULL|Y");
    assert_eq!(info("'South'"), "Daily sales: South|south|audit|NULL|South.xlsx|Y");
    assert_eq!(info("'south'"), "Daily sales: south|NULL|NULL|audit|NULL|Y");
}

fn t_sql_requests_are_served_once_and_in_order(w: &World) {
    let smtp = SmtpServer::start(json!({}));
    w.apply(&(smtp.section() + &report("select 1 as n", "to = ['finance@example.com']")));
    let refusals = [
        ("spRPRT_Send_Report 'nope'", "no report with the code 'nope'"),
        ("spRPRT_Send_Report 'R', 'maybe'", "@Rebuild must be"),
        ("spRPRT_DeleteOldReports 'R', 0", "@Days must be"),
        ("spRPRT_DeleteOldReports 'R', 1, 1", "not both"),
    ];
    for (call, cause) in refusals {
        assert_contains(w.catalog.try_run(&format!("exec dbo.{call}")).unwrap_err(), cause);
    }
    w.catalog.run("begin transaction; exec dbo.spRPRT_Send_Report 'R'; rollback");
    w.catalog.run(
        "exec dbo.spRPRT_Send_Report 'R';
         exec dbo.spRPRT_Send_Report 'R', 'N', @Additional_Subject = 'again {{ x }}';
         exec dbo.spRPRT_RenameReportFile 'R';
         exec dbo.spRPRT_DeleteOldReports 'R', @Days = 1",
    );
    let servers = [w.spawn(&["serve", "--once"]), w.spawn(&["serve", "--once"])];
    servers.into_iter().for_each(|server| drop(server.finish().ok()));
    assert_eq!(outcomes(w), ["success", "success", "success", "no_work"]);
    assert!(smtp.expect(2).iter().any(|mail| mail["subject"].as_str().unwrap().contains("again {{ x }}")));
    assert!(matches!(&files(w)[..], [only] if only.starts_with("R_20")));

    w.catalog.run("update Report_File set Written_At = '2020-01-01'");
    let sql =
        "declare @id int; exec dbo.spRPRT_DeleteOldReports 'R', @Months = 6, @Report_Log_ID = @id output; select @id";
    let request = w.catalog.value(sql);
    w.dpf(&["serve", "--once"]).ok();
    let message = w.catalog.value(&format!("select Message from Report_Log where Report_Log_ID = {request}"));
    assert_eq!((message.as_str(), files(w).len()), ("Deleted 1 file older than 6 months", 0));
}
