//! The names in users' SQL. It is read word by word, not parsed, so whatever is doubtful is left out.

use std::collections::HashSet;

use dpf_db::{
    Dialect, ObjectName,
    script::{Token, TokenKind, tokenize},
};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Mention {
    /// As the script writes it, with its quotes.
    Table(String),
    Procedure(String),
}

const CREATED: &[&str] = &["table", "view", "procedure", "proc", "function", "synonym"];
/// What may stand between CREATE or ALTER and the kind of object.
const MODIFIERS: &[&str] = &[
    "or",
    "replace",
    "alter",
    "temp",
    "temporary",
    "unlogged",
    "virtual",
    "materialized",
    "foreign",
    "global",
    "local",
];
const BEFORE_INSERTED: &[&str] = &["insert", "merge", "replace", "ignore", "abort", "fail", "rollback"];
/// After these, names mean something else, or are used only where they exist.
const OPAQUE: &[&str] = &["use", "attach", "search_path", "if", "try", "trigger", "procedure", "proc", "function"];
/// Their FROM is not followed by a table.
const NOT_QUERIES: &[&str] = &["fetch", "revoke", "copy", "restore", "import", "login", "external"];
const NOT_NAMES: &[&str] = &["only", "lateral", "top", "or", "set", "select", "as", "rows", "inserted", "deleted"];
const BUILT_IN: &[&str] = &["sys", "sp_", "xp_", "pg_", "sqlite_", "pragma_", "information_schema.", "dpf_"];

/// The last part of a name, in lower case.
pub(super) fn bare(name: &str) -> String {
    ObjectName::parse(name).map_or_else(|_| name.to_lowercase(), |object| object.name.to_lowercase())
}

/// The name that starts these tokens, and how many of them it takes.
fn name_at(tokens: &[Token<'_>]) -> Option<(String, usize)> {
    let is_part = |token: &Token<'_>| match token.kind {
        TokenKind::Word => true,
        TokenKind::Quoted => token.text.starts_with(['"', '[']),
        _ => false,
    };
    let mut length = usize::from(is_part(tokens.first()?));
    while length > 0 && tokens.get(length).is_some_and(|token| token.is(".")) {
        length += if tokens.get(length + 1).is_some_and(is_part) { 2 } else { 1 };
    }
    (length > 0).then(|| (tokens[..length].iter().map(|token| token.text).collect(), length))
}

/// The bare names of what it creates, alters or renames, also inside strings and function bodies.
pub(super) fn made(sql: &str, dialect: Dialect) -> Vec<String> {
    const DEEPEST: usize = 3;
    let (mut names, mut pending) = (Vec::new(), vec![(sql, 0)]);
    while let Some((sql, depth)) = pending.pop() {
        let tokens: Vec<Token<'_>> = tokenize(sql, dialect).collect();
        for (index, token) in tokens.iter().enumerate() {
            let before = || tokens[..index].iter().rev();
            let follows = |words: &[&str]| before().next().is_some_and(|word| word.is_any(words));
            let names_it = if token.is_any(CREATED) {
                before()
                    .take(4)
                    .find(|word| !word.is_any(MODIFIERS) || word.is("alter"))
                    .is_some_and(|word| word.is_any(&["create", "alter"]))
            } else {
                (token.is("into") && !follows(BEFORE_INSERTED)) || (token.is("to") && follows(&["rename"]))
            };
            if names_it {
                let rest = &tokens[index + 1..];
                let skipped =
                    rest.iter().take_while(|word| word.is_any(&["if", "not", "exists", "temp", "table"])).count();
                names.extend(name_at(&rest[skipped..]).map(|(name, _)| bare(&name)));
            } else if token.is("sp_rename") {
                let texts = tokens[index..].iter().take(12).filter(|word| word.text.ends_with('\''));
                names.extend(texts.take(2).map(|text| bare(unquoted(text.text))));
            } else if token.kind == TokenKind::Quoted && token.text.ends_with(['\'', '$']) && depth < DEEPEST {
                pending.push((unquoted(token.text), depth + 1));
            }
        }
    }
    names
}

/// What is between the quotes of `'text'`, `N'text'` or `$tag$text$tag$`.
fn unquoted(text: &str) -> &str {
    let inside = match text.strip_prefix('$') {
        Some(rest) => rest.split_once('$').and_then(|(tag, body)| body.strip_suffix(&format!("${tag}$"))),
        None => text.split_once('\'').and_then(|(_, body)| body.strip_suffix('\'')),
    };
    inside.unwrap_or_default()
}

