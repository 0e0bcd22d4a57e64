//! Wording syntax errors.
//!
//! The mistake is where the parser got furthest, so that is the failure that we keep.

use smallvec::SmallVec;

use super::State;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::token::{Kind, Tok, Tokens, text_at};

#[derive(Default)]
pub struct Failure {
    /// The index of the token at which it happened.
    at: usize,
    /// Tokens, and phrases such as "a name", that would have let the parser go on.
    wanted: SmallVec<[&'static str; 4]>,
    /// A reason that outranks any missing token.
    pub cause: Option<Diagnostic>,
}

impl<'a> State<'a> {
    /// Notes that `wanted` is not at the start of `rest`. Always false, to end a chain of `||`.
    pub fn expected(&mut self, rest: Tokens<'a>, wanted: &'static str) -> bool {
        let at = self.tokens.len() - rest.len();
        if at > self.failure.at {
            self.failure.at = at;
            self.failure.wanted.clear();
        }
        if at == self.failure.at {
            self.failure.wanted.push(wanted);
        }
        false
    }

    /// Reports a forgotten `;` before `rest`, if that is what this looks like, so that parsing can go on.
    pub fn assume_semicolon(&mut self, rest: Tokens<'a>) -> bool {
        let at = self.tokens.len() - rest.len();
        let before = &self.tokens[at - 1];
        let ends_line =
            rest.first().is_none_or(|next| next.text == "}" || next.span.line != before.span.line);
        let is_forgotten = ends_line && self.failure.at <= at && self.failure.cause.is_none();
        if is_forgotten {
            self.diagnostics.push(missing_semicolon(before));
        }
        is_forgotten
    }

    /// Reports why the phrase that starts `rest` did not parse, and gives the offset of the mistake in it.
    pub fn report_failure(&mut self, rest: Tokens<'a>) -> usize {
        let start = self.tokens.len() - rest.len();
        let failure = std::mem::take(&mut self.failure);
        let at = failure.at.max(start);
        let (before, after) = self.tokens.split_at(at);
        let error = failure.cause.or_else(|| unsupported_syntax(before, after, &failure.wanted));
        self.diagnostics.push(error.unwrap_or_else(|| unexpected(before, after, &failure.wanted)));
        at - start
    }
}

pub fn missing_semicolon(after: &Tok) -> Diagnostic {
    Diagnostic::error("missing-semicolon", after.span, format!("a `;` is missing after `{}`", after.text))
        .with_label("the `;` goes after this")
        .with_help("add `;` here")
}

/// Refuses a feature of C++ by name. `features` is a plural.
pub fn unsupported(span: Span, features: &str) -> Diagnostic {
    Diagnostic::error("unsupported", span, format!("minicuda does not support {features} in device code"))
}

/// Recognises valid C++ that the grammar leaves out.
fn unsupported_syntax(before: Tokens, after: Tokens, wanted: &[&str]) -> Option<Diagnostic> {
    let previous = before.last().map_or("", |tok| tok.text);
    let features = match (previous, after.first()?.text) {
        (_, "throw" | "try" | "catch") => "exceptions",
        (_, "typeid" | "dynamic_cast") => "`typeid` and `dynamic_cast`",
        (_, "asm") => "inline PTX (`asm`) statements",
        (_, "...") if wanted.contains(&":") => "ranges in `case` labels",
        (_, "noexcept") => "the `noexcept` operator",
        ("{" | ",", "[") if text_at(after, after[0].group) == "=" => "array designators",
        ("?", ":") => "`?:` without a middle operand",
        _ => return None,
    };
    Some(unsupported(after[0].span, features))
}

/// Spots `#define N 64;` and `#define N = 64`. The tokens of one macro all have the span of its use.
fn blame_definition(before: Tokens, after: Tokens) -> Option<&'static str> {
    let ends_macro = |value: &Tok, last: &Tok, next: &Tok| {
        last.text == ";" && value.span == last.span && next.span != last.span
    };
    match (before, after) {
        ([.., value, last], [next, ..]) | ([.., value], [last, next, ..])
            if ends_macro(value, last, next) =>
        {
            Some("this macro's `#define` ends with `;`, which is pasted in too: remove it there")
        }
        ([.., previous], [first, next, ..])
            if first.text == "=" && first.span == next.span && first.span != previous.span =>
        {
            Some("this macro's `#define` has an `=`, which is pasted in too: write `#define NAME value`")
        }
        _ => None,
    }
}

fn unexpected(before: Tokens, after: Tokens, wanted: &[&str]) -> Diagnostic {
    let likeliest = ["an expression", "a name", "a type", ")", "]", "}", ":", ";"];
    let wanted = likeliest.iter().find(|phrase| wanted.contains(phrase)).or(wanted.first());
    let wanted = match wanted.copied() {
        Some(phrase) if phrase.contains(' ') => phrase.to_owned(),
        Some(token) => format!("`{token}`"),
        None => "a declaration".to_owned(),
    };
    let (previous, Some(found)) = (before.last(), after.first()) else {
        let (span, last) = before.last().map_or((Span::NOWHERE, ""), |tok| (tok.span, tok.text));
        return Diagnostic::error("syntax", span, format!("expected {wanted} after `{last}`"));
    };
    // An unfinished line is the mistake, not the line after it.
    let unfinished =
        previous.filter(|tok| tok.span.line != found.span.line && !matches!(tok.text, ";" | "{" | "}"));
    let span = unfinished.map_or(found.span, |tok| tok.span);
    let error = Diagnostic::error("syntax", span, format!("expected {wanted}, but found `{}`", found.text));
    if let Some(help) = blame_definition(before, after) {
        return error.with_help(help);
    }
    match (found.text, found.kind, wanted.as_str()) {
        ("else", ..) => {
            error.with_help("an `else` must follow its `if`: look for a stray `;` or missing braces")
        }
        (_, Kind::Keyword(_), "a name") => error.with_help(format!("`{}` is a keyword", found.text)),
        (")", _, "`;`") => error.with_help("a `for` has three parts: `for (start; condition; step)`"),
        (_, Kind::Name | Kind::Number, "`)`" | "`]`" | "`}`" | "`;`") => {
            error.with_help(format!("is an operator, a `,` or a `;` missing before `{}`?", found.text))
        }
        _ => error,
    }
}
