//! Pointers to members: `&Point::x`, and `object.*pointer`.

use crate::ir::Op;
use crate::sema::Sema;
use crate::sema::names::Entity;
use crate::sema::tree::{Expr, ExprKind};
use crate::sema::types::{Kind, Type};
use crate::source::Span;
use crate::syntax::ast::Path;

impl<'a> Sema<'a> {
    pub fn member_pointer_type(&mut self, class: &Path<'a>, to: Type<'a>) -> Type<'a> {
        match self.named_type(class).kind {
            Kind::Class(class) => Type::new(Kind::MemberPointer(class, self.arena.alloc(to))),
            Kind::Error => Type::ERROR,
            _ => self.error("bad-type", class.span, format!("`{}` is not a class", class.last.name)).ty,
        }
    }

    /// `&Class::name`, if that is a field or a method.
    pub fn member_address(&mut self, path: &Path<'a>, span: Span) -> Option<Expr<'a>> {
        let entity = *self.attempt(|sema| sema.find(path)).ok()?.last()?;
        if let Entity::Field(class) = entity {
            let field = self.unevaluated(|sema| sema.implicit_field(class, &path.last, span));
            let (mut part, mut offset) = (field, 0);
            while let ExprKind::Field(outer, at) = part.kind
                && (offset == 0 || part.ty.class() != Some(class))
            {
                (part, offset) = (outer, offset + at);
                if part.ty.class() == Some(class) {
                    let member = Type { cv: field.ty.cv.without(part.ty.cv), ..field.ty };
                    let ty = Type::new(Kind::MemberPointer(class, self.arena.alloc(member)));
                    return Some(self.prvalue(ExprKind::Constant(offset + 1), ty, span));
                }
            }
            return Some(self.error(
                "bad-operands",
                span,
                "a bit-field or a reference has no address as a member",
            ));
        }
        let function = entity.is_callable().then(|| self.function_value(path))?;
        let ExprKind::Variable(descriptor) = function.kind else { return Some(function) };
        let (target, _) = self.program.targets[&descriptor];
        let ty = match self.program.functions[target].object.and_then(Type::class) {
            Some(class) => Type::new(Kind::MemberPointer(class, self.arena.alloc(function.ty))),
            None => self.pointer_to(function.ty),
        };
        Some(self.prvalue(ExprKind::AddressOf(function), ty, span))
    }

    /// `left.*right` or `left->*right`, called with `args` if there are any.
    pub fn apply_member_pointer(
        &mut self,
        op: &str,
        left: Expr<'a>,
        right: Expr<'a>,
        args: Option<&[Expr<'a>]>,
        span: Span,
    ) -> Expr<'a> {
        let (object, pointer) =
            (if op == "->*" { self.prefix("*", left, span) } else { left }, self.value(right));
        let Kind::MemberPointer(class, &to) = pointer.ty.kind else {
            return self.bad_operands(op, &[left, right], span);
        };
        let object = self.upcast(object, Type::of_class(class));
        match (to.signature(), args) {
            _ if object.ty.class() != Some(class) => self.bad_operands(op, &[left, right], span),
            (Some(signature), Some(args)) => self.call_pointer(pointer, signature, Some(object), args, span),
            (Some(_), None) => self.error("not-a-value", span, "a method can only be called"),
            (None, _) => {
                let ty = self.pointer_to(to.with(object.ty.cv));
                let before = self.add_bytes(self.address_of(self.materialize(object), span), -1, ty);
                let field = self.deref(
                    self.op(Op::PtrAdd, &[before, self.convert_scalar(pointer, Type::LONG)], ty, span),
                    span,
                );
                args.map_or(field, |args| self.call_object(field, args, span))
            }
        }
    }
}
