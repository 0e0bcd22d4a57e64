//! How large can an integer be?
//!
//! Each value gets an upper bound, read as unsigned. One that is below the sign bit also says that the value is not
//! negative, which makes signed division as cheap as unsigned, and that adding to it does not wrap.
//!
//! `threadIdx.y * 16 + threadIdx.x` is small. `blockIdx.x * 256 + threadIdx.x` is not: a grid can be so wide that it
//! wraps.

use super::{Folder, bits};
use crate::ir::{Axis, BinaryOp, Op, Operand, Scalar, Special, UnaryOp};

// No device allows more than CUDA does.
const MAX_BLOCK_DIM: u64 = 1024;
const MAX_GRID_DIM_X: u64 = i32::MAX as u64;
const MAX_GRID_DIM_YZ: u64 = 65535;
const MAX_WARP_SIZE: u64 = 64;

/// The largest number in an integer format.
pub fn largest(s: Scalar) -> u64 {
    u64::MAX >> (64 - s.bits() + u32::from(s.is_signed()))
}

impl Folder<'_> {
    pub(super) fn max(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Value(value) => self.facts[value].max,
            _ => bits(operand).unwrap_or(u64::MAX),
        }
    }

    /// Read in format `s`, is it the same number as its bits read as unsigned?
    pub(super) fn fits(&self, operand: Operand, s: Scalar) -> bool {
        self.max(operand) <= largest(s)
    }

    /// A bound on the result of `op`, if nothing wraps. The caller drops one that is too large for the register.
    pub(super) fn bound(&self, op: Op, [a, b, _]: [Operand; 3]) -> Option<u64> {
        match op {
            Op::Special(special) => Some(special_bound(special)),
            Op::Binary(op, s) if s.is_integer() => self.binary_bound(op, s, a, b),
            Op::Unary(UnaryOp::Popc | UnaryOp::Clz, s) => Some(s.bits().into()),
            Op::Select(_) => Some(self.max(a).max(self.max(b))),
            Op::Convert { to, from } if to.is_integer() => {
                let source = (from.is_integer() && (self.fits(a, from) || !from.is_signed()))
                    .then(|| self.max(a).min(largest(from)));
                source.filter(|&max| max <= largest(to)).or((!to.is_signed()).then(|| largest(to)))
            }
            Op::Load(access) if matches!(access.scalar, Scalar::U8 | Scalar::U16) => {
                Some(largest(access.scalar))
            }
            _ => None,
        }
    }

    fn binary_bound(&self, op: BinaryOp, s: Scalar, a: Operand, b: Operand) -> Option<u64> {
        let (x, y) = (self.max(a), self.max(b));
        let are_natural = self.fits(a, s) && self.fits(b, s);
        match op {
            BinaryOp::Add => x.checked_add(y),
            BinaryOp::Mul => x.checked_mul(y),
            BinaryOp::Shl if y < 64 => x.checked_mul(1 << y),
            BinaryOp::Shr if self.fits(a, s) => Some(x >> bits(b).unwrap_or(0).min(63)),
            BinaryOp::MulHi if are_natural => Some(((u128::from(x) * u128::from(y)) >> s.bits()) as u64),
            BinaryOp::And => Some(x.min(y)),
            BinaryOp::Or | BinaryOp::Xor => u64::MAX.checked_shr((x | y).leading_zeros()),
            BinaryOp::Min if are_natural => Some(x.min(y)),
            BinaryOp::Min | BinaryOp::Max => Some(x.max(y)),
            _ => None,
        }
    }
}

fn special_bound(special: Special) -> u64 {
    let grid = |axis| if axis == Axis::X { MAX_GRID_DIM_X } else { MAX_GRID_DIM_YZ };
    match special {
        Special::ThreadIdx(_) => MAX_BLOCK_DIM - 1,
        Special::BlockDim(_) => MAX_BLOCK_DIM,
        Special::BlockIdx(axis) => grid(axis) - 1,
        Special::GridDim(axis) => grid(axis),
        Special::LaneId => MAX_WARP_SIZE - 1,
        Special::WarpSize => MAX_WARP_SIZE,
    }
}
