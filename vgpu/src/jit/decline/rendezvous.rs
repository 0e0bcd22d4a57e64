//! Finds `_sync` operations whose lanes may take part from different instructions.
//!
//! ```text
//! if (lane < 16) x = __shfl_sync(FULL, a, 20); else x = __shfl_sync(FULL, b, 3);
//! ```
//!
//! From Volta on, these two calls are one exchange. We look for lanes that wait elsewhere while an operation
//! runs, and ask whether they could go on to another of its kind with the same mask.

use minicuda_compiler::analysis::{Flow, LinearOrder, Position, Step, Uniformity};
use minicuda_compiler::ir::{BlockId, Function, Inst, Op, Operand, Type, Value};
use rustc_hash::FxHashSet;

use super::warp_shape::WarpShape;

pub fn split_collective<'f>(func: &'f Function, flow: &Flow, shape: WarpShape) -> Option<&'f Inst> {
    func.insts().find(|inst| meeting_key(inst).is_some())?;
    let order = LinearOrder::new(flow).expect("the function is reducible");
    let uniformity = Uniformity::new(func, flow, &order, shape.verdicts(func, flow));
    let next_block = |&position: &Position| match order.steps[position] {
        Step::Block(block) => block,
        Step::Repeat(id) => flow.loops[id].header,
    };
    flow.cfg.reverse_postorder().iter().find_map(|&block| {
        let others: Vec<BlockId> =
            uniformity.waiting_during(order.position(block)).iter().map(next_block).collect();
        func.blocks[block]
            .insts
            .iter()
            .find(|inst| meeting_key(inst).is_some_and(|key| can_reach(func, &others, key)))
    })
}

/// Lanes meet in operations of the same kind with the same mask.
fn meeting_key(inst: &Inst) -> Option<(Op, Operand)> {
    match inst.op {
        Op::Shuffle(mode, _) => Some((Op::Shuffle(mode, Type::I32), inst.args[3])),
        Op::Vote(_) => Some((inst.op, inst.args[1])),
        Op::SyncWarp => Some((inst.op, inst.args[0])),
        _ => None,
    }
}

/// The search ends at a barrier, and where the mask is computed anew.
fn can_reach(func: &Function, starts: &[BlockId], key: (Op, Operand)) -> bool {
    let is_mask = |&value: &Value| key.1 == value.into();
    let (mut stack, mut seen) = (starts.to_vec(), FxHashSet::default());
    while let Some(id) = stack.pop() {
        let block = &func.blocks[id];
        if !seen.insert(id) || block.phis.iter().any(|phi| is_mask(&phi.result)) {
            continue;
        }
        let stops = |inst: &&Inst| {
            meeting_key(inst) == Some(key) || inst.op.is_barrier() || inst.results.iter().any(is_mask)
        };
        match block.insts.iter().find(stops) {
            Some(inst) if meeting_key(inst) == Some(key) => return true,
            Some(_) => {}
            None => stack.extend(block.terminator.successors()),
        }
    }
    false
}
