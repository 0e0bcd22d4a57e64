//! Level 2: a matrix and vectors.

use super::Type::{F32, F64};
use super::{AS_STORED, Address, Handle, Matrix, Result, Status, Type, View};
use super::{c_functions, context, flag, matrix, require, transposes};

c_functions! {
    fn cublasSgemv_v2[ty = F32], cublasDgemv_v2[ty = F64]: (
        handle: Handle, trans: i32, m: i32, n: i32, alpha: Address, a: Address, lda: i32,
        x: Address, incx: i32, beta: Address, y: Address, incy: i32,
    ) {
        let context = context(handle)?;
        let a = matrix("A", ty, a, AS_STORED, [m, n], lda)?.transposed_if(transposes(trans)?);
        let (x, y) = (vector("x", ty, x, a.columns, incx)?, vector("y", ty, y, a.rows, incy)?);
        if m == 0 || n == 0 {
            return Ok(());
        }
        let scalars = [context.scalar("alpha", ty, alpha)?, context.scalar("beta", ty, beta)?];
        context.run(scalars, [a, x, y], |scalars, [a, x, y]| multiply(scalars, |i, j| a.get(i, j), a, x, y))
    }
    fn cublasSsymv_v2[ty = F32], cublasDsymv_v2[ty = F64]: (
        handle: Handle, uplo: i32, n: i32, alpha: Address, a: Address, lda: i32,
        x: Address, incx: i32, beta: Address, y: Address, incy: i32,
    ) {
        let context = context(handle)?;
        let lower = matrix("A", ty, a, AS_STORED, [n, n], lda)?.transposed_if(flag("uplo", uplo)?);
        let (x, y) = (vector("x", ty, x, lower.rows, incx)?, vector("y", ty, y, lower.rows, incy)?);
        let scalars = [context.scalar("alpha", ty, alpha)?, context.scalar("beta", ty, beta)?];
        context.run(scalars, [lower, x, y], |scalars, [lower, x, y]| {
            multiply(scalars, |i, j| lower.get(i.max(j), i.min(j)), lower, x, y)
        })
    }
    fn cublasSger_v2[ty = F32], cublasDger_v2[ty = F64]: (
        handle: Handle, m: i32, n: i32, alpha: Address, x: Address, incx: i32, y: Address, incy: i32,
        a: Address, lda: i32,
    ) {
        let context = context(handle)?;
        let a = matrix("A", ty, a, AS_STORED, [m, n], lda)?;
        let (x, y) = (vector("x", ty, x, a.rows, incx)?, vector("y", ty, y, a.columns, incy)?);
        context.run([context.scalar("alpha", ty, alpha)?], [x, y, a], |[alpha], [x, y, a]| {
            a.fill(|i, j| x.scaled(alpha, i, 0) * y.get(j, 0) + a.get(i, j))
        })
    }
}

pub(super) fn vector(
    name: &'static str,
    ty: Type,
    address: Address,
    len: usize,
    step: i32,
) -> Result<Matrix> {
    require(step != 0, || format!("`inc{name}` is 0"))?;
    Ok(Matrix::vector(name, ty, address, len as i32, step))
}

/// `y = alpha A x + beta y`, where `element` reads `a`. It goes through `a` in the order of its memory.
fn multiply([alpha, beta]: [f64; 2], element: impl Fn(usize, usize) -> f64, a: View, x: View, y: View) {
    let x: Vec<f64> = x.values().collect();
    let mut sums = vec![0.0; y.shape.rows];
    if alpha != 0.0 && a.shape.row_step == 1 {
        a.positions().for_each(|(i, j)| sums[i] += element(i, j) * x[j]);
    } else if alpha != 0.0 {
        for (i, sum) in sums.iter_mut().enumerate() {
            *sum = x.iter().enumerate().map(|(j, x)| element(i, j) * x).sum();
        }
    }
    y.fill(|i, _| alpha * sums[i] + y.scaled(beta, i, 0));
}
