use dpf_db::Column;

use crate::support::*;

scenarios! {
    ALL: values_arrive_exact,
    ALL: a_result_without_rows_still_has_columns,
    ALL: a_table_is_described_in_any_letter_case,
    POSTGRES: steps_get_the_databases_own_time_zone_and_date_order,
    MSSQL: go_separates_batches_and_an_error_ends_the_step,
    MSSQL: every_error_of_a_batch_is_logged,
    MSSQL: money_too_large_for_the_driver_is_refused_rather_than_rounded,
    MSSQL: a_wrong_password_says_so,
    SERVERS: r5_a_step_may_be_silent_for_two_minutes_slow,
}

fn values_arrive_exact(w: &World) {
    let shared = [
        ("cast(-9223372036854775807 as bigint)", "-9223372036854775807"),
        ("cast(0.1 as float)", "0.1"),
        ("cast(null as int)", "NULL"),
        ("''", ""),
    ];
    let own: &[(&str, &str)] = w.pick(
        &[("x'00FF'", "0x00FF"), ("'é😀'", "é😀")],
        &[
            ("-12345678901234567890.123456789012345678", "-12345678901234567890.123456789012345678"),
            ("'\\x00ff'::bytea", "0x00FF"),
            ("timestamp '2027-01-02 03:04:05.123456'", "2027-01-02 03:04:05.123456"),
            ("'infinity'::date", "infinity"),
            ("array[1, 2]", "{1,2}"),
            ("true", "true"),
        ],
        &[
            (
                "cast('-12345678901234567890.123456789012345678' as decimal(38, 18))",
                "-12345678901234567890.123456789012345678",
            ),
            ("cast(-0.05 as decimal(9, 2))", "-0.05"),
            ("cast(123456789.1234 as money)", "123456789.1234"),
            ("cast(0.1 as real)", "0.1"),
            ("cast(1 as bit)", "true"),
            ("cast(255 as tinyint)", "255"),
            ("cast(N'é😀中' as nvarchar(max))", "é😀中"),
            ("cast('é' as varchar(10))", "é"),
            ("cast(0x00FF as varbinary(4))", "0x00FF"),
            ("cast('0001-01-01' as date)", "0001-01-01"),
            ("cast('03:04:05.123456' as time(6))", "03:04:05.123456"),
            ("cast('2027-01-02T03:04:05.997' as datetime)", "2027-01-02 03:04:05.997"),
            ("cast('2027-01-02T03:04:00' as smalldatetime)", "2027-01-02 03:04:00"),
            ("cast('2027-01-02T03:04:05.123456' as datetime2(6))", "2027-01-02 03:04:05.123456"),
            ("cast('2027-01-02T03:04:05.5+05:30' as datetimeoffset(3))", "2027-01-02 03:04:05.5+05:30"),
            (
                "cast('6f9619ff-8b86-d011-b42d-00c04fc964ff' as uniqueidentifier)",
                "6f9619ff-8b86-d011-b42d-00c04fc964ff",
            ),
        ],
    );
    for (expression, expected) in shared.iter().chain(own) {
        assert_eq!(w.dw.value(&format!("select {expression}")), *expected, "{expression}");
    }
}

fn a_result_without_rows_still_has_columns(w: &World) {
    assert_eq!(w.dw.try_run("select 1 as a, 2 as b where 1 = 0").unwrap()[0].columns, ["a", "b"]);
}

fn a_table_is_described_in_any_letter_case(w: &World) {
    let computed = w.pick("int generated always as (b + 1)", "int generated always as (b + 1) stored", "as b + 1");
    w.dw.run(&format!(
        "create table \"odd name\" (a varchar(4) not null, b int not null, c decimal(9,2) default 1, d {computed}, primary key (b, a))"
    ));
    let table = w.dw.with(async |db| db.table("[ODD name]").await).unwrap();
    let traits = |column: &Column| (column.nullable, column.has_default, column.computed, column.key_position);
    assert_eq!(
        table.columns.iter().map(traits).collect::<Vec<_>>(),
        [
            (false, false, false, Some(2)),
            (false, false, false, Some(1)),
            (true, true, false, None),
            (true, false, true, None)
        ]
    );
    assert!(table.columns[0].type_name.ends_with("(4)") && table.columns[2].type_name.ends_with("(9,2)"), "{table:?}");
    assert_eq!(w.call("list_tables", json!("dw")), json!([table.name.to_string()]));
}

fn steps_get_the_databases_own_time_zone_and_date_order(w: &World) {
    w.dw.run(&format!(
        "alter database {0} set timezone = 'Asia/Tokyo'; alter database {0} set datestyle = 'German, DMY'",
        w.dw.name
    ));
    assert_eq!(w.dw.another().value("select current_setting('timezone'), date '01/02/2027'"), "Asia/Tokyo|2027-02-01");
}

fn go_separates_batches_and_an_error_ends_the_step(w: &World) {
    let good = format!("create procedure made as {}\nGO\nexec made\nGO 2\n", w.mark("made"));
    w.apply(&(process("p", "") + &sql_step("s", &format!("{good}\nselect 1 / 0\ngo\nprint 'later'"), "")));
    let step = &w.run(&["p"], 1)["steps"][0];
    assert_eq!(
        (&step["error"]["code"], &step["error"]["line"], &step["messages"]),
        (&json!("8134"), &json!(6), &json!([]))
    );
    w.apply(&(process("p", "") + &sql_step("s", &good, "")));
    w.run(&["p"], 0);
    assert_eq!(w.marks(), ["made", "made"]);
}

fn every_error_of_a_batch_is_logged(w: &World) {
    w.apply(&(process("p", "") + &sql_step("s", "raiserror('first', 16, 1); raiserror('second', 16, 1)", "")));
    assert_eq!(w.run(&["p"], 1)["steps"][0]["error"]["message"], "first\nsecond");
}

fn money_too_large_for_the_driver_is_refused_rather_than_rounded(w: &World) {
    assert_contains(w.dw.another().try_run("select cast(922337203685477.5807 as money)").unwrap_err(), "decimal(19,4)");
}

fn a_wrong_password_says_so(w: &World) {
    w.set_variable("DPF_PASSWORD_CATALOG", "wrong");
    let output = w.dpf(&["history"]).exits(1).says("Cannot connect");
    assert_contains(output.stderr, "failed for user");
}

fn r5_a_step_may_be_silent_for_two_minutes_slow(w: &World) {
    w.apply(&(process("p", "") + &sql_step("s", &format!("{}; {}", w.sleep(121), w.mark("after")), "")));
    w.run(&["p"], 0);
    assert_eq!(w.marks(), ["after"]);
}
