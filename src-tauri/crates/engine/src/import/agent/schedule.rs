//! A row of `sysschedules` as a schedule in words.

use dpf_model::schedule::{DayType, Nth, Repeat, Schedule, Weekday};

use super::msdb::{AgentSchedule, Job};
use crate::import::{Destination, Fidelity, draft::Draft, names};

const NO_END: i64 = 99_991_231;
const END_OF_DAY: i64 = 235_959;
/// In the order of their bits.
const WEEKDAYS: [Weekday; 7] = {
    use Weekday::{Friday, Monday, Saturday, Sunday, Thursday, Tuesday, Wednesday};
    [Sunday, Monday, Tuesday, Wednesday, Thursday, Friday, Saturday]
};
/// By their numbers, from 1.
const DAY_TYPES: [DayType; 10] = {
    use DayType::{Day, Friday, Monday, Saturday, Sunday, Thursday, Tuesday, Wednesday, Weekday, WeekendDay};
    [Sunday, Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Day, Weekday, WeekendDay]
};

pub(super) fn add(draft: &mut Draft, destination: &mut Destination, job: &Job, row: &AgentSchedule) {
    // Every schedule arrives paused, so only its name can keep this one from being resumed with the rest.
    let state = if job.enabled == 0 || row.enabled == 0 { " (was disabled)" } else { "" };
    let name = names::fit(&format!("{}: {}", draft.process.name, row.name), state);
    let (label, when) = (format!("The schedule `{}`", row.name), convert(row));
    if when.is_ok() && row.enabled == 0 {
        draft.note(Fidelity::Exact, None, format!("{label} is disabled in SQL Agent."));
    }
    if let Some(day) = when.as_ref().ok().and_then(|when| when.day).filter(|day| *day > 28) {
        draft.note(Fidelity::Exact, None, format!("{label} is not due in a month without a day {day}."));
    }
    draft.add_schedule(destination, &name, &label, when);
}

fn date(number: i64) -> String {
    format!("{:04}-{:02}-{:02}", number / 10_000, number / 100 % 100, number % 100)
}

fn time(number: i64) -> String {
    let seconds = if number % 100 == 0 { String::new() } else { format!(":{:02}", number % 100) };
    format!("{:02}:{:02}{seconds}", number / 10_000, number / 100 % 100)
}

fn convert(row: &AgentSchedule) -> Result<Schedule, String> {
    let unknown = |column: &str, value: i64| format!("Its {column} is {value}, which SQL Agent does not define");
    let interval = |number: i64| u16::try_from(number.max(1)).unwrap_or(u16::MAX);
    let mut schedule = Schedule {
        start: row.active_start_date.filter(|day| *day != 0).map(date),
        end: row.active_end_date.filter(|day| ![0, NO_END].contains(day)).map(date),
        at: Some(time(row.active_start_time)),
        interval: interval(row.freq_recurrence_factor),
        repeat: Some(Repeat::Monthly),
        // SQL Agent does not make up for the time that it was stopped.
        catch_up: false,
        ..Schedule::default()
    };
    match row.freq_type {
        1 => return Ok(Schedule { repeat: Some(Repeat::Once), interval: 1, end: None, ..schedule }),
        4 => (schedule.repeat, schedule.interval) = (Some(Repeat::Daily), interval(row.freq_interval)),
        8 => {
            schedule.repeat = Some(Repeat::Weekly);
            let chosen = WEEKDAYS.into_iter().enumerate().filter(|(bit, _)| row.freq_interval >> bit & 1 == 1);
            schedule.weekdays = chosen.map(|(_, day)| day).collect();
            if schedule.interval > 1 {
                schedule.week_start = Weekday::Sunday;
            }
        }
        16 => schedule.day = Some(u8::try_from(row.freq_interval).unwrap_or(0)),
        32 => {
            let nth = [(1, Nth::First), (2, Nth::Second), (4, Nth::Third), (8, Nth::Fourth), (16, Nth::Last)];
            let nth = nth.into_iter().find(|(number, _)| *number == row.freq_relative_interval);
            let day_type = (1..).zip(DAY_TYPES).find(|(number, _)| *number == row.freq_interval);
            schedule.nth = Some(nth.ok_or_else(|| unknown("freq_relative_interval", row.freq_relative_interval))?.1);
            schedule.day_type = Some(day_type.ok_or_else(|| unknown("freq_interval", row.freq_interval))?.1);
        }
        64 => return Err("It is due when SQL Agent starts, and a schedule here is due only at times".to_owned()),
        128 => return Err("It is due when the server is idle, and a schedule here is due only at times".to_owned()),
        other => return Err(unknown("freq_type", other)),
    }
    let unit = match row.freq_subday_type {
        0 | 1 => return Ok(schedule),
        2 => 's',
        4 => 'm',
        8 => 'h',
        other => return Err(unknown("freq_subday_type", other)),
    };
    let until = row.active_end_time.unwrap_or(END_OF_DAY);
    if until != row.active_start_time {
        schedule.every = Some(format!("{}{unit}", row.freq_subday_interval));
        schedule.until = (until != END_OF_DAY).then(|| time(until));
    }
    Ok(schedule)
}
