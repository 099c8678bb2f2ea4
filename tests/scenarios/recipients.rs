use calamine::{Data, Reader, Xlsx, open_workbook};

use crate::support::*;

scenarios! {
    ALL: m1_pasted_outlook_text_keeps_whole_names_and_reports_the_rest,
    SQLITE: lists_saved_in_many_ways_import_alike,
    SQLITE: contact_exports_of_outlook_and_google_import,
    ALL: an_import_gives_hundreds_their_new_names,
    SQLITE: an_import_adds_to_what_is_known_and_names_each_bad_row,
    SQLITE: an_export_is_text_and_imports_back_unchanged,
    ALL: a_leaver_is_replaced_everywhere_and_undo_restores_it_exactly,
    ALL: undo_keeps_later_edits,
    ALL: the_grid_sets_places_and_nobody_gets_a_mail_twice,
    ALL: search_filters_and_bulk_edits_work_on_thousands,
}

/// "email|name|groups" of every active person, by address.
fn people(w: &World) -> Vec<String> {
    let listed = w.dpf(&["recipients", "list", "--json"]).ok().json();
    let line = |person: &Value| {
        let groups: Vec<&str> =
            person["groups"].as_array().unwrap().iter().map(|group| group.as_str().unwrap()).collect();
        format!("{}|{}|{}", person["email"].as_str().unwrap(), person["name"].as_str().unwrap(), groups.join("+"))
    };
    let mut lines: Vec<String> = listed.as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

fn import(w: &World, content: impl AsRef<[u8]>, options: &[&str]) -> Output {
    w.write("list", content);
    w.dpf(&[&["recipients", "import", "list"], options].concat())
}

fn forget_everyone(w: &World) {
    w.catalog.run("delete from Recipient_Group_Member; delete from Recipient; delete from Recipient_Group");
}

fn filter(search: &str, group: Option<&str>, state: Option<&str>) -> Value {
    json!({ "search": search, "group": group, "state": state })
}

fn notification(w: &World, search: &str) -> Value {
    w.call("list_notifications", json!({ "search": search, "slice": { "offset": 0, "limit": 9 } }))["rows"][0].clone()
}

fn set_place(w: &World, search: &str, entry: &str, field: Option<&str>) {
    w.call("set_place", json!({ "notification": notification(w, search), "entry": entry, "field": field }));
}

/// "address|field" of everyone who would be mailed.
fn audience(w: &World, search: &str) -> Vec<String> {
    let sql = format!("select Address, Field from Email_Audience where Email_ID = {}", notification(w, search)["id"]);
    let mut rows: Vec<String> = w.catalog.rows(&sql).iter().map(|row| row.replace("@example.com", "")).collect();
    rows.sort();
    rows
}

fn m1_pasted_outlook_text_keeps_whole_names_and_reports_the_rest(w: &World) {
    let text =
        r#"Desk, Payroll <payroll@example.com>; "Ops; Night" <night@example.com>; PAYROLL@example.com; Front Office;"#;
    let mut command = w.command("dpf", &["recipients", "import", "-", "--group", "office"]);
    command.stdin(std::fs::File::open(w.write("pasted.txt", text)).unwrap());
    let output = Running::start(command).finish().ok();
    assert_contains(&output.stdout, "2 new, 0 changed, 0 unchanged, 1 duplicate, 1 invalid");
    output.says("duplicate: PAYROLL@example.com").says("invalid: Front Office. It has no email address");
    assert_eq!(people(w), ["night@example.com|Ops; Night|office", "payroll@example.com|Desk, Payroll|office"]);
}

fn workbook(sheets: &[(&str, &[&[&str]])]) -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    for (name, rows) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        for (cells, row) in rows.iter().zip(0..) {
            sheet.write_row(row, 1, cells.iter().copied()).unwrap();
        }
    }
    workbook.save_to_buffer().unwrap()
}

