//! What becomes of each load: it may repeat an earlier access, or be merged with its neighbours.
//!
//! Both depend on knowing which stores could touch the same bytes. As in C++, two pointer arguments may overlap
//! unless one is `__restrict__`, so without that word a store keeps every later load from moving above it.

use minicuda_compiler::ir::{Access, Function, Guard, Inst, Op, Operand, Space, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::forms::{Form, Forms};
use super::loops::Counting;
use super::merge::Merger;
use super::pieces::Piece;

/// How many earlier accesses are remembered.
const MEMORY: usize = 256;

/// The bytes that an instruction touches.
#[derive(Clone)]
pub struct Place {
    pub address: Form,
    pub space: Space,
    pub size: i64,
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
    /// It moves so many bytes, and does the work of these items too.
    Leads(u32, Vec<usize>),
    Follows(Space),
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
        let mut merger = Merger::new(self, piece);
        for (index, inst) in piece.items.iter().map(|item| &item.inst).enumerate() {
            let effect = self.effect(inst);
            if let Some(values) = recall(known, inst, &effect) {
                fates.insert(index, Fate::Repeats(values));
                continue;
            }
            merger.add(index, &effect, &mut fates);
            remember(known, inst, effect);
        }
        merger.finish(&mut fates);
        fates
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
