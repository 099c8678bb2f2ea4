use std::collections::HashMap;

use chrono::{TimeDelta, Timelike};
use dpf_db::{Param, from_row, params};
use dpf_model::{Definition, Kind, Part, Problem, name_key, schedule::Schedule};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    ApiError, Result, Studio, Timestamp,
    definitions::{self, Edit, Rejection},
    scheduler::{
        claim::timetable,
        log::{self, DueTime},
        presence::{self, LiveScheduler},
        retention,
    },
};

operations!(ScheduleOperations {
    list_schedules(ScheduleFilter) -> Vec<ScheduleInfo>;
    preview_schedule(Schedule) -> SchedulePreview;
    time_zones(()) -> Vec<String>;
    set_schedule_paused(SetPaused) -> ();
    next_due_times(()) -> Vec<NextDue>;
    coming_due_times(DuePeriod) -> Vec<ComingDue>;
    list_due_times(DueFilter) -> Vec<DueTime>;
    troubled_due_times(()) -> Vec<DueTime>;
    scheduler_status(()) -> SchedulerStatus;
    set_window_scheduler(bool) -> ();
    get_retention(()) -> Option<u32>;
    set_retention(Option<u32>) -> ();
    runs_past_retention(u32) -> u32;
});

const PREVIEWED: usize = 10;
/// Enough for every five minutes of a day.
const COMING_EACH: usize = 300;
const TROUBLES_SHOWN: u32 = 200;
pub const MOST_DUE_TIMES: u32 = 100_000;

/// Without any of these, every schedule.
#[derive(Debug, Default, Deserialize, Type)]
#[serde(default)]
pub struct ScheduleFilter {
    pub process: Option<String>,
    pub report: Option<String>,
}

#[derive(Debug, Serialize, Type)]
pub struct ScheduleInfo {
    pub schedule: Schedule,
    pub version: u32,
    /// When it is due, in one sentence.
    pub sentence: String,
    /// `None` when it is paused or over. In the past while no scheduler is running.
    pub next: Option<Timestamp>,
    pub last: Option<DueTime>,
}

#[derive(Debug, Serialize, Type)]
pub struct PreviewedTime {
    pub time: Timestamp,
    /// As the clock in the schedule's time zone shows it.
    pub day: String,
    pub clock: String,
}

#[derive(Debug, Default, Serialize, Type)]
pub struct SchedulePreview {
    pub sentence: String,
    pub times: Vec<PreviewedTime>,
    /// Why there is neither.
    pub problems: Vec<Problem>,
}

#[derive(Debug, Deserialize, Type)]
pub struct SetPaused {
    pub name: String,
    pub paused: bool,
}

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct NextDue {
        pub process: String,
        pub next: Timestamp,
    }
}

#[derive(Debug, Deserialize, Type)]
pub struct DuePeriod {
    pub from: Timestamp,
    pub to: Timestamp,
}

#[derive(Debug, Serialize, Type)]
pub struct ComingDue {
    pub schedule: String,
    pub process: Option<String>,
    pub report: Option<String>,
    /// At most 300.
    pub times: Vec<Timestamp>,
    pub has_more: bool,
}

#[derive(Debug, Default, Deserialize, Type)]
#[serde(default)]
pub struct DueFilter {
    pub schedule: Option<String>,
    /// The last row of the page before.
    pub before: Option<DueCursor>,
    pub limit: u32,
}

#[derive(Debug, Deserialize, Type)]
pub struct DueCursor {
    pub due: Timestamp,
    pub id: i32,
}

#[derive(Debug, Serialize, Type)]
pub struct SchedulerStatus {
    pub alive: Vec<LiveScheduler>,
    /// This window fires schedules while it is open.
    pub this_window: bool,
    /// Schedules that are neither paused nor over.
    pub active_schedules: u32,
    /// Those that have been due for over a minute without a scheduler taking them.
    pub overdue_schedules: u32,
}

