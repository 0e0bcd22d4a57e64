//! Chooses how many packs a region handles at once.
//!
//! More packs give the CPU independent work to overlap, and spread the scalar bookkeeping over more threads.
//! But each needs its own registers, and a divergent loop runs until the last lane of the whole strip is done.

use minicuda_compiler::analysis::Liveness;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BlockId, Inst, Op, Operand, Space, Special, Type, Value};

use super::Setting;
use crate::jit::layout::MAX_PACKS;
use crate::jit::regions::Region;

/// Beyond this many instructions times packs, compiling costs more than the wider strip saves.
const CODE_BUDGET: usize = 3000;
const MOST_PACKS_WITH_DIVERGENT_LOOP: usize = 2;
/// Enough for most code. Only a sum that grows by one multiply-add after another needs [`MAX_PACKS`] to keep the CPU busy.
const USUAL_PACKS: usize = 4;

/// The strip's width in lanes.
pub fn choose(region: &Region, setting: &Setting) -> u32 {
    let (lanes, registers) = (setting.target.lanes, setting.target.vector_registers);
    let peak = peak_vectors(region, setting).max(1);
    let is_solo = |id| region.solo_loops.iter().any(|solo| solo.id == id);
    let diverges = |(id, _)| !region.uniformity.early_exits(id).is_empty() && !is_solo(id);
    let by_registers = if region.flow.loops.iter().any(diverges) {
        (registers * 5 / 4 / peak).min(MOST_PACKS_WITH_DIVERGENT_LOOP)
    } else if accumulates(region) && peak * MAX_PACKS as usize <= 2 * registers {
        MAX_PACKS as usize
    } else {
        // Spilling costs less than waiting for results does.
        (registers * 5 / 2 / peak).min(USUAL_PACKS)
    };
    let by_size = CODE_BUDGET / region.func.insts().count().max(1);
    let packs = 1 << by_registers.min(by_size).max(1).ilog2();
    let needs_warps = region.func.insts().any(sees_warps) || may_rely_on_lockstep(region);
    let narrowest = if needs_warps { setting.launch.profile.warp_size } else { 0 };
    ((packs * lanes) as u32).max(narrowest).min(setting.block.widest_strip)
}

/// Is there a run of multiply-adds, in a loop or unrolled?
fn accumulates(region: &Region) -> bool {
    let is_fma = |inst: &&Inst| matches!(inst.op, Op::Fma(_));
    region.func.insts().filter(is_fma).count() >= MAX_PACKS as usize
        || region.flow.loops.iter().any(|(id, _)| region.insts_in(id).any(|inst| is_fma(&inst)))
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
    let blocks = flow.cfg.reverse_postorder().iter().copied();
    let deepest = blocks.clone().map(|block| flow.loops.depth(block)).max().unwrap_or(0);
    blocks.filter(|&block| flow.loops.depth(block) == deepest).map(peak_in).max().unwrap_or(0)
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
