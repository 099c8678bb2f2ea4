//! Each role does its whole job with a login that has nothing else, and the database itself refuses the rest.

use crate::{
    file_loads::{deliver, file_step},
    report_files::report,
    scheduler::{backdate, daily},
    support::*,
};

scenarios! {
    SQLITE: every_table_and_view_has_an_entry_in_the_grants,
    SERVERS: the_database_refuses_each_role_all_but_its_own_writes,
    SERVERS: a_viewer_reads_everything_and_is_told_which_role_each_change_needs,
    SERVERS: a_recipient_admin_keeps_people_groups_and_lists,
    SERVERS: a_developer_tries_steps_and_keeps_test_cases,
    SERVERS: an_operator_runs_schedules_mails_cancels_locks_and_purges,
    SERVERS: an_architect_does_everything_and_is_named_in_the_audit,
    SERVERS: a_login_without_a_role_is_told_so,
    POSTGRES: an_owner_who_may_not_create_roles_still_grants_them_their_rights,
    MSSQL: the_install_script_creates_working_roles,
    MSSQL: init_without_the_right_to_create_roles_says_what_to_run_needs_sql_server,
}

const ROLES: [&str; 5] = ["dpf_viewer", "dpf_recipient_admin", "dpf_developer", "dpf_operator", "dpf_architect"];

/// A new login with its own session, dropped with this value.
struct Login {
    name: String,
    url: String,
    session: Option<Database>,
    owner: Database,
}

impl Login {
    fn on(database: &Database, role: Option<&str>) -> Self {
        let (name, secret) = (format!("dpf_test_{:08x}", fastrand::u32(..)), password(database.dialect));
        let (owner, literal) = (database.another(), database.dialect.text_literal(&secret));
        if database.dialect == Postgres {
            owner.run(&format!("create role {name} login password {literal}"));
            role.inspect(|role| owner.run(&format!("grant {role} to {name}")));
        } else {
            owner.run(&format!("create login {name} with password = {literal}"));
            owner.run(&format!("create user {name} for login {name}"));
            role.inspect(|role| owner.run(&format!("alter role {role} add member {name}")));
        }
        let mut url = url::Url::parse(&database.url).unwrap();
        url.set_username(&name).unwrap();
        Self { name, session: Some(Database::at(url.as_str(), &secret)), url: url.into(), owner }
    }

    /// From here on, the command and the window use it.
    fn signed_in(w: &World, role: &str) -> Self {
        let login = Self::on(&w.catalog, Some(role));
        w.close_window();
        w.set_variable("DPF_CATALOG", &login.url);
        login
    }

    fn db(&self) -> &Database {
        self.session.as_ref().unwrap()
    }

    #[track_caller]
    fn is_refused(&self, sql: &str) {
        let error = self.db().try_run(sql).err().unwrap_or_else(|| panic!("it was allowed: {sql}"));
        assert!(["permission", "must be owner"].iter().any(|words| error.contains(words)), "{sql}: {error}");
    }
}

impl Drop for Login {
    fn drop(&mut self) {
        self.session.take();
        let name = &self.name;
        let steps = match self.owner.dialect {
            Postgres => [format!("drop owned by {name} cascade"), format!("drop role {name}")],
            _ => [format!("drop user {name}"), format!("drop login {name}")],
        };
        for sql in steps {
            // A login cannot be dropped until the server has noticed that its sessions ended.
            let pause = |_: &String| std::thread::sleep(std::time::Duration::from_millis(100));
            (0..20).any(|_| self.owner.try_run(&sql).inspect_err(pause).is_ok());
        }
    }
}

const PEOPLE: &str = "[[recipient]]\nemail = 'old@example.com'\ngroups = ['dba']\n";
const EMAIL: &str = "[[process.email]]\non = 'error'\nsubject = 'Mine'\nto = ['old@example.com']\ncc = ['dba']\n";
const CASE: &str = "[[test]]\nname = 'one row'\nprocess = 'p'\nstep = 'a'\nrows = { inserted = 1 }\n";
const LISTS: &str = "to = ['dba']\nalert = ['old@example.com']";

fn with_sql(sql: &str) -> String {
    process("p", "") + &sql_step("a", sql, "") + EMAIL
}

