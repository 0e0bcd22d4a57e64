//! Rewrites the instructions that CPUs lack, or answer differently, in terms of those they share.
//!
//! What is left for a back end:
//!
//! - integers: `add sub mul and or xor shl shr setp selp`; on vectors also 32-bit `min max mul.hi`; on scalars also
//!   `div rem`, never by 0 or -1, and a shift count is always below the width;
//! - masks: `and or xor not`; scalar predicates: `and or xor selp`;
//! - floats: `add sub mul div fma neg sqrt floor ceil trunc rint setp selp`, and `mov` to and from integers;
//! - `cvt` between 32- and 64-bit integers, between the floats, and between the floats and `s32`.
//!
//! Division of 64-bit vectors needs a loop over the lanes, so the vectoriser never asks for it.

use minicuda_compiler::ir::{BinaryOp, Comparison, Op, Scalar, Type, UnaryOp};

use super::{Builder, Facts, LaneOp, Reg, Ty};
use BinaryOp::*;
use Scalar::{F32, F64, S32, S64, U32, U64};

const TWO_TO_32: f64 = 4_294_967_296.0;

impl Builder {
    /// `None` if the back ends have the instruction.
    pub(super) fn expand(&mut self, op: Op, args: &[Reg]) -> Option<Reg> {
        match (op, args) {
            (Op::Unary(op, scalar), &[a]) => self.expand_unary(op, scalar, a),
            (Op::Binary(op @ (Min | Max), scalar), &[a, b]) if scalar.is_float() => {
                Some(self.float_extreme(op, a, b))
            }
            (Op::Binary(binary, scalar), &[a, b]) if scalar.is_integer() => {
                let result = self.expand_binary(binary, scalar, a, b)?;
                // The parts show less than the whole: a select may be either operand, but a minimum is the lower.
                self.assume(result, Facts::of_pure(op, self.ty(a), &[self.facts(a), self.facts(b)]));
                Some(result)
            }
            (Op::Select(Type::Pred), &[a, b, cond]) if self.ty(a).is_vector() => {
                let otherwise = self.not(cond);
                let (a, b) = (self.and(a, cond), self.and(b, otherwise));
                Some(self.or(a, b))
            }
            (Op::Convert { to, from }, &[a]) => self.expand_convert(to, from, a),
            _ => None,
        }
    }

    fn expand_unary(&mut self, op: UnaryOp, scalar: Scalar, a: Reg) -> Option<Reg> {
        Some(match op {
            UnaryOp::Not if self.ty(a) != Ty::MASK => self.binary_imm(Xor, a, -1),
            UnaryOp::Neg if scalar.is_integer() => self.negate(a),
            UnaryOp::Abs if scalar.is_integer() => {
                let negated = self.negate(a);
                self.pure(Op::Binary(Max, scalar), &[a, negated])
            }
            UnaryOp::Abs => {
                let bits = self.float_bits(a);
                let magnitude = self.binary_imm(And, bits, i64::MAX >> (64 - scalar.bits()));
                self.bitcast(scalar.register(), magnitude)
            }
            UnaryOp::RsqrtApprox => {
                let one = self.float_like(a, 1.0);
                let root = self.pure(Op::Unary(UnaryOp::Sqrt, scalar), &[a]);
                self.binary(Div, one, root)
            }
            UnaryOp::Popc => self.count_ones(a, scalar.bits()),
            UnaryOp::Clz => {
                // Smear the highest set bit downwards; the bits still clear are the leading zeros.
                let smeared = (0..scalar.bits().ilog2()).fold(a, |bits, step| {
                    let shifted = self.binary_imm(Shr, bits, 1 << step);
                    self.or(bits, shifted)
                });
                let leading = self.not(smeared);
                self.count_ones(leading, scalar.bits())
            }
            UnaryOp::Brev => (0..scalar.bits().ilog2()).fold(a, |bits, step| {
                let (low, high) = self.alternate_fields(bits, 1 << step);
                let raised = self.binary_imm(Shl, low, 1 << step);
                self.or(raised, high)
            }),
            _ => return None,
        })
    }

    fn negate(&mut self, a: Reg) -> Reg {
        let zero = self.int_like(a, 0);
        self.binary(Sub, zero, a)
    }

    /// Adds neighbouring fields of 1, 2 and 4 bits, then sums the bytes with a multiplication.
    fn count_ones(&mut self, a: Reg, bits: u32) -> Reg {
        let per_byte = [1, 2, 4].into_iter().fold(a, |sums, width| {
            let (low, high) = self.alternate_fields(sums, width);
            self.add(low, high)
        });
        let summed = self.binary_imm(Mul, per_byte, 0x0101_0101_0101_0101);
        self.binary_imm(Shr, summed, i64::from(bits) - 8)
    }

