//! From source files to objects, and from objects to executables and libraries, through the system's compiler.
//!
//! `source` compiles one file and `link` joins the results, which is all that the stand-in for nvcc needs.
//! `program` does both for `minicuda run`, in parallel and with a `cache`.

mod cache;
mod compiler;
mod explain;
mod launcher;
mod link;
mod messages;
mod program;
mod records;
mod source;
mod workspace;

use std::io;
use std::path::{Path, PathBuf};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::{Sources, Span};
use tempfile::TempDir;

pub use self::cache::cache_folder;
use self::compiler::Compiler;
pub use self::launcher::is_launcher;
pub(crate) use self::link::CUDA_LIBRARIES;
pub use self::link::Output;
pub use self::program::{Built, cached_program};
pub use self::source::Compiled;
pub(crate) use self::workspace::install_headers;
use crate::DeviceOptions;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub device: DeviceOptions,
    /// The `__CUDA_ARCH__` that device code is checked for.
    pub cuda_arch: u32,
    /// The host compiler's command, if the user chose one.
    pub compiler: Option<String>,
    /// As in `c++17`.
    pub standard: Option<String>,
    /// For the host compiler, whether it compiles or links.
    pub host_flags: Vec<String>,
    /// For the end of the link command: `-L`, `-l`, `-Wl,`.
    pub link_flags: Vec<String>,
    /// Preprocessed C++ to compile after a `.cu` file.
    pub host_epilogue: String,
    /// Print each command, as `nvcc -v` does.
    pub echo: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Cuda,
    Cpp,
    C,
}

impl Language {
    /// Goes by the file's extension.
    pub fn of(path: &str) -> Option<Self> {
        match Path::new(path).extension()?.to_str()? {
            "cu" => Some(Self::Cuda),
            "cpp" | "cc" | "cxx" | "c++" | "C" => Some(Self::Cpp),
            "c" => Some(Self::C),
            _ => None,
        }
    }
}

/// Is this the name of something for the linker: an object, an archive or a shared library?
pub fn is_linker_input(path: &str) -> bool {
    [".o", ".obj", ".a", ".lib", ".so", ".dylib"].iter().any(|end| path.ends_with(end))
        || path.contains(".so.")
}

/// A linked program.
#[derive(Debug)]
pub struct Binary {
    pub(crate) path: PathBuf,
    /// Otherwise it is a shared object, for this process to load.
    pub(crate) is_executable: bool,
    /// The folder that holds it, if the cache could not.
    pub(crate) temporary: Option<TempDir>,
}

impl Binary {
    pub fn executable(path: impl Into<PathBuf>) -> Self {
        Binary { path: path.into(), is_executable: true, temporary: None }
    }

    /// A program that was built earlier.
    pub fn open(path: &str) -> Result<Self> {
        Ok(if is_launcher(path) { launcher::unwrap(path)? } else { Self::executable(path) })
    }
}

/// What a step has to say. As an `Err`, at least one is an error.
#[derive(Debug, Default)]
pub struct Messages {
    pub diagnostics: Vec<Diagnostic>,
    /// The files that the diagnostics point into.
    pub sources: Sources,
}

impl Messages {
    /// `Err` if any is an error.
    fn into_result(self) -> Result<Self> {
        if self.diagnostics.iter().any(Diagnostic::is_error) { Err(self) } else { Ok(self) }
    }
}

impl From<Diagnostic> for Messages {
    fn from(error: Diagnostic) -> Self {
        Messages { diagnostics: vec![error], sources: Sources::new() }
    }
}

impl From<io::Error> for Messages {
    fn from(error: io::Error) -> Self {
        let help = "the C++ compiler must be runnable, and the temporary folder ($TMPDIR) writable";
        let message = format!("cannot build the host code: {error}");
        Diagnostic::error("host-build", Span::NOWHERE, message).with_help(help).into()
    }
}

pub type Result<T> = std::result::Result<T, Messages>;

/// The host compiler, with the options of one build.
pub struct Builder {
    options: Options,
    compiler: Compiler,
}

impl Builder {
    pub fn new(mut options: Options) -> Result<Self> {
        // Makefiles name a toolkit's folder, whose headers must not replace ours.
        let is_toolkit = |dir: &Path| {
            ["crt/host_defines.h", "minicuda_prelude.h"].iter().any(|own| dir.join(own).exists())
        };
        options.device.include_dirs.retain(|dir| !is_toolkit(Path::new(dir)));
        Ok(Builder { compiler: Compiler::find(&options)?, options })
    }

    pub fn compiler_path(&self) -> &Path {
        &self.compiler.program
    }
}
