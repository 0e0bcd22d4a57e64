//! The product of two matrices, by the `matrixmultiply` crate. It knows `f32` and `f64`, so other types are widened
//! first, and the result is rounded once.

use super::{Matrix, Type, View};

/// `c = alpha a b + beta c`.
pub(super) fn multiply_into([alpha, beta]: [f64; 2], a: View, b: View, c: View) {
    let is_direct = |view: &View| view.shape.ty == c.shape.ty && is_native(view);
    if alpha == 0.0 {
        c.fill(|i, j| c.scaled(beta, i, j));
    } else if [a, b, c].iter().all(is_direct) {
        multiply_natively(alpha, a, b, beta, c);
    } else {
        let product = product(a, b);
        c.fill(|i, j| alpha * product.view.get(i, j) + c.scaled(beta, i, j));
    }
}

/// A matrix in the host's memory.
pub(super) struct Temporary {
    pub view: View,
    _storage: Vec<u64>,
}

pub(super) fn product(a: View, b: View) -> Temporary {
    // Sums of 8-bit products are exact in `f64`.
    let ty = if matches!(a.shape.ty, Type::F64 | Type::I8) { Type::F64 } else { Type::F32 };
    let widen = |view: View| {
        if view.shape.ty == ty && is_native(&view) {
            return Temporary { view, _storage: Vec::new() };
        }
        let wide = Temporary::zeros(ty, view.shape.rows, view.shape.columns);
        wide.view.fill(|i, j| view.get(i, j));
        wide
    };
    let (a, b, product) = (widen(a), widen(b), Temporary::zeros(ty, a.shape.rows, b.shape.columns));
    multiply_natively(1.0, a.view, b.view, 0.0, product.view);
    product
}

impl Temporary {
    fn zeros(ty: Type, rows: usize, columns: usize) -> Temporary {
        let shape = Matrix { name: "", address: 0, ty, rows, columns, row_step: 1, column_step: rows as i64 };
        let mut storage = vec![0u64; shape.bytes().div_ceil(8) as usize];
        Temporary { view: View { shape, first: storage.as_mut_ptr().cast() }, _storage: storage }
    }
}

fn is_native(view: &View) -> bool {
    matches!(view.shape.ty, Type::F32 | Type::F64)
        && view.first.addr().is_multiple_of(view.shape.ty.size() as usize)
}

fn multiply_natively(alpha: f64, a: View, b: View, beta: f64, c: View) {
    let (m, k, n) = (a.shape.rows, a.shape.columns, b.shape.columns);
    assert_eq!((k, m, n), (b.shape.rows, c.shape.rows, c.shape.columns));
    let steps = |view: View| (view.shape.row_step as isize, view.shape.column_step as isize);
    let ((a_row, a_column), (b_row, b_column), (c_row, c_column)) = (steps(a), steps(b), steps(c));
    macro_rules! call {
        ($gemm:ident, $float:ty) => {{
            let (a, b, c) = (a.first as *const $float, b.first as *const $float, c.first as *mut $float);
            let (alpha, beta) = (alpha as $float, beta as $float);
            matrixmultiply::$gemm(
                m, k, n, alpha, a, a_row, a_column, b, b_row, b_column, beta, c, c_row, c_column,
            )
        }};
    }
    // SAFETY: the views have these shapes and one aligned type, and leading dimensions keep `c`'s elements apart.
    // That `c` overlaps neither input is the program's promise, as it is to the real library.
    unsafe { if c.shape.ty == Type::F32 { call!(sgemm, f32) } else { call!(dgemm, f64) } }
}
