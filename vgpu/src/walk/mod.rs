//! Walks: what a few warps did, step by step, for `minicuda trace` and `lab`.
//!
//! The `recorder` is an observer that keeps a `log` of each warp, with the `variables` that its steps assign.
//! It keeps the blocks that were asked for, and any in which something turns up: a breakpoint, a NaN, a finding of
//! the sanitizer. `tour` decides which launches and blocks it sees; the JIT runs the rest. Afterwards `describe`
//! turns the logs into the plain data of a [`Walk`], whose steps point into a [`Listing`] of the IR.

mod describe;
mod listing;
mod log;
mod record;
mod recorder;
mod tour;
mod variables;

use std::sync::Arc;

pub use self::listing::{Listing, ListingBlock, Row};
pub use self::record::{Access, Assignment, Mark, Variable, Waiting, Walk, WalkStep, WarpWalk};
pub(crate) use self::recorder::Recorder;
pub(crate) use self::tour::{LAUNCHES_PER_KERNEL, Walker};
use crate::Dim3;
pub use crate::interp::Wait;

#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Only this kernel's launches count.
    pub kernel: Option<String>,
    /// How many of them to pass over.
    pub skip: u64,
    /// How many different launches to record, besides those in which something turns up.
    pub launches: usize,
    /// Which of their blocks. One with only an x counts through the whole grid. If empty, the first and the last.
    pub blocks: Vec<Dim3>,
    /// Only this warp of each.
    pub warp: Option<u32>,
    /// The most that are kept of one warp.
    pub steps: usize,
    pub search: Option<Search>,
    /// Called during a search with the kernel's name, the blocks that are done, and all its blocks.
    pub on_progress: Option<fn(&str, u64, u64)>,
}

/// What to look for. It ends at the first thread that is found.
#[derive(Clone)]
pub enum Search {
    /// A line of a file whose path ends so, or else of the kernel's own file.
    Line { file: Option<String>, line: u32, when: Option<Condition> },
    /// A NaN or an infinity.
    NonFinite,
}

/// It is given a way to read one thread's variables, and such names as `threadIdx.x`.
pub type Condition = Arc<dyn Fn(&dyn Fn(&str) -> Option<Number>) -> bool + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Float(f64),
}

/// All that was recorded in a run.
#[derive(Default)]
#[non_exhaustive]
pub struct Recording {
    pub walks: Vec<Walk>,
    /// Each kernel's name, and how often it was launched.
    pub launches: Vec<(String, u64)>,
    /// The variables of the kernels that were looked at.
    pub variables: Vec<String>,
    /// Has any of them an instruction on the line that was searched for?
    pub has_line: bool,
}
