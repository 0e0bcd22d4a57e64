//! How a program is run: on which device, by which engine, and how it reports.
//!
//! A program is a process of its own, which may be started by `minicuda run` or by anything else. So each setting
//! is both an option and an environment variable: `--no-fallback` is `MINICUDA_NO_FALLBACK=1`.

use std::env;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, CommandFactory, Parser, ValueEnum};
use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::lex::decode;
use minicuda_compiler::passes;
use minicuda_compiler::source::Span;
use minicuda_vgpu::{Device, Engine, Options, Profile, Simd};

use crate::check::Checks;
use crate::profile::Profiling;
use crate::report::Format;
use crate::walk::Walking;

const DEFAULT_DEVICE: &str = "a100";

#[derive(Clone, Default, Parser)]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
pub struct Settings {
    #[arg(long)]
    pub device: Option<String>,
    #[arg(long, value_enum)]
    pub message_format: Option<Format>,
    #[command(flatten)]
    pub execution: Execution,
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub checks: Checks,
    #[arg(long, conflicts_with = "check")]
    pub profile: bool,
    #[command(flatten)]
    pub profiling: Profiling,
    /// What `trace` or `lab` is to record.
    #[arg(long, value_parser = |text: &str| serde_json::from_str::<Walking>(text))]
    pub walk: Option<Walking>,
    /// The file for this run's part of the lab's page.
    #[arg(long)]
    pub lab_part: Option<PathBuf>,
    #[arg(skip)]
    pub hides_progress: bool,
}

