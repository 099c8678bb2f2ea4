//! The work that goes on without a user, in `dpf serve` and in an open window.

use std::time::Duration;

use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::{
    Result,
    catalog::Catalog,
    mail::{self, Delivery, Scope},
    report,
    run::recover,
    scheduler::{Host, Scheduler, retention},
};

const PAUSE: Duration = Duration::from_secs(1);
const PURGE_PAUSE: Duration = Duration::from_secs(60);

/// What `once` did.
#[derive(Debug, Serialize)]
pub struct Pass {
    #[serde(flatten)]
    pub delivery: Delivery,
    /// Runs and reports that it fired and that failed.
    pub failed_runs: u32,
    pub purged_runs: u32,
}

async fn close_dead_runs(catalog: &Catalog) -> Result<()> {
    for closed in recover::close_dead_runs(catalog, None).await?.iter().filter(|closed| closed.was_running()) {
        tracing::warn!(run = closed.run, "Marked a run as interrupted: its runner is gone");
    }
    Ok(())
}

async fn send_mail(catalog: &Catalog, scope: Scope) -> Result<Delivery> {
    let delivery = mail::deliver(catalog, scope).await?;
    if delivery.sent > 0 {
        tracing::info!(count = delivery.sent, "Sent mail");
    }
    Ok(delivery)
}

/// One that is cut off is closed as interrupted by the next scheduler.
async fn serve_requests(catalog: &Catalog, cancel: &CancellationToken) -> Result<()> {
    cancel.run_until_cancelled(report::serve_requests(catalog)).await.unwrap_or(Ok(()))
}

async fn purge(catalog: &Catalog, stop: &CancellationToken) -> Result<u32> {
    let count = retention::purge(catalog, stop).await?;
    if count > 0 {
        tracing::info!(count, "Purged runs that are past the retention");
    }
    Ok(count)
}

/// One pass, which waits for the runs that it fires and retries all waiting mail.
pub async fn once(catalog: &Catalog, host: Host) -> Result<Pass> {
    close_dead_runs(catalog).await?;
    let (stop, cancel, ended) = (host.stop.clone(), host.cancel.clone(), CancellationToken::new());
    let firing = async {
        let fired = Scheduler::new(catalog, host).once().await;
        ended.cancel();
        fired
    };
    // An alert about a long run is no use once that run has ended.
    let meanwhile = async {
        if ended.run_until_cancelled(tokio::time::sleep(PAUSE)).await.is_some() {
            keep_up(catalog, &ended).await;
        }
    };
    let (fired, ()) = tokio::join!(firing, meanwhile);
    let served = serve_requests(catalog, &cancel).await;
    let delivery = send_mail(catalog, Scope::All).await?;
    served?;
    Ok(Pass { delivery, failed_runs: fired?, purged_runs: purge(catalog, &stop).await? })
}

/// The duties of `dpf serve`, and of a window only when its user asks. Returns once its runs have ended.
pub async fn schedule(catalog: &Catalog, host: Host) {
    let (Host { stop, cancel, .. }, scheduler) = (&host.clone(), Scheduler::new(catalog, host));
    tokio::join!(
        scheduler.serve(),
        repeat("serve report requests", stop, || serve_requests(catalog, cancel)),
        repeat_with("purge history", stop, || async { purge(catalog, stop).await.map(|_| PURGE_PAUSE) }),
    );
}

/// Everything, until the host stops it. Mail keeps going out until the last run has ended.
pub async fn forever(catalog: &Catalog, host: Host) {
    let ended = CancellationToken::new();
    let scheduling = async {
        schedule(catalog, host).await;
        ended.cancel();
    };
    tokio::join!(scheduling, keep_up(catalog, &ended));
    if let Err(error) = send_mail(catalog, Scope::Due).await {
        tracing::error!("Cannot send the last mail: {error}");
    }
}

/// Each duty has its own loop, so that a slow mail server never delays noticing a crash.
pub async fn keep_up(catalog: &Catalog, stop: &CancellationToken) {
    let mailing = || async {
        send_mail(catalog, Scope::Due).await?.notices.iter().for_each(|notice| tracing::warn!("{notice}"));
        Ok(())
    };
    tokio::join!(repeat("close crashed runs", stop, || close_dead_runs(catalog)), repeat("send mail", stop, mailing));
}

pub(crate) async fn repeat<F: Future<Output = Result<()>>>(duty: &str, stop: &CancellationToken, pass: impl Fn() -> F) {
    let paced = || {
        let passing = pass();
        async { passing.await.map(|()| PAUSE) }
    };
    repeat_with(duty, stop, paced).await;
}

/// Each pass says how long to wait for the next.
/// It rides out failures, such as a catalog outage, and logs each different one once.
pub(crate) async fn repeat_with<F>(duty: &str, stop: &CancellationToken, pass: impl Fn() -> F)
where
    F: Future<Output = Result<Duration>>,
{
    let mut last_error = None;
    while !stop.is_cancelled() {
        let result = pass().await;
        match &result {
            Err(error) if last_error.as_ref() != Some(error) => tracing::error!("Cannot {duty}: {error}"),
            Ok(_) if last_error.is_some() => tracing::info!("Able to {duty} again"),
            _ => {}
        }
        let pause = result.as_ref().copied().unwrap_or(PAUSE);
        last_error = result.err();
        stop.run_until_cancelled(tokio::time::sleep(pause)).await;
    }
}
