use crate::support::*;

scenarios! {
    ALL: applying_an_export_changes_nothing,
    ALL: a_bad_file_is_refused_with_its_line_and_nothing_changes,
    ALL: names_ignore_letter_case_and_keep_odd_characters,
    ALL: r8_history_stays_whole_when_steps_are_renamed_or_removed,
    ALL: a_stale_save_is_refused_and_shows_the_other_change,
    ALL: renaming_updates_what_refers_to_it_and_deleting_needs_it_unused,
    SQLITE: a_dry_run_shows_the_difference_and_keeps_nothing,
    SQLITE: cycles_and_deep_nesting_are_refused,
    SQLITE: files_read_alike_however_windows_saves_them,
}

const EVERYTHING: &str = r#"
[smtp]
host = "mail.example.com"
from = "etl@example.com"

[[recipient]]
email = "OnCall@example.com"
name = "On-call DBA"
groups = ["dba"]

[[group]]
name = "empty"

[[business_error]]
number = 51001
message = "Orders without a customer"
severity = "warning"
applications = ["ERP", "CRM"]

[[process]]
name = "first"

[[process]]
name = "p"
connection = "dw"
environments = ["production", "uat"]
depends_on = [{ process = "first", within = "24h" }]
parameters = { region = "EU", since = 2027-01-02 }

[[process.step]]
name = "totals"
kind = "procedure"
procedure = "mart.build_totals"
parameters = { region = "EU", last_id = { value = 0, override = false } }

[[process.step]]
name = "orphans"
kind = "check"
sql = """
select 'é\\' -- "quoted"
"""
error = 51001
after = []

[[process.email]]
on = "error"
subject = "{{ process }} failed"
to = ["DBA", "oncall@EXAMPLE.com"]
bcc = ["audit@example.com", "empty"]
"#;

fn applying_an_export_changes_nothing(w: &World) {
    w.apply(EVERYTHING);
    assert_eq!(w.apply(EVERYTHING).stdout, "No changes.\n");
    for arguments in [&["export"][..], &["export", "p"]] {
        assert_eq!(w.apply(&w.dpf(arguments).ok().stdout).stdout, "No changes.\n");
    }
    let alone = w.dpf(&["export", "p"]).stdout;
    assert!(
        alone.contains("51001")
            && alone.contains("name = \"first\"")
            && !alone.contains("url")
            && !alone.contains("On-call")
    );
}

fn a_bad_file_is_refused_with_its_line_and_nothing_changes(w: &World) {
    let good = process("good", "");
    let before = w.dpf(&["export"]).stdout;
    w.try_apply(&(good.clone() + "[[process]]\nname = 'bad'\nconnection = 'dww'"))
        .exits(2)
        .says("defs.toml:7: There is no connection named `dww`. Did you mean `dw`?");
    w.try_apply(&(good.clone() + "[[process.email]]\nto = ['nobody']"))
        .exits(2)
        .says("defs.toml:6: There is no group named `nobody`");
    w.try_apply(&(good.clone() + "enviroments = []")).exits(2).says("defs.toml:5: Unknown key `enviroments`");
    w.try_apply(&good.repeat(2)).exits(2).says("defs.toml:6: The process `good` is defined twice");
    assert_eq!(w.dpf(&["export"]).stdout, before);
}

fn names_ignore_letter_case_and_keep_odd_characters(w: &World) {
    let names = ["Résumé", "Resume", "a'; drop table Process; --", "😀", "😁", "<b>?</b>"];
    w.apply(&names.map(|name| format!("[[process]]\nname = {}\n", json!(name))).concat());
    for name in names {
        assert_eq!(w.run(&[&name.to_uppercase()], 0)["process"], name);
    }
}

fn r8_history_stays_whole_when_steps_are_renamed_or_removed(w: &World) {
    w.apply(&(process("p", "") + &sql_step("a", "select 1", "") + &sql_step("b", "select 2", "")));
    let first = w.run(&["p"], 0);
    w.apply(&(process("p", "") + &sql_step("renamed", "select 1", "")));
    assert_eq!(step_statuses(&w.run(&["p"], 0)), ["renamed:success"]);
    assert_eq!(w.show(&first["run"]), first);
    w.dpf(&["delete", "process", "p"]).ok();
    w.dpf(&["run", "p"]).exits(2);
    assert_eq!(w.show(&first["run"]), first);
}

