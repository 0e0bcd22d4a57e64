//! Constructors, destructors and `operator=`: which of them a class has, written or not.
//!
//! A class that is *trivial* in some respect needs no function for it: its bytes are copied, or it is just forgotten.

use rustc_hash::FxHashMap;

use crate::sema::Sema;
use crate::sema::function::FunctionInfo;
use crate::sema::names::{Entities, Entity};
use crate::sema::tree::{ClassId, Function, FunctionId, Parameter, Role, Visibility};
use crate::sema::types::{Kind, Qualifiers, Type};
use crate::source::Span;
use crate::syntax::ast::{CONSTRUCTOR, DESTRUCTOR};
use crate::syntax::with_stack;

pub const ASSIGNMENT: &str = "operator=";

/// What has been worked out about a class, by the name of the special member.
#[derive(Clone, Default)]
pub struct Specials {
    /// The key also tells a move (true) from a copy (false), and both from what has no parameter.
    implicit: FxHashMap<(&'static str, Option<bool>), FunctionId>,
    is_trivial: FxHashMap<&'static str, bool>,
    /// The constructor that stands for each inherited one.
    inherited: FxHashMap<FunctionId, FunctionId>,
}

impl<'a> Sema<'a> {
    /// The special member that the compiler writes. `is_move` is `None` if it has no parameter.
    pub fn implicit_member(
        &mut self,
        class: ClassId,
        name: &'static str,
        is_move: Option<bool>,
    ) -> FunctionId {
        if let Some(&id) = self.classes[class].specials.implicit.get(&(name, is_move)) {
            return id;
        }
        let (ty, span) = (Type::of_class(class), self.program.classes[class].span);
        let source = is_move
            .map(|is_move| self.reference_to(if is_move { ty } else { ty.with(Qualifiers::CONST) }, is_move));
        let params =
            self.slice(source.map(|ty| Parameter { name: "other", ty, is_restrict: false, span }).as_slice());
        let id = self.add_special(class, name, params, None);
        self.classes[class].specials.implicit.insert((name, is_move), id);
        id
    }

    /// The constructor of `class` that stands for one that it inherits.
    pub fn inheriting_constructor(&mut self, class: ClassId, inherited: FunctionId) -> FunctionId {
        if let Some(&id) = self.classes[class].specials.inherited.get(&inherited) {
            return id;
        }
        let id =
            self.add_special(class, CONSTRUCTOR, self.program.functions[inherited].params, Some(inherited));
        self.functions[id].defaults = self.functions[inherited].defaults.clone();
        self.classes[class].specials.inherited.insert(inherited, id);
        id
    }

    fn add_special(
        &mut self,
        class: ClassId,
        name: &'static str,
        params: &'a [Parameter<'a>],
        inherited: Option<FunctionId>,
    ) -> FunctionId {
        let (ty, scope) = (Type::of_class(class), self.classes[class].scope);
        let own_name = Some(self.classes[class].name).filter(|name| !name.is_empty()).unwrap_or("unnamed");
        let function = Function {
            name: match name {
                CONSTRUCTOR => own_name,
                DESTRUCTOR => self.text(format!("~{own_name}")),
                _ => name,
            },
            prefix: self.scopes.table[scope].prefix,
            template_args: "",
            role: if name == CONSTRUCTOR { Role::Constructor } else { Role::Plain },
            object: Some(ty),
            params,
            is_variadic: false,
            result: if name == ASSIGNMENT { self.reference_to(ty, false) } else { Type::VOID },
            max_threads: None,
            min_blocks: None,
            visibility: Visibility::Internal,
            body: None,
            span: self.program.classes[class].span,
        };
        let info = FunctionInfo {
            home: Some((scope, name)),
            is_constexpr: true,
            is_defaulted: true,
            inherited,
            ..FunctionInfo::default()
        };
        self.add_function(function, info)
    }

    /// The class's own functions called `name` that copy or move it, each with whether it moves.
    fn declared_copies(&mut self, class: ClassId, name: &str) -> Vec<(FunctionId, bool)> {
        let copy = |member: Entity<'a>, sema: &Self| {
            let id = member.function()?;
            let (first, rest) =
                (sema.program.functions[id].params.first()?.ty, &sema.functions[id].defaults[1..]);
            let takes_own =
                first.without_reference().class() == Some(class) && rest.iter().all(Option::is_some);
            takes_own.then_some((id, matches!(first.kind, Kind::Reference { is_rvalue: true, .. })))
        };
        self.own_members(class, name).into_iter().filter_map(|member| copy(member, self)).collect()
    }

    /// The copy and move constructors or assignments that the compiler adds to the class's own.
    pub fn implicit_copies(&mut self, class: ClassId, name: &'static str) -> Entities<'a> {
        let other = self.declared_copies(class, if name == CONSTRUCTOR { ASSIGNMENT } else { CONSTRUCTOR });
        let is_missing = self.declared_copies(class, name).is_empty();
        let can_copy = is_missing && other.iter().all(|&(_, is_move)| !is_move);
        let can_move = is_missing && other.is_empty() && self.own_members(class, DESTRUCTOR).is_empty();
        let kinds = [(false, can_copy), (true, can_move)].into_iter().filter(|&(_, exists)| exists);
        kinds.map(|(is_move, _)| Entity::Function(self.implicit_member(class, name, Some(is_move)))).collect()
    }

    /// Can its constructors from its own type, its `operator=` or its destructor, by `name`, be done without?
    pub fn is_trivial(&mut self, ty: Type<'a>, name: &'static str) -> bool {
        let Some(class) = ty.innermost_element().class() else { return true };
        if let Some(&known) = self.classes[class].specials.is_trivial.get(name) {
            return known;
        }
        let has_own = match name {
            DESTRUCTOR => self.declared_destructor(class).is_some_and(|id| {
                let info = &self.functions[id];
                !info.is_defaulted && info.source.is_none_or(|(body, _)| body.len() > 2)
            }),
            _ => {
                self.program.is_dynamic(class)
                    || self
                        .declared_copies(class, name)
                        .iter()
                        .any(|&(id, _)| !self.functions[id].is_defaulted)
            }
        };
        let is_union = self.program.classes[class].is_union;
        let is_trivial = !has_own
            && (is_union
                || self.program.parts(class).all(|(_, ty)| with_stack(|| self.is_trivial(ty, name))));
        self.classes[class].specials.is_trivial.insert(name, is_trivial);
        is_trivial
    }

    /// One that is only for the host does not count.
    fn declared_destructor(&mut self, class: ClassId) -> Option<FunctionId> {
        self.own_members(class, DESTRUCTOR).pop()?.function()
    }

    pub fn destructor(&mut self, class: ClassId) -> FunctionId {
        self.declared_destructor(class).unwrap_or_else(|| self.implicit_member(class, DESTRUCTOR, None))
    }

    /// Notes that an object of type `ty` is made, and so will have to be destroyed.
    pub fn require_destructor(&mut self, ty: Type<'a>, span: Span) {
        if let Some(class) = ty.innermost_element().class()
            && !self.context.is_unevaluated
            && !self.is_trivial(ty, DESTRUCTOR)
        {
            let id = self.destructor(class);
            self.program.classes[class].destructor = Some(id);
            self.require_body(id, span);
        }
    }
}
