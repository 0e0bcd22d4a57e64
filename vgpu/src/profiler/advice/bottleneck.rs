//! What a launch's time goes to: the unit that is busiest, or the waiting if none is busy.

use strum::{EnumIter, IntoEnumIterator};

use crate::AccessKind::{Atomic, Read, Write};
use crate::profiler::{Cost, Counters, LaunchReport, Memory, SECTOR_BYTES, Stall};

/// A unit that is busy for this part of the time is what limits the launch.
const SATURATED: f64 = 0.6;

/// A part of the GPU that can do only so much in a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Unit {
    HostLink,
    Dram,
    L2,
    LoadStore,
    Atomics,
    Issue,
    Integer,
    Fp32,
    Fp64,
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck {
    /// The kernel is over so soon that starting it is most of its time.
    Launch,
    /// Most SMs get no block.
    IdleMultiprocessors,
    Throughput(Unit),
    /// Nothing is saturated: warps mostly wait for this, and there are too few to fill the gaps.
    Latency(Stall),
}

impl LaunchReport {
    pub fn bottleneck(&self) -> Bottleneck {
        let busiest = self.busiest_units()[0];
        if self.cycles / self.device.clock_ghz() < f64::from(self.device.host.kernel_ns) {
            Bottleneck::Launch
        } else if self.utilization(busiest) >= SATURATED * self.reach(busiest) && self.reach(busiest) > 0.5 {
            Bottleneck::Throughput(busiest)
        } else if 2 * self.active_multiprocessors() <= self.device.multiprocessors {
            Bottleneck::IdleMultiprocessors
        } else {
            let is_waiting = |stall: &Stall| match stall {
                // A blocking scheduler keeps ready warps waiting while it sits out a load.
                Stall::NotSelected => self.scheduling == crate::Scheduling::Blocking,
                _ => *stall != Stall::Selected,
            };
            Bottleneck::Latency(self.cost.worst_stalls().into_iter().find(is_waiting).unwrap_or(Stall::Wait))
        }
    }

    /// The part of the launch's time that a unit is busy, on average over the device.
    pub fn utilization(&self, unit: Unit) -> f64 {
        (self.busy_cycles(unit, &self.counters, &self.cost) / self.cycles).min(1.0)
    }

    pub fn busiest_units(&self) -> Vec<Unit> {
        let mut units: Vec<Unit> = Unit::iter().collect();
        units.sort_by(|&a, &b| {
            (self.utilization(b) / self.reach(b)).total_cmp(&(self.utilization(a) / self.reach(a)))
        });
        units
    }

    pub(crate) fn least_cycles(&self) -> f64 {
        let alone = |unit| self.busy_cycles(unit, &self.counters, &self.cost) / self.reach(unit);
        Unit::iter().map(alone).fold(0.0, f64::max)
    }

    /// The part of the launch's time that a line's work keeps a unit busy, where the unit is in use at all.
    pub(super) fn load_on(&self, unit: Unit, counters: &Counters, cost: &Cost) -> f64 {
        (self.busy_cycles(unit, counters, cost) / self.cycles / self.reach(unit)).min(1.0)
    }

    /// The part of a unit that the launch's blocks can get at.
    fn reach(&self, unit: Unit) -> f64 {
        match unit {
            Unit::HostLink | Unit::Dram | Unit::L2 | Unit::Atomics => 1.0,
            _ => f64::from(self.active_multiprocessors()) / f64::from(self.device.multiprocessors),
        }
    }

    /// How long some work would take if it had the unit to itself, in every SM.
    fn busy_cycles(&self, unit: Unit, counters: &Counters, cost: &Cost) -> f64 {
        let (device, core) = (&self.device, &self.device.core);
        let sms = f64::from(device.multiprocessors);
        let on_pipeline = |index: usize| cost.math_cycles[index] / f64::from(core.schedulers) / sms;
        match unit {
            Unit::HostLink => {
                let [read, written, updated] =
                    [Read, Write, Atomic].map(|kind| counters.traffic(Memory::Global, kind).host_sectors);
                let missed = 1.0 - cost.l1_hits / cost.l1_sectors.max(1.0);
                // The link carries both ways at once.
                ((read * missed).max(written) + updated) * SECTOR_BYTES as f64 / device.host.pinned_gb_per_s
                    * device.clock_ghz()
            }
            Unit::Dram => cost.dram_bytes.iter().sum::<f64>() / device.peak_gb_per_s() * device.clock_ghz(),
            Unit::L2 => cost.l2_work * SECTOR_BYTES as f64 / device.memory.l2_gb_per_s * device.clock_ghz(),
            Unit::LoadStore => cost.load_store_cycles / sms,
            Unit::Atomics => cost.atomic_cycles / f64::from(self.active_multiprocessors()),
            Unit::Issue => {
                let per_cycle = f64::from(core.schedulers * core.issue_width) / f64::from(core.issue_cycles);
                counters.warp_instructions() / per_cycle / sms
            }
            Unit::Integer => on_pipeline(0),
            Unit::Fp32 => on_pipeline(1),
            Unit::Fp64 => on_pipeline(2),
            Unit::Special => on_pipeline(3),
        }
    }
}

impl Cost {
    /// The commonest first.
    pub fn worst_stalls(&self) -> Vec<Stall> {
        let mut stalls: Vec<Stall> = Stall::iter().collect();
        stalls.sort_by(|&a, &b| self.stalls[b as usize].total_cmp(&self.stalls[a as usize]));
        stalls
    }
}

impl Unit {
    pub fn in_words(self) -> &'static str {
        match self {
            Unit::HostLink => "the link to pinned host memory",
            Unit::Dram => "DRAM",
            Unit::L2 => "the L2 cache",
            Unit::LoadStore => "L1 and shared memory",
            Unit::Atomics => "atomics on one address",
            Unit::Issue => "instruction issue",
            Unit::Integer => "integer arithmetic",
            Unit::Fp32 => "multiply-adds",
            Unit::Fp64 => "double arithmetic",
            Unit::Special => "special functions",
        }
    }
}

impl Stall {
    /// What a warp is doing, to follow "it is".
    pub fn in_words(self) -> &'static str {
        match self {
            Stall::Selected => "issuing",
            Stall::NotSelected => "ready while another warp has the scheduler",
            Stall::Wait => "waiting for arithmetic",
            Stall::ShortScoreboard => "waiting for shared memory or a special function",
            Stall::LongScoreboard => "waiting for global or local memory",
            Stall::MathPipeThrottle => "queueing for arithmetic",
            Stall::MioThrottle => "queueing for shared memory",
            Stall::LgThrottle => "queueing for global or local memory",
            Stall::Barrier => "waiting at a barrier",
            Stall::Membar => "waiting at a fence",
            Stall::BranchResolving => "waiting for a branch",
            Stall::Drain => "finishing stores",
        }
    }
}
