//! The opaque pointers by which a program names streams, events, graphs and arrays.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Code, Out, Result, given};

/// A number that is never reused, so a stale handle, or one of the wrong kind, is noticed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub(crate) struct Handle(pub(super) u64);

impl Handle {
    pub(super) const NULL: Handle = Handle(0);

    pub(super) fn new() -> Handle {
        // The lowest numbers are CUDA's own, such as `cudaStreamLegacy`.
        static NEXT: AtomicU64 = AtomicU64::new(0x100);
        Handle(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// The live objects of one kind.
pub(super) struct Handles<T>(pub BTreeMap<Handle, T>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Handles<T> {
    pub fn add(&mut self, object: T) -> Handle {
        let handle = Handle::new();
        self.0.insert(handle, object);
        handle
    }

    /// Adds an object, and tells the program its handle.
    pub fn create(&mut self, out: Out<Handle>, object: T) -> Result {
        given(out)?.write(self.add(object));
        Ok(())
    }

    pub fn get(&mut self, handle: Handle) -> Result<&mut T> {
        self.0.get_mut(&handle).ok_or(Code::INVALID_RESOURCE_HANDLE)
    }

    pub fn remove(&mut self, handle: Handle) -> Result<T> {
        self.0.remove(&handle).ok_or(Code::INVALID_RESOURCE_HANDLE)
    }
}