pub async fn list_schedules(studio: &Studio, filter: ScheduleFilter) -> Result<Vec<ScheduleInfo>> {
    let mut db = studio.db().await?;
    let (condition, params): (_, Vec<Param>) = match (filter.process, filter.report) {
        (Some(name), _) => ("s.Process_ID = ?", vec![definitions::process_id(&mut db, &name).await?.into()]),
        (_, Some(code)) => ("lower(s.Report_Code) = lower(?)", vec![code.into()]),
        _ => ("1 = 1", Vec::new()),
    };
    let latest = log::latest(&mut db, condition, &params).await?;
    let mut latest: HashMap<String, DueTime> = latest.into_iter().map(|due| (due.schedule.clone(), due)).collect();
    let sql =
        format!("select s.Definition, s.Version, s.Next_Due from Schedule s where {condition} order by s.Name_Key");
    let info = |(json, version, next): (String, u32, Option<Timestamp>)| {
        let schedule: Schedule = serde_json::from_str(&json)?;
        let sentence = timetable(&schedule).map_or_else(|error| error.message, |times| times.to_string());
        Ok(ScheduleInfo { last: latest.remove(&schedule.name), schedule, version, sentence, next })
    };
    db.all(&sql, &params).await?.into_iter().map(info).collect()
}

/// For an editor: the schedule need not be saved, named or aimed at anything.
pub async fn preview_schedule(studio: &Studio, mut schedule: Schedule) -> Result<SchedulePreview> {
    schedule.normalize();
    let timetable = match schedule.checked_timetable() {
        Ok(timetable) => timetable,
        Err(problems) => return Ok(SchedulePreview { problems, ..SchedulePreview::default() }),
    };
    let times: Vec<_> = timetable.after(studio.catalog()?.now().0).take(PREVIEWED).collect();
    let clock = if times.iter().all(|time| time.second() == 0) { "%R %Z" } else { "%T %Z" };
    let shown = |time: chrono::DateTime<chrono::Utc>| {
        let local = time.with_timezone(&timetable.zone());
        let [day, clock] = ["%a %-d %b %Y", clock].map(|layout| local.format(layout).to_string());
        PreviewedTime { time: Timestamp(time), day, clock }
    };
    let times = times.into_iter().map(shown).collect();
    Ok(SchedulePreview { sentence: timetable.to_string(), times, problems: Vec::new() })
}

pub async fn time_zones(_: &Studio, (): ()) -> Result<Vec<String>> {
    Ok(chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name().to_owned()).collect())
}

/// Due times that pass during a pause are not caught up.
pub async fn set_schedule_paused(studio: &Studio, SetPaused { name, paused }: SetPaused) -> Result<()> {
    let catalog = studio.catalog()?;
    let mut db = catalog.begin_edit().await?;
    let schedule: Schedule = definitions::get_as(&mut db, Kind::Schedule, &name).await?;
    let edit = Edit::Put(Definition::Schedule(Schedule { paused, ..schedule }));
    definitions::change_within(&catalog, &mut db, vec![edit]).await.map_err(Rejection::into_error)?;
    Ok(db.commit().await?)
}

/// Each scheduled process's earliest due time. It is in the past while no scheduler is running.
pub async fn next_due_times(studio: &Studio, (): ()) -> Result<Vec<NextDue>> {
    let sql = "select p.Name, min(s.Next_Due) from Schedule s join Process p on p.Process_ID = s.Process_ID
               where s.Next_Due is not null group by p.Name order by 2";
    Ok(studio.db().await?.all(sql, &[]).await?)
}

/// The schedules that are due in the part of the period that is still to come.
pub async fn coming_due_times(studio: &Studio, DuePeriod { from, to }: DuePeriod) -> Result<Vec<ComingDue>> {
    let catalog = studio.catalog()?;
    let from = from.max(catalog.now());
    let sql = "select Definition from Schedule where Next_Due <= ? order by Name_Key";
    let definitions: Vec<String> = catalog.db().await?.all(sql, &params![to]).await?;
    let expand = move || {
        let mut coming = Vec::new();
        for json in definitions.iter().filter(|_| from < to) {
            let schedule: Schedule = serde_json::from_str(json)?;
            let timetable = timetable(&schedule)?;
            let mut due = timetable.after(from.0).take_while(|time| *time <= to.0).map(Timestamp).fuse();
            let (times, has_more): (Vec<_>, _) = (due.by_ref().take(COMING_EACH).collect(), due.next().is_some());
            let Schedule { name, process, report, .. } = schedule;
            coming.extend((!times.is_empty()).then_some(ComingDue {
                schedule: name,
                process,
                report,
                times,
                has_more,
            }));
        }
        Ok(coming)
    };
    tokio::task::spawn_blocking(expand).await.map_err(|error| ApiError::failed(error.to_string()))?
}

