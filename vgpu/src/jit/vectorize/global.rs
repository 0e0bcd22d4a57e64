//! Locates accesses to global memory, by the cheapest of three methods.
//!
//! - `a[i]` with `i` affine: a scalar offset, and a pattern that is known now. `reach` may spare it the check.
//! - `a[j]` with `j` any 32-bit vector: scalar bounds for `j`, which loops need not repeat.
//! - Anything else: a vector of 64-bit offsets.
//!
//! A generic address is tried as a global one, which it nearly always is. Offsets count from
//! [`ARENA_MARGIN`] bytes into the arena.

use minicuda_compiler::ir::{BinaryOp, Comparison, Operand, Scalar, Type};

use super::address::{Indexed, Pattern, Places, Query};
use super::affine::{Affine, Lanes, Packs, extremes, is_flat};
use super::strip::Strip;
use super::terms::Term;
use crate::jit::lanes::{Label, Reg, Ty};
use crate::memory::address::DEVICE_BIT;
use BinaryOp::*;

/// Fast paths stay this far inside the arena, so that one check covers every address within half of it.
pub const ARENA_MARGIN: i64 = 32 << 10;

/// Offsets within a pattern, and the scales of indices, must fit in instructions.
const LONGEST_PATTERN: u64 = 1 << 30;
const LARGEST_SCALE: i64 = 1 << 20;

impl Strip<'_, '_> {
    pub fn locate_global(&mut self, address: Operand, query: Query) -> Places {
        let places =
            self.locate_from_root(address, query).unwrap_or_else(|| self.index_arena(address, query));
        // Threads that spread out, as in a transposition, share cache lines with the other rows of their block.
        self.notes.sweep = self.notes.sweep.filter(|_| places.are_compact());
        self.note_conflicts(&places);
        places
    }

    /// The first two methods, which need a scalar pointer and at most one term that is not affine.
    fn locate_from_root(&mut self, address: Operand, query: Query) -> Option<Places> {
        let (root, terms) = self.terms(address);
        let roots = self.scalars(&root)?;
        let (regular, irregular): (Vec<Term>, Vec<Term>) =
            terms.into_iter().partition(|term| term.value.as_affine().is_some());
        match &irregular[..] {
            [] => {
                let sum = self.sum_of_affine_terms(&regular, query).filter(has_short_patterns)?;
                self.trusted_places(&roots, &sum, query.size).or_else(|| {
                    let offsets = self.add_to_roots(&roots, &sum, query);
                    Some(self.patterns_in_arena(&offsets, query))
                })
            }
            [index @ Term { narrow: Some(_), scale: 1..LARGEST_SCALE, .. }]
                if index.scale % query.size == 0 =>
            {
                let sum = self.sum_of_affine_terms(&regular, query).filter(Affine::is_flat)?;
                let offsets = Lanes::Affine(self.add_to_roots(&roots, &sum, query));
                let arrays = self.scalars(&offsets)?;
                Some(self.index_arrays(&arrays, index, query))
            }
            _ => None,
        }
    }

    /// `None` if the lanes cannot all be aligned.
    fn sum_of_affine_terms(&mut self, terms: &[Term], query: Query) -> Option<Affine> {
        let mut sum = self.int(Type::I64, 0);
        for term in terms {
            let wide = match (&term.value, term.narrow) {
                (Lanes::Affine(index), Some(from)) => self.widen_hopefully(index, from, query.slow),
                _ => term.value.clone(),
            };
            let scaled = self.binary_imm(Mul, Scalar::U64, &wide, term.scale);
            sum = self.binary(Add, Scalar::U64, &sum, &scaled);
        }
        sum.as_affine().filter(|sum| sum.offsets.iter().all(|offset| offset % query.size == 0)).cloned()
    }

