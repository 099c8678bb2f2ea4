//! The calendar days of a schedule in words. Time zones play no part here.

use std::{collections::HashSet, iter};

use chrono::{Datelike, Months, NaiveDate, NaiveTime, TimeDelta};
use rrule::{Frequency, NWeekday, RRule, Unvalidated};

use super::{DayType, Nth, Weekday};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Holidays {
    pub dates: HashSet<NaiveDate>,
    /// Month and day.
    pub yearly: HashSet<(u32, u32)>,
}

impl Holidays {
    pub fn contain(&self, day: NaiveDate) -> bool {
        self.dates.contains(&day) || self.yearly.contains(&(day.month(), day.day()))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Days {
    Once,
    Daily,
    /// These days, in weeks that begin on that one.
    Weekly(Vec<Weekday>, Weekday),
    OfMonth(u8),
    Nth(Nth, DayType),
}

const WEEK: [chrono::Weekday; 7] = {
    use chrono::Weekday::{Fri, Mon, Sat, Sun, Thu, Tue, Wed};
    [Mon, Tue, Wed, Thu, Fri, Sat, Sun]
};

impl Days {
    /// Those from `from` on, holidays included. Intervals are counted from `start`, which is not after `from`.
    pub fn on_or_after<'a>(
        &'a self,
        from: NaiveDate,
        start: NaiveDate,
        interval: u16,
        holidays: &'a Holidays,
    ) -> Box<dyn Iterator<Item = NaiveDate> + 'a> {
        if *self == Self::Once {
            return Box::new(iter::once(start).filter(move |day| *day >= from));
        }
        // The rule begins in the current period, so that an old schedule costs no more than a new one.
        let begin = self.period_start(from, start, interval).and_time(NaiveTime::MIN).and_utc();
        let rules = self.rule().interval(interval).build(begin.with_timezone(&rrule::Tz::UTC));
        let days = rules.into_iter().flat_map(|rules| (&rules.limit()).into_iter()).map(|time| time.date_naive());
        let chosen = days.filter_map(move |day| match self {
            Self::Nth(nth, DayType::BusinessDay) => business_day(day, *nth, holidays),
            _ => Some(day),
        });
        Box::new(chosen.filter(move |day| *day >= from))
    }

    /// The first day of the latest day, week or month up to `from` that the interval does not pass over.
    fn period_start(&self, from: NaiveDate, start: NaiveDate, interval: u16) -> NaiveDate {
        let in_steps = |origin: NaiveDate, length: i64| {
            from - TimeDelta::days((from - origin).num_days() % (length * i64::from(interval)))
        };
        match self {
            Self::Once | Self::Daily => in_steps(start, 1),
            Self::Weekly(_, first) => in_steps(start.week(WEEK[*first as usize]).first_day(), 7),
            Self::OfMonth(_) | Self::Nth(..) => {
                let month = |day: NaiveDate| day.year_ce().1 * 12 + day.month0();
                let first = from - TimeDelta::days(from.day0().into());
                first - Months::new((month(from) - month(start)) % u32::from(interval))
            }
        }
    }

    fn rule(&self) -> RRule<Unvalidated> {
        let monthly = RRule::new(Frequency::Monthly);
        match self {
            Self::Once | Self::Daily => RRule::new(Frequency::Daily),
            Self::Weekly(days, first) => RRule::new(Frequency::Weekly)
                .week_start(WEEK[*first as usize])
                .by_weekday(days.iter().map(|day| NWeekday::Every(WEEK[*day as usize])).collect()),
            Self::OfMonth(day) => monthly.by_month_day(vec![day.cast_signed()]),
            // A rule cannot count around holidays, so it only finds the month.
            Self::Nth(_, DayType::BusinessDay) => monthly.by_month_day(vec![1]),
            Self::Nth(nth, day_type) => {
                let counted = match day_type {
                    DayType::Day => &WEEK[..],
                    DayType::Weekday | DayType::BusinessDay => &WEEK[..5],
                    DayType::WeekendDay => &WEEK[5..],
                    one => &WEEK[*one as usize..=*one as usize],
                };
                let position = if *nth == Nth::Last { -1 } else { *nth as i32 + 1 };
                monthly.by_weekday(counted.iter().copied().map(NWeekday::Every).collect()).by_set_pos(vec![position])
            }
        }
    }
}

fn business_day(first: NaiveDate, nth: Nth, holidays: &Holidays) -> Option<NaiveDate> {
    let month = first.iter_days().take_while(|day| day.month() == first.month());
    let mut open = month.filter(|day| WEEK[..5].contains(&day.weekday()) && !holidays.contain(*day));
    if nth == Nth::Last { open.last() } else { open.nth(nth as usize) }
}
