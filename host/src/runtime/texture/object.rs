//! Texture and surface objects: checking what a program asks for, and writing the descriptor that kernels read.

use super::{Array, Format};
use crate::runtime::copy::{Extent, Region};
use crate::runtime::memory::{self, Kind};
use crate::runtime::properties::TEXTURE_PITCH_ALIGNMENT;
use crate::runtime::{
    Address, Code, Handle, Out, Result, call, given, gpu, put, require, state, unsupported, warn,
};

// `cudaResourceType`.
const ARRAY: i32 = 0;
const MIPMAP: i32 = 1;
const LINEAR: i32 = 2;
const PITCH_2D: i32 = 3;
// `cudaTextureAddressMode`.
const CLAMP: i32 = 1;
const BORDER: i32 = 3;

/// `cudaResourceDesc`. The members of its union are all prefixes of this one, the pitched.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Resource {
    kind: i32,
    /// A pointer, or else the handle of an array or mipmap.
    source: u64,
    format: Format,
    /// In bytes for linear memory.
    width: u64,
    height: u64,
    pitch: u64,
}

/// `cudaTextureDesc`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Sampling {
    pub address_modes: [i32; 3],
    pub filters: i32,
    pub reads_normalized: i32,
    pub is_srgb: i32,
    pub border: [f32; 4],
    pub has_normalized_coordinates: i32,
    pub max_anisotropy: u32,
    pub filters_levels: i32,
    pub level_bias: f32,
    pub min_level: f32,
    pub max_level: f32,
    pub disables_trilinear_optimization: i32,
    pub is_seamless: i32,
}

/// `__mc_texture` in `device/texture.h`. A mipmap has one for each level, in a row.
#[repr(C)]
struct Descriptor {
    texels: Address,
    row_bytes: u64,
    size: [i32; 3],
    channels: i32,
    channel_bytes: i32,
    kind: i32,
    last_level: i32,
    sampling: Sampling,
    /// Spelt out, so that every byte of a descriptor is initialised.
    padding: u32,
}

/// The elements of one level.
struct Image {
    region: Region,
    bytes: Extent,
    format: Format,
}

impl Resource {
    fn images(&self) -> Result<Vec<Image>> {
        let of_array = |handle| {
            let array = Array::named(handle)?;
            Ok(Image {
                region: array.region([0; 3], array.bytes())?,
                bytes: array.bytes(),
                format: array.format,
            })
        };
        match self.kind {
            ARRAY => Ok(vec![of_array(Handle(self.source))?]),
            MIPMAP => {
                let levels = state().context.textures.mipmaps.get(Handle(self.source))?.clone();
                levels.into_iter().map(of_array).collect()
            }
            LINEAR => Ok(vec![self.in_memory(self.width, Extent::line(self.width))?]),
            PITCH_2D => {
                require(self.pitch.is_multiple_of(TEXTURE_PITCH_ALIGNMENT))?;
                let width = self.width.saturating_mul(self.format.checked()?.element_size());
                Ok(vec![self.in_memory(self.pitch, Extent::plane(width, self.height))?])
            }
            _ => Err(Code::INVALID_VALUE),
        }
    }

    fn in_memory(&self, pitch: u64, bytes: Extent) -> Result<Image> {
        let (region, format) = (Region::plane(self.source, pitch), self.format.checked()?);
        require(bytes.width >= format.element_size() && bytes.height > 0)?;
        require(self.source.is_multiple_of(format.element_size()))?;
        // A size that is too large does no harm on hardware until a fetch goes there.
        memory::check_range(self.source, region.span(bytes)?.min(1)).map_err(|error| {
            warn(
                Code::INVALID_VALUE,
                "bad-call",
                format!("no texture was made: {error}"),
                "give it memory from `cudaMalloc`",
            )
        })?;
        Ok(Image { region, bytes, format })
    }
}

