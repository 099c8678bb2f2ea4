//! Due times. The time is always passed in.

use std::iter;

use chrono::{DateTime, MappedLocalTime, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound, TimeDelta, Utc};
use chrono_tz::{GapInfo, Tz};
use croner::Cron;

use super::{
    MOST_HOLIDAYS,
    days::{Days, Holidays},
};

type Moment = DateTime<Utc>;
type Moments<'a> = Box<dyn Iterator<Item = Moment> + 'a>;

const SECOND: TimeDelta = TimeDelta::seconds(1);
const DAY: TimeDelta = TimeDelta::days(1);
pub(super) const END_OF_DAY: NaiveTime = NaiveTime::from_hms_opt(23, 59, 59).expect("it is a time");
/// After this many holidays in a row, yearly ones must be covering every due day.
const HOLIDAYS_IN_A_ROW: usize = MOST_HOLIDAYS + 400;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Timetable {
    pub(super) rule: Rule,
    pub(super) zone: Tz,
    pub(super) start: Option<NaiveDate>,
    pub(super) end: Option<NaiveDate>,
    pub(super) holidays: Holidays,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Rule {
    Cron(Box<Cron>),
    Words { days: Days, interval: u16, times: Times },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Times {
    At(NaiveTime),
    Window { every: TimeDelta, from: NaiveTime, until: NaiveTime },
}

impl Timetable {
    pub fn zone(&self) -> Tz {
        self.zone
    }

    /// Every due time later than `time`, in order.
    pub fn after(&self, time: Moment) -> impl Iterator<Item = Moment> + '_ {
        let mut latest = time.trunc_subsecs(0);
        let found: Moments<'_> = match &self.rule {
            Rule::Cron(cron) => Box::new(iter::successors(Some(latest), |time| self.next_by_cron(cron, *time)).skip(1)),
            Rule::Words { days, interval, times } => self.by_words(days, *interval, *times, latest),
        };
        // Several times in a skipped hour all move to its end.
        found.filter(move |time| {
            let is_new = *time > latest;
            latest = latest.max(*time);
            is_new
        })
    }

    pub fn next_after(&self, time: Moment) -> Option<Moment> {
        self.after(time).next()
    }

    /// The last due time that is later than `after` and not later than `until`, found without visiting the others.
    pub fn last_between(&self, after: Moment, until: Moment) -> Option<Moment> {
        let mut found = self.next_after(after).filter(|time| *time <= until)?;
        let mut ceiling = until.trunc_subsecs(0);
        while found < ceiling {
            let middle = found + TimeDelta::seconds((ceiling - found).num_seconds() / 2);
            match self.next_after(middle).filter(|time| *time <= ceiling) {
                Some(later) => found = later,
                None => ceiling = middle,
            }
        }
        Some(found)
    }

    pub(super) fn is_ever_due(&self) -> bool {
        let beginning = self.start.map_or(Moment::UNIX_EPOCH, |start| self.just_before(start));
        self.next_after(beginning).is_some()
    }

    fn day_of(&self, time: Moment) -> NaiveDate {
        time.with_timezone(&self.zone).date_naive()
    }

    fn is_over(&self, day: NaiveDate) -> bool {
        self.end.is_some_and(|end| day > end)
    }

    fn just_before(&self, day: NaiveDate) -> Moment {
        self.readings(day.into()).0 - SECOND
    }

    /// The first and the last moment at which the clock shows this. A skipped time is the end of its gap.
    fn readings(&self, wall: NaiveDateTime) -> (Moment, Moment) {
        match wall.and_local_timezone(self.zone) {
            MappedLocalTime::Single(time) => (time.to_utc(), time.to_utc()),
            MappedLocalTime::Ambiguous(first, last) => (first.to_utc(), last.to_utc()),
            MappedLocalTime::None => {
                let end = GapInfo::new(&wall, &self.zone).and_then(|gap| gap.end);
                let end = end.map_or(wall.and_utc(), |end| end.to_utc());
                (end, end)
            }
        }
    }

    fn next_by_cron(&self, cron: &Cron, after: Moment) -> Option<Moment> {
        let mut after = self.start.map_or(after, |start| after.max(self.just_before(start)));
        for _ in 0..HOLIDAYS_IN_A_ROW {
            let time = cron.find_next_occurrence(&after.with_timezone(&self.zone), false).ok()?.to_utc();
            let day = Some(self.day_of(time)).filter(|day| !self.is_over(*day))?;
            if !self.holidays.contain(day) {
                return Some(time);
            }
            after = time.max(self.just_before(day + DAY));
        }
        None
    }

    fn by_words<'a>(&'a self, days: &'a Days, interval: u16, times: Times, after: Moment) -> Moments<'a> {
        // Yesterday's window may still be open.
        let yesterday = self.day_of(after) - DAY;
        let start = self.start.unwrap_or(yesterday);
        let mut in_a_row = 0;
        let days = days.on_or_after(yesterday.max(start), start, interval, &self.holidays).take_while(move |day| {
            in_a_row = if self.holidays.contain(*day) { in_a_row + 1 } else { 0 };
            in_a_row < HOLIDAYS_IN_A_ROW && !self.is_over(*day)
        });
        Box::new(days.filter(|day| !self.holidays.contain(*day)).flat_map(move |day| self.times_on(day, times, after)))
    }

    /// May include some that are not later than `after`.
    fn times_on(&self, day: NaiveDate, times: Times, after: Moment) -> Moments<'_> {
        let (every, from, until) = match times {
            Times::At(time) => return Box::new(iter::once(self.readings(day.and_time(time)).0)),
            Times::Window { every, from, until } => (every, from, until),
        };
        let (opens, closes) = (day.and_time(from), if until < from { day + DAY } else { day }.and_time(until));
        if every > TimeDelta::hours(1) {
            // "Every 6 hours" means the same times of day when the clocks change.
            let walls = iter::successors(Some(opens), move |wall| Some(*wall + every));
            return Box::new(walls.take_while(move |wall| *wall <= closes).map(|wall| self.readings(wall).0));
        }
        // "Every 10 minutes" means no pause and no rush when they do.
        let (opens, closes) = (self.readings(opens).0, self.readings(closes).1);
        let passed = (after - opens).num_seconds().max(0);
        let first = opens + TimeDelta::seconds(passed - passed % every.num_seconds());
        Box::new(iter::successors(Some(first), move |time| Some(*time + every)).take_while(move |time| *time <= closes))
    }
}
