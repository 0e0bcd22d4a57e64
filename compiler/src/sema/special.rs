//! Constructors, destructors and `operator=`: those that the compiler writes, and what it adds to the user's.
//!
//! A class that is *trivial* in some respect needs no function for it: its bytes are copied, or it is just forgotten.

use rustc_hash::FxHashMap;

use super::Sema;
use super::function::FunctionInfo;
use super::initialize::Initial;
use super::names::{Entities, Entity};
use super::tree::{
    Category, ClassId, Expr, ExprKind, Function, FunctionId, Parameter, Role, Stmt, Visibility,
};
use super::types::{Kind, Qualifiers, Type};
use crate::source::Span;
use crate::syntax::ast::{CONSTRUCTOR, DESTRUCTOR, MemberInitializer};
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

/// What a constructor is told to do with its members and bases.
#[derive(Default)]
struct Written<'a> {
    fields: Vec<(&'a str, Initial<'a>, Span)>,
    bases: Vec<(ClassId, Initial<'a>, Span)>,
}

impl<'a> Sema<'a> {
    /// The special member that the compiler writes. `is_move` is `None` if it has no parameter.
    pub(super) fn implicit_member(
        &mut self,
        class: ClassId,
        name: &'static str,
        is_move: Option<bool>,
    ) -> FunctionId {
        if let Some(&id) = self.classes[class].specials.implicit.get(&(name, is_move)) {
            return id;
        }
        let (ty, span) = (Type::new(Kind::Class(class)), self.program.classes[class].span);
        let source = is_move
            .map(|is_move| self.reference_to(if is_move { ty } else { ty.with(Qualifiers::CONST) }, is_move));
        let params = self.slice(source.map(|ty| Parameter { name: "other", ty, span }).as_slice());
        let id = self.add_special(class, name, params, None);
        self.classes[class].specials.implicit.insert((name, is_move), id);
        id
    }

