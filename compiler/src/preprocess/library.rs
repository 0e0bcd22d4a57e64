//! Reads only those parts of the device library that a program may use.
//!
//! The whole library is many times longer than a typical kernel, and would take most of the time to compile one. So
//! the program is read first, with just the prelude's types and macros. Each name in it is then looked up in
//! `device/parts.txt`, and the parts that declare it are read too, as are the parts that they mention in turn.
//! They go in ahead of the program, and see none of its macros.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Preprocessor;
use super::macros::Macros;
use crate::lex::{Token, TokenKind};

/// Each line names a part, then some of the words that call for it. A test keeps it up to date.
pub(super) const INDEX: &str = "device/parts.txt";

/// The parts, in the order that they build on each other, and the words that call for each.
pub(super) fn parts() -> Vec<(&'static str, Vec<&'static str>)> {
    let text = minicuda_stdlib::header(INDEX).expect("the index is embedded").text;
    let lines: Vec<_> = text.lines().filter_map(|line| line.split_once(':')).collect();
    let part = |lines: &[(&'static str, &'static str)]| {
        (lines[0].0, lines.iter().flat_map(|(_, words)| words.split_whitespace()).collect())
    };
    lines.chunk_by(|a, b| a.0 == b.0).map(part).collect()
}

impl Preprocessor<'_> {
    /// `macros` are those that the prelude left.
    pub(super) fn read_library_for(&mut self, program: &[Token], macros: Macros) -> Vec<Token> {
        self.macros = macros;
        self.read_builtin("device/macros.h");
        let parts = parts();
        let mut words: FxHashSet<_> = mentions(program).collect();
        // Inline PTX turns into calls of anything.
        let wants_all =
            self.options.whole_library || words.iter().any(|word| word.trim_matches('_') == "asm");
        let mut read: FxHashMap<&str, Vec<Token>> = FxHashMap::default();
        // A part mentions only earlier ones, apart from a few overloads, so this seldom takes a second round.
        while let Some(&(path, _)) = parts.iter().rev().find(|(path, names)| {
            !read.contains_key(path) && (wants_all || names.iter().any(|&name| words.contains(name)))
        }) {
            let tokens = self.read_builtin(&format!("device/{path}"));
            words.extend(mentions(&tokens));
            read.insert(path, tokens);
        }
        parts.iter().filter_map(|(path, _)| read.remove(path)).flatten().collect()
    }
}

/// The identifiers in `tokens`. Opening a namespace, as in `namespace std {`, asks for nothing that is in it.
fn mentions(tokens: &[Token]) -> impl Iterator<Item = SmolStr> {
    let opens_namespace = |at: usize| {
        at > 0 && tokens[at - 1].is("namespace") && tokens.get(at + 1).is_some_and(|next| next.is("{"))
    };
    let is_mention =
        move |&(at, token): &(usize, &Token)| token.kind == TokenKind::Ident && !opens_namespace(at);
    tokens.iter().enumerate().filter(is_mention).map(|(_, token)| token.text.clone())
}
