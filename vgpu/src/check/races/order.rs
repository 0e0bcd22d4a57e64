//! What a block's threads know to have happened, and the test of whether that includes an earlier access.

use minicuda_compiler::ir::Op;
use rustc_hash::FxHashMap;

use super::channels::{ChannelId, Party, Reach, Receipts};
use super::{Mark, Time};
use crate::check::watcher::Watcher;
use crate::interp::{Lanes, MAX_LANES};
use crate::launch::Lineage;
use crate::{LaneMask, Step};

#[derive(Default)]
pub struct BlockOrder {
    pub begin: Time,
    /// Since when no other block has run.
    pub(super) resumed: Time,
    pub(super) last_barrier: Time,
    /// The locks that its threads hold: for each address, the value that means "free".
    pub(super) locks: FxHashMap<u64, u64>,
}

#[derive(Default)]
pub struct WarpOrder {
    /// By `__syncwarp`.
    pub(super) synchronized: Meetings,
    /// By any collective. A shuffle is no fence, but it cannot end before the lanes have what they have read.
    exchanged: Meetings,
    /// The latest fences of this warp, or of others before a barrier.
    pub(super) fenced: Reach,
    pub(super) receipts: Receipts,
    /// The address that a loop of this warp last waited on.
    pub(super) awaited: u64,
}

/// When the lanes of a warp last met.
#[derive(Default)]
pub(super) struct Meetings {
    pub all: Time,
    /// For each lane, when it last heard from each other one. Empty until only some lanes meet.
    some: Vec<Lanes>,
}

impl Meetings {
    fn add(&mut self, lanes: LaneMask, live: LaneMask, now: Time) {
        if (live - lanes).is_empty() {
            self.all = now;
            return;
        }
        self.some.resize(MAX_LANES, [0; MAX_LANES]);
        let mut heard = [0; MAX_LANES];
        for lane in lanes.iter() {
            heard.iter_mut().zip(&self.some[lane]).for_each(|(all, &own)| *all = own.max(*all));
        }
        lanes.iter().for_each(|lane| heard[lane] = now);
        lanes.iter().for_each(|lane| self.some[lane] = heard);
    }

    pub fn between(&self, lane: usize, other: usize) -> Time {
        self.some.get(lane).map_or(0, |heard| heard[other]).max(self.all)
    }
}

impl Watcher<'_> {
    pub fn begin_order(&mut self) {
        let history = &mut self.checker.history;
        let begin = history.begin_run(self.block.index, None);
        self.block.order =
            BlockOrder { begin, resumed: begin, last_barrier: begin, locks: FxHashMap::default() };
        for warp in &mut self.block.warps {
            // Its meetings are all older than anything that this block will do.
            (warp.order.fenced, warp.order.receipts, warp.order.awaited) = Default::default();
            if self.launch.lineage != Lineage::Host {
                history.channels.acquire(history.channels.launches, &mut warp.order.receipts);
            }
        }
    }

    pub fn resume_order(&mut self) {
        self.block.order.resumed =
            self.checker.history.begin_run(self.block.index, Some(self.block.order.begin));
    }

    /// A barrier has opened.
    pub fn order_block(&mut self) {
        self.block.order.last_barrier = self.checker.history.tick();
        let (mut fenced, mut receipts) = (Reach::default(), Receipts::new());
        for order in self.block.warps.iter().map(|warp| &warp.order) {
            fenced.in_block = fenced.in_block.max(order.fenced.in_block);
            fenced.on_device = fenced.on_device.max(order.fenced.on_device);
            order
                .receipts
                .iter()
                .for_each(|&receipt| self.checker.history.channels.learn(receipt, &mut receipts));
        }
        for warp in &mut self.block.warps {
            (warp.order.fenced, warp.order.receipts) = (fenced, receipts.clone());
        }
    }

    /// Some lanes meet in a collective.
    pub fn order_lanes(&mut self, step: &Step, lanes: LaneMask) {
        let (now, order) = (self.checker.history.tick(), &mut self.warp_mut(step).order);
        order.exchanged.add(lanes, step.live(), now);
        if step.inst().is_some_and(|inst| inst.op == Op::SyncWarp) {
            order.synchronized.add(lanes, step.live(), now);
        }
    }

    /// Does the access that left `mark` happen before what `lane` does now? `channel` is their location's.
    pub(super) fn is_ordered(
        &self,
        step: &Step,
        lane: usize,
        mark: Mark,
        channel: Option<ChannelId>,
    ) -> bool {
        let (history, order, time) = (&self.checker.history, &self.warp(step).order, mark.time());
        let warp_size = self.launch.profile.warp_size;
        let (its_warp, its_lane) = (mark.thread() / warp_size, (mark.thread() % warp_size) as usize);
        let (run, grid) = history.at(time);
        let is_same_block = run.block_begin == self.block.order.begin;
        let is_ordered_locally = is_same_block && {
            let meetings = if mark.class().writes() { &order.synchronized } else { &order.exchanged };
            time < self.block.order.last_barrier
                || its_warp == step.warp() && (its_lane == lane || time < meetings.between(lane, its_lane))
        };
        is_ordered_locally
            || history.follows(grid)
            || history.channels.search(&order.receipts, |receipt, is_first_hand| {
                let covers = |party| {
                    let reach = history.channels.reach(receipt, run.block_begin, party);
                    time < if is_first_hand && !is_same_block { reach.on_device } else { reach.in_block }
                };
                // The release itself comes after its fence, and is still before whoever has seen it.
                Some(receipt.0) == channel && mark.class().is_synchronizing()
                    || [Party::Block, Party::Warp(its_warp), Party::Thread(mark.thread())]
                        .into_iter()
                        .any(covers)
            })
    }
}
