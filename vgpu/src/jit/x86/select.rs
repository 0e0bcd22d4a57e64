//! Instruction selection: the walk over the program, and the tools that the rules in the other files use.
//!
//! We go through the program backwards, and translate an instruction only if something later asked for its
//! register. A rule can therefore fold an operand into its own instruction (a comparison into a branch, a
//! shift into an address) just by not asking for it.

use iced_x86::{Code, OpKind};
use indexmap::IndexSet;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{Op, Type};
use regalloc2::{Block, RegClass, VReg};
use smallvec::{SmallVec, smallvec};

use super::Isa;
use super::inst::{Arg, Inst, MachineBlock, MachineFunction, Var};
use super::opcodes::{self, Opcode};
use crate::jit::lanes::{Exit, Label, LaneOp, Program, Reg, Ty};

/// The hardware registers that hold one lane-IR register.
pub type Parts = SmallVec<[Var; 2]>;

/// regalloc2 has three classes of register. AVX-512's masks take the one that it calls `Float`.
pub const MASK_CLASS: RegClass = RegClass::Float;

pub struct Selector<'a> {
    pub program: &'a Program,
    pub isa: Isa,
    /// The registers that later instructions have asked for.
    wanted: Table<Reg, Parts>,
    use_counts: Table<Reg, u32>,
    /// Numbers the stretches of a block that have no store in them. A load may move within its own.
    stretches: Table<Reg, u32>,
    current_stretch: u32,
    aliases: Vec<VReg>,
    pool: IndexSet<Vec<u8>>,
    /// The translation of the current lane-IR instruction.
    pending: Vec<Inst>,
}

pub fn select(program: &Program, isa: Isa) -> MachineFunction {
    let mut selector = Selector {
        program,
        isa,
        wanted: Table::filled(program.nodes.len(), Parts::new()),
        use_counts: use_counts(program),
        stretches: stretches(program),
        current_stretch: 0,
        aliases: Vec::new(),
        pool: IndexSet::new(),
        pending: Vec::new(),
    };
    let bodies: Vec<Vec<Inst>> = program.order.iter().rev().map(|&label| selector.block(label)).collect();
    let mut number = Table::filled(program.blocks.len(), Block::invalid());
    program.order.iter().enumerate().for_each(|(index, &label)| number[label] = Block::new(index));
    let (mut insts, mut blocks) = (Vec::new(), Vec::new());
    for (&label, body) in program.order.iter().zip(bodies.into_iter().rev()) {
        let block = &program.blocks[label];
        blocks.push(MachineBlock {
            insts: insts.len()..insts.len() + body.len(),
            params: selector.vregs(block.phis.iter().copied()),
            predecessors: block.predecessors.iter().map(|&label| number[label]).collect(),
            successors: block.exit.successors().iter().map(|&label| number[label]).collect(),
            cold: block.cold,
        });
        insts.extend(body);
    }
    let pool = selector.pool.into_iter().flatten().collect();
    MachineFunction { isa, insts, blocks, aliases: selector.aliases, pool }
}

fn use_counts(program: &Program) -> Table<Reg, u32> {
    let mut counts = Table::filled(program.nodes.len(), 0);
    for &reg in program.blocks.values().flat_map(|block| block.phis.iter().chain(&block.insts)) {
        program.nodes[reg].args.iter().for_each(|&arg| counts[arg] += 1);
    }
    counts
}

fn stretches(program: &Program) -> Table<Reg, u32> {
    let (mut stretches, mut number) = (Table::filled(program.nodes.len(), 0), 0);
    for block in program.blocks.values() {
        number += 1;
        for &reg in &block.insts {
            stretches[reg] = number;
            number += u32::from(program.nodes[reg].op.has_effect());
        }
    }
    stretches
}

