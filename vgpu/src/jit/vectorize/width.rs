//! Chooses how many packs a region handles at once.
//!
//! More packs give the CPU independent work to overlap, and spread the scalar bookkeeping over more threads.
//! But each needs its own registers, and a divergent loop runs until the last lane of the whole strip is done.

use minicuda_compiler::analysis::Liveness;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BlockId, Inst, Op, Operand, Space, Special, Type, Value};

use super::Setting;
use crate::jit::regions::Region;

/// Beyond this many instructions times packs, compiling costs more than the wider strip saves.
const CODE_BUDGET: usize = 3000;
const MOST_PACKS_WITH_DIVERGENT_LOOP: usize = 2;
/// Enough to spread the bookkeeping.
const USUAL_PACKS: usize = 4;
/// A core keeps about this many float operations going at once.
const OPERATIONS_IN_FLIGHT: usize = 8;

/// The strip's width in lanes.
pub fn choose(region: &Region, setting: &Setting, most_packs: usize) -> u32 {
    let (lanes, registers) = (setting.target.lanes, setting.target.vector_registers);
    let peak = peak_vectors(region, setting).max(1);
    let is_solo = |id| region.solo_loops.iter().any(|solo| solo.id == id);
    let diverges = |(id, _)| !region.uniformity.early_exits(id).is_empty() && !is_solo(id);
    let that_fit = registers * 5 / 4 / peak;
    // Spilling about half of the values costs less than waiting for results does, more surely in a narrow strip.
    let worth_spilling = (registers * 2 / peak).max((registers * 5 / 2 / peak).min(USUAL_PACKS));
    let by_registers = match region.flow.loops.iter().any(diverges) {
        true => that_fit.min(MOST_PACKS_WITH_DIVERGENT_LOOP),
        false => that_fit.min(USUAL_PACKS).max(packs_to_keep_busy(region).min(worth_spilling)),
    };
    let by_size = CODE_BUDGET / region.func.insts().count().max(1);
    let packs = 1 << by_registers.min(by_size).min(most_packs).max(1).ilog2();
    let needs_warps = region.func.insts().any(sees_warps) || may_rely_on_lockstep(region);
    let narrowest = if needs_warps { setting.launch.profile.warp_size } else { 0 };
    ((packs * lanes) as u32).max(narrowest).min(setting.block.widest_strip)
}

/// How many packs it takes to have enough independent float operations, where the most of those are.
fn packs_to_keep_busy(region: &Region) -> usize {
    let func = &region.func;
    let is_arithmetic =
        |inst: &Inst| inst.op.is_pure() && func.values[inst.results[0]].ty.scalar().is_float();
    let mut chains = Table::filled(func.values.len(), 0);
    let (mut operations, mut longest) = (0, 0);
    for inst in innermost_blocks(region).flat_map(|block| &func.blocks[block].insts) {
        let before =
            inst.operands().filter_map(Operand::as_value).map(|value| chains[value]).max().unwrap_or(0);
        let own = usize::from(is_arithmetic(inst));
        inst.results.iter().for_each(|&result| chains[result] = before + own);
        (operations, longest) = (operations + own, longest.max(before + own));
    }
    // A short chain in straight code overlaps with the next strip's.
    let is_short = region.flow.loops.count() == 0 && longest < OPERATIONS_IN_FLIGHT;
    if is_short { 1 } else { (OPERATIONS_IN_FLIGHT * longest).div_ceil(operations.max(1)) }
}

/// The blocks of the deepest loops, or all if there are no loops.
fn innermost_blocks(region: &Region) -> impl Iterator<Item = BlockId> {
    let (blocks, loops) = (region.flow.cfg.reverse_postorder().iter().copied(), &region.flow.loops);
    let deepest = blocks.clone().map(|block| loops.depth(block)).max().unwrap_or(0);
    blocks.filter(move |&block| loops.depth(block) == deepest)
}

/// Can the instruction tell which threads share a warp? Volatile code may rely on their moving in lockstep.
pub fn sees_warps(inst: &Inst) -> bool {
    inst.op.is_collective() || inst.op.is_volatile() || inst.op == Op::Special(Special::LaneId)
}

/// Does it read shared memory after writing some? Between threads that is a race, but old warp-synchronous
/// code does it without `volatile` and gets away with it, as it does in the interpreter.
fn may_rely_on_lockstep(region: &Region) -> bool {
    let blocks = region.flow.cfg.reverse_postorder().iter();
    let ops = blocks.flat_map(|&block| &region.func.blocks[block].insts).map(|inst| inst.op);
    let mut after_store =
        ops.skip_while(|op| !matches!(op, Op::Store(access) if access.space == Space::Shared));
    after_store.any(|op| matches!(op, Op::Load(access) if access.space == Space::Shared))
}

/// The most vector registers that one pack needs at once, in the innermost loops if there are any.
fn peak_vectors(region: &Region, setting: &Setting) -> usize {
    let (func, flow) = (&region.func, &region.flow);
    let liveness = Liveness::new(func, &flow.cfg);
    let weights = register_weights(region, setting);
    let peak_in = |block: BlockId| {
        let mut live = liveness.live_out(func, block);
        let mut total: usize = live.iter().map(|&value| weights[value]).sum();
        let mut peak = total;
        for inst in func.blocks[block].insts.iter().rev() {
            for result in inst.results.iter().filter(|result| live.remove(result)) {
                total -= weights[*result];
            }
            for used in inst.operands().filter_map(Operand::as_value).filter(|&used| live.insert(used)) {
                total += weights[used];
            }
            peak = peak.max(total);
        }
        peak
    };
    innermost_blocks(region).map(peak_in).max().unwrap_or(0)
}

/// A guess at the vector registers per pack for each value: none if it will be uniform or affine.
fn register_weights(region: &Region, setting: &Setting) -> Table<Value, usize> {
    let func = &region.func;
    let weight = |value: Value| match func.values[value].ty {
        _ if region.uniformity.is_uniform(value.into()) => 0,
        Type::Pred => (!setting.target.has_mask_registers).into(),
        ty => ty.scalar().size() as usize / 4,
    };
    let mut weights: Table<Value, usize> = func.values.keys().map(weight).collect();
    for inst in region.flow.cfg.reverse_postorder().iter().flat_map(|&block| &func.blocks[block].insts) {
        let from_scalars = inst.args.iter().all(|arg| arg.as_value().is_none_or(|value| weights[value] == 0));
        let is_address = |result: Value| func.values[result].ty == Type::Ptr;
        if let (&[result], true) = (&inst.results[..], inst.op.is_pure())
            && (is_address(result) || (from_scalars && func.values[result].ty.scalar().is_integer()))
        {
            weights[result] = 0;
        }
    }
    weights
}
