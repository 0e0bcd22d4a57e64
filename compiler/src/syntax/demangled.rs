//! Reading a function's name as a demangler spells it: `void geo::fill<float, 4u>(float*, int)`.
//!
//! That is nearly C++. What is not, such as `(anonymous namespace)::`, is put right here.

use bumpalo::Bump;

use super::ast::Path;
use super::path;
use super::scopes::ANYWHERE;
use super::token::{self, Tok, Tokens, inside, outermost, text_at};
use crate::lex::{Token, tokens_at};
use crate::source::Span;

pub struct Demangled<'a> {
    pub name: Path<'a>,
    pub params: Vec<Tokens<'a>>,
}

pub fn lex(text: &str) -> Vec<Token> {
    let text = text.replace("(anonymous namespace)::", "").replace("[abi:cxx11]", "");
    tokens_at(&text, Span::NOWHERE)
}

/// The name sees every declaration of the file.
pub fn read<'a>(arena: &'a Bump, tokens: &'a [Token]) -> Option<Demangled<'a>> {
    let prepared = token::prepare(tokens, &mut Vec::new()).ok()?;
    let tokens =
        arena.alloc_slice_fill_iter(prepared.into_iter().map(|tok| Tok { position: ANYWHERE, ..tok }));
    function(arena, tokens)
}

/// The function in a template argument such as `&(add(int, int))`.
pub fn function_argument<'a>(arena: &'a Bump, tokens: Tokens<'a>) -> Option<Path<'a>> {
    let is_demangled =
        tokens[0].position == ANYWHERE && text_at(tokens, 0) == "&" && text_at(tokens, 1) == "(";
    Some(function(arena, is_demangled.then(|| inside(&tokens[1..]))?)?.name)
}

/// The name is the first path that reaches the parameters. Before it may come a result type.
fn function<'a>(arena: &'a Bump, tokens: Tokens<'a>) -> Option<Demangled<'a>> {
    let (end, params) = match outermost(tokens).last()? {
        (open, tok) if tok.text == "(" => (open, path::split_list(inside(&tokens[open..]))),
        _ => (tokens.len(), Vec::new()),
    };
    let name = (0..end).find_map(|start| {
        let (path, len) = path::scan_declared(arena, &tokens[start..end])?;
        (start + len == end).then_some(path)
    })?;
    Some(Demangled { name, params })
}
