use std::path::Path;

use crate::support::*;

scenarios! {
    ALL: a_promoted_process_runs_on_the_targets_data_and_mails_its_people,
    ALL: a_promotion_is_refused_whole_if_anything_stands_in_its_way,
    ALL: row_counts_are_compared_by_company_and_month_across_databases,
    SQLITE: an_export_holds_what_a_process_needs_and_leaves_the_target_its_own,
    SQLITE: a_promotion_never_starts_or_stops_a_schedule,
    SQLITE: people_and_folders_stay_as_the_target_has_them,
    SQLITE: a_check_that_cannot_count_never_passes,
    SERVERS: a_cancelled_check_stops_its_query,
    SQLITE: a_password_reaches_only_its_own_server,
    SQLITE: the_published_schema_is_current_and_judges_files,
}

const UAT: &str = "uat.db";

const SALES: &str = r#"
[[recipient]]
email = "tester@example.com"
groups = ["dba", "auditors"]

[[business_error]]
number = 51001
message = "Orders without a customer"

[[business_error]]
number = 51002
message = "Raised by number"

[[business_error]]
number = 51003
message = "Needed by nothing"

[[report]]
code = "SALES"
connection = "dw"
folder = "/uat/reports"
[[report.sheet]]
name = "All"
sql = "select 1 as n"

[[process]]
name = "unrelated"

[[process]]
name = "inner"
connection = "dw"
[[process.step]]
name = "mark"
kind = "sql"
sql = "insert into mark (name) values ('inner') -- may raise 51002"
[[process.step]]
name = "send"
kind = "report"
report = "SALES"
enabled = false

[[process]]
name = "sales"
connection = "dw"
[[process.step]]
name = "nested"
kind = "process"
process = "inner"
[[process.step]]
name = "orphans"
kind = "check"
sql = "select 1 as n"
error = 51001
[[process.email]]
on = "error"
to = ["dba"]
cc = ["auditors"]

[[schedule]]
name = "hourly"
process = "sales"
cron = "0 * * * *"

[[test]]
name = "finds orphans"
process = "sales"
step = "orphans"
outcome = "failed"
"#;

const ON_CALL: &str = "[[recipient]]\nemail = 'oncall@example.com'\ngroups = ['DBA']\n";

/// The world's own catalog is production. UAT is a SQLite catalog beside it, with a warehouse of its own.
fn with_uat(w: &World, definitions: &str) {
    w.set_variable("DPF_PASSWORD_TO__CATALOG", &password(w.dialect));
    w.set_variable("DPF_PASSWORD_TO__DW", &password(w.dialect));
    uat(w, &["init", "--environment", "uat"]).ok();
    apply_in_uat(w, &format!("[[connection]]\nname = 'dw'\nurl = 'sqlite:uat-dw.db'\n{definitions}"));
}

fn uat(w: &World, arguments: &[&str]) -> Output {
    w.dpf(&[&["--catalog", UAT], arguments].concat())
}

fn apply_in_uat(w: &World, definitions: &str) {
    w.write("uat.toml", definitions);
    uat(w, &["apply", "uat.toml"]).ok();
}

fn promote(w: &World, command: &str, arguments: &[&str]) -> Output {
    let folders: &[&str] = if command == "apply" { &["--folder", "/uat=/production"] } else { &[] };
    uat(w, &[&["promote", command, "--to", &w.catalog.url], folders, arguments].concat())
}

fn export(w: &World) -> String {
    w.dpf(&["export"]).ok().stdout
}

/// "kind name standing" for each object of a comparison.
fn standings(w: &World, arguments: &[&str]) -> Vec<String> {
    let comparison = promote(w, "diff", &[&["--json"], arguments].concat()).ok().json();
    let line = |one: &Value| format!("{} {} {}", one["object"]["kind"], one["object"]["name"], one["standing"]);
    comparison["objects"].as_array().unwrap().iter().map(|one| line(one).replace('"', "")).collect()
}

