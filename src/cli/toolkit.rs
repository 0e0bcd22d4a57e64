//! `minicuda toolkit`: a folder with an `nvcc`, headers and libraries.

use std::path::PathBuf;

use clap::Args;
use minicuda_host::report::{Format, Reported};

#[derive(Args)]
pub struct Toolkit {
    /// A new or empty folder, or a toolkit to bring up to date
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Toolkit {
    pub fn execute(self, format: Format) -> Result<(), Reported> {
        minicuda_host::toolkit::install(&self.folder).map_err(|error| format.fail(&error))?;
        let script = self.folder.join("env.sh");
        let script = script.canonicalize().unwrap_or(script);
        let script = shlex::try_quote(&script.to_string_lossy()).unwrap_or_default().into_owned();
        super::print(&format!("To use it in this shell:\n  . {script}\n"), format)
    }
}
