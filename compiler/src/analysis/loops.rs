//! Natural loops, and how they nest.
//!
//! An edge to a block that dominates its source is a *back edge*. Its target is a loop's *header*, its source a
//! *latch*, and the loop is every block that reaches a latch without passing the header. A `goto` into the
//! middle of a loop makes a cycle with two entries. That is no natural loop, and the graph is *irreducible*.

use std::ops::{Index, Range};

use super::{Cfg, Dominators};
use crate::diagnostic::Diagnostic;
use crate::entity;
use crate::entity::Table;
use crate::ir::{BlockId, Function, Module};

/// Each loop lists the blocks of those inside it, so depth multiplies the cost of every analysis.
const MAX_DEPTH: u32 = 1024;

entity!(pub struct LoopId = "loop");

pub struct Loop {
    pub header: BlockId,
    pub latches: Vec<BlockId>,
    /// In reverse postorder, those of inner loops included.
    pub blocks: Vec<BlockId>,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

pub struct Loops {
    loops: Table<LoopId, Loop>,
    innermost: Table<BlockId, Option<LoopId>>,
    /// Each loop is given a range of numbers that holds those of the loops inside it.
    extents: Table<LoopId, Range<u32>>,
    irreducible_edge: Option<(BlockId, BlockId)>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        Self::down_to(u32::MAX, cfg, dominators)
    }

    /// Leaves out the loops that lie deeper than `depth`.
    fn down_to(depth: u32, cfg: &Cfg, dominators: &Dominators) -> Self {
        let innermost = Table::filled(cfg.block_count(), None);
        let mut this = Self { loops: Table::new(), innermost, extents: Table::new(), irreducible_edge: None };
        // Outer headers come first, so an inner loop takes its blocks over from its parent.
        for &header in cfg.reverse_postorder() {
            let retreating = cfg.predecessors(header).iter().filter(|&&p| cfg.rank(p) >= cfg.rank(header));
            let (latches, others): (Vec<_>, Vec<_>) =
                retreating.partition(|&&p| dominators.dominates(header, p));
            if let Some(&from) = others.first() {
                this.irreducible_edge.get_or_insert((from, header));
            }
            if !latches.is_empty() && this.depth(header) < depth {
                this.add_loop(cfg, header, latches);
            }
        }
        this.extents = extents(&this.loops);
        this
    }

    fn add_loop(&mut self, cfg: &Cfg, header: BlockId, latches: Vec<BlockId>) {
        let parent = self.innermost[header];
        let depth = self.depth(header) + 1;
        let mut stack = latches.clone();
        let id = self.loops.push(Loop { header, latches, blocks: vec![header], parent, depth });
        self.innermost[header] = Some(id);
        while let Some(block) = stack.pop() {
            if self.innermost[block].replace(id) != Some(id) {
                self.loops[id].blocks.push(block);
                stack.extend(cfg.predecessors(block));
            }
        }
        self.loops[id].blocks.sort_by_key(|&block| cfg.rank(block));
    }

    /// Every loop, each before those inside it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (LoopId, &Loop)> {
        self.loops.iter()
    }

    pub fn count(&self) -> usize {
        self.loops.len()
    }

    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block]
    }

    /// The loops that contain `block`, innermost first.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost.get(block).copied().flatten(), |&id| self.loops[id].parent)
    }

    /// The loops that contain `from` but not `to`, innermost first.
    pub(crate) fn left_between(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = LoopId> {
        self.around(from).take_while(move |&id| !self.contains(id, to))
    }

    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block].filter(|&id| self.loops[id].header == block)
    }

    /// A block that was added after the analysis is in no loop.
    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.around(block).next().is_some_and(|inner| self.extents[id].contains(&self.extents[inner].start))
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost[block].map_or(0, |id| self.loops[id].depth)
    }

    /// The edges that leave a loop.
    pub fn exits(&self, id: LoopId, cfg: &Cfg) -> Vec<(BlockId, BlockId)> {
        let blocks = self.loops[id].blocks.iter();
        let edges = blocks.flat_map(|&from| cfg.successors(from).iter().map(move |&to| (from, to)));
        edges.filter(|&(_, to)| !self.contains(id, to)).collect()
    }

    /// An edge that closes a cycle with several entries, if the graph has one.
    pub fn irreducible_edge(&self) -> Option<(BlockId, BlockId)> {
        self.irreducible_edge
    }
}

impl Index<LoopId> for Loops {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id]
    }
}

/// An error for each function whose jumps nest loops too deeply, which brackets alone cannot.
pub fn check_loop_depth(module: &Module) -> Vec<Diagnostic> {
    let check = |func: &Function| {
        let cfg = Cfg::new(func);
        let loops = Loops::down_to(MAX_DEPTH + 1, &cfg, &Dominators::new(&cfg));
        let message = format!("`{}` has loops nested more than {MAX_DEPTH} deep", func.source_name());
        let is_too_deep = loops.iter().any(|(_, each)| each.depth > MAX_DEPTH);
        is_too_deep.then(|| Diagnostic::error("too-deep", module.user_span(func.loc), message))
    };
    let large = module.functions.values().filter(|func| func.blocks.len() > MAX_DEPTH as usize);
    large.filter_map(check).collect()
}

/// Numbers the tree of loops in preorder, so that asking what is inside what needs no walk.
fn extents(loops: &Table<LoopId, Loop>) -> Table<LoopId, Range<u32>> {
    let mut sizes = Table::filled(loops.len(), 1);
    for (id, parent) in loops.iter().rev().filter_map(|(id, of)| Some((id, of.parent?))) {
        sizes[parent] += sizes[id];
    }
    let mut extents: Table<LoopId, Range<u32>> = Table::new();
    let mut outermost_end = 0;
    for (id, of) in loops.iter() {
        let end = of.parent.map_or(&mut outermost_end, |parent| &mut extents[parent].end);
        let start = *end;
        *end += sizes[id];
        extents.push(start..start + 1);
    }
    extents
}
