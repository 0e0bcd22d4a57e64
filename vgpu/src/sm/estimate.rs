//! From a few simulated blocks to the whole launch.
//!
//! The simulation says what a visit to each stretch costs, and the counters say how many visits there were. That
//! scales the sample up, whether it lacks blocks or the later trips of a loop. The launch takes as long as its
//! busiest SM: the simulated waves, and then further waves at the steady rate that those reached.

use minicuda_compiler::entity::Table;

use super::multiprocessor::{Run, simulate};
use super::{BlockTrace, Cost, Schedule, Setting, Stall};
use crate::machine::StretchId;

/// A block that does this many times the average may outlast all the others, so it is also simulated alone.
const OUTLIER: f64 = 1.5;
/// The stalls that are other warps' doing.
const CONTENTION: [Stall; 3] = [Stall::NotSelected, Stall::MathPipeThrottle, Stall::Barrier];

type Visits = Table<StretchId, f64>;

#[derive(Clone)]
pub struct Estimate {
    pub cycles: f64,
    /// Of the whole launch, by line.
    pub lines: Vec<Cost>,
    pub simulated_blocks: u64,
    /// The part of the busiest SM's instructions that were simulated.
    pub simulated_share: f64,
    pub issued: u64,
    /// The part of the time in which only the longest block is still running.
    pub straggling: f64,
    pub schedule: Schedule,
}

/// `blocks` are some of one SM's, in order. `visits` is for the whole launch.
pub fn estimate(
    setting: &Setting,
    blocks: &[&BlockTrace],
    heaviest: &BlockTrace,
    visits: &Visits,
) -> Estimate {
    let (run, simulated) = (simulate(setting, blocks), count_visits(setting, blocks));
    let (grid, count) = (setting.blocks as f64, blocks.len() as f64);
    let own_blocks = setting.blocks.div_ceil(setting.profile.multiprocessors.into()) as f64;
    let mean_work = work_of(setting, visits) / grid;
    let mut lines = scale_up(setting, &run, &simulated, visits);

    // Stretches that the sample never reached are taken to cost what the others do.
    let unseen = visits.iter().map(|(id, &count)| if simulated[id] > 0.0 { 0.0 } else { count }).collect();
    let seen_share = (1.0 - work_of(setting, &unseen) / grid / mean_work).max(f64::EPSILON);
    let times = own_cycles(&lines) / own_cycles(&run.costs);
    rescale_contention(&mut lines, &run.costs, times);
    // How much more a real block does than a simulated one.
    let heavier = times * count / grid / seen_share;
    let cycles = (run.cycles + (own_blocks - count).max(0.0) * cycles_per_block(setting, &run)) * heavier;
    let mut estimate = Estimate {
        cycles,
        lines,
        simulated_blocks: blocks.len() as u64,
        simulated_share: (work_of(setting, &simulated) / (mean_work * own_blocks)).min(1.0),
        issued: run.issued,
        straggling: 0.0,
        schedule: run.schedule,
    };
    if heaviest.work > OUTLIER * mean_work {
        estimate.allow_for(setting, heaviest, &unseen);
    }
    blame_queues(&mut estimate.lines);
    top_up_reads(&mut estimate.lines, setting.locality.least_read);
    estimate
}

impl Estimate {
    /// No launch is shorter than its longest block, which may also be the only one to visit some stretches.
    fn allow_for(&mut self, setting: &Setting, block: &BlockTrace, unseen: &Visits) {
        let (alone, simulated) = (simulate(setting, &[block]), count_visits(setting, &[block]));
        let cycles = self.cycles.max(alone.cycles * block.work / work_of(setting, &simulated));
        (self.cycles, self.straggling) = (cycles, 1.0 - self.cycles / cycles.max(1.0));
        self.issued += alone.issued;
        let more = scale_up(setting, &alone, &simulated, unseen);
        self.lines.iter_mut().zip(&more).for_each(|(line, more)| line.add(more, 1.0));
    }
}

