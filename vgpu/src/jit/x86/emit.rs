//! Encoding: puts real registers into the instructions, lays out the blocks, and has iced-x86 make the bytes.
//!
//! The constant pool comes first, then the usual blocks, then the cold ones. iced's block encoder treats an
//! instruction's address as its label, so labels here are made-up addresses far beyond the pool.

use iced_x86::{
    BlockEncoder, BlockEncoderOptions, Code, IcedError, Instruction, InstructionBlock, MemoryOperand, OpKind,
    Register,
};
use regalloc2::{Allocation, Edit, ProgPoint};

use super::allocate::{Allocated, SLOT_UNIT};
use super::frame::{self, Frame, WORKSPACE};
use super::inst::{Address, Arg, Inst, MachineFunction, Var};
use super::scalar::conditional;
use crate::jit::code::MachineCode;

const EXIT_LABEL: u64 = 1 << 40;
const SERVICE_LABEL: u64 = EXIT_LABEL + 1;
const FIRST_BLOCK_LABEL: u64 = EXIT_LABEL + 2;

pub fn emit(function: &MachineFunction, allocated: &Allocated) -> Result<MachineCode, String> {
    let frame = Frame::new(function.isa, allocated.output.num_spillslots * SLOT_UNIT);
    let instructions = Emitter { function, allocated, frame }.program().map_err(|error| error.to_string())?;
    let entry = function.pool.len();
    let block = InstructionBlock::new(&instructions, entry as u64);
    let encoded = BlockEncoder::encode(64, block, BlockEncoderOptions::NONE);
    let code = encoded.map_err(|error| error.to_string())?.code_buffer;
    Ok(MachineCode { bytes: [&function.pool[..], &code].concat(), entry })
}

struct Emitter<'a> {
    function: &'a MachineFunction,
    allocated: &'a Allocated,
    frame: Frame,
}

impl Emitter<'_> {
    fn program(&self) -> Result<Vec<Instruction>, IcedError> {
        let blocks = &self.function.blocks;
        let mut bodies: Vec<Vec<Instruction>> =
            (0..blocks.len()).map(|index| self.body(index)).collect::<Result<_, _>>()?;
        // Most edges have a block of their own for the allocator's moves. Leave out those that got none.
        let only_jumps = |index: usize| match blocks[index].successors[..] {
            [next] if bodies[index].is_empty() && index > 0 && next.index() > index => Some(next.index()),
            _ => None,
        };
        let mut labels: Vec<u64> = (0..blocks.len() as u64).map(|index| FIRST_BLOCK_LABEL + index).collect();
        let mut layout = Vec::new();
        for index in (0..blocks.len()).rev() {
            match only_jumps(index) {
                Some(next) => labels[index] = labels[next],
                None => layout.push(index),
            }
        }
        layout.sort_by_key(|&index| (blocks[index].cold, index));
        let mut code = self.frame.prologue()?;
        for (place, &index) in layout.iter().enumerate() {
            let next = layout.get(place + 1).map_or(EXIT_LABEL, |&next| labels[next]);
            let targets: Vec<u64> =
                blocks[index].successors.iter().map(|block| labels[block.index()]).collect();
            let mut body = std::mem::take(&mut bodies[index]);
            body.extend(leave(&self.function.insts[blocks[index].insts.end - 1], &targets, next)?);
            code.extend(labelled(labels[index], body));
        }
        code.extend(labelled(EXIT_LABEL, self.frame.epilogue()?));
        code.extend(labelled(SERVICE_LABEL, self.frame.service_routine(EXIT_LABEL)?));
        Ok(code)
    }

    /// A block's instructions and the allocator's moves, without its jump.
    fn body(&self, block: usize) -> Result<Vec<Instruction>, IcedError> {
        let range = self.function.blocks[block].insts.clone();
        let before = |index: usize| ProgPoint::before(regalloc2::Inst::new(index));
        let edits = &self.allocated.output.edits;
        let mut edits =
            edits[edits.partition_point(|(point, _)| *point < before(range.start))..].iter().peekable();
        let mut code = Vec::new();
        for index in range {
            while let Some((_, Edit::Move { from, to })) = edits.next_if(|(point, _)| *point <= before(index))
            {
                code.push(self.copy(*from, *to)?);
            }
            match &self.function.insts[index] {
                Inst::Machine(group) => {
                    for (opcode, args) in group {
                        code.push(self.instruction(index, *opcode, args)?);
                    }
                }
                Inst::Service => code.push(Instruction::with_branch(Code::Call_rel32_64, SERVICE_LABEL)?),
                Inst::Jump(_) | Inst::Branch(_) | Inst::Return => {}
            }
        }
        Ok(code)
    }

    fn copy(&self, from: Allocation, to: Allocation) -> Result<Instruction, IcedError> {
        let class = from.as_reg().or(to.as_reg()).expect("no move goes from stack to stack").class();
        let register = |place: Allocation| place.as_reg().map(|reg| self.frame.register(class, reg.hw_enc()));
        let moves = self.frame.moves(class);
        match (register(to), register(from)) {
            (Some(to), Some(from)) => Instruction::with2(moves.load, to, from),
            (Some(to), None) => Instruction::with2(moves.load, to, spill_slot(from)),
            (None, from) => Instruction::with2(moves.store, spill_slot(to), from.unwrap_or_default()),
        }
    }

    fn instruction(&self, index: usize, code: Code, args: &[Arg]) -> Result<Instruction, IcedError> {
        let locate = |var: Var, may_spill: bool| {
            self.allocated.location(index, self.function.resolve(var.vreg), may_spill)
        };
        let name = |var: Var, place: Allocation| {
            place.as_reg().map(|reg| frame::sized_register(reg.class(), reg.hw_enc(), var.bytes))
        };
        let register = |var: Var| name(var, locate(var, false)).expect("the operand was given a register");
        let mut instruction = Instruction::with(code);
        let mut position = 0;
        for &arg in args {
            let operand = match arg {
                Arg::Def(var) | Arg::EarlyDef(var) | Arg::Use(var) | Arg::Again(var) => {
                    Explicit::Register(register(var))
                }
                Arg::Update { result, .. } => Explicit::Register(register(result)),
                Arg::Any(var) => {
                    let place = locate(var, true);
                    name(var, place).map_or_else(|| Explicit::Memory(spill_slot(place)), Explicit::Register)
                }
                Arg::Memory(Address { base, index, scale, offset }) => {
                    let base = base.map_or(WORKSPACE, register);
                    let index = index.map_or(Register::None, register);
                    let memory =
                        MemoryOperand::with_base_displ_size(base, offset.into(), u32::from(offset != 0));
                    Explicit::Memory(MemoryOperand { index, scale: scale.into(), ..memory })
                }
                Arg::Pool(offset) => {
                    Explicit::Memory(MemoryOperand::with_base_displ(Register::RIP, offset as i64))
                }
                Arg::Imm(kind, value) => Explicit::Immediate(kind, value),
                Arg::Mask(var) => {
                    instruction.set_op_mask(register(var));
                    continue;
                }
                Arg::FixedUse(..) | Arg::FixedDef(..) | Arg::Scratch(..) => continue,
            };
            operand.set(&mut instruction, position)?;
            position += 1;
        }
        Ok(instruction)
    }
}

