//! Reads one column's fields as its type. Where a value has two readings, the column's other values decide.

use chrono::format::{Item, StrftimeItems};
use dpf_db::bulk::{Batch, BulkColumn, ColumnType, Digits, Misfit};
use dpf_model::steps::FileStep;

use super::notation::{self, CURRENCIES, Reading};
use crate::tabular::{Field, FieldKind};

pub(super) enum Fault {
    Value(Misfit),
    /// It has two readings, and nothing so far has proved one.
    Ambiguous,
    /// It has only the reading that an earlier value ruled out.
    Contradicts(Reading, u64),
}

impl From<Misfit> for Fault {
    fn from(misfit: Misfit) -> Self {
        Self::Value(misfit)
    }
}

fn refuse(cause: impl Into<String>) -> Result<(), Fault> {
    Err(Misfit(cause.into()).into())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    /// The column's values have only one reading.
    Needless,
    /// This reading or the other one.
    Open(Reading),
    /// By the value on this line.
    Proved(Reading, u64),
    /// By a setting, the separator or the table.
    Given(Reading),
}

pub(super) struct ColumnReader {
    pub column: BulkColumn,
    pub choice: Choice,
    null: Option<String>,
    date_format: Option<Vec<Item<'static>>>,
    /// Under a format such as %Y-%d-%m, what looks like an ISO date is none.
    takes_iso: bool,
    currency: Option<char>,
    scratch: [String; 2],
}

impl ColumnReader {
    pub fn new(column: BulkColumn, settings: &FileStep, separator: &str) -> Self {
        let format = settings.date_format.as_deref();
        let choice = match settings.decimal.as_deref() {
            _ if column.kind.has_date() && format.is_none() => Choice::Open(Reading::DayFirst),
            _ if !column.kind.is_number() => Choice::Needless,
            Some(",") => Choice::Given(Reading::Comma),
            None if separator != "," => Choice::Open(Reading::Point),
            _ => Choice::Given(Reading::Point),
        };
        Self {
            column,
            choice,
            null: settings.null.clone(),
            date_format: format.and_then(|format| StrftimeItems::new(format).parse_to_owned().ok()),
            takes_iso: format.is_none_or(|format| !format.starts_with("%Y-") || format.starts_with("%Y-%m")),
            currency: None,
            scratch: Default::default(),
        }
    }

    /// Learns from a value without loading it.
    pub fn observe(&mut self, field: Field<'_>, line: u64) {
        if let (Choice::Open(reading), FieldKind::Bare | FieldKind::Quoted) = (self.choice, field.kind)
            && let Some(proved) = reading.proved_by(field.text.trim(), &mut self.scratch[0])
        {
            self.choice = Choice::Proved(proved, line);
        }
    }

    #[inline]
    pub fn push(&mut self, field: Field<'_>, line: u64, batch: &mut Batch) -> Result<(), Fault> {
        let (Field { text, kind }, column) = (field, &self.column);
        match kind {
            FieldKind::Bare if text.is_empty() || self.null.as_deref() == Some(text) => {
                return Ok(batch.push_null(column)?);
            }
            FieldKind::Bare | FieldKind::Quoted => {}
            _ => return self.push_cell(field, line, batch),
        }
        // Most values are already in their plain form.
        let is_plain = match (column.kind, self.choice) {
            (ColumnType::Text { .. } | ColumnType::Other, _) => return Ok(batch.push_text(column, text)?),
            (
                ColumnType::Decimal { .. } | ColumnType::Float { .. },
                Choice::Given(Reading::Point) | Choice::Proved(Reading::Point, _),
            ) => true,
            (kind, _) if kind.is_number() => text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'),
            (kind, _) => self.takes_iso || !kind.has_date(),
        };
        if is_plain && !text.is_empty() && batch.push_text(column, text).is_ok() {
            return Ok(());
        }
        self.push_written(text.trim(), line, batch)
    }

