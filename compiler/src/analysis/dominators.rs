//! Dominators: which blocks must run before this one can?
//!
//! `a` dominates `b` if every path from the entry to `b` passes through `a`. The nearest such block is `b`'s
//! immediate dominator, and those links form a tree. We find it as Cooper, Harvey and Kennedy do: a block's
//! immediate dominator is the common ancestor of its predecessors, recomputed until nothing changes.

use std::ops::Range;

use super::Cfg;
use crate::entity::Table;
use crate::ir::BlockId;

pub struct Dominators {
    parent: Table<BlockId, Option<BlockId>>,
    children: Table<BlockId, Vec<BlockId>>,
    preorder: Vec<BlockId>,
    /// The part of `preorder` that each block dominates; empty if it is unreachable.
    subtree: Table<BlockId, Range<usize>>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let parent = immediate_dominators(cfg);
        let mut children = Table::filled(cfg.block_count(), Vec::new());
        for &block in cfg.reverse_postorder() {
            if let Some(parent) = parent[block] {
                children[parent].push(block);
            }
        }
        let mut preorder = Vec::with_capacity(cfg.block_count());
        let mut stack = vec![cfg.reverse_postorder()[0]];
        while let Some(block) = stack.pop() {
            preorder.push(block);
            stack.extend(children[block].iter().rev());
        }
        let mut subtree: Table<BlockId, _> = Table::filled(cfg.block_count(), 0..0);
        for (index, &block) in preorder.iter().enumerate().rev() {
            subtree[block] = index..children[block].last().map_or(index + 1, |&last| subtree[last].end);
        }
        Self { parent, children, preorder, subtree }
    }

    /// `None` for the entry and for unreachable blocks.
    pub fn immediate(&self, block: BlockId) -> Option<BlockId> {
        self.parent[block]
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    pub fn children(&self, block: BlockId) -> &[BlockId] {
        &self.children[block]
    }

    /// The reachable blocks, each directly followed by all those that it dominates.
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }

    /// A reachable block dominates itself.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        !self.subtree[b].is_empty() && self.subtree[a].contains(&self.subtree[b].start)
    }
}

fn immediate_dominators(cfg: &Cfg) -> Table<BlockId, Option<BlockId>> {
    let (&entry, rest) = cfg.reverse_postorder().split_first().expect("a graph has an entry");
    let mut parent = Table::filled(cfg.block_count(), None);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in rest {
            // Latest first: the ancestor then climbs once, however many predecessors there are.
            let known = cfg.predecessors(block).iter().rev().filter(|&&p| p == entry || parent[p].is_some());
            let ancestor = known.copied().reduce(|a, b| common_ancestor(cfg, &parent, a, b));
            changed |= std::mem::replace(&mut parent[block], ancestor) != ancestor;
        }
    }
    parent
}

fn common_ancestor(
    cfg: &Cfg,
    parent: &Table<BlockId, Option<BlockId>>,
    mut a: BlockId,
    mut b: BlockId,
) -> BlockId {
    while a != b {
        let later = if cfg.rank(a) > cfg.rank(b) { &mut a } else { &mut b };
        *later = parent[*later].expect("only the entry has no parent, and it ranks first");
    }
    a
}
