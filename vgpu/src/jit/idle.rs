//! Finds runs of blocks in which no thread would do anything.
//!
//! `kernel<<<n, 256>>>(n)` starts 256 times too many threads, and `if (i < n)` sends them all home. A GPU hardly
//! notices, so programs do it. Before running many blocks, we therefore walk the kernel once for all their threads,
//! with a range in place of each number. If every branch is settled, and the walk returns without an effect, the
//! blocks are skipped.

use std::ops::Range;

use minicuda_compiler::ir::{Axis, BlockId, Function, Inst, Op, Operand, Special, Terminator, Value};
use rustc_hash::FxHashMap;

use super::lanes::{Facts, Ty};
use crate::Dim3;
use crate::launch::Launch;

/// Fewer threads than this are as quickly run as walked.
const FEWEST_THREADS: u64 = 1 << 16;
/// A guard comes early, so a walk that goes on longer is given up.
const MOST_BLOCKS: usize = 16;

/// `xs` are the blocks' indices along x; `first` gives the other two.
pub fn are_idle(launch: &Launch, first: Dim3, xs: Range<u32>) -> bool {
    let threads = xs.len() as u64 * launch.config.block.count();
    threads >= FEWEST_THREADS
        && Walk { func: launch.func, launch, first, xs, known: FxHashMap::default() }.returns_at_once()
}

struct Walk<'a> {
    func: &'a Function,
    launch: &'a Launch<'a>,
    first: Dim3,
    xs: Range<u32>,
    known: FxHashMap<Value, Facts>,
}

impl Walk<'_> {
    fn returns_at_once(&mut self) -> bool {
        self.read_arguments();
        let mut id = Function::ENTRY;
        for _ in 0..MOST_BLOCKS {
            let block = &self.func.blocks[id];
            if !block.insts.iter().all(|inst| self.is_harmless(inst)) {
                return false;
            }
            let next = match block.terminator {
                Terminator::Return(_) => return true,
                Terminator::Jump(next) => next,
                Terminator::Branch { cond, targets, .. } => match self.facts(cond).only_value() {
                    Some(holds) => targets[usize::from(holds == 0)],
                    None => return false,
                },
            };
            self.cross(id, next);
            id = next;
        }
        false
    }

    fn read_arguments(&mut self) {
        for (param, value) in self.func.params.iter().zip(self.launch.integer_arguments()) {
            self.known.extend(value.map(|value| (param.value, self.facts(value))));
        }
    }

    /// Also records what is known of its result.
    fn is_harmless(&mut self, inst: &Inst) -> bool {
        let facts = match inst.op {
            Op::Special(special) => self.special(special),
            op if op.is_pure() => {
                let args: Vec<Facts> = inst.args.iter().map(|&arg| self.facts(arg)).collect();
                Facts::of_pure(op, Ty::Scalar(self.func.values[inst.results[0]].ty), &args)
            }
            _ => {
                let is_off = |pred, negated: bool| self.facts(pred).only_value() == Some(negated.into());
                return inst.guard.is_some_and(|guard| is_off(guard.pred, guard.negated));
            }
        };
        self.known.insert(inst.results[0], facts);
        true
    }

    fn special(&self, special: Special) -> Facts {
        let (config, warp_size) = (self.launch.config, self.launch.profile.warp_size);
        let below = |count: u32| Facts::between(0, i64::from(count) - 1);
        match special {
            Special::ThreadIdx(axis) => below(config.block.along(axis)),
            Special::LaneId => below(warp_size),
            Special::BlockIdx(Axis::X) => Facts::between(self.xs.start.into(), i64::from(self.xs.end) - 1),
            Special::BlockIdx(axis) => Facts::exactly(self.first.along(axis).into()),
            Special::BlockDim(axis) => Facts::exactly(config.block.along(axis).into()),
            Special::GridDim(axis) => Facts::exactly(config.grid.along(axis).into()),
            Special::WarpSize => Facts::exactly(warp_size.into()),
        }
    }

    fn cross(&mut self, from: BlockId, to: BlockId) {
        let phis = self.func.blocks[to].phis.iter();
        let values: Vec<_> = phis.map(|phi| (phi.result, self.facts(phi.operand_from(from)))).collect();
        self.known.extend(values);
    }

    fn facts(&self, operand: Operand) -> Facts {
        let ty = self.func.type_of(operand);
        let known = match operand {
            Operand::Value(value) => self.known.get(&value).copied(),
            Operand::Const(constant) if !ty.scalar().is_float() => Some(Facts::exactly(constant.signed())),
            _ => None,
        };
        known.unwrap_or(Facts::any(Ty::Scalar(ty)))
    }
}
