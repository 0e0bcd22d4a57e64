//! Dynamic parallelism: grids that are launched by a kernel.
//!
//! CUDA promises only that a child starts after its launch, and ends before its parent counts as complete. So a
//! launch just joins a list. When the parent's blocks have all ended, its children run one at a time, each with all
//! of its own descendants, and those in the tail stream last. That order satisfies every stream and event.
//!
//! Older programs wait for their children inside the kernel. Then that block's children run on the spot.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use minicuda_compiler::diagnostic::{Diagnostic, Severity};
use minicuda_compiler::ir::{FuncId, ParamKind, Scalar, Space};
use rustc_hash::FxHashMap;

use super::{Caller, Launch, Outcome, Output, Pool, ThreadMemory};
use crate::memory::address::space_of;
use crate::{Dim3, Fault, FaultKind, LaunchConfig, LaunchError, Limit};

/// The value of `cudaStreamTailLaunch`.
const TAIL_STREAM: u64 = 3;
/// The size of `__mc_launch_config`.
const CONFIG_BYTES: u64 = 40;
const MOST_PENDING: usize = 1 << 20;
/// How many ancestors of a grid may be waiting for it, as on hardware.
const DEEPEST_WAIT: u32 = 24;

// The values of `cudaError_t` that a launch can give.
const INVALID_VALUE: u32 = 1;
const INVALID_CONFIGURATION: u32 = 9;
const PENDING_COUNT_EXCEEDED: u32 = 69;
const OUT_OF_RESOURCES: u32 = 701;

/// What one grid has launched.
#[derive(Default)]
pub struct Children(Mutex<State>);

#[derive(Default)]
struct State {
    /// By whether they are in the tail stream, and then by the block that launched them.
    pending: BTreeMap<(bool, u64), Vec<Child>>,
    count: usize,
    /// By block and thread.
    errors: FxHashMap<(u64, u32), u32>,
    /// How a child failed while a block was waiting for it.
    failure: Option<Result<Fault, LaunchError>>,
}

/// What launched a grid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lineage {
    Host,
    Kernel,
    /// A kernel, into the tail stream.
    Tail,
}

struct Child {
    lineage: Lineage,
    kernel: FuncId,
    config: LaunchConfig,
    arguments: Vec<u8>,
}

/// Runs one grid.
pub type RunGrid<'e> = dyn FnMut(&Launch) -> Result<Outcome, LaunchError> + 'e;

/// Runs a grid and all that it launches, until one of them fails.
pub fn run_family(root: &Launch, engine: &mut RunGrid) -> Result<Outcome, LaunchError> {
    let mut pending = Vec::new();
    let outcome = run_grid(root, engine, &mut pending)?;
    run_pending(root, engine, pending, outcome)
}

/// `pending` is a stack: the next grid to run is its last.
fn run_grid(launch: &Launch, engine: &mut RunGrid, pending: &mut Vec<Child>) -> Result<Outcome, LaunchError> {
    let mut outcome = engine(launch)?;
    let state = std::mem::take(&mut *launch.children.state());
    outcome.fault = state.failure.transpose()?.or(outcome.fault);
    pending.extend(state.pending.into_values().flatten().rev());
    Ok(outcome)
}

fn run_pending(
    parent: &Launch,
    engine: &mut RunGrid,
    mut pending: Vec<Child>,
    mut total: Outcome,
) -> Result<Outcome, LaunchError> {
    while total.fault.is_none()
        && let Some(Child { lineage, kernel, config, arguments }) = pending.pop()
    {
        let output_room = parent.output_room.saturating_sub(total.output.len());
        let launch =
            Launch { output_room, lineage, ..Launch::new(parent.setting, kernel, config, &arguments) };
        total.append(run_grid(&launch, engine, &mut pending)?);
    }
    Ok(total)
}

impl Launch<'_> {
    pub(super) fn wait_for_children(&self, block: u64, output: &mut Output) -> Result<(), FaultKind> {
        let mut state = self.children.state();
        let Some(mut pending) = state.pending.remove(&(false, block)) else { return Ok(()) };
        state.count -= pending.len();
        drop(state);
        if self.waiting_ancestors == DEEPEST_WAIT {
            return Err(FaultKind::StackOverflow);
        }
        pending.reverse();
        let setting = super::Setting { waiting_ancestors: self.waiting_ancestors + 1, ..self.setting };
        let parent = Launch::new(setting, self.kernel.id, self.config, self.params);
        let parent = Launch { output_room: self.output_room, ..parent };
        // The other workers are busy with the parent's blocks.
        let mut pool = Pool::new(1);
        let outcome = run_pending(&parent, &mut |launch| launch.run(&mut pool), pending, Outcome::default());
        let failure = outcome.map(|Outcome { output: printed, diagnostics, fault }| {
            output.push(&printed);
            diagnostics.into_iter().for_each(|found| self.progress.report(block, found.code, || found));
            fault
        });
        let Some(failure) = failure.transpose() else { return Ok(()) };
        // `run_grid` reports this in place of the parent's own fault, which only serves to stop it.
        self.children.state().failure.get_or_insert(failure);
        Err(FaultKind::Trap)
    }
}

