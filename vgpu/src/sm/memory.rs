//! The way of a request: the SM's load-store pipeline and L1, its path to L2, and DRAM.
//!
//! Each stage serves requests in order at a fixed rate, so all that it needs to remember is when it will be free,
//! and a request's finishing time is known as soon as it is issued. Latency and bandwidth both follow from that: a
//! lone request pays the latency, and many wait for each other.

use super::cache::Cache;
use super::{Cost, Setting};
use crate::machine::{Kind, SiteId};
use crate::profiler::{FIRST_LOCAL_LINE, SECTOR_BYTES, Touch};

/// DRAM's load is averaged over about this many cycles.
const LOAD_CYCLES: f64 = 4000.0;
/// The local memory of two warps is this many lines apart.
const LINES_PER_WARP: u64 = 1 << 32;

pub struct Hierarchy<'a> {
    setting: &'a Setting<'a>,
    l1: Cache,
    /// This SM's share.
    l2: Cache,
    pipeline: f64,
    last_answer: f64,
    path: Stage,
    l2_bandwidth: Stage,
    dram: Stage,
    hottest_line: f64,
    /// DRAM's busy cycles of late, and when that was.
    load: (f64, f64),
    /// Grows by the chance of each miss in L2, and pays for one when it reaches 1.
    misses_owed: f64,
    missed: Vec<u64>,
}

/// One instruction's request.
pub struct Request<'a> {
    pub kind: Kind,
    pub site: Option<SiteId>,
    /// As in a [`Demand`](super::Demand).
    pub cycles: f64,
    pub turns: f64,
    pub touches: &'a [Touch],
    pub is_volatile: bool,
    /// Its warp's place in the SM.
    pub slot: usize,
}

struct Stage {
    cycles_per_byte: f64,
    /// SMs seldom ask at the same moment, so one may use at once what it has saved up over so many cycles.
    burst: f64,
    free: f64,
}

impl<'a> Hierarchy<'a> {
    pub fn new(setting: &'a Setting<'a>) -> Self {
        let (profile, sharers) = (setting.profile, setting.active_multiprocessors());
        let shared = |gb_per_s: f64| Stage {
            cycles_per_byte: profile.clock_ghz() * f64::from(sharers) / gb_per_s,
            burst: f64::from(profile.latency.dram),
            free: 0.0,
        };
        let carved_out = setting.shared_bytes_per_block * u64::from(setting.resident_blocks);
        Self {
            setting,
            l1: Cache::new(u64::from(profile.memory.l1_and_shared).saturating_sub(carved_out)),
            l2: Cache::new((profile.l2_cache / sharers).into()),
            pipeline: 0.0,
            last_answer: 0.0,
            path: Stage {
                cycles_per_byte: 1.0 / f64::from(profile.memory.multiprocessor_bytes_per_cycle),
                burst: 0.0,
                free: 0.0,
            },
            l2_bandwidth: shared(profile.memory.l2_gb_per_s),
            dram: shared(profile.peak_gb_per_s() * profile.memory.dram_efficiency),
            hottest_line: 0.0,
            load: (0.0, 0.0),
            misses_owed: 0.5,
            missed: Vec::new(),
        }
    }

    /// When all that has been asked for is done.
    pub fn idle_at(&self) -> f64 {
        self.pipeline.max(self.backlog())
    }

    /// When the request enters the pipeline, and when its result can be used.
    pub fn serve(&mut self, now: f64, request: &Request, cost: &mut Cost) -> (f64, f64) {
        let profile = self.setting.profile;
        let least = f64::from(profile.warp_size) / f64::from(profile.core.load_store_lanes);
        let (mut start, busy) = (now.max(self.pipeline), request.cycles.max(least));
        if !request.touches.is_empty() {
            // The queues behind L1 are finite, so a long backlog there holds the pipeline up.
            start = start.max(self.backlog() - 2.0 * f64::from(profile.latency.dram));
        }
        self.pipeline = start + busy;
        cost.load_store_cycles += busy;
        let through = self.pipeline - least;
        let done = match request.kind {
            _ if request.touches.is_empty() => through + f64::from(profile.latency.shared),
            Kind::Store | Kind::Spill => self.write(through, request, cost),
            _ => {
                // L1 answers in order, so a hit waits behind an earlier miss.
                self.last_answer = self.read(through, request, cost).max(self.last_answer + busy);
                self.last_answer
            }
        };
        (start, done)
    }

    fn read(&mut self, now: f64, request: &Request, cost: &mut Cost) -> f64 {
        let profile = self.setting.profile;
        let (mut done, mut from_l2, mut unseen) = (now + f64::from(profile.latency.l1), 0, 0);
        for touch in request.touches {
            let (number, mut wanted) = (line_number(touch, request.slot), touch.sectors());
            cost.l1_sectors += f64::from(wanted.count_ones());
            let may_cache = profile.memory.l1_caches_global || number >= FIRST_LOCAL_LINE;
            if may_cache && request.kind != Kind::Atomic && !request.is_volatile {
                let line = self.l1.line(number);
                cost.l1_hits += f64::from((wanted & line.present).count_ones());
                (wanted, line.present) = (wanted & !line.present, wanted | line.present);
                done = done.max(line.ready);
                self.missed.extend((wanted != 0).then_some(number));
            }
            if wanted != 0 {
                let line = self.l2.line(number);
                from_l2 += wanted.count_ones();
                unseen += (wanted & !line.present).count_ones();
                line.present |= wanted;
            }
        }
        if from_l2 > 0 {
            let arrival = self.fetch(now, request, from_l2.into(), unseen.into(), cost);
            self.missed.drain(..).for_each(|number| self.l1.line(number).ready = arrival);
            done = done.max(arrival);
        }
        done
    }

