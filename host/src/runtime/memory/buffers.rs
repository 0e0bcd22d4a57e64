//! The runtime's own list of allocations, so that a call can check a pointer while a kernel has the device.

use std::collections::BTreeMap;

use minicuda_vgpu::{AllocationKind, Memory, MemoryError};

use super::managed::Advice;
use crate::runtime::{Address, Handle, gpu, state};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    Managed,
    Pinned,
    /// The program's own memory, after `cudaHostRegister`. Kernels cannot reach it.
    Registered,
    /// Device memory behind a handle: an array's elements, or a texture's descriptor.
    Internal,
}

pub(crate) struct Buffer {
    pub start: Address,
    pub size: u64,
    pub kind: Kind,
    /// As given to `cudaHostAlloc` or `cudaHostRegister`.
    pub flags: u32,
    /// Null unless it was allocated in stream order.
    pool: Handle,
    pub advice: Vec<Advice>,
}

#[derive(Default)]
pub(crate) struct Buffers {
    by_start: BTreeMap<Address, Buffer>,
    /// The bytes of each pool that has any.
    pooled: BTreeMap<Handle, u64>,
}

impl Buffers {
    pub fn insert(&mut self, start: Address, size: u64, kind: Kind) -> &mut Buffer {
        self.by_start.entry(start).or_insert(Buffer {
            start,
            size,
            kind,
            flags: 0,
            pool: Handle::NULL,
            advice: Vec::new(),
        })
    }

    pub fn remove(&mut self, start: Address) {
        if let Some(Buffer { pool, size, .. }) = self.by_start.remove(&start)
            && let Some(bytes) = self.pooled.get_mut(&pool)
        {
            *bytes -= size;
            if *bytes == 0 {
                self.pooled.remove(&pool);
            }
        }
    }

    /// Counts a new buffer as one of a pool's.
    pub fn add_to_pool(&mut self, start: Address, pool: Handle) {
        if let Some(buffer) = self.by_start.get_mut(&start) {
            buffer.pool = pool;
            *self.pooled.entry(pool).or_default() += buffer.size;
        }
    }

    /// Adds the variables of the programs that are loaded.
    pub fn note_variables(&mut self, memory: &Memory) {
        for allocation in memory.allocations() {
            if let AllocationKind::Variable { managed } = allocation.kind {
                self.insert(
                    allocation.address,
                    allocation.size,
                    if managed { Kind::Managed } else { Kind::Device },
                );
            }
        }
    }

    /// The buffer that holds all of `len` bytes at `address`.
    pub fn holding(&mut self, address: Address, len: u64) -> Option<&mut Buffer> {
        let (_, buffer) = self.by_start.range_mut(..=address).next_back()?;
        (len <= buffer.size.checked_sub(address - buffer.start)?).then_some(buffer)
    }

    pub fn starting_at(&mut self, address: Address, kind: Kind) -> Option<&mut Buffer> {
        self.by_start.get_mut(&address).filter(|buffer| buffer.kind == kind)
    }

    pub fn kind_at(&mut self, address: Address) -> Option<Kind> {
        self.holding(address, 1).map(|buffer| buffer.kind)
    }

    pub fn overlaps(&self, address: Address, len: u64) -> bool {
        let last = self.by_start.range(..address.saturating_add(len)).next_back();
        last.is_some_and(|(_, buffer)| buffer.start + buffer.size > address)
    }

    pub fn bytes_in_pool(&self, pool: Handle) -> u64 {
        self.pooled.get(&pool).copied().unwrap_or(0)
    }
}

/// The kind of the allocation that holds these bytes, which kernels must be able to reach.
pub(crate) fn check_range(address: Address, len: u64) -> Result<Kind, MemoryError> {
    let known = state().context.buffers.holding(address, len).map(|buffer| buffer.kind);
    match known {
        // The device knows of more, such as what libraries allocate, and can say what is wrong.
        None | Some(Kind::Registered) => gpu::lock().memory_mut().bytes(address, len).map(|_| Kind::Device),
        Some(kind) => Ok(kind),
    }
}
