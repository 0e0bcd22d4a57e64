//! How many machine instructions an operation takes, and on which pipelines.
//!
//! The counts follow what nvcc emits for the usual case. A division is a rough reciprocal from the special-function
//! unit, refined by multiply-adds. So are most maths functions, which our own library has to compute another way.

use minicuda_compiler::ir::{AtomicOp, BinaryOp, Op, Scalar, UnaryOp};

use super::Kind::{self, *};

/// Each instruction waits for the one before.
pub type Recipe = &'static [(Kind, u8)];

/// Empty for what costs nothing: a constant, a change of name, or a sign that rides along with an operand.
pub fn of_operation(op: Op) -> Recipe {
    use minicuda_compiler::ir::Special::{BlockDim, GridDim, WarpSize};
    match op {
        Op::Special(BlockDim(_) | GridDim(_) | WarpSize) | Op::Bitcast { .. } => &[],
        Op::Special(_) | Op::Clock => &[(Position, 1)],
        Op::Unary(op, scalar) => unary(op, scalar),
        Op::Binary(op, scalar) => binary(op, scalar),
        Op::Fma(scalar) | Op::Compare(_, scalar) => plain(scalar),
        Op::Convert { to, from } if to == Scalar::F64 || from == Scalar::F64 => &[(Fp64, 1)],
        Op::Convert { to, from } if to.is_float() || from.is_float() => &[(Sfu, 1)],
        Op::Convert { to, from } if to.size() >= 4 && from.size() >= 4 => &[],
        Op::Select(ty) if ty.scalar().size() == 8 => &[(Int, 2)],
        Op::Convert { .. } | Op::Select(_) | Op::Vote(_) | Op::ActiveMask | Op::SyncWarp => &[(Int, 1)],
        Op::PtrAdd => &[(IntMul, 1)],
        Op::Load(_) => &[(Load, 1)],
        Op::Store(_) | Op::Fill { .. } => &[(Store, 1)],
        Op::Copy { .. } => &[(Load, 1), (Store, 1)],
        Op::Atomic(..) => &[(Atomic, 1)],
        Op::Shuffle(..) => &[(Shuffle, 1)],
        Op::Fence(_) => &[(Fence, 1)],
        Op::Barrier | Op::BarrierReduce(_) => &[(Barrier, 1)],
        Op::Call(_) | Op::AssertFail | Op::Trap => &[(Branch, 1)],
        Op::Printf | Op::Service(_) => &[(Service, 1)],
    }
}

/// For the library functions that a GPU computes with other instructions than we have.
pub fn of_function(name: &str) -> Option<Recipe> {
    Some(match name {
        "__expf" | "__exp10f" | "__logf" | "__log10f" | "__sinf" | "__cosf" => &[(Fp32, 1), (Sfu, 1)],
        "__log2f" | "__frcp_rn" => &[(Sfu, 1)],
        "__sincosf" => &[(Fp32, 1), (Sfu, 2)],
        "__tanf" => &[(Fp32, 2), (Sfu, 3)],
        "__powf" => &[(Sfu, 1), (Fp32, 1), (Sfu, 1)],
        "exp2f" => &[(Fp32, 3), (Sfu, 1)],
        "expf" | "exp10f" => &[(Fp32, 6), (Int, 1), (Sfu, 1), (Fp32, 1)],
        "tanhf" => &[(Fp32, 4), (Sfu, 2), (Fp32, 8)],
        "powf" => &[(Int, 10), (Fp32, 12), (Sfu, 2), (Fp32, 25)],
        "__half2float" | "__float2half" | "__float2half_rn" | "__hadd" | "__hsub" | "__hmul" | "__hfma"
        | "__hadd2" | "__hsub2" | "__hmul2" | "__hfma2" => &[(Fp32, 1)],
        _ => return None,
    })
}

/// Does a GPU have a unit for what this library function does in software?
pub fn is_emulated(name: &str) -> bool {
    ["tex", "surf", "nvcuda::wmma::"].iter().any(|family| name.starts_with(family))
}

pub fn is_integer_division(op: Op) -> bool {
    matches!(op, Op::Binary(BinaryOp::Div | BinaryOp::Rem, scalar) if scalar.is_integer())
}

/// The order of integer updates does not matter, so nvcc combines a warp's before it sends them.
pub fn is_aggregated(op: Op) -> bool {
    use AtomicOp::{Add, And, Max, Min, Or, Xor};
    matches!(op, Op::Atomic(Add | Min | Max | And | Or | Xor, _, scalar) if scalar.is_integer())
}

/// In each lane. A multiply-add is two.
pub fn flops(op: Op) -> u8 {
    match op {
        Op::Fma(_) => 2,
        Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div, scalar) => {
            scalar.is_float().into()
        }
        _ => 0,
    }
}

fn plain(scalar: Scalar) -> Recipe {
    match scalar {
        Scalar::F32 => &[(Fp32, 1)],
        Scalar::F64 => &[(Fp64, 1)],
        // The integer pipeline is 32 bits wide.
        _ if scalar.size() == 8 => &[(Int, 2)],
        _ => &[(Int, 1)],
    }
}

fn unary(op: UnaryOp, scalar: Scalar) -> Recipe {
    match (op, scalar) {
        (UnaryOp::Neg | UnaryOp::Abs, Scalar::F32 | Scalar::F64) | (_, Scalar::Pred) => &[],
        (UnaryOp::Neg | UnaryOp::Abs | UnaryOp::Not, _) => plain(scalar),
        (UnaryOp::Sqrt, Scalar::F32) => &[(Sfu, 1), (Fp32, 5)],
        (UnaryOp::Sqrt, _) => &[(Sfu, 1), (Fp64, 10)],
        (_, Scalar::F64) => &[(Fp64, 1)],
        _ => &[(Sfu, 1)],
    }
}

fn binary(op: BinaryOp, scalar: Scalar) -> Recipe {
    match (op, scalar) {
        // A comparison can combine its answer with another predicate.
        (_, Scalar::Pred) => &[],
        (BinaryOp::Div, Scalar::F32) => &[(Sfu, 1), (Fp32, 7)],
        (BinaryOp::Div, Scalar::F64) => &[(Sfu, 1), (Fp64, 11)],
        (BinaryOp::Div | BinaryOp::Rem, Scalar::S32 | Scalar::U32) => &[(Sfu, 3), (IntMul, 7), (Int, 9)],
        (BinaryOp::Div | BinaryOp::Rem, _) => &[(Sfu, 3), (IntMul, 20), (Int, 20)],
        (BinaryOp::Mul | BinaryOp::MulHi, Scalar::S64 | Scalar::U64) => &[(IntMul, 3)],
        (BinaryOp::Mul | BinaryOp::MulHi, Scalar::S32 | Scalar::U32) => &[(IntMul, 1)],
        _ => plain(scalar),
    }
}
