//! What a GPU's own compiler would make of a kernel, as far as time is concerned.
//!
//! The IR is a poor guide to cost. `tile[y][k]` is five IR instructions, where nvcc emits a quarter of one: the
//! address is an offset in the load, and four such loads become one. So the profiler works from this second
//! listing, which is never executed. It knows only each instruction's pipeline and what it waits for.
//!
//! | Step | Module | What nvcc does |
//! | --- | --- | --- |
//! | Cut the IR up; find sums and counters | `pieces`, `forms`, `loops` | |
//! | Copy the bodies of counted loops | `unroll` | Unrolls by 4, or fully |
//! | Drop repeated loads, merge neighbours | `accesses`, `merge` | Keeps values in registers; loads 128 bits at once |
//! | Pick instructions | `select`, `recipes` | Fuses multiply-adds; expands divisions |
//! | Drop what nothing reads, count the rest | `registers` | Allocates registers, and spills |
//! | Put loads first | `schedule` | Issues loads early, as far as registers allow |
//!
//! `build` takes each function through these steps. The interpreter says which [`Stretch`]es a warp runs and which
//! addresses it uses; this says what they cost.

mod accesses;
mod build;
mod forms;
mod loops;
mod merge;
mod pieces;
mod recipes;
mod registers;
mod schedule;
mod select;
mod unroll;

use std::ops::Range;

use indexmap::IndexSet;
use minicuda_compiler::entity;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BlockId, Value};
use minicuda_compiler::source::FileId;
use smallvec::SmallVec;

use crate::interp::Position;

entity!(pub struct StretchId = "stretch");
entity!(pub struct SiteId = "site");

/// An index into [`Machine::lines`].
pub type Line = u32;
pub type Registers = SmallVec<[Value; 4]>;

#[derive(Default)]
pub struct Machine {
    pub instructions: Vec<Instruction>,
    pub stretches: Table<StretchId, Stretch>,
    pub sites: Table<SiteId, Site>,
    pub lines: IndexSet<(FileId, u32)>,
    /// Instructions name values below this number.
    pub value_count: u32,
    /// For each thread.
    pub registers: u32,
    /// How many more it would have liked.
    pub spilled: u32,
}

/// A run of IR that a warp executes with no other of its paths in between: a block, cut at calls and waits.
pub struct Stretch {
    pub start: Position,
    /// In IR instructions.
    pub length: u32,
    /// How many of those stand in for hardware that the model lacks.
    pub emulated: u32,
    pub listing: Listing,
    /// Consecutive, and in the order that the interpreter reaches them.
    pub sites: Range<u32>,
    pub nest: Nest,
    pub branch: Option<Branch>,
    /// If it heads a loop: the stretches of one trip, and the listings for several trips, longest first.
    pub trip: Vec<StretchId>,
    pub unrolled: Vec<(u32, Listing)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nest {
    Outside,
    /// In the kernel's outermost loop with this header.
    Loop(BlockId),
    Callee,
}

/// The conditional branch that ends a stretch.
pub struct Branch {
    pub line: Line,
    /// One side only ends the thread, so on a GPU this is a predicated exit and no branch at all.
    pub is_exit: bool,
    pub counted: Option<CountedLoop>,
}

/// A loop whose only way out is a comparison of two values that draw together at a steady rate.
#[derive(Clone, Copy)]
pub struct CountedLoop {
    /// Where the comparison is in the branch's block.
    pub test: usize,
    /// The branch's condition when the loop goes on.
    pub goes_on_if: bool,
}

#[derive(Clone, Default)]
pub struct Listing {
    pub instructions: Range<u32>,
    /// The phis that follow, and what each waits for. They take no time.
    pub moves: Vec<(Value, Registers)>,
}

#[derive(Clone)]
pub struct Instruction {
    pub kind: Kind,
    pub reads: Registers,
    pub writes: Registers,
    pub line: Line,
    /// The stretch that its IR is in.
    pub stretch: StretchId,
    /// In each lane.
    pub flops: u8,
    /// Is it a step of an integer division?
    pub divides: bool,
    pub request: Option<Request>,
    /// For a spill or a reload, which word of the stack.
    pub spill_slot: u16,
}

/// Which of the interpreter's accesses a memory instruction stands for.
#[derive(Clone, Copy)]
pub struct Request {
    pub site: SiteId,
    /// Its place among the accesses of the listing's IR.
    pub ordinal: u32,
    /// If it does the work of its neighbours too, the bytes that it moves.
    pub merged_bytes: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int,
    /// An integer multiply-add, which shares the pipeline of floats.
    IntMul,
    Fp32,
    Fp64,
    /// Special functions and conversions.
    Sfu,
    /// Reads `threadIdx` or the like.
    Position,
    Load,
    Store,
    Atomic,
    Reload,
    Spill,
    Shuffle,
    Branch,
    Barrier,
    Fence,
    /// `printf`, `malloc` and launches, which are long routines on a GPU.
    Service,
}

/// A memory instruction of the IR. A copy is two: its read, then its write.
pub struct Site {
    pub position: Position,
    pub line: Line,
    /// False for a load whose value is already in a register, or is never used.
    pub is_issued: bool,
    pub is_guarded: bool,
    pub is_volatile: bool,
    /// Is it an atomic that a warp does once, if all its lanes name one address?
    pub is_aggregated: bool,
    /// Is it an atomic that adds 1?
    pub is_increment: bool,
    /// If it is a copy or a fill.
    pub copy_align: Option<u32>,
    /// If it does the work of its neighbours too, the bytes that it moves. Those in global memory are then not issued.
    pub merged_bytes: Option<u32>,
}

impl Machine {
    pub fn listed(&self, listing: &Listing) -> &[Instruction] {
        &self.instructions[listing.instructions.start as usize..listing.instructions.end as usize]
    }
}
