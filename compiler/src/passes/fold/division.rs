//! Division by a constant, without dividing.
//!
//! Neither a GPU nor a CPU's vector unit has an integer divider. A power of two takes a shift. For any other `d` we
//! multiply by a fixed-point `1 / d`, rounded up, and keep the whole part, after Granlund and Montgomery, "Division
//! by invariant integers using multiplication" (1994).

use super::Folder;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Op, Operand, Scalar, UnaryOp};

impl Folder<'_> {
    /// `x / divisor` or `x % divisor`, where the divisor is not zero.
    pub(super) fn divide(&mut self, op: BinaryOp, s: Scalar, x: Operand, divisor: u64) -> Operand {
        let is_negative = s.is_signed() && (s.extend(divisor) as i64) < 0;
        let d = if is_negative { s.extend(divisor).wrapping_neg() } else { divisor };
        let is_natural = self.fits(x, s);
        let unsigned = s.register().scalar();
        if op == Rem && is_natural && d.is_power_of_two() {
            return self.with_constant(And, unsigned, x, d - 1);
        }
        let quotient =
            if is_natural { self.unsigned_quotient(unsigned, x, d) } else { self.signed_quotient(s, x, d) };
        if op == Div {
            return if is_negative { self.emit(Op::Unary(UnaryOp::Neg, s), &[quotient]) } else { quotient };
        }
        let whole = self.with_constant(Mul, s, quotient, d);
        let remainder = self.binary(Sub, s, x, whole);
        if let Some(value) = remainder.as_value().filter(|_| is_natural) {
            self.facts[value].max = self.facts[value].max.min(d - 1);
        }
        remainder
    }

    fn unsigned_quotient(&mut self, s: Scalar, x: Operand, d: u64) -> Operand {
        if self.max(x) < d {
            return Operand::constant(s.register(), 0);
        }
        if d.is_power_of_two() {
            return self.with_constant(Shr, s, x, d.ilog2().into());
        }
        let (width, log, max, d) = (s.bits(), d.ilog2(), u128::from(self.max(x)), u128::from(d));
        // With `scale` fraction bits the reciprocal is slightly too large. It will do if the excess, times the
        // largest `x`, stays below one unit.
        for scale in width..=width + log {
            let reciprocal = (1u128 << scale).div_ceil(d);
            if (reciprocal * d - (1 << scale)) * max < 1 << scale {
                let high = self.with_constant(MulHi, s, x, reciprocal as u64);
                return self.with_constant(Shr, s, high, (scale - width).into());
            }
        }
        // The reciprocal needs one bit more than a register has. That bit stands for `x` itself, which is added
        // by halves so that the sum cannot overflow.
        let low_bits = (((2 << log) - d) << width) / d + 1;
        let high = self.with_constant(MulHi, s, x, low_bits as u64);
        let rest = self.binary(Sub, s, x, high);
        let half = self.with_constant(Shr, s, rest, 1);
        let sum = self.binary(Add, s, half, high);
        self.with_constant(Shr, s, sum, log.into())
    }

    /// Shifts round down, and C rounds towards zero, so a negative `x` needs a correction.
    fn signed_quotient(&mut self, s: Scalar, x: Operand, d: u64) -> Operand {
        if d == 1 {
            return x;
        }
        let (width, log) = (u64::from(s.bits()), u64::from(d.ilog2()));
        let sign = self.with_constant(Shr, s, x, width - 1);
        if d.is_power_of_two() {
            let bias = self.with_constant(And, s, sign, d - 1);
            let biased = self.binary(Add, s, x, bias);
            return self.with_constant(Shr, s, biased, log);
        }
        // The reciprocal's top bit is set, so `mul.hi` reads it as negative, and adding `x` makes up for that.
        let reciprocal = (1u128 << (width + log)) / u128::from(d) + 1;
        let high = self.with_constant(MulHi, s, x, reciprocal as u64);
        let sum = self.binary(Add, s, high, x);
        let rounded_down = self.with_constant(Shr, s, sum, log);
        self.binary(Sub, s, rounded_down, sign)
    }
}