    /// Widens an index as if it did not wrap within the strip. If it does wrap, the address is over 2 GiB from
    /// its array and fails the bounds check anyway. Only a larger arena needs a test of its own.
    fn widen_hopefully(&mut self, index: &Affine, from: Scalar, slow: Label) -> Lanes {
        let (mut bases, mut all_offsets) = (Packs::new(), Vec::new());
        for (base, offsets) in index.packs() {
            // A signed index sheds its constant, so that `a[i - 1]` and `a[i + 1]` share a base. An unsigned one
            // must not be taken below zero, so its base becomes its smallest value.
            let moved = match from {
                Scalar::S32 => -self.build.split_constant(base).1,
                _ if is_flat(&index.bases) => extremes(&index.offsets).0,
                _ => extremes(offsets).0,
            };
            let base = self.build.binary_imm(Add, base, moved);
            let wide = self.build.convert(Scalar::S64, from, base);
            let offsets: Vec<i64> = offsets.iter().map(|offset| offset - moved).collect();
            if self.setting.variant.huge_arena {
                self.require_no_wrap(wide, &offsets, from, slow);
            }
            bases.push(wide);
            all_offsets.extend(offsets);
        }
        Lanes::Affine(Affine { bases, offsets: all_offsets.into() })
    }

    fn require_no_wrap(&mut self, wide: Reg, offsets: &[i64], format: Scalar, slow: Label) {
        let (low, high) = extremes(offsets);
        let least = if format.is_signed() { i32::MIN.into() } else { 0 };
        let first = self.build.binary_imm(Add, wide, low - least);
        let fits = self.build.compare_imm(Comparison::Lt, first, (1 << 32) - (high - low));
        self.build.require(fits, slow);
    }

    /// The arena offsets of `roots + sum`, required to be aligned.
    fn add_to_roots(&mut self, roots: &[Reg], sum: &Affine, query: Query) -> Affine {
        let keeps_alignment =
            sum.bases.iter().all(|&base| self.build.facts(base).low_zeros >= query.size.ilog2());
        let add = |(&root, &base): (&Reg, &Reg)| {
            let start = if keeps_alignment {
                self.offset_if_aligned(root, query.size)
            } else {
                self.arena_offset(root)
            };
            self.build.add(start, base)
        };
        let bases = roots.iter().zip(&sum.bases).map(add).collect();
        let offsets = Affine { bases, offsets: sum.offsets.clone() };
        if !keeps_alignment {
            let aligned = self.is_aligned(&offsets, query.size);
            self.build.require(aligned, query.slow);
        }
        offsets
    }

    /// A misaligned pointer gets an offset that fails every bounds check. Unlike a test, this moves out of loops.
    fn offset_if_aligned(&mut self, pointer: Reg, size: i64) -> Reg {
        let offset = self.arena_offset(pointer);
        let excess = self.build.binary_imm(And, pointer, size - 1);
        let aligned = self.build.compare_imm(Comparison::Eq, excess, 0);
        let far_away = self.build.int(Ty::I64, 1 << 62);
        self.build.select(aligned, offset, far_away)
    }

    /// Works on a scalar or on a vector of addresses.
    fn arena_offset(&mut self, address: Reg) -> Reg {
        let origin = self.inputs.arena_origin;
        let origin = if self.build.ty(address).is_vector() { self.build.splat(origin) } else { origin };
        let host_address = self.build.binary_imm(And, address, !DEVICE_BIT as i64);
        self.build.binary(Sub, host_address, origin)
    }

    /// Checks the anchors at both ends of each pack, which are nearly always one and the same.
    fn patterns_in_arena(&mut self, sum: &Affine, query: Query) -> Places {
        let (mut patterns, mut checked) = (Vec::new(), Vec::new());
        for (base, offsets) in sum.packs() {
            let (rest, constant) = self.build.split_constant(base);
            let (low, high) = extremes(offsets);
            let anchors = [low, high].map(|offset| nearest_anchor(constant.wrapping_add(offset)));
            let indices = anchors.map(|anchor| self.build.binary_imm(Add, rest, anchor));
            for index in indices {
                if !checked.contains(&index) {
                    checked.push(index);
                    let inside = self.build.compare(Comparison::Lt, index, self.inputs.arena_span);
                    self.build.require(inside, query.slow);
                }
            }
            let from_anchor = constant.wrapping_sub(anchors[0]);
            let offsets = offsets.iter().map(|offset| offset.wrapping_add(from_anchor)).collect();
            patterns.push(Pattern { base: self.inputs.arena_origin, index: indices[0], offsets });
        }
        Places::Patterned(patterns)
    }

