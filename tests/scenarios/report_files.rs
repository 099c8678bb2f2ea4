//! What a report's files hold, and what happens to them.

use std::{fs, path::Path};

use calamine::{Data, Reader, Xlsx, open_workbook};

use crate::support::*;

scenarios! {
    SQLITE: x1_more_rows_than_a_sheet_holds_continue_on_a_second_slow,
    ALL: x2_long_numbers_are_exact_text_and_dates_are_dates,
    SQLITE: x3_text_never_becomes_a_formula,
    ALL: x4_a_value_too_long_for_a_cell_is_cut_with_a_warning,
    ALL: earlier_files_are_renamed_and_only_the_reports_own_are_deleted,
    SQLITE: a_failure_leaves_the_previous_file_and_nothing_else,
    SQLITE: a_report_without_rows_keeps_its_header_or_is_skipped,
    ALL: split_values_make_safe_and_distinct_files,
    SQLITE: a_split_larger_than_its_buffer_loses_no_row,
    SQLITE: the_demo_report_has_rows,
}

/// The report `R`, with one sheet and further `settings`.
pub fn report(sql: &str, settings: &str) -> String {
    let head = "[[report]]\ncode = 'R'\nname = 'Daily sales'\nconnection = 'dw'\nfolder = 'out'";
    format!("{head}\n{settings}\n{}", sheet("Rows", sql))
}

pub fn sheet(name: &str, sql: &str) -> String {
    format!("[[report.sheet]]\nname = '{name}'\nsql = {}\n", json!(sql))
}

#[track_caller]
pub fn run_report(w: &World, code: i32) -> Value {
    w.dpf(&["report", "run", "R", "--json"]).exits(code).json()
}

