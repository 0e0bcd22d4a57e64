//! Typed arrays in device memory.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use minicuda_compiler::ir::Scalar;
use minicuda_vgpu::Memory;

use crate::{Error, Result};

/// An array on one [`Device`](crate::Device). Dropping it frees its memory.
#[derive(Debug)]
pub struct Buffer<T> {
    address: u64,
    len: usize,
    dropped: Dropped,
    element: PhantomData<T>,
}

/// What a buffer can hold: an integer, a float, or an array of them such as `[f32; 4]` for a `float4`.
pub trait Element: sealed::Format {}

impl<T: sealed::Format> Element for T {}

pub(super) mod sealed {
    pub trait Format: bytemuck::Pod {
        const FORMAT: super::Scalar;
    }

    macro_rules! formats {
        ($($type:ty => $format:ident),*) => {
            $(impl Format for $type {
                const FORMAT: super::Scalar = super::Scalar::$format;
            })*
        };
    }

    formats!(i8 => S8, u8 => U8, i16 => S16, u16 => U16, i32 => S32, u32 => U32, i64 => S64, u64 => U64, f32 => F32, f64 => F64);

    impl<T: Format, const N: usize> Format for [T; N] {
        const FORMAT: super::Scalar = T::FORMAT;
    }
}

/// The addresses of a device's buffers that are gone. A buffer cannot reach its device, which frees them later.
#[derive(Clone, Debug, Default)]
pub struct Dropped(Arc<Mutex<Vec<u64>>>);

impl<T> Buffer<T> {
    pub(super) fn new(address: u64, len: usize, dropped: Dropped) -> Self {
        Self { address, len, dropped, element: PhantomData }
    }

    /// In elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Has it no elements?
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A device is known by its list.
    pub(super) fn address_on(&self, device: &Dropped) -> Result<u64> {
        match Arc::ptr_eq(&self.dropped.0, &device.0) {
            true => Ok(self.address),
            false => Err(Error::plain("usage", "this buffer belongs to another device")),
        }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        self.dropped.lock().push(self.address);
    }
}

impl Dropped {
    pub fn free_all(&self, memory: &mut Memory) {
        self.lock().drain(..).for_each(|address| memory.free(address).expect("only its buffer frees it"));
    }

    fn lock(&self) -> MutexGuard<'_, Vec<u64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
