//! All that the profiler has found out about one launch.

use std::sync::Arc;

use super::tally::Tally;
use super::watch::Traces;
use super::{Counters, Options};
use crate::launch::Launch;
use crate::sm::{self, BlockTrace, Cost, Locality, Schedule};
use crate::walk::Listing;
use crate::{LaunchConfig, Occupancy, Profile, Scheduling};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LaunchReport {
    pub device: Arc<Profile>,
    /// As a launch spells it.
    pub kernel: String,
    /// With its template arguments, and its parameters if it is overloaded.
    pub signature: String,
    pub config: LaunchConfig,
    pub coverage: Coverage,
    /// For each thread.
    pub registers: u32,
    pub are_registers_given: bool,
    pub spilled_registers: u32,
    /// For each block, static and dynamic.
    pub shared_bytes: u64,
    pub occupancy: Occupancy,
    pub counters: Counters,
    /// The warp instructions of the IR that `minicuda ir` prints.
    pub ir_instructions: f64,
    /// In order, those that ran.
    pub lines: Vec<LineReport>,

    // The rest is modelled.
    pub cost: Cost,
    /// From the start of the first block to the end of the last.
    pub cycles: f64,
    /// The part of those in which only the longest block is still running.
    pub straggling: f64,
    pub scheduling: Scheduling,
    pub simulated_blocks: u64,
    pub simulated_instructions: u64,
    /// The part of the busiest SM's work that was simulated.
    pub simulated_share: f64,
    /// The part of the IR instructions that do what a GPU has texture or tensor units for.
    pub emulated_share: f64,
    pub drawing: Option<Arc<Drawing>>,
}

/// What the lab needs besides the figures.
#[derive(Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Drawing {
    pub listing: Listing,
    pub interleaved: Schedule,
    /// The same blocks on an SM whose schedulers wait for each load, and how many times longer the launch then takes.
    pub blocking: Schedule,
    pub slowdown: f64,
    /// For the first two waves and the last: the wave's number, and each SM's blocks.
    pub waves: Vec<(u64, Vec<Vec<u64>>)>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LineReport {
    pub file: String,
    pub line: u32,
    /// Empty if the file is not at hand.
    pub text: String,
    pub counters: Counters,
    pub cost: Cost,
}

/// Where the counters come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Exact,
    /// They are scaled up from so many blocks, and perhaps from some of their loops' trips.
    Sampled {
        blocks: u64,
        has_cut_loops: bool,
    },
    /// They are those of an earlier launch of the same shape.
    Repeated,
}

/// What has been seen of a launch.
pub(super) struct Study {
    pub tally: Tally,
    /// There is a heaviest.
    pub traces: Traces,
    pub locality: Locality,
    pub coverage: Coverage,
}

impl LaunchReport {
    pub(super) fn new(launch: &Launch, options: &Options, study: &Study, is_drawn: bool) -> Self {
        let (machine, occupancy) = (launch.machine(), launch.occupancy(options.registers));
        let setting = sm::Setting {
            profile: launch.profile,
            machine,
            locality: &study.locality,
            keeps_schedule: is_drawn,
            scheduling: options.scheduling.unwrap_or(launch.profile.core.scheduling),
            blocks: launch.config.grid.count(),
            resident_blocks: occupancy.blocks().max(1),
            shared_bytes_per_block: occupancy.allocated_shared_per_block,
        };
        let estimate = study.estimate(&setting);
        let drawing = is_drawn.then(|| study.draw(launch, &setting, &estimate).into());
        let lines = lines(launch, study.tally.by_line(machine, launch.profile.warp_size), estimate.lines);
        let (mut counters, mut cost) = (Counters::default(), Cost::default());
        for line in &lines {
            counters.add(&line.counters);
            cost.add(&line.cost, 1.0);
        }
        let mut report = Self {
            device: launch.program.profile.clone(),
            kernel: launch.func.source_name().into(),
            signature: launch.func.name.clone(),
            config: launch.config,
            coverage: study.coverage,
            registers: options.registers.unwrap_or(machine.registers),
            are_registers_given: options.registers.is_some(),
            spilled_registers: machine.spilled,
            shared_bytes: launch.shared_bytes(),
            occupancy,
            counters,
            ir_instructions: study.tally.work(machine),
            lines,
            cost,
            cycles: estimate.cycles.max(1.0),
            straggling: estimate.straggling,
            scheduling: setting.scheduling,
            simulated_blocks: estimate.simulated_blocks,
            simulated_instructions: estimate.issued,
            simulated_share: estimate.simulated_share,
            drawing,
            emulated_share: study.tally.emulated_work(machine) / study.tally.work(machine),
        };
        // However the sample was scaled, no unit can do more than its peak.
        report.cycles = report.cycles.max(report.least_cycles());
        report
    }

