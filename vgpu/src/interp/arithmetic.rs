//! The pure instructions, a warp at a time.
//!
//! What they compute is in [`eval`], for one lane and any operation. Here each operation gets a loop of its
//! own in which the operation is a constant, so the compiler reduces `eval` to that case and vectorises it.

use minicuda_compiler::ir::{BinaryOp, Comparison, Op, Scalar, UnaryOp, eval};

use super::code::Instruction;
use super::lanes::LaneMask;
use super::registers::{Registers, Word, is_wide};
use super::rows::{make_row, vectorized};

pub type Loop = fn(&mut Registers, &Instruction, LaneMask);

/// The loop that sets the result to `$body`, given its type and the names and types of the operands.
macro_rules! lanewise {
    (|$($name:ident: $word:ty),*| -> $result:ty { $body:expr }) => {
        |registers, instruction, lanes| vectorized(#[inline(always)] move || {
            let [$($name,)* ..] = instruction.args;
            for row in registers.rows() {
                $(let $name = registers.row::<$word>($name, row);)*
                let values = make_row(#[inline(always)] |lane| {
                    $(let $name: u64 = $name[lane].into();)*
                    <$result>::truncate($body)
                });
                registers.write_row(instruction.results[0], row, lanes, values);
            }
        })
    };
}

/// Turns `$value` into the constant `$name`, by repeating `$body` for each of the listed variants.
macro_rules! each_op {
    ($value:ident as $name:ident: $enum:ident in [$($variant:ident)*] => $body:expr) => {
        match $value {
            $($enum::$variant => {
                const $name: $enum = $enum::$variant;
                $body
            })*
            #[allow(unreachable_patterns)]
            _ => unreachable!("the verifier admits only instructions that exist"),
        }
    };
}

/// Likewise for a format, also naming the `$word` that holds it.
macro_rules! each_format {
    ($value:ident as $name:ident, $word:ident in [$($narrow:ident)*] [$($wide:ident)*] => $body:expr) => {
        match $value {
            $(Scalar::$narrow => {
                const $name: Scalar = Scalar::$narrow;
                type $word = u32;
                $body
            })*
            $(Scalar::$wide => {
                const $name: Scalar = Scalar::$wide;
                type $word = u64;
                $body
            })*
            _ => unreachable!("the verifier admits only instructions that exist"),
        }
    };
}

/// The loop for an instruction whose result depends on its operands alone.
pub fn loop_for(op: Op) -> Option<Loop> {
    Some(match op {
        Op::Unary(op, s) => unary(op, s),
        Op::Binary(op, s) => binary(op, s),
        Op::Fma(s) => each_format!(s as S, W in [F32] [F64] =>
            lanewise!(|a: W, b: W, c: W| -> W { eval::fma(S, a, b, c) })),
        Op::Compare(how, s) => compare(how, s),
        Op::Select(ty) if is_wide(ty) => lanewise!(|a: u64, b: u64, p: u32| -> u64 { select(a, b, p) }),
        Op::Select(_) => lanewise!(|a: u32, b: u32, p: u32| -> u32 { select(a, b, p) }),
        Op::Convert { to, from } => convert(to, from),
        Op::Bitcast { to, .. } if is_wide(to) => lanewise!(|a: u64| -> u64 { a }),
        Op::Bitcast { .. } => lanewise!(|a: u32| -> u32 { a }),
        Op::PtrAdd => binary(BinaryOp::Add, Scalar::U64),
        _ => return None,
    })
}

fn unary(op: UnaryOp, s: Scalar) -> Loop {
    macro_rules! loops {
        ($ops:tt, $narrow:tt $wide:tt) => {
            each_op!(op as OP: UnaryOp in $ops => each_format!(s as S, W in $narrow $wide =>
                lanewise!(|a: W| -> W { eval::unary(OP, S, a) })))
        };
    }
    match s {
        Scalar::Pred => loops!([Not], [Pred] []),
        Scalar::F32 | Scalar::F64 => loops!([Neg Abs Sqrt RsqrtApprox Floor Ceil Trunc Rint], [F32] [F64]),
        _ => loops!([Neg Abs Not Popc Clz Brev], [S32 U32] [S64 U64]),
    }
}

fn binary(op: BinaryOp, s: Scalar) -> Loop {
    macro_rules! loops {
        ($ops:tt, $narrow:tt $wide:tt, $second:ty) => {
            each_op!(op as OP: BinaryOp in $ops => each_format!(s as S, W in $narrow $wide =>
                lanewise!(|a: W, b: $second| -> W { eval::binary(OP, S, a, b) })))
        };
    }
    match (op, s) {
        (_, Scalar::Pred) => loops!([And Or Xor], [Pred] [], W),
        (_, Scalar::F32 | Scalar::F64) => loops!([Add Sub Mul Div Min Max], [F32] [F64], W),
        (BinaryOp::Shl | BinaryOp::Shr, _) => loops!([Shl Shr], [S32 U32] [S64 U64], u32),
        _ => loops!([Add Sub Mul MulHi Div Rem Min Max And Or Xor], [S32 U32] [S64 U64], W),
    }
}

fn compare(how: Comparison, s: Scalar) -> Loop {
    each_op!(how as HOW: Comparison in [Eq Ne Lt Le Gt Ge] =>
        each_format!(s as S, W in [S32 U32 F32] [S64 U64 F64 Ptr] =>
            lanewise!(|a: W, b: W| -> u32 { eval::compare(HOW, S, a, b).into() })))
}

fn convert(to: Scalar, from: Scalar) -> Loop {
    each_format!(to as TO, To in [S8 U8 S16 U16 S32 U32 F32] [S64 U64 F64] =>
        each_format!(from as FROM, From in [S8 U8 S16 U16 S32 U32 F32] [S64 U64 F64] =>
            lanewise!(|a: From| -> To { eval::convert(TO, FROM, a) })))
}

#[inline(always)]
fn select(a: u64, b: u64, p: u64) -> u64 {
    if p != 0 { a } else { b }
}
