//! Stores. Unlike a load, a store to global memory may touch nothing on behalf of an idle lane: another block may own
//! that byte. The workspace is this thread's alone, so there an idle lane may write back what it finds.

use minicuda_compiler::ir::{Access, BinaryOp, Inst, Scalar, Space, Type};

use super::address::{Indexed, Pattern, Places};
use super::affine::{Lanes, is_flat};
use super::clusters::Closeness;
use super::formats::stored_as;
use super::strip::{Mask, Results, Strip};
use crate::jit::lanes::{LaneOp, MaskedStores, Memory, Reg, Ty};

/// A pattern that touches more vectors than this is better stored lane by lane.
const MAX_WINDOWS: usize = 4;

impl Strip<'_, '_> {
    pub fn store(&mut self, access: Access, inst: &Inst, mask: &Mask) -> Results {
        let query = self.query(access, mask);
        let values = self.operands(&inst.args[1..]);
        let places = self.locate(access.space, inst.args[0], query);
        let is_global = matches!(access.space, Space::Global | Space::Generic);
        let streams = is_global && access.count == 1 && self.should_stream(inst.args[0], &places, query.size);
        match &places {
            Places::Patterned(patterns) if streams => {
                self.stream(patterns, stored_as(access.scalar), &values[0], mask)
            }
            _ => self.store_to(&places, access.space, stored_as(access.scalar), &values, mask),
        }
        self.with_slow_path(query.slow, inst, mask, Vec::new())
    }

    fn stream(&mut self, patterns: &[Pattern], scalar: Scalar, value: &Lanes, mask: &Mask) {
        let vectors = self.vectors(value);
        let common =
            mask.packs.iter().copied().reduce(|a, b| self.build.and(a, b)).expect("a strip has packs");
        let (full, partial) = (self.is_full(common), self.build.label());
        self.build.unless(full, partial);
        for (pattern, vector) in patterns.iter().zip(vectors) {
            let memory = Memory { scalar, offset: pattern.offsets[0] as i32 };
            self.build.pinned(LaneOp::Stream(memory), Ty::Nothing, &[pattern.base, pattern.index, vector]);
        }
        if self.build.is_targeted(partial) {
            let join = self.build.otherwise(partial);
            let places = Places::Patterned(patterns.to_vec());
            self.store_to(&places, Space::Global, scalar, std::slice::from_ref(value), mask);
            self.build.rejoin(join, &[], &[]);
        }
    }

    /// `values` are the elements of one access: one, or those of a `float4` or the like.
    pub fn store_to(&mut self, places: &Places, space: Space, scalar: Scalar, values: &[Lanes], mask: &Mask) {
        let mut by_pack = vec![Vec::new(); self.packs];
        for value in values {
            for (pack, vector) in self.vectors(value).into_iter().enumerate() {
                by_pack[pack].push(self.build.as_number(vector));
            }
        }
        match places {
            Places::Patterned(patterns) => {
                for ((pattern, values), &mask) in patterns.iter().zip(&by_pack).zip(&mask.packs) {
                    if self.build.constant(mask) != Some(0) {
                        let is_private = matches!(space, Space::Shared | Space::Local);
                        self.store_pattern(pattern, scalar, values, mask, is_private);
                    }
                }
            }
            Places::Indexed(places) if values.len() == 1 => {
                self.store_indexed(places, scalar, &by_pack, mask)
            }
            Places::Indexed(places) => self.scatter_packs(places, scalar, &by_pack, mask),
        }
    }

    fn store_indexed(&mut self, places: &[Indexed], scalar: Scalar, by_pack: &[Vec<Reg>], mask: &Mask) {
        let scattered = self.build.label();
        let clusters = self.require_clusters(places, scalar, Closeness::Consecutive, mask, scattered);
        for ((cluster, values), &mask) in clusters.iter().zip(by_pack).zip(&mask.packs) {
            self.store_consecutive(cluster.first, Memory { scalar, offset: 0 }, values[0], mask);
        }
        if self.build.is_targeted(scattered) {
            let join = self.build.otherwise(scattered);
            self.scatter_packs(places, scalar, by_pack, mask);
            self.build.rejoin(join, &[], &[]);
        }
    }

    fn scatter_packs(&mut self, places: &[Indexed], scalar: Scalar, by_pack: &[Vec<Reg>], mask: &Mask) {
        for ((place, values), &mask) in places.iter().zip(by_pack).zip(&mask.packs) {
            self.scatter(place.base, place.indices, scalar.size().into(), scalar, values, mask);
        }
    }

