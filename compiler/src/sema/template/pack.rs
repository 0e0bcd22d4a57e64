//! Parameter packs.
//!
//! To expand `f(args)...` we check the pattern once for each element, with a pack's name meaning that element.
//! The first round also finds out how many there are.

use crate::sema::Sema;
use crate::sema::names::{Entity, Symbol};
use crate::sema::tree::Expr;
use crate::sema::types::Number;
use crate::source::Span;
use crate::syntax::ast::{self, Segment};
use crate::syntax::token::{Tok, Tokens};

#[derive(Clone, Copy)]
pub struct Expansion {
    index: usize,
    /// Known once the pattern has named a pack.
    len: Option<usize>,
}

impl<'a> Sema<'a> {
    pub fn expand<R>(&mut self, span: Span, pattern: impl FnMut(&mut Self) -> R) -> Vec<R> {
        self.try_expand(pattern).unwrap_or_else(|only| {
            self.error("syntax", span, "`...` needs a parameter pack before it");
            vec![only]
        })
    }

    /// If the pattern names no pack, it is handed back as checked once.
    pub fn try_expand<R>(&mut self, mut pattern: impl FnMut(&mut Self) -> R) -> Result<Vec<R>, R> {
        let outer = self.context.expansion.replace(Expansion { index: 0, len: None });
        let mut first = None;
        let outcome = self.attempt(|sema| first = Some(pattern(sema)));
        let (first, len) = (first.expect("it has run"), self.context.expansion.and_then(|it| it.len));
        if let (Err(error), false) = (outcome, len == Some(0)) {
            self.report(*error);
        }
        let rest = (1..len.unwrap_or(0)).map(|index| {
            self.context.expansion = Some(Expansion { index, len });
            pattern(self)
        });
        let rest: Vec<R> = rest.collect();
        self.context.expansion = outer;
        match len {
            Some(len) => Ok([first].into_iter().chain(rest).take(len).collect()),
            None => Err(first),
        }
    }

    /// What a pack's name means in this round.
    pub fn current_element(&mut self, elements: &[Entity<'a>], name: &Segment<'a>) -> Entity<'a> {
        let problem = match &mut self.context.expansion {
            Some(Expansion { index, len }) if len.is_none_or(|len| len == elements.len()) => {
                *len = Some(elements.len());
                return elements.get(*index).copied().unwrap_or(Entity::Error);
            }
            Some(_) => "has another length than the other packs before this `...`",
            None => "is a parameter pack, so it must be expanded with `...`",
        };
        self.error("template-arguments", name.span, format!("`{}` {problem}", name.name));
        Entity::Error
    }

    /// In `([&] { f(args); }(), ...)` the body is checked after the round is over, so its packs are settled now.
    pub fn fix_packs(&mut self, body: Tokens<'a>) {
        if self.context.expansion.is_none() || body.iter().any(|tok| tok.text == "...") {
            return;
        }
        for tok in body {
            let Some(&binding) = self.scopes.find(self.context.scope, tok.text, tok.position).last() else {
                continue;
            };
            if let Some(&Symbol::Known(Entity::Pack(elements))) =
                binding.symbol.map(|symbol| &self.symbols[symbol])
            {
                let element =
                    self.current_element(elements, &Segment::plain(tok.text, tok.span, tok.position));
                self.bind_in(self.context.scope, tok.text, binding.kind, element);
            }
        }
    }

    pub fn pack_size(&mut self, name: &Tok<'a>, span: Span) -> Expr<'a> {
        let bindings = self.scopes.find(self.context.scope, name.text, name.position);
        match self.entities(&bindings).last() {
            Some(Entity::Pack(elements)) => self.integer(elements.len() as i128, Number::ULong, span),
            _ => self.error("template-arguments", span, format!("`{}` is not a parameter pack", name.text)),
        }
    }

    /// With the pack on the left it is `a op (b op c)`, and on the right `(a op b) op c`.
    pub fn fold(
        &mut self,
        left: Option<&ast::Expr<'a>>,
        op: &str,
        right: Option<&ast::Expr<'a>>,
        span: Span,
    ) -> Expr<'a> {
        let [left, right] =
            [left, right].map(|side| side.map(|side| self.try_expand(|sema| sema.expression(side))));
        let nests_right = matches!(left, Some(Ok(_)));
        if nests_right == matches!(right, Some(Ok(_))) {
            return self.error("syntax", span, "a fold needs a parameter pack on one side of its `...`");
        }
        let operands =
            [left, right].into_iter().flatten().flat_map(|side| side.unwrap_or_else(|only| vec![only]));
        let is_assignment = op.ends_with('=') && !matches!(op, "==" | "!=" | "<=" | ">=");
        let mut apply =
            |a, b| if is_assignment { self.assignment(op, a, b, span) } else { self.binary(op, a, b, span) };
        let folded =
            if nests_right { operands.rev().reduce(|b, a| apply(a, b)) } else { operands.reduce(apply) };
        folded.unwrap_or_else(|| match op {
            "&&" | "||" => self.integer((op == "&&").into(), Number::Bool, span),
            "," => self.effects(&[], span),
            _ => {
                self.error("bad-operands", span, format!("a fold of `{op}` over an empty pack has no value"))
            }
        })
    }
}
