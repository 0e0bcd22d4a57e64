//! Linear systems: triangular solves, and LU factorisation of batches.

use super::Type::{F32, F64, I32};
use super::level2::vector;
use super::level3::Batch;
use super::{
    AS_STORED, Address, Handle, Matrix, Status, View, c_functions, context, flag, matrix, transposes,
};
use crate::runtime;

c_functions! {
    fn cublasStrsm_v2[ty = F32], cublasDtrsm_v2[ty = F64]: (
        handle: Handle, side: i32, uplo: i32, trans: i32, diag: i32, m: i32, n: i32, alpha: Address,
        a: Address, lda: i32, b: Address, ldb: i32,
    ) {
        let context = context(handle)?;
        // `X A = B` is `A' X' = B'`.
        let on_right = flag("side", side)?;
        let b = matrix("B", ty, b, AS_STORED, [m, n], ldb)?.transposed_if(on_right);
        let is_transposed = transposes(trans)? != on_right;
        let a = matrix("A", ty, a, AS_STORED, [b.rows as i32; 2], lda)?.transposed_if(is_transposed);
        let (is_upper, is_unit) = (flag("uplo", uplo)? != is_transposed, flag("diag", diag)?);
        context.run([context.scalar("alpha", ty, alpha)?], [a, b], move |[alpha], [a, b]| {
            substitute(alpha, a, is_upper, is_unit, b)
        })
    }
    fn cublasStrsv_v2[ty = F32], cublasDtrsv_v2[ty = F64]:
    (handle: Handle, uplo: i32, trans: i32, diag: i32, n: i32, a: Address, lda: i32, x: Address, incx: i32) {
        let context = context(handle)?;
        let a = matrix("A", ty, a, trans, [n, n], lda)?;
        let (is_upper, is_unit) = (flag("uplo", uplo)? != transposes(trans)?, flag("diag", diag)?);
        context.run([], [a, vector("x", ty, x, a.rows, incx)?], move |[], [a, x]| {
            substitute(1.0, a, is_upper, is_unit, x)
        })
    }
    fn cublasSgetrfBatched[ty = F32], cublasDgetrfBatched[ty = F64]:
    (handle: Handle, n: i32, a: Address, lda: i32, pivots: Address, info: Address, count: i32) {
        let context = context(handle)?;
        let (a, batch) = (matrix("A", ty, a, AS_STORED, [n, n], lda)?, Batch::listed(count));
        batch.check([a], context.stream)?;
        let optional = |name, address, rows: i32| {
            matrix(name, I32, address, AS_STORED, [if address == 0 { 0 } else { rows }, count], rows.max(1))
        };
        let (pivots, info) = (optional("P", pivots, n)?, optional("info", info, 1)?);
        context.check(&[pivots, info])?;
        Ok(runtime::submit(context.stream, move |memory| {
            (0..count).try_for_each(|index| {
                let [a] = batch.member([a], index, memory)?;
                let column = |all: Matrix| Matrix { columns: 1, ..all.moved(all.column_step * i64::from(index)) };
                let singular_at = factorise(a.open(memory)?, column(pivots).open(memory)?);
                column(info).open(memory).map(|info| info.fill(|_, _| singular_at as f64))
            })
        })?)
    }
}

/// Solves `a x = alpha b` for a triangular `a`, and leaves `x` in `b`.
fn substitute(alpha: f64, a: View, is_upper: bool, is_unit: bool, b: View) {
    let n = b.shape.rows;
    for column in 0..b.shape.columns {
        let mut x: Vec<f64> = (0..n).map(|row| b.scaled(alpha, row, column)).collect();
        for step in 0..n {
            let known = if is_upper { n - 1 - step } else { step };
            if !is_unit {
                x[known] /= a.get(known, known);
            }
            for row in if is_upper { 0..known } else { known + 1..n } {
                x[row] -= x[known] * a.get(row, known);
            }
            b.set(known, column, x[known]);
        }
    }
}

/// Gaussian elimination in place, exchanging rows unless `pivots` is empty. Gives the first column, counting from
/// 1, whose pivot is zero, or else 0.
fn factorise(a: View, pivots: View) -> usize {
    let n = a.shape.rows;
    let mut singular_at = None;
    for k in 0..n {
        if pivots.shape.rows > 0 {
            let best = (k..n)
                .fold(k, |best, row| if a.get(row, k).abs() > a.get(best, k).abs() { row } else { best });
            pivots.set(k, 0, (best + 1) as f64);
            for column in 0..n {
                let upper = a.get(k, column);
                a.set(k, column, a.get(best, column));
                a.set(best, column, upper);
            }
        }
        let pivot = a.get(k, k);
        if pivot == 0.0 {
            singular_at.get_or_insert(k + 1);
            continue;
        }
        (k + 1..n).for_each(|row| a.set(row, k, a.get(row, k) / pivot));
        for column in k + 1..n {
            (k + 1..n)
                .for_each(|row| a.set(row, column, a.get(row, column) - a.get(row, k) * a.get(k, column)));
        }
    }
    singular_at.unwrap_or(0)
}
