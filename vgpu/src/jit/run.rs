//! Runs compiled code: gives each worker a workspace, and calls the code once per row of blocks.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{Ordering, fence};

use super::services::{Deferred, Services, serve};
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
            // Stores that bypass the caches become visible to other threads only after a fence.
            fence(Ordering::SeqCst);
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
    let mut services = Services { launch, compiled, output, deferred: Deferred::default(), fault: None };
    let grid = launch.config.grid;
    while !blocks.is_empty() && !launch.progress.is_cancelled(blocks.start) {
        let first = grid.position(blocks.start);
        let count = (blocks.end - blocks.start).min((grid.x - first.x).into());
        blocks.start += count;
        let end_x = first.x + count as u32;
        if !idle::are_idle(launch, first, first.x..end_x) {
            run_row(workspace, &mut services, first, end_x)?;
        }
    }
    Ok(())
}

/// Runs blocks that lie side by side: one after another, or else a strip of all of them at a time.
fn run_row(workspace: &mut [u8], services: &mut Services, first: Dim3, mut end_x: u32) -> Result<(), Fault> {
    let (compiled, threads) = (services.compiled, services.launch.config.block.count() as u32);
    let slots = compiled.block.slots_for(threads);
    let (step, mut lowest_fault) = (compiled.sweep.unwrap_or(slots), None);
    for first_slot in (0..slots).step_by(step as usize) {
        call(workspace, services, first, end_x, first_slot..first_slot + step);
        // The blocks before a faulting one go on, in case one of them faults in a later strip.
        if let Some(fault) = services.fault.take() {
            end_x = lowest_fault.insert(fault).block.x;
        }
        if end_x == first.x {
            break;
        }
    }
    lowest_fault.map_or(Ok(()), Err)
}

fn call(workspace: &mut [u8], services: &mut Services, first: Dim3, end_x: u32, slots: Range<u32>) {
    let (launch, compiled, margin) = (services.launch, services.compiled, ARENA_MARGIN as u64);
    let [grid, block_size, first_block] =
        [launch.config.grid, launch.config.block, first].map(|Dim3 { x, y, z }| [x, y, z]);
    let header = Header {
        service_function: serve,
        services: std::ptr::from_mut(services).cast(),
        arena_origin: launch.arena.start + margin,
        arena_span: launch.arena.limit - 2 * margin,
        grid,
        block_size,
        shared_size: launch.shared_size as u32,
        first_block,
        end_x,
        end_slot: slots.end,
        request: 0,
        block_x: 0,
        first_slot: slots.start,
    };
    let start = workspace.as_mut_ptr().cast::<Header>();
    // SAFETY: the workspace has the size that the code was compiled for, and the code is for this host, in a version
    // that suits this launch. Each access is checked against the workspace or the arena, or lies within a `Reach`.
    unsafe {
        start.write(header);
        compiled.code.call(start);
    }
}
