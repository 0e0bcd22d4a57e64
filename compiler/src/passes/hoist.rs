//! Loop-invariant code motion: what is the same in every iteration is computed once, before the loop.
//!
//! A pure instruction whose operands all come from outside a loop moves to that loop's *preheader*, the block
//! through which it is entered. It cannot fault, so it may move even if the loop would not have run it. Going in
//! reverse postorder moves an operand before its users, so one sweep takes a whole expression out of a whole nest.

use super::Changed;
use super::addresses::Addresses;
use crate::analysis::Flow;
use crate::entity::Table;
use crate::ir::{BlockId, Function, Operand};

/// Gives each loop a preheader, and moves each instruction out of as many loops as it is invariant in.
pub fn hoist_invariants(func: &mut Function) -> Changed {
    let flow = Flow::new(func);
    if flow.loops.count() == 0 {
        return false;
    }
    let preheaders: Table<_, BlockId> =
        flow.loops.iter().map(|(_, of)| func.ensure_preheader(&flow.cfg, of)).collect();
    if func.blocks.len() > flow.cfg.block_count() {
        // The new blocks belong to the loops around them, which only a new analysis knows.
        hoist_invariants(func);
        return true;
    }

    let addresses = Addresses::new(func);
    let mut homes = func.defining_blocks();
    let mut changed = false;
    for &block in flow.cfg.reverse_postorder().iter().filter(|&&block| flow.loops.depth(block) > 0) {
        for inst in std::mem::take(&mut func.blocks[block].insts) {
            let may_move = inst.op.is_pure() || addresses.is_parameter_load(&inst);
            let inputs = || inst.operands().filter_map(Operand::as_value);
            let is_invariant =
                |&id: &_| may_move && !inputs().any(|value| flow.loops.contains(id, homes[value]));
            let outermost = flow.loops.around(block).take_while(is_invariant).last();
            let home = outermost.map_or(block, |id| preheaders[id]);
            changed |= home != block;
            inst.results.iter().for_each(|&result| homes[result] = home);
            func.blocks[home].insts.push(inst);
        }
    }
    changed
}
