//! Finding and running the system's C++ compiler.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;

use super::workspace::Workspace;
use super::{Language, Options, Result, cache};
use crate::{DeviceOptions, os};

const CANDIDATES: [&str; 3] = ["c++", "g++", "clang++"];

/// Environment variables through which a compiler's behaviour can change.
const SETTINGS: [&str; 7] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "GCC_EXEC_PREFIX",
    "COMPILER_PATH",
    "SDKROOT",
];

/// Line tables and whole call stacks let the runtime name the line that called it, or that crashed. With a
/// tab stop of 1, columns in messages count characters.
const FOR_REPORTS: [&str; 3] = ["-g1", "-fno-optimize-sibling-calls", "-ftabstop=1"];

/// Even unoptimised, a function that fails to return a value traps unless one of these says otherwise. The first
/// is for clang, and the second for GCC from version 13.
const WITHOUT_TRAPS: [&str; 2] = ["-fno-strict-return", "-fno-unreachable-traps"];

pub(super) struct Compiler {
    pub program: PathBuf,
    /// The further words of its command, as in `ccache g++` or `g++ -fopenmp`.
    args: Vec<String>,
    flags: Vec<String>,
    standard: Option<String>,
    echo: bool,
}

impl Compiler {
    pub fn find(options: &Options) -> Result<Self> {
        let chosen = options.compiler.as_deref().unwrap_or_default();
        let (flags, standard, echo) = (options.host_flags.clone(), options.standard.clone(), options.echo);
        let mut words = chosen.split_whitespace();
        let (program, message) = match words.next() {
            // A path may have spaces in it.
            Some(_) if os::is_executable(Path::new(chosen)) && chosen.contains('/') => {
                return Ok(Self { program: chosen.into(), args: Vec::new(), flags, standard, echo });
            }
            Some(name) => {
                (locate(name), format!("cannot find `{name}`, the C++ compiler that $CXX or `-ccbin` names"))
            }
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
        let missing = || Diagnostic::error("no-host-compiler", Span::NOWHERE, message).with_help(help);
        Ok(Self {
            program: program.ok_or_else(missing)?,
            args: words.map(String::from).collect(),
            flags,
            standard,
            echo,
        })
    }

    /// Changes whenever the compiler might give other results. Asking for its version would take too long.
    pub fn identity(&self) -> String {
        let programs = self.args.iter().filter_map(|word| locate(word)).chain([self.program.clone()]);
        let programs: Vec<_> = programs.map(|path| cache::identity(&path)).collect();
        format!("{:?}", (programs, &self.args, SETTINGS.map(env::var_os)))
    }

    /// The preprocessed text is the output's `stdout`.
    pub fn preprocess(
        &self,
        workspace: &Workspace,
        language: Language,
        options: &DeviceOptions,
    ) -> io::Result<Output> {
        let mut command = self.command_for(language, &[]);
        command.args([
            "-E",
            "-x",
            if language == Language::C { "c" } else { "c++" },
            "-D__NVCC__",
            "-D__MINICUDA__",
        ]);
        command
            .args(options.defines.iter().map(|define| format!("-D{define}")))
            .args(workspace.search_flags());
        if language == Language::Cuda {
            command.args(["-D__CUDACC__", "-include", "minicuda_prelude.h"]);
        }
        command.args(options.pre_includes.iter().flat_map(|header| ["-include", header]));
        self.run(command.arg(workspace.main_file()))
    }

    /// Compiles preprocessed C or C++.
    pub fn compile(&self, source: &Path, language: Language, object: &Path) -> io::Result<Output> {
        let kind = if language == Language::C { "cpp-output" } else { "c++-cpp-output" };
        self.run(
            self.command_for(language, &FOR_REPORTS)
                .args(["-c", "-x", kind])
                .arg(source)
                .arg("-o")
                .arg(object),
        )
    }

    /// nvcc accepts a function that fails to return a value, and does not optimise it into a crash. To
    /// `forgive_returns` is to do the same.
    pub fn compile_rewritten(
        &self,
        source: &Path,
        assembly: &Path,
        forgive_returns: bool,
    ) -> io::Result<Output> {
        let mut command = self.command_for(Language::Cuda, &FOR_REPORTS);
        // What nvcc forgives: type punning, and `dim3 grid{n, m}` with signed sizes.
        command.args(["-fno-strict-aliasing", "-Wno-narrowing", "-fno-lto"]);
        if forgive_returns {
            command.args(["-O0", "-fpermissive", "-Wno-return-type", "-Wno-return-mismatch"]);
            command.args(WITHOUT_TRAPS.into_iter().filter(|flag| self.knows(flag)));
        }
        self.run(command.arg("-S").arg(source).arg("-o").arg(assembly))
    }

    fn knows(&self, flag: &str) -> bool {
        let output = self.command().args([flag, "-E", "-x", "c++", "-"]).output();
        output.is_ok_and(|output| output.status.success())
    }

    pub fn assemble(&self, source: &Path, object: &Path) -> io::Result<Output> {
        let mut command = self.command();
        // The text has its own line tables, and the assembler needs only to know the target.
        command.args(self.flags.iter().filter(|flag| flag.starts_with("-m") || flag.starts_with("-Wa,")));
        self.run(command.arg("-c").arg(source).arg("-o").arg(object))
    }

    pub fn linker(&self) -> Command {
        let mut command = self.command();
        command.args(&self.flags);
        command
    }

    /// A library counts only if it comes after the code that needs it, so these must be repeated there.
    pub fn libraries(&self) -> impl Iterator<Item = &String> {
        self.args.iter().chain(&self.flags).filter(|arg| arg.starts_with("-l"))
    }

    pub fn run(&self, command: &mut Command) -> io::Result<Output> {
        if self.echo {
            let words: Vec<_> = [command.get_program()]
                .into_iter()
                .chain(command.get_args())
                .map(|word| word.to_string_lossy())
                .collect();
            eprintln!("#$ {}", shlex::try_join(words.iter().map(|word| &**word)).unwrap_or_default());
        }
        command.output()
    }

    /// The user's flags come after `defaults`, and so win.
    fn command_for(&self, language: Language, defaults: &[&str]) -> Command {
        let mut command = self.command();
        // Device code's `char` is signed, and the two sides must agree. On AArch64 Linux the host's is not.
        command.args(["-fPIC", "-pipe", "-fsigned-char"]).args(defaults);
        let year = self
            .standard
            .as_deref()
            .and_then(|standard| standard.split_once("++"))
            .map_or("17", |(_, year)| year);
        match language {
            Language::C => command.args(&self.flags),
            Language::Cpp => command.arg(format!("-std=gnu++{year}")).args(&self.flags),
            Language::Cuda => {
                // With its device code gone, a file is full of things that look unused. And our headers need C++17.
                let is_wanted = |flag: &&String| {
                    !["-Werror", "-pedantic-errors", "-std="].iter().any(|start| flag.starts_with(start))
                };
                let year = if year.starts_with('2') { year } else { "17" };
                command.arg(format!("-std=gnu++{year}")).args(self.flags.iter().filter(is_wanted))
            }
        };
        command
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args).args(["-pthread", "-fdiagnostics-color=never"]);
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
