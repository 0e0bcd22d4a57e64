//! The control-flow graph: who jumps to whom, and an order to visit the blocks in.
//!
//! In reverse postorder a block comes after all its predecessors, except those that reach it by going round a
//! loop. One sweep in that order therefore sees every definition before its uses, phis apart.

use smallvec::SmallVec;

use crate::entity::Table;
use crate::ir::{BlockId, Function};

type Edges = Table<BlockId, SmallVec<[BlockId; 2]>>;

pub struct Cfg {
    successors: Edges,
    predecessors: Edges,
    reverse_postorder: Vec<BlockId>,
    rank: Table<BlockId, Option<u32>>,
}

impl Cfg {
    pub fn new(func: &Function) -> Self {
        let successors = func.blocks.values().map(|block| block.terminator.successors().into()).collect();
        Self::from_edges(Function::ENTRY, successors)
    }

    /// Any graph will do: post-dominators are the dominators of the reversed one.
    pub(super) fn from_edges(entry: BlockId, successors: Edges) -> Self {
        let mut reverse_postorder = postorder(entry, &successors);
        reverse_postorder.reverse();
        let mut predecessors = Edges::filled(successors.len(), SmallVec::new());
        let mut rank = Table::filled(successors.len(), None);
        for (index, &block) in reverse_postorder.iter().enumerate() {
            rank[block] = Some(index as u32);
            successors[block].iter().for_each(|&successor| predecessors[successor].push(block));
        }
        Self { successors, predecessors, reverse_postorder, rank }
    }

    /// How many blocks there are, reachable or not.
    pub fn block_count(&self) -> usize {
        self.successors.len()
    }

    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block]
    }

    /// The reachable predecessors, in reverse postorder.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block]
    }

    /// The reachable blocks, entry first.
    pub fn reverse_postorder(&self) -> &[BlockId] {
        &self.reverse_postorder
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank[block].is_some()
    }

    /// The block's place in reverse postorder. Unreachable blocks rank last.
    pub fn rank(&self, block: BlockId) -> u32 {
        self.rank[block].unwrap_or(u32::MAX)
    }

    /// Does an edge come back to this block from later on?
    pub(crate) fn is_loop_header(&self, block: BlockId) -> bool {
        self.predecessors(block).last().is_some_and(|&last| self.rank(last) >= self.rank(block))
    }
}

/// Visits the last successor first, so that once reversed `then` comes before `else`, as in the source.
fn postorder(entry: BlockId, successors: &Edges) -> Vec<BlockId> {
    let mut order = Vec::with_capacity(successors.len());
    let mut seen = Table::filled(successors.len(), false);
    let mut path = vec![(entry, successors[entry].iter())];
    seen[entry] = true;
    while let Some((block, unvisited)) = path.last_mut() {
        if let Some(&next) = unvisited.rfind(|&&next| !seen[next]) {
            seen[next] = true;
            path.push((next, successors[next].iter()));
        } else {
            order.push(*block);
            path.pop();
        }
    }
    order
}
