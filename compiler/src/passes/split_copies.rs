//! Small `copy` and `fill` instructions become loads and stores.
//!
//! Assigning a `float4` is a copy of 16 bytes aligned to 16, and becomes one `ld.v4.f32` and one `st.v4.f32`. That
//! is what a GPU does, and it leaves only loads and stores for [`split_slots`](super::split_slots) to deal with.
//!
//! A copy moves bytes and knows no types. We guess them from the other accesses to the slots involved, and a wrong
//! guess costs only a bitcast.

use std::collections::BTreeMap;

use super::Changed;
use super::addresses::Addresses;
use super::split_slots::splittable_slots;
use crate::entity::Table;
use crate::ir::*;

/// The most accesses that a copy becomes, unless that frees a slot from memory.
const MAX_ACCESSES: u64 = 8;
/// Formats spread from slot to slot along at most this many copies in the unlucky direction.
const SPREAD_ROUNDS: usize = 4;

/// For each slot, the format that is used at each offset.
type Layouts = Table<SlotId, BTreeMap<u32, Scalar>>;

/// Expands the copies and fills that are short, or that keep a slot in memory.
pub fn split_copies(func: &mut Function) -> Changed {
    if !func.insts().any(|inst| length(inst).is_some()) {
        return false;
    }
    let addresses = Addresses::new(func);
    let splittable = splittable_slots(func, &addresses);
    let layouts = layouts(func, &addresses);
    let mut changed = false;
    for block in func.blocks.keys() {
        for inst in std::mem::take(&mut func.blocks[block].insts) {
            match pieces(func, &inst, &addresses, &splittable, &layouts) {
                Some(pieces) => {
                    expand(&mut Builder::new(func, block, inst.loc), &inst, &pieces);
                    changed = true;
                }
                None => func.blocks[block].insts.push(inst),
            }
        }
    }
    changed
}

/// How many bytes a copy or a fill writes, if it could be expanded.
pub fn length(inst: &Inst) -> Option<u32> {
    match inst.op {
        Op::Copy { .. } => {}
        Op::Fill { .. } if inst.args[1].as_const().is_some() => {}
        _ => return None,
    }
    inst.args[2].as_const()?.bits.try_into().ok()
}

fn layouts(func: &Function, addresses: &Addresses) -> Layouts {
    let mut layouts: Layouts = Table::filled(func.slots.len(), BTreeMap::new());
    let mut copies = Vec::new();
    for inst in func.insts() {
        let Some((slot, offset)) = inst.args.first().and_then(|&first| addresses.in_slot(first)) else {
            continue;
        };
        if let Op::Load(access) | Op::Store(access) = inst.op {
            // Loading a `pred` would not carry its byte across unchanged.
            let scalar = if access.scalar == Scalar::Pred { Scalar::U8 } else { access.scalar };
            layouts[slot].extend(access.element_offsets(offset).map(|offset| (offset, scalar)));
        } else if let Some(length) = length(inst)
            && let Some(from) = addresses.in_slot(inst.args[1])
        {
            copies.extend([(from, (slot, offset), length), ((slot, offset), from, length)]);
        }
    }
    for _ in 0..SPREAD_ROUNDS {
        for &((from, start), (to, offset), length) in copies.iter().chain(copies.iter().rev()) {
            let known = layouts[from].range(start..start.saturating_add(length));
            for (at, scalar) in known.map(|(&at, &scalar)| (at, scalar)).collect::<Vec<_>>() {
                layouts[to].entry(offset.saturating_add(at - start)).or_insert(scalar);
            }
        }
    }
    layouts
}

/// One access of an expanded copy: `count` elements at `offset` from its start.
struct Piece {
    offset: u32,
    scalar: Scalar,
    count: u8,
}

/// The accesses that `inst` should become, if it should.
fn pieces(
    func: &Function,
    inst: &Inst,
    addresses: &Addresses,
    splittable: &Table<SlotId, bool>,
    layouts: &Layouts,
) -> Option<Vec<Piece>> {
    let length = length(inst)?;
    let (promised, sides) = match inst.op {
        Op::Copy { align, .. } => (align, &inst.args[..2]),
        Op::Fill { align, .. } => (align, &inst.args[..1]),
        _ => return None,
    };
    let places = sides.iter().map(|&side| addresses.place(side));
    let align =
        places.map(|place| place.map_or(promised, |place| place.align().max(promised))).min()?.min(16);
    let slots = || sides.iter().filter_map(|&side| addresses.in_slot(side));
    // A device function's pointers may turn out to be slots once it is inlined, and then the formats are known.
    let is_short = func.is_kernel && u64::from(length) <= MAX_ACCESSES * u64::from(align);
    if !is_short && !slots().any(|(slot, _)| splittable[slot]) {
        return None;
    }

    let (layout, start) = slots().next().map_or((None, 0), |(slot, offset)| (Some(&layouts[slot]), offset));
    let mut pieces = Vec::new();
    let mut offset = 0;
    while offset < length {
        let widest = (1 << (offset | align).trailing_zeros()).min(1 << (length - offset).ilog2());
        let (scalar, count) = widest_access(layout, start.saturating_add(offset), widest);
        pieces.push(Piece { offset, scalar, count });
        offset += scalar.size() * u32::from(count);
    }
    Some(pieces)
}

/// The widest access of at most `width` bytes at `offset` whose elements are the size that the layout uses there.
fn widest_access(layout: Option<&BTreeMap<u32, Scalar>>, offset: u32, width: u32) -> (Scalar, u8) {
    let range = layout.into_iter().flat_map(|layout| layout.range(offset..offset.saturating_add(width)));
    let mut formats = range.map(|(_, &scalar)| scalar).filter(|scalar| scalar.size() <= width);
    let scalar = formats.next().unwrap_or(Scalar::unsigned(width.min(4)));
    let count = width / scalar.size();
    if count <= 4 && formats.all(|other| other.size() == scalar.size()) {
        (scalar, count as u8)
    } else {
        widest_access(layout, offset, width / 2)
    }
}

/// All the loads come before the stores, since the two sides may overlap.
fn expand(builder: &mut Builder, inst: &Inst, pieces: &[Piece]) {
    let (Op::Copy { to, .. } | Op::Fill { to, .. }) = inst.op else { return };
    let access = |space, piece: &Piece| Access { count: piece.count, ..Access::plain(space, piece.scalar) };
    let address = |builder: &mut Builder, base, piece: &Piece| match piece.offset {
        0 => base,
        offset => builder.value(Op::PtrAdd, &[base, Operand::i64(offset.into())]),
    };
    let mut contents = |piece: &Piece| -> Vec<Operand> {
        if let Op::Copy { from, .. } = inst.op {
            let source = address(builder, inst.args[1], piece);
            let loaded = builder.emit(Op::Load(access(from, piece)), &[source]);
            return loaded.into_iter().map(Operand::from).collect();
        }
        let byte = inst.args[1].as_const().map_or(0, |byte| byte.bits as u8);
        let element =
            Operand::constant(piece.scalar.register(), piece.scalar.loaded(u64::from_le_bytes([byte; 8])));
        vec![element; piece.count.into()]
    };
    let contents: Vec<_> = pieces.iter().map(&mut contents).collect();
    for (piece, mut args) in pieces.iter().zip(contents) {
        args.insert(0, address(builder, inst.args[0], piece));
        builder.emit(Op::Store(access(to, piece)), &args);
    }
}