fn a_promoted_process_runs_on_the_targets_data_and_mails_its_people(w: &World) {
    let server = SmtpServer::start(json!({}));
    w.mark("");
    w.apply(&(server.section() + ON_CALL + "[[process]]\nname = 'only_here'"));
    with_uat(w, SALES);
    let before = export(w);
    assert_contains(promote(w, "apply", &["sales", "--dry-run"]).ok().stdout, "6 definitions would be promoted");
    assert_eq!(export(w), before);

    let said = promote(w, "apply", &["sales"]).ok().stdout;
    assert_contains(&said, "The group `auditors` is new to production, and arrives without members");
    assert_eq!(
        standings(w, &[]),
        [
            "process inner same",
            "process only_here only_in_target",
            "process sales same",
            "process unrelated new",
            "report SALES same",
            "schedule hourly new",
            "business_error 51001 same",
            "business_error 51002 same",
            "business_error 51003 new",
            "test finds orphans same"
        ]
    );
    assert_eq!(promote(w, "apply", &["sales"]).ok().stdout, "No changes.\n");

    w.run(&["sales"], 1);
    assert_eq!(w.marks(), ["inner"]);
    assert_eq!(server.expect(1)[0]["to"], json!(["oncall@example.com"]));
    assert!(!export(w).contains("tester@"));
    assert_contains(export(w), "folder = \"/production/reports\"");
}

fn a_promotion_is_refused_whole_if_anything_stands_in_its_way(w: &World) {
    with_uat(w, SALES);
    let fingerprint = || promote(w, "diff", &["--json"]).ok().json()["fingerprint"].as_str().unwrap().to_owned();
    let seen = fingerprint();
    w.apply(&process("sales", "description = 'a hotfix'"));
    let before = export(w);
    promote(w, "apply", &["--all", "--expect", &seen]).exits(2).says("The production catalog changed after");

    let seen = fingerprint();
    apply_in_uat(w, "[[connection]]\nname = 'erp'\nurl = 'sqlite:erp.db'\n[[process]]\nname = 'x'\nconnection = 'erp'");
    promote(w, "apply", &["sales", "--expect", &seen]).exits(2).says("The UAT catalog changed after");
    promote(w, "apply", &["--all"]).exits(2).says("process x: There is no connection `erp` in production");
    promote(w, "apply", &["sales", "--only"]).exits(2).says("process sales: There is no process named `inner`");
    promote(w, "apply", &["sale"]).exits(2).says("Did you mean `sales`?");
    promote(w, "apply", &["connection:dw"]).exits(2).says("never promoted");
    promote(w, "apply", &[]).exits(2);
    uat(w, &["promote", "apply", "--to", &w.catalog.url, "sales"])
        .exits(2)
        .says("report SALES: Say which folder production uses in place of /uat/reports");
    uat(w, &["promote", "diff", "--to", "./uat.db"]).exits(2).says("the open catalog itself");
    assert_eq!(export(w), before);

    // A run is no change to a definition.
    let seen = fingerprint();
    w.run(&["sales"], 0);
    assert_contains(promote(w, "apply", &["sales", "--expect", &seen]).ok().stdout, "-description = \"a hotfix\"");
}

fn an_export_holds_what_a_process_needs_and_leaves_the_target_its_own(w: &World) {
    with_uat(w, &format!("[smtp]\nhost = 'uat-mail.example.com'\nfrom = 'etl@example.com'\n{SALES}"));
    let text = uat(w, &["export", "sales"]).ok().stdout;
    let sections: Vec<&str> = text.lines().filter(|line| line.starts_with('[') && !line.contains('.')).collect();
    let expected = "group group business_error business_error report process process test";
    assert_eq!(sections.join(" ").replace(['[', ']'], ""), expected);
    for foreign in ["tester@", "uat-dw", "uat-mail", "51003", "unrelated", "hourly"] {
        assert!(!text.contains(foreign), "{foreign} in {text}");
    }

    w.apply(ON_CALL);
    let said = w.apply(&text).says("The new group `auditors` has no active members").stderr;
    assert!(!said.contains("dba"), "{said}");
    assert_eq!(w.dpf(&["recipients", "list", "--json"]).json()[0]["groups"], json!(["dba"]));
    assert_contains(export(w), "/dw.db");
    // Another catalog, filled in another order, gives the same text.
    assert_eq!(w.dpf(&["export", "sales"]).stdout, text);
    w.try_apply(&text.replace("\"dw\"", "\"erp\"")).exits(2).says("There is no connection named `erp`");
}