    /// The constructor of `class` that stands for one that it inherits.
    pub(super) fn inheriting_constructor(&mut self, class: ClassId, inherited: FunctionId) -> FunctionId {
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
        let (ty, scope) = (Type::new(Kind::Class(class)), self.classes[class].scope);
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
            let Entity::Function(id) = member else { return None };
            let (first, rest) =
                (sema.program.functions[id].params.first()?.ty, &sema.functions[id].defaults[1..]);
            let takes_own =
                first.referent().unwrap_or(first).class() == Some(class) && rest.iter().all(Option::is_some);
            takes_own.then_some((id, matches!(first.kind, Kind::Reference { is_rvalue: true, .. })))
        };
        self.own_members(class, name).into_iter().filter_map(|member| copy(member, self)).collect()
    }

    /// The copy and move constructors or assignments that the compiler adds to the class's own.
    pub(super) fn implicit_copies(&mut self, class: ClassId, name: &'static str) -> Entities<'a> {
        let other = self.declared_copies(class, if name == CONSTRUCTOR { ASSIGNMENT } else { CONSTRUCTOR });
        let is_missing = self.declared_copies(class, name).is_empty();
        let can_copy = is_missing && other.iter().all(|&(_, is_move)| !is_move);
        let can_move = is_missing && other.is_empty() && self.own_members(class, DESTRUCTOR).is_empty();
        let kinds = [(false, can_copy), (true, can_move)].into_iter().filter(|&(_, exists)| exists);
        kinds.map(|(is_move, _)| Entity::Function(self.implicit_member(class, name, Some(is_move)))).collect()
    }

    /// Can its constructors from its own type, its `operator=` or its destructor, by `name`, be done without?
    pub(super) fn is_trivial(&mut self, ty: Type<'a>, name: &'static str) -> bool {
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
        if let Entity::Function(id) = self.own_members(class, DESTRUCTOR).pop()? { Some(id) } else { None }
    }

    pub(super) fn destructor(&mut self, class: ClassId) -> FunctionId {
        self.declared_destructor(class).unwrap_or_else(|| self.implicit_member(class, DESTRUCTOR, None))
    }

    /// Notes that an object of type `ty` is made, and so will have to be destroyed.
    pub(super) fn require_destructor(&mut self, ty: Type<'a>, span: Span) {
        if let Some(class) = ty.innermost_element().class()
            && !self.context.is_unevaluated
            && !self.is_trivial(ty, DESTRUCTOR)
        {
            let id = self.destructor(class);
            self.program.classes[class].destructor = Some(id);
            self.require_body(id, span);
        }
    }

    /// What happens before the first statement of a special member. `args` are its parameters.
    pub(super) fn special_prologue(
        &mut self,
        id: FunctionId,
        written: &[MemberInitializer<'a>],
        args: &[Expr<'a>],
        out: &mut Vec<Stmt<'a>>,
    ) {
        let Function { object, span, .. } = self.program.functions[id];
        let FunctionInfo { home, is_defaulted, inherited, .. } = self.functions[id];
        let (Some(class), Some((_, name @ (CONSTRUCTOR | DESTRUCTOR | ASSIGNMENT)))) =
            (object.and_then(Type::class), home)
        else {
            return;
        };
        let object = self.receiver(span);
        match (name, args) {
            (DESTRUCTOR, _) => self.destroy_parts(object, class, out),
            (ASSIGNMENT, &[source]) if is_defaulted => self.assign_parts(object, class, source, out),
            (ASSIGNMENT, _) => {}
            _ if let Some(inherited) = inherited => {
                let owner = self.program.functions[inherited].object.and_then(Type::class);
                let bases = self.classes[class].inherits.clone().into_iter();
                let bases = bases
                    .filter(|&base| self.with_bases(base).into_iter().any(|it| Some(it) == owner))
                    .collect::<Vec<_>>();
                let bases = bases
                    .into_iter()
                    .take(1)
                    .map(|base| (base, Initial::Direct(self.slice(args)), span))
                    .collect();
                self.initialize_parts(object, class, &Written { bases, ..Written::default() }, out);
            }
            (_, &[source]) if is_defaulted => {
                for (place, source) in self.paired_parts(object, class, source) {
                    out.push(Stmt::Initialize(place, self.copy_object(source)));
                }
                self.set_vtables(object, class, out);
            }
            _ => {
                let mut sorted = Written::default();
                for entry in written {
                    match entry.is_expansion {
                        true => {
                            _ = self.expand(entry.name.span, |sema| {
                                sema.sort_initializer(class, entry, &mut sorted)
                            })
                        }
                        false => self.sort_initializer(class, entry, &mut sorted),
                    }
                }
                self.initialize_parts(object, class, &sorted, out);
            }
        }
    }

    fn sort_initializer(&mut self, class: ClassId, entry: &MemberInitializer<'a>, sorted: &mut Written<'a>) {
        let (path, initial) = (entry.name, self.initial(entry.initializer, entry.name.span));
        if !path.is_qualified() && self.field_names(class).contains(&path.last.name) {
            return sorted.fields.push((path.last.name, initial, path.span));
        }
        match self.find(path).last().map(|&entity| self.specialize(entity, &path.last)) {
            Some(Entity::Type(Type { kind: Kind::Class(base), .. }))
                if base == class || self.classes[class].bases.contains(&base) =>
            {
                sorted.bases.push((base, initial, path.span));
            }
            Some(Entity::Error) => {}
            _ => _ = self.no_member(Type::new(Kind::Class(class)), &path.last),
        }
    }

    /// Bases and then fields are initialised in the order of their declaration, whatever the order after the `:`.
    fn initialize_parts(
        &mut self,
        object: Expr<'a>,
        class: ClassId,
        written: &Written<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) {
        let given = |class| written.bases.iter().find(|&&(base, ..)| base == class);
        if let Some(&(_, initial, span)) = given(class) {
            return out.push(Stmt::Initialize(object, self.initialize(object.ty, initial, span)));
        }
        for &(base, offset) in self.program.bases(class) {
            let place = self.part_of(object, offset, Type::new(Kind::Class(base)));
            let value = match given(base) {
                Some(&(_, initial, span)) => Some(self.initialize(place.ty, initial, span)),
                None => self.default_initialize(place.ty, object.span),
            };
            out.extend(value.map(|value| Stmt::Initialize(place, value)));
        }
        self.set_vtables(object, class, out);
        self.initialize_fields(object, class, written, out);
    }

    fn initialize_fields(
        &mut self,
        object: Expr<'a>,
        class: ClassId,
        written: &Written<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) {
        let names = self.field_names(class);
        let is_union = self.program.classes[class].is_union;
        let has_chosen = is_union && written.fields.iter().any(|(name, ..)| names.contains(name));
        for (index, field) in self.program.fields(class).iter().enumerate() {
            let place = self.field_place(object, field, field.span);
            if let Some(inner) = field.ty.class().filter(|_| field.name.is_empty()) {
                self.initialize_fields(place, inner, written, out);
                continue;
            }
            let value = match written.fields.iter().find(|(name, ..)| *name == field.name) {
                Some(&(_, Initial::Direct([]), span)) => Some(self.value_initialize(field.ty, span)),
                Some(&(_, initial, span)) => Some(self.initialize(field.ty, initial, span)),
                None if has_chosen => None,
                None => self
                    .field_default(class, index)
                    .or_else(|| (!is_union).then(|| self.default_initialize(field.ty, object.span))?),
            };
            out.extend(value.map(|value| match place.kind {
                ExprKind::BitField(unit, bits) => Stmt::Expr(self.assign_bits(unit, bits, value)),
                _ => Stmt::Initialize(place, value),
            }));
        }
    }

    fn destroy_parts(&mut self, object: Expr<'a>, class: ClassId, out: &mut Vec<Stmt<'a>>) {
        self.set_vtables(object, class, out);
        for (offset, ty) in self.program.parts(class) {
            if !self.program.classes[class].is_union && !self.is_trivial(ty, DESTRUCTOR) {
                self.require_destructor(ty, object.span);
                out.push(Stmt::DestroyLater(self.part_of(object, offset, ty)));
            }
        }
    }

    fn assign_parts(&mut self, object: Expr<'a>, class: ClassId, source: Expr<'a>, out: &mut Vec<Stmt<'a>>) {
        let mut pending = self.paired_parts(object, class, source);
        pending.reverse();
        while let Some((place, source)) = pending.pop() {
            if self.is_trivial(place.ty, ASSIGNMENT) {
                let value = if source.ty.is_aggregate() { self.copy_of(source) } else { self.value(source) };
                out.push(Stmt::Expr(self.node(
                    ExprKind::Assign(place, value),
                    place.ty,
                    Category::Lvalue,
                    place.span,
                )));
            } else if place.ty.element().is_some() {
                pending.extend(self.elements(place).into_iter().zip(self.elements(source)).rev());
            } else {
                out.push(Stmt::Expr(self.assignment("=", place, source, place.span)));
            }
        }
        let result = self.convert(object, self.reference_to(object.ty, false));
        out.push(Stmt::Return(Some(result), object.span));
    }

    /// Each base and field of `object`, with that of `source`. A bit-field is copied with its whole unit.
    fn paired_parts(&self, object: Expr<'a>, class: ClassId, source: Expr<'a>) -> Vec<(Expr<'a>, Expr<'a>)> {
        let pair = |(offset, ty)| (self.part_of(object, offset, ty), self.part_of(source, offset, ty));
        self.program.parts(class).map(pair).collect()
    }

    pub(super) fn elements(&self, array: Expr<'a>) -> Vec<Expr<'a>> {
        let Kind::Array(&element, Some(len)) = array.ty.kind else { return Vec::new() };
        (0..len).map(|index| self.part_of(array, index * self.program.size_of(element), element)).collect()
    }

    /// A copy of any object, even an array or the pointer behind a reference.
    pub(super) fn copy_object(&mut self, source: Expr<'a>) -> Expr<'a> {
        match source.ty.element() {
            _ if !source.ty.is_aggregate() => self.value(source),
            None => self.initialize(source.ty, Initial::Direct(self.slice(&[source])), source.span),
            Some(_) if self.is_trivial(source.ty, CONSTRUCTOR) => self.copy_of(source),
            Some(element) => {
                let offsets = (0..).step_by(self.program.size_of(element) as usize);
                let parts: Vec<_> =
                    offsets.zip(self.elements(source)).map(|(at, it)| (at, self.copy_object(it))).collect();
                self.aggregate(source.ty, false, &parts, source.span)
            }
        }
    }
}
