//! What is known about an integer before it is computed: its range, and how many low bits are zero.
//!
//! These facts remove most checks. If `tid` is below 256, then `tile[tid]` is in bounds; and if a strip's first
//! index is a multiple of 64, adding a lane number to it cannot carry, let alone wrap.
//!
//! Invariant: a vector's facts hold in every lane, idle or not.

use minicuda_compiler::ir::{BinaryOp, Comparison, Const, Op, Scalar, Type, UnaryOp};
use smallvec::SmallVec;

use super::{Builder, LaneOp, Node, Reg, Ty};

/// `min` and `max` read the bits as a signed number; a predicate is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    pub min: i64,
    pub max: i64,
    pub low_zeros: u32,
}

impl Facts {
    pub fn any(ty: Ty) -> Self {
        match ty {
            Ty::Scalar(Type::Pred) | Ty::Vector(Type::Pred) => Self::between(0, 1),
            Ty::I32 | Ty::INTS => Self::between(i32::MIN.into(), i32::MAX.into()),
            _ => Self::between(i64::MIN, i64::MAX),
        }
    }

    pub fn between(min: i64, max: i64) -> Self {
        Self { min, max, low_zeros: 0 }
    }

    pub fn exactly(value: i64) -> Self {
        Self { min: value, max: value, low_zeros: value.trailing_zeros() }
    }

    /// What a register holds after loading or converting to `scalar`.
    pub fn of_format(scalar: Scalar) -> Self {
        match scalar.bits() {
            bits @ (8 | 16) if scalar.is_signed() => Self::between(-1 << (bits - 1), (1 << (bits - 1)) - 1),
            bits @ (8 | 16) => Self::between(0, (1 << bits) - 1),
            _ => Self::any(Ty::Scalar(scalar.register())),
        }
    }

    /// What follows for the result of a pure instruction, whose type is `ty`.
    pub fn of_pure(op: Op, ty: Ty, args: &[Facts]) -> Self {
        let known = match (op, args) {
            _ if ty.element().scalar().is_float() => None,
            (Op::Select(_), &[a, b, cond]) => {
                Some(cond.only_value().map_or(a.union(b), |holds| if holds == 0 { b } else { a }))
            }
            (Op::Unary(UnaryOp::Not, Scalar::Pred), &[a]) => Some(Self::between(1 - a.max, 1 - a.min)),
            (Op::Binary(BinaryOp::And, Scalar::Pred), &[a, b]) => {
                Some(Self::between(a.min & b.min, a.max & b.max))
            }
            (Op::Binary(BinaryOp::Or, Scalar::Pred), &[a, b]) => {
                Some(Self::between(a.min | b.min, a.max | b.max))
            }
            (Op::Binary(op, scalar), &[a, b]) => binary(op, scalar, ty, a, b),
            (Op::Compare(how, scalar), &[a, b]) if scalar.is_integer() => {
                compare(how, scalar, a, b).map(|holds| Self::exactly(holds.into()))
            }
            (Op::Convert { to, from }, &[a]) if from.is_integer() && to.size().min(from.size()) >= 4 => {
                let is_negative_unsigned = from == Scalar::U32 && a.min < 0;
                let bounds = if is_negative_unsigned { [0, u32::MAX.into()] } else { a.bounds() };
                Some(Self::spanning(ty, &bounds, a.low_zeros))
            }
            _ => None,
        };
        known.unwrap_or(Self::any(ty))
    }

    pub fn union(self, other: Self) -> Self {
        let low_zeros = self.low_zeros.min(other.low_zeros);
        Self { min: self.min.min(other.min), max: self.max.max(other.max), low_zeros }
    }

    pub fn is_within(self, other: Self) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub fn only_value(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    /// The range that spans `bounds`, unless one of them wraps in `ty`.
    fn spanning(ty: Ty, bounds: &[i128], low_zeros: u32) -> Self {
        let any = Self::any(ty);
        let fit =
            |bound: Option<&i128>| i64::try_from(*bound?).ok().filter(|b| (any.min..=any.max).contains(b));
        let (min, max) = fit(bounds.iter().min()).zip(fit(bounds.iter().max())).unwrap_or((any.min, any.max));
        Self { min, max, low_zeros: low_zeros.min(64) }
    }

    fn bounds(self) -> [i128; 2] {
        [self.min.into(), self.max.into()]
    }
}

impl Builder {
    pub fn facts(&self, reg: Reg) -> Facts {
        self.facts[reg]
    }

    /// Records what the caller knows about a register, beyond what is known already.
    pub fn assume(&mut self, reg: Reg, facts: Facts) {
        let known = self.facts[reg];
        let low_zeros = known.low_zeros.max(facts.low_zeros);
        self.facts[reg] = Facts { min: known.min.max(facts.min), max: known.max.min(facts.max), low_zeros };
    }

