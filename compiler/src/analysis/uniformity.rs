//! Uniformity: which values are the same in all the lanes that compute them together?
//!
//! In `blockIdx.x * 256 + threadIdx.x` the product is uniform and the sum varies. We assume that everything is
//! uniform, then spread "varying" from thread indices and atomics in three ways:
//!
//! - along uses;
//! - to the phis of a block where lanes that took different paths meet, found by following the
//!   [`LinearOrder`] and noting where lanes may be waiting;
//! - out of a loop that lanes leave at different times, since each takes away its own last value.
//!
//! Invariant: "uniform" is a promise that later stages rely on; "varying" is always a safe answer.

use std::collections::BTreeSet;

use super::{Flow, LinearOrder, LoopId, Position, Step};
use crate::entity::Table;
use crate::ir::{BlockId, Function, Inst, Op, Operand, Service, Space, Special, Value};

/// The group of threads that must agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Warp,
    Block,
}

/// What an instruction does to uniformity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Uniform,
    Varying,
    /// Uniform if its operands are.
    LikeOperands,
    /// Like `LikeOperands`, but the first operand is pooled among the lanes, so it may vary.
    Pooled,
}

/// Why a value varies. Following the operands leads back to where the lanes began to differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It does by nature, like `threadIdx.x` or the result of an atomic.
    Instruction(Op),
    /// A device function may be called with anything.
    Parameter,
    Operand(Value),
    /// This operand is uniform inside its loop, but each lane takes away the value of its own last round.
    LoopExit(Value),
    /// It is a phi in this block, where lanes that took different paths meet.
    Join(BlockId),
}

pub struct Uniformity {
    varying: Table<Value, Option<Cause>>,
    divergent: Table<BlockId, bool>,
    /// For each step, the later steps at which other lanes may be waiting while it runs.
    waiting: Table<Position, BTreeSet<Position>>,
    /// The steps at which lanes may arrive to find others already waiting.
    meeting: Table<Position, bool>,
    /// For each loop, the exits at which lanes may wait while others go round again.
    early_exits: Table<LoopId, BTreeSet<Position>>,
}

impl Scope {
    pub fn verdict(self, func: &Function, inst: &Inst) -> Verdict {
        // One local address names a different variable in each thread.
        let may_have_locals = !func.is_kernel || !func.slots.is_empty();
        match inst.op {
            Op::Special(Special::ThreadIdx(_) | Special::LaneId) => Verdict::Varying,
            Op::Load(access) if access.volatile || access.space == Space::Local => Verdict::Varying,
            Op::Load(access) if access.space == Space::Generic && may_have_locals => Verdict::Varying,
            Op::Vote(_) if self == Scope::Warp => Verdict::Pooled,
            Op::ActiveMask if self == Scope::Warp => Verdict::Uniform,
            Op::BarrierReduce(_) | Op::Service(Service::GridCounter) => Verdict::Uniform,
            Op::Load(_) => Verdict::LikeOperands,
            op if op.is_pure() => Verdict::LikeOperands,
            _ => Verdict::Varying,
        }
    }
}

impl Uniformity {
    /// `verdict` is usually [`Scope::verdict`]; a caller that knows the block's shape can do better.
    pub fn new(
        func: &Function,
        flow: &Flow,
        order: &LinearOrder,
        verdict: impl Fn(&Inst) -> Verdict,
    ) -> Self {
        let mut facts = Self {
            varying: Table::filled(func.values.len(), None),
            divergent: Table::filled(func.blocks.len(), false),
            waiting: Table::filled(order.steps.len(), BTreeSet::new()),
            meeting: Table::filled(order.steps.len(), false),
            early_exits: Table::filled(flow.loops.count(), BTreeSet::new()),
        };
        if !func.is_kernel {
            func.params.iter().for_each(|param| facts.varying[param.value] = Some(Cause::Parameter));
        }
        let defined_in = func.defining_blocks();
        let mut solver = Solver { func, flow, order, defined_in, facts, changed: true };
        while std::mem::take(&mut solver.changed) {
            for (position, &step) in order.steps.iter() {
                match step {
                    Step::Block(block) => solver.visit_block(position, block, &verdict),
                    Step::Repeat(id) => solver.visit_repeat(position, id),
                }
            }
        }
        solver.facts
    }

    /// Is it uniform where it is defined? After a loop with [early exits](Self::early_exits) it may not be.
    pub fn is_uniform(&self, operand: Operand) -> bool {
        operand.as_value().is_none_or(|value| self.cause(value).is_none())
    }

