use std::collections::BTreeMap;

use chrono::{Datelike, Local, Months};

use crate::support::*;

scenarios! {
    ALL: g1_g2_a_repeated_or_null_key_is_refused_by_name,
    ALL: g3_only_rows_that_differ_are_updated,
    ALL: g4_an_empty_source_keeps_the_target,
    ALL: g5_identity_computed_and_all_key_tables_work,
    ALL: g6_a_watermark_overlaps_and_moves_only_on_success,
    ALL: a_window_limits_what_is_read_and_deleted,
    ALL: the_audit_undoes_a_merge_that_lost_something,
    ALL: a_group_goes_parents_first_and_one_failure_spares_the_rest,
    POSTGRES: one_tables_warning_never_hides_anothers_failure,
    SQLITE: a_number_kept_as_text_is_no_watermark,
    ALL: random_merges_match_a_simple_model,
}

fn merge(w: &World, settings: &str) {
    w.apply(&(process("p", "") + &step("m", "merge", &format!("source = 's'\ntable = 't'\n{settings}"))));
}

fn two_tables(w: &World, columns: &str) {
    w.dw.run(&format!("create table s (id int, {columns}); create table t (id int primary key, {columns})"));
}

/// Inserted, updated and deleted.
fn counts(w: &World) -> [i64; 3] {
    let rows = w.run(&["p"], 0)["steps"][0]["rows"].clone();
    ["inserted", "updated", "deleted"].map(|count| rows[count].as_i64().unwrap())
}

fn error(w: &World) -> Value {
    w.run(&["p"], 1)["steps"][0]["error"]["message"].clone()
}

fn g1_g2_a_repeated_or_null_key_is_refused_by_name(w: &World) {
    two_tables(w, "v varchar(9)");
    merge(w, "");
    w.dw.run("insert into s values (1, 'a'), (7, 'b'), (7, 'c')");
    assert_contains(error(w), "2 rows with the key (id) = (7)");
    w.dw.run("update s set id = null where v = 'c'");
    (0..3).for_each(|_| assert_contains(error(w), "NULL in its key: (id)"));
    assert_eq!(w.dw.value("select count(*) from t"), "0");
}

fn g3_only_rows_that_differ_are_updated(w: &World) {
    two_tables(w, &format!("v varchar(9) {}", w.pick("collate nocase", "", "")));
    w.dw.run(
        "insert into t values (1, null), (2, 'x'), (3, null); insert into s values (1, 'y'), (2, null), (3, null)",
    );
    merge(w, "");
    assert_eq!([counts(w), counts(w)], [[0, 2, 0], [0, 0, 0]]);
    w.dw.run("update s set v = 'Y' where id = 1");
    assert_eq!(w.dpf(&["test", "p", "m", "--json"]).ok().json()["rows"]["updated"], 1);
    assert_eq!(counts(w), [0, 1, 0]);
    assert_eq!(w.dw.rows("select * from t order by id"), ["1|Y", "2|NULL", "3|NULL"]);
}

fn g4_an_empty_source_keeps_the_target(w: &World) {
    two_tables(w, "v int");
    w.dw.run("insert into t values (1, 1)");
    merge(w, "delete_missing = true");
    assert_contains(error(w), "allow_empty");
    merge(w, "delete_missing = true\nallow_empty = true");
    assert_eq!(counts(w), [0, 0, 1]);
}

fn g5_identity_computed_and_all_key_tables_work(w: &World) {
    let identity = w.pick("integer", "int generated always as identity", "int identity");
    let computed = w.pick("int generated always as (n * 2)", "int generated always as (n * 2) stored", "as n * 2");
    let doc = format!("\"the \"\"doc\"\"; ]\" {}", w.pick("text", "json", "xml"));
    w.dw.run(&format!("create table t (id {identity} primary key, code varchar(9), n int, twice {computed}, {doc})"));
    w.dw.run(&format!("create table s (id int, code varchar(9), n int, twice int, {doc}); insert into s (id, code, n, twice) values (40, 'a', 1, 0)"));
    merge(w, "");
    assert_eq!(counts(w), [1, 0, 0]);
    w.dw.run(&format!("update s set n = 2, \"the \"\"doc\"\"; ]\" = '{}'", w.pick("[1]", "[1]", "<a/>")));
    assert_eq!([counts(w), counts(w)], [[0, 1, 0], [0, 0, 0]]);
    w.dw.run("update s set id = 41, n = 3");
    merge(w, "keys = ['CODE']");
    assert_eq!(counts(w), [0, 1, 0]);
    assert_eq!(w.dw.rows("select id, twice - 2 * n from t"), ["40|0"]);

    w.dw.run(
        "drop table s; drop table t; create table s (a int, b int); create table t (a int, b int, primary key (a, b))",
    );
    w.dw.run("insert into s values (1, 1), (1, 2); insert into t values (1, 2), (2, 2)");
    merge(w, "delete_missing = true");
    assert_eq!([counts(w), counts(w)], [[1, 0, 1], [0, 0, 0]]);
}

