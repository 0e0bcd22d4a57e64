//! Which launches are recorded, and which of their blocks are watched. The JIT runs the others, in their turn.

use indexmap::{IndexMap, IndexSet};
use minicuda_compiler::ir::Function;
use rustc_hash::FxHashSet;

use super::describe::describe;
use super::{Options, Recorder, Recording, Walk};
use crate::launch::{Launch, Outcome, Pool};
use crate::{Checker, Dim3, LaunchConfig, LaunchError, Memory, interp};

/// So that a kernel with many shapes leaves room for the others.
pub(crate) const LAUNCHES_PER_KERNEL: usize = 4;

#[derive(Default)]
pub struct Walker {
    options: Options,
    /// By signature.
    kernels: IndexMap<String, Kernel>,
    passed_over: u64,
    chosen: usize,
    has_succeeded: bool,
    variables: IndexSet<String>,
    has_line: bool,
    walks: Vec<Walk>,
}

#[derive(Default)]
struct Kernel {
    launches: u64,
    recorded: FxHashSet<(LaunchConfig, Vec<u8>)>,
}

impl Walker {
    pub fn new(mut options: Options) -> Self {
        options.steps = options.steps.max(2);
        Self { options, ..Self::default() }
    }

    pub fn finish(self) -> Recording {
        let launches = self.kernels.into_iter().map(|(name, kernel)| (name, kernel.launches)).collect();
        Recording {
            walks: self.walks,
            launches,
            variables: self.variables.into_iter().collect(),
            has_line: self.has_line,
        }
    }

    pub fn run_grid(
        &mut self,
        launch: &Launch,
        pool: &mut Pool,
        checker: Option<&mut Checker>,
        memory: &Memory,
    ) -> Result<Outcome, LaunchError> {
        let kernel = self.kernels.entry(launch.func.name.clone()).or_default();
        let ordinal = kernel.launches;
        kernel.launches += 1;
        let counts = self.counts(launch.func);
        let chosen = if counts && self.chooses(launch) { self.blocks_of(launch) } else { Vec::new() };
        let search = self.options.search.as_ref().filter(|_| counts && !self.has_succeeded);
        if chosen.is_empty() && search.is_none() && checker.is_none() {
            return launch.run(pool);
        }
        let mut recorder = Recorder::new(launch, &self.options, chosen, search);
        let was_searching = recorder.is_searching();
        let outcome = match checker {
            Some(checker) => checker.run_grid(launch, pool, Some(&mut recorder))?,
            None => visit(&mut recorder, pool, &self.options)?,
        };
        recorder.finish(outcome.fault.as_ref());
        self.has_succeeded |= was_searching && !recorder.is_searching();
        self.has_line |= recorder.is_on_line.contains(&true);
        self.variables.extend(recorder.variables.all.iter().map(|variable| variable.name.clone()));
        if !recorder.kept.is_empty() {
            self.walks.push(describe(recorder, ordinal, memory));
        }
        Ok(outcome)
    }

    /// Is it the kernel that was named, and have enough launches been passed over?
    fn counts(&mut self, func: &Function) -> bool {
        let is_named = self.options.kernel.as_deref().is_none_or(|name| crate::is_called(&func.name, name));
        self.passed_over += u64::from(is_named);
        is_named && self.passed_over > self.options.skip
    }

    fn chooses(&mut self, launch: &Launch) -> bool {
        let recorded = &mut self.kernels[&launch.func.name].recorded;
        let has_room = self.chosen < self.options.launches && recorded.len() < LAUNCHES_PER_KERNEL;
        let is_new = has_room && recorded.insert((launch.config, launch.plain_arguments()));
        self.chosen += usize::from(is_new);
        is_new
    }

    /// A grid that has none of the blocks that were asked for is not recorded.
    fn blocks_of(&self, launch: &Launch) -> Vec<u64> {
        let grid = launch.config.grid;
        let is_inside =
            |block: &&Dim3| (block.y, block.z) == (0, 0) || grid.position(grid.index_of(**block)) == **block;
        let asked = self.options.blocks.iter().filter(is_inside).map(|&block| grid.index_of(block));
        let mut blocks: Vec<u64> = asked.filter(|&index| index < grid.count()).collect();
        if self.options.blocks.is_empty() {
            blocks.extend([0, grid.count() - 1]);
        }
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }
}

fn visit(recorder: &mut Recorder, pool: &mut Pool, options: &Options) -> Result<Outcome, LaunchError> {
    let (launch, mut outcome, mut next) = (recorder.launch, Outcome::default(), 0);
    let blocks = launch.config.grid.count();
    while next < blocks && outcome.fault.is_none() {
        let next_chosen = recorder.chosen.iter().copied().find(|&block| block >= next).unwrap_or(blocks);
        let (end, is_watched) = if !launch.can_split() {
            (blocks, true)
        } else if recorder.is_searching() || next == next_chosen {
            (next + 1, true)
        } else {
            (next_chosen, false)
        };
        launch.progress.restrict_to(next..end);
        outcome.append(if is_watched { interp::run_observed(launch, recorder) } else { launch.run(pool)? });
        next = end;
        if let Some(show) = options.on_progress {
            show(launch.func.source_name(), if outcome.fault.is_some() { blocks } else { next }, blocks);
        }
    }
    Ok(outcome)
}
