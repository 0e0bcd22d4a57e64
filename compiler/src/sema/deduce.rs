//! Deducing template arguments and `auto`.
//!
//! The pattern is syntax and the argument is a type. To match `const T *` against `const float *`, peel the
//! `*` from both, then the `const`, and bind `T` to what is left. A part that has another shape deduces
//! nothing; whether the argument really fits is for overload resolution to say.

use super::Sema;
use super::declaration::function_parts;
use super::declarator::qualifiers;
use super::names::Entity;
use super::template::{Arg, Binding, Instance, Template, TemplateId, params};
use super::tree::{Category, Expr, ExprKind, FunctionId};
use super::types::{Kind, Qualifiers, Type};
use crate::source::Span;
use crate::syntax::ast::{self, Argument, Derived, Path, Specifier, Specifiers};
use crate::syntax::index::TemplateParam;
use crate::syntax::scopes::ScopeId;
use crate::syntax::token::Tokens;

struct Deduction<'a> {
    params: &'a [TemplateParam<'a>],
    /// The parameters before this one were given explicitly.
    first_open: usize,
    bound: Vec<Option<Binding<'a>>>,
    /// A parameter that two arguments disagree about, and what the second makes of it.
    conflict: Option<(usize, Binding<'a>)>,
}

impl<'a> Deduction<'a> {
    fn new(params: &'a [TemplateParam<'a>], first_open: usize) -> Self {
        Self { params, first_open, bound: vec![None; params.len()], conflict: None }
    }

    fn index_of(&self, path: &Path) -> Option<usize> {
        let is_named = |param: &TemplateParam| param.name.is_some_and(|name| name.text == path.last.name);
        self.params
            .iter()
            .position(is_named)
            .filter(|&index| index >= self.first_open && !path.is_qualified())
    }

    fn bind(&mut self, path: &Path, binding: Binding<'a>) {
        let Some(index) = self.index_of(path) else { return };
        match (*self.bound[index].get_or_insert(binding), binding) {
            (Binding::Value(old, _), Binding::Value(new, _)) if old == new => {}
            (old, new) if old == new => {}
            _ => self.conflict = Some((index, binding)),
        }
    }
}

