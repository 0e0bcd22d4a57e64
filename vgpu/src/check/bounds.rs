//! Bounds: an access is judged by the object that its pointer came from, wherever it lands.
//!
//! ```text
//! __shared__ float a[64], b[64];      a[t] with t = 70 is inside b, and is still wrong
//! ```
//!
//! Each pointer has an *anchor*: the address that it had before anything was added to it. Mostly the code shows
//! which value that is (its [`Root`]). Through phis and calls, anchors are passed along beside the pointers. A
//! pointer that has been in memory is its own anchor.

use minicuda_compiler::ir::{FuncId, GlobalId, GlobalKind, Operand, SlotId, Space, Value};
use rustc_hash::FxHashMap;

use super::notes::Root;
use super::watcher::Watcher;
use crate::interp::{Lanes, MAX_LANES};
use crate::launch::Launch;
use crate::memory::address::{
    DEVICE_BIT, LOCAL_BASE, PARAM_BASE, SHARED_BASE, fits, space_of, window_offset,
};
use crate::{LaneMask, MemoryAccess, Step};

/// Set in an anchor that is known to be a variable's start, rather than the end of the one before it.
const EXACT: u64 = 1 << 63;

/// The anchors of one warp's [`Root::Passed`] values, by the depth of their call.
pub type Anchors = FxHashMap<(u32, Value), Box<Lanes>>;

/// An object of any space.
#[derive(Clone, Copy, PartialEq)]
pub struct Extent {
    pub home: Home,
    pub start: u64,
    pub size: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Global,
    Shared(GlobalId),
    Local(FuncId, SlotId),
    Arguments,
}

/// The part of an access that lies inside one object.
pub struct Landing<'a> {
    pub extent: Extent,
    pub lanes: LaneMask,
    /// By lane: into the object if it is in global memory, and otherwise into its window.
    pub offsets: &'a Lanes,
}

impl Landing<'_> {
    #[inline]
    pub fn offsets_in_use(&self) -> impl Iterator<Item = u64> {
        self.lanes.iter().map(|lane| self.offsets[lane])
    }

    /// Are the lanes neighbours, each `len` bytes on from the last?
    #[inline]
    pub fn is_consecutive(&self, len: u64) -> bool {
        let (first, count) = (self.lanes.lowest(), self.lanes.count());
        self.lanes.0 >> first == LaneMask::below(count).0
            && self.offsets[first..][..count as usize].windows(2).all(|pair| pair[1] == pair[0] + len)
    }
}

impl Extent {
    /// Negative numbers wrap round, and so are too large for any object.
    #[inline]
    pub fn offset_of(self, address: u64) -> u64 {
        match self.home {
            Home::Global => (address & !DEVICE_BIT).wrapping_sub(self.start),
            _ => address.wrapping_sub(self.start) as i32 as u64,
        }
    }

    /// Is an anchor this object's whatever is added to it? Otherwise it may be the end of the one before.
    fn owns(self, anchor: u64) -> bool {
        // A global object has slack around it, so its start is no other's end.
        let first = u64::from(self.home != Home::Global);
        anchor & EXACT != 0 || (first..self.size).contains(&self.offset_of(anchor))
    }

    /// Fills in a [`Landing`]'s offsets, and gives those of `lanes` that do not fit.
    #[inline]
    fn place(self, access: &MemoryAccess, lanes: LaneMask, offsets: &mut Lanes) -> LaneMask {
        let base = if self.home == Home::Global { 0 } else { window_offset(self.start) };
        // Going through every lane needs no branches, and usually they all fit.
        let mut highest = 0;
        for (offset, &address) in offsets.iter_mut().zip(access.addresses) {
            *offset = self.offset_of(address).wrapping_add(base);
            highest = self.offset_of(address).max(highest);
        }
        match fits(highest, access.size, self.size) {
            true => LaneMask::NONE,
            false => {
                lanes.filter(|lane| !fits(self.offset_of(access.addresses[lane]), access.size, self.size))
            }
        }
    }
}

#[inline]
fn lanes_with(anchors: &[u64], anchor: u64, lanes: LaneMask) -> LaneMask {
    let are_all_alike = anchors.iter().fold(0, |differences, &other| differences | (other ^ anchor)) == 0;
    if are_all_alike { lanes } else { lanes.filter(|lane| anchors[lane] == anchor) }
}

