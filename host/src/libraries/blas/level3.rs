//! Level 3: matrices. Every form of `gemm` is a batch of products of one shape.

use minicuda_vgpu::Memory;

use super::Type::{BF16, F16, F32, F64, I8, I32};
use super::multiply::{multiply_into, product};
use super::{AS_STORED, Address, Handle, Matrix, Result, Status, Type};
use super::{c_functions, context, flag, matrix, require, try_map, unsupported};
use crate::libraries::{check_range, open, warn};
use crate::runtime::{self, Code, Stream};

c_functions! {
    fn cublasSgemm_v2[ty = F32], cublasDgemm_v2[ty = F64], cublasHgemm[ty = F16]: (
        handle: Handle, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: Address, a: Address, lda: i32,
        b: Address, ldb: i32, beta: Address, c: Address, ldc: i32,
    ) {
        let operands = [(a, ty, lda), (b, ty, ldb), (c, ty, ldc)];
        gemm(handle, [transa, transb], [m, n, k], ([alpha, beta], ty), operands, Batch::ONE)
    }
    fn cublasSgemmBatched[ty = F32], cublasDgemmBatched[ty = F64], cublasHgemmBatched[ty = F16]: (
        handle: Handle, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: Address, a: Address, lda: i32,
        b: Address, ldb: i32, beta: Address, c: Address, ldc: i32, count: i32,
    ) {
        let operands = [(a, ty, lda), (b, ty, ldb), (c, ty, ldc)];
        gemm(handle, [transa, transb], [m, n, k], ([alpha, beta], ty), operands, Batch::listed(count))
    }
    fn cublasSgemmStridedBatched[ty = F32], cublasDgemmStridedBatched[ty = F64], cublasHgemmStridedBatched[ty = F16]: (
        handle: Handle, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: Address,
        a: Address, lda: i32, a_stride: i64, b: Address, ldb: i32, b_stride: i64, beta: Address,
        c: Address, ldc: i32, c_stride: i64, count: i32,
    ) {
        let batch = Batch { count, strides: Some([a_stride, b_stride, c_stride]) };
        gemm(handle, [transa, transb], [m, n, k], ([alpha, beta], ty), [(a, ty, lda), (b, ty, ldb), (c, ty, ldc)], batch)
    }
    fn cublasSgemmEx: (
        handle: Handle, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: Address,
        a: Address, a_type: i32, lda: i32, b: Address, b_type: i32, ldb: i32, beta: Address,
        c: Address, c_type: i32, ldc: i32,
    ) {
        let operands = mixed(F32, [(a, a_type, lda), (b, b_type, ldb), (c, c_type, ldc)])?;
        gemm(handle, [transa, transb], [m, n, k], ([alpha, beta], F32), operands, Batch::ONE)
    }
    fn cublasGemmEx: (
        handle: Handle, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: Address,
        a: Address, a_type: i32, lda: i32, b: Address, b_type: i32, ldb: i32, beta: Address,
        c: Address, c_type: i32, ldc: i32, compute: i32, _algorithm: i32,
    ) {
        let ty = compute_type(compute)?;
        let operands = mixed(ty, [(a, a_type, lda), (b, b_type, ldb), (c, c_type, ldc)])?;
        gemm(handle, [transa, transb], [m, n, k], ([alpha, beta], ty), operands, Batch::ONE)
    }
    fn cublasGemmBatchedEx: (
        handle: Handle, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: Address,
        a: Address, a_type: i32, lda: i32, b: Address, b_type: i32, ldb: i32, beta: Address,
        c: Address, c_type: i32, ldc: i32, count: i32, compute: i32, _algorithm: i32,
    ) {
        let ty = compute_type(compute)?;
        let operands = mixed(ty, [(a, a_type, lda), (b, b_type, ldb), (c, c_type, ldc)])?;
        gemm(handle, [transa, transb], [m, n, k], ([alpha, beta], ty), operands, Batch::listed(count))
    }
    fn cublasGemmStridedBatchedEx: (
        handle: Handle, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: Address,
        a: Address, a_type: i32, lda: i32, a_stride: i64, b: Address, b_type: i32, ldb: i32, b_stride: i64,
        beta: Address, c: Address, c_type: i32, ldc: i32, c_stride: i64, count: i32, compute: i32, _algorithm: i32,
    ) {
        let ty = compute_type(compute)?;
        let operands = mixed(ty, [(a, a_type, lda), (b, b_type, ldb), (c, c_type, ldc)])?;
        let batch = Batch { count, strides: Some([a_stride, b_stride, c_stride]) };
        gemm(handle, [transa, transb], [m, n, k], ([alpha, beta], ty), operands, batch)
    }
    fn cublasSgeam[ty = F32], cublasDgeam[ty = F64]: (
        handle: Handle, transa: i32, transb: i32, m: i32, n: i32, alpha: Address, a: Address, lda: i32,
        beta: Address, b: Address, ldb: i32, c: Address, ldc: i32,
    ) {
        let context = context(handle)?;
        let (alpha, beta) = (context.scalar("alpha", ty, alpha)?, context.scalar("beta", ty, beta)?);
        let c = matrix("C", ty, c, AS_STORED, [m, n], ldc)?;
        let a = alpha.operand(matrix("A", ty, a, transa, [m, n], lda)?, c);
        let b = beta.operand(matrix("B", ty, b, transb, [m, n], ldb)?, c);
        let is_safe = |it: Matrix| it.address != c.address || (it.row_step, it.column_step) == (1, c.column_step);
        require(is_safe(a) && is_safe(b), || "`C` may be an input only if both have the same layout".into())?;
        context.run([alpha, beta], [a, b, c], |[alpha, beta], [a, b, c]| {
            c.fill(|i, j| a.scaled(alpha, i, j) + b.scaled(beta, i, j))
        })
    }
    fn cublasSsyrk_v2[ty = F32], cublasDsyrk_v2[ty = F64]: (
        handle: Handle, uplo: i32, trans: i32, n: i32, k: i32, alpha: Address, a: Address, lda: i32,
        beta: Address, c: Address, ldc: i32,
    ) {
        let context = context(handle)?;
        let a = matrix("A", ty, a, trans, [n, k], lda)?;
        let lower = matrix("C", ty, c, AS_STORED, [n, n], ldc)?.transposed_if(flag("uplo", uplo)?);
        let scalars = [context.scalar("alpha", ty, alpha)?, context.scalar("beta", ty, beta)?];
        context.run(scalars, [a, a.transposed(), lower], |[alpha, beta], [a, transposed, lower]| {
            let product = product(a, transposed);
            for (i, j) in lower.positions().filter(|(i, j)| i >= j) {
                lower.set(i, j, product.view.scaled(alpha, i, j) + lower.scaled(beta, i, j));
            }
        })
    }
}

