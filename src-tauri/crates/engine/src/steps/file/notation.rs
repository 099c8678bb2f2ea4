//! Numbers and dates as people write them, spelled again as the database layer reads them.

use std::fmt::Write;

use chrono::{
    NaiveDate,
    format::{Item, ParseErrorKind, Parsed, parse_and_remainder},
};
use dpf_db::{
    Value,
    bulk::{Digits, parse_clock},
};

/// One of the two ways to read a number, or a date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Point,
    Comma,
    DayFirst,
    MonthFirst,
}

impl Reading {
    pub fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
            Self::DayFirst => Self::MonthFirst,
            Self::MonthFirst => Self::DayFirst,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Point => "a decimal point",
            Self::Comma => "a decimal comma",
            Self::DayFirst => "the day first",
            Self::MonthFirst => "the month first",
        }
    }

    /// Writes the value in its plain form, if it can be read this way.
    pub fn respell(self, text: &str, out: &mut String) -> bool {
        out.clear();
        let respelled = match self {
            Self::Point => number(text, '.', ',', out),
            Self::Comma => number(text, ',', '.', out),
            Self::DayFirst | Self::MonthFirst => date(text, self, out),
        };
        respelled.is_some()
    }

    /// Which of this and the other reading the value proves, if it proves one.
    pub fn proved_by(self, text: &str, scratch: &mut String) -> Option<Self> {
        match (self.respell(text, scratch), self.other().respell(text, scratch)) {
            (true, false) => Some(self),
            (false, true) => Some(self.other()),
            _ => None,
        }
    }
}

pub(super) const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

