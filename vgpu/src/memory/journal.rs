//! What memory does differently while a checker is watching: it keeps a journal, and is slow to reuse addresses.

use std::collections::VecDeque;
use std::ops::Range;

use minicuda_compiler::source::Span;

use super::Allocation;
use super::ranges::FreeRanges;

/// Freed ranges are reused once they exceed both of these.
const QUARANTINE_BYTES: u64 = 256 << 20;
const QUARANTINE_RANGES: usize = 16;

pub enum Change {
    Allocated(Allocation),
    /// It has got a name or an origin.
    Described(Allocation),
    Written {
        address: u64,
        len: u64,
    },
    Freed {
        address: u64,
        size: u64,
        span: Span,
    },
}

#[derive(Default)]
pub struct Journal {
    pub changes: Vec<Change>,
    /// The line of host code that is being served.
    pub calling_line: Span,
    /// Footprints that have been freed, oldest first. A stale pointer to one cannot be taken for a new one.
    quarantine: VecDeque<Range<u64>>,
    quarantined_bytes: u64,
}

impl Journal {
    pub fn quarantine(&mut self, range: Range<u64>, free: &mut FreeRanges) {
        self.quarantined_bytes += range.end - range.start;
        self.quarantine.push_back(range);
        while self.quarantined_bytes > QUARANTINE_BYTES && self.quarantine.len() > QUARANTINE_RANGES {
            self.release_oldest(free);
        }
    }

    /// False if there is none.
    pub fn release_oldest(&mut self, free: &mut FreeRanges) -> bool {
        let Some(range) = self.quarantine.pop_front() else { return false };
        self.quarantined_bytes -= range.end - range.start;
        free.give(range);
        true
    }

    pub fn is_quarantined(&self, offset: u64) -> bool {
        self.quarantine.iter().any(|range| range.contains(&offset))
    }
}