fn g6_a_watermark_overlaps_and_moves_only_on_success(w: &World) {
    two_tables(w, &format!("changed {}, n int check (n > 0)", w.pick("text", "timestamp", "datetime")));
    w.dw.run(
        "drop table s; create table s (id int, changed DT, n int)"
            .replace("DT", w.pick("text", "timestamp", "datetime"))
            .as_str(),
    );
    let add = |id: u32, changed: &str, n: u32| w.dw.run(&format!("insert into s values ({id}, {changed}, {n})"));
    let mark = || w.dpf(&["values", "list", "p", "--json"]).json()[0]["value"].as_str().unwrap().replace('T', " ");
    merge(w, "watermark = 'changed'");
    add(1, "'2020-01-01T08:00:00'", 1);
    add(2, "'2020-01-01T12:00:00'", 1);
    add(3, &format!("'{}'", (Local::now() + chrono::TimeDelta::hours(20)).format("%FT%T")), 1);
    assert_eq!((counts(w), mark()), ([3, 0, 0], "2020-01-01 12:00:00".to_owned()));
    add(4, "'2020-01-01T12:00:00'", 1);
    add(5, "'2020-01-01T11:58:00'", 1);
    add(6, "null", 1);
    w.dw.run("update s set n = 9 where id = 1");
    assert_eq!(counts(w), [3, 0, 0]);
    add(7, "'2020-02-01T00:00:00'", 0);
    error(w);
    assert_eq!(mark(), "2020-01-01 12:00:00");
    w.dw.run("update s set n = 1 where id = 7");
    w.dpf(&["values", "reset", "p", "m", w.pick("s.changed", "public.s.changed", "dbo.s.changed")]).ok();
    assert_eq!(counts(w), [1, 1, 0]);
    w.dw.run("delete from t");
    assert_eq!(counts(w), [7, 0, 0]);
    w.dw.run("delete from s where id = 1");
    merge(w, "watermark = 'changed'\ndelete_missing = true");
    assert_eq!(counts(w), [0, 0, 1]);
    merge(w, "watermark = 'changed'\nwindow = { column = 'changed', keep = 'last_month' }");
    assert_eq!(w.dpf(&["values", "list", "p", "--json"]).json(), json!([]));
}

fn a_window_limits_what_is_read_and_deleted(w: &World) {
    two_tables(w, "sold date");
    let first = Local::now().date_naive().with_day(1).unwrap();
    let [now, last, old] = [0, 1, 2].map(|back| first - Months::new(back));
    w.dw.run(&format!("insert into s values (1, '{now}'), (2, '{last}'), (3, '{old}'); insert into t values (8, '{last}'), (9, '{old}')"));
    merge(w, "window = { column = 'sold', keep = 'last_month' }\ndelete_missing = true");
    assert_eq!((counts(w), w.dw.rows("select id from t order by id").concat()), ([1, 0, 1], "29".to_owned()));
    merge(w, "window = { column = 'sold', keep = 'month_to_date', delete_outside = true }");
    assert_eq!((counts(w), w.dw.rows("select id from t").concat()), ([1, 0, 2], "1".to_owned()));
}

fn the_audit_undoes_a_merge_that_lost_something(w: &World) {
    // Babelfish keeps the third decimal in a decimal(9, 2), so nothing would be lost there.
    let narrow = w.pick("int", "decimal(9, 2)", "int");
    w.dw.run(&format!("create table s (id int, v decimal(9, 3)); create table t (id int primary key, v {narrow})"));
    w.dw.run("insert into s values (1, 1), (2, 2.125); insert into t values (1, 1)");
    merge(w, "");
    if w.dialect != Sqlite {
        assert_contains(error(w), "(id) = (2) has another `v`");
    }
    w.dw.run("update s set v = 2 where id = 2");
    w.dw.run(w.pick(
        "create trigger g after insert on t begin delete from t where id = 1; end",
        "create function g() returns trigger language plpgsql as $$ begin delete from t where id = 1; return null; end $$;
         create trigger g after insert on t execute function g()",
        "create trigger g on t after insert as delete from t where id = 1",
    ));
    assert_contains(error(w), "(id) = (1) is not there");
    assert_eq!(w.dw.rows("select id from t"), ["1"]);
}

