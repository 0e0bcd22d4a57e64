//! Which blocks to watch. Course programs are sized for a GPU, and watching is far slower than the JIT.
//!
//! Each kernel has a budget of instructions for the whole run. Once that is spent, only sample blocks of its
//! launches are watched: those at the grid's corners and edges, where guards matter. The others run on the
//! ordinary engine, in their turn. Once the samples have cost as much again, only a new shape of launch is sampled.

use std::collections::BTreeSet;
use std::ops::Range;

use minicuda_compiler::diagnostic::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::escort::Escort;
use super::watcher::Watcher;
use super::{Checker, Notes};
use crate::launch::{KernelKey, Launch, Outcome, Pool};
use crate::walk::Recorder;
use crate::{Dim3, LaunchConfig, LaunchError, interp};

/// Warp instructions.
const BUDGET: u64 = 50_000_000;
/// A kernel whose grid shrinks with every launch would otherwise be sampled for ever.
const MOST_SHAPES: usize = 64;

#[derive(Default)]
pub struct Budget(FxHashMap<KernelKey, Account>);

#[derive(Default)]
struct Account {
    spent: u64,
    sampled: FxHashSet<LaunchConfig>,
    is_overdrawn: bool,
}

/// One grid on its way, in stretches of blocks that are either watched or not.
struct Tour<'t, 'a, 'r> {
    recorder: Option<&'t mut Recorder<'r>>,
    checker: &'t mut Checker,
    launch: &'a Launch<'a>,
    notes: &'a Notes,
    outcome: Outcome,
    next_block: u64,
    spent: u64,
}

impl Checker {
    pub(crate) fn run_grid(
        &mut self,
        launch: &Launch,
        pool: &mut Pool,
        recorder: Option<&mut Recorder>,
    ) -> Result<Outcome, LaunchError> {
        let key = launch.kernel_key();
        let mut account = self.budget.0.remove(&key).unwrap_or_default();
        let notes = launch.kernel.notes.get_or_init(|| Notes::of(launch));
        self.history.begin_grid(launch);
        let mut tour = Tour {
            recorder,
            checker: self,
            launch,
            notes,
            outcome: Outcome::default(),
            next_block: 0,
            spent: 0,
        };
        let result = tour.run(&mut account, pool).map(|()| tour.outcome);
        self.budget.0.insert(key, account);
        self.show_progress(launch, launch.config.grid.count());
        result
    }

    pub(super) fn show_progress(&self, launch: &Launch, blocks_done: u64) {
        if let Some(show) = self.options.on_progress {
            show(launch.func.source_name(), blocks_done, launch.config.grid.count());
        }
    }
}

impl Tour<'_, '_, '_> {
    fn run(&mut self, account: &mut Account, pool: &mut Pool) -> Result<(), LaunchError> {
        let (config, blocks) = (self.launch.config, self.launch.config.grid.count());
        // Pieces of the heap that were handed out unseen would look like stray pointers.
        let allowance = match self.checker.options.exact || self.notes.uses_heap {
            true => u64::MAX,
            false => BUDGET.saturating_sub(account.spent),
        };
        let can_split = self.launch.can_split();
        while self.next_block < blocks && self.spent < allowance && self.outcome.fault.is_none() {
            // As many blocks as the rest of the allowance should pay for, but at most as many again.
            let affordable = (allowance - self.spent) / (self.spent / self.next_block.max(1)).max(1);
            let count = if can_split { affordable.clamp(1, self.next_block + 1) } else { blocks };
            self.watch(self.next_block..blocks.min(self.next_block + count));
        }
        let watched = self.next_block;
        if watched < blocks && self.outcome.fault.is_none() {
            let is_new = account.sampled.len() < MOST_SHAPES && account.sampled.insert(config);
            let samples =
                samples(config.grid).filter(|_| can_split && (is_new || account.spent < 2 * BUDGET));
            let recorded =
                self.recorder.iter().flat_map(|it| it.chosen.iter().copied()).filter(|_| can_split);
            let samples: BTreeSet<u64> = samples.chain(recorded).filter(|&block| block >= watched).collect();
            for &block in &samples {
                self.skip_to(block, pool)?;
                self.watch(block..block + 1);
            }
            self.skip_to(blocks, pool)?;
            let checked = watched + samples.len() as u64;
            if checked < blocks && !std::mem::replace(&mut account.is_overdrawn, true) {
                self.checker.findings.add_note(self.admission(checked));
            }
        }
        account.spent += self.spent;
        Ok(())
    }

    fn watch(&mut self, blocks: Range<u64>) {
        if self.start(blocks) {
            let mut watcher = Watcher::new(self.checker, self.launch, self.notes);
            self.outcome.append(match self.recorder.as_deref_mut() {
                Some(recorder) => interp::run_observed(self.launch, &mut Escort::new(&mut watcher, recorder)),
                None => interp::run_observed(self.launch, &mut watcher),
            });
            self.spent += watcher.steps;
        }
    }

    fn skip_to(&mut self, block: u64, pool: &mut Pool) -> Result<(), LaunchError> {
        if self.start(self.next_block..block) {
            self.outcome.append(self.launch.run(pool)?);
            self.checker.objects.define_all();
            if self.launch.kernel.synchronizes {
                // The unseen blocks may have ordered any two of the others.
                self.checker.history.forget();
            }
        }
        Ok(())
    }

    /// False if there is nothing to run.
    fn start(&mut self, blocks: Range<u64>) -> bool {
        self.next_block = blocks.end;
        self.launch.progress.restrict_to(blocks.clone());
        !blocks.is_empty() && self.outcome.fault.is_none()
    }

    fn admission(&self, checked: u64) -> Diagnostic {
        let Launch { func, config, .. } = self.launch;
        let message = format!(
            "`{}` was not fully checked: in this launch, {checked} of {} blocks were",
            func.source_name(),
            config.grid.count(),
        );
        Diagnostic::note("not-checked", self.launch.module.user_span(func.loc), message)
            .with_label(format!("it has used its budget of {} million warp instructions", BUDGET / 1_000_000))
            .with_help(
                "its later launches are at most sampled, and all memory so far now counts as initialised; \
                 `--exact` checks everything",
            )
    }
}

/// In order: the blocks that are first, in the middle or last along every axis.
fn samples(grid: Dim3) -> impl Iterator<Item = u64> {
    let places = |count: u32| {
        let mut places = vec![0, count / 2, count - 1];
        places.dedup();
        places.into_iter()
    };
    let rows = places(grid.z).flat_map(move |z| places(grid.y).map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| places(grid.x).map(move |x| grid.index_of(Dim3::new(x, y, z))))
}
