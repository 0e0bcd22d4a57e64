//! Learning about a launch from a few of its blocks, which are rehearsed: run, watched, and undone.
//!
//! Three questions need three samples. For the counters, blocks are taken from all over the grid, with the edges
//! kept apart since guards make them different. For the timing model, they are those of one SM. For what blocks
//! share in L2, they are a run of neighbours. Where whole blocks would take too long, loops are cut short.

use super::Options;
use super::tally::Tally;
use super::watch::{Footprint, Recorder, Rehearsal, Traces, Watcher};
use crate::launch::Launch;
use crate::sm::Locality;
use crate::{Dim3, interp};

/// How many trips of a long loop are watched, from the most faithful choice to the quickest.
const TRIPS: [Option<u32>; 4] = [None, Some(1024), Some(128), Some(16)];
const MOST_SAMPLES: u64 = 512;
const MOST_MODELLED_WAVES: u64 = 12;
const SURVEYED_WAVES: u64 = 3;
/// The timing model gets this fraction of what a sample may cost.
const MODEL_SHARE: u64 = 4;

pub struct Sampler<'a> {
    launch: &'a Launch<'a>,
    /// The IR instructions that each sample may take.
    effort: u64,
    pub resident_blocks: u32,
    /// The first of [`TRIPS`] that no block has proved too long for.
    trips: usize,
    strata: Vec<Stratum>,
    /// What the middle block costs at each of [`TRIPS`].
    costs: [Option<u64>; TRIPS.len()],
    /// The most work that a sampled block did, and that block.
    heaviest: (f64, u64),
    pub spent: u64,
    pub has_cut_loops: bool,
}

/// A box of blocks that are likely to be alike: a corner, an edge, a face or the inside of the grid.
struct Stratum {
    origin: Dim3,
    shape: Dim3,
    sampled: u64,
    tally: Tally,
}

impl<'a> Sampler<'a> {
    pub fn new(launch: &'a Launch<'a>, options: &Options, effort: u64) -> Self {
        let resident_blocks = launch.occupancy(options.registers).blocks().max(1);
        let (strata, costs) = Default::default();
        Self {
            launch,
            effort,
            resident_blocks,
            trips: 0,
            strata,
            costs,
            heaviest: (0.0, 0),
            spent: 0,
            has_cut_loops: false,
        }
    }

    /// Rehearses one block of each stratum. False if one faults, or cannot be made short enough.
    pub fn glance(&mut self) -> bool {
        let (grid, machine) = (self.launch.config.grid, self.launch.machine());
        for ((x, width), (y, height), (z, depth)) in thirds(grid.z)
            .flat_map(|z| thirds(grid.y).flat_map(move |y| thirds(grid.x).map(move |x| (x, y, z))))
        {
            let (origin, shape) = (Dim3::new(x, y, z), Dim3::new(width, height, depth));
            self.strata.push(Stratum { origin, shape, sampled: 0, tally: Tally::new(machine) });
        }
        (0..self.strata.len()).all(|stratum| self.sample(stratum))
    }

    /// Takes more samples, each where it stands for the most blocks.
    pub fn look_closer(&mut self) {
        while self.spent < self.effort && self.sampled_blocks() < MOST_SAMPLES {
            let burden = |&index: &usize| (self.strata[index].shape.count() - 1) / self.strata[index].sampled;
            match (0..self.strata.len()).max_by_key(burden).filter(|index| burden(index) > 0) {
                Some(stratum) if self.sample(stratum) => {}
                _ => return,
            }
        }
    }

    pub fn sampled_blocks(&self) -> u64 {
        self.strata.iter().map(|stratum| stratum.sampled).sum()
    }

    /// The whole launch, going by the samples so far.
    pub fn tally(&self) -> Tally {
        let mut total = Tally::new(self.launch.machine());
        for stratum in self.strata.iter().filter(|stratum| stratum.sampled > 0) {
            total.add(&stratum.tally, stratum.shape.count() as f64 / stratum.sampled as f64);
        }
        total
    }

    /// A recorder for some waves of the busiest SM, spread over the launch. A block runs about `work` instructions.
    pub fn recorder(&self, work: u64) -> Recorder {
        let (blocks, sms) = (self.launch.config.grid.count(), u64::from(self.launch.profile.multiprocessors));
        let (own, budget) = (blocks.div_ceil(sms), self.effort / MODEL_SHARE);
        let resident = own.min(self.resident_blocks.into());
        let (sm, waves) = ((blocks - 1) % sms / 2, own.div_ceil(resident));
        let modelled = (budget / (resident * work).max(1)).clamp(1, MOST_MODELLED_WAVES).min(waves);
        let wave_of =
            |index: u64| if modelled == 1 { (waves - 1) / 2 } else { index * (waves - 1) / (modelled - 1) };
        let turns =
            (0..modelled).map(wave_of).flat_map(|wave| wave * resident..own.min((wave + 1) * resident));
        let warps = u64::from(self.launch.warps_per_block());
        Recorder::new(
            turns.map(|turn| sm + turn * sms).collect(),
            (budget / resident / warps).max(1),
            warps as usize,
        )
    }

    pub fn footprint(&self) -> Footprint {
        Footprint::new(self.launch.profile, self.launch.machine().sites.len(), self.wave())
    }

