//! The kinds of waste that one line can have.
//!
//! Each is worth the line's share of the time, times the part of its work that is needless. That share is the
//! larger of two: the warps' cycles that it holds up, and the time that it takes of a unit which others need too.

use super::{Advice, Unit};
use crate::AccessKind::{self, Atomic, Read, Write};
use crate::profiler::{Class, Cost, LaunchReport, LineReport, Memory, SECTOR_BYTES, Stall, Traffic};

/// Less waste than this, such as the fifth sector of a misaligned row, is not worth a change.
const TOLERATED: f64 = 1.3;

pub fn advise(report: &LaunchReport, index: usize) -> Vec<Advice> {
    let line = Line { report, index, of: &report.lines[index] };
    let rules = [
        Line::uncoalesced,
        Line::conflicts,
        Line::contention,
        Line::constants,
        Line::local,
        Line::doubles,
        Line::divergence,
        Line::division,
    ];
    rules.into_iter().filter_map(|rule| rule(&line)).collect()
}

struct Line<'a> {
    report: &'a LaunchReport,
    index: usize,
    of: &'a LineReport,
}

impl Line<'_> {
    fn uncoalesced(&self) -> Option<Advice> {
        let excess = |kind| {
            self.traffic(Memory::Global, kind).sectors - self.traffic(Memory::Global, kind).ideal_sectors
        };
        let (kind, verb) = if excess(Write) > excess(Read) { (Write, "store") } else { (Read, "load") };
        let (traffic, all) =
            (self.traffic(Memory::Global, kind), self.of.counters.plain_traffic(Memory::Global));
        // Idle lanes leave gaps too, but then the addresses are not to blame.
        let full_warp =
            traffic.bytes / traffic.lanes * f64::from(self.report.device.warp_size) / SECTOR_BYTES as f64;
        let is_spread = traffic.sectors / traffic.requests > full_warp + 1.0;
        (is_spread && traffic.sectors > TOLERATED * traffic.ideal_sectors).then_some(())?;
        let problem = format!(
            "uncoalesced {verb}s: a warp's request touches {} sectors of 32 bytes where {} would do, and uses {:.0}% of them",
            short(traffic.sectors / traffic.requests),
            short(traffic.ideal_sectors / traffic.requests),
            100.0 * traffic.bytes / (traffic.sectors * SECTOR_BYTES as f64),
        );
        let remedy = "make neighbouring threads (`threadIdx.x`) use neighbouring addresses: swap the roles of x and y, \
                      split an array of structs into arrays, or go through a tile in shared memory";
        let share = self.share(&[Unit::Dram, Unit::L2, Unit::LoadStore]);
        self.advice("uncoalesced", share * (1.0 - all.ideal_sectors / all.sectors), problem, remedy)
    }

    fn conflicts(&self) -> Option<Advice> {
        let worse = |a: Traffic, b: Traffic| if a.extra_passes() > b.extra_passes() { a } else { b };
        let traffic = worse(self.traffic(Memory::Shared, Write), self.traffic(Memory::Shared, Read));
        (traffic.passes > TOLERATED * traffic.ideal_passes).then_some(())?;
        let problem = format!(
            "{}-way bank conflicts: a warp's request takes {} passes over shared memory where {} would do",
            short(traffic.passes / traffic.ideal_passes),
            short(traffic.passes / traffic.requests),
            short(traffic.ideal_passes / traffic.requests),
        );
        let remedy = "pad each row by one element, as in `tile[32][33]`, or have neighbouring threads use neighbouring words";
        self.advice("bank-conflicts", self.share(&[Unit::LoadStore]) * waste(&traffic), problem, remedy)
    }

    fn contention(&self) -> Option<Advice> {
        let (global, shared) = (self.traffic(Memory::Global, Atomic), self.traffic(Memory::Shared, Atomic));
        if global.requests > 0.0 {
            let problem = format!(
                "contended atomics: {:.0} updates of global memory queue for the same few addresses",
                global.lanes
            );
            let remedy = "combine values within each block first, in shared memory or by shuffles, and then update global memory once";
            return self.advice("atomics", self.load_on(Unit::Atomics), problem, remedy);
        }
        (shared.passes > TOLERATED * shared.ideal_passes).then_some(())?;
        let problem = format!(
            "contended atomics: {} lanes of a warp take turns at one bank",
            short(shared.passes / shared.requests)
        );
        let remedy = "combine a warp's values by shuffles first, or spread the counters over several copies";
        self.advice("atomics", self.share(&[Unit::LoadStore]) * waste(&shared), problem, remedy)
    }

    fn constants(&self) -> Option<Advice> {
        let traffic = self.traffic(Memory::Constant, Read);
        (traffic.passes > TOLERATED * traffic.ideal_passes).then_some(())?;
        let problem = format!(
            "constant memory is read at {} addresses in a warp, one after another",
            short(traffic.passes / traffic.requests)
        );
        let remedy = "keep a table that each thread indexes differently in shared or global memory";
        self.advice("constant", self.share(&[Unit::LoadStore]) * waste(&traffic), problem, remedy)
    }

    fn local(&self) -> Option<Advice> {
        let [local, global] =
            [Memory::Local, Memory::Global].map(|memory| self.of.counters.plain_traffic(memory));
        (local.requests > 0.0 && self.report.spilled_registers == 0).then_some(())?;
        let problem =
            "an array or struct is in local memory, which is off the chip, rather than in registers".into();
        let remedy =
            "index it only by constants (a loop with `#pragma unroll` will do), or move it to shared memory";
        let share =
            self.share(&[Unit::L2, Unit::LoadStore]) * local.sectors / (local.sectors + global.sectors);
        self.advice("local-memory", share / 2.0, problem, remedy)
    }

    fn doubles(&self) -> Option<Advice> {
        let core = &self.report.device.core;
        let slowdown = f64::from(core.fp32_lanes) / f64::from(core.fp64_lanes);
        (slowdown >= 8.0 && self.of.counters.instructions[Class::Fp64 as usize] > 0.0).then_some(())?;
        let problem = format!("double precision is {slowdown:.0} times slower than single on this GPU");
        let remedy =
            "use `float` if it is precise enough: a constant such as `2.0` is a double, and `2.0f` is not";
        self.advice("double-precision", self.load_on(Unit::Fp64), problem, remedy)
    }

    fn divergence(&self) -> Option<Advice> {
        let (counters, report) = (&self.of.counters, self.report);
        let lanes = counters.working_lanes / counters.warp_instructions();
        // A partial warp is the launch's doing, not this line's.
        let usual = report.config.block.count() as f64 / f64::from(report.occupancy.warps_per_block);
        (usual > TOLERATED * lanes || counters.divergent_branches > counters.branches / 4.0).then_some(())?;
        let mut problem = format!(
            "divergence: {} of a warp's {} lanes are active here on average",
            short(lanes),
            report.device.warp_size
        );
        if counters.divergent_branches > 0.0 {
            problem += &format!(
                ", and its branch splits the warp {:.0}% of the time",
                100.0 * counters.divergent_branches / counters.branches
            );
        }
        let remedy = "arrange the work so that the threads of a warp take the same branches and go round loops equally often";
        self.advice("divergence", self.computing() * (1.0 - lanes / usual), problem, remedy)
    }

    fn division(&self) -> Option<Advice> {
        let part = self.of.counters.dividing / self.of.counters.warp_instructions();
        let problem = "an integer `/` or `%` by a variable takes about 20 instructions".into();
        let remedy =
            "divide by a constant, use `>>` and `&` for a power of two, or carry the index along instead";
        self.advice("division", self.computing() * part, problem, remedy)
    }

    /// Its share of the time, less the waits that would be as long with fewer instructions.
    fn computing(&self) -> f64 {
        let Cost { stalls, .. } = &self.of.cost;
        let waiting = stalls[Stall::LongScoreboard as usize] + stalls[Stall::Barrier as usize];
        let own = (self.of.cost.warp_cycles() - waiting) / self.report.cost.warp_cycles();
        let units = [Unit::Issue, Unit::Integer, Unit::Fp32, Unit::Fp64, Unit::Special];
        units.into_iter().map(|unit| self.load_on(unit)).fold(own, f64::max)
    }

    fn traffic(&self, memory: Memory, kind: AccessKind) -> Traffic {
        *self.of.counters.traffic(memory, kind)
    }

    fn load_on(&self, unit: Unit) -> f64 {
        self.report.load_on(unit, &self.of.counters, &self.of.cost)
    }

    fn share(&self, units: &[Unit]) -> f64 {
        let held_up = self.of.cost.warp_cycles() / self.report.cost.warp_cycles();
        units.iter().map(|&unit| self.load_on(unit)).fold(held_up, f64::max)
    }

    fn advice(&self, code: &'static str, worth: f64, problem: String, remedy: &str) -> Option<Advice> {
        Some(Advice { code, line: Some(self.index), worth, problem, remedy: remedy.into() })
    }
}

fn waste(traffic: &Traffic) -> f64 {
    traffic.extra_passes() / traffic.passes
}

/// With one decimal place, unless that is 0.
fn short(number: f64) -> String {
    format!("{number:.1}").trim_end_matches(".0").into()
}