/// An operand as it is written in assembly.
enum Explicit {
    Register(Register),
    Memory(MemoryOperand),
    Immediate(OpKind, i64),
}

impl Explicit {
    fn set(self, instruction: &mut Instruction, position: u32) -> Result<(), IcedError> {
        match self {
            Explicit::Register(register) => instruction.try_set_op_register(position, register),
            Explicit::Memory(memory) => {
                instruction.set_memory_base(memory.base);
                instruction.set_memory_index(memory.index);
                instruction.set_memory_index_scale(memory.scale);
                instruction.set_memory_displacement64(memory.displacement as u64);
                instruction.set_memory_displ_size(memory.displ_size);
                instruction.try_set_op_kind(position, OpKind::Memory)
            }
            Explicit::Immediate(kind, value) => {
                instruction.try_set_op_kind(position, kind)?;
                instruction.try_set_immediate_i64(position, value)
            }
        }
    }
}

/// The jumps that end a block, given the label that follows it.
fn leave(terminator: &Inst, targets: &[u64], next: u64) -> Result<Vec<Instruction>, IcedError> {
    let mut jumps = Vec::new();
    let mut otherwise = targets.last().copied().unwrap_or(EXIT_LABEL);
    if let Inst::Branch(condition) = *terminator {
        let mut jump = Instruction::with_branch(conditional(condition).jump, targets[0])?;
        if targets[0] == next {
            jump.negate_condition_code();
            jump.set_near_branch64(std::mem::replace(&mut otherwise, next));
        }
        jumps.push(jump);
    }
    if otherwise != next {
        jumps.push(Instruction::with_branch(Code::Jmp_rel32_64, otherwise)?);
    }
    Ok(jumps)
}

fn labelled(label: u64, mut code: Vec<Instruction>) -> Vec<Instruction> {
    if code.is_empty() {
        code.push(Instruction::with(Code::Zero_bytes));
    }
    code[0].set_ip(label);
    code
}

fn spill_slot(place: Allocation) -> MemoryOperand {
    frame::stack(place.as_stack().expect("what has no register is on the stack").index() * SLOT_UNIT)
}
