//! The objects in global memory: allocations, variables and pieces of the device's heap, live or freed.

use std::collections::BTreeMap;

use minicuda_compiler::source::Span;

use super::races::Accesses;
use super::undefined::Definedness;
use crate::memory::address::{DEVICE_BIT, fits};
use crate::{Allocation, AllocationKind};

/// By their starts. They never overlap, and addresses here have no [`DEVICE_BIT`].
#[derive(Default)]
pub struct Objects(BTreeMap<u64, Object>);

pub struct Object {
    pub start: u64,
    pub size: u64,
    pub kind: AllocationKind,
    pub name: Option<String>,
    /// Where it was declared or allocated.
    pub origin: Span,
    pub freed_at: Option<Span>,
    pub definedness: Definedness,
    pub accesses: Accesses,
}

impl Object {
    fn new(address: u64, size: u64, kind: AllocationKind) -> Self {
        Self {
            start: address & !DEVICE_BIT,
            size,
            kind,
            name: None,
            origin: Span::NOWHERE,
            freed_at: None,
            definedness: Definedness::undefined(size),
            accesses: Accesses::default(),
        }
    }

    /// Host code can then change it without our knowing.
    pub fn is_host_visible(&self) -> bool {
        !matches!(self.kind, AllocationKind::Device | AllocationKind::Variable { managed: false })
    }
}

impl Objects {
    pub fn add_allocation(&mut self, allocation: &Allocation) {
        self.add(Object::new(allocation.address, allocation.size, allocation.kind));
    }

    /// The first piece takes the place of the heap as a whole.
    pub fn add_heap_piece(&mut self, address: u64, size: u64, origin: Span) {
        self.add(Object { origin, ..Object::new(address, size, AllocationKind::Device) });
    }

    fn add(&mut self, mut object: Object) {
        while let Some((&start, old)) = self.0.range(..object.start + object.size.max(1)).next_back()
            && start + old.size.max(1) > object.start
        {
            self.0.remove(&start);
        }
        if object.is_host_visible() {
            object.definedness = Definedness::untracked();
        }
        self.0.insert(object.start, object);
    }

    pub fn describe(&mut self, allocation: &Allocation) {
        if let Some(object) = self.0.get_mut(&(allocation.address & !DEVICE_BIT)) {
            object.name.clone_from(&allocation.name);
            let is_variable = matches!(allocation.kind, AllocationKind::Variable { .. });
            object.origin = if is_variable { allocation.span } else { allocation.origin };
        }
    }

    /// Frees every object in a range, since the heap's pieces go with it.
    pub fn free(&mut self, address: u64, size: u64, span: Span) {
        let start = address & !DEVICE_BIT;
        for (_, object) in self.0.range_mut(start..start + size.max(1)) {
            object.freed_at.get_or_insert(span);
            (object.definedness, object.accesses) = (Definedness::untracked(), Accesses::default());
        }
    }

    /// The object that `address` points into, or else just past.
    pub fn at(&self, address: u64) -> Option<&Object> {
        self.before(address).filter(|object| (address & !DEVICE_BIT) - object.start <= object.size)
    }

    pub fn nearest(&self, address: u64) -> Option<&Object> {
        let address = address & !DEVICE_BIT;
        let after = self.0.range(address..).next().map(|(_, object)| object);
        let distance = |object: &&Object| {
            address.abs_diff(object.start).min(address.abs_diff(object.start + object.size))
        };
        self.before(address).into_iter().chain(after).min_by_key(distance)
    }

    fn before(&self, address: u64) -> Option<&Object> {
        self.0.range(..=address & !DEVICE_BIT).next_back().map(|(_, object)| object)
    }

    /// The live object that holds all of a range, and the range's offset in it.
    pub fn holding(&mut self, address: u64, len: u64) -> Option<(&mut Object, u64)> {
        let (start, object) = self.0.range_mut(..=address & !DEVICE_BIT).next_back()?;
        let offset = (address & !DEVICE_BIT) - start;
        (object.freed_at.is_none() && fits(offset, len, object.size)).then_some((object, offset))
    }

    pub fn starting_at(&mut self, start: u64) -> &mut Object {
        self.0.get_mut(&start).expect("the object was just found")
    }

    pub fn define(&mut self, address: u64, len: u64) {
        if let Some((object, offset)) = self.holding(address, len) {
            object.definedness.define(offset, len);
        }
    }

    /// For when code has run that nobody watched.
    pub fn define_all(&mut self) {
        self.0.values_mut().for_each(|object| object.definedness.define(0, object.size));
    }

    /// The destination has just been defined.
    pub fn copy_definedness(&mut self, to: u64, from: u64, len: u64) {
        let gaps = self.holding(from, len).and_then(|(source, offset)| source.definedness.bits(offset, len));
        if let (Some(bits), Some((target, offset))) = (gaps, self.holding(to, len)) {
            target.definedness.set_bits(offset, &bits);
        }
    }

    /// The live objects that some line of the program allocated.
    pub fn leaked(&self) -> impl Iterator<Item = &Object> {
        let allocated =
            self.0.values().filter(|object| !matches!(object.kind, AllocationKind::Variable { .. }));
        allocated.filter(|object| object.freed_at.is_none() && object.origin != Span::NOWHERE)
    }
}