    /// `array[index]` with a vector of 32-bit indices. One unsigned comparison checks both ends:
    ///
    /// ```text
    /// arena:  |<---- before ----> array <---- after ---->|      index + before < before + after
    /// ```
    fn index_arrays(&mut self, arrays: &[Reg], index: &Term, query: Query) -> Places {
        let span = self.inputs.arena_span;
        let elements_per_index = index.scale / query.element;
        let most = i64::from(i32::MAX) / elements_per_index;
        let most_before = if index.narrow == Some(Scalar::S32) { most } else { 0 };
        let zero = self.build.int(Ty::I32, 0);
        let mut places = Vec::new();
        let mut from_lowest = Packs::new();
        let mut counts = Packs::new();
        for (&array, indices) in arrays.iter().zip(self.vectors(&index.value)) {
            let bytes_after = self.build.binary(Sub, span, array);
            let before = self.whole_steps(array, index.scale, most_before);
            let after = self.whole_steps(bytes_after, index.scale, most);
            let array_exists = self.build.compare(Comparison::Lt, array, span);
            let total = self.build.add(before, after);
            let count = self.build.select(array_exists, total, zero);
            let shift = self.build.splat(before);
            from_lowest.push(self.build.add(indices, shift));
            counts.push(count);

            let lowest = self.build.binary(Sub, zero, before);
            let base = self.build.add(self.inputs.arena_origin, array);
            let [indices, lowest, count] =
                [indices, lowest, count].map(|reg| self.build.binary_imm(Mul, reg, elements_per_index));
            places.push(Indexed { base, indices, lowest, count });
        }
        self.require_lanes(&from_lowest, &counts, 1, query);
        Places::Indexed(places)
    }

    /// How many steps of `scale` bytes fit in `bytes`, up to `most`.
    fn whole_steps(&mut self, bytes: Reg, scale: i64, most: i64) -> Reg {
        let steps = self.build.binary_imm(Div, bytes, scale);
        let limited = self.build.binary_imm(Min, steps, most);
        self.build.convert(Scalar::U32, Scalar::U64, limited)
    }

    /// Any vector of addresses, as indices into as much of the arena as 32-bit indices reach.
    fn index_arena(&mut self, address: Operand, query: Query) -> Places {
        let addresses = self.operand(address);
        let offsets: Packs =
            self.vectors(&addresses).into_iter().map(|vector| self.arena_offset(vector)).collect();
        let reach = self.build.binary_imm(Min, self.inputs.arena_span, i64::from(i32::MAX) * query.element);
        self.require_lanes(&offsets, &vec![reach; self.packs], query.size, query);
        let base = self.inputs.arena_origin;
        let lowest = self.build.int(Ty::I32, 0);
        let mut in_elements = |bytes: Reg| {
            let elements = self.build.binary_imm(Div, bytes, query.element);
            self.build.convert(Scalar::U32, Scalar::U64, elements)
        };
        let count = in_elements(reach);
        let place = |offsets: Reg| Indexed { base, indices: in_elements(offsets), lowest, count };
        Places::Indexed(offsets.into_iter().map(place).collect())
    }
}

fn has_short_patterns(offsets: &Affine) -> bool {
    offsets
        .packs()
        .map(|(_, offsets)| extremes(offsets))
        .all(|(low, high)| high.abs_diff(low) < LONGEST_PATTERN)
}

/// An address is safe if one within half a margin of it is. Rounding the constant part of an address to such an
/// *anchor* lets `a[i - 1]`, `a[i]` and `a[i + 1]` make the same check.
fn nearest_anchor(offset: i64) -> i64 {
    offset.wrapping_add(ARENA_MARGIN / 2).div_euclid(ARENA_MARGIN) * ARENA_MARGIN
}