fn a_promotion_never_starts_or_stops_a_schedule(w: &World) {
    with_uat(w, SALES);
    let state = || w.catalog.value("select Is_Paused, Next_Due is null from Schedule");
    let retime = |minute: u32, paused: bool| {
        let schedule = "[[schedule]]\nname = 'hourly'\nprocess = 'sales'";
        apply_in_uat(w, &format!("{schedule}\ncron = '{minute} * * * *'\npaused = {paused}"));
        let said = promote(w, "apply", &["schedule:hourly"]).ok().stdout;
        assert_contains(export(w), &format!("cron = \"{minute} * * * *\""));
        said
    };
    assert_contains(retime(1, false), "It arrives paused");
    assert_eq!(state(), "1|1");
    retime(2, false);
    assert_eq!(state(), "1|1");

    w.dpf(&["schedule", "resume", "hourly"]).ok();
    apply_in_uat(w, "[[process]]\nname = 'inner'\ndescription = 'not ready'");
    assert_contains(retime(3, true), "It is active in production");
    assert_eq!(state(), "0|0");
    assert!(!export(w).contains("not ready"));
    assert_eq!(standings(w, &["schedule:hourly"]), ["schedule hourly same"]);
}

fn people_and_folders_stay_as_the_target_has_them(w: &World) {
    let definitions = |place: &str, step: &str, files: &str, emails: &str, lists: &str| {
        let file = format!("pattern = '/{place}/in/{files}'\narchive = '/{place}/done'\ntable = 't'");
        let report =
            format!("[[report]]\ncode = 'R'\nconnection = 'dw'\nfolder = '/{place}/out'\nsplit_by = 'company'");
        let sheet = "[[report.sheet]]\nname = 's'\nsql = 'select 1'";
        let command = crate::support::step("send", "command", &format!("program = 'true'\nfolder = '/{place}/work'"));
        let steps = crate::support::step(step, "file", &file) + &command;
        format!("{}{steps}{emails}\n{report}\n{lists}\n{sheet}", process("p", ""))
    };
    w.apply(ON_CALL);
    w.apply(&definitions(
        "live",
        "load",
        "*.csv",
        "[[process.email]]\nsubject = 'Failed'\nto = ['successor@example.com']",
        "to = ['board@example.com']\n[[report.email]]\nvalue = 'North'\nto = ['north@example.com']",
    ));
    let emails = "[[process.email]]\nsubject = 'New'\nto = ['oncall@example.com', 'tester@example.com']\n\
                  [[process.email]]\nsubject = 'Failed'\nto = ['leaver@example.com', 'dba']\n\
                  [[process.email]]\non = 'success'\nto = ['tester@example.com']";
    let lists = "to = ['tester@example.com']\ncc = ['dba']\n[[report.email]]\nvalue = 'South'\nto = ['dba']";
    with_uat(w, &format!("[[group]]\nname = 'dba'\n{}", definitions("uat", "renamed", "*.txt", emails, lists)));

    let said = promote(w, "apply", &["--all"]).ok().stdout;
    assert_contains(&said, "not added to its mail: tester@example.com, leaver@example.com");
    assert_contains(&said, "One of its mail lists has nobody in production");
    let after = export(w);
    for part in [
        "name = \"renamed\"\nkind = \"file\"\npattern = \"/live/in/*.txt\"\narchive = \"/live/done\"",
        "subject = \"New\"\nto = [\"oncall@example.com\"]",
        "subject = \"Failed\"\nto = [\"successor@example.com\", \"DBA\"]",
        "folder = \"/live/out\"",
        "folder = \"/live/work\"",
        "to = [\"board@example.com\"]\ncc = [\"DBA\"]",
        "value = \"North\"\nto = [\"north@example.com\"]",
        "value = \"South\"\nto = [\"DBA\"]",
    ] {
        assert_contains(&after, part);
    }
    assert!(["tester", "leaver", "/uat"].iter().all(|foreign| !after.contains(foreign)), "{after}");
    assert_eq!(standings(w, &[]), ["process p same", "report R same"]);
}

