//! Recording warps, from the host's side: the options that `trace` and `lab` share, and the `trace` itself.

mod condition;
mod trace;

use std::io::{IsTerminal, Write};
use std::sync::Arc;

use clap::Args;
use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;
use minicuda_vgpu::walk::{self, Recording, Search};
use minicuda_vgpu::{Dim3, is_called};
use serde::{Deserialize, Serialize};

use self::condition::Expression;
use crate::progress;

/// How many different launches the lab shows.
const LAB_LAUNCHES: usize = 16;

#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[command(next_help_heading = "Recording")]
pub struct Walking {
    /// Record only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Pass over so many launches first
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: u64,
    /// Record this block: its number in the grid, or X,Y,Z; may be repeated
    #[arg(long = "block", value_name = "B", value_parser = read_block)]
    blocks: Vec<Dim3>,
    /// Record only this warp of a block
    #[arg(long, value_name = "W")]
    warp: Option<u32>,
    /// The most steps to keep of one warp
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    steps: u32,
    /// Find the first thread that reaches this line, and record its warp
    #[arg(long = "break", value_name = "[FILE:]LINE", value_parser = read_line)]
    line: Option<(Option<String>, u32)>,
    /// Only a thread for which this holds there, as in 'i == 1000 && x < 0'
    #[arg(long, value_name = "EXPR", requires = "line", allow_hyphen_values = true, value_parser = read_condition)]
    when: Option<String>,
    /// Find the first thread that gets a NaN or an infinity, and record its warp
    #[arg(long, conflicts_with = "line")]
    first_nonfinite: bool,
    /// The variables whose values `trace` prints.
    #[arg(skip)]
    pub shown: Vec<String>,
}

impl Walking {
    pub(crate) fn options(&self, is_for_lab: bool) -> walk::Options {
        let mut options = walk::Options::default();
        options.search = self.search();
        (options.kernel, options.skip, options.steps) = (self.kernel.clone(), self.skip, self.steps as usize);
        (options.blocks, options.warp) = (self.blocks.clone(), self.warp);
        options.on_progress = std::io::stderr().is_terminal().then_some(show_progress);
        if is_for_lab {
            options.launches = LAB_LAUNCHES;
        } else if options.search.is_none() {
            options.launches = 1;
            options.warp.get_or_insert(0);
            options.blocks.resize(options.blocks.len().max(1), Dim3::new(0, 0, 0));
        }
        options
    }

    /// Prints the trace. What it returns is for the caller to report.
    pub(crate) fn print(&self, recording: &Recording) -> Vec<Diagnostic> {
        let problems = Vec::from_iter(self.problem_with(recording));
        let mut out = std::io::stdout().lock();
        for walk in &recording.walks {
            // If standard output is closed there is nobody to tell.
            _ = out.write_all(trace::print(walk, &self.shown).as_bytes());
        }
        _ = out.flush();
        problems
    }

    /// Why the recording is not what was asked for, if it is not.
    pub(crate) fn problem_with(&self, recording: &Recording) -> Option<Diagnostic> {
        let error = |code, message: String, help: String| {
            Some(Diagnostic::error(code, Span::NOWHERE, message).with_help(help))
        };
        let list =
            |names: Vec<&String>| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        let is_named = |(signature, _): &&(String, u64)| {
            self.kernel.as_ref().is_none_or(|name| is_called(signature, name))
        };
        let launches: u64 = recording.launches.iter().filter(is_named).map(|(_, count)| count).sum();
        if recording.launches.is_empty() {
            error(
                "nothing-recorded",
                "no kernel was launched".into(),
                "there is nothing to record until one is".into(),
            )
        } else if let (Some(name), 0) = (&self.kernel, launches) {
            let launched = list(recording.launches.iter().map(|(name, _)| name).collect());
            error(
                "unknown-kernel",
                format!("no kernel called `{name}` was launched"),
                format!("these were: {launched}"),
            )
        } else if launches <= self.skip {
            error(
                "nothing-recorded",
                format!("there is no launch after the first {}", self.skip),
                "give `--skip` a smaller number".into(),
            )
        } else if let (Some((_, line)), false) = (&self.line, recording.has_line) {
            let help =
                "choose a line of a kernel that computes something; for another file, write `FILE:LINE`";
            error(
                "nothing-recorded",
                format!("no kernel that ran has an instruction on line {line}"),
                help.into(),
            )
        } else if let Some(name) = self.unknown_variable(recording) {
            let known = list(recording.variables.iter().filter(|name| !name.contains('[')).collect());
            let help = format!("the kernel has these: {known}");
            error("unknown-name", format!("there is no variable `{name}` to read"), help)
        } else if self.search().is_some() {
            let has_found = recording
                .walks
                .iter()
                .flat_map(|walk| &walk.marks)
                .any(|mark| matches!(mark.code, "break" | "nonfinite"));
            let message = if self.first_nonfinite {
                "no thread got a NaN or an infinity"
            } else {
                "no thread stopped at the breakpoint"
            };
            (!has_found).then(|| Diagnostic::note("not-found", Span::NOWHERE, message))
        } else if recording.walks.iter().all(|walk| walk.warps.is_empty()) {
            error(
                "nothing-recorded",
                "the launch has no such block or warp".into(),
                "both are counted from 0".into(),
            )
        } else {
            None
        }
    }

    fn unknown_variable(&self, recording: &Recording) -> Option<String> {
        let in_condition = self.condition().map(|condition| condition.names()).unwrap_or_default();
        let is_known =
            |name: &String| recording.variables.iter().any(|known| trace::is_shown_by(known, name));
        let mut names =
            in_condition.into_iter().filter(|name| !condition::is_position(name)).chain(self.shown.clone());
        names
            .find(|name| !is_known(name))
            .filter(|_| !recording.variables.is_empty() || !recording.walks.is_empty())
    }

    fn condition(&self) -> Option<Expression> {
        self.when.as_deref().and_then(|text| Expression::parse(text).ok())
    }

    fn search(&self) -> Option<Search> {
        let when = self
            .condition()
            .map(|it| Arc::new(move |read: &dyn Fn(&str) -> _| it.holds(read)) as walk::Condition);
        let at_line = self.line.clone().map(|(file, line)| Search::Line { file, line, when });
        at_line.or(self.first_nonfinite.then_some(Search::NonFinite))
    }
}

fn read_block(text: &str) -> Result<Dim3, String> {
    let numbers: Option<Vec<u32>> =
        text.trim_matches(['(', ')']).split(',').map(|part| part.trim().parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[x]) => Ok(Dim3::new(x, 0, 0)),
        Some(&[x, y]) => Ok(Dim3::new(x, y, 0)),
        Some(&[x, y, z]) => Ok(Dim3::new(x, y, z)),
        _ => Err("write a number, or a position such as 3,1".into()),
    }
}

fn read_line(text: &str) -> Result<(Option<String>, u32), String> {
    let (file, line) = text.rsplit_once(':').map_or((None, text), |(file, line)| (Some(file.into()), line));
    line.parse().map(|line| (file, line)).map_err(|_| "write a line's number, or FILE:LINE".into())
}

fn read_condition(text: &str) -> Result<String, String> {
    Expression::parse(text).map(|_| text.into())
}

fn show_progress(kernel: &str, done: u64, blocks: u64) {
    progress::show_blocks("searching", kernel, done, blocks);
}
