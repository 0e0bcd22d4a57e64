//! Machine instructions over virtual registers.
//!
//! One representation serves every opcode: iced-x86's [`Code`], and a list of [`Arg`]s that say what each
//! operand is and how it is used. That is all the allocator and the encoder need.

use iced_x86::{Code, ConditionCode, OpKind, Register};
use regalloc2::{Block, VReg};
use smallvec::SmallVec;

use super::Isa;

/// A virtual register, and how much of it an instruction names.
#[derive(Clone, Copy, Debug)]
pub struct Var {
    pub vreg: VReg,
    /// 1 to 8 in a general register, 16 to 64 in a vector register. A mask register has one size.
    pub bytes: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Arg {
    Def(Var),
    /// Written before the inputs are read, so it shares a register with none of them.
    EarlyDef(Var),
    Use(Var),
    /// Read from a register, or straight from the stack if it was spilt.
    Any(Var),
    /// x86's two-address form: the result replaces the input in one register.
    Update {
        result: Var,
        input: Var,
    },
    /// A register that an earlier argument of the same [`Inst`] introduced.
    Again(Var),
    /// AVX-512's `{k}`: only these lanes are written.
    Mask(Var),
    /// Registers that the opcode implies.
    FixedUse(Var, Register),
    FixedDef(Var, Register),
    Scratch(Var, Register),
    Memory(Address),
    /// The vector constant at this offset.
    Pool(usize),
    Imm(OpKind, i64),
}

#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// `None` is the workspace, which has a register of its own.
    pub base: Option<Var>,
    pub index: Option<Var>,
    pub scale: u8,
    pub offset: i32,
}

pub type Args = SmallVec<[Arg; 4]>;

/// The unit of register allocation.
pub enum Inst {
    /// One instruction, or a few that nothing may come between.
    Machine(Vec<(Code, Args)>),
    /// A call that keeps every register.
    Service,
    Jump(Vec<VReg>),
    /// To the block's first successor if the flags meet the condition.
    Branch(ConditionCode),
    Return,
}

pub struct MachineBlock {
    pub insts: std::ops::Range<usize>,
    pub params: Vec<VReg>,
    pub predecessors: Vec<Block>,
    pub successors: Vec<Block>,
    pub cold: bool,
}

pub struct MachineFunction {
    pub isa: Isa,
    pub insts: Vec<Inst>,
    pub blocks: Vec<MachineBlock>,
    /// For each virtual register, the one that really holds its value: usually itself.
    pub aliases: Vec<VReg>,
    pub pool: Vec<u8>,
}

impl MachineFunction {
    pub fn resolve(&self, mut vreg: VReg) -> VReg {
        while self.aliases[vreg.vreg()] != vreg {
            vreg = self.aliases[vreg.vreg()];
        }
        vreg
    }
}

impl Var {
    pub fn sized(self, bytes: usize) -> Self {
        Self { bytes, ..self }
    }

    pub fn low_half(self) -> Self {
        self.sized(self.bytes / 2)
    }
}

impl Arg {
    pub fn imm8(value: i64) -> Self {
        Arg::Imm(OpKind::Immediate8, value)
    }
}
