//! Global memory: one arena that never moves, and the allocations in it.
//!
//! A kernel's access is checked against the arena as a whole, which takes one comparison. So, as on
//! hardware, a small overrun lands in [`slack`] and a wild one fails the launch. The host's copies are
//! checked against the allocation, to the byte.
//!
//! `address` says what a pointer means, `ranges` which bytes are free, and `raw` touches them. The `heap` serves
//! kernels' `malloc`, and the `journal` tells a checker what the host has done.

pub(crate) mod address;
mod heap;
mod journal;
mod ranges;
#[allow(unsafe_code)]
mod raw;
mod slack;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::Scalar;
use minicuda_compiler::source::Span;

use self::address::{Arena, DEVICE_BIT, fits};
pub(crate) use self::heap::Heap;
pub(crate) use self::journal::Change;
use self::journal::Journal;
use self::ranges::FreeRanges;
use self::raw::slice_mut;
use crate::os::{self, Mapping, Protection};

const ALIGNMENT: u64 = 512;
/// Legal bytes before the first allocation and after the last.
const MARGIN: u64 = 64 << 10;
/// Mapped bytes after the arena's limit, for vector code that reads too far.
const OVER_READ: u64 = 64 << 10;
const SMALLEST_ARENA: u64 = 16 << 20;

