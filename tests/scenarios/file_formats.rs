//! File steps: how files and their values are read.

use dpf_db::bulk::Batch;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};

use crate::{
    file_loads::{define, deliver, failure, ids, names_in},
    support::*,
};

scenarios! {
    ALL: f1_leading_zeros_stay_in_a_text_column_and_in_a_new_table,
    ALL: f2_ordinary_variants_give_the_rows_of_the_clean_file,
    ALL: f3_the_decimal_mark_is_worked_out_or_asked_for,
    ALL: f4_the_date_order_comes_from_the_whole_column_or_is_asked_for,
    ALL: f5_null_the_empty_string_and_the_word_null_stay_apart,
    ALL: every_common_type_arrives_exactly,
    ALL: values_longer_than_a_bulk_load_takes_arrive_whole_and_in_order,
    ALL: typed_rows_from_anywhere_load_into_a_temporary_table,
    SQLITE: a_space_after_each_separator_is_no_part_of_the_value,
    SQLITE: an_empty_file_warns_and_an_empty_first_sheet_is_refused,
    SQLITE: bcp_files_map_by_position,
    SQLITE: headers_are_renamed_or_ignored_but_never_dropped_silently,
    SQLITE: a_workbook_loads_by_what_its_cells_hold,
    POSTGRES: types_without_a_binary_form_and_local_times_are_read_as_postgres_would,
    MSSQL: a_character_outside_the_code_page_is_refused,
}

fn f1_leading_zeros_stay_in_a_text_column_and_in_a_new_table(world: &World) {
    define(world, "");
    deliver(
        world,
        "a.csv",
        "id,code,Unit Price,since,ok,note\n1,00742,7.5,23/07/2026,true,\n2,12,1480.25,06/07/2026,false,\n",
    );
    assert_contains(failure(world), "dpf files create-table");
    let sql = world.dpf(&["files", "create-table", "p", "load"]).ok().stdout;
    for part in ["bigint", "unit_price", "decimal(18,2)", " date ", world.pick("boolean", "boolean", "bit")] {
        assert_contains(&sql, part);
    }
    assert_contains(world.dpf(&["files", "preview", "p", "load"]).ok().stdout, "2026-07-23 | 2026-07-06");
    world.run(&["p"], 0);
    assert_eq!(world.dw.rows("select id, code, since from t order by id"), ["1|00742|2026-07-23", "2|12|2026-07-06"]);
}

fn f2_ordinary_variants_give_the_rows_of_the_clean_file(world: &World) {
    world.dw.run(&format!("create table t (id int, full_name {}(20))", world.pick("varchar", "varchar", "nvarchar")));
    define(world, "");
    let clean = "id,full_name\n1,Zoë\n2,\"Desk, \"\"Night\"\"\"\n";
    let marked = format!("\u{feff}{clean}");
    let variants: Vec<Vec<u8>> = vec![
        clean.into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace("id,full_name", " ID , Full Name ").into(),
        format!("Staff list, July\n\n{clean}").into(),
        clean.replace('\n', "\n\n,\n").into(),
        clean.replace("Zoë\n", "Zoë\nid,full_name\n").into(),
        "full_name,id\nZoë,1\n\"Desk, \"\"Night\"\"\",2".into(),
        "id,full_name\n1,Zoë,\n2,\"Desk, \"\"Night\"\"\",\n".into(),
        "sep=;\nid;full_name\n1;Zoë\n2;Desk, \"Night\"\n".into(),
        "id\tfull_name\n1\tZoë\n2\tDesk, \"Night\"\n".into(),
        "id|full_name\n1|Zoë\n2|Desk, \"Night\"\n".into(),
    ];
    for (number, variant) in variants.iter().enumerate() {
        deliver(world, &format!("{number}.csv"), variant);
    }
    assert_eq!(world.run(&["p"], 0)["status"], "success");
    let rows = world.dw.rows("select id, full_name, count(*) from t group by id, full_name order by id");
    assert_eq!(rows, [format!("1|Zoë|{}", variants.len()), format!("2|Desk, \"Night\"|{}", variants.len())]);

    deliver(world, "latin.csv", b"id,full_name\n3,Zo\xEB\n");
    assert_contains(failure(world), "latin.csv, line 2: The text is not valid UTF-8. Set `encoding`");
    define(world, "encoding = 'windows-1252'");
    world.run(&["p"], 0);
    assert_eq!(world.dw.value("select full_name from t where id = 3"), "Zoë");
}

