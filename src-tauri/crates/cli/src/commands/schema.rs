use crate::{Context, Exit};

#[derive(clap::Args)]
pub struct Schema {}

impl Schema {
    pub async fn run(self, _context: &Context) -> dpf_engine::Result<Exit> {
        Err(dpf_engine::ApiError::invalid("Not written yet"))
    }
}
