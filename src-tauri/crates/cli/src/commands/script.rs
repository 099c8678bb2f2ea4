use dpf_engine::Result;

use crate::{Context, Exit};

#[derive(clap::Subcommand)]
pub enum Script {}

impl Script {
    pub async fn run(self, _: &Context) -> Result<Exit> {
        Ok(Exit::Invalid)
    }
}
