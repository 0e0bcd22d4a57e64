//! What an address means.
//!
//! ```text
//! arena start + offset                 global memory, as the host may use it (managed, pinned)
//! arena start + offset + DEVICE_BIT    the same byte as a device pointer; the host faults on it
//! SHARED_BASE + offset                 this block's shared memory
//! LOCAL_BASE + offset                  this thread's local memory
//! PARAM_BASE + offset                  the kernel's arguments
//! ```
//!
//! The three windows are at addresses that no host pointer has, so a generic pointer needs no tag.

use minicuda_compiler::ir::Space;

/// Set in device pointers, and ignored by kernels. The arena is smaller than this.
pub const DEVICE_BIT: u64 = 1 << 37;

pub const SHARED_BASE: u64 = (b'S' as u64) << 56;
pub const LOCAL_BASE: u64 = (b'L' as u64) << 56;
pub const PARAM_BASE: u64 = (b'P' as u64) << 56;

/// The space that an address belongs to, or has strayed from: `Shared`, `Local`, `Param` or else `Global`.
#[inline]
pub fn space_of(address: u64) -> Space {
    // Rounding to the nearest window keeps a negative index with the array that it came from.
    match address.wrapping_add(1 << 55) & (0xff << 56) {
        SHARED_BASE => Space::Shared,
        LOCAL_BASE => Space::Local,
        PARAM_BASE => Space::Param,
        _ => Space::Global,
    }
}

/// As on hardware, addresses in a window wrap at 32 bits: `s[t - 1]` is `s[-1]` even if `t` is unsigned.
#[inline]
pub fn window_offset(address: u64) -> u64 {
    address & 0xffff_ffff
}

/// The part of global memory that kernels may touch. It does not change during a launch.
///
/// Invariant: the legal bytes are mapped. So only `Memory::bounds` makes one that has any, and none that is used to
/// touch them outlasts its launch.
#[derive(Clone, Copy, Debug)]
pub struct Arena {
    /// A host address, with [`DEVICE_BIT`] clear.
    pub start: u64,
    /// Legal offsets are below this multiple of 512. `OVER_READ` bytes after it are mapped too.
    pub limit: u64,
}

impl Arena {
    #[inline]
    pub fn offset(self, address: u64) -> u64 {
        (address & !DEVICE_BIT).wrapping_sub(self.start)
    }

    /// Is it a pointer to managed or pinned memory?
    pub fn is_host_address(self, address: u64) -> bool {
        address & DEVICE_BIT == 0 && self.offset(address) < self.limit
    }

    /// Where the host finds `len` bytes of global memory, if they are all legal.
    #[inline]
    pub fn resolve(self, address: u64, len: u64) -> Option<*mut u8> {
        let offset = self.offset(address);
        fits(offset, len, self.limit).then(|| (self.start + offset) as *mut u8)
    }
}

/// Do `len` bytes at `offset` lie within `size` bytes?
#[inline]
pub fn fits(offset: u64, len: u64, size: u64) -> bool {
    offset <= size && len <= size - offset
}
