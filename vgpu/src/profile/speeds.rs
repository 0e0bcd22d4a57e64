//! How fast a GPU's parts are. These are the parameters of the timing model that differ between devices.

use serde::Deserialize;
use strum::{Display, EnumString, VariantNames};

/// One multiprocessor's schedulers and pipelines. Lanes are counted over the whole multiprocessor.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Core {
    /// Each has its own warps, and its own part of the registers and of each pipeline.
    pub schedulers: u32,
    /// How many instructions of one warp a scheduler issues at once.
    pub issue_width: u32,
    /// The cycles from one issue to the next.
    pub issue_cycles: u32,
    pub scheduling: Scheduling,
    pub fp32_lanes: u32,
    pub int_lanes: u32,
    pub fp64_lanes: u32,
    pub sfu_lanes: u32,
    pub load_store_lanes: u32,
}

/// Which of its warps a scheduler issues from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Scheduling {
    /// The same warp until it stalls, then the oldest that is ready.
    Greedy,
    /// The next one that is ready.
    RoundRobin,
    /// Like `Greedy`, but idle while a load is on its way. No GPU does this: it shows what interleaving buys.
    Blocking,
}

/// Cycles from issue to use. Those of memory are whole, not increments.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Latencies {
    pub arithmetic: u32,
    pub fp64: u32,
    pub sfu: u32,
    pub branch: u32,
    /// From the last warp's arrival.
    pub barrier: u32,
    pub shared: u32,
    pub l1: u32,
    pub l2: u32,
    pub dram: u32,
    /// From the end of a block to the first instruction of the one that takes its place.
    pub block_start: u32,
    /// How long a global store keeps its warp from ending.
    pub store: u32,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MemorySystem {
    /// What shared memory does not take of this is the L1 cache.
    pub l1_and_shared: u32,
    pub l1_caches_global: bool,
    /// The least that a global load moves: a sector, or a whole line.
    pub load_bytes: u32,
    /// Is an 8-byte access a request for each half of the warp, and a 16-byte one for each quarter?
    pub splits_wide_requests: bool,
    /// What each of the 32 banks delivers in a pass.
    pub bank_bytes: u32,
    /// Does a wide shared load take half the passes if its lanes read in pairs?
    pub pairs_share_loads: bool,
    pub pass_cycles: u32,
    /// How many cache lines L1 looks up.
    pub lines_per_cycle: f64,
    /// Between atomics on one bank.
    pub shared_atomic_cycles: u32,
    /// Do lanes that add 1 to the same shared word take one turn between them?
    pub merges_increments: bool,
    /// Between atomics on one cache line.
    pub global_atomic_cycles: u32,
    /// The width of one multiprocessor's path to L2.
    pub multiprocessor_bytes_per_cycle: u32,
    pub l2_gb_per_s: f64,
    /// The least that L2 reads from DRAM.
    pub dram_bytes: u32,
    /// The part of the peak bandwidth that a program can get.
    pub dram_efficiency: f64,
    /// How much DRAM's latency grows by at full load: 1 doubles it.
    pub loaded_latency: f64,
    /// Writing part of a sector costs L2 as much as moving so many, since it must merge old bytes with new.
    pub partial_store_cost: u32,
}

impl MemorySystem {
    /// Lines do not spread quite evenly over the banks of tags, which costs about half a cycle.
    pub(crate) fn lookup_cycles(&self, lines: usize) -> f64 {
        (lines as f64 / self.lines_per_cycle + 0.8 - 0.8 / self.lines_per_cycle.max(1.0)).max(1.0)
    }
}

/// The way between host and device.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct HostLink {
    pub pinned_gb_per_s: f64,
    pub pageable_gb_per_s: f64,
    /// What it costs the host to issue a launch or a copy.
    pub call_ns: u32,
    /// The time of the smallest copy.
    pub copy_ns: u32,
    /// The time of an empty kernel.
    pub kernel_ns: u32,
    /// From the end of an operation until a waiting host goes on.
    pub wait_ns: u32,
}
