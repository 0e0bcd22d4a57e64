//! Names for objects and their elements, as the source would write them.
//!
//! The IR has no types for memory, but its address arithmetic shows them: `tile[y][x]` multiplies by 64 and then by 4.

use minicuda_compiler::ir::{BinaryOp, Function, Op, Operand, ParamKind, Scalar};
use minicuda_compiler::source::Span;

use super::bounds::{Extent, Home};
use super::notes::Root;
use super::watcher::Watcher;
use crate::{AllocationKind, MemoryAccess, Step};

impl Watcher<'_> {
    /// An object's name, and where it was declared or allocated.
    pub fn identify(&self, extent: Extent) -> (Option<String>, Span) {
        let module = self.launch.module;
        match extent.home {
            Home::Global => self.checker.objects.at(extent.start).map_or((None, Span::NOWHERE), |object| {
                (object.name.as_deref().map(unqualified), object.origin)
            }),
            Home::Shared(id) => {
                (Some(unqualified(&module.globals[id].name)), module.user_span(module.globals[id].loc))
            }
            Home::Local(function, id) => {
                let slot = &module.functions[function].slots[id];
                (Some(slot.name.to_string()).filter(|name| !name.is_empty()), module.user_span(slot.loc))
            }
            Home::Arguments => (None, Span::NOWHERE),
        }
    }

    pub fn is_allocated(&self, extent: Extent) -> bool {
        let object = self.checker.objects.at(extent.start);
        object.is_some_and(|object| !matches!(object.kind, AllocationKind::Variable { .. }))
    }

    /// What a lane accesses, as in `c[1000]`: by the kernel's own name for the object if it has one.
    pub fn element(&self, step: &Step, access: &MemoryAccess, extent: Extent, lane: usize) -> String {
        let (offset, size) = (extent.offset_of(access.addresses[lane]) as i64, access.size);
        let Some(mut name) = self.pointer_name(step, access, extent, lane).or(self.identify(extent).0) else {
            return format!("{size} bytes at offset {offset}");
        };
        if (offset, size) == (0, extent.size) && !self.is_allocated(extent) {
            return format!("`{name}`");
        }
        let (strides, mut rest) = (self.strides(step, access), offset);
        for &stride in &strides {
            name += &format!("[{}]", rest.div_euclid(stride as i64));
            rest = rest.rem_euclid(stride as i64);
        }
        match strides[strides.len() - 1] {
            stride if stride == size => format!("`{name}`"),
            stride if stride > size => format!("a part of `{name}`"),
            _ => format!("{size} bytes at `{name}`"),
        }
    }

    /// An object's size, in the units of [`Self::element`]'s first index if it is a whole number of them.
    pub fn capacity(&self, step: &Step, access: &MemoryAccess, bytes: u64) -> String {
        let (strides, scalar) = (self.strides(step, access), scalar_of(step));
        let (number, unit) = match (strides[0], scalar) {
            (stride, _) if stride == 1 || !bytes.is_multiple_of(stride) => (bytes, "byte"),
            (stride, _) if strides.len() > 1 => (bytes / stride, "row"),
            (4, Some(Scalar::F32)) => (bytes / 4, "float"),
            (8, Some(Scalar::F64)) => (bytes / 8, "double"),
            (4, Some(Scalar::S32 | Scalar::U32)) => (bytes / 4, "int"),
            (stride, _) => (bytes / stride, "element"),
        };
        format!("{number} {unit}{}", if number == 1 { "" } else { "s" })
    }

    /// That of the user's pointer behind an access, if it points at the object's start.
    fn pointer_name(
        &self,
        step: &Step,
        access: &MemoryAccess,
        extent: Extent,
        lane: usize,
    ) -> Option<String> {
        let function = step.position().0;
        let Root::Address(root) = self.notes.root(function, access.pointer) else { return None };
        let name = self.launch.module.functions[function].values[root.as_value()?].name.as_ref()?;
        (!self.note(step).is_library && extent.offset_of(step.read(root, lane)) == 0)
            .then(|| name.to_string())
    }

    /// The bytes from one element to the next, for each index of an access. There is at least one.
    fn strides(&self, step: &Step, access: &MemoryAccess) -> Vec<u64> {
        let func = &self.launch.module.functions[step.position().0];
        let (root, mut strides) = take_apart(func, access.pointer);
        let param = func.params.iter().find(|param| root == param.value.into());
        if let Some(ParamKind::Buffer { element, count }) = param.map(|param| param.kind) {
            return vec![u64::from(element.size()) * u64::from(count)];
        }
        // In `(x + row * n)[i]`, both indices count the same elements.
        strides.dedup_by(|inner, outer| inner >= outer);
        if strides.is_empty() { vec![access.size] } else { strides }
    }
}

/// A pointer's root, and the constant factors of what was added to it, from the first.
fn take_apart(func: &Function, mut pointer: Operand) -> (Operand, Vec<u64>) {
    let (definitions, mut factors) = (func.definitions(), Vec::new());
    let definition = |operand: Operand| definitions[operand.as_value()?];
    while let Some(sum) = definition(pointer).filter(|inst| inst.op == Op::PtrAdd) {
        let product = definition(sum.args[1]).filter(|inst| matches!(inst.op, Op::Binary(BinaryOp::Mul, _)));
        factors.extend(product.and_then(|inst| inst.args[1].as_const()).map(|factor| factor.bits));
        pointer = sum.args[0];
    }
    (pointer, factors.into_iter().rev().filter(|&factor| factor as i64 > 0).collect())
}

fn scalar_of(step: &Step) -> Option<Scalar> {
    match step.inst()?.op {
        Op::Load(access) | Op::Store(access) => Some(access.scalar),
        Op::Atomic(_, _, scalar) => Some(scalar),
        _ => None,
    }
}

/// Without its namespace, or the number that tells it from others of its name.
fn unqualified(name: &str) -> String {
    let name = name.rsplit("::").next().unwrap_or(name);
    name.split_once('.').filter(|(_, rest)| rest.parse::<u32>().is_ok()).map_or(name, |(name, _)| name).into()
}
