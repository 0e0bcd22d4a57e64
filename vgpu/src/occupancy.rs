//! Occupancy: how many blocks fit on a multiprocessor at once.
//!
//! Each block takes warp slots, registers and shared memory, and whichever runs out first sets the number.

use minicuda_compiler::analysis::{Cfg, Liveness};
use minicuda_compiler::ir::{Function, Operand, Type, Value};

use crate::Profile;

/// A warp's registers are allocated in multiples of this, from one of a multiprocessor's partitions.
const REGISTER_UNIT: u32 = 256;
const PARTITIONS: u32 = 4;
const MOST_REGISTERS: u32 = 255;
/// The stack pointer, temporaries and the like, which the IR does not show.
const HIDDEN_REGISTERS: u32 = 4;

impl Profile {
    /// How many blocks of `threads` threads one multiprocessor holds, with so many registers for each thread and
    /// bytes of shared memory for each block. It is 0 for a block that could not be launched.
    pub fn resident_blocks(&self, threads: u32, registers: u32, shared_bytes: u64) -> u32 {
        if !(1..=self.max_threads_per_block).contains(&threads)
            || registers > MOST_REGISTERS
            || shared_bytes > self.shared_memory_per_block_optin.into()
        {
            return 0;
        }
        let warps = threads.div_ceil(self.warp_size);
        let by_warps = self.max_threads_per_multiprocessor / self.warp_size / warps;
        let by_shared = self.blocks_by_shared_memory(shared_bytes as u32);
        by_warps
            .min(self.blocks_by_registers(warps, registers))
            .min(by_shared)
            .min(self.max_blocks_per_multiprocessor)
    }

    fn blocks_by_registers(&self, warps: u32, registers: u32) -> u32 {
        let per_warp = (registers * self.warp_size).next_multiple_of(REGISTER_UNIT);
        if per_warp * warps.next_multiple_of(PARTITIONS) > self.registers_per_block {
            return 0;
        }
        let per_partition = (self.registers_per_multiprocessor / PARTITIONS).checked_div(per_warp);
        per_partition.map_or(u32::MAX, |room| room * PARTITIONS / warps)
    }

    fn blocks_by_shared_memory(&self, bytes: u32) -> u32 {
        let unit = if (3..8).contains(&self.compute_capability[0]) { 256 } else { 128 };
        let per_block =
            (u64::from(bytes) + u64::from(self.shared_memory_reserved_per_block)).next_multiple_of(unit);
        u64::from(self.shared_memory_per_multiprocessor)
            .checked_div(per_block)
            .map_or(u32::MAX, |blocks| blocks as u32)
    }
}

/// An estimate of the 32-bit registers that a thread needs: the most that are live at any one point.
pub(crate) fn estimate_registers(func: &Function) -> u32 {
    let liveness = Liveness::new(func, &Cfg::new(func));
    // Arguments stay in constant memory, and predicates have registers of their own.
    let size = |value: Value| match func.values[value].ty {
        _ if func.is_kernel && func.params.iter().any(|param| param.value == value) => 0,
        Type::Pred => 0,
        ty => ty.scalar().size() / 4,
    };
    let mut most = 0;
    for (id, block) in func.blocks.iter() {
        let mut live = liveness.live_out(func, id);
        let mut used: u32 = live.iter().copied().map(size).sum();
        for inst in block.insts.iter().rev() {
            most = most.max(used);
            used -= inst.results.iter().filter(|result| live.remove(result)).copied().map(size).sum::<u32>();
            let read = inst.operands().filter_map(Operand::as_value);
            used += read.filter(|&value| live.insert(value)).map(size).sum::<u32>();
        }
        most = most.max(used);
    }
    (most + HIDDEN_REGISTERS).min(MOST_REGISTERS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scarcest_resource_limits_an_a100() {
        let a100 = Profile::default();
        assert_eq!(a100.resident_blocks(32, 16, 0), 32);
        assert_eq!(a100.resident_blocks(256, 32, 0), 8);
        assert_eq!(a100.resident_blocks(256, 33, 0), 6);
        assert_eq!(a100.resident_blocks(256, 32, 48 << 10), 3);
        assert_eq!(a100.resident_blocks(1024, 65, 0), 0);
        assert_eq!(a100.resident_blocks(1025, 16, 0), 0);
    }
}
