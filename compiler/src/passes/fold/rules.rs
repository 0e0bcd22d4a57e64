//! The identities that folding knows. Each gives the same bits for every input.
//!
//! That rules out most of algebra for floats: `x + 0.0` is not `x` when `x` is `-0.0`, and sums do not reassociate.
//! Integers wrap, so their laws all hold.
//!
//! Constants move to the right of an operation, and to the outside of an address. So `tile[k][x]` for sixteen
//! constant `k` shares one `tile + 4 * x`, and differs only in an offset that costs a machine nothing.

use super::bounds::largest;
use super::{Folder, bits, evaluate};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Comparison, Op, Operand, Scalar, Type, UnaryOp, eval};

impl Folder<'_> {
    pub(super) fn apply_rules(&mut self, op: Op, args: &[Operand]) -> Option<Operand> {
        let simpler = match (op, args) {
            (Op::Binary(how, _), &[a, b]) if how.is_commutative() && bits(a).is_some() => {
                Some(self.emit(op, &[b, a]))
            }
            (Op::Compare(how, s), &[a, b]) if bits(a).is_some() => {
                Some(self.emit(Op::Compare(how.swapped(), s), &[b, a]))
            }
            (Op::Unary(how, _), &[a]) => self.unary(how, a),
            (Op::Binary(how, s), &[a, b]) if s.is_float() => self.float_by_constant(how, s, a, bits(b)?),
            (Op::Binary(how, s), &[a, b]) => match bits(b) {
                Some(constant) => self.integer_by_constant(how, s, a, constant),
                None => self.integer(how, s, a, b),
            },
            (Op::Compare(how, s), &[a, b]) if !s.is_float() => self.compare(how, s, a, b),
            (Op::Select(ty), &[a, b, pred]) => self.select(ty, a, b, pred),
            (Op::Convert { to, from }, &[a]) => self.convert(to, from, a),
            (Op::Bitcast { to, .. }, &[a]) => self.bitcast(to, a),
            (Op::PtrAdd, &[base, offset]) => self.address(base, offset),
            _ => None,
        };
        simpler.or_else(|| self.through_selection(op, args))
    }

    /// `x` and `c`, if `operand` is the integer operation `x op c`.
    fn split(&self, op: BinaryOp, operand: Operand) -> Option<(Operand, u64)> {
        match self.definition(operand)? {
            (Op::Binary(found, s), [x, c, _]) if found == op && !s.is_float() => Some((x, bits(c)?)),
            _ => None,
        }
    }

    fn not(&mut self, pred: Operand) -> Operand {
        self.emit(Op::Unary(UnaryOp::Not, Scalar::Pred), &[pred])
    }

    fn unary(&mut self, how: UnaryOp, a: Operand) -> Option<Operand> {
        match (how, self.definition(a)?) {
            (UnaryOp::Neg | UnaryOp::Not, (Op::Unary(inner, _), [x, ..])) if inner == how => Some(x),
            (UnaryOp::Not, (Op::Compare(test, s), [x, y, _]))
                if !s.is_float() || matches!(test, Comparison::Eq | Comparison::Ne) =>
            {
                Some(self.emit(Op::Compare(test.negated(), s), &[x, y]))
            }
            _ => None,
        }
    }

    fn float_by_constant(&mut self, how: BinaryOp, s: Scalar, a: Operand, c: u64) -> Option<Operand> {
        let one = eval::convert(s, Scalar::U32, 1);
        let negative_zero = 1 << (s.bits() - 1);
        let fraction =
            (1 << if s == Scalar::F32 { f32::MANTISSA_DIGITS - 1 } else { f64::MANTISSA_DIGITS - 1 }) - 1;
        match how {
            Mul | Div if c == one => Some(a),
            Add if c == negative_zero => Some(a),
            Sub if c == 0 => Some(a),
            // The reciprocal of a power of two is exact.
            Div if c & fraction == 0 => {
                let reciprocal = eval::binary(Div, s, one, c);
                (eval::binary(Mul, s, reciprocal, c) == one)
                    .then(|| self.with_constant(Mul, s, a, reciprocal))
            }
            _ => None,
        }
    }

    /// Predicates count as integers of one bit.
    fn integer_by_constant(&mut self, how: BinaryOp, s: Scalar, a: Operand, c: u64) -> Option<Operand> {
        let ty = s.register();
        let ones = ty.truncate(u64::MAX);
        let is_low_mask = c & c.wrapping_add(1) == 0;
        Some(match how {
            Add | Sub | Or | Xor | Shl | Shr if c == 0 => a,
            Mul | And if c == 0 => Operand::constant(ty, 0),
            And if is_low_mask && self.max(a) <= c => a,
            Or if c == ones => Operand::constant(ty, ones),
            Xor if c == ones => self.emit(Op::Unary(UnaryOp::Not, s), &[a]),
            Sub => self.with_constant(Add, s, a, c.wrapping_neg()),
            Mul if c.is_power_of_two() => self.with_constant(Shl, s, a, c.ilog2().into()),
            Div | Rem if self.keeps_divisions && s.size() == 4 && is_row_length(c) => return None,
            Div | Rem if c != 0 => self.divide(how, s, a, c),
            Shr if self.fits(a, s) && self.max(a) >> c.min(63) == 0 => Operand::constant(ty, 0),
            Shr if s.is_signed() && self.fits(a, s) => self.with_constant(Shr, ty.scalar(), a, c),
            _ => return self.regroup(how, s, a, c),
        })
    }

    /// Brings `c` together with a constant inside `a`.
    fn regroup(&mut self, how: BinaryOp, s: Scalar, a: Operand, c: u64) -> Option<Operand> {
        match (how, self.split(how, a)) {
            (Add | Mul | And | Or | Xor, Some((x, inner))) => {
                Some(self.with_constant(how, s, x, eval::binary(how, s, inner, c)))
            }
            (Shl, Some((x, inner))) => Some(self.with_constant(Shl, s, x, (inner + c).min(64))),
            // A 64-bit product is nearly always an index being scaled to bytes.
            (Mul | Shl, _) if s.size() == 8 => {
                let (x, addend) = self.split(Add, a)?;
                let scaled = self.with_constant(how, s, x, c);
                Some(self.with_constant(Add, s, scaled, eval::binary(how, s, addend, c)))
            }
            _ => None,
        }
    }

    fn integer(&mut self, how: BinaryOp, s: Scalar, a: Operand, b: Operand) -> Option<Operand> {
        match (how, self.definition(a)) {
            (Sub | Xor, _) if a == b => Some(Operand::constant(s.register(), 0)),
            (And | Or | Min | Max, _) if a == b => Some(a),
            (Sub, Some((Op::Binary(Add, _), [x, y, _]))) if x == b => Some(y),
            (Sub, Some((Op::Binary(Add, _), [x, y, _]))) if y == b => Some(x),
            _ => None,
        }
    }

    fn compare(&mut self, how: Comparison, s: Scalar, a: Operand, b: Operand) -> Option<Operand> {
        if a == b {
            return Some(Operand::pred(eval::compare(how, s, 0, 0)));
        }
        // `a` lies between 0 and its bound. If the ends agree, so does all between, unless `b` is in there.
        let (c, max) = (bits(b).filter(|_| self.fits(a, s))?, self.max(a));
        let answer = eval::compare(how, s, 0, c);
        let is_ordering = !matches!(how, Comparison::Eq | Comparison::Ne);
        (answer == eval::compare(how, s, max, c) && (is_ordering || c > max)).then_some(Operand::pred(answer))
    }

    fn select(&mut self, ty: Type, a: Operand, b: Operand, pred: Operand) -> Option<Operand> {
        if let Some(holds) = bits(pred).or((a == b).then_some(1)) {
            return Some(if holds != 0 { a } else { b });
        }
        if let Some((Op::Unary(UnaryOp::Not, _), [opposite, ..])) = self.definition(pred) {
            return Some(self.emit(Op::Select(ty), &[b, a, opposite]));
        }
        let (how, is_negated, other) = match (ty, bits(a), bits(b)) {
            (Type::Pred, _, Some(0)) => (And, false, a),
            (Type::Pred, Some(1), _) => (Or, false, b),
            (Type::Pred, Some(_), _) => (And, true, b),
            (Type::Pred, _, Some(_)) => (Or, true, a),
            _ => return None,
        };
        let pred = if is_negated { self.not(pred) } else { pred };
        Some(self.binary(how, Scalar::Pred, pred, other))
    }

    /// `f(p ? 1 : 0)` is `p ? f(1) : f(0)`. This undoes a `bool`'s trip through `int` and back.
    fn through_selection(&mut self, op: Op, args: &[Operand]) -> Option<Operand> {
        let (&first, rest) = args.split_first().filter(|_| args.len() <= 2)?;
        let (Op::Select(_), [a, b, pred]) = self.definition(first)? else { return None };
        let outcome = |choice| evaluate(op, &[choice, rest.first().copied().unwrap_or(choice)][..args.len()]);
        let (a, b) = (outcome(a)?, outcome(b)?);
        Some(self.emit(Op::Select(self.builder.func.type_of(a)), &[a, b, pred]))
    }

    fn convert(&mut self, to: Scalar, from: Scalar, a: Operand) -> Option<Operand> {
        if to.is_integer() && from.is_integer() {
            return self.resize(to, from, a);
        }
        match (to, from, self.definition(a)) {
            _ if to == from => Some(a),
            (Scalar::F32, Scalar::F64, Some((Op::Convert { from: Scalar::F32, .. }, [x, ..]))) => Some(x),
            _ => None,
        }
    }

    fn resize(&mut self, to: Scalar, from: Scalar, a: Operand) -> Option<Operand> {
        let definition = self.definition(a);
        let made_as = definition.and_then(|(op, _)| match op {
            Op::Convert { to, .. } => Some(to),
            Op::Load(access) => Some(access.scalar),
            _ => None,
        });
        let survives = |s: Scalar| s.size() >= 4 || made_as == Some(s) || self.fits(a, s);
        if to.register() == from.register() && survives(from) && survives(to) {
            return Some(a);
        }
        // Only the low bytes matter here, and the inner conversion has kept them.
        if let Some((Op::Convert { to: middle, from: source }, [x, ..])) = definition
            && source.is_integer()
            && to.size() <= from.size().min(middle.size())
        {
            return Some(self.emit(Op::Convert { to, from: source }, &[x]));
        }
        if (to.size(), from.size()) != (8, 4) || !self.fits(a, Scalar::S32) {
            return None;
        }
        // The number is not negative, so all ways of widening it agree, and one spelling lets them be shared.
        let widen = Op::Convert { to: Scalar::S64, from: Scalar::S32 };
        match self.split(Add, a).filter(|&(x, c)| self.max(x) + c <= largest(Scalar::S32)) {
            Some((x, c)) => {
                let wide = self.emit(widen, &[x]);
                Some(self.with_constant(Add, Scalar::S64, wide, c))
            }
            None => (Op::Convert { to, from } != widen).then(|| self.emit(widen, &[a])),
        }
    }

    fn bitcast(&mut self, to: Type, a: Operand) -> Option<Operand> {
        let (Op::Bitcast { from, .. }, [x, ..]) = self.definition(a)? else { return None };
        Some(if from == to { x } else { self.emit(Op::Bitcast { to, from }, &[x]) })
    }

    fn address(&mut self, base: Operand, offset: Operand) -> Option<Operand> {
        let inner = match self.definition(base) {
            Some((Op::PtrAdd, [root, c, _])) => bits(c).map(|c| (root, c)),
            _ => None,
        };
        let (base, offset, constant) = match (inner, bits(offset)) {
            (_, Some(0)) => return Some(base),
            (Some((root, a)), Some(b)) => (root, Operand::i64(0), a.wrapping_add(b)),
            (Some((root, c)), None) => (root, offset, c),
            (None, _) => self.split(Add, offset).map(|(x, c)| (base, x, c))?,
        };
        let variable = self.emit(Op::PtrAdd, &[base, offset]);
        Some(self.emit(Op::PtrAdd, &[variable, Operand::i64(constant as i64)]))
    }
}

/// Is it a whole number of small vectors, and more than a shift can divide by?
fn is_row_length(divisor: u64) -> bool {
    (1..1 << 31).contains(&divisor) && divisor.is_multiple_of(8) && !divisor.is_power_of_two()
}