fn lists_saved_in_many_ways_import_alike(w: &World) {
    let clean = "email,name,group\npay@example.com,Payroll Desk,finance\nbuero@example.com,Büro Süd,finance\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let rows: &[&[&str]] = &[
        &["Mailing list"],
        &[],
        &["Name", "E-mail", "Team"],
        &["Payroll Desk", "pay@example.com", "finance"],
        &["Büro Süd", "buero@example.com", "finance"],
    ];
    let texts = [
        clean,
        &format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        &clean.replace(',', ";"),
        &clean.replace(',', " | "),
        "Email list, January\n\n GROUP , Full name ,E-Mail Address\n,,\nfinance, Payroll Desk , PAY@Example.com \n\nFinance,Büro Süd,mailto:buero@example.com",
        "sep=;\nVorname;Name;E-Mail;Gruppe;Telefon\nPayroll;Desk;pay@example.com;finance;1\nBüro;Süd;buero@example.com;finance;2",
        "Name,Where to write,Groups\nPayroll Desk,pay@example.com,finance\nBüro Süd,buero@example.com,finance",
        "Recipient,Group\nPayroll Desk <pay@example.com>,finance\nBüro Süd <buero@example.com>,finance",
        "Staff name,Manager email,Office e-mail,Group\nPayroll Desk,m@example.com,pay@example.com,finance\nBüro Süd,m@example.com,buero@example.com,finance",
        "1,Payroll Desk,pay@example.com,finance\n2,Büro Süd,buero@example.com,finance",
        "pay@example.com\tPayroll\tDesk\tfinance\nbuero@example.com\tBüro\tSüd\tfinance",
    ];
    let files = [utf16, workbook(&[("Read me", &[&["Kept by the office"]]), ("People", rows)])];
    let expected = ["buero@example.com|Büro Süd|finance", "pay@example.com|Payroll Desk|finance"];
    let check = |content: &[u8], options: &[&str]| {
        let output = import(w, content, options).ok();
        assert_eq!(people(w), expected, "{}", String::from_utf8_lossy(content));
        assert_contains(output.stdout, "0 duplicate, 0 invalid");
        forget_everyone(w);
    };
    texts.map(str::as_bytes).into_iter().chain(files.iter().map(Vec::as_slice)).for_each(|content| check(content, &[]));
    for list in [
        "To: Payroll Desk <pay@example.com>, \"Büro Süd\" <buero@example.com>",
        "Email\nPayroll Desk <pay@example.com>\nBüro Süd (buero@example.com)\n",
        "Payroll Desk;pay@example.com\nBüro Süd;buero@example.com",
    ] {
        check(list.as_bytes(), &["--group", "finance"]);
    }
    let western: Vec<u8> = clean.chars().map(|c| u8::try_from(c).unwrap()).collect();
    import(w, &western, &[]).exits(2).says("windows-1252");
    check(&western, &["--encoding", "windows-1252"]);
}

fn contact_exports_of_outlook_and_google_import(w: &World) {
    let outlook = "Title,First Name,Middle Name,Last Name,Company,Categories,E-mail Address,E-mail Type,E-mail Display Name,E-mail 2 Address,Notes\n\
        ,Payroll,,Desk,Example,finance;hr,pay@example.com,SMTP,Payroll Desk (pay@example.com),private@example.com,\"ask x@example.com\nfirst\"\n\
        ,Night,,Shift,Example,,/o=Example/cn=night,EX,Night Shift (night@example.com),,\n\
        ,Front,,Office,Example,,,,,,\n";
    let output =
        import(w, outlook, &[]).ok().says("line 5: invalid: Front, Office").says("Columns not imported: Company");
    assert_contains(output.stdout, "not private@example.com");
    assert_eq!(people(w), ["night@example.com|Night Shift|", "pay@example.com|Payroll Desk|finance+hr"]);
    forget_everyone(w);

    let google = "First Name,Middle Name,Last Name,Nickname,Labels,E-mail 1 - Label,E-mail 1 - Value,Phone 1 - Value\n\
        Payroll,,Desk,,finance ::: * myContacts,* Work,pay@example.com ::: private@example.com,+1 555 0100\n";
    import(w, google, &[]).ok();
    assert_eq!(people(w), ["pay@example.com|Payroll Desk|finance"]);
}

fn an_import_gives_hundreds_their_new_names(w: &World) {
    let list = |word: &str| (100..350).map(|n| format!("{word} {n} <d{n}@example.com>\n")).collect::<String>();
    import(w, list("Desk"), &[]).ok();
    assert_contains(import(w, list("Büro"), &[]).ok().stdout, "250 changed");
    assert_eq!(people(w), (100..350).map(|n| format!("d{n}@example.com|Büro {n}|")).collect::<Vec<_>>());
    assert_eq!(
        w.catalog.value("select Name_Key, Version from Recipient where Address = 'd349@example.com'"),
        "büro 349|2"
    );
}