/// The same six orders, in each database's own types.
fn create_orders(database: &Database) {
    let (types, yes, no) = match database.dialect {
        Sqlite => (["text", "text", "text", "integer", "real", "text"], "1", "0"),
        Postgres => (["varchar(9)", "timestamp", "timestamptz", "boolean", "numeric(9,2)", "uuid"], "true", "false"),
        Mssql => (["char(9)", "datetime2", "datetimeoffset", "bit", "decimal(9,4)", "uniqueidentifier"], "1", "0"),
    };
    let [company, day, moment, flag, rate, guid] = types;
    database.run(&format!(
        "create table orders (id int, company {company} null, ordered_on {day} null, date_key int,
         stamped {moment}, is_paid {flag}, rate {rate}, tenant {guid})"
    ));
    let rest = |flag| format!("'2027-02-01 00:30:00+01:00', {flag}, 10.5, '6F9619FF-8B86-D011-B42D-00C04FC964FF'");
    let (paid, open) = (rest(yes), rest(no));
    database.run(&format!(
        "insert into orders values (1, 'North', '2026-12-31 23:59:59', 20261231, {paid}),
         (2, 'North', '2027-01-01 00:00:00', 20270101, {paid}), (3, 'North', '2027-01-31 00:00:00', 20270131, {open}),
         (4, 'NORTH', '2027-01-05 00:00:00', 20270105, {open}), (5, null, '2027-01-05 00:00:00', 20270105, {open}),
         (6, 'South', null, null, {open})"
    ));
}

/// "values: rows there" for each listed partition of the first table.
fn partitions(output: &Output) -> Vec<String> {
    let listed = output.json()[0]["counts"]["listed"].as_array().unwrap_or_else(|| panic!("{output:?}")).clone();
    listed.iter().map(|one| format!("{} {} {}", one["values"], one["rows"], one["to_rows"]).replace('"', "")).collect()
}

fn row_counts_are_compared_by_company_and_month_across_databases(w: &World) {
    with_uat(w, "");
    // Over the three runs of this scenario, every database meets both others.
    let other = w.pick(Postgres, Mssql, Sqlite);
    let source = Database::create(if is_available(other) { other } else { Sqlite }, w.folder(), "source");
    apply_in_uat(w, &format!("[[connection]]\nname = 'dw'\nurl = {}", json!(source.url)));
    w.set_variable("DPF_PASSWORD_DW", &password(source.dialect));
    [&source, &w.dw].into_iter().for_each(create_orders);
    let check = |arguments: &[&str]| promote(w, "check", &[&["--connection", "dw", "orders"], arguments].concat());

    let by_month = ["--json", "--by", "COMPANY", "--month", "ordered_on"];
    let expected =
        ["[null,2027-01] 1 1", "[NORTH,2027-01] 1 1", "[North,2026-12] 1 1", "[North,2027-01] 2 2", "[South,null] 1 1"];
    assert_eq!(partitions(&check(&by_month).ok()), expected);
    assert_eq!(partitions(&check(&["--json", "--by", "company", "--month", "date_key"]).ok()), expected);
    let typed = check(&["--json", "--by", "is_paid", "--by", "rate", "--by", "tenant", "--month", "stamped"]).ok();
    assert_eq!(partitions(&typed)[1], "[1,10.5,6f9619ff-8b86-d011-b42d-00c04fc964ff,2027-01] 2 2");
    assert_eq!(check(&["--by", "ordered_on"]).ok().stdout, "orders matches: 6 rows in 5 partitions\n");
    assert_eq!(partitions(&check(&["--json", "--by", "stamped"]).ok()), ["[2027-01-31 23:30:00] 6 6"]);

    // The totals still agree, which is why partitions are counted.
    w.dw.run("update orders set company = 'West' where id = 3");
    check(&[]).ok();
    assert_eq!(partitions(&check(&by_month).exits(1))[..2], ["[North,2027-01] 2 1", "[West,2027-01] 0 1"]);
    assert_contains(check(&by_month[1..]).exits(1).stdout, "orders differs in 2 of 6 partitions: 6 rows here, 6 there");
}

