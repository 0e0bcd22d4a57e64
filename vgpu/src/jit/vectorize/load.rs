//! Loads: the cheapest instructions for where the lanes read.
//!
//! | The lanes read | Instructions |
//! | --- | --- |
//! | one address | a scalar load, or a broadcast |
//! | consecutive elements | a vector load |
//! | a few nearby vectors (`float4` arrays, small strides) | vector loads and permutes |
//! | anything else | a gather, unless a test at run time finds the addresses close together after all |

use minicuda_compiler::ir::{Access, BinaryOp, Comparison, Inst, Scalar, Type};
use smallvec::smallvec;

use super::address::{Indexed, Pattern, Places, Query};
use super::affine::{Packs, extremes, is_flat};
use super::formats::stored_as;
use super::strip::{Mask, Results, Strip};
use crate::jit::lanes::{Builder, Label, LaneOp, Memory, Reg, Ty};

/// A pattern that touches more vectors than this is better gathered.
const MAX_WINDOWS: usize = 4;

impl Strip<'_, '_> {
    pub fn load(&mut self, access: Access, inst: &Inst, mask: &Mask) -> Results {
        let query = self.query(access, mask);
        let places = self.locate(access.space, inst.args[0], query);
        let loaded = self.load_from(&places, stored_as(access.scalar), access.count.into(), mask);
        let loaded = loaded
            .iter()
            .map(|packs| packs.iter().map(|&reg| self.b.as_loaded(access.scalar, reg)).collect());
        let loaded: Vec<Packs> = loaded.collect();
        self.with_slow_path(query.slow, inst, mask, loaded)
    }

