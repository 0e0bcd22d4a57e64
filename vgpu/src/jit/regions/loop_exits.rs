//! Makes every value leave its loop through a phi (*loop-closed* SSA).
//!
//! Lanes leave a loop at different times, and each must keep the value that it had then while the others go on.
//! Phis are where the vectoriser blends lanes, so an exit phi is all that it takes; and a value that is not
//! needed after the loop is never blended.

use minicuda_compiler::analysis::Flow;
use minicuda_compiler::ir::{BlockId, Builder, Function, Operand, Phi, Value};
use minicuda_compiler::passes;
use rustc_hash::FxHashMap;

use super::variables::{Variable, rewrite_uses};

pub fn close_loops(func: &mut Function) {
    let deepest = Flow::new(func).loops.iter().map(|(_, each)| each.depth).max().unwrap_or(0);
    // An inner loop's exit phi may itself have to leave the loop around it.
    (1..=deepest).rev().for_each(|depth| close_loops_at(func, depth));
}

fn close_loops_at(func: &mut Function, depth: u32) {
    let flow = Flow::new(func);
    let defined_in = func.defining_blocks();
    let home =
        |value: Value| flow.loops.innermost(defined_in[value]).filter(|&id| flow.loops[id].depth == depth);
    let mut variables: FxHashMap<Value, Variable> = FxHashMap::default();
    let mut escaping = Vec::new();
    rewrite_uses(func, |build, value| {
        let id = home(value).filter(|&id| !flow.loops.contains(id, build.block))?;
        let variable = *variables.entry(value).or_insert_with(|| {
            escaping.push((value, id));
            Variable::like(build.func, value)
        });
        Some(variable.read(build))
    });
    for &(value, id) in &escaping {
        let exits = flow.loops.exits(id, &flow.cfg).into_iter();
        let mut targets: Vec<BlockId> = exits
            .filter(|&(from, _)| flow.dominators.dominates(defined_in[value], from))
            .map(|(_, to)| to)
            .collect();
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            let (variable, loc) = (variables[&value], func.blocks[target].terminator_loc);
            let brought = |&from: &BlockId| match flow.loops.contains(id, from) {
                true if flow.dominators.dominates(defined_in[value], from) => (from, value.into()),
                true => (from, Operand::Undef(func.values[value].ty)),
                false => (from, variable.read(&mut Builder::new(func, from, loc))),
            };
            let incoming = flow.cfg.predecessors(target).iter().map(brought).collect();
            let result = func.values.push(func.values[value].clone());
            func.blocks[target].phis.push(Phi { result, incoming, loc });
            func.blocks[target].insts.insert(0, variable.assignment(result, loc));
        }
    }
    if !escaping.is_empty() {
        passes::promote_slots(func);
    }
}
