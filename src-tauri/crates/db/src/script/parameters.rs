use super::{Statement, Token, TokenKind, tokenize};
use crate::{Dialect, Value};

/// One `:name` or `@name` in a statement, with its value.
pub(crate) struct Placeholder<'a> {
    pub token: Token<'a>,
    pub name: &'a str,
    pub value: &'a Value,
}

fn names(token: &Token<'_>, name: &str) -> bool {
    token.kind == TokenKind::Variable && token.text[1..].eq_ignore_ascii_case(name)
}

pub fn mentions_parameter(sql: &str, dialect: Dialect, name: &str) -> bool {
    tokenize(sql, dialect).any(|token| names(&token, name))
}

pub(crate) fn placeholders<'a>(statement: &Statement<'a>, values: &'a [(String, Value)]) -> Vec<Placeholder<'a>> {
    let bind = |token: &Token<'a>| {
        let (name, value) = values.iter().find(|(name, _)| names(token, name))?;
        Some(Placeholder { token: *token, name, value })
    };
    statement.tokens.iter().filter_map(bind).collect()
}

/// The statement with each placeholder replaced by what `spell` gives for its position.
pub(crate) fn substitute(text: &str, found: &[Placeholder<'_>], mut spell: impl FnMut(usize) -> String) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for (index, placeholder) in found.iter().enumerate() {
        result += &text[copied..placeholder.token.start];
        result += &spell(index);
        copied = placeholder.token.end();
    }
    result + &text[copied..]
}
