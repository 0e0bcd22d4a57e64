//! Copying and filling memory.
//!
//! An address alone tells where it points, so the direction that the program states is only checked. A range
//! in the device's memory must lie within one allocation; of the host's we can only know that it is mapped.

use minicuda_vgpu::MemoryError;

use super::stream::Handle;
use super::{Address, Code, Result, Runtime, call, warn};
use crate::os;

/// `cudaMemcpyKind`.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(super) struct Direction(i32);

impl Direction {
    const HOST_TO_HOST: Direction = Direction(0);
    pub const HOST_TO_DEVICE: Direction = Direction(1);
    pub const DEVICE_TO_HOST: Direction = Direction(2);
    pub const DEVICE_TO_DEVICE: Direction = Direction(3);
    pub const DEFAULT: Direction = Direction(4);

    /// Whether the destination and the source are said to be on the device, unless that is left to us.
    fn sides(self) -> Result<Option<[bool; 2]>> {
        Ok(Some(match self {
            Self::HOST_TO_HOST => [false, false],
            Self::HOST_TO_DEVICE => [true, false],
            Self::DEVICE_TO_HOST => [false, true],
            Self::DEVICE_TO_DEVICE => [true, true],
            Self::DEFAULT => return Ok(None),
            _ => return Err(Code::INVALID_MEMCPY_DIRECTION),
        }))
    }
}

const ARGUMENT_ORDER: &str =
    "the order is destination, source, bytes, direction, and the direction must match them";
const SIZE_IN_BYTES: &str = "the size is in bytes, and must fit in both buffers";

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemcpy(to: Address, from: Address, len: u64, direction: Direction) -> Code {
    call(|runtime| {
        runtime.flush_output();
        runtime.copy(to, from, len, direction)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemcpyAsync(
    to: Address,
    from: Address,
    len: u64,
    direction: Direction,
    stream: Handle,
) -> Code {
    call(|runtime| runtime.check_stream(stream).and_then(|()| runtime.copy(to, from, len, direction)))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemcpy2D(
    to: Address,
    to_pitch: u64,
    from: Address,
    from_pitch: u64,
    width: u64,
    height: u64,
    direction: Direction,
) -> Code {
    call(|runtime| {
        runtime.flush_output();
        let rows = rows(to, to_pitch, width, height)?.zip(rows(from, from_pitch, width, height)?);
        rows.into_iter().try_for_each(|(to, from)| runtime.copy(to, from, width, direction))
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemset(to: Address, value: i32, len: u64) -> Code {
    call(|runtime| runtime.fill(to, value, len))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemsetAsync(to: Address, value: i32, len: u64, stream: Handle) -> Code {
    call(|runtime| runtime.check_stream(stream).and_then(|()| runtime.fill(to, value, len)))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemset2D(to: Address, pitch: u64, value: i32, width: u64, height: u64) -> Code {
    call(|runtime| rows(to, pitch, width, height)?.try_for_each(|row| runtime.fill(row, value, width)))
}

fn rows(start: Address, pitch: u64, width: u64, height: u64) -> Result<impl Iterator<Item = Address>> {
    if width > pitch {
        return Err(Code::INVALID_PITCH_VALUE);
    }
    let height = if width == 0 { 0 } else { height };
    Ok((0..height).map(move |row| start.wrapping_add(row.wrapping_mul(pitch))))
}

impl Runtime {
    pub(super) fn copy(&mut self, to: Address, from: Address, len: u64, direction: Direction) -> Result {
        let sides = direction.sides()?;
        if len == 0 {
            return Ok(());
        }
        self.check_side("destination", to, len, sides.map(|[to, _]| to))?;
        self.check_side("source", from, len, sides.map(|[_, from]| from))?;

        let memory = self.device.memory_mut();
        if memory.contains(to) && memory.contains(from) {
            return memory.copy(to, from, len).map_err(bad_range);
        }
        let to = if memory.contains(to) {
            memory.bytes_mut(to, len).map_err(bad_range)?.as_mut_ptr()
        } else {
            to as _
        };
        let from = if memory.contains(from) {
            memory.bytes(from, len).map_err(bad_range)?.as_ptr()
        } else {
            from as _
        };
        // SAFETY: a device range has just been checked. A host range is mapped, and is the program's to offer.
        unsafe { std::ptr::copy(from, to, len as usize) };
        Ok(())
    }

    fn fill(&mut self, to: Address, value: i32, len: u64) -> Result {
        if len > 0 {
            self.check_side("destination", to, len, Some(true))?;
            self.device.memory_mut().bytes_mut(to, len).map_err(bad_range)?.fill(value as u8);
        }
        Ok(())
    }

    fn check_side(&self, side: &str, address: Address, len: u64, said_on_device: Option<bool>) -> Result {
        let memory = self.device.memory();
        let problem =
            |what: &str, help| warn(Code::INVALID_VALUE, "bad-copy", format!("the {side} {what}"), help);
        if memory.contains(address) {
            // Hardware goes by the address here, and so the copy works.
            if said_on_device == Some(false) && memory.device_addresses().contains(&address) {
                problem("is device memory, but the direction says that it is on the host", ARGUMENT_ORDER);
            }
            Ok(())
        } else if address == 0 {
            Err(problem(
                "is a null pointer, so nothing was written",
                "allocate it first, and check that this succeeded",
            ))
        } else if said_on_device == Some(true) && crate::registry::variable(address).is_some() {
            let help = "use `cudaMemcpyToSymbol` and `cudaMemcpyFromSymbol`, or `cudaGetSymbolAddress`";
            Err(problem("is a device variable's address as the host sees it, so nothing was written", help))
        } else if said_on_device == Some(true) {
            Err(problem("should be device memory but is not, so nothing was written", ARGUMENT_ORDER))
        } else if !os::is_mapped(address, len) {
            Err(problem(&format!("is not {len} bytes of host memory, so nothing was written"), SIZE_IN_BYTES))
        } else {
            Ok(())
        }
    }
}

fn bad_range(error: MemoryError) -> Code {
    let help = match error {
        MemoryError::TooLong { .. } => SIZE_IN_BYTES,
        _ => "pass a pointer from `cudaMalloc` that has not been freed",
    };
    warn(Code::INVALID_VALUE, "bad-copy", format!("nothing was written: {error}"), help)
}
