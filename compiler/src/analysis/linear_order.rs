//! One line through a function that suits any group of lanes, however they split.
//!
//! Put the blocks in a row so that every edge goes forward, and end each loop with a `Repeat` step that its
//! back edges aim at. A group of lanes can then run the function by one rule: *run the earliest step at which
//! any lane waits*. Lanes that jumped ahead wait there for the others, so they meet again as early as possible.
//!
//! ```text
//! for (..) { if (a) break; if (b) x(); }  y();        header, test a, test b, x, Repeat, y
//! ```
//!
//! The row is also *compact*: a loop's blocks stand together, and so do the blocks that one block dominates
//! within its loop. (Moll and Hack, "Partial Control-Flow Linearization", 2018.)

use super::{Flow, LoopId};
use crate::entity;
use crate::entity::Table;
use crate::ir::{BlockId, Function};

entity!(pub struct Position = "step");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Block(BlockId),
    /// The lanes that wait here go round the loop again.
    Repeat(LoopId),
}

pub struct LinearOrder {
    pub steps: Table<Position, Step>,
    of_block: Table<BlockId, Position>,
    /// For a loop's header, the position of its `Repeat`.
    of_repeat: Table<BlockId, Option<Position>>,
}

impl LinearOrder {
    /// `None` if the graph is irreducible.
    pub fn new(flow: &Flow) -> Option<Self> {
        if flow.loops.irreducible_edge().is_some() {
            return None;
        }
        let count = flow.cfg.block_count();
        let mut order = Self {
            steps: Table::new(),
            of_block: Table::filled(count, Position(u32::MAX)),
            of_repeat: Table::filled(count, None),
        };
        let (after_block, after_loop) = followers(flow);
        let mut stack = vec![Step::Block(Function::ENTRY)];
        while let Some(step) = stack.pop() {
            let position = order.steps.push(step);
            let followers = match step {
                Step::Block(block) => {
                    order.of_block[block] = position;
                    stack.extend(flow.loops.headed_by(block).map(Step::Repeat));
                    &after_block[block]
                }
                Step::Repeat(id) => {
                    order.of_repeat[flow.loops[id].header] = Some(position);
                    &after_loop[id]
                }
            };
            stack.extend(followers.iter().rev().copied().map(Step::Block));
        }
        Some(order)
    }

    pub fn position(&self, block: BlockId) -> Position {
        self.of_block[block]
    }

    /// Where the lanes wait that take the edge from `from` to `to`.
    pub fn destination(&self, from: BlockId, to: BlockId) -> Position {
        match self.of_repeat[to] {
            Some(repeat) if self.of_block[from] >= self.of_block[to] => repeat,
            _ => self.of_block[to],
        }
    }
}

/// A block follows its immediate dominator, or, if it lies outside that block's loops, the outermost of them.
fn followers(flow: &Flow) -> (Table<BlockId, Vec<BlockId>>, Table<LoopId, Vec<BlockId>>) {
    let mut after_block = Table::filled(flow.cfg.block_count(), Vec::new());
    let mut after_loop = Table::filled(flow.loops.count(), Vec::new());
    for &block in flow.cfg.reverse_postorder() {
        let Some(parent) = flow.dominators.immediate(block) else { continue };
        match flow.loops.left_between(parent, block).last() {
            Some(left) => after_loop[left].push(block),
            None => after_block[parent].push(block),
        }
    }
    (after_block, after_loop)
}
