//! Template arguments: reading them, and binding a template's parameters to them.

use super::{Arg, Binding};
use crate::ir::Scalar;
use crate::sema::Sema;
use crate::sema::constant::{little_endian, variable_at};
use crate::sema::expression::convert::is_null;
use crate::sema::names::Entity;
use crate::sema::tree::{Expr, ExprKind, Node};
use crate::sema::types::{Kind, Type};
use crate::source::Span;
use crate::syntax::ast::{self, Argument, Specifier};
use crate::syntax::demangled;
use crate::syntax::index::{ParamKind, TemplateParam};
use crate::syntax::scopes::{NameKind, ScopeId};
use crate::syntax::token::{Tokens, span_of};

/// The arguments as they are written, with each pack spread out.
pub fn flatten<'a>(args: &[Binding<'a>]) -> Vec<Binding<'a>> {
    args.iter()
        .flat_map(|arg| if let Binding::Pack(elements) = arg { *elements } else { std::slice::from_ref(arg) })
        .copied()
        .collect()
}

/// The `pattern` of `pattern...`.
pub fn expansion_pattern<'a>(tokens: Tokens<'a>) -> Option<Tokens<'a>> {
    tokens
        .split_last()
        .filter(|(last, pattern)| last.text == "..." && !pattern.is_empty())
        .map(|(_, pattern)| pattern)
}

impl Arg<'_> {
    pub fn is_error(&self) -> bool {
        matches!(self, Arg::Type(ty) | Arg::Value(Node { ty, .. }) if ty.is_error())
    }
}

