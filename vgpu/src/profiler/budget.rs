//! How much of each launch is watched.
//!
//! Each kernel has a budget of instructions for the whole run. A launch that fits in what is left is watched as it
//! runs, and its counters are exact. A larger one is sampled, and then run by the JIT. A program may launch a kernel
//! a million times, so once the budget is spent, a launch like an earlier one gets that one's figures.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::eligible::can_rehearse;
use super::report::Study;
use super::sample::Sampler;
use super::tally::Tally;
use super::watch::Watcher;
use super::{Coverage, LaunchReport, Options, Profiler, Progress};
use crate::launch::{KernelKey, Launch, Outcome, Pool};
use crate::walk::LAUNCHES_PER_KERNEL;
use crate::{LaunchConfig, LaunchError, interp};

/// In warp instructions of the IR.
const BUDGET: u64 = 100_000_000;
/// What a sample may take, and what it may once the kernel has cost [`PATIENCE`].
const EFFORT: [u64; 2] = [6_000_000, 100_000];
const PATIENCE: u64 = 5 * BUDGET;
/// What the timing model's instruction costs, and its setting up, in the watcher's instructions.
const MODEL_COST: (u64, u64) = (4, 20_000);
/// The results of a sampled launch are computed in this many parts, to show progress.
const PARTS: u64 = 64;

#[derive(Default)]
pub struct Budget(FxHashMap<KernelKey, Account>);

#[derive(Default)]
struct Account {
    spent: u64,
    drawn: usize,
    /// The latest launch of each shape, with and without its arguments other than pointers.
    earlier: FxHashMap<(LaunchConfig, Option<Vec<u8>>), Arc<Earlier>>,
}

struct Earlier {
    tally: Tally,
    /// What the first look at it gave, if it could be rehearsed.
    glance: Option<Tally>,
    report: Arc<LaunchReport>,
    repeated: Arc<LaunchReport>,
}

/// One grid on its way.
struct Job<'a> {
    launch: &'a Launch<'a>,
    options: &'a Options,
    pool: &'a mut Pool,
    sampler: Sampler<'a>,
    outcome: Outcome,
    spent: u64,
}

impl Profiler {
    pub(crate) fn run_grid(&mut self, launch: &Launch, pool: &mut Pool) -> Result<Outcome, LaunchError> {
        let account = self.budget.0.entry(launch.kernel_key()).or_default();
        let (options, is_patient) = (&self.options, account.spent < PATIENCE || self.options.exact);
        let allowance = if options.exact { u64::MAX } else { BUDGET.saturating_sub(account.spent) };
        let keys = [Some(launch.plain_arguments()), None].map(|arguments| (launch.config, arguments));
        let earlier = account.earlier.get(&keys[usize::from(!is_patient)]).cloned();
        let is_first = earlier.is_none();
        let sampler = Sampler::new(launch, options, EFFORT[usize::from(!is_patient)]);
        let mut job = Job { launch, options, pool, sampler, outcome: Outcome::default(), spent: 0 };

        let too_dear =
            earlier.as_ref().filter(|earlier| earlier.tally.work(launch.machine()) > allowance as f64);
        let glance = (is_patient || too_dear.is_none()).then(|| job.glance()).flatten();
        // The same arguments may lead to other data, which a glance would show.
        if let Some(earlier) = too_dear.filter(|earlier| glance.is_none() || glance == earlier.glance) {
            job.compute_results(0)?;
            self.reports.push(earlier.repeated.clone());
        } else if let Some(study) = job.study(glance.as_ref(), allowance)? {
            // The same counts would give the same times.
            let same = earlier
                .filter(|earlier| earlier.tally == study.tally && earlier.report.coverage == study.coverage);
            let latest = same.unwrap_or_else(|| {
                let is_drawn = options.draws && is_first && account.drawn < LAUNCHES_PER_KERNEL;
                account.drawn += usize::from(is_drawn);
                let report = LaunchReport::new(launch, options, &study, is_drawn);
                job.spent += MODEL_COST.0 * report.simulated_instructions + MODEL_COST.1;
                let repeated = LaunchReport { coverage: Coverage::Repeated, ..report.clone() };
                Arc::new(Earlier {
                    tally: study.tally,
                    glance,
                    report: report.into(),
                    repeated: repeated.into(),
                })
            });
            self.reports.push(latest.report.clone());
            account
                .earlier
                .extend(keys.into_iter().skip((!is_patient).into()).map(|key| (key, latest.clone())));
        }
        account.spent += job.spent + job.sampler.spent;
        if let Some(show) = options.on_progress {
            show(None);
        }
        Ok(job.outcome)
    }
}

