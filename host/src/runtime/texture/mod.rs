//! Textures and surfaces.
//!
//! An [`Array`] is plain rows of elements in device memory. A texture or surface [`object`] is the address of a
//! descriptor in device memory, and the fetches that read it are ordinary device code, in `device/texture.h`.

mod array;
mod copy;
mod object;
mod reference;

use std::collections::BTreeMap;

pub(super) use self::array::Array;
pub(super) use self::reference::refresh_references;
use super::{Address, Code, Handle, Handles, Result};

#[derive(Default)]
pub(super) struct Textures {
    arrays: Handles<Array>,
    /// The array of each level.
    mipmaps: Handles<Vec<Handle>>,
    /// What each texture or surface object was made from.
    objects: BTreeMap<Address, (object::Resource, object::Sampling)>,
    /// By the texture reference's shadow.
    bindings: BTreeMap<Address, Address>,
}

/// `cudaChannelFormatDesc`.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
struct Format {
    bits: [i32; 4],
    kind: i32,
}

impl Format {
    const FLOAT: i32 = 2;

    /// Hardware has one, two or four channels of one size.
    fn checked(self) -> Result<Self> {
        let are_alike = (0..4).all(|at| self.bits[at] == if at < self.channels() { self.bits[0] } else { 0 });
        let is_known = matches!((self.kind, self.bits[0]), (0 | 1, 8 | 16 | 32) | (Self::FLOAT, 16 | 32));
        if are_alike && is_known && self.channels() != 3 {
            Ok(self)
        } else {
            Err(Code::INVALID_CHANNEL_DESCRIPTOR)
        }
    }

    fn channels(self) -> usize {
        self.bits.iter().filter(|&&bits| bits != 0).count()
    }

    fn element_size(self) -> u64 {
        self.channels() as u64 * self.bits[0] as u64 / 8
    }
}
