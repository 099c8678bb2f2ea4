use clap::Args;
use dpf_engine::{Result, serve};
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::{Context, Exit, signals};

#[derive(Args)]
pub struct Serve {
    /// Make one pass, retrying all waiting mail, and leave
    #[arg(long)]
    once: bool,
}

impl Serve {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
        tracing_subscriber::registry().with(log).with(Targets::new().with_target("dpf", tracing::Level::INFO)).init();
        let catalog = context.studio().await?.catalog()?;
        if self.once {
            let delivery = serve::once(&catalog).await?;
            delivery.notices.iter().for_each(|notice| tracing::warn!("{notice}"));
            context.print(&delivery, |_| String::new())?;
            return Ok(if delivery.failed == 0 { Exit::Done } else { Exit::Failed });
        }
        let stop = signals::stop_token();
        tracing::info!("Serving the catalog in {}", catalog.target().describe());
        serve::keep_up(&catalog, &stop).await;
        tracing::info!("Stopped");
        Ok(Exit::Done)
    }
}
