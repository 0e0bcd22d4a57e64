//! Loads: the cheapest instructions for where the lanes read.
//!
//! | The lanes read | Instructions |
//! | --- | --- |
//! | one address | a scalar load, or a broadcast |
//! | consecutive elements | a vector load |
//! | another pattern that is known now (`float4` arrays, strides) | a few loads, blended; see `pieces` |
//! | anything else | a gather, unless a test at run time finds the addresses close together after all |

use minicuda_compiler::ir::{Access, BinaryOp, Comparison, Inst, Op, Scalar, Type};

use super::address::{Indexed, Pattern, Places, Query};
use super::affine::{Packs, extremes, is_flat};
use super::clusters::{Closeness, Cluster};
use super::formats::stored_as;
use super::strip::{Mask, Results, Strip};
use crate::jit::lanes::{Builder, LaneOp, Memory, Reg, Ty};

impl Strip<'_, '_> {
    pub fn load(&mut self, access: Access, inst: &Inst, mask: &Mask) -> Results {
        let query = self.query(access, mask);
        let places = self.locate(access.space, inst.args[0], query);
        let loaded = self.load_from(&places, stored_as(access.scalar), access.count.into(), mask);
        let as_loaded =
            |packs: Packs| packs.into_iter().map(|reg| self.build.as_loaded(access.scalar, reg)).collect();
        let loaded = loaded.into_iter().map(as_loaded).collect();
        self.with_slow_path(query.slow, inst, mask, loaded)
    }

    pub fn query<'m>(&mut self, access: Access, mask: &'m Mask) -> Query<'m> {
        Query {
            element: access.scalar.size().into(),
            size: access.size().into(),
            mask,
            slow: self.build.label(),
        }
    }

    /// Gives each of the `count` elements as one scalar or one vector per pack.
    pub fn load_from(&mut self, places: &Places, scalar: Scalar, count: usize, mask: &Mask) -> Vec<Packs> {
        let by_pack: Vec<Vec<Reg>> = match places {
            Places::Patterned(patterns) => self.load_patterns(patterns, scalar, count),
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

    /// Packs that read the same addresses, as the rows of a block often do, share their loads.
    fn load_patterns(&mut self, patterns: &[Pattern], scalar: Scalar, count: usize) -> Vec<Vec<Reg>> {
        let keep_scalar = patterns.iter().all(|pattern| is_flat(&pattern.offsets));
        let mut loaded: Vec<Vec<Reg>> = Vec::new();
        for (pack, pattern) in patterns.iter().enumerate() {
            let elements = match patterns[..pack].iter().position(|other| other == pattern) {
                Some(earlier) => loaded[earlier].clone(),
                None => self.load_pattern(pattern, scalar, count, keep_scalar),
            };
            loaded.push(elements);
        }
        loaded
    }

    fn load_pattern(
        &mut self,
        pattern: &Pattern,
        scalar: Scalar,
        count: usize,
        keep_scalar: bool,
    ) -> Vec<Reg> {
        let size = i64::from(scalar.size());
        let ty = Ty::Vector(scalar.register());
        let address = [pattern.base, pattern.index];
        let first = extremes(&pattern.offsets).0;
        let at = |offset: i64| Memory { scalar, offset: offset as i32 };
        let elements = (0..count as i64).map(|element| element * size);
        if is_flat(&pattern.offsets) {
            let load = |within: i64| {
                let value = self.build.load_one(at(first + within), address[0], address[1]);
                if keep_scalar || self.build.ty(value).is_vector() { value } else { self.build.splat(value) }
            };
            return elements.map(load).collect();
        }
        if count == 1 && pattern.is_consecutive(size) {
            return vec![self.build.pinned(LaneOp::Load(at(first)), ty, &address)];
        }
        let element = |within: i64| {
            let offsets: Vec<i64> = pattern.offsets.iter().map(|offset| offset + within).collect();
            self.build.load_in_pieces(address, &offsets, scalar).unwrap_or_else(|| {
                let (base, all) = (self.build.add(address[0], address[1]), self.build.int(Ty::MASK, 1));
                let offsets = self.build.table(Type::I32, |lane| offsets[lane] as u64);
                self.gather_scaled(base, offsets, 1, scalar, all)
            })
        };
        elements.map(element).collect()
    }

    fn load_indexed(&mut self, places: &[Indexed], scalar: Scalar, mask: &Mask) -> Packs {
        let closeness = if scalar.size() <= 4 { Closeness::WithinAVector } else { Closeness::Consecutive };
        let scattered = self.build.label();
        let clusters = self.require_clusters(places, scalar, closeness, mask, scattered);
        let fast: Packs =
            clusters.iter().map(|cluster| self.load_cluster(cluster, scalar, closeness)).collect();
        if !self.build.is_targeted(scattered) {
            return fast;
        }
        let join = self.build.otherwise(scattered);
        let gather = |(&place, &mask): (&Indexed, &Reg)| self.gather(place, 0, scalar, mask);
        let gathered: Packs = places.iter().zip(&mask.packs).map(gather).collect();
        self.build.rejoin(join, &fast, &gathered).into()
    }

    /// Loads the vector that starts at the first lane's element and, if lanes may be on either side of that,
    /// the vector before it.
    fn load_cluster(&mut self, cluster: &Cluster, scalar: Scalar, closeness: Closeness) -> Reg {
        let ty = Ty::Vector(scalar.register());
        let load_at = |offset: i32| LaneOp::Load(Memory { scalar, offset });
        let after = self.build.pinned(load_at(0), ty, &cluster.first);
        if closeness == Closeness::Consecutive {
            return after;
        }
        let before =
            self.build.pinned(load_at(-(self.lanes as i32) * scalar.size() as i32), ty, &cluster.first);
        let [before, after] = [before, after].map(|vector| self.build.permute(vector, cluster.distances));
        let zero = self.build.int(Ty::INTS, 0);
        let is_before = self.build.pure(Op::Compare(Comparison::Lt, Scalar::S32), &[cluster.distances, zero]);
        self.build.select(is_before, before, after)
    }

    fn gather(&mut self, place: Indexed, element: usize, scalar: Scalar, mask: Reg) -> Reg {
        let base =
            self.build.binary_imm(BinaryOp::Add, place.base, element as i64 * i64::from(scalar.size()));
        self.gather_scaled(base, place.indices, scalar.size() as u8, scalar, mask)
    }

    /// Narrow elements are gathered as words, and the rest of each word dropped.
    fn gather_scaled(&mut self, base: Reg, indices: Reg, scale: u8, scalar: Scalar, mask: Reg) -> Reg {
        let words = self.build.pinned(
            LaneOp::Gather { scale },
            Ty::Vector(scalar.register()),
            &[base, indices, mask],
        );
        if scalar.size() < 4 { self.build.extend_narrow(scalar, words) } else { words }
    }
}

impl Pattern {
    pub fn is_consecutive(&self, size: i64) -> bool {
        self.offsets.windows(2).all(|pair| pair[1] - pair[0] == size)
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
