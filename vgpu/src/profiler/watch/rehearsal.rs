//! Running a block only to watch it.
//!
//! A rehearsal keeps the old contents of all that it writes, and puts them back. Since its results are thrown away,
//! it may also leave a long counted loop early: after some trips it works out how many are left, lets a few more
//! stand for them all by giving each a larger *weight*, and goes on to what follows the loop.

use minicuda_compiler::ir::{Op, Space};

use crate::machine::StretchId;
use crate::memory::address::Arena;
use crate::{LaneMask, MemoryAccess, Step};

/// A rehearsal that has saved this many runs or bytes counts as too long.
const MOST_RUNS: usize = 1 << 22;
const MOST_BYTES: usize = 1 << 26;
/// A loop is cut only if it has this many times as far to go as it has come.
const WORTH_CUTTING: f64 = 4.0;

pub struct Rehearsal {
    arena: Arena,
    /// The address and length of each write, and what was there.
    runs: Vec<(u64, u64)>,
    saved: Vec<u8>,
    /// How many trips of a loop are watched before it may be cut, and how many after.
    pub trips: Option<u32>,
    /// For each warp, the counted loops that it is in, outermost first.
    loops: Vec<Vec<Progress>>,
    pub has_cut: bool,
}

struct Progress {
    id: StretchId,
    trips: u32,
    /// By lane, how far apart the two sides of the loop's test were.
    gaps: Vec<i64>,
    /// How many trips each of those now running stands for.
    stands_for: Option<f64>,
}

impl Rehearsal {
    pub fn new(arena: Arena, warps: usize, trips: Option<u32>) -> Self {
        let loops = (0..warps).map(|_| Vec::new()).collect();
        Self { arena, runs: Vec::new(), saved: Vec::new(), trips, loops, has_cut: false }
    }

    pub fn is_full(&self) -> bool {
        self.runs.len() > MOST_RUNS || self.saved.len() > MOST_BYTES
    }

    /// Keeps what an access is about to overwrite.
    pub fn save(&mut self, access: &MemoryAccess) {
        let is_global = |&lane: &usize| matches!(access.space_of(lane), Space::Global | Space::Const);
        for address in access.lanes.iter().filter(is_global).map(|lane| access.addresses[lane]) {
            if !self.arena.read_into(address, access.size, &mut self.saved) {
                continue;
            }
            match self.runs.last_mut() {
                Some((start, len)) if *start + *len == address => *len += access.size,
                _ => self.runs.push((address, access.size)),
            }
        }
    }

    /// Leaves memory as it was before.
    pub fn undo(&mut self) {
        for (start, len) in self.runs.drain(..).rev() {
            let from = self.saved.len() - len as usize;
            self.arena.write(start, &self.saved[from..]);
            self.saved.truncate(from);
        }
        self.loops.iter_mut().for_each(Vec::clear);
    }

    /// A warp is about to run the test of the counted loop `id`.
    pub fn test(&mut self, step: &Step, id: StretchId) {
        let Some(watched) = self.trips else { return };
        let loops = &mut self.loops[step.warp() as usize];
        let depth = loops.iter().position(|progress| progress.id == id).unwrap_or_else(|| {
            loops.push(Progress { id, trips: 0, gaps: Vec::new(), stands_for: None });
            loops.len() - 1
        });
        let progress = &mut loops[depth];
        progress.trips = progress.trips.saturating_add(1);
        if progress.trips == watched {
            progress.gaps = gaps(step);
        } else if progress.trips == watched + 1 {
            let (before, now) = (&progress.gaps, gaps(step));
            let left = |lane: usize| now[lane] as f64 / before[lane].wrapping_sub(now[lane]) as f64;
            let left =
                step.active().iter().map(left).filter(|left| left.is_finite()).fold(0.0, f64::max).ceil();
            progress.stands_for = Some(left / f64::from(watched)).filter(|&times| times >= WORTH_CUTTING);
        }
    }

    /// At that loop's branch, where `staying` would go round again: must they leave?
    pub fn leaves(&mut self, warp: usize, id: StretchId, staying: LaneMask) -> bool {
        let loops = &mut self.loops[warp];
        let Some(depth) = loops.iter().position(|progress| progress.id == id) else { return false };
        let Progress { trips, stands_for, .. } = loops[depth];
        let is_cut = stands_for.is_some() && self.trips.is_some_and(|watched| trips > 2 * watched);
        if is_cut || staying.is_empty() {
            loops.truncate(depth);
        }
        self.has_cut |= is_cut;
        is_cut
    }

    /// How many times what a warp does now counts.
    pub fn weight(&self, warp: usize) -> f64 {
        self.loops[warp].iter().filter_map(|progress| progress.stands_for).product()
    }
}

fn gaps(step: &Step) -> Vec<i64> {
    let Some((Op::Compare(_, scalar), args)) = step.inst().map(|inst| (inst.op, &inst.args)) else {
        unreachable!("a counted loop's test is a comparison")
    };
    let [left, right] = [0, 1].map(|side| step.read_lanes(args[side]));
    left.into_iter().zip(right).map(|(a, b)| scalar.extend(a).wrapping_sub(scalar.extend(b)) as i64).collect()
}
