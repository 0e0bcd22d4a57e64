//! Which accesses are legal, and where they land.
//!
//! Engines have faster tests for whole warps. Whenever one of those fails, [`Launch::locate`] has the
//! last word, lane by lane.

use minicuda_compiler::ir::Space;

use super::Launch;
use crate::memory::address::{fits, space_of, window_offset};
use crate::{AccessKind, FaultKind};

/// The longest string that `%s` or an assertion reads.
const LONGEST_STRING: u64 = 1 << 20;

/// Where a legal access lands: a host pointer, or an offset into a window.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Global(*mut u8),
    Shared(usize),
    Local(usize),
    Param(usize),
}

/// All the memory that one thread can see.
#[derive(Clone, Copy)]
pub struct ThreadMemory<'a> {
    pub launch: &'a Launch<'a>,
    pub shared: &'a [u8],
    pub local_size: u64,
    /// Reads a byte of local memory, which engines lay out as suits them.
    pub local: &'a dyn Fn(usize) -> u8,
}

impl Launch<'_> {
    /// Checks an access to `len` bytes by an instruction for `space`, in a thread with `local_size` bytes of
    /// local memory. `align` is a power of two.
    #[inline(always)]
    pub fn locate(
        &self,
        access: AccessKind,
        space: Space,
        address: u64,
        (len, align): (u64, u32),
        local_size: u64,
    ) -> Result<Place, FaultKind> {
        let actual = match space {
            Space::Shared | Space::Local | Space::Param => space,
            Space::Generic | Space::Global | Space::Const => space_of(address),
        };
        let offset = window_offset(address);
        let window = |size: u64| fits(offset, len, size).then_some(offset as usize);
        let place = match actual {
            Space::Shared => window(self.shared_size).map(Place::Shared),
            Space::Local => window(local_size).map(Place::Local),
            Space::Param => window(self.params.len() as u64).map(Place::Param),
            _ => self.arena.resolve(address, len).map(Place::Global),
        };
        let place = place.ok_or_else(|| match self.arena.resolve(address, len) {
            Some(_) => FaultKind::WrongSpace { access, address },
            None => FaultKind::IllegalAddress { access, address },
        })?;
        let named =
            space == Space::Generic || space == actual || (space, actual) == (Space::Const, Space::Global);
        let possible = match actual {
            Space::Param => access == AccessKind::Read,
            Space::Local => access != AccessKind::Atomic,
            _ => true,
        };
        if !(named && possible) {
            Err(FaultKind::WrongSpace { access, address })
        } else if address & u64::from(align - 1) != 0 {
            Err(FaultKind::Misaligned { access, address, align })
        } else {
            Ok(place)
        }
    }
}

impl ThreadMemory<'_> {
    /// The C string at `address`, cut at `limit` bytes.
    pub fn string(&self, address: u64, limit: Option<usize>) -> Result<Vec<u8>, FaultKind> {
        let limit = limit.map_or(LONGEST_STRING, |limit| LONGEST_STRING.min(limit as u64));
        let bytes = (0..limit).map(|index| self.byte(address.wrapping_add(index)));
        bytes.take_while(|byte| *byte != Ok(0)).collect()
    }

    pub fn bytes(&self, address: u64, len: u64) -> Result<Vec<u8>, FaultKind> {
        (0..len).map(|index| self.byte(address.wrapping_add(index))).collect()
    }

    /// The fault of an `assertfail` whose operand is `text`.
    pub fn failed_assertion(&self, text: u64) -> FaultKind {
        match self.string(text, None) {
            Ok(text) => FaultKind::Assert(String::from_utf8_lossy(&text).into()),
            Err(fault) => fault,
        }
    }

    pub fn byte(&self, address: u64) -> Result<u8, FaultKind> {
        Ok(match self.launch.locate(AccessKind::Read, Space::Generic, address, (1, 1), self.local_size)? {
            Place::Global(_) => self.launch.arena.read_byte(address).expect("`locate` found it in the arena"),
            Place::Shared(offset) => self.shared[offset],
            Place::Local(offset) => (self.local)(offset),
            Place::Param(offset) => self.launch.params[offset],
        })
    }
}