fn define(w: &World) {
    w.apply(&[PEOPLE, &with_sql(&w.mark("a")), &report("select 1 as n", LISTS), &daily("s", "p", "")].concat());
}

fn roles_seen(w: &World) -> Value {
    w.call("startup", Value::Null)["current"]["access"]["roles"].take()
}

fn every_table_and_view_has_an_entry_in_the_grants(w: &World) {
    let script = w.dpf(&["script", "roles", "--catalog", "sqlserver://dba@db.example.com/Operational"]).ok().stdout;
    keep_tsql("roles", &script);
    let objects = "select name from sqlite_master where type in ('table', 'view') and name not like 'sqlite%'";
    let objects = w.catalog.rows(objects);
    for name in &objects {
        assert!(
            script.contains(&format!("grant select on dbo.{name} to")),
            "add {name} to engine/src/access/grants.rs"
        );
    }
    assert_eq!(script.matches("grant select on").count(), objects.len());
    w.dpf(&["script", "roles"]).exits(2).says("SQLite has no roles");
    assert_eq!(roles_seen(w).as_array().unwrap().len(), ROLES.len());
}

fn the_database_refuses_each_role_all_but_its_own_writes(w: &World) {
    define(w);
    let [admin, developer, operator, architect] = [ROLES[1], ROLES[2], ROLES[3], ROLES[4]];
    let writes: &[(&str, &[&str])] = &[
        // Every way to change the SQL that a step or a report runs, or where it runs.
        ("update Process_Version set Definition = Definition", &[architect]),
        ("insert into Process_Version select * from Process_Version where 1 = 0", &[architect]),
        ("update Process set Version = Version", &[architect]),
        ("update Process set Name_Key = Name_Key", &[architect]),
        ("update ProcessStep set Is_Enabled = Is_Enabled", &[architect]),
        ("update Report set Definition = Definition", &[architect]),
        ("update Data_Connection set Definition = Definition", &[architect]),
        ("update Schedule set Definition = Definition", &[architect]),
        ("update Schedule set Is_Paused = Is_Paused", &[architect]),
        ("update Schedule set Process_ID = Process_ID", &[architect]),
        ("update Email set Subject = Subject", &[architect]),
        ("delete from Email where 1 = 0", &[architect]),
        ("delete from Mail_Server", &[architect]),
        ("delete from LOOK_Business_Errors", &[architect]),
        ("update Catalog_Info set Environment = Environment", &[architect]),
        ("update Retention set Keep_Days = Keep_Days", &[architect]),
        ("update Recipient set Name = Name", &[admin, architect]),
        ("delete from Recipient_Group_Member where 1 = 0", &[admin, architect]),
        ("delete from Recipient_Email where 1 = 0", &[admin, architect]),
        ("delete from Test_Case", &[developer, architect]),
        ("update Process set Is_Locked = Is_Locked", &[operator, architect]),
        ("update ProcessLog set Cancelled_By = Cancelled_By", &[operator, architect]),
        ("update Saved_Value set Saved_Text = Saved_Text", &[operator, architect]),
        ("update Schedule set Next_Due = Next_Due", &[operator, architect]),
        ("delete from Process_EmailLog", &[operator, architect]),
        ("update ProcessLog_Step set Outcome = Outcome", &[architect]),
        ("update Catalog_Version set Version = Version", &[]),
        ("update Audit_Log set Login_Name = 'someone else'", &[]),
        ("delete from Audit_Log", &[]),
        ("insert into Audit_Log (Login_Name) values ('someone else')", &[]),
        ("update Audit_Inlet set Summary = ''", &[]),
        ("delete from Audit_Inlet", &[]),
        ("truncate table Audit_Log", &[]),
        ("drop view Audit_Inlet", &[]),
    ];
    for role in ROLES {
        let login = Login::on(&w.catalog, Some(role));
        for (sql, allowed) in writes {
            if allowed.contains(&role) { login.db().run(sql) } else { login.is_refused(sql) }
        }
        assert_eq!(login.db().rows("select Address from Email_Audience group by Address"), ["old@example.com"]);
    }
}

