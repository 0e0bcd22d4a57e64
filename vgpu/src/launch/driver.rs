//! Spreads a grid over the workers, and gathers what they found.
//!
//! Workers take *runs* of consecutive blocks from one counter. Runs start long, which suits streaming
//! kernels, and shrink towards the end, which evens out blocks of unequal cost. The earliest unfinished
//! block is always running, so a block may wait for an earlier one.
//!
//! The outcome does not depend on the number of workers: output is put in block order, and after a fault
//! the blocks before it still finish, in case one of them faults too.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use minicuda_compiler::diagnostic::Diagnostic;

use super::{Launch, Pool};
use crate::Fault;

/// A run is this fraction of one worker's share of the remaining blocks.
const RUNS_PER_SHARE: u64 = 4;
/// The most threads in a run, which bounds the work that goes on after a fault.
const LONGEST_RUN: u64 = 1 << 18;

/// What a launch leaves behind, besides its effect on memory.
#[derive(Default)]
pub struct Outcome {
    pub output: Vec<u8>,
    pub diagnostics: Vec<Diagnostic>,
    pub fault: Option<Fault>,
}

/// What one run of blocks has printed.
pub struct Output {
    bytes: Vec<u8>,
    room: usize,
}

/// The part of a launch that workers change.
pub struct Progress {
    next_block: CacheLine<AtomicU64>,
    /// Blocks from this one on are left for later.
    end_block: AtomicU64,
    /// The lowest block that has faulted, or `u64::MAX`.
    failed_block: AtomicU64,
    /// The bytes that earlier batches have printed.
    printed: AtomicUsize,
    findings: Mutex<Findings>,
}

/// Keeps a contended value away from those that workers only read.
#[repr(align(128))]
struct CacheLine<T>(T);

#[derive(Default)]
struct Findings {
    fault: Option<Fault>,
    /// By the first block of the run.
    outputs: BTreeMap<u64, Vec<u8>>,
    output_len: usize,
    /// For each code, the report from the lowest block.
    diagnostics: BTreeMap<&'static str, (u64, Diagnostic)>,
}

/// Runs the whole grid. Each worker that gets any work calls `new_runner` once, then its runner for each run.
pub fn run_blocks<R>(launch: &Launch, pool: &mut Pool, new_runner: impl Fn() -> R + Sync) -> Outcome
where
    R: FnMut(Range<u64>, &mut Output) -> Result<(), Fault>,
{
    let workers = launch.config.grid.count().min(pool.threads() as u64);
    pool.run(workers as usize, &|| work(launch, workers, &new_runner));
    finish(launch)
}

/// Runs the whole grid on the calling thread, in index order.
pub fn run_blocks_here(
    launch: &Launch,
    runner: impl FnMut(Range<u64>, &mut Output) -> Result<(), Fault>,
) -> Outcome {
    work(launch, 1, || runner);
    finish(launch)
}

fn work<R>(launch: &Launch, workers: u64, new_runner: impl FnOnce() -> R)
where
    R: FnMut(Range<u64>, &mut Output) -> Result<(), Fault>,
{
    let mut runs = std::iter::from_fn(|| take_run(launch, workers)).peekable();
    if runs.peek().is_none() {
        return;
    }
    let (mut runner, room) = (new_runner(), launch.room_left());
    for run in runs {
        // One byte more than fits, so that `finish` can tell that some were dropped.
        let mut output = Output { bytes: Vec::new(), room: room.saturating_add(1) };
        let result = runner(run.clone(), &mut output);
        if !output.bytes.is_empty() {
            launch.progress.findings().add_output(run.start, output.bytes, room);
        }
        if let Err(fault) = result {
            let block = launch.config.grid.index_of(fault.block);
            let mut findings = launch.progress.findings();
            if block < launch.progress.failed_block.fetch_min(block, Relaxed) {
                findings.fault = Some(fault);
            }
        }
    }
}

impl Launch<'_> {
    /// For `printf`. A grid may be run in several batches, which share one buffer.
    fn room_left(&self) -> usize {
        self.output_room.saturating_sub(self.progress.printed.load(Relaxed))
    }

    /// Claims the first block that no worker has yet.
    pub fn take_block(&self) -> Option<u64> {
        take_run(self, self.config.grid.count().max(2)).map(|run| run.start)
    }
}

