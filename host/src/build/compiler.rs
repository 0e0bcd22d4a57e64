//! Finding and running the system's C++ compiler.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;

use super::cache;
use super::workspace::Workspace;
use crate::os;

const CANDIDATES: [&str; 3] = ["c++", "g++", "clang++"];

/// Environment variables through which a compiler's behaviour can change.
const SETTINGS: [&str; 6] =
    ["CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH", "SDKROOT"];

#[derive(Clone, Copy)]
pub(super) enum Mode {
    Optimized,
    Plain,
    /// nvcc accepts a function that fails to return a value, and does not optimise it into a crash.
    ForgiveReturns,
}

pub(super) struct Compiler {
    program: PathBuf,
    /// The further words of `$CXX`, as in `ccache g++` or `g++ -fopenmp`.
    args: Vec<String>,
}

impl Compiler {
    pub fn find() -> Result<Self, Box<Diagnostic>> {
        let chosen = env::var("CXX").unwrap_or_default();
        let mut words = chosen.split_whitespace();
        let (program, message) = match words.next() {
            // A path may have spaces in it.
            Some(_) if os::is_executable(Path::new(&chosen)) && chosen.contains('/') => {
                return Ok(Self { program: chosen.into(), args: Vec::new() });
            }
            Some(name) => (locate(name), format!("cannot find `{name}`, the C++ compiler that $CXX names")),
            None => (
                CANDIDATES.into_iter().find_map(locate),
                "cannot find a C++ compiler for the host code: none of `c++`, `g++` and `clang++` is on PATH"
                    .into(),
            ),
        };
        let help = format!(
            "install one ({}) or set CXX; a file without `main` needs none",
            os::HOW_TO_INSTALL_COMPILER
        );
        let missing =
            || Box::new(Diagnostic::error("no-host-compiler", Span::NOWHERE, message).with_help(help));
        Ok(Self { program: program.ok_or_else(missing)?, args: words.map(String::from).collect() })
    }

    /// Changes whenever the compiler might give other results. Asking for its version would take too long.
    pub fn identity(&self) -> String {
        let programs = self.args.iter().filter_map(|word| locate(word)).chain([self.program.clone()]);
        let programs: Vec<_> = programs.map(|path| cache::identity(&path)).collect();
        format!("{:?}", (programs, &self.args, SETTINGS.map(env::var_os)))
    }

    /// The preprocessed text is the output's `stdout`.
    pub fn preprocess(&self, workspace: &Workspace, defines: &[String]) -> io::Result<Output> {
        let mut command = self.command();
        command.args(["-E", "-x", "c++", "-D__CUDACC__", "-D__NVCC__", "-D__MINICUDA__"]);
        command.args(defines.iter().map(|define| format!("-D{define}")));
        command.args(workspace.search_flags()).args(["-include", "minicuda_prelude.h"]);
        command.arg(workspace.main_file()).output()
    }

    pub fn compile(&self, source: &Path, object: &Path, mode: Mode) -> io::Result<Output> {
        let mut command = self.command();
        command.args::<&[&str], _>(match mode {
            Mode::Optimized => &["-O2"],
            Mode::Plain => &["-O0"],
            Mode::ForgiveReturns => &["-O0", "-fpermissive", "-Wno-return-type", "-Wno-return-mismatch"],
        });
        // Line tables and whole call stacks let the runtime name the line that called it, or that crashed.
        command.args(["-g1", "-fno-optimize-sibling-calls"]);
        // What nvcc forgives: type punning, and `dim3 grid{n, m}` with signed sizes.
        command.args(["-fno-strict-aliasing", "-Wno-narrowing"]);
        // Columns in messages then count characters.
        command.arg("-ftabstop=1");
        command.args(os::SHARED_OBJECT_FLAGS).arg(source).arg("-o").arg(object);
        // A library counts only if it comes after the code that needs it.
        command.args(self.args.iter().filter(|arg| arg.starts_with("-l"))).output()
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args).args([
            "-std=gnu++17",
            "-fPIC",
            "-pthread",
            "-pipe",
            "-fdiagnostics-color=never",
        ]);
        // We read its messages, so they must be in English. Standard input belongs to the program.
        command.env("LC_ALL", "C").stdin(Stdio::null());
        command
    }
}

fn locate(name: &str) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(PathBuf::from(name)).filter(|path| os::is_executable(path));
    }
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| os::is_executable(path))
}