impl<'a> Selector<'a> {
    fn block(&mut self, label: Label) -> Vec<Inst> {
        let block = &self.program.blocks[label];
        self.current_stretch = u32::MAX;
        let exit = match block.exit {
            Exit::Jump(target) => Inst::Jump(self.vregs(self.program.jump_args(label, target))),
            Exit::Branch(cond, _) => Inst::Branch(self.set_flags(cond)),
            Exit::Return => Inst::Return,
        };
        let mut backwards = vec![exit];
        backwards.extend(self.pending.drain(..).rev());
        for &reg in block.insts.iter().rev() {
            if self.program.nodes[reg].op.has_effect() || !self.wanted[reg].is_empty() {
                self.current_stretch = self.stretches[reg];
                let results = self.instruction(reg);
                for (promised, result) in self.wanted[reg].iter().zip(results) {
                    self.aliases[promised.vreg.vreg()] = result.vreg;
                }
                backwards.extend(self.pending.drain(..).rev());
            }
        }
        backwards.reverse();
        backwards
    }

    fn instruction(&mut self, reg: Reg) -> Parts {
        let node = &self.program.nodes[reg];
        match (node.op, node.ty) {
            (LaneOp::Service, _) => {
                self.pending.push(Inst::Service);
                Parts::new()
            }
            (LaneOp::Stream(memory), _) => {
                self.stream(node, memory.offset);
                Parts::new()
            }
            (LaneOp::Load(_) | LaneOp::LoadSplat(_) | LaneOp::Store(_) | LaneOp::Gather { .. }, _) => {
                self.access(node)
            }
            (_, Ty::Scalar(_)) => smallvec![self.scalar(reg)],
            (_, Ty::MASK) => smallvec![self.mask(node)],
            _ => self.vector(node),
        }
    }

    fn vregs(&mut self, regs: impl Iterator<Item = Reg>) -> Vec<VReg> {
        regs.flat_map(|reg| self.parts(reg)).map(|var| var.vreg).collect()
    }

    pub fn ty(&self, reg: Reg) -> Ty {
        self.program.nodes[reg].ty
    }

    /// The operation and operands of `reg`, if it is a pure instruction.
    pub fn pure(&self, reg: Reg) -> Option<(Op, &'a [Reg])> {
        let node = &self.program.nodes[reg];
        if let LaneOp::Pure(op) = node.op { Some((op, &node.args)) } else { None }
    }

    pub fn has_one_use(&self, reg: Reg) -> bool {
        self.use_counts[reg] == 1
    }

    pub fn is_constant(&self, reg: Reg) -> bool {
        self.program.element(reg, 0).is_some()
    }

    /// Can the instruction at hand read `reg` straight from memory, and so stand in for its load?
    pub fn is_foldable(&self, reg: Reg) -> bool {
        matches!(self.program.nodes[reg].op, LaneOp::Load(memory) if memory.scalar.size() >= 4)
            && self.has_one_use(reg)
            && self.stretches[reg] == self.current_stretch
    }

    pub fn is_in_memory(&self, reg: Reg) -> bool {
        self.is_constant(reg) || self.is_foldable(reg)
    }

    pub fn parts(&mut self, reg: Reg) -> Parts {
        (0..self.ty(reg).parts()).map(|part| self.part(reg, part)).collect()
    }

    /// The register of a scalar, a mask or a vector of 32-bit elements.
    pub fn var(&mut self, reg: Reg) -> Var {
        self.part(reg, 0)
    }

    /// Asks for one of `reg`'s registers. A constant is made afresh, so that it occupies none for long.
    pub fn part(&mut self, reg: Reg, part: usize) -> Var {
        let ty = self.ty(reg);
        match (self.program.nodes[reg].op, ty) {
            (LaneOp::Const(bits), Ty::Scalar(_)) => self.load_immediate(ty, bits),
            (LaneOp::Const(_) | LaneOp::Table(_), Ty::MASK) if self.isa == Isa::Avx512 => {
                self.constant_mask(reg)
            }
            (LaneOp::Const(_) | LaneOp::Table(_), _) => {
                let constant = self.source(reg, part);
                self.vector_op(opcodes::LOAD, &[constant])
            }
            (LaneOp::Workspace, _) => self.workspace_address(),
            _ => {
                if self.wanted[reg].is_empty() {
                    self.wanted[reg] = (0..ty.parts()).map(|_| self.temp(ty)).collect();
                }
                self.wanted[reg][part]
            }
        }
    }