pub struct Memory {
    arena: Mapping,
    /// Keeps the addresses with [`DEVICE_BIT`] inaccessible.
    alias: Mapping,
    /// The end of the highest footprint there has ever been, as an offset.
    high_water: u64,
    capacity: u64,
    used: u64,
    free: FreeRanges,
    /// By the offset of the footprint.
    allocations: BTreeMap<u64, Allocation>,
    /// One warning is enough: a loop that overruns one buffer tends to overrun thousands.
    overrun_seen: bool,
    overrun: Option<Diagnostic>,
    journal: Option<Journal>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Allocation {
    pub address: u64,
    pub size: u64,
    pub kind: AllocationKind,
    /// The variable that it is, or else the kernel parameter that it was first passed as.
    pub name: Option<String>,
    /// Where that name is declared.
    pub span: Span,
    /// The line that allocated it, if the host has said.
    pub origin: Span,
    filled_by_host: bool,
    slack_pattern: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllocationKind {
    /// From `cudaMalloc`: the host cannot dereference its address.
    Device,
    Managed,
    Pinned,
    /// One of a program's globals, which cannot be freed.
    Variable {
        managed: bool,
    },
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MemoryError {
    #[error("cannot allocate {requested} bytes: only {available} are free")]
    OutOfMemory { requested: u64, available: u64 },
    #[error("{0:#x} does not point into any allocation")]
    NotAllocated(u64),
    #[error("{0:#x} points to memory that has been freed")]
    Freed(u64),
    #[error("the pointer is {offset} bytes into {allocation}, not at its start")]
    NotTheStart { offset: u64, allocation: Box<Allocation> },
    #[error("{0} is a variable, and cannot be freed")]
    Variable(Box<Allocation>),
    #[error("{len} bytes at offset {offset} do not fit in {allocation}")]
    TooLong { offset: u64, len: u64, allocation: Box<Allocation> },
}

impl Memory {
    /// Reserves addresses for a device with `size` bytes, or for as many as the host can give.
    pub(crate) fn new(size: u64) -> Option<Self> {
        let capacity = size.min(os::host_memory());
        // The surplus is for slack and fragmentation.
        let wanted = (capacity.min(DEVICE_BIT) * 2).next_power_of_two().clamp(SMALLEST_ARENA, DEVICE_BIT);
        let sizes = std::iter::successors(Some(wanted), |size| Some(size / 2));
        let (arena, alias) = sizes.take_while(|&size| size >= SMALLEST_ARENA).find_map(reserve)?;
        let end = arena.len() as u64 - MARGIN - OVER_READ;
        let mut free = FreeRanges::default();
        free.give(MARGIN..end);
        Some(Self {
            arena,
            alias,
            high_water: MARGIN,
            capacity: capacity.min(end - MARGIN),
            used: 0,
            free,
            allocations: BTreeMap::new(),
            overrun_seen: false,
            overrun: None,
            journal: None,
        })
    }

    /// Gives the address of `size` new bytes, aligned to 512.
    pub fn allocate(&mut self, size: u64, kind: AllocationKind) -> Result<u64, MemoryError> {
        let available = self.available();
        let start = (size <= available).then(|| self.take_range(slack::footprint(size))).flatten();
        let start = start.ok_or(MemoryError::OutOfMemory { requested: size, available })?;
        let device_only =
            matches!(kind, AllocationKind::Device | AllocationKind::Variable { managed: false });
        let base = if device_only { self.alias.start() } else { self.arena.start() };
        let address = base as u64 + start + slack::BEFORE;
        let allocation = Allocation {
            address,
            size,
            kind,
            name: None,
            span: Span::NOWHERE,
            origin: Span::NOWHERE,
            filled_by_host: false,
            slack_pattern: 0,
        };
        slack::reset(&allocation, slice_mut(&mut self.arena, start, slack::footprint(size)));
        self.high_water = self.high_water.max(start + slack::footprint(size));
        self.used += size;
        self.record(|_| Change::Allocated(allocation.clone()));
        self.allocations.insert(start, allocation);
        Ok(address)
    }

    fn take_range(&mut self, len: u64) -> Option<u64> {
        loop {
            let start = self.free.take(len);
            if start.is_some() || !self.journal.as_mut()?.release_oldest(&mut self.free) {
                return start;
            }
        }
    }

    pub fn free(&mut self, address: u64) -> Result<(), MemoryError> {
        let (start, allocation) = self.locate(address, 0)?;
        if let AllocationKind::Variable { .. } = allocation.kind {
            return Err(MemoryError::Variable(allocation.clone().into()));
        }
        let offset = self.bounds().offset(address) - start - slack::BEFORE;
        if offset != 0 {
            return Err(MemoryError::NotTheStart { offset, allocation: allocation.clone().into() });
        }
        self.release(address);
        Ok(())
    }

    /// Frees the allocation that `address` points into, whatever its kind.
    pub(crate) fn release(&mut self, address: u64) {
        let Ok((start, allocation)) = self.locate(address, 0) else { return };
        let (address, size, footprint) =
            (allocation.address, allocation.size, slack::footprint(allocation.size));
        self.check_slack(start);
        self.allocations.remove(&start);
        self.used -= size;
        self.arena.clear(start as usize, footprint as usize);
        self.record(|journal| Change::Freed { address, size, span: journal.calling_line });
        match &mut self.journal {
            Some(journal) => journal.quarantine(start..start + footprint, &mut self.free),
            None => self.free.give(start..start + footprint),
        }
    }

    /// `len` bytes of one allocation, for the host to read.
    pub fn bytes(&mut self, address: u64, len: u64) -> Result<&[u8], MemoryError> {
        let offset = self.open(address, len, false)?;
        Ok(slice_mut(&mut self.arena, offset, len))
    }

    /// `len` bytes of one allocation, for the host to write.
    pub fn bytes_mut(&mut self, address: u64, len: u64) -> Result<&mut [u8], MemoryError> {
        let offset = self.open(address, len, true)?;
        Ok(slice_mut(&mut self.arena, offset, len))
    }

    /// Copies from device to device. The ranges may overlap.
    pub fn copy(&mut self, to: u64, from: u64, len: u64) -> Result<(), MemoryError> {
        let (from, to) = (self.open(from, len, false)? as usize, self.open(to, len, true)? as usize);
        slice_mut(&mut self.arena, 0, self.high_water).copy_within(from..from + len as usize, to);
        Ok(())
    }

    /// The allocation that `address` points into, or just past.
    pub fn allocation(&self, address: u64) -> Option<&Allocation> {
        self.locate(address, 0).ok().map(|(_, allocation)| allocation)
    }

    /// In address order.
    pub fn allocations(&self) -> impl Iterator<Item = &Allocation> {
        self.allocations.values()
    }

    /// Names the allocation that `address` points into, for messages about it.
    pub fn set_name(&mut self, address: u64, name: &str, span: Span) {
        self.describe(address, |allocation| (allocation.name, allocation.span) = (Some(name.into()), span));
    }

    /// Says which line of host code made an allocation, and what it calls it.
    pub fn set_origin(&mut self, address: u64, origin: Span, name: Option<&str>) {
        self.describe(address, |allocation| allocation.origin = origin);
        if let Some(name) = name {
            self.set_name(address, name, origin);
        }
    }

    /// Says that the zeros which a new allocation starts with are meant, so that a checker lets them be read.
    pub fn mark_initialized(&mut self, address: u64, len: u64) {
        self.record(|_| Change::Written { address, len });
    }

    /// Says which line of host code is behind the frees that follow.
    pub fn set_calling_line(&mut self, span: Span) {
        if let Some(journal) = &mut self.journal {
            journal.calling_line = span;
        }
    }

    /// From now on, and as if from the start. What is allocated already counts as written.
    pub(crate) fn keep_journal(&mut self) {
        let changes = self.allocations().flat_map(|allocation| {
            let written = Change::Written { address: allocation.address, len: allocation.size };
            [Change::Allocated(allocation.clone()), Change::Described(allocation.clone()), written]
        });
        let mut journal = Journal::default();
        journal.changes.extend(changes);
        self.journal = Some(journal);
    }

    pub(crate) fn take_changes(&mut self) -> Vec<Change> {
        self.journal.as_mut().map(|journal| std::mem::take(&mut journal.changes)).unwrap_or_default()
    }

    /// The checker has reported an overrun, and better than the slack could.
    pub(crate) fn ignore_overruns(&mut self) {
        self.overrun_seen = true;
    }

    /// How many more bytes can be allocated, on the device and on the host.
    pub fn available(&self) -> u64 {
        self.capacity - self.used
    }

    /// The addresses of device pointers, on which the host faults. They never change, so a signal handler
    /// may keep a copy.
    pub fn device_addresses(&self) -> Range<u64> {
        self.alias.start() as u64..(self.alias.start() + self.alias.len()) as u64
    }

    /// The addresses of managed and pinned memory, which the host may use. They never change either.
    pub fn host_addresses(&self) -> Range<u64> {
        self.arena.start() as u64..(self.arena.start() + self.arena.len()) as u64
    }

    /// Is this a device, managed or pinned address, whether or not it is allocated now?
    pub fn contains(&self, address: u64) -> bool {
        self.bounds().offset(address) < self.arena.len() as u64
    }

    /// Looks for overruns around every allocation, as a program ends. A find joins the device's diagnostics.
    pub fn check_all_slack(&mut self) {
        let starts: Vec<u64> = self.allocations.keys().copied().collect();
        starts.into_iter().for_each(|start| self.check_slack(start));
    }

    pub(crate) fn bounds(&self) -> Arena {
        Arena { start: self.arena.start() as u64, limit: self.high_water + MARGIN }
    }

    pub(crate) fn take_overrun(&mut self) -> Option<Diagnostic> {
        self.overrun.take()
    }

    /// Learns a buffer's name, and whether it holds floats, from the first kernel that it is passed to.
    /// If it is not known to be an output or not, one that the host never filled is taken for an output.
    pub(crate) fn note_argument(
        &mut self,
        address: u64,
        name: &str,
        span: Span,
        element: Scalar,
        is_output: Option<bool>,
    ) {
        let Ok((start, Allocation { name: None, .. })) = self.locate(address, 0) else { return };
        self.set_name(address, name, span);
        if let Some(pattern) = slack::negative_zeros(element)
            && is_output.unwrap_or(!self.allocations[&start].filled_by_host)
        {
            self.check_slack(start);
            let allocation = self.allocations.get_mut(&start).expect("it was just located");
            allocation.slack_pattern = pattern;
            slack::reset(allocation, slice_mut(&mut self.arena, start, slack::footprint(allocation.size)));
        }
    }

    /// The allocation closest to an address outside all of them, and the address's offset from its start.
    pub(crate) fn nearest(&self, address: u64) -> Option<(&Allocation, i64)> {
        let from_start = |allocation: &Allocation| {
            // A stray pointer may have crossed DEVICE_BIT, so measure from the address as it was handed out.
            address.wrapping_sub(allocation.address) as i64
        };
        let offsets = self.allocations().map(|allocation| (allocation, from_start(allocation)));
        offsets.min_by_key(|&(allocation, offset)| {
            if offset < 0 {
                offset.unsigned_abs()
            } else {
                offset.unsigned_abs().saturating_sub(allocation.size)
            }
        })
    }

    /// Checks a range that the host is about to copy, and gives its offset.
    fn open(&mut self, address: u64, len: u64, for_writing: bool) -> Result<u64, MemoryError> {
        let (start, _) = self.locate(address, len)?;
        self.check_slack(start);
        if for_writing {
            self.record(|_| Change::Written { address, len });
        }
        self.allocations.entry(start).and_modify(|allocation| allocation.filled_by_host |= for_writing);
        Ok(self.bounds().offset(address))
    }

    /// The allocation that holds `len` bytes at `address`, with its key.
    fn locate(&self, address: u64, len: u64) -> Result<(u64, &Allocation), MemoryError> {
        let in_arena = self.bounds().offset(address);
        if let Some((&start, allocation)) = self.allocations.range(..=in_arena).next_back() {
            let offset = in_arena.wrapping_sub(start + slack::BEFORE);
            if fits(offset, len, allocation.size) {
                return Ok((start, allocation));
            } else if offset <= allocation.size {
                return Err(MemoryError::TooLong { offset, len, allocation: allocation.clone().into() });
            }
        }
        let was_allocated = in_arena < self.high_water
            && (self.free.contains(in_arena)
                || self.journal.as_ref().is_some_and(|it| it.is_quarantined(in_arena)));
        Err(if was_allocated { MemoryError::Freed(address) } else { MemoryError::NotAllocated(address) })
    }

    fn describe(&mut self, address: u64, change: impl FnOnce(&mut Allocation)) {
        let Ok((start, _)) = self.locate(address, 0) else { return };
        self.allocations.entry(start).and_modify(change);
        if let Some(journal) = &mut self.journal {
            journal.changes.push(Change::Described(self.allocations[&start].clone()));
        }
    }

    fn record(&mut self, change: impl FnOnce(&Journal) -> Change) {
        if let Some(journal) = &mut self.journal {
            journal.changes.push(change(journal));
        }
    }

    fn check_slack(&mut self, start: u64) {
        if !self.overrun_seen {
            let allocation = &self.allocations[&start];
            let footprint = slice_mut(&mut self.arena, start, slack::footprint(allocation.size));
            self.overrun = slack::check(allocation, footprint);
            self.overrun_seen = self.overrun.is_some();
        }
    }
}

impl fmt::Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "`{name}` ({} bytes)", self.size),
            None => write!(f, "an allocation of {} bytes", self.size),
        }
    }
}

/// Maps an arena and its alias, [`DEVICE_BIT`] apart, wherever both places are vacant.
fn reserve(size: u64) -> Option<(Mapping, Mapping)> {
    // Start in the empty middle of a 47-bit address space. Smaller address spaces have only the low places.
    for place in (64..320).chain(1..64) {
        let start = place * 2 * DEVICE_BIT;
        let map = |start: u64, protection| Mapping::at(start as usize, size as usize, protection).ok();
        if let Some(arena) = map(start, Protection::ReadWrite)?
            && let Some(alias) = map(start | DEVICE_BIT, Protection::None)?
        {
            return Some((arena, alias));
        }
    }
    None
}
