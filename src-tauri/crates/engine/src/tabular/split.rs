//! Divides text into fields. The csv crate cannot tell `""` from nothing, nor use bcp's longer separators.

use memchr::{memchr, memchr2, memchr3};

use super::{FieldKind, MOST_FIELDS, Record, record::Span};

const TEXT_AFTER_QUOTE: &str = "Text follows a closing quote. A quote inside quotes is written twice; \
                                if this file does not quote its fields, set `quote = \"\"`";

pub(super) struct Splitter<'a> {
    separator: &'a [u8],
    row_separator: Option<&'a [u8]>,
    quote: Option<u8>,
    /// The bytes at which a field may end.
    stops: [u8; 3],
    spans: Vec<Span>,
    rewritten: String,
    fault: Option<&'static str>,
    may_hold_breaks: bool,
}

pub(super) enum Split {
    /// A row of this many bytes, with its row separator.
    Row(usize),
    /// The text ends before the row does.
    Incomplete,
    UnclosedQuote,
    TooManyFields,
}

struct FieldEnd {
    at: usize,
    next: usize,
    ends_row: bool,
}

impl<'a> Splitter<'a> {
    /// Neither separator may be empty.
    pub fn new(separator: &'a str, row_separator: Option<&'a str>, quote: Option<u8>) -> Self {
        let (separator, row_separator) = (separator.as_bytes(), row_separator.map(str::as_bytes));
        let [first, second] = row_separator.map_or([b'\n', b'\r'], |bytes| [bytes[0]; 2]);
        Self {
            separator,
            row_separator,
            quote,
            stops: [separator[0], first, second],
            spans: Vec::new(),
            rewritten: String::new(),
            fault: None,
            may_hold_breaks: false,
        }
    }

    /// Reads the row at the start of `text`. `is_all` says that no more text will follow.
    pub fn split(&mut self, text: &str, is_all: bool) -> Split {
        self.spans.clear();
        self.rewritten.clear();
        self.fault = None;
        self.may_hold_breaks = self.row_separator.is_some();
        let (bytes, mut start) = (text.as_bytes(), 0);
        while self.spans.len() < MOST_FIELDS {
            let quoted = match self.opening_quote(bytes, start) {
                Some(opening) => match self.quoted(text, opening) {
                    None if is_all => return Split::UnclosedQuote,
                    None => return Split::Incomplete,
                    found => found,
                },
                None => None,
            };
            let rest = quoted.map_or(start, |(_, after)| after);
            let Some(end) = self.field_end(bytes, rest, is_all) else { return Split::Incomplete };
            let bare = Span { start, end: end.at, ..Span::EMPTY };
            self.spans.push(match quoted {
                Some((span, _)) if bytes[rest..end.at].iter().all(|byte| *byte == b' ') => span,
                Some(_) => {
                    self.fault = Some(TEXT_AFTER_QUOTE);
                    bare
                }
                // This is how bcp tells the empty string from NULL.
                None if end.at == start + 1 && bytes[start] == 0 => Span { kind: FieldKind::Quoted, ..Span::EMPTY },
                None => bare,
            });
            if end.ends_row {
                return Split::Row(end.next);
            }
            start = end.next;
        }
        Split::TooManyFields
    }

    /// The row that `split` has just read, whose text is `raw`.
    pub fn record<'r>(&'r self, raw: &'r str, line: u64) -> Record<'r> {
        Record { line, fault: self.fault, raw, rewritten: &self.rewritten, spans: &self.spans }
    }

    /// How many lines that row takes.
    pub fn lines(&self, raw: &str) -> u64 {
        if self.may_hold_breaks { line_breaks(raw).max(1) } else { 1 }
    }

    /// People type a space after the separator.
    #[inline]
    fn opening_quote(&self, bytes: &[u8], mut at: usize) -> Option<usize> {
        while bytes.get(at) == Some(&b' ') && !self.stops.contains(&b' ') {
            at += 1;
        }
        (*bytes.get(at)? == self.quote?).then_some(at)
    }

    /// The field inside the quotes, and where they end.
    fn quoted(&mut self, text: &str, opening: usize) -> Option<(Span, usize)> {
        let (bytes, start, first_rewritten) = (text.as_bytes(), opening + 1, self.rewritten.len());
        let (quote, mut piece) = (bytes[opening], start);
        let closing = loop {
            let found = piece + memchr(quote, &bytes[piece..])?;
            if bytes.get(found + 1) != Some(&quote) {
                break found;
            }
            self.rewritten.push_str(&text[piece..=found]);
            piece = found + 2;
        };
        self.may_hold_breaks |= memchr2(b'\n', b'\r', &bytes[start..closing]).is_some();
        let mut span = Span { start, end: closing, kind: FieldKind::Quoted, is_rewritten: false };
        if piece > start {
            self.rewritten.push_str(&text[piece..closing]);
            span = Span { start: first_rewritten, end: self.rewritten.len(), is_rewritten: true, ..span };
        }
        Some((span, closing + 1))
    }

    /// `None` when only more text can tell.
    #[inline]
    fn field_end(&self, bytes: &[u8], mut at: usize, is_all: bool) -> Option<FieldEnd> {
        let longest = self.separator.len().max(self.row_separator.map_or(2, <[u8]>::len));
        loop {
            let Some(offset) = memchr3(self.stops[0], self.stops[1], self.stops[2], &bytes[at..]) else {
                return is_all.then_some(FieldEnd { at: bytes.len(), next: bytes.len(), ends_row: true });
            };
            at += offset;
            let rest = &bytes[at..];
            if rest.len() < longest && !is_all {
                return None;
            }
            let row_end = match (self.row_separator, rest) {
                (Some(separator), _) if rest.starts_with(separator) => separator.len(),
                (None, [b'\r', b'\n', ..]) => 2,
                (None, [b'\r' | b'\n', ..]) => 1,
                _ => 0,
            };
            let is_separator = match self.separator {
                [only] => rest[0] == *only,
                several => rest.starts_with(several),
            };
            // One separator may begin with the other, as in `|` and `|\n`; the longer one is meant.
            if is_separator && self.separator.len() > row_end {
                return Some(FieldEnd { at, next: at + self.separator.len(), ends_row: false });
            }
            if row_end > 0 {
                return Some(FieldEnd { at, next: at + row_end, ends_row: true });
            }
            at += 1;
        }
    }
}

pub(super) fn line_breaks(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let is_break = |at: &usize| bytes[*at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(is_break).count() as u64
}
