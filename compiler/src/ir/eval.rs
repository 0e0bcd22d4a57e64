//! What the instructions compute for one thread, with the GPU's answers where C++ has none.
//!
//! The constant folder, the interpreter and the JIT's slow paths all call these functions, so they cannot
//! disagree. Values are `u64`s in the form of [`Type::truncate`](super::Type::truncate). Everything is inlined
//! so that a caller that names the operation as a constant gets just that operation's code.

use super::{AtomicOp, BinaryOp, Comparison, Op, Scalar, ShuffleMode, UnaryOp};

/// The result of a pure instruction; `None` if it depends on more than its operands.
#[inline(always)]
pub fn pure(op: Op, args: &[u64]) -> Option<u64> {
    Some(match op {
        Op::Unary(op, s) => unary(op, s, args[0]),
        Op::Binary(op, s) => binary(op, s, args[0], args[1]),
        Op::Fma(s) => fma(s, args[0], args[1], args[2]),
        Op::Compare(how, s) => u64::from(compare(how, s, args[0], args[1])),
        Op::Select(_) => args[usize::from(args[2] == 0)],
        Op::Convert { to, from } => convert(to, from, args[0]),
        Op::Bitcast { .. } => args[0],
        Op::PtrAdd => args[0].wrapping_add(args[1]),
        _ => return None,
    })
}

/// Evaluates `$body` with the named bit patterns read as floats of format `$s`, and gives the result's bits.
macro_rules! as_floats {
    ($s:expr, |$($x:ident),*| $body:expr) => {
        if $s == Scalar::F32 {
            $(let $x = f32::from_bits($x as u32);)*
            u64::from($body.to_bits())
        } else {
            $(let $x = f64::from_bits($x);)*
            $body.to_bits()
        }
    };
}

#[inline(always)]
pub fn unary(op: UnaryOp, s: Scalar, a: u64) -> u64 {
    let unused = 64 - s.bits();
    s.register().truncate(match op {
        UnaryOp::Neg if s.is_float() => as_floats!(s, |a| -a),
        UnaryOp::Abs if s.is_float() => as_floats!(s, |a| a.abs()),
        UnaryOp::Neg => a.wrapping_neg(),
        UnaryOp::Abs => (s.extend(a) as i64).unsigned_abs(),
        UnaryOp::Not => !a,
        UnaryOp::Popc => u64::from(a.count_ones()),
        UnaryOp::Clz => u64::from(a.leading_zeros() - unused),
        UnaryOp::Brev => a.reverse_bits() >> unused,
        UnaryOp::Sqrt => as_floats!(s, |a| a.sqrt()),
        UnaryOp::RsqrtApprox => as_floats!(s, |a| a.sqrt().recip()),
        UnaryOp::Floor => as_floats!(s, |a| a.floor()),
        UnaryOp::Ceil => as_floats!(s, |a| a.ceil()),
        UnaryOp::Trunc => as_floats!(s, |a| a.trunc()),
        UnaryOp::Rint => as_floats!(s, |a| a.round_ties_even()),
    })
}

#[inline(always)]
pub fn binary(op: BinaryOp, s: Scalar, a: u64, b: u64) -> u64 {
    if s.is_float() { float_binary(op, s, a, b) } else { s.register().truncate(integer_binary(op, s, a, b)) }
}

#[inline(always)]
fn float_binary(op: BinaryOp, s: Scalar, a: u64, b: u64) -> u64 {
    match op {
        BinaryOp::Add => as_floats!(s, |a, b| a + b),
        BinaryOp::Sub => as_floats!(s, |a, b| a - b),
        BinaryOp::Mul => as_floats!(s, |a, b| a * b),
        // A NaN loses to a number, and -0 is below +0: equal operands can differ only in the sign bit.
        BinaryOp::Min if compare(Comparison::Eq, s, a, b) => a | b,
        BinaryOp::Max if compare(Comparison::Eq, s, a, b) => a & b,
        BinaryOp::Min => as_floats!(s, |a, b| if a < b || b.is_nan() { a } else { b }),
        BinaryOp::Max => as_floats!(s, |a, b| if a > b || b.is_nan() { a } else { b }),
        _ => as_floats!(s, |a, b| a / b),
    }
}

