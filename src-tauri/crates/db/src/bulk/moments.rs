//! ISO 8601 dates and times. They are read and written by hand because chrono's formats would take most of a load's time.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeDelta, TimeZone, Timelike};

use super::{BulkColumn, Cell, ColumnType, Misfit, Zone};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    pub local: NaiveDateTime,
    /// Seconds ahead of UTC.
    pub offset: Option<i32>,
}

#[inline]
fn number(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + u32::from(digit - b'0')))
}

impl Moment {
    /// `2026-07-23`, perhaps followed by a time and an offset.
    #[inline]
    pub fn parse(text: &str) -> Option<Self> {
        let (date, rest) = text.as_bytes().split_first_chunk::<10>()?;
        if date[4] != b'-' || date[7] != b'-' {
            return None;
        }
        let date =
            NaiveDate::from_ymd_opt(number(&date[..4])?.cast_signed(), number(&date[5..7])?, number(&date[8..])?)?;
        let (time, offset) = match rest {
            [] => (NaiveTime::MIN, None),
            [b' ' | b'T', ..] => parse_clock(&text[11..])?,
            _ => return None,
        };
        Some(Self { local: date.and_time(time), offset })
    }
}

/// `14:05`, perhaps with seconds, a fraction and an offset.
#[inline]
pub fn parse_clock(text: &str) -> Option<(NaiveTime, Option<i32>)> {
    let (start, mut rest) = text.as_bytes().split_first_chunk::<5>().filter(|(start, _)| start[2] == b':')?;
    let (mut second, mut nanosecond) = (0, 0);
    if let [b':', tens, ones, after @ ..] = rest {
        (second, rest) = (number(&[*tens, *ones])?, after);
        if let [b'.' | b',', after @ ..] = rest {
            let count = after.iter().take(9).take_while(|byte| byte.is_ascii_digit()).count();
            nanosecond = number(&after[..count])? * 10_u32.pow(9 - u32::try_from(count).ok()?);
            rest = &after[count..];
        }
    }
    let offset = match rest.trim_ascii_start() {
        [] => None,
        b"Z" | b"UTC" | b"GMT" => Some(0),
        [sign @ (b'+' | b'-'), tens, ones, minutes @ ..] => {
            let minutes = match minutes {
                [] => 0,
                [b':', tens, ones] | [tens, ones] => number(&[*tens, *ones]).filter(|minutes| *minutes < 60)?,
                _ => return None,
            };
            let seconds = (number(&[*tens, *ones]).filter(|hours| *hours < 16)? * 60 + minutes).cast_signed() * 60;
            Some(if *sign == b'-' { -seconds } else { seconds })
        }
        _ => return None,
    };
    Some((NaiveTime::from_hms_nano_opt(number(&start[..2])?, number(&start[3..])?, second, nanosecond)?, offset))
}

const TOO_FINE: &str = "would be rounded: the column keeps fewer digits of a second";

pub(super) fn time(text: &str, tick: u32) -> Result<NaiveTime, Misfit> {
    match parse_clock(text).ok_or("is not a time of day")? {
        (_, Some(_)) => Err("has an offset from UTC, which the column cannot keep".into()),
        (time, None) if !time.nanosecond().is_multiple_of(tick) => Err(TOO_FINE.into()),
        (time, None) => Ok(time),
    }
}

#[inline]
pub(super) fn fit(Moment { local, offset }: Moment, column: &BulkColumn) -> Result<Cell, Misfit> {
    let (first_year, tick, zone) = match column.kind {
        ColumnType::DateTime { tick, zone } => (1, tick, zone),
        ColumnType::OldDateTime { is_small } => (if is_small { 1900 } else { 1753 }, 1_000_000, Zone::None),
        _ => (1, 1, Zone::None),
    };
    let is_small = column.kind == ColumnType::OldDateTime { is_small: true };
    if !(first_year..=9999).contains(&local.year()) || (is_small && (local.year(), local.ordinal()) > (2079, 157)) {
        return Err(Misfit(format!("is outside the dates that {} holds", column.type_name)));
    }
    if zone == Zone::None && offset.is_some_and(|seconds| seconds != 0) {
        return Err("has an offset from UTC, which the column cannot keep".into());
    }
    let nanosecond = local.nanosecond();
    match column.kind {
        ColumnType::Date if local.time() == NaiveTime::MIN => return Ok(Cell::Date(local.date())),
        ColumnType::Date => return Err("has a time of day, which a date column would lose".into()),
        _ if nanosecond != 0 && !nanosecond.is_multiple_of(tick) => return Err(TOO_FINE.into()),
        _ if is_small && (local.second(), nanosecond) != (0, 0) => {
            return Err("would be rounded: smalldatetime keeps no seconds".into());
        }
        ColumnType::OldDateTime { .. } if !matches!(nanosecond / 1_000_000 % 10, 0 | 3 | 7) => {
            return Err(
                "would be rounded: datetime keeps only milliseconds that end in 0, 3 or 7. Use datetime2".into()
            );
        }
        _ => {}
    }
    let seconds = match (zone, offset) {
        (Zone::None, _) | (Zone::Optional, None) => return Ok(Cell::DateTime(local)),
        (_, Some(seconds)) => seconds,
        (Zone::Assumed(None), None) => {
            return Err("needs an offset from UTC: the connection's time zone is not known".into());
        }
        // In the hour that happens twice, PostgreSQL takes the later one too.
        (Zone::Assumed(Some(zone)), None) => match zone.offset_from_local_datetime(&local).latest() {
            Some(offset) => offset.fix().local_minus_utc(),
            None => return Err(Misfit(format!("does not exist in {zone}, where the clocks skip that time"))),
        },
    };
    Ok(match i16::try_from(seconds / 60) {
        Ok(minutes) if seconds % 60 == 0 => Cell::Zoned(local, minutes),
        // Local mean times, before there were time zones.
        _ => Cell::Zoned(local - TimeDelta::seconds(seconds.into()), 0),
    })
}

#[inline]
fn write_pair(before: Option<char>, number: u32, out: &mut String) {
    out.extend(before);
    out.extend([number / 10 % 10, number % 10].map(|digit| char::from(b'0' + digit.to_le_bytes()[0])));
}

pub(super) fn write_date(date: NaiveDate, out: &mut String) {
    write_pair(None, date.year().unsigned_abs() / 100, out);
    write_pair(None, date.year().unsigned_abs(), out);
    write_pair(Some('-'), date.month(), out);
    write_pair(Some('-'), date.day(), out);
}

pub(super) fn write_time(time: NaiveTime, out: &mut String) {
    write_pair(None, time.hour(), out);
    write_pair(Some(':'), time.minute(), out);
    write_pair(Some(':'), time.second(), out);
    if time.nanosecond() > 0 {
        out.push_str(format!(".{:09}", time.nanosecond()).trim_end_matches('0'));
    }
}

pub(super) fn write_moment(local: NaiveDateTime, minutes_ahead: Option<i16>, out: &mut String) {
    write_date(local.date(), out);
    out.push(' ');
    write_time(local.time(), out);
    if let Some(minutes) = minutes_ahead {
        write_pair(Some(if minutes < 0 { '-' } else { '+' }), u32::from(minutes.unsigned_abs() / 60), out);
        write_pair(Some(':'), u32::from(minutes.unsigned_abs() % 60), out);
    }
}
