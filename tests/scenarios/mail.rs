//! What mail says, who gets it, and how often.

use crate::support::*;

scenarios! {
    ALL: m2_m8_bcc_stays_out_of_the_message_and_an_error_stays_text,
    SQLITE: m5_with_nobody_on_the_list_the_runs_result_stands,
    ALL: m6_a_storm_is_one_mail_then_summaries_then_a_recovery,
    SQLITE: m6_a_different_failure_is_news_and_a_different_number_is_not,
    SQLITE: m6_a_backlog_is_told_in_the_order_it_happened,
    ALL: mail_queued_by_sql_during_a_run_is_rendered_folded_and_recovered,
    SQLITE: the_standard_mail_has_the_step_the_error_the_advice_and_a_table,
    SQLITE: a_template_that_fails_does_not_lose_the_alert,
    ALL: outside_production_mail_is_held_and_then_only_redirected,
    SQLITE: old_held_mail_and_mail_from_development_wait_for_a_person,
    SQLITE: a_path_from_sql_is_attached_only_from_a_reports_folder,
    ALL: the_window_can_search_preview_and_send_a_test,
}

/// Fails until the gate's statement has run once.
const UNTIL_MENDED: &str = "insert into mark select case when n > 0 then 'mended' end from gate";
pub const LONG_AGO: &str = "'2020-01-01 00:00:00.000'";

/// A process `p` that fails until it is mended, with one error email.
pub fn failing(w: &World, email: &str) -> String {
    w.mark("");
    process("p", "") + &sql_step("load", UNTIL_MENDED, "") + &format!("[[process.email]]\non = 'error'\n{email}\n")
}

pub fn statuses(w: &World) -> Vec<String> {
    w.catalog.rows("select Status from Process_EmailLog order by EmailLog_ID")
}

