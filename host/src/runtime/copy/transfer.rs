//! One copy: checking it, deciding whether the host must wait for it, and doing it.
//!
//! An address alone tells where it points, so the direction that the program states is only checked. A range
//! in the device's memory must lie within one allocation; of the host's we can only know that it is mapped.

use std::sync::Arc;

use minicuda_vgpu::{Device, MemoryError};

use super::{Extent, Region, Timing};
use crate::profile::timeline::{Route, Task};
use crate::runtime::memory::{self, Kind};
use crate::runtime::{Address, Code, Result, Stream, Work, error, gpu, state, stream, warn};
use crate::{os, registry};

/// An asynchronous copy from pageable memory sets aside up to this many bytes, and waits if there are more.
const STAGING_BYTES: u64 = 64 << 10;

const ARGUMENT_ORDER: &str =
    "the order is destination, source, bytes, direction, and the direction must match them";
const SIZE_IN_BYTES: &str = "the size is in bytes, and must fit in both buffers";

/// `cudaMemcpyKind`.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub(crate) struct Direction(i32);

impl Direction {
    const HOST_TO_HOST: Direction = Direction(0);
    pub const HOST_TO_DEVICE: Direction = Direction(1);
    pub const DEVICE_TO_HOST: Direction = Direction(2);
    pub const DEVICE_TO_DEVICE: Direction = Direction(3);
    pub const DEFAULT: Direction = Direction(4);

    /// Whether the destination and the source are said to be on the device, unless that is left to us.
    fn sides(self) -> Result<[Option<bool>; 2]> {
        let sides = match self {
            Self::HOST_TO_HOST => [false, false],
            Self::HOST_TO_DEVICE => [true, false],
            Self::DEVICE_TO_HOST => [false, true],
            Self::DEVICE_TO_DEVICE => [true, true],
            Self::DEFAULT => return Ok([None; 2]),
            _ => return Err(Code::INVALID_MEMCPY_DIRECTION),
        };
        Ok(sides.map(Some))
    }

    /// For a destination that can only be on the device: a variable or an array.
    pub fn to_device(self) -> Result<Self> {
        if self.sides()?[0] == Some(false) { Err(Code::INVALID_MEMCPY_DIRECTION) } else { Ok(self) }
    }

    pub fn out_of_device(self) -> Result<Self> {
        if self.sides()?[1] == Some(false) { Err(Code::INVALID_MEMCPY_DIRECTION) } else { Ok(self) }
    }
}

#[derive(Clone)]
pub(crate) struct Transfer {
    pub to: Region,
    pub from: Region,
    pub extent: Extent,
    pub direction: Direction,
    /// What the destination and the source are. `None` is pageable memory.
    kinds: [Option<Kind>; 2],
    /// The source's bytes as they were at the call, if they were set aside.
    staged: Option<Arc<[u8]>>,
}

impl Transfer {
    pub fn new(to: Region, from: Region, extent: Extent, direction: Direction) -> Result<Self> {
        let ([to_device, from_device], mut kinds) = (direction.sides()?, [None; 2]);
        let spans = [to.span(extent)?, from.span(extent)?];
        if extent.count() > 0 {
            kinds[0] = check_side("destination", to.start, spans[0], to_device)?;
            kinds[1] = check_side("source", from.start, spans[1], from_device)?;
        }
        Ok(Self { to, from, extent, direction, kinds, staged: None })
    }

    pub fn linear(to: Address, from: Address, len: u64, direction: Direction) -> Result<Self> {
        Self::new(Region::plane(to, len), Region::plane(from, len), Extent::line(len), direction)
    }

    /// Once the call returns, the program may read, reuse or free pageable memory, whatever the timing.
    pub fn issue(mut self, timing: Timing) -> Result {
        let Timing::Async(stream) = timing else {
            return stream::issue_and_wait(Stream::NULL, Work::Copy(self));
        };
        let source_bytes = self.from.span(self.extent)?;
        if source_bytes == 0 || state().context.will_capture(stream)? {
            return stream::issue(stream, Work::Copy(self));
        }
        match self.kinds {
            [to, None] if !is_on_host(to) && source_bytes <= STAGING_BYTES => {
                // SAFETY: `new` found the range mapped, and the program keeps it readable during its call.
                let bytes = unsafe {
                    std::slice::from_raw_parts(self.from.start as *const u8, source_bytes as usize)
                };
                self.staged = Some(bytes.into());
                stream::issue(stream, Work::Copy(self))
            }
            [Some(to), Some(from)] if !(is_on_host(Some(to)) && is_on_host(Some(from))) => {
                stream::issue(stream, Work::Copy(self))
            }
            _ => stream::issue_and_wait(stream, Work::Copy(self)),
        }
    }

