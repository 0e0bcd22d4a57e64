//! Members: `object.name`, `pointer->name`, and the `this` that a bare name leaves unsaid.

use crate::diagnostic::Diagnostic;
use crate::ir::Op;
use crate::sema::Sema;
use crate::sema::names::Entity;
use crate::sema::suggest::closest;
use crate::sema::tree::{ClassId, Expr, ExprKind, Node};
use crate::sema::types::Type;
use crate::source::Span;
use crate::syntax::ast::{self, Path, Segment};
use crate::syntax::scopes::ANYWHERE;
use crate::syntax::token::MAX_NESTING;

impl<'a> Sema<'a> {
    /// The complete class object on the left of a `.` or a `->`.
    pub fn member_object(&mut self, syntax: &ast::Expr<'a>, arrow: bool, path: &Path<'a>) -> Expr<'a> {
        let (mut object, name) = (self.expression(syntax), &path.last);
        for _ in 0..MAX_NESTING {
            let is_smart = arrow && object.ty.class().is_some();
            let Some(pointer) = is_smart.then(|| self.overloaded("->", &[object], name.span)).flatten()
            else {
                break;
            };
            object = pointer;
        }
        let pointee = self.decayed(object.ty).pointee();
        let (message, help) = match (arrow, pointee) {
            _ if object.is_error() => return object,
            (true, Some(_)) | (false, None) => {
                let object = if arrow { self.deref(self.value(object), object.span) } else { object };
                if object.ty.class().is_some() || name.name == ast::DESTRUCTOR {
                    return if self.require_complete(object.ty, name.span) {
                        self.qualified_object(object, path)
                    } else {
                        self.poison(name.span)
                    };
                }
                (
                    format!(
                        "`{}` is not a struct, so it has no member `{}`",
                        self.spell(object.ty),
                        name.name
                    ),
                    None,
                )
            }
            (false, Some(to)) if to.class().is_none() => {
                let help = matches!(name.name, "size" | "length")
                    .then_some("an array does not know its length: pass that as a parameter");
                (format!("`{}` has no member `{}`", self.spell(object.ty), name.name), help)
            }
            (false, Some(_)) => {
                (format!("this is a pointer, `{}`", self.spell(object.ty)), Some("use `->` instead of `.`"))
            }
            (true, None) => {
                (format!("`{}` is not a pointer", self.spell(object.ty)), Some("use `.` instead of `->`"))
            }
        };
        self.reject(Diagnostic {
            help: help.map(str::to_owned),
            ..Diagnostic::error("no-member", object.span.to(name.span), message)
        })
    }

    /// `object.name`, where that is not called.
    pub fn member(&mut self, object: Expr<'a>, name: &Segment<'a>, span: Span) -> Expr<'a> {
        let Some(class) = object.ty.class() else { return self.poison(span) };
        if let Some(field) = self.field(object, name.name, span) {
            return self.register_of(object, field).unwrap_or(field);
        }
        let bindings = self.scopes.find_in(self.classes[class].scope, name.name, ANYWHERE);
        self.refuse_ambiguity(&bindings, name);
        match self.entities(&bindings).pop() {
            Some(Entity::Field(base)) if base != class => {
                let object = self.upcast(object, Type::of_class(base));
                self.member(object, name, span)
            }
            Some(entity) if entity.is_callable() => {
                let error = Diagnostic::error(
                    "not-a-value",
                    span,
                    format!("`{}` is a method, and is not called here", name.name),
                );
                self.reject(error.with_help(format!("to call it, write `{}(...)`", name.name)))
            }
            Some(
                entity
                @ (Entity::Variable(_) | Entity::Constant(_) | Entity::Error | Entity::HostVariable(_)),
            ) => {
                let value =
                    self.use_entity(entity, &Path { is_global: false, qualifiers: &[], last: *name, span });
                self.comma(object, value, span)
            }
            _ => self.no_member(object.ty, name),
        }
    }

    /// `threadIdx.x` reads one register, and never builds the struct.
    fn register_of(&self, object: Expr<'a>, field: Expr<'a>) -> Option<Expr<'a>> {
        let (ExprKind::Aggregate { parts, .. }, ExprKind::Field(_, offset)) = (object.kind, field.kind)
        else {
            return None;
        };
        let are_registers =
            parts.iter().all(|(_, part)| matches!(part.kind, ExprKind::Op(Op::Special(_), _)));
        let (_, part) = parts
            .iter()
            .find(|(at, part)| are_registers && *at == offset && part.ty.kind == field.ty.kind)?;
        Some(self.arena.alloc(Node { span: field.span, ..**part }))
    }

    pub fn no_member(&mut self, ty: Type<'a>, name: &Segment<'a>) -> Expr<'a> {
        let Some(class) = ty.class() else { return self.poison(name.span) };
        let message = format!("`{}` has no member `{}`", self.spell(ty.unqualified()), name.name);
        let fields = self.field_names(class);
        let help =
            match closest(name.name, self.scopes.names(self.classes[class].scope).map(|(name, _)| name)) {
                Some(other) => Some(format!("did you mean `{other}`?")),
                None => (1..=8)
                    .contains(&fields.len())
                    .then(|| format!("its fields are `{}`", fields.join("`, `"))),
            };
        self.reject(Diagnostic { help, ..Diagnostic::error("no-member", name.span, message) })
    }

    pub fn implicit_field(&mut self, class: ClassId, name: &Segment<'a>, span: Span) -> Expr<'a> {
        let ty = Type::of_class(class);
        let object = match self.implicit_object(span).map(|object| self.upcast(object, ty)) {
            Some(object) if object.ty.kind == ty.kind => object,
            None if self.current_class().is_some() && !self.context.is_unevaluated => {
                return self.this_object(span);
            }
            _ if self.context.is_unevaluated => {
                self.deref(self.prvalue(ExprKind::Constant(0), self.pointer_to(ty), span), span)
            }
            _ => {
                return self.error(
                    "not-a-value",
                    span,
                    format!("`{}` is a field of `{}`, so it needs an object", name.name, self.spell(ty)),
                );
            }
        };
        if self.require_complete(ty, span) { self.member(object, name, span) } else { self.poison(span) }
    }

    /// `*this`
    pub fn this_object(&mut self, span: Span) -> Expr<'a> {
        match self.implicit_object(span) {
            Some(object) => object,
            None if self.current_class().is_some() => self.not_captured("this", span),
            None => self.error(
                "not-a-value",
                span,
                "there is no `this` object here: this is not in a non-static method",
            ),
        }
    }

    /// The object that a member's bare name refers to. In a lambda, that is the one that it captured.
    pub fn implicit_object(&mut self, span: Span) -> Option<Expr<'a>> {
        let Some(class) = self.current_class() else {
            // A method's `-> decltype(...)` comes before its body.
            let class = self
                .enclosing_class()
                .filter(|_| self.context.is_unevaluated && self.context.frame.is_none())?;
            return Some(self.example(self.reference_to(Type::of_class(class), false), span));
        };
        let receiver = self.receiver(span);
        if !self.classes[class].is_closure {
            return Some(receiver);
        }
        let captured = self.field(receiver, "this", span)?;
        Some(if captured.ty.class().is_some() { captured } else { self.deref(self.value(captured), span) })
    }

    /// The object that the current method was called on, even if that is a closure.
    pub fn receiver(&mut self, span: Span) -> Expr<'a> {
        let this = self.frame().this.expect("a method has an object");
        self.deref(self.value(self.variable_place(this, span)), span)
    }

    /// The class of the [`Self::receiver`].
    pub fn current_class(&self) -> Option<ClassId> {
        self.program.functions[self.current_function()?].object?.class()
    }
}
