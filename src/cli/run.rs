//! `minicuda run`, `check` and `profile`: a whole program, an executable, or the launches of a file that has no `main`.

use std::ffi::OsString;
use std::io::Read;

use clap::Args;
use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::files::read_file;
use minicuda_compiler::source::Span;
use minicuda_host::build::{self, Binary, Builder, Built, Language, Output, is_linker_input};
use minicuda_host::check::Checks;
use minicuda_host::profile::Profiling;
use minicuda_host::report::{Format, Reported};
use minicuda_host::settings::{Execution, Settings};
use minicuda_host::{Observed, call, process, watchdog, with_big_stack};
use minicuda_vgpu::Profile;

use super::options::{Host, Input, report_failure};
use super::{OrReport, usage};
use crate::Device;
use crate::compiler::{is_ir, read_source};
use crate::launch::{self, Needs, Plan};

#[derive(Args)]
pub struct Run {
    /// Sources (.cu, .cpp, .c) and objects; or one executable from `minicuda cc`; or IR in a .simt or .json file
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
    #[command(flatten)]
    input: Input,
    /// Launch a kernel or call a host function instead of `main`, as in 'add<<<1, 4>>>(iota(4), 2)'
    #[arg(long = "launch", value_name = "KERNEL<<<...>>>(...)")]
    launches: Vec<String>,
    /// After the launches, keep the buffer that was passed as parameter NAME
    #[arg(long = "save", value_name = "NAME=FILE.npy")]
    saves: Vec<String>,
    /// The program's own arguments
    #[arg(last = true)]
    args: Vec<OsString>,
    #[command(flatten)]
    host: Host,
    #[command(flatten)]
    execution: Execution,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    checks: Checks,
}

#[derive(Args)]
pub struct Profiled {
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    profiling: Profiling,
    /// Count every block of every launch, however long that takes
    #[arg(long)]
    exact: bool,
}

impl Check {
    pub fn execute(self, message_format: Option<Format>) -> Result<(), Reported> {
        self.run.execute(Settings { message_format, check: true, checks: self.checks, ..Settings::default() })
    }
}

impl Profiled {
    pub fn execute(mut self, message_format: Option<Format>) -> Result<(), Reported> {
        self.profiling.prepare().map_err(|error| message_format.unwrap_or_default().fail(&error))?;
        let mut settings =
            Settings { message_format, profile: true, profiling: self.profiling, ..Settings::default() };
        settings.checks.exact = self.exact;
        self.run.execute(settings)
    }
}

impl Run {
    pub fn execute(self, given: Settings) -> Result<(), Reported> {
        let (settings, profile) = self.settings(given)?;
        let format = settings.format();
        if !self.launches.is_empty() {
            return self.run_launches(&settings, profile);
        }
        let program = match &self.files[..] {
            [file] if is_executable(file) || build::is_launcher(file) => self.accept_executable(format)?,
            _ => match self.build(&settings, &profile)? {
                Some(program) => program,
                None => return self.run_launches(&settings, profile),
            },
        };
        if !self.saves.is_empty() {
            let error = usage("`--save` needs a launch, but this file's `main` would run");
            return Err(format.fail(&error.with_help("name a kernel with `--launch`")));
        }
        let args = [self.files[0].clone().into()].into_iter().chain(self.args).collect();
        // SAFETY: running this program's native code is what the user asked for.
        let Err(error) = unsafe { process::run(program, args, &settings) };
        Err(format.fail(&error))
    }

    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// Adds its own options, and then the environment's.
    pub fn settings(&self, given: Settings) -> Result<(Settings, Profile), Reported> {
        self.input.settings(Settings { execution: self.execution.clone(), ..given })
    }

    fn accept_executable(&self, format: Format) -> Result<Binary, Reported> {
        let file = &self.files[0];
        if self.input.is_given() || self.host.is_given() {
            let error =
                usage(format!("`{file}` is already compiled, so options for the compiler cannot apply"));
            return Err(format.fail(&error.with_help("give them to `minicuda cc`, or run the source files")));
        }
        if !std::fs::read(file).is_ok_and(|bytes| memchr::memmem::find(&bytes, b"minicuda").is_some()) {
            let warning = Diagnostic::warning(
                "foreign-program",
                Span::NOWHERE,
                format!("`{file}` was not built by minicuda"),
            );
            format.fail(&warning.with_help("only code from `minicuda cc` runs on the virtual GPU"));
        }
        Binary::open(file).map_err(|messages| report_failure(format, &messages))
    }