fn an_import_adds_to_what_is_known_and_names_each_bad_row(w: &World) {
    w.apply("[[recipient]]\nemail = 'a@example.com'\nname = 'Audit'\ngroups = ['Legal']\n[[recipient]]\nemail = 'gone@example.com'\nactive = false");
    let list = "name,email,groups\n,A@example.com,dba\n,a@example.com,hr\n,gone@example.com,\nSlip,pay roll@example.com,x\n\
                Short,short@example,x\nDesk, Payroll,pay@example.com,x\nOdd,odd@example.com,a@b\n";
    assert_contains(
        import(w, list, &["--dry-run"]).ok().stdout,
        "0 new, 1 changed, 1 unchanged, 1 duplicate, 4 invalid",
    );
    assert_eq!(people(w), ["a@example.com|Audit|Legal"]);
    import(w, list, &[])
        .ok()
        .says("`pay roll@example.com` is not")
        .says("lacks an ending")
        .says("more cells")
        .says("cannot hold @");
    assert_eq!(people(w), ["a@example.com|Audit|dba+hr+Legal"]);
    import(w, "email,groups\na@example.com,LEGAL", &["--replace-groups"]).ok();
    assert_eq!(people(w), ["a@example.com|Audit|Legal"]);
    import(w, "a@example.com", &["--replace-groups"]).exits(2).says("no column of groups");
    import(w, "Team\na@example.com,Audit\nb@example.com,c@example.com\nd@example.com,Desk", &["--dry-run"])
        .ok()
        .says("line 3: invalid")
        .says("second address");
    import(w, "Front Office;a@example.com;", &["--dry-run"]).ok().says("invalid: Front Office");
    import(w, "Front Office", &[]).exits(2).says("no valid entry");
    import(w, "a@example.com\n".repeat(200_001), &[]).exits(2).says("at most 200000 entries");
}

fn an_export_is_text_and_imports_back_unchanged(w: &World) {
    let names = [
        "=2+3",
        "007",
        "+12 units",
        "\"Ops; Night\"",
        "two  spaces",
        "_x000D_",
        "'quoted'",
        "x@example.com",
        "Name",
        "",
    ];
    let sections = names.iter().enumerate().map(|(index, name)| {
        let groups = json!([["Sales, North", "a;b"], ["* star", "=1"], ["\"x\"", "y|z"]][index % 3]);
        format!(
            "[[recipient]]\nemail = \"=o'{index}@example.com\"\nname = {}\ngroups = {groups}\nactive = {}\n",
            json!(name),
            index != 1
        )
    });
    w.apply(&sections.collect::<String>());
    let before = w.dpf(&["export"]).ok().stdout;
    w.dpf(&["recipients", "export", "people.csv"]).exits(2).says(".xlsx");
    w.dpf(&["recipients", "export", "people.xlsx"]).ok();

    let mut book: Xlsx<_> = open_workbook(w.folder().join("people.xlsx")).unwrap();
    assert!(book.worksheet_formula("Recipients").unwrap().is_empty());
    let cells = book.worksheet_range("Recipients").unwrap();
    assert!(cells.used_cells().all(|(.., cell)| matches!(cell, Data::String(_))));
    assert_contains(
        w.dpf(&["recipients", "import", "people.xlsx"]).ok().stdout,
        "0 new, 0 changed, 10 unchanged, 0 duplicate, 0 invalid",
    );
    forget_everyone(w);
    w.dpf(&["recipients", "import", "people.xlsx"]).ok();
    assert_eq!(w.dpf(&["export"]).ok().stdout, before);
}

fn with_a_leaver(w: &World) {
    let people = "[[recipient]]\nemail = 'old@example.com'\nname = 'Old hand'\ngroups = ['dba', 'finance']\n\
                  [[recipient]]\nemail = 'new@example.com'\ngroups = ['finance']\n";
    let emails = "[[process.email]]\non = 'error'\nto = ['OLD@example.com', 'other@example.com']\nbcc = ['new@example.com']\n\
                  [[process.email]]\non = 'warning'\ncc = ['dba']\n\
                  [[process.email]]\non = 'success'\nto = ['new@example.com']\ncc = ['old@example.com', 'other@example.com']\n";
    let report = "[[report]]\ncode = 'SALES'\nname = 'Daily sales'\nconnection = 'dw'\nfolder = 'reports'\nsplit_by = 'n'\n\
                  bcc = ['old@example.com']\nalert = ['old@example.com']\n[[report.sheet]]\nname = 'All'\nsql = 'select 1 as n'\n\
                  [[report.email]]\nvalue = 'North'\ncc = ['old@example.com']\n";
    w.apply(&format!("{people}{report}{}{}{emails}", process("load", ""), sql_step("a", "select 1", "")));
}

