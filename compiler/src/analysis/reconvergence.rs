//! Reconvergence: where do the lanes of a warp meet again after a branch?
//!
//! The textbook answer is the branch's immediate post-dominator, the first block that every path from it must
//! pass. But one early `return` inside an `if` would then push the meeting point to the end of the kernel, and
//! the warp would stay split all the way there. Lanes that leave need not be waited for, so we first drop the
//! edges into side endings, keeping at each branch the way to the ending with the most work before it.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{Cfg, Dominators, Flow, LinearOrder, Scope, Uniformity};
use crate::entity::{Entity, Table};
use crate::ir::{BlockId, Function, Op, Reconverge, Terminator};

/// Marks each branch as uniform, or with its reconvergence point.
pub fn annotate_reconvergence(func: &mut Function) {
    let flow = Flow::new(func);
    let uniformity = LinearOrder::new(&flow)
        .map(|order| Uniformity::new(func, &flow, &order, |inst| Scope::Warp.verdict(func, inst)));
    let end = BlockId::new(func.blocks.len());
    let post_dominators = Dominators::new(&reversed_main_paths(func, &flow.cfg, end));
    let only_join = join_of_only_if(func, &flow.cfg);
    for (id, block) in func.blocks.iter_mut() {
        let Terminator::Branch { reconverge, .. } = &mut block.terminator else { continue };
        let plain_join = only_join.filter(|_| id == Function::ENTRY);
        *reconverge = match plain_join.or(post_dominators.immediate(id)) {
            _ if uniformity.as_ref().is_some_and(|uniformity| !uniformity.diverges(id)) => {
                Reconverge::Uniform
            }
            Some(meeting) if meeting != end => Reconverge::At(meeting),
            _ => Reconverge::AtReturn,
        };
    }
}

/// A kernel that is one `if (i < n) { ... }` around straight code has no side ending to drop, so its branch
/// keeps the textbook answer.
fn join_of_only_if(func: &Function, cfg: &Cfg) -> Option<BlockId> {
    let &[arm, join] = cfg.successors(Function::ENTRY) else { return None };
    let waits = func.blocks[arm]
        .insts
        .iter()
        .any(|inst| inst.op.is_barrier() || inst.op.is_collective() || matches!(inst.op, Op::Call(_)));
    (cfg.successors(arm) == [join] && !waits).then_some(join)
}

/// The graph backwards from the imaginary block `end`, with each block linked only to its main ending.
fn reversed_main_paths(func: &Function, cfg: &Cfg, end: BlockId) -> Cfg {
    let mut edges = Table::filled(func.blocks.len() + 1, SmallVec::new());
    let mut ending_of = Table::filled(func.blocks.len(), None);
    for ending in endings_by_importance(func, cfg) {
        if *ending_of[ending].get_or_insert(ending) != ending {
            continue;
        }
        edges[end].push(ending);
        let mut stack = vec![ending];
        while let Some(block) = stack.pop() {
            for &predecessor in cfg.predecessors(block) {
                if ending_of[predecessor].is_none() {
                    ending_of[predecessor] = Some(ending);
                    stack.push(predecessor);
                }
                if ending_of[predecessor] == Some(ending) {
                    edges[block].push(predecessor);
                }
            }
        }
    }
    Cfg::from_edges(end, edges)
}

/// The blocks that have something to do, with the most work before them first. The first one that no
/// earlier one has claimed is an ending: a last block, or the latch of a loop that leads nowhere else.
fn endings_by_importance(func: &Function, cfg: &Cfg) -> Vec<BlockId> {
    let order = cfg.reverse_postorder();
    let mut only_returns = Table::filled(func.blocks.len(), false);
    for &id in order.iter().rev() {
        let block = &func.blocks[id];
        only_returns[id] =
            block.insts.is_empty() && cfg.successors(id).iter().all(|&next| only_returns[next]);
    }
    let mut work: Table<BlockId, usize> = Table::filled(func.blocks.len(), 0);
    for &id in order {
        let before = cfg.predecessors(id).iter().map(|&predecessor| work[predecessor]).max().unwrap_or(0);
        work[id] = before + func.blocks[id].insts.len() + 1;
    }
    let is_last = |id: BlockId| cfg.successors(id).iter().all(|&next| only_returns[next]);
    let mut endings: Vec<BlockId> = order.iter().copied().filter(|&id| !only_returns[id]).collect();
    endings.sort_by_key(|&id| Reverse((is_last(id), work[id])));
    endings
}