    /// `None` if there is one file, and it has no `main`.
    fn build(&self, settings: &Settings, profile: &Profile) -> Result<Option<Binary>, Reported> {
        let (format, kind) = (settings.format(), Output::for_program());
        let options = self.host.build_options(&self.input, profile);
        let (Built { binary, warnings }, how) = match build::cached_program(&self.files, kind, &options) {
            Some(built) => (built, "the host code came from the cache"),
            None if !self.is_whole_program(profile, format)? => return Ok(None),
            None => {
                let built = Builder::new(options).and_then(|builder| builder.program(&self.files, kind));
                (built.map_err(|messages| report_failure(format, &messages))?, "the host code was compiled")
            }
        };
        format.report_all(&warnings.diagnostics, &warnings.sources)?;
        if settings.execution.verbose {
            format.report(&Diagnostic::note("host-build", Span::NOWHERE, how), &warnings.sources);
        }
        Ok(Some(binary))
    }

    fn is_whole_program(&self, profile: &Profile, format: Format) -> Result<bool, Reported> {
        let is_host_only = |file: &str| {
            is_linker_input(file) || matches!(Language::of(file), Some(Language::C | Language::Cpp))
        };
        match &self.files[..] {
            [file] if is_ir(file) => Ok(false),
            [file] if !is_host_only(file) => {
                let options = self.input.compiler(profile).options;
                let read = |path: &str| read_file(path);
                Ok(read_source(file).is_ok()
                    && with_big_stack(|| minicuda_compiler::has_main(file, &options, &read)))
            }
            files => super::check_readable(files.iter(), format).map(|()| true),
        }
    }

    fn run_launches(self, settings: &Settings, profile: Profile) -> Result<(), Reported> {
        let format = settings.format();
        let [file] = &self.files[..] else {
            return Err(
                format.fail(&usage("`--launch` takes one file").with_help("`#include` the others in it"))
            );
        };
        if !self.args.is_empty() {
            let error = usage("there is no `main` to take the arguments after `--`");
            return Err(format.fail(&error.with_help("a kernel's arguments go in `--launch`")));
        }
        let plan = Plan { launches: self.launches, saves: self.saves, ..Plan::default() };
        let text = read_source(file).or_report(format)?;
        let Needs { instances, host_functions } = plan.needs(&text);
        let compiler = self.input.compiler(&profile).instantiate_all(instances);
        let module = compiler.compile_source(file, &text).or_report(format)?;
        format.report_all(&module.warnings, &module.lowered.sources)?;
        let options = self.host.build_options(&self.input, &profile);
        let mut device = Device::from_settings(settings.clone(), profile).or_report(format)?;
        // A kernel's name with no `<<<` is a slip, which running the plan explains.
        let is_kernel =
            |name: &String| module.lowered.kernels().any(|(_, kernel)| kernel.source_name() == name);
        let report = if host_functions.is_empty() || host_functions.iter().any(is_kernel) {
            watchdog::start(settings);
            device.run_plan(&module, &plan, &mut std::io::stdout())
        } else {
            // SAFETY: running this file's native code is what the user asked for.
            unsafe {
                let functions = call::load(&self.files, &host_functions, options, settings);
                let functions = functions.map_err(|messages| report_failure(format, &messages))?;
                launch::call_host(
                    &functions,
                    module.lowered.sources.clone(),
                    &plan,
                    &mut device.gpu,
                    &mut std::io::stdout(),
                )
            }
        };
        let diagnostics: Vec<_> =
            report.diagnostics.iter().filter_map(|found| settings.judge(found)).collect();
        let reported = format.report_all(&diagnostics, &report.sources);
        let observed = Observed::on(&mut device.gpu);
        // A host function's launches are the runtime's to conclude, as the process ends.
        if !observed.is_empty() {
            format.report_all(
                &observed.conclude(settings, device.gpu.profile(), &diagnostics, &report.sources),
                &report.sources,
            )?;
        }
        reported?;
        if process::has_findings() { Err(Reported) } else { Ok(()) }
    }
}

fn is_executable(file: &str) -> bool {
    let mut magic = [0; 4];
    let is_read = std::fs::File::open(file).and_then(|mut file| file.read_exact(&mut magic)).is_ok();
    is_read && magic == *b"\x7fELF" && !is_linker_input(file) && Language::of(file).is_none()
}
