//! Addresses that are a constant distance into a slot or into a kernel's struct parameter.
//!
//! Only one `add.ptr` is looked through, since folding has made a chain of them into one.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Inst, Op, Operand, ParamKind, SlotId, Space};

/// A place inside an object whose extent is known.
#[derive(Clone, Copy)]
pub struct Place {
    /// `None` for a parameter.
    pub slot: Option<SlotId>,
    pub offset: u32,
    object_size: u32,
    object_align: u32,
}

pub struct Addresses(FxHashMap<Operand, Place>);

impl Addresses {
    pub fn new(func: &Function) -> Self {
        let start = |slot, object_size, object_align| Place { slot, offset: 0, object_size, object_align };
        let mut places = FxHashMap::default();
        for (id, slot) in func.slots.iter() {
            places.insert(Operand::Slot(id), start(Some(id), slot.size, slot.align));
        }
        for param in &func.params {
            if let ParamKind::Aggregate { size, align } = param.kind {
                places.insert(param.value.into(), start(None, size, align));
            }
        }
        if !places.is_empty() {
            let inside = |inst: &Inst| {
                let object = places.get(&inst.args[0])?;
                let offset = u32::try_from(inst.args[1].as_const()?.bits).ok()?;
                Some((inst.results[0].into(), Place { offset, ..*object }))
            };
            let derived: Vec<_> =
                func.insts().filter(|inst| inst.op == Op::PtrAdd).filter_map(inside).collect();
            places.extend(derived);
        }
        Self(places)
    }

    pub fn place(&self, address: Operand) -> Option<Place> {
        self.0.get(&address).copied()
    }

    /// The slot that `address` points into, and the offset there.
    pub fn in_slot(&self, address: Operand) -> Option<(SlotId, u32)> {
        self.place(address).and_then(|place| Some((place.slot?, place.offset)))
    }

    /// Where a load reads, if it is sure not to fault and nobody would miss it.
    pub fn harmless_load(&self, inst: &Inst) -> Option<Place> {
        let Op::Load(access) = inst.op else { return None };
        let place = self.place(inst.args[0])?;
        let is_sound = place.holds(access.space, access.size().into()) && place.align() >= access.size();
        (is_sound && !access.volatile).then_some(place)
    }

    /// Is this as good as a pure instruction? Nothing writes to a kernel's parameters.
    pub fn is_parameter_load(&self, inst: &Inst) -> bool {
        inst.guard.is_none() && self.harmless_load(inst).is_some_and(|place| place.slot.is_none())
    }
}

impl Place {
    /// Does an access to `size` bytes here, naming `space`, stay within the object?
    pub fn holds(self, space: Space, size: u64) -> bool {
        let own_space = if self.slot.is_some() { Space::Local } else { Space::Param };
        [Space::Generic, own_space].contains(&space)
            && size.saturating_add(self.offset.into()) <= self.object_size.into()
    }

    /// The largest power of two that the address is sure to be a multiple of.
    pub fn align(self) -> u32 {
        1 << (self.offset | self.object_align).trailing_zeros()
    }
}
