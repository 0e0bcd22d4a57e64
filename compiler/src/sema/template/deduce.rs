//! Deducing template arguments and `auto`.
//!
//! The pattern is syntax and the argument is a type. To match `const T *` against `const float *`, peel the
//! `*` from both, then the `const`, and bind `T` to what is left. A part that has another shape deduces
//! nothing; whether the argument really fits is for overload resolution to say.

use super::args::{expansion_pattern, flatten};
use super::{Arg, Binding, Template, TemplateId, params};
use crate::sema::Sema;
use crate::sema::declaration::function_parts;
use crate::sema::declarator::qualifiers;
use crate::sema::tree::{Category, Expr, ExprKind, FunctionId};
use crate::sema::types::{Kind, Qualifiers, Type};
use crate::source::Span;
use crate::syntax::ast::{self, Argument, Declaration, Derived, Path, Specifier, Specifiers};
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
        // A pack that is given in part may be deduced further.
        let first_open =
            params.iter().position(|param| param.is_pack).map_or(first_open, |pack| pack.min(first_open));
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
            _ if self.params[index].is_pack => {}
            _ => self.conflict = Some((index, binding)),
        }
    }
}

impl<'a> Sema<'a> {
    /// The instance of a function template that a call would use. `None`, with the reason reported, if none.
    pub fn deduce_call(
        &mut self,
        template: TemplateId,
        given: &[Arg<'a>],
        args: &[Expr<'a>],
        span: Span,
    ) -> Option<FunctionId> {
        let (declarator, scope) = self.pattern_of(template)?;
        let Derived::Function(signature) = declarator.derived.last()? else { return None };
        let own = params(self.templates[template].item);
        let deduced =
            self.in_scope(scope, |sema| sema.deduce_from_call(own, given.len(), signature, args, span))?;
        self.apply(template, given, &deduced, span).function()
    }

    /// The instance of a `template <class T> operator T()` that gives a `to`.
    pub fn deduce_conversion(
        &mut self,
        template: TemplateId,
        to: Type<'a>,
        span: Span,
    ) -> Option<FunctionId> {
        let (declarator, scope) = self.pattern_of(template)?;
        let (target, mut deduction) =
            (declarator.converts_to?, Deduction::new(params(self.templates[template].item), 0));
        let derived = match target.declarator.derived {
            [inner @ .., Derived::Reference { .. }] | inner => inner,
        };
        self.in_scope(scope, |sema| sema.match_type(&mut deduction, target.specifiers, derived, to));
        self.apply(template, &[], &deduction.bound, span).function()
    }

    /// A function template's declarator, and a scope in which its parameters are unknown.
    fn pattern_of(&mut self, template: TemplateId) -> Option<(ast::Declarator<'a>, ScopeId)> {
        let Template { item, scope: home, pattern, .. } = self.templates[template];
        let scope = self.template_scope(home, params(item), &[]);
        let pattern = pattern.or_else(|| self.in_scope(scope, |sema| sema.parse_head(item)))?;
        self.templates[template].pattern = Some(pattern);
        Some((function_parts(pattern)?.1.declarator, scope))
    }

    /// What the arguments of a call make of the template parameters after the first `given`.
    pub fn deduce_from_call(
        &mut self,
        params: &'a [TemplateParam<'a>],
        given: usize,
        signature: &ast::Signature<'a>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Option<Vec<Option<Binding<'a>>>> {
        let mut deduction = Deduction::new(params, given);
        for (index, (param, arg)) in signature.params.iter().zip(args).enumerate() {
            if param.ty.declarator.is_pack {
                if index + 1 == signature.params.len() {
                    self.match_each(&mut deduction, &args[index..], |sema, deduction, arg| {
                        sema.match_argument(deduction, param.ty, arg)
                    });
                }
                break;
            }
            self.match_argument(&mut deduction, param.ty, arg);
        }
        let Some((index, second)) = deduction.conflict else { return Some(deduction.bound) };
        let name = params[index].name.map_or("", |name| name.text);
        let [first, second] = [deduction.bound[index]?, second]
            .map(|arg| self.spell_args(&[arg]))
            .map(|text| &text[1..text.len() - 1]);
        self.error(
            "template-arguments",
            span,
            format!("one argument makes `{name}` `{first}`, but another makes it `{second}`"),
        );
        None
    }

    fn match_argument(&mut self, deduction: &mut Deduction<'a>, param: &ast::TypeName<'a>, arg: Expr<'a>) {
        let (specifiers, derived) = (param.specifiers, param.declarator.derived);
        let is_plain = qualifiers(specifiers) == Qualifiers::NONE;
        let (derived, actual) = match (derived, arg.kind) {
            (_, ExprKind::List(items)) => return self.match_list(deduction, param, items),
            (_, ExprKind::Overloads(_)) => return,
            // `T &&` takes an lvalue by making `T` a reference.
            ([Derived::Reference { is_rvalue: true }], _) if is_plain && arg.category == Category::Lvalue => {
                (&[][..], self.reference_to(arg.ty, false))
            }
            ([inner @ .., Derived::Reference { .. }], _) => (inner, arg.ty),
            ([inner @ .., Derived::Array(_)], _) => (inner, self.decayed(arg.ty).pointee().unwrap_or(arg.ty)),
            ([.., Derived::Function(_)], _) => (derived, arg.ty.pointee().unwrap_or(arg.ty)),
            _ => (derived, self.decayed(arg.ty)),
        };
        self.match_type(deduction, specifiers, derived, actual);
    }

    /// A braced list deduces only for an `initializer_list<T>` or a reference to an array.
    fn match_list(&mut self, deduction: &mut Deduction<'a>, param: &ast::TypeName<'a>, items: &[Expr<'a>]) {
        let Some(element) = items.first().map(|first| self.decayed(first.ty)).filter(|ty| !ty.is_void())
        else {
            return;
        };
        if let [array @ .., Derived::Reference { .. }] = param.declarator.derived
            && !array.is_empty()
        {
            return self.match_type(
                deduction,
                param.specifiers,
                array,
                self.array_of(element, Some(items.len() as u64)),
            );
        }
        for specifier in param.specifiers.list {
            if let Specifier::Named(path) = specifier
                && let ("initializer_list", Some(pattern)) = (path.last.name, path.last.args)
            {
                self.match_arguments(deduction, pattern, &[Binding::Type(element)]);
            }
        }
    }

    /// Matches the pattern of a pack expansion against each of `actuals`, gathering the elements of its packs.
    fn match_each<T: Copy>(
        &mut self,
        deduction: &mut Deduction<'a>,
        actuals: &[T],
        mut match_one: impl FnMut(&mut Self, &mut Deduction<'a>, T),
    ) {
        let packs = (0..deduction.params.len()).filter(|&index| deduction.params[index].is_pack);
        let mut packs: Vec<_> =
            packs.map(|index| (index, deduction.bound[index].take(), Vec::new())).collect();
        for &actual in actuals {
            match_one(self, deduction, actual);
            packs.iter_mut().for_each(|(index, _, elements)| elements.extend(deduction.bound[*index].take()));
        }
        for (index, earlier, elements) in packs {
            deduction.bound[index] =
                earlier.or((!elements.is_empty()).then(|| Binding::Pack(self.slice(&elements))));
        }
    }

    /// Deduces the parameters of a partial specialisation, whose `pattern` is what follows its name.
    pub fn deduce_from_arguments(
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
        let args = flatten(args);
        for (index, (&tokens, &arg)) in pattern.iter().zip(&args).enumerate() {
            if let Some(each) = expansion_pattern(tokens) {
                return self.match_each(deduction, &args[index..], |sema, deduction, arg| {
                    sema.match_binding(deduction, each, arg)
                });
            }
            self.match_binding(deduction, tokens, arg);
        }
    }

    fn match_binding(&mut self, deduction: &mut Deduction<'a>, pattern: Tokens<'a>, arg: Binding<'a>) {
        match (self.parse(|grammar, site| grammar.argument(pattern, site)), arg) {
            (Some(Argument::Type(ty)), Binding::Type(actual)) => {
                self.match_type(deduction, ty.specifiers, ty.declarator.derived, actual)
            }
            (Some(Argument::Type(ty)), Binding::Template(_))
                if let [Specifier::Named(path)] = ty.specifiers.list =>
            {
                deduction.bind(path, arg)
            }
            (
                Some(Argument::Value(ast::Expr { kind: ast::ExprKind::Name(path), .. })),
                Binding::Value(..) | Binding::Address(..),
            ) => deduction.bind(path, arg),
            _ => {}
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
                (Derived::MemberPointer(path, _), Kind::MemberPointer(class, to)) => {
                    deduction.bind(path, Binding::Type(Type::of_class(class)));
                    *to
                }
                (Derived::Array(bound), Kind::Array(element, len)) => {
                    if let (Some(ast::Expr { kind: ast::ExprKind::Name(path), .. }), Some(len)) = (bound, len)
                    {
                        deduction.bind(path, Binding::Value(len.into(), Type::SIZE));
                    }
                    element.with(actual.cv)
                }
                (Derived::Function(pattern), Kind::Function(signature)) => {
                    self.match_parameters(deduction, pattern.params, signature.params);
                    signature.result
                }
                _ => return,
            };
        }
        for specifier in specifiers.list {
            let Specifier::Named(path) = specifier else { continue };
            let actual = Type { cv: actual.cv.without(qualifiers(specifiers)), ..actual };
            match path.last.args {
                None => deduction.bind(path, Binding::Type(actual)),
                Some(pattern) => _ = self.match_instance(deduction, path, pattern, actual),
            }
        }
    }

    fn match_parameters(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: &[ast::Parameter<'a>],
        actuals: &[Type<'a>],
    ) {
        for (index, param) in pattern.iter().enumerate().take(actuals.len()) {
            let match_one = |sema: &mut Self, deduction: &mut Deduction<'a>, actual| {
                sema.match_type(deduction, param.ty.specifiers, param.ty.declarator.derived, actual)
            };
            if param.ty.declarator.is_pack {
                return self.match_each(deduction, &actuals[index..], match_one);
            }
            match_one(self, deduction, actuals[index]);
        }
    }

    /// Matches `Name<pattern>`, where the name may be a parameter, an alias, or the template of one of the bases.
    fn match_instance(
        &mut self,
        deduction: &mut Deduction<'a>,
        path: &Path<'a>,
        pattern: &[Tokens<'a>],
        actual: Type<'a>,
    ) -> Option<()> {
        let instance = actual.class().and_then(|class| self.classes[class].instance);
        let args = match instance {
            Some(instance) if deduction.index_of(path).is_some() => {
                deduction.bind(path, Binding::Template(instance.template));
                instance.args.to_vec()
            }
            Some(instance) if self.templates[instance.template].name == path.last.name => {
                instance.args.to_vec()
            }
            _ => {
                let entity = *self.attempt(|sema| sema.find(path)).ok()?.last()?;
                self.arguments_as(self.template_of(entity)?, actual)?
            }
        };
        self.match_arguments(deduction, pattern, &args);
        Some(())
    }

    /// The arguments with which a class or alias template gives `actual` or a base of it, as far as they can be told.
    fn arguments_as(&mut self, template: TemplateId, actual: Type<'a>) -> Option<Vec<Binding<'a>>> {
        let Template { item, scope: home, .. } = self.templates[template];
        if !item.has("using") {
            let classes = self.with_bases(actual.class()?).into_iter();
            let mut instances = classes.filter_map(|class| self.classes[class].instance);
            return Some(instances.find(|instance| instance.template == template)?.args.to_vec());
        }
        let (scope, mut deduction) =
            (self.template_scope(home, params(item), &[]), Deduction::new(params(item), 0));
        self.detached(scope, item.head[0].span, |sema| {
            if let Ok(Some(Declaration::Alias(_, ty))) = sema.attempt(|sema| sema.parse_head(item)) {
                sema.match_type(&mut deduction, ty.specifiers, ty.declarator.derived, actual);
            }
        });
        Some(deduction.bound.into_iter().map_while(|binding| binding).collect())
    }

    /// Replaces the `auto` in `pattern` so that `value` can initialise it.
    pub fn deduce_auto(&mut self, pattern: Type<'a>, value: Expr<'a>) -> Type<'a> {
        let deduced = match pattern.kind {
            _ if value.is_error() => return Type::ERROR,
            Kind::Auto if let ExprKind::List([first, ..]) = value.kind => self.list_of(first),
            _ if matches!(value.kind, ExprKind::List(_) | ExprKind::Overloads(_)) => None,
            Kind::DecltypeAuto => Some(
                self.declared_type(value, matches!(value.kind, ExprKind::Variable(_) | ExprKind::Field(..))),
            ),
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