impl<'a> Sema<'a> {
    /// The instance of a function template that a call would use. `None`, with the reason reported, if none.
    pub(super) fn deduce_call(
        &mut self,
        template: TemplateId,
        given: &[Arg<'a>],
        args: &[Expr<'a>],
        span: Span,
    ) -> Option<FunctionId> {
        let Template { item, scope: home, pattern, .. } = self.templates[template];
        let scope = self.template_scope(home, params(item), &[]);
        let pattern = pattern.or_else(|| self.in_scope(scope, |sema| sema.parse_head(item)))?;
        self.templates[template].pattern = Some(pattern);
        let Derived::Function(signature) = function_parts(pattern)?.1.declarator.derived.last()? else {
            return None;
        };

        let mut deduction = Deduction::new(params(item), given.len());
        for (param, arg) in
            signature.params.iter().zip(args).filter(|(_, arg)| !matches!(arg.kind, ExprKind::List(_)))
        {
            let (specifiers, derived) = (param.ty.specifiers, param.ty.declarator.derived);
            let is_plain = qualifiers(specifiers) == Qualifiers::NONE;
            let (derived, actual) = match derived {
                // `T &&` takes an lvalue by making `T` a reference.
                [Derived::Reference { is_rvalue: true }] if is_plain && arg.category == Category::Lvalue => {
                    (&[][..], self.reference_to(arg.ty, false))
                }
                [inner @ .., Derived::Reference { .. }] => (inner, arg.ty),
                [inner @ .., Derived::Array(_)] => (inner, self.decayed(arg.ty).pointee().unwrap_or(arg.ty)),
                _ => (derived, self.decayed(arg.ty)),
            };
            self.in_scope(scope, |sema| sema.match_type(&mut deduction, specifiers, derived, actual));
        }
        if let Some((index, second)) = deduction.conflict {
            let name = deduction.params[index].name.map_or("", |name| name.text);
            let [first, second] =
                [deduction.bound[index]?, second].map(|arg| self.spell_args(&[arg]).trim_matches(['<', '>']));
            self.error(
                "template-arguments",
                span,
                format!("one argument makes `{name}` `{first}`, but another makes it `{second}`"),
            );
            return None;
        }
        let args = self.bind_parameters(params(item), home, given, &deduction.bound, span)?;
        if let Entity::Function(function) = self.instantiate(Instance { template, args }, span) {
            Some(function)
        } else {
            None
        }
    }

    /// Deduces the parameters of a partial specialisation, whose `pattern` is what follows its name.
    pub(super) fn deduce_from_arguments(
        &mut self,
        params: &'a [TemplateParam<'a>],
        home: ScopeId,
        pattern: &[Tokens<'a>],
        args: &[Binding<'a>],
    ) -> Option<Vec<Option<Binding<'a>>>> {
        let mut deduction = Deduction::new(params, 0);
        let scope = self.template_scope(home, params, &[]);
        self.in_scope(scope, |sema| sema.match_arguments(&mut deduction, pattern, args));
        deduction.conflict.is_none().then_some(deduction.bound)
    }

    fn match_arguments(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: &[Tokens<'a>],
        args: &[Binding<'a>],
    ) {
        for (&tokens, &arg) in pattern.iter().zip(args) {
            match (self.parse(|grammar, site| grammar.argument(tokens, site)), arg) {
                (Some(Argument::Type(ty)), Binding::Type(actual)) => {
                    self.match_type(deduction, ty.specifiers, ty.declarator.derived, actual);
                }
                (
                    Some(Argument::Value(ast::Expr { kind: ast::ExprKind::Name(path), .. })),
                    Binding::Value(..),
                ) => {
                    deduction.bind(path, arg);
                }
                _ => {}
            }
        }
    }

    fn match_type(
        &mut self,
        deduction: &mut Deduction<'a>,
        specifiers: Specifiers<'a>,
        derived: &[Derived<'a>],
        mut actual: Type<'a>,
    ) {
        for layer in derived.iter().rev() {
            actual = match (*layer, actual.kind) {
                (Derived::Pointer(_), Kind::Pointer(to))
                | (Derived::Reference { .. }, Kind::Reference { to, .. }) => *to,
                (Derived::Array(bound), Kind::Array(element, len)) => {
                    if let (Some(ast::Expr { kind: ast::ExprKind::Name(path), .. }), Some(len)) = (bound, len)
                    {
                        deduction.bind(path, Binding::Value(len.into(), Type::SIZE));
                    }
                    element.with(actual.cv)
                }
                _ => return,
            };
        }
        for specifier in specifiers.list {
            let Specifier::Named(path) = specifier else { continue };
            match (path.last.args, actual.class().and_then(|class| self.classes[class].instance)) {
                (None, _) => deduction.bind(
                    path,
                    Binding::Type(Type { cv: actual.cv.without(qualifiers(specifiers)), ..actual }),
                ),
                (Some(pattern), Some(instance))
                    if self.templates[instance.template].name == path.last.name =>
                {
                    self.match_arguments(deduction, pattern, instance.args);
                }
                _ => {}
            }
        }
    }

    /// Replaces the `auto` in `pattern` so that `value` can initialise it.
    pub(super) fn deduce_auto(&mut self, pattern: Type<'a>, value: Expr<'a>) -> Type<'a> {
        let deduced = match pattern.kind {
            _ if value.is_error() => return Type::ERROR,
            _ if matches!(value.kind, ExprKind::List(_)) => None,
            Kind::Reference { to, is_rvalue } => {
                let is_forwarded = *to == Type::new(Kind::Auto) && value.category == Category::Lvalue;
                self.fill_auto(*to, value.ty).map(|to| self.reference_to(to, is_rvalue && !is_forwarded))
            }
            _ => self.fill_auto(pattern, self.decayed(value.ty)),
        };
        deduced.unwrap_or_else(|| {
            let message =
                format!("`{}` cannot be deduced from {}", self.spell(pattern), self.describe(value));
            self.error("type-mismatch", value.span, message).ty
        })
    }

    fn fill_auto(&self, pattern: Type<'a>, actual: Type<'a>) -> Option<Type<'a>> {
        match pattern.kind {
            Kind::Auto => Some(actual.with(pattern.cv)),
            Kind::Pointer(to) => Some(
                self.pointer_to(self.fill_auto(*to, actual.pointee()?)?).with(pattern.cv.union(actual.cv)),
            ),
            _ => None,
        }
    }
}
