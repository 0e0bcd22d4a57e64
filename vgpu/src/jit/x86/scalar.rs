//! Selection rules for scalars and for the flags.
//!
//! A predicate in a register is 0 or 1. The upper half of a 32-bit value's register is unspecified, so
//! truncation is free.

use iced_x86::Code::{self, *};
use iced_x86::{ConditionCode, OpKind, Register};
use minicuda_compiler::ir::{BinaryOp, Comparison, Const, Op, Scalar};

use super::Isa;
use super::inst::{Address, Arg, Var};
use super::opcodes;
use super::select::Selector;
use crate::jit::lanes::{LaneOp, Reg, Ty};

impl Selector<'_> {
    pub fn scalar(&mut self, reg: Reg) -> Var {
        let node = &self.program.nodes[reg];
        let (ty, a) = (node.ty, node.args[0]);
        match node.op {
            LaneOp::Pure(Op::Binary(op, scalar)) => self.scalar_binary(op, scalar, ty, a, node.args[1]),
            LaneOp::Pure(Op::Compare(..)) | LaneOp::Any => {
                let condition = self.set_flags(reg);
                let byte = self.temp(ty).sized(1);
                self.emit(conditional(condition).set, &[Arg::Def(byte)]);
                self.define(ty, Movzx_r32_rm8, &[Arg::Use(byte)])
            }
            LaneOp::Pure(Op::Select(_)) => {
                let if_true = self.var(a);
                let if_false = self.var(node.args[1]);
                let code = by_size(ty, conditional(self.set_flags(node.args[2])).moves);
                self.update(ty, code, if_false, &[Arg::Any(if_true)])
            }
            LaneOp::Pure(Op::Convert { from, .. }) => self.resize(from, a),
            LaneOp::FirstLane => {
                let vector = self.var(a).sized(16);
                self.define(
                    ty,
                    self.code(opcodes::FIRST_LANE[usize::from(ty == Ty::I64)]),
                    &[Arg::Use(vector)],
                )
            }
            LaneOp::MaskBits => {
                let code = if self.isa == Isa::Avx512 { VEX_Kmovw_r32_kr } else { VEX_Vmovmskps_r32_ymm };
                let mask = self.var(a);
                self.define(ty, code, &[Arg::Use(mask)])
            }
            LaneOp::LowestBit => {
                let bits = self.var(a);
                self.define(ty, Tzcnt_r32_rm32, &[Arg::Any(bits)])
            }
            op => unreachable!("{op:?} gives no scalar"),
        }
    }

    fn resize(&mut self, from: Scalar, a: Reg) -> Var {
        let input = self.var(a);
        match from {
            Scalar::S32 => self.define(Ty::I64, Movsxd_r64_rm32, &[Arg::Any(input)]),
            Scalar::U32 => self.define(Ty::I32, Mov_r32_rm32, &[Arg::Any(input)]),
            _ => input,
        }
    }

    fn scalar_binary(&mut self, op: BinaryOp, scalar: Scalar, ty: Ty, a: Reg, b: Reg) -> Var {
        let (with_register, with_immediate) = match op {
            BinaryOp::Add => return self.add(ty, a, b),
            BinaryOp::Shl | BinaryOp::Shr => return self.shift(op, scalar, ty, a, b),
            BinaryOp::Div | BinaryOp::Rem => return self.divide(op, scalar, ty, a, b),
            BinaryOp::Mul => ([Imul_r32_rm32, Imul_r64_rm64], [Imul_r32_rm32_imm32, Imul_r64_rm64_imm32]),
            BinaryOp::Sub => ([Sub_r32_rm32, Sub_r64_rm64], [Sub_rm32_imm32, Sub_rm64_imm32]),
            BinaryOp::And => ([And_r32_rm32, And_r64_rm64], [And_rm32_imm32, And_rm64_imm32]),
            BinaryOp::Or => ([Or_r32_rm32, Or_r64_rm64], [Or_rm32_imm32, Or_rm64_imm32]),
            BinaryOp::Xor => ([Xor_r32_rm32, Xor_r64_rm64], [Xor_rm32_imm32, Xor_rm64_imm32]),
            _ => unreachable!("`{op}` is expanded before it reaches a back end"),
        };
        let a = self.var(a);
        match self.immediate(b) {
            Some(value) if op == BinaryOp::Mul => {
                self.define(ty, by_size(ty, with_immediate), &[Arg::Any(a), value])
            }
            Some(value) => self.update(ty, by_size(ty, with_immediate), a, &[value]),
            None => {
                let b = self.var(b);
                self.update(ty, by_size(ty, with_register), a, &[Arg::Any(b)])
            }
        }
    }

    /// `lea` adds without overwriting an input, and takes a small shift along.
    fn add(&mut self, ty: Ty, a: Reg, b: Reg) -> Var {
        let address = self.address(a, b, 0);
        self.define(ty, by_size(ty, [Lea_r32_m, Lea_r64_m]), &[Arg::Memory(address)])
    }

    pub fn workspace_address(&mut self) -> Var {
        self.define(
            Ty::I64,
            Lea_r64_m,
            &[Arg::Memory(Address { base: None, index: None, scale: 1, offset: 0 })],
        )
    }

    fn shift(&mut self, op: BinaryOp, scalar: Scalar, ty: Ty, a: Reg, count: Reg) -> Var {
        let (by_register, by_immediate) = match (op, scalar.is_signed()) {
            (BinaryOp::Shl, _) => {
                ([VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64], [Shl_rm32_imm8, Shl_rm64_imm8])
            }
            (_, true) => ([VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64], [Sar_rm32_imm8, Sar_rm64_imm8]),
            (_, false) => ([VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64], [Shr_rm32_imm8, Shr_rm64_imm8]),
        };
        let a = self.var(a);
        if let Some(count) = self.program.constant(count) {
            return self.update(ty, by_size(ty, by_immediate), a, &[Arg::imm8(count as i64)]);
        }
        let count = self.var(count);
        self.define(ty, by_size(ty, by_register), &[Arg::Any(a), Arg::Use(count)])
    }

    /// Divides `rdx:rax`, leaving the quotient in `rax` and the remainder in `rdx`.
    fn divide(&mut self, op: BinaryOp, scalar: Scalar, ty: Ty, a: Reg, b: Reg) -> Var {
        let (dividend, divisor) = (self.var(a), self.var(b));
        let (quotient, remainder) = (self.temp(ty), self.temp(ty));
        let high = Arg::Scratch(remainder, Register::RDX);
        let operands = [
            Arg::FixedUse(dividend, Register::RAX),
            Arg::FixedDef(quotient, Register::RAX),
            Arg::Use(divisor),
        ];
        if scalar.is_signed() {
            self.emit_together(&[
                (by_size(ty, [Cdq, Cqo]), &[high]),
                (by_size(ty, [Idiv_rm32, Idiv_rm64]), &operands),
            ]);
        } else {
            let zero = [high, Arg::Again(remainder.sized(4)), Arg::Again(remainder.sized(4))];
            self.emit_together(&[(Xor_r32_rm32, &zero), (by_size(ty, [Div_rm32, Div_rm64]), &operands)]);
        }
        if op == BinaryOp::Div { quotient } else { remainder }
    }

    /// Makes the flags show a scalar predicate, and gives the condition under which it holds.
    pub fn set_flags(&mut self, cond: Reg) -> ConditionCode {
        let node = &self.program.nodes[cond];
        match node.op {
            LaneOp::Any => self.test_mask(node.args[0]),
            LaneOp::Pure(Op::Compare(how, scalar)) => {
                let (ty, a) = (self.ty(node.args[0]), self.var(node.args[0]));
                if let Some(value) = self.immediate(node.args[1]) {
                    self.emit(by_size(ty, [Cmp_rm32_imm32, Cmp_rm64_imm32]), &[Arg::Any(a), value]);
                } else {
                    let b = self.var(node.args[1]);
                    self.emit(by_size(ty, [Cmp_r32_rm32, Cmp_r64_rm64]), &[Arg::Use(a), Arg::Any(b)]);
                }
                condition_of(how, scalar.is_signed())
            }
            _ => {
                let value = self.var(cond);
                self.emit(Cmp_rm32_imm8, &[Arg::Any(value), Arg::Imm(OpKind::Immediate8to32, 0)]);
                ConditionCode::ne
            }
        }
    }

    /// A scalar constant that fits in 32 signed bits.
    pub fn small_constant(&self, reg: Reg) -> Option<i32> {
        i32::try_from(Const::new(self.ty(reg).element(), self.program.constant(reg)?).signed()).ok()
    }

    fn immediate(&self, reg: Reg) -> Option<Arg> {
        let kind = if self.ty(reg) == Ty::I64 { OpKind::Immediate32to64 } else { OpKind::Immediate32 };
        Some(Arg::Imm(kind, self.small_constant(reg)?.into()))
    }
}

