use crate::support::*;

scenarios! {
    ALL: every_common_type_survives_the_trip_from_each_database,
    ALL: a_failed_or_empty_pull_leaves_the_old_rows,
    ALL: new_columns_are_added_and_lost_ones_reported,
    ALL: a_merge_stages_a_source_on_another_connection,
    ALL: a_file_can_be_merged,
    ALL: the_generated_sql_and_a_drafted_view_really_run,
    SQLITE: a_linked_server_is_read_through_openquery,
}

fn mirror(w: &World, settings: &str) {
    w.apply(
        &(process("p", "") + &step("m", "mirror", &format!("source_connection = 'erp'\nschema = 'stage'\n{settings}"))),
    );
}

fn copy_of(w: &World, table: &str) -> String {
    format!("stage{}{table}", w.pick("_", ".", "."))
}

/// A type, a literal, and the value as every database must give it back.
fn samples(dialect: Dialect) -> Vec<(&'static str, &'static str, &'static str)> {
    let mut samples = vec![
        ("bigint", "-9223372036854775807", "-9223372036854775807"),
        ("smallint", "-32768", "-32768"),
        ("float", "0.1", "0.1"),
        ("decimal(9,2)", "1480.25", "1480.25"),
        ("date", "'0001-01-01'", "0001-01-01"),
        ("varchar(9)", "''", ""),
        ("varchar(9)", "'00742 '", "00742 "),
    ];
    samples.extend(match dialect {
        Sqlite => vec![
            ("text", "'é😀\"\\'", "é😀\"\\"),
            ("blob", "x'00FF'", "0x00FF"),
            ("datetime", "'2027-01-02 03:04:05.678'", "2027-01-02 03:04:05.678"),
        ],
        Postgres => vec![
            ("varchar(2)", "'😀😀'", "😀😀"),
            ("bytea", "'\\x00ff'", "0x00FF"),
            ("numeric(30,10)", "-12345678901234567890.0123456789", "-12345678901234567890.0123456789"),
            ("numeric", "0.12345678901234567891", "0.12345678901234567891"),
            ("timestamp", "'2027-01-02 03:04:05.123456'", "2027-01-02 03:04:05.123456"),
            ("time", "'03:04:05.5'", "03:04:05.5"),
            ("uuid", "'6f9619ff-8b86-d011-b42d-00c04fc964ff'", "6f9619ff-8b86-d011-b42d-00c04fc964ff"),
            ("jsonb", "'{\"a\": 1}'", "{\"a\": 1}"),
            ("int[]", "'{1,2}'", "{1,2}"),
        ],
        Mssql => vec![
            ("nvarchar(max)", "N'é😀中'", "é😀中"),
            ("varbinary(4)", "0x00FF", "0x00FF"),
            ("decimal(30,10)", "'-12345678901234567890.0123456789'", "-12345678901234567890.0123456789"),
            ("money", "'922337203685477.5807'", "922337203685477.5807"),
            ("datetime", "'2027-01-02T03:04:05.997'", "2027-01-02 03:04:05.997"),
            ("datetime2(6)", "'2027-01-02T03:04:05.123456'", "2027-01-02 03:04:05.123456"),
            ("uniqueidentifier", "'6f9619ff-8b86-d011-b42d-00c04fc964ff'", "6f9619ff-8b86-d011-b42d-00c04fc964ff"),
        ],
    });
    samples
}