    /// `None` if it is uniform where it is defined.
    pub fn cause(&self, value: Value) -> Option<Cause> {
        self.varying[value]
    }

    /// May the lanes go different ways at the end of `block`?
    pub fn diverges(&self, block: BlockId) -> bool {
        self.divergent[block]
    }

    /// The later steps at which other lanes may be waiting while this one runs.
    pub fn waiting_during(&self, position: Position) -> &BTreeSet<Position> {
        &self.waiting[position]
    }

    /// The exits at which lanes may wait while others go round the loop again.
    pub fn early_exits(&self, id: LoopId) -> &BTreeSet<Position> {
        &self.early_exits[id]
    }
}

struct Solver<'a> {
    func: &'a Function,
    flow: &'a Flow,
    order: &'a LinearOrder,
    defined_in: Table<Value, BlockId>,
    facts: Uniformity,
    changed: bool,
}

impl Solver<'_> {
    fn visit_block(&mut self, position: Position, id: BlockId, verdict: &impl Fn(&Inst) -> Verdict) {
        let block = &self.func.blocks[id];
        for phi in &block.phis {
            let mut reachable = phi.incoming.iter().filter(|&&(from, _)| self.flow.cfg.is_reachable(from));
            let cause = reachable.find_map(|&(from, operand)| {
                let lanes_meet = self.facts.meeting[self.order.destination(from, id)];
                lanes_meet.then_some(Cause::Join(id)).or_else(|| self.varies_in(operand, from))
            });
            self.mark(phi.result, cause);
        }
        for inst in &block.insts {
            let cause = match verdict(inst) {
                Verdict::LikeOperands => inst.operands().find_map(|operand| self.varies_in(operand, id)),
                Verdict::Pooled => inst.operands().skip(1).find_map(|operand| self.varies_in(operand, id)),
                Verdict::Varying => Some(Cause::Instruction(inst.op)),
                Verdict::Uniform => None,
            };
            inst.results.iter().for_each(|&result| self.mark(result, cause));
        }
        let targets = block.terminator.successors().iter().map(|&to| self.order.destination(id, to));
        let targets: Vec<Position> = targets.collect();
        let diverges =
            targets.len() > 1 && block.terminator.operand().and_then(|c| self.varies_in(c, id)).is_some();
        self.facts.divergent[id] = diverges;
        if diverges || targets.is_empty() {
            self.send_lanes(position, &targets);
        } else {
            targets.iter().for_each(|&target| self.send_lanes(position, &[target]));
        }
    }

    /// Lanes that wait outside the loop are still waiting during its next round.
    fn visit_repeat(&mut self, position: Position, id: LoopId) {
        let waiting = self.facts.waiting[position].clone();
        for (from, to) in self.flow.loops.exits(id, &self.flow.cfg) {
            let exit = self.order.destination(from, to);
            self.changed |= waiting.contains(&exit) && self.facts.early_exits[id].insert(exit);
        }
        let header = self.order.position(self.flow.loops[id].header);
        self.facts.waiting[header].extend(waiting);
        self.send_lanes(position, &[]);
    }

    /// The lanes at `from` go to wait at `targets`, and the earliest step with waiting lanes runs next.
    fn send_lanes(&mut self, from: Position, targets: &[Position]) {
        let mut waiting = self.facts.waiting[from].clone();
        for &target in targets {
            if !waiting.insert(target) {
                self.changed |= !std::mem::replace(&mut self.facts.meeting[target], true);
            }
        }
        if let Some(next) = waiting.pop_first() {
            self.facts.waiting[next].extend(waiting);
        }
    }

    fn varies_in(&self, operand: Operand, user: BlockId) -> Option<Cause> {
        let value = operand.as_value()?;
        if self.facts.varying[value].is_some() {
            return Some(Cause::Operand(value));
        }
        let mut left = self.flow.loops.left_between(self.defined_in[value], user);
        // Lanes that leave for a place beyond the user, as by `return`, never bring their value to it.
        let reaches_user = |exit: &Position| *exit <= self.order.position(user);
        left.any(|id| self.facts.early_exits[id].first().is_some_and(reaches_user))
            .then_some(Cause::LoopExit(value))
    }

    /// The first cause stays, so causes never go round in a circle.
    fn mark(&mut self, value: Value, cause: Option<Cause>) {
        if cause.is_some() && self.facts.varying[value].is_none() {
            (self.facts.varying[value], self.changed) = (cause, true);
        }
    }
}
