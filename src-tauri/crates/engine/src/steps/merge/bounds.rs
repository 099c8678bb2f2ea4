//! Which of a source's rows a merge reads: those in its window, from its watermark on.

use std::time::Duration;

use chrono::{DateTime, Datelike, Local, Months, NaiveDate, NaiveDateTime, SubsecRound, TimeDelta};
use dpf_db::{Column, Dialect, Table, Value};
use dpf_model::{
    Scalar, parse_duration,
    steps::merge::{Period, Window},
};

use crate::steps::StepError;

const TIME_OVERLAP: Duration = Duration::from_secs(3_600);
const NUMBER_OVERLAP: i128 = 1_000;

pub fn column_of<'a>(table: &'a Table, name: &str, setting: &str) -> Result<&'a Column, StepError> {
    table.column(name).ok_or_else(|| StepError::new(format!("{} has no column `{name}` for `{setting}`", table.name)))
}

/// The window's first day, and the day after its last. `None` is everything.
pub fn period(window: Option<&Window>, today: NaiveDate) -> Option<(NaiveDate, NaiveDate)> {
    let first = today.with_day(1)?;
    match window?.keep {
        Period::MonthToDate => Some((first, today.succ_opt()?)),
        Period::LastMonth => Some((first - Months::new(1), first)),
        Period::Everything => None,
    }
}

/// Compares a time column with a moment, whichever way the database spells times.
fn compare_time(dialect: Dialect, column: &str, operator: &str, moment: &Value) -> String {
    let literal = dialect.text_literal(&moment.to_string());
    match (dialect, moment) {
        (Dialect::Sqlite, _) => format!("julianday({column}) {operator} julianday({literal})"),
        (Dialect::Mssql, Value::Zoned(_)) => format!("{column} {operator} cast({literal} as datetimeoffset)"),
        (Dialect::Mssql, _) => format!("{column} {operator} cast({literal} as datetime2)"),
        (Dialect::Postgres, _) => format!("{column} {operator} {literal}"),
    }
}

/// `column` is an expression, such as `s."day"`.
pub fn in_period(dialect: Dialect, column: &str, (first, end): (NaiveDate, NaiveDate)) -> String {
    format!(
        "{} and {}",
        compare_time(dialect, column, ">=", &Value::Date(first)),
        compare_time(dialect, column, "<", &Value::Date(end))
    )
}

/// A saved watermark.
#[derive(Debug, Clone, PartialEq)]
pub enum Mark {
    Number(i128),
    Time(Value),
}

impl Mark {
    pub fn parse(text: &str) -> Option<Self> {
        let (text, spaced) = (text.trim(), text.trim().replacen('T', " ", 1));
        let whole = text
            .split_once('.')
            .filter(|(_, fraction)| fraction.bytes().all(|byte| byte.is_ascii_digit()))
            .map_or(text, |(whole, _)| whole);
        let time = || {
            let zoned = DateTime::parse_from_str(&spaced, "%F %T%.f%#z").ok().map(Value::Zoned);
            let local =
                || ["%F %T%.f", "%F %R"].iter().find_map(|format| NaiveDateTime::parse_from_str(&spaced, format).ok());
            zoned.or_else(|| {
                local().or_else(|| text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0)).map(Value::DateTime)
            })
        };
        whole.parse().ok().map(Self::Number).or_else(|| time().map(Self::Time))
    }

    /// The condition for rows to read again. A row without a watermark is always read, or it would never be.
    pub fn condition(&self, dialect: Dialect, column: &str, overlap: Option<&Scalar>) -> Result<String, StepError> {
        let wrong = |kind: &str| StepError::new(format!("The watermark is a {kind}, so `overlap` must be one too"));
        let moment = match (self, overlap) {
            (Self::Number(mark), None) => {
                return Ok(format!("({column} >= {} or {column} is null)", mark - NUMBER_OVERLAP));
            }
            (Self::Number(mark), Some(Scalar::Number(overlap))) => {
                return Ok(format!("({column} >= {} or {column} is null)", mark - overlap.as_i128().unwrap_or(0)));
            }
            (Self::Number(_), Some(_)) => return Err(wrong("number")),
            (Self::Time(moment), _) => moment,
        };
        let overlap = overlap
            .map_or(Some(TIME_OVERLAP), |overlap| parse_duration(&overlap.to_string()))
            .ok_or_else(|| wrong("time"))?;
        let overlap = TimeDelta::from_std(overlap).unwrap_or_default();
        let since = match moment {
            Value::Zoned(time) => Value::Zoned(*time - overlap),
            Value::DateTime(time) => Value::DateTime(*time - overlap),
            other => other.clone(),
        };
        let unknown = if dialect == Dialect::Sqlite { format!("julianday({column})") } else { column.to_owned() };
        Ok(format!("({} or {unknown} is null)", compare_time(dialect, column, ">=", &since)))
    }
}

/// The watermark column as an expression on `s`. SQL Server's rowversion counts as the number that it is.
pub fn watermark_expression(dialect: Dialect, column: &Column) -> String {
    let name = format!("s.{}", dialect.quote(&column.name));
    if dialect == Dialect::Mssql && column.type_name == "timestamp" { format!("cast({name} as bigint)") } else { name }
}

/// Leaves out times that may not have come yet: one row dated tomorrow would hide today's later changes.
/// A column without a zone may hold local time or UTC; taking the earlier only reads some rows again.
pub fn is_past(dialect: Dialect, column: &str, newest: &Value) -> Option<String> {
    let now = Local::now().trunc_subsecs(0);
    let unzoned = now.naive_local().min(now.naive_utc());
    let limit = match newest {
        Value::Zoned(time) if *time > now => Value::Zoned(now.fixed_offset()),
        Value::DateTime(time) if *time > unzoned => Value::DateTime(unzoned),
        _ => return None,
    };
    Some(compare_time(dialect, column, "<=", &limit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_cross_the_turn_of_the_year() {
        let day = |text: &str| text.parse::<NaiveDate>().unwrap();
        let of = |keep| period(Some(&Window { keep, ..Window::default() }), day("2027-01-02"));
        assert_eq!(of(Period::MonthToDate), Some((day("2027-01-01"), day("2027-01-03"))));
        assert_eq!(of(Period::LastMonth), Some((day("2026-12-01"), day("2027-01-01"))));
        assert_eq!(of(Period::Everything), None);
    }

    #[test]
    fn a_mark_is_a_number_or_a_time_and_nothing_else() {
        assert_eq!(Mark::parse("41.50"), Some(Mark::Number(41)));
        for time in [
            "2027-01-02",
            "2027-01-02T03:04",
            "2027-01-02 03:04:05.678",
            "2027-01-02T03:04:05Z",
            "2027-01-02 03:04:05+01:00",
        ] {
            assert!(matches!(Mark::parse(time), Some(Mark::Time(_))), "{time}");
        }
        assert_eq!(Mark::parse("1 or 1 = 1"), None);
    }
}
