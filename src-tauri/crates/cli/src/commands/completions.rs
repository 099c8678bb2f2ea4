use clap::{Args, CommandFactory};
use clap_complete::Shell;
use dpf_engine::Result;

use crate::{Arguments, Exit, output};

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "dpf", &mut script);
        output::print_raw(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
    }
}