    fn store_pattern(
        &mut self,
        pattern: &Pattern,
        scalar: Scalar,
        values: &[Reg],
        mask: Reg,
        is_private: bool,
    ) {
        let (size, has_free_masks) =
            (i64::from(scalar.size()), self.setting.target.masked_stores == MaskedStores::Free);
        let address = [pattern.base, pattern.index];
        let at = |offset: i64| Memory { scalar, offset: offset as i32 };
        if values.len() == 1 && pattern.is_consecutive(size) {
            let memory = at(pattern.offsets[0]);
            if is_private && !has_free_masks {
                return self.blend_into(address, memory, values[0], mask);
            }
            return self.store_consecutive(address, memory, values[0], mask);
        }
        let overlaps =
            pattern.offsets.iter().enumerate().any(|(lane, offset)| pattern.offsets[..lane].contains(offset));
        // Where a masked store is slow, only whole windows are worth it.
        let pays = |windows: &Vec<i64>| !overlaps && (has_free_masks || windows.len() == values.len());
        if let Some(windows) = windows(pattern, size).filter(pays) {
            for start in windows {
                let (vector, lanes) = self.fill_window(pattern, start, size, values, mask);
                self.store_consecutive(address, at(start), vector, lanes);
            }
            return;
        }
        // When all lanes write one address, only the last of them matters.
        let on = |lane: usize| self.build.program.element(mask, lane) == Some(1);
        let last = (0..self.lanes).rfind(|&lane| on(lane)).filter(|_| is_flat(&pattern.offsets));
        let mask = last.map_or(mask, |last| self.build.table(Type::Pred, |lane| (lane == last).into()));
        let base = self.build.add(address[0], address[1]);
        let offsets = self.build.table(Type::I32, |lane| pattern.offsets[lane] as u64);
        self.scatter(base, offsets, 1, scalar, values, mask);
    }

    /// What the lanes write into the vector at offset `start`, and which of its elements they write.
    fn fill_window(
        &mut self,
        pattern: &Pattern,
        start: i64,
        size: i64,
        values: &[Reg],
        mask: Reg,
    ) -> (Reg, Reg) {
        let writer = |place: usize| {
            let distances = pattern.offsets.iter().map(|offset| (start - offset) / size + place as i64);
            distances.enumerate().find(|(_, element)| (0..values.len() as i64).contains(element))
        };
        let lanes = self.build.table(Type::I32, |place| writer(place).map_or(0, |(lane, _)| lane as u64));
        let first = self.build.permute(values[0], lanes);
        let vector = values.iter().enumerate().skip(1).fold(first, |vector, (element, &value)| {
            let here = self.build.table(Type::Pred, |place| {
                writer(place).is_some_and(|(_, written)| written == element as i64).into()
            });
            let moved = self.build.permute(value, lanes);
            self.build.select(here, moved, vector)
        });
        let written = self.build.table(Type::Pred, |place| writer(place).is_some().into());
        let active = self.build.as_number(mask);
        let active = self.build.permute(active, lanes);
        let active = self.build.as_loaded(Scalar::Pred, active);
        (vector, self.build.and(written, active))
    }

    fn blend_into(&mut self, [base, index]: [Reg; 2], memory: Memory, value: Reg, mask: Reg) {
        let old = self.build.pinned(LaneOp::Load(memory), self.build.ty(value), &[base, index]);
        let blend = self.build.select(mask, value, old);
        self.build.pinned(LaneOp::Store(memory), Ty::Nothing, &[base, index, blend]);
    }

    fn store_consecutive(&mut self, [base, index]: [Reg; 2], memory: Memory, value: Reg, mask: Reg) {
        let store = LaneOp::Store(memory);
        let support = self.setting.target.masked_stores;
        if support == MaskedStores::Free && self.build.constant(mask) != Some(1) {
            self.build.pinned(store, Ty::Nothing, &[base, index, value, mask]);
            return;
        }
        let (full, partial) = (self.is_full(mask), self.build.label());
        self.build.unless(full, partial);
        self.build.pinned(store, Ty::Nothing, &[base, index, value]);
        if !self.build.is_targeted(partial) {
            return;
        }
        let join = self.build.otherwise(partial);
        if support == MaskedStores::Slow && memory.scalar.size() >= 4 {
            let any = self.build.any(mask);
            let some = self.build.only_if(any);
            self.build.pinned(store, Ty::Nothing, &[base, index, value, mask]);
            self.build.end_if(some);
        } else {
            let start = self.build.add(base, index);
            let start = self.build.binary_imm(BinaryOp::Add, start, memory.offset.into());
            let lanes = self.build.table(Type::I32, |lane| lane as u64);
            self.scatter(start, lanes, memory.scalar.size().into(), memory.scalar, &[value], mask);
        }
        self.build.rejoin(join, &[], &[]);
    }

    /// Stores lane by lane, at `base + index * scale`.
    fn scatter(&mut self, base: Reg, indices: Reg, scale: i64, scalar: Scalar, values: &[Reg], mask: Reg) {
        let scalar = match scalar {
            Scalar::F32 => Scalar::U32,
            Scalar::F64 => Scalar::U64,
            integer => integer,
        };
        self.each_lane(mask, &[&[indices], values].concat(), None, |build, lane| {
            let index = build.convert(Scalar::S64, Scalar::S32, lane[0]);
            let index = build.binary_imm(BinaryOp::Mul, index, scale);
            for (element, &value) in lane[1..].iter().enumerate() {
                let memory = Memory { scalar, offset: element as i32 * scalar.size() as i32 };
                build.pinned(LaneOp::Store(memory), Ty::Nothing, &[base, index, value]);
            }
            None
        });
    }
}

/// The offsets of a few vectors that together hold every lane's element, if elements can be permuted.
fn windows(pattern: &Pattern, size: i64) -> Option<Vec<i64>> {
    let mut offsets = pattern.offsets.clone();
    offsets.sort_unstable();
    offsets.dedup_by(|offset, start| *offset < *start + size * pattern.offsets.len() as i64);
    (size <= 4 && offsets.len() <= MAX_WINDOWS).then_some(offsets)
}