fn a_leaver_is_replaced_everywhere_and_undo_restores_it_exactly(w: &World) {
    with_a_leaver(w);
    let before = w.dpf(&["export"]).ok().stdout;
    assert_contains(w.dpf(&["recipients", "show", "old@example.com"]).ok().stdout, "cc through dba");
    w.dpf(&["recipients", "replace", "old@example.com", "OLD@example.com"]).exits(2).says("someone else");
    w.dpf(&["recipients", "replace", "old@example.com", "nobody"]).exits(2).says("not an email address");
    w.dpf(&["recipients", "replace", "unknown@example.com", "new@example.com"]).exits(2);
    let preview = w.dpf(&["recipients", "replace", "old@example.com", "new@example.com", "--dry-run"]).ok();
    assert_contains(preview.stdout, "the report Daily sales for North");
    assert_eq!(w.dpf(&["export"]).ok().stdout, before);

    w.dpf(&["recipients", "replace", "Old@example.com", "NEW@example.com"]).ok().says("undo 1");
    assert_eq!(people(w), ["new@example.com||dba+finance", "other@example.com||"]);
    assert_eq!(w.call("get_person", json!("old@example.com"))["gets"], json!([]));
    let lists = ["load failure", "load warning", "load success", "report sales", "sales north", "sales failure"];
    let expected: [&[&str]; 6] =
        [&["new|to", "other|to"], &["new|cc"], &["new|to", "other|cc"], &["new|bcc"], &["new|cc"], &["new|to"]];
    assert_eq!(lists.map(|list| audience(w, list)), expected);
    w.dpf(&["recipients", "undo", "1"]).ok();
    assert_eq!(w.dpf(&["export"]).ok().stdout, before);
    w.dpf(&["recipients", "undo", "1"]).exits(2).says("undone already");

    w.dpf(&["recipients", "replace", "old@example.com", "Fresh start <fresh@example.com>"]).ok();
    assert_eq!(people(w)[0], "fresh@example.com|Fresh start|dba+finance");
    w.dpf(&["recipients", "undo", "2"]).ok();
    assert_eq!(w.dpf(&["export"]).ok().stdout, before);
}

fn edit(w: &World, kind: &str, name: &str, change: impl FnOnce(&mut Value)) {
    let mut stored = w.call("get_definition", json!({ "kind": kind, "name": name }));
    change(&mut stored["definition"]["value"]);
    let replaces = json!({ "name": name, "version": stored["version"] });
    w.call("save_definition", json!({ "definition": stored["definition"], "replaces": replaces }));
}

fn undo_keeps_later_edits(w: &World) {
    with_a_leaver(w);
    w.dpf(&["recipients", "replace", "old@example.com", "next@example.com"]).ok();
    set_place(w, "load failure", "late@example.com", Some("cc"));
    set_place(w, "load success", "next@example.com", Some("bcc"));
    edit(w, "group", "dba", |group| group["name"] = json!("admins"));
    edit(w, "recipient", "next@example.com", |person| {
        person["email"] = json!("renamed@example.com");
        person["groups"].as_array_mut().unwrap().push(json!("legal"));
    });
    edit(w, "process", "load", |process| {
        process["name"] = json!("fill");
        process["email"].as_array_mut().unwrap().reverse();
    });
    w.call("delete_definition", json!({ "kind": "report", "name": "SALES" }));

    let said = w.dpf(&["recipients", "undo", "1"]).ok().stdout;
    assert_contains(&said, "renamed@example.com stays on the success email of fill");
    assert_contains(&said, "removed the report Daily sales");
    assert_eq!(audience(w, "fill failure"), ["late|cc", "new|bcc", "old|to", "other|to"]);
    assert_eq!(audience(w, "fill success"), ["new|to", "old|cc", "other|cc", "renamed|bcc"]);
    let after = people(w);
    assert_eq!([&after[2], &after[4]], ["old@example.com|Old hand|admins+finance", "renamed@example.com||legal"]);
}

