//! The stages before the IR, as text: the user's own tokens and syntax trees.

use std::ops::RangeInclusive;

use bumpalo::Bump;

use crate::compile::{Options, check, tidy, with_whole_library};
use crate::diagnostic::Diagnostic;
use crate::preprocess::{Loader, Preprocessed, preprocess_with_epilogue};
use crate::ptx;
use crate::source::{Sources, Span};
use crate::syntax::print::{self, Parsed};
use crate::syntax::{outline, token};

#[derive(Clone, Debug)]
pub struct Dump {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    pub text: String,
}

/// Where one kernel is defined.
struct Definition {
    positions: RangeInclusive<u32>,
    spans: [Span; 2],
}

/// The tokens after preprocessing: all of them, or those of the kernels with this name.
pub fn dump_tokens(path: &str, options: &Options, loader: &dyn Loader, kernel: Option<&str>) -> Dump {
    let input = preprocess_with_epilogue(path, &options.epilogue, &options.preprocess, loader);
    let (tokens, mut diagnostics) = (&input.tokens, input.diagnostics.clone());
    let tokens_of = |Definition { spans: [first, last], .. }: &Definition| {
        let start = tokens.iter().position(|token| token.span == *first)?;
        tokens.get(start..=tokens.iter().rposition(|token| token.span == *last)?)
    };
    let parts = match kernel {
        Some(name) => definitions(&input, name, &mut diagnostics).iter().filter_map(tokens_of).collect(),
        None => vec![&tokens[..]],
    };
    let text = parts.iter().map(|part| print::tokens(part, &input.sources)).collect();
    Dump { text, sources: input.sources, diagnostics }
}

/// The syntax trees of the declarations that device code uses, or of the kernels with this name.
pub fn dump_ast(path: &str, options: &Options, loader: &dyn Loader, kernel: Option<&str>) -> Dump {
    let options = &with_whole_library(options);
    let input = ptx::expand(preprocess_with_epilogue(path, &options.epilogue, &options.preprocess, loader));
    let mut problems = Vec::new();
    let wanted = kernel.map(|name| definitions(&input, name, &mut problems));
    let is_wanted = |(Parsed::Head(tokens, _) | Parsed::Body(tokens, _)): &Parsed| {
        wanted.as_ref().is_none_or(|all| all.iter().any(|one| one.positions.contains(&tokens[0].position)))
    };
    let (text, diagnostics) = check(&input, options, |checked| {
        print::trees(checked.parsed.iter().copied().filter(is_wanted).collect())
    });
    let diagnostics = tidy([diagnostics, problems].concat());
    Dump { sources: input.sources, diagnostics, text: text.unwrap_or_default() }
}

/// `name` may have namespaces and template arguments, which are not looked at.
fn definitions(input: &Preprocessed, name: &str, diagnostics: &mut Vec<Diagnostic>) -> Vec<Definition> {
    let tokens = token::prepare(&input.tokens, &mut Vec::new()).unwrap_or_else(|error| {
        diagnostics.push(*error);
        Vec::new()
    });
    let (arena, span_at) = (Bump::new(), |position: &u32| tokens[*position as usize - 1].span);
    let mut kernels = outline::kernels(&arena, &tokens);
    kernels.retain(|(_, positions)| !input.sources[span_at(positions.end()).file].builtin);
    let plain = name.split(['<', '(']).next().and_then(|name| name.rsplit("::").next());
    let named = kernels.iter().filter(|(own, _)| Some(*own) == plain).cloned();
    let found: Vec<_> = named
        .map(|(_, positions)| Definition {
            spans: [positions.start(), positions.end()].map(span_at),
            positions,
        })
        .collect();
    if found.is_empty() && !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.push(unknown_kernel(name, kernels.iter().map(|(name, _)| *name)));
    }
    found
}

/// The error for asking for a kernel that is not among those `known`.
pub fn unknown_kernel<'a>(wanted: &str, known: impl Iterator<Item = &'a str>) -> Diagnostic {
    let names: Vec<_> = known.map(|name| format!("`{name}`")).collect();
    let help = (!names.is_empty()).then(|| format!("the file has {}", names.join(", ")));
    let message = format!("there is no kernel called `{wanted}`");
    Diagnostic { help, ..Diagnostic::error("unknown-kernel", Span::NOWHERE, message) }
}
