use dpf_engine::Result;

use crate::{Context, Exit};

#[derive(clap::Args)]
pub struct Check {}

impl Check {
    pub async fn run(self, _: &Context) -> Result<Exit> {
        Ok(Exit::Invalid)
    }
}