fn take_run(launch: &Launch, workers: u64) -> Option<Range<u64>> {
    let blocks = launch.config.grid.count().min(launch.progress.end_block.load(Relaxed));
    let longest = (LONGEST_RUN / launch.config.block.count()).max(1);
    let parts = if workers == 1 { 1 } else { workers.saturating_mul(RUNS_PER_SHARE) };
    let end_of = |start: u64| start + ((blocks - start) / parts).clamp(1, longest);
    let advance = |start: u64| (start < blocks && !launch.progress.has_failed()).then(|| end_of(start));
    let start = launch.progress.next_block.0.fetch_update(Relaxed, Relaxed, advance).ok()?;
    Some(start..end_of(start))
}

fn finish(launch: &Launch) -> Outcome {
    let findings = std::mem::take(&mut *launch.progress.findings());
    let last = launch.progress.failed_block.load(Relaxed);
    let mut output = Vec::new();
    findings.outputs.range(..=last).for_each(|(_, bytes)| output.extend_from_slice(bytes));
    let reports = findings.diagnostics.into_values().filter(|&(block, _)| block <= last);
    let mut diagnostics: Vec<_> = reports.map(|(_, diagnostic)| diagnostic).collect();
    let room = launch.room_left();
    let is_first_output = launch.progress.printed.fetch_add(output.len(), Relaxed) == 0;
    if output.len() > room {
        let whole_lines = output[..room].iter().rposition(|&byte| byte == b'\n').map(|newline| newline + 1);
        output.truncate(whole_lines.unwrap_or(if is_first_output { room } else { 0 }));
        let message =
            format!("`{}` filled the `printf` buffer, and the rest is lost", launch.func.source_name());
        let warning =
            Diagnostic::warning("printf-overflow", launch.module.user_span(launch.func.loc), message);
        diagnostics.push(warning.with_help("print from fewer threads, or raise `cudaLimitPrintfFifoSize`"));
    }
    Outcome { output, diagnostics, fault: findings.fault }
}

impl Outcome {
    /// Adds what a later grid left.
    pub fn append(&mut self, mut later: Outcome) {
        self.output.append(&mut later.output);
        later.diagnostics.retain(|diagnostic| {
            self.diagnostics
                .iter()
                .all(|known| (known.code, known.span) != (diagnostic.code, diagnostic.span))
        });
        self.diagnostics.append(&mut later.diagnostics);
        self.fault = later.fault;
    }
}

impl Progress {
    /// Has the next engine run only these blocks of the grid.
    pub fn restrict_to(&self, blocks: Range<u64>) {
        self.next_block.0.store(blocks.start, Relaxed);
        self.end_block.store(blocks.end, Relaxed);
    }

    /// Has any block faulted? Then a block that waits for another may wait for ever, and should give up.
    #[inline]
    pub fn has_failed(&self) -> bool {
        self.failed_block.load(Relaxed) != u64::MAX
    }

    /// Has an earlier block faulted? Then this one may stop wherever it is.
    #[inline]
    pub fn is_cancelled(&self, block: u64) -> bool {
        self.failed_block.load(Relaxed) < block
    }

    /// Keeps a warning or note, unless this or a lower block already has one with that code.
    pub fn report(&self, block: u64, code: &'static str, word: impl FnOnce() -> Diagnostic) {
        let diagnostics = &mut self.findings().diagnostics;
        if diagnostics.get(code).is_none_or(|&(known, _)| block < known) {
            diagnostics.insert(code, (block, word()));
        }
    }

    fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            next_block: CacheLine(0.into()),
            end_block: u64::MAX.into(),
            failed_block: u64::MAX.into(),
            printed: 0.into(),
            findings: Mutex::default(),
        }
    }
}

impl Findings {
    /// Adds a run's output, and drops the latest runs while the others alone overfill `room`.
    fn add_output(&mut self, first_block: u64, bytes: Vec<u8>, room: usize) {
        self.output_len += bytes.len();
        self.outputs.insert(first_block, bytes);
        while let Some(last) = self.outputs.last_entry()
            && self.output_len - last.get().len() > room
        {
            self.output_len -= last.remove().len();
        }
    }
}

impl Output {
    pub(super) fn is_full(&self) -> bool {
        self.bytes.len() == self.room
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(&bytes[..bytes.len().min(self.room - self.bytes.len())]);
    }

    pub(super) fn repeat(&mut self, byte: u8, count: usize) {
        self.bytes.resize(self.bytes.len().saturating_add(count).min(self.room), byte);
    }
}