/// Queues a mail to on-call as the T-SQL procedures do: by writing the tables.
pub fn queue_by_sql(w: &World, code: &str, columns: &[(&str, &str)]) -> String {
    let (names, values): (String, String) =
        columns.iter().map(|(name, value)| (format!(", {name}"), format!(", {value}"))).unzip();
    let now = w.dialect.utc_now();
    w.catalog
        .run(&format!("insert into Process_EmailLog (EMTP_CD, Created_At{names}) values ('{code}', {now}{values})"));
    let id = w.catalog.value("select max(EmailLog_ID) from Process_EmailLog");
    w.catalog.run(&format!(
        "insert into Process_EmailLog_Recipient (EmailLog_ID, Address, Name, Field) values ({id}, 'oncall@example.com', '', 'to')"
    ));
    id
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn m2_m8_bcc_stays_out_of_the_message_and_an_error_stays_text(w: &World) {
    let server = SmtpServer::start(json!({}));
    let error = "<b>bold</b> {{ x }}\nBcc: spy@example.com";
    let sql = w.pick(
        format!("create table t (n int); create trigger r before insert on t begin select raise(abort, '{error}'); end; insert into t values (1)"),
        format!("do $$ begin raise exception '{error}'; end $$"),
        format!("throw 50000, '{error}', 1"),
    );
    let email = "[[process.email]]\nsubject = '{{ process }}: {{ error }}'\nbody = 'Because: {{ error }}'
                 to = ['dba', 'ONCALL@example.com']\ncc = ['cc@example.com']\nbcc = ['audit@example.com', 'oncall@example.com']
                 [[recipient]]\nemail = 'oncall@example.com'\nname = 'Süd, \"On-call\" DBA'\ngroups = ['dba']";
    w.apply(&(server.section() + &process("p", "") + &sql_step("s", &sql, "") + email));
    w.run(&["p"], 1);
    let mail = &server.expect(1)[0];
    assert_eq!(mail["to"], json!(["oncall@example.com", "cc@example.com", "audit@example.com"]));
    assert!(!text(&mail["raw"]).contains("audit") && mail["headers"]["bcc"].is_null(), "{mail:#}");
    assert_contains(text(&mail["headers"]["to"]), "Süd, ");
    assert_contains(text(&mail["subject"]), "p: <b>bold</b> {{ x }} Bcc: spy@example.com");
    assert_contains(text(&mail["text"]), &format!("Because: {error}"));
    assert_contains(text(&mail["html"]), "&lt;b&gt;bold&lt;&#x2f;b&gt; {{ x }}<br>Bcc:");

    let shown = w.dpf(&["mail", "show", "1", "--json"]).ok().json();
    assert_eq!((&shown["content"]["subject"], &shown["message_id"]), (&mail["subject"], &mail["message_id"]));
    assert_eq!(text(&shown["content"]["html"]).trim(), text(&mail["html"]).trim());
}

fn m5_with_nobody_on_the_list_the_runs_result_stands(w: &World) {
    let server = SmtpServer::start(json!({}));
    let email = "[[process.email]]\non = 'success'\nto = ['left@example.com']\n[[recipient]]\nemail = 'left@example.com'\nactive = false";
    w.apply(&(server.section() + &process("p", "") + &sql_step("s", "select 1", "") + email));
    assert_eq!(w.dpf(&["run", "p", "--json"]).ok().says("Nobody active is on its list").json()["status"], "success");
    assert_eq!(statuses(w), ["no_recipients"]);
    w.dpf(&["mail", "resend", "1"]).exits(2).says("at least one address");
    w.dpf(&["mail", "resend", "1", "--to", "new@example.com"]).ok();
    assert_eq!(server.expect(1)[0]["to"], json!(["new@example.com"]));
}

fn let_the_hour_pass(w: &World) {
    w.catalog.run(&format!("update Mail_Storm set Quiet_Until = {LONG_AGO}"));
}

fn m6_a_storm_is_one_mail_then_summaries_then_a_recovery(w: &World) {
    let server = SmtpServer::start(json!({}));
    w.apply(&(server.section() + &failing(w, "to = ['oncall@example.com']")));
    w.run(&["p"], 1);
    assert_eq!(server.expect(1)[0]["subject"], "p failed at load");
    for _ in 0..3 {
        w.dpf(&["run", "p"]).exits(1).says("A repeat of mail 1");
    }
    w.dpf(&["serve", "--once"]).ok();
    server.expect(1);

    let_the_hour_pass(w);
    w.dpf(&["serve", "--once"]).ok();
    let summary = &server.expect(2)[1];
    assert_eq!(summary["subject"], "p failed at load (repeated 3 times)");
    ["run 2:", "run 3:", "run 4:", "4 in all"].iter().for_each(|part| assert_contains(text(&summary["text"]), part));

    w.run(&["p"], 1);
    w.dw.run(w.gate());
    w.run(&["p"], 0);
    w.run(&["p"], 0);
    let recovery = &server.expect(3)[2];
    assert_eq!(recovery["subject"], "p has recovered");
    ["failed 5 times", "run 5:"].iter().for_each(|part| assert_contains(text(&recovery["text"]), part));
    assert_eq!(statuses(w), ["sent", "repeat", "repeat", "sent", "repeat", "sent"]);
    assert_eq!(
        w.catalog.rows("select Covered_By from Process_EmailLog where Status = 'repeat' order by 1"),
        ["4", "4", "6"]
    );

    w.dw.run("update gate set n = 0");
    w.run(&["p"], 1);
    assert_eq!(server.expect(4)[3]["subject"], "p failed at load");
}

fn m6_a_different_failure_is_news_and_a_different_number_is_not(w: &World) {
    let server = SmtpServer::start(json!({}));
    let fail_with = |table: &str, to: &str| {
        let step = sql_step("s", &format!("select * from \"{table}\""), "");
        w.apply(&format!("{}{}{step}[[process.email]]\nto = ['{to}@example.com']", server.section(), process("p", "")));
        w.run(&["p"], 1);
    };
    fail_with("1 row in session 57", "a");
    fail_with("2 rows in session 61", "a");
    server.expect(1);
    fail_with("stage1", "a");
    fail_with("stage2", "a");
    fail_with("stage2", "successor");
    server.expect(4);
    // Without `dpf serve`, the next run brings the summary.
    let_the_hour_pass(w);
    fail_with("3 rows in session 70", "a");
    let summary = &server.expect(5)[4];
    assert_eq!(summary["subject"], "p failed at s (repeated 2 times)");
    assert_contains(text(&summary["text"]), "session 61");

    let mended = SmtpServer::start(json!({}));
    w.apply(&mended.section());
    w.run(&["p"], 1);
    mended.expect(1);
}

fn m6_a_backlog_is_told_in_the_order_it_happened(w: &World) {
    let server = SmtpServer::start(json!({ "down": true }));
    w.apply(&(server.section() + &failing(w, "to = ['oncall@example.com']")));
    for (gate, code) in [(0, 1), (0, 1), (1, 0), (0, 1)] {
        w.dw.run(&format!("update gate set n = {gate}"));
        w.run(&["p"], code);
    }
    server.configure(json!({ "down": false }));
    w.dpf(&["serve", "--once"]).ok();
    let subjects: Vec<Value> = server.expect(3).iter().map(|mail| mail["subject"].clone()).collect();
    assert_eq!(subjects, ["p failed at load", "p has recovered", "p failed at load"]);
}

fn mail_queued_by_sql_during_a_run_is_rendered_folded_and_recovered(w: &World) {
    let server = SmtpServer::start(json!({}));
    w.apply(&(server.section() + &process("p", "") + &sql_step("s", "select 1", "")));
    let now = w.dialect.utc_now();
    w.catalog.run(&format!(
        "insert into ProcessLog (Process_ID, Process_Version, Status, Outcome, Holds_Process, Started_At, Origin, Started_By, Machine)
         values (1, 1, 'R', 'running', 1, {now}, 'tsql', 'agent', 'db1');
         insert into ProcessLog_Step (ProcessLog_ID, Step_Num, Attempt, Is_End, Step_Name, Status, Outcome, Logged_At, Error_Message)
         values (1, 1, 1, 1, 's', 'E', 'failed', {now}, 'Divide by zero')"
    ));
    let columns = [
        ("Process_ID", "1"),
        ("ProcessLog_ID", "1"),
        ("Additional_Subject", "'{{ run }}'"),
        ("Additional_Message", "'Call <i>{{ x }}'"),
    ];
    queue_by_sql(w, "ER", &columns);
    queue_by_sql(w, "ER", &columns);
    w.dpf(&["serve", "--once"]).ok();
    let mail = &server.expect(1)[0];
    assert_eq!(mail["subject"], "p failed at s {{ run }}");
    ["Divide by zero", "Call <i>{{ x }}"].iter().for_each(|part| assert_contains(text(&mail["text"]), part));
    assert_contains(text(&mail["html"]), "Call &lt;i&gt;");

    w.catalog.run(&format!(
        "insert into ProcessLog (Process_ID, Process_Version, Status, Outcome, Holds_Process, Started_At, Ended_At, Origin, Started_By, Machine)
         values (1, 1, 'S', 'success', 0, {now}, {now}, 'tsql', 'agent', 'db1')"
    ));
    w.dpf(&["serve", "--once"]).ok();
    let recovery = &server.expect(2)[1];
    assert_eq!((&recovery["subject"], &recovery["to"]), (&json!("p has recovered"), &json!(["oncall@example.com"])));
}

fn the_standard_mail_has_the_step_the_error_the_advice_and_a_table(w: &World) {
    let server = SmtpServer::start(json!({}));
    let registry = "[[business_error]]\nnumber = 51001\nmessage = 'Orphans'\nseverity = 'error'\nadvice = 'Reload the customers'\n";
    let filler: String = (0..60).map(|number| sql_step(&format!("filler{number}"), "select 1", "")).collect();
    let check =
        step("orphans", "check", "sql = 'select 1 as id'\nerror = 51001\ntable = 'orders'\ncolumn = 'customer'");
    let email = "[[process.email]]\nto = ['oncall@example.com']";
    w.apply(&format!(
        "{}{registry}{}{}{filler}{check}{email}",
        server.section(),
        process("p", ""),
        sql_step("a", &w.mark("a"), "")
    ));
    w.run(&["p"], 1);
    let mail = &server.expect(1)[0];
    for body in [text(&mail["text"]), text(&mail["html"])] {
        for part in [
            "p failed at orphans",
            "production",
            "Orphans",
            "Reload the customers",
            "1 inserted",
            "orders.customer",
            "and 22 more",
        ] {
            assert_contains(body, part);
        }
    }
    assert_contains(text(&mail["text"]), "- orphans: failed");
}

fn a_template_that_fails_does_not_lose_the_alert(w: &World) {
    let server = SmtpServer::start(json!({}));
    w.try_apply(&failing(w, "body = '{{ eror }}'")).exits(2).says("Did you mean `error`?");
    let endless = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}";
    let email = format!("subject = '{{{{ parameters.a.b }}}}'\nbody = '{endless}'\nto = ['oncall@example.com']");
    w.apply(&(server.section() + &failing(w, &email)));
    w.dpf(&["run", "p"]).exits(1).says("it does too much work");
    let mail = &server.expect(1)[0];
    assert_eq!(mail["subject"], "p failed at load");
    ["subject's template failed", "NOT NULL"].iter().for_each(|part| assert_contains(text(&mail["text"]), part));

    queue_by_sql(
        w,
        "AL",
        &[("Body_Template", "'{{ \"x\" * 2000000 }}'"), ("Variables", "'not json'"), ("ProcessLog_ID", "999")],
    );
    queue_by_sql(
        w,
        "RP",
        &[("Subject_Template", "'{{ name }}'"), ("Variables", "'{\"name\": \"Daily {{ sales }}\"}'")],
    );
    w.dpf(&["serve", "--once"]).ok();
    let mails = server.expect(3);
    ["more than 1 MB", "variables cannot be read"]
        .iter()
        .for_each(|part| assert_contains(text(&mails[1]["text"]), part));
    assert_eq!(mails[2]["subject"], "Daily {{ sales }}");
}

