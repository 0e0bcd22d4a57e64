//! Range-based `for`, and `std::initializer_list`.

use crate::sema::Sema;
use crate::sema::expression::initialize::Initial;
use crate::sema::function::overload::{Call, Form};
use crate::sema::names::Entity;
use crate::sema::template::Arg;
use crate::sema::tree::{Expr, ExprKind, Loop, Stmt, Storage, UnrollHint};
use crate::sema::types::{Kind, Number, Qualifiers, Type};
use crate::source::Span;
use crate::syntax::ast;
use crate::syntax::scopes::{ANYWHERE, NameKind, Scopes};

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

    /// `object.name()` if its class has such a member, and otherwise `name(object)`.
    pub fn call_member_or_free(
        &mut self,
        name: &str,
        given: Option<&[Arg<'a>]>,
        object: Expr<'a>,
    ) -> Expr<'a> {
        let (span, args) = (object.span, [object]);
        let members = object
            .ty
            .class()
            .map(|class| self.open_class(class))
            .map(|scope| self.members(scope, name, ANYWHERE));
        let (overloads, receiver, args) = match members.filter(|members| !members.is_empty()) {
            Some(members) => (members, Some(object), &[][..]),
            None => (self.associated(name, &args, ANYWHERE), None, &args[..]),
        };
        if object.is_error() {
            return object;
        } else if overloads.is_empty() {
            return self.error(
                "no-member",
                span,
                format!("{} has no `{name}`, and is not an array of known size", self.describe(object)),
            );
        }
        self.call_best(
            &overloads,
            Call { template_args: given, ..Call::new(name, Form::Plain(receiver), args, span) },
        )
    }

    /// `std::name<ty>`
    pub fn std_instance(&mut self, name: &str, ty: Type<'a>, span: Span) -> Option<Type<'a>> {
        let Entity::Namespace(std) = self.members(Scopes::GLOBAL, "std", ANYWHERE).pop()? else {
            return None;
        };
        let Entity::Template(template) = self.members(std, name, ANYWHERE).pop()? else { return None };
        if let Entity::Type(ty) = self.apply(template, &[Arg::Type(ty)], &[], span) { Some(ty) } else { None }
    }

    /// The type of `auto list = {first, ...}`.
    pub fn list_of(&mut self, first: Expr<'a>) -> Option<Type<'a>> {
        self.std_instance("initializer_list", self.decayed(first.ty), first.span)
    }

    /// The `T` of a `std::initializer_list<T>`.
    pub fn list_element(&self, ty: Type<'a>) -> Option<Type<'a>> {
        let instance = self.classes[ty.class()?].instance?;
        let &[crate::sema::template::Binding::Type(element)] = instance.args else { return None };
        self.program.classes[ty.class()?].name.starts_with("std::initializer_list<").then_some(element)
    }

    /// An `initializer_list` is the address of a temporary array, and its length.
    pub fn make_list(&mut self, ty: Type<'a>, element: Type<'a>, items: &[Expr<'a>], span: Span) -> Expr<'a> {
        self.require_complete(element, span);
        let offsets = (0..).step_by(self.program.size_of(element).max(1) as usize);
        let parts: Vec<_> = offsets.zip(items).map(|(at, item)| (at, self.convert(item, element))).collect();
        let array = self.array_of(element.with(Qualifiers::CONST), Some(items.len().max(1) as u64));
        let first = if items.is_empty() {
            self.prvalue(ExprKind::Constant(0), self.decayed(array), span)
        } else {
            let elements = self.aggregate(array, false, &parts, span);
            self.value(elements)
        };
        self.aggregate(
            ty,
            false,
            &[(0, first), (8, self.integer(items.len() as i128, Number::ULong, span))],
            span,
        )
    }
}
