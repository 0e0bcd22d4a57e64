//! From a few simulated blocks to the whole launch.
//!
//! The simulation says what a visit to each stretch costs, and the counters say how many visits there were. That
//! scales the sample up, whether it lacks blocks or the later trips of a loop. The launch takes as long as its
//! busiest SM: the simulated waves, and then further waves at the steady rate that those reached.

use minicuda_compiler::entity::Table;

use super::multiprocessor::{Run, simulate};
use super::{BlockTrace, Cost, Setting, Stall};
use crate::machine::StretchId;

/// A block that does this many times the average may outlast all the others, so it is also simulated alone.
const OUTLIER: f64 = 1.5;

#[derive(Clone)]
pub struct Estimate {
    pub cycles: f64,
    /// Of the whole launch, by line.
    pub lines: Vec<Cost>,
    pub simulated_blocks: u64,
    /// The part of the busiest SM's instructions that were simulated.
    pub simulated_share: f64,
    pub issued: u64,
}

/// `blocks` are some of one SM's, in order. `visits` is for the whole launch.
pub fn estimate(
    setting: &Setting,
    blocks: &[&BlockTrace],
    heaviest: &BlockTrace,
    visits: &Table<StretchId, f64>,
) -> Estimate {
    let (machine, grid) = (setting.machine, setting.blocks as f64);
    let own_blocks = setting.blocks.div_ceil(setting.profile.multiprocessors.into()) as f64;
    let work_of = |visits: &Table<StretchId, f64>| -> f64 {
        visits.iter().map(|(id, count)| count * f64::from(machine.stretches[id].length)).sum()
    };
    let (run, simulated) = (simulate(setting, blocks), count_visits(setting, blocks));
    let lines = scale_up(setting, &run, &simulated, visits);

    // Stretches that the sample never reached are taken to cost what the others do.
    let seen = visits.iter().map(|(id, &count)| if simulated[id] > 0.0 { count } else { 0.0 }).collect();
    let total = |costs: &[Cost]| costs.iter().map(Cost::warp_cycles).sum::<f64>().max(1.0);
    let heavier = total(&lines) / grid / (total(&run.costs) / blocks.len() as f64) * work_of(visits)
        / work_of(&seen).max(1.0);
    let further_blocks = (own_blocks - blocks.len() as f64).max(0.0);
    let cycles = (run.cycles + further_blocks * cycles_per_block(setting, &run)) * heavier;
    let simulated_share = (work_of(&simulated) / (work_of(visits) / grid * own_blocks)).min(1.0);
    let mut estimate = Estimate {
        cycles,
        lines,
        simulated_blocks: blocks.len() as u64,
        simulated_share,
        issued: run.issued,
    };

    if heaviest.work > OUTLIER * work_of(visits) / grid {
        let (alone, simulated) = (simulate(setting, &[heaviest]), count_visits(setting, &[heaviest]));
        estimate.cycles = cycles.max(alone.cycles * heaviest.work / work_of(&simulated));
        estimate.issued += alone.issued;
        let unseen = visits.iter().map(|(id, &count)| count - seen[id]).collect();
        let more = scale_up(setting, &alone, &simulated, &unseen);
        estimate.lines.iter_mut().zip(&more).for_each(|(line, more)| line.add(more, 1.0));
    }
    blame_queues(&mut estimate.lines);
    estimate
}

/// A warp that queues for the load-store pipeline is held up by whoever fills it, not by its own request.
fn blame_queues(lines: &mut [Cost]) {
    let load_of = |line: &Cost| line.load_store_cycles + line.atomic_cycles;
    let load: f64 = lines.iter().map(load_of).sum();
    for stall in [Stall::LgThrottle, Stall::MioThrottle].map(|stall| stall as usize) {
        let total: f64 = lines.iter().map(|line| line.stalls[stall]).sum();
        lines
            .iter_mut()
            .for_each(|line| line.stalls[stall] = total * load_of(line) / load.max(f64::MIN_POSITIVE));
    }
}

fn count_visits(setting: &Setting, blocks: &[&BlockTrace]) -> Table<StretchId, f64> {
    let mut visits = Table::filled(setting.machine.stretches.len(), 0.0);
    blocks
        .iter()
        .flat_map(|block| &block.warps)
        .flat_map(|warp| &warp.visits)
        .for_each(|&id| visits[id] += 1.0);
    visits
}

/// By line, what `wanted` visits cost if `simulated` ones cost what they did.
fn scale_up(
    setting: &Setting,
    run: &Run,
    simulated: &Table<StretchId, f64>,
    wanted: &Table<StretchId, f64>,
) -> Vec<Cost> {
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
