//! `cudaMemset` and its kin.

use minicuda_vgpu::Device;

use super::transfer::check_side;
use super::{Extent, PitchedPointer, Region, Timing};
use crate::runtime::memory::Kind;
use crate::runtime::{Address, Code, Result, Stream, Work, call, error, stream};

#[derive(Clone)]
pub(crate) struct Fill {
    pub to: Region,
    pub extent: Extent,
    pub value: u32,
    /// How many of the value's bytes repeat: 1, or in a graph also 2 or 4.
    pub element_size: u32,
    host_can_see: bool,
}

impl Fill {
    pub fn new(to: Region, extent: Extent, value: u32, element_size: u32) -> Result<Self> {
        let kind = match to.span(extent)? {
            0 => None,
            span => check_side("destination", to.start, span, Some(true))?,
        };
        Ok(Self {
            to,
            extent,
            value,
            element_size,
            host_can_see: matches!(kind, Some(Kind::Managed | Kind::Pinned)),
        })
    }

    pub fn execute(&self, device: &mut Device) -> Result {
        if self.extent.count() == 0 {
            return Ok(());
        }
        let bytes = device
            .memory_mut()
            .bytes_mut(self.to.start, self.to.span(self.extent)?)
            .map_err(error::freed_too_soon)?;
        for offset in self.to.row_offsets(self.extent) {
            let row = &mut bytes[offset..][..self.extent.width as usize];
            match self.element_size {
                1 => row.fill(self.value as u8),
                2 => row.as_chunks_mut().0.fill((self.value as u16).to_le_bytes()),
                _ => row.as_chunks_mut().0.fill(self.value.to_le_bytes()),
            }
        }
        if let Some(checker) = device.checker() {
            for row in self.to.row_offsets(self.extent) {
                checker.note_transfer(self.to.start + row as u64, None, self.extent.width);
            }
        }
        Ok(())
    }
}

/// Even the blocking forms wait only if the host could tell the difference.
fn set(to: Region, extent: Extent, byte: i32, timing: Timing) -> Code {
    call(|| {
        let fill = Fill::new(to, extent, byte as u32 & 0xff, 1)?;
        match timing {
            Timing::Async(stream) => stream::issue(stream, Work::Fill(fill)),
            Timing::Blocking if fill.host_can_see => stream::issue_and_wait(Stream::NULL, Work::Fill(fill)),
            Timing::Blocking => stream::issue(Stream::NULL, Work::Fill(fill)),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemset(to: Address, byte: i32, len: u64) -> Code {
    cudaMemset2D(to, len, byte, len, 1)
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemsetAsync(to: Address, byte: i32, len: u64, stream: Stream) -> Code {
    cudaMemset2DAsync(to, len, byte, len, 1, stream)
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemset2D(to: Address, pitch: u64, byte: i32, width: u64, height: u64) -> Code {
    set(Region::plane(to, pitch), Extent::plane(width, height), byte, Timing::Blocking)
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemset2DAsync(
    to: Address,
    pitch: u64,
    byte: i32,
    width: u64,
    height: u64,
    stream: Stream,
) -> Code {
    set(Region::plane(to, pitch), Extent::plane(width, height), byte, Timing::Async(stream))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemset3D(to: PitchedPointer, byte: i32, extent: Extent) -> Code {
    set(to.into(), extent, byte, Timing::Blocking)
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemset3DAsync(to: PitchedPointer, byte: i32, extent: Extent, stream: Stream) -> Code {
    set(to.into(), extent, byte, Timing::Async(stream))
}
