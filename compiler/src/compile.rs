//! The whole compiler, from a file's name to a module.

use crate::diagnostic::Diagnostic;
use crate::interface::Interface;
use crate::ir::Module;
use crate::passes;
use crate::preprocess::{self, Loader};
use crate::source::{Sources, Span};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub preprocess: preprocess::Options,
    pub passes: passes::Options,
}

#[derive(Clone, Debug)]
pub struct Compilation {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if any of the diagnostics is an error.
    pub module: Option<Module>,
    pub interface: Interface,
}

/// An early stage of the user's own code, as text.
#[derive(Clone, Debug)]
pub struct Dump {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    pub text: String,
}

/// Compiles the device code of the file at `path`.
pub fn compile(path: &str, options: &Options, loader: &dyn Loader) -> Compilation {
    let Dump { sources, diagnostics, .. } = dump_ast(path, options, loader);
    Compilation { sources, diagnostics, module: None, interface: Interface::default() }
}

/// The tokens after preprocessing.
pub fn dump_tokens(path: &str, options: &Options, loader: &dyn Loader) -> Dump {
    dump_ast(path, options, loader)
}

/// The syntax trees of the declarations that device code uses.
pub fn dump_ast(path: &str, options: &Options, loader: &dyn Loader) -> Dump {
    let mut input = preprocess::preprocess(path, &options.preprocess, loader);
    input.diagnostics.push(Diagnostic::error("unsupported", Span::NOWHERE, "this build has no parser"));
    Dump { sources: input.sources, diagnostics: input.diagnostics, text: String::new() }
}
