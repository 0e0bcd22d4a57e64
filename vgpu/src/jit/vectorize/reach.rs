//! Bounds checks that are made once for a whole launch.
//!
//! With the grid and `n` known, the facts show that `a[row * n + k]` stays between two fixed distances from `a`, in
//! every lane of every block. If that much of the arena lies around `a`, the access needs no check. The version
//! remembers this *reach*, and a later launch may use the version only if its own pointers leave as much room.

use std::ops::Range;

use minicuda_compiler::ir::{BinaryOp, Operand};

use super::address::{Pattern, Places};
use super::affine::{Affine, extremes, is_flat};
use super::strip::Strip;
use crate::jit::lanes::Reg;
use crate::launch::Launch;
use crate::memory::address::DEVICE_BIT;

/// A pattern's offsets must fit in instructions.
const FARTHEST_OFFSET: u64 = 1 << 30;

/// A load may start this far before the first element that it wants. The arena has such room after its end.
const LONGEST_VECTOR: i64 = 128;

/// What unchecked accesses may touch through one pointer.
#[derive(Clone)]
pub struct Reach {
    root: Root,
    /// Counted from the pointer.
    bytes: Range<i64>,
    align: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Root {
    /// The argument at this offset among the parameters.
    Argument(u32),
    /// A variable's address.
    Fixed(u64),
}

impl Reach {
    pub fn holds(&self, launch: &Launch) -> bool {
        let pointer = match self.root {
            Root::Argument(offset) => launch.argument_bits(offset, 8),
            Root::Fixed(address) => address,
        };
        let offset = launch.arena.offset(pointer);
        let is_inside =
            |distance| offset.checked_add_signed(distance).is_some_and(|at| at <= launch.arena.limit);
        pointer.is_multiple_of(self.align) && [0, self.bytes.start, self.bytes.end].into_iter().all(is_inside)
    }
}

impl Strip<'_, '_> {
    /// The places of `size` bytes at `roots + sum`, if they need no check.
    pub fn trusted_places(&mut self, roots: &[Reg], sum: &Affine, size: i64) -> Option<Places> {
        let root = self.known_root(roots)?;
        let reach = Reach { root, bytes: self.extent(sum, size)?, align: size as u64 };
        reach.holds(self.setting.launch).then_some(())?;
        let base = self.build.binary_imm(BinaryOp::And, roots[0], !DEVICE_BIT as i64);
        let pattern = |(scalar, offsets): (Reg, &[i64])| {
            let (index, constant) = self.build.split_constant(scalar);
            let near =
                |offset: &i64| offset.checked_add(constant).filter(|at| at.unsigned_abs() < FARTHEST_OFFSET);
            Some(Pattern { base, index, offsets: offsets.iter().map(near).collect::<Option<_>>()? })
        };
        let patterns = sum.packs().map(pattern).collect::<Option<_>>()?;
        self.rely_on(reach);
        Some(Places::Patterned(patterns))
    }

    /// Assumes that `pointer` is aligned, if it is, and if it is the base of a trusted pattern that reaches `far`.
    pub fn rely_on_alignment(&mut self, pointer: Operand, pattern: &Pattern, far: i64, align: i64) -> bool {
        let pointer = self.operand(pointer);
        let Some(roots) = self.scalars(&pointer) else { return false };
        let (root, launch) = (self.known_root(&roots), self.setting.launch);
        let is_trusted = pattern.base != self.inputs.arena_origin;
        let Some(reach) = self.notes.reaches.iter_mut().find(|reach| is_trusted && Some(reach.root) == root)
        else {
            return false;
        };
        let aligned = Reach { align: align as u64, ..reach.clone() };
        let pays = reach.bytes.end - reach.bytes.start >= far && aligned.holds(launch);
        if pays {
            *reach = aligned;
        }
        pays
    }

    fn known_root(&self, roots: &[Reg]) -> Option<Root> {
        (self.setting.variant.trusts_pointers && is_flat(roots)).then_some(())?;
        let argument = self.inputs.pointer_offsets.get(&roots[0]).map(|&offset| Root::Argument(offset));
        argument.or_else(|| self.build.constant(roots[0]).map(Root::Fixed))
    }

    /// `None` unless every lane's offset is known to be aligned.
    fn extent(&self, sum: &Affine, size: i64) -> Option<Range<i64>> {
        let (mut start, mut end) = (i64::MAX, i64::MIN);
        for (base, offsets) in sum.packs() {
            let (facts, (low, high)) = (self.build.facts(base), extremes(offsets));
            (facts.low_zeros >= size.ilog2()).then_some(())?;
            start = start.min(facts.min.checked_add(low)?);
            end = end.max(facts.max.checked_add(high)?.checked_add(size)?);
        }
        Some(start.checked_sub(LONGEST_VECTOR)?..end)
    }

    fn rely_on(&mut self, reach: Reach) {
        match self.notes.reaches.iter_mut().find(|known| known.root == reach.root) {
            Some(known) => {
                known.bytes = known.bytes.start.min(reach.bytes.start)..known.bytes.end.max(reach.bytes.end);
                known.align = known.align.max(reach.align);
            }
            None => self.notes.reaches.push(reach),
        }
    }
}