fn a_check_that_cannot_count_never_passes(w: &World) {
    let other = w.add_connection("other", Sqlite);
    let check = |arguments: &[&str]| {
        w.dpf(&[&["promote", "check", "--connection", "dw", "--to-connection", "other"], arguments].concat())
    };
    create_orders(&w.dw);
    check(&["orders"]).exits(1).says("There is no database at");
    create_orders(&other);
    let many = "create table many as with recursive n (i) as (select 1 union all select i + 1 from n where i < 100001)
                select i, min(i, 100000) as capped from n";
    [&w.dw, &other].iter().for_each(|database| database.run(many));
    for (arguments, cause) in [
        (&["orders", "absent"][..], "There is no table named absent"),
        (&["orders", "--by", "compny"], "Did you mean `company`?"),
        (&["orders", "--month", "company"], "`company` holds a value that is not a date"),
        (&["many", "--by", "i"], "more than 100000 partitions"),
    ] {
        assert_contains(check(arguments).exits(1).stdout, cause);
    }
    // A difference past the partitions that are listed is still found.
    other.run("delete from many where i = 99999; alter table many rename to renamed");
    let found = check(&["many=renamed", "--by", "capped", "--json"]).exits(1);
    assert_eq!((partitions(&found)[0].as_str(), partitions(&found).len()), ("[99999] 1 0", 2_000));
    w.dpf(&["promote", "check", "--connection", "dw", "--to-connection", "dw", "orders"]).exits(2).says("match itself");
}

fn a_cancelled_check_stops_its_query(w: &World) {
    let other = w.add_connection("other", Sqlite);
    [&w.dw, &other].iter().for_each(|database| database.run("create table t (n int)"));
    let _holder = w.dw.hold("alter table t add m int");
    let running = w.spawn(&["promote", "check", "--connection", "dw", "--to-connection", "other", "t"]);
    let waiting = match w.dialect {
        Mssql if is_babelfish() => {
            "select count(*) from pg_locks where cast(granted as int) = 0 and cast(relation as bigint) = object_id('t')"
        }
        Mssql => "select count(*) from sys.dm_exec_requests where blocking_session_id > 0 and database_id = db_id()",
        _ => "select count(*) from pg_stat_activity where wait_event_type = 'Lock' and datname = current_database()",
    };
    wait_until("the count waits", || w.dw.value(waiting) == "1");
    running.signal("INT");
    running.finish().exits(1).says("The check was cancelled");
    assert_eq!(w.dw.value(waiting), "0");
}

/// A stand-in for a PostgreSQL server that asks for a clear-text password, and reports what it was sent.
fn password_sent(attempt: impl FnOnce(&str)) -> String {
    use std::io::{Read, Write};
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://etl@{}/dpf?sslmode=disable", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        let message = |socket: &mut std::net::TcpStream, header: usize| {
            let mut head = vec![0; header];
            socket.read_exact(&mut head).unwrap();
            let mut body = vec![0; u32::from_be_bytes(head[header - 4..].try_into().unwrap()) as usize - 4];
            socket.read_exact(&mut body).unwrap();
            String::from_utf8_lossy(&body).trim_end_matches('\0').to_owned()
        };
        message(&mut socket, 4);
        socket.write_all(b"R\0\0\0\x08\0\0\0\x03").unwrap();
        message(&mut socket, 5)
    });
    attempt(&url);
    server.join().unwrap()
}

