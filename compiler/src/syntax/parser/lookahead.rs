//! Settling C++'s ambiguities before parsing: is this a declaration, a cast, a template's `<`?
//!
//! A name that is not declared gets the reading that makes sense of what follows it. So `flaot x;` is a
//! declaration, and the type checker can suggest `float`.

use super::State;
use crate::syntax::ast::Path;
use crate::syntax::path;
use crate::syntax::scopes::NameKind;
use crate::syntax::token::{Keyword, Kind, Tokens, inside, kind_at, text_at};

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
            Kind::Keyword(Keyword::Type) => return !constructs(&tokens[1..]),
            Kind::Keyword(Keyword::Qualifier | Keyword::Attribute | Keyword::Tag) => return true,
            _ => {}
        }
        match (first.text, text_at(tokens, 1)) {
            ("[", "[") => true,
            ("decltype", "(") => !constructs(&tokens[1 + tokens[1].group..]),
            ("typename", _) => {
                self.path(&tokens[1..]).is_some_and(|(_, len)| !constructs(&tokens[1 + len..]))
            }
            ("~", _) => false,
            _ => self.path(tokens).is_some_and(|(path, len)| self.is_used_as_type(&path, &tokens[len..])),
        }
    }

    fn is_used_as_type(&self, path: &Path, after: Tokens<'a>) -> bool {
        let kind = self.scopes.classify(self.scope, path);
        if kind.is_some_and(NameKind::is_type) {
            return !constructs(after);
        }
        let stars =
            after.iter().take_while(|tok| matches!(tok.text, "*" | "&" | "const" | "__restrict__")).count();
        match kind_at(after, stars) {
            Some(Kind::Name) if stars == 0 => after[0].span.line == path.last.span.line,
            Some(Kind::Name) => kind.is_none() && matches!(text_at(after, stars + 1), "=" | ";"),
            _ => stars > 0 && matches!(text_at(after, stars), "" | ")"),
        }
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

/// Do the tokens after a type make a value of it, as in `float(*p)` but not `float (*p)[4]`?
fn constructs(after: Tokens) -> bool {
    match text_at(after, 0) {
        "(" => {
            !(matches!(text_at(after, 1), "*" | "&")
                && matches!(text_at(after, after[0].group), "[" | "(" | "="))
        }
        "{" => true,
        _ => false,
    }
}