/// The shared variables of a launch.
pub fn shared_extents(launch: &Launch) -> Vec<Extent> {
    let placed =
        launch.module.globals.iter().filter(|&(id, global)| {
            global.space == Space::Shared && launch.kernel.addresses[id] != SHARED_BASE
        });
    let extents = placed.map(|(id, global)| Extent {
        home: Home::Shared(id),
        start: launch.kernel.addresses[id],
        size: if global.kind == GlobalKind::Dynamic { launch.config.shared_bytes } else { global.size },
    });
    extents.collect()
}

impl Watcher<'_> {
    /// Reports the lanes of an access that stray, and hands the others to `visit`, object by object.
    pub fn land(&mut self, step: &Step, access: &MemoryAccess, mut visit: impl FnMut(&mut Self, &Landing)) {
        let anchors = self.anchors_of(step, access.pointer);
        let (mut rest, mut offsets) = (access.lanes, [0; MAX_LANES]);
        while !rest.is_empty() {
            let first = rest.lowest();
            let (anchor, address) = (anchors[first], access.addresses[first]);
            let Some(extent) = self.extent_for(step, anchor, address, access.size) else {
                rest -= LaneMask(1 << first);
                self.report_stray(step, access, first);
                continue;
            };
            let lanes = match extent.owns(anchor) {
                true => lanes_with(&anchors[..access.addresses.len()], anchor, rest),
                false => LaneMask(1 << first),
            };
            rest -= lanes;
            let outside = extent.place(access, lanes, &mut offsets);
            if extent.home == Home::Global
                && self.checker.objects.starting_at(extent.start).freed_at.is_some()
            {
                self.report_use_after_free(step, access, extent, lanes);
                continue;
            } else if !outside.is_empty() {
                self.report_outside(step, access, extent, outside);
            }
            if outside != lanes {
                visit(self, &Landing { extent, lanes: lanes - outside, offsets: &offsets });
            }
        }
    }

    /// The object that an access has to stay in.
    fn extent_for(&self, step: &Step, anchor: u64, address: u64, size: u64) -> Option<Extent> {
        let holds_access = |extent: &Extent| fits(extent.offset_of(address), size, extent.size);
        let own = self.extent_at(step, anchor & !EXACT);
        // The end of one object is the start of the next, and a pointer between objects could be meant for either.
        let is_doubtful =
            own.is_none_or(|own| anchor & EXACT == 0 && own.offset_of(anchor) == 0 && !holds_access(&own));
        let touches = |other: &Extent| own.is_none_or(|own| other.start + other.size == own.start);
        match is_doubtful {
            true => self.extent_at(step, address).filter(touches).or(own),
            false => own,
        }
    }

    /// The object that `address` points into, or else just past.
    fn extent_at(&self, step: &Step, address: u64) -> Option<Extent> {
        match space_of(address) {
            Space::Shared => best_fit(self.shared_extents.iter().copied(), address),
            Space::Local => best_fit(local_extents(step), address),
            Space::Param => Some(Extent {
                home: Home::Arguments,
                start: PARAM_BASE,
                size: self.launch.params.len() as u64,
            }),
            _ => {
                let object = self.checker.objects.at(address)?;
                Some(Extent { home: Home::Global, start: object.start, size: object.size })
            }
        }
    }

    pub fn anchors_of(&self, step: &Step, pointer: Operand) -> Lanes {
        match self.notes.root(step.position().0, pointer) {
            Root::Variable(variable) => step.read_lanes(variable).map(|address| address | EXACT),
            Root::Address(root) => step.read_lanes(root),
            Root::Passed(value) => match self.warp(step).anchors.get(&(step.depth(), value)) {
                Some(anchors) => **anchors,
                None => step.read_lanes(pointer),
            },
        }
    }

    pub fn set_anchors(&mut self, step: &Step, target: (u32, Value), lanes: LaneMask, anchors: &Lanes) {
        let kept = self.warp_mut(step).anchors.entry(target).or_insert_with(|| Box::new([0; MAX_LANES]));
        lanes.iter().for_each(|lane| kept[lane] = anchors[lane]);
    }
}

/// The variables of every call in progress.
fn local_extents(step: &Step) -> impl Iterator<Item = Extent> {
    step.slots().map(|(function, slot, offset, size)| Extent {
        home: Home::Local(function, slot),
        start: LOCAL_BASE + offset,
        size,
    })
}

fn best_fit(extents: impl Iterator<Item = Extent>, address: u64) -> Option<Extent> {
    let mut just_before = None;
    for extent in extents {
        let offset = extent.offset_of(address);
        if offset < extent.size || (offset, extent.size) == (0, 0) {
            return Some(extent);
        } else if offset == extent.size {
            just_before = Some(extent);
        }
    }
    just_before
}