fn by_size(ty: Ty, codes: [Code; 2]) -> Code {
    codes[usize::from(ty == Ty::I64)]
}

fn condition_of(how: Comparison, signed: bool) -> ConditionCode {
    use ConditionCode as C;
    let (if_signed, if_unsigned) = match how {
        Comparison::Eq => (C::e, C::e),
        Comparison::Ne => (C::ne, C::ne),
        Comparison::Lt => (C::l, C::b),
        Comparison::Le => (C::le, C::be),
        Comparison::Gt => (C::g, C::a),
        Comparison::Ge => (C::ge, C::ae),
    };
    if signed { if_signed } else { if_unsigned }
}

/// The instructions that act on one condition of the flags.
pub struct Conditional {
    pub jump: Code,
    set: Code,
    moves: [Code; 2],
}

pub fn conditional(condition: ConditionCode) -> Conditional {
    let (jump, set, moves) = match condition {
        ConditionCode::e => (Je_rel32_64, Sete_rm8, [Cmove_r32_rm32, Cmove_r64_rm64]),
        ConditionCode::ne => (Jne_rel32_64, Setne_rm8, [Cmovne_r32_rm32, Cmovne_r64_rm64]),
        ConditionCode::l => (Jl_rel32_64, Setl_rm8, [Cmovl_r32_rm32, Cmovl_r64_rm64]),
        ConditionCode::le => (Jle_rel32_64, Setle_rm8, [Cmovle_r32_rm32, Cmovle_r64_rm64]),
        ConditionCode::g => (Jg_rel32_64, Setg_rm8, [Cmovg_r32_rm32, Cmovg_r64_rm64]),
        ConditionCode::ge => (Jge_rel32_64, Setge_rm8, [Cmovge_r32_rm32, Cmovge_r64_rm64]),
        ConditionCode::b => (Jb_rel32_64, Setb_rm8, [Cmovb_r32_rm32, Cmovb_r64_rm64]),
        ConditionCode::be => (Jbe_rel32_64, Setbe_rm8, [Cmovbe_r32_rm32, Cmovbe_r64_rm64]),
        ConditionCode::a => (Ja_rel32_64, Seta_rm8, [Cmova_r32_rm32, Cmova_r64_rm64]),
        ConditionCode::ae => (Jae_rel32_64, Setae_rm8, [Cmovae_r32_rm32, Cmovae_r64_rm64]),
        other => unreachable!("no rule tests {other:?}"),
    };
    Conditional { jump, set, moves }
}
