//! From a lane's address to the host's memory.

use std::ops::Range;

use minicuda_compiler::ir::{Access, Space};

use super::execute::LaneFault;
use super::lanes::LaneMask;
use super::rows::{ROW, vectorized};
use crate::AccessKind;
use crate::launch::{Launch, Place};
use crate::memory::address::{DEVICE_BIT, LOCAL_BASE, PARAM_BASE, SHARED_BASE, space_of, window_offset};

/// Where the address spaces are in the host's memory, for the length of one instruction.
pub struct Resolver<'a> {
    launch: &'a Launch<'a>,
    shared: *mut u8,
    local: *mut u8,
    local_stride: usize,
    local_size: u64,
}

impl<'a> Resolver<'a> {
    /// `shared` is the block's whole window, and each stack in `local` has at least `local_size` bytes.
    #[inline]
    pub fn new(
        launch: &'a Launch,
        shared: &'a mut [u8],
        local: &'a mut LocalMemory,
        local_size: u64,
    ) -> Self {
        let (local_stride, local) = (local.stride, local.bytes.as_mut_ptr());
        Self { launch, shared: shared.as_mut_ptr(), local, local_stride, local_size }
    }

    /// Resolves a row whose accesses are all legal and in one space, with no branch per lane; otherwise gives
    /// false.
    pub fn quickly(
        &self,
        kind: AccessKind,
        access: Access,
        addresses: &[u64; ROW],
        mask: u32,
        row: usize,
        pointers: &mut [u64; ROW],
    ) -> bool {
        let first = addresses[mask.trailing_zeros() as usize % ROW];
        let arena = self.launch.arena;
        let space = if access.space == Space::Generic { space_of(first) } else { access.space };
        let (window, host, size, stride) = match space {
            Space::Shared => (SHARED_BASE, self.shared as u64, self.launch.shared_size, 0),
            Space::Local => (LOCAL_BASE, self.local as u64, self.local_size, self.local_stride as u64),
            Space::Param if kind != AccessKind::Read => return false,
            Space::Param => {
                (PARAM_BASE, self.launch.params.as_ptr() as u64, self.launch.params.len() as u64, 0)
            }
            _ => (arena.start, arena.start, arena.limit, 0),
        };
        // Each space's offset is `(address & kept) - window`. A generic address must match the window in full.
        let (kept, window) = match space {
            Space::Global | Space::Const => (!DEVICE_BIT, window),
            _ if access.space == Space::Generic => (u64::MAX, window),
            _ => (window_offset(u64::MAX), 0),
        };
        let Some(last) = size.checked_sub(access.size().into()) else { return false };
        let misaligned = u64::from(access.size() - 1);
        vectorized(
            #[inline(always)]
            move || {
                // The top bit of `outside` is set if any offset is negative or beyond the last.
                let (mut outside, mut low_bits) = (0, 0);
                let mut resolve = |lane: usize, active: u64| {
                    let offset = (addresses[lane] & kept).wrapping_sub(window) & active;
                    outside |= offset | last.wrapping_sub(offset);
                    low_bits |= offset;
                    pointers[lane] = host.wrapping_add(offset);
                };
                if mask == u32::MAX {
                    (0..ROW).for_each(|lane| resolve(lane, u64::MAX));
                } else {
                    (0..ROW)
                        .for_each(|lane| resolve(lane, if mask & (1 << lane) != 0 { u64::MAX } else { 0 }));
                }
                if stride != 0 {
                    let stacks = (row * ROW..).map(|lane| lane as u64 * stride);
                    pointers
                        .iter_mut()
                        .zip(stacks)
                        .for_each(|(pointer, stack)| *pointer = pointer.wrapping_add(stack));
                }
                outside >> 63 == 0 && low_bits & misaligned == 0
            },
        )
    }

    #[inline]
    pub fn place(
        &self,
        kind: AccessKind,
        space: Space,
        address: u64,
        extent: (u64, u32),
        lane: usize,
    ) -> Result<Place, LaneFault> {
        self.launch.locate(kind, space, address, extent, self.local_size).map_err(|fault| (fault, lane))
    }

    #[inline]
    pub fn pointer(&self, place: Place, lane: usize) -> *mut u8 {
        match place {
            Place::Global(pointer) => pointer,
            Place::Shared(offset) => self.shared.wrapping_add(offset),
            Place::Local(offset) => self.local.wrapping_add(lane * self.local_stride + offset),
            Place::Param(offset) => self.launch.params.as_ptr().wrapping_add(offset).cast_mut(),
        }
    }
}

/// The stacks of a warp's threads, one after another. They grow as calls need them to.
pub struct LocalMemory {
    bytes: Vec<u8>,
    lanes: usize,
    stride: usize,
}

impl LocalMemory {
    pub fn new(warp_size: u32) -> Self {
        Self { bytes: Vec::new(), lanes: warp_size as usize, stride: 0 }
    }

    /// Makes room for a frame, and zeroes it.
    pub fn push_frame(&mut self, lanes: LaneMask, frame: Range<u64>) {
        let (start, end) = (frame.start as usize, frame.end as usize);
        if end > self.stride {
            let stride = end.max(2 * self.stride);
            let mut bytes = vec![0; stride * self.lanes];
            for (lane, stack) in bytes.chunks_mut(stride).enumerate() {
                stack[..self.stride].copy_from_slice(self.of_lane(lane, self.stride as u64));
            }
            (self.bytes, self.stride) = (bytes, stride);
        }
        if start < end {
            lanes.iter().for_each(|lane| self.bytes[lane * self.stride..][start..end].fill(0));
        }
    }

    pub fn of_lane(&self, lane: usize, len: u64) -> &[u8] {
        &self.bytes[lane * self.stride..][..len as usize]
    }
}
