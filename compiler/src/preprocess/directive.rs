//! The lines that begin with `#`.

use std::rc::Rc;

use super::expand::Item;
use super::macros::{Macro, parse_definition};
use super::{Preprocessor, spell, unquote};
use crate::diagnostic::Diagnostic;
use crate::lex::{Token, TokenKind, explain_stray, tokens_at};
use crate::source::Span;

const DIRECTIVES: [&str; 15] = [
    "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif",
    "line", "error", "warning", "pragma",
];

/// An `#if` that has not met its `#endif`.
pub(super) struct Conditional {
    pub span: Span,
    state: State,
    seen_else: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// No group has been chosen yet.
    Searching,
    /// This is the chosen group.
    Active,
    /// An earlier group was chosen, or the whole `#if` lies in a skipped group.
    Done,
}

impl Conditional {
    pub fn is_active(&self) -> bool {
        self.state == State::Active
    }
}

impl Preprocessor<'_> {
    /// Obeys one directive. `line` is what follows the `#`.
    pub(super) fn directive(&mut self, line: &[Token]) {
        let Some((name, rest)) = line.split_first() else { return };
        let skipping = self.current_file().is_skipping();
        match name.text.as_str() {
            "if" | "ifdef" | "ifndef" => {
                let state = if skipping { State::Done } else { self.test(name, rest) };
                self.current_file().conditionals.push(Conditional {
                    span: name.span,
                    state,
                    seen_else: false,
                });
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => self.end_group(name, rest),
            _ if skipping => {}
            "define" => self.define(name, rest),
            "undef" => {
                if let Some(name) = self.macro_name(name, rest) {
                    self.macros.remove(&name.text);
                }
            }
            "include" | "include_next" => self.include(name, rest),
            "line" => {
                let operands = self.expand_line(rest);
                self.set_line(name, &operands);
            }
            "error" => {
                self.report(Diagnostic::error("error-directive", name.span, format!("#{}", spell(line))))
            }
            "warning" => {
                self.report(Diagnostic::warning("warning-directive", name.span, format!("#{}", spell(line))))
            }
            "pragma" => self.pragma(name.span, rest),
            "ident" => {}
            // `# 12 "file"`, as a preprocessor writes it.
            _ if name.kind == TokenKind::Number => self.set_line(name, line),
            _ if name.kind == TokenKind::Stray => self.report(explain_stray(name)),
            _ => self.report(unknown_directive(name)),
        }
    }

    /// Decides whether the group that this directive opens is the chosen one.
    fn test(&mut self, directive: &Token, rest: &[Token]) -> State {
        let chosen = match directive.text.trim_start_matches("el") {
            "if" => self.evaluate(directive, rest),
            "ifdef" => self.macro_name(directive, rest).is_some_and(|name| self.is_defined(name)),
            "ifndef" => self.macro_name(directive, rest).is_some_and(|name| !self.is_defined(name)),
            _ => true,
        };
        if chosen { State::Active } else { State::Searching }
    }

    fn end_group(&mut self, directive: &Token, rest: &[Token]) {
        let misplaced = |problem: &str, help: &str| {
            let message = format!("`#{}` {problem}", directive.text);
            Diagnostic::error("misplaced-directive", directive.span, message).with_help(help)
        };
        let Some(Conditional { span, state, seen_else }) = self.current_file().conditionals.pop() else {
            return self.report(misplaced("has no `#if`", "remove it, or add the `#if` that it belongs to"));
        };
        if directive.is("endif") {
            return;
        }
        if seen_else {
            let error =
                misplaced("comes after `#else`", "`#else` must be the last group: is an `#endif` missing?");
            self.report(error.with_related(span, "the condition begins here"));
        }
        let state = if state == State::Searching { self.test(directive, rest) } else { State::Done };
        self.current_file().conditionals.push(Conditional { span, state, seen_else: directive.is("else") });
    }

    fn define(&mut self, directive: &Token, rest: &[Token]) {
        let Some(name) = self.macro_name(directive, rest) else { return };
        match parse_definition(name, &rest[1..]) {
            Ok(definition) => {
                drop(self.macros.insert(name.text.clone(), Rc::new(Macro::Defined(definition))))
            }
            Err(error) => self.report(*error),
        }
    }

    fn macro_name<'t>(&mut self, directive: &Token, rest: &'t [Token]) -> Option<&'t Token> {
        match rest.first() {
            Some(name) if name.kind == TokenKind::Ident && name.text != "defined" => return Some(name),
            Some(stray) if stray.kind == TokenKind::Stray => self.report(explain_stray(stray)),
            other => {
                let message = format!("`#{}` needs the name of a macro", directive.text);
                self.report(Diagnostic::error("invalid-macro", other.unwrap_or(directive).span, message));
            }
        }
        None
    }

    /// `#line 12 "file"`
    fn set_line(&mut self, directive: &Token, operands: &[Token]) {
        let Some(number) = operands.first().and_then(|number| number.text.parse::<u32>().ok()) else {
            return self.report(Diagnostic::error(
                "invalid-directive",
                directive.span,
                "`#line` needs a line number",
            ));
        };
        let file = self.current_file();
        file.line_shift = i64::from(number) - i64::from(directive.span.line) - 1;
        if let Some(name) = operands.get(1).filter(|name| name.kind == TokenKind::Str) {
            file.presumed_name = Some(name.text.to_string());
        }
    }

    /// `_Pragma("text")` is `#pragma text` in a form that a macro can produce.
    pub(super) fn pragma_operator(&mut self, operator: &Token) {
        let operands: Vec<Token> =
            (0..3).map_while(|_| self.next_expanded()).map(|item| item.token).collect();
        let text = match &operands[..] {
            [open, text, close] if open.is("(") && close.is(")") => unquote(text),
            _ => None,
        };
        let Some(text) = text else {
            let error = Diagnostic::error("invalid-directive", operator.span, "`_Pragma` needs one string");
            return self.report(error.with_help("for example, write `_Pragma(\"unroll\")`"));
        };
        let line = tokens_at(&text.replace("\\\"", "\"").replace("\\\\", "\\"), operator.span);
        self.pragma(operator.span, &line);
    }

    /// Pragmas that mean nothing to device code are dropped.
    fn pragma(&mut self, span: Span, line: &[Token]) {
        let Some((name, rest)) = line.split_first() else { return };
        match (name.text.as_str(), rest.get(1).and_then(unquote)) {
            ("once", _) => self.files.mark_once(span.file),
            ("unroll", _) => {
                let count = spell(&self.expand_line(rest));
                self.pass_pragma_on(format!("unroll {count}").trim_end(), span);
            }
            ("pack", _) => self.pass_pragma_on(&format!("pack{}", spell(rest)), span),
            ("push_macro", Some(name)) => {
                self.pushed_macros.entry(name.into()).or_default().push(self.macros.get(name).cloned());
            }
            ("pop_macro", Some(name)) => match self.pushed_macros.get_mut(name).and_then(Vec::pop) {
                Some(Some(saved)) => drop(self.macros.insert(name.into(), saved)),
                Some(None) => drop(self.macros.remove(name)),
                None => {}
            },
            _ => {}
        }
    }

    fn pass_pragma_on(&mut self, text: &str, span: Span) {
        self.pending.push(Item::new(Token {
            kind: TokenKind::Pragma,
            text: text.into(),
            span,
            spaced: true,
        }));
    }
}

fn unknown_directive(name: &Token) -> Diagnostic {
    let distance = |known: &&str| strsim::osa_distance(known, &name.text.to_lowercase());
    let help = match DIRECTIVES.into_iter().min_by_key(distance).filter(|known| distance(known) <= 2) {
        Some(known) => format!("did you mean `#{known}`?"),
        None => "a comment begins with `//`".to_owned(),
    };
    Diagnostic::error("unknown-directive", name.span, format!("there is no `#{}` directive", name.text))
        .with_help(help)
}
