//! Giving values and blocks new numbers, which is how inlining and unrolling copy code.

use rustc_hash::FxHashMap;

use crate::entity::Table;
use crate::ir::{Block, BlockId, Function, Operand, Reconverge, Terminator, Value};

/// What stands for each value and block in a copy. Anything not listed stands for itself.
#[derive(Default)]
pub struct Renaming {
    pub values: FxHashMap<Value, Operand>,
    pub blocks: FxHashMap<BlockId, BlockId>,
}

impl Renaming {
    pub fn operand(&self, operand: Operand) -> Operand {
        operand.as_value().and_then(|value| self.values.get(&value).copied()).unwrap_or(operand)
    }

    pub fn block(&self, block: BlockId) -> BlockId {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    pub fn apply(&self, block: &mut Block) {
        block.operands_mut().for_each(|operand| *operand = self.operand(*operand));
        for result in results_mut(block) {
            *result = self.operand((*result).into()).as_value().expect("a definition is renamed to a value");
        }
        let sources = block.phis.iter_mut().flat_map(|phi| &mut phi.incoming).map(|(from, _)| from);
        sources.chain(block.terminator.successors_mut()).for_each(|id| *id = self.block(*id));
        if let Terminator::Branch { reconverge: Reconverge::At(meeting), .. } = &mut block.terminator {
            *meeting = self.block(*meeting);
        }
    }
}

/// Numbers the values in order of definition with no gaps, so that tables indexed by value stay small.
pub fn compact_values(func: &mut Function) {
    let old = std::mem::take(&mut func.values);
    let mut renumbered = Table::filled(old.len(), Value(0));
    let params = func.params.iter_mut().map(|param| &mut param.value);
    for value in params.chain(func.blocks.values_mut().flat_map(results_mut)) {
        renumbered[*value] = func.values.push(old[*value].clone());
        *value = renumbered[*value];
    }
    for operand in func.operands_mut() {
        if let Operand::Value(value) = operand {
            *value = renumbered[*value];
        }
    }
}

fn results_mut(block: &mut Block) -> impl Iterator<Item = &mut Value> {
    let of_phis = block.phis.iter_mut().map(|phi| &mut phi.result);
    of_phis.chain(block.insts.iter_mut().flat_map(|inst| &mut inst.results))
}
