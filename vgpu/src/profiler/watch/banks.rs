//! Bank conflicts: the passes that one request makes over shared memory, or over the L1 cache's data.
//!
//! Consecutive 32-bit words lie in consecutive banks, of which there are 32. In one pass each bank delivers one
//! word, to as many lanes as want it. So a request takes as many passes as the busiest bank has different words.
//!
//! A pass carries only 128 bytes, so wider accesses are judged for each half or quarter of the warp, and add up.

use indexmap::IndexSet;

use crate::interp::MAX_LANES;
use crate::profile::MemorySystem;
use crate::{AccessKind, LaneMask};

const BANKS: u64 = 32;
const WORD_BYTES: u64 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Passes {
    pub actual: u32,
    /// What they would be with no conflict.
    pub floor: u32,
    /// How many different words or wider elements are wanted.
    pub elements: u32,
}

/// `addresses` is by lane. They are multiples of `size`, so where the first word is tells all.
pub fn passes(rules: &MemorySystem, addresses: &[u64], lanes: LaneMask, size: u64, may_pair: bool) -> Passes {
    let (row_bytes, group) = geometry(rules, addresses, lanes, size, may_pair);
    let mut total = Passes::default();
    for lanes in lanes.in_groups_of(group) {
        let (actual, elements) = busiest_bank(addresses, lanes, row_bytes.trailing_zeros());
        total = Passes {
            actual: total.actual + actual,
            floor: total.floor + 1,
            elements: total.elements + elements,
        };
    }
    total
}

/// For each active lane, the pass that serves it.
pub fn pass_of_each_lane(
    rules: &MemorySystem,
    addresses: &[u64],
    lanes: LaneMask,
    size: u64,
    kind: AccessKind,
) -> Vec<u32> {
    let (row_bytes, group) = geometry(rules, addresses, lanes, size, kind == AccessKind::Read);
    let mut passes: Vec<u32> = Vec::new();
    for lanes in lanes.in_groups_of(group) {
        let first = passes.iter().max().map_or(0, |last| last + 1);
        let mut queues: [IndexSet<u64>; BANKS as usize] = Default::default();
        for lane in lanes.iter() {
            let wanted = if kind == AccessKind::Atomic { lane as u64 } else { addresses[lane] / row_bytes };
            passes.push(first + queues[bank(addresses[lane])].insert_full(wanted).0 as u32);
        }
    }
    passes
}

/// The bytes in a row of all the banks, and how many lanes are judged together.
fn geometry(
    rules: &MemorySystem,
    addresses: &[u64],
    lanes: LaneMask,
    size: u64,
    may_pair: bool,
) -> (u64, u32) {
    let row_bytes = BANKS * u64::from(rules.bank_bytes);
    let is_paired =
        size > WORD_BYTES && may_pair && rules.pairs_share_loads && read_in_pairs(addresses, lanes);
    (row_bytes, ((row_bytes / size.max(WORD_BYTES)) as u32) << u32::from(is_paired))
}

/// Atomics on one word take turns too, so every lane counts.
pub fn atomic_passes(addresses: &[u64], lanes: LaneMask) -> u32 {
    let mut queues = [0; BANKS as usize];
    lanes.iter().for_each(|lane| queues[bank(addresses[lane])] += 1);
    queues.into_iter().max().unwrap_or(0)
}

/// The most rows that one bank must deliver, and the total over all banks.
fn busiest_bank(addresses: &[u64], lanes: LaneMask, row_shift: u32) -> (u32, u32) {
    let (mut first_rows, mut used) = ([0; BANKS as usize], 0u32);
    let (mut others, mut count) = ([0; MAX_LANES], 0);
    for address in lanes.iter().map(|lane| addresses[lane]) {
        let (bank, row) = (bank(address), (address >> row_shift) as u32);
        if used & 1 << bank == 0 {
            (first_rows[bank], used) = (row, used | 1 << bank);
        } else if first_rows[bank] != row {
            (others[count], count) = ((bank as u64) << 32 | u64::from(row), count + 1);
        }
    }
    let others = &mut others[..count];
    others.sort_unstable();
    let by_bank = others.chunk_by(|a, b| a >> 32 == b >> 32);
    let further_rows = by_bank.map(|rows| rows.chunk_by(|a, b| a == b).count() as u32);
    further_rows.fold((1, used.count_ones()), |(most, total), rows| (most.max(1 + rows), total + rows))
}

fn read_in_pairs(addresses: &[u64], lanes: LaneMask) -> bool {
    let agrees =
        |lane: usize, partner: usize| !lanes.contains(partner) || addresses[lane] == addresses[partner];
    [1, 2].into_iter().any(|bit| lanes.iter().all(|lane| agrees(lane, lane ^ bit)))
}

fn bank(address: u64) -> usize {
    (address / WORD_BYTES % BANKS) as usize
}