fn work_of(setting: &Setting, visits: &Visits) -> f64 {
    visits.iter().map(|(id, count)| count * f64::from(setting.machine.stretches[id].length)).sum()
}

fn own_cycles(costs: &[Cost]) -> f64 {
    let own = |cost: &Cost| {
        cost.warp_cycles() - CONTENTION.iter().map(|&stall| cost.stalls[stall as usize]).sum::<f64>()
    };
    costs.iter().map(own).sum::<f64>().max(1.0)
}

/// Waiting for other warps grows with all that they do, wherever it is that a warp waits.
fn rescale_contention(lines: &mut [Cost], simulated: &[Cost], times: f64) {
    for stall in CONTENTION.map(|stall| stall as usize) {
        let [scaled, original] =
            [&*lines, simulated].map(|costs| costs.iter().map(|cost| cost.stalls[stall]).sum::<f64>());
        lines
            .iter_mut()
            .for_each(|line| line.stalls[stall] *= original * times / scaled.max(f64::MIN_POSITIVE));
    }
}

/// Where one SM's blocks share data, the simulation sees only one of them pay its part of the fetch.
fn top_up_reads(lines: &mut [Cost], least: f64) {
    let read: f64 = lines.iter().map(|line| line.dram_bytes[0]).sum();
    lines.iter_mut().for_each(|line| line.dram_bytes[0] *= (least / read.max(1.0)).max(1.0));
}

/// A warp that queues for something is held up by whoever keeps it busy, not by its own instruction.
fn blame_queues(lines: &mut [Cost]) {
    let mut total = Cost::default();
    lines.iter().for_each(|line| total.add(line, 1.0));
    let mut share_out = |stall: Stall, load_of: &dyn Fn(&Cost) -> f64| {
        let per_load = total.stalls[stall as usize] / load_of(&total).max(1.0);
        lines.iter_mut().for_each(|line| line.stalls[stall as usize] = per_load * load_of(line));
    };
    share_out(Stall::NotSelected, &|cost| cost.stalls[Stall::Selected as usize]);
    share_out(Stall::MioThrottle, &|cost| cost.load_store_cycles);
    share_out(Stall::LgThrottle, &|cost| cost.load_store_cycles + cost.atomic_cycles);
    // The busier a pipeline, the more of the queueing is for it.
    share_out(Stall::MathPipeThrottle, &|cost| {
        cost.math_cycles.iter().zip(total.math_cycles).map(|(own, all)| own * all).sum()
    });
}

fn count_visits(setting: &Setting, blocks: &[&BlockTrace]) -> Visits {
    let mut visits = Table::filled(setting.machine.stretches.len(), 0.0);
    blocks
        .iter()
        .flat_map(|block| &block.warps)
        .flat_map(|warp| &warp.visits)
        .for_each(|&id| visits[id] += 1.0);
    visits
}

/// By line, what `wanted` visits cost if `simulated` ones cost what they did.
fn scale_up(setting: &Setting, run: &Run, simulated: &Visits, wanted: &Visits) -> Vec<Cost> {
    let mut lines = vec![Cost::default(); setting.machine.lines.len()];
    for (instruction, cost) in setting.machine.instructions.iter().zip(&run.costs) {
        lines[instruction.line as usize]
            .add(cost, wanted[instruction.stretch] / simulated[instruction.stretch].max(1.0));
    }
    lines
}

/// How often a block starts once the SM is in its stride, which the first wave is not.
fn cycles_per_block(setting: &Setting, run: &Run) -> f64 {
    let (resident, count) = (setting.resident_blocks as usize, run.starts.len());
    if count < 2 * resident {
        let turnover = f64::from(setting.profile.latency.block_start) * count.div_ceil(resident) as f64;
        return (run.cycles + turnover) / count as f64;
    }
    let later = (count / 2).max(resident)..count;
    let lifetimes: u64 = later.clone().map(|block| run.starts[block] - run.starts[block - resident]).sum();
    lifetimes as f64 / later.len() as f64 / resident as f64
}