/// How kernels are run.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Execution")]
pub struct Execution {
    /// What runs the kernels [default: jit]
    #[arg(long, value_enum)]
    pub engine: Option<EngineName>,
    /// The JIT's back end [default: the best that this machine has]
    #[arg(long, value_enum)]
    simd: Option<SimdName>,
    /// How many threads run blocks [default: one per core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroU16>,
    /// Fail where the JIT would hand a kernel to the interpreter
    #[arg(long)]
    no_fallback: bool,
    /// Stop the program after this long, and say which kernel was running
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
    /// Say how host code is built and how each kernel is run
    #[arg(long, short)]
    pub verbose: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum EngineName {
    Jit,
    Interp,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SimdName {
    Avx512,
    Avx2,
    Portable,
}

impl From<SimdName> for Simd {
    fn from(name: SimdName) -> Self {
        match name {
            SimdName::Avx512 => Simd::Avx512,
            SimdName::Avx2 => Simd::Avx2,
            SimdName::Portable => Simd::Portable,
        }
    }
}

impl Settings {
    /// Takes from the environment whatever is not set.
    pub fn or_environment(&self) -> Result<Self, Box<Diagnostic>> {
        let own = self.variables();
        let mut words = Vec::new();
        for arg in Self::command().get_arguments() {
            let option = arg.get_long().unwrap_or_default();
            let name = variable_name(option);
            let given = own.iter().find(|(own, _)| *own == name).map(|(_, value)| value.clone());
            match given.or_else(|| env::var(&name).ok()).as_deref() {
                None | Some("") => {}
                Some(value) if arg.get_action().takes_values() => words.push(format!("--{option}={value}")),
                Some("0" | "false") => {}
                Some(_) => words.push(format!("--{option}")),
            }
        }
        Self::try_parse_from(words).map_err(|error| {
            let error = error.to_string();
            let problem = error.lines().next().unwrap_or_default().trim_start_matches("error: ");
            Diagnostic::error("usage", Span::NOWHERE, format!("a `MINICUDA_` variable is wrong: {problem}"))
                .into()
        })
    }

    /// The environment that hands these settings to another process.
    pub fn variables(&self) -> Vec<(String, String)> {
        let Execution { engine, simd, threads, no_fallback, timeout, verbose } = self.execution;
        let Profiling { json, kernel, registers, scheduler, skip_results } = &self.profiling;
        let list = |codes: &[String]| (!codes.is_empty()).then(|| codes.join(","));
        let values = [
            ("device", self.device.clone()),
            ("message-format", self.message_format.and_then(value_name)),
            ("engine", engine.and_then(value_name)),
            ("simd", simd.and_then(value_name)),
            ("threads", threads.map(|threads| threads.to_string())),
            ("no-fallback", no_fallback.then(|| "1".into())),
            ("timeout", timeout.map(|time| time.as_secs_f64().to_string())),
            ("verbose", verbose.then(|| "1".into())),
            ("check", self.check.then(|| "1".into())),
            ("allow", list(&self.checks.allow)),
            ("deny", list(&self.checks.deny)),
            ("exact", self.checks.exact.then(|| "1".into())),
            ("profile", self.profile.then(|| "1".into())),
            ("json", json.as_ref().map(|path| path.to_string_lossy().into())),
            ("kernel", kernel.clone()),
            ("registers", registers.map(|count| count.to_string())),
            ("scheduler", scheduler.map(|policy| policy.to_string())),
            ("walk", self.walk.as_ref().and_then(|walk| serde_json::to_string(walk).ok())),
            ("lab-part", self.lab_part.as_ref().map(|path| path.to_string_lossy().into())),
            ("skip-results", skip_results.then(|| "1".into())),
        ];
        values.into_iter().filter_map(|(option, value)| Some((variable_name(option), value?))).collect()
    }

    pub fn format(&self) -> Format {
        self.message_format.unwrap_or_default()
    }

    pub fn profile(&self) -> Result<Profile, Box<Diagnostic>> {
        let name = self.device.as_deref().unwrap_or(DEFAULT_DEVICE);
        let read = || {
            let bytes = std::fs::read(name).map_err(|why| format!("cannot read `{name}`: {why}"))?;
            Profile::from_toml(&decode(&bytes))
                .map_err(|why| format!("`{name}` is not a device profile: {why}"))
        };
        let profile = if name.to_ascii_lowercase().ends_with(".toml") {
            read()
        } else {
            Profile::named(name).map_err(|why| why.to_string())
        };
        profile.map_err(|message| Diagnostic::error("device", Span::NOWHERE, message).into())
    }

    pub fn new_device(&self, profile: Profile) -> Result<Device, Box<Diagnostic>> {
        let Execution { threads, no_fallback, verbose, .. } = self.execution;
        let threads = threads.map_or(0, |threads| threads.get().into());
        let options = Options { engine: self.engine(), threads, no_fallback, verbose, ..Options::default() };
        let mut device = Device::new(profile, options)?;
        if self.check {
            let mut options = self.checks.options();
            options.on_progress.take_if(|_| self.hides_progress);
            device.start_checking(options);
        } else if self.profile {
            let mut options = self.profiling.options(self.checks.exact);
            options.draws = self.lab_part.is_some();
            options.on_progress.take_if(|_| self.hides_progress);
            device.start_profiling(options);
        }
        if let Some(walk) = &self.walk {
            device.start_recording(walk.options(self.lab_part.is_some()));
        }
        Ok(device)
    }

    /// The sanitizer and the recorder need every branch and variable of the source.
    pub fn pass_limits(&self) -> passes::Options {
        let is_walked = self.walk.is_some();
        passes::Options { optimize: !self.check && !is_walked, keep_assignments: is_walked, fmad: true }
    }

    /// A diagnostic of a running program as it should be shown, if at all.
    pub fn judge(&self, diagnostic: &Diagnostic) -> Option<Diagnostic> {
        if self.check { self.checks.judge(diagnostic) } else { Some(diagnostic.clone()) }
    }

    /// The device refuses an engine that this machine or build lacks.
    fn engine(&self) -> Engine {
        match (self.execution.engine, self.execution.simd, Engine::best()) {
            (Some(EngineName::Interp), _, _) => Engine::Interp,
            (_, Some(name), _) => Engine::Jit(name.into()),
            (Some(EngineName::Jit), None, Engine::Interp) => Engine::Jit(Simd::Portable),
            (_, None, best) => best,
        }
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("give a positive number of seconds, such as 10 or 0.5")
}

fn variable_name(option: &str) -> String {
    format!("MINICUDA_{}", option.to_uppercase().replace('-', "_"))
}

fn value_name(value: impl ValueEnum) -> Option<String> {
    Some(value.to_possible_value()?.get_name().into())
}