/// A matrix argument: its address, type and leading dimension.
type Operand = (Address, Type, i32);

fn gemm(
    handle: Handle,
    [transa, transb]: [i32; 2],
    [m, n, k]: [i32; 3],
    ([alpha, beta], ty): ([Address; 2], Type),
    [a, b, c]: [Operand; 3],
    batch: Batch<3>,
) -> Result {
    let context = context(handle)?;
    let describe =
        |name, (address, ty, ld): Operand, operation, size| matrix(name, ty, address, operation, size, ld);
    let operands = [
        describe("A", a, transa, [m, k])?,
        describe("B", b, transb, [k, n])?,
        describe("C", c, AS_STORED, [m, n])?,
    ];
    if m == 0 || n == 0 {
        return Ok(());
    }
    let scalars = [context.scalar("alpha", ty, alpha)?, context.scalar("beta", ty, beta)?];
    batch.check(operands, context.stream)?;
    Ok(runtime::submit(context.stream, move |memory| {
        let scalars = try_map(scalars, |scalar| scalar.get(memory))?;
        (0..batch.count).try_for_each(|index| {
            let [a, b, c] = try_map(batch.member(operands, index, memory)?, |it| it.open(memory))?;
            multiply_into(scalars, a, b, c);
            Ok(())
        })
    })?)
}