    /// The even fields of `width` bits, and the odd ones moved down onto them.
    fn alternate_fields(&mut self, a: Reg, width: i64) -> (Reg, Reg) {
        let even = (u64::MAX / ((1 << width) + 1)) as i64;
        let shifted = self.binary_imm(Shr, a, width);
        (self.binary_imm(And, a, even), self.binary_imm(And, shifted, even))
    }

    fn expand_binary(&mut self, op: BinaryOp, scalar: Scalar, a: Reg, b: Reg) -> Option<Reg> {
        let vector = self.ty(a).is_vector();
        let valid_count = Facts::between(0, i64::from(scalar.bits()) - 1);
        Some(match op {
            Min | Max if !vector || scalar.size() == 8 => {
                let how = if op == Min { Comparison::Lt } else { Comparison::Gt };
                let first = self.pure(Op::Compare(how, scalar), &[a, b]);
                self.select(first, a, b)
            }
            Shl | Shr if !vector && !self.facts(b).is_within(valid_count) => {
                self.clamped_shift(op, scalar, a, b)
            }
            MulHi if scalar.size() == 4 && vector => return None,
            MulHi if scalar.size() == 4 => {
                let [a, b] = [a, b].map(|reg| self.convert(U64, scalar, reg));
                let product = self.binary(Mul, a, b);
                let high = self.binary_imm(Shr, product, 32);
                self.convert(U32, U64, high)
            }
            MulHi => self.wide_high_product(scalar, a, b),
            Div | Rem if scalar.size() == 4 && self.facts(a).min >= 0 && self.signed(b) > Some(2) => {
                self.divide_by_reciprocal(op, a, b)?
            }
            Div | Rem if vector || self.facts(b).min <= 0 => self.total_division(op, scalar, a, b),
            _ => return None,
        })
    }

    fn clamped_shift(&mut self, op: BinaryOp, scalar: Scalar, a: Reg, count: Reg) -> Reg {
        let last = self.int_like(count, i64::from(scalar.bits()) - 1);
        let in_range = self.compare(Comparison::Le, count, last);
        let clamped = self.select(in_range, count, last);
        let shifted = self.compute(LaneOp::Pure(Op::Binary(op, scalar)), self.ty(a), &[a, clamped]);
        let zero = self.int_like(a, 0);
        if op == Shr && scalar.is_signed() { shifted } else { self.select(in_range, shifted, zero) }
    }

    /// Long multiplication in 32-bit digits.
    fn wide_high_product(&mut self, scalar: Scalar, a: Reg, b: Reg) -> Reg {
        let [(a_low, a_high), (b_low, b_high)] = [a, b].map(|reg| self.alternate_fields(reg, 32));
        let mut multiply_add = |x: Reg, y: Reg, carry: Option<Reg>| {
            let product = self.binary(Mul, x, y);
            let sum = carry.map_or(product, |carry| self.add(product, carry));
            self.alternate_fields(sum, 32)
        };
        let (_, carry) = multiply_add(a_low, b_low, None);
        let (middle, first_carry) = multiply_add(a_high, b_low, Some(carry));
        let (_, second_carry) = multiply_add(a_low, b_high, Some(middle));
        let top = self.binary(Mul, a_high, b_high);
        let carries = self.add(first_carry, second_carry);
        let unsigned = self.add(top, carries);
        // A negative factor was read as 2^64 too large, which put the other factor into the high half.
        [(a, b), (b, a)].into_iter().filter(|_| scalar.is_signed()).fold(unsigned, |high, (factor, other)| {
            let sign = self.shift_signed(factor, 63);
            let excess = self.and(sign, other);
            self.binary(Sub, high, excess)
        })
    }

    /// For a dividend below 2^31, a 32-bit reciprocal is always exact enough. Powers of two are shifts by now.
    fn divide_by_reciprocal(&mut self, op: BinaryOp, a: Reg, b: Reg) -> Option<Reg> {
        let divisor = self.signed(b)?;
        let shift = i64::from(divisor.ilog2());
        let high = self.binary_imm(MulHi, a, (1 << (32 + shift)) / divisor + 1);
        let quotient = self.binary_imm(Shr, high, shift);
        let multiple = self.binary(Mul, quotient, b);
        Some(if op == Div { quotient } else { self.binary(Sub, a, multiple) })
    }