fn number(text: &str, mark: char, other_mark: char, out: &mut String) -> Option<()> {
    const MINUS: [char; 2] = ['-', '\u{2212}'];
    fn bare(text: &str) -> &str {
        text.strip_prefix(CURRENCIES).or_else(|| text.strip_suffix(CURRENCIES)).unwrap_or(text).trim()
    }
    // Accounts put a negative amount in brackets, and SAP puts the minus last.
    let text = bare(text);
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let negative = bracketed.or_else(|| text.strip_prefix(MINUS)).or_else(|| text.strip_suffix(MINUS));
    out.extend(negative.map(|_| '-'));
    let text = bare(negative.or_else(|| text.strip_prefix('+')).unwrap_or(text));

    let (mantissa, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    match whole.chars().find(|c| !c.is_ascii_digit()) {
        None => out.push_str(whole),
        Some(gap) if gap == other_mark || matches!(gap, ' ' | '\u{a0}' | '\u{202f}' | '\'' | '’') => {
            let (first, rest) = whole.split_once(gap)?;
            let (middle, last) = rest.rsplit_once(gap).map_or((None, rest), |(middle, last)| (Some(middle), last));
            let all_have = |size| middle.is_none_or(|middle| middle.split(gap).all(|group| group.len() == size));
            // India groups in twos above the thousands.
            let is_grouped =
                last.len() == 3 && ((all_have(3) && first.len() <= 3) || (all_have(2) && first.len() <= 2));
            if !is_grouped || !first.starts_with(|c| matches!(c, '1'..='9')) || !exponent.is_empty() {
                return None;
            }
            out.extend(whole.split(gap));
        }
        Some(_) => return None,
    }
    if !fraction.is_empty() {
        out.push('.');
        out.push_str(fraction);
    }
    out.push_str(exponent);
    Digits::parse(out).map(drop)
}

fn month_named(name: &str) -> Option<u32> {
    let name = if name.eq_ignore_ascii_case("sept") { "sep" } else { name };
    name.parse::<chrono::Month>().ok().map(|month| month.number_from_month())
}

/// A year needs four digits: two leave the century, and even which part is the year, to a guess.
fn date(text: &str, order: Reading, out: &mut String) -> Option<()> {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (mut parts, mut rest) = ([""; 3], text);
    if text.get(..8).is_some_and(is_digits) {
        (parts, rest) = ([&text[..4], &text[4..6], &text[6..8]], &text[8..]);
    } else {
        for (index, part) in parts.iter_mut().enumerate() {
            let start = if index == 0 { rest } else { rest.trim_start_matches(['-', '/', '.', ' ', ',']) };
            let is_word = start.starts_with(|c: char| c.is_ascii_alphabetic());
            let belongs = |byte: &u8| if is_word { byte.is_ascii_alphabetic() } else { byte.is_ascii_digit() };
            (*part, rest) = start.split_at(start.bytes().take_while(belongs).count());
        }
    }
    let [year, month, day] = match parts {
        [year, month, day] if year.len() == 4 && is_digits(year) => [year, month, day],
        [month, day, year] if !is_digits(month) => [year, month, day],
        [day, month, year] if !is_digits(month) || order == Reading::DayFirst => [year, month, day],
        [month, day, year] => [year, month, day],
    };
    let month = month.parse().ok().or_else(|| month_named(month))?;
    let date = NaiveDate::from_ymd_opt(year.parse().ok().filter(|_| year.len() == 4)?, month, day.parse().ok()?)?;
    with_time(date, rest, out)
}

fn with_time(date: NaiveDate, rest: &str, out: &mut String) -> Option<()> {
    write!(out, "{date}").ok()?;
    if rest.is_empty() {
        return Some(());
    }
    out.push(' ');
    time(rest.strip_prefix([' ', 'T', ','])?.trim_start(), out)
}

/// Also `9:05` and `9:05 PM`. It adds to `out`.
pub(super) fn time(text: &str, out: &mut String) -> Option<()> {
    let (hour, rest) = text.split_once(':').filter(|(hour, _)| hour.bytes().all(|byte| byte.is_ascii_digit()))?;
    let (mut hour, mut rest) = (hour.parse::<u32>().ok()?, rest.to_ascii_uppercase());
    if let Some((at, added)) = rest.find("AM").map(|at| (at, 0)).or_else(|| rest.find("PM").map(|at| (at, 12))) {
        hour = Some(hour).filter(|hour| (1..=12).contains(hour))? % 12 + added;
        rest = format!("{}{}", rest[..at].trim_end(), &rest[at + 2..]);
    }
    let start = out.len();
    write!(out, "{hour:02}:{rest}").ok()?;
    parse_clock(&out[start..]).map(drop)
}

/// Reads it with the step's `date_format`. A time may follow a format without one, or be missing from a format with one.
pub(super) fn formatted_date(text: &str, format: &[Item<'_>], out: &mut String) -> Option<()> {
    out.clear();
    let mut parsed = Parsed::new();
    let rest = match parse_and_remainder(&mut parsed, text, format.iter()) {
        Err(error) if error.kind() == ParseErrorKind::TooShort && parsed.hour_mod_12().is_none() => "",
        result => result.ok()?,
    };
    // chrono would take 26 under %Y for the year 26.
    let date = parsed
        .to_naive_date()
        .ok()
        .filter(|_| parsed.year().is_none_or(|year| year >= 100 || text.contains(&format!("{year:04}"))))?;
    if parsed.hour_mod_12().is_none() {
        return with_time(date, rest, out);
    }
    let moment = match parsed.offset() {
        Some(_) => Value::Zoned(parsed.to_datetime().ok()?),
        None => Value::DateTime(date.and_time(parsed.to_naive_time().ok()?)),
    };
    write!(out, "{moment}").ok().filter(|()| rest.is_empty())
}

#[cfg(test)]
mod tests {
    use chrono::format::StrftimeItems;
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};

    use super::{Reading::*, *};

    fn read(reading: Reading, text: &str) -> Option<String> {
        let mut out = String::new();
        reading.respell(text, &mut out).then_some(out)
    }

    #[test]
    fn a_value_is_read_only_in_the_ways_that_fit_it() {
        for (reading, text, plain, otherwise) in [
            (Point, "7,25", None, Some("7.25")),
            (Point, "1.480", Some("1.480"), Some("1480")),
            (Point, "0.125", Some("0.125"), None),
            (Point, "($1,480.50)", Some("-1480.50"), None),
            (Point, "12,34,567.5", Some("1234567.5"), None),
            (Comma, "1 480,5- €", Some("-1480.5"), None),
            (Comma, "1.2.3", None, None),
            (Comma, "12%", None, None),
            (Comma, "-", None, None),
            (DayFirst, "23/7/2026 9:05 pm", Some("2026-07-23 21:05"), None),
            (DayFirst, "06.07.2026", Some("2026-07-06"), Some("2026-06-07")),
            (DayFirst, "July 6, 2026", Some("2026-07-06"), Some("2026-07-06")),
            (DayFirst, "20260706", Some("2026-07-06"), Some("2026-07-06")),
            (DayFirst, "23/07/26", None, None),
            (DayFirst, "2026-23-07", None, None),
        ] {
            assert_eq!(
                (read(reading, text).as_deref(), read(reading.other(), text).as_deref()),
                (plain, otherwise),
                "{text}"
            );
        }
    }

    #[test]
    fn a_date_format_is_followed_strictly() {
        let read = |format, text| {
            let mut out = String::new();
            formatted_date(text, &StrftimeItems::new(format).parse().unwrap(), &mut out).map(|()| out)
        };
        assert_eq!(read("%d/%m/%Y", "06/07/2026 14:30").as_deref(), Some("2026-07-06 14:30"));
        assert_eq!(read("%m/%d/%y %H:%M", "06/07/26").as_deref(), Some("2026-06-07"));
        assert_eq!(read("%d/%m/%Y", "06/07/26"), None);
        assert_eq!(read("%d/%m/%Y", "07/23/2026"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

        #[test]
        fn a_grouped_amount_never_proves_the_wrong_mark(
            whole in 0_u64..10_000_000_000,
            fraction in "[0-9]{1,4}",
            (reading, mark, gap) in select(vec![(Point, ".", ","), (Point, ".", "'"), (Comma, ",", "."), (Comma, ",", " "), (Comma, ",", "")]),
        ) {
            let digits = whole.to_string();
            let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
            let text = format!("{}{mark}{fraction}", groups.join(gap));
            prop_assert_eq!(read(reading, &text), Some(format!("{whole}.{fraction}")));
            prop_assert_ne!(reading.proved_by(&text, &mut String::new()), Some(reading.other()));
        }

        #[test]
        fn whatever_is_respelled_is_plain(text in "[0-9]{0,4}[-/., é€(]?[0-9]{0,3}[-/., T]?[0-9]{0,4}( 1:0[0-9] ?[aé]?m?)?") {
            prop_assert!(read(Comma, &text).is_none_or(|plain| plain.parse::<f64>().is_ok()));
            prop_assert!(read(MonthFirst, &text).is_none_or(|plain| dpf_db::bulk::Moment::parse(&plain).is_some()));
        }
    }
}
