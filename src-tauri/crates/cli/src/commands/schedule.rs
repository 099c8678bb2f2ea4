use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, SecondsFormat};
use dpf_engine::{
    Result, Studio, Timestamp,
    api::schedules::{self, DueFilter, MOST_DUE_TIMES, ScheduleFilter, ScheduleInfo, SetPaused},
    scheduler::log::DueTime,
};

use crate::{Context, Exit, output};

#[derive(clap::Subcommand)]
pub enum Schedule {
    /// List schedules with their next due times
    List,
    /// Print a schedule's coming due times, in UTC
    Next {
        name: String,
        /// Those after this time, such as 2027-03-28T00:00:00Z [default: now]
        #[arg(long, value_name = "TIME", value_parser = moment)]
        from: Option<Timestamp>,
        #[arg(long, value_name = "N", default_value_t = 10, value_parser = count())]
        count: u32,
    },
    /// Show what became of past due times, newest first
    Log {
        name: Option<String>,
        #[arg(long, value_name = "N", default_value_t = 50, value_parser = count())]
        limit: u32,
    },
    /// Stop firing a schedule
    Pause { name: String },
    /// Fire it again from now on; nothing is caught up
    Resume { name: String },
}

fn count() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=i64::from(MOST_DUE_TIMES))
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let midnight = |_| NaiveDate::parse_from_str(text, "%F").map(|day| day.and_time(NaiveTime::MIN).and_utc());
    let time = DateTime::parse_from_rfc3339(text).map(|time| time.to_utc()).or_else(midnight).ok();
    let time = time.filter(|time| (1900..=9999).contains(&time.year()));
    time.map(Timestamp).ok_or("write it like 2027-03-28T00:00:00Z, 2027-03-28T01:00:00+01:00 or 2027-03-28")
}

impl Schedule {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        match self {
            Self::List => list(context, studio).await?,
            Self::Next { name, from, count } => {
                let from = from.unwrap_or(studio.catalog()?.now());
                let times = schedules::due_times_after(studio, &name, from, count).await?;
                if times.is_empty() {
                    output::note(format_args!("{name} has no due time after {from}."));
                }
                let texts: Vec<_> =
                    times.iter().map(|time| time.0.to_rfc3339_opts(SecondsFormat::Secs, true)).collect();
                context.print(&texts, |texts| texts.join("\n"))?;
            }
            Self::Log { name, limit } => {
                let log = schedules::list_due_times(studio, DueFilter { schedule: name, before: None, limit }).await?;
                let row = |due: &DueTime| {
                    let reason = due.reason.clone().unwrap_or_default();
                    [output::local_time(due.due), due.schedule.clone(), outcome(due), reason]
                };
                context.print(&log, |log| match log.as_slice() {
                    [] => "No due time has passed yet.".to_owned(),
                    _ => output::table(["due", "schedule", "outcome", "reason"], log.iter().map(row)),
                })?;
            }
            Self::Pause { name } => set_paused(context, studio, name, true).await?,
            Self::Resume { name } => set_paused(context, studio, name, false).await?,
        }
        Ok(Exit::Done)
    }
}

fn outcome(due: &DueTime) -> String {
    let run = due.run.zip(due.run_status).map(|(run, status)| format!("run {run}: {}", status.words()));
    let marks = [(due.late, ", late"), (due.overlong, ", overlong")].map(|(is_so, mark)| if is_so { mark } else { "" });
    run.unwrap_or_else(|| due.outcome.code().to_owned()) + &marks.concat()
}

async fn list(context: &Context, studio: &Studio) -> Result<()> {
    let row = |ScheduleInfo { schedule, sentence, next, last, .. }: &ScheduleInfo| {
        let report = schedule.report.as_ref().map(|code| format!("report {code}"));
        let idle = if schedule.paused { "paused" } else { "over" };
        [
            schedule.name.clone(),
            schedule.process.clone().or(report).unwrap_or_default(),
            next.map_or(idle.to_owned(), output::local_time),
            last.as_ref().map(outcome).unwrap_or_default(),
            sentence.clone(),
        ]
    };
    context.print(&schedules::list_schedules(studio, ScheduleFilter::default()).await?, |all| {
        match all.as_slice() {
            [] => "No schedules.".to_owned(),
            _ => output::table(["name", "runs", "next", "last", "when"], all.iter().map(row)),
        }
    })?;
    let status = schedules::scheduler_status(studio, ()).await?;
    if status.active_schedules > 0 && status.alive.is_empty() {
        output::note("No scheduler is running. Start one with `dpf serve`.");
    }
    Ok(())
}

async fn set_paused(context: &Context, studio: &Studio, name: String, paused: bool) -> Result<()> {
    schedules::set_schedule_paused(studio, SetPaused { name: name.clone(), paused }).await?;
    let result = serde_json::json!({ "schedule": name, "paused": paused });
    context.print(&result, |_| format!("{name} is {}.", if paused { "paused" } else { "resumed" }))
}
