//! Finds `_sync` operations whose lanes may take part from different instructions.
//!
//! ```text
//! if (lane < 16) x = __shfl_sync(FULL, a, 20); else x = __shfl_sync(FULL, b, 3);
//! ```
//!
//! From Volta on, these two calls are one exchange. We look for lanes that wait elsewhere while an operation
//! runs, and ask whether they could go on to another of its kind with the same mask.

use minicuda_compiler::analysis::{Flow, LinearOrder, Position, Step, Uniformity};
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BlockId, Function, Inst, Op, Operand, Type, Value};
use rustc_hash::FxHashSet;

use super::warp_shape::WarpShape;

pub fn split_collective<'f>(func: &'f Function, flow: &Flow, shape: WarpShape) -> Option<&'f Inst> {
    func.insts().find(|inst| inst.op.is_collective())?;
    let definitions = func.definitions();
    let key_of = |inst: &Inst| meeting_key(inst, &definitions);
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
            .find(|inst| key_of(inst).is_some_and(|key| can_reach(func, &others, key, key_of)))
    })
}

/// Lanes meet in operations of the same kind with the same mask.
type Key = (Op, Operand);

fn meeting_key(inst: &Inst, definitions: &Table<Value, Option<&Inst>>) -> Option<Key> {
    let kind = match inst.op {
        Op::Shuffle(mode, _) => Op::Shuffle(mode, Type::I32),
        Op::Vote(_) | Op::SyncWarp => inst.op,
        _ => return None,
    };
    // Each call widens the 32-bit mask for itself.
    let mask = *inst.args.last()?;
    let widening = mask
        .as_value()
        .and_then(|mask| definitions[mask])
        .filter(|inst| matches!(inst.op, Op::Convert { .. }));
    Some((kind, widening.map_or(mask, |inst| inst.args[0])))
}

/// The search ends at a barrier, and where the mask is computed anew.
fn can_reach(func: &Function, starts: &[BlockId], key: Key, key_of: impl Fn(&Inst) -> Option<Key>) -> bool {
    let is_mask = |&value: &Value| key.1 == value.into();
    let mut stack = starts.to_vec();
    let mut seen = FxHashSet::default();
    while let Some(id) = stack.pop() {
        let block = &func.blocks[id];
        if !seen.insert(id) || block.phis.iter().any(|phi| is_mask(&phi.result)) {
            continue;
        }
        let stops = |inst: &&Inst| {
            key_of(inst) == Some(key) || inst.op.is_barrier() || inst.results.iter().any(is_mask)
        };
        match block.insts.iter().find(stops) {
            Some(inst) if key_of(inst) == Some(key) => return true,
            Some(_) => {}
            None => stack.extend(block.terminator.successors()),
        }
    }
    false
}