fn set_environment(w: &World, environment: &str) {
    w.catalog.run(&format!("update Catalog_Info set Environment = '{environment}'"));
}

fn outside_production_mail_is_held_and_then_only_redirected(w: &World) {
    let server = SmtpServer::start(json!({}));
    set_environment(w, "uat");
    w.apply(&failing(w, "to = ['oncall@example.com']\nbcc = ['audit@example.com']"));
    w.dpf(&["run", "p"]).exits(1).says("No mail server is set up");
    w.apply(&server.section());
    w.dpf(&["serve", "--once"]).ok();
    w.dpf(&["mail", "test", "me@example.com"]).exits(3).says("redirect_to");
    assert_eq!(statuses(w), ["held"]);
    assert_contains(w.dpf(&["mail", "show", "1"]).ok().stdout, "redirect_to");
    server.expect(0);

    w.apply(&(server.section() + "redirect_to = 'dev@example.com'"));
    w.dpf(&["serve", "--once"]).ok();
    w.dpf(&["mail", "test", "me@example.com"]).ok();
    w.dpf(&["mail", "resend", "1", "--to", "me@example.com"]).ok();
    let mails = server.expect(3);
    assert!(mails.iter().all(|mail| mail["to"] == json!(["dev@example.com"])), "{mails:#?}");
    assert_eq!(mails[0]["subject"], "[uat] p failed at load");
    assert_contains(text(&mails[0]["text"]), "would go to: oncall@example.com, 1 not shown");
    assert!(!text(&mails[0]["raw"]).contains("audit"));
}

