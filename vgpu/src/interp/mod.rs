//! The interpreter.

use crate::FaultKind;
use crate::launch::{Launch, Outcome, Output, Pool, run_blocks};

pub fn run(launch: &Launch, pool: &mut Pool) -> Outcome {
    run_blocks(launch, pool, || {
        |blocks: std::ops::Range<u64>, _: &mut Output| {
            Err(launch.fault(FaultKind::Trap, launch.func.loc, blocks.start, 0))
        }
    })
}
