use std::time::Duration;

use clap::{Args, Subcommand};
use dpf_engine::{
    Result, access,
    api::schedules,
    scheduler::{self, Host},
    serve, text,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::{Context, Exit, signals};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Serve {
    /// Make one pass: fire what is due and wait for it, retry all waiting mail, purge, and leave
    #[arg(long)]
    once: bool,

    /// How many runs may go at once; further ones wait for their turn
    #[arg(long, value_name = "N", default_value_t = scheduler::MAX_RUNS, value_parser = clap::value_parser!(u16).range(1..))]
    max_runs: u16,

    /// When told to stop, let runs finish for this long before cancelling them
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = length_of_time)]
    grace: Duration,

    #[command(subcommand)]
    setting: Option<Setting>,
}

#[derive(Subcommand)]
enum Setting {
    /// Show or set how long history is kept
    Retention {
        /// A number of days, such as 90d, or `forever`
        #[arg(value_parser = keep)]
        keep: Option<Keep>,
    },
}

#[derive(Clone, Copy)]
struct Keep(Option<u32>);

fn keep(text: &str) -> Result<Keep, &'static str> {
    match text {
        "forever" => Ok(Keep(None)),
        _ => text.trim_end_matches('d').parse().map(|days| Keep(Some(days))).or(Err("write it like 90d, or forever")),
    }
}

fn length_of_time(text: &str) -> Result<Duration, &'static str> {
    dpf_model::parse_duration(text).ok_or("write it like 45s, 30m or 2h")
}

impl Serve {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        if let Some(Setting::Retention { keep }) = self.setting {
            return retention(context, keep).await;
        }
        let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
        tracing_subscriber::registry().with(log).with(Targets::new().with_target("dpf", tracing::Level::INFO)).init();
        let catalog = context.studio().await?.catalog()?;
        access::require_scheduler(&mut *catalog.db().await?).await?;
        let host = self.host();
        if self.once {
            let pass = serve::once(&catalog, host).await?;
            pass.delivery.notices.iter().for_each(|notice| tracing::warn!("{notice}"));
            context.print(&pass, |_| String::new())?;
            return Ok(if pass.delivery.failed + pass.failed_runs == 0 { Exit::Done } else { Exit::Failed });
        }
        tracing::info!("Serving the catalog in {}", catalog.target().describe());
        serve::forever(&catalog, host).await;
        tracing::info!("Stopped");
        Ok(Exit::Done)
    }

    fn host(&self) -> Host {
        let (stop, cancel, runs) = (signals::stop_token(), CancellationToken::new(), TaskTracker::new());
        let host = Host { is_window: false, max_runs: self.max_runs, stop, cancel, runs };
        let (Host { stop, cancel, runs, .. }, grace) = (host.clone(), self.grace);
        tokio::spawn(async move {
            stop.cancelled().await;
            if !runs.is_empty() {
                tracing::info!("Giving {} up to {} to end", text::count(runs.len(), "run"), text::duration(grace));
            }
            tokio::time::sleep(grace).await;
            cancel.cancel();
        });
        host
    }
}

async fn retention(context: &Context, keep: Option<Keep>) -> Result<Exit> {
    let studio = context.studio().await?;
    if let Some(Keep(days)) = keep {
        schedules::set_retention(studio, days).await?;
    }
    let days = schedules::get_retention(studio, ()).await?;
    let past = match days {
        Some(days) => schedules::runs_past_retention(studio, days).await?,
        None => 0,
    };
    context.print(&serde_json::json!({ "days": days, "runs_to_purge": past }), |_| match days {
        Some(days) => {
            format!(
                "History is kept for {}. `dpf serve` will purge {}.",
                text::count(days, "day"),
                text::count(past, "run")
            )
        }
        None => "History is kept for ever.".to_owned(),
    })?;
    Ok(Exit::Done)
}
