//! When a process or a report is due: in cron, or in words.

mod days;
mod describe;
mod read;
#[cfg(test)]
mod tests;
mod timetable;

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;
pub use timetable::Timetable;

use crate::{Kind, Part, Problem, Problems, Visit, definition::drop_blank, parse_duration};

pub const MOST_HOLIDAYS: usize = 1_000;
pub const LONGEST_INTERVAL: u16 = 999;
/// How long after its due time a run may start before that is mailed, unless the schedule says otherwise.
pub const LATE_AFTER: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Repeat {
    Daily,
    Weekly,
    Monthly,
    Once,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Weekday {
    Monday,
    Tuesday,
    Wednesday,
    Thursday,
    Friday,
    Saturday,
    Sunday,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Nth {
    First,
    Second,
    Third,
    Fourth,
    Last,
}

/// What `nth` counts within a month.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DayType {
    Monday,
    Tuesday,
    Wednesday,
    Thursday,
    Friday,
    Saturday,
    Sunday,
    Day,
    Weekday,
    WeekendDay,
    /// A weekday that is not among the schedule's holidays.
    BusinessDay,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Schedule {
    pub name: String,
    pub process: Option<String>,
    pub report: Option<String>,
    /// In place of the words, which run from `repeat` to `until`.
    pub cron: Option<String>,
    pub repeat: Option<Repeat>,
    /// Every so many days, weeks or months, counted from `start`.
    pub interval: u16,
    pub weekdays: Vec<Weekday>,
    /// Decides which days belong together when `interval` passes over weeks.
    pub week_start: Weekday,
    pub day: Option<u8>,
    pub nth: Option<Nth>,
    pub day_type: Option<DayType>,
    /// The time of day, or with `every` the start of the window.
    pub at: Option<String>,
    pub every: Option<String>,
    /// The end of the window; a time before `at` is on the next day.
    pub until: Option<String>,
    pub time_zone: String,
    /// The first and the last day.
    pub start: Option<String>,
    pub end: Option<String>,
    /// Days without a due time: `2027-03-26`, or `12-25` for every year.
    pub holidays: Vec<String>,
    pub paused: bool,
    /// Makes one run for the due times that passed while no scheduler was running.
    pub catch_up: bool,
    /// Lengths of time, or `off`.
    pub late_after: Option<String>,
    pub overlong_after: Option<String>,
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            name: String::new(),
            process: None,
            report: None,
            cron: None,
            repeat: None,
            interval: 1,
            weekdays: Vec::new(),
            week_start: Weekday::Monday,
            day: None,
            nth: None,
            day_type: None,
            at: None,
            every: None,
            until: None,
            time_zone: "UTC".to_owned(),
            start: None,
            end: None,
            holidays: Vec::new(),
            paused: false,
            catch_up: true,
            late_after: None,
            overlong_after: None,
        }
    }
}

/// When to raise an alert.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Threshold {
    Usual,
    After(Duration),
    Off,
}

impl Threshold {
    fn read(text: Option<&str>) -> Option<Self> {
        match text {
            None => Some(Self::Usual),
            Some("off") => Some(Self::Off),
            Some(text) => parse_duration(text).filter(|length| length.as_secs() > 0).map(Self::After),
        }
    }
}

impl Schedule {
    pub(crate) fn identity(&self) -> String {
        self.name.clone()
    }

    /// Its due times, whether or not it is paused.
    pub fn timetable(&self) -> Result<Timetable, Vec<Problem>> {
        let mut problems = Problems::default();
        let timetable = read::timetable(self, &mut problems);
        let problems = problems.into_vec();
        timetable.filter(|_| problems.is_empty()).ok_or(problems)
    }

    /// Also refuses one that is never due. Finding that out can take a search through centuries.
    pub fn checked_timetable(&self) -> Result<Timetable, Vec<Problem>> {
        let timetable = self.timetable()?;
        if timetable.is_ever_due() {
            return Ok(timetable);
        }
        let path = if self.cron.is_some() { "cron" } else { "repeat" };
        let message = "This is never due: check its days against its start, end and holidays";
        Err(vec![Problem { path: path.to_owned(), message: message.to_owned() }])
    }

    /// `None` when lateness is not mailed.
    pub fn late_after(&self) -> Option<Duration> {
        match Threshold::read(self.late_after.as_deref())? {
            Threshold::Usual => Some(LATE_AFTER),
            Threshold::After(length) => Some(length),
            Threshold::Off => None,
        }
    }

    pub fn overlong_after(&self) -> Threshold {
        Threshold::read(self.overlong_after.as_deref()).unwrap_or(Threshold::Usual)
    }
}

impl Part for Schedule {
    fn validate(&self, problems: &mut Problems) {
        problems.name("name", &self.name);
        match (&self.process, &self.report) {
            (None, None) => problems.add("process", "Choose the `process` or the `report` that it runs"),
            (Some(_), Some(_)) => problems.add("report", "A schedule runs a `process` or a `report`, not both"),
            _ => {}
        }
        for problem in self.checked_timetable().err().into_iter().flatten() {
            problems.add(&problem.path, problem.message);
        }
        for (key, text) in [("late_after", &self.late_after), ("overlong_after", &self.overlong_after)] {
            if Threshold::read(text.as_deref()).is_none() {
                problems.add(key, "Write a length of time, like 45s, 30m or 2h, or `off`");
            }
        }
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        if let Some(name) = &mut self.process {
            visit(Kind::Process, "process", name);
        }
        if let Some(code) = &mut self.report {
            visit(Kind::Report, "report", code);
        }
    }

    fn normalize(&mut self) {
        let Self { process, report, cron, at, every, until, start, end, late_after, overlong_after, .. } = self;
        for field in [process, report, cron, at, every, until, start, end, late_after, overlong_after] {
            drop_blank(field);
        }
        if self.cron.is_none() && (self.at.is_some() || self.every.is_some()) {
            self.repeat.get_or_insert(Repeat::Daily);
        }
        self.weekdays.sort();
        self.weekdays.dedup();
    }
}
