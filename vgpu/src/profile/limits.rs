//! The values that a profile may have: those that the engines and the timing model can work with.

use super::{Profile, ProfileError};

/// Returns an error that names the key, unless each value is in its range or list.
macro_rules! require {
    ($profile:ident: $($($key:ident).+ $([$index:literal])? in $allowed:expr;)*) => {$(
        let value = $profile.$($key).+$([$index])?;
        if !$allowed.contains(&value) {
            let key = stringify!($($key).+$([$index])?).replace(' ', "");
            let allowed = in_words(&format!("{:?}", $allowed));
            return Err(ProfileError::Invalid(format!("`{key}` is {value}, but must be {allowed}")));
        }
    )*};
}

impl Profile {
    pub(crate) fn check(&self) -> Result<(), ProfileError> {
        self.check_limits().and_then(|()| self.check_speeds())
    }

    fn check_limits(&self) -> Result<(), ProfileError> {
        require! { self:
            warp_size in [32, 64];
            compute_capability[0] in 1..=99;
            compute_capability[1] in 0..=9;
            multiprocessors in 1..=1 << 16;
            clock_khz in 1..=100_000_000;
            memory_clock_khz in 1..=100_000_000;
            memory_bus_bits in 1..=1 << 20;
            copy_engines in 0..=64;
            local_memory_per_thread in 0..=1 << 20;
            shared_memory_per_block_optin in 0..=1 << 24;
            shared_memory_per_block in 0..=self.shared_memory_per_block_optin;
            shared_memory_reserved_per_block in 0..=1 << 20;
            shared_memory_per_multiprocessor in self.shared_memory_per_block_optin..=1 << 25;
            shared_memory_unit in 1..=1 << 16;
            registers_per_multiprocessor in 1024..=1 << 24;
            registers_per_block in 1024..=1 << 24;
            max_registers_per_thread in 16..=1024;
            register_unit in 1..=1 << 16;
            max_threads_per_block in 1..=1024;
            max_threads_per_multiprocessor in self.max_threads_per_block.next_multiple_of(self.warp_size)..=1 << 15;
            max_blocks_per_multiprocessor in 1..=1024;
            max_grid_dim[0] in 1..=i32::MAX as u32;
            max_grid_dim[1] in 1..=65_535;
            max_grid_dim[2] in 1..=65_535;
        }
        Ok(())
    }

    fn check_speeds(&self) -> Result<(), ProfileError> {
        let (lanes, cycles, gb_per_s) = (1..=4096, 1..=100_000, 0.01..=1e6);
        require! { self:
            core.schedulers in 1..=16;
            core.issue_width in 1..=4;
            core.issue_cycles in 1..=64;
            core.fp32_lanes in lanes;
            core.int_lanes in lanes;
            core.fp64_lanes in lanes;
            core.sfu_lanes in lanes;
            core.load_store_lanes in lanes;
            latency.arithmetic in cycles;
            latency.fp64 in cycles;
            latency.sfu in cycles;
            latency.branch in cycles;
            latency.barrier in cycles;
            latency.shared in cycles;
            latency.l1 in cycles;
            latency.l2 in cycles;
            latency.dram in cycles;
            latency.block_start in cycles;
            latency.store in cycles;
            memory.l1_and_shared in 0..=1 << 25;
            memory.load_bytes in [32, 64, 128];
            memory.bank_bytes in [4, 8];
            memory.pass_cycles in cycles;
            memory.lines_per_cycle in 0.01..=64.0;
            memory.shared_atomic_cycles in cycles;
            memory.global_atomic_cycles in cycles;
            memory.multiprocessor_bytes_per_cycle in 1..=4096;
            memory.l2_gb_per_s in gb_per_s;
            memory.dram_bytes in [32, 64, 128];
            memory.dram_efficiency in 0.01..=1.0;
            memory.loaded_latency in 0.0..=100.0;
            memory.partial_store_cost in 1..=100;
            host.pinned_gb_per_s in gb_per_s;
            host.pageable_gb_per_s in gb_per_s;
        }
        Ok(())
    }
}

/// From `1..=4` or `[32, 64]`.
fn in_words(allowed: &str) -> String {
    match allowed.split_once("..=") {
        Some((least, most)) => format!("from {least} to {most}"),
        None => allowed.trim_matches(['[', ']']).replace(", ", " or "),
    }
}
