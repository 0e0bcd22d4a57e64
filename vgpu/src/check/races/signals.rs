//! Releases and acquires: the idioms by which a thread hands its work to another.
//!
//! ```text
//! data[i] = x;  __threadfence();  atomicAdd(&done, 1);          while (atomicCAS(&lock, 0, 1)) {}
//!                                                               total += x;
//! if (atomicAdd(&done, 0) == n) use(data[j]);                   atomicExch(&lock, 0);
//! ```
//!
//! An atomic or a volatile store releases what came before the last fence. Freeing a lock releases everything, fence
//! or not. Any atomic or volatile load acquires.

use minicuda_compiler::ir::{AtomicOp, FenceScope, Op, Space};

use super::Time;
use super::channels::{ChannelId, Party, Reach};
use crate::check::watcher::Watcher;
use crate::memory::address::{DEVICE_BIT, space_of};
use crate::{LaneMask, Step};

/// A block that has swapped more locations than this is filling a table, not taking locks.
const MOST_LOCKS: usize = 4096;

impl Watcher<'_> {
    pub fn fence(&mut self, step: &Step, scope: FenceScope) {
        let (now, fenced) = (self.checker.history.tick(), &mut self.warp_mut(step).order.fenced);
        fenced.in_block = now;
        if scope != FenceScope::Block {
            fenced.on_device = now;
        }
    }

    pub fn synchronize_atomically(&mut self, step: &Step, lanes: LaneMask) {
        let inst = step.inst().expect("an atomic is an instruction");
        let Op::Atomic(op, _, scalar) = inst.op else { return };
        let [addresses, olds, operands] =
            [inst.args[0], inst.results[0].into(), inst.args[1]].map(|it| step.read_lanes(it));
        self.warp_mut(step).activity.polled |= lanes;
        for lane in lanes.iter() {
            let (address, old) = (addresses[lane], olds[lane]);
            let new = match op {
                AtomicOp::Cas if old == operands[lane] => step.read(inst.args[2], lane),
                AtomicOp::Cas => old,
                AtomicOp::Exch => operands[lane],
                _ => step.peek_word(address, lane, scalar.size().into()),
            };
            self.window.has_progress |= new != old;
            self.acquire(step, address);
            if op == AtomicOp::Cas && new == old {
                continue;
            }
            let frees_lock = self.frees_lock(address, new);
            if !frees_lock && new != old && matches!(op, AtomicOp::Cas | AtomicOp::Exch) {
                self.take_lock(address, old);
            }
            self.signal(step, lane, address, frees_lock);
        }
    }

    fn take_lock(&mut self, address: u64, free_value: u64) {
        let locks = &mut self.block.order.locks;
        if locks.len() == MOST_LOCKS {
            locks.clear();
        }
        locks.insert(address, free_value);
    }

    pub(super) fn frees_lock(&mut self, address: u64, value: u64) -> bool {
        let locks = &mut self.block.order.locks;
        !locks.is_empty() && locks.get(&address) == Some(&value) && locks.remove(&address).is_some()
    }

    pub(super) fn channel_at(&self, address: u64) -> Option<ChannelId> {
        let by_location = &self.checker.history.channels.by_location;
        if by_location.is_empty() { None } else { by_location.get(&self.location(address)).copied() }
    }

    pub(super) fn location(&self, address: u64) -> (Time, u64) {
        if space_of(address) == Space::Shared {
            (self.block.order.begin, address)
        } else {
            (0, address & !DEVICE_BIT)
        }
    }

    pub(super) fn acquire(&mut self, step: &Step, address: u64) {
        if let Some(channel) = self.channel_at(address) {
            let receipts = &mut self.block.warps[step.warp() as usize].order.receipts;
            self.checker.history.channels.acquire(channel, receipts);
        }
    }

    pub(super) fn signal(&mut self, step: &Step, lane: usize, address: u64, frees_lock: bool) {
        let bound = if frees_lock { self.all_so_far() } else { self.warp(step).order.fenced };
        if bound.in_block > 0 {
            let channel = self.channel_at(address).unwrap_or_else(|| {
                let (location, channel) = (self.location(address), self.checker.history.channels.add());
                self.checker.history.channels.by_location.insert(location, channel);
                channel
            });
            self.release(step, lane, channel, bound);
        }
    }

    pub fn release_to_children(&mut self, step: &Step) {
        let (channel, bound) = (self.checker.history.channels.launches, self.all_so_far());
        step.active().iter().for_each(|lane| self.release(step, lane, channel, bound));
    }

    fn all_so_far(&mut self) -> Reach {
        let now = self.checker.history.tick();
        Reach { in_block: now, on_device: now }
    }

    /// Publishes what a lane knows to have happened in its block, as far as `bound`.
    fn release(&mut self, step: &Step, lane: usize, channel: ChannelId, bound: Reach) {
        let (block, order) = (&self.block.order, &self.block.warps[step.warp() as usize].order);
        let met = |other| if other == lane { Time::MAX } else { order.synchronized.between(lane, other) };
        let lanes = (0..self.launch.profile.warp_size as usize).map(|other| (other, met(other)));
        let lanes = lanes.filter(|&(_, time)| time > order.synchronized.all.max(block.last_barrier));
        let known = [(Party::Block, block.last_barrier), (Party::Warp(step.warp()), order.synchronized.all)];
        let known =
            known.into_iter().chain(lanes.map(|(other, time)| (Party::Thread(step.thread(other)), time)));
        let facts = known.map(|(party, time)| {
            (party, Reach { in_block: time.min(bound.in_block), on_device: time.min(bound.on_device) })
        });
        self.checker.history.channels.release(channel, block.begin, facts, &order.receipts);
    }
}
