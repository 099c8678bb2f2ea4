//! What a database value becomes in a spreadsheet. What a number or a date cannot hold exactly stays text.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use dpf_db::Value;

/// Excel keeps no more digits of a number than this.
const EXACT_DIGITS: usize = 15;
/// The most decimals that a number format can show.
const MOST_DECIMALS: usize = 30;
/// In UTF-16 units.
pub const CELL_CHARACTERS: usize = 32_767;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Style {
    Text,
    /// Text with line breaks.
    Lines,
    /// A number that has to be text, set to the right like the others.
    Digits,
    /// Without separators, since it may be an id or a year.
    Whole,
    Decimals(usize),
    General,
    Date,
    Time,
    DateTime,
    /// The time on the clock, followed by this offset from UTC in seconds.
    Zoned(i32),
}

#[derive(Debug, PartialEq)]
pub(super) enum Cell {
    Empty,
    Flag(bool),
    Number(f64, Style),
    Text(String, Style),
}

impl Style {
    pub fn number_format(self) -> Option<String> {
        Some(match self {
            Self::Text | Self::Lines | Self::Digits | Self::General => return None,
            Self::Whole => "0".to_owned(),
            Self::Decimals(count) => format!("#,##0.{}", "0".repeat(count)),
            Self::Date => "yyyy-mm-dd".to_owned(),
            Self::Time => "hh:mm:ss".to_owned(),
            Self::DateTime => "yyyy-mm-dd hh:mm:ss".to_owned(),
            Self::Zoned(seconds) => {
                let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
                format!("yyyy-mm-dd hh:mm:ss \"{sign}{:02}:{:02}\"", minutes / 60, minutes % 60)
            }
        })
    }

    /// How many characters show a number of this size.
    pub fn width(self, largest: f64) -> usize {
        let digits = format!("{largest:.0}").len();
        match self {
            Self::Text | Self::Lines | Self::Digits => 0,
            Self::Whole => 1 + digits,
            Self::Decimals(count) => 2 + digits + (digits - 1) / 3 + count,
            Self::General => 12,
            Self::Date => 10,
            Self::Time => 8,
            Self::DateTime => 19,
            Self::Zoned(_) => 26,
        }
    }
}

impl Cell {
    /// `dates_are_text` is for SQLite, which has no other way to hold one.
    pub fn of(value: Value, dates_are_text: bool) -> Self {
        let number = match &value {
            Value::Null => return Self::Empty,
            Value::Bool(flag) => return Self::Flag(*flag),
            Value::Int(number) => {
                (number.unsigned_abs() < 1_000_000_000_000_000).then_some((*number as f64, Style::Whole))
            }
            Value::Float(number) => number.is_finite().then(|| (*number, float_style(*number))),
            Value::Decimal(digits) => decimal(digits),
            Value::Text(text) if dates_are_text => written_date(text),
            Value::Text(_) | Value::Bytes(_) => None,
            Value::Date(date) => day_number(*date).map(|day| (day, Style::Date)),
            Value::Time(time) => Some((day_fraction(*time), Style::Time)),
            Value::DateTime(moment) => moment_number(*moment).map(|number| (number, Style::DateTime)),
            Value::Zoned(moment) => moment_number(moment.naive_local())
                .map(|number| (number, Style::Zoned(moment.offset().local_minus_utc()))),
        };
        match (number, value) {
            (Some((number, style)), _) => Self::Number(number, style),
            (None, Value::Text(text)) if text.contains('\n') => Self::Text(text, Style::Lines),
            (None, Value::Text(text)) => Self::Text(text, Style::Text),
            (None, bytes @ Value::Bytes(_)) => Self::Text(bytes.to_string(), Style::Text),
            (None, other) => Self::Text(other.to_string(), Style::Digits),
        }
    }
}

/// A double has no scale. One that is whole cents, but for the noise of adding up, shows as an amount.
fn float_style(number: f64) -> Style {
    let cents = number * 100.0;
    let is_amount = cents.abs() < 1e15 && (cents - cents.round()).abs() <= cents.abs() * 1e-12;
    if is_amount { Style::Decimals(2) } else { Style::General }
}

