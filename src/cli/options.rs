//! Options that several commands take, and what they turn into.

use clap::{ArgAction, Args};
use minicuda_host::report::{Format, Reported};
use minicuda_host::settings::Settings;
use minicuda_host::{DeviceOptions, build};

use minicuda_vgpu::Profile;

use crate::Compiler;

/// How to compile device code.
#[derive(Args)]
pub struct Input {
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
    /// The GPU to imitate [default: a100]
    #[arg(long, value_name = "NAME|FILE.toml")]
    device: Option<String>,
}

impl Input {
    /// What the command line says, or else the environment.
    pub fn settings(&self, given: Settings) -> Result<(Settings, Profile), Reported> {
        resolve(&Settings { device: self.device.clone(), ..given })
    }

    pub fn compiler(&self, profile: &Profile) -> Compiler {
        Compiler::with(&self.device_options(), profile)
    }

    pub fn device_options(&self) -> DeviceOptions {
        DeviceOptions {
            include_dirs: self.include_dirs.clone(),
            defines: self.defines.clone(),
            optimize: self.level > 0,
            fmad: self.fmad,
            ..DeviceOptions::default()
        }
    }

    /// Is anything asked of the compiler?
    pub fn is_given(&self) -> bool {
        !(self.include_dirs.is_empty() && self.defines.is_empty() && self.level > 0 && self.fmad)
    }
}

/// How to build host code.
#[derive(Args, Default)]
#[command(next_help_heading = "Host code")]
pub struct Host {
    /// Link this host library; CUDA's own need no mention
    #[arg(short = 'l', value_name = "NAME")]
    libraries: Vec<String>,
    /// Search this folder for libraries
    #[arg(short = 'L', value_name = "DIR")]
    library_dirs: Vec<String>,
    /// Options for the host compiler, separated by commas; also -Xcompiler
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    compiler_options: Vec<String>,
    /// The version of C++, as in c++20; also -std
    #[arg(long, value_name = "VERSION")]
    std: Option<String>,
}

impl Host {
    pub fn build_options(&self, input: &Input, profile: &Profile) -> build::Options {
        let device = input.device_options();
        let level = if device.optimize { "-O2" } else { "-O0" };
        let folders = self.library_dirs.iter().flat_map(|dir| {
            let dir = std::path::absolute(dir).unwrap_or_else(|_| dir.into());
            [format!("-L{}", dir.display()), format!("-Wl,-rpath,{}", dir.display())]
        });
        let mut options = build::Options {
            device,
            cuda_arch: profile.cuda_arch(),
            compiler: host_compiler(),
            standard: self.std.clone(),
            host_flags: vec![level.into()],
            link_flags: folders.chain(self.libraries.iter().map(|name| format!("-l{name}"))).collect(),
            ..build::Options::default()
        };
        self.compiler_options.iter().for_each(|list| super::cc::add_host_flags(&mut options, list));
        options
    }

    pub fn is_given(&self) -> bool {
        self.std.is_some()
            || [&self.libraries, &self.library_dirs, &self.compiler_options]
                .iter()
                .any(|list| !list.is_empty())
    }
}

pub fn host_compiler() -> Option<String> {
    std::env::var("CXX").ok().filter(|command| !command.ends_with("nvcc"))
}

/// Completes the settings from the environment, and finds their device.
pub fn resolve(given: &Settings) -> Result<(Settings, Profile), Reported> {
    let settings = given.or_environment().map_err(|error| given.format().fail(&error))?;
    let profile = settings.profile().map_err(|error| settings.format().fail(&error))?;
    Ok((settings, profile))
}

/// Prints why a build failed.
pub fn report_failure(format: Format, messages: &build::Messages) -> Reported {
    format.report_all(&messages.diagnostics, &messages.sources).err().unwrap_or(Reported)
}
