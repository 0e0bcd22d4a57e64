//! Virtual functions.
//!
//! An object of a class that has any starts with the address of a constant table, with one *slot* for each. A slot
//! holds the function to call, and what to add to the object's address to get that function's `this`. A class
//! shares its table with its first such base, and each later one has a table of its own.

use crate::diagnostic::Diagnostic;
use crate::ir::Op;
use crate::sema::Sema;
use crate::sema::constant::address_bits;
use crate::sema::function::same_params;
use crate::sema::names::Entity;
use crate::sema::tree::{Category, ClassId, Expr, ExprKind, FunctionId, Stmt, Storage};
use crate::sema::types::{Number, Qualifiers, Type};
use crate::source::Span;
use crate::syntax::ast::DESTRUCTOR;

const SLOT_SIZE: u64 = 16;

impl<'a> Sema<'a> {
    /// A call through the table. `values` are its converted arguments, `this` first.
    pub fn virtual_call(&mut self, id: FunctionId, slot: usize, values: &[Expr<'a>], span: Span) -> Expr<'a> {
        let mut setup = Vec::new();
        let (function, this) = self.read_slot(values[0], slot, &mut setup);
        let (family, result) = (self.family(id), self.program.functions[id].result);
        let call = self.dispatch(family, result, &[&[function, this], &values[1..]].concat(), span);
        self.after(&setup, call)
    }

    /// The function in a slot of the object that `pointer` points to, and its `this`.
    pub fn read_slot(
        &mut self,
        pointer: Expr<'a>,
        slot: usize,
        setup: &mut Vec<Stmt<'a>>,
    ) -> (Expr<'a>, Expr<'a>) {
        let (span, address) = (pointer.span, self.pointer_to(Type::VOID));
        let this = self.hidden_variable("this", pointer, setup);
        let word = |sema: &Self, base: Expr<'a>, offset, ty| {
            let object = sema.node(ExprKind::Deref(sema.value(base)), address, Category::Lvalue, span);
            sema.value(sema.part_of(object, offset, ty))
        };
        let table = self.hidden_variable("vtable", word(self, this, 0, address), setup);
        let start = slot as u64 * SLOT_SIZE;
        let adjusted =
            self.op(Op::PtrAdd, &[self.value(this), word(self, table, start + 8, Type::LONG)], address, span);
        (word(self, table, start, address), adjusted)
    }

    /// The slot through which a method must be called on `object`, unless it is certain which function that is.
    pub fn slot_for_call(&mut self, id: FunctionId, object: Expr<'a>) -> Option<usize> {
        let is_exact = !object.is_place()
            || matches!(object.kind, ExprKind::Variable(_) | ExprKind::Field(..) | ExprKind::Temporary(_));
        if is_exact || self.functions[id].is_final { None } else { self.slot_of(id) }
    }

    pub fn slot_of(&mut self, id: FunctionId) -> Option<usize> {
        let class =
            self.program.functions[id].object?.class().filter(|&class| self.program.is_dynamic(class))?;
        self.slots(class).iter().position(|&slot| self.overrides(id, slot))
    }

    fn slots(&mut self, class: ClassId) -> &'a [FunctionId] {
        if let Some(slots) = self.classes[class].slots {
            return slots;
        }
        let mut slots = self.primary_base(class).map_or(Vec::new(), |base| self.slots(base).to_vec());
        let inherited: Vec<FunctionId> =
            self.with_bases(class)[1..].iter().flat_map(|&base| self.slots(base)).copied().collect();
        let mut candidates: Vec<(&str, bool)> = self.classes[class]
            .methods
            .iter()
            .filter_map(|item| Some((item.function_name()?.path.last.name, item.has("virtual"))))
            .collect();
        candidates.push((DESTRUCTOR, false));
        for (name, is_marked) in candidates {
            if !is_marked && !inherited.iter().any(|&id| self.member_name(id) == name) {
                continue;
            }
            for id in self.methods_named(class, name) {
                let is_virtual = self.is_marked_virtual(class, id)
                    || inherited.iter().any(|&other| self.overrides(id, other));
                if is_virtual && !slots.iter().any(|&slot| self.overrides(id, slot)) {
                    slots.push(id);
                }
            }
        }
        let slots = self.slice(&slots);
        self.classes[class].slots.insert(slots)
    }

    fn is_marked_virtual(&self, class: ClassId, id: FunctionId) -> bool {
        let items = self
            .items_named(self.classes[class].scope, self.member_name(id))
            .into_iter()
            .map(|item| &self.items[item]);
        items
            .filter(|lazy| lazy.item.has("virtual"))
            .any(|lazy| lazy.entities.iter().any(|entry| matches!(entry.2, Entity::Function(it) if it == id)))
    }

    fn methods_named(&mut self, class: ClassId, name: &str) -> Vec<FunctionId> {
        if name == DESTRUCTOR {
            return vec![self.destructor(class)];
        }
        let members = self.own_members(class, name).into_iter();
        let functions = members.filter_map(Entity::function);
        functions
            .filter(|&id| self.program.functions[id].object.and_then(Type::class) == Some(class))
            .collect()
    }