    /// With the fixed cost of any launch.
    pub fn nanoseconds(&self) -> f64 {
        self.cycles / self.device.clock_ghz() + f64::from(self.device.host.kernel_ns)
    }

    pub fn warps(&self) -> f64 {
        self.config.grid.count() as f64 * f64::from(self.occupancy.warps_per_block)
    }

    pub fn active_multiprocessors(&self) -> u32 {
        self.config.grid.count().min(self.device.multiprocessors.into()) as u32
    }

    /// How many times over its blocks would fill the device.
    pub fn waves(&self) -> f64 {
        self.config.grid.count() as f64
            / f64::from(self.device.multiprocessors * self.occupancy.blocks().max(1))
    }

    /// The part of an SM's warp slots that its blocks could fill.
    pub fn theoretical_occupancy(&self) -> f64 {
        f64::from(self.occupancy.warps()) / f64::from(self.device.max_warps_per_multiprocessor())
    }

    /// The part that they do fill, on average over the SMs that have any.
    pub fn achieved_occupancy(&self) -> f64 {
        let slots = f64::from(self.active_multiprocessors() * self.device.max_warps_per_multiprocessor());
        let most = f64::from(self.occupancy.warps().max(self.occupancy.warps_per_block));
        (self.cost.warp_cycles() / self.cycles / slots)
            .min(most / f64::from(self.device.max_warps_per_multiprocessor()))
    }

    pub fn dram_bytes(&self) -> f64 {
        self.cost.dram_bytes.iter().sum()
    }

    pub fn flops(&self) -> f64 {
        self.counters.flops.iter().sum()
    }

    /// The most GFLOP/s that the device can do in the precision that the launch mostly uses.
    pub fn peak_gflop_per_s(&self) -> f64 {
        let ([single, double], core) = (self.counters.flops, &self.device.core);
        self.device.peak_gflop_per_s(if double > single { core.fp64_lanes } else { core.fp32_lanes })
    }
}

impl Study {
    fn draw(&self, launch: &Launch, setting: &sm::Setting, usual: &sm::Estimate) -> Drawing {
        let blocking = self.estimate(&sm::Setting { scheduling: Scheduling::Blocking, ..*setting });
        let last = setting.waves() - 1;
        let shown = (0..=last.min(1)).chain((last > 1).then_some(last));
        let sms = 0..u64::from(launch.profile.multiprocessors);
        Drawing {
            listing: Listing::new(launch.module, &launch.kernel.functions),
            interleaved: usual.schedule.clone(),
            slowdown: blocking.cycles / usual.cycles.max(1.0),
            blocking: blocking.schedule,
            waves: shown
                .map(|wave| (wave, sms.clone().map(|sm| setting.blocks_on(sm, wave).collect()).collect()))
                .collect(),
        }
    }

    fn estimate(&self, setting: &sm::Setting) -> sm::Estimate {
        let heaviest = self.traces.heaviest.as_ref().expect("a block has been watched");
        let mut blocks: Vec<&BlockTrace> = self.traces.wanted.iter().collect();
        // If the watch ended before it reached the chosen blocks, one has to stand in for them.
        let own = setting.blocks.div_ceil(setting.profile.multiprocessors.into());
        blocks.resize(blocks.len().max(own.min(setting.resident_blocks.into()) as usize), heaviest);
        sm::estimate(
            setting,
            &blocks,
            heaviest,
            &self.tally.stretches.values().map(|visits| visits.warps).collect(),
        )
    }
}

fn lines(launch: &Launch, counters: Vec<Counters>, costs: Vec<Cost>) -> Vec<LineReport> {
    let mut found: Vec<_> = launch.machine().lines.iter().zip(counters.into_iter().zip(costs)).collect();
    found.retain(|(_, (counters, cost))| *counters != Counters::default() || *cost != Cost::default());
    found.sort_by_key(|&(place, _)| place);
    let mut lines = Vec::new();
    for group in found.chunk_by(|a, b| a.0.0 == b.0.0) {
        let source = launch.module.sources.get(group[0].0.0);
        let texts: Vec<&str> =
            source.and_then(|file| file.text.as_deref()).unwrap_or_default().lines().collect();
        lines.extend(group.iter().map(|&(&(_, line), (ref counters, ref cost))| LineReport {
            file: source.map(|file| file.name.clone()).unwrap_or_default(),
            line,
            text: texts.get((line as usize).wrapping_sub(1)).map_or("", |text| text.trim()).into(),
            counters: counters.clone(),
            cost: cost.clone(),
        }));
    }
    lines
}