/// The tables and procedures that it cannot run without.
pub(super) fn mentions(sql: &str, dialect: Dialect) -> Vec<Mention> {
    let tokens: Vec<Token<'_>> = tokenize(sql, dialect).collect();
    let is_at = |index: usize, words: &[&str]| tokens.get(index).is_some_and(|token| token.is_any(words));
    let is_ddl_guard = |index: usize| index > 0 && is_at(index - 1, &["table", "view", "index", "schema", "column"]);
    if (0..tokens.len()).any(|index| is_at(index, OPAQUE) && !(is_at(index, &["if"]) && is_ddl_guard(index))) {
        return Vec::new();
    }
    let has_other_from = tokens.iter().any(|token| token.is_any(NOT_QUERIES));
    let (mut found, mut own_names) = (Vec::new(), HashSet::new());
    // For each open bracket: where it opened, and whether it holds a query, as `extract(day from x)` does not.
    let mut brackets: Vec<(usize, bool)> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let follows = |words: &[&str]| index > 0 && is_at(index - 1, words);
        let starts_body = |at: usize| is_at(at, &["as"]) && is_at(at + 1, &["(", "materialized", "not"]);
        if token.is("(") {
            brackets.push((index, is_at(index + 1, &["select", "with", "delete", "update", "insert"])));
        } else if token.is(")") {
            // A common table expression with a list of columns.
            let opened =
                brackets.pop().and_then(|(opened, _)| opened.checked_sub(1)).filter(|_| starts_body(index + 1));
            own_names.extend(opened.map(|name| bare(tokens[name].text)));
        } else if starts_body(index + 1) {
            own_names.insert(bare(token.text));
        }

        let reads = token.is("join")
            || (token.is("from")
                && !has_other_from
                && !follows(&["distinct", "system_time"])
                && brackets.last().is_none_or(|last| last.1));
        let inserts = (token.is("into") && follows(BEFORE_INSERTED)) || (token.is("table") && follows(&["truncate"]));
        let updates = token.is("update");
        let calls = if dialect == Dialect::Mssql { token.is_any(&["exec", "execute"]) } else { token.is("call") };
        if !(reads || inserts || updates || calls) {
            continue;
        }
        let Some((name, length)) = name_at(&tokens[index + 1..]) else { continue };
        let next = index + 1 + length;
        let is_keyword = is_at(index + 1, NOT_NAMES);
        let is_built_in =
            BUILT_IN.iter().any(|start| name.to_lowercase().trim_start_matches(['[', '"']).starts_with(start));
        if is_keyword || is_built_in || name.contains('#') || ObjectName::parse(&name).is_err() {
            continue;
        }
        // In T-SQL, UPDATE may name an alias that a FROM declares.
        let is_alias = || {
            dialect == Dialect::Mssql
                && tokens[next..].iter().take_while(|word| !word.is(";")).any(|word| word.is("from"))
        };
        if calls && (dialect == Dialect::Mssql && !is_at(next, &["on", "to"]) || is_at(next, &["("])) {
            found.push(Mention::Procedure(name));
        } else if inserts
            || (reads && !is_at(next, &["(", "from"]))
            || (updates && is_at(next, &["set"]) && !is_alias())
        {
            found.push(Mention::Table(name));
        }
    }
    let mut seen = HashSet::new();
    found.retain(|mention| {
        !matches!(mention, Mention::Table(name) if own_names.contains(&bare(name))) && seen.insert(mention.clone())
    });
    found
}

/// Every whole number that could be a business error's.
pub(crate) fn numbers(text: &str) -> impl Iterator<Item = i32> {
    text.split(|c: char| !c.is_ascii_digit())
        .filter(|digits| digits.len() >= 5)
        .filter_map(|digits| digits.parse().ok())
}

#[cfg(test)]
mod tests {
    use dpf_db::Dialect::{Mssql, Postgres, Sqlite};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn only_what_must_exist_is_mentioned() {
        for (dialect, sql, expected) in [
            (Sqlite, "insert or ignore into a (x) select x from b join \"c d\" on 1 -- from e", "a b \"c d\""),
            (
                Sqlite,
                "with recursive n (i) as (select 1), m as (select 2) select * from n join m join json_each(x)",
                "",
            ),
            (Sqlite, "drop table if exists a; update b set x = 'from c'; select 1 from sqlite_master", "b"),
            (
                Postgres,
                "select extract(day from d), x is distinct from y from s.a where x in (select x from b)",
                "s.a b",
            ),
            (
                Postgres,
                "insert into a values (1) on conflict (x) do update set x = 2; call p(); truncate table b",
                "a p() b",
            ),
            (
                Mssql,
                "update t set x = 1 from dbo.[a] t; delete from t from #b t join other.dbo.c c on 1 = 1",
                "dbo.[a]",
            ),
            (Mssql, "exec dbo.p @x = 1; exec sp_who; exec (@sql); insert into @t select 1 from other..c", "dbo.p()"),
            (Mssql, "if object_id('a') is not null delete from a", ""),
        ] {
            let spell = |mention| match mention {
                Mention::Table(name) => name,
                Mention::Procedure(name) => name + "()",
            };
            assert_eq!(mentions(sql, dialect).into_iter().map(spell).collect::<Vec<_>>().join(" "), expected, "{sql}");
        }
    }

    #[test]
    fn what_is_made_is_found_in_strings_too() {
        let sql =
            "create temp table if not exists s.A (x int); select 1 into b; insert into no values (1); drop table no;
                   alter table c rename to d; do $x$ begin execute 'create or replace view e as select 1'; end $x$";
        assert_eq!(made(sql, Postgres), ["a", "b", "c", "d", "e"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(10), ..ProptestConfig::default() })]

        #[test]
        fn a_name_is_always_a_part_of_the_script(sql in r#"(from |into |create table |exec | as |[aé.()'"\[\]$; ]){0,24}"#) {
            for dialect in [Sqlite, Postgres, Mssql] {
                made(&sql, dialect);
                for Mention::Table(name) | Mention::Procedure(name) in mentions(&sql, dialect) {
                    prop_assert!(sql.replace(' ', "").contains(&name.replace(' ', "")));
                }
            }
        }
    }
}
