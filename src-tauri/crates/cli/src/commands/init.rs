use clap::Args;
use dpf_engine::{
    Result,
    api::{access, catalogs},
    catalog::Catalog,
};
use dpf_model::Environment;

use crate::{Context, Exit, output};

#[derive(Args)]
pub struct Init {
    /// development (the default for a new catalog), staging, uat or production
    #[arg(long)]
    environment: Option<Environment>,

    /// Add a small warehouse, processes that run on it, and sample history
    #[arg(long)]
    demo: bool,
}

impl Init {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let catalog = Catalog::init(&context.location, None, self.environment.unwrap_or_default()).await?;
        let studio = context.adopt(catalog.clone());
        if self.demo {
            catalogs::install_demo(studio, &catalog).await?;
        }
        if let Some(environment) = self.environment {
            catalogs::set_environment(studio, environment).await?;
        }
        context.print(&catalogs::info(studio).await?, |info| {
            let next = if self.demo { " Try `dpf run nightly`." } else { "" };
            format!(
                "The catalog in {} is ready; its environment is {}.{next}",
                catalog.target().describe(),
                info.environment
            )
        })?;
        access::roles_advice(studio, ()).await?.into_iter().for_each(output::note);
        Ok(Exit::Done)
    }
}
