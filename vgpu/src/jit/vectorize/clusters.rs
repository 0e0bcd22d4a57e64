//! A test at run time for indices that are regular although analysis could not show it.
//!
//! `a[i ^ 1]`, `a[i / n]` and `a[min(i, n - 1)]` nearly always touch one or two neighbouring vectors. Finding
//! that out takes a few instructions, where a gather or a scatter takes dozens of cycles.

use minicuda_compiler::ir::{BinaryOp, Comparison, Scalar, Type};

use super::address::Indexed;
use super::affine::Packs;
use super::strip::{Mask, Strip};
use crate::jit::lanes::{Label, Reg, Ty};

/// How a pack's active lanes must lie, relative to its first lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Closeness {
    Consecutive,
    /// Less than a vector away, on either side.
    WithinAVector,
}

pub struct Cluster {
    /// The base and the byte offset of the first lane's element.
    pub first: [Reg; 2],
    /// How many elements each lane is from the first.
    pub distances: Reg,
}

impl Strip<'_, '_> {
    /// Goes on if every pack forms a cluster, and otherwise jumps to `scattered`.
    pub fn require_clusters(
        &mut self,
        places: &[Indexed],
        scalar: Scalar,
        closeness: Closeness,
        mask: &Mask,
        scattered: Label,
    ) -> Vec<Cluster> {
        let distances: Packs = places.iter().map(|place| self.distances_from_first(place.indices)).collect();
        let active_strays = |(&distances, &mask): (&Reg, &Reg)| {
            let strays = self.strays(distances, closeness);
            self.build.and(mask, strays)
        };
        let strays: Packs = distances.iter().zip(&mask.packs).map(active_strays).collect();
        let any_stray = self.any(&strays);
        self.build.leave_if(any_stray, scattered);
        let cluster = |(place, distances): (&Indexed, Reg)| Cluster {
            first: [place.base, self.first_offset(place, scalar, scattered)],
            distances,
        };
        places.iter().zip(distances).map(cluster).collect()
    }

    fn distances_from_first(&mut self, indices: Reg) -> Reg {
        let lane_zero = self.build.int(Ty::INTS, 0);
        let first = self.build.permute(indices, lane_zero);
        self.build.binary(BinaryOp::Sub, indices, first)
    }

    /// The lanes that are not close enough.
    fn strays(&mut self, distances: Reg, closeness: Closeness) -> Reg {
        if closeness == Closeness::Consecutive {
            let lane_numbers = self.build.table(Type::I32, |lane| lane as u64);
            return self.build.compare(Comparison::Ne, distances, lane_numbers);
        }
        let reach = self.lanes as i64;
        let from_start = self.build.binary_imm(BinaryOp::Add, distances, reach);
        self.build.compare_imm(Comparison::Ge, from_start, 2 * reach)
    }

    /// The first lane may be idle, in which case its index has not been checked yet.
    fn first_offset(&mut self, place: &Indexed, scalar: Scalar, otherwise: Label) -> Reg {
        let first = self.build.first_lane(place.indices);
        let from_lowest = self.build.binary(BinaryOp::Sub, first, place.lowest);
        let exists = self.build.compare(Comparison::Lt, from_lowest, place.count);
        self.build.unless(exists, otherwise);
        let first = self.build.convert(Scalar::S64, Scalar::S32, first);
        self.build.binary_imm(BinaryOp::Mul, first, scalar.size().into())
    }
}