    /// The class's own method for a slot.
    fn overrider_in(&mut self, class: ClassId, slot: FunctionId) -> Option<FunctionId> {
        self.methods_named(class, self.member_name(slot)).into_iter().find(|&id| self.overrides(id, slot))
    }

    fn member_name(&self, id: FunctionId) -> &'a str {
        self.functions[id].home.map_or("", |(_, name)| name)
    }

    fn overrides(&self, a: FunctionId, b: FunctionId) -> bool {
        let (first, second) = (&self.program.functions[a], &self.program.functions[b]);
        self.member_name(a) == self.member_name(b)
            && same_params(first.params, second.params)
            && first.object.map(|it| it.cv) == second.object.map(|it| it.cv)
    }

    /// What a function and all that override it have in common.
    fn family(&self, id: FunctionId) -> &'a str {
        self.text(format!("virtual {}({})", self.member_name(id), self.program.spell_params(id)))
    }

    fn primary_base(&self, class: ClassId) -> Option<ClassId> {
        self.program.bases(class).iter().map(|&(base, _)| base).find(|&base| self.program.is_dynamic(base))
    }

    /// Reports making an object of a class that still has a pure virtual function.
    pub fn reject_abstract(&mut self, ty: Type<'a>, span: Span) {
        let Some(class) = ty.innermost_element().class().filter(|&class| self.program.is_dynamic(class))
        else {
            return;
        };
        let mut nearest: Vec<FunctionId> = Vec::new();
        for owner in self.with_bases(class) {
            for &slot in self.slots(owner) {
                let own = self.overrider_in(owner, slot);
                nearest.extend(own.filter(|&id| !nearest.iter().any(|&other| self.overrides(other, id))));
            }
        }
        if let Some(&pure) = nearest.iter().find(|&&id| self.functions[id].is_pure) {
            let message = format!(
                "`{}` is abstract: nothing overrides `{}`",
                self.spell(ty),
                self.program.signature(pure)
            );
            let help = "an override needs the same parameters and `const`, and `__device__`";
            self.report(Diagnostic::error("bad-type", span, message).with_help(help));
        }
    }

    /// Makes `object` behave as a `class`, which is what its constructor and its destructor do.
    pub fn set_vtables(&mut self, object: Expr<'a>, class: ClassId, out: &mut Vec<Stmt<'a>>) {
        // Each path leads from the class to one of its bases, with their offsets.
        let mut paths = Vec::from_iter(self.program.is_dynamic(class).then(|| vec![(class, 0)]));
        while let Some(mut path) = paths.pop() {
            let (owner, offset) = path[path.len() - 1];
            let mut next = Some(owner);
            while let Some(inner) = next {
                next = self.primary_base(inner);
                let others = self
                    .program
                    .bases(inner)
                    .iter()
                    .filter(|&&(base, _)| Some(base) != next && self.program.is_dynamic(base));
                paths.extend(others.map(|&(base, at)| [&path[..], &[(base, offset + at)]].concat()));
                path.extend(next.map(|base| (base, offset)));
            }
            let table = self.vtable(owner, offset, &path, object.span);
            out.push(Stmt::Initialize(self.part_of(object, offset, table.ty), table));
        }
    }

    /// The address of the table for the `owner` at `offset`. The first class on the `path` to define a function wins.
    fn vtable(&mut self, owner: ClassId, offset: u64, path: &[(ClassId, u64)], span: Span) -> Expr<'a> {
        let mut words = Vec::new();
        for &slot in self.slots(owner) {
            let overrider = path.iter().find_map(|&(class, at)| Some((self.overrider_in(class, slot)?, at)));
            let (id, at) = overrider.unwrap_or((slot, offset));
            self.check_covariance(id, slot);
            let function = if self.functions[id].is_pure {
                0
            } else {
                address_bits(self.descriptor(id, self.family(id), span))
            };
            words.extend([function, at.wrapping_sub(offset)]);
        }
        let ty = self.array_of(
            self.pointer_to(Type::of(Number::Char)).with(Qualifiers::CONST),
            Some(words.len().max(1) as u64),
        );
        let id = self.add_variable("vtable", ty, Storage::Literal, span);
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.program.variables[id].value = Some(self.slice(&bytes));
        self.value(self.variable_place(id, span))
    }

    /// An override may return a pointer to a more derived class. It is passed on unchanged, so it must not need moving.
    fn check_covariance(&mut self, id: FunctionId, slot: FunctionId) {
        let [own, base] = [id, slot]
            .map(|id| self.program.functions[id].result)
            .map(|ty| ty.pointee().or(ty.referent()).unwrap_or(Type::VOID));
        let span = self.program.functions[id].span;
        if self.class_offset(own, base, span).is_some_and(|offset| offset != 0) {
            self.refuse(span, "an override whose result has the overridden one's as a later base");
        }
    }
}
