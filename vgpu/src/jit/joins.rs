//! Gives nested branches their own join blocks back.
//!
//! The optimiser lets every arm of `if (u) x = 1; else if (t) a(); else b();` jump to one block. Lanes that
//! split on `t` then meet at the phi for `x`, which makes it look varying although only the uniform `u` decides
//! it. With a join of their own for `a` and `b`, they meet before that phi.

use std::collections::BTreeMap;

use minicuda_compiler::analysis::{Dominators, Flow, LoopId};
use minicuda_compiler::ir::{BlockId, Function};

/// Sorting out more ways in than this would take quadratic time.
const MAX_PREDECESSORS: usize = 32;

pub fn separate_joins(func: &mut Function) {
    separate_loop_exits(func);
    let flow = Flow::new(func);
    for &join in flow.cfg.reverse_postorder() {
        let sources = flow.cfg.predecessors(join);
        if (3..=MAX_PREDECESSORS).contains(&sources.len()) && flow.loops.headed_by(join).is_none() {
            join_by_arm(func, &flow.dominators, sources, join);
        }
    }
}

/// Lanes that leave a loop in different rounds also meet, so its exits get joins that no other path uses.
fn separate_loop_exits(func: &mut Function) {
    let flow = Flow::new(func);
    for &join in flow.cfg.reverse_postorder() {
        let sources = flow.cfg.predecessors(join);
        let mut by_loop: BTreeMap<LoopId, Vec<BlockId>> = BTreeMap::new();
        for &source in sources {
            if let Some(left) =
                flow.loops.around(source).take_while(|&id| !flow.loops.contains(id, join)).last()
            {
                by_loop.entry(left).or_default().push(source);
            }
        }
        for exits in by_loop.values().filter(|exits| exits.len() < sources.len()) {
            func.funnel_edges(exits, join);
        }
    }
}

/// Wherever several of `sources` lie in one arm of the branch above them all, leads them through a block of their
/// own on the way to `join`.
fn join_by_arm(func: &mut Function, dominators: &Dominators, sources: &[BlockId], join: BlockId) {
    let mut above = std::iter::successors(Some(sources[0]), |&block| dominators.immediate(block));
    let branch = above.find(|&block| sources.iter().all(|&source| dominators.dominates(block, source)));
    for &arm in dominators.children(branch.expect("the entry dominates everything")) {
        let inside: Vec<BlockId> =
            sources.iter().copied().filter(|&source| dominators.dominates(arm, source)).collect();
        if inside.len() > 1 {
            let own_join = func.funnel_edges(&inside, join);
            join_by_arm(func, dominators, &inside, own_join);
        }
    }
}