/// Where the `N` matrices of each problem are: at fixed strides, or else listed in arrays of pointers.
#[derive(Clone, Copy)]
pub(super) struct Batch<const N: usize> {
    pub count: i32,
    pub strides: Option<[i64; N]>,
}

impl<const N: usize> Batch<N> {
    const ONE: Self = Batch { count: 1, strides: Some([0; N]) };

    pub fn listed(count: i32) -> Self {
        Batch { count, strides: None }
    }

    pub fn check(self, matrices: [Matrix; N], stream: Stream) -> Result {
        require(self.count >= 0, || format!("a batch cannot have {} members", self.count))?;
        for (at, matrix) in matrices.into_iter().enumerate().filter(|_| self.count > 0) {
            let (address, len) = match self.strides {
                None => (matrix.address, 8 * self.count as u64),
                Some(strides) => {
                    let last = matrix.moved(strides[at].wrapping_mul(i64::from(self.count) - 1)).address;
                    (matrix.address.min(last), matrix.address.abs_diff(last).saturating_add(matrix.bytes()))
                }
            };
            check_range(matrix.name, address, len, stream)?;
        }
        Ok(())
    }

    pub fn member(self, matrices: [Matrix; N], index: i32, memory: &mut Memory) -> Result<[Matrix; N], Code> {
        let index = i64::from(index);
        try_map(std::array::from_fn(|at| (at, matrices[at])), |(at, matrix)| match self.strides {
            Some(strides) => Ok(matrix.moved(strides[at].wrapping_mul(index))),
            None => {
                let pointer = open(memory, matrix.name, matrix.address + 8 * index as u64, 8)?;
                Ok(Matrix { address: u64::from_le_bytes(pointer.as_chunks().0[0]), ..matrix })
            }
        })
    }
}

/// The type of `alpha` and `beta` for a `cublasComputeType_t`, or for the `cudaDataType` that older programs pass.
pub(super) fn compute_type(compute: i32) -> Result<Type> {
    match compute {
        64 | 65 => Ok(F16),
        68 | 69 | 74 | 75 | 77 | 78 => Ok(F32),
        70 | 71 | 79 => Ok(F64),
        72 | 73 => Ok(I32),
        older => data_type(older),
    }
}

pub(super) fn data_type(number: i32) -> Result<Type> {
    Type::from_cuda(number).ok_or_else(|| unsupported(&format!("cuBLAS for `cudaDataType` number {number}")))
}

fn mixed(compute: Type, operands: [(Address, i32, i32); 3]) -> Result<[Operand; 3]> {
    let [a, b, c] = operands.map(|(address, ty, ld)| data_type(ty).map(|ty| (address, ty, ld)));
    let operands = [a?, b?, c?];
    check_types(compute, operands.map(|(_, ty, _)| ty)).map(|()| operands)
}

/// The combinations that the real library has.
pub(super) fn check_types(compute: Type, [a, b, c]: [Type; 3]) -> Result {
    let is_known = matches!(
        (compute, a, c),
        (F16, F16, F16)
            | (I32, I8, I32)
            | (F64, F64, F64)
            | (F32, F16, F16)
            | (F32, BF16, BF16)
            | (F32, I8 | F16 | BF16 | F32, F32)
    );
    if is_known && a == b {
        return Ok(());
    }
    warn(format!(
        "this call did nothing: cuBLAS does not multiply {a:?} by {b:?} into {c:?}, computing in {compute:?}"
    ));
    Err(Status::NOT_SUPPORTED)
}
