//! Flags that nobody cleared.
//!
//! A thread that polls a flag gets its old contents if it comes before the thread that sets it. Here it may well come
//! after, and find the flag defined. So a flag's first write is remembered, and a poll must be ordered with that.

use super::{Class, Mark};
use crate::check::bounds::Landing;
use crate::check::watcher::Watcher;
use crate::{MemoryAccess, Step};

/// More than this are data rather than flags.
const MOST_FLAGS: usize = 1 << 16;

impl Watcher<'_> {
    /// A lane's exchange or volatile store is the first write to `address`.
    pub fn note_first_write(&mut self, step: &Step, lane: usize, address: u64) {
        let (location, history) = (self.location(address), &mut self.checker.history);
        if history.channels.first_writes.len() < MOST_FLAGS {
            let mark = Mark::new(history.now, 0, Class::Write).by(step.thread(lane));
            history.channels.first_writes.insert(location, mark);
        }
    }

    pub(super) fn check_polled_flags(&mut self, step: &Step, access: &MemoryAccess, landing: &Landing) {
        if self.checker.history.channels.first_writes.is_empty() {
            return;
        }
        let early = landing.lanes.filter(|lane| {
            let first =
                self.checker.history.channels.first_writes.get(&self.location(access.addresses[lane]));
            first.is_some_and(|&mark| !self.is_ordered(step, lane, mark, None))
        });
        if !early.is_empty() {
            self.report_uncleared_flag(step, access, landing.extent, early);
        }
    }
}
