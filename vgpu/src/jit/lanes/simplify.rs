//! Constant folding and algebra, applied to each pure instruction as it is built.
//!
//! Beyond the usual identities, constants in scalar sums move outwards: `(i + 16) * 4` becomes `i * 4 + 64`.
//! Addresses that differ by a constant then share one register, and one bounds check.

use minicuda_compiler::ir::{BinaryOp, Const, Op, Scalar, UnaryOp, eval};
use smallvec::SmallVec;

use super::{Builder, Facts, LaneOp, Reg, Ty};

impl Builder {
    pub fn splat(&mut self, scalar: Reg) -> Reg {
        let ty = Ty::Vector(self.ty(scalar).element());
        self.compute(LaneOp::Splat, ty, &[scalar])
    }

    pub fn first_lane(&mut self, vector: Reg) -> Reg {
        let ty = Ty::Scalar(self.ty(vector).element());
        match self.program.element(vector, 0) {
            Some(bits) => self.int(ty, bits as i64),
            None if ty == Ty::BOOL => unreachable!("a mask is read with `any`"),
            None => self.unsplat(vector).unwrap_or_else(|| self.compute(LaneOp::FirstLane, ty, &[vector])),
        }
    }

    pub fn any(&mut self, mask: Reg) -> Reg {
        match self.program.nodes[mask].op {
            // A constant mask whose lanes differ has some on.
            LaneOp::Table(_) => self.int(Ty::BOOL, 1),
            _ => self.unsplat(mask).unwrap_or_else(|| self.compute(LaneOp::Any, Ty::BOOL, &[mask])),
        }
    }

    pub fn mask_bits(&mut self, mask: Reg) -> Reg {
        let bit = |lane: usize| self.program.element(mask, lane).map(|on| (on as i64) << lane);
        match (0..self.program.target.lanes).map(bit).sum() {
            Some(bits) => self.int(Ty::I32, bits),
            None => self.compute(LaneOp::MaskBits, Ty::I32, &[mask]),
        }
    }

    pub fn lowest_bit(&mut self, bits: Reg) -> Reg {
        self.compute(LaneOp::LowestBit, Ty::I32, &[bits])
    }

    pub fn permute(&mut self, values: Reg, indices: Reg) -> Reg {
        let lanes = self.program.target.lanes;
        let stays =
            |lane: usize| self.program.element(indices, lane).is_some_and(|i| i as usize % lanes == lane);
        if (0..lanes).all(stays) || self.constant(values).is_some() || self.unsplat(values).is_some() {
            return values;
        }
        self.compute(LaneOp::Permute, self.ty(values), &[values, indices])
    }

    /// The scalar that a vector repeats, if it is known to.
    pub fn unsplat(&self, vector: Reg) -> Option<Reg> {
        let node = &self.program.nodes[vector];
        (node.op == LaneOp::Splat).then(|| node.args[0])
    }

    /// Splits an integer into `rest + constant`.
    pub fn split_constant(&mut self, reg: Reg) -> (Reg, i64) {
        match (self.signed(reg), self.added_constant(reg)) {
            (Some(value), _) => (self.int_like(reg, 0), value),
            (_, parts) => parts.unwrap_or((reg, 0)),
        }
    }

    /// An integer constant, read as signed.
    pub fn signed(&self, reg: Reg) -> Option<i64> {
        self.constant(reg).map(|bits| Const::new(self.ty(reg).element(), bits).signed())
    }

    /// A register that already holds the result, or a cheaper way to compute it.
    pub(super) fn simplify(&mut self, op: Op, args: &[Reg]) -> Option<Reg> {
        if let Some(folded) = self.fold(op, args) {
            return Some(folded);
        }
        match (op, args) {
            (Op::Binary(op, scalar), &[a, b]) if !scalar.is_float() => self.simplify_binary(op, scalar, a, b),
            (Op::Unary(UnaryOp::Not, _), &[a]) => self.operands_if(a, op).map(|inner| inner[0]),
            (Op::Select(_), &[a, b, cond]) => self.simplify_select(a, b, cond),
            (Op::Compare(how, scalar), &[a, b])
                if self.constant(a).is_some() && self.constant(b).is_none() =>
            {
                Some(self.pure(Op::Compare(how.swapped(), scalar), &[b, a]))
            }
            (Op::Bitcast { to, from }, &[a]) if to == from => Some(a),
            (Op::Bitcast { to, from }, &[a]) => {
                self.operands_if(a, Op::Bitcast { to: from, from: to }).map(|inner| inner[0])
            }
            (Op::Convert { to, from }, &[a]) if to.is_integer() && from.is_integer() => {
                self.simplify_resize(to, from, a)
            }
            _ => None,
        }
    }

    fn fold(&mut self, op: Op, args: &[Reg]) -> Option<Reg> {
        let in_lane = |lane: usize| {
            let operands: Option<SmallVec<[u64; 3]>> =
                args.iter().map(|&arg| self.program.element(arg, lane)).collect();
            eval::pure(op, &operands?)
        };
        let first = in_lane(0)?;
        let ty = self.ty(args[0]).with(op.signature()?.results[0]);
        if args.iter().all(|&arg| self.constant(arg).is_some()) {
            return Some(self.int(ty, first as i64));
        }
        let elements: Vec<u64> = (0..self.program.target.lanes).map(in_lane).collect::<Option<_>>()?;
        Some(self.table(ty.element(), |lane| elements[lane]))
    }

