//! What other source files may use of this one.

use super::FunctionInfo;
use crate::sema::Sema;
use crate::sema::declaration::function_parts;
use crate::sema::names::{Entity, ItemId, Lazy};
use crate::sema::template::{Arg, Binding};
use crate::sema::tree::{ClassId, FunctionId, Storage, VariableId, Visibility};
use crate::sema::types::{Kind, Type};
use crate::source::Span;
use crate::syntax::ast::{Path, Specifiers};
use crate::syntax::index::Item;
use crate::syntax::scopes::ScopeId;

impl<'a> Sema<'a> {
    pub fn function_visibility(
        &self,
        specifiers: Specifiers<'a>,
        name: &Path<'a>,
        info: &FunctionInfo<'a>,
    ) -> Visibility {
        let class = info.home.and_then(|(home, _)| self.class_of_scope.get(&home).copied());
        let is_in_class = info.source.is_some() && !name.is_qualified() && self.enclosing_class().is_some();
        if class.map_or(specifiers.has("static"), |class| self.is_internal_class(class))
            || self.is_in_unnamed_namespace(name.last.position)
            || info.instance.is_some_and(|instance| self.has_internal(instance.args))
        {
            Visibility::Internal
        } else if is_in_class || specifiers.has("constexpr") || self.is_inline(specifiers, name) {
            Visibility::Inline
        } else {
            Visibility::External
        }
    }

    pub fn variable_visibility(
        &self,
        specifiers: Specifiers<'a>,
        name: &Path<'a>,
        id: VariableId,
    ) -> Visibility {
        let variable = self.program.variables[id];
        let is_constant = variable.ty.cv.is_const && !specifiers.has("extern");
        if !matches!(variable.storage, Storage::Device | Storage::Managed | Storage::Constant)
            || variable.owner.is_some()
            || specifiers.has("static")
            || is_constant
            || self.is_in_unnamed_namespace(name.last.position)
            || self.scopes.table[self.context.scope].in_template
        {
            Visibility::Internal
        } else if self.is_inline(specifiers, name) {
            Visibility::Inline
        } else {
            Visibility::External
        }
    }

    fn is_inline(&self, specifiers: Specifiers<'a>, name: &Path<'a>) -> bool {
        specifiers.has("inline")
            || specifiers.has("__forceinline__")
            || self.is_builtin(name.span)
            || self.scopes.table[self.context.scope].in_template
    }

    fn is_in_unnamed_namespace(&self, position: u32) -> bool {
        self.unnamed_namespaces.iter().any(|range| range.contains(&position))
    }

    /// Might another source file have a different class by the same name?
    fn is_internal_class(&self, class: ClassId) -> bool {
        let info = &self.classes[class];
        let outer = self.scopes.chain(info.scope).skip(1).find_map(|scope| self.class_of_scope.get(&scope));
        info.is_local
            || self.program.classes[class].name.is_empty()
            || info.definition.is_some_and(|syntax| self.is_in_unnamed_namespace(syntax.keyword.position))
            || info.instance.is_some_and(|instance| self.has_internal(instance.args))
            || outer.is_some_and(|&outer| self.is_internal_class(outer))
    }

    fn has_internal(&self, args: &[Binding<'a>]) -> bool {
        args.iter().any(|arg| match *arg {
            Binding::Type(ty) => {
                ty.layers().filter_map(Type::class).any(|class| self.is_internal_class(class))
            }
            Binding::Pack(elements) => self.has_internal(elements),
            Binding::Address(id, _) => self.program.variables[id].visibility == Visibility::Internal,
            Binding::Value(..) | Binding::Template(_) => false,
        })
    }

    /// Checks the functions that only another file may turn out to need.
    ///
    /// A `__host__ __device__` function may be meant for the host alone, so one that is wrong is just left out.
    pub fn check_exports(&mut self) {
        let reported = self.diagnostics.len();
        self.is_speculating = true;
        for id in self.items.keys() {
            self.offer(id);
        }
        let mut instances = Vec::new();
        for (item, scope) in self.instantiations.clone() {
            self.detached(scope, Span::NOWHERE, |sema| sema.explicit_instances(item, &mut instances));
        }
        instances.iter().for_each(|&id| self.require_body(id, Span::NOWHERE));
        self.check_queue();
        self.diagnostics.truncate(reported);
        let exports = self.program.functions.iter().filter(|(id, function)| {
            function.body.is_some() && (function.visibility == Visibility::External || instances.contains(id))
        });
        self.program.exports = exports.map(|(id, _)| id).collect();
    }

    fn offer(&mut self, id: ItemId) {
        let Lazy { item, scope, .. } = self.items[id];
        let is_private =
            ["static", "inline", "__forceinline__", "constexpr"].iter().any(|word| item.has(word));
        let is_candidate = item.body.is_some() && item.has("__device__") && item.template.is_none();
        if is_candidate
            && !is_private
            && self.scopes.table[scope].is_namespace
            && !self.is_builtin(item.head[0].span)
        {
            self.resolve_item(id);
            for (_, _, entity) in self.items[id].entities.clone() {
                if let Entity::Function(function) = entity {
                    self.require_body(function, Span::NOWHERE);
                }
            }
        }
    }

    /// The functions that `template class Vec<int>;` or `template __device__ int twice(int);` asks for.
    fn explicit_instances(&mut self, item: &'a Item<'a>, out: &mut Vec<FunctionId>) -> Option<()> {
        let Some(declared) = item.function_name() else {
            let Arg::Type(Type { kind: Kind::Class(class), .. }) = self.argument(&item.head[1..]) else {
                return None;
            };
            let scope = self.open_class(class);
            out.extend(self.functions_in(scope));
            return Some(());
        };
        item.has("__device__").then_some(())?;
        let (specifiers, declarator) = function_parts(self.parse_head(item)?)?;
        let (function, _) =
            self.signature(declared.path.last.name, self.context.scope, specifiers, declarator)?;
        let args: Vec<_> =
            function.params.iter().map(|param| self.example(param.ty, function.span)).collect();
        let given = self.arguments(declared.path.last.args.unwrap_or_default());
        for entity in self.find(&declared.path) {
            match entity {
                Entity::Template(template) => {
                    out.extend(self.deduce_call(template, &given, &args, function.span))
                }
                Entity::Function(id) => out.push(id),
                _ => {}
            }
        }
        Some(())
    }

    fn functions_in(&mut self, scope: ScopeId) -> Vec<FunctionId> {
        let mut bindings: Vec<_> =
            self.scopes.names(scope).flat_map(|(_, bindings)| bindings).copied().collect();
        bindings.sort_by_key(|binding| binding.symbol);
        let entities = self.entities(&bindings).into_iter();
        entities.filter_map(Entity::function).collect()
    }
}
