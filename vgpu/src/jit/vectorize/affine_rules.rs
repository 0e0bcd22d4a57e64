//! The instructions that keep an affine value affine.
//!
//! Sums, and products with a constant, always do. Bit operations, division and widening do when the base is
//! aligned: if a strip starts at a multiple of 64, then `(base + lane) % 32` is just `lane % 32`, and
//! `(base + lane) / 32` is `base / 32 + lane / 32`. Clamps and remainders do when ranges settle them.

use std::rc::Rc;

use minicuda_compiler::ir::{BinaryOp, Const, Op, Scalar, eval};

use super::affine::{Affine, Lanes, Packs, extremes};
use super::strip::Strip;
use crate::jit::lanes::{Facts, Reg};
use BinaryOp::*;

impl Strip<'_, '_> {
    /// Acts on bases and offsets separately. `None` if no rule applies, or if there are no offsets to keep.
    pub fn keep_affine(&mut self, op: Op, args: &[Lanes]) -> Option<Affine> {
        let operands: Vec<&Affine> = args.iter().map(Lanes::as_affine).collect::<Option<_>>()?;
        if operands.iter().all(|operand| Rc::ptr_eq(&operand.offsets, &self.zeros)) {
            return None;
        }
        match (op, &operands[..]) {
            (Op::Binary(op @ (Add | Sub), scalar), [a, b]) => Some(self.sum(op, scalar, a, b)),
            (Op::Binary(op, scalar), [a, b]) => match self.known_value(&args[1]) {
                Some(constant) => self.with_constant(op, scalar, a, constant),
                None if op == Mul => {
                    self.known_value(&args[0]).and_then(|factor| self.with_constant(op, scalar, b, factor))
                }
                None => None,
            },
            (Op::Convert { to, from }, [a]) if to.is_integer() && to.size().min(from.size()) >= 4 => {
                self.resize(to, from, a)
            }
            (Op::Select(_), [a, b, cond]) if a.offsets == b.offsets => {
                let select = |pack: usize| self.build.select(cond.bases[pack], a.bases[pack], b.bases[pack]);
                Some(Affine { bases: (0..a.bases.len()).map(select).collect(), offsets: a.offsets.clone() })
            }
            _ => None,
        }
    }

