//! Remembers what an instruction's requests came to.
//!
//! Measuring a request takes a look at every lane, yet most instructions repeat one *pattern* for ever: the same
//! lanes, at the same distances from the first. Then the counts depend only on where the pattern lies among the
//! sectors and banks, and the cache lines are the earlier ones, moved along.

use minicuda_compiler::ir::Space;
use smallvec::SmallVec;

use super::requests::Request;
use super::sectors::{LINE_BYTES, Touch};
use crate::interp::vectorized;
use crate::memory::address::Arena;
use crate::profiler::Traffic;
use crate::{LaneMask, Profile};

/// Sectors, lines and the widest rows of banks all repeat after so many bytes.
const PERIOD: u64 = 256;

#[derive(Clone, Default)]
pub struct Memo {
    /// The lanes, their space and their size.
    shape: Option<(LaneMask, Space, u64)>,
    /// By lane, from the first active one.
    distances: Vec<u64>,
    /// Where in the period each of the results was measured.
    phases: Vec<u8>,
    results: Vec<Measured>,
}

#[derive(Clone)]
struct Measured {
    traffic: Traffic,
    first_line: u64,
    touches: SmallVec<[Touch; 2]>,
}

impl Memo {
    /// As [`Request::measure`], for an empty `touches`.
    #[inline]
    pub fn measure(
        &mut self,
        request: &Request,
        profile: &Profile,
        arena: Arena,
        touches: &mut Vec<Touch>,
    ) -> Traffic {
        let first = request.addresses[request.lanes.lowest()];
        // Local addresses are interleaved before they reach memory, so their pattern says nothing.
        if request.space == Space::Local || !self.follows(request, first) {
            return request.measure(profile, arena, touches);
        }
        let (phase, first_line) = ((first % PERIOD) as u8, arena.offset(first) / LINE_BYTES);
        if let Some(index) = self.phases.iter().position(|&known| known == phase) {
            let earlier = &self.results[index];
            touches.extend(
                earlier.touches.iter().map(|touch| touch.moved(first_line.wrapping_sub(earlier.first_line))),
            );
            return earlier.traffic;
        }
        let traffic = request.measure(profile, arena, touches);
        self.phases.push(phase);
        self.results.push(Measured { traffic, first_line, touches: touches[..].into() });
        traffic
    }

    /// Has the request the remembered pattern? If not, its own is remembered instead.
    #[inline]
    fn follows(&mut self, request: &Request, first: u64) -> bool {
        let (&Request { lanes, space, size, addresses, .. }, distances) = (request, &self.distances[..]);
        let is_same = self.shape == Some((lanes, space, size))
            && vectorized(
                #[inline(always)]
                || {
                    let pairs = addresses.iter().zip(distances).zip(0..u64::BITS);
                    let differs = pairs.map(|((address, known), lane)| {
                        u64::from(address.wrapping_sub(first) != *known) << lane
                    });
                    differs.fold(0, |all, bit| all | bit) & lanes.0 == 0
                },
            );
        if !is_same {
            self.shape = Some((lanes, space, size));
            self.distances.clear();
            self.distances.extend(addresses.iter().map(|address| address.wrapping_sub(first)));
            self.phases.clear();
            self.results.clear();
        }
        is_same
    }
}
