//! Functions: what is known of each, and matching declarations with definitions.

mod body;
mod call;
mod closure;
mod launch;
mod linkage;
mod misfit;
pub mod overload;
pub mod pointer;
mod printf;
mod signature;

use std::ops::Range;

use super::Sema;
use super::declaration::declared_name;
use super::names::Entity;
use super::template::Instance;
use super::tree::{Function, FunctionId, Parameter, Role, VariableId};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{self, InitDeclarator, Specifiers};
use crate::syntax::index::Item;
use crate::syntax::scopes::ScopeId;
use crate::syntax::token::Tokens;

/// The name of each parameter pack, and which of the parameters it became.
type Packs<'a> = Vec<(&'a str, Range<usize>)>;

#[derive(Clone, Default)]
pub struct FunctionInfo<'a> {
    /// The class or namespace that it is a member of, and the name that it has there.
    pub home: Option<(ScopeId, &'a str)>,
    /// Its body, and the scope that the body sees.
    pub source: Option<(Tokens<'a>, ScopeId)>,
    /// Each parameter's default argument, and the scope that it sees.
    pub defaults: Vec<Option<(&'a ast::Expr<'a>, ScopeId)>>,
    pub instance: Option<Instance<'a>>,
    pub is_constexpr: bool,
    pub is_explicit: bool,
    pub is_defaulted: bool,
    pub is_deleted: bool,
    /// The first call to it.
    pub needed_at: Option<Span>,
    /// Checking its body has begun.
    pub is_started: bool,
    pub packs: Packs<'a>,
    /// For a method marked `&` or `&&`, whether it is for rvalues.
    pub for_rvalues: Option<bool>,
    pub is_pure: bool,
    pub is_final: bool,
    /// The base's constructor that this one forwards to.
    pub inherited: Option<FunctionId>,
    /// The constant whose address is the function's.
    pub descriptor: Option<VariableId>,
}

impl<'a> Sema<'a> {
    /// Declares a function, or adds to an earlier declaration of it. `None` if its signature is wrong.
    pub fn declare_function(
        &mut self,
        specifiers: Specifiers<'a>,
        declarator: &InitDeclarator<'a>,
        item: Option<&'a Item<'a>>,
        instance: Option<Instance<'a>>,
    ) -> Option<FunctionId> {
        let name = declared_name(declarator, item);
        let home = self.function_home(declarator, item.is_some())?;
        let scope =
            if declarator.name.is_qualified() && instance.is_none() { home } else { self.context.scope };
        let (function, mut info) =
            self.in_scope(scope, |sema| sema.signature(name, home, specifiers, declarator))?;
        info.source = item.and_then(|item| item.body).map(|body| (body, scope));
        info.instance = instance;
        let function = Function {
            template_args: instance.map_or("", |instance| self.spell_args(instance.args)),
            visibility: self.function_visibility(specifiers, declarator.name, &info),
            ..function
        };
        let overloads = self.declared.get(&(home, name)).map_or(0, Vec::len);
        if !self.spend_on_overloads(overloads, 8, function.span) {
            return None;
        }
        if let Some(earlier) = self.earlier_declaration(home, name, &function, &info) {
            return self.redeclare(earlier, function, info).then_some(earlier);
        }
        if declarator.name.is_qualified() && self.class_of_scope.contains_key(&home) {
            let message =
                format!("no `__device__` declaration in the class matches this `{}`", function.name);
            self.error("redefinition", function.span, message);
            return None;
        }
        self.functions.push(info);
        let id = self.program.functions.push(function);
        self.declared.entry((home, name)).or_default().push(Entity::Function(id));
        Some(id)
    }

    fn function_home(&mut self, declarator: &InitDeclarator<'a>, is_item: bool) -> Option<ScopeId> {
        if let Some(scope) = self.qualifier_scope(declarator.name).ok()? {
            return Some(scope);
        }
        let is_friends =
            |scope: ScopeId| self.enclosing_class().is_some_and(|class| self.classes[class].friends == scope);
        let is_class =
            |scope: ScopeId| is_item && (self.class_of_scope.contains_key(&scope) || is_friends(scope));
        self.scopes
            .chain(self.context.scope)
            .find(|&scope| self.scopes.table[scope].is_namespace || is_class(scope))
    }

    /// Adds a function that the compiler writes.
    pub fn add_function(&mut self, function: Function<'a>, info: FunctionInfo<'a>) -> FunctionId {
        self.functions.push(FunctionInfo { defaults: vec![None; function.params.len()], ..info });
        self.program.functions.push(function)
    }

    fn earlier_declaration(
        &mut self,
        home: ScopeId,
        name: &'a str,
        new: &Function<'a>,
        info: &FunctionInfo<'a>,
    ) -> Option<FunctionId> {
        if let Some((body, _)) = info.source.filter(|_| info.instance.is_none() && !self.is_builtin(new.span))
        {
            self.members(home, name, body[0].position);
        }
        self.declared.get(&(home, name))?.iter().find_map(|entity| {
            let id = entity.function()?;
            let old = &self.program.functions[id];
            // Two templates may give instances that look alike, and the user's function hides one of ours.
            let are_rivals = info.instance.is_some()
                && (info.source.is_some() == self.functions[id].source.is_some() || old.result != new.result);
            let is_same = same_params(old.params, new.params)
                && (old.name, old.template_args, old.object) == (new.name, new.template_args, new.object)
                && self.functions[id].for_rvalues == info.for_rvalues
                && old.is_variadic == new.is_variadic
                && self.is_builtin(old.span) == self.is_builtin(new.span);
            (is_same && !are_rivals).then_some(id)
        })
    }

    fn redeclare(&mut self, id: FunctionId, new: Function<'a>, info: FunctionInfo<'a>) -> bool {
        let old = self.program.functions[id];
        if info.source.is_some() && self.functions[id].source.is_some() {
            self.report_redefinition(new.name, new.span, Entity::Function(id));
            return false;
        }
        if (old.result != new.result && !new.result.has_auto())
            || self.is_kernel(id) != (new.role == Role::Kernel)
        {
            let error = Diagnostic::error(
                "redefinition",
                new.span,
                format!("this declaration of `{}` disagrees with another", new.name),
            );
            self.report(
                error
                    .with_related(old.span, "the other one")
                    .with_help("give both the same return type and markers"),
            );
            return false;
        }
        let known = &mut self.functions[id];
        known.defaults.iter_mut().zip(info.defaults).for_each(|(known, new)| *known = known.or(new));
        known.is_defaulted |= info.is_defaulted;
        if info.source.is_some() {
            (known.source, known.packs) = (info.source, info.packs);
            self.program.functions[id] = new;
        }
        self.program.functions[id].max_threads = old.max_threads.or(new.max_threads);
        self.program.functions[id].min_blocks = old.min_blocks.or(new.min_blocks);
        self.program.functions[id].visibility = old.visibility.min(new.visibility);
        true
    }
}

pub fn same_params(a: &[Parameter], b: &[Parameter]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.ty.kind == b.ty.kind)
}
