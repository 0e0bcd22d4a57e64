//! What the blocks of a launch share through the L2 cache.
//!
//! The timing model runs one multiprocessor, so it cannot see that the others have already fetched most of a matrix.
//! This survey watches many blocks, and finds for each access how many bytes of DRAM traffic a sector costs when it
//! is new to its block: 32 in a copy, and next to none for a table that every block reads.
//!
//! The blocks of one wave run together on a GPU, so they always share. Earlier ones do if L2 has held on to the
//! line. Memory stays bounded because only a sample of the lines is followed, which thins as they multiply.

use minicuda_compiler::entity::Table;
use rustc_hash::FxHashMap;

use super::sectors::{SECTOR_BYTES, Touch};
use crate::machine::SiteId;
use crate::sm::{Locality, scatter};
use crate::{AccessKind, Profile};

const MOST_LINES: usize = 1 << 15;
const HOT_LINES: usize = 1024;

pub struct Footprint {
    lines: FxHashMap<u64, Residence>,
    /// One line in two to this power is followed.
    thinning: u32,
    /// Counts from 1.
    block: u64,
    wave: u64,
    capacity: f64,
    dram_bytes: u32,
    /// The bytes that have come into L2.
    filled: f64,
    counted: Counted,
}

#[derive(Default)]
struct Residence {
    last_block: u64,
    filled_then: f64,
    present: u8,
    dirty: u8,
    /// What the last block has read, and written.
    seen: [u8; 2],
}

struct Counted {
    blocks: u64,
    /// The sectors that were new to their block, and the DRAM bytes that they cost.
    sites: Table<SiteId, (f64, f64)>,
    is_write: Table<SiteId, bool>,
    /// A line, and by how many atomic turns it leads the others that share its slot.
    hot: Vec<(u64, f64)>,
    atomic_turns: f64,
}

impl Footprint {
    pub fn new(profile: &Profile, sites: usize, wave: u64) -> Self {
        Self {
            lines: FxHashMap::default(),
            thinning: 0,
            block: 0,
            wave,
            capacity: profile.l2_cache.into(),
            dram_bytes: profile.memory.dram_bytes,
            filled: 0.0,
            counted: Counted::new(sites),
        }
    }

    pub fn begin_block(&mut self) {
        self.block += 1;
        self.counted.blocks += 1;
    }

    /// The blocks so far have only warmed the cache.
    pub fn forget_counts(&mut self) {
        self.counted = Counted::new(self.counted.sites.len());
    }

    /// `turns` is how long an atomic holds all of its lines.
    pub fn touch(&mut self, site: SiteId, kind: AccessKind, touches: &[Touch], turns: f64, weight: f64) {
        for &touch in touches {
            if kind == AccessKind::Atomic {
                self.counted.contend(touch.line(), turns / touches.len() as f64 * weight);
            }
            if scatter(touch.line()).leading_zeros() >= self.thinning {
                self.follow(site, kind == AccessKind::Write, touch, weight * f64::from(self.thinning).exp2());
            }
        }
        if self.lines.len() > MOST_LINES {
            self.thinning += 1;
            self.lines.retain(|&line, _| scatter(line).leading_zeros() >= self.thinning);
        }
    }

    fn follow(&mut self, site: SiteId, is_write: bool, touch: Touch, weight: f64) {
        let line = self.lines.entry(touch.line()).or_default();
        if line.last_block != self.block {
            let is_evicted =
                self.block - line.last_block >= self.wave && self.filled - line.filled_then > self.capacity;
            if is_evicted {
                (line.present, line.dirty) = (0, 0);
            }
            (line.last_block, line.seen) = (self.block, [0; 2]);
        }
        let new = touch.sectors() & !line.seen[usize::from(is_write)];
        if new == 0 {
            return;
        }
        // L2 fetches nothing for a write, but must write the sector back in the end.
        let brought = if is_write { new } else { touch.widened(self.dram_bytes).sectors() };
        let moved = brought & !if is_write { line.dirty } else { line.present };
        let bytes = |sectors: u8| f64::from(sectors.count_ones()) * SECTOR_BYTES as f64 * weight;
        self.filled += bytes(brought & !line.present);
        (line.present, line.filled_then) = (line.present | brought, self.filled);
        line.dirty |= if is_write { new } else { 0 };
        line.seen[..=usize::from(is_write)].iter_mut().for_each(|seen| *seen |= new);
        let (sectors, cost) = &mut self.counted.sites[site];
        (*sectors, *cost) = (*sectors + f64::from(new.count_ones()) * weight, *cost + bytes(moved));
        self.counted.is_write[site] = is_write;
    }

    /// For a launch of so many blocks like these.
    pub fn locality(&self, blocks: u64) -> Locality {
        let Counted { sites, is_write, hot, atomic_turns, .. } = &self.counted;
        let total = |writes: bool| {
            let alike = sites.iter().filter(|&(site, _)| is_write[site] == writes);
            alike.fold((0.0, 0.0), |sum, (_, site)| (sum.0 + site.0, sum.1 + site.1))
        };
        let times = blocks as f64 / self.counted.blocks.max(1) as f64;
        let written = total(true).1 * times;
        // The last of what is written is still in L2 when the kernel ends.
        let written_back = (1.0 - self.capacity / 2.0 / written.max(1.0)).max(0.0);
        let (read_sectors, read_bytes) = total(false);
        let per_sector =
            |(site, &(sectors, bytes)): (SiteId, &(f64, f64))| match (sectors > 0.0, is_write[site]) {
                (true, true) => bytes / sectors * written_back,
                (true, false) => bytes / sectors,
                (false, _) => read_bytes / read_sectors.max(1.0),
            };
        let hottest = hot.iter().map(|&(_, turns)| turns).fold(0.0, f64::max);
        Locality {
            dram_bytes: sites.iter().map(per_sector).collect(),
            least_read: read_bytes * times,
            hottest_share: hottest / atomic_turns.max(1.0),
        }
    }
}

impl Counted {
    fn new(sites: usize) -> Self {
        let (is_write, sites) = (Table::filled(sites, false), Table::filled(sites, (0.0, 0.0)));
        Self { blocks: 0, sites, is_write, hot: Vec::new(), atomic_turns: 0.0 }
    }

    /// A majority vote in each slot finds the busy lines among any number of quiet ones.
    fn contend(&mut self, line: u64, turns: f64) {
        self.hot.resize(HOT_LINES, (0, 0.0));
        let (leader, lead) = &mut self.hot[line as usize % HOT_LINES];
        *lead += if *leader == line { turns } else { -turns };
        if *lead < 0.0 {
            (*leader, *lead) = (line, -*lead);
        }
        self.atomic_turns += turns;
    }
}
