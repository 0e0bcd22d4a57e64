//! How arithmetic spreads undefined bits.
//!
//! Bitwise operations are followed bit by bit, since `x & 0xff` is defined if the low byte of `x` is. Anything else
//! spoils its whole result.

use minicuda_compiler::ir::{BinaryOp, Comparison, Op, Scalar, UnaryOp};

use super::{Handling, Taint};

/// The taint of a pure instruction's result in one lane. Bits beyond the result's width may be set.
pub fn result(op: Op, values: [u64; 3], taints: [Taint; 3], is_library: bool) -> Taint {
    let ([x, y, _], [a, b, c]) = (values, taints);
    let first = taints.into_iter().find(|taint| !taint.is_defined()).unwrap_or_default();
    let so_far = taints.iter().filter(|taint| !taint.is_defined()).map(|taint| taint.handling).max();
    let with = |bits, handling: Handling| Taint {
        bits,
        handling: so_far.unwrap_or_default().max(handling),
        ..first
    };
    let spoilt = with(u64::MAX, Handling::Computed);
    match op {
        Op::Bitcast { .. } => a,
        Op::Select(_) if c.is_defined() => taints[usize::from(values[2] == 0)],
        // Where both choices agree, the condition does not matter.
        Op::Select(_) => Taint { bits: (x ^ y) | a.bits | b.bits, origin: c.origin, ..spoilt },
        Op::Convert { to, from: Scalar::Pred } if to.is_integer() => with(1, Handling::Computed),
        Op::Convert { to, from } if to.is_integer() && from.is_integer() => {
            Taint { bits: to.extend(from.extend(a.bits)), ..a }
        }
        Op::Unary(UnaryOp::Not, _) => with(a.bits, Handling::Computed),
        Op::Binary(BinaryOp::Xor, _) => with(a.bits | b.bits, Handling::Computed),
        Op::Binary(BinaryOp::And, _) => with(a.bits & (b.bits | y) | b.bits & x, Handling::Masked),
        // Joining fields that were cut out is still copying, but `flags |= bit` builds on what was there.
        Op::Binary(BinaryOp::Or, _) => {
            let joins_fields = is_library || so_far == Some(Handling::Masked);
            let handling = if joins_fields { Handling::Masked } else { Handling::Computed };
            with(a.bits & (b.bits | !y) | b.bits & !x, handling)
        }
        Op::Binary(BinaryOp::Shl, _) if b.is_defined() => {
            with(a.bits.unbounded_shl(y as u32), Handling::Masked)
        }
        Op::Binary(BinaryOp::Shr, scalar) if b.is_defined() => {
            with(shift_right(scalar, a.bits, y), Handling::Masked)
        }
        Op::Binary(BinaryOp::Mul, scalar)
            if scalar.is_integer() && ((x | a.bits) == 0 || (y | b.bits) == 0) =>
        {
            Taint::default()
        }
        // One defined bit that differs settles it.
        Op::Compare(Comparison::Eq | Comparison::Ne, scalar)
            if !scalar.is_float() && (x ^ y) & !(a.bits | b.bits) != 0 =>
        {
            Taint::default()
        }
        _ => spoilt,
    }
}

fn shift_right(scalar: Scalar, bits: u64, count: u64) -> u64 {
    let (bits, count) = (scalar.extend(bits), count as u32);
    if scalar.is_signed() { (bits as i64).unbounded_shr(count) as u64 } else { bits.unbounded_shr(count) }
}
