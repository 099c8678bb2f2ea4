//! The audit trail, restoring from it, and two people who edit the same thing.

use crate::{report_files::report, scheduler::daily, support::*};

scenarios! {
    ALL: every_way_of_changing_a_definition_is_recorded,
    ALL: an_entry_and_its_change_are_one_transaction,
    ALL: an_earlier_version_is_restored_through_renames_and_deletion,
    SQLITE: every_kind_comes_back_as_it_was,
    SQLITE: a_restore_is_checked_like_any_save,
    ALL: a_large_import_is_one_row_of_the_list_and_an_entry_for_each_person,
    ALL: a_stale_save_is_merged_with_the_change_that_came_first,
    SQLITE: a_stale_save_survives_a_clash_a_rename_and_a_deletion,
}

fn entries(w: &World, arguments: &[&str]) -> Vec<Value> {
    w.dpf(&[&["audit", "list", "--json"], arguments].concat()).ok().json().as_array().unwrap().clone()
}

/// Oldest first.
fn lines(w: &World, arguments: &[&str]) -> Vec<String> {
    let line = |entry: &Value| ["change", "name", "summary"].map(|key| entry[key].as_str().unwrap()).join(" ");
    entries(w, arguments).iter().rev().map(|entry| line(entry).trim_end().to_owned()).collect()
}

fn latest(w: &World) -> String {
    entries(w, &[])[0]["id"].to_string()
}

fn two_steps(a: &str, b: &str) -> String {
    process("p", "") + &sql_step("a", a, "") + &sql_step("b", b, "")
}

/// What a form would send after this change to the process as it is now.
fn edited(w: &World, name: &str, change: impl FnOnce(&mut Value)) -> Value {
    let mut stored = w.call("get_definition", json!({ "kind": "process", "name": name }));
    change(&mut stored["definition"]["value"]);
    json!({ "definition": stored["definition"], "replaces": { "name": name, "version": stored["version"] } })
}

fn rename(w: &World, from: &str, to: &str) {
    w.call("save_definition", edited(w, from, |process| process["name"] = json!(to)));
}

/// Saves as the window does after a refusal, and returns what it showed.
fn save_merged(w: &World, save: Value) -> Value {
    assert_eq!(w.try_call("save_definition", save.clone()).unwrap_err()["kind"], "conflict");
    let merged = w.call("merge_stale_save", save);
    w.call("save_definition", json!({ "definition": merged["definition"], "replaces": merged["replaces"] }));
    merged
}

fn every_way_of_changing_a_definition_is_recorded(w: &World) {
    let email = "[[process.email]]\non = 'error'\nto = ['old@example.com']\n";
    w.apply(&(two_steps("select 1", "select 2") + email + &daily("s", "p", "") + "[[group]]\nname = 'spare'"));
    w.call("save_definition", edited(w, "p", |process| process["step"][1]["sql"] = json!("select 'ünï'")));
    let save = latest(w);
    w.call("set_schedule_paused", json!({ "name": "s", "paused": true }));
    w.write("people.csv", "Email,Name\nnew@example.com,New DBA\n");
    w.dpf(&["recipients", "import", "people.csv"]).ok();
    w.dpf(&["recipients", "replace", "old@example.com", "new@example.com"]).ok();
    w.call("clean_up", json!([{ "kind": "group", "name": "spare" }]));
    w.dpf(&["delete", "schedule", "s"]).ok();
    let expected = [
        "created dw",
        "created spare",
        "created old@example.com",
        "created p",
        "created s",
        "changed p step b",
        "changed s paused",
        "created new@example.com",
        "changed old@example.com active",
        "changed p email",
        "deleted spare",
        "deleted s",
    ];
    assert_eq!(lines(w, &[]), expected);
    assert_eq!(lines(w, &["schedule"]), ["created s", "changed s paused", "deleted s"]);
    assert_eq!(lines(w, &["--search", "NEW@"]), ["created new@example.com"]);

    let shown = w.dpf(&["audit", "show", &save, "--json"]).ok().json();
    assert_contains(shown["diff"].as_str().unwrap(), "-sql = \"select 2\"\n+sql = \"select 'ünï'\"");
    let (entry, url) = (&shown["entry"], url::Url::parse(&w.catalog.url).unwrap());
    assert_eq!(entry["by"], if w.dialect == Sqlite { entry["user"].clone() } else { json!(url.username()) });
    let at: chrono::DateTime<chrono::Utc> = entry["at"].as_str().unwrap().parse().unwrap();
    assert!((chrono::Utc::now() - at).num_minutes().abs() < 30, "{at} is not in UTC");
    assert_contains(w.dpf(&["audit", "show", &save]).ok().stdout, "changed the process p");
    assert_contains(w.dpf(&["audit", "list"]).ok().stdout, "step b");
    w.dpf(&["audit", "show", "999"]).exits(2).says("no entry 999");
}