    fn simplify_binary(&mut self, op: BinaryOp, scalar: Scalar, a: Reg, b: Reg) -> Option<Reg> {
        use BinaryOp::*;
        let sign_matters = matches!(op, MulHi | Div | Rem | Min | Max | Shr);
        let never_negative = self.facts(a).min >= 0 && self.facts(b).min >= 0;
        if scalar.is_signed() && (!sign_matters || (never_negative && matches!(op, Div | Rem | Shr))) {
            return Some(self.binary(op, a, b));
        }
        let is_constant = |reg: Reg| self.program.element(reg, 0).is_some();
        if op.is_commutative() && is_constant(a) && !is_constant(b) {
            return Some(self.pure(Op::Binary(op, scalar), &[b, a]));
        }
        match self.constant(b) {
            Some(bits) => self.simplify_with_constant(op, scalar, a, bits),
            None if a == b && matches!(op, And | Or | Min | Max) => Some(a),
            None if a == b && matches!(op, Sub | Xor) => Some(self.int_like(a, 0)),
            None if matches!(op, Add | Sub) => self.move_constants_out(op, a, b),
            None => None,
        }
    }

    fn simplify_with_constant(&mut self, op: BinaryOp, scalar: Scalar, a: Reg, bits: u64) -> Option<Reg> {
        use BinaryOp::*;
        let value = Const::new(scalar.register(), bits).signed();
        let all_ones = bits == scalar.register().truncate(u64::MAX);
        let covers_a =
            value >= 0 && (bits + 1).is_power_of_two() && self.facts(a).is_within(Facts::between(0, value));
        let log2 = bits.is_power_of_two().then(|| i64::from(bits.ilog2()));
        Some(match (op, self.added_constant(a)) {
            (Add | Sub | Or | Xor | Shl | Shr, _) if bits == 0 => a,
            (Mul | And, _) if bits == 0 => self.int_like(a, 0),
            (And, _) if all_ones || covers_a => a,
            (And, Some((rest, constant))) if value > 0 && constant.trailing_zeros() > value.ilog2() => {
                self.binary_imm(And, rest, value)
            }
            (Or, _) if all_ones => self.int_like(a, -1),
            (Sub, _) => self.binary_imm(Add, a, value.wrapping_neg()),
            (Add, Some((rest, constant))) => self.binary_imm(Add, rest, constant.wrapping_add(value)),
            (Mul | Shl, Some((rest, constant))) => {
                let scaled = self.binary_imm(op, rest, value);
                self.binary_imm(Add, scaled, eval::binary(op, scalar, constant as u64, bits) as i64)
            }
            (Mul, _) => self.binary_imm(Shl, a, log2?),
            (Div, _) if !scalar.is_signed() => self.binary_imm(Shr, a, log2?),
            (Rem, _) if !scalar.is_signed() => {
                self.binary_imm(And, a, log2.and(Some(value.wrapping_sub(1)))?)
            }
            _ => return None,
        })
    }

    /// `(x + 1) + (y + 2)` is `(x + y) + 3`.
    fn move_constants_out(&mut self, op: BinaryOp, a: Reg, b: Reg) -> Option<Reg> {
        self.added_constant(a).or(self.added_constant(b))?;
        let [(a, a_constant), (b, b_constant)] =
            [a, b].map(|reg| self.added_constant(reg).unwrap_or((reg, 0)));
        let rest = self.binary(op, a, b);
        let constant = eval::binary(op, Scalar::U64, a_constant as u64, b_constant as u64);
        Some(self.binary_imm(BinaryOp::Add, rest, constant as i64))
    }

    fn simplify_select(&mut self, a: Reg, b: Reg, cond: Reg) -> Option<Reg> {
        if let Some(inner) = self.operands_if(cond, Op::Unary(UnaryOp::Not, Scalar::Pred)) {
            return Some(self.select(inner[0], b, a));
        }
        match self.constant(cond) {
            Some(0) => Some(b),
            Some(_) => Some(a),
            None => (a == b).then_some(a),
        }
    }

    fn simplify_resize(&mut self, to: Scalar, from: Scalar, a: Reg) -> Option<Reg> {
        match (from.size(), to.size()) {
            (8, 4) => {
                let node = &self.program.nodes[a];
                let widened = matches!(node.op, LaneOp::Pure(Op::Convert { from, .. }) if from.is_integer());
                widened.then(|| node.args[0])
            }
            (4, 8) if from == Scalar::U32 && self.facts(a).min >= 0 => {
                Some(self.convert(Scalar::S64, Scalar::S32, a))
            }
            (4, 8) if from == Scalar::S32 => {
                // Only if the sum cannot wrap is the widened sum the sum of the widened parts.
                let (rest, constant) = self.added_constant(a)?;
                let Facts { min, max, .. } = self.facts(rest);
                Facts::between(min + constant, max + constant).is_within(Facts::any(Ty::I32)).then(|| {
                    let wide = self.convert(to, from, rest);
                    self.binary_imm(BinaryOp::Add, wide, constant)
                })
            }
            _ => None,
        }
    }

    /// The parts of a scalar that was built as `rest + constant`.
    fn added_constant(&self, reg: Reg) -> Option<(Reg, i64)> {
        let Ty::Scalar(element) = self.ty(reg) else { return None };
        let args = self.operands_if(reg, Op::Binary(BinaryOp::Add, element.scalar()))?;
        Some((args[0], self.signed(args[1])?))
    }

    fn operands_if(&self, reg: Reg, op: Op) -> Option<SmallVec<[Reg; 4]>> {
        let node = &self.program.nodes[reg];
        (node.op == LaneOp::Pure(op)).then(|| node.args.clone())
    }
}
