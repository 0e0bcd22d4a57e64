//! Scalar replacement of aggregates: a struct or an array becomes one slot per member, ready for promotion.
//!
//! A slot qualifies if its address never escapes: it is only loaded and stored, at constant offsets, within its
//! bounds. It is cut wherever an access starts or ends. Usually each access then has a *piece* to itself. In a union,
//! or after a `memcpy`, an access may see a piece as another type, or cover several, and then bitcasts and shifts
//! do what memory would have done.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::Changed;
use super::addresses::Addresses;
use super::split_copies::length;
use crate::entity::Table;
use crate::ir::*;

/// A larger slot would not fit in registers anyway.
const MAX_SLOT_SIZE: u32 = 1024;

/// The new slots that stand for an old one, and their formats, by offset.
type Pieces = BTreeMap<u32, (SlotId, Scalar)>;

/// Splits every slot that qualifies. The old slot is left with no accesses, for dead code and promotion to drop.
pub fn split_slots(func: &mut Function) -> Changed {
    if func.slots.is_empty() {
        return false;
    }
    let addresses = Addresses::new(func);
    let mut splittable = splittable_slots(func, &addresses);
    let mut elements: Table<SlotId, BTreeSet<(u32, Scalar)>> =
        Table::filled(func.slots.len(), BTreeSet::new());
    for inst in func.insts() {
        if let Some((slot, offset, access)) = slot_access(inst, &addresses) {
            elements[slot].extend(access.element_offsets(offset).map(|offset| (offset, access.scalar)));
        } else if length(inst).is_some() {
            // A copy or a fill must first become loads and stores.
            for (slot, _) in inst.args.iter().filter_map(|&arg| addresses.in_slot(arg)) {
                splittable[slot] = false;
            }
        }
    }
    let mut cut =
        |(slot, elements)| if splittable[slot] { cut_slot(func, slot, elements) } else { Pieces::new() };
    let pieces: Table<SlotId, Pieces> = elements.iter().map(&mut cut).collect();
    if pieces.values().all(Pieces::is_empty) {
        return false;
    }

    let mut loaded = FxHashMap::default();
    for block in func.blocks.keys() {
        for inst in std::mem::take(&mut func.blocks[block].insts) {
            match slot_access(&inst, &addresses).filter(|&(slot, ..)| splittable[slot]) {
                Some((slot, offset, access)) => {
                    let mut memory =
                        Memory { builder: Builder::new(func, block, inst.loc), pieces: &pieces[slot] };
                    memory.replace(&inst, offset, access, &mut loaded);
                }
                None => func.blocks[block].insts.push(inst),
            }
        }
    }
    func.substitute(&loaded);
    true
}

/// Which slots are only ever loaded, stored, copied and filled at known places within them?
pub fn splittable_slots(func: &Function, addresses: &Addresses) -> Table<SlotId, bool> {
    let mut splittable: Table<SlotId, bool> =
        func.slots.values().map(|slot| slot.size <= MAX_SLOT_SIZE).collect();
    for block in func.blocks.values() {
        let incoming = block.phis.iter().flat_map(|phi| &phi.incoming).map(|&(_, operand)| operand);
        let escaping = incoming.chain(block.terminator.operand());
        escaping
            .filter_map(|operand| addresses.in_slot(operand))
            .for_each(|(slot, _)| splittable[slot] = false);
        for inst in &block.insts {
            for (index, &arg) in inst.args.iter().enumerate() {
                let Some((place, slot)) = addresses.place(arg).and_then(|place| Some((place, place.slot?)))
                else {
                    continue;
                };
                splittable[slot] &= match (inst.op, index) {
                    (Op::PtrAdd, 0) => addresses.place(inst.results[0].into()).is_some(),
                    (Op::Load(access) | Op::Store(access), 0) => {
                        !access.volatile
                            && place.offset % access.size() == 0
                            && place.holds(access.space, access.size().into())
                    }
                    (Op::Copy { to: space, align, .. } | Op::Fill { to: space, align }, 0)
                    | (Op::Copy { from: space, align, .. }, 1) => {
                        place.offset % align == 0
                            && length(inst).is_some_and(|length| place.holds(space, length.into()))
                    }
                    _ => false,
                };
            }
        }
    }
    splittable
}

fn slot_access(inst: &Inst, addresses: &Addresses) -> Option<(SlotId, u32, Access)> {
    let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
    addresses.in_slot(inst.args[0]).map(|(slot, offset)| (slot, offset, access))
}

