//! Stores. Unlike a load, a store may touch nothing on behalf of an idle lane: another block may own that byte.

use minicuda_compiler::ir::{Access, BinaryOp, Inst, Scalar, Type};

use super::address::{Indexed, Pattern, Places};
use super::affine::{Lanes, Packs, is_flat};
use super::formats::stored_as;
use super::strip::{Mask, Results, Strip};
use crate::jit::lanes::{LaneOp, MaskedStores, Memory, Reg, Ty};

impl Strip<'_, '_> {
    pub fn store(&mut self, access: Access, inst: &Inst, mask: &Mask) -> Results {
        let (query, values) = (self.query(access, mask), self.operands(&inst.args[1..]));
        let places = self.locate(access.space, inst.args[0], query);
        self.store_to(&places, stored_as(access.scalar), &values, mask);
        self.with_slow_path(query.slow, inst, mask, Vec::new())
    }

    pub fn store_to(&mut self, places: &Places, scalar: Scalar, values: &[Lanes], mask: &Mask) {
        let mut numbers =
            |value: &Lanes| self.vectors(value).into_iter().map(|vector| self.b.as_number(vector)).collect();
        let elements: Vec<Packs> = values.iter().map(&mut numbers).collect();
        let of_pack = |pack: usize| elements.iter().map(|element| element[pack]).collect::<Vec<Reg>>();
        match places {
            Places::Patterned(patterns) => {
                for (pack, pattern) in patterns.iter().enumerate() {
                    if self.b.constant(mask.packs[pack]) != Some(0) {
                        self.store_pattern(pattern, scalar, &of_pack(pack), mask.packs[pack]);
                    }
                }
            }
            Places::Indexed(places) => {
                let scattered = self.b.label();
                if let [values] = &elements[..] {
                    let nearby = self.require_nearby(places, scalar.size().into(), None, mask, scattered);
                    for (pack, (place, (start, _))) in places.iter().zip(nearby).enumerate() {
                        self.store_consecutive(
                            [place.base, start],
                            Memory { scalar, offset: 0 },
                            values[pack],
                            mask.packs[pack],
                        );
                    }
                    if !self.b.is_targeted(scattered) {
                        return;
                    }
                }
                let join = self.b.is_targeted(scattered).then(|| self.b.otherwise(scattered));
                for (pack, &Indexed { base, indices, .. }) in places.iter().enumerate() {
                    self.scatter(
                        base,
                        indices,
                        scalar.size().into(),
                        scalar,
                        &of_pack(pack),
                        mask.packs[pack],
                    );
                }
                join.into_iter().for_each(|join| _ = self.b.rejoin(join, &[], &[]));
            }
        }
    }

    fn store_pattern(&mut self, pattern: &Pattern, scalar: Scalar, values: &[Reg], mask: Reg) {
        let (size, address) = (i64::from(scalar.size()), [pattern.base, pattern.index]);
        let at = |offset: i64| Memory { scalar, offset: offset as i32 };
        if pattern.is_consecutive(size) {
            return self.store_consecutive(address, at(pattern.offsets[0]), values[0], mask);
        }
        let overlaps =
            pattern.offsets.iter().enumerate().any(|(lane, offset)| pattern.offsets[..lane].contains(offset));
        if let Some(windows) = pattern.windows(size, self.lanes).filter(|_| !overlaps) {
            for start in windows {
                let (vector, lanes) = self.fill_window(pattern, start, size, values, mask);
                self.store_consecutive(address, at(start), vector, lanes);
            }
            return;
        }
        // When all lanes write one address, only the last of them matters.
        let on = |lane: usize| self.b.program.element(mask, lane) == Some(1);
        let last = (0..self.lanes).rfind(|&lane| on(lane)).filter(|_| is_flat(&pattern.offsets));
        let mask = last.map_or(mask, |last| self.b.table(Type::Pred, |lane| (lane == last).into()));
        let (base, offsets) = (
            self.b.add(address[0], address[1]),
            self.b.table(Type::I32, |lane| pattern.offsets[lane] as u64),
        );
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
        let lanes = self.b.table(Type::I32, |place| writer(place).map_or(0, |(lane, _)| lane as u64));
        let first = self.b.permute(values[0], lanes);
        let vector = values.iter().enumerate().skip(1).fold(first, |vector, (element, &value)| {
            let here = self.b.table(Type::Pred, |place| {
                writer(place).is_some_and(|(_, written)| written == element as i64).into()
            });
            let moved = self.b.permute(value, lanes);
            self.b.select(here, moved, vector)
        });
        let (written, active) =
            (self.b.table(Type::Pred, |place| writer(place).is_some().into()), self.b.as_number(mask));
        let active = self.b.permute(active, lanes);
        let active = self.b.as_loaded(Scalar::Pred, active);
        (vector, self.b.and(written, active))
    }

    fn store_consecutive(&mut self, [base, index]: [Reg; 2], memory: Memory, value: Reg, mask: Reg) {
        let (store, support) = (LaneOp::Store(memory), self.setting.target.masked_stores);
        if support == MaskedStores::Free && self.b.constant(mask) != Some(1) {
            self.b.pinned(store, Ty::Nothing, &[base, index, value, mask]);
            return;
        }
        let (full, partial) = (self.is_full(mask), self.b.label());
        self.b.unless(full, partial);
        self.b.pinned(store, Ty::Nothing, &[base, index, value]);
        if !self.b.is_targeted(partial) {
            return;
        }
        let join = self.b.otherwise(partial);
        if support == MaskedStores::Slow && memory.scalar.size() >= 4 {
            let any = self.b.any(mask);
            let some = self.b.only_if(any);
            self.b.pinned(store, Ty::Nothing, &[base, index, value, mask]);
            self.b.end_if(some);
        } else {
            let start = self.b.add(base, index);
            let start = self.b.binary_imm(BinaryOp::Add, start, memory.offset.into());
            let lanes = self.b.table(Type::I32, |lane| lane as u64);
            self.scatter(start, lanes, memory.scalar.size().into(), memory.scalar, &[value], mask);
        }
        self.b.rejoin(join, &[], &[]);
    }

    /// Stores lane by lane, at `base + index * scale`.
    fn scatter(&mut self, base: Reg, indices: Reg, scale: i64, scalar: Scalar, values: &[Reg], mask: Reg) {
        let scalar = if scalar.is_float() {
            [Scalar::U32, Scalar::U64][usize::from(scalar.size() == 8)]
        } else {
            scalar
        };
        self.each_lane(mask, &[&[indices], values].concat(), None, |b, lane| {
            let index = b.convert(Scalar::S64, Scalar::S32, lane[0]);
            let index = b.binary_imm(BinaryOp::Mul, index, scale);
            for (element, &value) in lane[1..].iter().enumerate() {
                let memory = Memory { scalar, offset: element as i32 * scalar.size() as i32 };
                b.pinned(LaneOp::Store(memory), Ty::Nothing, &[base, index, value]);
            }
            None
        });
    }
}
