//! `minicuda trace`: one warp's steps, in the terminal.

use clap::Args;
use minicuda_host::report::{Format, Reported};
use minicuda_host::settings::Settings;
use minicuda_host::walk::Walking;

use super::run::Run;

#[derive(Args)]
pub struct Trace {
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    walking: Walking,
    /// Print this variable's value in each lane whenever it changes; may be repeated
    #[arg(long, value_name = "VAR", value_delimiter = ',')]
    show: Vec<String>,
}

impl Trace {
    pub fn execute(mut self, message_format: Option<Format>) -> Result<(), Reported> {
        self.walking.shown = self.show;
        self.run.execute(Settings { message_format, walk: Some(self.walking), ..Settings::default() })
    }
}
