//! One region's code for one strip of threads: the state of the translation, and each kind of instruction.

use std::rc::Rc;

use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{
    Axis, BinaryOp, Comparison, Inst, Op, Operand, Scalar, Space, Special, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::affine::{Lanes, Packs};
use super::{Inputs, Kernel, Setting};
use crate::jit::lanes::{Builder, Reg, Ty};
use crate::jit::regions::{Region, SaveId, Schedule};
use crate::jit::services::Request;

pub type Results = SmallVec<[Lanes; 1]>;

pub struct Strip<'k, 'a> {
    pub build: &'k mut Builder,
    pub setting: &'a Setting<'a>,
    pub(super) inputs: &'k Inputs,
    pub requests: &'k mut Vec<Request>,
    pub region: &'a Region,
    /// Lanes per pack.
    pub lanes: usize,
    pub packs: usize,
    pub first_slot: Reg,
    /// The offsets of a value that is the same throughout each pack.
    pub zeros: Rc<[i64]>,
    pub values: Table<Value, Option<Lanes>>,
    pub definitions: Table<Value, Option<&'a Inst>>,
    pub used: FxHashSet<Operand>,
    /// The uniform saves, as they were when the region began.
    pub restored: FxHashMap<SaveId, Reg>,
}

/// The lanes that run an instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    pub packs: Packs,
    /// At least one lane is known to be on.
    pub occupied: bool,
}

impl<'k, 'a> Strip<'k, 'a> {
    pub(super) fn new(
        kernel: &'k mut Kernel<'a>,
        region: &'a Region,
        packs: usize,
        first_slot: Reg,
        restored: FxHashMap<SaveId, Reg>,
    ) -> Self {
        let (func, lanes) = (&region.func, kernel.setting.target.lanes);
        let at_ends = func.blocks.keys().flat_map(|block| func.operands_at_end(block));
        let mut strip = Self {
            build: &mut kernel.build,
            setting: kernel.setting,
            inputs: &kernel.inputs,
            requests: &mut kernel.requests,
            region,
            lanes,
            packs,
            first_slot,
            zeros: vec![0; packs * lanes].into(),
            values: Table::filled(func.values.len(), None),
            definitions: func.definitions(),
            used: func.insts().flat_map(Inst::operands).chain(at_ends).collect(),
            restored,
        };
        for (&param, &reg) in &kernel.inputs.params {
            strip.values[param] = Some(strip.uniform(reg));
        }
        strip
    }

    /// Runs region `number` for those threads of the strip that are due to.
    pub fn run(mut self, number: usize) {
        let mut mask = self.real_threads();
        let due = match self.setting.plan.schedule {
            _ if number == 0 => None,
            Schedule::Together => None,
            Schedule::WithExits => Some(SaveId::NEXT_OF_THREAD),
            Schedule::Scattered => Some(SaveId::CURRENT_OF_THREAD),
        };
        if let Some(save) = due {
            let operands = [self.restore(save), self.int(Type::I32, number as i64)];
            let is_due = self.pure(Op::Compare(Comparison::Eq, Scalar::U32), &operands);
            mask = self.narrow(&mask, &is_due, true);
        }
        self.run_blocks(mask);
    }

    pub fn width(&self) -> usize {
        self.packs * self.lanes
    }

    /// The lanes that are not padding.
    fn real_threads(&mut self) -> Mask {
        let block = self.setting.block;
        let rows = block.shape.y * block.shape.z;
        let mut mask = Mask { packs: smallvec![self.build.int(Ty::MASK, 1); self.packs], occupied: true };
        let limits = [
            (self.slot(), block.row * rows, block.slots),
            (self.thread_index(Axis::X), block.shape.x, block.row),
        ];
        for (index, limit, _) in limits.into_iter().filter(|&(_, limit, padded)| limit < padded) {
            let limit = self.int(Type::I32, limit.into());
            let inside = self.pure(Op::Compare(Comparison::Lt, Scalar::S32), &[index, limit]);
            mask = self.narrow(&mask, &inside, true);
        }
        mask
    }

