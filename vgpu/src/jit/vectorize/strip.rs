//! One region's code for one strip of threads: the state of the translation, and each kind of instruction.

use std::cell::OnceCell;
use std::rc::Rc;

use minicuda_compiler::analysis::Uniformity;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{Comparison, Inst, Op, Operand, Scalar, Space, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::affine::{Lanes, Packs};
use super::{Inputs, Kernel, Notes, Setting};
use crate::jit::lanes::{Builder, Reg, Ty};
use crate::jit::regions::{Region, SaveId, Schedule};

pub type Results = SmallVec<[Lanes; 1]>;

pub struct Strip<'k, 'a> {
    pub build: &'k mut Builder,
    pub setting: &'a Setting<'a>,
    pub(super) inputs: &'k Inputs,
    pub notes: &'k mut Notes,
    pub region: &'a Region,
    pub uniformity: &'a Uniformity,
    /// All its lanes stand for the one thread in `first_slot`.
    pub is_solo: bool,
    /// Lanes per pack.
    pub lanes: usize,
    pub packs: usize,
    pub first_slot: Reg,
    /// The offsets of a value that is the same throughout each pack.
    pub zeros: Rc<[i64]>,
    pub values: Table<Value, Option<Lanes>>,
    pub definitions: Table<Value, Option<&'a Inst>>,
    pub used: Rc<FxHashSet<Operand>>,
    /// The pointers whose stores may bypass the caches, once a store has asked.
    pub streamable: OnceCell<FxHashSet<Operand>>,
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
            notes: &mut kernel.notes,
            region,
            uniformity: &region.uniformity,
            is_solo: false,
            lanes,
            packs,
            first_slot,
            zeros: vec![0; packs * lanes].into(),
            values: Table::filled(func.values.len(), None),
            definitions: func.definitions(),
            used: Rc::new(func.insts().flat_map(Inst::operands).chain(at_ends).collect()),
            streamable: OnceCell::new(),
            restored,
        };
        for (&param, &reg) in &kernel.inputs.params {
            strip.values[param] = Some(strip.uniform(reg));
        }
        strip
    }

    /// Runs region `number` for those threads of the strip that are due to.
    pub fn run(mut self, number: usize) {
        self.announce_strip();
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
        if let Some(runs) = self.uniform_guard(inst).filter(|_| inst.results.is_empty()) {
            let conditional = self.build.only_if(runs);
            self.results(inst, mask);
            return self.build.end_if(conditional);
        }
        let guarded = inst.guard.map(|guard| {
            let cond = self.operand(guard.pred);
            self.narrow(mask, &cond, !guard.negated)
        });
        let results = self.results(inst, guarded.as_ref().unwrap_or(mask));
        for (&result, mut value) in inst.results.iter().zip(results) {
            if self.uniformity.is_uniform(result.into()) {
                let reg = self.as_uniform(&value);
                value = self.uniform(reg);
            }
            self.values[result] = Some(value);
        }
    }

    /// Whether a guarded instruction runs, if that is the same for all lanes. A branch is cheaper than a mask.
    fn uniform_guard(&mut self, inst: &Inst) -> Option<Reg> {
        let guard = inst.guard?;
        let cond = self.operand(guard.pred);
        let holds = self.same_everywhere(&cond)?;
        Some(if guard.negated { self.build.not(holds) } else { holds })
    }

    fn results(&mut self, inst: &Inst, mask: &Mask) -> Results {
        if let Some(save) = SaveId::accessed_by(inst) {
            return self.access_save(save, inst, mask);
        }
        match inst.op {
            Op::Special(special) => smallvec![self.special(special)],
            op if op.is_pure() => {
                let args = self.operands(&inst.args);
                let result = self.pure(op, &args);
                self.note_open_test(op, &args, &result);
                smallvec![result]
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
}
