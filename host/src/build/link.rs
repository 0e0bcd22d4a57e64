//! Links objects against the runtime, and checks that their device code will link too.

use std::fs;
use std::path::{Path, PathBuf};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::interface::Interface;
use minicuda_compiler::source::{Sources, Span};

use super::source::check;
use super::{Builder, Language, Messages, Result, launcher};
use crate::bundle::{Bundle, UNOPTIMISED, link_bundles};
use crate::os;
use crate::places::Places;

/// The toolkit's libraries, which all stand for our one runtime. Makefiles name many that their programs never
/// use, so those that we lack are here too: it is their headers that are refused.
pub(crate) const CUDA_LIBRARIES: &[&str] = &[
    "cudart",
    "cudart_static",
    "cudadevrt",
    "culibos",
    "cuda",
    "cublas",
    "cublas_static",
    "cublasLt",
    "cublasLt_static",
    "cublas_device",
    "curand",
    "curand_static",
    "nvToolsExt",
    "cufft",
    "cusparse",
    "cusolver",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    Executable,
    SharedLibrary,
    /// A shared object that finds the runtime in the process that loads it.
    Loadable,
}

impl Output {
    /// What a whole program is on this system.
    pub fn for_program() -> Self {
        if os::IS_OWN_LIBRARY { Output::Executable } else { Output::Loadable }
    }
}

impl Builder {
    /// `toolkit` is the folder of libraries to find the runtime through, which is how CMake learns of it.
    pub fn link(&self, objects: &[PathBuf], kind: Output, path: &Path, toolkit: Option<&Path>) -> Result<()> {
        if kind == Output::Executable && !os::IS_OWN_LIBRARY {
            self.link(objects, Output::Loadable, path, None)?;
            return Ok(launcher::wrap(path)?);
        }
        let runtime = (kind != Output::Loadable).then(runtime_library).transpose()?;
        let mut command = self.compiler.linker();
        command.args(toolkit.map(|folder| format!("-L{}", folder.display())));
        // The host's linker would leave out the members of an archive that only device code needs.
        let archives = objects.iter().filter(|file| file.extension().is_some_and(|end| end == "a")).cloned();
        command.args(
            self.separate_bundles(archives)?
                .iter()
                .map(|bundle| format!("-Wl,-u,{}", os::label(&bundle.symbol()))),
        );
        command.args(objects).arg("-o").arg(path).args(self.compiler.libraries());
        let is_ours =
            |flag: &&String| flag.strip_prefix("-l").is_some_and(|name| CUDA_LIBRARIES.contains(&name));
        command.args(self.options.link_flags.iter().filter(|flag| !is_ours(flag)));
        // A compiler may bring an older C library than the one that the runtime will find, as conda's do.
        command.args(runtime.is_some().then_some("-Wl,--allow-shlib-undefined"));
        match (runtime, toolkit) {
            (None, _) => command.args(os::LOADABLE_FLAGS),
            (_, Some(_)) => command.arg("-lcudart_static"),
            (Some(runtime), None) => command.arg(runtime),
        };
        command.args((kind == Output::SharedLibrary).then_some("-shared")).args(os::CXX_LIBRARIES);
        let output = self.compiler.run(&mut command)?;
        let linked = check(&output, None, &Interface::default(), &mut Places { sources: Sources::new() })
            .and_then(|()| self.check_device_link(&separate_bundles_in([path.into()])?));
        if linked.is_err() {
            // `make` would take it for finished. There may be none.
            let _ = fs::remove_file(path);
        }
        linked
    }

    /// nvcc's separate step for device code. Ours links as the program starts, so the object only mentions the
    /// others, which makes the host's linker take them out of their archives.
    pub fn link_device_code(&self, objects: &[PathBuf], path: &Path) -> Result<()> {
        let bundles = self.separate_bundles(objects.iter().cloned())?;
        self.check_device_link(&bundles)?;
        let mention = |symbol| {
            format!("extern char {symbol}; __attribute__((used)) static char *to{symbol} = &{symbol};\n")
        };
        let source = tempfile::Builder::new().suffix(".c").tempfile()?;
        fs::write(&source, bundles.iter().map(Bundle::symbol).map(mention).collect::<String>())?;
        self.compile(&source.path().to_string_lossy(), Language::C, path).map(drop)
    }

    /// Those in the files, and in the archives that `-l` names.
    fn separate_bundles(&self, files: impl Iterator<Item = PathBuf>) -> Result<Vec<Bundle>> {
        let is_linked = |archive: &PathBuf| archive.is_file() && !archive.with_extension("so").exists();
        separate_bundles_in(files.chain(self.named_libraries().filter(is_linked)))
    }

    /// The archives that `-l` might mean, in the folders given with `-L`.
    pub(super) fn named_libraries(&self) -> impl Iterator<Item = PathBuf> {
        let values =
            |option| self.options.link_flags.iter().filter_map(move |flag| flag.strip_prefix(option));
        values("-L")
            .flat_map(move |dir| values("-l").map(move |name| Path::new(dir).join(format!("lib{name}.a"))))
    }

    fn check_device_link(&self, bundles: &[Bundle]) -> Result<()> {
        let mut messages = device_messages(bundles, self.options.cuda_arch);
        messages.diagnostics.retain(Diagnostic::is_error);
        messages.into_result().map(drop)
    }
}

fn separate_bundles_in(files: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Bundle>> {
    let bytes = files.into_iter().map(fs::read).collect::<std::io::Result<Vec<_>>>()?.concat();
    Ok(Bundle::find_all(&bytes).into_iter().filter(|bundle| bundle.options.separate).collect())
}

/// What the device compiler and linker say of these files together.
pub(super) fn device_messages(bundles: &[Bundle], cuda_arch: u32) -> Messages {
    let linked = link_bundles(&bundles.iter().collect::<Vec<_>>(), cuda_arch, &Sources::new(), UNOPTIMISED);
    Messages { diagnostics: linked.diagnostics, sources: linked.sources }
}

/// This executable. It has no other name as a library, so programs find it by this path, with no search.
fn runtime_library() -> Result<PathBuf> {
    if !os::IS_OWN_LIBRARY {
        let message = "shared libraries can be linked only on Linux with glibc";
        let help = "link the objects, or an archive from `-lib`, into the program itself";
        return Err(Diagnostic::error("unsupported", Span::NOWHERE, message).with_help(help).into());
    }
    Ok(std::env::current_exe()?)
}