fn an_entry_and_its_change_are_one_transaction(w: &World) {
    w.apply(&two_steps("select 1", "select 2"));
    w.apply(&two_steps("select 1", "select 2"));
    w.try_apply(&(two_steps("select 3", "select 4") + &daily("s", "missing", ""))).exits(2);
    w.write("defs.toml", two_steps("select 3", "select 4"));
    w.dpf(&["apply", "defs.toml", "--dry-run"]).ok();
    assert_eq!(lines(w, &["process"]), ["created p"]);

    w.catalog.run("create unique index No_Second_Entry on Audit_Log (Name_Key)");
    w.dpf(&["apply", "defs.toml"]).exits(1);
    assert_contains(w.dpf(&["export"]).ok().stdout, "select 2");
}

fn an_earlier_version_is_restored_through_renames_and_deletion(w: &World) {
    w.apply(&two_steps("select 1", "select 2"));
    let (first, original) = (latest(w), w.dpf(&["export"]).ok().stdout);
    w.run(&["p"], 0);
    w.apply(&two_steps("select 1", "select 3"));
    let second = latest(w);
    rename(w, "p", "q");
    rename(w, "q", "r");
    assert_eq!(lines(w, &["process", "R"]), ["created p", "changed p step b", "changed q name", "changed r name"]);

    let preview = w.dpf(&["audit", "restore", &first, "--dry-run"]).ok().stdout;
    assert_contains(preview, "-name = \"r\"\n");
    w.dpf(&["audit", "restore", &second, "--before"]).ok();
    assert_eq!(w.dpf(&["export"]).ok().stdout, original);
    assert_eq!(lines(w, &["process", "p"]).last().unwrap(), "changed p name, step b");
    assert_contains(w.dpf(&["audit", "restore", &first]).ok().stdout, "No changes");

    w.dpf(&["delete", "process", "p"]).ok();
    w.dpf(&["audit", "restore", &latest(w)]).ok();
    assert_eq!(w.dpf(&["export"]).ok().stdout, original);
    assert_eq!(w.dpf(&["history", "p", "--json"]).ok().json()[0]["run"], 1);
    w.dpf(&["audit", "restore", &first, "--before"]).exits(2).says("no version before it");
}

fn every_kind_comes_back_as_it_was(w: &World) {
    let definitions = [
        "[smtp]\nhost = 'mail.example.com'\nfrom = 'etl@example.com'\n[[group]]\nname = 'spare'\n",
        "[[recipient]]\nemail = 'dba@example.com'\nname = 'DBA'\ngroups = ['dba']\n",
        "[[business_error]]\nnumber = 51001\nmessage = 'Bad'\napplications = ['ERP']\n",
        &report("select 1", "to = ['dba']\nalert = ['dba']"),
        &two_steps("select 1", "select 2"),
        &daily("s", "p", ""),
        "[[test]]\nname = 'case'\nprocess = 'p'\nstep = 'a'\n",
    ];
    w.apply(&definitions.concat());
    let original = w.dpf(&["export"]).ok().stdout;
    let last_kept: usize = latest(w).parse().unwrap();
    let doomed = "test case,schedule s,process p,report R,business_error 51001,recipient dba@example.com,group spare,\
                  connection dw,smtp smtp";
    for (kind, name) in doomed.split(',').filter_map(|pair| pair.split_once(' ')) {
        w.dpf(&["delete", kind, name]).ok();
    }
    for entry in (last_kept + 1..=latest(w).parse().unwrap()).rev() {
        w.dpf(&["audit", "restore", &entry.to_string()]).ok();
    }
    assert_eq!(w.dpf(&["export"]).ok().stdout, original);
}