fn a_viewer_reads_everything_and_is_told_which_role_each_change_needs(w: &World) {
    define(w);
    w.run(&["p"], 0);
    let exported = w.dpf(&["export"]).ok().stdout;
    let viewer = Login::signed_in(w, "dpf_viewer");
    for table in w.catalog.with(async |db| db.tables().await).unwrap() {
        viewer.db().run(&format!("select count(*) from {}", table.quoted(w.dialect)));
    }
    let reads: [&[&str]; 7] = [
        &["history"],
        &["show", "1"],
        &["recipients", "list"],
        &["schedule", "next", "s"],
        &["audit", "show", "1"],
        &["mail", "list"],
        &["init"],
    ];
    reads.iter().for_each(|arguments| drop(w.dpf(arguments).ok()));
    assert_eq!(roles_seen(w), json!(["viewer"]));
    for operation in ["pulse", "needs_attention", "scheduler_status", "check_health", "list_reports", "unsent_mail"] {
        w.call(operation, Value::Null);
    }

    w.try_apply(&with_sql("select 2")).exits(3).says("Changing the process `p` needs the role dpf_architect");
    assert_contains(w.dpf(&["apply", "defs.toml", "--dry-run"]).ok().stdout, "+sql = \"select 2\"");
    w.try_apply(CASE).exits(3).says("needs the role dpf_developer");
    let changes: [(&[&str], &str); 7] = [
        (&["run", "p"], "dpf_operator"),
        (&["lock", "p"], "dpf_operator"),
        (&["report", "run", "R"], "dpf_operator"),
        (&["serve"], "dpf_operator"),
        (&["recipients", "replace", "old@example.com", "new@example.com"], "dpf_recipient_admin"),
        (&["serve", "retention", "30d"], "dpf_architect"),
        (&["init", "--environment", "uat"], "dpf_architect"),
    ];
    for (arguments, role) in changes {
        w.dpf(arguments).exits(3).says(&format!("needs the role {role}"));
    }
    assert_eq!(w.try_call("set_window_scheduler", json!(true)).unwrap_err()["kind"], "forbidden");
    assert_eq!((w.dpf(&["export"]).ok().stdout, w.marks().len()), (exported, 1));
    w.close_window();
}

fn a_recipient_admin_keeps_people_groups_and_lists(w: &World) {
    define(w);
    let opened = w.call("get_definition", json!({ "kind": "process", "name": "p" }));
    let admin = Login::signed_in(w, "dpf_recipient_admin");
    assert_eq!(roles_seen(w), json!(["viewer", "recipient_admin"]));
    let refusal = "needs the role dpf_architect";
    w.try_apply(&with_sql("select 2")).exits(3).says(refusal);
    w.try_apply(&with_sql(&w.mark("a")).replace("Mine", "Theirs")).exits(3).says(refusal);
    w.dpf(&["run", "p"]).exits(3).says("dpf_operator");

    w.write("people.csv", "Email,Name,Groups\nfinance@example.com,Finance,money\n");
    w.dpf(&["recipients", "import", "people.csv"]).ok();
    w.dpf(&["recipients", "replace", "old@example.com", "new@example.com"]).ok();
    w.call("undo_replacement", json!(1));

    let listing = w.call("list_notifications", json!({ "search": "", "slice": { "offset": 0, "limit": 9 } }));
    assert_eq!(listing["rows"].as_array().unwrap().len(), 3);
    for notification in listing["rows"].as_array().unwrap() {
        // In this order the report's alert list is empty for a moment.
        for (entry, field) in [("old@example.com", None), ("money", Some("to"))] {
            w.call("set_place", json!({ "notification": notification, "entry": entry, "field": field }));
        }
    }
    let renamed = json!({ "kind": "group", "value": { "name": "finance" } });
    w.call("save_definition", json!({ "definition": renamed, "replaces": { "name": "money", "version": 1 } }));
    w.dpf(&["delete", "group", "dba"]).ok();
    w.dpf(&["delete", "recipient", "old@example.com"]).ok();
    assert_eq!(w.catalog.rows("select Address from Email_Audience"), ["finance@example.com"; 3]);
    assert_contains(w.dpf(&["export"]).ok().stdout, "alert = [\"finance\"]");
    let deletion = w.dpf(&["audit", "list", "--json"]).ok().json()[0].take();
    assert_eq!((&deletion["by"], &deletion["change"]), (&json!(admin.name), &json!("deleted")));
    w.dpf(&["audit", "restore", &deletion["id"].to_string()]).ok();

    // The steps' version stays, and yet an editor who opened the process earlier cannot undo the new lists unawares.
    assert_eq!(w.catalog.rows("select Version from Process_Version"), ["1"]);
    let stale =
        json!({ "definition": opened["definition"], "replaces": { "name": "p", "version": opened["version"] } });
    assert_eq!(w.try_call("save_definition", stale).unwrap_err()["kind"], "conflict");
    w.close_window();
}

