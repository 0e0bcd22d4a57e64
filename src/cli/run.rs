//! `minicuda run`: a whole program if the file has a `main`, and otherwise the launches that it is given.

use std::ffi::OsString;

use clap::Args;
use minicuda::{Device, Diagnostic, Module, Span};
use minicuda_compiler::interface::Interface;
use minicuda_host::WholeProgram;

use super::options::{Execution, Input};
use super::report::{Format, Reported};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: Input,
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
        self.run_main(module, interface, device, format)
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
