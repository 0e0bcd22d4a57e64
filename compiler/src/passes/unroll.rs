//! Full unrolling: a loop that runs a small, known number of times becomes that many copies of its body.
//!
//! In each copy the counter is a constant. That turns `acc[i]` into a fixed place, so a local array can live in
//! registers, and gives each shuffle of `for (d = 16; d > 0; d >>= 1)` a fixed distance.
//!
//! Rather than recognise kinds of counter, we run the loop on whatever is constant in it, until a test that every
//! iteration passes through says to leave. The copies keep all their other exits, and folding removes the tests.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::chains::{Copies, Locations};
use super::renaming::Renaming;
use super::{Changed, promote_slots};
use crate::analysis::{Flow, Loop, LoopId};
use crate::entity::Table;
use crate::ir::*;

/// How many instructions one loop may unroll to.
const BUDGET: usize = 512;
/// The same for a loop that indexes a local array, which has far more to gain.
const ARRAY_BUDGET: usize = 2048;
/// No function is unrolled past this size.
const FUNCTION_LIMIT: usize = 20_000;

struct Plan {
    id: LoopId,
    preheader: BlockId,
    /// How many times the loop goes round before it leaves by the edge `exit`.
    trips: usize,
    exit: (BlockId, BlockId),
}

/// Unrolls the innermost loops that qualify. Those around them get their turn in the next round.
///
/// Given the module's `locations`, it also makes each copy of an inlined call a call of its own.
pub fn unroll_loops(func: &mut Function, mut locations: Option<&mut Locations>) -> Changed {
    let flow = Flow::new(func);
    let mut room =
        FUNCTION_LIMIT.saturating_sub(func.blocks.keys().map(|block| block_size(func, block)).sum());
    let mut plans = Vec::new();
    let mut unrolled_by: Table<BlockId, Option<LoopId>> = Table::filled(func.blocks.len(), None);
    for (id, of) in flow.loops.iter().rev() {
        if of.blocks.iter().all(|&block| unrolled_by[block].is_none())
            && let Some(plan) = plan(func, &flow, id, &mut room)
        {
            of.blocks.iter().for_each(|&block| unrolled_by[block] = Some(id));
            plans.push(plan);
        }
    }
    if plans.is_empty() {
        return false;
    }
    pass_results_through_slots(func, &unrolled_by);
    plans.iter().for_each(|plan| unroll(func, &flow, plan, locations.as_deref_mut()));
    func.remove_unreachable_blocks();
    promote_slots(func);
    true
}

fn block_size(func: &Function, block: BlockId) -> usize {
    func.blocks[block].insts.len() + 1
}

fn plan(func: &Function, flow: &Flow, id: LoopId, room: &mut usize) -> Option<Plan> {
    let of = &flow.loops[id];
    let &[preheader, latch] = flow.cfg.predecessors(of.header) else { return None };
    let insts = || of.blocks.iter().flat_map(|&block| &func.blocks[block].insts);
    // Each copy of a barrier would be one more region for the JIT, and a call may hide a barrier.
    if flow.cfg.successors(preheader).len() > 1
        || insts().any(|inst| inst.op.is_barrier() || matches!(inst.op, Op::Call(_)))
    {
        return None;
    }
    let is_innermost = of.blocks.iter().all(|&block| flow.loops.innermost(block) == Some(id));
    let budget = match insts().any(|inst| inst.op == Op::PtrAdd && matches!(inst.args[0], Operand::Slot(_))) {
        true => ARRAY_BUDGET,
        false if is_innermost => BUDGET,
        false => return None,
    };
    let body: usize = of.blocks.iter().map(|&block| block_size(func, block)).sum();
    let mut exits = flow.loops.exits(id, &flow.cfg);
    exits.retain(|&(from, _)| flow.dominators.dominates(from, latch));
    let (trips, exit) = count_trips(func, of, preheader, &exits, budget.min(*room) / body)?;
    *room -= trips * body;
    Some(Plan { id, preheader, trips, exit })
}

/// Runs the loop on its constants for up to `limit` trips, until it takes one of `exits`.
fn count_trips(
    func: &Function,
    of: &Loop,
    preheader: BlockId,
    exits: &[(BlockId, BlockId)],
    limit: usize,
) -> Option<(usize, (BlockId, BlockId))> {
    let bits = |known: &FxHashMap<Value, u64>, operand| match operand {
        Operand::Value(value) => known.get(&value).copied(),
        _ => operand.as_const().map(|constant| constant.bits),
    };
    let mut known = FxHashMap::default();
    for trips in 0..=limit {
        let from = if trips == 0 { preheader } else { of.latches[0] };
        let phis = func.blocks[of.header].phis.iter();
        known = phis.filter_map(|phi| Some((phi.result, bits(&known, phi.operand_from(from))?))).collect();
        for inst in of.blocks.iter().flat_map(|&block| &func.blocks[block].insts) {
            let args: Option<SmallVec<[u64; 3]>> = inst.args.iter().map(|&arg| bits(&known, arg)).collect();
            if let Some(result) = args.and_then(|args| eval::pure(inst.op, &args)) {
                known.insert(inst.results[0], result);
            }
        }
        let mut is_counted = false;
        for &(from, to) in exits {
            let Terminator::Branch { cond, targets, .. } = func.blocks[from].terminator else { continue };
            let Some(holds) = bits(&known, cond) else { continue };
            if targets[usize::from(holds == 0)] == to {
                return Some((trips, (from, to)));
            }
            is_counted = true;
        }
        if !is_counted {
            break;
        }
    }
    None
}