impl Job<'_> {
    /// A rough tally of the launch, from a few rehearsed blocks.
    fn glance(&mut self) -> Option<Tally> {
        (can_rehearse(self.launch) && self.sampler.glance()).then(|| self.sampler.tally())
    }

    /// Runs the launch. `None` if it failed.
    fn study(&mut self, glance: Option<&Tally>, allowance: u64) -> Result<Option<Study>, LaunchError> {
        let (blocks, machine) = (self.launch.config.grid.count(), self.launch.machine());
        // Sampling a small launch would cost as much as watching it.
        let allowance = allowance.max(EFFORT[1]);
        let mut work = glance.map(|tally| tally.work(machine) as u64);
        if work > Some(allowance) {
            self.sampler.look_closer();
            work = Some(self.sampler.tally().work(machine) as u64);
        }
        let study = match work {
            Some(work) if work > allowance => self.sample(work / blocks)?,
            Some(work) => self.watch(work / blocks, allowance.saturating_mul(2))?,
            None => {
                let straight_through =
                    machine.stretches.values().map(|stretch| u64::from(stretch.length)).sum::<u64>();
                self.watch(straight_through * u64::from(self.launch.warps_per_block()), allowance)?
            }
        };
        Ok(Some(study).filter(|study| self.outcome.fault.is_none() && study.traces.heaviest.is_some()))
    }

    fn sample(&mut self, work: u64) -> Result<Study, LaunchError> {
        let sampler = &mut self.sampler;
        let coverage =
            Coverage::Sampled { blocks: sampler.sampled_blocks(), has_cut_loops: sampler.has_cut_loops };
        let study = Study {
            tally: sampler.tally(),
            traces: sampler.traces(work),
            locality: sampler.locality(),
            coverage,
        };
        self.compute_results(0).map(|()| study)
    }

    /// Watches the real run, until it ends or has cost `allowance`.
    fn watch(&mut self, work: u64, allowance: u64) -> Result<Study, LaunchError> {
        let (launch, options, blocks) = (self.launch, self.options, self.launch.config.grid.count());
        let show = |block, steps| show_progress(launch, options, block, Some(steps));
        let mut watcher = Watcher::new(launch, self.sampler.recorder(work));
        watcher.footprint = Some(self.sampler.footprint());
        watcher.on_progress = Some(&show);
        let mut done = 0;
        while done < blocks && watcher.steps < allowance && self.outcome.fault.is_none() {
            let end = if launch.can_split() { blocks.min(done + 1 + done / 4) } else { blocks };
            launch.progress.restrict_to(done..end);
            self.outcome.append(interp::run_observed(launch, &mut watcher));
            done = end;
        }
        self.spent += watcher.steps;
        self.compute_results(done)?;
        let mut tally = Tally::new(launch.machine());
        tally.add(&watcher.tally, blocks as f64 / done as f64);
        let coverage = if done == blocks {
            Coverage::Exact
        } else {
            Coverage::Sampled { blocks: done, has_cut_loops: false }
        };
        let locality = watcher.footprint.expect("it was just given one").locality(blocks);
        Ok(Study { tally, traces: watcher.recorder.traces, locality, coverage })
    }

    /// Runs the blocks from `first` on, unwatched.
    fn compute_results(&mut self, mut first: u64) -> Result<(), LaunchError> {
        let (launch, blocks) = (self.launch, self.launch.config.grid.count());
        let shows_progress = self.options.on_progress.is_some() && launch.can_split();
        let part =
            if shows_progress { (blocks / PARTS).max(PARTS * self.pool.threads() as u64) } else { blocks };
        while first < blocks && self.outcome.fault.is_none() && !self.options.skip_results {
            show_progress(launch, self.options, first, None);
            launch.progress.restrict_to(first..first.saturating_add(part));
            self.outcome.append(launch.run(self.pool)?);
            first += part;
        }
        Ok(())
    }
}

fn show_progress(launch: &Launch, options: &Options, block: u64, instructions: Option<u64>) {
    let (kernel, blocks) = (launch.func.source_name(), launch.config.grid.count());
    if let Some(show) = options.on_progress {
        show(Some(Progress { kernel, block, blocks, instructions }));
    }
}