fn a_developer_tries_steps_and_keeps_test_cases(w: &World) {
    define(w);
    w.dw.run("create table t (id int); create table copied (id int primary key)");
    deliver(w, "one.csv", "id\n1\n");
    let merge = step("merge", "merge", "source = 't'\ntable = 'copied'");
    w.apply(&[process("q", ""), file_step("load", "t", ""), merge, step("send", "report", "report = 'R'")].concat());
    let _developer = Login::signed_in(w, "dpf_developer");
    for name in ["load", "merge", "send"] {
        w.dpf(&["test", "q", name]).ok();
    }
    w.dpf(&["test", "q", "load", "--commit"]).ok();
    w.apply(CASE);
    w.apply(&CASE.replace("rows", "watch = ['mark']\nrows"));
    assert_contains(w.dpf(&["test", "--all"]).ok().stdout, "1 passed");
    w.dpf(&["delete", "test", "one row"]).ok();

    w.try_apply(&(with_sql("select 2") + CASE)).exits(3).says("dpf_architect");
    w.try_apply("[[group]]\nname = 'mine'").exits(3).says("dpf_recipient_admin");
    w.dpf(&["run", "p"]).exits(3).says("dpf_operator");
    assert_eq!((w.catalog.value("select count(*) from Test_Case").as_str(), w.marks().len()), ("0", 0));
}

fn an_operator_runs_schedules_mails_cancels_locks_and_purges(w: &World) {
    let smtp = SmtpServer::start(json!({}));
    define(w);
    w.dw.run("create table t (id int); create table copied (id int primary key)");
    deliver(w, "one.csv", "id\n1\n");
    let definitions = [
        smtp.section(),
        process("loads", ""),
        file_step("load", "t", ""),
        step("merge", "merge", "source = 't'\ntable = 'copied'\nwatermark = 'id'"),
        sql_step("off", "select 1", "enabled = false"),
        step("nested", "process", "process = 'p'"),
        step("send", "report", "report = 'R'"),
        process("broken", ""),
        sql_step("fails", "select * from nowhere", ""),
        EMAIL.to_owned(),
        process("slow", ""),
        sql_step("waits", w.gate(), ""),
    ];
    w.apply(&definitions.concat());
    w.dpf(&["serve", "retention", "1d"]).ok();
    backdate(w, "s", 1);
    let _operator = Login::signed_in(w, "dpf_operator");

    w.dpf(&["serve", "--once"]).ok();
    assert_eq!(w.marks(), ["a"]);
    assert_eq!(w.run(&["loads"], 0)["status"], "success");
    w.dpf(&["report", "run", "R"]).ok();
    w.run(&["broken"], 1);
    w.run(&["broken", "--resume"], 1);
    smtp.expect(3);
    w.call("resend_mail", json!({ "id": 1, "to": ["other@example.com"] }));
    smtp.expect(4);
    w.call("reload_file", json!(1));
    w.close_window();
    let saved = w.dpf(&["values", "list", "loads", "--json"]).ok().json();
    w.dpf(&["values", "reset", "loads", "merge", saved[0]["name"].as_str().unwrap()]).ok();

    w.dpf(&["lock", "p"]).ok();
    w.dpf(&["run", "p"]).exits(3).says("locked");
    w.dpf(&["unlock", "p"]).ok();
    let gate = w.close_gate();
    let running = w.spawn(&["run", "slow", "--json"]);
    w.dpf(&["cancel", &w.wait_for_step("waits")]).ok();
    assert_eq!(running.finish().json()["status"], "cancelled");
    drop(gate);

    w.catalog.run("update ProcessLog set Started_At = '2020-01-01', Ended_At = '2020-01-01'");
    assert_ne!(w.dpf(&["serve", "--once", "--json"]).ok().json()["purged_runs"], 0);

    w.try_apply(&with_sql("select 2")).exits(3).says("dpf_architect");
    w.dpf(&["delete", "schedule", "s"]).exits(3).says("Deleting the schedule `s` needs the role dpf_architect");
    w.try_apply(CASE).exits(3).says("dpf_developer");
}