    /// Rehearses the blocks that the timing model is to run.
    pub fn traces(&mut self, work: u64) -> Traces {
        let recorder = self.recorder(work);
        let mut blocks = recorder.wanted().to_vec();
        let trips = self.trips_for(blocks.len() as u64);
        blocks.extend(Some(self.heaviest.1).filter(|block| !blocks.contains(block)));
        let mut watcher = self.watcher(recorder, trips);
        for block in blocks {
            self.rehearse(&mut watcher, block);
        }
        watcher.recorder.traces
    }

    /// Rehearses some waves from the middle of the grid. If there are several, the first only warms L2.
    pub fn locality(&mut self) -> Locality {
        let (blocks, wave) = (self.launch.config.grid.count(), self.wave());
        let count = blocks.min(SURVEYED_WAVES * wave);
        let trips = self.trips_for(blocks.min(wave));
        let mut watcher = self.watcher(Recorder::idle(), trips);
        watcher.footprint = Some(self.footprint());
        for done in 0..count {
            if watcher.steps > 2 * self.effort {
                break;
            } else if done == wave && blocks > SURVEYED_WAVES * wave && watcher.steps < self.effort {
                watcher.footprint.iter_mut().for_each(Footprint::forget_counts);
            }
            self.rehearse(&mut watcher, (blocks - count) / 2 + done);
        }
        watcher.footprint.expect("it was just given one").locality(blocks)
    }

    fn wave(&self) -> u64 {
        u64::from(self.resident_blocks) * u64::from(self.launch.profile.multiprocessors)
    }

    fn sample(&mut self, stratum: usize) -> bool {
        let Stratum { origin, shape, sampled, .. } = self.strata[stratum];
        // Steps of the golden ratio spread evenly, and fall in with no pattern of the kernel's.
        let fraction = (0.5 + sampled as f64 * 0.618_033_988_749_895).fract();
        let at = shape.position(((fraction * shape.count() as f64) as u64).min(shape.count() - 1));
        let block =
            self.launch.config.grid.index_of(Dim3::new(origin.x + at.x, origin.y + at.y, origin.z + at.z));
        while self.trips < TRIPS.len() {
            let mut watcher = self.watcher(Recorder::idle(), self.trips);
            if self.rehearse(&mut watcher, block) {
                self.has_cut_loops |= watcher.rehearsal.is_some_and(|rehearsal| rehearsal.has_cut);
                self.strata[stratum].tally.add(&watcher.tally, 1.0);
                self.strata[stratum].sampled += 1;
                let work = watcher.tally.work(self.launch.machine());
                self.heaviest = if work > self.heaviest.0 { (work, block) } else { self.heaviest };
                return true;
            } else if !watcher.is_over_limit() || self.trips + 1 == TRIPS.len() {
                break;
            }
            self.trips += 1;
        }
        false
    }

    /// The most faithful of [`TRIPS`] at which so many blocks are affordable.
    fn trips_for(&mut self, blocks: u64) -> usize {
        let quickest = TRIPS.len() - 1;
        (self.trips..quickest)
            .find(|&trips| self.cost_at(trips).saturating_mul(blocks) <= self.effort)
            .unwrap_or(quickest)
    }

    fn cost_at(&mut self, trips: usize) -> u64 {
        self.costs[trips].unwrap_or_else(|| {
            let mut watcher = self.watcher(Recorder::idle(), trips);
            self.rehearse(&mut watcher, self.launch.config.grid.count() / 2);
            *self.costs[trips].insert(watcher.steps)
        })
    }

    fn watcher(&self, recorder: Recorder, trips: usize) -> Watcher<'a> {
        let mut watcher = Watcher::new(self.launch, recorder);
        let warps = self.launch.warps_per_block() as usize;
        watcher.rehearsal = Some(Rehearsal::new(self.launch.arena, warps, TRIPS[trips]));
        watcher
    }

    /// False if the block did not get to its end.
    fn rehearse(&mut self, watcher: &mut Watcher, block: u64) -> bool {
        let (real, before) = (self.launch, watcher.steps);
        let launch = Launch {
            is_rehearsal: true,
            ..Launch::new(real.setting, real.kernel.id, real.config, real.params)
        };
        launch.progress.restrict_to(block..block + 1);
        // With its loops at their shortest, a block has one last chance.
        let is_last_chance = watcher.rehearsal.as_ref().is_some_and(|it| it.trips == TRIPS[TRIPS.len() - 1]);
        watcher.limit = before
            + if is_last_chance {
                4 * self.effort
            } else {
                2 * self.effort / self.strata.len().max(2) as u64
            };
        let has_ended = interp::run_observed(&launch, watcher).fault.is_none();
        watcher.rehearsal.iter_mut().for_each(Rehearsal::undo);
        self.spent += watcher.steps - before;
        has_ended
    }
}

/// The first position along an axis, those in between, and the last: a start and a length for each that exists.
fn thirds(count: u32) -> impl Iterator<Item = (u32, u32)> + Clone {
    [(0, 1), (1, count.saturating_sub(2)), (count - 1, (count > 1).into())]
        .into_iter()
        .filter(|&(_, len)| len > 0)
}
