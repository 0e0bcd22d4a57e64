//! A kernel and its callees as one flat list of instructions, with every name resolved to a register.

use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BlockId, FuncId, Loc, Op, Service, Value};
use rustc_hash::FxHashMap;

use super::arithmetic::Loop;
use super::registers::{File, Reg, RowCount};

/// An index into [`Code::instructions`].
pub type Pc = u32;
/// A function, a block, and a place among its instructions. The terminator comes after them all.
pub type Position = (FuncId, BlockId, usize);

#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// Where each instruction came from, kept apart because running it does not need to know.
    pub origins: Vec<Origin>,
    pub routines: FxHashMap<FuncId, Routine>,
    pub constants: File,
}

pub struct Instruction {
    pub action: Action,
    /// As in the IR. Calls and `printf`, which may have more, keep theirs in the action.
    pub args: [Reg; 5],
    pub results: [Reg; 4],
    /// The predicate, and whether it is negated.
    pub guard: Option<(Reg, bool)>,
}

pub enum Action {
    Arithmetic(Loop),
    /// Any instruction that needs no preparation.
    Plain(Op),
    Printf(Box<[Reg]>),
    Service(Service),
    Call {
        callee: FuncId,
        args: Box<[Reg]>,
        has_result: bool,
    },
    Jump(Edge),
    Branch {
        edges: Box<[Edge; 2]>,
        meeting: Option<Pc>,
    },
    Return {
        has_value: bool,
    },
}

pub struct Edge {
    pub target: Pc,
    /// The target's phis, as `(to, from)` moves that are safe to do in order.
    pub moves: Box<[(Reg, Reg)]>,
}

#[derive(Clone, Copy)]
pub struct Origin {
    pub function: FuncId,
    pub block: BlockId,
    /// The place among the block's instructions. The terminator comes after them all.
    pub index: u32,
    pub loc: Loc,
}

/// What a call needs to know about its callee.
pub struct Routine {
    pub entry: Pc,
    pub params: Vec<Reg>,
    pub registers: Table<Value, Reg>,
    /// For each slot, the register that holds its address, and its offset in the frame.
    pub slots: Vec<(Reg, u64)>,
    pub rows: RowCount,
    pub local_bytes: u64,
}

impl Origin {
    #[inline]
    pub fn position(self) -> Position {
        (self.function, self.block, self.index as usize)
    }
}

impl Code {
    /// The operation of a [`Action::Plain`] instruction.
    pub fn op(&self, pc: Pc) -> Op {
        match self.instructions[pc as usize].action {
            Action::Plain(op) => op,
            _ => unreachable!("lanes wait only at plain instructions"),
        }
    }
}