fn an_architect_does_everything_and_is_named_in_the_audit(w: &World) {
    let architect = Login::signed_in(w, "dpf_architect");
    define(w);
    let smtp = "[smtp]\nhost = 'mail.example.com'\nfrom = 'etl@example.com'\n";
    w.apply(&[CASE, "[[business_error]]\nnumber = 51001\nmessage = 'Bad'\napplications = ['ERP']\n"].concat());
    w.run(&["p"], 0);
    w.dpf(&["recipients", "replace", "old@example.com", "new@example.com"]).ok();
    w.dpf(&["serve", "retention", "30d"]).ok();
    w.dpf(&["serve", "--once"]).ok();
    w.dpf(&["init", "--environment", "uat"]).ok();
    w.apply(&(smtp.to_owned() + &with_sql("select 2")));
    for [kind, name] in [["schedule", "s"], ["process", "p"], ["report", "R"], ["business_error", "51001"]] {
        w.dpf(&["delete", kind, name]).ok();
    }
    let logins = w.catalog.rows("select Login_Name from Audit_Log where Kind <> 'connection' group by Login_Name");
    assert_eq!(logins, [architect.name.as_str()]);
}

fn a_login_without_a_role_is_told_so(w: &World) {
    let stranger = Login::on(&w.catalog, None);
    stranger.is_refused("select * from Process");
    let output = w.dpf(&["history", "--catalog", &stranger.url]).says("dpf_viewer");
    assert_ne!(output.code, 0);
}

/// The roles exist already, since they belong to the server and this scenario's own catalog made them.
fn an_owner_who_may_not_create_roles_still_grants_them_their_rights(w: &World) {
    let owner = Login::on(&w.dw, None);
    w.dw.run(&format!("grant create, usage on schema public to {}", owner.name));
    assert_eq!(w.dpf(&["init", "--catalog", &owner.url]).ok().stderr, "");
    let viewer = Login::on(&w.dw, Some("dpf_viewer"));
    w.dpf(&["history", "--catalog", &viewer.url]).ok();

    w.dw.run("revoke select on ProcessLog from dpf_viewer");
    w.dpf(&["history", "--catalog", &viewer.url]).exits(3).says("needs the role dpf_viewer");
    w.dw.run(&w.dpf(&["script", "roles"]).ok().stdout);
    w.dpf(&["history", "--catalog", &viewer.url]).ok();
}

fn the_install_script_creates_working_roles(w: &World) {
    w.dw.run(&w.dpf(&["script", "install"]).ok().stdout);
    w.dw.run(&w.dpf(&["script", "roles"]).ok().stdout);
    let admin = Login::on(&w.dw, Some("dpf_recipient_admin"));
    w.set_variable("DPF_CATALOG", &admin.url);
    w.apply(PEOPLE);
    admin.is_refused("delete from Process_Version");
}

/// Babelfish has no db_ddladmin.
fn init_without_the_right_to_create_roles_says_what_to_run_needs_sql_server(w: &World) {
    let builder = Login::on(&w.dw, Some("db_ddladmin"));
    for role in ["db_datareader", "db_datawriter"] {
        w.dw.run(&format!("alter role {role} add member {}", builder.name));
    }
    w.dpf(&["init", "--catalog", &builder.url]).ok().says("dpf script roles");
    w.dw.run(&w.dpf(&["script", "roles"]).ok().stdout);
    assert_eq!(w.dpf(&["init", "--catalog", &builder.url]).ok().stderr, "");
}