/// Hidden ones too, in name order.
pub fn files(w: &World) -> Vec<String> {
    let entries = fs::read_dir(w.folder().join("out")).into_iter().flatten();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn sheets(path: &Path) -> Vec<(String, Vec<Vec<Data>>)> {
    let all = open_workbook::<Xlsx<_>, _>(path).unwrap().worksheets();
    all.into_iter().map(|(name, cells)| (name, cells.rows().map(<[Data]>::to_vec).collect())).collect()
}

fn cells(w: &World) -> Vec<Vec<Data>> {
    sheets(&w.folder().join("out/R.xlsx")).remove(0).1
}

/// Each sheet as "name: a|b, 1|2".
pub fn contents(w: &World, file: &str) -> Vec<String> {
    let line = |row: &Vec<Data>| row.iter().map(ToString::to_string).collect::<Vec<_>>().join("|");
    let all = sheets(&w.folder().join("out").join(file));
    all.iter().map(|(name, rows)| format!("{name}: {}", rows.iter().map(line).collect::<Vec<_>>().join(", "))).collect()
}

fn text(text: &str) -> Data {
    Data::String(text.to_owned())
}

pub fn counting_to(last: u32) -> String {
    format!("with recursive n (i) as (select 1 union all select i + 1 from n where i < {last})")
}

fn x1_more_rows_than_a_sheet_holds_continue_on_a_second_slow(w: &World) {
    w.apply(&report(&format!("{} select i from n", counting_to(1_048_576)), ""));
    assert_eq!(run_report(w, 0)["rows"], 1_048_576);
    let [(_, first), (name, second)] = &sheets(&w.folder().join("out/R.xlsx"))[..] else { panic!("not two sheets") };
    assert!(first[1..].iter().map(|row| row[0].clone()).eq((1..=1_048_575).map(|i| Data::Float(i.into()))));
    assert_eq!((name.as_str(), &second[..]), ("Rows (2)", &[vec![text("i")], vec![Data::Float(1_048_576.0)]][..]));
}

fn x2_long_numbers_are_exact_text_and_dates_are_dates(w: &World) {
    let (exact, moment) = (w.pick("text", "decimal(19,4)", "decimal(19,4)"), w.pick("text", "timestamp", "datetime2"));
    w.dw.run(&format!(
        "create table t (a bigint, b {exact}, c bigint, d decimal(19,4), e date, f {moment}, g varchar(9), h int, i date);
         insert into t values (700000000000000123, '12345678901234.5678', 999999999999999, 1234567890123.45,
                               '2027-01-02', '2027-01-02 18:00:00', '00742', null, '1850-01-01')"
    ));
    w.apply(&report("select * from t", ""));
    run_report(w, 0);
    let row = cells(w).remove(1);
    let numbers = [Data::Float(999_999_999_999_999.0), Data::Float(1_234_567_890_123.45)];
    assert_eq!(row[..4], [[text("700000000000000123"), text("12345678901234.5678")], numbers].concat());
    let [Data::DateTime(day), Data::DateTime(moment)] = &row[4..6] else { panic!("no dates in {row:?}") };
    assert_eq!((day.as_f64(), moment.as_f64()), (46_389.0, 46_389.75));
    assert_eq!(row[6..], [text("00742"), Data::Empty, text("1850-01-01")]);
}

fn x3_text_never_becomes_a_formula(w: &World) {
    let sql = "select '=2+3' as \"=a\", '+12 units' as b, '-n/a' as c, '@x' as d, ' =1' as e, -5 as f, '-1.5' as g, 'é,\"' as h";
    w.apply(&report(sql, ""));
    run_report(w, 0);
    assert_eq!(cells(w)[1][..5], ["=2+3", "+12 units", "-n/a", "@x", " =1"].map(text));
    let mut book: Xlsx<_> = open_workbook(w.folder().join("out/R.xlsx")).unwrap();
    assert!(book.worksheet_formula("Rows").unwrap().used_cells().next().is_none());

    w.apply(&report(sql, "format = 'csv'"));
    run_report(w, 0);
    let expected = "\u{feff}'=a,b,c,d,e,f,g,h\r\n'=2+3,'+12 units,'-n/a,'@x,' =1,-5,-1.5,\"é,\"\"\"\r\n";
    assert_eq!(fs::read_to_string(w.folder().join("out/R.csv")).unwrap(), expected);
}

fn x4_a_value_too_long_for_a_cell_is_cut_with_a_warning(w: &World) {
    // The last place in the cell would hold half of an emoji.
    let long = "é".repeat(32_766) + &"😀".repeat(40_000 - 32_766);
    w.dw.run(&format!("create table t (note {})", w.pick("text", "text", "nvarchar(max)")));
    w.dw.run(&format!("insert into t values ({})", w.dialect.text_literal(&long)));
    w.apply(&(report("select note from t", "") + &process("p", "") + &step("send", "report", "report = 'R'")));
    let run = w.run(&["p"], 0);
    assert_eq!(run["status"], "warning");
    assert_contains(&run["steps"][0]["error"]["message"], "sheet `Rows`, column `note`, row 2");
    assert_eq!(cells(w)[1], [text(&"é".repeat(32_766))]);
    assert_eq!(run_report(w, 0)["status"], "warning");
}

fn earlier_files_are_renamed_and_only_the_reports_own_are_deleted(w: &World) {
    let read = |name: &str| fs::read_to_string(w.folder().join("out").join(name)).unwrap();
    let all_contents = || {
        let mut all: Vec<String> = files(w).iter().map(|name| read(name).trim().replace("\u{feff}n\r\n", "")).collect();
        all.sort();
        all
    };
    let run = |n: u32| drop(w.dpf(&["report", "run", "R", "--set", &format!("n={n}")]).ok());
    w.write("out/R.csv", "theirs in our place");
    w.write("out/R_2020-01-01_000000.csv", "theirs with a name like ours");
    w.apply(&report("select :n as n", "format = 'csv'\nkeep = '6months'\nparameters = { n = 0 }"));
    (1..=4).for_each(run);
    assert_eq!(all_contents(), ["1", "2", "3", "4", "theirs in our place", "theirs with a name like ours"]);
    assert!(read("R.csv").ends_with("4\r\n"));

    let second = files(w).into_iter().find(|name| read(name).ends_with("2\r\n")).unwrap();
    w.write(&format!("out/{second}"), "\u{feff}n\r\n9\r\n");
    w.catalog.run("update Report_File set Written_At = '2020-02-03 04:05:06.000' where Report_File_ID <> 3");
    run(5);
    assert_eq!(all_contents(), ["3", "4", "5", "9", "theirs in our place", "theirs with a name like ours"]);
    assert!(read("R_2020-02-03_040506.csv").ends_with("4\r\n"));
    assert_eq!(w.dpf(&["report", "files", "R", "--json"]).ok().json().as_array().unwrap().len(), 3);
    let permissions = |name: &str| fs::metadata(w.folder().join("out").join(name)).unwrap().permissions();
    assert_eq!(permissions("R.csv"), permissions("R_2020-01-01_000000.csv"));
}

fn a_failure_leaves_the_previous_file_and_nothing_else(w: &World) {
    w.apply(&report("select 1 as n", ""));
    run_report(w, 0);
    let late = format!("{} select i, abs(-9223372036854775807 - i / 20000) as x from n", counting_to(20_000));
    let failures = [
        (report(&late, "format = 'csv'"), "overflow"),
        (report("select 2 as n", "") + &sheet("Second", "select 1;\nselect * from missing"), "Sheet `Second`, line 2"),
        (report("create temp table nothing_back (n int)", ""), "returns no result"),
        (report("select 1; select 2", "format = 'csv'"), "more than one result"),
        (report("select 1 as regio", "split_by = 'region'"), "no column `region` to split by. Did you mean `regio`?"),
        (report(&format!("{} select i from n", counting_to(5_001)), "split_by = 'i'"), "more than 5000 different"),
        (report("select 1", "").replace("'out'", "'out/R.xlsx/below'"), "Cannot write the report in"),
    ];
    for (definition, cause) in failures {
        w.apply(&definition);
        assert_contains(&run_report(w, 1)["message"], cause);
        assert_eq!((files(w), contents(w, "R.xlsx")), (vec!["R.xlsx".to_owned()], vec!["Rows: n, 1".to_owned()]));
    }
}

fn a_report_without_rows_keeps_its_header_or_is_skipped(w: &World) {
    let none = "select 1 as a, 2 as b where 1 = 0";
    w.apply(
        &(report(none, "skip_empty = true\nto = ['a@example.com']")
            + &process("p", "")
            + &step("s", "report", "report = 'R'")),
    );
    assert_eq!(run_report(w, 0)["status"], "no_work");
    assert_eq!(step_statuses(&w.run(&["p"], 0)), ["s:no_work"]);
    assert_eq!((files(w).len(), w.catalog.value("select count(*) from Process_EmailLog").as_str()), (0, "0"));

    w.apply(&report(none, ""));
    run_report(w, 0);
    assert_eq!(contents(w, "R.xlsx"), ["Rows: a|b"]);
    w.apply(&(report(none, "skip_empty = true") + &sheet("More", "select 1 as n; select 2 as m")));
    run_report(w, 0);
    assert_eq!(contents(w, "R.xlsx"), ["Rows: a|b", "More: n, 1", "More (2): m, 2"]);
}

fn split_values_make_safe_and_distinct_files(w: &World) {
    w.dw.run(
        "create table t (n int, region varchar(20));
         insert into t values (1, 'North'), (2, '../up'), (3, '..\\up'), (4, 'East'), (5, 'east'), (6, null), (7, 'North  ')",
    );
    let second = sheet("First", "select region, n from t where n = 1");
    w.apply(&(report("select n, region from t order by n", "split_by = 'REGION'") + &second));
    run_report(w, 0);
    let stems: Vec<String> = files(w).iter().map(|name| name.split(['~', '.']).next().unwrap().to_owned()).collect();
    assert_eq!(stems, ["R - (blank)", "R - East", "R - North", "R - ___up", "R - ___up", "R - east"]);
    assert_eq!(contents(w, "R - North.xlsx"), ["Rows: n|region, 1|North, 7|North  ", "First: region|n, North|1"]);
    assert_eq!(contents(w, "R - (blank).xlsx"), ["Rows: n|region, 6|", "First: region|n"]);

    // A value that is gone must not leave its old file looking new.
    w.dw.run("delete from t where n > 1");
    run_report(w, 0);
    assert_eq!(files(w).len(), 7);
    assert_eq!(files(w).into_iter().filter(|name| !name.contains("_20")).collect::<Vec<_>>(), ["R - North.xlsx"]);
}

fn a_split_larger_than_its_buffer_loses_no_row(w: &World) {
    let sql = format!("{} select i % 3 as part, i, i / 7.0 as x, hex(zeroblob(500)) as pad from n", counting_to(9_000));
    w.apply(&report(&sql, "split_by = 'part'\nformat = 'csv'"));
    run_report(w, 0);
    for part in 0..3 {
        let written = fs::read_to_string(w.folder().join(format!("out/R - {part}.csv"))).unwrap();
        let expected = (1..=9_000).filter(|i| i % 3 == part);
        let expected = expected.map(|i| format!("{part},{i},{},{}", f64::from(i) / 7.0, "0".repeat(1_000)));
        assert!(written.lines().skip(1).eq(expected));
    }
}

fn the_demo_report_has_rows(w: &World) {
    w.set_variable("DPF_CATALOG", &w.folder().join("demo/catalog.db").to_string_lossy());
    w.dpf(&["init", "--demo"]).ok();
    for code in ["SALES", "ORDERS"] {
        assert_eq!(w.dpf(&["report", "run", code, "--json"]).ok().json()["status"], "success");
    }
    let files = w.dpf(&["report", "files", "SALES", "--json"]).ok().json();
    let sheets = sheets(Path::new(files[0]["path"].as_str().unwrap()));
    assert_eq!(
        sheets.iter().map(|(name, rows)| (name.as_str(), rows.len() > 10)).collect::<Vec<_>>(),
        [("By region", true), ("By day", true)]
    );
}
