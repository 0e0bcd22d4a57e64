//! The clock, and what was running at each of its times.

use indexmap::IndexSet;
use minicuda_compiler::source::Span;
use rustc_hash::FxBuildHasher;

use super::channels::Channels;
use super::mark::MOST_SITES;
use super::timeline::Stamp;
use crate::LaunchConfig;
use crate::launch::{Launch, Lineage};

pub type Time = u64;

#[derive(Default)]
pub struct History {
    pub now: Time,
    /// Everything before this is known to be ordered before the current operation.
    pub horizon: Time,
    /// The horizon is never lower.
    forgotten: Time,
    operation: Operation,
    grids: Vec<Grid>,
    runs: Vec<Run>,
    /// For each chain of the timeline, the place in it and the start of every operation that has run.
    chains: Vec<Vec<(u32, Time)>>,
    sites: IndexSet<Span, FxBuildHasher>,
    pub(super) channels: Channels,
}

#[derive(Clone, Default)]
struct Operation {
    stamp: Stamp,
    span: Span,
    start: Time,
    /// A child in the tail stream has started, which comes after all of the first grid.
    has_tail: bool,
}

/// A kernel's grid, or a transfer.
pub struct Grid {
    pub actor: Actor,
    pub start: Time,
    is_child: bool,
    operation: Operation,
}

pub enum Actor {
    Kernel { name: String, config: LaunchConfig },
    Transfer,
}

/// A stretch of time in which one block ran.
#[derive(Clone, Copy)]
pub struct Run {
    start: Time,
    grid: usize,
    pub block: u64,
    /// When the block began, which tells it from all others.
    pub block_begin: Time,
}

impl History {
    pub fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    pub fn begin_operation(&mut self, stamp: Stamp, span: Span) {
        self.operation = Operation { stamp, span, start: 0, has_tail: false };
    }

    pub fn begin_grid(&mut self, launch: &Launch) {
        if launch.lineage == Lineage::Host {
            self.start_operation();
        }
        self.operation.has_tail |= launch.lineage == Lineage::Tail;
        let actor = Actor::Kernel { name: launch.func.source_name().into(), config: launch.config };
        self.add_grid(actor, launch.lineage != Lineage::Host);
    }

    /// Does nothing for the later rows of a transfer.
    pub(super) fn begin_transfer(&mut self) {
        if self.operation.start == 0 || !matches!(self.grid().actor, Actor::Transfer) {
            self.start_operation();
            self.add_grid(Actor::Transfer, false);
            self.begin_run(0, None);
        }
    }

    fn start_operation(&mut self) {
        let start = self.tick();
        let stamp = &self.operation.stamp;
        let first_unordered = self.chains.iter().enumerate().filter_map(|(chain, operations)| {
            operations.get(operations.partition_point(|&(place, _)| place <= stamp.seen(chain)))
        });
        self.horizon = first_unordered.map(|&(_, time)| time).min().unwrap_or(start).max(self.forgotten);
        self.chains.resize_with(self.chains.len().max(stamp.chain + 1), Vec::new);
        self.chains[stamp.chain].push((stamp.seen(stamp.chain), start));
        self.operation.start = start;
        self.channels.begin_operation(self.horizon == start);
    }

    fn add_grid(&mut self, actor: Actor, is_child: bool) {
        let start = self.tick();
        self.grids.push(Grid { actor, start, is_child, operation: self.operation.clone() });
    }

    /// A block begins, or else goes on. Gives the time.
    pub(super) fn begin_run(&mut self, block: u64, block_begin: Option<Time>) -> Time {
        let start = self.tick();
        self.runs.push(Run {
            start,
            grid: self.grids.len() - 1,
            block,
            block_begin: block_begin.unwrap_or(start),
        });
        start
    }

    /// Takes everything so far to be ordered before all that follows.
    pub fn forget(&mut self) {
        self.forgotten = self.tick();
        self.horizon = self.forgotten;
    }

    pub fn grid(&self) -> &Grid {
        self.grids.last().expect("a grid has begun")
    }

    pub fn at(&self, time: Time) -> (Run, &Grid) {
        let run = self.runs[self.runs.partition_point(|run| run.start <= time) - 1];
        (run, &self.grids[run.grid])
    }

    /// Has all of this grid ended before the current one starts?
    pub(super) fn follows(&self, earlier: &Grid) -> bool {
        if earlier.operation.start != self.operation.start {
            return earlier.operation.stamp.precedes(&self.operation.stamp);
        }
        // The streams of child grids are not told apart.
        earlier.start != self.grid().start && (earlier.is_child || self.operation.has_tail)
    }

    /// A short number for a place in the source.
    pub(super) fn site(&mut self, span: Span) -> u32 {
        self.sites.insert_full(span).0.min(MOST_SITES) as u32
    }

    pub fn span_of(&self, site: u32) -> Span {
        if site as usize == MOST_SITES { Span::NOWHERE } else { self.sites[site as usize] }
    }
}

impl Grid {
    /// The line of host code that issued it.
    pub fn issued_at(&self) -> Span {
        self.operation.span
    }
}
