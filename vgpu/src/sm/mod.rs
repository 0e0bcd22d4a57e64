//! The timing model: one streaming multiprocessor (SM), cycle by cycle.
//!
//! It replays the `trace`s that the interpreter recorded, as the instructions of a [`Machine`]. No value is
//! computed here; all that moves is time.
//!
//! - `multiprocessor` starts blocks as others end, and opens barriers.
//! - Each `scheduler` issues from one of its warps, if any has its operands and a free pipeline.
//! - A `warp` keeps its place in its trace, and a scoreboard of when each value arrives.
//! - `memory` takes a request through L1, L2 and DRAM, and says when it is done. `cache` holds the tags.
//! - `estimate` scales what was simulated up to the whole launch, and `schedule` keeps its first cycles to draw.
//!
//! The other SMs are taken to be doing the same, so this one has its share of L2 and DRAM. Every cycle of every
//! warp is put down to one [`Stall`] and one instruction, which is how time gets to source lines.

mod cache;
mod estimate;
mod memory;
mod multiprocessor;
mod schedule;
mod scheduler;
mod trace;
mod warp;

use minicuda_compiler::entity::Table;
use strum::{Display, EnumCount, EnumIter};

pub use self::cache::scatter;
pub use self::estimate::{Estimate, estimate};
pub use self::schedule::{Schedule, Span};
pub use self::trace::{Access, BlockTrace, Demand};
use crate::machine::{Machine, SiteId};
use crate::{Profile, Scheduling};

/// All that is the same for every block of a launch.
pub struct Setting<'a> {
    pub profile: &'a Profile,
    pub machine: &'a Machine,
    pub locality: &'a Locality,
    pub scheduling: Scheduling,
    pub blocks: u64,
    pub resident_blocks: u32,
    pub shared_bytes_per_block: u64,
    pub keeps_schedule: bool,
}

/// What the other SMs do to this one's memory accesses.
pub struct Locality {
    /// The DRAM traffic of each sector that this SM has not seen before.
    pub dram_bytes: Table<SiteId, f64>,
    /// All that the launch reads from DRAM, if no block has to fetch anything twice.
    pub least_read: f64,
    /// The part of all global atomics that go to the busiest cache line.
    pub hottest_share: f64,
}

/// What a warp is doing in a cycle, under Nsight Compute's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumCount, EnumIter, serde::Serialize)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Stall {
    /// It issues.
    #[default]
    Selected,
    /// It could issue, but another warp does.
    NotSelected,
    /// It needs the result of arithmetic.
    Wait,
    /// It needs a result from shared or constant memory, a shuffle or a special function.
    ShortScoreboard,
    /// It needs a result from global or local memory.
    LongScoreboard,
    MathPipeThrottle,
    /// The queue for shared memory is full.
    MioThrottle,
    /// The queue for global and local memory is full.
    LgThrottle,
    Barrier,
    Membar,
    BranchResolving,
    /// It has ended, but its stores have not.
    Drain,
}

/// What one instruction, line or launch costs.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Cost {
    /// Warp-cycles, by [`Stall`]. A wait for a result is put down to the instruction that produces it.
    pub stalls: [f64; Stall::COUNT],
    /// How long it keeps a scheduler's pipelines busy: for integers, floats, doubles and special functions.
    pub math_cycles: [f64; 4],
    /// How long it keeps the pipeline of L1 and shared memory busy.
    pub load_store_cycles: f64,
    /// How long it keeps the busiest atomic address busy, if all SMs do the same.
    pub atomic_cycles: f64,
    pub l1_sectors: f64,
    pub l1_hits: f64,
    pub l2_sectors: f64,
    pub l2_hits: f64,
    /// How busy it keeps L2, in sectors.
    pub l2_work: f64,
    /// Read, and written.
    pub dram_bytes: [f64; 2],
}

impl Setting<'_> {
    pub fn waves(&self) -> u64 {
        self.blocks.div_ceil(u64::from(self.profile.multiprocessors) * u64::from(self.resident_blocks))
    }

    /// Blocks are dealt to the SMs in turn.
    pub fn blocks_on(&self, sm: u64, wave: u64) -> impl Iterator<Item = u64> {
        let (sms, resident) = (u64::from(self.profile.multiprocessors), u64::from(self.resident_blocks));
        (wave * resident..(wave + 1) * resident)
            .map(move |turn| sm + turn * sms)
            .filter(|&block| block < self.blocks)
    }

    pub fn active_multiprocessors(&self) -> u32 {
        self.blocks.min(self.profile.multiprocessors.into()) as u32
    }
}

impl Cost {
    pub fn warp_cycles(&self) -> f64 {
        self.stalls.iter().sum()
    }

    pub(crate) fn add(&mut self, other: &Cost, weight: f64) {
        let pairs =
            self.stalls.iter_mut().zip(other.stalls).chain(self.dram_bytes.iter_mut().zip(other.dram_bytes));
        pairs
            .chain(self.math_cycles.iter_mut().zip(other.math_cycles))
            .for_each(|(sum, more)| *sum += more * weight);
        self.load_store_cycles += other.load_store_cycles * weight;
        self.atomic_cycles += other.atomic_cycles * weight;
        self.l1_sectors += other.l1_sectors * weight;
        self.l1_hits += other.l1_hits * weight;
        self.l2_sectors += other.l2_sectors * weight;
        self.l2_work += other.l2_work * weight;
        self.l2_hits += other.l2_hits * weight;
    }
}
