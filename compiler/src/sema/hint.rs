//! The numbers in hints: the `N` of `#pragma unroll N`, and the second argument of `__launch_bounds__`.
//!
//! A hint must never stop a program from compiling. But evaluating one may need a declaration that nothing else
//! does and that we cannot check, and a mistake is reported only to whoever asks first. So hints wait until all
//! else is checked, and whatever goes wrong then just drops the hint.

use super::Sema;
use super::statement::Frame;
use super::template::Arg;
use super::tree::{FunctionId, HintId, UnrollHint};
use crate::lex::tokens_at;
use crate::syntax::scopes::ScopeId;
use crate::syntax::token::{Tok, Tokens, prepare, span_of};

/// An expression, and where it was written.
pub struct Pending<'a> {
    id: HintId,
    tokens: Tokens<'a>,
    scope: ScopeId,
    function: Option<FunctionId>,
}

impl<'a> Sema<'a> {
    pub(super) fn defer_hint(&mut self, tokens: Tokens<'a>) -> HintId {
        let (id, function) = (self.program.hints.push(None), self.current_function());
        self.pending_hints.push(Pending { id, tokens, scope: self.context.scope, function });
        id
    }

    /// Reads the pragma before a loop's `keyword`.
    pub(super) fn unroll_hint(&mut self, keyword: &Tok<'a>) -> Option<UnrollHint> {
        let pragma = keyword.unroll?;
        let count = tokens_at(pragma.text.strip_prefix("unroll")?, pragma.span);
        if count.is_empty() {
            return Some(UnrollHint::Fully);
        }
        // At the keyword's position, the count sees the declarations that the loop does.
        let place = |Tok { kind, text, span, group, glued, .. }| Tok {
            kind,
            text: self.arena.alloc_str(text),
            span,
            group,
            glued,
            unroll: None,
            ..*keyword
        };
        let count: Vec<_> = prepare(&count, &mut Vec::new()).ok()?.into_iter().map(place).collect();
        Some(UnrollHint::By(self.defer_hint(self.slice(&count))))
    }

    pub(super) fn evaluate_hints(&mut self) {
        let (reported, parsed) = (self.diagnostics.len(), self.parsed.len());
        self.is_speculating = true;
        for Pending { id, tokens, scope, function } in std::mem::take(&mut self.pending_hints) {
            let count = self.detached(scope, span_of(tokens), |sema| {
                sema.context.frame = function.map(Frame::new);
                sema.attempt(|sema| sema.hint_count(tokens)).ok()?
            });
            self.program.hints[id] = count.flatten();
        }
        self.diagnostics.truncate(reported);
        self.parsed.truncate(parsed);
    }

    /// Only a positive `int` counts.
    fn hint_count(&mut self, tokens: Tokens<'a>) -> Option<u32> {
        let Arg::Value(value) = self.argument(tokens) else { return None };
        let count = self.constant_integer(value, "a hint")?;
        (1..=i32::MAX.into()).contains(&count).then_some(count as u32)
    }
}
