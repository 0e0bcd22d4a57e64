//! Selection rules for vectors of numbers. One of 64-bit elements is handled a half at a time.

use iced_x86::Code::*;
use minicuda_compiler::ir::{BinaryOp, Comparison, Op, Scalar, UnaryOp};
use smallvec::smallvec;

use super::Isa;
use super::inst::Arg::{self, Any, Use};
use super::inst::Var;
use super::opcodes::{self, BySize, Opcode};
use super::select::{Parts, Selector};
use crate::jit::lanes::{LaneOp, Node, Reg, Ty};

impl Selector<'_> {
    pub fn vector(&mut self, node: &Node) -> Parts {
        let (a, halves) = (node.args[0], 0..node.ty.parts());
        match node.op {
            LaneOp::Splat => {
                let scalar = self.var(a);
                smallvec![self.broadcast(scalar); halves.len()]
            }
            LaneOp::Permute => {
                let operands = [Use(self.var(node.args[1])), self.source(a, 0)];
                smallvec![self.vector_op(opcodes::PERMUTE, &operands)]
            }
            LaneOp::Pure(Op::Bitcast { .. }) => self.parts(a),
            LaneOp::Pure(Op::Convert { to, from }) => self.convert(to, from, a),
            LaneOp::Pure(Op::Select(_)) => self.select(node.ty, a, node.args[1], node.args[2]),
            LaneOp::Pure(Op::Unary(op, scalar)) => {
                halves.map(|part| self.unary(op, scalar, a, part)).collect()
            }
            LaneOp::Pure(Op::Fma(scalar)) => halves.map(|part| self.fma(scalar, &node.args, part)).collect(),
            LaneOp::Pure(Op::Binary(op, scalar)) => {
                let swap = op.is_commutative() && self.is_in_memory(a);
                let (a, b) = if swap { (node.args[1], a) } else { (a, node.args[1]) };
                let each = |part| {
                    let (a, b) = (self.part(a, part), self.source(b, part));
                    self.binary(op, scalar, a, b)
                };
                halves.map(each).collect()
            }
            op => unreachable!("{op:?} gives no vector"),
        }
    }

    fn select(&mut self, ty: Ty, if_true: Reg, if_false: Reg, mask: Reg) -> Parts {
        let (halves, wide) = (0..ty.parts(), ty.parts() == 2);
        if let Some(opcode) = self.extreme_chosen_by(mask, if_true, if_false) {
            let extreme = |part| {
                let operands = [Use(self.part(if_true, part)), self.source(if_false, part)];
                self.vector_op(opcode[usize::from(wide)], &operands)
            };
            return halves.map(extreme).collect();
        }
        if self.isa == Isa::Avx2 && self.is_constant(mask) {
            return halves.map(|part| self.blend_by_constant(ty, if_true, if_false, mask, part)).collect();
        }
        let masks = self.mask_parts(mask, ty);
        let blend = |(part, mask)| {
            let (if_true, if_false) = (self.source(if_true, part), self.part(if_false, part));
            self.blend(wide, mask, if_true, if_false)
        };
        masks.into_iter().enumerate().map(blend).collect()
    }

    /// x86's `min` is exactly `a < b ? a : b`, NaNs and zeros included, and likewise its `max`.
    fn extreme_chosen_by(&self, mask: Reg, a: Reg, b: Reg) -> Option<BySize> {
        let (Op::Compare(how, Scalar::F32 | Scalar::F64), operands) = self.pure(mask)? else { return None };
        match if operands == [a, b] { how } else { (operands == [b, a]).then_some(how.swapped())? } {
            Comparison::Lt => Some(opcodes::MIN_FLOATS),
            Comparison::Gt => Some(opcodes::MAX_FLOATS),
            _ => None,
        }
    }

    fn blend_by_constant(&mut self, ty: Ty, if_true: Reg, if_false: Reg, mask: Reg, part: usize) -> Var {
        let lane_of = |word: usize| (8 * part + word) / ty.parts();
        match (0..8).map(|word| self.program.element(mask, lane_of(word)).unwrap_or(0) << word).sum::<u64>() {
            0 => self.part(if_false, part),
            words => {
                let operands =
                    [Use(self.part(if_false, part)), self.source(if_true, part), Arg::imm8(words as i64)];
                self.define(Ty::INTS, VEX_Vpblendd_ymm_ymm_ymmm256_imm8, &operands)
            }
        }
    }

    pub fn broadcast(&mut self, scalar: Var) -> Var {
        let wide = usize::from(scalar.bytes == 8);
        if self.isa == Isa::Avx512 {
            let code = [EVEX_Vpbroadcastd_zmm_k1z_r32, EVEX_Vpbroadcastq_zmm_k1z_r64][wide];
            return self.define(Ty::INTS, code, &[Use(scalar)]);
        }
        let low = self.narrowing_op(
            [Opcode(VEX_Vmovd_xmm_rm32, INVALID), Opcode(VEX_Vmovq_xmm_rm64, INVALID)][wide],
            &[Any(scalar)],
        );
        self.define(Ty::INTS, [VEX_Vpbroadcastd_ymm_xmmm32, VEX_Vpbroadcastq_ymm_xmmm64][wide], &[Use(low)])
    }

    fn unary(&mut self, op: UnaryOp, scalar: Scalar, a: Reg, part: usize) -> Var {
        let a = self.part(a, part);
        let wide = usize::from(scalar.size() == 8);
        let rounding = match op {
            UnaryOp::Neg => return self.flip_sign_bits(scalar, a),
            UnaryOp::Sqrt => return self.vector_op(opcodes::SQRT[wide], &[Any(a)]),
            UnaryOp::Rint => 0,
            UnaryOp::Floor => 1,
            UnaryOp::Ceil => 2,
            UnaryOp::Trunc => 3,
            _ => unreachable!("`{op}` is expanded before it reaches a back end"),
        };
        self.vector_op(opcodes::ROUND[wide], &[Any(a), Arg::imm8(rounding)])
    }

    pub fn flip_sign_bits(&mut self, scalar: Scalar, a: Var) -> Var {
        let sign = self.constant(scalar.size() as usize, |_| 1 << (scalar.bits() - 1));
        self.vector_op(opcodes::XOR, &[Use(a), sign])
    }

    fn binary(&mut self, op: BinaryOp, scalar: Scalar, a: Var, b: Arg) -> Var {
        if op == BinaryOp::MulHi {
            return self.high_products(scalar, a, b);
        }
        match self.code(opcodes::binary(op, scalar)) {
            INVALID if op == BinaryOp::Mul => self.multiply_by_halves(a, b),
            INVALID => {
                // Flipping a negative number's bits before and after a logical shift makes it arithmetic.
                let zero = self.constant(8, |_| 0);
                let negative = self.compare(Comparison::Lt, Scalar::S64, a, zero, None);
                let flipped = self.vector_op(opcodes::XOR, &[Use(a), Any(negative)]);
                let shifted = self.binary(BinaryOp::Shr, Scalar::U64, flipped, b);
                self.vector_op(opcodes::XOR, &[Use(shifted), Any(negative)])
            }
            code => self.define(Ty::INTS, code, &[Use(a), b]),
        }
    }

    /// x86 multiplies the even 32-bit elements into 64-bit ones, so the odd ones take a second turn.
    fn high_products(&mut self, scalar: Scalar, a: Var, b: Arg) -> Var {
        let multiply = if scalar.is_signed() { opcodes::MUL_SIGNED_HALVES } else { opcodes::MUL_HALVES };
        let (b, by_32, high_halves) =
            (self.in_register(b), self.constant(8, |_| 32), self.constant(8, |_| !0 << 32));
        let [a_odd, b_odd] = [a, b].map(|factor| self.binary(BinaryOp::Shr, Scalar::U64, factor, by_32));
        let [even, odd] = [(a, b), (a_odd, b_odd)].map(|(x, y)| self.vector_op(multiply, &[Use(x), Any(y)]));
        let even = self.binary(BinaryOp::Shr, Scalar::U64, even, by_32);
        let odd = self.binary(BinaryOp::And, Scalar::U32, odd, high_halves);
        self.binary(BinaryOp::Or, Scalar::U32, even, Any(odd))
    }

    fn multiply_by_halves(&mut self, a: Var, b: Arg) -> Var {
        let b = self.in_register(b);
        let by_32 = self.constant(8, |_| 32);
        let [a_high, b_high] = [a, b].map(|factor| self.binary(BinaryOp::Shr, Scalar::U64, factor, by_32));
        let [low, left, right] = [(a, b), (a_high, b), (a, b_high)]
            .map(|(x, y)| self.vector_op(opcodes::MUL_HALVES, &[Use(x), Any(y)]));
        let cross = self.binary(BinaryOp::Add, Scalar::U64, left, Any(right));
        let raised = self.binary(BinaryOp::Shl, Scalar::U64, cross, by_32);
        self.binary(BinaryOp::Add, Scalar::U64, low, Any(raised))
    }

    pub fn in_register(&mut self, source: Arg) -> Var {
        if let Any(var) = source { var } else { self.vector_op(opcodes::LOAD, &[source]) }
    }

    /// The instruction overwrites one input, so pick one that is probably not needed again.
    fn fma(&mut self, scalar: Scalar, args: &[Reg], part: usize) -> Var {
        let mut negated = false;
        let mut factors = [args[0], args[1]].map(|factor| match self.pure(factor) {
            Some((Op::Unary(UnaryOp::Neg, _), &[inner])) => {
                negated = !negated;
                inner
            }
            _ => factor,
        });
        let expendable = |reg: Reg| !self.is_constant(reg) && self.has_one_use(reg);
        factors.sort_by_key(|&factor| (self.is_in_memory(factor), !expendable(factor)));
        let ([a, b], c) = (factors, args[2]);
        let accumulates = self.program.nodes[c].op == LaneOp::Phi || expendable(c);
        let into_factor = !accumulates && !self.is_in_memory(b) && (expendable(a) || self.is_constant(c));
        let (forms, [overwritten, second, third]) = if into_factor {
            (opcodes::FMA_INTO_FACTOR, [a, b, c])
        } else {
            (opcodes::FMA_INTO_ADDEND, [c, a, b])
        };
        let code = self.code(forms[usize::from(negated)][usize::from(scalar == Scalar::F64)]);
        let overwritten = self.part(overwritten, part);
        let others = [Use(self.part(second, part)), self.source(third, part)];
        self.update(Ty::INTS, code, overwritten, &others)
    }

    fn convert(&mut self, to: Scalar, from: Scalar, a: Reg) -> Parts {
        use Scalar::*;
        let parts = self.parts(a);
        let widening = match (to, from) {
            (S64, S32) => opcodes::S64_FROM_S32,
            (U64, U32) => opcodes::U64_FROM_U32,
            (F64, S32) => opcodes::F64_FROM_S32,
            (F64, F32) => opcodes::F64_FROM_F32,
            (F32, S32) => return smallvec![self.vector_op(opcodes::F32_FROM_S32, &[Any(parts[0])])],
            (S32, F32) => return smallvec![self.float_to_int(parts[0])],
            (F32, F64) => return smallvec![self.narrow(opcodes::F32_FROM_F64, [parts[0], parts[1]])],
            (U32, U64) => return smallvec![self.low_words(parts[0], parts[1])],
            (S32, F64) => {
                // x86 answers everything out of range with the lowest integer: right, except above the range.
                let limit = self.constant(8, |_| f64::from(i32::MAX).to_bits());
                let limit = self.in_register(limit);
                let clamped = [0, 1]
                    .map(|part| self.vector_op(opcodes::MIN_FLOATS[1], &[Use(limit), Any(parts[part])]));
                return smallvec![self.narrow(opcodes::S32_FROM_F64, clamped)];
            }
            _ => unreachable!("`cvt.{to}.{from}` is expanded before it reaches a back end"),
        };
        self.widen(widening, parts[0])
    }

    fn float_to_int(&mut self, a: Var) -> Var {
        let converted = self.vector_op(opcodes::S32_FROM_F32, &[Any(a)]);
        let limit = self.constant(4, |_| (i32::MAX as f32).to_bits().into());
        [(Comparison::Ge, limit, i32::MAX), (Comparison::Ne, Any(a), 0)].into_iter().fold(
            converted,
            |result, (how, other, patch)| {
                let applies = self.compare(how, Scalar::F32, a, other, None);
                let patch = self.constant(4, |_| patch as u64);
                self.blend(false, applies, patch, result)
            },
        )
    }

    pub fn halves(&mut self, a: Var) -> [Var; 2] {
        [a.low_half(), self.narrowing_op(opcodes::HIGH_HALF, &[Use(a), Arg::imm8(1)])]
    }

    pub fn widen(&mut self, opcode: Opcode, a: Var) -> Parts {
        self.halves(a).into_iter().map(|half| self.vector_op(opcode, &[Use(half)])).collect()
    }

    fn narrow(&mut self, opcode: Opcode, parts: [Var; 2]) -> Var {
        let [low, high] = parts.map(|part| self.narrowing_op(opcode, &[Use(part)]));
        self.vector_op(opcodes::JOIN_HALVES, &[Use(low.sized(2 * low.bytes)), Use(high), Arg::imm8(1)])
    }

    /// The low 32 bits of each 64-bit element.
    pub fn low_words(&mut self, low: Var, high: Var) -> Var {
        if self.isa == Isa::Avx512 {
            return self.narrow(Opcode(INVALID, EVEX_Vpmovqd_ymmm256_k1z_zmm), [low, high]);
        }
        // The first shuffle works within each 128 bits, which leaves the middle quarters exchanged.
        let evens = self.define(
            Ty::INTS,
            VEX_Vshufps_ymm_ymm_ymmm256_imm8,
            &[Use(low), Any(high), Arg::imm8(0b10_00_10_00)],
        );
        self.define(Ty::INTS, VEX_Vpermq_ymm_ymmm256_imm8, &[Use(evens), Arg::imm8(0b11_01_10_00)])
    }
}