    /// Division that never traps: by 0 it gives all ones, and by -1 it wraps.
    fn total_division(&mut self, op: BinaryOp, scalar: Scalar, a: Reg, b: Reg) -> Reg {
        let by_zero = self.compare_imm(Comparison::Eq, b, 0);
        let by_minus_one = match scalar.is_signed() {
            true => self.compare_imm(Comparison::Eq, b, -1),
            false => self.int_like(by_zero, 0),
        };
        let ordinary = if self.ty(a).is_vector() {
            self.divide_as_doubles(op, scalar, a, b)
        } else {
            let special = self.or(by_zero, by_minus_one);
            let one = self.int_like(b, 1);
            let divisor = self.select(special, one, b);
            self.compute(LaneOp::Pure(Op::Binary(op, scalar)), self.ty(a), &[a, divisor])
        };
        let wrapped = if op == Div { self.negate(a) } else { self.int_like(a, 0) };
        let result = self.select(by_minus_one, wrapped, ordinary);
        let all_ones = self.int_like(a, -1);
        self.select(by_zero, all_ones, result)
    }

    /// A double has enough bits that the truncated quotient of two 32-bit integers is exact.
    fn divide_as_doubles(&mut self, op: BinaryOp, scalar: Scalar, a: Reg, b: Reg) -> Reg {
        let [x, y] = [a, b].map(|reg| self.convert(F64, scalar, reg));
        let exact = self.binary(Div, x, y);
        let fits_signed = scalar.is_signed() || self.facts(a).min >= 0;
        let quotient =
            if fits_signed { self.convert(S32, F64, exact) } else { self.whole_double_to_u32(exact) };
        let multiple = self.binary(Mul, quotient, b);
        if op == Div { quotient } else { self.binary(Sub, a, multiple) }
    }

    /// `fminf` and `fmaxf`: a NaN loses to a number, and -0 is below +0.
    fn float_extreme(&mut self, op: BinaryOp, a: Reg, b: Reg) -> Reg {
        let (a, b) = if self.constant(a).is_some() { (b, a) } else { (a, b) };
        let wins = self.compare(if op == Min { Comparison::Lt } else { Comparison::Gt }, a, b);
        let b_is_nan = self.compare(Comparison::Ne, b, b);
        let take_a = self.or(wins, b_is_nan);
        let chosen = self.select(take_a, a, b);
        let [a_bits, b_bits] = [a, b].map(|reg| self.float_bits(reg));
        let losing_zero = if op == Min { 0 } else { Facts::any(self.ty(b_bits)).min };
        if self.signed(b_bits).is_some_and(|bits| bits != losing_zero) {
            return chosen;
        }
        let merged = self.binary(if op == Min { Or } else { And }, a_bits, b_bits);
        let equal = self.compare(Comparison::Eq, a, b);
        let merged = self.bitcast(self.ty(a).element(), merged);
        self.select(equal, merged, chosen)
    }

    fn expand_convert(&mut self, to: Scalar, from: Scalar, a: Reg) -> Option<Reg> {
        let word = |scalar: Scalar| if scalar.is_signed() { S32 } else { U32 };
        Some(match (to, from) {
            _ if to == from && to.size() >= 4 => a,
            _ if from.size() < 4 => {
                let extended = self.extend_narrow(from, a);
                self.convert(to, S32, extended)
            }
            _ if to.size() < 4 => {
                let whole = self.convert(word(to), from, a);
                self.extend_narrow(to, whole)
            }
            (S32 | U32, S32 | U32) | (S64 | U64, S64 | U64) => a,
            (S64, S32) | (U64, U32) | (U32, U64) | (F32 | F64, F32 | F64 | S32) | (S32, F32 | F64) => {
                return None;
            }
            (U64, S32) => self.convert(S64, S32, a),
            (S64, U32) => self.convert(U64, U32, a),
            (S32 | U32, S64 | U64) => self.convert(U32, U64, a),
            (F32 | F64, _) => self.integer_to_float(to, from, a),
            _ => self.float_to_integer(to, from, a),
        })
    }

    /// Extends the low bytes of an `i32` as a load of `narrow` would.
    pub fn extend_narrow(&mut self, narrow: Scalar, a: Reg) -> Reg {
        let unused = 32 - i64::from(narrow.bits());
        if self.facts(a).is_within(Facts::of_format(narrow)) {
            a
        } else if narrow.is_signed() {
            let raised = self.binary_imm(Shl, a, unused);
            self.shift_signed(raised, unused)
        } else {
            self.binary_imm(And, a, (1 << narrow.bits()) - 1)
        }
    }

    /// Converts the two halves exactly, so that only their sum rounds.
    fn integer_to_float(&mut self, to: Scalar, from: Scalar, a: Reg) -> Reg {
        if self.facts(a).is_within(Facts::between(0, i32::MAX.into())) {
            let small = self.convert(S32, from, a);
            return self.convert(to, S32, small);
        }
        if (to, from.size()) == (F32, 8) {
            let sticky = self.round_to_odd(from, a);
            let double = self.convert(F64, from, sticky);
            return self.convert(F32, F64, double);
        }
        let half = from.bits() / 2;
        let (low, high) = self.alternate_fields(a, half.into());
        let [low, high] =
            [(low, U32), (high, if from.is_signed() { S32 } else { U32 })].map(|(part, format)| {
                let part = self.convert(U32, from, part);
                self.convert(to, format, part)
            });
        let scale = self.float_like(high, f64::from(half).exp2());
        let high = self.binary(Mul, high, scale);
        self.add(high, low)
    }

