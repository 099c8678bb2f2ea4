use dpf_engine::Result;

use crate::{Context, Exit};

#[derive(clap::Subcommand)]
pub enum Report {}

impl Report {
    pub async fn run(self, _: &Context) -> Result<Exit> {
        Ok(Exit::Invalid)
    }
}