/// Elements are aligned powers of two, so two that overlap nest. Halving an element until it contains no smaller
/// one therefore gives the same pieces whichever element we start from.
fn cut_slot(func: &mut Function, slot: SlotId, elements: &BTreeSet<(u32, Scalar)>) -> Pieces {
    let whole = func.slots[slot].clone();
    let mut pieces = Pieces::new();
    let mut work: Vec<_> = elements.iter().rev().map(|&(offset, scalar)| (offset, scalar.size())).collect();
    while let Some((offset, size)) = work.pop() {
        let inside = || {
            elements.range((offset, Scalar::Pred)..(offset + size, Scalar::Pred)).map(|&(_, scalar)| scalar)
        };
        if inside().any(|scalar| scalar.size() < size) {
            work.extend([(offset + size / 2, size / 2), (offset, size / 2)]);
            continue;
        }
        pieces.entry(offset).or_insert_with(|| {
            // The last format is a float or a pointer if any is, and is `pred` only if all are.
            let scalar =
                inside().filter(|scalar| scalar.size() == size).max().unwrap_or(Scalar::unsigned(size));
            let scalar = if scalar == Scalar::Pred && is_part_of_wider(elements, offset) {
                Scalar::U8
            } else {
                scalar
            };
            let is_renamed = size < whole.size && !whole.name.is_empty();
            let name = if is_renamed {
                format_smolstr!("{}_{}", whole.name, offset / size)
            } else {
                whole.name.clone()
            };
            (func.slots.push(Slot { name, size, align: size, loc: whole.loc }), scalar)
        });
    }
    pieces
}

fn is_part_of_wider(elements: &BTreeSet<(u32, Scalar)>, offset: u32) -> bool {
    let mut nearby = elements.range((offset & !7, Scalar::Pred)..(offset + 1, Scalar::Pred));
    nearby.any(|&(start, scalar)| scalar.size() > 1 && offset < start + scalar.size())
}

/// Reads and writes an old slot by way of its pieces.
struct Memory<'a> {
    builder: Builder<'a>,
    pieces: &'a Pieces,
}

impl Memory<'_> {
    fn replace(&mut self, inst: &Inst, start: u32, access: Access, loaded: &mut FxHashMap<Value, Operand>) {
        for (index, offset) in access.element_offsets(start).enumerate() {
            match inst.results.get(index) {
                Some(&result) => loaded.extend([(result, self.load(offset, access.scalar))]),
                None => self.store(offset, access.scalar, inst.args[1 + index], inst.guard),
            }
        }
    }

    fn load(&mut self, offset: u32, scalar: Scalar) -> Operand {
        let integer = Scalar::unsigned(scalar.size().max(4));
        let mut bits = Operand::constant(integer.register(), 0);
        for (&at, &(slot, format)) in self.pieces.range(offset..offset + scalar.size()) {
            let piece = self.builder.load(Access::plain(Space::Local, format), Operand::Slot(slot));
            if format.size() == scalar.size() {
                return self.reinterpret(piece, format, scalar);
            }
            let narrow = Scalar::unsigned(format.size());
            let piece = self.reinterpret(piece, format, narrow);
            let piece = self.builder.value(Op::Convert { to: integer, from: narrow }, &[piece]);
            let piece =
                self.builder.binary(BinaryOp::Shl, integer, piece, Operand::i32(8 * (at - offset) as i32));
            bits = self.builder.binary(BinaryOp::Or, integer, bits, piece);
        }
        self.reinterpret(bits, integer, scalar)
    }

    fn store(&mut self, offset: u32, scalar: Scalar, value: Operand, guard: Option<Guard>) {
        for (&at, &(slot, format)) in self.pieces.range(offset..offset + scalar.size()) {
            let mut piece = if format.size() == scalar.size() {
                self.reinterpret(value, scalar, format)
            } else {
                let (integer, narrow) =
                    (Scalar::unsigned(scalar.size().max(4)), Scalar::unsigned(format.size()));
                let bits = self.reinterpret(value, scalar, integer);
                let bits =
                    self.builder.binary(BinaryOp::Shr, integer, bits, Operand::i32(8 * (at - offset) as i32));
                let bits = self.builder.value(Op::Convert { to: narrow, from: integer }, &[bits]);
                self.reinterpret(bits, narrow, format)
            };
            let (access, address) = (Access::plain(Space::Local, format), Operand::Slot(slot));
            if let Some(Guard { pred, negated }) = guard {
                let old = self.builder.load(access, address);
                let args = if negated { [old, piece, pred] } else { [piece, old, pred] };
                piece = self.builder.value(Op::Select(format.register()), &args);
            }
            self.builder.store(access, address, piece);
        }
    }

    /// What storing `value` in one format and loading it in another of the same size gives.
    fn reinterpret(&mut self, value: Operand, from: Scalar, to: Scalar) -> Operand {
        let builder = &mut self.builder;
        match (from.register(), to.register()) {
            _ if from == to => value,
            (Type::Pred, _) => {
                builder.value(Op::Select(Type::I32), &[Operand::i32(1), Operand::i32(0), value])
            }
            (_, Type::Pred) => {
                let byte = builder.value(Op::Convert { to: Scalar::U8, from: Scalar::S32 }, &[value]);
                builder.value(Op::Compare(Comparison::Ne, Scalar::U32), &[byte, Operand::i32(0)])
            }
            _ if to.size() < 4 => builder.value(Op::Convert { to, from: Scalar::S32 }, &[value]),
            (from, to) if from == to => value,
            (from, to) => builder.value(Op::Bitcast { to, from }, &[value]),
        }
    }
}
