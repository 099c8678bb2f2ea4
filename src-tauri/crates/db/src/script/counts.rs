//! The drivers give a number for each statement but not its verb, so that is read from the text.

use serde::{Deserialize, Serialize};
use specta::Type;

use super::{Statement, Token};

/// `None` is a count that nobody knows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct RowCounts {
    #[specta(type = Option<i32>)]
    pub read: Option<i64>,
    #[specta(type = Option<i32>)]
    pub inserted: Option<i64>,
    #[specta(type = Option<i32>)]
    pub updated: Option<i64>,
    #[specta(type = Option<i32>)]
    pub deleted: Option<i64>,
    #[specta(type = Option<i32>)]
    pub rejected: Option<i64>,
}

impl RowCounts {
    /// For a total over files or tables, where what one of them did not count did not happen.
    pub fn add(&mut self, part: Self) {
        let sum = |total: Option<i64>, part: Option<i64>| Some(total.unwrap_or(0) + part.unwrap_or(0));
        *self = Self {
            read: sum(self.read, part.read),
            inserted: sum(self.inserted, part.inserted),
            updated: sum(self.updated, part.updated),
            deleted: sum(self.deleted, part.deleted),
            rejected: sum(self.rejected, part.rejected),
        };
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ScriptOutcome {
    pub rows: RowCounts,
    /// The server's total, when it cannot be told apart into inserts, updates and deletes.
    pub rows_affected: Option<i64>,
    /// It can have left no setting or temporary table behind, so another step may use the connection.
    pub only_changed_rows: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Insert,
    Update,
    Delete,
    Read,
    /// `CREATE TABLE AS` and `SELECT INTO`.
    CreateAndFill,
    /// It may change rows in any way.
    Mixed,
    NoRows,
}

fn outermost<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut depth = 0;
    let mut is_outside = |token: &Token<'_>| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0
    };
    tokens.iter().filter(|token| is_outside(token)).copied().collect()
}

/// For one PostgreSQL or SQLite statement.
pub(crate) fn statement_effect(statement: &Statement<'_>) -> Effect {
    const CHANGES: &[&str] = &["insert", "update", "delete", "merge"];
    let outer = outermost(&statement.tokens);
    let has = |word| outer.iter().any(|token| token.is(word));
    let has_pair =
        |first, second: &[&str]| statement.tokens.windows(2).any(|two| two[0].is(first) && two[1].is_any(second));
    let mut verb = statement.tokens[0];
    if verb.is("with") {
        let main = outer.iter().find(|token| token.is_any(CHANGES) || token.is_any(&["select", "values"]));
        match main.filter(|_| !has_pair("(", CHANGES)) {
            Some(main) => verb = *main,
            None => return Effect::Mixed,
        }
    }
    match verb.text.to_ascii_lowercase().as_str() {
        "insert" if has_pair("do", &["update"]) || has_pair("insert", &["or"]) && has_pair("or", &["replace"]) => {
            Effect::Mixed
        }
        "insert" => Effect::Insert,
        "update" => Effect::Update,
        "delete" => Effect::Delete,
        "select" if has("into") => Effect::CreateAndFill,
        "select" | "values" | "table" | "(" => Effect::Read,
        "create" if outer.iter().take(3).any(|token| token.is("table")) && has("as") => Effect::CreateAndFill,
        "merge" | "replace" | "call" | "do" | "truncate" | "copy" | "execute" => Effect::Mixed,
        _ => Effect::NoRows,
    }
}

/// The statements of a T-SQL batch that report a count, in order. `None` when only running it would tell.
pub(crate) fn batch_effects(batch: &Statement<'_>) -> Option<Vec<Effect>> {
    const UNPREDICTABLE: &[&str] = &["exec", "execute", "merge", "if", "while", "goto", "truncate", "bulk", "catch"];
    let outer = outermost(&batch.tokens);
    let mut effects = Vec::new();
    let mut insert_needs_rows = false;
    for (index, token) in outer.iter().enumerate() {
        let follows = |words: &[&str]| index > 0 && outer[index - 1].is_any(words);
        let is_clause = follows(&["for", "grant", "deny", "revoke", ","])
            || (follows(&["on"]) && outer.get(index + 1).is_some_and(|next| next.is_any(&["cascade", "set", "no"])));
        if token.is_any(UNPREDICTABLE) {
            return None;
        } else if is_clause || follows(&["union", "all", "except", "intersect"]) {
            continue;
        } else if token.is("insert") {
            effects.push(Effect::Insert);
            insert_needs_rows = true;
        } else if token.is_any(&["values", "select"]) && insert_needs_rows {
            insert_needs_rows = false;
        } else if token.is("select") {
            effects.push(Effect::Read);
        } else if token.is("into") && effects.pop_if(|last| *last == Effect::Read).is_some() {
            effects.push(Effect::CreateAndFill);
        } else if token.is("update") && !outer.get(index + 1).is_some_and(|next| next.is("statistics")) {
            effects.push(Effect::Update);
        } else if token.is("delete") {
            effects.push(Effect::Delete);
        }
    }
    Some(effects)
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    read: Option<i64>,
    /// Inserted, updated, deleted, and changed in an unknown way.
    changed: [i64; 4],
    saw_change: bool,
    saw_mixed: bool,
    saw_other: bool,
}

impl Tally {
    pub fn add(&mut self, effect: Effect, rows: u64) {
        self.saw_other |= !matches!(effect, Effect::Insert | Effect::Update | Effect::Delete);
        let slot = match effect {
            Effect::Insert | Effect::CreateAndFill => 0,
            Effect::Update => 1,
            Effect::Delete => 2,
            Effect::Mixed => 3,
            Effect::Read | Effect::NoRows => return,
        };
        self.changed[slot] += rows.cast_signed();
        self.saw_change = true;
        self.saw_mixed |= effect == Effect::Mixed;
    }

    pub fn returned(&mut self, rows: u64) {
        *self.read.get_or_insert(0) += rows.cast_signed();
    }

    pub fn finish(self) -> ScriptOutcome {
        let known = |slot: usize| (self.saw_change && !self.saw_mixed).then_some(self.changed[slot]);
        ScriptOutcome {
            rows: RowCounts {
                read: self.read,
                inserted: known(0),
                updated: known(1),
                deleted: known(2),
                rejected: Some(0),
            },
            rows_affected: Some(self.changed.iter().sum()).filter(|total| self.saw_mixed && *total > 0),
            only_changed_rows: !self.saw_other,
        }
    }
}