/// One schedule's due times after `from`, also while it is paused.
pub async fn due_times_after(studio: &Studio, name: &str, from: Timestamp, count: u32) -> Result<Vec<Timestamp>> {
    let timetable = timetable(&definitions::get_as(&mut *studio.db().await?, Kind::Schedule, name).await?)?;
    Ok(timetable.after(from.0).take(count.min(MOST_DUE_TIMES) as usize).map(Timestamp).collect())
}

/// Newest first.
pub async fn list_due_times(studio: &Studio, DueFilter { schedule, before, limit }: DueFilter) -> Result<Vec<DueTime>> {
    let mut db = studio.db().await?;
    let (mut condition, mut params) = ("1 = 1".to_owned(), Vec::new());
    if let Some(name) = schedule {
        definitions::get(&mut db, Kind::Schedule, &name).await?;
        let id: i32 = db.one("select Schedule_ID from Schedule where Name_Key = ?", &params![name_key(&name)]).await?;
        condition += " and d.Schedule_ID = ?";
        params.push(id.into());
    }
    if let Some(DueCursor { due, id }) = before {
        condition += " and d.Due_At <= ? and (d.Due_At < ? or d.Schedule_Due_ID < ?)";
        params.extend(params![due, due, id]);
    }
    let page = db.dialect().page(0, limit.min(MOST_DUE_TIMES));
    log::due_times(&mut db, &format!("{condition} order by d.Due_At desc, d.Schedule_Due_ID desc {page}"), &params)
        .await
}

/// The latest due times of the past 24 hours that were missed, skipped or late, or that failed. Newest first.
pub async fn troubled_due_times(studio: &Studio, (): ()) -> Result<Vec<DueTime>> {
    let catalog = studio.catalog()?;
    let mut db = catalog.db().await?;
    let rest = format!(
        "d.Due_At >= ? and (d.Outcome in ('skipped', 'missed', 'failed') or d.Is_Late = 1) order by d.Due_At desc {}",
        db.dialect().page(0, TROUBLES_SHOWN)
    );
    log::due_times(&mut db, &rest, &params![catalog.now().0 - TimeDelta::days(1)]).await
}

/// A scheduler that is killed changes nothing in the catalog, so read this on a timer too.
pub async fn scheduler_status(studio: &Studio, (): ()) -> Result<SchedulerStatus> {
    let catalog = studio.catalog()?;
    let sql = "select count(Next_Due), count(case when Next_Due < ? then 1 end) from Schedule";
    let a_minute_ago = catalog.now().0 - TimeDelta::minutes(1);
    let (active_schedules, overdue_schedules) = catalog.db().await?.one(sql, &params![a_minute_ago]).await?;
    let alive = presence::alive(&catalog).await?;
    Ok(SchedulerStatus { alive, this_window: studio.is_scheduler(), active_schedules, overdue_schedules })
}

pub async fn set_window_scheduler(studio: &Studio, is_on: bool) -> Result<()> {
    if is_on {
        crate::access::require_scheduler(&mut *studio.db().await?).await?;
    }
    studio.set_scheduler(is_on)
}

/// In days; `None` keeps everything.
pub async fn get_retention(studio: &Studio, (): ()) -> Result<Option<u32>> {
    retention::days(&mut *studio.db().await?).await
}

pub async fn set_retention(studio: &Studio, days: Option<u32>) -> Result<()> {
    retention::set_days(&studio.catalog()?, days).await
}

/// How many runs a retention of this many days would delete.
pub async fn runs_past_retention(studio: &Studio, days: u32) -> Result<u32> {
    retention::runs_past(&studio.catalog()?, days).await
}