    /// Folds the bits that a double would round away into one, so that rounding twice equals rounding once.
    fn round_to_odd(&mut self, from: Scalar, a: Reg) -> Reg {
        let magnitude = if from.is_signed() { self.pure(Op::Unary(UnaryOp::Abs, S64), &[a]) } else { a };
        let exact = self.compare_imm(Comparison::Lt, magnitude, 1 << 53);
        let lost = self.binary_imm(And, a, 0x7ff);
        let carried = self.binary_imm(Add, lost, 0x7ff);
        let marked = self.or(a, carried);
        let odd = self.binary_imm(And, marked, !0x7ff);
        self.select(exact, a, odd)
    }

    /// To `u32`, `s64` or `u64`: converts what is in range, then patches in the limits and the NaN's result.
    fn float_to_integer(&mut self, to: Scalar, from: Scalar, a: Reg) -> Reg {
        let double = self.convert(F64, from, a);
        let whole = self.pure(Op::Unary(UnaryOp::Trunc, F64), &[double]);
        let in_range =
            if to == U32 { self.whole_double_to_u32(whole) } else { self.whole_double_to_wide(to, whole) };
        let (min, max) = if to.is_signed() { (i64::MIN, i64::MAX) } else { (0, -1) };
        let beyond = f64::from(to.bits() - u32::from(to.is_signed())).exp2();
        let of_nan = if (to, from) == (U32, F32) { 0 } else { 1 << (to.bits() - 1) };
        let [floor, ceiling] = [min as f64, beyond].map(|limit| self.float_like(a, limit));
        let patches =
            [(Comparison::Lt, floor, min), (Comparison::Ge, ceiling, max), (Comparison::Ne, a, of_nan)];
        patches.into_iter().fold(in_range, |result, (how, other, patch)| {
            let applies = self.compare(how, a, other);
            let patch = self.int_like(result, patch);
            self.select(applies, patch, result)
        })
    }

    /// Moves the range of `u32` onto that of `s32`, converts, and moves it back.
    fn whole_double_to_u32(&mut self, a: Reg) -> Reg {
        let whole = self.pure(Op::Unary(UnaryOp::Trunc, F64), &[a]);
        let half_range = self.float_like(a, TWO_TO_32 / 2.0);
        let centred = self.binary(Sub, whole, half_range);
        let signed = self.convert(S32, F64, centred);
        self.binary_imm(Xor, signed, 1 << 31)
    }

    fn whole_double_to_wide(&mut self, to: Scalar, a: Reg) -> Reg {
        let [up, down] = [TWO_TO_32, 1.0 / TWO_TO_32].map(|scale| self.float_like(a, scale));
        let scaled = self.binary(Mul, a, down);
        let high = self.pure(Op::Unary(UnaryOp::Floor, F64), &[scaled]);
        let restored = self.binary(Mul, high, up);
        let low = self.binary(Sub, a, restored);
        let high = if to.is_signed() { self.convert(S32, F64, high) } else { self.whole_double_to_u32(high) };
        let low = self.whole_double_to_u32(low);
        self.join_words(low, high)
    }

    /// The 64-bit integer with these two 32-bit halves.
    pub fn join_words(&mut self, low: Reg, high: Reg) -> Reg {
        let [low, high] = [low, high].map(|word| self.convert(U64, U32, word));
        let high = self.binary_imm(Shl, high, 32);
        self.or(high, low)
    }

    /// A float's bits as an integer; an integer as it is.
    pub fn float_bits(&mut self, a: Reg) -> Reg {
        match self.ty(a).element() {
            Type::F32 => self.bitcast(Type::I32, a),
            Type::F64 => self.bitcast(Type::I64, a),
            _ => a,
        }
    }

    fn shift_signed(&mut self, a: Reg, count: i64) -> Reg {
        let scalar = if self.ty(a).element() == Type::I32 { S32 } else { S64 };
        let count = self.int_like(a, count);
        self.pure(Op::Binary(Shr, scalar), &[a, count])
    }

    fn float_like(&mut self, like: Reg, value: f64) -> Reg {
        let single = self.ty(like).element() == Type::F32;
        self.int_like(like, if single { (value as f32).to_bits().into() } else { value.to_bits() as i64 })
    }
}
