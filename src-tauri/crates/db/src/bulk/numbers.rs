//! Reads numbers from their digits, so that nothing is rounded on the way.

use std::iter::repeat_n;

use super::{BulkColumn, ColumnType, Misfit};
use crate::Dialect;

const NOT_A_NUMBER: &str = "is not a number";

/// A number written with an optional sign, point and exponent.
#[derive(Debug, Clone, Copy)]
pub struct Digits<'a> {
    pub(crate) is_negative: bool,
    /// Without leading zeros.
    pub(crate) whole: &'a str,
    pub(crate) fraction: &'a str,
    pub exponent: i32,
}

impl<'a> Digits<'a> {
    #[inline]
    pub fn parse(text: &'a str) -> Option<Self> {
        let digits = |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let first = *text.as_bytes().first()?;
        let (whole, rest) = digits(&text[usize::from(matches!(first, b'-' | b'+'))..]);
        let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), digits);
        let exponent = match rest {
            _ if whole.is_empty() && fraction.is_empty() => return None,
            "" => 0,
            _ => rest.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?.into(),
        };
        let zeros = whole.bytes().take_while(|digit| *digit == b'0').count();
        Some(Self { is_negative: first == b'-', whole: &whole[zeros..], fraction, exponent })
    }

    /// Its digits from the first to the last that is not zero.
    fn significant(&self) -> String {
        [self.whole, self.fraction].concat().trim_matches('0').to_owned()
    }

    fn without_exponent(&self) -> String {
        let (sign, digits) = (if self.is_negative { "-" } else { "" }, [self.whole, self.fraction].concat());
        let zeros = "0".repeat(self.exponent.unsigned_abs() as usize);
        let padded = if self.exponent < 0 { zeros + &digits } else { digits + &zeros };
        let (whole, fraction) = padded.split_at(self.whole.len() + self.exponent.max(0).unsigned_abs() as usize);
        format!("{sign}0{whole}.{}", fraction.trim_end_matches('0'))
    }
}

#[inline]
pub(super) fn integer(text: &str, min: i64, max: i64) -> Result<i64, Misfit> {
    match text.parse() {
        Ok(number) if (min..=max).contains(&number) => Ok(number),
        _ => unusual_integer(text, min, max),
    }
}

#[cold]
fn unusual_integer(text: &str, min: i64, max: i64) -> Result<i64, Misfit> {
    let plain = Digits::parse(text).ok_or(NOT_A_NUMBER)?.without_exponent();
    let number = plain.strip_suffix('.').ok_or("is not a whole number")?.parse().ok();
    number
        .filter(|number| (min..=max).contains(number))
        .ok_or_else(|| Misfit(format!("is not between {min} and {max}")))
}

#[inline]
pub(super) fn write_decimal(
    text: &str,
    most_whole: i32,
    scale: i32,
    column: &BulkColumn,
    out: &mut String,
) -> Result<(), Misfit> {
    let digits = Digits::parse(text).ok_or(NOT_A_NUMBER)?;
    if digits.exponent != 0 {
        return write_decimal(&digits.without_exponent(), most_whole, scale, column, out);
    }
    let is_zero = |digits: &str| digits.bytes().all(|digit| digit == b'0');
    let Digits { whole, fraction, .. } = digits;
    let (fraction, beyond) = fraction.split_at(fraction.len().min(usize::try_from(scale).unwrap_or(0)));
    // PostgreSQL rounds to tens or hundreds under a negative scale.
    let tens = &whole[whole.len().saturating_sub(usize::try_from(-scale).unwrap_or(0))..];
    if !is_zero(beyond) || !is_zero(tens) {
        return Err(Misfit(format!("would be rounded: it has more decimal places than {}", column.type_name)));
    }
    if whole.len() > usize::try_from(most_whole).unwrap_or(0) {
        return Err(Misfit(format!("is too large for {}", column.type_name)));
    }
    let start = out.len();
    out.extend(repeat_n('-', usize::from(digits.is_negative && !(whole.is_empty() && is_zero(fraction)))));
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if !fraction.is_empty() {
        out.push('.');
        out.push_str(fraction);
    }
    if column.dialect == Dialect::Sqlite && whole.len() + fraction.len() > 15 {
        if is_zero(fraction) {
            out.truncate(out.len() - fraction.len() - usize::from(!fraction.is_empty()));
        }
        if !sqlite_keeps(&out[start..]) {
            return Err("has more digits than SQLite keeps in a number. Declare the column as text".into());
        }
    }
    Ok(())
}

/// SQLite holds a number as a 64-bit integer or as a double.
fn sqlite_keeps(plain: &str) -> bool {
    let significant = |text: &str| Digits::parse(text).map(|digits| digits.significant());
    plain.parse::<i64>().is_ok()
        || plain.parse::<f64>().is_ok_and(|double| significant(&format!("{double:e}")) == significant(plain))
}

/// A column whose type SQLite does not know turns `00742` into 742.
pub(super) fn sqlite_would_change(text: &str, column: &BulkColumn) -> bool {
    column.dialect == Dialect::Sqlite
        && !matches!(column.type_name.to_lowercase().as_str(), "" | "any")
        && Digits::parse(text.trim()).is_some()
        && !text.parse::<i64>().is_ok_and(|number| number.to_string() == text)
        && !text.parse::<f64>().is_ok_and(|number| number.to_string() == text)
}

/// The nearest float, provided that it gives the same digits back.
#[inline]
pub(super) fn float(text: &str, is_single: bool) -> Result<f64, Misfit> {
    let digits = Digits::parse(text).ok_or(NOT_A_NUMBER)?;
    let number = if is_single { text.parse::<f32>().map(f64::from) } else { text.parse() }.map_err(|_| NOT_A_NUMBER)?;
    let always_kept = if is_single { 6 } else { 15 };
    if digits.whole.len() + digits.fraction.len() <= always_kept && digits.exponent == 0 {
        return Ok(number);
    }
    let given = digits.significant();
    let is_same = |written: String| Digits::parse(&written).is_some_and(|digits| digits.significant() == given);
    let shortest = if is_single { format!("{:e}", text.parse::<f32>().unwrap_or(0.0)) } else { format!("{number:e}") };
    // bcp writes more digits than the shortest form has.
    if is_same(shortest) || is_same(format!("{number:.*e}", given.len().clamp(1, 800) - 1)) {
        return Ok(number);
    }
    Err(Misfit(format!("would be rounded: this floating-point column keeps about {always_kept} digits")))
}

/// Infinity or NaN, where the column has them.
#[cold]
pub(super) fn not_finite(text: &str, column: &BulkColumn) -> Option<f64> {
    let number = text.parse::<f64>().ok().filter(|number| !number.is_finite() && Digits::parse(text).is_none())?;
    let is_held = match (column.dialect, column.kind) {
        (Dialect::Postgres, ColumnType::Float { .. } | ColumnType::Decimal { .. }) => true,
        (Dialect::Postgres, kind) => kind.has_date() && number.is_infinite(),
        (Dialect::Sqlite, ColumnType::Float { .. }) => number.is_infinite(),
        _ => false,
    };
    (is_held && !text.bytes().any(|byte| byte.is_ascii_digit())).then_some(number)
}
