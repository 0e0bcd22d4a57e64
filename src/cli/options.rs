//! Options that several commands take, and what they turn into.

use std::num::NonZeroU16;
use std::time::SystemTime;

use clap::{ArgAction, Args, ValueEnum};
use minicuda::{CompileOptions, Device, DeviceOptions, Diagnostic, Engine, Module, Profile, Simd, Span};
use minicuda_compiler::interface::Interface;
use minicuda_compiler::{passes, preprocess};
use minicuda_host::BuildOptions;

use super::report::{Format, Reported};
use super::with_big_stack;

/// What to compile, and how.
#[derive(Args)]
pub struct Input {
    /// A CUDA source file, or IR text in a .simt file
    pub file: String,
    /// Search this folder for headers
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// -O0 turns optimisation off, in device and host code; the other levels are all alike
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,
    /// Fuse a multiplication and an addition, with one rounding, as nvcc does
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set)]
    fmad: bool,
    /// The GPU to imitate
    #[arg(long, value_name = "NAME|FILE.toml", default_value = "a100")]
    device: String,
}

impl Input {
    pub fn profile(&self) -> Result<Profile, Box<Diagnostic>> {
        let name = &self.device;
        let profile = if name.ends_with(".toml") {
            let text = minicuda::read_source(name).map_err(|error| Diagnostic { help: None, ..*error })?;
            Profile::from_toml(&text).map_err(|error| format!("`{name}` is not a device profile: {error}"))
        } else {
            Profile::named(name).map_err(|error| error.to_string())
        };
        profile.map_err(|message| Diagnostic::error("device", Span::NOWHERE, message).into())
    }

    /// Compiles the device code and prints its diagnostics.
    pub fn compile(&self, profile: &Profile, format: Format) -> Result<(Module, Interface), Reported> {
        let options = self.compile_options(profile);
        let compiled = with_big_stack(|| minicuda::compile_file(&self.file, &options));
        format.report_all(&compiled.diagnostics, &compiled.sources)?;
        Ok((compiled.module.ok_or(Reported)?, compiled.interface))
    }

    pub fn compile_options(&self, profile: &Profile) -> CompileOptions {
        let preprocess = preprocess::Options {
            include_dirs: self.include_dirs.clone(),
            defines: self.defines.clone(),
            cuda_arch: profile.cuda_arch(),
            unix_time: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs()),
        };
        CompileOptions {
            preprocess,
            passes: passes::Options { optimize: self.level > 0, fmad: self.fmad },
            ..CompileOptions::default()
        }
    }

    pub fn build_options(&self) -> BuildOptions {
        BuildOptions {
            include_dirs: self.include_dirs.clone(),
            defines: self.defines.clone(),
            optimize: self.level > 0,
        }
    }
}

/// How kernels are run.
#[derive(Args)]
#[command(next_help_heading = "Execution")]
pub struct Execution {
    /// What runs the kernels [default: jit]
    #[arg(long, value_enum)]
    engine: Option<EngineName>,
    /// The JIT's back end [default: the best that this machine has]
    #[arg(long, value_enum)]
    simd: Option<SimdName>,
    /// How many threads run blocks [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
    /// Fail where the JIT would hand a kernel to the interpreter
    #[arg(long)]
    no_fallback: bool,
    /// Say how host code is built and how each kernel is run
    #[arg(long, short)]
    pub verbose: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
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

impl Execution {
    pub fn device(&self, profile: Profile) -> Result<Device, Box<Diagnostic>> {
        let threads = self.threads.map_or(0, |threads| threads.get().into());
        let (no_fallback, verbose) = (self.no_fallback, self.verbose);
        Device::new(profile, DeviceOptions { engine: self.engine(), threads, no_fallback, verbose })
    }

    /// The device refuses an engine that this machine or build lacks.
    fn engine(&self) -> Engine {
        match (self.engine, self.simd, Engine::best()) {
            (Some(EngineName::Interp), _, _) => Engine::Interp,
            (_, Some(name), _) => Engine::Jit(name.into()),
            (Some(EngineName::Jit), None, Engine::Interp) => Engine::Jit(Simd::Portable),
            (_, None, best) => best,
        }
    }
}
