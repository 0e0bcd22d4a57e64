//! The sanitizer: finds the bugs that a real GPU hides.
//!
//! It is an [`Observer`](crate::Observer) of the interpreter, and asks three questions of each access:
//!
//! | Question | Module | It keeps |
//! | --- | --- | --- |
//! | Is it inside the object that its pointer came from? | `bounds` | The `objects`, and each pointer's anchor |
//! | Has anything given these bits a value? | `undefined` | A bit for each bit of memory and of registers |
//! | Is it ordered with the earlier accesses to these bytes? | `races` | Who last wrote and read them, and when |
//!
//! `watcher` hands out the interpreter's events, helped by the `notes` that were made on the code beforehand.
//! `deadlock` looks for `waits` that cannot end, and `budget` picks the blocks to watch when there are too many.
//! `findings` counts each mistake once; `wording` and `naming` explain it. `escort` ties each to a step of a
//! [`walk`](crate::walk).
//!
//! Invariant: where the checker cannot tell, it says nothing. A false report costs more than a missed one.

mod bounds;
mod budget;
mod deadlock;
mod escort;
mod findings;
mod naming;
mod notes;
mod objects;
mod races;
mod undefined;
mod waits;
mod watcher;
mod wording;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;

use self::budget::Budget;
use self::findings::Findings;
pub(crate) use self::notes::Notes;
use self::objects::Objects;
use self::races::History;
pub use self::races::{Stamp, Timeline};
use self::undefined::Origins;
pub(crate) use self::wording::thread as name_thread;
use crate::memory::Change;
use crate::{AccessKind, Memory};

#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Check every block, however long that takes.
    pub exact: bool,
    /// Called now and then during a launch, with the kernel's name, the blocks that are done, and all its blocks.
    pub on_progress: Option<fn(&str, u64, u64)>,
}

/// What is remembered from one launch to the next. See [`Device::start_checking`](crate::Device::start_checking).
#[derive(Default)]
pub struct Checker {
    options: CheckOptions,
    objects: Objects,
    origins: Origins,
    history: History,
    budget: Budget,
    findings: Findings,
}

impl Checker {
    pub(crate) fn new(options: CheckOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// Says when the next launch or transfer happens, and which line issued it. If this is never called, each
    /// comes after all the earlier ones.
    pub fn begin_operation(&mut self, stamp: Stamp, span: Span) {
        self.history.begin_operation(stamp, span);
    }

    /// The host has copied `len` bytes to `to`, or filled them if there is no `from`. Either may be its own memory.
    pub fn note_transfer(&mut self, to: u64, from: Option<u64>, len: u64) {
        if let Some(from) = from {
            self.objects.copy_definedness(to, from, len);
            self.check_transfer(AccessKind::Read, from, len);
        }
        self.check_transfer(AccessKind::Write, to, len);
    }

    /// A warning for each line whose allocations have not all been freed.
    pub fn leaks(&self) -> Vec<Diagnostic> {
        wording::leaks(self.objects.leaked())
    }

    /// Learns what the host has done to memory since the last call.
    pub(crate) fn catch_up(&mut self, memory: &mut Memory) {
        for change in memory.take_changes() {
            match change {
                Change::Allocated(allocation) => self.objects.add_allocation(&allocation),
                Change::Described(allocation) => self.objects.describe(&allocation),
                Change::Written { address, len } => self.objects.define(address, len),
                Change::Freed { address, size, span } => self.objects.free(address, size, span),
            }
        }
    }

    pub(crate) fn take_findings(&mut self) -> Vec<Diagnostic> {
        self.findings.take()
    }
}
