//! What only the compiler can tell our headers:
//! `__builtin_trait<T, U>("is_base_of")` and `__builtin_unsupported("text")`.

use crate::sema::Sema;
use crate::sema::class::special::ASSIGNMENT;
use crate::sema::template::Arg;
use crate::sema::tree::{Expr, ExprKind};
use crate::sema::types::{Kind, Number, Type};
use crate::source::Span;
use crate::syntax::ast::{self, CONSTRUCTOR, DESTRUCTOR, Path};
use crate::syntax::token::unquoted;

impl<'a> Sema<'a> {
    /// `None` if this is any other call.
    pub fn builtin_call(&mut self, path: &Path<'a>, args: &[ast::Expr<'a>], span: Span) -> Option<Expr<'a>> {
        let [ast::Expr { kind: ast::ExprKind::Str(strings), .. }] = args else { return None };
        let text = unquoted(strings);
        match path.last.name {
            "__builtin_unsupported" if text.contains("support") || text.contains("minicuda") => {
                Some(self.error("unsupported", span, text))
            }
            "__builtin_unsupported" => Some(self.refuse(span, &text)),
            "__builtin_trait" => match self.arguments(path.last.args?)[..] {
                [Arg::Type(ty)] => self.type_trait(&text, ty, ty, span),
                [Arg::Type(ty), Arg::Type(other)] => self.type_trait(&text, ty, other, span),
                _ => None,
            },
            _ => None,
        }
    }

    fn type_trait(&mut self, name: &str, ty: Type<'a>, other: Type<'a>, span: Span) -> Option<Expr<'a>> {
        let class = ty.class();
        let is_union = class.is_some_and(|class| {
            self.open_class(class);
            self.program.classes[class].is_union
        });
        let needs_layout = name.contains("trivially") || matches!(name, "is_empty" | "is_polymorphic");
        if needs_layout
            && ty.innermost_element().class().is_some()
            && !self.require_complete(ty.innermost_element(), span)
        {
            return Some(self.poison(span));
        }
        let holds = match name {
            "underlying_type" => {
                let Kind::Enum(_, number) = ty.kind else { return None };
                return Some(self.prvalue(ExprKind::Constant(0), Type::of(number), span));
            }
            "is_class" => class.is_some() && !is_union,
            "is_union" => is_union,
            "is_enum" => matches!(ty.kind, Kind::Enum(..)),
            "is_function" => ty.signature().is_some(),
            "is_member_pointer" => matches!(ty.kind, Kind::MemberPointer(..)),
            "is_empty" => class.is_some() && self.program.data_size(ty) == 0,
            "is_polymorphic" => class.is_some_and(|class| self.program.is_dynamic(class)),
            "is_base_of" => {
                (class.is_some() && class == other.class()) || self.base_distance(other, ty).is_some()
            }
            "is_convertible" => {
                (ty.is_void() && other.is_void())
                    || self.rank(self.example(ty, span), other.unqualified(), true).is_some()
            }
            "is_trivially_destructible" => self.is_trivial(ty, DESTRUCTOR),
            "is_trivially_copyable" => {
                ty.referent().is_none()
                    && [CONSTRUCTOR, ASSIGNMENT, DESTRUCTOR].iter().all(|name| self.is_trivial(ty, name))
            }
            "is_trivially_default_constructible" => self
                .attempt(|sema| sema.unevaluated(|sema| sema.default_initialize(ty, span)))
                .is_ok_and(|it| it.is_none()),
            _ => return None,
        };
        Some(self.integer(holds.into(), Number::Bool, span))
    }
}
