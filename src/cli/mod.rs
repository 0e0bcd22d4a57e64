//! The command line: one file per command, and what the commands share.

mod ir;
#[cfg(feature = "jit")]
mod jit_listing;
mod options;
mod report;
mod run;

use clap::{Parser, Subcommand};

use self::report::Format;
pub use self::report::Reported;

const EXIT_STATUS: &str = "\
Exit status: the program's own; 1 after an error that minicuda reports; 2 for a wrong command line.";

/// Run, inspect and debug CUDA programs without a GPU
#[derive(Parser)]
#[command(name = "minicuda", version, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How to print errors and warnings, on standard error
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT", display_order = 100)]
    message_format: Format,
}

#[derive(Subcommand)]
enum Command {
    /// Compile a program and run it
    Run(run::Run),
    /// Print a stage of the compiler
    Ir(ir::Ir),
}

impl Cli {
    pub fn execute(self) -> Result<(), Reported> {
        match self.command {
            Command::Run(run) => run.execute(self.message_format),
            Command::Ir(ir) => ir.execute(self.message_format),
        }
    }
}

/// Runs a part of the compiler with enough stack for the deepest nesting that it accepts.
fn with_big_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    const STACK_SIZE: usize = 256 << 20;
    std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, &work) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            // Ordinary programs do not need it.
            Err(_) => work(),
        }
    })
}