impl<'a> Sema<'a> {
    pub fn arguments(&mut self, written: &[Tokens<'a>]) -> Vec<Arg<'a>> {
        let mut args = Vec::new();
        for &tokens in written {
            match expansion_pattern(tokens) {
                Some(pattern) => args.extend(self.expand(span_of(tokens), |sema| sema.argument(pattern))),
                None => args.push(self.argument(tokens)),
            }
        }
        args
    }

    /// Parses and checks something that may be a type, a value or a template.
    pub fn argument(&mut self, tokens: Tokens<'a>) -> Arg<'a> {
        if !self.spend(tokens.len() as u64, span_of(tokens)) {
            return Arg::Type(Type::ERROR);
        }
        if let Some(function) = demangled::function_argument(self.arena, tokens) {
            return Arg::Value(self.name(&function));
        }
        match self.parse(|grammar, site| grammar.argument(tokens, site)) {
            Some(argument) => self.type_or_value(argument),
            None => Arg::Type(Type::ERROR),
        }
    }

    pub fn type_argument(&mut self, tokens: Tokens<'a>) -> Type<'a> {
        self.parse(|grammar, site| grammar.type_name(tokens, site))
            .map_or(Type::ERROR, |ty| self.type_name(ty))
    }

    /// The parser may have misjudged a lone name such as `A::b`, so look it up.
    pub fn type_or_value(&mut self, argument: Argument<'a>) -> Arg<'a> {
        let lone_name = match argument {
            Argument::Value(ast::Expr { kind: ast::ExprKind::Name(path), .. })
            | Argument::Value(ast::Expr {
                kind: ast::ExprKind::Parenthesized(ast::Expr { kind: ast::ExprKind::Name(path), .. }),
                ..
            }) => Some(*path),
            Argument::Type(ty)
                if let ([Specifier::Named(path)], []) = (ty.specifiers.list, ty.declarator.derived) =>
            {
                Some(*path)
            }
            _ => None,
        };
        match (lone_name, argument) {
            (Some(path), _) => match self.lookup_one(path) {
                Entity::Type(ty) => Arg::Type(ty),
                Entity::Template(id) if !self.templates[id].is_function => Arg::Template(id),
                entity => Arg::Value(self.use_entity(entity, path)),
            },
            (None, Argument::Type(ty)) => Arg::Type(self.type_name(ty)),
            (None, Argument::Value(expr)) => Arg::Value(self.expression(expr)),
        }
    }

    /// Gives each parameter its argument: the one `given`, else the one `deduced`, else its default.
    pub fn bind_parameters(
        &mut self,
        params: &[TemplateParam<'a>],
        home: ScopeId,
        mut given: &[Arg<'a>],
        deduced: &[Option<Binding<'a>>],
        span: Span,
    ) -> Option<&'a [Binding<'a>]> {
        if given.len() > params.len() && !params.iter().any(|param| param.is_pack) {
            self.error(
                "template-arguments",
                span,
                format!("this template takes at most {} arguments", params.len()),
            );
            return None;
        }
        let scope = self.template_scope(home, &[], &[]);
        let mut args = Vec::new();
        for (index, param) in params.iter().enumerate() {
            let mut own: Vec<Arg> =
                given.split_off(..if param.is_pack { given.len() } else { given.len().min(1) })?.to_vec();
            let deduced = flatten(deduced.get(index).copied().flatten().as_slice());
            own.extend(deduced.into_iter().skip(own.len()).map(|binding| self.argument_for(binding, span)));
            if own.is_empty() && !param.is_pack {
                own.push(self.default_for(param, scope, span));
            }
            let bound: Vec<Binding> = own
                .into_iter()
                .map(|arg| self.check_argument(param, scope, arg, span))
                .collect::<Option<_>>()?;
            let binding = if param.is_pack { Binding::Pack(self.slice(&bound)) } else { bound[0] };
            self.bind_parameter(scope, param, binding);
            args.push(binding);
        }
        Some(self.slice(&args))
    }

    fn default_for(&mut self, param: &TemplateParam<'a>, scope: ScopeId, span: Span) -> Arg<'a> {
        if let Some(default) = param.default {
            return self.in_scope(scope, |sema| sema.argument(default));
        }
        let message =
            format!("the template argument for {} is missing; write it between `<` and `>`", describe(param));
        Arg::Value(self.error("template-arguments", span, message))
    }

    fn check_argument(
        &mut self,
        param: &TemplateParam<'a>,
        scope: ScopeId,
        arg: Arg<'a>,
        span: Span,
    ) -> Option<Binding<'a>> {
        match (param.kind, arg) {
            _ if arg.is_error() => None,
            (ParamKind::Type, Arg::Type(ty)) => Some(Binding::Type(ty)),
            (ParamKind::Value, Arg::Value(value)) => self.value_argument(param, scope, value),
            (ParamKind::Template, Arg::Template(id)) => Some(Binding::Template(id)),
            (ParamKind::Template, Arg::Type(ty)) if let Some(id) = self.template_of(Entity::Type(ty)) => {
                Some(Binding::Template(id))
            }
            (wanted, _) => {
                self.error(
                    "template-arguments",
                    span,
                    format!("the template argument for {} must be a {wanted}", describe(param)),
                );
                None
            }
        }
    }

    fn value_argument(
        &mut self,
        param: &TemplateParam<'a>,
        scope: ScopeId,
        value: Expr<'a>,
    ) -> Option<Binding<'a>> {
        let ty = self.in_scope(scope, |sema| {
            let syntax = sema.parse(|grammar, site| grammar.type_name(param.tokens, site))?;
            let ty = sema.placeholder_or_type(syntax);
            Some(if ty.has_auto() { sema.deduce_auto(ty, value) } else { sema.decayed(ty) }.unqualified())
        })?;
        if ty.scalar() != Some(Scalar::Ptr) {
            let value = self.convert(value, ty);
            return Some(Binding::Value(self.constant_integer(value, "a template argument")?, ty));
        } else if is_null(value) {
            // `enable_if_t<...> * = nullptr` only needs the parameter's type to exist.
            return Some(Binding::Value(0, ty));
        }
        let value = self.convert(value, ty);
        let bytes = self.constant_bytes(value, "a template argument")?;
        let number = i128::from(little_endian(bytes));
        match variable_at(bytes) {
            Some(id) => Some(Binding::Address(id, ty)),
            None if number == 0 || matches!(ty.kind, Kind::MemberPointer(..)) => {
                Some(Binding::Value(number, ty))
            }
            None => {
                self.error(
                    "template-arguments",
                    value.span,
                    "a template argument must point to a whole variable or a function",
                );
                None
            }
        }
    }

    fn argument_for(&self, binding: Binding<'a>, span: Span) -> Arg<'a> {
        match binding {
            Binding::Type(ty) => Arg::Type(ty),
            Binding::Template(id) => Arg::Template(id),
            Binding::Value(value, ty) => {
                let bits = ty.scalar().map_or(0, |scalar| scalar.loaded(value as u64));
                Arg::Value(self.prvalue(ExprKind::Constant(bits), ty, span))
            }
            Binding::Address(id, ty) => {
                let place = self.variable_place(id, span);
                Arg::Value(if ty.referent().is_some() {
                    place
                } else {
                    self.prvalue(ExprKind::AddressOf(place), ty, span)
                })
            }
            Binding::Pack(_) => Arg::Type(Type::ERROR),
        }
    }

    fn entity_for(&self, binding: Binding<'a>, span: Span) -> Entity<'a> {
        if let Binding::Pack(elements) = binding {
            let entities: Vec<Entity> =
                elements.iter().map(|&element| self.entity_for(element, span)).collect();
            return Entity::Pack(self.slice(&entities));
        }
        match self.argument_for(binding, span) {
            Arg::Type(ty) => Entity::Type(ty),
            Arg::Value(value) => Entity::Constant(value),
            Arg::Template(id) => Entity::Template(id),
        }
    }

    fn bind_parameter(&mut self, scope: ScopeId, param: &TemplateParam<'a>, binding: Binding<'a>) {
        let Some(name) = param.name else { return };
        let kind = match param.kind {
            ParamKind::Type => NameKind::Alias,
            ParamKind::Value => NameKind::Value,
            ParamKind::Template => NameKind::TypeTemplate,
        };
        self.bind_in(scope, name.text, kind, self.entity_for(binding, name.span));
    }

    /// A scope inside `home` in which the parameters are the arguments. One with no argument is known only
    /// as a type, a value or a template, which is enough for parsing.
    pub fn template_scope(
        &mut self,
        home: ScopeId,
        params: &[TemplateParam<'a>],
        args: &[Binding<'a>],
    ) -> ScopeId {
        let scope = self.scopes.open(home);
        self.scopes.table[scope].in_template = true;
        for (index, param) in params.iter().enumerate() {
            self.bind_parameter(scope, param, args.get(index).copied().unwrap_or(Binding::Type(Type::ERROR)));
        }
        scope
    }

    /// How much of the arguments a pattern left to its parameters. `T *` leaves less than `T` does, and the
    /// pattern that leaves least is the most specialised. A pack leaves more than single parameters would.
    pub fn weight(&self, args: &[Binding<'a>]) -> usize {
        let of_layer = |ty: Type<'a>| {
            let inner = match ty.kind {
                Kind::Class(class) => {
                    self.classes[class].instance.map_or(0, |instance| 2 + 2 * self.weight(instance.args))
                }
                Kind::Function(signature) => {
                    let parts: Vec<_> = signature
                        .params
                        .iter()
                        .chain([&signature.result])
                        .map(|&ty| Binding::Type(ty))
                        .collect();
                    2 + 2 * self.weight(&parts)
                }
                Kind::MemberPointer(class, &to) => {
                    self.weight(&[Type::of_class(class), to].map(Binding::Type))
                }
                Kind::Array(..) => 1,
                _ => 0,
            };
            inner.saturating_add(1 + usize::from(ty.cv.count())).min(1 << 48)
        };
        let of_arg = |arg: &Binding<'a>| match arg {
            Binding::Type(ty) => ty.layers().map(of_layer).sum(),
            Binding::Pack(elements) => 1 + elements.len() + self.weight(elements),
            _ => 1,
        };
        args.iter().map(of_arg).sum()
    }

    pub fn spell_args(&self, args: &[Binding<'a>]) -> &'a str {
        let spell = |arg: Binding<'a>| match arg {
            Binding::Type(ty) => self.spell(ty),
            Binding::Value(value, Type::BOOL) => (value != 0).to_string(),
            Binding::Value(value, _) => value.to_string(),
            Binding::Address(id, _) => self.program.variables[id].name.to_owned(),
            Binding::Template(id) => self.templates[id].name.to_owned(),
            Binding::Pack(_) => unreachable!("packs do not nest"),
        };
        self.text(format!("<{}>", flatten(args).into_iter().map(spell).collect::<Vec<_>>().join(", ")))
    }
}

fn describe(param: &TemplateParam) -> String {
    param.name.map_or("a parameter".to_owned(), |name| format!("`{}`", name.text))
}
