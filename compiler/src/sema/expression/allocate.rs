//! `new` and `delete`, spelt as calls to `operator new`, constructors, destructors and `operator delete`.
//!
//! An array whose elements need destroying has its length in a *cookie* just before it.

use super::initialize::Initial;
use crate::sema::Sema;
use crate::sema::names::Entity;
use crate::sema::tree::{Expr, ExprKind, Loop, Stmt};
use crate::sema::types::{Kind, Number, Type};
use crate::source::Span;
use crate::syntax::ast::{self, DESTRUCTOR, Derived, New, Segment};
use crate::syntax::scopes::{ANYWHERE, Scopes};

impl<'a> Sema<'a> {
    pub fn new_expression(&mut self, syntax: &New<'a>, span: Span) -> Expr<'a> {
        let base = self.base_type(syntax.ty.specifiers);
        let initial = syntax.initializer.map(|initializer| self.initial(initializer, span));
        let (derived, count) = match syntax.ty.declarator.derived {
            [inner @ .., Derived::Array(bound)] => (inner, Some(self.array_length(*bound, initial, span))),
            derived => (derived, None),
        };
        let ty = self.derive(base, derived, span);
        let ty = self.deduce_from(ty, initial, span);
        let placement = self.expressions(syntax.placement);
        if !self.require_complete(ty, span) || count.is_some_and(|count| count.is_error()) {
            return self.poison(span);
        }
        self.reject_abstract(ty, span);
        let mut setup = Vec::new();
        let count = count.map(|count| self.hidden_variable("count", count, &mut setup));
        let is_in_place = matches!(placement, [only] if self.decayed(only.ty).pointee().is_some());
        let cookie = if count.is_some() && !is_in_place { self.cookie_size(ty) } else { 0 };
        let mut bytes = self.size_constant(self.program.size_of(ty), span);
        if let Some(count) = count {
            bytes = self.binary("*", count, bytes, span);
            bytes = self.binary("+", bytes, self.size_constant(cookie, span), span);
        }
        let name = if count.is_some() { "operatornew[]" } else { "operatornew" };
        let overloads = self.allocation_functions(name, ty, syntax.is_global);
        let memory = self.call_overloads(
            &overloads,
            &Segment::plain(name, span, ANYWHERE),
            None,
            &[&[bytes], placement].concat(),
            span,
        );
        let pointer =
            self.hidden_variable("new", self.convert_scalar(memory, self.pointer_to(ty)), &mut setup);
        if pointer.is_error() {
            return pointer;
        }
        let mut then = Vec::new();
        match count {
            Some(count) => self.construct_array(pointer, count, cookie, initial, &mut then),
            None => self.construct_at(self.deref(self.value(pointer), span), initial, &mut then),
        }
        let then = Stmt::Block(self.slice(&then));
        setup.push(if is_in_place {
            then
        } else {
            Stmt::If(self.truth(pointer), self.arena.alloc(then), None)
        });
        self.after(&setup, self.value(pointer))
    }

    fn array_length(
        &mut self,
        bound: Option<&ast::Expr<'a>>,
        initial: Option<Initial<'a>>,
        span: Span,
    ) -> Expr<'a> {
        let Some(bound) = bound else { return self.size_constant(listed(initial).len() as u64, span) };
        let value = self.expression(bound);
        self.convert(value, Type::SIZE)
    }

    fn construct_at(&mut self, place: Expr<'a>, initial: Option<Initial<'a>>, out: &mut Vec<Stmt<'a>>) {
        let value = match initial {
            Some(Initial::Direct([])) => Some(self.value_initialize(place.ty, place.span)),
            Some(initial) => Some(self.initialize(place.ty, initial, place.span)),
            None => self.default_initialize(place.ty, place.span),
        };
        out.extend(value.map(|value| Stmt::Initialize(place, value)));
    }

    fn construct_array(
        &mut self,
        pointer: Expr<'a>,
        count: Expr<'a>,
        cookie: u64,
        initial: Option<Initial<'a>>,
        out: &mut Vec<Stmt<'a>>,
    ) {
        let span = pointer.span;
        if cookie > 0 {
            let first = self.add_bytes(self.value(pointer), cookie as i64, pointer.ty);
            out.push(Stmt::Expr(self.assignment("=", pointer, first, span)));
            out.push(Stmt::Initialize(self.cookie(pointer), self.value(count)));
        }
        let items = listed(initial);
        for (index, &item) in (0..).zip(items) {
            let element = self.subscript(pointer, self.size_constant(index, span), span);
            self.construct_at(element, Some(Initial::Copy(item)), out);
        }
        let index = self.hidden_variable("index", self.size_constant(items.len() as u64, span), out);
        let (element, mut body) = (self.subscript(pointer, index, span), Vec::new());
        self.construct_at(element, initial.map(|_| Initial::Direct(&[])), &mut body);
        if !body.is_empty() {
            let (test, step) = (self.binary("<", index, count, span), self.prefix("++", index, span));
            out.push(self.simple_loop(test, Some(step), Stmt::Block(self.slice(&body))));
        }
    }

