//! Enumerations.

use super::Sema;
use super::names::Entity;
use super::tree::{Enum, EnumId, ExprKind};
use super::types::{Kind, Number, Type};
use crate::syntax::ast;
use crate::syntax::scopes::NameKind;

impl<'a> Sema<'a> {
    pub(super) fn declare_enum(&mut self, declaration: &ast::Enum<'a>) -> Type<'a> {
        let is_mention =
            declaration.enumerators.is_none() && declaration.underlying.is_none() && !declaration.is_scoped;
        if let Some(name) = declaration.name.filter(|_| is_mention) {
            return match self.lookup_one(name) {
                Entity::Type(ty) => ty,
                Entity::Error => Type::ERROR,
                _ => self.error("not-a-type", name.span, format!("`{}` is not an enum", name.last.name)).ty,
            };
        }
        let fixed = match declaration.underlying.map(|specifiers| self.base_type(specifiers).kind) {
            Some(Kind::Number(number)) if number.is_integer() => Some(number),
            Some(Kind::Error) => return Type::ERROR,
            Some(_) => {
                return self
                    .error("bad-type", declaration.span, "an enum must be based on an integer type")
                    .ty;
            }
            None => declaration.is_scoped.then_some(Number::Int),
        };
        let values = self.in_new_scope(|sema| sema.enumerator_values(declaration, fixed));
        let holds_all = |number: &Number| values.iter().all(|&value| number.holds(value));
        let smallest = [Number::Int, Number::UInt, Number::Long].into_iter().find(holds_all);
        let number = fixed.or(smallest).unwrap_or(Number::ULong);
        let is_signed = fixed.map_or(values.iter().any(|&value| value < 0), |base| base.scalar().is_signed());

        let id = self.enum_named(declaration, is_signed);
        let (ty, scope) = (Type::new(Kind::Enum(id, number)), self.enum_scopes[id]);
        self.declared.entry((self.context.scope, own_name(declaration))).or_default().push(Entity::Type(ty));
        if let Some(name) = declaration.name {
            self.bind(name.last.name, NameKind::Tag, Entity::Type(ty));
        }
        for ((name, _), value) in declaration.enumerators.unwrap_or_default().iter().zip(values) {
            let bits = number.scalar().loaded(value as u64);
            let entity = Entity::Constant(self.prvalue(ExprKind::Constant(bits), ty, name.span));
            self.bind_in(scope, name.text, NameKind::Value, entity);
            if !declaration.is_scoped {
                self.bind(name.text, NameKind::Value, entity);
            }
        }
        ty
    }

    /// A new enum, unless `enum class E : int;` has declared it already.
    fn enum_named(&mut self, declaration: &ast::Enum<'a>, is_signed: bool) -> EnumId {
        let (home, name) = (self.context.scope, own_name(declaration));
        let earlier = self.declared.get(&(home, name)).and_then(|all| all.last());
        if let Some(&Entity::Type(Type { kind: Kind::Enum(id, _), .. })) =
            earlier.filter(|_| !name.is_empty())
        {
            return id;
        }
        let prefix = self.scopes.table[home].prefix;
        let name = if name.is_empty() { "" } else { self.text(format!("{prefix}{name}")) };
        let scope = self.scopes.open(home);
        self.scopes.table[scope].prefix = self.text(format!("{name}::"));
        self.enum_scopes.push(scope);
        self.program.enums.push(Enum { name, is_scoped: declaration.is_scoped, is_signed })
    }

    /// Until the closing brace, each enumerator is a plain integer that the later ones can use.
    fn enumerator_values(&mut self, declaration: &ast::Enum<'a>, fixed: Option<Number>) -> Vec<i128> {
        let mut values: Vec<i128> = Vec::new();
        for (name, given) in declaration.enumerators.unwrap_or_default() {
            let given = given.and_then(|expr| {
                let value = self.expression(&expr);
                self.constant_integer(value, "an enumerator's value")
            });
            let value = given.unwrap_or_else(|| values.last().map_or(0, |last| last + 1));
            let fitting =
                [Number::Int, Number::UInt, Number::Long].into_iter().find(|number| number.holds(value));
            let number = fixed.or(fitting).unwrap_or(Number::ULong);
            if !number.holds(value) {
                self.error("bad-initializer", name.span, format!("{value} does not fit in `{number}`"));
            }
            let constant = self.integer(value, number, name.span);
            self.bind(name.text, NameKind::Value, Entity::Constant(constant));
            values.push(value);
        }
        values
    }
}

fn own_name<'a>(declaration: &ast::Enum<'a>) -> &'a str {
    declaration.name.map_or("", |name| name.last.name)
}
