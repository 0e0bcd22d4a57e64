//! Copies of rectangles and boxes.

use super::{Direction, Extent, Region, Timing, Transfer};
use crate::runtime::texture::Array;
use crate::runtime::{Address, Code, Handle, Result, Stream, call, given, require};

/// `cudaPitchedPtr`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct PitchedPointer {
    pub address: Address,
    pub pitch: u64,
    pub width: u64,
    pub height: u64,
}

/// `cudaMemcpy3DParms`. If either side is an array, the extent's width is in its elements.
#[repr(C)]
pub(crate) struct Parameters3D {
    from: Side,
    to: Side,
    extent: Extent,
    direction: Direction,
}

/// An array or else a pointer, and a position in it.
#[derive(Default)]
#[repr(C)]
struct Side {
    array: Handle,
    position: [u64; 3],
    pointer: PitchedPointer,
}

impl From<PitchedPointer> for Region {
    fn from(pointer: PitchedPointer) -> Self {
        Region { start: pointer.address, pitch: pointer.pitch, rows: pointer.height }
    }
}

impl Region {
    /// The same rows and slices, starting from another byte, row and slice.
    pub fn at(self, [x, y, z]: [u64; 3]) -> Self {
        let row = z.saturating_mul(self.rows).saturating_add(y);
        Self { start: self.start.saturating_add(row.saturating_mul(self.pitch)).saturating_add(x), ..self }
    }
}

impl Parameters3D {
    pub fn of(transfer: &Transfer) -> Self {
        let side = |region: Region| {
            let (width, height) = (transfer.extent.width, region.rows.max(transfer.extent.height));
            Side {
                pointer: PitchedPointer { address: region.start, pitch: region.pitch, width, height },
                ..Side::default()
            }
        };
        Self {
            from: side(transfer.from),
            to: side(transfer.to),
            extent: transfer.extent,
            direction: transfer.direction,
        }
    }

    pub fn transfer(&self) -> Result<Transfer> {
        let (to, from) = (self.to.array()?, self.from.array()?);
        let mut sizes = to.iter().chain(&from).map(Array::element_size);
        let element_size = sizes.next().unwrap_or(1);
        require(sizes.all(|size| size == element_size))?;
        let extent = Extent { width: self.extent.width.saturating_mul(element_size), ..self.extent };
        Transfer::new(self.to.region(to, extent)?, self.from.region(from, extent)?, extent, self.direction)
    }
}

impl Side {
    fn array(&self) -> Result<Option<Array>> {
        require((self.array == Handle::NULL) != (self.pointer.address == 0))?;
        (self.array != Handle::NULL).then(|| Array::named(self.array)).transpose()
    }

    fn region(&self, array: Option<Array>, extent: Extent) -> Result<Region> {
        let [x, y, z] = self.position;
        match array {
            Some(array) => array.region([x.saturating_mul(array.element_size()), y, z], extent),
            // A single row needs no pitch.
            None if self.pointer.pitch == 0 && extent.count() == extent.width && y == 0 && z == 0 => {
                Ok(Region::plane(self.pointer.address, extent.width).at(self.position))
            }
            None => Ok(Region::from(self.pointer).at(self.position)),
        }
    }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn cudaMemcpy2D(
    to: Address,
    to_pitch: u64,
    from: Address,
    from_pitch: u64,
    width: u64,
    height: u64,
    direction: Direction,
) -> Code {
    let (to, from) = (Region::plane(to, to_pitch), Region::plane(from, from_pitch));
    call(|| Transfer::new(to, from, Extent::plane(width, height), direction)?.issue(Timing::Blocking))
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn cudaMemcpy2DAsync(
    to: Address,
    to_pitch: u64,
    from: Address,
    from_pitch: u64,
    width: u64,
    height: u64,
    direction: Direction,
    stream: Stream,
) -> Code {
    let (to, from) = (Region::plane(to, to_pitch), Region::plane(from, from_pitch));
    call(|| Transfer::new(to, from, Extent::plane(width, height), direction)?.issue(Timing::Async(stream)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpy3D(parameters: Option<&Parameters3D>) -> Code {
    call(|| given(parameters)?.transfer()?.issue(Timing::Blocking))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpy3DAsync(parameters: Option<&Parameters3D>, stream: Stream) -> Code {
    call(|| given(parameters)?.transfer()?.issue(Timing::Async(stream)))
}
