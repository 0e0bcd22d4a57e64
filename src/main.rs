//! The `minicuda` command.

mod cli;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    minicuda_host::end_quietly_on_closed_pipe();
    match cli::Cli::parse().execute() {
        Ok(()) => ExitCode::SUCCESS,
        Err(cli::Reported) => ExitCode::FAILURE,
    }
}
