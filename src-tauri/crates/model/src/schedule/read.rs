//! Turns a schedule's text into a timetable, or says what is wrong with which key.

use std::time::Duration;

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, Timelike};
use chrono_tz::{TZ_VARIANTS, Tz};
use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule, Year},
};

use super::{
    LONGEST_INTERVAL, MOST_HOLIDAYS, Repeat, Schedule,
    days::{Days, Holidays},
    timetable::{END_OF_DAY, Rule, Times, Timetable},
};
use crate::{Problems, did_you_mean, parse_duration};

const CRON_CHARACTERS: usize = 500;
const DAY: Duration = Duration::from_secs(86_400);

pub(super) fn timetable(schedule: &Schedule, problems: &mut Problems) -> Option<Timetable> {
    refuse_idle_keys(schedule, problems);
    let zone = field(problems, "time_zone", Some(&schedule.time_zone), zone);
    let start = field(problems, "start", schedule.start.as_ref(), date);
    let end = field(problems, "end", schedule.end.as_ref(), date);
    if start.zip(end).is_some_and(|(start, end)| end < start) {
        problems.add("end", "The last day is before the first");
    }
    let holidays = holidays(&schedule.holidays, problems);
    let rule = match (&schedule.cron, schedule.repeat) {
        (Some(text), _) => Rule::Cron(Box::new(field(problems, "cron", Some(text), cron)?)),
        (None, Some(repeat)) => {
            let (days, times) = (days(schedule, repeat, problems), times(schedule, problems));
            Rule::Words { days: days?, interval: schedule.interval, times: times? }
        }
        (None, None) => {
            problems.add("cron", "Say when it is due, with `cron` or with `repeat` and `at`");
            return None;
        }
    };
    Some(Timetable { rule, zone: zone?, start, end, holidays })
}

fn field<T>(
    problems: &mut Problems,
    key: &str,
    text: Option<&String>,
    read: impl FnOnce(&str) -> Result<T, String>,
) -> Option<T> {
    read(text?.trim()).map_err(|message| problems.add(key, message)).ok()
}

/// A key that would be ignored shows that its writer expects something else.
fn refuse_idle_keys(schedule: &Schedule, problems: &mut Problems) {
    let repeat = schedule.repeat.filter(|_| schedule.cron.is_none());
    let in_words = (schedule.cron.is_none(), "a schedule without `cron`");
    let weekly = (repeat == Some(Repeat::Weekly), "repeat = \"weekly\"");
    let monthly = (repeat == Some(Repeat::Monthly), "repeat = \"monthly\"");
    let recurring = (repeat.is_some_and(|repeat| repeat != Repeat::Once), "a daily, weekly or monthly schedule");
    let keys = [
        ("repeat", schedule.repeat.is_some(), in_words),
        ("at", schedule.at.is_some(), in_words),
        ("every", schedule.every.is_some(), in_words),
        ("until", schedule.until.is_some(), (schedule.every.is_some(), "a schedule with `every`")),
        ("interval", schedule.interval != 1, recurring),
        ("weekdays", !schedule.weekdays.is_empty(), weekly),
        ("week_start", schedule.week_start != super::Weekday::Monday, weekly),
        ("day", schedule.day.is_some(), monthly),
        ("nth", schedule.nth.is_some(), monthly),
        ("day_type", schedule.day_type.is_some(), monthly),
    ];
    for (key, is_given, (applies, owner)) in keys {
        if is_given && !applies {
            problems.add(key, format!("`{key}` is only for {owner}"));
        }
    }
}

fn days(schedule: &Schedule, repeat: Repeat, problems: &mut Problems) -> Option<Days> {
    if !(1..=LONGEST_INTERVAL).contains(&schedule.interval) {
        problems.add("interval", format!("The interval is a number from 1 to {LONGEST_INTERVAL}"));
    } else if schedule.start.is_none() && repeat == Repeat::Once {
        problems.add("start", "Give the day as `start`");
    } else if schedule.start.is_none() && schedule.interval > 1 {
        problems.add("start", "Give the first day as `start`: the interval is counted from it");
    }
    let (key, message) = match (repeat, schedule.day, schedule.nth, schedule.day_type) {
        (Repeat::Once, ..) => return Some(Days::Once),
        (Repeat::Daily, ..) => return Some(Days::Daily),
        (Repeat::Weekly, ..) if schedule.weekdays.is_empty() => ("weekdays", "Choose at least one of the `weekdays`"),
        (Repeat::Weekly, ..) => return Some(Days::Weekly(schedule.weekdays.clone(), schedule.week_start)),
        (Repeat::Monthly, Some(day @ 1..=31), None, None) => return Some(Days::OfMonth(day)),
        (Repeat::Monthly, Some(_), None, None) => ("day", "The day of the month is a number from 1 to 31"),
        (Repeat::Monthly, None, Some(nth), Some(day_type)) => return Some(Days::Nth(nth, day_type)),
        (Repeat::Monthly, ..) => ("day", "Give either the `day` of the month, or both `nth` and `day_type`"),
    };
    problems.add(key, message);
    None
}

