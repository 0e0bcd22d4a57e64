//! The preprocessor: a file name in, the tokens that the device pass of nvcc would compile out.
//!
//! Tokens are pulled one at a time. [`input`] reads them from the open files and obeys the [`directive`]s that
//! it passes; [`expand`] replaces macros and pushes the result back to be read again.
//!
//! Our device library comes first, as if the program began by including the parts of the [`library`] that it
//! uses. System headers are never read: [`include`] says what happens to each kind of header.

mod condition;
mod directive;
mod expand;
mod headers;
mod hide_set;
mod include;
mod input;
mod library;
mod macros;
mod predefined;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::diagnostic::Diagnostic;
use crate::lex::{MAX_TOKENS, Token, TokenKind, explain_stray};
use crate::source::{Sources, Span};
use expand::Item;
pub(crate) use include::EPILOGUE;
use include::Files;
use input::OpenFile;
use macros::{Macro, Macros};

/// Where source files come from. The compiler does no I/O of its own.
pub trait Loader {
    fn read(&self, path: &str) -> std::io::Result<Vec<u8>>;
}

impl<F: Fn(&str) -> std::io::Result<Vec<u8>>> Loader for F {
    fn read(&self, path: &str) -> std::io::Result<Vec<u8>> {
        self(path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The folders given with `-I`, in order.
    pub include_dirs: Vec<String>,
    /// What follows each `-D`: `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
    pub defines: Vec<String>,
    /// The value of `__CUDA_ARCH__`: 800 for compute capability 8.0.
    pub cuda_arch: u32,
    /// Seconds since 1970, for `__DATE__` and `__TIME__`. The compiler reads no clock of its own.
    pub unix_time: u64,
    /// Read all of the device library, rather than the parts that the program mentions.
    pub whole_library: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            include_dirs: Vec::new(),
            defines: Vec::new(),
            cuda_arch: 800,
            unix_time: 0,
            whole_library: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Preprocessed {
    /// The device library's tokens, then the program's. None is a [`TokenKind::Stray`].
    pub tokens: Vec<Token>,
    /// The main file is the first.
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

impl Preprocessed {
    /// The paths of the files that came from the loader, the main file first.
    pub fn files_read(&self) -> impl Iterator<Item = &str> {
        self.sources
            .values()
            .filter(|file| !file.builtin && file.text.is_some() && file.name != EPILOGUE)
            .map(|file| file.name.as_str())
    }
}

/// Preprocesses the file at `path` as if `epilogue` followed it. After an error the tokens may be incomplete.
pub fn preprocess_with_epilogue(
    path: &str,
    epilogue: &str,
    options: &Options,
    loader: &dyn Loader,
) -> Preprocessed {
    let mut preprocessor = Preprocessor {
        options,
        loader,
        files: Files::default(),
        open: Vec::new(),
        pending: Vec::new(),
        isolation: 0,
        macros: macros::dynamic_macros(),
        pushed_macros: FxHashMap::default(),
        counter: 0,
        work: 0,
        gave_up: false,
        diagnostics: Vec::new(),
    };
    let tokens = preprocessor.read_program(path, epilogue);
    Preprocessed { tokens, sources: preprocessor.files.sources, diagnostics: preprocessor.diagnostics }
}

/// More than this many messages means that the file is not source code at all.
const MAX_DIAGNOSTICS: usize = 50;

struct Preprocessor<'a> {
    options: &'a Options,
    loader: &'a dyn Loader,
    files: Files,
    /// The files being read, innermost last.
    open: Vec<OpenFile>,
    /// Tokens to read before any more of the file, the next one last.
    pending: Vec<Item>,
    /// How many token lists are being expanded apart from what follows them. Files are read only at 0.
    isolation: u32,
    macros: Macros,
    /// What `#pragma push_macro` saved.
    pushed_macros: FxHashMap<SmolStr, Vec<Option<Rc<Macro>>>>,
    /// The next value of `__COUNTER__`.
    counter: u32,
    /// What has been counted against [`MAX_TOKENS`].
    work: usize,
    gave_up: bool,
    diagnostics: Vec<Diagnostic>,
}

impl Preprocessor<'_> {
    fn run(&mut self) -> Vec<Token> {
        let mut tokens = Vec::new();
        while let Some(Item { token, .. }) = self.next_expanded() {
            match token.kind {
                TokenKind::Stray => self.report(explain_stray(&token)),
                TokenKind::Ident if token.text == "_Pragma" => self.pragma_operator(&token),
                _ => tokens.push(token),
            }
        }
        tokens
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        let full = self.diagnostics.len() >= MAX_DIAGNOSTICS;
        if self.gave_up || (full && !diagnostic.is_error()) || self.diagnostics.contains(&diagnostic) {
            return;
        }
        self.diagnostics.push(diagnostic);
        self.gave_up = full;
    }

    /// Reports an error after which reading on would only bring false ones.
    fn give_up(&mut self, diagnostic: Diagnostic) {
        self.report(diagnostic);
        self.gave_up = true;
    }

    /// Counts `tokens` against [`MAX_TOKENS`]. Macros and includes can both double a program with every line.
    fn spend(&mut self, tokens: usize, span: Span) {
        self.work += tokens;
        if self.work > MAX_TOKENS {
            let message = format!("the program grows past {MAX_TOKENS} tokens here");
            let help = "look for macros or headers that each repeat the one before";
            self.give_up(Diagnostic::error("expansion-limit", span, message).with_help(help));
        }
    }
}

/// How many tokens this one counts as. A long string is cheap to repeat here, but not once it is compiled.
fn weight(token: &Token) -> usize {
    1 + token.text.len() / 32
}

/// The tokens as text, with one space wherever there was any.
pub(crate) fn spell<'a>(tokens: impl IntoIterator<Item = &'a Token>) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.spaced && !text.is_empty() {
            text.push(' ');
        }
        text += &token.text;
    }
    text
}

/// `text` as a string literal.
fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// The text between the quotes of a plain string literal, escapes untouched.
fn unquote(token: &Token) -> Option<&str> {
    token.text.strip_prefix('"')?.strip_suffix('"').filter(|_| token.kind == TokenKind::Str)
}
