//! Getting mail to a real SMTP server, whatever it or the sender does.

use crate::{
    mail::{LONG_AGO, failing, queue_by_sql, statuses, text},
    support::*,
};

scenarios! {
    ALL: m3_one_refused_address_stops_nobody_and_is_flagged,
    ALL: m4_mail_goes_out_later_and_once_when_the_server_was_down,
    ALL: m7_an_attachment_too_large_once_encoded_is_replaced_by_a_notice,
    SQLITE: a_deferred_address_is_retried_alone_after_a_pause_and_not_for_ever,
    SQLITE: recipients_past_the_servers_limit_get_it_too,
    SQLITE: a_silent_or_dropping_server_costs_no_mail,
    ALL: two_senders_never_take_the_same_mail,
    ALL: a_slow_sender_is_left_alone_and_a_killed_ones_mail_keeps_its_id,
    SQLITE: tls_is_verified_and_never_downgraded,
    SQLITE: a_wrong_or_missing_password_keeps_the_mail_waiting,
    SQLITE: oauth_client_credentials_sign_in_with_xoauth2,
    SQLITE: settings_that_would_expose_a_secret_are_refused,
    SQLITE: the_pulse_changes_with_every_status,
}

const THREE: &str = "to = ['a@example.com', 'b@example.com', 'c@example.com']";

fn m3_one_refused_address_stops_nobody_and_is_flagged(w: &World) {
    let server = SmtpServer::start(json!({ "refuse": ["b@example.com"] }));
    w.apply(&(server.section() + &failing(w, THREE)));
    w.dpf(&["run", "p"]).exits(1).says("b@example.com was refused: 550");
    w.dpf(&["serve", "--once"]).ok();
    assert_eq!(server.expect(1)[0]["to"], json!(["a@example.com", "c@example.com"]));
    assert_contains(w.dpf(&["mail", "list", "--status", "refused"]).ok().stdout, "b@example.com was refused");
    assert_eq!(w.catalog.rows("select Address from Recipient_Refusal"), ["b@example.com"]);

    w.dpf(&["mail", "resend", "1", "--to", "b@example.com"]).exits(1);
    w.dpf(&["serve", "--once"]).ok();
    assert_eq!(w.catalog.rows("select Attempts from Process_EmailLog"), ["1", "1"]);
    server.configure(json!({ "refuse": [] }));
    w.dpf(&["mail", "resend", "2"]).ok();
    assert_eq!(server.expect(2)[1]["to"], json!(["b@example.com"]));
    assert_eq!(statuses(w), ["sent", "refused", "sent"]);
    assert_eq!(w.catalog.value("select count(*) from Recipient_Refusal"), "0");
}

fn m4_mail_goes_out_later_and_once_when_the_server_was_down(w: &World) {
    let server = SmtpServer::start(json!({ "down": true }));
    let email = "[[process.email]]\non = 'success'\nto = ['oncall@example.com']";
    w.apply(&(server.section() + &process("p", "") + &sql_step("s", "select 1", "") + email));
    assert_eq!(w.dpf(&["run", "p", "--json"]).ok().says("1 message waiting").json()["status"], "success");
    w.dpf(&["serve", "--once"]).exits(1).says("Cannot use the mail server");
    server.configure(json!({ "down": false }));
    let serving = w.spawn(&["serve"]);
    wait_until("the mail is sent", || statuses(w) == ["sent"]);
    drop(serving);
    w.dpf(&["serve", "--once"]).ok();
    assert_eq!(server.expect(1)[0]["subject"], "p succeeded");
}

fn queue_with_file(w: &World, bytes: Option<usize>) -> String {
    let id = queue_by_sql(w, "RP", &[("Attachment", "'/reports/SALES.xlsx'")]);
    let row = dpf_db::params![id.parse::<i32>().unwrap(), bytes.map(|length| vec![0xab_u8; length])];
    let sql = "insert into Process_EmailLog_Attachment (EmailLog_ID, Content) values (?, ?)";
    w.catalog.with(async |db| db.execute(sql, &row).await.unwrap());
    id
}

fn m7_an_attachment_too_large_once_encoded_is_replaced_by_a_notice(w: &World) {
    for hides_size in [false, true] {
        let server = SmtpServer::start(json!({ "sizeLimit": 1_000_000, "hideSize": hides_size }));
        w.apply(&server.section());
        let [.., small] = [Some(850_000), None, Some(1_000)].map(|bytes| queue_with_file(w, bytes));
        w.dpf(&["serve", "--once"]).ok().says("too large for the mail server");
        w.dpf(&["serve", "--once"]).ok();
        w.dpf(&["mail", "resend", &small]).ok();
        let mails = server.expect(4);
        for notice in &mails[..2] {
            assert_eq!(notice["attachments"], json!([]));
            ["too large", "The file is at /reports/SALES.xlsx"]
                .iter()
                .for_each(|part| assert_contains(text(&notice["text"]), part));
        }
        assert_eq!(
            (&mails[2]["attachments"][0]["size"], &mails[2]["attachments"]),
            (&json!(1_000), &mails[3]["attachments"])
        );
    }
    assert_eq!(w.catalog.value("select count(*) from Recipient_Refusal"), "0");
}

