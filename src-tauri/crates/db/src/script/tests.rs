use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::*;
use crate::Dialect::{self, Mssql, Postgres, Sqlite};

fn pieces(sql: &str, dialect: Dialect) -> Vec<(&str, u32)> {
    split(sql, dialect).into_iter().map(|statement| (statement.text.trim(), statement.times)).collect()
}

#[test]
fn go_splits_only_when_alone_on_its_line() {
    let sql = "select 1 as go\r\ngo -- first\r\nselect '\ngo\n' /*\nGO\n*/\nGO 3\ngo\ngoto x";
    assert_eq!(
        pieces(sql, Mssql),
        [("select 1 as go", 1), ("-- first\r\nselect '\ngo\n' /*\nGO\n*/", 3), ("goto x", 1)]
    );
}

#[test]
fn a_batchs_effects_are_known_only_without_control_flow() {
    let effects = |sql| batch_effects(&split(sql, Mssql)[0]);
    assert_eq!(
        effects(
            "set nocount on insert t select 1 union all select 2 update t set a = (select 1) select 1 into #x delete t"
        ),
        Some(vec![Effect::Insert, Effect::Update, Effect::CreateAndFill, Effect::Delete])
    );
    assert_eq!(effects("create table t (a int references u on delete cascade) update statistics t"), Some(vec![]));
    assert_eq!(effects("if 1 = 1 delete t"), None);
}

#[test]
fn a_parameter_is_never_found_in_a_string_comment_cast_or_slice() {
    assert!(!mentions_parameter("select ':a', $x$ :a $x$, b::a, c[1:a], d <@a, \":a\" -- :a", Postgres, "a"));
    assert!(mentions_parameter("select 1 where b=:A", Postgres, "a"));
}

fn statements_of(dialect: Dialect) -> impl Strategy<Value = Vec<&'static str>> {
    let mut known = vec!["select ';'", "select 'it''s;\n'", "select \"a;\"\"b\"", "select 1 /* ; */ + -- ;\n 2"];
    known.extend(match dialect {
        Postgres => vec![
            "do $a$ begin; $$;$$ end $a$",
            r"select E'\';', '\'",
            "select a$b$, $1 /* /* ; */ ; */ x",
            "create function f() returns int begin atomic select case when a then 1 end; select 2; end",
            "create rule r as on insert to t do (select 1; select 2)",
        ],
        _ => vec![
            "select [a;b], `c;d` /* /* */ x",
            "create temp trigger g after insert on t begin select case 1 when 1 then 2 end; select 3; end",
        ],
    });
    vec(select(known), 0..6)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn joined_statements_split_back_with_their_lines(
        (dialect, statements) in select(vec![Postgres, Sqlite]).prop_flat_map(|d| (Just(d), statements_of(d))),
        separator in select(vec![";", ";\n", " ; ;\r\n-- ';\n"]),
    ) {
        let script = statements.join(separator);
        let found = split(&script, dialect);
        prop_assert_eq!(found.iter().map(|statement| statement.text).collect::<Vec<_>>(), statements);
        for statement in found {
            let line = script.lines().nth(statement.line as usize - 1).unwrap();
            prop_assert!(line.contains(statement.text.lines().next().unwrap()));
        }
    }

    #[test]
    fn any_text_splits_into_tokens_that_are_slices_of_it(sql in r#"([ \n;'"\[\]$@:#/*\\é😀e1(-]|go|begin|create){0,24}"#) {
        for dialect in [Mssql, Postgres, Sqlite] {
            for statement in split(&sql, dialect) {
                for token in &statement.tokens {
                    prop_assert_eq!(&statement.text[token.start..token.end()], token.text);
                }
            }
        }
    }
}