fn f3_the_decimal_mark_is_worked_out_or_asked_for(world: &World) {
    world.dw.run("create table t (item varchar(9), price decimal(9,3), stock int)");
    define(world, "");
    deliver(world, "a.csv", "item;price\nbolt;7,25\ndesk;1.480,50\n");
    deliver(world, "b.csv", "item,price\nnut,1.480\nsafe,\"2,480.5\"\n");
    deliver(world, "c.csv", "item;price\nvan;9.480\nwasher;0,5\n");
    deliver(world, "d.csv", "item;price\nrug;1.480\n");
    deliver(world, "e.csv", "item;price\nx;1,5\ny;2.5\n");
    deliver(world, "f.csv", "item,price\nz,\"7,25\"\n");
    deliver(world, "g.csv", "item;price;stock\npin;1;1.480\n");
    let error = failure(world);
    assert_contains(&error, "d.csv, line 2, column price: `1.480` may have a decimal point or a decimal comma");
    assert_contains(&error, "e.csv, line 3, column price: `2.5` has a decimal point, but line 2 has a decimal comma");
    assert_contains(&error, "f.csv, line 2, column price: `7,25` is not a number with a decimal point");
    define(world, "decimal = ','");
    world.run(&["p"], 1);
    assert_eq!(
        world.dw.rows("select item, cast(round(price * 1000, 0) as int) from t order by item"),
        [
            "bolt|7250",
            "desk|1480500",
            "nut|1480",
            "pin|1000",
            "rug|1480000",
            "safe|2480500",
            "van|9480000",
            "washer|500",
            "z|7250"
        ]
    );
    assert_eq!(world.dw.value("select sum(stock) from t"), "1480");
}

fn f4_the_date_order_comes_from_the_whole_column_or_is_asked_for(world: &World) {
    world.dw.run("create table t (id int, since date)");
    define(world, "max_rejects = 9");
    deliver(world, "a.csv", format!("id,since\n{}2,23/07/2026\n", "1,06/07/2026\n".repeat(9_000)));
    deliver(world, "b.csv", "id,since\n3,06/07/2026\n");
    deliver(world, "c.csv", "id,since\n4,23/07/2026\n5,06/07/2026\n6,07/23/2026\n");
    let error = failure(world);
    assert_contains(&error, "b.csv, line 2, column since: `06/07/2026` may have the day first or the month first");
    assert_contains(&error, "Set `date_format`");
    assert_contains(
        &error,
        "c.csv, line 4, column since: `07/23/2026` has the month first, but line 2 has the day first",
    );
    std::fs::remove_file(world.folder().join("inbox/c.csv")).unwrap();
    define(world, "date_format = '%m/%d/%Y'");
    world.run(&["p"], 0);
    assert_eq!(
        world.dw.rows("select distinct id, since from t order by id"),
        ["1|2026-07-06", "2|2026-07-23", "3|2026-06-07"]
    );
}

fn f5_null_the_empty_string_and_the_word_null_stay_apart(world: &World) {
    world.dw.run("create table t (id int, note varchar(9) default 'x')");
    define(world, "header = false\nnull = 'NULL'");
    deliver(world, "a.csv", "1,\n2,\"\"\n3,\"NULL\"\n4,NULL\n");
    world.run(&["p"], 0);
    assert_eq!(world.dw.rows("select id, coalesce(note, '-') from t order by id"), ["1|-", "2|", "3|NULL", "4|-"]);
}

