//! What the interpreter saw a block do: the stretches that each warp ran, and what its accesses asked for.

use std::ops::Range;

use crate::machine::StretchId;
use crate::profiler::Touch;

#[derive(Clone, Default)]
pub struct BlockTrace {
    pub warps: Vec<WarpTrace>,
    /// The warp instructions of the IR that the block runs, recorded or not.
    pub work: f64,
}

#[derive(Clone, Default)]
pub struct WarpTrace {
    pub visits: Vec<StretchId>,
    /// One for each site of each visit. It is empty if no lane passed the guard.
    pub accesses: Vec<Access>,
    pub touches: Vec<Touch>,
}

#[derive(Clone, Default)]
pub struct Access {
    pub demand: Demand,
    pub touches: Range<u32>,
}

#[derive(Clone, Default)]
pub struct Demand {
    /// How long it occupies the pipeline of L1 and shared memory.
    pub cycles: f32,
    /// The same if it is merged with its neighbours.
    pub merged_cycles: f32,
    /// For a global atomic, its updates in L2. For a store, its sectors that are written only in part.
    pub turns: f32,
}

impl BlockTrace {
    /// An empty trace that reuses this one's buffers.
    pub fn cleared(mut self, warps: usize) -> Self {
        self.warps.resize_with(warps, WarpTrace::default);
        for warp in &mut self.warps {
            warp.visits.clear();
            warp.accesses.clear();
            warp.touches.clear();
        }
        Self { work: 0.0, ..self }
    }
}

impl Demand {
    #[inline]
    pub fn add(&mut self, other: &Demand) {
        self.cycles += other.cycles;
        self.merged_cycles += other.merged_cycles;
        self.turns += other.turns;
    }
}
