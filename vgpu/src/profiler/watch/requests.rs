//! From the addresses of one warp-wide access to what it asks of each kind of memory.

use minicuda_compiler::ir::Space;

use super::banks::{self, Passes};
use super::sectors::{self, LINE_BYTES, SECTOR_BYTES, Touch};
use crate::interp::MAX_LANES;
use crate::launch::Launch;
use crate::machine::Site;
use crate::memory::address::{Arena, window_offset};
use crate::profiler::Traffic;
use crate::sm::Demand;
use crate::{AccessKind, LaneMask, Profile};

/// The first line of local memory, far above any of global memory.
pub const FIRST_LOCAL_LINE: u64 = 1 << 48;

/// Lanes that access one space, each `size` bytes at a multiple of that.
pub struct Request<'a> {
    pub kind: AccessKind,
    pub space: Space,
    pub lanes: LaneMask,
    /// By lane.
    pub addresses: &'a [u64],
    pub size: u64,
}

/// What a request comes to.
#[derive(Clone, Default)]
pub struct Measured {
    pub traffic: Traffic,
    pub touches: Vec<Touch>,
    /// For the timing model.
    pub demand: Demand,
}

impl Request<'_> {
    pub fn measure(&self, site: &Site, launch: &Launch, measured: &mut Measured) {
        if let (Some(size), Space::Global) = (site.merged_bytes.map(u64::from), self.space)
            && size > self.size
        {
            return Request { addresses: &self.aligned_to(size), size, ..*self }
                .measure(site, launch, measured);
        }
        let (profile, Measured { traffic, touches, demand }) = (launch.profile, measured);
        touches.clear();
        *traffic = self.traffic(profile, launch.arena, site.is_increment, touches);
        if site.is_aggregated && traffic.bytes == self.size as f64 {
            traffic.passes = traffic.ideal_passes;
        }
        *demand = self.demand(profile, site, traffic);
    }

    pub fn traffic(
        &self,
        profile: &Profile,
        arena: Arena,
        is_increment: bool,
        touches: &mut Vec<Touch>,
    ) -> Traffic {
        let traffic = match self.space {
            Space::Shared => self.shared(profile, is_increment),
            Space::Const | Space::Param => self.constant(),
            Space::Local => self.local(profile, touches),
            Space::Global | Space::Generic => self.global(profile, arena, touches),
        };
        Traffic { lanes: self.lanes.count().into(), ..traffic }
    }

    fn demand(&self, profile: &Profile, site: &Site, traffic: &Traffic) -> Demand {
        let rules = &profile.memory;
        let (cycles, turns) = match (self.kind, self.space) {
            (AccessKind::Atomic, Space::Shared) => {
                (traffic.passes * f64::from(rules.shared_atomic_cycles), 0.0)
            }
            (AccessKind::Atomic, _) => (traffic.lookups, traffic.atomic_turns()),
            _ => (
                (traffic.passes * f64::from(rules.pass_cycles)).max(traffic.lookups),
                traffic.sectors - traffic.ideal_sectors,
            ),
        };
        let merged = match site.merged_bytes.filter(|_| self.space == Space::Shared).map(u64::from) {
            Some(size) => f64::from(
                banks::passes(rules, &self.aligned_to(size), self.lanes, size, true).actual
                    * rules.pass_cycles,
            ),
            None => cycles,
        };
        Demand { cycles: cycles as f32, merged_cycles: merged as f32, turns: turns as f32 }
    }

    /// Where the accesses of `size` bytes start that include these.
    fn aligned_to(&self, size: u64) -> [u64; MAX_LANES] {
        std::array::from_fn(|lane| self.addresses.get(lane).map_or(0, |address| address & !(size - 1)))
    }

    fn shared(&self, profile: &Profile, is_increment: bool) -> Traffic {
        let Passes { mut actual, floor, elements } = self.passes(profile);
        if self.kind == AccessKind::Atomic && !(is_increment && profile.memory.merges_increments) {
            actual = banks::atomic_passes(self.addresses, self.lanes).max(floor);
        }
        let bytes = (u64::from(self.lanes.count()) * self.size).min(u64::from(elements) * self.size.max(4));
        Traffic {
            requests: 1.0,
            bytes: bytes as f64,
            passes: actual.into(),
            ideal_passes: floor.into(),
            ..Traffic::default()
        }
    }

    /// The constant cache gives one value at a time, to all the lanes that want it.
    fn constant(&self) -> Traffic {
        let (mut addresses, count) = gather(self.lanes, |lane| self.addresses[lane]);
        addresses[..count].sort_unstable();
        let distinct = addresses[..count].chunk_by(|a, b| a == b).count() as f64;
        Traffic {
            requests: 1.0,
            bytes: distinct * self.size as f64,
            passes: distinct,
            ideal_passes: 1.0,
            ..Traffic::default()
        }
    }

    fn global(&self, profile: &Profile, arena: Arena, touches: &mut Vec<Touch>) -> Traffic {
        let splits = profile.memory.splits_wide_requests && self.size > 4;
        let group = if splits { (LINE_BYTES / self.size) as u32 } else { MAX_LANES as u32 };
        let mut total = Traffic::default();
        for lanes in self.lanes.in_groups_of(group) {
            // A wild address is about to fault, and must not be taken for a local one.
            let (mut offsets, count) =
                gather(lanes, |lane| arena.offset(self.addresses[lane]) % FIRST_LOCAL_LINE);
            total.add(&self.cached(profile, &mut offsets[..count], self.size, touches), 1.0);
            if self.kind == AccessKind::Atomic {
                total.passes += f64::from(sectors::longest_queue(&offsets[..count]));
                total.ideal_passes += 1.0;
            }
        }
        if self.kind != AccessKind::Atomic {
            let Passes { actual, floor, .. } = self.passes(profile);
            (total.passes, total.ideal_passes) = (actual.into(), floor.into());
        }
        total
    }

    /// The lanes' stacks are interleaved word by word, so one index in every lane is a coalesced access.
    fn local(&self, profile: &Profile, touches: &mut Vec<Touch>) -> Traffic {
        let mut total = Traffic::default();
        for word in 0..self.size.div_ceil(4) {
            let place = |lane: usize| {
                let word = window_offset(self.addresses[lane]) / 4 + word;
                FIRST_LOCAL_LINE * LINE_BYTES + 4 * (word * u64::from(profile.warp_size) + lane as u64)
            };
            let (mut places, count) = gather(self.lanes, place);
            total.add(&self.cached(profile, &mut places[..count], 4, touches), 1.0);
        }
        let passes = self.size.div_ceil(4) as f64;
        Traffic { requests: 1.0, passes, ideal_passes: passes, ..total }
    }

    fn cached(
        &self,
        profile: &Profile,
        addresses: &mut [u64],
        size: u64,
        touches: &mut Vec<Touch>,
    ) -> Traffic {
        let first = touches.len();
        let bytes = u64::from(sectors::coalesce(addresses, touches)) * size;
        let unit =
            if self.kind == AccessKind::Read { profile.memory.load_bytes } else { SECTOR_BYTES as u32 };
        let touched = &mut touches[first..];
        touched.iter_mut().for_each(|touch| *touch = touch.widened(unit));
        Traffic {
            requests: 1.0,
            bytes: bytes as f64,
            sectors: touched.iter().map(|touch| touch.sectors().count_ones()).sum::<u32>().into(),
            ideal_sectors: (bytes.next_multiple_of(unit.into()) / SECTOR_BYTES) as f64,
            lookups: profile.memory.lookup_cycles(touched.len()),
            ..Traffic::default()
        }
    }

    fn passes(&self, profile: &Profile) -> Passes {
        banks::passes(&profile.memory, self.addresses, self.lanes, self.size, self.kind == AccessKind::Read)
    }
}

/// The size of the requests that a copy of so many bytes is made of, and their number.
pub fn pieces(bytes: u64, align: u32) -> (u64, u64) {
    let size = u64::from(align).min(1 << bytes.trailing_zeros().min(4));
    (size, bytes / size)
}

/// A value for each of the lanes, packed together, and their number.
fn gather(lanes: LaneMask, value: impl Fn(usize) -> u64) -> ([u64; MAX_LANES], usize) {
    let mut values = [0; MAX_LANES];
    values.iter_mut().zip(lanes.iter()).for_each(|(place, lane)| *place = value(lane));
    (values, lanes.count() as usize)
}
