//! The pure instructions. Each must compute what [`eval`](crate::ir::eval) says.
//!
//! Float arithmetic always names its rounding, `.rn`. Without that, `ptxas` is free to fuse a `mul` and an `add`,
//! and we have already fused exactly those that we want.

use super::registers::Class;
use super::writer::{Writer, data_type};
use crate::ir::{BinaryOp, Comparison, Inst, Scalar, Type, UnaryOp};

impl Writer<'_, '_> {
    /// An instruction that only changes its spelling.
    pub fn plain(&mut self, mnemonic: &str, inst: &Inst) {
        let args: Vec<_> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        self.finish(mnemonic, &args.join(", "), inst);
    }

    /// The same, with its pointers in whichever space its result is kept in.
    pub fn on_pointers(&mut self, mnemonic: &str, inst: &Inst) {
        let space = self.pointers.space(inst.results[0]);
        let spell = |&arg| match self.func.type_of(arg) {
            Type::Ptr => self.operand_in(arg, space),
            _ => self.operand(arg),
        };
        let args: Vec<_> = inst.args.iter().map(spell).collect();
        self.finish(mnemonic, &args.join(", "), inst);
    }

    pub fn unary(&mut self, op: UnaryOp, s: Scalar, inst: &Inst) {
        let mnemonic = match op {
            // PTX's counts have 32 bits, whatever is counted.
            UnaryOp::Popc | UnaryOp::Clz if s.bits() == 64 => {
                let operand = self.operand(inst.args[0]);
                let count = self.compute(Class::B32, &format!("{op}.b64"), &operand);
                return self.finish("cvt.u64.u32", &count, inst);
            }
            UnaryOp::Not | UnaryOp::Popc | UnaryOp::Clz | UnaryOp::Brev => format!("{op}.{}", untyped(s)),
            UnaryOp::Neg if s.is_integer() => format!("neg.s{}", s.bits()),
            UnaryOp::Neg | UnaryOp::Abs | UnaryOp::RsqrtApprox => format!("{op}.{s}"),
            UnaryOp::Sqrt => format!("sqrt.rn.{s}"),
            UnaryOp::Floor => format!("cvt.rmi.{s}.{s}"),
            UnaryOp::Ceil => format!("cvt.rpi.{s}.{s}"),
            UnaryOp::Trunc => format!("cvt.rzi.{s}.{s}"),
            UnaryOp::Rint => format!("cvt.rni.{s}.{s}"),
        };
        self.plain(&mnemonic, inst);
    }

    pub fn binary(&mut self, op: BinaryOp, s: Scalar, inst: &Inst) {
        use BinaryOp::*;
        let mnemonic = match op {
            Add | Sub | Mul | Div if s.is_float() => format!("{op}.rn.{s}"),
            Mul => format!("mul.lo.{s}"),
            And | Or | Xor | Shl => format!("{op}.{}", untyped(s)),
            Add | Sub | MulHi | Div | Rem | Min | Max | Shr => format!("{op}.{s}"),
        };
        self.plain(&mnemonic, inst);
    }

    pub fn compare(&mut self, how: Comparison, s: Scalar, inst: &Inst) {
        // PTX's `ne` is false of a NaN. C's is "not equal, or unordered".
        let unordered = if how == Comparison::Ne && s.is_float() { "u" } else { "" };
        self.plain(&format!("setp.{how}{unordered}.{}", data_type(s)), inst);
    }

    pub fn select(&mut self, ty: Type, inst: &Inst) {
        if ty != Type::Pred {
            return self.on_pointers(&format!("selp.{}", Class::of(ty)), inst);
        }
        // There is no `selp.pred`, but `p ? a : b` is `b ^ (p & (a ^ b))`.
        let [a, b, p] = [0, 1, 2].map(|index| self.operand(inst.args[index]));
        let differ = self.compute(Class::Pred, "xor.pred", &format!("{a}, {b}"));
        let flip = self.compute(Class::Pred, "and.pred", &format!("{p}, {differ}"));
        self.finish("xor.pred", &format!("{b}, {flip}"), inst);
    }

    pub fn convert(&mut self, to: Scalar, from: Scalar, inst: &Inst) {
        let source = self.register(inst.args[0]);
        if to.size() >= 4 {
            return self.finish(&conversion(to, from), &source, inst);
        }
        // A narrow result goes by way of 32 bits, where a float saturates, and is then cut and extended again.
        let word = if to.is_signed() { Scalar::S32 } else { Scalar::U32 };
        let is_word = from.is_integer() && from.size() == 4;
        let whole = if is_word { source } else { self.compute(Class::B32, &conversion(word, from), &source) };
        self.finish(&conversion(word, to), &whole, inst);
    }
}

fn conversion(to: Scalar, from: Scalar) -> String {
    let rounding = match (to, from) {
        _ if to.size() == from.size() && to.is_float() == from.is_float() => return format!("mov.{to}"),
        (Scalar::F64, Scalar::F32) => "",
        _ if to.is_float() => ".rn",
        _ if from.is_float() => ".rzi",
        _ => "",
    };
    format!("cvt{rounding}.{to}.{from}")
}

/// The type of an instruction that sees only bits.
pub fn untyped(s: Scalar) -> String {
    if s == Scalar::Pred { s.to_string() } else { format!("b{}", s.bits()) }
}
