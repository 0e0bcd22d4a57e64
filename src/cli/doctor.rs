//! `minicuda doctor`: tries each thing that minicuda needs of this machine.

use std::process::Command;

use minicuda_host::build::{self, Builder};
use minicuda_host::report::{Format, Reported};
use minicuda_host::settings::Settings;
use minicuda_vgpu::Engine;

use super::{mark, print};
use crate::{Compiler, Device, DeviceOptions, Error, Launch};

const KERNEL: &str = "__global__ void square(int *x) { x[threadIdx.x] *= x[threadIdx.x]; }\n";
const MAIN: &str = "#include <iostream>
int main() {
    int *x;
    cudaMallocManaged(&x, sizeof(int));
    *x = 7;
    square<<<1, 1>>>(x);
    cudaDeviceSynchronize();
    std::cout << *x;
}
";

/// What was found, or else what is wrong.
type Finding = Result<String, String>;
type Trial = fn() -> Finding;

pub fn execute(format: Format) -> Result<(), Reported> {
    let (version, arch, os) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH, std::env::consts::OS);
    print(&format!("minicuda {version}, on {arch} {os}\n"), format)?;
    // Each with whether the main job needs it.
    let trials: [(&str, Trial, bool); 5] = [
        ("Environment", environment, true),
        ("Kernels", kernels, true),
        ("Whole programs", whole_program, true),
        ("Cache", cache, false),
        ("Python", python, false),
    ];
    let mut is_well = true;
    for (name, trial, is_needed) in trials {
        let finding = trial();
        is_well &= finding.is_ok() || !is_needed;
        let sign = if finding.is_ok() || is_needed { mark(finding.is_ok()) } else { "·".into() };
        let (Ok(text) | Err(text)) = finding;
        print(&format!("{sign} {name:<15} {}\n", text.trim().replace('\n', "\n    ")), format)?;
    }
    if is_well { Ok(()) } else { Err(Reported) }
}

fn environment() -> Finding {
    let profile = Settings::default().or_environment().and_then(|settings| settings.profile());
    profile.map(|profile| format!("the device is the {}", profile.name)).map_err(|error| error.message)
}

fn kernels() -> Finding {
    for is_interpreted in [true, false] {
        let squares =
            square(DeviceOptions::new().interpret(is_interpreted)).map_err(|error| error.to_string())?;
        if squares != [1, 4, 9] {
            return Err(format!("the squares of 1, 2 and 3 came out as {squares:?}"));
        }
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Ok(format!("run on the interpreter and on {}, with {cores} core(s)", Engine::best()))
}

fn square(options: DeviceOptions) -> crate::Result<Vec<i32>> {
    let (module, mut device) = (Compiler::new().compile_source("square.cu", KERNEL)?, Device::with(options)?);
    let x = device.upload(&[1, 2, 3])?;
    device.launch(&module, &Launch::new("square", 1, 3), &[&x])?;
    device.download(&x)
}

fn whole_program() -> Finding {
    let builder =
        Builder::new(build::Options { compiler: super::options::host_compiler(), ..Default::default() });
    let compiler =
        builder.map_err(|messages| Error(messages).to_string())?.compiler_path().display().to_string();
    let run = || {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("main.cu"), [KERNEL, MAIN].concat())?;
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("run")
            .arg(folder.path().join("main.cu"))
            .env("MINICUDA_CACHE_DIR", folder.path())
            .output()
    };
    match run().map_err(|why| format!("cannot try one: {why}"))? {
        output if output.stdout.starts_with(b"49") => Ok(format!("build and run with {compiler}")),
        output => Err(format!("fail with {compiler}:\n{}", String::from_utf8_lossy(&output.stderr))),
    }
}

fn cache() -> Finding {
    let problem =
        "there is no private folder to write to, so every run compiles afresh; set MINICUDA_CACHE_DIR";
    build::cache_folder()
        .filter(|folder| tempfile::tempfile_in(folder).is_ok())
        .map(|it| it.display().to_string())
        .ok_or(problem.into())
}

fn python() -> Finding {
    let output =
        Command::new("python3").arg("--version").output().ok().filter(|output| output.status.success());
    let version = output.map(|output| String::from_utf8_lossy(&output.stdout).into());
    version.ok_or("there is no `python3`, which only the compiler exercises and the book need".into())
}
