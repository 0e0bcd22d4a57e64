//! Explicit conversions: `(T)a`, `T(a)`, `static_cast`, `reinterpret_cast` and `const_cast`.

use super::initialize::Initial;
use crate::diagnostic::Diagnostic;
use crate::sema::Sema;
use crate::sema::tree::{Expr, ExprKind, Node};
use crate::sema::types::{Kind, Number, Type};
use crate::source::Span;

impl<'a> Sema<'a> {
    /// `keyword` is `None` for a C cast, which does whatever one of the others would.
    pub fn cast(&mut self, keyword: Option<&str>, to: Type<'a>, value: Expr<'a>, span: Span) -> Expr<'a> {
        if value.is_error() || to.is_error() {
            return self.poison(span);
        }
        let allows = |name: &str| keyword.is_none_or(|keyword| keyword == name);
        let result =
            if allows("static_cast") { self.static_cast(to, value, keyword.is_none(), span) } else { None };
        let result = result.or_else(|| self.reinterpret(keyword, to, value, span));
        if let Some(result) = result {
            return self
                .arena
                .alloc(Node { span: if result.is_place() { span } else { result.span }, ..*result });
        }
        let message = format!(
            "{} cannot turn {} into `{}`",
            keyword.map_or("a cast".into(), |word| format!("`{word}`")),
            self.describe(value),
            self.spell(to)
        );
        let are_pointers = self.decayed(value.ty).pointee().is_some() && to.pointee().is_some();
        let help = are_pointers.then(|| {
            "`reinterpret_cast` changes a pointer's type, and `const_cast` removes `const`".to_owned()
        });
        self.reject(Diagnostic { help, ..Diagnostic::error("bad-cast", span, message) })
    }

    /// `T(a, b)` and `T{a, b}`.
    pub fn construct(&mut self, ty: Type<'a>, initial: Initial<'a>, span: Span) -> Expr<'a> {
        let ty = self.deduce_from(ty, Some(initial), span);
        match initial {
            Initial::Direct([only]) if !matches!(only.kind, ExprKind::List(_)) => {
                self.cast(None, ty, only, span)
            }
            Initial::Direct([]) if ty.is_void() => self.discard(self.integer(0, Number::Int, span)),
            Initial::Direct([]) => self.value_initialize(ty, span),
            _ if ty.referent().is_some() => {
                self.error("bad-cast", span, "a reference is made from exactly one object")
            }
            _ => self.initialize(ty, initial, span),
        }
    }

    pub fn discard(&self, value: Expr<'a>) -> Expr<'a> {
        self.prvalue(ExprKind::Discard(value), Type::VOID, value.span)
    }

    fn static_cast(
        &mut self,
        to: Type<'a>,
        value: Expr<'a>,
        is_c_style: bool,
        span: Span,
    ) -> Option<Expr<'a>> {
        if to.is_void() {
            return Some(self.discard(value));
        }
        if to.class().is_some() {
            return Some(self.initialize(to, Initial::Direct(self.slice(&[value])), span));
        }
        if let Some(function) = self.select_function(value, to) {
            let address = self.selected_address(function, value, to);
            return Some(if to.referent().is_some() { self.deref(address, span) } else { address });
        }
        if let Some(target) = to.referent().filter(|target| is_c_style || target.cv.includes(value.ty.cv))
            && let Some(offset) = self.class_offset(value.ty, target, span)
        {
            let address = self.prvalue(ExprKind::AddressOf(self.materialize(value)), to, span);
            return Some(
                self.deref(if offset == 0 { address } else { self.add_bytes(address, offset, to) }, span),
            );
        }
        if let Some(target) = to.referent() {
            let is_move = value.is_place() && value.ty.kind == target.kind && target.cv.includes(value.ty.cv);
            let binds = is_move
                || (!(is_c_style && value.is_place() && !target.cv.is_const)
                    && self.rank(value, to, true).is_some());
            let address = if is_move {
                self.prvalue(ExprKind::AddressOf(value), to, span)
            } else {
                binds.then(|| self.convert(value, to))?
            };
            return Some(self.deref(address, span));
        }
        if let Some((function, _)) = self.conversion_function(value, to, true) {
            return Some(self.convert_by(function, value, to, span));
        }
        let fits = match (self.decayed(value.ty).kind, to.kind) {
            (Kind::Number(_) | Kind::Enum(..), Kind::Number(_) | Kind::Enum(..)) => true,
            (Kind::Pointer(from), Kind::Pointer(to)) if from.is_void() => to.cv.includes(from.cv),
            (Kind::Pointer(&from), Kind::Pointer(&to)) if self.class_offset(from, to, span).is_some() => {
                is_c_style || to.cv.includes(from.cv)
            }
            _ => to.scalar().is_some() && self.rank(value, to, false).is_some(),
        };
        fits.then(|| self.convert_standard(self.value(value), to))
    }

    /// The casts that keep the bits, or the address.
    fn reinterpret(
        &mut self,
        keyword: Option<&str>,
        to: Type<'a>,
        value: Expr<'a>,
        span: Span,
    ) -> Option<Expr<'a>> {
        let may_point = |from: Type<'a>, to: Type<'a>| match keyword {
            None => true,
            Some("reinterpret_cast") => to.cv.includes(from.cv),
            Some("const_cast") => {
                from.layers().last().map(|ty| ty.kind) == to.layers().last().map(|ty| ty.kind)
            }
            Some(_) => false,
        };
        if let Some(target) = to.referent() {
            let address = self.prvalue(ExprKind::AddressOf(value), to, span);
            return (value.is_place() && may_point(value.ty, target)).then(|| self.deref(address, span));
        }
        let may_change_kind = matches!(keyword, None | Some("reinterpret_cast"));
        let fits = match (self.decayed(value.ty).kind, to.kind) {
            (Kind::Pointer(&from), Kind::Pointer(&to)) => may_point(from, to),
            (Kind::Pointer(_) | Kind::Null, Kind::Number(number))
            | (Kind::Number(number) | Kind::Enum(_, number), Kind::Pointer(_)) => {
                may_change_kind && number.is_integer()
            }
            (from, to_kind) => may_change_kind && from == to_kind && to.scalar().is_some(),
        };
        fits.then(|| self.convert_scalar(self.value(value), to))
    }
}