fn decimal(digits: &str) -> Option<(f64, Style)> {
    let unsigned = digits.trim_start_matches('-');
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let needed = fraction.trim_end_matches('0');
    let significant = match whole.trim_start_matches('0') {
        "" => needed.trim_start_matches('0').len(),
        whole => whole.len() + needed.len(),
    };
    if significant > EXACT_DIGITS || needed.len() > MOST_DECIMALS {
        return None;
    }
    let style = if fraction.is_empty() { Style::Whole } else { Style::Decimals(fraction.len().min(MOST_DECIMALS)) };
    Some((digits.parse().ok()?, style))
}

/// Spreadsheets disagree about the days before March 1900, and have none after 9999.
fn day_number(date: NaiveDate) -> Option<f64> {
    const DAY_ZERO: i32 = 693_594;
    let day = date.num_days_from_ce() - DAY_ZERO;
    (61..=2_958_465).contains(&day).then(|| day.into())
}

fn day_fraction(time: NaiveTime) -> f64 {
    (f64::from(time.num_seconds_from_midnight()) + f64::from(time.nanosecond()) / 1e9) / 86_400.0
}

fn moment_number(moment: NaiveDateTime) -> Option<f64> {
    // Shown to the second, 9999-12-31 23:59:59.997 would fall off the calendar.
    const LAST: f64 = 2_958_465.0 + 86_399.4 / 86_400.0;
    Some(day_number(moment.date())? + day_fraction(moment.time())).filter(|number| *number < LAST)
}

/// Only the forms that SQLite's own date functions write, with a space or a T.
fn written_date(text: &str) -> Option<(f64, Style)> {
    const SHAPE: &[u8] = b"0000-00-00 00:00:00.000000";
    let fits = |(byte, shape): (u8, &u8)| match shape {
        b'0' => byte.is_ascii_digit(),
        b' ' => byte == b' ' || byte == b'T',
        _ => byte == *shape,
    };
    if !matches!(text.len(), 10 | 16 | 19 | 21..=26) || !text.bytes().zip(SHAPE).all(fits) {
        return None;
    }
    let date = NaiveDate::from_ymd_opt(text[..4].parse().ok()?, text[5..7].parse().ok()?, text[8..10].parse().ok()?)?;
    match text.get(11..) {
        None => Some((day_number(date)?, Style::Date)),
        Some(time) => Some((moment_number(date.and_time(time.parse().ok()?))?, Style::DateTime)),
    }
}

/// Cuts text to what a cell holds, between two characters, and says whether it had to.
pub(super) fn cut_to_fit(text: &mut String) -> bool {
    if text.len() <= CELL_CHARACTERS {
        return false;
    }
    let mut units = 0;
    let excess = text.char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > CELL_CHARACTERS
    });
    excess.map(|(end, _)| text.truncate(end)).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn only_whole_real_dates_are_read_from_text() {
        let read = |text: &str| Cell::of(Value::Text(text.to_owned()), true);
        assert_eq!(read("2027-01-02"), Cell::Number(46_389.0, Style::Date));
        assert_eq!(read("2027-01-02T18:00"), Cell::Number(46_389.75, Style::DateTime));
        assert_eq!(read("2027-01-02 06:00:00.000"), Cell::Number(46_389.25, Style::DateTime));
        for text in ["2027-02-30", "2027-1-2", "1899-12-31", "2027-01-02 25:00", "2027-01-02 06:00:00Z", "2027-01-é"] {
            assert_eq!(read(text), Cell::Text(text.to_owned(), Style::Text));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_decimal_keeps_every_digit(digits in r"-?[1-9][0-9]{0,17}(\.[0-9]{0,8}[1-9])?|0\.0{0,5}[0-9]{0,16}[1-9]") {
            let shown = match Cell::of(Value::Decimal(digits.clone()), false) {
                Cell::Number(number, _) => format!("{number:.14e}").parse::<f64>().unwrap().to_string(),
                Cell::Text(text, _) => text,
                other => format!("{other:?}"),
            };
            prop_assert_eq!(shown, digits);
        }
    }
}
