//! Copying and filling memory. Every form, in one to three dimensions, becomes a [`Transfer`] or a [`Fill`].

mod fill;
mod pitched;
mod transfer;

pub(super) use self::fill::Fill;
pub(super) use self::pitched::{Parameters3D, PitchedPointer};
pub(crate) use self::pitched::{cudaMemcpy2D, cudaMemcpy2DAsync};
pub(crate) use self::transfer::Direction;
pub(super) use self::transfer::Transfer;
use super::device::check_device;
use super::{Address, Code, Result, Stream, call};

/// `cudaExtent`: the shape of a box. Its width is in bytes, except where it describes an array.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub(super) struct Extent {
    pub width: u64,
    pub height: u64,
    pub depth: u64,
}

/// Where a box lies in memory.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub start: Address,
    /// The bytes from one row to the next.
    pub pitch: u64,
    /// The rows from one slice to the next.
    pub rows: u64,
}

/// Whether a call is one of the `Async` forms, which may return before its work is done.
#[derive(Clone, Copy)]
pub(super) enum Timing {
    Blocking,
    Async(Stream),
}

impl Extent {
    pub fn line(width: u64) -> Self {
        Self::plane(width, 1)
    }

    pub fn plane(width: u64, height: u64) -> Self {
        Self { width, height, depth: 1 }
    }

    pub fn count(self) -> u64 {
        self.width.saturating_mul(self.height).saturating_mul(self.depth)
    }
}

impl Region {
    /// For a box of one slice.
    pub fn plane(start: Address, pitch: u64) -> Self {
        Self { start, pitch, rows: 0 }
    }

    /// The bytes from the first of a box to just past its last, if its rows and slices do not overlap.
    pub fn span(self, extent: Extent) -> Result<u64> {
        if extent.count() == 0 {
            return Ok(0);
        } else if extent.width > self.pitch {
            return Err(Code::INVALID_PITCH_VALUE);
        } else if extent.depth > 1 && extent.height > self.rows {
            return Err(Code::INVALID_VALUE);
        }
        let last_row = (extent.depth - 1).saturating_mul(self.rows).saturating_add(extent.height - 1);
        Ok(last_row.saturating_mul(self.pitch).saturating_add(extent.width))
    }

    /// Where each row of a box starts, counting from the first.
    fn row_offsets(self, extent: Extent) -> impl Iterator<Item = usize> {
        let rows = (0..extent.depth).flat_map(move |z| (0..extent.height).map(move |y| z * self.rows + y));
        rows.map(move |row| (row * self.pitch) as usize)
    }
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpy(to: Address, from: Address, len: u64, direction: Direction) -> Code {
    call(|| Transfer::linear(to, from, len, direction)?.issue(Timing::Blocking))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpyAsync(
    to: Address,
    from: Address,
    len: u64,
    direction: Direction,
    stream: Stream,
) -> Code {
    call(|| Transfer::linear(to, from, len, direction)?.issue(Timing::Async(stream)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpyPeer(to: Address, to_device: i32, from: Address, from_device: i32, len: u64) -> Code {
    call(|| between_peers(to, to_device, from, from_device, len)?.issue(Timing::Blocking))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpyPeerAsync(
    to: Address,
    to_device: i32,
    from: Address,
    from_device: i32,
    len: u64,
    stream: Stream,
) -> Code {
    call(|| between_peers(to, to_device, from, from_device, len)?.issue(Timing::Async(stream)))
}

fn between_peers(to: Address, to_device: i32, from: Address, from_device: i32, len: u64) -> Result<Transfer> {
    check_device(to_device).and(check_device(from_device))?;
    Transfer::linear(to, from, len, Direction::DEVICE_TO_DEVICE)
}