fn a_group_goes_parents_first_and_one_failure_spares_the_rest(w: &World) {
    let run = |sql: &str| {
        w.dw.run(&if w.dialect == Sqlite {
            sql.replace("stage.", "stage_").replace("mart.", "mart_")
        } else {
            sql.to_owned()
        })
    };
    if w.dialect != Sqlite {
        ["stage", "mart"].iter().for_each(|schema| run(&format!("create schema {schema}")));
    }
    run("create table mart.z_order (id int primary key); create table mart.a_line (id int primary key, parent int references mart.z_order (id));
         create table mart.other (id int primary key); create table stage.z_order (id int); create table stage.a_line (id int, parent int);
         create table stage.other (id int); create table stage.unpicked (id int)");
    run(
        "insert into stage.z_order values (1), (2); insert into stage.a_line values (10, 1), (20, 2); insert into stage.other values (5), (5)",
    );
    let group = "source_schema = 'stage'\nschema = 'mart'\ntables = ['?_*', 'OTHER']\n";
    w.apply(&(process("p", "") + &step("m", "merge", group)));
    let step_result = w.run(&["p"], 1)["steps"][0].clone();
    assert_contains(&step_result["error"]["message"], "1 of 3 tables were not loaded\\nmart.other: ");
    assert_eq!(step_result["rows"]["inserted"], 4);
    assert_eq!(
        w.catalog.rows("select Table_Name, Outcome from ProcessLog_Table order by ProcessLog_Table_ID"),
        ["mart.other|failed", "mart.z_order|success", "mart.a_line|success"]
    );

    run("delete from stage.other; delete from stage.z_order where id = 2; delete from stage.a_line where id = 20");
    w.apply(&(process("p", "") + &step("m", "merge", &format!("{group}delete_missing = true"))));
    assert_eq!(counts(w), [0, 0, 2]);
    w.apply(&(process("p", "") + &step("m", "merge", &group.replace("OTHER", "gone"))));
    assert_contains(error(w), "1 of 3 tables were not loaded");
}

fn random_merges_match_a_simple_model(w: &World) {
    const WORDS: [&str; 6] = ["null", "''", "'a'", "'A'", "'a '", "'b'"];
    const NUMBERS: [&str; 4] = ["null", "0", "1", "-1"];
    w.dw.run("create table s (a int, b int, word varchar(9), n bigint); create table t (n int, word varchar(9), b int, a int, primary key (a, b))");
    for seed in 0..w.pick(30, 30, 12) {
        let mut random = fastrand::Rng::with_seed(seed);
        let [source, before] = ["s", "t"].map(|table| {
            let row = |_| ((random.u8(..4), random.u8(..3)), (WORDS[random.usize(..6)], NUMBERS[random.usize(..4)]));
            let rows: BTreeMap<_, _> = (0..seed % 14).map(row).collect();
            let inserts = rows.iter().map(|((a, b), (word, n))| {
                format!("; insert into {table} (a, b, word, n) values ({a}, {b}, {word}, {n})")
            });
            w.dw.run(&format!("delete from {table}{}", inserts.collect::<String>()));
            rows
        });
        let deletes = seed % 2 == 0;
        merge(w, &format!("delete_missing = {deletes}\nallow_empty = true"));
        let mut after = if deletes { BTreeMap::new() } else { before.clone() };
        after.extend(source.clone());
        let expected = [
            source.keys().filter(|key| !before.contains_key(key)).count(),
            source.iter().filter(|(key, row)| before.get(key).is_some_and(|old| old != *row)).count(),
            before.keys().filter(|key| !after.contains_key(key)).count(),
        ];
        assert_eq!(counts(w).map(|count| usize::try_from(count).unwrap()), expected, "seed {seed}");
        let rows = after
            .iter()
            .map(|((a, b), (word, n))| format!("{a}|{b}|{word}|{n}").replace('\'', "").replace("null", "NULL"));
        assert_eq!(w.dw.rows("select a, b, word, n from t order by a, b"), rows.collect::<Vec<_>>(), "seed {seed}");
    }
}

fn one_tables_warning_never_hides_anothers_failure(w: &World) {
    w.dw.run(
        "create schema s; create table s.a as select 1 id; create table s.b as select 1 id;
         create table a (id int primary key); create table b (id int primary key check (id < 0));
         create function g() returns trigger language plpgsql as $$ begin raise 'x' using errcode = '51001'; end $$;
         create trigger g before insert on a execute function g()",
    );
    w.apply("[[business_error]]\nnumber = 51001\nmessage = 'Harmless'\nseverity = 'warning'");
    w.apply(&(process("p", "") + &step("m", "merge", "source_schema = 's'\ntables = ['*']")));
    assert_contains(error(w), "b_id_check");
}

fn a_number_kept_as_text_is_no_watermark(w: &World) {
    two_tables(w, "seq text");
    w.dw.run("insert into s values (1, '9999')");
    merge(w, "watermark = 'seq'");
    assert_contains(error(w), "10 comes before 9");
}
