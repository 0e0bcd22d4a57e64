//! What the interpreter saw a block do: the stretches that each warp ran, and what its accesses asked for.

use std::ops::Range;

use minicuda_compiler::ir::Space;

use crate::machine::StretchId;
use crate::profiler::{Touch, Traffic};
use crate::{AccessKind, Profile};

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
    /// How long it occupies the pipeline of L1 and shared memory.
    pub cycles: f32,
    /// For a global atomic, its updates in L2. For a store, its sectors that are written only in part.
    pub turns: f32,
    /// The passes over the banks if it is merged with its neighbours.
    pub merged_passes: u16,
    pub touches: Range<u32>,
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

impl Access {
    pub fn add(&mut self, profile: &Profile, kind: AccessKind, space: Space, traffic: &Traffic) {
        let rules = &profile.memory;
        let (cycles, turns) = match (kind, space) {
            (AccessKind::Atomic, Space::Shared) => {
                (traffic.passes * f64::from(rules.shared_atomic_cycles), 0.0)
            }
            (AccessKind::Atomic, _) => (traffic.lookups, traffic.atomic_turns()),
            _ => (
                (traffic.passes * f64::from(rules.pass_cycles)).max(traffic.lookups),
                traffic.sectors - traffic.ideal_sectors,
            ),
        };
        self.cycles += cycles as f32;
        self.turns += turns as f32;
    }
}