fn a_deferred_address_is_retried_alone_after_a_pause_and_not_for_ever(w: &World) {
    let server = SmtpServer::start(json!({ "defer": ["b@example.com", "c@example.com"] }));
    w.apply(&(server.section() + &failing(w, THREE) + &process("quiet", "") + &sql_step("s", "select 1", "")));
    w.dpf(&["run", "p"]).exits(1).says("b@example.com will be tried again: 451");
    server.configure(json!({ "defer": ["c@example.com"] }));
    w.catalog.run("update Process_EmailLog set Next_Attempt_At = '2999-01-01 00:00:00.000'");
    w.run(&["quiet"], 0);
    server.expect(1);

    w.catalog.run(&format!("update Process_EmailLog set Next_Attempt_At = {LONG_AGO}"));
    w.run(&["quiet"], 0);
    let mails = server.expect(2);
    assert_eq!((&mails[1]["to"], &mails[1]["message_id"]), (&json!(["b@example.com"]), &mails[0]["message_id"]));
    w.catalog.run("update Process_EmailLog set Deferrals = 76");
    w.dpf(&["serve", "--once"]).says("Given up after three days. c@example.com was refused");
    assert_eq!(statuses(w), ["sent"]);
}

fn recipients_past_the_servers_limit_get_it_too(w: &World) {
    let server = SmtpServer::start(json!({ "maxRecipients": 2 }));
    w.apply(&(server.section() + &failing(w, &THREE.replace("to", "bcc"))));
    w.run(&["p"], 1);
    let mails = server.expect(2);
    assert_eq!(
        (&mails[0]["to"], &mails[1]["to"]),
        (&json!(["a@example.com", "b@example.com"]), &json!(["c@example.com"]))
    );
    assert_eq!(statuses(w), ["sent"]);
}

fn a_silent_or_dropping_server_costs_no_mail(w: &World) {
    let server = SmtpServer::start(json!({ "stall": true, "dropAfterData": 1 }));
    w.apply(&(server.section() + "timeout = '1s'\n" + &failing(w, THREE)));
    w.dpf(&["run", "p"]).exits(1).says("no answer within 1.0 s");
    server.configure(json!({ "stall": false }));
    w.apply(&server.section());
    queue_by_sql(w, "AL", &[]);
    w.dpf(&["serve", "--once"]).exits(1).says("will be tried again");
    assert_eq!(statuses(w), ["waiting", "sent"]);
    w.dpf(&["serve", "--once"]).ok();
    server.expect(2);
}

fn two_senders_never_take_the_same_mail(w: &World) {
    let server = SmtpServer::start(json!({}));
    w.apply(&server.section());
    for number in 0..12 {
        queue_by_sql(w, "AL", &[("Subject_Template", &format!("'{number}'"))]);
    }
    let senders = [(); 3].map(|()| w.spawn(&["serve", "--once", "--json"]));
    let sent: u64 = senders.into_iter().map(|sender| sender.finish().ok().json()["sent"].as_u64().unwrap()).sum();
    let subjects: std::collections::HashSet<String> =
        server.expect(12).iter().map(|mail| mail["subject"].to_string()).collect();
    assert_eq!((sent, subjects.len()), (12, 12));
}

fn a_slow_sender_is_left_alone_and_a_killed_ones_mail_keeps_its_id(w: &World) {
    let server = SmtpServer::start(json!({ "withholdReply": true }));
    w.apply(&server.section());
    queue_by_sql(w, "AL", &[]);
    let sender = w.spawn(&["serve", "--once"]);
    server.expect(1);
    server.configure(json!({ "withholdReply": false }));
    w.dpf(&["serve", "--once"]).ok();
    w.dpf(&["mail", "resend", "1"]).exits(3).says("being sent right now");
    assert_eq!(statuses(w), ["sending"]);

    drop(sender);
    wait_until("the mail is taken over", || w.dpf(&["serve", "--once"]).code == 0 && statuses(w) == ["sent"]);
    let mails = server.expect(2);
    assert_eq!(mails[0]["message_id"], mails[1]["message_id"]);
}

fn secure(server: &SmtpServer, security: &str, more: &str) -> String {
    server.section().replace("'none'", &format!("'{security}'")) + more + "\n"
}

fn trusting(server: &SmtpServer, security: &str, more: &str) -> String {
    secure(server, security, &format!("ca_file = {}\n{more}", server.info["ca_file"]))
}