fn every_common_type_survives_the_trip_from_each_database(w: &World) {
    for from in ALL.iter().filter(|dialect| is_available(**dialect)) {
        let (erp, samples, table) =
            (w.add_connection("erp", *from), samples(*from), format!("from_{from:?}").to_lowercase());
        let columns = samples.iter().enumerate().map(|(index, (type_name, ..))| format!(", c{index} {type_name}"));
        let values: String = samples.iter().map(|(_, literal, _)| format!(", {literal}")).collect();
        let flag = if *from == Mssql { "bit" } else { "boolean" };
        erp.run(&format!("create table {table} (id int primary key, flag {flag}{})", columns.collect::<String>()));
        erp.run(&format!("insert into {table} values (1, '1'{values}); insert into {table} (id) values (2)"));
        mirror(w, &format!("tables = ['{table}']"));
        // The second run finds the copy, and must find nothing wrong with it.
        for _ in 0..2 {
            assert_eq!(w.run(&["p"], 0)["status"], "success", "from {from}");
        }
        for (index, (type_name, _, expected)) in samples.iter().enumerate() {
            let column = if *type_name == "money" && w.dialect == Mssql {
                format!("cast(c{index} as decimal(19,4))")
            } else {
                format!("c{index}")
            };
            let cells = w.dw.rows(&format!("select {column} from {} order by id", copy_of(w, &table)));
            let is_rescaled = *type_name == "decimal(9,2)" && cells[0].trim_end_matches('0') == *expected;
            assert!((cells[0] == *expected || is_rescaled) && cells[1] == "NULL", "{type_name} from {from}: {cells:?}");
        }
        assert_eq!(w.dw.value(&format!("select id from {} where flag = '1'", copy_of(w, &table))), "1");
        assert!(
            w.dw.try_run(&format!("insert into {} (id) values (1)", copy_of(w, &table))).is_err(),
            "the key is copied"
        );
    }
}

fn a_failed_or_empty_pull_leaves_the_old_rows(w: &World) {
    let erp = w.add_connection("erp", Sqlite);
    erp.run("create table order_a (n int); create table order_b (n int); create table other (n int)");
    erp.run("insert into order_a values (1); insert into order_b values (1)");
    mirror(w, "tables = ['ORDER_*']");
    assert_eq!(w.run(&["p"], 0)["steps"][0]["rows"]["inserted"], 2);
    erp.run("with recursive s (i) as (select 2 union all select i + 1 from s where i < 20000) insert into order_a select i from s");
    erp.run("insert into order_a values ('oops'); update order_b set n = 2");
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "Row 20001, column n: `oops`");
    let both = format!(
        "select (select sum(n) from {}), (select sum(n) from {})",
        copy_of(w, "order_a"),
        copy_of(w, "order_b")
    );
    assert_eq!(w.dw.value(&both), "1|2");

    erp.run("delete from order_a; update order_b set n = 3");
    assert_eq!(w.dpf(&["test", "p", "m", "--json"]).exits(1).json()["rows"]["inserted"], 1);
    assert_eq!(w.dw.value(&both), "1|2");
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "allow_empty");
    mirror(w, "tables = ['order_?']\nallow_empty = true");
    w.run(&["p"], 0);
    assert_eq!(w.dw.value(&both), "NULL|3");
}

fn new_columns_are_added_and_lost_ones_reported(w: &World) {
    let erp = w.add_connection("erp", w.dialect);
    let remake = |columns: &str, row: &str| {
        erp.run(&format!(
            "drop table if exists t; create table t (id int primary key, {columns}); insert into t values (1, {row})"
        ))
    };
    remake("word varchar(4), old int", "'abcd', 5");
    mirror(w, "tables = ['t']");
    w.run(&["p"], 0);
    if w.dialect != Sqlite {
        remake("word varchar(8), old int", "'abcdefgh', 5");
        assert_contains(&w.run(&["p"], 0)["steps"][0]["messages"], "Widened column word");
    }
    remake("word varchar(2), added int", "'ab', 7");
    let run = w.run(&["p"], 0);
    assert_eq!(run["status"], "warning");
    for change in ["column word is narrower in the source", "column old is gone from the source"] {
        assert_contains(&run["error_message"], change);
    }
    assert_eq!(w.dw.rows(&format!("select * from {}", copy_of(w, "t"))), ["1|ab|NULL|7"]);
}

