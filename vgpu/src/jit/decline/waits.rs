//! Finds loops that may wait for another thread: locks, flags and queues.
//!
//! Such a loop is steered by an atomic or volatile read, and nothing else is sure to end it. The retry loop
//! around a compare-and-swap is not one: it fails only because another thread has already got on.

use minicuda_compiler::analysis::{Flow, LoopId};
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{AtomicOp, Block, BlockId, Function, Inst, Op, Operand, Phi, Space, Value};
use rustc_hash::FxHashSet;

use crate::jit::induction::strides;

pub fn awaited_read<'f>(func: &'f Function, flow: &Flow) -> Option<&'f Inst> {
    let definitions = func.definitions();
    let defined_in = func.defining_blocks();
    flow.loops.iter().find_map(|(id, _)| {
        LoopBody { func, flow, id, definitions: &definitions, defined_in: &defined_in }.awaited_read()
    })
}

struct LoopBody<'f, 'a> {
    func: &'f Function,
    flow: &'a Flow,
    id: LoopId,
    definitions: &'a Table<Value, Option<&'f Inst>>,
    defined_in: &'a Table<Value, BlockId>,
}

impl<'f> LoopBody<'f, '_> {
    fn awaited_read(&self) -> Option<&'f Inst> {
        // With a barrier in every round, the block's other threads get their turn.
        if self.on_every_round().flat_map(|block| &block.insts).any(|inst| inst.op.is_barrier()) {
            return None;
        }
        let has_fence = self.insts().any(|inst| matches!(inst.op, Op::Fence(_)));
        let sees_others = |inst: &&Inst| match inst.op {
            Op::Load(access) => access.volatile || (has_fence && self.is_invariant(inst.args[0])),
            op => matches!(op, Op::Atomic(..)),
        };
        self.insts().filter(sees_others).find(|read| self.may_wait_on(read))
    }

    fn may_wait_on(&self, read: &Inst) -> bool {
        let affected = self.affected_by(read);
        if !self.is_steered_by(&affected) || self.is_retry(read, &affected) {
            return false;
        }
        // A counter ends the loop in any case, but in a loop that polls it is only a time-out.
        let is_counted = self.on_every_round().any(|block| self.counts_to_a_limit(block, &affected));
        let mut exit_conditions = self.blocks().filter_map(|block| self.exit_condition(block));
        !is_counted || (self.is_poll(read) && exit_conditions.any(|cond| affected.contains(&cond)))
    }

    /// Does it look at the same place each time, rather than take a new ticket or a new element?
    fn is_poll(&self, read: &Inst) -> bool {
        let takes_ticket = matches!(read.op, Op::Atomic(AtomicOp::Add | AtomicOp::Inc, ..))
            && read.args[1].as_const().is_none_or(|amount| amount.bits != 0);
        self.is_invariant(read.args[0]) && !takes_ticket
    }

    fn exit_condition(&self, block: &Block) -> Option<Operand> {
        let leaves =
            block.terminator.successors().iter().any(|&next| !self.flow.loops.contains(self.id, next));
        block.terminator.operand().filter(|_| leaves)
    }

    fn blocks(&self) -> impl Iterator<Item = &'f Block> {
        self.flow.loops[self.id].blocks.iter().map(|&block| &self.func.blocks[block])
    }

    fn insts(&self) -> impl Iterator<Item = &'f Inst> {
        self.blocks().flat_map(|block| &block.insts)
    }

    fn on_every_round(&self) -> impl Iterator<Item = &'f Block> {
        let this = &self.flow.loops[self.id];
        let unavoidable = |&&block: &&BlockId| {
            this.latches.iter().all(|&latch| self.flow.dominators.dominates(block, latch))
        };
        this.blocks.iter().filter(unavoidable).map(|&block| &self.func.blocks[block])
    }

    /// The values in the loop that are computed from what `read` gives.
    fn affected_by(&self, read: &Inst) -> FxHashSet<Operand> {
        let mut affected: FxHashSet<Operand> = read.results.iter().map(|&result| result.into()).collect();
        let mut known = 0;
        while std::mem::replace(&mut known, affected.len()) < affected.len() {
            for phi in self.blocks().flat_map(|block| &block.phis) {
                if phi.incoming.iter().any(|(_, operand)| affected.contains(operand)) {
                    affected.insert(phi.result.into());
                }
            }
            for inst in self.insts() {
                if inst.operands().any(|operand| affected.contains(&operand)) {
                    affected.extend(inst.results.iter().map(|&result| Operand::from(result)));
                }
            }
        }
        affected
    }

    /// A value that is stored where the block can see it may come back as a condition, so it counts too.
    fn is_steered_by(&self, values: &FxHashSet<Operand>) -> bool {
        let conditions = self.blocks().filter_map(|block| block.terminator.operand());
        let is_kept = |inst: &&Inst| matches!(inst.op, Op::Store(access) if access.space != Space::Global);
        let kept = self.insts().filter(is_kept).flat_map(|store| store.operands().skip(1));
        conditions.chain(kept).any(|operand| values.contains(&operand))
    }

    /// Is `read` part of a compare-and-swap that every round tries, expecting what was last seen there?
    fn is_retry(&self, read: &Inst, affected: &FxHashSet<Operand>) -> bool {
        let address = read.args[0];
        let is_swap =
            |inst: &&Inst| matches!(inst.op, Op::Atomic(AtomicOp::Cas, ..)) && inst.args[0] == address;
        let mut swaps = self.on_every_round().flat_map(|block| &block.insts).filter(is_swap);
        swaps.any(|swap| affected.contains(&swap.args[1]) || self.is_loaded_from(swap.args[1], address))
    }

    fn is_loaded_from(&self, value: Operand, address: Operand) -> bool {
        self.definition(value).is_some_and(|inst| match inst.op {
            Op::Bitcast { .. } => self.is_loaded_from(inst.args[0], address),
            op => matches!(op, Op::Load(_)) && inst.args[0] == address && !self.is_invariant(value),
        })
    }

    /// Does the block leave the loop by comparing a steadily moving counter with a limit that the read cannot move?
    fn counts_to_a_limit(&self, block: &Block, affected: &FxHashSet<Operand>) -> bool {
        let test = self.exit_condition(block).and_then(|cond| self.definition(cond));
        let Some((Op::Compare(..), &[a, b])) = test.map(|test| (test.op, &test.args[..])) else {
            return false;
        };
        [(a, b), (b, a)]
            .iter()
            .any(|(counter, limit)| self.follows_counter(*counter) && !affected.contains(limit))
    }

    fn follows_counter(&self, value: Operand) -> bool {
        let this = &self.flow.loops[self.id];
        let moves_steadily = |phi: &Phi| {
            let mut rounds = this.latches.iter().map(|&latch| strides(phi, latch, self.definitions));
            rounds.all(|strides| {
                strides.is_some_and(|strides| strides.iter().all(|&(_, by)| self.is_invariant(by)))
            })
        };
        let Some(inst) = self.definition(value) else {
            return self.func.blocks[this.header]
                .phis
                .iter()
                .any(|phi| value == phi.result.into() && moves_steadily(phi));
        };
        let mut moving = inst.args.iter().filter(|&&arg| !self.is_invariant(arg));
        inst.op.is_pure()
            && matches!((moving.next(), moving.next()), (Some(&only), None) if self.follows_counter(only))
    }

    fn is_invariant(&self, operand: Operand) -> bool {
        !operand.as_value().is_some_and(|value| self.flow.loops.contains(self.id, self.defined_in[value]))
    }

    fn definition(&self, operand: Operand) -> Option<&'f Inst> {
        self.definitions[operand.as_value()?]
    }
}
