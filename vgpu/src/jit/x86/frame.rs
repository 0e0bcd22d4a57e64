//! The stack frame, and the code that enters, leaves and calls out of a compiled kernel.
//!
//! ```text
//! rsp ─► spill slots │ registers saved during a service │ the caller's rsp
//! ```
//!
//! Services are rare but stand in the middle of hot loops. An ordinary call would make the allocator keep
//! vectors out of registers around it, so they go through one routine that saves every register instead.

use iced_x86::Code::*;
use iced_x86::{Code, IcedError, Instruction, MemoryOperand, Register};
use regalloc2::RegClass;

use super::Isa;
use super::opcodes;
use super::select::MASK_CLASS;
use crate::jit::workspace;

/// Holds the address of the workspace throughout.
pub const WORKSPACE: Register = Register::RBX;

const CALLEE_SAVED: [Register; 6] =
    [Register::RBX, Register::RBP, Register::R12, Register::R13, Register::R14, Register::R15];
const CALLER_SAVED_NUMBERS: [usize; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];
const CELL: usize = 64;
const PAGE: usize = 4096;

type Sequence = Result<Vec<Instruction>, IcedError>;

pub struct Frame {
    isa: Isa,
    spill_bytes: usize,
}

impl Frame {
    pub fn new(isa: Isa, spill_bytes: usize) -> Self {
        Self { isa, spill_bytes: spill_bytes.next_multiple_of(CELL) }
    }

    fn saved_registers(&self) -> impl Iterator<Item = (RegClass, usize)> + use<> {
        let masks = if self.isa == Isa::Avx512 { 1..8 } else { 0..0 };
        let general = CALLER_SAVED_NUMBERS.into_iter().map(|number| (RegClass::Int, number));
        let vectors = (0..self.isa.target().vector_registers).map(|number| (RegClass::Vector, number));
        general.chain(masks.map(|number| (MASK_CLASS, number))).chain(vectors)
    }

    fn callers_rsp(&self) -> usize {
        self.spill_bytes + self.saved_registers().count() * CELL
    }

    pub fn prologue(&self) -> Sequence {
        let size = self.callers_rsp() + CELL;
        let mut code: Vec<_> = CALLEE_SAVED.map(|register| Instruction::with1(Push_r64, register)).into();
        code.push(Instruction::with2(Mov_r64_rm64, WORKSPACE, Register::RDI));
        code.push(Instruction::with2(Mov_r64_rm64, Register::RAX, Register::RSP));
        code.push(Instruction::with2(And_rm64_imm8, Register::RSP, -(CELL as i32)));
        // Touch each page in turn, so that a large frame cannot step over the stack's guard page.
        for done in (0..size).step_by(PAGE) {
            code.push(Instruction::with2(Sub_rm64_imm32, Register::RSP, PAGE.min(size - done) as i32));
            code.push(Instruction::with2(Mov_rm64_r64, stack(0), Register::RAX));
        }
        code.push(Instruction::with2(Mov_rm64_r64, stack(self.callers_rsp()), Register::RAX));
        code.into_iter().collect()
    }

    pub fn epilogue(&self) -> Sequence {
        let mut code = vec![Instruction::with2(Mov_r64_rm64, Register::RSP, stack(self.callers_rsp()))];
        code.extend(CALLEE_SAVED.iter().rev().map(|&register| Instruction::with1(Pop_r64, register)));
        code.extend([VEX_Vzeroupper, Retnq].map(|opcode| Ok(Instruction::with(opcode))));
        code.into_iter().collect()
    }

    /// Calls the workspace's service function, and jumps to `exit` instead of returning if that fails.
    pub fn service_routine(&self, exit: u64) -> Sequence {
        let (mut code, mut restores) = (Vec::new(), Vec::new());
        for (index, (class, number)) in self.saved_registers().enumerate() {
            // The return address lies below the frame.
            let cell = stack(8 + self.spill_bytes + index * CELL);
            let (moves, register) = (self.moves(class), self.register(class, number));
            code.push(Instruction::with2(moves.store, cell, register));
            restores.push(Instruction::with2(moves.load, register, cell));
        }
        // The callee wants the stack aligned to 16.
        let service = MemoryOperand::with_base_displ(WORKSPACE, workspace::SERVICE_FUNCTION.into());
        code.extend([
            Ok(Instruction::with(VEX_Vzeroupper)),
            Instruction::with2(Sub_rm64_imm8, Register::RSP, 8),
            Instruction::with2(Mov_r64_rm64, Register::RDI, WORKSPACE),
            Instruction::with1(Call_rm64, service),
            Instruction::with2(Add_rm64_imm8, Register::RSP, 16),
            Instruction::with2(Test_rm32_r32, Register::EAX, Register::EAX),
            Instruction::with_branch(Jne_rel32_64, exit),
            Instruction::with2(Sub_rm64_imm8, Register::RSP, 8),
        ]);
        code.extend(restores);
        code.push(Ok(Instruction::with(Retnq)));
        code.into_iter().collect()
    }

    pub fn moves(&self, class: RegClass) -> Moves {
        let (load, store) = match (class, self.isa) {
            (RegClass::Int, _) => (Mov_r64_rm64, Mov_rm64_r64),
            (MASK_CLASS, _) => (VEX_Kmovw_kr_km16, VEX_Kmovw_m16_kr),
            (_, Isa::Avx2) => (opcodes::LOAD.0, opcodes::STORE.0),
            (_, Isa::Avx512) => (opcodes::LOAD.1, opcodes::STORE.1),
        };
        Moves { load, store }
    }

    /// The whole register with this number.
    pub fn register(&self, class: RegClass, number: usize) -> Register {
        sized_register(class, number, if class == RegClass::Int { 8 } else { self.isa.vector_bytes() })
    }
}

/// How to copy a whole register. `load` also copies from another register.
#[derive(Clone, Copy)]
pub struct Moves {
    pub load: Code,
    pub store: Code,
}

pub fn sized_register(class: RegClass, number: usize, bytes: usize) -> Register {
    let first = match bytes {
        _ if class == MASK_CLASS => Register::K0,
        // iced lists `ah` to `bh` between `bl` and `spl`.
        1 if number >= 4 => Register::AH,
        1 => Register::AL,
        2 => Register::AX,
        4 => Register::EAX,
        8 => Register::RAX,
        16 => Register::XMM0,
        32 => Register::YMM0,
        _ => Register::ZMM0,
    };
    first + number as u32
}

pub fn stack(offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(Register::RSP, offset as i64)
}