fn a_restore_is_checked_like_any_save(w: &World) {
    w.apply(&two_steps("select 1", "select 2"));
    let entry: i32 = latest(w).parse().unwrap();
    w.apply(&two_steps("select 1", "select 3"));
    let request = |dry_run: bool, previewed: &Value| json!({ "entry": entry, "before": false, "dry_run": dry_run, "previewed": previewed });
    let preview = w.call("restore_version", request(true, &Value::Null));
    w.apply(&two_steps("select 1", "select 4"));
    assert_eq!(w.try_call("restore_version", request(false, &preview["version"])).unwrap_err()["kind"], "conflict");

    w.dpf(&["delete", "process", "p"]).ok();
    w.dpf(&["delete", "connection", "dw"]).ok();
    w.dpf(&["audit", "restore", &entry.to_string()]).exits(2).says("cannot be restored").says("no connection named");
}

fn a_large_import_is_one_row_of_the_list_and_an_entry_for_each_person(w: &World) {
    let count = w.pick(20_000, 2_000, 400);
    let people: String = (0..count).map(|number| format!("person{number}@example.com,staff\n")).collect();
    w.write("people.csv", format!("Email,Groups\n{people}"));
    w.dpf(&["recipients", "import", "people.csv"]).ok();
    let listed = entries(w, &[]);
    assert_eq!((listed.len(), &listed[0]["more"], &listed[1]["name"]), (3, &json!(count - 1), &json!("staff")));
    assert_eq!(entries(w, &["--with", &latest(w), "--limit", "50000"]).len(), count + 1);
    assert_eq!(lines(w, &["recipient", "person399@example.com"]), ["created person399@example.com"]);
}

fn a_stale_save_is_merged_with_the_change_that_came_first(w: &World) {
    let email = |to: &str| format!("[[process.email]]\non = 'error'\nto = [{to}]\n");
    w.apply(&(two_steps("select 1\nunion all\nselect 2", "select 3") + &email("'a@example.com'")));
    let mine = edited(w, "p", |process| {
        process["step"][0]["sql"] = json!("select 'mine'\nunion all\nselect 2");
        process["email"][0]["to"] = json!(["a@example.com", "mine@example.com"]);
    });
    let their_steps = two_steps("select 1\nunion all\nselect 'theirs'", "select 3") + &sql_step("c", "select 4", "");
    w.apply(&(their_steps + &email("'a@example.com'")));
    w.dpf(&["recipients", "replace", "a@example.com", "b@example.com"]).ok();

    let merged = save_merged(w, mine);
    assert_eq!((merged["entries"].as_array().unwrap().len(), &merged["clashes"]), (2, &json!([])));
    assert_contains(&merged["their_diff"], "+select 'theirs'");
    assert!(!merged["their_diff"].to_string().contains("mine"));
    let saved = &w.call("get_definition", json!({ "kind": "process", "name": "p" }))["definition"]["value"];
    assert_eq!(saved["step"][0]["sql"], "select 'mine'\nunion all\nselect 'theirs'");
    assert_eq!(saved["step"][2]["name"], "c");
    assert_eq!(saved["email"][0]["to"], json!(["b@example.com", "mine@example.com"]));
}

fn a_stale_save_survives_a_clash_a_rename_and_a_deletion(w: &World) {
    w.apply(&two_steps("select 1", "select 2"));
    let set_sql = |name: &str, sql: &str| edited(w, name, |process| process["step"][0]["sql"] = json!(sql));
    let mine = set_sql("p", "select 'mine'");
    w.apply(&two_steps("select 'theirs'", "select 'also theirs'"));
    let theirs = latest(w);
    assert_eq!(save_merged(w, mine)["clashes"], json!(["step a › sql"]));
    assert_contains(w.apply(&two_steps("select 'mine'", "select 'also theirs'")).stdout, "No changes");
    assert_contains(w.dpf(&["audit", "show", &theirs]).ok().stdout, "select 'theirs'");

    let mine = set_sql("p", "select 'renamed'");
    rename(w, "p", "q");
    assert_eq!(save_merged(w, mine)["replaces"]["name"], "q");

    let mine = set_sql("q", "select 'deleted'");
    w.dpf(&["delete", "process", "q"]).ok();
    let merged = save_merged(w, mine);
    assert_eq!((&merged["replaces"], &merged["entries"][0]["change"]), (&Value::Null, &json!("deleted")));
    assert_contains(w.dpf(&["export", "q"]).ok().stdout, "select 'deleted'");
    assert_eq!(w.catalog.rows("select Name from Process"), ["q"]);
}
