//! A warp scheduler, and its part of the pipelines.
//!
//! In each cycle it issues from one warp whose operands have arrived and whose pipeline has room. That is all the
//! latency hiding there is: while some warps wait, others issue. A pipeline with 16 lanes takes two cycles over a
//! warp of 32, however many of them are active.

use std::collections::VecDeque;

use super::memory::{Hierarchy, Request};
use super::warp::{Pending, Warp};
use super::{Access, Cost, Setting, Stall};
use crate::Scheduling;
use crate::machine::{Instruction, Kind};
use crate::profiler::{FIRST_LOCAL_LINE, Touch};

/// How many of a scheduler's requests may be waiting for the load-store pipeline.
const QUEUE_DEPTH: usize = 4;
/// `printf` and `malloc` take about as long as so many trips to DRAM.
const SERVICE_TRIPS: u32 = 10;

pub struct Scheduler<'a> {
    setting: &'a Setting<'a>,
    /// The slots of its warps, oldest first.
    pub warps: Vec<usize>,
    last: usize,
    /// For each arithmetic pipeline, the cycles that an instruction takes of it and when it is free.
    pipelines: [(f64, f64); 4],
    /// When its latest requests enter the load-store pipeline.
    queue: VecDeque<u64>,
    /// It can issue nothing before this...
    busy_until: u64,
    /// ...and has nothing to issue before this.
    pub wakes_at: u64,
}

/// The parts of the SM that schedulers share.
pub struct Shared<'a> {
    pub warps: Vec<Option<Warp<'a>>>,
    /// By slot. `u64::MAX` for a warp at a barrier.
    pub ready_at: Vec<u64>,
    pub memory: Hierarchy<'a>,
    /// By instruction.
    pub costs: Vec<Cost>,
    pub issued: u64,
}

/// What the multiprocessor must see to.
pub enum Event {
    /// The warp in this slot has issued this barrier instruction.
    Arrived(usize, u32),
    Ended(usize),
}

impl<'a> Scheduler<'a> {
    pub fn new(setting: &'a Setting<'a>) -> Self {
        let core = &setting.profile.core;
        let cycles = |lanes: u32| f64::from(setting.profile.warp_size * core.schedulers) / f64::from(lanes);
        let pipelines =
            [core.int_lanes, core.fp32_lanes, core.fp64_lanes, core.sfu_lanes].map(|it| (cycles(it), 0.0));
        let queue = VecDeque::from([0; QUEUE_DEPTH]);
        Self { setting, warps: Vec::new(), last: 0, pipelines, queue, busy_until: 0, wakes_at: u64::MAX }
    }

    /// One of its warps will be ready then.
    pub fn expect(&mut self, cycle: u64) {
        self.wakes_at = self.wakes_at.min(cycle.max(self.busy_until));
    }

    pub fn step(&mut self, now: u64, shared: &mut Shared<'a>) -> Option<Event> {
        let Some(slot) = self.pick(now, shared) else {
            self.wakes_at = self.warps.iter().map(|&slot| shared.ready_at[slot]).min().unwrap_or(u64::MAX);
            return None;
        };
        let core = &self.setting.profile.core;
        (self.last, self.busy_until) = (slot, now + u64::from(core.issue_cycles));
        let mut event = self.issue(now, slot, shared);
        for _ in 1..core.issue_width {
            if event.is_none() && self.can_issue(now, slot, shared) {
                event = self.issue(now, slot, shared);
            }
        }
        self.wakes_at = self.busy_until;
        event
    }

    fn pick(&self, now: u64, shared: &mut Shared<'a>) -> Option<usize> {
        let place = self.warps.iter().position(|&slot| slot == self.last);
        let mut is_ready = |slot: &usize| self.can_issue(now, *slot, shared);
        if self.setting.scheduling == Scheduling::RoundRobin {
            let (before, after) = self.warps.split_at(place.map_or(0, |place| place + 1));
            return after.iter().chain(before).copied().find(is_ready);
        }
        place.map(|_| self.last).filter(&mut is_ready).or_else(|| self.warps.iter().copied().find(is_ready))
    }

    /// A warp that finds its pipeline busy is put off until it will not be.
    fn can_issue(&self, now: u64, slot: usize, shared: &mut Shared<'a>) -> bool {
        let Some(warp) = shared.warps[slot].as_mut().filter(|_| shared.ready_at[slot] <= now) else {
            return false;
        };
        let Some(instruction) = warp.instruction() else { return true };
        let (until, stall) = match pipeline_of(instruction.kind) {
            Some(pipeline) => (self.pipelines[pipeline].1 as u64, Stall::MathPipeThrottle),
            None if !uses_load_store(instruction.kind) || self.queue[0] <= now => return true,
            None if instruction.request.is_some_and(|it| !warp.access(it.ordinal).1.is_empty()) => {
                (self.queue[0], Stall::LgThrottle)
            }
            None => (self.queue[0], Stall::MioThrottle),
        };
        if until > now {
            if self.setting.scheduling == Scheduling::Blocking {
                // It was ready all the while that the scheduler sat out a load.
                warp.wait_for(
                    Pending { until: now, cause: warp.pc, stall: Stall::NotSelected },
                    &mut shared.costs,
                );
            }
            warp.wait_for(Pending { until, cause: warp.pc, stall }, &mut shared.costs);
            shared.ready_at[slot] = until;
        }
        until <= now
    }

