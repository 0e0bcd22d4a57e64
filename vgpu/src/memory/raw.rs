//! The arena's bytes, for all but the engines' own loads, stores and atomics.
//!
//! Between launches the arena is borrowed as a whole, and can be a slice. During one, the workers share it as an
//! [`Arena`]. Then bytes are only copied in and out, since a kernel may change them at any moment.

use super::address::{Arena, fits};
use crate::os::Mapping;

/// `arena` is the mapping that can be read and written, never its alias.
pub(super) fn slice_mut(arena: &mut Mapping, offset: u64, len: u64) -> &mut [u8] {
    assert!(fits(offset, len, arena.len() as u64));
    // SAFETY: the range is mapped for reading and writing. A launch borrows the whole device until its workers
    // have stopped, so no kernel runs while the mapping is borrowed here.
    unsafe { std::slice::from_raw_parts_mut((arena.start() as u64 + offset) as *mut u8, len as usize) }
}

impl Arena {
    /// `None` if the address is not legal.
    #[inline]
    pub fn read_byte(self, address: u64) -> Option<u8> {
        let pointer = self.resolve(address, 1)?;
        // SAFETY: a legal byte is mapped until the launch ends, and any value that a racing kernel leaves is a `u8`.
        Some(unsafe { pointer.read_volatile() })
    }

    /// Appends the `len` bytes at `address` to `bytes`. False if they are not all legal.
    #[inline]
    pub fn read_into(self, address: u64, len: u64, bytes: &mut Vec<u8>) -> bool {
        let Some(pointer) = self.resolve(address, len) else { return false };
        let len = len as usize;
        bytes.reserve(len);
        // SAFETY: legal bytes are mapped until the launch ends. The vector has room for them, lies outside the
        // arena, and grows by just what has been copied.
        unsafe {
            pointer.copy_to_nonoverlapping(bytes.as_mut_ptr().add(bytes.len()), len);
            bytes.set_len(bytes.len() + len);
        }
        true
    }

    /// # Panics
    /// Unless all the bytes from `address` on are legal.
    #[inline]
    pub fn write(self, address: u64, bytes: &[u8]) {
        let pointer = self.resolve(address, bytes.len() as u64).expect("the bytes are in the arena");
        // SAFETY: legal bytes are mapped until the launch ends, and no slice of the arena exists before then.
        unsafe { pointer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
}
