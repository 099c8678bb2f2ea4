use crate::{Context, Exit};

#[derive(clap::Subcommand)]
pub enum Import {}

impl Import {
    pub async fn run(self, _context: &Context) -> dpf_engine::Result<Exit> {
        Err(dpf_engine::ApiError::invalid("Not written yet"))
    }
}