    fn issue(&mut self, now: u64, slot: usize, shared: &mut Shared<'a>) -> Option<Event> {
        let Shared { warps, ready_at, memory, costs, issued } = shared;
        let warp = warps[slot].as_mut().expect("it was picked");
        let (Some(instruction), cause) = (warp.instruction(), warp.pc) else {
            return Some(Event::Ended(slot));
        };
        let latency = &self.setting.profile.latency;
        let after = |cycles: u32, stall| Pending { until: now + u64::from(cycles), cause, stall };
        warp.wait_for(after(0, Stall::NotSelected), costs);
        warp.wait_for(after(1, Stall::Selected), costs);
        *issued += 1;
        if let Some(pipeline) = pipeline_of(instruction.kind) {
            let (cycles, free) = &mut self.pipelines[pipeline];
            *free = free.max(now as f64) + *cycles;
            costs[cause as usize].math_cycles[pipeline] += *cycles;
        }
        let result = match instruction.kind {
            Kind::Int | Kind::IntMul | Kind::Fp32 | Kind::Barrier => after(latency.arithmetic, Stall::Wait),
            Kind::Fp64 => after(latency.fp64, Stall::Wait),
            Kind::Sfu | Kind::Position => after(latency.sfu, Stall::ShortScoreboard),
            Kind::Branch => after(latency.branch, Stall::BranchResolving),
            Kind::Service => after(SERVICE_TRIPS * latency.dram, Stall::LongScoreboard),
            Kind::Fence => Pending {
                until: warp.last_store.until.max(now) + u64::from(latency.l2),
                cause,
                stall: Stall::Membar,
            },
            _ => self.request(now, slot, warp, instruction, memory, &mut costs[cause as usize]),
        };
        // The next instruction is not known until these are done.
        let holds_warp = matches!(instruction.kind, Kind::Branch | Kind::Service | Kind::Fence);
        let operands = warp.advance(result);
        if instruction.kind == Kind::Barrier {
            (ready_at[slot], warp.after_barrier) = (u64::MAX, operands);
            return Some(Event::Arrived(slot, cause));
        }
        if holds_warp {
            warp.wait_for(result, costs);
        }
        warp.wait_for(operands, costs);
        ready_at[slot] = if holds_warp || operands.until > now { warp.clock } else { now };
        None
    }

    fn request(
        &mut self,
        now: u64,
        slot: usize,
        warp: &mut Warp,
        instruction: &Instruction,
        memory: &mut Hierarchy,
        cost: &mut Cost,
    ) -> Pending {
        let (kind, plain) = (instruction.kind, Access::default());
        let spilled = [Touch::whole(FIRST_LOCAL_LINE + u64::from(instruction.spill_slot))];
        let (access, touches) = match instruction.request {
            Some(request) => warp.access(request.ordinal),
            None => (&plain, if kind == Kind::Shuffle { &[] } else { &spilled[..] }),
        };
        let is_merged = instruction.request.is_some_and(|request| request.merged_bytes.is_some());
        let cycles = f64::from(if is_merged { access.demand.merged_cycles } else { access.demand.cycles });
        let site = instruction.request.map(|request| request.site);
        let is_volatile = site.is_some_and(|site| self.setting.machine.sites[site].is_volatile);
        let (start, done) = memory.serve(
            now as f64,
            &Request { kind, site, turns: access.demand.turns.into(), cycles, touches, is_volatile, slot },
            cost,
        );
        self.queue.pop_front();
        self.queue.push_back(start as u64);
        let stall = if touches.is_empty() { Stall::ShortScoreboard } else { Stall::LongScoreboard };
        let result = Pending { until: done.ceil() as u64, cause: warp.pc, stall };
        if stall == Stall::LongScoreboard && kind == Kind::Store {
            warp.last_store = Pending { stall: Stall::Drain, ..result };
        } else if stall == Stall::LongScoreboard
            && kind == Kind::Load
            && self.setting.scheduling == Scheduling::Blocking
        {
            self.busy_until = self.busy_until.max(result.until);
        }
        result
    }
}

/// In the order of [`Cost::math_cycles`].
fn pipeline_of(kind: Kind) -> Option<usize> {
    match kind {
        Kind::Int => Some(0),
        Kind::IntMul | Kind::Fp32 => Some(1),
        Kind::Fp64 => Some(2),
        Kind::Sfu => Some(3),
        _ => None,
    }
}

fn uses_load_store(kind: Kind) -> bool {
    matches!(kind, Kind::Load | Kind::Store | Kind::Atomic | Kind::Reload | Kind::Spill | Kind::Shuffle)
}
