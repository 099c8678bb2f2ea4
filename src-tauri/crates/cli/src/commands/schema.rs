use dpf_engine::Result;

use crate::{Context, Exit, output};

#[derive(clap::Args)]
pub struct Schema {}

impl Schema {
    pub async fn run(self, _context: &Context) -> Result<Exit> {
        output::print_raw(&dpf_model::file::json_schema())?;
        Ok(Exit::Done)
    }
}
