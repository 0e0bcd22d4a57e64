//! Undefinedness: which bits has nothing given a value, and does any of them matter?
//!
//! Reading such bits is no fault. A struct's padding is copied with it, and a reduction shuffles from lanes whose
//! values it throws away. So a read only *taints* its result, and the taint follows the value through `registers` and
//! `memory`. It is reported when it reaches a branch, an address, an atomic, `printf`, or the store of a computed
//! value in global memory. The report is at the taint's [`Origin`]: the line that first read it.

mod definedness;
mod memory;
mod registers;
mod rules;

use indexmap::IndexMap;
use minicuda_compiler::source::Span;
use rustc_hash::FxBuildHasher;

pub use self::definedness::Definedness;
pub use self::memory::Carried;
pub use self::registers::Taints;

/// What is wrong with one lane's value. It is defined if it has no `bits`.
#[derive(Clone, Copy, Default)]
pub struct Taint {
    pub bits: u64,
    pub origin: OriginId,
    pub handling: Handling,
}

/// What has been done to undefined bits, from the least to the most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handling {
    #[default]
    Copied,
    /// Cut or shifted, as when a bit-field's neighbours are kept.
    Masked,
    Computed,
}

pub type OriginId = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub cause: Cause,
    /// [`Span::NOWHERE`] for a variable that has so far only been carried from block to block.
    pub read_at: Span,
    pub declared_at: Span,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cause {
    /// A variable that lives in a register.
    Variable,
    LocalMemory,
    SharedMemory,
    GlobalMemory,
    /// A shuffle from a lane that took no part.
    AbsentLane,
}

/// Each with the name of what was read, if it has one.
#[derive(Default)]
pub struct Origins(IndexMap<Origin, Option<String>, FxBuildHasher>);

impl Origins {
    fn intern(&mut self, origin: Origin, name: impl FnOnce() -> Option<String>) -> OriginId {
        let entry = self.0.entry(origin);
        let id = entry.index();
        entry.or_insert_with(name);
        id as OriginId
    }

    pub fn get(&self, id: OriginId) -> (Origin, Option<&str>) {
        let (origin, name) = self.0.get_index(id as usize).expect("origins are never removed");
        (*origin, name.as_deref())
    }

    /// The same origin, read at `span` unless it has been read before.
    fn read(&mut self, id: OriginId, span: Span) -> OriginId {
        let (origin, name) = self.get(id);
        if origin.read_at != Span::NOWHERE {
            return id;
        }
        let name = name.map(String::from);
        self.intern(Origin { read_at: span, ..origin }, || name)
    }
}

impl Taint {
    fn is_defined(self) -> bool {
        self.bits == 0
    }
}