    /// What the timeline makes of it. Managed memory counts as being on the device.
    pub fn task(&self) -> Option<Task> {
        let route = match self.kinds.map(is_on_host) {
            [false, true] => Route::In,
            [true, false] => Route::Out,
            [false, false] => Route::Within,
            [true, true] => Route::Outside,
        };
        let (bytes, is_pageable) = (self.extent.count(), self.kinds.contains(&None));
        (bytes > 0).then_some(Task::Copy { route, bytes, is_pageable })
    }

    pub fn execute(&self, device: &mut Device) -> Result {
        let (&Self { to, from, extent, .. }, memory) = (self, device.memory_mut());
        if extent.count() == 0 {
            return Ok(());
        }
        let source = match &self.staged {
            Some(bytes) => bytes.as_ptr(),
            None if !memory.contains(from.start) => from.start as _,
            None => memory.bytes(from.start, from.span(extent)?).map_err(error::freed_too_soon)?.as_ptr(),
        };
        let destination = if memory.contains(to.start) {
            memory.bytes_mut(to.start, to.span(extent)?).map_err(error::freed_too_soon)?.as_mut_ptr()
        } else {
            to.start as _
        };
        for (to, from) in to.row_offsets(extent).zip(from.row_offsets(extent)) {
            // SAFETY: each row lies within its side's span. A device span has just been checked, and staged bytes
            // are a whole span. A host span was mapped at the call, and CUDA's rules have the program keep it so.
            unsafe { std::ptr::copy(source.add(from), destination.add(to), extent.width as usize) };
        }
        if let Some(checker) = device.checker() {
            for (row, source) in to.row_offsets(extent).zip(from.row_offsets(extent)) {
                checker.note_transfer(to.start + row as u64, Some(from.start + source as u64), extent.width);
            }
        }
        Ok(())
    }
}

fn is_on_host(kind: Option<Kind>) -> bool {
    matches!(kind, None | Some(Kind::Pinned | Kind::Registered))
}

/// Finds the kind of one side of a copy, which is `None` for pageable memory, or explains what is wrong with it.
pub(super) fn check_side(
    side: &str,
    address: Address,
    len: u64,
    said_on_device: Option<bool>,
) -> Result<Option<Kind>> {
    let problem =
        |what: &str, help| warn(Code::INVALID_VALUE, "bad-copy", format!("the {side} {what}"), help);
    if gpu::has_address(address) {
        let kind = memory::check_range(address, len).map_err(bad_range)?;
        // Hardware goes by the address here, and so the copy works.
        if said_on_device == Some(false) && kind == Kind::Device {
            problem("is device memory, but the direction says that it is on the host", ARGUMENT_ORDER);
        }
        Ok(Some(kind))
    } else if address == 0 {
        Err(problem(
            "is a null pointer, so nothing was written",
            "allocate it first, and check that this succeeded",
        ))
    } else if said_on_device == Some(true) && registry::variable(address).is_some() {
        let help = "use `cudaMemcpyToSymbol` and `cudaMemcpyFromSymbol`, or `cudaGetSymbolAddress`";
        Err(problem("is a device variable's address as the host sees it, so nothing was written", help))
    } else if said_on_device == Some(true) {
        Err(problem("should be device memory but is not, so nothing was written", ARGUMENT_ORDER))
    } else if !os::is_mapped(address, len) {
        Err(problem(&format!("is not {len} bytes of host memory, so nothing was written"), SIZE_IN_BYTES))
    } else {
        Ok(state().context.buffers.holding(address, len).map(|buffer| buffer.kind))
    }
}

fn bad_range(error: MemoryError) -> Code {
    let help = match error {
        MemoryError::TooLong { .. } => SIZE_IN_BYTES,
        _ => "pass a pointer from `cudaMalloc` that has not been freed",
    };
    warn(Code::INVALID_VALUE, "bad-copy", format!("nothing was written: {error}"), help)
}
