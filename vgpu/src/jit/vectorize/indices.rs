//! Which thread each lane of a strip is.
//!
//! With the block's shape known, `threadIdx` comes from the slot by constant divisions, which fold away. A general
//! version divides at run time: once per pack if rows are whole packs, and otherwise in every lane.

use minicuda_compiler::ir::{Axis, BinaryOp, Comparison, Op, Scalar, Special, Type};
use smallvec::smallvec;

use super::affine::Lanes;
use super::strip::{Mask, Strip};
use crate::jit::lanes::Ty;
use crate::jit::versions::Shape;

impl Strip<'_, '_> {
    pub fn special(&mut self, special: Special) -> Lanes {
        match special {
            Special::ThreadIdx(axis) => self.thread_index(axis),
            Special::BlockIdx(axis) => self.uniform(self.inputs.block[axis as usize]),
            Special::BlockDim(axis) => self.uniform(self.inputs.block_size[axis as usize]),
            Special::GridDim(axis) => self.uniform(self.inputs.grid[axis as usize]),
            Special::LaneId => self.lane_index(),
            Special::WarpSize => unreachable!("it has become a constant"),
        }
    }

    /// The lanes that are not padding.
    pub fn real_threads(&mut self) -> Mask {
        let block = self.setting.block;
        let all = Mask { packs: smallvec![self.build.int(Ty::MASK, 1); self.packs], occupied: true };
        if self.setting.variant.block().is_none() {
            let [x, y, z] = self.inputs.block_size;
            let rows = self.build.binary(BinaryOp::Mul, y, z);
            let threads = self.build.binary(BinaryOp::Mul, x, rows);
            return self.below(&all, self.slot(), self.uniform(threads));
        }
        let limits = [
            (self.slot(), block.row * block.shape.y * block.shape.z, block.slots),
            (self.thread_index(Axis::X), block.shape.x, block.row),
        ];
        limits.into_iter().filter(|&(_, limit, padded)| limit < padded).fold(
            all,
            |mask, (index, limit, _)| {
                let limit = self.int(Type::I32, limit.into());
                self.below(&mask, index, limit)
            },
        )
    }

    fn below(&mut self, mask: &Mask, index: Lanes, limit: Lanes) -> Mask {
        let inside = self.pure(Op::Compare(Comparison::Lt, Scalar::S32), &[index, limit]);
        self.narrow(mask, &inside, true)
    }

    fn slot(&self) -> Lanes {
        self.slot_plus(|lane| lane)
    }

    fn slot_plus(&self, offset: impl Fn(usize) -> usize) -> Lanes {
        self.affine(self.first_slot, |lane| if self.is_solo { 0 } else { offset(lane) as i64 })
    }

    pub fn lane_index(&mut self) -> Lanes {
        self.binary_imm(
            BinaryOp::Rem,
            Scalar::U32,
            &self.slot(),
            self.setting.launch.profile.warp_size.into(),
        )
    }

    fn thread_index(&mut self, axis: Axis) -> Lanes {
        match self.setting.variant.shape {
            Shape::Exactly(_) => self.index_in_known_block(axis),
            // Its other indices have become zeros.
            Shape::AnyLine => self.slot(),
            Shape::AnyWholePacks if !self.is_solo => {
                let lanes = self.lanes;
                let of_pack = self.index_in_any_block(self.slot_plus(|lane| lane - lane % lanes), axis);
                let zero = self.build.int(Ty::I32, 0);
                let in_pack =
                    self.affine(zero, |lane| if axis == Axis::X { (lane % lanes) as i64 } else { 0 });
                self.binary(BinaryOp::Add, Scalar::U32, &of_pack, &in_pack)
            }
            _ => self.index_in_any_block(self.slot(), axis),
        }
    }

    fn index_in_known_block(&mut self, axis: Axis) -> Lanes {
        let (block, slot) = (self.setting.block, self.slot());
        let (below, size, above) = match axis {
            Axis::X => (1, block.row, block.shape.y * block.shape.z),
            Axis::Y => (block.row, block.shape.y, block.shape.z),
            Axis::Z => (block.row * block.shape.y, block.shape.z, 1),
        };
        let index =
            if below > 1 { self.binary_imm(BinaryOp::Div, Scalar::U32, &slot, below.into()) } else { slot };
        if above > 1 { self.binary_imm(BinaryOp::Rem, Scalar::U32, &index, size.into()) } else { index }
    }

    fn index_in_any_block(&mut self, slot: Lanes, axis: Axis) -> Lanes {
        let sizes = self.inputs.block_size.map(|size| self.uniform(size));
        let earlier = sizes[..axis as usize].iter();
        let index = earlier.fold(slot, |index, size| self.binary(BinaryOp::Div, Scalar::U32, &index, size));
        self.binary(BinaryOp::Rem, Scalar::U32, &index, &sizes[axis as usize])
    }
}
