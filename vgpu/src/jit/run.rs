//! Runs compiled code: gives each worker a workspace, and calls the code once per row of blocks.

use std::cell::Cell;
use std::ops::Range;

use super::Compiled;
use super::services::{Services, serve};
use super::vectorize::ARENA_MARGIN;
use super::workspace::Header;
use crate::launch::{Launch, Outcome, Output, Pool, run_blocks};
use crate::{Dim3, Fault};

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine([u8; 64]);

thread_local! {
    /// Kept between launches, since a short kernel takes less time than allocating its workspace would.
    static SPARE_WORKSPACE: Cell<Vec<CacheLine>> = const { Cell::new(Vec::new()) };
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
    workspace: &mut Vec<CacheLine>,
    compiled: &Compiled,
    launch: &Launch,
    mut blocks: Range<u64>,
    output: &mut Output,
) -> Result<(), Fault> {
    let lines = compiled.workspace.size.div_ceil(size_of::<CacheLine>());
    workspace.resize(lines.max(workspace.len()), CacheLine([0; 64]));
    let arguments = workspace[compiled.workspace.arguments as usize / size_of::<CacheLine>()..].iter_mut();
    for (line, bytes) in arguments.zip(launch.params.chunks(size_of::<CacheLine>())) {
        line.0[..bytes.len()].copy_from_slice(bytes);
    }
    let mut services = Services { launch, compiled, output, fault: None };
    let (grid, margin) = (launch.config.grid, ARENA_MARGIN as u64);
    while !blocks.is_empty() && services.fault.is_none() && !launch.progress.is_cancelled(blocks.start) {
        let Dim3 { x, y, z } = grid.position(blocks.start);
        let count = (blocks.end - blocks.start).min((grid.x - x).into());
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
        blocks.start += count;
    }
    services.fault.map_or(Ok(()), Err)
}
