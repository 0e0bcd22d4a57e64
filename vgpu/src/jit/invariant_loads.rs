//! Reads a loop's limit once.
//!
//! In `for (j = start[row]; j < start[row + 1]; j++)` the limit is loaded in every round. If the loop writes no
//! memory, only a racing thread could change it. The header runs at least once, so moving its load adds no fault.

use minicuda_compiler::analysis::Flow;
use minicuda_compiler::ir::{Function, Inst, Op, Operand};

pub fn hoist_invariant_loads(func: &mut Function) {
    let flow = Flow::new(func);
    let homes = func.defining_blocks();
    let is_plain_load = |inst: &Inst| matches!(inst.op, Op::Load(access) if !access.volatile);
    for (id, each) in flow.loops.iter() {
        let &[preheader, _] = flow.cfg.predecessors(each.header) else { continue };
        let mut insts = each.blocks.iter().flat_map(|&block| &func.blocks[block].insts);
        let only_reads = insts.all(|inst| inst.op.is_pure() || is_plain_load(inst));
        // A loop that carries nothing round can only be waiting for memory to change.
        if !only_reads || func.blocks[each.header].phis.is_empty() || flow.cfg.successors(preheader).len() > 1
        {
            continue;
        }
        // Only loads ahead of all that stay may move, so that of two bad accesses the first still faults.
        let mut has_stayed = false;
        let is_invariant = |inst: &mut Inst| {
            let varies = inst
                .operands()
                .filter_map(Operand::as_value)
                .any(|value| flow.loops.contains(id, homes[value]));
            has_stayed |= is_plain_load(inst) && varies;
            is_plain_load(inst) && !has_stayed
        };
        let moved: Vec<Inst> = func.blocks[each.header].insts.extract_if(.., is_invariant).collect();
        func.blocks[preheader].insts.extend(moved);
    }
}
