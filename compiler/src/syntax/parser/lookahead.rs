//! Settling C++'s ambiguities before parsing: is this a declaration, a cast, a template's `<`?
//!
//! A name that is not declared gets the reading that makes sense of what follows it. So `flaot x;` is a
//! declaration, and the type checker can suggest `float`.

use super::State;
use crate::syntax::ast::Path;
use crate::syntax::index::nested_declarator;
use crate::syntax::path;
use crate::syntax::scopes::NameKind;
use crate::syntax::token::{Keyword, Kind, Tokens, inside, kind_at, outermost, text_at};

impl<'a> State<'a> {
    /// The name that starts `tokens`, and its length.
    pub fn path(&self, tokens: Tokens<'a>) -> Option<(Path<'a>, usize)> {
        path::scan(self.arena, tokens, &|path, rest| match self.scopes.classify(self.scope, path) {
            Some(kind) => kind.is_template(),
            None => path::template_arguments(rest).is_some_and(|(args, len)| {
                let is_used =
                    kind_at(rest, len) == Some(Kind::Name) || matches!(text_at(rest, len), "(" | "::");
                let has_logic = args.iter().any(|arg| arg.iter().any(|tok| matches!(tok.text, "&&" | "||")));
                path.is_qualified() || (is_used && !has_logic)
            }),
        })
    }

    pub fn names_type(&self, path: &Path) -> bool {
        self.scopes.classify(self.scope, path).is_some_and(NameKind::is_type)
    }

    /// Do `tokens` start a declaration or a type, rather than an expression?
    pub fn starts_type(&self, tokens: Tokens<'a>) -> bool {
        let Some(first) = tokens.first() else { return false };
        match first.kind {
            Kind::Keyword(Keyword::Type) => return !self.constructs(&tokens[1..]),
            Kind::Keyword(Keyword::Qualifier | Keyword::Attribute | Keyword::Tag) => return true,
            _ => {}
        }
        match (first.text, text_at(tokens, 1)) {
            ("[", "[") => true,
            ("decltype", "(") if path::decltype_qualifier(tokens).is_none() => {
                !self.constructs(&tokens[1 + tokens[1].group..])
            }
            ("typename", _) => {
                self.path(&tokens[1..]).is_some_and(|(_, len)| !self.constructs(&tokens[1 + len..]))
            }
            ("~", _) => false,
            _ => self.path(tokens).is_some_and(|(path, len)| self.is_used_as_type(&path, &tokens[len..])),
        }
    }

    fn is_used_as_type(&self, path: &Path, after: Tokens<'a>) -> bool {
        let kind = self.scopes.classify(self.scope, path);
        if text_at(after, 0) == "::" {
            return false;
        } else if kind.is_some_and(NameKind::is_type) {
            return !self.constructs(after);
        }
        let stars =
            after.iter().take_while(|tok| matches!(tok.text, "*" | "&" | "const" | "__restrict__")).count();
        match kind_at(after, stars) {
            Some(Kind::Name) if stars == 0 => after[0].span.line == path.last.span.line,
            Some(Kind::Name) => kind.is_none() && matches!(text_at(after, stars + 1), "=" | ";"),
            _ => stars > 0 && matches!(text_at(after, stars), "" | ")"),
        }
    }

    /// Do the tokens after a type make a value of it, as in `float(*p)` but not `float (*p)[4]` or `float(int)`?
    fn constructs(&self, after: Tokens<'a>) -> bool {
        match text_at(after, 0) {
            "(" => {
                let is_pointer = nested_declarator(after).is_some()
                    && matches!(text_at(after, after[0].group), "[" | "(" | "=");
                let is_whole_type = after.len() == after[0].group && after.len() > 2;
                !(is_pointer
                    || starts_wrapped_name(after)
                    || (is_whole_type && self.starts_type(inside(after))))
            }
            "{" => true,
            _ => false,
        }
    }

    /// Do `tokens` start with the parentheses of a fold, rather than hold the `...` of `Sum<Ts...>`?
    pub fn starts_fold(&self, tokens: Tokens<'a>) -> bool {
        let is_fold = |contents: Tokens, at: usize| {
            let (before, after) = (contents[..at].last(), text_at(contents, at + 1));
            before.is_none_or(|op| {
                op.kind == Kind::Punct && (after.is_empty() || (after == op.text && after != ">"))
            })
        };
        text_at(tokens, 0) == "("
            && outermost(inside(tokens)).any(|(at, tok)| tok.text == "..." && is_fold(inside(tokens), at))
    }

    /// Is `rest` at the `[` of `auto &[x, y]`?
    pub fn starts_bindings(&self, rest: Tokens<'a>) -> bool {
        let mut before = self.tokens[..self.tokens.len() - rest.len()].iter().rev().map(|tok| tok.text);
        text_at(rest, 0) == "[" && before.find(|text| !matches!(*text, "&" | "&&" | "const")) == Some("auto")
    }

    /// Do `tokens` start with a type in parentheses?
    pub fn starts_cast(&self, tokens: Tokens<'a>) -> bool {
        if text_at(tokens, 0) != "(" {
            return false;
        }
        let (contents, after) = (inside(tokens), &tokens[tokens[0].group..]);
        let precedes_operand = after.first().is_some_and(|next| {
            matches!(next.kind, Kind::Name | Kind::Number) && next.span.line == tokens[0].span.line
        });
        let is_unknown_name = || {
            self.path(contents).is_some_and(|(path, len)| {
                len == contents.len() && self.scopes.classify(self.scope, &path).is_none()
            })
        };
        self.starts_type(contents) || (precedes_operand && is_unknown_name())
    }

    /// After a declared name, does the `(` that starts `tokens` hold parameters, rather than an initialiser?
    pub fn starts_parameters(&self, tokens: Tokens<'a>) -> bool {
        if text_at(tokens, 0) != "(" {
            return false;
        }
        let contents = inside(tokens);
        let is_undeclared =
            || self.path(contents).is_some_and(|(path, _)| self.scopes.classify(self.scope, &path).is_none());
        matches!(text_at(contents, 0), "" | "...")
            || self.starts_type(contents)
            || (self.function_name.is_some() && is_undeclared())
    }
}

/// Is this the `(x) =` of `int (x) = 1`, which C++ reads as a declaration?
pub fn starts_wrapped_name(tokens: Tokens) -> bool {
    let texts = [0, 2, 3].map(|at| text_at(tokens, at));
    texts == ["(", ")", "="] && kind_at(tokens, 1) == Some(Kind::Name)
}
