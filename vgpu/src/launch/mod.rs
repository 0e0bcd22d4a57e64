//! What both engines share while a kernel runs.
//!
//! An engine is a function from a [`Launch`] to an [`Outcome`]. It supplies a closure that runs some
//! consecutive blocks, and [`run_blocks`] spreads the grid over the [`Pool`]. Whatever has one right answer
//! for both engines lives here: which accesses fault, atomics, `printf`, the clock and the warnings.

mod access;
mod atomic;
mod driver;
mod pool;
mod printf;

use std::time::Instant;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{Function, Loc, Module};

pub use self::access::{Place, ThreadMemory};
#[cfg(feature = "jit")]
pub use self::atomic::{Update, global_atomics};
pub use self::atomic::{global_atomic, shared_atomic};
pub use self::driver::{Outcome, Output, Progress, run_blocks, run_blocks_here};
pub use self::pool::Pool;
use crate::memory::address::Arena;
use crate::program::Kernel;
use crate::{Fault, FaultKind, LaunchConfig, Options, Profile};

/// One launch, checked against the device's limits. Every worker reads it.
pub struct Launch<'a> {
    pub module: &'a Module,
    pub func: &'a Function,
    pub kernel: &'a Kernel,
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub config: LaunchConfig,
    /// The contents of the param window, with no particular alignment.
    pub params: &'a [u8],
    /// The size of the shared window, slack included.
    pub shared_size: u64,
    pub arena: Arena,
    pub clock: &'a Clock,
    /// How many bytes `printf` may still add.
    pub output_room: usize,
    pub progress: Progress,
}

impl Launch<'_> {
    /// A fault in the thread and block with these indices.
    pub fn fault(&self, kind: FaultKind, loc: Loc, block: u64, thread: u32) -> Fault {
        let LaunchConfig { grid, block: shape, .. } = self.config;
        Fault { kind, loc, block: grid.position(block), thread: shape.position(thread.into()) }
    }

    /// Warns that some threads of `block` wait at `first` while others wait at `second`.
    pub fn warn_of_different_barriers(&self, block: u64, first: Loc, second: Loc) {
        self.progress.report(block, "barrier-divergence", || {
            let message = format!(
                "the threads of block {} wait at different barriers",
                self.config.grid.position(block)
            );
            Diagnostic::warning("barrier-divergence", self.module.user_span(first), message)
                .with_label("some threads wait here")
                .with_related(self.module.user_span(second), "others wait here")
                .with_help("this may hang on a GPU: move `__syncthreads()` to where every thread reaches it")
        });
    }
}

/// Counts the device's cycles at its nominal rate, so that a kernel that waits on it takes the time it expects.
pub struct Clock {
    start: Instant,
    khz: u32,
}

impl Clock {
    pub fn new(khz: u32) -> Self {
        Self { start: Instant::now(), khz }
    }

    pub fn cycles(&self) -> u64 {
        (self.start.elapsed().as_nanos() * u128::from(self.khz) / 1_000_000) as u64
    }
}