/// Each case is a type, what the file has and what the table must then hold.
fn assert_round_trip(world: &World, cases: &[(&str, &str, &str)]) {
    let list = |part: &dyn Fn(usize) -> String, gap| (0..cases.len()).map(part).collect::<Vec<_>>().join(gap);
    world.dw.run("drop table if exists t");
    world.dw.run(&format!("create table t (id int, {})", list(&|at| format!("c{at} {}", cases[at].0), ", ")));
    let (header, row) = (list(&|at| format!("c{at}"), ","), list(&|at| cases[at].1.to_owned(), ","));
    deliver(world, "types.csv", format!("id,{header}\n1,{row}\n2{}\n", ",".repeat(cases.len())));
    world.run(&["p"], 0);
    let expected =
        [format!("1|{}", list(&|at| cases[at].2.to_owned(), "|")), format!("2{}", "|NULL".repeat(cases.len()))];
    assert_eq!(world.dw.rows("select * from t order by id"), expected);
}

fn every_common_type_arrives_exactly(world: &World) {
    define(world, "");
    // On SQL Server these go straight into the table, and with the others through a temporary one.
    let mut cases = vec![
        ("smallint", "-32768", "-32768"),
        ("bigint", "9223372036854775807", "9223372036854775807"),
        ("float", "2.9999999999999999E-2", "0.03"),
        ("real", "0.15", "0.15"),
        ("date", "1582-10-04", "1582-10-04"),
        ("varchar(9)", "é€", "é€"),
        ("char(2)", "ab", "ab"),
        (world.pick("text", "text", "nvarchar(9)"), "\"ł😀\r\n\\.\"", "ł😀\r\n\\."),
        (world.pick("boolean", "boolean", "bit"), "Yes", world.pick("1", "true", "true")),
        (world.pick("blob", "bytea", "varbinary(4)"), "0x00ff", "0x00FF"),
        (
            world.pick("datetime", "timestamp", "datetime2(6)"),
            "1999-12-31T23:59:59.123456",
            "1999-12-31 23:59:59.123456",
        ),
        (world.pick("datetime", "timestamp(3)", "datetime"), "1753-01-01 23:59:59.997", "1753-01-01 23:59:59.997"),
    ];
    assert_round_trip(world, &cases);
    cases.extend([
        ("decimal(9,4)", "-0.0625", "-0.0625"),
        ("decimal(12,2)", "1000000.05", "1000000.05"),
        ("time", "9:05 PM", "21:05:00"),
    ]);
    let id = "0e984725-c51c-4bf4-9960-e1c80e27aba0";
    if world.dialect != Sqlite {
        cases.extend([
            ("decimal(38,10)", "1234567890123456789012345678.0000000001", "1234567890123456789012345678.0000000001"),
            (world.pick("", "uuid", "uniqueidentifier"), "{0E984725-C51C-4BF4-9960-E1C80E27ABA0}", id),
        ]);
    }
    if world.dialect == Mssql {
        cases.extend([
            ("tinyint", "255", "255"),
            ("money", "$12.3456", "12.3456"),
            ("smalldatetime", "2026-07-23 10:05", "2026-07-23 10:05:00"),
            ("datetimeoffset(3)", "2026-07-23 10:05:00.5+05:30", "2026-07-23 10:05:00.5+05:30"),
            ("xml", "<a/>", "<a/>"),
        ]);
    }
    assert_round_trip(world, &cases);
}

fn values_longer_than_a_bulk_load_takes_arrive_whole_and_in_order(world: &World) {
    let (text, id) =
        (world.pick("text", "text", "nvarchar(max)"), world.pick("integer primary key", "serial", "int identity"));
    world.dw.run(&format!("create table t (id {id}, body {text}, amount decimal(5,2), other {text})"));
    define(world, "");
    let long = "ł".repeat(100_000);
    deliver(world, "a.csv", format!("body,amount,other\nfirst,1.25,\n{long},2.25,\nlast,,x\n"));
    world.run(&["p"], 0);
    assert!(
        world.dw.rows("select * from t order by id")
            == ["1|first|1.25|NULL", &format!("2|{long}|2.25|NULL"), "3|last|NULL|x"]
    );
}

