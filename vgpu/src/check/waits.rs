//! Finds the loops that can end only if memory changes, and the values that decide when any loop ends.

use minicuda_compiler::analysis::{Flow, LoopId};
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BlockId, Function, Inst, Operand, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Waits {
    /// The values that decide when some loop ends.
    pub steering: FxHashSet<Value>,
    /// The ways out of waits, each with the condition on which lanes leave.
    pub exits: FxHashMap<BlockId, bool>,
}

impl Waits {
    pub fn of(func: &Function, flow: &Flow) -> Self {
        let graph =
            Dependences { func, flow, definitions: func.definitions(), homes: func.defining_blocks() };
        let mut waits = Self::default();
        flow.loops.iter().for_each(|(id, _)| graph.study_exits(id, &mut waits));
        waits
    }
}

struct Dependences<'a> {
    func: &'a Function,
    flow: &'a Flow,
    definitions: Table<Value, Option<&'a Inst>>,
    homes: Table<Value, BlockId>,
}

impl Dependences<'_> {
    /// A loop is a wait if none of its exits depends on a number that it works on from round to round, such as a
    /// counter. A flag that it only sets does not count.
    fn study_exits(&self, id: LoopId, waits: &mut Waits) {
        let exits = self.flow.loops.exits(id, &self.flow.cfg);
        let terminator = |block: BlockId| &self.func.blocks[block].terminator;
        let conditions = exits.iter().filter_map(|&(from, _)| terminator(from).operand()?.as_value());
        let steering = self.sources(conditions.collect(), id, Self::causes);
        let is_counter = |&value: &Value| {
            self.definitions[value].is_some()
                && self.func.values[value].ty != Type::Pred
                && self.sources(self.inputs(value), id, Self::inputs).contains(&value)
        };
        if !steering.iter().any(is_counter) {
            waits
                .exits
                .extend(exits.iter().map(|&(from, to)| (from, terminator(from).successors()[0] == to)));
        }
        waits.steering.extend(steering);
    }

    /// The values of a loop that `work` leads back to, its own among them.
    fn sources(
        &self,
        mut work: Vec<Value>,
        id: LoopId,
        step_back: fn(&Self, Value) -> Vec<Value>,
    ) -> FxHashSet<Value> {
        let mut found = FxHashSet::default();
        while let Some(value) = work.pop() {
            if self.flow.loops.contains(id, self.homes[value]) && found.insert(value) {
                work.extend(step_back(self, value));
            }
        }
        found
    }

    fn inputs(&self, value: Value) -> Vec<Value> {
        match self.definitions[value] {
            Some(inst) => inst.operands().filter_map(Operand::as_value).collect(),
            None => self.incoming(value).filter_map(|(_, operand)| operand.as_value()).collect(),
        }
    }

    /// A phi also depends on the branches that choose its way in, as in `a && b`.
    fn causes(&self, value: Value) -> Vec<Value> {
        let mut causes = self.inputs(value);
        for (from, _) in self.incoming(value) {
            let way = self.way_into(self.homes[value], from);
            let terminators = way.iter().map(|&block| &self.func.blocks[block].terminator);
            let forks = terminators.filter(|it| it.successors().iter().any(|next| !way.contains(next)));
            causes.extend(forks.filter_map(|fork| fork.operand()?.as_value()));
        }
        causes
    }

    /// The blocks that lead into `join` through `last`, from the one at which its ways part.
    fn way_into(&self, join: BlockId, last: BlockId) -> FxHashSet<BlockId> {
        let (first, mut work, mut way) =
            (self.flow.dominators.immediate(join), vec![last], FxHashSet::default());
        while let Some(block) = work.pop() {
            if block != join && way.insert(block) && Some(block) != first {
                work.extend(self.flow.cfg.predecessors(block));
            }
        }
        way
    }

    /// Nothing, unless the value is a phi.
    fn incoming(&self, value: Value) -> impl Iterator<Item = (BlockId, Operand)> {
        let phi = self.func.blocks[self.homes[value]].phis.iter().filter(move |phi| phi.result == value);
        phi.flat_map(|phi| phi.incoming.iter().copied())
    }
}