impl ThreadMemory<'_> {
    /// Takes the operands of a `launch` instruction.
    pub(super) fn launch_child(
        &self,
        [name, config, arguments]: [u64; 3],
        caller: Caller,
    ) -> Result<(), FaultKind> {
        let launch = self.launch;
        let kernel = self.string(name, None).ok().and_then(|name| launch.program.kernel_named(&name));
        let kernel = kernel.ok_or(FaultKind::BadCall { address: name })?;
        let (config, stream) = read_config(&self.bytes(config, CONFIG_BYTES)?);
        let arguments = self.bytes(arguments, launch.program.kernel(kernel).param_size.into())?;
        let lineage = if stream == TAIL_STREAM { Lineage::Tail } else { Lineage::Kernel };
        let child = Child { lineage, kernel, config, arguments };

        let mut state = launch.children.state();
        match check(launch, &child, state.count) {
            Ok(()) => {
                state.count += 1;
                state.pending.entry((stream == TAIL_STREAM, caller.block)).or_default().push(child);
            }
            Err((error, diagnostic)) => {
                state.errors.insert((caller.block, caller.thread), error);
                let span = launch.module.user_span(caller.loc);
                let warning = Diagnostic { severity: Severity::Warning, span, ..*diagnostic };
                launch.progress.report(caller.block, warning.code, || warning);
            }
        }
        Ok(())
    }
}

fn read_config(bytes: &[u8]) -> (LaunchConfig, u64) {
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let shape = |at: usize| Dim3::new(words[at], words[at + 1], words[at + 2]);
    let wide = |at: usize| u64::from(words[at]) | u64::from(words[at + 1]) << 32;
    (LaunchConfig { grid: shape(0), block: shape(3), shared_bytes: wide(6) }, wide(8))
}

/// A rejection is an error code for the kernel, and a message for its author.
fn check(parent: &Launch, child: &Child, pending: usize) -> Result<(), (u32, Box<Diagnostic>)> {
    let launch = Launch::new(parent.setting, child.kernel, child.config, &child.arguments);
    let request = launch.request();
    let checked = request.check(&child.arguments).and_then(|()| match private_pointer(&launch) {
        Some(space) => request.reject(
            Limit::Arguments,
            format!("it is given a pointer to its parent's {space} memory"),
            "a child can use only global memory: pass the values, or a buffer from `cudaMalloc` or `malloc`",
        ),
        None if pending == MOST_PENDING => request.reject(
            Limit::PendingLaunches,
            format!("its parent has already launched {MOST_PENDING} grids"),
            "launch from one thread of each block, and give the child more threads",
        ),
        None => Ok(()),
    });
    let Err(LaunchError::Rejected(limit, diagnostic)) = checked else { return Ok(()) };
    let error = match limit {
        Limit::Shape => INVALID_CONFIGURATION,
        Limit::LaunchBounds => OUT_OF_RESOURCES,
        Limit::PendingLaunches => PENDING_COUNT_EXCEEDED,
        _ => INVALID_VALUE,
    };
    Err((error, diagnostic))
}

/// The space of an argument that points at memory which only the launching thread or its block has.
fn private_pointer(launch: &Launch) -> Option<Space> {
    let params = launch.func.params.iter().zip(&launch.kernel.param_offsets);
    params
        .filter(|(param, _)| matches!(param.kind, ParamKind::Buffer { .. } | ParamKind::Scalar(Scalar::Ptr)))
        .filter_map(|(_, &offset)| launch.params[offset as usize..].first_chunk())
        .map(|&address| space_of(u64::from_le_bytes(address)))
        .find(|&space| space != Space::Global)
}

impl Children {
    pub(super) fn last_error(&self, caller: Caller, clear: bool) -> u32 {
        let (errors, thread) = (&mut self.state().errors, (caller.block, caller.thread));
        if clear { errors.remove(&thread) } else { errors.get(&thread).copied() }.unwrap_or(0)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
