//! <poll> and <cron> as schedules.

use dpf_model::{
    parse_duration,
    schedule::{Repeat, Schedule},
};
use roxmltree::Node;

use super::xml;
use crate::import::{Destination, Fidelity, draft::Draft};

const DAY_SECONDS: u64 = 86_400;
/// LabKey counts an interval from when it was switched on; any fixed day will do for counting days.
const FIRST_DAY: &str = "2000-01-01";

pub(super) fn add(draft: &mut Draft, destination: &mut Destination, node: Node<'_, '_>) {
    let name = draft.process.name.clone();
    if let Some(interval) = xml::child(node, "poll").map(|poll| xml::attribute(poll, "interval").unwrap_or_default()) {
        let (label, when) = (format!("Polling every `{interval}`"), poll(interval));
        if when.is_ok() {
            draft.note(Fidelity::Exact, None, format!("{label} is counted from midnight."));
        }
        draft.add_schedule(destination, &name, &label, when);
    }
    if let Some(expression) =
        xml::child(node, "cron").map(|cron| xml::attribute(cron, "expression").unwrap_or_default())
    {
        let when = quartz(expression).map(|cron| Schedule { cron: Some(cron), ..Schedule::default() });
        draft.add_schedule(destination, &name, &format!("The schedule `{expression}`"), when);
    }
}

fn poll(interval: &str) -> Result<Schedule, String> {
    let interval = interval.to_lowercase();
    let length = parse_duration(&interval).ok_or("It is not a length of time with its unit, such as 30s, 5m or 1h")?;
    let daily = Schedule { repeat: Some(Repeat::Daily), ..Schedule::default() };
    if length.as_secs() < DAY_SECONDS {
        return Ok(Schedule { every: Some(interval), ..daily });
    }
    let days = u16::try_from(length.as_secs() / DAY_SECONDS).ok().filter(|_| length.as_secs() % DAY_SECONDS == 0);
    let days = days.ok_or("Past a day, a schedule counts whole days")?;
    Ok(Schedule {
        interval: days,
        at: Some("00:00".to_owned()),
        start: (days > 1).then(|| FIRST_DAY.to_owned()),
        ..daily
    })
}

/// Quartz has `?` and a year, and counts weekdays from Sunday as 1.
fn quartz(expression: &str) -> Result<String, String> {
    let fields: Vec<&str> = expression.split_whitespace().map(|field| if field == "?" { "*" } else { field }).collect();
    let (start, weekdays) = match fields.as_slice() {
        [.., weekdays] if fields.len() == 6 => (&fields[..5], weekdays),
        [.., weekdays, "*"] if fields.len() == 7 => (&fields[..5], weekdays),
        _ if fields.len() == 7 => {
            return Err("It names years; give a schedule a `start` and an `end` instead".to_owned());
        }
        _ => return Err("Quartz's cron has six or seven fields".to_owned()),
    };
    let weekdays: Option<Vec<String>> = weekdays.split(',').map(weekday_term).collect();
    Ok(format!(
        "{} {}",
        start.join(" "),
        weekdays.ok_or("Its weekdays are not numbers from 1 to 7, or names")?.join(",")
    ))
}

fn weekday_term(term: &str) -> Option<String> {
    const NAMES: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
    let term = term.to_uppercase();
    let day = |text: &str| {
        let number = text.parse::<usize>().ok().filter(|number| (1..=7).contains(number)).map(|number| number - 1);
        number.or_else(|| NAMES.iter().position(|name| *name == text))
    };
    if let Some((own, nth)) = term.split_once('#') {
        return Some(format!("{}#{nth}", day(own)?));
    }
    match term.strip_suffix('L') {
        Some("") => return Some("SAT".to_owned()),
        Some(own) => return Some(format!("{}L", day(own)?)),
        None if term == "*" => return Some(term),
        None => {}
    }
    // Ranges are spelt out: they may run past Saturday, and in cron a step would reach a second Sunday.
    let (range, step) = term.split_once('/').map_or((term.as_str(), None), |(range, step)| (range, Some(step)));
    let (first, last) = match range.split_once('-') {
        Some((first, last)) => (day(first)?, day(last)?),
        None if range == "*" => (0, 6),
        None => (day(range)?, if step.is_some() { 6 } else { day(range)? }),
    };
    let step = step.map_or(Some(1), |step| step.parse().ok().filter(|step| *step > 0))?;
    let days = (first..=if last < first { last + 7 } else { last }).step_by(step).map(|day| NAMES[day % 7]);
    Some(days.collect::<Vec<_>>().join(","))
}
