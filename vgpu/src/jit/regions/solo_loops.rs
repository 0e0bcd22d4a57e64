//! Finds the loops that are better run for one thread at a time.
//!
//! ```text
//! for (j = row_start[row]; j < row_start[row + 1]; j++)  sum += vals[j] * x[cols[j]];
//! ```
//!
//! In vectors every load here is a gather, and most lanes idle while the longest row finishes. On its own, a thread
//! just reads along two arrays. So a loop goes *solo* if lanes leave it at different times, each steps through a
//! stretch of memory that it looked up, and there is too little arithmetic for vectors to make up for the gathers.

use minicuda_compiler::analysis::{LoopId, Position};
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BlockId, Inst, Op, Operand, Space, Value};
use rustc_hash::FxHashSet;

use super::Region;
use crate::jit::induction::strides;

/// A gather costs each useful lane about as much as this many scalar instructions.
const INSTRUCTIONS_PER_GATHER: usize = 24;

pub struct SoloLoop {
    pub id: LoopId,
    /// The values from before the loop that it uses.
    pub inputs: Vec<Value>,
    /// Where every lane goes when it leaves.
    pub exit: Position,
}

impl SoloLoop {
    /// How many values go into it or come out.
    pub fn values(&self, region: &Region) -> usize {
        let header = &region.func.blocks[region.flow.loops[self.id].header];
        self.inputs.len() + header.phis.len() + region.phis_at(self.exit).len()
    }
}

pub fn find(region: &Region) -> Vec<SoloLoop> {
    let loops = &region.flow.loops;
    let mut divergent = loops.iter().filter_map(|(id, _)| Some((id, only_exit(region, id)?))).peekable();
    if divergent.peek().is_none() {
        return Vec::new();
    }
    let (looked_up, definitions, homes) =
        (looked_up_values(region), region.func.definitions(), region.func.defining_blocks());
    divergent
        .filter(|&(id, _)| region.insts_in(id).all(may_run_solo))
        .filter(|&(id, _)| is_worthwhile(region, id, &looked_up, &stepping_values(region, id, &definitions)))
        .map(|(id, exit)| SoloLoop { id, inputs: inputs(region, id, &homes), exit })
        .collect()
}

/// The one step that the loop leads to, if lanes come there at different times.
fn only_exit(region: &Region, id: LoopId) -> Option<Position> {
    let exit = *region.uniformity.early_exits(id).first()?;
    let edges = region.flow.loops.exits(id, &region.flow.cfg);
    edges.iter().all(|&(from, to)| region.order.destination(from, to) == exit).then_some(exit)
}

/// Nothing in the loop may show that a warp has stopped moving in step, nor use memory that is laid out by lane.
fn may_run_solo(inst: &Inst) -> bool {
    match inst.op {
        Op::Load(access) => !access.volatile && access.space != Space::Local,
        Op::Store(access) => !access.volatile && !matches!(access.space, Space::Local | Space::Shared),
        Op::Atomic(_, _, scalar) => scalar.is_integer(),
        op => op.is_pure(),
    }
}

/// The varying values that come from memory, so that neighbouring lanes' have nothing to do with each other.
fn looked_up_values(region: &Region) -> FxHashSet<Operand> {
    let mut found = FxHashSet::default();
    for block in region.flow.cfg.reverse_postorder().iter().map(|&block| &region.func.blocks[block]) {
        for phi in &block.phis {
            if phi.incoming.iter().any(|(_, operand)| found.contains(operand)) {
                found.insert(phi.result.into());
            }
        }
        for inst in &block.insts {
            if !inst.op.is_pure() || inst.args.iter().any(|arg| found.contains(arg)) {
                let results = inst.results.iter().map(|&result| Operand::from(result));
                found.extend(results.filter(|&result| !region.uniformity.is_uniform(result)));
            }
        }
    }
    found
}

fn is_worthwhile(
    region: &Region,
    id: LoopId,
    looked_up: &FxHashSet<Operand>,
    stepping: &FxHashSet<Operand>,
) -> bool {
    let accesses = region.insts_in(id).filter(|inst| !inst.op.is_pure()).map(|inst| inst.args[0]);
    let gathered: Vec<Operand> = accesses.filter(|address| looked_up.contains(address)).collect();
    gathered.iter().any(|address| stepping.contains(address))
        && region.insts_in(id).count() <= gathered.len() * INSTRUCTIONS_PER_GATHER
}

/// The loop's counters that move by one element, and what is computed from them. A larger stride is how the lanes
/// of a warp share one row, and then they read side by side.
fn stepping_values(
    region: &Region,
    id: LoopId,
    definitions: &Table<Value, Option<&Inst>>,
) -> FxHashSet<Operand> {
    let each = &region.flow.loops[id];
    let is_small = |amount: Operand| {
        let most = if region.func.type_of(amount).scalar().size() == 8 { 8 } else { 1 };
        amount.as_const().is_some_and(|amount| amount.signed().unsigned_abs() <= most)
    };
    let counters = region.func.blocks[each.header].phis.iter().filter(|phi| {
        strides(phi, each.latches[0], definitions)
            .is_some_and(|steps| steps.iter().all(|&(_, by)| is_small(by)))
    });
    let mut stepping: FxHashSet<Operand> = counters.map(|phi| phi.result.into()).collect();
    for inst in region.insts_in(id).filter(|inst| inst.op.is_pure()) {
        if inst.args.iter().any(|arg| stepping.contains(arg)) {
            stepping.insert(inst.results[0].into());
        }
    }
    stepping
}

fn inputs(region: &Region, id: LoopId, homes: &Table<Value, BlockId>) -> Vec<Value> {
    let (func, loops) = (&region.func, &region.flow.loops);
    let at_ends = loops[id].blocks.iter().flat_map(|&block| func.operands_at_end(block));
    let used = region.insts_in(id).flat_map(Inst::operands).chain(at_ends).filter_map(Operand::as_value);
    let mut inputs: Vec<Value> = used.filter(|&value| !loops.contains(id, homes[value])).collect();
    inputs.sort_unstable();
    inputs.dedup();
    inputs
}
