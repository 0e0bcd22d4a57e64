//! The first cycles of a simulation, warp by warp, so that they can be drawn.

use serde::Serialize;

use super::Stall;

/// The cycles that are kept, unless they have too many spans.
pub const HORIZON: u64 = 4000;
const MOST_SPANS: usize = 10_000;

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Schedule {
    /// How many of its cycles are shown.
    pub horizon: u64,
    /// For each warp slot, whose scheduler is its number modulo theirs.
    pub slots: Vec<Vec<Span>>,
}

/// From a cycle, until a cycle, for a reason, because of a source line.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Span(pub u64, pub u64, pub Stall, pub u32);

impl Schedule {
    pub(super) fn new(mut slots: Vec<Vec<Span>>, cycles: u64) -> Self {
        let mut starts: Vec<u64> = slots.iter().flatten().map(|span| span.0).collect();
        starts.sort_unstable();
        let horizon = starts.get(MOST_SPANS).copied().unwrap_or(HORIZON).min(cycles).max(1);
        slots.iter_mut().for_each(|spans| spans.retain(|span| span.0 < horizon));
        Self { horizon, slots }
    }
}
