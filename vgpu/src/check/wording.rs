//! The reports, in the student's own names: who did what to which element, and then the usual cure.

use indexmap::IndexMap;
use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{GlobalKind, Space};
use minicuda_compiler::source::Span;

use super::bounds::{Extent, Home};
use super::findings::Mistake;

use super::objects::Object;
use super::races::{Actor, Class, History, Mark};
use super::undefined::{Cause, OriginId};
use super::watcher::Watcher;
use crate::launch::Launch;
use crate::memory::address::space_of;
use crate::{AllocationKind, Dim3, LaneMask, LaunchConfig, MemoryAccess, Step};

/// What an undefined value must not reach.
#[derive(Clone, Copy)]
pub enum Use {
    Branch,
    Address,
    Atomic,
    Print,
    Store,
    Lanes,
}

impl Watcher<'_> {
    pub fn report_outside(&mut self, step: &Step, access: &MemoryAccess, extent: Extent, lanes: LaneMask) {
        let span = self.span(step);
        self.report(step, Mistake::new("out-of-bounds", span), lanes, |this, who| {
            let (name, _) = this.identify(extent);
            let element = this.element(step, access, extent, lanes.lowest());
            let (object, size) =
                (quoted(name.as_deref(), "its allocation"), this.capacity(step, access, extent.size));
            let message = format!("{who} {} {element}, but {object} has {size}", access.kind.verb());
            let is_before = (extent.offset_of(access.addresses[lanes.lowest()]) as i64) < 0;
            let help = match extent.home {
                _ if is_before => {
                    "look for an index that can be negative, such as `i - 1` in the first thread"
                }
                Home::Shared(id) if this.launch.module.globals[id].kind == GlobalKind::Dynamic => {
                    "its size is the third value in `<<<grid, block, size>>>`, which counts bytes"
                }
                Home::Global if this.is_allocated(extent) => {
                    "guard the access, as in `if (i < n)`, and check that the size allocated is in bytes"
                }
                _ => "make the array as large as the indices that reach it, or guard the access",
            };
            this.with_origin(Diagnostic::error("out-of-bounds", span, message), extent).with_help(help)
        });
    }

    /// For an access whose pointer belongs to no object.
    pub fn report_stray(&mut self, step: &Step, access: &MemoryAccess, lane: usize) {
        let address = access.addresses[lane];
        if space_of(address) != Space::Global {
            let (span, space) = (self.span(step), space_of(address));
            self.report(step, Mistake::new("out-of-bounds", span), LaneMask(1 << lane), |_, who| {
                let message =
                    format!("{who} {} {space} memory outside all of its variables", access.kind.verb());
                let help =
                    "check the pointer's offset, and that no function returns a pointer to its own variable";
                Diagnostic::error("out-of-bounds", span, message).with_help(help)
            });
        // Outside the arena the access faults, and the fault says what kind of pointer it is.
        } else if let (Some(_), Some(object)) =
            (self.launch.arena.resolve(address, 1), self.checker.objects.nearest(address))
        {
            let extent = Extent { home: Home::Global, start: object.start, size: object.size };
            self.report_outside(step, access, extent, LaneMask(1 << lane));
        }
    }

    pub fn report_use_after_free(
        &mut self,
        step: &Step,
        access: &MemoryAccess,
        extent: Extent,
        lanes: LaneMask,
    ) {
        let span = self.span(step);
        self.report(step, Mistake::new("use-after-free", span), lanes, |this, who| {
            let element = this.element(step, access, extent, lanes.lowest());
            let message = format!("{who} {} {element}, which has been freed", access.kind.verb());
            let error = this.with_origin(Diagnostic::error("use-after-free", span, message), extent);
            let freed_at = this.checker.objects.at(extent.start).and_then(|object| object.freed_at);
            related(error, freed_at.unwrap_or(Span::NOWHERE), "freed here").with_help(
                "free memory only after its last use; a destructor frees it when its owner goes out of scope",
            )
        });
    }

    pub fn report_undefined(&mut self, step: &Step, lane: usize, origin: OriginId, how: Use) {
        let (used_at, (found, _)) = (self.span(step), self.checker.origins.get(origin));
        let code = if found.cause == Cause::AbsentLane { "warp-sync" } else { "uninitialized" };
        self.report(step, Mistake::new(code, found.read_at), LaneMask(1 << lane), |this, who| {
            let name = this.checker.origins.get(origin).1;
            let (what, help) = explain(found.cause, name);
            let fate = match how {
                Use::Branch => "decides a branch",
                Use::Address => "goes into an address",
                Use::Atomic => "goes into an atomic operation",
                Use::Print => "is printed",
                Use::Store => "goes into what it stores",
                Use::Lanes => "picks lanes of the warp",
            };
            let error = Diagnostic::error(code, found.read_at, format!("{who} uses {what}, and that {fate}"));
            let is_elsewhere = (used_at.file, used_at.line) != (found.read_at.file, found.read_at.line);
            let error = related(
                error,
                if is_elsewhere { used_at } else { Span::NOWHERE },
                &format!("it {fate} here"),
            );
            let made = if found.cause == Cause::GlobalMemory { "allocated here" } else { "declared here" };
            related(error, found.declared_at, made).with_help(help)
        });
    }

    pub fn report_race(
        &mut self,
        step: &Step,
        access: &MemoryAccess,
        extent: Extent,
        lane: usize,
        class: Class,
        earlier: Mark,
    ) {
        let (span, other_span) = (self.span(step), self.checker.history.span_of(earlier.site()));
        self.report(step, Mistake::between("race", span, other_span), LaneMask(1 << lane), |this, who| {
            let (history, element) = (&this.checker.history, this.element(step, access, extent, lane));
            let (run, grid) = history.at(earlier.time());
            let contend = class.writes() && earlier.class().writes()
                || (span.line, extent.home) == (other_span.line, Home::Global);
            // What races with an atomic is the plain access that clears or collects it, and that needs ordering.
            let has_atomic = class == Class::Atomic || earlier.class() == Class::Atomic;
            let help = if grid.start != history.grid().start {
                ORDER_OPERATIONS
            } else if contend && !has_atomic {
                "give each thread an element of its own, or update a common one with an atomic such as `atomicAdd`"
            } else if run.block_begin != this.block.order.begin {
                "`__syncthreads()` orders one block only: write to a second buffer, or split the kernel in two"
            } else if earlier.thread() / this.launch.profile.warp_size == step.warp() {
                "put `__syncthreads()` between them, or `__syncwarp()` if only one warp is involved"
            } else {
                "put `__syncthreads()` between them"
            };
            let error = race(history, span, format!("{who} {} {element}", verb(class)), earlier);
            error.with_help(help)
        });
    }

    pub fn report_uncleared_flag(
        &mut self,
        step: &Step,
        access: &MemoryAccess,
        extent: Extent,
        lanes: LaneMask,
    ) {
        let span = self.span(step);
        self.report(step, Mistake::new("uninitialized", span), lanes, |this, who| {
            let element = this.element(step, access, extent, lanes.lowest());
            let message = format!("{who} may read {element} before the thread that first writes it");
            this.with_origin(Diagnostic::error("uninitialized", span, message), extent)
                .with_help("clear a flag or a counter before any thread can look at it")
        });
    }

    pub fn report_division_by_zero(&mut self, step: &Step, lanes: LaneMask) {
        let span = self.span(step);
        self.report(step, Mistake::new("divide-by-zero", span), lanes, |_, who| {
            Diagnostic::error("divide-by-zero", span, format!("{who} divides an integer by zero"))
                .with_help("a GPU goes on with a meaningless result: test the divisor first")
        });
    }

    /// Some of the step's lanes are not in its mask, or else the `absent` ones are and never come.
    pub fn report_wrong_mask(&mut self, step: &Step, named: LaneMask, absent: LaneMask) {
        let (span, uninvited) = (self.span(step), step.active() - named);
        let lanes = if uninvited.is_empty() { step.active() } else { uninvited };
        self.report(step, Mistake::new("warp-sync", span), lanes, |_, who| {
            let message = match uninvited.is_empty() {
                true => format!(
                    "{who} waits for lane {}, which the mask {named:?} names but which never comes",
                    absent.lowest()
                ),
                false => format!(
                    "{who} makes this call, but the mask {named:?} leaves out its lane, {}",
                    lanes.lowest()
                ),
            };
            let help = "the mask must name exactly the lanes that make the call: \
                        get it from `__ballot_sync` before the branch";
            Diagnostic::error("warp-sync", span, message).with_help(help)
        });
    }

    pub fn admit_unwatched_children(&mut self, step: &Step) {
        self.checker.objects.define_all();
        let span = self.span(step);
        self.report(step, Mistake::new("not-checked", span), LaneMask(1), |_, _| {
            Diagnostic::note("not-checked", span, "the child grids that a kernel waits for are not checked")
                .with_help("all memory so far now counts as initialised")
        });
    }

    fn with_origin(&self, error: Diagnostic, extent: Extent) -> Diagnostic {
        let label = if self.is_allocated(extent) { "allocated here" } else { "declared here" };
        related(error, self.identify(extent).1, label)
    }
}