/// A value that is used after its loop is about to have a definition in each copy. Storing it in the loop and
/// loading it where it is used leaves the choice between them to promotion.
fn pass_results_through_slots(func: &mut Function, unrolled_by: &Table<BlockId, Option<LoopId>>) {
    let homes = func.defining_blocks();
    let mut slots: Table<Value, Option<SlotId>> = Table::filled(func.values.len(), None);
    let mut reload = |func: &mut Function, operand: &mut Operand, block: BlockId, loc: Loc| {
        // The loads made here are newer than `homes`, and are used in their own block.
        let Some((value, &home)) = operand.as_value().and_then(|value| Some((value, homes.get(value)?)))
        else {
            return;
        };
        if unrolled_by[home].is_some() && unrolled_by[home] != unrolled_by[block] {
            let ValueInfo { ty, name } = func.values[value].clone();
            let (name, size) = (name.unwrap_or_default(), ty.scalar().size());
            let slot =
                *slots[value].get_or_insert_with(|| func.slots.push(Slot { name, size, align: size, loc }));
            *operand = Builder::new(func, block, loc)
                .load(Access::plain(Space::Local, ty.scalar()), Operand::Slot(slot));
        }
    };
    for block in func.blocks.keys() {
        let mut phis = std::mem::take(&mut func.blocks[block].phis);
        for Phi { incoming, loc, .. } in &mut phis {
            incoming.iter_mut().for_each(|(from, operand)| reload(func, operand, *from, *loc));
        }
        func.blocks[block].phis = phis;
        for mut inst in std::mem::take(&mut func.blocks[block].insts) {
            let loc = inst.loc;
            inst.operands_mut().for_each(|operand| reload(func, operand, block, loc));
            func.blocks[block].insts.push(inst);
        }
        let (mut terminator, loc) =
            (func.blocks[block].terminator.clone(), func.blocks[block].terminator_loc);
        if let Some(operand) = terminator.operand_mut() {
            reload(func, operand, block, loc);
        }
        func.blocks[block].terminator = terminator;
    }
    for (value, slot) in slots.iter().filter_map(|(value, slot)| Some((value, (*slot)?))) {
        let (access, loc) =
            (Access::plain(Space::Local, func.values[value].ty.scalar()), func.slots[slot].loc);
        Builder::new(func, homes[value], loc).store(access, Operand::Slot(slot), value.into());
    }
}

/// Chains copies of the loop between its preheader and its exits, leaving the original unreachable.
fn unroll(func: &mut Function, flow: &Flow, plan: &Plan, mut locations: Option<&mut Locations>) {
    let of = &flow.loops[plan.id];
    let exits = flow.loops.exits(plan.id, &flow.cfg);
    let phis = std::mem::take(&mut func.blocks[of.header].phis);
    let mut previous = Renaming::default();
    for trip in 0..=plan.trips {
        let from = if trip == 0 { plan.preheader } else { of.latches[0] };
        let mut copy = Renaming::default();
        copy.values.extend(phis.iter().map(|phi| (phi.result, previous.operand(phi.operand_from(from)))));
        copy_blocks(func, &of.blocks, &mut copy);
        // The first trip keeps the old calls, which what was hoisted out of them still names.
        if let Some(locations) = locations.as_deref_mut().filter(|_| trip > 0) {
            separate_calls(func, of.blocks.iter().map(|&block| copy.block(block)), locations);
        }

        let way_in = &mut func.blocks[previous.block(from)].terminator;
        way_in.retarget(previous.block(of.header), copy.block(of.header));
        for &(from, to) in &exits {
            for phi in &mut func.blocks[to].phis {
                phi.incoming.push((copy.block(from), copy.operand(phi.operand_from(from))));
            }
        }
        previous = copy;
    }
    func.blocks[previous.block(plan.exit.0)].terminator = Terminator::Jump(plan.exit.1);
}

fn separate_calls(func: &mut Function, blocks: impl Iterator<Item = BlockId>, locations: &mut Locations) {
    let mut copies = Copies::default();
    for block in blocks {
        for loc in func.blocks[block].locs_mut() {
            if locations[*loc].inlined_at.is_some() {
                *loc = copies.of(locations, *loc, None);
            }
        }
    }
}

fn copy_blocks(func: &mut Function, blocks: &[BlockId], copy: &mut Renaming) {
    for &block in blocks {
        for value in func.blocks[block].results() {
            copy.values.insert(value, func.values.push(func.values[value].clone()).into());
        }
        copy.blocks.insert(block, func.blocks.push(func.blocks[block].clone()));
    }
    blocks.iter().for_each(|&block| copy.apply(&mut func.blocks[copy.block(block)]));
}
