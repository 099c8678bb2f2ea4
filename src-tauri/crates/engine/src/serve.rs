//! The work that goes on without a user, in `dpf serve` and in an open window.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::{
    Result,
    catalog::Catalog,
    mail::{self, Delivery, Scope},
    run::recover,
};

const PAUSE: Duration = Duration::from_secs(1);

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

/// One pass, which retries all waiting mail.
pub async fn once(catalog: &Catalog) -> Result<Delivery> {
    close_dead_runs(catalog).await?;
    send_mail(catalog, Scope::All).await
}

/// Each duty has its own loop, so that a slow mail server never delays noticing a crash.
pub async fn keep_up(catalog: &Catalog, stop: &CancellationToken) {
    let mailing = || async {
        send_mail(catalog, Scope::Due).await?.notices.iter().for_each(|notice| tracing::warn!("{notice}"));
        Ok(())
    };
    tokio::join!(repeat("close crashed runs", stop, || close_dead_runs(catalog)), repeat("send mail", stop, mailing));
}

/// Rides out failures, such as a catalog outage, and logs each different one once.
pub(crate) async fn repeat<F: Future<Output = Result<()>>>(duty: &str, stop: &CancellationToken, pass: impl Fn() -> F) {
    let mut last_error = None;
    while !stop.is_cancelled() {
        let error = pass().await.err();
        match &error {
            Some(error) if last_error.as_ref() != Some(error) => tracing::error!("Cannot {duty}: {error}"),
            None if last_error.is_some() => tracing::info!("Able to {duty} again"),
            _ => {}
        }
        last_error = error;
        stop.run_until_cancelled(tokio::time::sleep(PAUSE)).await;
    }
}
