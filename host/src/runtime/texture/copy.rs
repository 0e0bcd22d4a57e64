//! Copies to and from the first slice of an array. Positions and widths are in bytes.

use super::Array;
use crate::runtime::copy::{Direction, Extent, Region, Timing, Transfer};
use crate::runtime::{Address, Code, Handle, Result, Stream, call, require};

/// Defines a copy and its `Async` form, which takes a stream as well.
macro_rules! both_timings {
    ($blocking:ident, $async:ident($($parameter:ident: $type:ty),*) => $transfer:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn $blocking($($parameter: $type),*) -> Code {
            call(|| $transfer?.issue(Timing::Blocking))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $async($($parameter: $type,)* stream: Stream) -> Code {
            call(|| $transfer?.issue(Timing::Async(stream)))
        }
    };
}

both_timings!(cudaMemcpy2DToArray, cudaMemcpy2DToArrayAsync(
    to: Handle, x: u64, y: u64, from: Address, pitch: u64, width: u64, height: u64, direction: Direction
) => {
    let extent = Extent::plane(width, height);
    Transfer::new(rectangle(to, x, y, extent)?, Region::plane(from, pitch), extent, direction.to_device()?)
});

both_timings!(cudaMemcpy2DFromArray, cudaMemcpy2DFromArrayAsync(
    to: Address, pitch: u64, from: Handle, x: u64, y: u64, width: u64, height: u64, direction: Direction
) => {
    let extent = Extent::plane(width, height);
    Transfer::new(Region::plane(to, pitch), rectangle(from, x, y, extent)?, extent, direction.out_of_device()?)
});

both_timings!(cudaMemcpyToArray, cudaMemcpyToArrayAsync(
    to: Handle, x: u64, y: u64, from: Address, len: u64, direction: Direction
) => Transfer::linear(address_in(to, x, y)?, from, len, direction.to_device()?));

both_timings!(cudaMemcpyFromArray, cudaMemcpyFromArrayAsync(
    to: Address, from: Handle, x: u64, y: u64, len: u64, direction: Direction
) => Transfer::linear(to, address_in(from, x, y)?, len, direction.out_of_device()?));

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpy2DArrayToArray(
    to: Handle,
    to_x: u64,
    to_y: u64,
    from: Handle,
    from_x: u64,
    from_y: u64,
    width: u64,
    height: u64,
    direction: Direction,
) -> Code {
    call(|| {
        let (extent, direction) = (Extent::plane(width, height), direction.to_device()?.out_of_device()?);
        let (to, from) = (rectangle(to, to_x, to_y, extent)?, rectangle(from, from_x, from_y, extent)?);
        Transfer::new(to, from, extent, direction)?.issue(Timing::Blocking)
    })
}

fn rectangle(array: Handle, x: u64, y: u64, extent: Extent) -> Result<Region> {
    Array::named(array)?.region([x, y, 0], extent)
}

/// Rows have no padding, so a linear copy runs on from one to the next.
fn address_in(array: Handle, x: u64, y: u64) -> Result<Address> {
    require(Array::named(array)?.bytes().depth == 1)?;
    Ok(rectangle(array, x, y, Extent::line(0))?.start)
}
