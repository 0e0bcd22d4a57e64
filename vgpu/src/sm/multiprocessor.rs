//! Runs a list of blocks on one SM: as many at once as fit, each starting when an earlier one has ended.

use super::memory::Hierarchy;
use super::scheduler::{Event, Scheduler, Shared};
use super::warp::{Pending, Warp};
use super::{BlockTrace, Cost, Schedule, Setting, Stall};

pub struct Run {
    pub cycles: f64,
    /// When each block started.
    pub starts: Vec<u64>,
    /// By instruction.
    pub costs: Vec<Cost>,
    pub issued: u64,
    pub schedule: Schedule,
}

struct Multiprocessor<'a> {
    setting: &'a Setting<'a>,
    schedulers: Vec<Scheduler<'a>>,
    shared: Shared<'a>,
    /// The places for blocks. That numbered `n` has the `n`th group of warp slots.
    places: Vec<Place>,
    waiting: std::slice::Iter<'a, &'a BlockTrace>,
    warps_per_block: usize,
    starts: Vec<u64>,
    end: u64,
}

#[derive(Clone, Default)]
struct Place {
    live: usize,
    /// The slots of the warps at the barrier, and their instructions.
    arrived: Vec<(usize, u32)>,
}

pub fn simulate<'a>(setting: &'a Setting<'a>, blocks: &'a [&'a BlockTrace]) -> Run {
    let mut sm = Multiprocessor::new(setting, blocks);
    (0..sm.places.len()).for_each(|place| sm.start_block(place, 0));
    // Cycles in which nothing can issue are skipped.
    while let Some(now) = sm.schedulers.iter().map(|it| it.wakes_at).min().filter(|&now| now != u64::MAX) {
        for index in 0..sm.schedulers.len() {
            if sm.schedulers[index].wakes_at <= now {
                match sm.schedulers[index].step(now, &mut sm.shared) {
                    Some(Event::Arrived(slot, barrier)) => sm.arrive(now, slot, barrier),
                    Some(Event::Ended(slot)) => sm.end_warp(now, slot),
                    None => {}
                }
            }
        }
    }
    let Shared { memory, costs, issued, warps, .. } = sm.shared;
    let schedule = Schedule::new(warps.into_iter().filter_map(|warp| warp?.spans).collect(), sm.end);
    Run { cycles: memory.idle_at().max(sm.end as f64), starts: sm.starts, costs, issued, schedule }
}

impl<'a> Multiprocessor<'a> {
    fn new(setting: &'a Setting<'a>, blocks: &'a [&'a BlockTrace]) -> Self {
        let (places, warps_per_block) =
            (blocks.len().min(setting.resident_blocks as usize), blocks[0].warps.len());
        let shared = Shared {
            warps: (0..places * warps_per_block).map(|_| None).collect(),
            ready_at: vec![u64::MAX; places * warps_per_block],
            memory: Hierarchy::new(setting),
            costs: vec![Cost::default(); setting.machine.instructions.len()],
            issued: 0,
        };
        let schedulers = (0..setting.profile.core.schedulers).map(|_| Scheduler::new(setting)).collect();
        let (places, waiting) = (vec![Place::default(); places], blocks.iter());
        Self { setting, schedulers, shared, places, waiting, warps_per_block, starts: Vec::new(), end: 0 }
    }

    fn start_block(&mut self, place: usize, earliest: u64) {
        let Some(block) = self.waiting.next() else { return };
        // The GPU hands out one block in a cycle, to each SM in turn.
        let turn =
            self.starts.last().map_or(0, |last| last + u64::from(self.setting.active_multiprocessors()));
        let start = earliest.max(turn);
        self.starts.push(start);
        self.places[place].live = self.warps_per_block;
        for (slot, trace) in (place * self.warps_per_block..).zip(&block.warps) {
            let earlier = self.shared.warps[slot].take();
            self.shared.warps[slot] = Some(Warp::new(self.setting, trace, start, earlier));
            self.scheduler_of(slot).warps.push(slot);
            self.wake(slot, start);
        }
    }

    fn arrive(&mut self, now: u64, slot: usize, barrier: u32) {
        let place = slot / self.warps_per_block;
        self.places[place].arrived.push((slot, barrier));
        self.open_barrier(now, place);
    }

    fn end_warp(&mut self, now: u64, slot: usize) {
        let place = slot / self.warps_per_block;
        self.scheduler_of(slot).warps.retain(|&other| other != slot);
        self.shared.ready_at[slot] = u64::MAX;
        self.places[place].live -= 1;
        self.end = now;
        if self.places[place].live == 0 {
            self.start_block(place, now + u64::from(self.setting.profile.latency.block_start));
        } else {
            self.open_barrier(now, place);
        }
    }

    /// Lets the warps go on, if all that are left have arrived.
    fn open_barrier(&mut self, now: u64, place: usize) {
        if self.places[place].arrived.len() < self.places[place].live {
            return;
        }
        let until = now + u64::from(self.setting.profile.latency.barrier);
        while let Some((slot, cause)) = self.places[place].arrived.pop() {
            let warp = self.shared.warps[slot].as_mut().expect("it has arrived");
            warp.wait_for(Pending { until, cause, stall: Stall::Barrier }, &mut self.shared.costs);
            warp.wait_for(warp.after_barrier, &mut self.shared.costs);
            let ready = warp.clock;
            self.wake(slot, ready);
        }
    }

    fn wake(&mut self, slot: usize, cycle: u64) {
        self.shared.ready_at[slot] = cycle;
        self.scheduler_of(slot).expect(cycle);
    }

    /// A warp stays with one scheduler for life.
    fn scheduler_of(&mut self, slot: usize) -> &mut Scheduler<'a> {
        let count = self.schedulers.len();
        &mut self.schedulers[slot % count]
    }
}