    pub fn query<'m>(&mut self, access: Access, mask: &'m Mask) -> Query<'m> {
        Query { element: access.scalar.size().into(), size: access.size().into(), mask, slow: self.b.label() }
    }

    /// Gives each of the `count` elements as one scalar or one vector per pack.
    pub fn load_from(&mut self, places: &Places, scalar: Scalar, count: usize, mask: &Mask) -> Vec<Packs> {
        let by_pack: Vec<Vec<Reg>> = match places {
            Places::Patterned(patterns) => {
                let keep_scalar = patterns.iter().all(|pattern| is_flat(&pattern.offsets));
                let mut loaded: Vec<Vec<Reg>> = Vec::new();
                for (pack, pattern) in patterns.iter().enumerate() {
                    let earlier = patterns[..pack]
                        .iter()
                        .position(|other| other == pattern)
                        .map(|other| loaded[other].clone());
                    loaded.push(
                        earlier.unwrap_or_else(|| self.load_pattern(pattern, scalar, count, keep_scalar)),
                    );
                }
                loaded
            }
            Places::Indexed(places) if count == 1 => return vec![self.load_indexed(places, scalar, mask)],
            Places::Indexed(places) => {
                let each = |(&place, &mask): (&Indexed, &Reg)| {
                    (0..count).map(|element| self.gather(place, element, scalar, mask)).collect()
                };
                places.iter().zip(&mask.packs).map(each).collect()
            }
        };
        (0..count).map(|element| by_pack.iter().map(|regs| regs[element]).collect()).collect()
    }

    fn load_pattern(
        &mut self,
        pattern: &Pattern,
        scalar: Scalar,
        count: usize,
        keep_scalar: bool,
    ) -> Vec<Reg> {
        let (size, ty) = (i64::from(scalar.size()), Ty::Vector(scalar.register()));
        let (address, first) = ([pattern.base, pattern.index], extremes(&pattern.offsets).0);
        let at = |offset: i64| Memory { scalar, offset: offset as i32 };
        let elements = (0..count as i64).map(|element| element * size);
        if is_flat(&pattern.offsets) {
            let load = |within: i64| {
                let value = self.b.load_one(at(first + within), address[0], address[1]);
                if keep_scalar || self.b.ty(value).is_vector() { value } else { self.b.splat(value) }
            };
            return elements.map(load).collect();
        }
        if pattern.is_consecutive(size) {
            return vec![self.b.pinned(LaneOp::Load(at(first)), ty, &address)];
        }
        if let Some(windows) = pattern.windows(size, self.lanes) {
            let vectors: Vec<Reg> =
                windows.iter().map(|&start| self.b.pinned(LaneOp::Load(at(start)), ty, &address)).collect();
            return elements.map(|within| self.pick(pattern, within, size, &windows, &vectors)).collect();
        }
        let (base, all) = (self.b.add(address[0], address[1]), self.b.int(Ty::MASK, 1));
        let gather = |within: i64| {
            let offsets = self.b.table(Type::I32, |lane| (pattern.offsets[lane] + within) as u64);
            self.gather_scaled(base, offsets, 1, scalar, all)
        };
        elements.map(gather).collect()
    }

    /// Assembles the elements `within` bytes after each lane's offset from the vectors loaded at `windows`.
    fn pick(&mut self, pattern: &Pattern, within: i64, size: i64, windows: &[i64], vectors: &[Reg]) -> Reg {
        let window_of = |lane: usize| windows.partition_point(|&start| start <= pattern.offsets[lane]) - 1;
        let indices = self.b.table(Type::I32, |lane| {
            ((pattern.offsets[lane] + within - windows[window_of(lane)]) / size) as u64
        });
        let first = self.b.permute(vectors[0], indices);
        (1..windows.len()).fold(first, |result, window| {
            let (from_here, picked) = (
                self.b.table(Type::Pred, |lane| (window_of(lane) == window).into()),
                self.b.permute(vectors[window], indices),
            );
            self.b.select(from_here, picked, result)
        })
    }

    /// Indices that could not be analysed are often regular all the same: `i ^ 1`, `i / n`, `min(i, n - 1)`.
    fn load_indexed(&mut self, places: &[Indexed], scalar: Scalar, mask: &Mask) -> Packs {
        let (size, ty, lanes) = (i64::from(scalar.size()), Ty::Vector(scalar.register()), self.lanes as i64);
        let scattered = self.b.label();
        let reach = (size <= 4).then_some(lanes);
        let nearby = self.require_nearby(places, size, reach, mask, scattered);
        let load_nearby = |(place, &(start, distances)): (&Indexed, &(Reg, Reg))| {
            let mut load = |offset: i64| {
                self.b.pinned(
                    LaneOp::Load(Memory { scalar, offset: offset as i32 }),
                    ty,
                    &[place.base, start],
                )
            };
            let from_first = load(0);
            let Some(before) = reach.map(|reach| load(-reach * size)) else { return from_first };
            let [from_first, before] = [from_first, before].map(|vector| self.b.permute(vector, distances));
            let is_before = self.b.compare_imm(Comparison::Ge, distances, lanes);
            self.b.select(is_before, before, from_first)
        };
        let fast: Packs = places.iter().zip(&nearby).map(load_nearby).collect();
        if !self.b.is_targeted(scattered) {
            return fast;
        }
        let join = self.b.otherwise(scattered);
        let gathered: Packs = places
            .iter()
            .zip(&mask.packs)
            .map(|(&place, &mask)| self.gather(place, 0, scalar, mask))
            .collect();
        self.b.rejoin(join, &fast, &gathered).into()
    }

    /// Goes on if each pack's active lanes are consecutive or, given a `reach`, within that many elements of its
    /// first lane. Gives that lane's byte offset, and every lane's distance from it.
    pub fn require_nearby(
        &mut self,
        places: &[Indexed],
        size: i64,
        reach: Option<i64>,
        mask: &Mask,
        otherwise: Label,
    ) -> Vec<(Reg, Reg)> {
        let (lane_zero, lane_numbers) =
            (self.b.int(Ty::INTS, 0), self.b.table(Type::I32, |lane| lane as u64));
        let (mut strays, mut distances): (Packs, Packs) = (smallvec![], smallvec![]);
        for (place, &mask) in places.iter().zip(&mask.packs) {
            let first = self.b.permute(place.indices, lane_zero);
            let distance = self.b.binary(BinaryOp::Sub, place.indices, first);
            let stray = match reach {
                Some(reach) => {
                    let from_start = self.b.binary_imm(BinaryOp::Add, distance, reach);
                    self.b.compare_imm(Comparison::Ge, from_start, 2 * reach)
                }
                None => self.b.compare(Comparison::Ne, distance, lane_numbers),
            };
            strays.push(self.b.and(mask, stray));
            distances.push(distance);
        }
        let any_stray = self.any(&strays);
        self.b.leave_if(any_stray, otherwise);
        let start = |place: &Indexed| {
            // The first lane may be idle, in which case it has not been checked.
            let first = self.b.first_lane(place.indices);
            let from_lowest = self.b.binary(BinaryOp::Sub, first, place.lowest);
            let exists = self.b.compare(Comparison::Lt, from_lowest, place.count);
            self.b.unless(exists, otherwise);
            let first = self.b.convert(Scalar::S64, Scalar::S32, first);
            self.b.binary_imm(BinaryOp::Mul, first, size)
        };
        places.iter().map(start).zip(distances).collect()
    }

    fn gather(&mut self, place: Indexed, element: usize, scalar: Scalar, mask: Reg) -> Reg {
        let base = self.b.binary_imm(BinaryOp::Add, place.base, element as i64 * i64::from(scalar.size()));
        self.gather_scaled(base, place.indices, scalar.size() as u8, scalar, mask)
    }

    /// Narrow elements are gathered as words, and the rest of each word dropped.
    fn gather_scaled(&mut self, base: Reg, indices: Reg, scale: u8, scalar: Scalar, mask: Reg) -> Reg {
        let words =
            self.b.pinned(LaneOp::Gather { scale }, Ty::Vector(scalar.register()), &[base, indices, mask]);
        if scalar.size() < 4 { self.b.extend_narrow(scalar, words) } else { words }
    }
}

impl Pattern {
    pub fn is_consecutive(&self, size: i64) -> bool {
        self.offsets.windows(2).all(|pair| pair[1] - pair[0] == size)
    }

    /// The offsets of a few vectors that together hold every lane's element, if elements can be permuted.
    pub fn windows(&self, size: i64, lanes: usize) -> Option<Vec<i64>> {
        let mut offsets = self.offsets.clone();
        offsets.sort_unstable();
        offsets.dedup_by(|offset, start| *offset < *start + size * lanes as i64);
        (size <= 4 && offsets.len() <= MAX_WINDOWS).then_some(offsets)
    }
}

impl Builder {
    /// One element: as a scalar, or, since floats are never scalar, in every lane of a vector.
    pub(super) fn load_one(&mut self, memory: Memory, base: Reg, index: Reg) -> Reg {
        match memory.scalar.register() {
            float @ (Type::F32 | Type::F64) => {
                self.pinned(LaneOp::LoadSplat(memory), Ty::Vector(float), &[base, index])
            }
            integer => self.pinned(LaneOp::Load(memory), Ty::Scalar(integer), &[base, index]),
        }
    }
}
