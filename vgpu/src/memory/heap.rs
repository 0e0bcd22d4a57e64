//! The heap behind `malloc` and `new` in kernels: one allocation, handed out in pieces.
//!
//! Its bookkeeping is in host memory, where no kernel's overrun can reach it.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::ranges::FreeRanges;

const ALIGNMENT: u64 = 16;

/// The default has no room at all.
#[derive(Default)]
pub struct Heap {
    addresses: Range<u64>,
    pieces: Mutex<Pieces>,
}

#[derive(Default)]
struct Pieces {
    free: FreeRanges,
    len_by_address: FxHashMap<u64, u64>,
}

impl Heap {
    pub fn new(addresses: Range<u64>) -> Self {
        let heap = Self { addresses: addresses.clone(), ..Self::default() };
        heap.pieces().free.give(addresses);
        heap
    }

    pub fn size(&self) -> u64 {
        self.addresses.end - self.addresses.start
    }

    pub fn start(&self) -> Option<u64> {
        self.addresses.clone().next()
    }

    pub fn allocate(&self, size: u64) -> Option<u64> {
        let len = size.max(1).checked_next_multiple_of(ALIGNMENT)?;
        let mut pieces = self.pieces();
        let address = pieces.free.take(len)?;
        pieces.len_by_address.insert(address, len);
        Some(address)
    }

    /// False unless a piece that is in use starts at `address`.
    pub fn free(&self, address: u64) -> bool {
        let mut pieces = self.pieces();
        let Some(len) = pieces.len_by_address.remove(&address) else { return false };
        pieces.free.give(address..address + len);
        true
    }

    fn pieces(&self) -> MutexGuard<'_, Pieces> {
        self.pieces.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
