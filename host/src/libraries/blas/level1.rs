//! Level 1: vectors.

use super::Type::{F32, F64, I32};
use super::{Address, Handle, Matrix, Status, Type, View, c_functions, context};

c_functions! {
    fn cublasSaxpy_v2[ty = F32], cublasDaxpy_v2[ty = F64]:
    (handle: Handle, n: i32, alpha: Address, x: Address, incx: i32, y: Address, incy: i32) {
        let context = context(handle)?;
        context.run([context.scalar("alpha", ty, alpha)?], two(ty, n, x, incx, y, incy), |[alpha], [x, y]| {
            y.fill(|i, _| x.scaled(alpha, i, 0) + y.get(i, 0))
        })
    }
    fn cublasSscal_v2[ty = F32], cublasDscal_v2[ty = F64]:
    (handle: Handle, n: i32, alpha: Address, x: Address, incx: i32) {
        let context = context(handle)?;
        context.run([context.scalar("alpha", ty, alpha)?], one(ty, n, x, incx), |[alpha], [x]| {
            x.fill(|i, _| alpha * x.get(i, 0))
        })
    }
    fn cublasScopy_v2[ty = F32], cublasDcopy_v2[ty = F64]:
    (handle: Handle, n: i32, x: Address, incx: i32, y: Address, incy: i32) {
        context(handle)?.run([], two(ty, n, x, incx, y, incy), |[], [x, y]| y.fill(|i, _| x.get(i, 0)))
    }
    fn cublasSswap_v2[ty = F32], cublasDswap_v2[ty = F64]:
    (handle: Handle, n: i32, x: Address, incx: i32, y: Address, incy: i32) {
        context(handle)?.run([], two(ty, n, x, incx, y, incy), |[], both| update_pairs(both, |x, y| (y, x)))
    }
    fn cublasSrot_v2[ty = F32], cublasDrot_v2[ty = F64]:
    (handle: Handle, n: i32, x: Address, incx: i32, y: Address, incy: i32, c: Address, s: Address) {
        let context = context(handle)?;
        let scalars = [context.scalar("c", ty, c)?, context.scalar("s", ty, s)?];
        context.run(scalars, two(ty, n, x, incx, y, incy), |[c, s], both| {
            update_pairs(both, |x, y| (c * x + s * y, c * y - s * x))
        })
    }
    fn cublasSdot_v2[ty = F32], cublasDdot_v2[ty = F64]:
    (handle: Handle, n: i32, x: Address, incx: i32, y: Address, incy: i32, result: Address) {
        context(handle)?.reduce(ty, result, two(ty, n, x, incx, y, incy), |[x, y]| {
            (0..x.shape.rows).fold(0.0, |sum, i| sum + x.get(i, 0) * y.get(i, 0))
        })
    }
    fn cublasSnrm2_v2[ty = F32], cublasDnrm2_v2[ty = F64]:
    (handle: Handle, n: i32, x: Address, incx: i32, result: Address) {
        context(handle)?.reduce(ty, result, one(ty, n, x, incx), |[x]| norm(x))
    }
    fn cublasSasum_v2[ty = F32], cublasDasum_v2[ty = F64]:
    (handle: Handle, n: i32, x: Address, incx: i32, result: Address) {
        context(handle)?.reduce(ty, result, one(ty, n, x, incx), |[x]| x.values().fold(0.0, |sum, x| sum + x.abs()))
    }
    fn cublasIsamax_v2[ty = F32], cublasIdamax_v2[ty = F64]:
    (handle: Handle, n: i32, x: Address, incx: i32, result: Address) {
        context(handle)?.reduce(I32, result, one(ty, n, x, incx), |[x]| first_best(x, f64::gt))
    }
    fn cublasIsamin_v2[ty = F32], cublasIdamin_v2[ty = F64]:
    (handle: Handle, n: i32, x: Address, incx: i32, result: Address) {
        context(handle)?.reduce(I32, result, one(ty, n, x, incx), |[x]| first_best(x, f64::lt))
    }
}

/// A routine of one vector takes it to be empty unless its step is positive.
fn one(ty: Type, n: i32, x: Address, incx: i32) -> [Matrix; 1] {
    [Matrix::vector("x", ty, x, if incx > 0 { n } else { 0 }, incx)]
}

fn two(ty: Type, n: i32, x: Address, incx: i32, y: Address, incy: i32) -> [Matrix; 2] {
    [Matrix::vector("x", ty, x, n, incx), Matrix::vector("y", ty, y, n, incy)]
}

fn update_pairs([x, y]: [View; 2], update: impl Fn(f64, f64) -> (f64, f64)) {
    for i in 0..x.shape.rows {
        let (new_x, new_y) = update(x.get(i, 0), y.get(i, 0));
        x.set(i, 0, new_x);
        y.set(i, 0, new_y);
    }
}

fn norm(x: View) -> f64 {
    let squares = x.values().fold(0.0, |sum, x| sum + x * x);
    // The slow way is for squares that overflow or vanish.
    if squares.is_normal() { squares.sqrt() } else { x.values().fold(0.0, f64::hypot) }
}

/// Counts from 1, as Fortran does, and gives 0 for an empty vector.
fn first_best(x: View, beats: fn(&f64, &f64) -> bool) -> f64 {
    let sizes = x.values().map(f64::abs).zip(1u32..);
    sizes
        .reduce(|best, next| if beats(&next.0, &best.0) { next } else { best })
        .map_or(0.0, |(_, at)| at.into())
}
