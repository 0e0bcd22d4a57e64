//! The profiler: what a launch would cost on a real GPU, and why.
//!
//! Some of its figures are *counted*: they follow from the addresses and lane masks that the interpreter shows to
//! the observer in `watch`. Others are *modelled*: times, stalls and hit rates come from replaying a few blocks
//! on the multiprocessor in [`sm`](crate::sm). Both see the kernel as the [`machine`](crate::machine) code that
//! nvcc would make of it.
//!
//! Watching is far slower than the JIT, so `budget` decides how much of each launch to watch, and `sample` picks
//! the blocks of an `eligible` one. The `tally` becomes `counters` for each line of a `report`, which `metrics`
//! gives Nsight Compute's names and `advice` explains.

mod advice;
mod budget;
mod counters;
mod eligible;
mod metrics;
mod report;
mod sample;
mod tally;
mod watch;

use std::sync::Arc;

pub use self::advice::{Advice, Bottleneck, Unit};
use self::budget::Budget;
pub use self::counters::{Class, Counters, Memory, Traffic};
pub use self::report::{Coverage, Drawing, LaunchReport, LineReport};
pub use self::watch::Anatomy;
pub(crate) use self::watch::{FIRST_LOCAL_LINE, LINE_BYTES, Marks, SECTOR_BYTES, Touch, pieces};
use crate::Scheduling;
pub use crate::sm::{Cost, Schedule, Span, Stall};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Count every block, however long that takes.
    pub exact: bool,
    /// Do not run a launch that is only sampled. What it would have written keeps its old contents.
    pub skip_results: bool,
    /// Takes the place of the estimate of each thread's registers.
    pub registers: Option<u32>,
    /// Takes the place of the device's.
    pub scheduling: Option<Scheduling>,
    /// Give the first few different launches of each kernel a [`Drawing`].
    pub draws: bool,
    /// Called now and then during a launch, and with `None` at its end.
    pub on_progress: Option<fn(Option<Progress>)>,
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    pub kernel: &'a str,
    pub block: u64,
    pub blocks: u64,
    /// The warp instructions counted so far, or `None` if the results are being computed unwatched.
    pub instructions: Option<u64>,
}

/// See [`Device::start_profiling`](crate::Device::start_profiling).
#[derive(Default)]
pub(crate) struct Profiler {
    options: Options,
    budget: Budget,
    pub reports: Vec<Arc<LaunchReport>>,
}

impl Profiler {
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }
}