impl Sampling {
    /// What hardware makes of these settings for this resource.
    fn effective(mut self, resource: &Resource, format: Format) -> Result<Self> {
        if self.is_srgb != 0 || self.is_seamless != 0 {
            return Err(unsupported(
                "an sRGB or seamless texture",
                "convert or blend the values in the kernel",
            ));
        }
        require(self.address_modes.iter().all(|mode| (0..=BORDER).contains(mode)))?;
        if resource.kind == LINEAR {
            self = Self {
                address_modes: [BORDER; 3],
                reads_normalized: self.reads_normalized,
                ..Self::default()
            };
        }
        if format.kind != Format::FLOAT && self.reads_normalized != 0 && format.bits[0] == 32 {
            return Err(Code::INVALID_NORM_SETTING);
        } else if format.kind != Format::FLOAT && self.reads_normalized == 0 && self.filters != 0 {
            return Err(Code::INVALID_FILTER_SETTING);
        }
        // Wrapping and mirroring need normalised coordinates.
        if self.has_normalized_coordinates == 0 {
            self.address_modes = self.address_modes.map(|mode| if mode == BORDER { BORDER } else { CLAMP });
        }
        Ok(self)
    }
}

pub(super) fn create(resource: Resource, sampling: Sampling) -> Result<Address> {
    let images = resource.images()?;
    let effective = sampling.effective(&resource, images[0].format)?;
    let describe = |&Image { region, bytes, format }: &Image| Descriptor {
        texels: region.start,
        row_bytes: region.pitch,
        size: [bytes.width / format.element_size(), bytes.height, bytes.depth]
            .map(|size| size.min(1 << 30) as i32),
        channels: format.channels() as i32,
        channel_bytes: format.bits[0] / 8,
        kind: format.kind,
        last_level: images.len() as i32 - 1,
        sampling: effective,
        padding: 0,
    };
    let size = (images.len() * size_of::<Descriptor>()) as u64;
    let object = memory::allocate(size, Kind::Internal)?;
    let mut device = gpu::lock();
    let room = device.memory_mut().bytes_mut(object, size).map_err(|_| Code::INVALID_VALUE)?;
    for (place, image) in room.chunks_exact_mut(size_of::<Descriptor>()).zip(&images) {
        // SAFETY: the chunk has the size of a descriptor, which has no hidden padding to leave undefined.
        unsafe { place.as_mut_ptr().cast::<Descriptor>().write_unaligned(describe(image)) };
    }
    state().context.textures.objects.insert(object, (resource, sampling));
    Ok(object)
}

pub(super) fn destroy(object: Address) -> Result {
    require(object == 0 || state().context.textures.objects.remove(&object).is_some())?;
    memory::free("destroying a texture or surface", object, &[Kind::Internal])
}

pub(super) fn origin(object: Address) -> Result<(Resource, Sampling)> {
    given(state().context.textures.objects.get(&object).copied())
}

#[unsafe(no_mangle)]
extern "C" fn cudaCreateTextureObject(
    object: Out<Address>,
    resource: Option<&Resource>,
    sampling: Option<&Sampling>,
    view: Address,
) -> Code {
    call(|| {
        if view != 0 {
            return Err(unsupported(
                "a resource view",
                "pass a null pointer, and give the array the format that you need",
            ));
        }
        put(object, create(*given(resource)?, *given(sampling)?)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaCreateSurfaceObject(object: Out<Address>, resource: Option<&Resource>) -> Code {
    call(|| {
        put(object, create(*given(resource.filter(|resource| resource.kind == ARRAY))?, Sampling::default())?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaDestroyTextureObject(object: Address) -> Code {
    call(|| destroy(object))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDestroySurfaceObject(object: Address) -> Code {
    call(|| destroy(object))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetTextureObjectResourceDesc(resource: Out<Resource>, object: Address) -> Code {
    call(|| put(resource, origin(object)?.0))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetSurfaceObjectResourceDesc(resource: Out<Resource>, object: Address) -> Code {
    cudaGetTextureObjectResourceDesc(resource, object)
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetTextureObjectTextureDesc(sampling: Out<Sampling>, object: Address) -> Code {
    call(|| put(sampling, origin(object)?.1))
}
