//! Notices that a path is waiting for another thread, so that the other thread gets to run.
//!
//! A thread can learn of another only by *polling*: an atomic, a volatile load or a fence. A poll that keeps
//! finding the same value at the same address is a wait, caught within a few rounds. A wait that is less
//! regular than that is caught when the warp's time slice ends. Counting rather than timing keeps runs
//! repeatable, and a false alarm only costs some reconvergence.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::code::Pc;
use super::lanes::LaneMask;

/// More than the steps of a warp-synchronous reduction, which must stay in lockstep.
const REPEATS_OF_A_WAIT: u32 = 8;
const ITERATIONS_PER_SLICE: u32 = 1 << 15;

#[derive(Default)]
pub struct SpinDetector {
    /// For each polling instruction, a hash of what it last found and how many times running.
    polls: FxHashMap<Pc, (u64, u32)>,
    has_polled: bool,
    is_waiting: bool,
    iterations: u32,
}

/// Why a path should stop for now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Waiting,
    /// It is just slow, and needs nothing from other lanes.
    SliceEnded,
}

impl SpinDetector {
    pub fn reset(&mut self) {
        self.polls.clear();
        (self.has_polled, self.is_waiting, self.iterations) = (false, false, 0);
    }

    /// Records a poll by `lanes`, the first of which found `value` at `address`.
    pub fn poll(&mut self, pc: Pc, lanes: LaneMask, address: u64, value: u64) {
        let finding = FxBuildHasher.hash_one((lanes, address, value));
        let (last, repeats) = self.polls.entry(pc).or_default();
        *repeats =
            if std::mem::replace(last, finding) == finding { (*repeats + 1) % REPEATS_OF_A_WAIT } else { 0 };
        self.is_waiting |= *repeats == REPEATS_OF_A_WAIT - 1;
        self.has_polled = true;
    }

    pub fn fence(&mut self) {
        self.has_polled = true;
    }

    /// Records a jump backwards. Only a loop can wait, so only this makes a pause due.
    #[inline]
    pub fn iterate(&mut self) {
        self.iterations = if self.is_waiting { ITERATIONS_PER_SLICE } else { self.iterations + 1 };
    }

    #[inline]
    pub fn pause_is_due(&self) -> bool {
        self.iterations >= ITERATIONS_PER_SLICE
    }

    #[inline]
    pub fn take_pause(&mut self) -> Option<Pause> {
        self.pause_is_due().then(|| {
            (self.iterations, self.is_waiting) = (0, false);
            if std::mem::take(&mut self.has_polled) { Pause::Waiting } else { Pause::SliceEnded }
        })
    }
}
