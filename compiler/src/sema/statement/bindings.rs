//! Structured bindings: in `auto [x, y] = point;` the names are parts of one hidden variable.

use crate::sema::Sema;
use crate::sema::names::Entity;
use crate::sema::template::Arg;
use crate::sema::tree::{Category, ClassId, Expr, Stmt, VariableId};
use crate::sema::types::{Kind, Number, Type};
use crate::source::Span;
use crate::syntax::ast::Path;
use crate::syntax::scopes::{ANYWHERE, NameKind};
use crate::syntax::token::Tok;

impl<'a> Sema<'a> {
    pub fn declare_bindings(&mut self, names: &[&Tok<'a>], whole: VariableId, out: &mut Vec<Stmt<'a>>) {
        let span = self.program.variables[whole].span;
        let object = self.use_variable(whole, span);
        let mut parts = match object.ty.kind {
            Kind::Class(_) if let Some(len) = self.tuple_size(object.ty, span) => {
                (0..len).map(|index| self.tuple_element(object, index, out)).collect()
            }
            Kind::Class(class) => self.all_fields(object, class),
            _ => self.elements(object),
        };
        if parts.len() != names.len() {
            let message = format!(
                "{} has {} parts, but here are {} names",
                self.describe(object),
                parts.len(),
                names.len()
            );
            let error = if object.is_error() { object } else { self.error("bad-declaration", span, message) };
            parts = vec![error; names.len()];
        }
        for (name, part) in names.iter().zip(parts) {
            self.bind(name.text, NameKind::Value, Entity::Constant(part));
        }
    }

    /// They must all be in the class itself, or all in one base.
    fn all_fields(&mut self, object: Expr<'a>, class: ClassId) -> Vec<Expr<'a>> {
        let owner = self
            .with_bases(class)
            .into_iter()
            .find(|&class| !self.program.fields(class).is_empty())
            .unwrap_or(class);
        let object = self.upcast(object, Type::of_class(owner));
        self.program
            .fields(owner)
            .iter()
            .map(|field| self.through_reference(self.field_place(object, field, object.span)))
            .collect()
    }

    /// `std::tuple_size<T>::value`, if there is one.
    fn tuple_size(&mut self, ty: Type<'a>, span: Span) -> Option<i128> {
        let scope = self
            .std_instance("tuple_size", ty.unqualified(), span)?
            .class()
            .map(|class| self.open_class(class))?;
        let value = self.members(scope, "value", ANYWHERE).pop()?;
        let value = self.use_entity(value, &Path::plain("value", span, 0));
        self.constant_integer(value, "the size of a tuple")
    }

    /// `object.get<index>()` or `get<index>(object)`, called once.
    fn tuple_element(&mut self, object: Expr<'a>, index: i128, out: &mut Vec<Stmt<'a>>) -> Expr<'a> {
        let given = [Arg::Value(self.integer(index, Number::ULong, object.span))];
        let part = self.call_member_or_free("get", Some(&given), object);
        let part = self.hidden_reference("binding", part, out);
        self.with_category(part, Category::Lvalue)
    }
}
