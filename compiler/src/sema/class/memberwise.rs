//! What a constructor, a destructor or an implicit `operator=` does to each base and field.

use super::special::ASSIGNMENT;
use crate::sema::Sema;
use crate::sema::expression::initialize::Initial;
use crate::sema::function::FunctionInfo;
use crate::sema::names::Entity;
use crate::sema::tree::{Category, ClassId, Expr, ExprKind, Function, FunctionId, Stmt};
use crate::sema::types::{Kind, Type};
use crate::source::Span;
use crate::syntax::ast::{CONSTRUCTOR, DESTRUCTOR, MemberInitializer};

/// What a constructor is told to do with its members and bases.
#[derive(Default)]
struct Written<'a> {
    fields: Vec<(&'a str, Initial<'a>, Span)>,
    bases: Vec<(ClassId, Initial<'a>, Span)>,
}

impl<'a> Sema<'a> {
    /// What happens before the first statement of a special member. `args` are its parameters.
    pub fn special_prologue(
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
                let mut bases = self.classes[class].inherits.clone().into_iter();
                let base = bases.find(|&base| self.with_bases(base).into_iter().any(|it| Some(it) == owner));
                let bases = Vec::from_iter(base.map(|base| (base, Initial::Direct(self.slice(args)), span)));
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
                    if entry.is_expansion {
                        self.expand(entry.name.span, |sema| sema.sort_initializer(class, entry, &mut sorted));
                    } else {
                        self.sort_initializer(class, entry, &mut sorted);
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
            _ => _ = self.no_member(Type::of_class(class), &path.last),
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
            let place = self.part_of(object, offset, Type::of_class(base));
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
                let assign = ExprKind::Assign(place, value);
                out.push(Stmt::Expr(self.node(assign, place.ty, Category::Lvalue, place.span)));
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

    pub fn elements(&self, array: Expr<'a>) -> Vec<Expr<'a>> {
        let Kind::Array(&element, Some(len)) = array.ty.kind else { return Vec::new() };
        (0..len).map(|index| self.part_of(array, index * self.program.size_of(element), element)).collect()
    }

    /// A copy of any object, even an array or the pointer behind a reference.
    pub fn copy_object(&mut self, source: Expr<'a>) -> Expr<'a> {
        match source.ty.element() {
            _ if !source.ty.is_aggregate() => self.value(source),
            None => self.initialize(source.ty, Initial::Direct(self.slice(&[source])), source.span),
            Some(_) if self.is_trivial(source.ty, CONSTRUCTOR) || self.program.size_of(source.ty) == 0 => {
                self.copy_of(source)
            }
            Some(element) => {
                let offsets = (0..).step_by(self.program.size_of(element) as usize);
                let parts: Vec<_> =
                    offsets.zip(self.elements(source)).map(|(at, it)| (at, self.copy_object(it))).collect();
                self.aggregate(source.ty, false, &parts, source.span)
            }
        }
    }
}
