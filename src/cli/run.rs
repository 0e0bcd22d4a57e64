//! `minicuda run`: a whole program if the file has a `main`, and otherwise the launches that it is given.

use std::ffi::OsString;

use clap::Args;
use minicuda::launch::{self, Plan};
use minicuda::{Device, Diagnostic, Module, Span};
use minicuda_compiler::interface::Interface;
use minicuda_host::WholeProgram;

use super::options::{Execution, Input};
use super::report::{Format, Reported};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: Input,
    /// Launch a kernel instead of calling `main`, as in 'add<<<1, 4>>>(iota(4), 2)'
    #[arg(long = "launch", value_name = "KERNEL<<<...>>>(...)")]
    launches: Vec<String>,
    /// After the launches, keep the buffer that was passed as parameter NAME
    #[arg(long = "save", value_name = "NAME=FILE.npy")]
    saves: Vec<String>,
    /// The program's own arguments
    #[arg(last = true)]
    args: Vec<OsString>,
    #[command(flatten)]
    execution: Execution,
}

impl Run {
    pub fn execute(self, format: Format) -> Result<(), Reported> {
        let profile = self.input.profile().map_err(|error| format.fail(&error))?;
        let (module, interface) = self.input.compile(&profile, format)?;
        let device = self.execution.device(profile).map_err(|error| format.fail(&error))?;
        let calls_main = interface.has_main && self.launches.is_empty();
        let unused = |message, help| {
            Err(format.fail(&Diagnostic::error("usage", Span::NOWHERE, message).with_help(help)))
        };
        if calls_main && !self.saves.is_empty() {
            unused(
                "`--save` needs a launch, but this file's `main` would run",
                "name a kernel with `--launch`",
            )
        } else if !calls_main && !self.args.is_empty() {
            unused(
                "there is no `main` to take the arguments after `--`",
                "a kernel's arguments go in `--launch`",
            )
        } else if calls_main {
            self.run_main(module, interface, device, format)
        } else {
            self.run_launches(module, device, format)
        }
    }

    fn run_launches(self, module: Module, mut device: Device, format: Format) -> Result<(), Reported> {
        let plan = Plan { launches: self.launches, saves: self.saves };
        let report = launch::run(module, &plan, &mut device, &mut std::io::stdout());
        format.report_all(&report.diagnostics, &report.sources)
    }

    /// Once the program has started, it is the program that ends the process.
    fn run_main(
        self,
        module: Module,
        interface: Interface,
        device: Device,
        format: Format,
    ) -> Result<(), Reported> {
        let host =
            match minicuda_host::build(&self.input.file, &module, &interface, &self.input.build_options()) {
                Ok(host) => host,
                Err(error) => {
                    return format.report_all(&error.diagnostics, &error.sources).and(Err(Reported));
                }
            };
        let sources = module.sources.clone();
        if self.execution.verbose {
            let message = if host.was_cached {
                "the host code came from the cache"
            } else {
                "the host code was compiled"
            };
            format.report(&Diagnostic::note("host-build", Span::NOWHERE, message), &sources);
        }
        let args = [self.input.file.into()].into_iter().chain(self.args).collect();
        let reporter = Box::new(move |diagnostic: &_, sources: &_| format.report(diagnostic, sources));
        // SAFETY: running this program's native code is what the user asked for.
        let Err(error) =
            unsafe { minicuda_host::run(WholeProgram { host, module, interface }, device, args, reporter) };
        format.report(&error, &sources);
        Err(Reported)
    }
}