fn tls_is_verified_and_never_downgraded(w: &World) {
    w.set_variable("DPF_PASSWORD_SMTP", "s3cret");
    for security in ["starttls", "tls"] {
        let server = SmtpServer::start(json!({ "security": security, "user": "etl", "password": "s3cret" }));
        w.apply(&secure(&server, security, "user = 'etl'"));
        queue_by_sql(w, "AL", &[]);
        w.dpf(&["serve", "--once"]).exits(1).says("certificate").says("ca_file");
        w.apply(&trusting(&server, security, "user = 'etl'"));
        w.dpf(&["serve", "--once"]).ok();
        let mail = &server.expect(1)[0];
        assert_eq!((&mail["secure"], &mail["user"]), (&json!(true), &json!("etl")));
    }
    let plain = SmtpServer::start(json!({}));
    w.apply(&plain.section().replace("security = 'none'\n", ""));
    w.dpf(&["mail", "test", "me@example.com"]).exits(1).says("STARTTLS is not supported");
    plain.expect(0);
}

fn a_wrong_or_missing_password_keeps_the_mail_waiting(w: &World) {
    let server = SmtpServer::start(json!({ "user": "etl", "password": "s3cret" }));
    w.apply(&(server.section() + &failing(w, THREE)));
    w.dpf(&["run", "p"]).exits(1).says("530");
    w.apply(&(server.section() + "user = 'etl'"));
    w.dpf(&["serve", "--once"]).exits(1).says("DPF_PASSWORD_SMTP");
    w.set_variable("DPF_PASSWORD_SMTP", "mistaken");
    let refused = w.dpf(&["serve", "--once"]).exits(1).says("cannot sign in as etl: 535");
    assert!(!(refused.stderr + &w.dpf(&["mail", "show", "1"]).ok().stdout).contains("mistaken"));
    w.set_variable("DPF_PASSWORD_SMTP", "s3cret");
    assert_contains(w.dpf(&["mail", "test"]).ok().stdout, "signed in as etl");
    w.dpf(&["serve", "--once"]).ok();
    server.expect(1);
    assert_eq!(w.catalog.value("select count(*) from Recipient_Refusal"), "0");
}

fn oauth_client_credentials_sign_in_with_xoauth2(w: &World) {
    let server = SmtpServer::start(
        json!({ "security": "starttls", "oauth": { "clientId": "app", "clientSecret": "s&cret =" } }),
    );
    let client = format!("oauth = {{ token_url = {}, client_id = 'app', scope = 'mail' }}", server.info["token_url"]);
    w.apply(&(trusting(&server, "starttls", &client) + &failing(w, THREE)));
    w.set_variable("DPF_PASSWORD_SMTP", "mistaken");
    w.dpf(&["run", "p"]).exits(1).says("invalid_client");
    w.set_variable("DPF_PASSWORD_SMTP", "s&cret =");
    w.dpf(&["serve", "--once"]).ok();
    assert_eq!(server.expect(1)[0]["user"], "etl@example.com");
    let exported = w.dpf(&["export"]).ok().stdout;
    w.write("again.toml", &exported);
    assert_eq!(w.dpf(&["apply", "again.toml", "--json"]).ok().json(), json!([]));
}

/// `apply` only reads these; nothing connects.
fn settings_that_would_expose_a_secret_are_refused(w: &World) {
    let refuses = |settings: &str, cause: &str| {
        w.try_apply(&format!("[smtp]\nfrom = 'etl@example.com'\n{settings}")).exits(2).says(cause);
    };
    refuses("host = 'mail.example.com'\nsecurity = 'none'\nuser = 'etl'", "never sent unencrypted");
    for url in ["http://login.example.com/token", "http://localhost:80@example.com/", "http://localhost.example.com/"] {
        refuses(&format!("host = 'mail.example.com'\noauth = {{ client_id = 'a', token_url = '{url}' }}"), "https://");
    }
    refuses("host = 'smtp://mail.example.com:25'", "only the server's name");
    refuses("host = 'mail.example.com'\ntimeout = '0s'", "between 1s and 10m");
}

fn the_pulse_changes_with_every_status(w: &World) {
    let server = SmtpServer::start(json!({ "refuse": ["oncall@example.com"] }));
    w.apply(&server.section());
    queue_by_sql(w, "AL", &[]);
    let before = w.call("pulse", Value::Null);
    wait_until("the mail is refused", || statuses(w) == ["refused"]);
    assert_eq!(w.call("unsent_mail", Value::Null)["overdue"], 1);
    let refused = w.call("pulse", Value::Null);
    w.dpf(&["mail", "discard", "1"]).ok();
    let discarded = w.call("pulse", Value::Null);
    assert!(discarded != refused && discarded != before);
    assert_eq!(w.call("unsent_mail", Value::Null)["overdue"], 0);
}
