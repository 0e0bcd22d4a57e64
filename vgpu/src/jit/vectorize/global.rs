//! Locates accesses to global memory, by the cheapest of three methods.
//!
//! - `a[i]` with `i` affine: a scalar offset, and a pattern that is known now.
//! - `a[j]` with `j` any 32-bit vector: scalar bounds for `j`, which loops need not repeat.
//! - Anything else: a vector of 64-bit offsets.
//!
//! A generic address is tried as a global one, which it nearly always is. Offsets count from
//! [`ARENA_MARGIN`] bytes into the arena.

use minicuda_compiler::ir::{BinaryOp, Comparison, Operand, Scalar, Type};

use super::address::{Indexed, Pattern, Places, Query, Term};
use super::affine::{Affine, Lanes, Packs, extremes, is_flat};
use super::strip::Strip;
use crate::jit::lanes::{Label, Reg, Ty};
use crate::memory::address::DEVICE_BIT;
use BinaryOp::*;

/// Fast paths stay this far inside the arena, so that one check covers every address within half of it.
pub const ARENA_MARGIN: i64 = 32 << 10;

impl Strip<'_, '_> {
    pub fn locate_global(&mut self, address: Operand, query: Query) -> Places {
        let (root, terms) = self.terms(address);
        let (affine, irregular): (Vec<Term>, Vec<Term>) =
            terms.into_iter().partition(|term| matches!(term.value, Lanes::Affine(_)));
        let is_index = |term: &Term| {
            term.narrow.is_some() && term.scale > 0 && term.scale < 1 << 20 && term.scale % query.size == 0
        };
        if let (Some(roots), [] | [_]) = (self.scalars(&root), &irregular[..])
            && irregular.iter().all(is_index)
            && let Some(sum) = self.sum_of_affine_terms(&affine, query)
        {
            let packs = sum.offsets.chunks(self.lanes);
            if irregular.is_empty()
                && packs.clone().map(extremes).all(|(low, high)| high.abs_diff(low) < 1 << 30)
            {
                let sum = self.add_to_roots(&roots, &sum, query);
                return self.patterns_in_arena(&sum, query);
            }
            if let ([index], true) = (&irregular[..], packs.clone().all(is_flat)) {
                let sum = Lanes::Affine(self.add_to_roots(&roots, &sum, query));
                let arrays = self.scalars(&sum).expect("it is the same throughout each pack");
                return self.index_arrays(&arrays, index, query);
            }
        }
        self.index_arena(address, query)
    }

    /// `None` if the lanes cannot all be aligned.
    fn sum_of_affine_terms(&mut self, terms: &[Term], query: Query) -> Option<Affine> {
        let zero = self.int(Type::I64, 0);
        let sum = terms.iter().fold(zero, |sum, term| {
            let wide = match (&term.value, term.narrow) {
                (Lanes::Affine(index), Some(from)) => self.widen_hopefully(index, from, query.slow),
                _ => term.value.clone(),
            };
            let scaled = self.binary_imm(Mul, Scalar::U64, &wide, term.scale);
            self.binary(Add, Scalar::U64, &sum, &scaled)
        });
        let Lanes::Affine(sum) = sum else { return None };
        sum.offsets.iter().all(|offset| offset % query.size == 0).then_some(sum)
    }

    /// Widens an index as if it did not wrap within the strip. If it does wrap, the address is over 2 GiB from
    /// its array and fails the bounds check anyway. Only a larger arena needs a test of its own.
    fn widen_hopefully(&mut self, index: &Affine, from: Scalar, slow: Label) -> Lanes {
        let widen = |(&base, offsets): (&Reg, &[i64])| {
            // An unsigned index must not be taken below zero, so its base becomes the smallest lane's value.
            let lowest = extremes(if is_flat(&index.bases) { &index.offsets } else { offsets }).0;
            let moved = if from.is_signed() { -self.b.split_constant(base).1 } else { lowest };
            let base = self.b.binary_imm(Add, base, moved);
            let (wide, offsets) = (
                self.b.convert(Scalar::S64, from, base),
                offsets.iter().map(|offset| offset - moved).collect::<Vec<_>>(),
            );
            if self.setting.variant.huge_arena {
                let ((low, high), least) =
                    (extremes(&offsets), if from.is_signed() { i32::MIN.into() } else { 0 });
                let first = self.b.binary_imm(Add, wide, low - least);
                let fits = self.b.compare_imm(Comparison::Lt, first, (1 << 32) - (high - low));
                self.b.require(fits, slow);
            }
            (wide, offsets)
        };
        let (bases, offsets): (Packs, Vec<Vec<i64>>) =
            index.bases.iter().zip(index.offsets.chunks(self.setting.target.lanes)).map(widen).unzip();
        Lanes::Affine(Affine { bases, offsets: offsets.concat().into() })
    }