fn a_merge_stages_a_source_on_another_connection(w: &World) {
    let erp = w.add_connection("erp", w.pick(Sqlite, Postgres, Sqlite));
    erp.run("create table s (code varchar(9) primary key, version int, word varchar(9), extra int)");
    erp.run("insert into s values ('a', 1, 'x', 0), ('b', 5000, 'y', 0)");
    w.dw.run("create table t (code varchar(9) primary key, version int, word varchar(4))");
    let merge = |settings: &str| {
        w.apply(
            &(process("p", "")
                + &step(
                    "m",
                    "merge",
                    &format!("source_connection = 'erp'\nsource = 's'\ntable = 't'\nwatermark = 'version'\n{settings}"),
                )),
        );
    };
    merge("");
    assert_contains(&w.run(&["p"], 0)["steps"][0]["messages"], "no column for extra");
    erp.run("update s set word = 'too long', version = 5001 where code = 'b'");
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "`too long` has 8");
    erp.run("update s set word = 'Y' where code = 'b'");
    assert_eq!(
        w.run(&["p"], 0)["steps"][0]["rows"],
        json!({ "read": 1, "inserted": 0, "updated": 1, "deleted": 0, "rejected": 0 })
    );
    w.dw.run("insert into t values ('gone', 1, 'z')");
    merge("delete_missing = true");
    w.run(&["p"], 0);
    assert_eq!(w.dw.rows("select code, word from t order by code"), ["a|x", "b|Y"]);
}

fn a_file_can_be_merged(w: &World) {
    w.dw.run("create table t (id int primary key, word varchar(9), kept int default 9); insert into t values (1, 'a', 1), (2, 'b', 2)");
    let load = |name: &str, text: &str, settings: &str, code| {
        let file = format!(
            "pattern = 'inbox/*.csv'\narchive = 'done'\nsettle = '0s'\ntable = 't'\nmode = 'merge'\n{settings}"
        );
        w.apply(&(process("p", "") + &step("f", "file", &file)));
        let path = w.write(&format!("inbox/{name}.csv"), text);
        let step = w.run(&["p"], code)["steps"][0].clone();
        let _ = std::fs::remove_file(path);
        step
    };
    let rows = load("one", "WORD;id\nA;1\nb;2\nc;3\n", "", 0)["rows"].clone();
    assert_eq!(rows, json!({ "read": 3, "inserted": 1, "updated": 1, "deleted": 0, "rejected": 0 }));
    assert_contains(&load("twice", "id,word\n7,x\n7,y\n", "", 1)["error"]["message"], "(id) = (7)");
    assert_contains(&load("empty", "id,word\n", "delete_missing = true", 1)["error"]["message"], "allow_empty");
    assert_eq!(load("fewer", "id,word\n1,A\n3,c\n", "delete_missing = true", 0)["rows"]["deleted"], 1);
    assert_eq!(w.dw.rows("select * from t order by id"), ["1|A|1", "3|c|9"]);

    w.apply(
        &(process("copy", "") + &step("m", "mirror", "source_connection = 'dw'\ntables = ['*']\nschema = 'stage'")),
    );
    assert_eq!(w.run(&["copy"], 0)["steps"][0]["rows"]["inserted"], 2, "a pattern leaves the ledger out");
}

fn generated(w: &World, kind: &str, settings: &str) -> String {
    w.apply(&(process("p", "") + &step("m", kind, settings)));
    let step =
        w.call("get_definition", json!({ "kind": "process", "name": "p" }))["definition"]["value"]["step"][0].clone();
    w.call("generated_sql", json!({ "connection": "dw", "step": step })).as_str().unwrap().to_owned()
}

fn the_generated_sql_and_a_drafted_view_really_run(w: &World) {
    w.dw.run("create table raw (ID int, other int); insert into raw values (1, 0); create table t (id int primary key, word varchar(9))");
    let view =
        w.call("draft_staging_view", json!({ "connection": "dw", "table": "t", "from": "raw", "view": "shaped" }));
    w.dw.run(view.as_str().unwrap());
    let script = generated(w, "merge", "source = 'shaped'\ntable = 't'\ndelete_missing = true");
    assert_eq!(w.dw.value("select count(*) from t"), "0");
    w.dw.run(&script);
    assert_eq!(w.dw.rows("select * from t"), ["1|NULL"]);
    if w.dialect == Mssql {
        keep_tsql("merge_on_server", &script);
    }
}

fn a_linked_server_is_read_through_openquery(w: &World) {
    let settings =
        "linked_server = 'ERP ]1'\nsource_schema = 'PUB'\ntables = ['orders', \"it's odd\"]\nschema = 'stage'";
    let script = generated(w, "mirror", settings);
    assert_contains(&script, r#"openquery("ERP ]1", 'select * from PUB."it''s odd"')"#);
    keep_tsql("linked_server", &script);
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "needs a SQL Server connection");
}