fn a_password_reaches_only_its_own_server(w: &World) {
    w.set_variable("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    w.set_variable("DPF_PASSWORD_CATALOG", "ours");
    w.set_variable("DPF_PASSWORD_DW", "ours");
    w.mark("");
    uat(w, &["init"]).ok();
    let diff = |url: &str| w.dpf(&["promote", "diff", "--to", url]).exits(1);
    let check = |url: &str| {
        apply_in_uat(w, &format!("[[connection]]\nname = 'dw'\nurl = '{url}'"));
        w.dpf(&["promote", "check", "--to", UAT, "--connection", "dw", "mark"]).exits(1)
    };
    assert_eq!(password_sent(|url| drop(diff(url).says("set DPF_PASSWORD_TO__CATALOG"))), "");
    assert_eq!(password_sent(|url| drop(check(url).says("set DPF_PASSWORD_TO__DW"))), "");

    w.set_variable("DPF_PASSWORD_TO__CATALOG", "their catalog");
    w.set_variable("DPF_PASSWORD_TO__DW", "their warehouse");
    assert_eq!(password_sent(|url| drop(diff(url))), "their catalog");
    assert_eq!(password_sent(|url| drop(check(url))), "their warehouse");
    w.try_apply("[[connection]]\nname = 'to__dw'\nurl = 'sqlite:x.db'").exits(2).says("Choose another name");

    // The window sends only what was entered for that server.
    w.call("startup", Value::Null);
    let compare = |url: &str| drop(w.try_call("compare_catalogs", json!({ "to": url, "folders": [] })).unwrap_err());
    assert_eq!(password_sent(compare), "");
    let entered = password_sent(|url| {
        w.call("store_password", json!({ "url": url, "password": "entered" }));
        compare(url);
        w.call("forget_password", json!(url));
    });
    assert_eq!(entered, "entered");
}

fn the_published_schema_is_current_and_judges_files(w: &World) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let printed = w.dpf(&["schema"]).ok();
    let published = std::fs::read_to_string(root.join("docs/definition.schema.json")).unwrap();
    assert!(printed.stdout == published.replace("\r\n", "\n"), "run: dpf schema > docs/definition.schema.json");

    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:dpf:definition", printed.json()).unwrap();
    let schema = compiler.compile("urn:dpf:definition", &mut schemas).unwrap();
    let judge = |text: &str| {
        let file = json!(text.parse::<toml::Table>().unwrap());
        schemas.validate(&file, schema).map_err(|error| format!("{error:#}"))
    };
    let demo = std::fs::read_dir(root.join("sql/demo")).unwrap().map(|entry| entry.unwrap().path());
    let demo: Vec<_> = demo.filter(|path| path.extension().is_some_and(|extension| extension == "toml")).collect();
    assert!(demo.len() >= 7);
    for path in demo {
        judge(&std::fs::read_to_string(&path).unwrap()).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    }
    w.apply(SALES);
    judge(&export(w)).unwrap();

    for (right, wrong, named) in [
        ("enabled = false", "enabeld = false", "enabeld"),
        ("error = 51001", "procedure = 'of another kind'", "procedure"),
        ("kind = \"check\"", "kind = \"chek\"", "kind"),
        ("error = 51001", "retries = -1", "retries"),
        ("cron =", "chron =", "chron"),
        ("[[test]]", "[[tests]]", "tests"),
        ("code = \"SALES\"", "", "code"),
    ] {
        let text = SALES.replace(right, wrong);
        assert_contains(judge(&text).unwrap_err(), named);
        w.try_apply(&text).exits(2);
    }
}
