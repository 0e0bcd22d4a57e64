//! What becomes of each load: it may repeat an earlier access, or be merged with its neighbours.
//!
//! Both depend on knowing which stores could touch the same bytes. As in C++, two pointer arguments may overlap
//! unless one is `__restrict__`, so without that word a store keeps every later load from moving above it.

use std::collections::BTreeMap;

use minicuda_compiler::ir::{Access, Function, Guard, Inst, Op, Operand, Space, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::forms::{Form, Forms, Terms};
use super::loops::Counting;
use super::pieces::Piece;

/// How many earlier accesses are remembered.
const MEMORY: usize = 256;
const WIDEST: i64 = 16;

/// The bytes that an instruction touches.
#[derive(Clone)]
pub struct Place {
    address: Form,
    space: Space,
    size: i64,
    /// The variable or argument that the address comes from.
    root: Option<Operand>,
    is_restrict: bool,
}

/// How an instruction must be ordered with others.
#[derive(Clone)]
pub enum Effect {
    None,
    Reads(Place),
    Writes(Place),
    Unknown,
}

pub enum Fate {
    /// Its results are these operands.
    Repeats(SmallVec<[Operand; 4]>),
    /// It loads so many bytes, and does the work of these later items too.
    Leads(u32, Vec<usize>),
    Follows,
}

/// A value that is both in memory and in registers.
#[derive(Clone)]
pub struct Known {
    place: Place,
    access: Access,
    guard: Option<Guard>,
    values: SmallVec<[Operand; 4]>,
}

pub struct Addresses<'a> {
    pub func: &'a Function,
    pub forms: &'a Forms,
    pub counting: &'a Counting,
}

impl Addresses<'_> {
    pub fn effect(&self, inst: &Inst) -> Effect {
        match inst.op {
            op if op.is_volatile() => Effect::Unknown,
            Op::Load(Access { space: Space::Const | Space::Param, .. }) => Effect::None,
            Op::Load(access) => Effect::Reads(self.place(inst.args[0], access.space, access.size())),
            Op::Store(access) => Effect::Writes(self.place(inst.args[0], access.space, access.size())),
            Op::Atomic(_, space, scalar) => Effect::Writes(self.place(inst.args[0], space, scalar.size())),
            op if op.is_pure() || matches!(op, Op::Shuffle(..) | Op::Vote(_) | Op::ActiveMask) => {
                Effect::None
            }
            _ => Effect::Unknown,
        }
    }

    /// By item. `known` is what holds at the start of the piece, and then at its end.
    pub fn fates(&self, piece: &Piece, known: &mut Vec<Known>) -> FxHashMap<usize, Fate> {
        let mut fates = FxHashMap::default();
        // The shared loads since the last store: by terms, then by offset.
        let mut loads: BTreeMap<Terms, BTreeMap<i64, (usize, i64)>> = BTreeMap::new();
        for (index, inst) in piece.items.iter().map(|item| &item.inst).enumerate() {
            let effect = self.effect(inst);
            if let Some(values) = recall(known, inst, &effect) {
                fates.insert(index, Fate::Repeats(values));
                continue;
            }
            match &effect {
                Effect::Reads(place) if place.space == Space::Shared && inst.guard.is_none() => {
                    let Form { terms, constant } = place.address.clone();
                    loads.entry(terms).or_default().entry(constant).or_insert((index, place.size));
                }
                Effect::Writes(Place { space: Space::Shared | Space::Generic, .. }) | Effect::Unknown => {
                    self.merge(piece, std::mem::take(&mut loads), &mut fates);
                }
                _ => {}
            }
            remember(known, inst, effect);
        }
        self.merge(piece, loads, &mut fates);
        fates
    }

    fn merge(
        &self,
        piece: &Piece,
        loads: BTreeMap<Terms, BTreeMap<i64, (usize, i64)>>,
        fates: &mut FxHashMap<usize, Fate>,
    ) {
        for (terms, mut by_offset) in loads {
            let alignment = self.alignment(&terms, piece);
            for bytes in [WIDEST, WIDEST / 2].into_iter().filter(|&bytes| bytes <= alignment) {
                let starts: Vec<i64> = by_offset.keys().copied().filter(|start| start % bytes == 0).collect();
                for range in starts.into_iter().map(|start| start..start.saturating_add(bytes)) {
                    let (mut items, sizes): (Vec<usize>, Vec<i64>) =
                        by_offset.range(range.clone()).map(|(_, &load)| load).unzip();
                    if items.len() > 1 && sizes.iter().sum::<i64>() == bytes {
                        by_offset.extract_if(range, |_, _| true).for_each(drop);
                        items.sort_unstable();
                        fates.extend(items[1..].iter().map(|&item| (item, Fate::Follows)));
                        fates.insert(items.remove(0), Fate::Leads(bytes as u32, items));
                    }
                }
            }
        }
    }

    /// The largest power of two, up to the widest load, that is sure to divide the sum.
    fn alignment(&self, terms: &Terms, piece: &Piece) -> i64 {
        let of_term = |&(operand, times): &(Operand, i64)| match (operand, self.counting.counter(operand)) {
            (Operand::Global(_), _) => WIDEST,
            (_, Some(counter)) => {
                let copies = if counter.header == piece.block { piece.copies.into() } else { 1 };
                let steps = Form::default().plus(&counter.step, copies);
                let own =
                    [&counter.start, &steps].map(|form| form.constant | self.alignment(&form.terms, piece));
                times.wrapping_mul(lowest_bit(own[0] | own[1]))
            }
            _ => times,
        };
        lowest_bit(terms.iter().map(of_term).fold(WIDEST, |bits, factor| bits | factor))
    }

    fn place(&self, pointer: Operand, space: Space, size: u32) -> Place {
        let address = self.forms.of(pointer);
        let root = self.root(&address);
        let is_restrict =
            self.func.params.iter().any(|param| param.is_restrict && root == Some(param.value.into()));
        Place { address, space, size: size.into(), root, is_restrict }
    }

    fn root(&self, address: &Form) -> Option<Operand> {
        let &(pointer, _) =
            address.terms.iter().find(|&&(operand, _)| self.func.type_of(operand) == Type::Ptr)?;
        match (pointer, self.counting.counter(pointer)) {
            (_, Some(counter)) => self.root(&counter.start),
            (Operand::Value(value), _) => {
                self.func.params.iter().any(|param| param.value == value).then_some(pointer)
            }
            _ => Some(pointer),
        }
    }
}

