use dpf_engine::Result;

use crate::{Context, Exit};

#[derive(clap::Subcommand)]
pub enum Schedule {}

impl Schedule {
    pub async fn run(self, _: &Context) -> Result<Exit> {
        Ok(Exit::Invalid)
    }
}