fn typed_rows_from_anywhere_load_into_a_temporary_table(world: &World) {
    use dpf_db::Value::{Date, Decimal, Int, Null};
    let columns = "(id int, amount decimal(9,2), since date)";
    world.dw.run(&format!("create table t {columns}"));
    let name = world.pick("staged", "staged", "#staged");
    world.dw.run(&format!("create {} table {name} {columns}", world.pick("temporary", "temporary", "")));
    world.dw.with(async |db| {
        let table = db.table("t").await.unwrap();
        let target = db
            .bulk_target(&table)
            .await
            .unwrap()
            .in_plain_table(dpf_db::ObjectName { schema: None, name: name.to_owned() });
        let mut batch = Batch::new(3);
        batch
            .push_row(&target.columns, &[Int(1), Decimal("7.25".to_owned()), Date("2026-07-23".parse().unwrap())])
            .unwrap();
        batch.push_row(&target.columns, &[Int(2), Null, Null]).unwrap();
        db.begin_step().await.unwrap();
        assert_eq!(db.bulk_load(&target, &mut futures_util::stream::iter([Ok(batch)])).await.unwrap(), 2);
        db.commit_step().await.unwrap();
    });
    assert_eq!(world.dw.rows(&format!("select * from {name} order by id")), ["1|7.25|2026-07-23", "2|NULL|NULL"]);
}

fn a_space_after_each_separator_is_no_part_of_the_value(world: &World) {
    world.dw.run("create table t (id int, code text, name text)");
    define(world, "");
    deliver(world, "a.csv", "id, code, name\n1, 007, \"a, b\"\n2, 008, \n");
    deliver(world, "b.csv", "id,code,name\n3, 009, c\n");
    world.run(&["p"], 0);
    assert_eq!(world.dw.rows("select * from t order by id"), ["1|007|a, b", "2|008|NULL", "3| 009| c"]);
}

fn an_empty_file_warns_and_an_empty_first_sheet_is_refused(world: &World) {
    world.dw.run("create table t (id int)");
    define(world, "");
    deliver(world, "a.csv", "");
    assert_contains(&world.run(&["p"], 0)["steps"][0]["error"]["message"], "a.csv: It is empty");
    let mut book = Workbook::new();
    book.add_worksheet();
    book.add_worksheet().write_column(0, 0, ["id", "1"]).unwrap().write(1, 2, "a remark").unwrap();
    deliver(world, "b.xlsx", book.save_to_buffer().unwrap());
    assert_contains(failure(world), "Its first sheet is empty. Set `sheet` to one of Sheet1, Sheet2");
    define(world, "sheet = 'Sheet2'");
    assert_contains(failure(world), "`a remark` is in column 3, which has no name");
    define(world, "sheet = 'Sheet2'\nignore = ['']");
    world.run(&["p"], 0);
    assert_eq!(ids(world), ["1"]);
}

fn bcp_files_map_by_position(world: &World) {
    world.dw.run("create table t (id int, name text, note text)");
    define(world, "header = false\nquote = ''\nseparator = '|~|'\nrow_separator = '&|\\n'");
    deliver(world, "a.dat", "1|~|\"5\" disk|~|two\nlines&|\n2|~|\0|~|&|\n");
    world.run(&["p"], 0);
    define(world, "header = false\ncolumns = ['name', '', 'id']");
    deliver(world, "b.dat", "a, b\tskipped\t3\n");
    world.run(&["p"], 0);
    assert_eq!(world.dw.rows("select * from t order by id"), ["1|\"5\" disk|two\nlines", "2||NULL", "3|a, b|NULL"]);
}