fn save(w: &World, stored: &Value, old_name: &str, change: impl FnOnce(&mut Value)) -> Result<Value, Value> {
    let mut definition = stored["definition"].clone();
    change(&mut definition["value"]);
    w.try_call(
        "save_definition",
        json!({ "definition": definition, "replaces": { "name": old_name, "version": stored["version"] } }),
    )
}

fn a_stale_save_is_refused_and_shows_the_other_change(w: &World) {
    w.apply(&process("p", ""));
    let opened = w.call("get_definition", json!({ "kind": "process", "name": "p" }));
    w.apply(&process("p", "description = 'theirs'"));
    let refusal = save(w, &opened, "p", |process| process["description"] = json!("mine")).unwrap_err();
    assert_eq!(refusal["kind"], "conflict");
    assert_contains(&refusal["message"], "theirs");
    assert_eq!(w.catalog.value("select Description from Process"), "theirs");
}

fn renaming_updates_what_refers_to_it_and_deleting_needs_it_unused(w: &World) {
    w.apply(EVERYTHING);
    w.run(&["first"], 0);
    for (kind, old, new) in [("process", "first", "raw"), ("connection", "dw", "warehouse"), ("group", "dba", "admins")]
    {
        let opened = w.call("get_definition", json!({ "kind": kind, "name": old }));
        save(w, &opened, old, |value| value["name"] = json!(new)).unwrap();
        let export = w.dpf(&["export"]).stdout;
        assert!(
            export.matches(&format!("\"{new}\"")).count() >= 2 && !export.contains(&format!("\"{old}\"")),
            "{export}"
        );
    }
    assert_eq!(w.dpf(&["history", "raw", "--json"]).json()[0]["process"], "raw");
    w.dpf(&["delete", "connection", "warehouse"]).exits(2).says("still used by the process `p`");
    w.dpf(&["delete", "group", "admins"]).ok();
    w.dpf(&["delete", "recipient", "oncall@example.com"]).ok();
    assert_eq!(w.catalog.rows("select Address from Email_Audience"), ["audit@example.com"]);
}

fn a_dry_run_shows_the_difference_and_keeps_nothing(w: &World) {
    w.apply(&(process("p", "") + &sql_step("s", "select 1", "")));
    w.write("next.toml", process("p", "") + &sql_step("s", "select 2", ""));
    let shown = w.dpf(&["apply", "next.toml", "--dry-run"]).ok().stdout;
    assert!(shown.contains("-sql = \"select 1\"") && shown.contains("+sql = \"select 2\""), "{shown}");
    assert_contains(w.dpf(&["export"]).stdout, "select 1");
}

fn cycles_and_deep_nesting_are_refused(w: &World) {
    let nests = |name: &str, inner: &str| process(name, "") + &step("s", "process", &format!("process = '{inner}'"));
    w.apply(&(process("a", "") + &nests("b", "a")));
    w.try_apply(&process("a", "depends_on = [{ process = 'b' }]"))
        .exits(2)
        .says("defs.toml:4: ")
        .says("cycle: a → b → a");
    let chain = |depth: usize| {
        (1..depth).map(|level| nests(&format!("n{level}"), &format!("n{}", level - 1))).collect::<String>()
    };
    w.try_apply(&(process("n0", "") + &chain(17))).exits(2).says("at most 16 deep");
    w.apply(&(process("n0", "") + &chain(16)));
    w.run(&["n15"], 0);
}

fn files_read_alike_however_windows_saves_them(w: &World) {
    w.apply(EVERYTHING);
    let with_mark = format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n"));
    let utf16: Vec<u8> = with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [with_mark.into_bytes(), utf16] {
        w.write("saved.toml", bytes);
        assert_eq!(w.dpf(&["apply", "saved.toml"]).ok().stdout, "No changes.\n");
    }
    w.write("ansi.toml", b"[[process]]\nname = 'caf\xe9'");
    w.dpf(&["apply", "ansi.toml"]).exits(2).says("ansi.toml:2: This is not UTF-8");
}
