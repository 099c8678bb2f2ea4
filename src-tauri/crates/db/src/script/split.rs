use super::{Token, TokenKind, tokenize};
use crate::Dialect;

/// What is sent to the server in one go: a statement, or on SQL Server a batch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement<'a> {
    pub text: &'a str,
    /// The script's line on which `text` starts, from 1.
    pub line: u32,
    /// Never empty. Their offsets count from the start of `text`.
    pub tokens: Vec<Token<'a>>,
    /// More than 1 after `GO 5`.
    pub times: u32,
}

impl Statement<'_> {
    pub fn starts_with(&self, verbs: &[&str]) -> bool {
        self.tokens[0].is_any(verbs)
    }

    pub(crate) fn controls_transaction(&self) -> bool {
        let has = |word| self.tokens.iter().skip(1).take(2).any(|token| token.is(word));
        self.starts_with(&["begin", "start", "commit", "end", "abort", "vacuum"])
            || (self.starts_with(&["rollback"]) && !has("to"))
            || (self.starts_with(&["prepare"]) && has("transaction"))
    }
}

/// Where a piece ends: the first token after it, the first token of the next piece, and how often it runs.
type Boundary = (usize, usize, u32);

pub fn split(sql: &str, dialect: Dialect) -> Vec<Statement<'_>> {
    let tokens: Vec<Token<'_>> = tokenize(sql, dialect).collect();
    let mut statements = Vec::new();
    let (mut first, mut line, mut counted) = (0, 1, 0);
    while first < tokens.len() {
        let (end, next, times) = match dialect {
            Dialect::Mssql => end_of_batch(sql, &tokens, first),
            Dialect::Postgres | Dialect::Sqlite => end_of_statement(&tokens, first, dialect),
        };
        if end > first {
            // SQL Server keeps a batch's comments as part of a procedure's source.
            let (start, stop) = match dialect {
                Dialect::Mssql => (
                    first.checked_sub(1).map_or(0, |go| tokens[go].end()),
                    tokens.get(end).map_or(sql.len(), |go| go.start),
                ),
                Dialect::Postgres | Dialect::Sqlite => (tokens[first].start, tokens[end - 1].end()),
            };
            line += sql[counted..start].bytes().map(|byte| u32::from(byte == b'\n')).sum::<u32>();
            counted = start;
            let own = tokens[first..end].iter().map(|token| Token { start: token.start - start, ..*token });
            statements.push(Statement { text: &sql[start..stop], line, tokens: own.collect(), times });
        }
        first = next;
    }
    statements
}

/// `GO` ends a batch when it stands alone on its line, perhaps with a count.
fn end_of_batch(sql: &str, tokens: &[Token<'_>], first: usize) -> Boundary {
    let starts_line = |index: usize| match (index.checked_sub(1), tokens.get(index)) {
        (Some(before), Some(token)) => sql[tokens[before].end()..token.start].contains(['\n', '\r']),
        _ => true,
    };
    let separator = |index: usize| {
        if !(tokens[index].is("go") && starts_line(index)) {
            None
        } else if starts_line(index + 1) {
            Some((index, index + 1, 1))
        } else {
            let after = tokens[index + 1];
            let times = if after.is(";") { Some(1) } else { after.text.parse().ok().filter(|times| *times > 0) };
            times.filter(|_| starts_line(index + 2)).map(|times| (index, index + 2, times))
        }
    };
    (first..tokens.len()).find_map(separator).unwrap_or((tokens.len(), tokens.len(), 1))
}

/// A semicolon ends a statement, except inside parentheses, a SQLite trigger or PostgreSQL's `BEGIN ATOMIC`.
fn end_of_statement(tokens: &[Token<'_>], first: usize, dialect: Dialect) -> Boundary {
    let rest = &tokens[first..];
    let is_trigger = dialect == Dialect::Sqlite && rest.iter().take(3).skip(1).any(|token| token.is("trigger"));
    let (mut depth, mut in_body) = (0, false);
    for (index, token) in rest.iter().enumerate().filter(|(_, token)| token.kind != TokenKind::Quoted) {
        let follows = |words: &[&str]| index > 0 && rest[index - 1].is_any(words);
        if token.is("(") {
            depth += 1;
        } else if token.is(")") {
            depth -= 1;
        } else if rest[0].is("create")
            && ((is_trigger && token.is("begin")) || (token.is("atomic") && follows(&["begin"])))
        {
            in_body = true;
        } else if token.is("end") && follows(&[";", "atomic"]) {
            in_body = false;
        } else if token.is(";") && depth <= 0 && !in_body {
            return (first + index, first + index + 1, 1);
        }
    }
    (tokens.len(), tokens.len(), 1)
}