impl Effect {
    /// Must the two stay in order?
    pub fn conflicts_with(&self, other: &Effect) -> bool {
        match (self, other) {
            (Effect::None, _) | (_, Effect::None) | (Effect::Reads(_), Effect::Reads(_)) => false,
            (Effect::Unknown, _) | (_, Effect::Unknown) => true,
            (Effect::Reads(a) | Effect::Writes(a), Effect::Reads(b) | Effect::Writes(b)) => a.may_overlap(b),
        }
    }
}

impl Place {
    pub fn is_shared(&self) -> bool {
        self.space == Space::Shared
    }

    fn may_overlap(&self, other: &Place) -> bool {
        if self.space != other.space && ![self.space, other.space].contains(&Space::Generic) {
            return false;
        }
        if self.address.terms == other.address.terms {
            return (1 - other.size..self.size)
                .contains(&other.address.constant.wrapping_sub(self.address.constant));
        }
        match (self.root, other.root) {
            (Some(a), Some(b)) if a != b => {
                let are_variables = a.as_value().is_none() && b.as_value().is_none();
                !(are_variables || self.is_restrict || other.is_restrict)
            }
            _ => true,
        }
    }
}

/// The registers that already hold what a load would read.
fn recall(known: &[Known], inst: &Inst, effect: &Effect) -> Option<SmallVec<[Operand; 4]>> {
    let (Op::Load(access), Effect::Reads(place)) = (inst.op, effect) else { return None };
    let is_same = |earlier: &&Known| {
        earlier.access == access
            && earlier.place.address == place.address
            && (earlier.guard.is_none() || earlier.guard == inst.guard)
    };
    known.iter().find(is_same).map(|earlier| earlier.values.clone())
}

fn remember(known: &mut Vec<Known>, inst: &Inst, effect: Effect) {
    match &effect {
        Effect::Writes(place) => known.retain(|earlier| !earlier.place.may_overlap(place)),
        Effect::Unknown => known.clear(),
        Effect::None | Effect::Reads(_) => {}
    }
    let (place, access, values) = match (effect, inst.op) {
        (Effect::Reads(place), Op::Load(access)) => {
            (place, access, inst.results.iter().map(|&it| it.into()).collect())
        }
        (Effect::Writes(place), Op::Store(access)) => (place, access, inst.args[1..].into()),
        _ => return,
    };
    if known.len() == MEMORY {
        known.remove(0);
    }
    known.push(Known { place, access, guard: inst.guard, values });
}

fn lowest_bit(bits: i64) -> i64 {
    bits & bits.wrapping_neg()
}