fn old_held_mail_and_mail_from_development_wait_for_a_person(w: &World) {
    let server = SmtpServer::start(json!({}));
    set_environment(w, "development");
    w.apply(&failing(w, "to = ['oncall@example.com']"));
    w.run(&["p"], 1);
    set_environment(w, "production");
    let old = queue_by_sql(w, "AL", &[]);
    queue_by_sql(w, "AL", &[("Subject_Template", "'fresh'")]);
    w.catalog.run(&format!("update Process_EmailLog set Created_At = {LONG_AGO} where EmailLog_ID = {old}"));
    w.dpf(&["serve", "--once"]).ok();

    w.apply(&server.section());
    w.dpf(&["serve", "--once"]).ok().says("more than a day").says("before this catalog became production");
    assert_eq!(server.expect(1)[0]["subject"], "fresh");
    assert_eq!(statuses(w), ["held", "held", "sent"]);
    w.dpf(&["mail", "resend", &old]).ok();
    w.dpf(&["mail", "discard", "--held"]).ok();
    w.dpf(&["mail", "discard", &old]).exits(2).says("Only unsent mail");
    assert_eq!(statuses(w), ["discarded", "sent", "sent"]);
    server.expect(2);
}

fn a_path_from_sql_is_attached_only_from_a_reports_folder(w: &World) {
    let server = SmtpServer::start(json!({}));
    let report = "[[report]]\ncode = 'R'\nname = 'R'\nconnection = 'dw'\nfolder = 'reports'\n[[report.sheet]]\nname = 's'\nsql = 'select 1 as n'";
    w.apply(&(server.section() + report));
    let (inside, outside) = (w.write("reports/R.csv", "n\n1\n"), w.write("reports-private/pay.csv", "secret"));
    let mut paths =
        vec![inside, outside.clone(), w.folder().join("reports/../reports-private/pay.csv"), "reports/R.csv".into()];
    #[cfg(unix)]
    {
        paths.push(w.folder().join("reports/link.csv"));
        std::os::unix::fs::symlink(&outside, paths.last().unwrap()).unwrap();
    }
    for path in &paths {
        queue_by_sql(w, "RP", &[("Attachment", &w.dialect.text_literal(&path.to_string_lossy()))]);
    }
    w.dpf(&["mail", "discard", "1"]).ok();
    w.dpf(&["mail", "resend", "1"]).ok();
    let mut mails = server.expect(paths.len());
    mails.rotate_right(1);
    assert_eq!(mails[0]["attachments"], json!([{ "name": "R.csv", "size": 4, "base64": "bgoxCg==" }]));
    for mail in &mails[1..] {
        assert_eq!(mail["attachments"], json!([]));
        assert_contains(text(&mail["text"]), "is not attached: it is not a file inside a report's folder");
    }
}