    /// A vector as an instruction's last operand, which may be in memory.
    pub fn source(&mut self, reg: Reg, part: usize) -> Arg {
        if self.is_foldable(reg) {
            return self.loaded_operand(reg, part);
        } else if !self.is_constant(reg) {
            return Arg::Any(self.part(reg, part));
        }
        let (program, ty) = (self.program, self.ty(reg));
        let first = part * program.target.lanes / 2;
        let sign = if ty == Ty::MASK { u64::MAX } else { 1 };
        self.constant(4 * ty.parts(), |lane| {
            sign.wrapping_mul(program.element(reg, first + lane).unwrap_or(0))
        })
    }

    /// A hardware vector in the constant pool, given its elements of `size` bytes.
    pub fn constant(&mut self, size: usize, element: impl Fn(usize) -> u64) -> Arg {
        let total = self.isa.vector_bytes();
        let bytes = (0..total).map(|byte| element(byte / size).to_le_bytes()[byte % size]).collect();
        Arg::Pool(self.pool.insert_full(bytes).0 * total)
    }

    fn load_immediate(&mut self, ty: Ty, bits: u64) -> Var {
        // `xor` would be shorter for zero, but this may stand between a comparison and its use.
        let result = self.temp(ty);
        match bits >> 32 {
            0 => self.emit(
                Code::Mov_r32_imm32,
                &[Arg::Def(result.sized(4)), Arg::Imm(OpKind::Immediate32, bits as i64)],
            ),
            _ => self
                .emit(Code::Mov_r64_imm64, &[Arg::Def(result), Arg::Imm(OpKind::Immediate64, bits as i64)]),
        }
        result
    }

    pub fn temp(&mut self, ty: Ty) -> Var {
        let (class, bytes) = match ty {
            Ty::Scalar(Type::I64) => (RegClass::Int, 8),
            Ty::Scalar(_) => (RegClass::Int, 4),
            Ty::MASK if self.isa == Isa::Avx512 => (MASK_CLASS, 2),
            _ => (RegClass::Vector, self.isa.vector_bytes()),
        };
        let vreg = VReg::new(self.aliases.len(), class);
        self.aliases.push(vreg);
        Var { vreg, bytes }
    }

    pub fn code(&self, opcode: Opcode) -> Code {
        if self.isa == Isa::Avx2 { opcode.0 } else { opcode.1 }
    }

    pub fn emit(&mut self, code: Code, args: &[Arg]) {
        self.emit_together(&[(code, args)]);
    }

    pub fn emit_together(&mut self, group: &[(Code, &[Arg])]) {
        self.pending.push(Inst::Machine(group.iter().map(|&(code, args)| (code, args.into())).collect()));
    }

    /// Emits an instruction whose first operand is a new register, and gives that register.
    pub fn define(&mut self, ty: Ty, code: Code, inputs: &[Arg]) -> Var {
        let result = self.temp(ty);
        self.emit(code, &[&[Arg::Def(result)], inputs].concat());
        result
    }

    /// Like [`Self::define`], for an instruction that overwrites its first input.
    pub fn update(&mut self, ty: Ty, code: Code, input: Var, others: &[Arg]) -> Var {
        let result = self.temp(ty);
        self.emit(code, &[&[Arg::Update { result, input }], others].concat());
        result
    }

    pub fn vector_op(&mut self, opcode: Opcode, inputs: &[Arg]) -> Var {
        self.define(Ty::INTS, self.code(opcode), inputs)
    }

    /// An instruction whose result fills half a vector register.
    pub fn narrowing_op(&mut self, opcode: Opcode, inputs: &[Arg]) -> Var {
        let result = self.temp(Ty::INTS).low_half();
        self.emit(self.code(opcode), &[&[Arg::Def(result)], inputs].concat());
        result
    }
}