#[inline(always)]
fn integer_binary(op: BinaryOp, s: Scalar, a: u64, b: u64) -> u64 {
    let (x, y) = (s.extend(a) as i64, s.extend(b) as i64);
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::MulHi if s.is_signed() => ((i128::from(x) * i128::from(y)) >> s.bits()) as u64,
        BinaryOp::MulHi => ((u128::from(a) * u128::from(b)) >> s.bits()) as u64,
        // The hardware's division sequence has no trap, and leaves all ones.
        BinaryOp::Div | BinaryOp::Rem if b == 0 => u64::MAX,
        BinaryOp::Div if s.is_signed() => x.wrapping_div(y) as u64,
        BinaryOp::Div => a / b,
        BinaryOp::Rem if s.is_signed() => x.wrapping_rem(y) as u64,
        BinaryOp::Rem => a % b,
        BinaryOp::Min if s.is_signed() => x.min(y) as u64,
        BinaryOp::Min => a.min(b),
        BinaryOp::Max if s.is_signed() => x.max(y) as u64,
        BinaryOp::Max => a.max(b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        // The count is clamped to the width, where a CPU would take it modulo the width.
        BinaryOp::Shr if s.is_signed() => (x >> b.min(63)) as u64,
        BinaryOp::Shl | BinaryOp::Shr if b >= u64::from(s.bits()) => 0,
        BinaryOp::Shl => a << b,
        BinaryOp::Shr => a >> b,
    }
}

#[inline(always)]
pub fn fma(s: Scalar, a: u64, b: u64, c: u64) -> u64 {
    as_floats!(s, |a, b, c| a.mul_add(b, c))
}

#[inline(always)]
pub fn compare(how: Comparison, s: Scalar, a: u64, b: u64) -> bool {
    #[inline(always)]
    fn test<T: PartialOrd>(how: Comparison, a: T, b: T) -> bool {
        match how {
            Comparison::Eq => a == b,
            Comparison::Ne => a != b,
            Comparison::Lt => a < b,
            Comparison::Le => a <= b,
            Comparison::Gt => a > b,
            Comparison::Ge => a >= b,
        }
    }
    match s {
        Scalar::F32 => test(how, f32::from_bits(a as u32), f32::from_bits(b as u32)),
        Scalar::F64 => test(how, f64::from_bits(a), f64::from_bits(b)),
        _ if s.is_signed() => test(how, s.extend(a) as i64, s.extend(b) as i64),
        _ => test(how, a, b),
    }
}

#[inline(always)]
pub fn convert(to: Scalar, from: Scalar, a: u64) -> u64 {
    let float = if from == Scalar::F32 { f64::from(f32::from_bits(a as u32)) } else { f64::from_bits(a) };
    let integer = from.extend(a);
    match to {
        Scalar::F32 if from.is_float() => u64::from((float as f32).to_bits()),
        Scalar::F32 if from.is_signed() => u64::from((integer as i64 as f32).to_bits()),
        Scalar::F32 => u64::from((integer as f32).to_bits()),
        Scalar::F64 if from.is_float() => float.to_bits(),
        Scalar::F64 if from.is_signed() => (integer as i64 as f64).to_bits(),
        Scalar::F64 => (integer as f64).to_bits(),
        _ if from.is_float() => to.loaded(float_to_integer(to, from, float)),
        _ => to.loaded(integer),
    }
}

/// Truncates and saturates. A narrow target saturates at 32 bits, and the caller drops the rest.
#[inline(always)]
fn float_to_integer(to: Scalar, from: Scalar, value: f64) -> u64 {
    match (to.size() == 8, to.is_signed()) {
        (true, _) if value.is_nan() => 1 << 63,
        (false, _) if value.is_nan() && from == Scalar::F64 => 1 << 31,
        (true, true) => value as i64 as u64,
        (true, false) => value as u64,
        (false, true) => value as i32 as u64,
        (false, false) => u64::from(value as u32),
    }
}

/// What an atomic leaves in memory that held `old`. Only `cas` reads `b`.
#[inline(always)]
pub fn atomic(op: AtomicOp, s: Scalar, old: u64, a: u64, b: u64) -> u64 {
    match op {
        AtomicOp::Add => binary(BinaryOp::Add, s, old, a),
        AtomicOp::Min => binary(BinaryOp::Min, s, old, a),
        AtomicOp::Max => binary(BinaryOp::Max, s, old, a),
        AtomicOp::And => old & a,
        AtomicOp::Or => old | a,
        AtomicOp::Xor => old ^ a,
        AtomicOp::Inc if old >= a => 0,
        AtomicOp::Inc => old + 1,
        AtomicOp::Dec if old == 0 || old > a => a,
        AtomicOp::Dec => old - 1,
        AtomicOp::Exch => a,
        AtomicOp::Cas if old == s.loaded(a) => b,
        AtomicOp::Cas => old,
    }
}

/// The lane that `lane` reads in a shuffle. `width` splits the warp into groups, and a lane with no source in
/// its group reads itself.
#[inline(always)]
pub fn shuffle_source(mode: ShuffleMode, lane: u32, operand: u32, width: u32, warp_size: u32) -> u32 {
    let operand = operand & (warp_size - 1);
    let within = width.wrapping_sub(1) & (warp_size - 1);
    let (first, last) = (lane & !within, lane | within);
    match mode {
        ShuffleMode::Idx => first | (operand & within),
        ShuffleMode::Up if lane >= first + operand => lane - operand,
        ShuffleMode::Down if lane + operand <= last => lane + operand,
        ShuffleMode::Bfly if lane ^ operand <= last => lane ^ operand,
        _ => lane,
    }
}