fn times(schedule: &Schedule, problems: &mut Problems) -> Option<Times> {
    let at = field(problems, "at", schedule.at.as_ref(), time);
    let until = field(problems, "until", schedule.until.as_ref(), time);
    if schedule.every.is_none() {
        if schedule.at.is_none() {
            problems.add("at", "Give the time of day as `at`, like 02:15");
        }
        return at.map(Times::At);
    }
    let (from, until) = (at.unwrap_or(NaiveTime::MIN), until.unwrap_or(END_OF_DAY));
    if from == until {
        problems.add("until", "The window must end at another time than it starts");
    }
    Some(Times::Window { every: field(problems, "every", schedule.every.as_ref(), step)?, from, until })
}

fn holidays(texts: &[String], problems: &mut Problems) -> Holidays {
    let mut holidays = Holidays::default();
    if texts.len() > MOST_HOLIDAYS {
        problems.add("holidays", format!("A schedule can have at most {MOST_HOLIDAYS} holidays"));
        return holidays;
    }
    for (index, text) in texts.iter().enumerate() {
        // 2000 was a leap year, so 02-29 can be read too.
        match (date(text.trim()), date(&format!("2000-{}", text.trim()))) {
            (Ok(day), _) => holidays.dates.extend([day]),
            (_, Ok(day)) => holidays.yearly.extend([(day.month(), day.day())]),
            _ => problems.add(
                &format!("holidays.{index}"),
                format!("`{text}` is not a holiday. Write it like 2027-03-26, or 12-25 for every year"),
            ),
        }
    }
    holidays
}

fn cron(text: &str) -> Result<Cron, String> {
    if text.len() > CRON_CHARACTERS {
        return Err(format!("A cron expression can have at most {CRON_CHARACTERS} characters"));
    }
    // With this rule `30 2,14 * * *` keeps both runs on the day that has no 02:30.
    let parser = CronParser::builder().year(Year::Disallowed).fixed_time_rule(FixedTimeRule::NoWildcard);
    parser.sloppy_ranges(true).build().parse(text).map_err(|error| {
        let cause = match text.split_whitespace().count() {
            1 | 5 | 6 => error.to_string().trim_end_matches('.').to_owned(),
            count => format!("it has {count} fields"),
        };
        format!(
            "`{text}` is not a cron expression: {cause}. Write minute, hour, day, month and weekday, like 15 2 * * *"
        )
    })
}

fn zone(text: &str) -> Result<Tz, String> {
    text.parse().map_err(|_| {
        let hint = did_you_mean(text, TZ_VARIANTS.iter().map(|zone| zone.name()));
        format!("`{text}` is not a time zone name like Europe/Berlin{hint}")
    })
}

fn date(text: &str) -> Result<NaiveDate, String> {
    let day = NaiveDate::parse_from_str(text, "%F").ok().filter(|day| (1900..=9999).contains(&day.year()));
    day.ok_or_else(|| format!("`{text}` is not a date. Write it like 2027-03-26"))
}

fn time(text: &str) -> Result<NaiveTime, String> {
    let time = NaiveTime::parse_from_str(text, "%T").or_else(|_| NaiveTime::parse_from_str(text, "%R"));
    let time = time.ok().filter(|time| time.nanosecond() == 0);
    time.ok_or_else(|| format!("`{text}` is not a time of day. Write it like 02:15 or 18:30:45"))
}

fn step(text: &str) -> Result<TimeDelta, String> {
    let length =
        parse_duration(text).filter(|length| length.subsec_nanos() == 0 && !length.is_zero() && *length <= DAY);
    length
        .and_then(|length| TimeDelta::from_std(length).ok())
        .ok_or_else(|| format!("`{text}` is not a length of time from 1s to 24h, like 30s, 15m or 2h"))
}
