//! Templates.
//!
//! A template stays a range of tokens. To instantiate it we open a scope in which its parameters *are* the
//! arguments, and check the declaration there as ordinary code. So no type ever depends on a parameter, and
//! nothing is ever substituted.

pub mod args;
mod deduce;
mod guide;
mod instances;
pub mod pack;

use rustc_hash::FxHashMap;

use super::Sema;
use super::declaration::{function_parts, item_span};
use super::function::same_params;
use super::names::{Entity, ItemId};
use super::tree::{ClassId, Expr, FunctionId, VariableId};
use super::types::Type;
use crate::diagnostic::Diagnostic;
use crate::entity;
use crate::source::Span;
use crate::syntax::ast::{Declaration, Segment, Specifier};
use crate::syntax::index::{Item, TemplateParam};
use crate::syntax::scopes::{ANYWHERE, NameKind, ScopeId, Scopes};
use crate::syntax::token::Tokens;

entity!(pub struct TemplateId = "template");

/// Instances may need further instances without end. This is where we conclude that they do.
const MAX_INSTANCES: usize = 2000;

pub struct Template<'a> {
    pub name: &'a str,
    pub item: &'a Item<'a>,
    pub scope: ScopeId,
    pub is_function: bool,
    /// A function template's declaration, parsed with its parameters unknown, to deduce them from.
    pub pattern: Option<&'a Declaration<'a>>,
    instances: FxHashMap<&'a [Binding<'a>], Entity<'a>>,
}

/// A template argument as it is written.
#[derive(Clone, Copy, Debug)]
pub enum Arg<'a> {
    Type(Type<'a>),
    Value(Expr<'a>),
    Template(TemplateId),
}

/// What a template parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binding<'a> {
    Type(Type<'a>),
    Value(i128, Type<'a>),
    /// A pointer or a reference to a variable, or to a function by its descriptor.
    Address(VariableId, Type<'a>),
    Template(TemplateId),
    Pack(&'a [Binding<'a>]),
}

#[derive(Clone, Copy, Debug)]
pub struct Instance<'a> {
    pub template: TemplateId,
    pub args: &'a [Binding<'a>],
}

pub fn params<'a>(item: &Item<'a>) -> &'a [TemplateParam<'a>] {
    item.template.unwrap_or_default()
}

/// The arguments after the name, if the item is a specialisation of a class or variable.
fn specialized_args<'a>(item: &Item<'a>) -> Option<&'a [Tokens<'a>]> {
    item.names.first()?.path.last.args
}

impl<'a> Sema<'a> {
    pub fn declare_template(&mut self, id: ItemId) {
        let (item, scope) = (self.items[id].item, self.items[id].scope);
        let Some(declared) = item.names.first() else { return };
        let (name, is_function) = (declared.path.last.name, declared.kind == NameKind::Function);
        // All the declarations of a class template, and any specialisation, stand for the first declaration.
        let is_first = if is_function {
            !params(item).is_empty()
        } else {
            self.items_named(scope, name).first() == Some(&id)
        };
        let entity = if is_first {
            let template =
                Template { name, item, scope, is_function, pattern: None, instances: FxHashMap::default() };
            Entity::Template(self.templates.push(template))
        } else {
            let earlier = self.members(scope, name, item.head[0].position);
            earlier.into_iter().find(|entity| matches!(entity, Entity::Template(_))).unwrap_or(Entity::Error)
        };
        self.bind(name, declared.kind, entity);
    }

