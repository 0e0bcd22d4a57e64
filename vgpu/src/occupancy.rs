//! Occupancy: how many blocks fit on a multiprocessor at once.
//!
//! Each block takes warp slots, registers, shared memory and a block slot, and whichever runs out first sets the
//! number. Registers and shared memory are handed out in units, so one byte more can cost a whole block.

use strum::Display;

use crate::Profile;

/// What limits the resident blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Resource {
    Warps,
    Registers,
    Shared,
    Blocks,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// How many blocks each resource has room for, or `None` if a block takes none of it.
    pub limits: [(Resource, Option<u32>); 4],
    pub warps_per_block: u32,
    pub allocated_registers_per_block: u64,
    pub allocated_shared_per_block: u64,
}

impl Resource {
    pub fn in_words(self) -> &'static str {
        match self {
            Resource::Warps => "warps",
            Resource::Registers => "registers",
            Resource::Shared => "shared memory",
            Resource::Blocks => "block slots",
        }
    }
}

impl Occupancy {
    /// 0 for a block that could not be launched.
    pub fn blocks(&self) -> u32 {
        self.limits.iter().filter_map(|&(_, limit)| limit).min().unwrap_or(0)
    }

    pub fn warps(&self) -> u32 {
        self.blocks() * self.warps_per_block
    }

    /// As in `warps+registers`.
    pub fn limiter(&self) -> String {
        self.limiters().map(|resource| resource.to_string()).collect::<Vec<_>>().join("+")
    }

    pub fn limiter_in_words(&self) -> String {
        self.limiters().map(Resource::in_words).collect::<Vec<_>>().join(" and ")
    }

    /// The resources that have no room for another block.
    pub fn limiters(&self) -> impl Iterator<Item = Resource> {
        let blocks = Some(self.blocks());
        self.limits.into_iter().filter(move |&(_, limit)| limit == blocks).map(|(resource, _)| resource)
    }
}

impl Profile {
    /// For blocks of so many threads, with so many registers for each thread and bytes for each block.
    pub fn occupancy(&self, threads: u32, registers: u32, shared_bytes: u64) -> Occupancy {
        let warps = threads.div_ceil(self.warp_size);
        let per_warp =
            (u64::from(registers) * u64::from(self.warp_size)).next_multiple_of(self.register_unit.into());
        let shared = shared_bytes.min(1 << 60) + u64::from(self.shared_memory_reserved_per_block);
        let shared = shared.next_multiple_of(self.shared_memory_unit.into());

        let is_shape_legal = (1..=self.max_threads_per_block).contains(&threads);
        let by_warps = if is_shape_legal { self.max_warps_per_multiprocessor() / warps } else { 0 };
        let by_registers = match registers > self.max_registers_per_thread {
            true => Some(0),
            false => self.blocks_by_registers(warps.max(1).into(), per_warp),
        };
        let by_shared = match shared_bytes > self.shared_memory_per_block_optin.into() {
            true => Some(0),
            false => u64::from(self.shared_memory_per_multiprocessor).checked_div(shared).map(|n| n as u32),
        };
        Occupancy {
            limits: [
                (Resource::Warps, Some(by_warps)),
                (Resource::Registers, by_registers),
                (Resource::Shared, by_shared),
                (Resource::Blocks, Some(self.max_blocks_per_multiprocessor)),
            ],
            warps_per_block: warps,
            allocated_registers_per_block: per_warp.saturating_mul(warps.into()),
            allocated_shared_per_block: shared,
        }
    }

    /// [`Occupancy::blocks`].
    pub fn resident_blocks(&self, threads: u32, registers: u32, shared_bytes: u64) -> u32 {
        self.occupancy(threads, registers, shared_bytes).blocks()
    }

    /// The most registers that a thread can have if so many blocks are to fit.
    pub(crate) fn registers_allowing(&self, threads: u32, blocks: u32) -> u32 {
        let threads = threads.min(self.max_threads_per_block);
        // More blocks than the other limits allow cannot be had at any price.
        let blocks = blocks.min(self.resident_blocks(threads, 0, 0));
        let fits = |&registers: &u32| self.resident_blocks(threads, registers, 0) >= blocks;
        (1..=self.max_registers_per_thread).rfind(fits).unwrap_or(1)
    }

    /// A warp's registers all come from its own scheduler's part of the register file.
    fn blocks_by_registers(&self, warps: u64, per_warp: u64) -> Option<u32> {
        let parts = u64::from(self.core.schedulers);
        if per_warp * warps.next_multiple_of(parts) > self.registers_per_block.into() {
            return Some(0);
        }
        let warps_per_part = (u64::from(self.registers_per_multiprocessor) / parts).checked_div(per_warp)?;
        Some((warps_per_part * parts / warps) as u32)
    }
}