    pub fn delete_expression(
        &mut self,
        is_global: bool,
        is_array: bool,
        operand: Expr<'a>,
        span: Span,
    ) -> Expr<'a> {
        let operand = self.operand(operand);
        let Some(ty) = operand.ty.pointee() else { return self.bad_operands("delete", &[operand], span) };
        if ty.class().is_some() && !self.require_complete(ty, span) {
            return self.poison(span);
        }
        let (mut setup, mut then) = (Vec::new(), Vec::new());
        let pointer = self.hidden_variable("pointer", operand, &mut setup);
        let memory = if is_array {
            self.destroy_array(pointer, ty, &mut then)
        } else {
            self.destroy_object(pointer, ty, &mut then)
        };
        let name = if is_array { "operatordelete[]" } else { "operatordelete" };
        let (overloads, name) =
            (self.allocation_functions(name, ty, is_global), Segment::plain(name, span, ANYWHERE));
        let args = [
            self.convert_scalar(memory, self.pointer_to(Type::VOID)),
            self.size_constant(self.program.size_of(ty), span),
        ];
        let release = self.attempt(|sema| sema.call_overloads(&overloads, &name, None, &args[..1], span));
        then.push(Stmt::Expr(
            release.unwrap_or_else(|_| self.call_overloads(&overloads, &name, None, &args, span)),
        ));
        setup.push(Stmt::If(self.truth(pointer), self.arena.alloc(Stmt::Block(self.slice(&then))), None));
        self.effects(&setup, span)
    }

    /// Gives the address that was allocated. With a virtual destructor, that is the `this` of its slot.
    fn destroy_object(&mut self, pointer: Expr<'a>, ty: Type<'a>, out: &mut Vec<Stmt<'a>>) -> Expr<'a> {
        let mut memory = self.value(pointer);
        if let Some(slot) = ty.class().map(|class| self.destructor(class)).and_then(|id| self.slot_of(id)) {
            let (_, whole) = self.read_slot(memory, slot, out);
            memory = self.hidden_variable("whole", whole, out);
        }
        if !ty.is_void() {
            out.push(Stmt::Expr(self.call_destructor(self.deref(self.value(pointer), pointer.span))));
        }
        self.value(memory)
    }

    /// Gives the address that was allocated.
    fn destroy_array(&mut self, pointer: Expr<'a>, ty: Type<'a>, out: &mut Vec<Stmt<'a>>) -> Expr<'a> {
        let (cookie, span) = (self.cookie_size(ty), pointer.span);
        if cookie == 0 {
            return self.value(pointer);
        }
        self.require_destructor(ty, span);
        let left = self.hidden_variable("count", self.value(self.cookie(pointer)), out);
        let (test, last) = (self.truth(left), self.prefix("--", left, span));
        let element = self.subscript(pointer, last, span);
        out.push(self.simple_loop(test, None, Stmt::Destroy(element)));
        self.add_bytes(self.value(pointer), -(cookie as i64), pointer.ty)
    }

    /// `object.~T()`
    pub fn call_destructor(&mut self, object: Expr<'a>) -> Expr<'a> {
        if let Kind::Class(class) = object.ty.kind {
            let id = self.destructor(class);
            if self.slot_for_call(id, object).is_some() {
                return self.finish_call(id, Some(object), &[], object.span);
            }
        }
        self.require_destructor(object.ty, object.span);
        self.effects(&[Stmt::Destroy(self.materialize(object))], object.span)
    }

    fn allocation_functions(&mut self, name: &str, ty: Type<'a>, is_global: bool) -> Vec<Entity<'a>> {
        let class = ty.innermost_element().class().filter(|_| !is_global);
        let mut found =
            class.map(|class| self.members(self.classes[class].scope, name, ANYWHERE)).unwrap_or_default();
        found.retain(|entity| !matches!(entity, Entity::HostFunction(_)));
        if found.is_empty() { self.members(Scopes::GLOBAL, name, ANYWHERE) } else { found }.to_vec()
    }

    fn cookie_size(&mut self, element: Type<'a>) -> u64 {
        if self.is_trivial(element, DESTRUCTOR) { 0 } else { self.program.align_of(element).max(8).into() }
    }

    fn cookie(&self, pointer: Expr<'a>) -> Expr<'a> {
        self.deref(self.add_bytes(self.value(pointer), -8, self.pointer_to(Type::SIZE)), pointer.span)
    }

    fn size_constant(&self, value: u64, span: Span) -> Expr<'a> {
        self.integer(value.into(), Number::ULong, span)
    }

    fn simple_loop(&self, test: Expr<'a>, step: Option<Expr<'a>>, body: Stmt<'a>) -> Stmt<'a> {
        Stmt::Loop(self.arena.alloc(Loop { setup: &[], test, tests_first: true, body, step, unroll: None }))
    }
}

fn listed<'a>(initial: Option<Initial<'a>>) -> &'a [Expr<'a>] {
    match initial {
        Some(Initial::Braces(list)) if let ExprKind::List(items) = list.kind => items,
        _ => &[],
    }
}