const ORDER_OPERATIONS: &str = "put both in one stream, or make one wait for the other with \
                                `cudaStreamWaitEvent` or `cudaStreamSynchronize`";

pub fn transfer_race(
    history: &History,
    object: &Object,
    offset: u64,
    class: Class,
    earlier: Mark,
) -> Diagnostic {
    let deed =
        format!("a copy {} byte {offset} of {}", verb(class), quoted(object.name.as_deref(), "a buffer"));
    race(history, history.grid().issued_at(), deed, earlier).with_help(ORDER_OPERATIONS)
}

fn race(history: &History, span: Span, deed: String, earlier: Mark) -> Diagnostic {
    let (run, grid) = history.at(earlier.time());
    let is_other_grid = grid.start != history.grid().start;
    let other = match &grid.actor {
        Actor::Kernel { name, config } if is_other_grid => {
            format!("{} in another launch, of `{name}`,", thread(*config, run.block, earlier.thread()))
        }
        Actor::Kernel { config, .. } => thread(*config, run.block, earlier.thread()),
        Actor::Transfer => "a copy".into(),
    };
    let message = format!("{deed} and {other} {} it, with nothing to order the two", verb(earlier.class()));
    let label = if earlier.class().writes() { "the other write" } else { "the other read" };
    let mut error = related(Diagnostic::error("race", span, message), history.span_of(earlier.site()), label);
    for launch in [history.grid(), grid]
        .into_iter()
        .filter(|it| is_other_grid && matches!(it.actor, Actor::Kernel { .. }))
    {
        error = related(error, launch.issued_at(), "launched here");
    }
    error
}

