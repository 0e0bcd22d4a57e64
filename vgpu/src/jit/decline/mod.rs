//! The kernels that the JIT leaves to the interpreter.
//!
//! Compiled code runs each strip of threads up to the next barrier, and each side of a branch before the other.
//! It cannot pause a thread anywhere else, so it is wrong for a kernel in which one thread waits there for
//! another: in a spin loop, or in a `_sync` operation whose partners take part from a different instruction.

mod rendezvous;
mod waits;
mod warp_shape;

use minicuda_compiler::analysis::Flow;
use minicuda_compiler::ir::{Function, Loc};

use self::warp_shape::WarpShape;
use super::lanes::Program;
use crate::Dim3;

/// Each barrier's region may be a copy of the whole kernel. This many instructions take about a second.
const REGION_BUDGET: usize = 1_000_000;
/// A back end takes several seconds over this many instructions of lane IR.
const LANE_BUDGET: usize = 400_000;
/// The register allocator spends as long on a block as on this many instructions.
const BLOCK_COST: usize = 10;

pub struct Declined {
    pub loc: Loc,
    /// Completes "the kernel is interpreted because ...".
    pub reason: String,
}

impl Declined {
    pub fn new(loc: Loc, reason: impl Into<String>) -> Self {
        Self { loc, reason: reason.into() }
    }
}

pub fn check(func: &Function, block: Option<Dim3>, warp_size: u32) -> Result<(), Declined> {
    let barriers = func.insts().filter(|inst| inst.op.is_barrier()).count();
    if barriers * func.insts().count() > REGION_BUDGET {
        return Err(Declined::new(func.loc, "it has too many barriers for its size"));
    }
    let flow = Flow::new(func);
    if let Some(read) = waits::awaited_read(func, &flow) {
        return Err(Declined::new(read.loc, "a loop may wait here for another thread"));
    }
    match rendezvous::split_collective(func, &flow, WarpShape { block, warp_size }) {
        Some(inst) => {
            Err(Declined::new(inst.loc, "lanes on another path may take part in this warp operation"))
        }
        None => Ok(()),
    }
}

/// Inlining, regions and wide strips multiply, so even a short kernel can make a vast amount of code.
pub fn check_size(lane_instructions: usize, loc: Loc) -> Result<(), Declined> {
    match lane_instructions {
        ..=LANE_BUDGET => Ok(()),
        _ => Err(Declined::new(loc, "its vector code would take too long to compile")),
    }
}

pub fn check_program(program: &Program, loc: Loc) -> Result<(), Declined> {
    check_size(program.order.iter().map(|&label| BLOCK_COST + program.blocks[label].insts.len()).sum(), loc)
}
