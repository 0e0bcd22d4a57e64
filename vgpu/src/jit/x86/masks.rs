//! Selection rules for masks: where AVX-512 and AVX2 really differ.
//!
//! AVX-512 keeps a bit per lane in a mask register. AVX2 keeps 0 or -1 in each 32-bit element of a vector.

use iced_x86::Code::*;
use iced_x86::ConditionCode;
use minicuda_compiler::ir::{BinaryOp, Comparison, Op, Scalar, UnaryOp};
use smallvec::smallvec;

use super::Isa;
use super::inst::Arg::{self, Any, Use};
use super::inst::Var;
use super::opcodes::{self, Opcode};
use super::select::{Parts, Selector};
use crate::jit::lanes::{LaneOp, Node, Reg, Ty};

impl Selector<'_> {
    pub fn mask(&mut self, node: &Node) -> Var {
        match (node.op, &node.args[..]) {
            (LaneOp::Splat, &[cond]) => {
                let cond = self.var(cond);
                let bits = self.update(Ty::I32, Neg_rm32, cond, &[]);
                match self.isa {
                    Isa::Avx512 => self.define(Ty::MASK, VEX_Kmovw_kr_r32, &[Use(bits)]),
                    Isa::Avx2 => self.broadcast(bits),
                }
            }
            (LaneOp::Pure(Op::Unary(..)), &[a]) => {
                let a = self.var(a);
                self.invert(a)
            }
            (LaneOp::Pure(Op::Binary(op, _)), &[a, b]) => {
                let fused =
                    (op == BinaryOp::And).then(|| self.fused_and(a, b).or_else(|| self.fused_and(b, a)));
                fused.flatten().unwrap_or_else(|| self.combine(op, a, b))
            }
            (LaneOp::Pure(Op::Compare(how, scalar)), &[a, b]) => self.compare_all(how, scalar, a, b, None),
            (op, _) => unreachable!("{op:?} gives no mask"),
        }
    }

    pub fn constant_mask(&mut self, reg: Reg) -> Var {
        let bits = (0..16).map(|lane| self.program.element(reg, lane).unwrap_or(0) << lane).sum();
        let constant = self.constant(2, |_| bits);
        self.define(Ty::MASK, VEX_Kmovw_kr_km16, &[constant])
    }

    fn combine(&mut self, op: BinaryOp, a: Reg, b: Reg) -> Var {
        let on_mask_registers = match op {
            BinaryOp::And => VEX_Kandw_kr_kr_kr,
            BinaryOp::Or => VEX_Korw_kr_kr_kr,
            _ => VEX_Kxorw_kr_kr_kr,
        };
        let operands = [Use(self.var(a)), Use(self.var(b))];
        self.define(
            Ty::MASK,
            self.code(Opcode(opcodes::binary(op, Scalar::U32).0, on_mask_registers)),
            &operands,
        )
    }

    /// `mask & other` in one instruction, if `other` is a negation or (on AVX-512) a comparison.
    fn fused_and(&mut self, mask: Reg, other: Reg) -> Option<Var> {
        match self.pure(other)? {
            (Op::Unary(UnaryOp::Not, _), &[negated]) => {
                let operands = [Use(self.var(negated)), Use(self.var(mask))];
                Some(self.define(
                    Ty::MASK,
                    self.code(Opcode(VEX_Vpandn_ymm_ymm_ymmm256, VEX_Kandnw_kr_kr_kr)),
                    &operands,
                ))
            }
            (Op::Compare(how, scalar), &[a, b])
                if self.isa == Isa::Avx512 && scalar.size() == 4 && self.has_one_use(other) =>
            {
                let mask = self.var(mask);
                Some(self.compare_all(how, scalar, a, b, Some(mask)))
            }
            _ => None,
        }
    }

    fn invert(&mut self, mask: Var) -> Var {
        if self.isa == Isa::Avx512 {
            return self.define(Ty::MASK, VEX_Knotw_kr_kr, &[Use(mask)]);
        }
        let ones = self.constant(4, |_| u64::MAX);
        self.vector_op(opcodes::XOR, &[Use(mask), ones])
    }

    fn compare_all(&mut self, how: Comparison, scalar: Scalar, a: Reg, b: Reg, within: Option<Var>) -> Var {
        let parts = self.compare_parts(how, scalar, a, b, within);
        match (&parts[..], self.isa) {
            (&[low, high], Isa::Avx512) => {
                self.define(Ty::MASK, VEX_Kunpckbw_kr_kr_kr, &[Use(high), Use(low)])
            }
            (&[low, high], Isa::Avx2) => self.low_words(low, high),
            _ => parts[0],
        }
    }

    fn compare_parts(
        &mut self,
        how: Comparison,
        scalar: Scalar,
        a: Reg,
        b: Reg,
        within: Option<Var>,
    ) -> Parts {
        let compare_part = |part| {
            let (a, b) = (self.part(a, part), self.source(b, part));
            self.compare(how, scalar, a, b, within)
        };
        (0..scalar.size() as usize / 4).map(compare_part).collect()
    }

    /// Compares one hardware vector, giving a mask that suits its element size.
    pub fn compare(&mut self, how: Comparison, scalar: Scalar, a: Var, b: Arg, within: Option<Var>) -> Var {
        // The ordered predicates are false for a NaN, and `ne` is the unordered one.
        let (for_floats, for_integers) = match how {
            Comparison::Eq => (0x00, 0),
            Comparison::Lt => (0x11, 1),
            Comparison::Le => (0x12, 2),
            Comparison::Ne => (0x04, 4),
            Comparison::Ge => (0x1d, 5),
            Comparison::Gt => (0x1e, 6),
        };
        let (code, predicate) = match scalar {
            Scalar::F32 | Scalar::F64 => {
                (self.code(opcodes::COMPARE_FLOATS[usize::from(scalar.size() == 8)]), for_floats)
            }
            _ if self.isa == Isa::Avx2 => return self.compare_integers_avx2(how, scalar, a, b),
            Scalar::S32 => (EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8, for_integers),
            Scalar::U32 => (EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, for_integers),
            Scalar::S64 => (EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8, for_integers),
            _ => (EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8, for_integers),
        };
        let operands: Vec<Arg> =
            [Use(a), b, Arg::imm8(predicate)].into_iter().chain(within.map(Arg::Mask)).collect();
        self.define(Ty::MASK, code, &operands)
    }

    /// AVX2 has only `==` and signed `>`.
    fn compare_integers_avx2(&mut self, how: Comparison, scalar: Scalar, a: Var, b: Arg) -> Var {
        let wide = usize::from(scalar.size() == 8);
        match how {
            Comparison::Eq => self.define(
                Ty::MASK,
                [VEX_Vpcmpeqd_ymm_ymm_ymmm256, VEX_Vpcmpeqq_ymm_ymm_ymmm256][wide],
                &[Use(a), b],
            ),
            // `a <= b` if `a` is their minimum, which even unsigned numbers have an instruction for.
            Comparison::Le | Comparison::Ge if scalar.size() == 4 => {
                let extreme = if how == Comparison::Le { BinaryOp::Min } else { BinaryOp::Max };
                let extreme = self.vector_op(opcodes::binary(extreme, scalar), &[Use(a), b]);
                self.compare_integers_avx2(Comparison::Eq, scalar, extreme, Any(a))
            }
            Comparison::Ne | Comparison::Le | Comparison::Ge => {
                let opposite = self.compare_integers_avx2(how.negated(), scalar, a, b);
                self.invert(opposite)
            }
            Comparison::Lt => {
                let b = self.in_register(b);
                self.compare_integers_avx2(Comparison::Gt, scalar, b, Any(a))
            }
            Comparison::Gt if scalar.is_signed() => self.define(
                Ty::MASK,
                [VEX_Vpcmpgtd_ymm_ymm_ymmm256, VEX_Vpcmpgtq_ymm_ymm_ymmm256][wide],
                &[Use(a), b],
            ),
            Comparison::Gt => {
                let b = self.in_register(b);
                let [a, b] = [a, b].map(|operand| self.flip_sign_bits(scalar, operand));
                self.compare_integers_avx2(how, [Scalar::S32, Scalar::S64][wide], a, Any(b))
            }
        }
    }

    /// A mask for each hardware register of a vector of type `ty`.
    pub fn mask_parts(&mut self, mask: Reg, ty: Ty) -> Parts {
        // A comparison of 64-bit elements gives its mask in halves already.
        if let Some((Op::Compare(how, scalar), &[a, b])) = self.pure(mask)
            && (scalar.size(), ty.parts()) == (8, 2)
            && self.has_one_use(mask)
        {
            return self.compare_parts(how, scalar, a, b, None);
        }
        let whole = self.var(mask);
        match (ty.parts(), self.isa) {
            (1, _) => smallvec![whole],
            (_, Isa::Avx2) => self.widen(opcodes::S64_FROM_S32, whole),
            _ => {
                smallvec![whole, self.define(Ty::MASK, VEX_Kshiftrw_kr_kr_imm8, &[Use(whole), Arg::imm8(8)])]
            }
        }
    }

    pub fn blend(&mut self, wide: bool, mask: Var, if_true: Arg, if_false: Var) -> Var {
        let (code, mask) = match (self.isa, wide) {
            (Isa::Avx2, _) => (VEX_Vblendvps_ymm_ymm_ymmm256_ymm, Use(mask)),
            (_, false) => (EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32, Arg::Mask(mask)),
            (_, true) => (EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64, Arg::Mask(mask)),
        };
        self.define(Ty::INTS, code, &[Use(if_false), if_true, mask])
    }

    /// Makes the flags show whether any lane is on.
    pub fn test_mask(&mut self, mask: Reg) -> ConditionCode {
        let (opcode, a, b) = match (self.pure(mask), self.isa) {
            (Some((Op::Binary(BinaryOp::Or, _), &[a, b])), Isa::Avx512) => (VEX_Kortestw_kr_kr, a, b),
            (_, Isa::Avx512) => (VEX_Kortestw_kr_kr, mask, mask),
            (_, Isa::Avx2) => (VEX_Vtestps_ymm_ymmm256, mask, mask),
        };
        let operands = [Use(self.var(a)), Use(self.var(b))];
        self.emit(opcode, &operands);
        ConditionCode::ne
    }
}