    /// The operand that a select, a minimum or a maximum is sure to give in every lane.
    pub fn settled_choice<'v>(&mut self, op: Op, args: &'v [Lanes]) -> Option<&'v Lanes> {
        let takes_first = match op {
            Op::Select(_) => self.known_value(&args[2])? != 0,
            Op::Binary(op @ (Min | Max), scalar) => {
                let [a, b] = [0, 1].map(|side| self.range(args[side].as_affine()?, scalar));
                let (a, b) = (a?, b?);
                (a.max <= b.min || b.max <= a.min).then_some((a.max <= b.min) == (op == Min))?
            }
            _ => return None,
        };
        Some(&args[usize::from(!takes_first)])
    }

    /// Over all lanes, unless some may wrap, or be negative where `scalar` is unsigned.
    fn range(&self, a: &Affine, scalar: Scalar) -> Option<Facts> {
        let in_pack = |(base, offsets): (Reg, &[i64])| {
            let (facts, (least, most)) = (self.build.facts(base), extremes(offsets));
            Some(Facts::between(facts.min.checked_add(least)?, facts.max.checked_add(most)?))
        };
        let range = a.packs().map(in_pack).reduce(|a, b| Some(a?.union(b?)))??;
        let fits = scalar.is_integer() && range.is_within(Facts::of_format(scalar));
        (fits && (scalar.is_signed() || range.min >= 0)).then_some(range)
    }

    fn known_value(&mut self, value: &Lanes) -> Option<i64> {
        self.same_everywhere(value).and_then(|scalar| self.build.signed(scalar))
    }

    fn sum(&mut self, op: BinaryOp, scalar: Scalar, a: &Affine, b: &Affine) -> Affine {
        let bases = a.bases.iter().zip(&b.bases).map(|(&x, &y)| self.build.binary(op, x, y)).collect();
        let offsets = a.offsets.iter().zip(&*b.offsets).map(|(&x, &y)| fold(op, scalar, x, y));
        Affine { bases, offsets: offsets.collect() }
    }

    fn with_constant(&mut self, op: BinaryOp, scalar: Scalar, a: &Affine, constant: i64) -> Option<Affine> {
        match op {
            // (base + offset) * c = base * c + offset * c
            Mul | Shl => Some(self.on_both_parts(op, scalar, a, [constant; 2])),
            // With no bits in common, base + offset is base | offset, and these act on each bit alone.
            And | Shr => {
                let (a, _) = self.without_carry(a, u32::MAX)?;
                Some(self.on_both_parts(op, scalar, &a, [constant; 2]))
            }
            // Likewise, but each bit of the constant must be applied only once.
            Or | Xor => {
                let (a, bits) = self.without_carry(a, u32::MAX)?;
                let low = (1 << bits) - 1;
                Some(self.on_both_parts(op, scalar, &a, [constant & !low, constant & low]))
            }
            Rem if constant > 0 => {
                self.within_one_period(scalar, a, constant).or_else(|| self.divided(op, scalar, a, constant))
            }
            Div if constant > 0 => self.divided(op, scalar, a, constant),
            _ => None,
        }
    }

    /// A remainder is a subtraction if every lane has the same, known quotient.
    fn within_one_period(&mut self, scalar: Scalar, a: &Affine, divisor: i64) -> Option<Affine> {
        let range = self.range(a, scalar).filter(|range| range.min >= 0)?;
        let whole = range.min / divisor * divisor;
        (range.max - whole < divisor).then(|| Affine {
            bases: a.bases.iter().map(|&base| self.build.binary_imm(Add, base, -whole)).collect(),
            offsets: a.offsets.clone(),
        })
    }

    /// A power of two is a shift or a mask. Otherwise the offsets must be too small to reach the divisor's next
    /// multiple: from a base that is a multiple of 16, 16 lanes all have the same quotient by 48.
    fn divided(&mut self, op: BinaryOp, scalar: Scalar, a: &Affine, divisor: i64) -> Option<Affine> {
        let bits = if divisor.count_ones() == 1 { u32::MAX } else { divisor.trailing_zeros() };
        let (a, _) = self.without_carry(a, bits)?;
        let never_negative =
            !scalar.is_signed() || a.bases.iter().all(|&base| self.build.facts(base).min >= 0);
        never_negative.then(|| self.on_both_parts(op, scalar, &a, [divisor; 2]))
    }

    fn on_both_parts(
        &mut self,
        op: BinaryOp,
        scalar: Scalar,
        a: &Affine,
        [for_bases, for_offsets]: [i64; 2],
    ) -> Affine {
        let operand = self.build.int_like(a.bases[0], for_bases);
        let bases =
            a.bases.iter().map(|&base| self.build.pure(Op::Binary(op, scalar), &[base, operand])).collect();
        let offsets = a.offsets.iter().map(|&offset| fold(op, scalar, offset, for_offsets));
        Affine { bases, offsets: offsets.collect() }
    }

    /// Narrowing always distributes over a sum, and widening does unless the sum wraps.
    fn resize(&mut self, to: Scalar, from: Scalar, a: &Affine) -> Option<Affine> {
        let is_safe = to.size() <= from.size() || self.stays_in_range(a, from);
        let a = if is_safe { a.clone() } else { self.without_carry(a, u32::MAX)?.0 };
        let bases = a.bases.iter().map(|&base| self.build.convert(to, from, base)).collect();
        let offsets = a.offsets.iter().map(|&offset| Const::new(to.register(), offset as u64).signed());
        Some(Affine { bases, offsets: offsets.collect() })
    }

    fn stays_in_range(&self, a: &Affine, scalar: Scalar) -> bool {
        let range = Facts::between(if scalar.is_signed() { i32::MIN.into() } else { 0 }, i32::MAX.into());
        let (least, most) = extremes(&a.offsets);
        a.bases.iter().map(|&base| self.build.facts(base)).all(|base| {
            base.is_within(range) && Facts::between(base.min + least, base.max + most).is_within(range)
        })
    }

    /// The same value with offsets that fit in the bases' low zero bits (at most `limit` of them), and the
    /// number of those bits. What does not fit moves into the base, so it must be equal throughout a pack.
    fn without_carry(&mut self, a: &Affine, limit: u32) -> Option<(Affine, u32)> {
        let bits = a.bases.iter().map(|&base| self.build.facts(base).low_zeros).fold(limit.min(30), u32::min);
        let low = (1 << bits) - 1;
        let mut bases = Packs::new();
        for (base, offsets) in a.packs() {
            let high = offsets[0] & !low;
            if offsets.iter().any(|offset| offset & !low != high) {
                return None;
            }
            bases.push(self.build.binary_imm(Add, base, high));
        }
        Some((Affine { bases, offsets: a.offsets.iter().map(|offset| offset & low).collect() }, bits))
    }
}

fn fold(op: BinaryOp, scalar: Scalar, a: i64, b: i64) -> i64 {
    let ty = scalar.register();
    Const::new(ty, eval::binary(op, scalar, ty.truncate(a as u64), ty.truncate(b as u64))).signed()
}
