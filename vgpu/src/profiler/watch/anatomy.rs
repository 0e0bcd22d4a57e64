//! One request taken apart, so that it can be drawn: which sectors it fetches, and which pass serves each lane.

use minicuda_compiler::ir::Space;
use serde::Serialize;

use super::banks;
use super::requests::Request;
use super::sectors::SECTOR_BYTES;
use crate::memory::address::Arena;
use crate::{AccessKind, LaneMask, Profile};

/// Offsets may be negative, so they are measured from an address this high.
const ORIGIN: u64 = 1 << 30;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Anatomy {
    /// Numbered from offset 0. Only global memory has them.
    pub sectors: Vec<i64>,
    pub ideal_sectors: u32,
    pub useful_bytes: u32,
    /// For each active lane. Only shared and constant memory have them.
    pub passes: Vec<u32>,
    pub ideal_passes: u32,
}

impl Anatomy {
    /// `offsets` is by lane, in bytes from the start of a cache line and of a row of banks.
    pub fn of(
        profile: &Profile,
        kind: AccessKind,
        space: Space,
        lanes: LaneMask,
        offsets: &[i64],
        size: u64,
    ) -> Self {
        let addresses: Vec<u64> = offsets.iter().map(|&offset| ORIGIN.wrapping_add_signed(offset)).collect();
        let (request, mut touches) =
            (Request { kind, space, lanes, addresses: &addresses, size }, Vec::new());
        let traffic = request.traffic(profile, Arena { start: 0, limit: 0 }, false, &mut touches);
        let sectors = touches.iter().flat_map(|touch| {
            let present = (0..4).filter(move |sector| touch.sectors() >> sector & 1 != 0);
            present.map(move |sector| (touch.line() * 4 + sector) as i64 - (ORIGIN / SECTOR_BYTES) as i64)
        });
        let passes = match space {
            Space::Shared => banks::pass_of_each_lane(&profile.memory, &addresses, lanes, size, kind),
            Space::Const => turns(lanes.iter().map(|lane| addresses[lane])),
            _ => Vec::new(),
        };
        Self {
            sectors: sectors.collect(),
            ideal_sectors: traffic.ideal_sectors as u32,
            useful_bytes: traffic.bytes as u32,
            ideal_passes: if passes.is_empty() { 0 } else { traffic.ideal_passes as u32 },
            passes,
        }
    }
}

/// Each new address gets the next turn.
fn turns(addresses: impl Iterator<Item = u64>) -> Vec<u32> {
    let mut seen = indexmap::IndexSet::new();
    addresses.map(|address| seen.insert_full(address).0 as u32).collect()
}
