/// What the file itself says about a field, beyond its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    /// Unquoted text, or a text cell. Only this kind can stand for NULL.
    Bare,
    Quoted,
    /// A number cell, written with a point and no grouping.
    Number,
    /// A date or time cell, written as in ISO 8601.
    Moment,
    /// A cell that shows an error such as `#N/A`, or a formula that was never calculated.
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Field<'a> {
    pub text: &'a str,
    pub kind: FieldKind,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
    pub kind: FieldKind,
    /// Its text differs from the file's, and is in `Record::rewritten`.
    pub is_rewritten: bool,
}

impl Span {
    pub const EMPTY: Self = Self { start: 0, end: 0, kind: FieldKind::Bare, is_rewritten: false };
}

/// One row, borrowed from the reader's buffers.
#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    /// The line on which it starts, or its row in the sheet. From 1.
    pub line: u64,
    /// What is wrong with its quotes.
    pub fault: Option<&'static str>,
    pub(super) raw: &'a str,
    pub(super) rewritten: &'a str,
    pub(super) spans: &'a [Span],
}

impl<'a> Record<'a> {
    /// A sheet's row ends at its last cell with a value.
    pub fn width(&self) -> usize {
        self.spans.len()
    }

    /// Past the row's end, an empty field.
    #[inline]
    pub fn field(&self, index: usize) -> Field<'a> {
        let span = self.spans.get(index).unwrap_or(&Span::EMPTY);
        let text = if span.is_rewritten { self.rewritten } else { self.raw };
        Field { text: &text[span.start..span.end], kind: span.kind }
    }

    pub fn fields(&self) -> impl Iterator<Item = Field<'a>> {
        (0..self.width()).map(|index| self.field(index))
    }

    /// Spreadsheets write an empty row as separators alone. A lone `""` is a value.
    pub(super) fn is_blank(&self) -> bool {
        const DOS_END_OF_FILE: u8 = 0x1A;
        self.fields().all(|field| match field.kind {
            FieldKind::Quoted => field.text.is_empty() && self.width() > 1,
            _ => field.text.bytes().all(|byte| byte.is_ascii_whitespace() || byte == DOS_END_OF_FILE),
        })
    }
}
