//! `minicuda check` from the host's side: its options, and what they make of each diagnostic.

use std::io::IsTerminal;

use clap::Args;
use clap::builder::PossibleValuesParser;
use minicuda_compiler::diagnostic::{Diagnostic, Severity};
use minicuda_vgpu::CheckOptions;

use crate::progress;

/// The codes of the findings. All but `leak` are errors.
const CODES: [&str; 15] = [
    "out-of-bounds",
    "misaligned",
    "use-after-free",
    "uninitialized",
    "race",
    "barrier-divergence",
    "warp-sync",
    "deadlock",
    "divide-by-zero",
    "host-pointer",
    "device-pointer",
    "launch-config",
    "bad-copy",
    "bad-free",
    "leak",
];

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Checking")]
pub struct Checks {
    /// Do not report this kind of finding
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = PossibleValuesParser::new(CODES))]
    pub(crate) allow: Vec<String>,
    /// Make this kind of finding an error; only `leak` is not one already
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = PossibleValuesParser::new(CODES))]
    pub(crate) deny: Vec<String>,
    /// Check every block of every launch, however long that takes
    #[arg(long)]
    pub exact: bool,
}

impl Checks {
    /// A diagnostic as `check` shows it, unless it is silenced. What `run` forgives with a warning is an error here.
    pub fn judge(&self, diagnostic: &Diagnostic) -> Option<Diagnostic> {
        let code = if diagnostic.code == "null-pointer" { "out-of-bounds" } else { diagnostic.code };
        let is_in = |list: &[String]| list.iter().any(|listed| listed == code);
        let is_error = is_in(&self.deny) || code != "leak" && CODES.contains(&code);
        let severity = match diagnostic.severity {
            Severity::Warning if is_error => Severity::Error,
            severity => severity,
        };
        (!is_in(&self.allow)).then(|| Diagnostic { code, severity, ..diagnostic.clone() })
    }

    pub(crate) fn options(&self) -> CheckOptions {
        let mut options = CheckOptions::default();
        options.exact = self.exact;
        options.on_progress = std::io::stderr().is_terminal().then_some(show_progress);
        options
    }
}

fn show_progress(kernel: &str, done: u64, blocks: u64) {
    progress::show_blocks("checking", kernel, done, blocks);
}