fn the_grid_sets_places_and_nobody_gets_a_mail_twice(w: &World) {
    with_a_leaver(w);
    let warning = notification(w, "load warning");
    let grid = |rows: &str, search: &str| {
        let slice = json!({ "offset": 0, "limit": 9 });
        let query = json!({ "rows": rows, "filter": filter(search, None, None), "slice": slice, "notifications": [warning["id"]] });
        w.call("recipient_grid", query)["rows"][0]["places"][0][1].clone()
    };
    set_place(w, "load warning", "old@example.com", Some("to"));
    set_place(w, "load warning", "Finance", Some("bcc"));
    let through = json!([{ "group": "dba", "field": "cc" }, { "group": "finance", "field": "bcc" }]);
    assert_eq!(grid("people", "old"), json!({ "direct": "to", "through": through }));
    assert_eq!(grid("groups", "fin")["direct"], "bcc");
    assert_eq!(audience(w, "load warning"), ["new|bcc", "old|to"]);
    set_place(w, "load warning", "old@example.com", None);
    assert_eq!(audience(w, "load warning"), ["new|bcc", "old|cc"]);

    let place = |notification: Value| json!({ "notification": notification, "entry": "dba", "field": "cc" });
    assert_contains(w.try_call("set_place", place(notification(w, "sales failure"))).unwrap_err(), "no Cc");
    edit(w, "process", "load", |process| _ = process["email"].as_array_mut().unwrap().remove(0));
    assert_eq!(w.try_call("set_place", place(warning)).unwrap_err()["kind"], "conflict");
}

fn search_filters_and_bulk_edits_work_on_thousands(w: &World) {
    with_a_leaver(w);
    let rows: String = (0..2_100).map(|n| format!("p{n}@example.com,Clerk {n:04},team{}\n", n % 3)).collect();
    import(w, format!("email,name,group\n{rows}odd@example.com,ÉQUIPE 100% [a_b],\n"), &[]).ok();
    let page = |filter: Value, offset: u32| {
        w.call("list_people", json!({ "filter": filter, "slice": { "offset": offset, "limit": 2 } }))
    };
    let total = |filter: Value| page(filter, 0)["total"].clone();
    for search in ["équipe", "%", "[a_", "_", "0007, CLERK", "Old hand <old@example.com>"] {
        assert_eq!(total(filter(search, None, None)), 1, "{search}");
    }
    let later = page(filter("clerk", Some("TEAM1"), None), 2);
    assert_eq!(
        (&later["total"], &later["rows"][0]["name"], &later["rows"][0]["groups"]),
        (&json!(700), &json!("Clerk 0007"), &json!(["team1"]))
    );
    assert_eq!(total(filter("", None, Some("unlisted"))), 2_101);

    let clerks = json!({ "kind": "matching", "filter": filter("clerk", None, None), "except": ["p0@example.com"] });
    let bulk = |people: &Value, action: Value| w.try_call("edit_people", json!({ "people": people, "action": action }));
    assert_eq!(bulk(&clerks, json!({ "kind": "join", "group": "dba" })).unwrap(), 2_099);
    assert_eq!(audience(w, "load warning").len(), 2_100);
    assert_eq!(bulk(&clerks, json!({ "kind": "leave", "group": "team1" })).unwrap(), 700);
    assert_eq!(bulk(&clerks, json!({ "kind": "deactivate" })).unwrap(), 2_099);
    assert_eq!((audience(w, "load warning").len(), total(filter("", None, Some("inactive")))), (1, json!(2_099)));
    assert_contains(bulk(&clerks, json!({ "kind": "delete" })).unwrap_err(), "At most 1000");
    assert_eq!(
        bulk(&json!({ "kind": "these", "emails": ["OTHER@example.com"] }), json!({ "kind": "delete" })).unwrap(),
        1
    );
    assert_eq!(audience(w, "load failure"), ["new|bcc", "old|to"]);

    w.catalog.run("insert into Recipient_Refusal (Address, Refused_At, Reason) values ('new@example.com', '2027-01-01 00:00:00', '550 unknown')");
    let refused = page(filter("", None, Some("refused")), 0);
    assert_eq!((&refused["total"], &refused["rows"][0]["refused"]), (&json!(1), &json!(true)));
    assert_eq!(w.call("get_person", json!("new@example.com"))["refusal"]["reason"], "550 unknown");
    let groups = w.call("list_groups", json!({ "search": "DB", "slice": { "offset": 0, "limit": 9 } }));
    assert_eq!((&groups["rows"][0]["active_members"], &groups["rows"][0]["notifications"]), (&json!(1), &json!(1)));
}
