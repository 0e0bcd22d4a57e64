//! The stream of unexpanded tokens: pushed-back ones first, then those of the innermost open file.

use std::rc::Rc;

use super::Preprocessor;
use super::directive::Conditional;
use super::expand::Item;
use crate::diagnostic::Diagnostic;
use crate::lex::{Lexeme, Token, TokenKind};
use crate::source::FileId;

pub(super) struct OpenFile {
    pub file: FileId,
    lexemes: Rc<Vec<Lexeme>>,
    position: usize,
    /// The `#if`s that have not met their `#endif`, innermost last.
    pub conditionals: Vec<Conditional>,
    /// What `#line` adds to `__LINE__`. Spans ignore it: a message should show the line that is really there.
    pub line_shift: i64,
    /// The string literal that `#line` gave for `__FILE__`.
    pub presumed_name: Option<String>,
}

impl OpenFile {
    pub fn new(file: FileId, lexemes: Rc<Vec<Lexeme>>) -> Self {
        Self { file, lexemes, position: 0, conditionals: Vec::new(), line_shift: 0, presumed_name: None }
    }

    pub fn is_skipping(&self) -> bool {
        self.conditionals.last().is_some_and(|conditional| !conditional.is_active())
    }

    /// Takes the rest of the line, after the lexeme that was read last.
    fn take_line(&mut self) -> Vec<Token> {
        let rest = self.lexemes[self.position..].iter().take_while(|lexeme| !lexeme.starts_line);
        let line: Vec<Token> = rest.map(|lexeme| lexeme.token.clone()).collect();
        self.position += line.len();
        line
    }
}

impl Preprocessor<'_> {
    /// The next token outside directives and skipped groups.
    pub(super) fn next_raw(&mut self) -> Option<Item> {
        while !self.gave_up {
            if !self.pending.is_empty() || self.isolation > 0 {
                return self.pending.pop();
            }
            let file = self.open.last_mut()?;
            let Some(lexeme) = file.lexemes.get(file.position) else {
                self.close_file();
                continue;
            };
            file.position += 1;
            if lexeme.starts_line && lexeme.token.is("#") {
                let line = file.take_line();
                self.directive(&line);
            } else if !file.is_skipping() || is_open_comment(&lexeme.token) {
                return Some(Item::new(lexeme.token.clone()));
            }
        }
        None
    }

    /// Does `(` come next? The name of a function-like macro is a call only then.
    pub(super) fn at_open_paren(&self) -> bool {
        let in_file = || {
            let file = self.open.last().filter(|_| self.isolation == 0)?;
            Some(&file.lexemes.get(file.position)?.token)
        };
        self.pending.last().map(|item| &item.token).or_else(in_file).is_some_and(|token| token.is("("))
    }

    pub(super) fn current_file(&mut self) -> &mut OpenFile {
        self.open.last_mut().expect("a directive comes from an open file")
    }

    fn close_file(&mut self) {
        for conditional in self.open.pop().into_iter().flat_map(|file| file.conditionals) {
            let error =
                Diagnostic::error("unterminated-if", conditional.span, "this condition has no `#endif`");
            self.report(error.with_help("add `#endif` where the conditional code ends"));
        }
    }
}

/// A comment that never ends swallows the `#endif` too, so it is an error even in a skipped group.
fn is_open_comment(token: &Token) -> bool {
    token.kind == TokenKind::Stray && token.text.starts_with("/*")
}