fn the_window_can_search_preview_and_send_a_test(w: &World) {
    let server = SmtpServer::start(json!({}));
    let people = "[[recipient]]\nemail = 'a_b@example.com'\nname = 'Ölhandel [Nord]'\ngroups = ['DBA']\n[[recipient]]\nemail = 'axb@example.com'\n";
    w.apply(&(server.section() + people + &failing(w, "to = ['dba']\ncc = ['a_b@example.com', 'axb@example.com']")));
    for asked in ["A_B", "ölh", "[nord"] {
        assert_eq!(
            w.call("suggest_audience", json!(asked))["people"],
            json!([{ "address": "a_b@example.com", "name": "Ölhandel [Nord]" }])
        );
    }
    assert_eq!(w.call("suggest_audience", json!("db"))["groups"], json!([{ "name": "DBA", "members": 1 }]));
    let reach = &w.call("email_reach", json!("p"))[0];
    assert_eq!((&reach["total"], &reach["people"][0]["field"]), (&json!(2), &json!("to")));

    let asked = json!({ "process": "p", "email": { "subject": "{{ step }} in {{ run }}" }, "run": null });
    assert_eq!(w.call("preview_email", asked.clone())["content"]["subject"], "load in");
    let quiet = w.call("pulse", Value::Null);
    assert_eq!(quiet, w.call("pulse", Value::Null));
    w.run(&["p"], 1);
    wait_until("the mail is sent", || statuses(w) == ["sent"]);
    w.call("send_test_email", json!({ "preview": asked, "to": "me@example.com" }));
    let test = &server.expect(2)[1];
    assert_eq!((&test["subject"], &test["to"]), (&json!("[Test] load in 1"), &json!(["me@example.com"])));
    let found = |search: &str| w.call("list_mail", json!({ "search": search, "limit": 9 })).as_array().unwrap().len();
    assert_eq!([found("FAILED"), found("axb@"), found("%")], [1, 1, 0]);
    assert_eq!(w.call("unsent_mail", Value::Null)["overdue"], 0);
}