    /// The arena offsets of `roots + sum`, required to be aligned.
    fn add_to_roots(&mut self, roots: &[Reg], sum: &Affine, query: Query) -> Affine {
        let keeps_alignment =
            sum.bases.iter().all(|&base| 1 << self.b.facts(base).low_zeros.min(8) >= query.size);
        let add = |(&root, &base): (&Reg, &Reg)| {
            let mut offset = self.arena_offset(root);
            if keeps_alignment {
                // Spoiling a misaligned root makes the bounds check fail, and this moves out of loops.
                let (excess, spoilt) =
                    (self.b.binary_imm(And, root, query.size - 1), self.b.int(Ty::I64, 1 << 62));
                let aligned = self.b.compare_imm(Comparison::Eq, excess, 0);
                offset = self.b.select(aligned, offset, spoilt);
            }
            self.b.add(offset, base)
        };
        let offsets =
            Affine { bases: roots.iter().zip(&sum.bases).map(add).collect(), offsets: sum.offsets.clone() };
        if !keeps_alignment {
            let aligned = self.is_aligned(&offsets, query.size);
            self.b.require(aligned, query.slow);
        }
        offsets
    }

    /// Works on a scalar or on a vector of addresses.
    fn arena_offset(&mut self, address: Reg) -> Reg {
        let origin = self.inputs.arena_origin;
        let origin = if self.b.ty(address).is_vector() { self.b.splat(origin) } else { origin };
        let host_address = self.b.binary_imm(And, address, !DEVICE_BIT as i64);
        self.b.binary(Sub, host_address, origin)
    }

    fn patterns_in_arena(&mut self, sum: &Affine, query: Query) -> Places {
        let mut checked = Vec::new();
        let pattern = |(&base, offsets): (&Reg, &[i64])| {
            let ((rest, constant), (low, high)) = (self.b.split_constant(base), extremes(offsets));
            // Nearby addresses round to the same anchor, and share its check.
            let anchors = [low, high]
                .map(|offset| constant.wrapping_add(offset).wrapping_add(ARENA_MARGIN / 2) & -ARENA_MARGIN);
            let indices = anchors.map(|anchor| self.b.binary_imm(Add, rest, anchor));
            for index in indices {
                if !checked.contains(&index) {
                    checked.push(index);
                    let inside = self.b.compare(Comparison::Lt, index, self.inputs.arena_span);
                    self.b.require(inside, query.slow);
                }
            }
            let offsets =
                offsets.iter().map(|offset| offset.wrapping_add(constant).wrapping_sub(anchors[0])).collect();
            Pattern { base: self.inputs.arena_origin, index: indices[0], offsets }
        };
        Places::Patterned(
            sum.bases.iter().zip(sum.offsets.chunks(self.setting.target.lanes)).map(pattern).collect(),
        )
    }

    /// `array[index]` with a vector of 32-bit indices: works out which indices stay in the arena, and compares.
    fn index_arrays(&mut self, arrays: &[Reg], index: &Term, query: Query) -> Places {
        let (span, per_index) = (self.inputs.arena_span, index.scale / query.element);
        let indices = self.vectors(&index.value);
        let (mut places, mut from_lowest, mut counts) = (Vec::new(), Packs::new(), Packs::new());
        for (&array, &indices) in arrays.iter().zip(&indices) {
            let (after, inside) =
                (self.b.binary(Sub, span, array), self.b.compare(Comparison::Lt, array, span));
            let [below, above] =
                [(array, index.narrow == Some(Scalar::S32)), (after, true)].map(|(bytes, allowed)| {
                    let whole = self.b.binary_imm(Div, bytes, index.scale);
                    let most = self.b.binary_imm(
                        Min,
                        whole,
                        if allowed { i64::from(i32::MAX) / per_index } else { 0 },
                    );
                    self.b.convert(Scalar::U32, Scalar::U64, most)
                });
            let (zero, both) = (self.b.int(Ty::I32, 0), self.b.add(below, above));
            let (lowest, count, below) =
                (self.b.binary(Sub, zero, below), self.b.select(inside, both, zero), self.b.splat(below));
            from_lowest.push(self.b.add(indices, below));
            counts.push(count);
            let [indices, lowest, count] =
                [indices, lowest, count].map(|reg| self.b.binary_imm(Mul, reg, per_index));
            places.push(Indexed {
                base: self.b.add(self.inputs.arena_origin, array),
                indices,
                lowest,
                count,
            });
        }
        self.require_lanes(&from_lowest, &counts, 1, query);
        Places::Indexed(places)
    }

    /// Any vector of addresses, as indices into the whole arena.
    fn index_arena(&mut self, address: Operand, query: Query) -> Places {
        let (addresses, shift) = (self.operand(address), i64::from(query.element.ilog2()));
        let offsets: Packs =
            self.vectors(&addresses).into_iter().map(|addresses| self.arena_offset(addresses)).collect();
        let reach = self.b.binary_imm(Min, self.inputs.arena_span, i64::from(i32::MAX) << shift);
        self.require_lanes(&offsets, &vec![reach; self.packs], query.size, query);
        let (base, lowest) = (self.inputs.arena_origin, self.b.int(Ty::I32, 0));
        let mut in_elements = |bytes: Reg| {
            let elements = self.b.binary_imm(Shr, bytes, shift);
            self.b.convert(Scalar::U32, Scalar::U64, elements)
        };
        let count = in_elements(reach);
        Places::Indexed(
            offsets
                .into_iter()
                .map(|offsets| Indexed { base, indices: in_elements(offsets), lowest, count })
                .collect(),
        )
    }
}