    /// The lanes of `mask` in which `cond` is `wanted`.
    pub fn narrow(&mut self, mask: &Mask, cond: &Lanes, wanted: bool) -> Mask {
        let conds = self.vectors(cond);
        let within = |(&mask, &cond): (&Reg, &Reg)| {
            let cond = if wanted { cond } else { self.build.not(cond) };
            self.build.and(mask, cond)
        };
        let packs: Packs = mask.packs.iter().zip(&conds).map(within).collect();
        Mask { occupied: mask.occupied && packs == mask.packs, packs }
    }

    /// Is any lane on in these masks?
    pub fn any(&mut self, masks: &[Reg]) -> Reg {
        let union = self.union(masks);
        self.build.any(union)
    }

    fn union(&mut self, masks: &[Reg]) -> Reg {
        let (left, right) = match masks {
            [only] => return *only,
            _ => masks.split_at(masks.len() / 2),
        };
        let (left, right) = (self.union(left), self.union(right));
        self.build.or(left, right)
    }

    pub fn is_occupied(&mut self, mask: &Mask) -> Reg {
        if mask.occupied { self.build.int(Ty::BOOL, 1) } else { self.any(&mask.packs) }
    }

    pub fn operand(&mut self, operand: Operand) -> Lanes {
        match operand {
            Operand::Value(value) => {
                self.values[value].clone().expect("a definition is translated before its uses")
            }
            Operand::Const(constant) => self.int(constant.ty, constant.bits as i64),
            Operand::Undef(ty) => self.int(ty, 0),
            Operand::Global(_) | Operand::Slot(_) => unreachable!("addresses have become constants"),
        }
    }

    pub fn operands(&mut self, operands: &[Operand]) -> SmallVec<[Lanes; 3]> {
        operands.iter().map(|&operand| self.operand(operand)).collect()
    }

    pub fn instruction(&mut self, inst: &Inst, mask: &Mask) {
        self.build.loc = Some(inst.loc);
        let guarded = inst.guard.map(|guard| {
            let cond = self.operand(guard.pred);
            self.narrow(mask, &cond, !guard.negated)
        });
        let results = self.results(inst, guarded.as_ref().unwrap_or(mask));
        for (&result, mut value) in inst.results.iter().zip(results) {
            if self.region.uniformity.is_uniform(result.into()) {
                let reg = self.as_uniform(&value);
                value = self.uniform(reg);
            }
            self.values[result] = Some(value);
        }
    }

    fn results(&mut self, inst: &Inst, mask: &Mask) -> Results {
        if let Some(save) = SaveId::accessed_by(inst) {
            return self.access_save(save, inst, mask);
        }
        match inst.op {
            Op::Special(special) => smallvec![self.special(special)],
            op if op.is_pure() => {
                let args = self.operands(&inst.args);
                smallvec![self.pure(op, &args)]
            }
            Op::Load(access) | Op::Store(access) if access.space == Space::Local => {
                self.access_local(access, inst, mask)
            }
            Op::Load(access) => self.load(access, inst, mask),
            Op::Store(access) => self.store(access, inst, mask),
            Op::Atomic(op, space, scalar) => self.atomic(op, space, scalar, inst, mask),
            op if op.is_collective() => self.collective(inst, mask).into_iter().collect(),
            _ => self.request(inst, mask),
        }
    }

    fn special(&mut self, special: Special) -> Lanes {
        match special {
            Special::ThreadIdx(axis) => self.thread_index(axis),
            Special::BlockIdx(axis) => self.uniform(self.inputs.block[axis as usize]),
            Special::GridDim(axis) => self.uniform(self.inputs.grid[axis as usize]),
            Special::LaneId => self.lane_index(),
            Special::BlockDim(_) | Special::WarpSize => {
                unreachable!("the launch's shape has become constants")
            }
        }
    }

    fn slot(&self) -> Lanes {
        self.affine(self.first_slot, |lane| lane as i64)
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
}
