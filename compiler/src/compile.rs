//! The whole compiler, from a file's name to a module.

use bumpalo::Bump;

use crate::diagnostic::Diagnostic;
use crate::interface::Interface;
use crate::ir::Module;
use crate::link::{Linked, Unit, join};
use crate::lower::lower;
use crate::preprocess::{self, Loader, Preprocessed, preprocess_with_epilogue};
use crate::source::Sources;
use crate::syntax::{demangled, token};
use crate::{passes, ptx, sema};

/// Later errors are mostly echoes of the first ones.
const MAX_DIAGNOSTICS: usize = 30;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub preprocess: preprocess::Options,
    pub passes: passes::Options,
    /// May other units use this one's functions and variables?
    pub separate: bool,
    /// The template kernels that host code launches, each spelt as in `void ns::fill<float, 4>(float*)`.
    pub instances: Vec<String>,
    /// Source text to compile as if it followed the file.
    pub epilogue: String,
}

#[derive(Clone, Debug)]
pub struct Compilation {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if any of the diagnostics is an error.
    pub module: Option<Module>,
    pub interface: Interface,
}

/// Compiles the device code of a program that is all in the file at `path`.
pub fn compile(path: &str, options: &Options, loader: &dyn Loader) -> Compilation {
    let mut compilation = compile_without_passes(path, options, loader);
    compilation.module.iter_mut().for_each(|module| passes::run(module, &options.passes));
    compilation
}

/// Like [`compile`], but leaves the IR as it was lowered, with every variable in memory.
pub fn compile_without_passes(path: &str, options: &Options, loader: &dyn Loader) -> Compilation {
    let Linked { sources, diagnostics, module, mut interfaces } =
        join(vec![compile_unit(path, options, loader)]);
    Compilation { sources, diagnostics: tidy(diagnostics), module, interface: interfaces.remove(0) }
}

/// Compiles the device code of the file at `path`, for [`link`](crate::link::link).
pub fn compile_unit(path: &str, options: &Options, loader: &dyn Loader) -> Unit {
    let unit = compile_once(path, options, loader);
    if unit.object.is_some() || options.preprocess.whole_library || is_past_limits(&unit) {
        return unit;
    }
    // Some syntax uses the library without naming it, and a misspelt name is best compared with all of it.
    compile_once(path, &with_whole_library(options), loader)
}

/// Does the file at `path` define `main`? That is known even if it has errors, and without compiling it.
pub fn has_main(path: &str, options: &Options, loader: &dyn Loader) -> bool {
    let input = preprocess_with_epilogue(path, "", &options.preprocess, loader);
    if !input.tokens.windows(2).any(|pair| pair[0].is("main") && pair[1].is("(")) {
        return false;
    }
    // If the file cannot even be cut into declarations, a `main(` anywhere is the best guess.
    input.diagnostics.iter().any(Diagnostic::is_error)
        || token::prepare(&input.tokens, &mut Vec::new())
            .map_or(true, |tokens| sema::has_main(&Bump::new(), &tokens, &input.sources))
}

/// More of the library would not mend these errors, and they are slow to arrive at.
fn is_past_limits(unit: &Unit) -> bool {
    let mut errors = unit.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    errors.all(|error| matches!(error.code, "expansion-limit" | "too-deep" | "too-large" | "not-constant"))
}

pub(crate) fn with_whole_library(options: &Options) -> Options {
    let preprocess = preprocess::Options { whole_library: true, ..options.preprocess.clone() };
    Options { preprocess, ..options.clone() }
}

fn compile_once(path: &str, options: &Options, loader: &dyn Loader) -> Unit {
    let input = ptx::expand(preprocess_with_epilogue(path, &options.epilogue, &options.preprocess, loader));
    let files = input.files_read().map(str::to_owned).collect();
    let (lowered, mut diagnostics) = check(&input, options, |checked| {
        let is_correct = !checked.diagnostics.iter().any(Diagnostic::is_error);
        is_correct.then(|| lower(&checked.program, input.sources.clone(), options.separate))
    });
    let mut interface = Interface::default();
    let mut object = None;
    if let Some(lowered) = lowered.flatten() {
        diagnostics.extend(lowered.diagnostics);
        interface = lowered.interface;
        object = (!diagnostics.iter().any(Diagnostic::is_error)).then_some(lowered.object);
    }
    let interface = Interface { files, ..interface };
    Unit { sources: input.sources, diagnostics: tidy(diagnostics), object, interface }
}

/// Type-checks the tokens and lends the result to `then`, unless an earlier stage has failed.
pub(crate) fn check<R>(
    input: &Preprocessed,
    options: &Options,
    then: impl FnOnce(&sema::Checked) -> R,
) -> (Option<R>, Vec<Diagnostic>) {
    let mut diagnostics = input.diagnostics.clone();
    if diagnostics.iter().any(Diagnostic::is_error) {
        return (None, diagnostics);
    }
    let tokens = match token::prepare(&input.tokens, &mut diagnostics) {
        Ok(tokens) => tokens,
        Err(error) => {
            diagnostics.push(*error);
            return (None, diagnostics);
        }
    };
    let arena = Bump::new();
    let instances: Vec<_> = options.instances.iter().map(|text| demangled::lex(text)).collect();
    let mut checked = sema::check(&arena, &tokens, &input.sources, &instances, options.separate);
    checked.diagnostics.retain(|later| !diagnostics.iter().any(|earlier| is_echo(earlier, later)));
    checked.diagnostics.splice(0..0, diagnostics);
    (Some(then(&checked)), checked.diagnostics)
}

/// The parser stumbles over a bracket with no partner, which has been reported already.
fn is_echo(earlier: &Diagnostic, later: &Diagnostic) -> bool {
    let is_same_line = (earlier.span.file, earlier.span.line) == (later.span.file, later.span.line);
    earlier.code == "unbalanced-bracket" && (is_same_line || later.message.contains(token::UNBALANCED))
}

/// Declarations are checked as they are needed, so put the messages back in source order, each once.
pub(crate) fn tidy(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| (diagnostic.span.file, diagnostic.span.line));
    diagnostics.dedup_by(|a, b| (a.span, &a.message) == (b.span, &b.message));
    let (mut errors, mut others) = (0, 0);
    diagnostics.retain(|diagnostic| {
        let count = if diagnostic.is_error() { &mut errors } else { &mut others };
        *count += 1;
        *count <= MAX_DIAGNOSTICS
    });
    diagnostics
}
