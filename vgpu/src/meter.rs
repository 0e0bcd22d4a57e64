//! The meter: counts the warp instructions that the interpreter runs, and ends a launch that takes too many.
//!
//! Unlike a time, the count is the same on every machine. So it can grade an optimisation, and stop a kernel
//! that never ends at the same place every time.

use std::collections::BTreeMap;

use minicuda_compiler::source::Span;

use crate::launch::{Launch, Outcome};
use crate::{Observer, Step, interp};

/// See [`Device::start_metering`](crate::Device::start_metering).
#[derive(Clone, Debug, Default)]
pub struct Meter {
    limit: u64,
    pub steps: u64,
    /// By the user's source line. Columns are zero.
    pub by_line: BTreeMap<Span, u64>,
}

struct Counter {
    steps_left: u64,
    by_pc: Vec<u64>,
}

impl Meter {
    pub(crate) fn new(limit: u64) -> Self {
        Self { limit, ..Self::default() }
    }

    pub(crate) fn run_grid(&mut self, launch: &Launch) -> Outcome {
        let by_pc = vec![0; interp::positions(launch).count()];
        let mut counter = Counter { steps_left: self.limit - self.steps, by_pc };
        let outcome = interp::run_observed(launch, &mut counter);
        self.steps = self.limit - counter.steps_left;
        for ((function, block, index), count) in interp::positions(launch).zip(counter.by_pc) {
            let block = &launch.module.functions[function].blocks[block];
            let span =
                launch.module.user_span(block.insts.get(index).map_or(block.terminator_loc, |inst| inst.loc));
            *self.by_line.entry(Span { column: 0, len: 0, ..span }).or_default() += count;
        }
        outcome
    }
}

impl Observer for Counter {
    #[inline]
    fn is_spent(&self) -> bool {
        self.steps_left == 0
    }

    #[inline]
    fn instruction(&mut self, step: &Step) {
        self.steps_left -= 1;
        self.by_pc[step.pc()] += 1;
    }
}
