//! Tidying the control-flow graph: fewer blocks, fewer jumps.
//!
//! 1. A branch on a constant becomes a jump.
//! 2. An edge that decides the next branch goes straight to that branch's target. `ok = a && b; if (ok)` has a
//!    phi that is `false` when `a` is, and a branch on the phi; afterwards a false `a` skips both.
//! 3. An edge to an empty block goes to wherever that block jumps.
//! 4. A block joins its only predecessor, if it is that block's only successor.
//!
//! No edge is ever redirected to a loop's header, so a loop keeps its one way in and its one way round.

use rustc_hash::FxHashMap;

use super::Changed;
use crate::analysis::Cfg;
use crate::entity::Table;
use crate::ir::*;

/// Removes needless branches and blocks, and numbers the blocks in reverse postorder if that changed anything.
pub fn simplify_cfg(func: &mut Function) -> Changed {
    if func.blocks.len() == 1 {
        return false;
    }
    let mut changed = false;
    for step in [resolve_constant_branches, thread_jumps, bypass_empty_blocks, merge_chains] {
        if step(func) {
            func.remove_unreachable_blocks();
            changed = true;
        }
    }
    changed
}

fn resolve_constant_branches(func: &mut Function) -> Changed {
    let mut changed = false;
    for block in func.blocks.values_mut() {
        if let Terminator::Branch { cond, targets, .. } = block.terminator
            && let Some(target) = taken(cond, targets)
        {
            (block.terminator, changed) = (Terminator::Jump(target), true);
        }
    }
    changed
}

fn taken(cond: Operand, [if_true, if_false]: [BlockId; 2]) -> Option<BlockId> {
    match cond {
        Operand::Const(constant) if constant.bits != 0 => Some(if_true),
        Operand::Const(_) | Operand::Undef(_) => Some(if_false),
        _ => None,
    }
}

fn thread_jumps(func: &mut Function) -> Changed {
    let only_decides = |block: &Block| match (&block.phis[..], &block.insts[..], &block.terminator) {
        ([phi], [], &Terminator::Branch { cond, targets, .. }) if cond == phi.result.into() => Some(targets),
        _ => None,
    };
    // Lanes meet at the phi. Without it they may reach the target apart, which these instructions could tell.
    let sees_lanes =
        |inst: &Inst| inst.op.is_collective() || inst.op.is_volatile() || matches!(inst.op, Op::Call(_));
    if !func.blocks.values().any(|block| only_decides(block).is_some()) || func.insts().any(sees_lanes) {
        return false;
    }
    let cfg = Cfg::new(func);
    let mut uses: Table<Value, u32> = Table::filled(func.values.len(), 0);
    func.operands().filter_map(Operand::as_value).for_each(|value| uses[value] += 1);

    let mut changed = false;
    for &block in cfg.reverse_postorder().iter().filter(|&&block| !cfg.is_loop_header(block)) {
        let Some(targets) = only_decides(&func.blocks[block]) else { continue };
        if uses[func.blocks[block].phis[0].result] > 1 {
            continue;
        }
        for (from, cond) in func.blocks[block].phis[0].incoming.clone() {
            let target = taken(cond, targets).filter(|&target| !cfg.is_loop_header(target));
            changed |= target.is_some_and(|target| redirect(func, from, block, target));
        }
    }
    changed
}

fn bypass_empty_blocks(func: &mut Function) -> Changed {
    let leads_to = |block: &Block| match block.terminator {
        Terminator::Jump(target) if block.phis.is_empty() && block.insts.is_empty() => Some(target),
        _ => None,
    };
    if !func.blocks.values().any(|block| leads_to(block).is_some()) {
        return false;
    }
    let cfg = Cfg::new(func);
    let mut changed = false;
    // Last first, so that a run of empty blocks is crossed in one step.
    for &block in cfg.reverse_postorder().iter().rev() {
        if let Some(target) = leads_to(&func.blocks[block]).filter(|&target| !cfg.is_loop_header(target)) {
            cfg.predecessors(block).iter().for_each(|&from| changed |= redirect(func, from, block, target));
        }
    }
    changed
}

/// Makes `from` go to `target` directly rather than by way of `via`, unless `target`'s phis tell the ways apart.
fn redirect(func: &mut Function, from: BlockId, via: BlockId, target: BlockId) -> Changed {
    if func.blocks[from].terminator.successors().contains(&target) {
        let agree =
            func.blocks[target].phis.iter().all(|phi| phi.operand_from(from) == phi.operand_from(via));
        if agree {
            func.blocks[from].terminator = Terminator::Jump(target);
        }
        return agree;
    }
    func.blocks[target].phis.iter_mut().for_each(|phi| phi.incoming.push((from, phi.operand_from(via))));
    func.blocks[from].terminator.retarget(via, target);
    true
}

fn merge_chains(func: &mut Function) -> Changed {
    let cfg = Cfg::new(func);
    let mut replacements = FxHashMap::default();
    let mut changed = false;
    for &block in cfg.reverse_postorder() {
        while let Terminator::Jump(next) = func.blocks[block].terminator
            && cfg.predecessors(next).len() == 1
        {
            absorb(func, block, next, &mut replacements);
            changed = true;
        }
    }
    if !replacements.is_empty() {
        func.substitute(&replacements);
    }
    changed
}

/// Moves all of `next` to the end of `block`, its only predecessor. Its phis turn into `replacements`.
pub fn absorb(
    func: &mut Function,
    block: BlockId,
    next: BlockId,
    replacements: &mut FxHashMap<Value, Operand>,
) {
    let loc = func.blocks[next].terminator_loc;
    let Block { phis, insts, terminator, .. } = std::mem::replace(&mut func.blocks[next], Block::empty(loc));
    replacements.extend(phis.iter().map(|phi| (phi.result, phi.operand_from(block))));
    terminator.successors().iter().for_each(|&after| func.blocks[after].rename_predecessor(next, block));
    func.blocks[block].insts.extend(insts);
    Builder::new(func, block, loc).terminate(terminator);
}
