//! The passes that turn naively lowered IR into what the engines run.
//!
//! A pass is a function that rewrites one function and says whether it changed anything. [`Pass`] lists them,
//! and [`run`] is the whole pipeline.
//!
//! Every pass keeps these promises:
//!
//! - Results stay the same bit for bit ([`Pass::Contract`] apart), and an access that could fault still happens.
//! - The same lanes run each collective together.
//! - An instruction keeps its location, and one that replaces it takes that location over.

mod addresses;
mod chains;
mod contract;
mod dead_code;
mod fold;
mod hoist;
mod if_convert;
mod inline;
mod number_values;
mod pipeline;
mod promote;
mod prune;
mod read_in_place;
mod renaming;
mod simplify_cfg;
mod spaces;
mod split_copies;
mod split_slots;
mod unroll;

pub use fold::{fold_constants, fold_keeping_divisions};
pub use inline::{InlineError, callees_first, inline_calls};
pub use pipeline::{Pass, Pipeline, Watcher, repeat, run};
pub use promote::promote_slots;
pub use prune::{keep_kernels, remove_uncalled_functions};
pub use spaces::infer_spaces;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// Off at `-O0`, which runs only the passes that fix the meaning of a program.
    pub optimize: bool,
    /// Fuse a multiplication and an addition into one `fma`, as nvcc does unless given `--fmad=false`.
    pub fmad: bool,
    /// Leave a `mov` for each `x = 0` and `x = y`, which need no instruction, so that a debugger can follow them.
    pub keep_assignments: bool,
}

impl Options {
    /// These, less whatever `limits` turns off.
    pub fn within(self, limits: Self) -> Self {
        Self {
            optimize: self.optimize && limits.optimize,
            fmad: self.fmad && limits.fmad,
            keep_assignments: self.keep_assignments || limits.keep_assignments,
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { optimize: true, fmad: true, keep_assignments: false }
    }
}

/// Whether a pass did anything.
pub type Changed = bool;