fn headers_are_renamed_or_ignored_but_never_dropped_silently(world: &World) {
    world.dw.run("create table t (id int not null, name text)");
    define(world, "");
    deliver(world, "a.csv", "Cust No,nmae,name,Extra\n1,x,y,z\n");
    let error = failure(world);
    assert_contains(&error, "It has no `id`, which the table requires");
    assert_contains(&error, "The table has no column `nmae`. Did you mean `name`?");
    define(world, "rename = { 'cust no' = 'id', nmae = 'name' }\nignore = ['extra']");
    assert_contains(failure(world), "Both `nmae` and `name` would go to the column name");
    define(world, "rename = { 'cust no' = 'id' }\nignore = ['extra', 'nmae']");
    deliver(world, "b.csv", "2,x\n3,y\n");
    deliver(world, "c.csv", "id,name,\n4,x,stray\n");
    deliver(world, "d.csv", "id\n1.23457E+11\n");
    let error = failure(world);
    assert_contains(&error, "b.csv: No header with the table's columns was found");
    assert_contains(&error, "`stray` is in column 3, which has no name");
    assert_contains(&error, "has lost its last digits");
    assert_eq!(world.dw.rows("select * from t"), ["1|y"]);
}

fn a_workbook_loads_by_what_its_cells_hold(world: &World) {
    world.dw.run("create table t (id int, code text, price decimal(6,2), since date)");
    let mut book = Workbook::new();
    let (day, format) = (ExcelDateTime::from_ymd(2026, 7, 6).unwrap(), Format::new().set_num_format("mm/dd/yy"));
    for (name, id, price) in [("North", 1, "0.30000000000000004"), ("South", 2, "1.48"), ("Broken", 3, "#DIV/0!")] {
        let sheet = book.add_worksheet().set_name(name).unwrap();
        sheet.write(0, 0, "Prices").unwrap().write_row(2, 1, ["ID", "Code", "Price", "Since"]).unwrap();
        sheet
            .write(3, 1, id)
            .unwrap()
            .write(3, 2, "00742")
            .unwrap()
            .write(3, 3, Formula::new("=1").set_result(price))
            .unwrap();
        sheet.write_with_format(3, 4, &day, &format).unwrap().write(5, 1, id + 10).unwrap();
    }
    let bytes = book.save_to_buffer().unwrap();
    for settings in ["decimal = ','", "sheet = 'south'", "sheet = 'North'"] {
        define(world, settings);
        deliver(world, "prices.xlsx", &bytes);
        world.run(&["p"], 0);
    }
    assert_eq!(ids(world), ["1", "2", "11", "12"]);
    assert_eq!(
        world.dw.rows("select * from t where id < 3 order by id"),
        ["1|00742|0.3|2026-07-06", "2|00742|1.48|2026-07-06"]
    );
    define(world, "sheet = 'Broken'");
    deliver(world, "prices.xlsx", &bytes);
    assert_contains(failure(world), "line 4, column price: `#DIV/0!`");
}

fn types_without_a_binary_form_and_local_times_are_read_as_postgres_would(world: &World) {
    world.dw.run(&format!(
        "create type mood as enum ('ok'); alter database {} set timezone = 'Europe/Berlin'",
        world.dw.name
    ));
    world.dw.run("set timezone = 'UTC'");
    define(world, "");
    let mut cases = vec![
        ("timestamptz", "2026-07-23 12:00", "2026-07-23 10:00:00+00:00"),
        ("timestamptz", "2026-10-25 02:30", "2026-10-25 01:30:00+00:00"),
        ("timestamptz", "2026-07-23T12:00:00-03:00", "2026-07-23 15:00:00+00:00"),
        ("jsonb", "\"{\"\"a\"\":1}\"", "{\"a\": 1}"),
        ("numeric", "0.000000012300", "0.000000012300"),
        ("numeric", "NaN", "NaN"),
        ("date", "-infinity", "-infinity"),
        ("bytea", "\\x00ff", "0x00FF"),
        ("text", "\"\"", ""),
    ];
    assert_round_trip(world, &cases);
    cases.extend([("int[]", "\"{1,2}\"", "{1,2}"), ("mood", "ok", "ok"), ("interval", "90 minutes", "01:30:00")]);
    assert_round_trip(world, &cases);
}

fn a_character_outside_the_code_page_is_refused(world: &World) {
    world.dw.run("create table t (id int, name varchar(9))");
    define(world, "");
    deliver(world, "a.csv", "id,name\n1,Łódź\n");
    assert_contains(failure(world), "`Łódź` has a character that the column's code page lacks");
    assert_eq!(names_in(world, "inbox"), ["a.csv"]);
}
