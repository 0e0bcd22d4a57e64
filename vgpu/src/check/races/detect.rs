//! Compares a kernel's access with the marks that are on its bytes, and leaves its own.

use minicuda_compiler::ir::{AtomicOp, Op};

use super::glance::{Glance, Suspect};
use super::shadow::LAST_WRITE;
use super::{Class, Mark};
use crate::check::bounds::{Home, Landing};
use crate::check::watcher::Watcher;
use crate::{AccessKind, LaneMask, MemoryAccess, Step};

impl Watcher<'_> {
    pub fn check_races(&mut self, step: &Step, access: &MemoryAccess, landing: &Landing) {
        let op = step.inst().expect("an access is an instruction").op;
        let freed_locks = match op {
            Op::Store(_) if !self.block.order.locks.is_empty() => {
                self.lanes_freeing_locks(step, access, landing)
            }
            _ => LaneMask::NONE,
        };
        let class = match access.kind {
            AccessKind::Atomic => Class::Atomic,
            AccessKind::Read => self.note(step).read_class,
            AccessKind::Write if !freed_locks.is_empty() => Class::Signal,
            AccessKind::Write if !op.is_volatile() => Class::Write,
            AccessKind::Write if self.note(step).is_library || self.warp(step).order.fenced.in_block > 0 => {
                Class::Signal
            }
            AccessKind::Write => Class::VolatileWrite,
        };
        if matches!(class, Class::Test | Class::Poll | Class::Atomic)
            && !matches!(op, Op::Atomic(AtomicOp::Exch, ..))
        {
            self.check_polled_flags(step, access, landing);
        }
        let span = self.span(step);
        let mark = Mark::new(self.checker.history.now, self.checker.history.site(span), class);
        let suspects = self.leave_marks(step, access.size, landing, mark);
        for of_lane in suspects.chunk_by(|a, b| a.0 == b.0) {
            self.judge(step, access, landing, mark, of_lane);
        }
        if class == Class::Signal {
            let lanes = landing.lanes.iter();
            lanes
                .for_each(|lane| self.signal(step, lane, access.addresses[lane], freed_locks.contains(lane)));
        } else if op.is_volatile() && access.kind == AccessKind::Read {
            self.warp_mut(step).activity.polled |= landing.lanes;
            if class == Class::Poll {
                self.warp_mut(step).order.awaited = access.addresses[landing.lanes.lowest()];
            }
            landing.lanes.iter().for_each(|lane| self.acquire(step, access.addresses[lane]));
        }
    }

    fn lanes_freeing_locks(&mut self, step: &Step, access: &MemoryAccess, landing: &Landing) -> LaneMask {
        let values = step.read_lanes(step.inst().expect("a store is an instruction").args[1]);
        let freeing =
            landing.lanes.iter().filter(|&lane| self.frees_lock(access.addresses[lane], values[lane]));
        LaneMask(freeing.map(|lane| 1 << lane).sum())
    }

    /// The quick pass. Gives the marks that it could not rule out.
    fn leave_marks(&mut self, step: &Step, len: u64, landing: &Landing, mark: Mark) -> Vec<Suspect> {
        let (history, order, mut suspects) = (&self.checker.history, &self.block.order, Vec::new());
        let horizon = history.horizon;
        let mut glance = Glance {
            mark,
            first_thread: step.thread(0),
            conflicts: mark.class().conflicts(),
            horizon,
            grid_start: history.grid().start,
            resumed: order.resumed,
            last_barrier: order.last_barrier,
        };
        let (shadow, size) = if landing.extent.home == Home::Global {
            let object = self.checker.objects.starting_at(landing.extent.start);
            self.window.reads_host_memory |= object.is_host_visible();
            for transfer in
                object.accesses.transfers_since(horizon).filter(|it| it.mark.is_among(glance.conflicts))
            {
                let lanes =
                    landing.lanes.iter().filter(|&lane| transfer.overlaps(landing.offsets[lane], len));
                suspects.extend(lanes.map(|lane| (lane, transfer.mark)));
            }
            (object.accesses.shadow_at(history.now), object.size)
        } else {
            // No other block touches this memory, and the marks of the last one to use it are stale.
            (glance.horizon, glance.resumed) = (order.last_barrier, 0);
            (&mut self.block.shared_shadow, self.launch.shared_size)
        };
        glance.leave_marks(shadow, size, landing, len, &mut suspects);
        suspects
    }

    /// The full test, for the marks that one lane found.
    fn judge(
        &mut self,
        step: &Step,
        access: &MemoryAccess,
        landing: &Landing,
        mark: Mark,
        suspects: &[Suspect],
    ) {
        let (lane, mut class) = (suspects[0].0, mark.class());
        if matches!(class, Class::VolatileRead | Class::Test)
            && self.warp(step).order.awaited == access.addresses[lane]
        {
            // It takes a last look at the flag that it waited for.
            class = Class::Poll;
        }
        let channel = self.channel_at(access.addresses[lane]);
        for &(_, earlier) in suspects.iter().filter(|(_, earlier)| class.conflicts_with(earlier.class())) {
            if self.is_ordered(step, lane, earlier, channel)
                || self.is_forgiven(step, landing, class, earlier)
            {
                continue;
            }
            if class.is_exclusive()
                && earlier.class().is_exclusive()
                && self.repeats(step, access, lane, mark, earlier)
            {
                // The readers in between saw the same value too.
                return self.mark_unanimous(access.size, landing, lane, mark.by(step.thread(lane)));
            }
            return self.report_race(step, access, landing.extent, lane, class, earlier);
        }
    }

    fn is_forgiven(&self, step: &Step, landing: &Landing, class: Class, earlier: Mark) -> bool {
        let is_same_warp = earlier.time() >= self.block.order.resumed
            && earlier.thread() / self.launch.profile.warp_size == step.warp();
        if is_same_warp {
            // Lanes that all store one value may all read it back.
            earlier.is_unanimous() && !class.writes()
        } else {
            // Programs have always used `volatile` for a flag in global memory, where they mean a relaxed atomic.
            landing.extent.home == Home::Global && class.is_flag() && earlier.class().is_flag()
        }
    }

    /// Does a lane write what the earlier write did?
    fn repeats(&self, step: &Step, access: &MemoryAccess, lane: usize, mark: Mark, earlier: Mark) -> bool {
        let written = step.written_bytes(lane, access.size);
        // If that was a lower lane of this very instruction, memory does not show it yet.
        let its_lane = earlier.thread().wrapping_sub(step.thread(0)) as usize;
        let is_pending = (earlier.time(), earlier.site()) == (mark.time(), mark.site())
            && its_lane < lane
            && access.lanes.contains(its_lane)
            && access.addresses[its_lane] == access.addresses[lane];
        let there = match is_pending {
            true => step.written_bytes(its_lane, access.size),
            false => step.peek(access.addresses[lane], lane, access.size),
        };
        written == there
    }

    fn mark_unanimous(&mut self, len: u64, landing: &Landing, lane: usize, mark: Mark) {
        let (shadow, size) = match landing.extent.home {
            Home::Global => {
                let accesses = &mut self.checker.objects.starting_at(landing.extent.start).accesses;
                (accesses.shadow_at(mark.time()), landing.extent.size)
            }
            _ => (&mut self.block.shared_shadow, self.launch.shared_size),
        };
        shadow.visit(landing.offsets[lane], len, size, |page, cell| {
            page.set(LAST_WRITE, cell, mark.unanimous())
        });
    }
}
