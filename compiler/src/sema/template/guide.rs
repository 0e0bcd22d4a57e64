//! Deducing a class template's arguments from its initialiser, as in `Pair p(1, 2.0f);`.

use super::{Template, TemplateId, params};
use crate::sema::Sema;
use crate::sema::declaration::function_parts;
use crate::sema::expression::initialize::Initial;
use crate::sema::function::overload::{Call, Form};
use crate::sema::names::Entity;
use crate::sema::tree::{Expr, ExprKind};
use crate::sema::types::Type;
use crate::source::Span;
use crate::syntax::ast::{CONSTRUCTOR, Derived, GUIDE};
use crate::syntax::index::{Enclosing, Entry, Item, index};
use crate::syntax::scopes::ANYWHERE;

impl<'a> Sema<'a> {
    /// A copy keeps its type. Otherwise the deduction guides decide, or else the first constructor that fits.
    pub fn deduce_class(
        &mut self,
        template: TemplateId,
        initial: Option<Initial<'a>>,
        span: Span,
    ) -> Type<'a> {
        let args = match initial {
            Some(Initial::Copy(list) | Initial::Braces(list)) if let ExprKind::List(items) = list.kind => {
                items
            }
            Some(Initial::Copy(value) | Initial::Braces(value)) => self.slice(&[value]),
            Some(Initial::Direct(args)) => args,
            None => &[],
        };
        if args.iter().any(|arg| arg.is_error()) {
            return Type::ERROR;
        } else if let [only] = args
            && self.template_of(Entity::Type(only.ty)) == Some(template)
        {
            return only.ty.unqualified();
        }
        let Template { name, scope, .. } = self.templates[template];
        let guides = self.members(scope, &format!("{GUIDE}{name}"), ANYWHERE);
        if let Ok(guide) = self.resolve(&guides, Call::new(name, Form::Plain(None), args, span)) {
            return self.program.functions[guide].result;
        }
        let constructors = self.constructor_items(template).into_iter().map(Some).chain([None]);
        let mut outcomes = constructors.map(|constructor| {
            self.attempt(|sema| {
                let ty = sema.deduce_by_constructor(template, constructor, args, span)?;
                if let Some(initial) = initial {
                    sema.unevaluated(|sema| sema.initialize(ty, initial, span));
                }
                Some(ty)
            })
        });
        outcomes.find_map(|outcome| outcome.ok().flatten()).unwrap_or_else(|| {
            let message =
                format!("the arguments of `{name}` cannot be deduced here; write them between `<` and `>`");
            self.error("template-arguments", span, message).ty
        })
    }

    fn constructor_items(&self, template: TemplateId) -> Vec<&'a Item<'a>> {
        let Template { name, scope, .. } = self.templates[template];
        let body = self.items_named(scope, name).into_iter().find_map(|id| self.items[id].item.members);
        let entries = index(
            self.arena,
            body.unwrap_or_default(),
            Some(Enclosing { name, starts_public: true }),
            &mut Vec::new(),
        );
        let items = entries.into_iter().filter_map(Entry::item);
        items.filter(|item| item.function_name().is_some_and(|it| it.path.last.name == CONSTRUCTOR)).collect()
    }

    /// With no constructor, every parameter takes its default.
    fn deduce_by_constructor(
        &mut self,
        template: TemplateId,
        constructor: Option<&'a Item<'a>>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Option<Type<'a>> {
        let Template { item, scope: home, .. } = self.templates[template];
        let mut deduced = Vec::new();
        if let Some(constructor) = constructor {
            let scope = self.template_scope(home, &[params(item), params(constructor)].concat(), &[]);
            deduced = self.in_scope(scope, |sema| {
                let Derived::Function(signature) =
                    function_parts(sema.parse_head(constructor)?)?.1.declarator.derived.last()?
                else {
                    return None;
                };
                sema.deduce_from_call(params(item), 0, signature, args, span)
            })?;
        }
        self.apply(template, &[], &deduced, span).ty()
    }
}
