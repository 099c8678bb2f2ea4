use crate::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword, bare name or run of digits.
    Word,
    /// A string or a quoted name, with its quotes.
    Quoted,
    /// `@name` or `:name`.
    Variable,
    Symbol,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is this keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }
}

/// Comments and white space are passed over. What is left unclosed runs to the end, for the server to refuse.
pub fn tokenize(sql: &str, dialect: Dialect) -> impl Iterator<Item = Token<'_>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        while position < sql.len() {
            let start = position;
            let previous = start.checked_sub(1).map_or(b' ', |index| sql.as_bytes()[index]);
            let (kind, length) = scan(&sql[start..], previous, dialect);
            position += length;
            if let Some(kind) = kind {
                return Some(Token { kind, text: &sql[start..position], start });
            }
        }
        None
    })
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

fn scan(rest: &str, previous: u8, dialect: Dialect) -> (Option<TokenKind>, usize) {
    let bytes = rest.as_bytes();
    let word_from = |from: usize| from + bytes[from..].iter().take_while(|byte| is_word_byte(**byte)).count();
    let is_postgres = dialect == Dialect::Postgres;
    let quoted = |length| (Some(TokenKind::Quoted), length);
    match bytes {
        [byte, ..] if byte.is_ascii_whitespace() => (None, 1),
        [0xEF, 0xBB, 0xBF, ..] => (None, 3),
        [b'-', b'-', ..] => (None, rest.find(|c| c == '\n' || (c == '\r' && is_postgres)).unwrap_or(rest.len())),
        [b'/', b'*', ..] => match block_comment(bytes, dialect != Dialect::Sqlite) {
            Some(length) => (None, length),
            // Passed over as a comment, it would take the rest of the script with it, unnoticed.
            None => quoted(rest.len()),
        },
        [b'e' | b'E', b'\'', ..] if is_postgres => quoted(1 + until_quote(&bytes[1..], b'\'', true)),
        [quote @ (b'\'' | b'"'), ..] => quoted(until_quote(bytes, *quote, false)),
        [b'`', ..] if dialect == Dialect::Sqlite => quoted(until_quote(bytes, b'`', false)),
        [b'[', ..] if !is_postgres => quoted(until_quote(bytes, b']', false)),
        [b'$', ..] if is_postgres => dollar_quoted(rest).map_or((Some(TokenKind::Word), word_from(1)), quoted),
        [b':', b':', ..] | [b'<', b'@', ..] => (Some(TokenKind::Symbol), 2),
        [b'@', b'@', ..] => (Some(TokenKind::Word), word_from(2)),
        // A colon right after a name is a label or an array slice.
        [mark @ (b'@' | b':'), first, ..]
            if is_word_byte(*first) && (*mark == b'@' || !(first.is_ascii_digit() || is_word_byte(previous))) =>
        {
            (Some(TokenKind::Variable), word_from(1))
        }
        [b'#', ..] if dialect == Dialect::Mssql => (Some(TokenKind::Word), word_from(1)),
        [byte, ..] if is_word_byte(*byte) => (Some(TokenKind::Word), word_from(0)),
        _ => (Some(TokenKind::Symbol), 1),
    }
}

fn until_quote(bytes: &[u8], close: u8, backslash_escapes: bool) -> usize {
    let mut index = 1;
    while let Some(&byte) = bytes.get(index) {
        if (byte == close && bytes.get(index + 1) == Some(&close)) || (byte == b'\\' && backslash_escapes) {
            index += 1;
        } else if byte == close {
            return index + 1;
        }
        index += 1;
    }
    bytes.len()
}

fn block_comment(bytes: &[u8], nests: bool) -> Option<usize> {
    let (mut index, mut depth) = (2, 1);
    while depth > 0 && index < bytes.len() {
        match bytes[index..] {
            [b'*', b'/', ..] => (index, depth) = (index + 2, depth - 1),
            [b'/', b'*', ..] if nests => (index, depth) = (index + 2, depth + 1),
            _ => index += 1,
        }
    }
    (depth == 0).then_some(index)
}

fn dollar_quoted(rest: &str) -> Option<usize> {
    let name = rest.bytes().skip(1).take_while(|byte| is_word_byte(*byte) && *byte != b'$').count();
    let tag = rest.get(..name + 2).filter(|tag| tag.ends_with('$') && !tag.as_bytes()[1].is_ascii_digit())?;
    Some(rest[tag.len()..].find(tag).map_or(rest.len(), |body| body + 2 * tag.len()))
}
