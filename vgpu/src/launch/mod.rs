//! What both engines share while a kernel runs.
//!
//! An engine is a function from a [`Launch`] to an [`Outcome`]. It supplies a closure that runs some
//! consecutive blocks, and [`run_blocks`] spreads the grid over the [`Pool`]. Whatever has one right answer
//! for both engines lives here: which accesses fault, atomics, `printf`, the clock, the warnings, and
//! services such as the heap and child launches.

mod access;
#[allow(unsafe_code)]
mod atomic;
mod children;
mod driver;
#[allow(unsafe_code)]
mod pool;
mod printf;
mod service;

use std::ops::{Deref, Range};
use std::time::Instant;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{FuncId, Function, Loc, Module, ParamKind, Type};

pub use self::access::{Place, ThreadMemory};
#[cfg(feature = "jit")]
pub use self::atomic::{Update, global_atomics};
pub use self::atomic::{global_atomic, shared_atomic};
pub use self::children::{Children, Lineage, RunGrid, run_family};
pub use self::driver::{Outcome, Output, Progress, run_blocks, run_blocks_here};
pub use self::pool::Pool;
pub use self::service::Caller;
use crate::config::Request;
use crate::machine::Machine;
use crate::memory::Heap;
use crate::memory::address::Arena;
use crate::program::Kernel;
use crate::{Fault, FaultKind, LaunchConfig, LaunchError, Occupancy, Options, Profile, Program, interp};

/// What a launch has in common with the grids that it launches.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub program: &'a Program,
    pub module: &'a Module,
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub arena: Arena,
    /// The allocations that are really in the host's memory, in order. Only the profiler is told of them.
    pub pinned: &'a [Range<u64>],
    pub heap: &'a Heap,
    pub clock: &'a Clock,
    /// How many grids are stopped inside a kernel until this one ends.
    pub waiting_ancestors: u32,
}

/// Tells a kernel from those of other programs too: the address of its module, and its number there.
pub type KernelKey = (usize, FuncId);

/// One grid to run. Every worker reads it.
pub struct Launch<'a> {
    pub setting: Setting<'a>,
    pub func: &'a Function,
    pub kernel: &'a Kernel,
    pub config: LaunchConfig,
    /// The contents of the param window, with no particular alignment.
    pub params: &'a [u8],
    /// The size of the shared window, slack included.
    pub shared_size: u64,
    /// What `grid.counter` gives.
    pub grid_counter: u64,
    /// How many bytes `printf` may still add.
    pub output_room: usize,
    pub progress: Progress,
    pub lineage: Lineage,
    pub children: Children,
    /// Its effects will be undone, so an observer may steer it.
    pub is_rehearsal: bool,
}

impl<'a> Deref for Launch<'a> {
    type Target = Setting<'a>;

    #[inline]
    fn deref(&self) -> &Setting<'a> {
        &self.setting
    }
}

impl<'a> Launch<'a> {
    /// It may run once its [`Launch::request`] has been checked.
    pub fn new(setting: Setting<'a>, id: FuncId, config: LaunchConfig, params: &'a [u8]) -> Self {
        let kernel = setting.program.kernel(id);
        Self {
            setting,
            func: &setting.module.functions[id],
            kernel,
            config,
            params,
            shared_size: kernel.shared_window(config.shared_bytes.min(kernel.max_dynamic_shared)),
            grid_counter: 0,
            output_room: 0,
            progress: Progress::default(),
            lineage: Lineage::Host,
            children: Children::default(),
            is_rehearsal: false,
        }
    }

    pub(crate) fn request(&self) -> Request<'_> {
        self.program.request(self.profile, self.kernel.id, &self.config)
    }

    pub(crate) fn machine(&self) -> &'a Machine {
        self.setting.program.machine(self.kernel.id)
    }

    #[inline]
    pub fn is_pinned(&self, address: u64) -> bool {
        self.pinned
            .get(self.pinned.partition_point(|range| range.end <= address))
            .is_some_and(|range| range.start <= address)
    }

    pub fn kernel_key(&self) -> KernelKey {
        (std::ptr::from_ref(self.module).addr(), self.kernel.id)
    }

    /// What each block asks for, static and dynamic, without slack.
    pub fn shared_bytes(&self) -> u64 {
        self.kernel.static_shared + self.config.shared_bytes
    }

    pub fn warps_per_block(&self) -> u32 {
        (self.config.block.count() as u32).div_ceil(self.profile.warp_size)
    }

    /// With so many registers for each thread, or else as many as we estimate.
    pub fn occupancy(&self, registers: Option<u32>) -> Occupancy {
        let registers = registers.unwrap_or_else(|| self.machine().registers);
        self.profile.occupancy(self.config.block.count() as u32, registers, self.shared_bytes())
    }

    /// Its arguments, to tell it from other launches.
    /// Pointers are left out, since a program that swaps its buffers is still doing the same work.
    pub fn plain_arguments(&self) -> Vec<u8> {
        let mut bytes = self.params.to_vec();
        for (param, &offset) in self.func.params.iter().zip(&self.kernel.param_offsets) {
            if param.kind.register() == Type::Ptr && !matches!(param.kind, ParamKind::Aggregate { .. }) {
                // Where it points within a sector still matters.
                bytes[offset as usize + 1..][..7].fill(0);
            }
        }
        bytes
    }

    /// May its blocks be run in several batches? Those that may wait for later ones have to run together,
    /// unless they would not all fit on a GPU either.
    pub fn can_split(&self) -> bool {
        !self.kernel.synchronizes || self.config.grid.count() > self.request().resident_blocks()
    }

    /// The `size` bytes at `offset` among the arguments.
    pub fn argument_bits(&self, offset: u32, size: u32) -> u64 {
        let bytes = &self.params[offset as usize..][..size as usize];
        bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// For each parameter, its value if it is an integer or a `bool`.
    #[cfg(feature = "jit")]
    pub fn integer_arguments(&self) -> impl Iterator<Item = Option<minicuda_compiler::ir::Operand>> {
        use minicuda_compiler::ir::{Operand, Scalar};
        self.func.params.iter().zip(&self.kernel.param_offsets).map(|(param, &offset)| match param.kind {
            ParamKind::Scalar(scalar) if scalar.is_integer() || scalar == Scalar::Pred => {
                let bits = scalar.loaded(self.argument_bits(offset, scalar.size()));
                Some(Operand::constant(scalar.register(), bits))
            }
            _ => None,
        })
    }

    /// Runs the grid on the engine that the options name.
    pub fn run(&self, pool: &mut Pool) -> Result<Outcome, LaunchError> {
        match self.options.engine {
            #[cfg(feature = "jit")]
            crate::Engine::Jit(simd) => crate::jit::run(self, pool, simd),
            _ => Ok(interp::run(self, pool)),
        }
    }

    /// A fault in the thread and block with these indices.
    pub fn fault(&self, kind: FaultKind, loc: Loc, block: u64, thread: u32) -> Fault {
        let (kernel, config) = (self.kernel.id, self.config);
        let (block, thread) = (config.grid.position(block), config.block.position(thread.into()));
        Fault { kind, kernel, config, loc, block, thread }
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