    /// Brings sectors from L2, of which `unseen` may have to come from DRAM.
    fn fetch(&mut self, now: f64, request: &Request, sectors: f64, unseen: f64, cost: &mut Cost) -> f64 {
        let (latency, per_sector) = (&self.setting.profile.latency, self.dram_bytes_per_sector(request));
        let miss_rate = (per_sector / SECTOR_BYTES as f64).min(1.0);
        let mut at = self.cross(now, sectors, sectors, cost);
        if request.kind == Kind::Atomic {
            at = self.update(at, request, cost);
        }
        cost.l2_hits += sectors - unseen * miss_rate;
        cost.dram_bytes[0] += unseen * per_sector;
        let served = self.use_dram(at, unseen * per_sector);
        self.misses_owed += if unseen > 0.0 { miss_rate } else { 0.0 };
        if self.misses_owed < 1.0 {
            return at + f64::from(latency.l2);
        }
        self.misses_owed -= 1.0;
        served + f64::from(latency.dram) * (1.0 + self.crowding())
    }

    /// L1 writes through to L2, which fetches nothing for a store and writes the sector back later.
    fn write(&mut self, now: f64, request: &Request, cost: &mut Cost) -> f64 {
        let (profile, mut sectors, mut dirtied) = (self.setting.profile, 0.0, 0.0);
        for touch in request.touches {
            let (number, written) = (line_number(touch, request.slot), touch.sectors());
            let line = self.l1.line(number);
            cost.l1_hits += f64::from((written & line.present).count_ones());
            line.present |= written;
            let line = self.l2.line(number);
            sectors += f64::from(written.count_ones());
            dirtied += f64::from((written & !line.dirty).count_ones());
            (line.present, line.dirty) = (line.present | written, line.dirty | written);
        }
        // A thread's stack is rewritten far more often than it is evicted.
        let is_local = request.touches[0].line() >= FIRST_LOCAL_LINE;
        let dram_bytes = if is_local { 0.0 } else { dirtied * self.dram_bytes_per_sector(request) };
        cost.l1_sectors += sectors;
        cost.l2_hits += sectors;
        cost.dram_bytes[1] += dram_bytes;
        let merging = request.turns * f64::from(profile.memory.partial_store_cost - 1);
        let at = self.cross(now, sectors, sectors + merging, cost);
        self.use_dram(at, dram_bytes);
        at + f64::from(profile.latency.store)
    }

    /// An atomic waits for its turns at the busiest line, which every other SM is taking too.
    fn update(&mut self, now: f64, request: &Request, cost: &mut Cost) -> f64 {
        let Setting { profile, locality, .. } = self.setting;
        let own = request.turns * f64::from(profile.memory.global_atomic_cycles);
        let everyones = own * locality.hottest_share * f64::from(self.setting.active_multiprocessors());
        cost.atomic_cycles += everyones;
        self.hottest_line = self.hottest_line.max(now) + everyones;
        self.hottest_line
    }

    /// Moves sectors between the SM and L2, where they are as much work as `weight` plain ones.
    fn cross(&mut self, now: f64, sectors: f64, weight: f64, cost: &mut Cost) -> f64 {
        cost.l2_sectors += sectors;
        cost.l2_work += weight;
        let at = self.path.take(now, sectors * SECTOR_BYTES as f64);
        self.l2_bandwidth.take(at, weight * SECTOR_BYTES as f64)
    }

    fn use_dram(&mut self, now: f64, bytes: f64) -> f64 {
        let (busy, then) = self.load;
        let faded = busy * LOAD_CYCLES / (LOAD_CYCLES + (now - then).max(0.0));
        self.load = (faded + bytes * self.dram.cycles_per_byte, now.max(then));
        self.dram.take(now, bytes)
    }

    /// How much longer DRAM takes because of other SMs' requests, which arrive at random.
    fn crowding(&self) -> f64 {
        let load = (self.load.0 / LOAD_CYCLES).min(1.0);
        self.setting.profile.memory.loaded_latency * load * load
    }

    fn dram_bytes_per_sector(&self, request: &Request) -> f64 {
        match request.site {
            Some(site) if request.touches[0].line() < FIRST_LOCAL_LINE => {
                self.setting.locality.dram_bytes[site]
            }
            _ => SECTOR_BYTES as f64,
        }
    }

    fn backlog(&self) -> f64 {
        [self.path.free, self.l2_bandwidth.free, self.dram.free, self.hottest_line]
            .into_iter()
            .fold(0.0, f64::max)
    }
}

impl Stage {
    /// When a request that arrives now is served.
    fn take(&mut self, now: f64, bytes: f64) -> f64 {
        let start = self.free.max(now - self.burst);
        self.free = start + bytes * self.cycles_per_byte;
        start.max(now)
    }
}

/// A trace gives every warp the same local addresses.
fn line_number(touch: &Touch, slot: usize) -> u64 {
    touch.line() + if touch.line() >= FIRST_LOCAL_LINE { slot as u64 * LINES_PER_WARP } else { 0 }
}
