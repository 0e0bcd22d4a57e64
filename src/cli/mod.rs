//! The command line: one file per command, and what the commands share.

#[allow(unsafe_code, reason = "it starts the user's native code")]
mod cc;
mod devices;
mod doctor;
mod examples;
mod ir;
mod lab;
mod learn;
mod occupancy;
mod options;
#[allow(unsafe_code, reason = "it starts the user's native code")]
mod run;
mod toolkit;
mod trace;
mod watch;

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;
use minicuda_host::report::{Format, Reported, allows_color};
use minicuda_host::settings::Settings;

/// Run, inspect and debug CUDA programs without a GPU
#[derive(Parser)]
#[command(name = "minicuda", version, after_help = examples::MINICUDA)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How to print errors and warnings, on standard error [default: human]
    #[arg(long, global = true, value_enum, value_name = "FORMAT", display_order = 100)]
    message_format: Option<Format>,
}

#[derive(Subcommand)]
enum Command {
    /// Compile a program and run it
    #[command(after_help = examples::RUN)]
    Run(Box<run::Run>),
    /// Run a program under the sanitizer, and report its bugs
    #[command(after_help = examples::CHECK)]
    Check(Box<run::Check>),
    /// Run a program, and show what would make its kernels slow on a real GPU
    #[command(after_help = examples::PROFILE)]
    Profile(Box<run::Profiled>),
    /// Print one warp's steps, with its lanes and variables
    #[command(after_help = examples::TRACE)]
    Trace(Box<trace::Trace>),
    /// Record a run as a web page, to step through it warp by warp
    #[command(after_help = examples::LAB)]
    Lab(Box<lab::Lab>),
    /// List the GPUs that can be imitated, or show one
    #[command(after_help = examples::DEVICES)]
    Devices(devices::Devices),
    /// Work out how many blocks fit in a multiprocessor
    #[command(after_help = examples::OCCUPANCY)]
    Occupancy(occupancy::Calculator),
    /// Print a stage of the compiler
    #[command(after_help = examples::IR)]
    Ir(Box<ir::Ir>),
    /// Work through graded exercises, or grade a class
    #[command(after_help = examples::LEARN)]
    Learn(learn::Learn),
    /// Stand in for nvcc, with its command line
    #[command(disable_help_flag = true)]
    Cc(cc::Cc),
    /// Lay out a folder that Makefiles and CMake take for a CUDA toolkit
    #[command(after_help = examples::TOOLKIT)]
    Toolkit(toolkit::Toolkit),
    /// Check that this machine has what minicuda needs
    Doctor,
    /// Print a script that completes minicuda's commands in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    minicuda_host::end_quietly_on_closed_pipe();
    let words = arguments();
    let result = match crate::learn::worker::serve_if_asked(&words) {
        Some(verdict) => verdict.or_report(Format::Human).and_then(|text| print(&text, Format::Human)),
        None => execute(Cli::parse_from(words)),
    };
    result.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn execute(Cli { command, message_format }: Cli) -> Result<(), Reported> {
    match command {
        Command::Run(run) => run.execute(Settings { message_format, ..Settings::default() }),
        Command::Check(check) => check.execute(message_format),
        Command::Profile(profile) => profile.execute(message_format),
        Command::Trace(trace) => trace.execute(message_format),
        Command::Lab(lab) => lab.execute(message_format),
        Command::Devices(devices) => devices.execute(message_format.unwrap_or_default()),
        Command::Occupancy(calculator) => calculator.execute(message_format),
        Command::Ir(ir) => ir.execute(message_format),
        Command::Learn(learn) => learn.execute(message_format.unwrap_or_default()),
        Command::Cc(cc) => cc.execute(message_format),
        Command::Toolkit(toolkit) => toolkit.execute(message_format.unwrap_or_default()),
        Command::Doctor => doctor::execute(message_format.unwrap_or_default()),
        Command::Completions { shell } => print(&completions(shell), message_format.unwrap_or_default()),
    }
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "minicuda", &mut script);
    String::from_utf8_lossy(&script).into()
}

/// The command line, with nvcc's ways of speaking put in our own.
fn arguments() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.first().is_some_and(|name| Path::new(name).file_stem().is_some_and(|name| name == "nvcc")) {
        words.insert(1, "cc".into());
    }
    if words.get(1).is_some_and(|command| command == "cc") {
        return words;
    }
    for word in words.iter_mut().take_while(|word| *word != "--") {
        for (short, long) in [("-Xcompiler", "--compiler-options"), ("-std", "--std")] {
            if let Some(rest) = word.to_str().and_then(|word| word.strip_prefix(short)) {
                *word = format!("{long}{rest}").into();
            }
        }
    }
    words
}

trait OrReport<T> {
    /// Prints the error, if there is one.
    fn or_report(self, format: Format) -> Result<T, Reported>;
}

impl<T> OrReport<T> for crate::Result<T> {
    fn or_report(self, format: Format) -> Result<T, Reported> {
        self.map_err(|error| options::report_failure(format, &error.0))
    }
}

/// An error in how a command was asked for.
fn usage(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("usage", Span::NOWHERE, message)
}

fn print(text: &(impl AsRef<[u8]> + ?Sized), format: Format) -> Result<(), Reported> {
    let error = |why| Diagnostic::error("output", Span::NOWHERE, format!("cannot write the output: {why}"));
    let mut out = std::io::stdout();
    out.write_all(text.as_ref()).and_then(|()| out.flush()).map_err(|why| format.fail(&error(why)))
}

fn is_coloured() -> bool {
    std::io::stdout().is_terminal() && allows_color()
}

/// A tick or a cross.
fn mark(is_good: bool) -> String {
    let (sign, colour) =
        if is_good { ("✓", anstyle::AnsiColor::Green) } else { ("✗", anstyle::AnsiColor::Red) };
    let style = if is_coloured() { colour.on_default() } else { anstyle::Style::new() };
    format!("{style}{sign}{style:#}")
}

fn check_readable<'a>(mut files: impl Iterator<Item = &'a String>, format: Format) -> Result<(), Reported> {
    files.try_for_each(|file| {
        let error =
            |why| Diagnostic::error("unreadable-file", Span::NOWHERE, format!("cannot read `{file}`: {why}"));
        std::fs::File::open(file).map(drop).map_err(|why| format.fail(&error(why)))
    })
}
