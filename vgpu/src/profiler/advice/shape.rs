//! The kinds of waste that a launch can have as a whole: too few blocks, lanes or resident warps.

use super::{Advice, Bottleneck, Unit};
use crate::profiler::{LaunchReport, Memory, Stall};
use crate::{AccessKind, Resource};

pub fn advise(report: &LaunchReport) -> Vec<Advice> {
    let rules = [cannot_launch, imbalance, small_grid, partial_warps, low_occupancy, spills, tail, waiting];
    rules.into_iter().filter_map(|rule| rule(report)).collect()
}

fn cannot_launch(report: &LaunchReport) -> Option<Advice> {
    (report.occupancy.blocks() == 0 && report.occupancy.limiters().any(|it| it == Resource::Registers))
        .then_some(())?;
    let doubt =
        if report.are_registers_given { "" } else { " (if our estimate is right: ask `nvcc -Xptxas -v`)" };
    let (threads, registers) = (report.config.block.count(), report.registers);
    let problem = format!(
        "{threads} threads with {registers} registers each do not fit in an SM, so a GPU would refuse this launch{doubt}"
    );
    advice(
        "too-many-registers",
        1.0,
        problem,
        format!("use smaller blocks, or add `__launch_bounds__({threads})`"),
    )
}

fn imbalance(report: &LaunchReport) -> Option<Advice> {
    let problem = format!(
        "uneven blocks: for {:.0}% of the time, the GPU waits for the few that have most to do",
        report.straggling * 100.0
    );
    let remedy = "share the work out evenly: split the large pieces among several blocks, and launch none that have nothing to do";
    advice("imbalance", report.straggling, problem, remedy.into())
}

fn small_grid(report: &LaunchReport) -> Option<Advice> {
    let (used, all) = (report.active_multiprocessors(), report.device.multiprocessors);
    (used < all && report.bottleneck() != Bottleneck::Launch).then_some(())?;
    let problem = format!("too few blocks: the grid has work for only {used} of the {all} SMs");
    let remedy = format!("split the work into more blocks, several times {all}");
    let shared_limit = [Unit::Dram, Unit::L2, Unit::Atomics].map(|unit| report.utilization(unit));
    advice(
        "small-grid",
        1.0 - shared_limit.into_iter().fold(f64::from(used) / f64::from(all), f64::max),
        problem,
        remedy,
    )
}

fn partial_warps(report: &LaunchReport) -> Option<Advice> {
    let (threads, width) = (report.config.block.count(), report.device.warp_size);
    let (warps, lanes) =
        (report.occupancy.warps_per_block, u64::from(report.occupancy.warps_per_block * width));
    let problem =
        format!("idle lanes: a block fills only {threads} of the {lanes} lanes in its {warps} warp(s)");
    let worth = (1.0 - threads as f64 / lanes as f64) * (1.0 - report.utilization(Unit::Dram));
    advice("partial-warp", worth, problem, format!("make the block's size a multiple of {width}"))
}

fn low_occupancy(report: &LaunchReport) -> Option<Advice> {
    let (occupancy, most) = (&report.occupancy, report.device.max_warps_per_multiprocessor());
    (matches!(report.bottleneck(), Bottleneck::Latency(_)) && occupancy.blocks() > 0).then_some(())?;
    let own_blocks = report.config.grid.count().div_ceil(report.device.multiprocessors.into());
    (report.active_multiprocessors() == report.device.multiprocessors).then_some(())?;
    let warps = own_blocks.min(occupancy.blocks().into()) as f64 * f64::from(occupancy.warps_per_block);
    let (cause, remedy) = match occupancy.limiters().next()? {
        _ if own_blocks < occupancy.blocks().into() => ("the grid is small".into(), "launch more threads"),
        Resource::Registers => (
            format!("each thread has {} registers", report.registers),
            "keep fewer values alive, or cap them with `__launch_bounds__`",
        ),
        Resource::Shared => (
            format!("each block has {} bytes of shared memory", report.shared_bytes),
            "use less shared memory, or more threads in each block",
        ),
        Resource::Blocks => (
            format!("it holds at most {} blocks", occupancy.blocks()),
            "use larger blocks, such as 256 threads",
        ),
        Resource::Warps => (
            "another block would not fit".into(),
            "use blocks that divide the SM evenly, such as 256 threads",
        ),
    };
    let problem = format!(
        "low occupancy: an SM has {warps:.0} of its {most} warps to hide latency with, because {cause}"
    );
    advice("occupancy", (1.0 - warps / f64::from(most)).min(headroom(report)), problem, remedy.into())
}

fn spills(report: &LaunchReport) -> Option<Advice> {
    let (spilled, local) = (report.spilled_registers, report.counters.plain_traffic(Memory::Local));
    (spilled > 0).then_some(())?;
    let problem = format!(
        "register spills: a thread needs {spilled} more than its {} registers, and keeps them in local memory",
        report.registers
    );
    let share = (local.requests / report.cost.load_store_cycles).min(1.0)
        * report.load_on(Unit::LoadStore, &report.counters, &report.cost);
    let worth = share.max(local.requests / report.counters.warp_instructions());
    advice(
        "spills",
        worth,
        problem,
        "loosen `__launch_bounds__`, or give each thread less to hold at once".into(),
    )
}

fn tail(report: &LaunchReport) -> Option<Advice> {
    let (blocks, sms) = (report.config.grid.count(), u64::from(report.device.multiprocessors));
    let most = blocks.div_ceil(sms);
    (most > 1 && report.bottleneck() != Bottleneck::Launch).then_some(())?;
    let problem = format!("uneven load: of {blocks} blocks, some SMs get {most} and others {}", most - 1);
    let worth = (1.0 - blocks as f64 / (most * sms) as f64) * (1.0 - report.utilization(Unit::Dram));
    advice("tail", worth, problem, format!("use many more blocks, or a multiple of {sms}"))
}

/// With nothing saturated, the line that holds warps up longest is the one to look at.
fn waiting(report: &LaunchReport) -> Option<Advice> {
    let Bottleneck::Latency(stall) = report.bottleneck() else { return None };
    let cycles_of = |line: &usize| report.lines[*line].cost.stalls[stall as usize];
    let line = (0..report.lines.len()).max_by(|a, b| cycles_of(a).total_cmp(&cycles_of(b)))?;
    let share = cycles_of(&line) / report.cost.warp_cycles();
    let remedy = match stall {
        _ if report.lines[line].counters.traffic(Memory::Global, AccessKind::Atomic).requests > 0.0 => {
            "wait for other blocks and for atomics less often: do more work between them"
        }
        Stall::Barrier => {
            "use fewer barriers (shuffles need none within a warp), or give each thread more work between them"
        }
        Stall::LongScoreboard => {
            "have more loads in flight: load several elements in each thread before using any, or use `float4`"
        }
        _ => "give each thread several independent chains of work, or launch more warps",
    };
    let problem = format!("warps spend {:.0}% of their time here, {}", share * 100.0, stall.in_words());
    // It is a symptom, so any cause that is found should come first.
    let found = advice("latency", share * headroom(report) / 2.0, problem, remedy.into());
    found.map(|advice| Advice { line: Some(line), ..advice })
}

/// The part of the time that could go before the busiest unit is full.
fn headroom(report: &LaunchReport) -> f64 {
    (1.0 - report.load_on(report.busiest_units()[0], &report.counters, &report.cost))
        * (1.0 - report.straggling)
}

fn advice(code: &'static str, worth: f64, problem: String, remedy: String) -> Option<Advice> {
    Some(Advice { code, line: None, worth, problem, remedy })
}