    pub(super) fn facts_of(&self, node: &Node) -> Facts {
        let any = Facts::any(node.ty);
        if node.ty == Ty::Nothing || node.ty.element().scalar().is_float() {
            return any;
        }
        let arg = |index: usize| self.facts[node.args[index]];
        let exactly = |bits: u64| Facts::exactly(Const::new(node.ty.element(), bits).signed());
        let lanes = self.program.target.lanes;
        match node.op {
            LaneOp::Const(bits) => exactly(bits),
            LaneOp::Table(index) => self.program.tables[index]
                .iter()
                .map(|&bits| exactly(bits))
                .reduce(Facts::union)
                .unwrap_or(any),
            LaneOp::Splat | LaneOp::FirstLane | LaneOp::Permute | LaneOp::Any => arg(0),
            LaneOp::MaskBits => Facts::between(0, (1 << lanes) - 1),
            LaneOp::LowestBit => Facts::between(0, 31),
            LaneOp::Load(memory) => Facts::of_format(memory.scalar),
            LaneOp::Pure(op) => {
                let args: SmallVec<[Facts; 3]> = node.args.iter().map(|&arg| self.facts[arg]).collect();
                Facts::of_pure(op, node.ty, &args)
            }
            _ => any,
        }
    }
}

fn binary(op: BinaryOp, scalar: Scalar, ty: Ty, a: Facts, b: Facts) -> Option<Facts> {
    let [a_min, a_max] = a.bounds();
    let [b_min, b_max] = b.bounds();
    let common_zeros = a.low_zeros.min(b.low_zeros);
    let unsigned = a.min >= 0 && b.min >= 0;
    let count =
        b.only_value().and_then(|count| u32::try_from(count).ok()).filter(|&count| count < scalar.bits());
    let span = |bounds: &[i128], low_zeros: u32| Some(Facts::spanning(ty, bounds, low_zeros));
    match op {
        BinaryOp::Add => span(&[a_min + b_min, a_max + b_max], common_zeros),
        BinaryOp::Sub => span(&[a_min - b_max, a_max - b_min], common_zeros),
        BinaryOp::Mul => {
            span(&[a_min * b_min, a_min * b_max, a_max * b_min, a_max * b_max], a.low_zeros + b.low_zeros)
        }
        BinaryOp::MulHi if scalar == Scalar::U32 && a.min >= 0 => {
            let factor = i128::from(b.only_value()? as u32);
            span(&[(a_min * factor) >> 32, (a_max * factor) >> 32], 0)
        }
        BinaryOp::Shl => span(&[a_min << count?, a_max << count?], a.low_zeros + count?),
        BinaryOp::Shr if scalar.is_signed() || a.min >= 0 => {
            span(&[a_min >> count?, a_max >> count?], a.low_zeros.saturating_sub(count?))
        }
        BinaryOp::Shr => span(&[0, (1 << (scalar.bits() - count?)) - 1], a.low_zeros.saturating_sub(count?)),
        BinaryOp::And => {
            let limit = [a, b].into_iter().filter(|facts| facts.min >= 0).map(|facts| facts.max).min();
            let low_zeros = a.low_zeros.max(b.low_zeros);
            let aligned = |limit: i64| i128::from(limit) >> low_zeros << low_zeros;
            limit.map_or(span(&[], low_zeros), |limit| span(&[0, aligned(limit)], low_zeros))
        }
        BinaryOp::Or | BinaryOp::Xor if unsigned => {
            span(&[0, (1 << (128 - (a_max | b_max).leading_zeros())) - 1], common_zeros)
        }
        BinaryOp::Div if unsigned && b.min > 0 => span(&[a_min / b_max, a_max / b_min], 0),
        BinaryOp::Rem if unsigned && b.min > 0 => {
            let step = 1 << common_zeros;
            span(&[0, a_max.min(b_max - step)], common_zeros)
        }
        BinaryOp::Min if scalar.is_signed() || unsigned => {
            span(&[a_min.min(b_min), a_max.min(b_max)], common_zeros)
        }
        BinaryOp::Max if scalar.is_signed() || unsigned => {
            span(&[a_min.max(b_min), a_max.max(b_max)], common_zeros)
        }
        _ => None,
    }
}

/// The answer to a comparison, if the ranges settle it.
pub fn compare(how: Comparison, scalar: Scalar, a: Facts, b: Facts) -> Option<bool> {
    let ordered = scalar.is_signed() || (a.min >= 0 && b.min >= 0);
    match how {
        Comparison::Eq if a.max < b.min || b.max < a.min => Some(false),
        Comparison::Lt if ordered && a.max < b.min => Some(true),
        Comparison::Lt if ordered && a.min >= b.max => Some(false),
        Comparison::Eq | Comparison::Lt => None,
        Comparison::Gt => compare(Comparison::Lt, scalar, b, a),
        Comparison::Ne | Comparison::Le | Comparison::Ge => {
            compare(how.negated(), scalar, a, b).map(|holds| !holds)
        }
    }
}
