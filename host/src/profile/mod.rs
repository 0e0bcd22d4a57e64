//! `minicuda profile` from the host's side: its options, the time that the program sees, and the report.
//!
//! The device reports on each launch. The `timeline` places launches and copies as a GPU's engines would run them,
//! and the program's `clock` follows that. At the end, `terminal` and `json` write it all out.

#[allow(unsafe_code)]
pub(crate) mod clock;
pub(crate) mod json;
pub(crate) mod terminal;
pub(crate) mod timeline;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;
use minicuda_vgpu::profiler::{self, LaunchReport, Progress};
use minicuda_vgpu::{Profile, Scheduling, is_called};
use strum::VariantNames;

pub use self::json::launch_as_json;
pub use self::terminal::table;
use self::timeline::Activity;
use crate::{cannot_write, check_replaceable, progress, replace_file};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Profiling")]
pub struct Profiling {
    /// Write every figure to this file; `-` prints them instead of the report
    #[arg(long, value_name = "OUT.json")]
    pub(crate) json: Option<PathBuf>,
    /// Report only on this kernel
    #[arg(long, value_name = "NAME")]
    pub(crate) kernel: Option<String>,
    /// The registers of each thread, as `nvcc -Xptxas -v` gives them [default: an estimate]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    pub(crate) registers: Option<u32>,
    /// How an SM picks the next warp; `blocking` waits for each load [default: the device's]
    #[arg(long, value_name = "POLICY", value_parser = PossibleValuesParser::new(Scheduling::VARIANTS).try_map(|name| name.parse::<Scheduling>()))]
    pub(crate) scheduler: Option<Scheduling>,
    /// Save time by not running the blocks that are not watched, which leaves their results wrong
    #[arg(long)]
    pub(crate) skip_results: bool,
}

/// All that a run did on the device.
pub(crate) struct Session<'a> {
    pub device: &'a Profile,
    /// In the order of issue.
    pub launches: Vec<Arc<LaunchReport>>,
    /// Likewise. Empty if there was no host program.
    pub activities: Vec<Activity>,
}

impl Profiling {
    pub(crate) fn options(&self, exact: bool) -> profiler::Options {
        let mut options = profiler::Options::default();
        (options.exact, options.skip_results) = (exact, self.skip_results);
        (options.registers, options.scheduling) = (self.registers, self.scheduler);
        options.on_progress = std::io::stderr().is_terminal().then_some(show_progress);
        options
    }

    /// Makes sure that a long run will not end with nowhere to write, even if it changes its folder.
    pub fn prepare(&mut self) -> Result<(), Box<Diagnostic>> {
        if let Some(path) = self.json.as_mut().filter(|path| *path != Path::new("-")) {
            let absolute = std::path::absolute(&*path)
                .and_then(|absolute| check_replaceable(&absolute).map(|()| absolute));
            *path = absolute.map_err(|why| cannot_write(path, &why))?;
        }
        Ok(())
    }

    /// Prints the report and writes the file. What it returns is for the caller to report.
    pub(crate) fn conclude(&self, mut session: Session) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::from_iter(self.narrow(&mut session));
        let mut out = std::io::stdout().lock();
        // If standard output is closed there is nobody to tell.
        match self.json.as_deref() {
            Some(path) if path == Path::new("-") => _ = json::write(&session, &mut out),
            path => {
                _ = out.write_all(terminal::report(&session, self.kernel.is_some()).as_bytes());
                diagnostics.extend(path.and_then(|path| {
                    replace_file(path, |file| json::write(&session, file))
                        .err()
                        .map(|why| cannot_write(path, &why))
                }));
            }
        }
        _ = out.flush();
        diagnostics
    }

    fn narrow(&self, session: &mut Session) -> Option<Diagnostic> {
        let wanted = self.kernel.as_deref()?;
        let mut names: Vec<String> =
            session.launches.iter().map(|launch| format!("`{}`", launch.kernel)).collect();
        session.launches.retain(|launch| is_called(&launch.signature, wanted));
        names.sort();
        names.dedup();
        let error = Diagnostic::error(
            "unknown-kernel",
            Span::NOWHERE,
            format!("no kernel called `{wanted}` was launched"),
        );
        let help = if names.is_empty() {
            "nor was any other".into()
        } else {
            format!("these were: {}", names.join(", "))
        };
        session.launches.is_empty().then(|| error.with_help(help))
    }
}

fn show_progress(progress: Option<Progress>) {
    let Some(Progress { kernel, block, blocks, instructions, .. }) = progress else {
        return progress::wipe();
    };
    progress::show(|| match instructions {
        Some(count) => format!(
            "profiling `{kernel}`: block {block} of {blocks}, {} million instructions",
            count / 1_000_000
        ),
        None => format!("computing the results of `{kernel}`: block {block} of {blocks}"),
    });
}
