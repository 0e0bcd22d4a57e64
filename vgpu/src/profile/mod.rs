//! Device profiles: the facts about one GPU, as data.
//!
//! A profile is a TOML file like `profiles/a100.toml`. Its first part holds the limits that every launch must
//! respect, and its tables the `speeds` of its parts. `file` reads one, and `limits` checks it.

mod file;
mod limits;
mod speeds;

use serde::Deserialize;

pub use self::file::ProfileError;
pub use self::speeds::{Core, HostLink, Latencies, MemorySystem, Scheduling};

/// The limits and properties of a GPU. Sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Profile {
    format: i64,
    pub name: String,
    /// Major and minor.
    pub compute_capability: [u32; 2],
    /// 32 or 64.
    pub warp_size: u32,
    /// Has each thread its own program counter, as from Volta on?
    pub independent_scheduling: bool,
    pub multiprocessors: u32,
    pub clock_khz: u32,
    pub memory_clock_khz: u32,
    pub memory_bus_bits: u32,
    pub copy_engines: u32,
    pub global_memory: u64,
    pub l2_cache: u32,
    pub constant_memory: u32,
    pub local_memory_per_thread: u32,
    pub shared_memory_per_block: u32,
    /// What a kernel may have if it asks, with `cudaFuncSetAttribute`.
    pub shared_memory_per_block_optin: u32,
    pub shared_memory_per_multiprocessor: u32,
    pub shared_memory_reserved_per_block: u32,
    /// A block's shared memory is allocated in multiples of this.
    pub shared_memory_unit: u32,
    pub registers_per_block: u32,
    pub registers_per_multiprocessor: u32,
    pub max_registers_per_thread: u32,
    /// A warp's registers are allocated in multiples of this.
    pub register_unit: u32,
    pub max_threads_per_block: u32,
    pub max_threads_per_multiprocessor: u32,
    pub max_blocks_per_multiprocessor: u32,
    pub max_block_dim: [u32; 3],
    pub max_grid_dim: [u32; 3],
    pub core: Core,
    pub latency: Latencies,
    pub memory: MemorySystem,
    pub host: HostLink,
}

impl Profile {
    /// The value of `__CUDA_ARCH__`.
    pub fn cuda_arch(&self) -> u32 {
        self.compute_capability[0] * 100 + self.compute_capability[1] * 10
    }

    pub fn max_warps_per_multiprocessor(&self) -> u32 {
        self.max_threads_per_multiprocessor / self.warp_size
    }

    pub fn clock_ghz(&self) -> f64 {
        f64::from(self.clock_khz) / 1e6
    }

    /// DRAM moves data on both edges of its clock.
    pub fn peak_gb_per_s(&self) -> f64 {
        2.0 * f64::from(self.memory_clock_khz) * f64::from(self.memory_bus_bits) / 8.0 / 1e6
    }

    /// With so many lanes in each multiprocessor, all doing fused multiply-adds.
    pub fn peak_gflop_per_s(&self, lanes: u32) -> f64 {
        2.0 * f64::from(lanes) * f64::from(self.multiprocessors) * self.clock_ghz()
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self::named("a100").expect("the built-in profiles are valid")
    }
}
