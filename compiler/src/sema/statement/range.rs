//! Range-based `for`.

use crate::sema::Sema;
use crate::sema::expression::initialize::Initial;
use crate::sema::names::Entity;
use crate::sema::tree::{ExprKind, Loop, Stmt, Storage, UnrollHint};
use crate::sema::types::{Kind, Number};
use crate::syntax::ast;
use crate::syntax::scopes::NameKind;

impl<'a> Sema<'a> {
    /// `for (T x : range)` is `for (auto it = begin(range), stop = end(range); it != stop; ++it) { T x = *it; ... }`.
    /// An array is indexed instead, which the passes see through more easily.
    pub fn range_loop(
        &mut self,
        element: &ast::TypeName<'a>,
        range: &ast::Expr<'a>,
        body: &ast::Stmt<'a>,
        unroll: Option<UnrollHint>,
        out: &mut Vec<Stmt<'a>>,
    ) {
        let (span, mut range) = (element.span, self.expression(range));
        if let ExprKind::List([first, ..]) = range.kind {
            range = self.convert(range, self.array_of(self.decayed(first.ty), None));
        }
        let range = self.hidden_reference("range", range, out);
        let (cursor, test, current) = if let Kind::Array(_, Some(len)) = range.ty.kind {
            let counter = if Number::Int.holds(len.into()) { Number::Int } else { Number::Long };
            let index = self.hidden_variable("index", self.integer(0, counter, span), out);
            (
                index,
                self.binary("<", index, self.integer(len.into(), counter, span), span),
                self.subscript(range, index, span),
            )
        } else {
            let [cursor, stop] = ["begin", "end"].map(|name| {
                let value = self.call_member_or_free(name, None, range);
                let value = self.convert(value, self.decayed(value.ty));
                self.hidden_variable(name, value, out)
            });
            (cursor, self.binary("!=", cursor, stop, span), self.prefix("*", cursor, span))
        };
        let (test, step) = (self.truth(test), self.prefix("++", cursor, span));
        let body = self.block(|sema, out| {
            let ty = sema.placeholder_or_type(element);
            let name = element.declarator.name.map_or("element", |path| path.last.name);
            let id = sema.add_variable(name, ty, Storage::Automatic, span);
            out.push(Stmt::Declare(id, sema.define_variable(id, Some(Initial::Copy(current)))));
            match element.declarator.bindings {
                [] => sema.bind(name, NameKind::Value, Entity::Variable(id)),
                names => sema.declare_bindings(names, id, out),
            }
            out.push(sema.loop_body(body));
        });
        let repeated = Loop { setup: &[], test, tests_first: true, body, step: Some(step), unroll };
        out.push(Stmt::Loop(self.arena.alloc(repeated)));
    }
}
