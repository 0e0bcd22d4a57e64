//! Builds a program's host side as a shared object: preprocess, rewrite, compile, and keep the result.

mod cache;
mod compiler;
mod explain;
mod messages;
mod workspace;

use std::io;
use std::path::{Path, PathBuf};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::interface::Interface;
use minicuda_compiler::ir::Module;
use minicuda_compiler::lex::decode;
use minicuda_compiler::source::{Sources, Span};
use tempfile::TempDir;

use self::cache::{Cache, Stamp};
use self::compiler::{Compiler, Mode};
use self::workspace::Workspace;
use crate::places::Places;
use crate::rewrite::{Rewritten, Unit, rewrite};

/// How to build host code. The folders and macros should be those that the device code was compiled with.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    pub include_dirs: Vec<String>,
    /// Each as it would follow `-D`.
    pub defines: Vec<String>,
    pub optimize: bool,
}

/// A program's compiled host code.
#[derive(Debug)]
pub struct HostObject {
    pub(crate) path: PathBuf,
    /// The folder that holds it, if the cache could not.
    pub(crate) temporary: Option<TempDir>,
    /// It came from the cache, and the host compiler did not run.
    pub was_cached: bool,
}

/// Why host code did not build.
#[derive(Debug)]
pub struct BuildError {
    pub diagnostics: Vec<Diagnostic>,
    /// The files that the diagnostics point into.
    pub sources: Sources,
}

/// Builds the host side of the file at `path`, whose device side compiled to `module` and `interface`.
pub fn build(
    path: &str,
    module: &Module,
    interface: &Interface,
    options: &BuildOptions,
) -> Result<HostObject, BuildError> {
    let mut job =
        Job { path, module, interface, options, places: Places { sources: module.sources.clone() } };
    job.run().map_err(|diagnostics| BuildError { diagnostics, sources: job.places.sources })
}

struct Job<'a> {
    path: &'a str,
    module: &'a Module,
    interface: &'a Interface,
    options: &'a BuildOptions,
    places: Places,
}

impl Job<'_> {
    fn run(&mut self) -> Result<HostObject, Vec<Diagnostic>> {
        let compiler = Compiler::find().map_err(|missing| vec![*missing])?;
        let cache = Cache::open(&self.cache_key(&compiler));
        if let Some(path) = cache.as_ref().and_then(Cache::find) {
            return Ok(HostObject { path, temporary: None, was_cached: true });
        }

        let workspace =
            Workspace::new(self.path, &self.interface.files, &self.options.include_dirs).map_err(failed)?;
        let preprocessed = compiler.preprocess(&workspace, &self.options.defines).map_err(failed)?;
        if !preprocessed.status.success() {
            return Err(messages::translate(&preprocessed, None, self.interface, &mut self.places));
        }
        let text = decode(&preprocessed.stdout);
        let unit = Unit::new(&text);
        let inputs = unit.files().map(Path::new).filter(|file| !workspace.contains(file));
        let inputs = inputs.filter_map(Stamp::of).collect();

        let rewritten = rewrite(unit, self.interface, self.module, &mut self.places)?;
        let object = self.compile(&compiler, &workspace, &rewritten)?;
        Ok(match cache.and_then(|cache| cache.store(&object, inputs).ok()) {
            Some(path) => HostObject { path, temporary: None, was_cached: false },
            None => HostObject { path: object, temporary: Some(workspace.into_folder()), was_cached: false },
        })
    }

    fn compile(
        &mut self,
        compiler: &Compiler,
        workspace: &Workspace,
        code: &Rewritten,
    ) -> Result<PathBuf, Vec<Diagnostic>> {
        let (source, object) = (workspace.path("host.ii"), workspace.path("host.so"));
        std::fs::write(&source, &code.text).map_err(failed)?;
        let mut attempt = |mode| {
            let output = compiler.compile(&source, &object, mode).map_err(failed)?;
            let errors = messages::translate(&output, Some(code), self.interface, &mut self.places);
            if errors.is_empty() { Ok(output) } else { Err(errors) }
        };
        let output = attempt(if self.options.optimize { Mode::Optimized } else { Mode::Plain })?;
        if messages::mentions_missing_return(&output) {
            attempt(Mode::ForgiveReturns)?;
        }
        Ok(object)
    }

    /// Everything that decides the object's contents and is known without running the host compiler.
    fn cache_key(&self, compiler: &Compiler) -> blake3::Hash {
        let minicuda = std::env::current_exe().ok().and_then(|path| cache::identity(&path));
        let Job { path, module, interface, options, .. } = self;
        let globals: Vec<_> = module.globals.values().map(|global| (global.kind, global.size)).collect();
        let settings =
            (env!("CARGO_PKG_VERSION"), minicuda, compiler.identity(), path, options, interface, globals);
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{settings:?}").as_bytes());
        for file in module.sources.values().filter(|file| !file.builtin) {
            hasher.update(format!("{file:?}").as_bytes());
        }
        hasher.finalize()
    }
}

fn failed(error: io::Error) -> Vec<Diagnostic> {
    let help = "the C++ compiler must be runnable, and the temporary folder ($TMPDIR) writable";
    vec![
        Diagnostic::error("host-build", Span::NOWHERE, format!("cannot build the host code: {error}"))
            .with_help(help),
    ]
}
