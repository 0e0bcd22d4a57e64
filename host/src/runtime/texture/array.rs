//! CUDA arrays, and mipmaps of them.

use super::Format;
use crate::runtime::copy::{Extent, Region};
use crate::runtime::memory::{self, Kind};
use crate::runtime::properties::{MOST_TEXELS_1D, MOST_TEXELS_2D, MOST_TEXELS_3D};
use crate::runtime::{
    Address, Code, Handle, Out, Result, call, given, put, put_if_wanted, require, state, warn,
};

const LAYERED: u32 = 1;
const CUBEMAP: u32 = 4;
const FACES: u64 = 6;

#[derive(Clone, Copy)]
pub(crate) struct Array {
    address: Address,
    pub(super) format: Format,
    /// In elements, with 0 for a dimension that it lacks. Layers and a cube's faces are its depth.
    extent: Extent,
    flags: u32,
}

impl Array {
    pub fn named(handle: Handle) -> Result<Array> {
        state().context.textures.arrays.get(handle).copied()
    }

    pub fn element_size(&self) -> u64 {
        self.format.element_size()
    }

    /// The whole array as a box of bytes.
    pub(super) fn bytes(&self) -> Extent {
        let Extent { width, height, depth } = self.extent;
        Extent { width: width * self.element_size(), height: height.max(1), depth: depth.max(1) }
    }

    /// Where a box of bytes lies, which must be inside the array.
    pub fn region(&self, position: [u64; 3], extent: Extent) -> Result<Region> {
        let whole = self.bytes();
        let limits =
            [(extent.width, whole.width), (extent.height, whole.height), (extent.depth, whole.depth)];
        if position.into_iter().zip(limits).any(|(start, (len, most))| start.saturating_add(len) > most) {
            let message = format!(
                "the copy does not fit in an array of {} rows of {} bytes",
                whole.height, whole.width
            );
            let help = "widths are in bytes, except that `cudaMemcpy3D` counts an array's elements";
            return Err(warn(Code::INVALID_VALUE, "bad-copy", message, help));
        }
        Ok(Region { start: self.address, pitch: whole.width, rows: whole.height }.at(position))
    }

    fn create(format: Format, extent: Extent, flags: u32) -> Result<Handle> {
        let Extent { width, height, depth } = extent;
        let is_stack = flags & (LAYERED | CUBEMAP) != 0;
        let fits = match (height, depth) {
            (0, 0) => width <= MOST_TEXELS_1D.into(),
            (_, 0) => width <= MOST_TEXELS_2D[0].into() && height <= MOST_TEXELS_2D[1].into(),
            _ if is_stack => width.max(height).max(depth) <= MOST_TEXELS_2D[1].into(),
            _ => height > 0 && width.max(height).max(depth) <= MOST_TEXELS_3D.into(),
        };
        let is_cube =
            width == height && depth.is_multiple_of(FACES) && (flags & LAYERED != 0 || depth == FACES);
        require(
            width > 0 && fits && flags < 16 && (depth > 0 || !is_stack) && (flags & CUBEMAP == 0 || is_cube),
        )?;
        state().context.forbid_any_capture("allocating an array")?;
        let mut array = Array { address: 0, format: format.checked()?, extent, flags };
        array.address = memory::allocate(array.bytes().count(), Kind::Internal)?;
        Ok(state().context.textures.arrays.add(array))
    }

    fn destroy(handle: Handle) -> Result {
        memory::free("`cudaFreeArray`", Array::named(handle)?.address, &[Kind::Internal])?;
        state().context.textures.arrays.remove(handle).map(drop)
    }
}

#[unsafe(no_mangle)]
extern "C" fn cudaMallocArray(
    array: Out<Handle>,
    format: Option<&Format>,
    width: u64,
    height: u64,
    flags: u32,
) -> Code {
    cudaMalloc3DArray(array, format, Extent { width, height, depth: 0 }, flags)
}

#[unsafe(no_mangle)]
extern "C" fn cudaMalloc3DArray(
    array: Out<Handle>,
    format: Option<&Format>,
    extent: Extent,
    flags: u32,
) -> Code {
    call(|| put(array, Array::create(*given(format)?, extent, flags)?))
}

#[unsafe(no_mangle)]
extern "C" fn cudaFreeArray(array: Handle) -> Code {
    call(|| if array == Handle::NULL { Ok(()) } else { Array::destroy(array) })
}

#[unsafe(no_mangle)]
extern "C" fn cudaArrayGetInfo(
    format: Out<Format>,
    extent: Out<Extent>,
    flags: Out<u32>,
    array: Handle,
) -> Code {
    call(|| {
        let array = Array::named(array)?;
        put_if_wanted(format, array.format);
        put_if_wanted(extent, array.extent);
        put_if_wanted(flags, array.flags);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetChannelDesc(format: Out<Format>, array: Handle) -> Code {
    call(|| put(format, Array::named(array)?.format))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMallocMipmappedArray(
    mipmap: Out<Handle>,
    format: Option<&Format>,
    extent: Extent,
    levels: u32,
    flags: u32,
) -> Code {
    call(|| {
        let (mipmap, format) = (given(mipmap)?, *given(format)?);
        let is_stack = flags & (LAYERED | CUBEMAP) != 0;
        let longest = extent.width.max(extent.height).max(if is_stack { 1 } else { extent.depth.max(1) });
        let create_level = |level: u32| {
            let shrink = |size: u64| (size >> level).max(size.min(1));
            let depth = if is_stack { extent.depth } else { shrink(extent.depth) };
            Array::create(
                format,
                Extent { width: shrink(extent.width), height: shrink(extent.height), depth },
                flags,
            )
        };
        let mut made = Vec::new();
        for level in 0..levels.clamp(1, longest.ilog2() + 1) {
            match create_level(level) {
                Ok(array) => made.push(array),
                // The program gets no handle by which to free the earlier levels.
                Err(code) => return made.into_iter().try_for_each(Array::destroy).and(Err(code)),
            }
        }
        mipmap.write(state().context.textures.mipmaps.add(made));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetMipmappedArrayLevel(array: Out<Handle>, mipmap: Handle, level: u32) -> Code {
    call(|| put(array, *given(state().context.textures.mipmaps.get(mipmap)?.get(level as usize))?))
}

#[unsafe(no_mangle)]
extern "C" fn cudaFreeMipmappedArray(mipmap: Handle) -> Code {
    call(|| {
        if mipmap == Handle::NULL {
            return Ok(());
        }
        let levels = state().context.textures.mipmaps.remove(mipmap)?;
        levels.into_iter().try_for_each(Array::destroy)
    })
}
