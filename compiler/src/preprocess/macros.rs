//! Macro definitions. A body is parsed once, at its `#define`, so that each use only has to walk it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::diagnostic::Diagnostic;
use crate::lex::{Token, TokenKind};
use crate::source::Span;

pub(super) type Macros = FxHashMap<SmolStr, Rc<Macro>>;

pub(super) enum Macro {
    Defined(Definition),
    Dynamic(Dynamic),
}

/// A macro whose value depends on where or when it is used.
#[derive(Clone, Copy)]
pub(super) enum Dynamic {
    File,
    Line,
    Counter,
    Date,
    Time,
}

pub(super) struct Definition {
    /// The name in the `#define`.
    pub span: Span,
    /// `None` for an object-like macro.
    pub params: Option<Params>,
    pub body: Vec<Part>,
}

#[derive(Default)]
pub(super) struct Params {
    pub names: Vec<SmolStr>,
    /// The last name, usually `__VA_ARGS__`, stands for all the remaining arguments.
    pub variadic: bool,
}

pub(super) struct Part {
    pub kind: PartKind,
    pub spaced: bool,
    /// `#` comes before it.
    pub stringified: bool,
    /// `##` comes before it.
    pub pasted: bool,
}

pub(super) enum PartKind {
    Token(Token),
    Param(usize),
    /// `__VA_OPT__(parts)`: present only if there are variable arguments.
    Optional(Vec<Part>),
}

pub(super) fn dynamic_macros() -> Macros {
    let macros = [
        ("__FILE__", Dynamic::File),
        ("__LINE__", Dynamic::Line),
        ("__COUNTER__", Dynamic::Counter),
        ("__DATE__", Dynamic::Date),
        ("__TIME__", Dynamic::Time),
    ];
    macros.into_iter().map(|(name, dynamic)| (name.into(), Rc::new(Macro::Dynamic(dynamic)))).collect()
}

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// Parses what follows the name in a `#define`.
pub(super) fn parse_definition(name: &Token, rest: &[Token]) -> Parsed<Definition> {
    // Only a parenthesis that touches the name opens parameters: `#define N (4)` has none.
    let (params, body) = match rest {
        [open, rest @ ..] if open.is("(") && !open.spaced => {
            let close = rest.iter().position(|token| token.is(")"));
            let close = close.ok_or_else(|| invalid(open, "the macro's parameters have no closing `)`"))?;
            (Some(parse_params(&rest[..close], open)?), &rest[close + 1..])
        }
        _ => (None, rest),
    };
    let body = parse_body(body, params.as_ref(), false)?;
    Ok(Definition { span: name.span, params, body })
}

/// params = nothing | name, ..., name | name, ..., `...` | name, ..., name `...`
fn parse_params(tokens: &[Token], open: &Token) -> Parsed<Params> {
    let mut params = Params::default();
    for param in tokens.split(|token| token.is(",")).filter(|_| !tokens.is_empty()) {
        let place = param.first().unwrap_or(open);
        let (name, variadic) = match param {
            _ if params.variadic => return Err(invalid(place, "`...` must be the last parameter")),
            [dots] if dots.is("...") => ("__VA_ARGS__".into(), true),
            [name] if name.kind == TokenKind::Ident => (name.text.clone(), false),
            [name, dots] if name.kind == TokenKind::Ident && dots.is("...") => (name.text.clone(), true),
            _ => return Err(invalid(place, "a macro's parameter is a single name, with no type")),
        };
        if params.names.contains(&name) {
            return Err(invalid(place, &format!("the macro has two parameters named `{name}`")));
        }
        params.names.push(name);
        params.variadic = variadic;
    }
    Ok(params)
}

/// body = part (`##`? part)*, where part = `#`? (token | parameter | `__VA_OPT__(` body `)`)
fn parse_body(mut tokens: &[Token], params: Option<&Params>, in_optional: bool) -> Parsed<Vec<Part>> {
    let mut parts = Vec::with_capacity(tokens.len());
    let mut pasted = false;
    while let Some(first) = tokens.split_off_first() {
        if first.is("##") {
            if parts.is_empty() || tokens.is_empty() {
                return Err(invalid(first, "`##` needs a token on each side"));
            }
            pasted = true;
            continue;
        }
        let stringified = params.is_some() && first.is("#");
        let token = if stringified { tokens.split_off_first().unwrap_or(first) } else { first };
        let kind = if token.is("__VA_OPT__") && params.is_some_and(|params| params.variadic) {
            let inner = take_parenthesized(&mut tokens).filter(|_| !in_optional);
            let inner =
                inner.ok_or_else(|| invalid(token, "`__VA_OPT__` needs `(...)` and cannot be nested"))?;
            PartKind::Optional(parse_body(inner, params, true)?)
        } else if let Some(index) = params.and_then(|p| p.names.iter().position(|name| *name == token.text)) {
            PartKind::Param(index)
        } else if stringified {
            let help = "a macro cannot hold a directive; for a pragma write `_Pragma(\"unroll\")`";
            return Err(invalid(first, "`#` must be followed by a parameter of the macro")
                .with_help(help)
                .into());
        } else {
            PartKind::Token(token.clone())
        };
        parts.push(Part { kind, spaced: first.spaced, stringified, pasted: std::mem::take(&mut pasted) });
    }
    Ok(parts)
}

/// If `tokens` begins with balanced parentheses, takes them off and gives what is between them.
pub(super) fn take_parenthesized<'a>(tokens: &mut &'a [Token]) -> Option<&'a [Token]> {
    tokens.first().filter(|token| token.is("("))?;
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0
    })?;
    Some(&tokens.split_off(..=close)?[1..close])
}

fn invalid(token: &Token, message: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("invalid-macro", token.span, message))
}
