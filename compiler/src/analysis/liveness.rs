//! Liveness: which values will still be read after this point?
//!
//! In SSA form a value is live on exactly the paths from its definition to its uses, so we walk back from each
//! use until we meet the definition. A phi reads its operand at the end of the predecessor.

use rustc_hash::FxHashSet;

use super::Cfg;
use crate::entity::Table;
use crate::ir::{BlockId, Function, Operand, Value};

pub struct Liveness {
    live_in: Table<BlockId, Vec<Value>>,
}

impl Liveness {
    pub fn new(func: &Function, cfg: &Cfg) -> Self {
        let defined_in = func.defining_blocks();
        let mut live_in: Table<BlockId, Vec<Value>> = Table::filled(func.blocks.len(), Vec::new());
        for (value, mut stack) in func.values.keys().zip(blocks_that_read(func, cfg).into_values()) {
            while let Some(block) = stack.pop() {
                if block != defined_in[value] && live_in[block].last() != Some(&value) {
                    live_in[block].push(value);
                    stack.extend(cfg.predecessors(block));
                }
            }
        }
        Self { live_in }
    }

    /// The values live at the start of `block`, in order of number. Its own phis are not among them.
    pub fn live_in(&self, block: BlockId) -> &[Value] {
        &self.live_in[block]
    }

    /// The values live just before `block`'s terminator.
    pub fn live_out(&self, func: &Function, block: BlockId) -> FxHashSet<Value> {
        let successors = func.blocks[block].terminator.successors().iter();
        let passing = successors.flat_map(|&next| self.live_in(next)).copied();
        passing.chain(func.operands_at_end(block).filter_map(Operand::as_value)).collect()
    }
}

fn blocks_that_read(func: &Function, cfg: &Cfg) -> Table<Value, Vec<BlockId>> {
    let mut readers: Table<Value, Vec<BlockId>> = Table::filled(func.values.len(), Vec::new());
    for &id in cfg.reverse_postorder() {
        let block = &func.blocks[id];
        let here = block.insts.iter().flat_map(|inst| inst.operands()).chain(block.terminator.operand());
        let by_phis = block.phis.iter().flat_map(|phi| phi.incoming.iter().copied());
        for (reader, operand) in here.map(|operand| (id, operand)).chain(by_phis) {
            if let Operand::Value(value) = operand
                && cfg.is_reachable(reader)
            {
                readers[value].push(reader);
            }
        }
    }
    readers
}
