//! Runs compiled code: gives each worker a workspace, and calls the code once per row of blocks.

use std::cell::Cell;
use std::ops::Range;

use super::services::{Services, serve};
use super::vectorize::ARENA_MARGIN;
use super::workspace::Header;
use super::{Compiled, idle};
use crate::launch::{Launch, Outcome, Output, Pool, run_blocks};
use crate::{Dim3, Fault};

const CACHE_LINE: usize = 64;

thread_local! {
    /// Kept between launches, since a short kernel takes less time than allocating its workspace would.
    static SPARE_WORKSPACE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub fn run(compiled: &Compiled, launch: &Launch, pool: &mut Pool) -> Outcome {
    run_blocks(launch, pool, || {
        |blocks, output: &mut Output| {
            // A static destructor may launch a kernel after this thread's own variables are gone.
            let mut workspace = SPARE_WORKSPACE.try_with(Cell::take).unwrap_or_default();
            let outcome = run_in(&mut workspace, compiled, launch, blocks, output);
            _ = SPARE_WORKSPACE.try_with(|spare| spare.set(workspace));
            outcome
        }
    })
}

fn run_in(
    spare: &mut Vec<u8>,
    compiled: &Compiled,
    launch: &Launch,
    mut blocks: Range<u64>,
    output: &mut Output,
) -> Result<(), Fault> {
    if spare.len() < compiled.workspace.size + CACHE_LINE {
        // Fresh zeros cost nothing until they are touched, and most of a deep stack never is.
        *spare = vec![0; compiled.workspace.size + CACHE_LINE];
    }
    let padding = spare.as_ptr().align_offset(CACHE_LINE);
    let workspace = &mut spare[padding..];
    workspace[compiled.workspace.arguments as usize..][..launch.params.len()].copy_from_slice(launch.params);
    let mut services = Services { launch, compiled, output, fault: None };
    let (grid, margin) = (launch.config.grid, ARENA_MARGIN as u64);
    while !blocks.is_empty() && services.fault.is_none() && !launch.progress.is_cancelled(blocks.start) {
        let first @ Dim3 { x, y, z } = grid.position(blocks.start);
        let count = (blocks.end - blocks.start).min((grid.x - x).into());
        blocks.start += count;
        if idle::are_idle(launch, first, x..x + count as u32) {
            continue;
        }
        let header = Header {
            service_function: serve,
            services: (&raw mut services).cast(),
            arena_origin: launch.arena.start + margin,
            arena_span: launch.arena.limit - 2 * margin,
            grid: [grid.x, grid.y, grid.z],
            first_block: [x, y, z],
            end_x: x + count as u32,
            request: 0,
            block_x: 0,
            first_slot: 0,
        };
        let start = workspace.as_mut_ptr().cast::<Header>();
        // SAFETY: the workspace has the size that the code was compiled for, and the code was picked for this
        // host and this launch's variant. It checks every access against the workspace or the header's arena.
        unsafe {
            start.write(header);
            compiled.code.call(start);
        }
    }
    services.fault.map_or(Ok(()), Err)
}