pub fn deadlock(launch: &Launch, block: u64, index: u32, span: Span) -> Diagnostic {
    let message = format!(
        "{} waits for ever: no thread that can still run changes memory",
        thread(launch.config, block, index)
    );
    let help = "free every lock that is taken, take none twice, and wait only for threads that are sure to be \
                running; a flag must be `volatile` or atomic";
    Diagnostic::error("deadlock", span, message)
        .with_label(format!("in kernel `{}`", launch.func.source_name()))
        .with_help(help)
}

pub fn leaks<'a>(objects: impl Iterator<Item = &'a Object>) -> Vec<Diagnostic> {
    let mut by_line: IndexMap<Span, Vec<&Object>> = IndexMap::new();
    objects.for_each(|object| by_line.entry(object.origin).or_default().push(object));
    by_line.sort_keys();
    let warn = |(span, objects): (Span, Vec<&Object>)| {
        let bytes: u64 = objects.iter().map(|object| object.size).sum();
        let message = match objects[..] {
            [object] => format!(
                "{} ({bytes} bytes) is never freed",
                quoted(object.name.as_deref(), "this allocation")
            ),
            _ => format!("{} allocations ({bytes} bytes) are never freed", objects.len()),
        };
        let help = match objects[0].kind {
            AllocationKind::Pinned => "call `cudaFreeHost` after its last use",
            _ => "call `cudaFree` after its last use, or `free` or `delete` if a kernel allocated it",
        };
        Diagnostic::warning("leak", span, message).with_label("allocated here").with_help(help)
    };
    by_line.into_iter().map(warn).collect()
}

/// What an undefined value is, and its cure.
fn explain(cause: Cause, name: Option<&str>) -> (String, &'static str) {
    let part = |otherwise| format!("a part of {} that nothing has written", quoted(name, otherwise));
    match cause {
        Cause::Variable => (
            format!("{} before it has a value", quoted(name, "a variable")),
            "give it a value where it is declared",
        ),
        Cause::LocalMemory => {
            (part("a local variable"), "give it a value where it is declared, as with `= {}`")
        }
        Cause::SharedMemory => (
            part("shared memory"),
            "shared memory does not start at zero: fill it, and then call `__syncthreads()`",
        ),
        Cause::GlobalMemory => (
            part("a buffer"),
            "`cudaMalloc` does not clear memory: fill it with `cudaMemset` or `cudaMemcpy` first",
        ),
        Cause::AbsentLane => (
            "a value shuffled from a lane that takes no part".into(),
            "let every lane take part with a neutral value such as 0, or use the result only if its lane is in the mask",
        ),
    }
}

/// "thread 3 of block (0,1)"
pub fn thread(config: LaunchConfig, block: u64, thread: u32) -> String {
    let position = |shape: Dim3, index| match (shape.position(index), shape) {
        (at, Dim3 { y: 1, z: 1, .. }) => at.x.to_string(),
        (at, Dim3 { z: 1, .. }) => format!("({},{})", at.x, at.y),
        (at, _) => at.to_string(),
    };
    format!("thread {} of block {}", position(config.block, thread.into()), position(config.grid, block))
}

fn verb(class: Class) -> &'static str {
    match class {
        Class::Atomic => "atomically updates",
        _ if class.writes() => "writes",
        _ => "reads",
    }
}

fn quoted(name: Option<&str>, otherwise: &str) -> String {
    name.map_or(otherwise.into(), |name| format!("`{name}`"))
}

fn related(diagnostic: Diagnostic, span: Span, message: &str) -> Diagnostic {
    if span == Span::NOWHERE { diagnostic } else { diagnostic.with_related(span, message) }
}
