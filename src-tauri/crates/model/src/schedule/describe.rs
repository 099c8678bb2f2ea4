//! A timetable as one sentence.

use std::fmt;

use chrono::{NaiveDate, NaiveTime, TimeDelta, Timelike};

use super::{
    DayType, Timetable, Weekday,
    days::Days,
    timetable::{END_OF_DAY, Rule, Times},
};

impl fmt::Display for Timetable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut start = self.start.map(date);
        let when = match &self.rule {
            Rule::Cron(cron) => cron.describe().trim_end_matches('.').to_owned(),
            Rule::Words { days: Days::Once, times, .. } => {
                format!("On {} {}", start.take().unwrap_or_default(), times_of_day(*times))
            }
            Rule::Words { days: Days::Daily, interval: 1, times: times @ Times::Window { .. } } => {
                times_of_day(*times).replacen('e', "E", 1)
            }
            Rule::Words { days, interval, times } => {
                let comma = if matches!(times, Times::At(_)) { "" } else { "," };
                format!("{}{comma} {}", which_days(days, *interval), times_of_day(*times))
            }
        };
        write!(formatter, "{when} ({})", self.zone)?;
        match (start, self.end.map(date)) {
            (Some(start), Some(end)) => write!(formatter, ", from {start} to {end}")?,
            (Some(start), None) => write!(formatter, ", from {start}")?,
            (None, Some(end)) => write!(formatter, ", until {end}")?,
            (None, None) => {}
        }
        match self.holidays.dates.len() + self.holidays.yearly.len() {
            0 => Ok(()),
            1 => write!(formatter, ", except on 1 holiday"),
            count => write!(formatter, ", except on {count} holidays"),
        }
    }
}

fn date(day: NaiveDate) -> String {
    day.format("%-d %b %Y").to_string()
}

fn clock(time: NaiveTime) -> String {
    time.format(if time.second() == 0 { "%R" } else { "%T" }).to_string()
}

/// "day", "3 days".
fn period(count: i64, unit: &str) -> String {
    if count == 1 { unit.to_owned() } else { format!("{count} {unit}s") }
}

fn length(every: TimeDelta) -> String {
    match every.num_seconds() {
        seconds if seconds % 3_600 == 0 => period(seconds / 3_600, "hour"),
        seconds if seconds % 60 == 0 => period(seconds / 60, "minute"),
        seconds => period(seconds, "second"),
    }
}

fn times_of_day(times: Times) -> String {
    match times {
        Times::At(time) => format!("at {}", clock(time)),
        Times::Window { every, from, until } => {
            let window = match (from, until) {
                (NaiveTime::MIN, END_OF_DAY) => String::new(),
                (_, END_OF_DAY) => format!(" from {}", clock(from)),
                _ if until < from => format!(" from {} to {} the next day", clock(from), clock(until)),
                _ => format!(" from {} to {}", clock(from), clock(until)),
            };
            format!("every {}{window}", length(every))
        }
    }
}

fn weekdays(days: &[Weekday]) -> String {
    let names: Vec<String> = days.iter().map(|day| format!("{day:?}")).collect();
    let is_unbroken = days.windows(2).all(|pair| pair[0] as u8 + 1 == pair[1] as u8);
    match names.as_slice() {
        [first, _, .., last] if is_unbroken => format!("{first} to {last}"),
        [others @ .., _, last] => format!("{} and {last}", names[..=others.len()].join(", ")),
        _ => names.concat(),
    }
}

fn which_days(days: &Days, interval: u16) -> String {
    let every = |unit| period(interval.into(), unit);
    match days {
        Days::Once | Days::Daily => format!("Every {}", every("day")),
        Days::Weekly(days, _) if interval == 1 => format!("Every {}", weekdays(days)),
        Days::Weekly(days, _) => format!("Every {} on {}", every("week"), weekdays(days)),
        Days::OfMonth(day @ 29..) => format!("On day {day} of every {} that has one", every("month")),
        Days::OfMonth(day) => format!("On day {day} of every {}", every("month")),
        Days::Nth(nth, day_type) => {
            let counted = match day_type {
                DayType::Day => "day".to_owned(),
                DayType::Weekday => "weekday".to_owned(),
                DayType::WeekendDay => "weekend day".to_owned(),
                DayType::BusinessDay => "business day".to_owned(),
                named => format!("{named:?}"),
            };
            format!("On the {} {counted} of every {}", format!("{nth:?}").to_lowercase(), every("month"))
        }
    }
}
