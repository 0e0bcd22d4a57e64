//! The lane IR: an ordinary SIMD program, with no threads left in it.
//!
//! Where the SIMT IR says what one thread does, the lane IR says what one CPU core does for a whole run of
//! blocks. Its registers are scalars or vectors, its branches are real, and divergence has become masks. It is
//! all that a back end sees, so it is kept small: `expand` rewrites every operation that is not listed there.
//!
//! A vector always has [`Target::lanes`] elements. One of 64-bit elements is two hardware registers, which is
//! the back end's business. Floats are never scalar: a uniform one is a vector with equal elements.

mod builder;
mod cleanup;
mod expand;
mod facts;
mod print;
mod simplify;
mod structured;

pub use builder::Builder;
pub use facts::Facts;

use indexmap::IndexSet;
use minicuda_compiler::entity;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{Loc, Op, Scalar, Type};
use smallvec::SmallVec;

entity!(
    /// An instruction, and the register that holds its result.
    pub struct Reg = "%"
);
entity!(pub struct Label = "L");

/// What the middle of the JIT knows about a back end.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// How many 32-bit elements a hardware vector holds.
    pub lanes: usize,
    pub vector_registers: usize,
    pub has_mask_registers: bool,
    pub masked_stores: MaskedStores,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaskedStores {
    /// For every element size, and as fast as a plain store.
    Free,
    /// For 32- and 64-bit elements, and slow enough that a test for a full mask pays.
    Slow,
    Absent,
}

pub struct Program {
    pub target: Target,
    pub nodes: Table<Reg, Node>,
    pub blocks: Table<Label, Block>,
    /// The blocks in use, entry first. Only the jump that repeats a loop goes backwards.
    pub order: Vec<Label>,
    /// The elements of the vector constants that [`LaneOp::Table`] names.
    pub tables: IndexSet<Vec<u64>>,
    pub locs: Table<Reg, Option<Loc>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// `pred`, `i32` or `i64`.
    Scalar(Type),
    /// Any type but `ptr`. A vector of `pred` is a mask.
    Vector(Type),
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: LaneOp,
    pub ty: Ty,
    pub args: SmallVec<[Reg; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    /// A scalar, or a vector of equal elements. Constants stand in no block: a back end makes them where used.
    Const(u64),
    /// A constant vector whose elements differ.
    Table(usize),
    /// The address of the worker's workspace. Like a constant, it stands in no block.
    Workspace,
    /// One operand per predecessor.
    Phi,
    /// A SIMT instruction on scalars, or on each element of vectors. A shift's count has the type of the value.
    Pure(Op),
    /// A scalar in every element.
    Splat,
    FirstLane,
    /// Is any lane of a mask on?
    Any,
    /// A mask as an `i32`, lane 0 in bit 0.
    MaskBits,
    /// The index of the lowest set bit of a non-zero `i32`.
    LowestBit,
    /// `values, indices`: picks 32-bit elements by index, modulo the number of lanes.
    Permute,
    /// `base, index`: one scalar, or consecutive elements, from `base + index + offset`.
    Load(Memory),
    /// `base, index`: one element of at least 32 bits, into every lane.
    LoadSplat(Memory),
    /// `base, index, value`, and a mask if the target has [`MaskedStores`] for it.
    Store(Memory),
    /// Like an unmasked `Store` of a vector, past the caches if the back end can. It is aligned to the vector.
    Stream(Memory),
    /// `base, indices, mask`: 32- or 64-bit elements from `base + index * scale`. What idle lanes get is unspecified.
    Gather {
        scale: u8,
    },
    /// Calls the runtime with the request in the workspace, and leaves the program if that fails.
    Service,
}

/// The format of the elements in memory, and a constant part of their address. There is no alignment rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub scalar: Scalar,
    pub offset: i32,
}

pub struct Block {
    pub predecessors: SmallVec<[Label; 2]>,
    pub phis: Vec<Reg>,
    pub insts: Vec<Reg>,
    pub exit: Exit,
    /// Rarely run, so placed out of the way.
    pub cold: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Jump(Label),
    /// To the first label if the scalar holds. Neither has another predecessor, nor phis.
    Branch(Reg, [Label; 2]),
    Return,
}

impl Program {
    /// The value of a scalar constant, or of a vector constant with equal elements.
    pub fn constant(&self, reg: Reg) -> Option<u64> {
        if let LaneOp::Const(bits) = self.nodes[reg].op { Some(bits) } else { None }
    }

    /// One element of any constant.
    pub fn element(&self, reg: Reg, lane: usize) -> Option<u64> {
        match self.nodes[reg].op {
            LaneOp::Const(bits) => Some(bits),
            LaneOp::Table(index) => Some(self.tables[index][lane]),
            _ => None,
        }
    }

    /// The operands that a jump from `from` hands to the phis of `to`.
    pub fn jump_args(&self, from: Label, to: Label) -> impl Iterator<Item = Reg> {
        let block = &self.blocks[to];
        let edge = block.predecessors.iter().position(|&label| label == from).expect("an edge is recorded");
        block.phis.iter().map(move |&phi| self.nodes[phi].args[edge])
    }
}

impl Ty {
    pub const BOOL: Ty = Ty::Scalar(Type::Pred);
    pub const I32: Ty = Ty::Scalar(Type::I32);
    pub const I64: Ty = Ty::Scalar(Type::I64);
    pub const MASK: Ty = Ty::Vector(Type::Pred);
    pub const INTS: Ty = Ty::Vector(Type::I32);

    pub fn element(self) -> Type {
        match self {
            Ty::Scalar(element) | Ty::Vector(element) => element,
            Ty::Nothing => unreachable!("an instruction without a result is no operand"),
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Ty::Vector(_))
    }

    /// Scalar or vector like `self`, with other elements.
    pub fn with(self, element: Type) -> Ty {
        if self.is_vector() { Ty::Vector(element) } else { Ty::Scalar(element) }
    }

    /// How many hardware registers it takes.
    pub fn parts(self) -> usize {
        if matches!(self, Ty::Vector(Type::I64 | Type::F64)) { 2 } else { 1 }
    }
}

impl LaneOp {
    pub fn has_effect(self) -> bool {
        matches!(self, LaneOp::Store(_) | LaneOp::Stream(_) | LaneOp::Service)
    }
}

impl Exit {
    pub fn successors(&self) -> &[Label] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::Return => &[],
        }
    }
}