    /// A workbook's cell that is not text.
    fn push_cell(&mut self, Field { text, kind }: Field<'_>, line: u64, batch: &mut Batch) -> Result<(), Fault> {
        let column = &self.column;
        match kind {
            FieldKind::Error if self.null.as_deref() == Some(text) => Ok(batch.push_null(column)?),
            FieldKind::Error => refuse("is in the cell instead of a value"),
            FieldKind::Moment if column.kind.is_number() => refuse("is a date or time cell, not a number"),
            FieldKind::Number if column.kind.has_date() && text.len() < 8 => {
                refuse("is a number cell. Format it as a date")
            }
            FieldKind::Number if column.kind.has_date() => self.push_written(text, line, batch),
            // Excel shows 15 digits. Those beyond them in 0.1 + 0.2 are noise.
            FieldKind::Number if column.kind.is_number() && text.contains('.') => {
                let shown = || format!("{:.14e}", text.parse().unwrap_or(f64::NAN));
                Ok(batch.push_text(column, text).or_else(|_| batch.push_text(column, &shown()))?)
            }
            _ => Ok(batch.push_text(column, text)?),
        }
    }

    fn push_written(&mut self, text: &str, line: u64, batch: &mut Batch) -> Result<(), Fault> {
        // A column that is not text has no empty string, and programs that quote everything write NULL as "".
        if text.is_empty() || self.null.as_deref() == Some(text) {
            return Ok(batch.push_null(&self.column)?);
        }
        if !self.respell(text, line)? {
            return self.push_unreadable(text, batch);
        }
        let plain = &self.scratch[0];
        if let Some(symbol) = text.chars().find(|c| CURRENCIES.contains(c))
            && *self.currency.get_or_insert(symbol) != symbol
        {
            return refuse("is in another currency than the values before it");
        }
        // Excel saves 123456789012 as 1.23457E+11.
        if matches!(self.column.kind, ColumnType::Int { .. } | ColumnType::Decimal { scale: 0, .. })
            && Digits::parse(plain).is_some_and(|digits| digits.exponent >= 11 && plain.len() < 15)
        {
            return refuse("has lost its last digits, as happens when a spreadsheet saves a long number");
        }
        Ok(batch.push_text(&self.column, plain)?)
    }

    /// Leaves the plain form in the first scratch buffer. False when it has no reading at all.
    fn respell(&mut self, text: &str, line: u64) -> Result<bool, Fault> {
        let [plain, other] = &mut self.scratch;
        match self.choice {
            Choice::Needless => Ok(match &self.date_format {
                Some(format) if self.column.kind.has_date() => notation::formatted_date(text, format, plain).is_some(),
                _ => {
                    plain.clear();
                    matches!(self.column.kind, ColumnType::Time { .. }) && notation::time(text, plain).is_some()
                }
            }),
            Choice::Given(reading) | Choice::Proved(reading, _) if reading.respell(text, plain) => Ok(true),
            Choice::Given(reading) | Choice::Proved(reading, _) if !reading.other().respell(text, other) => Ok(false),
            Choice::Proved(reading, earlier) => Err(Fault::Contradicts(reading, earlier)),
            Choice::Given(reading) => {
                let (own, mark) = (reading.words(), if reading == Reading::Point { ',' } else { '.' });
                Err(Misfit(format!(
                    "is not a number with {own}. If the file has {}, set `decimal = \"{mark}\"`",
                    reading.other().words()
                ))
                .into())
            }
            Choice::Open(reading) => match (reading.respell(text, plain), reading.other().respell(text, other)) {
                (false, false) => Ok(false),
                (true, true) if plain == other => Ok(true),
                (true, true) => Err(Fault::Ambiguous),
                (is_first, _) => {
                    self.choice = Choice::Proved(if is_first { reading } else { reading.other() }, line);
                    self.respell(text, line)
                }
            },
        }
    }

    fn push_unreadable(&self, text: &str, batch: &mut Batch) -> Result<(), Fault> {
        let has_date = self.column.kind.has_date();
        let pushed = if has_date && !self.takes_iso {
            Err("is not a valid date".into())
        } else {
            batch.push_text(&self.column, text)
        };
        let Err(Misfit(cause)) = pushed else { return Ok(()) };
        let means_null =
            ["null", "na", "n/a", "#n/a", "none", "nan", "\\n", "-"].iter().any(|word| text.eq_ignore_ascii_case(word));
        match &self.date_format {
            _ if means_null => refuse(format!("{cause}. If it stands for no value, set `null = {text:?}`")),
            Some(_) if has_date => refuse(format!("{cause} under the step's `date_format`")),
            None if has_date => refuse(format!("{cause}. If it is one, give its `date_format`, such as \"%d/%m/%y\"")),
            _ => refuse(cause),
        }
    }
}