    /// Applies the `<...>` of a name to a class, alias or variable template. Anything else stays as it is.
    pub fn specialize(&mut self, entity: Entity<'a>, name: &Segment<'a>) -> Entity<'a> {
        let Some(written) = name.args else { return entity };
        let Some(template) = self.template_of(entity) else {
            if entity.is_callable() || matches!(entity, Entity::Error) {
                return entity;
            }
            self.error("template-arguments", name.span, format!("`{}` is not a template", name.name));
            return Entity::Error;
        };
        let given = self.arguments(written);
        self.apply(template, &given, &[], name.span)
    }

    /// What a template gives for the arguments that are `given` and those that are `deduced`.
    pub fn apply(
        &mut self,
        template: TemplateId,
        given: &[Arg<'a>],
        deduced: &[Option<Binding<'a>>],
        span: Span,
    ) -> Entity<'a> {
        let Template { item, scope, .. } = self.templates[template];
        match self.bind_parameters(params(item), scope, given, deduced, span) {
            Some(args) => self.instantiate(Instance { template, args }, span),
            None => Entity::Error,
        }
    }

    /// `std::name<ty>`
    pub fn std_instance(&mut self, name: &str, ty: Type<'a>, span: Span) -> Option<Type<'a>> {
        let Entity::Namespace(std) = self.members(Scopes::GLOBAL, "std", ANYWHERE).pop()? else {
            return None;
        };
        let Entity::Template(template) = self.members(std, name, ANYWHERE).pop()? else { return None };
        self.apply(template, &[Arg::Type(ty)], &[], span).ty()
    }

    /// Inside `Vec<T>`, `Vec` is the class, but `Vec<int>` still means the template.
    pub fn template_of(&self, entity: Entity<'a>) -> Option<TemplateId> {
        match entity {
            Entity::Template(template) => (!self.templates[template].is_function).then_some(template),
            Entity::Type(ty) => Some(self.classes[ty.class()?].instance?.template),
            _ => None,
        }
    }

    /// The class, type, variable or function that a template gives for some arguments.
    pub fn instantiate(&mut self, instance: Instance<'a>, span: Span) -> Entity<'a> {
        let Template { name, item, scope: home, is_function, ref instances, .. } =
            self.templates[instance.template];
        if let Some(&entity) = instances.get(instance.args) {
            return entity;
        }
        let spelling = self.spell_args(instance.args);
        if !self.spend((item.head.len() + spelling.len() / 4) as u64, span) {
            return Entity::Error;
        } else if instances.len() >= MAX_INSTANCES || spelling.len() > 4 * MAX_INSTANCES {
            let message = format!("the template `{name}` needs ever more instances of itself");
            self.diagnostics.push(Diagnostic::error("too-deep", span, message));
            return Entity::Error;
        }
        let entity = if item.names[0].kind == NameKind::Tag {
            let scope = self.template_scope(home, &[], &[]);
            let class = self.add_class(name, scope, item_span(item));
            self.name_class(class, &format!("{name}{spelling}"));
            self.classes[class].instance = Some(instance);
            Entity::Type(Type::of_class(class))
        } else {
            let (item, scope) = if is_function {
                (item, self.template_scope(home, params(item), instance.args))
            } else {
                self.choose_specialization(instance, span)
            };
            let declared =
                self.detached(scope, span, |sema| sema.attempt(|sema| sema.declare_instance(item, instance)));
            match declared {
                Some(Ok(entity)) => entity,
                // Whoever asked decides whether this is an error or just rules out an overload.
                Some(Err(error)) => {
                    self.report(*error);
                    return Entity::Error;
                }
                None => Entity::Error,
            }
        };
        self.templates[instance.template].instances.insert(instance.args, entity);
        entity
    }

    fn declare_instance(&mut self, item: &'a Item<'a>, instance: Instance<'a>) -> Entity<'a> {
        let Some(declaration) = self.parse_head(item) else { return Entity::Error };
        if let Some((specifiers, declarator)) = function_parts(declaration) {
            return self
                .declare_function(specifiers, declarator, Some(item), Some(instance))
                .map_or(Entity::Error, Entity::Function);
        }
        self.declaration(declaration, Some(item), &mut Vec::new());
        let name = self.templates[instance.template].name;
        self.members(self.context.scope, name, ANYWHERE).pop().unwrap_or(Entity::Error)
    }

    /// A template's declarations and specialisations.
    fn items_for(&self, home: ScopeId, name: &str) -> Vec<&'a Item<'a>> {
        self.items_named(home, name).into_iter().map(|id| self.items[id].item).collect()
    }

    /// Finds the body of a class template's instance, and makes its scope see the right parameters.
    pub fn define_instance(&mut self, class: ClassId, instance: Instance<'a>) {
        let span = self.program.classes[class].span;
        self.detached(self.templates[instance.template].scope, span, |sema| {
            let (item, scope) = sema.choose_specialization(instance, span);
            let Some(Declaration::Simple(specifiers, _)) = sema.in_scope(scope, |sema| sema.parse_head(item))
            else {
                return;
            };
            sema.scopes.table[sema.classes[class].scope].parent = Some(scope);
            sema.classes[class].definition = specifiers.list.iter().find_map(|specifier| match specifier {
                Specifier::Class(syntax) if syntax.body.is_some() => Some(*syntax),
                _ => None,
            });
        });
    }

    /// The most specialised declaration that fits the arguments, and the scope that binds its parameters.
    fn choose_specialization(&mut self, instance: Instance<'a>, span: Span) -> (&'a Item<'a>, ScopeId) {
        let Template { name, item: first, scope: home, .. } = self.templates[instance.template];
        let items = self.items_for(home, name);
        let mut best: Option<(&Item, &[Binding])> = None;
        for &item in &items {
            let Some(pattern) = specialized_args(item) else { continue };
            let fit =
                self.attempt(|sema| sema.match_specialization(item, pattern, instance, span)).ok().flatten();
            if let Some(args) =
                fit.filter(|args| best.is_none_or(|(_, best)| self.weight(args) < self.weight(best)))
            {
                best = Some((item, args));
            }
        }
        let primary =
            items.into_iter().find(|item| item.members.is_some() && specialized_args(item).is_none());
        let (item, args) = best.unwrap_or((primary.unwrap_or(first), instance.args));
        (item, self.template_scope(home, params(item), args))
    }

    fn match_specialization(
        &mut self,
        item: &Item<'a>,
        pattern: &[Tokens<'a>],
        instance: Instance<'a>,
        span: Span,
    ) -> Option<&'a [Binding<'a>]> {
        let Template { item: primary, scope: home, .. } = self.templates[instance.template];
        let deduced = self.deduce_from_arguments(params(item), home, pattern, instance.args)?;
        let own = self.bind_parameters(params(item), home, &[], &deduced, span)?;
        // Deduction skips what it cannot see into, so confirm that the pattern now spells the arguments.
        let scope = self.template_scope(home, params(item), own);
        let spelt = self.in_scope(scope, |sema| sema.arguments(pattern));
        (self.bind_parameters(params(primary), home, &spelt, &[], span)? == instance.args).then_some(own)
    }

    /// Gives a function template's instance the body of an explicit specialisation or a later definition.
    pub fn define_function_instance(&mut self, id: FunctionId, instance: Instance<'a>) {
        let Template { name, scope: home, .. } = self.templates[instance.template];
        for item in self.items_for(home, name) {
            let (Some(own), Some(declared)) = (item.template, item.function_name()) else { continue };
            let is_definition = self.functions[id].source.is_none() && own.len() == instance.args.len();
            let scope = self.template_scope(home, own, instance.args);
            let written = declared.path.last.args.unwrap_or_default();
            if (own.is_empty() || is_definition) && self.starts_with_args(instance, written) {
                self.adopt_body(id, item, scope);
            }
        }
    }

    /// `template <class T> T geo::twice(T x) { ... }`, outside its namespace.
    pub fn define_qualified_instance(&mut self, id: FunctionId, item: ItemId) {
        let (Some(instance), item) = (self.functions[id].instance, self.items[item].item) else { return };
        if params(item).len() == instance.args.len() {
            let scope =
                self.template_scope(self.templates[instance.template].scope, params(item), instance.args);
            self.adopt_body(id, item, scope);
        }
    }

    fn starts_with_args(&mut self, instance: Instance<'a>, written: &[Tokens<'a>]) -> bool {
        let Template { item, scope, .. } = self.templates[instance.template];
        let known: Vec<_> = instance.args.iter().copied().map(Some).collect();
        let bound = self.attempt(|sema| {
            let given = sema.arguments(written);
            sema.bind_parameters(params(item), scope, &given, &known, item_span(item))
        });
        bound.ok().flatten() == Some(instance.args)
    }

    /// `template <class T> void Vec<T>::clear() { ... }`, whose parameters may be named differently.
    pub fn define_member_of_instance(&mut self, id: FunctionId, class: ClassId, item: ItemId) {
        let outer =
            self.scopes.chain(self.classes[class].scope).filter_map(|scope| self.class_of_scope.get(&scope));
        let mut instances: Vec<_> = outer.map(|&class| self.classes[class].instance).collect();
        instances.reverse();
        instances.push(self.functions[id].instance);
        let args: Vec<Binding> =
            instances.iter().flatten().flat_map(|instance| instance.args).copied().collect();
        let item = self.items[item].item;
        if params(item).is_empty() {
            // `template <> void Vec<int>::clear()` is for one instance only.
            let name = item.function_name().map(|declared| declared.path);
            let scope = self.classes[class].scope;
            let is_ours = name.is_some_and(|name| {
                let written = name.last.args.unwrap_or_default();
                self.attempt(|sema| sema.qualifier_scope(&name)).is_ok_and(|found| found == Ok(Some(scope)))
                    && self.functions[id]
                        .instance
                        .is_none_or(|instance| self.starts_with_args(instance, written))
            });
            if is_ours {
                self.adopt_body(id, item, scope);
            }
        } else if params(item).len() == args.len() && self.functions[id].source.is_none() {
            let scope = self.template_scope(self.classes[class].scope, params(item), &args);
            self.adopt_body(id, item, scope);
        }
    }

    /// Takes the body of `item` for the function, if read in `scope` it has the same signature.
    fn adopt_body(&mut self, id: FunctionId, item: &'a Item<'a>, scope: ScopeId) {
        let (Some(body), Some((home, name))) = (item.body, self.functions[id].home) else { return };
        let read = |sema: &mut Self| {
            let (specifiers, declarator) = function_parts(sema.parse_head(item)?)?;
            sema.signature(name, home, specifiers, declarator)
        };
        let known = self.program.functions[id];
        if let Ok(Some((function, info))) = self.in_scope(scope, |sema| sema.attempt(read))
            && same_params(function.params, known.params)
            && (function.result, function.object) == (known.result, known.object)
        {
            self.program.functions[id].params = function.params;
            self.functions[id].source = Some((body, scope));
            self.functions[id].packs = info.packs;
        }
    }
}
