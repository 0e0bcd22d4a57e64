//! Misspelt CUDA keywords, such as `_global_` and `__shared`.
//!
//! They decide which compiler a declaration goes to, so they are put right before anything is parsed.

use super::token::{Keyword, Kind, Tok};
use crate::diagnostic::Diagnostic;

const QUALIFIERS: [&str; 6] =
    ["__global__", "__device__", "__host__", "__shared__", "__constant__", "__managed__"];

/// Reports each one, and replaces it by the keyword that was meant.
pub fn correct_qualifiers(tokens: &mut [Tok], diagnostics: &mut Vec<Diagnostic>) {
    for index in 0..tokens.len() {
        let Some(keyword) = intended(&tokens[index..]) else { continue };
        let tok = &mut tokens[index];
        let error = Diagnostic::error("unknown-name", tok.span, format!("`{}` is not a keyword", tok.text));
        diagnostics
            .push(error.with_help(format!("did you mean `{keyword}`? It has two underscores on each side")));
        (tok.kind, tok.text) = (Kind::Keyword(Keyword::Qualifier), keyword);
    }
}

/// No name can stand before a whole declaration, so one that does may be a keyword gone wrong.
fn intended(tokens: &[Tok]) -> Option<&'static str> {
    let [word, ty, next, ..] = tokens else { return None };
    let starts_declaration = match ty.kind {
        Kind::Keyword(Keyword::Type) => true,
        Kind::Name => next.kind == Kind::Name,
        _ => false,
    };
    if word.kind != Kind::Name || !starts_declaration || word.span.line != next.span.line {
        return None;
    }
    let letters = word.text.trim_matches('_').to_lowercase();
    let limit = if word.text.starts_with('_') { 2 } else { 0 };
    QUALIFIERS.into_iter().find(|keyword| strsim::osa_distance(keyword.trim_matches('_'), &letters) <= limit)
}
