//! Remembers what an instruction's requests came to.
//!
//! Measuring a request takes a look at every lane, yet most instructions repeat one *pattern* for ever: the same
//! lanes, at the same distances from the first. Then the counts depend only on where the pattern lies among the
//! sectors and banks, and the cache lines are the earlier ones, moved along.

use minicuda_compiler::ir::Space;

use super::requests::{Measured, Request};
use super::sectors::LINE_BYTES;
use crate::LaneMask;
use crate::interp::ROW;
use crate::launch::Launch;
use crate::machine::Site;

/// Sectors, lines and the widest rows of banks all repeat after so many bytes.
const PERIOD: u64 = 256;
/// Moving a pattern by whole accesses only renames the usual banks.
const BANK_PERIOD: u64 = 16;

#[derive(Clone, Default)]
pub struct Memo {
    /// The lanes, their space and their size.
    shape: Option<(LaneMask, Space, u64)>,
    /// By lane, from the first active one.
    distances: Vec<u64>,
    /// By lane: all ones if it is active.
    masks: Vec<u64>,
    /// Where in the period each of the results was measured.
    phases: Vec<u8>,
    /// Each with the line of its first lane. Those beyond the phases are kept for their buffers.
    results: Vec<(u64, Measured)>,
}

impl Memo {
    #[inline]
    pub fn measure(&mut self, request: &Request, site: &Site, launch: &Launch) -> &Measured {
        let first = request.addresses[request.lanes.lowest()];
        // Local addresses are interleaved before they reach memory, so their pattern says nothing.
        if request.space == Space::Local || !self.is_followed_by(request, first) {
            self.adopt(request, first);
        }
        let has_usual_banks = request.space == Space::Shared && launch.profile.memory.bank_bytes == 4;
        let phase = (first % if has_usual_banks { BANK_PERIOD } else { PERIOD }) as u8;
        let first_line = launch.arena.offset(first) / LINE_BYTES;
        let Some(index) = self.phases.iter().position(|&known| known == phase) else {
            return self.add(phase, first_line, request, site, launch);
        };
        let (line, measured) = &mut self.results[index];
        let moved_by = first_line.wrapping_sub(std::mem::replace(line, first_line));
        measured.touches.iter_mut().for_each(|touch| *touch = touch.moved(moved_by));
        measured
    }

    #[inline]
    fn is_followed_by(&self, &Request { lanes, space, size, addresses, .. }: &Request, first: u64) -> bool {
        // In rows of a fixed length, so that this becomes a few vector instructions.
        let [addresses, distances, masks] =
            [addresses, &self.distances, &self.masks].map(|lanes| lanes.as_chunks::<ROW>().0);
        let is_alike = |((addresses, distances), masks): ((&[u64; ROW], &[u64; ROW]), &[u64; ROW])| {
            let difference =
                |lane: usize| (addresses[lane].wrapping_sub(first) ^ distances[lane]) & masks[lane];
            (0..ROW).fold(0, |all, lane| all | difference(lane)) == 0
        };
        self.shape == Some((lanes, space, size)) && addresses.iter().zip(distances).zip(masks).all(is_alike)
    }

    fn adopt(&mut self, &Request { lanes, space, size, addresses, .. }: &Request, first: u64) {
        if self.shape.replace((lanes, space, size)).is_none_or(|(known, ..)| known != lanes) {
            self.masks.clear();
            self.masks
                .extend((0..addresses.len()).map(|lane| if lanes.contains(lane) { u64::MAX } else { 0 }));
        }
        self.distances.clear();
        self.distances.extend(addresses.iter().map(|address| address.wrapping_sub(first)));
        self.phases.clear();
    }

    fn add(
        &mut self,
        phase: u8,
        first_line: u64,
        request: &Request,
        site: &Site,
        launch: &Launch,
    ) -> &Measured {
        let index = self.phases.len();
        self.phases.push(phase);
        self.results.resize_with(self.results.len().max(index + 1), Default::default);
        let (line, measured) = &mut self.results[index];
        *line = first_line;
        request.measure(site, launch, measured);
        measured
    }
}
