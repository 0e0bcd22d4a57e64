//! The objects behind a library's handles. A handle is a number that is never used again, so a stale or
//! uninitialised one is refused rather than followed.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) type Handle = u64;

pub(super) struct Handles<T>(Mutex<BTreeMap<Handle, T>>);

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn add(&self, object: T) -> Handle {
        // Far from the small numbers that an uninitialised variable tends to hold.
        static NEXT: AtomicU64 = AtomicU64::new(0x11b0_0000_0000);
        let handle = NEXT.fetch_add(1, Ordering::Relaxed);
        self.lock().insert(handle, object);
        handle
    }

    pub fn with<R>(&self, handle: Handle, action: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.lock().get_mut(&handle).map(action)
    }

    pub fn remove(&self, handle: Handle) -> Option<T> {
        self.lock().remove(&handle)
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Handle, T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
