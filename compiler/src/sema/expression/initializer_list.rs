//! `std::initializer_list`, the one class of the library that the language itself builds.

use crate::sema::Sema;
use crate::sema::template::Binding;
use crate::sema::tree::{Expr, ExprKind};
use crate::sema::types::{Number, Qualifiers, Type};
use crate::source::Span;

impl<'a> Sema<'a> {
    /// The type of `auto list = {first, ...}`.
    pub fn list_of(&mut self, first: Expr<'a>) -> Option<Type<'a>> {
        self.std_instance("initializer_list", self.decayed(first.ty), first.span)
    }

    /// The `T` of a `std::initializer_list<T>`.
    pub fn list_element(&self, ty: Type<'a>) -> Option<Type<'a>> {
        let instance = self.classes[ty.class()?].instance?;
        let &[Binding::Type(element)] = instance.args else { return None };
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
