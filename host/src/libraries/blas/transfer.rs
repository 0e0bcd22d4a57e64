//! Copying vectors and matrices to and from the device. Each is one two-dimensional copy of the runtime's.

use super::{Address, Result, Status, c_functions, require};
use crate::runtime::{Code, Direction, Stream, cudaMemcpy2D, cudaMemcpy2DAsync};

const TO_DEVICE: Direction = Direction::HOST_TO_DEVICE;
const TO_HOST: Direction = Direction::DEVICE_TO_HOST;

c_functions! {
    fn cublasSetVector[direction = TO_DEVICE], cublasGetVector[direction = TO_HOST]:
    (n: i32, size: i32, x: Address, incx: i32, y: Address, incy: i32) {
        copy([1, n], size, (x, incx), (y, incy), direction, None)
    }
    fn cublasSetVectorAsync[direction = TO_DEVICE], cublasGetVectorAsync[direction = TO_HOST]:
    (n: i32, size: i32, x: Address, incx: i32, y: Address, incy: i32, stream: Stream) {
        copy([1, n], size, (x, incx), (y, incy), direction, Some(stream))
    }
    fn cublasSetMatrix[direction = TO_DEVICE], cublasGetMatrix[direction = TO_HOST]:
    (rows: i32, columns: i32, size: i32, a: Address, lda: i32, b: Address, ldb: i32) {
        copy([rows, columns], size, (a, lda), (b, ldb), direction, None)
    }
    fn cublasSetMatrixAsync[direction = TO_DEVICE], cublasGetMatrixAsync[direction = TO_HOST]:
    (rows: i32, columns: i32, size: i32, a: Address, lda: i32, b: Address, ldb: i32, stream: Stream) {
        copy([rows, columns], size, (a, lda), (b, ldb), direction, Some(stream))
    }
}

fn copy(
    [rows, columns]: [i32; 2],
    size: i32,
    (from, from_ld): (Address, i32),
    (to, to_ld): (Address, i32),
    direction: Direction,
    stream: Option<Stream>,
) -> Result {
    require(rows >= 0 && columns >= 0 && size > 0 && from_ld > 0 && to_ld > 0, || {
        "its counts must not be negative, and its element size and strides must be positive".into()
    })?;
    let [mut width, mut from_pitch, mut to_pitch] =
        [rows, from_ld, to_ld].map(|count| count as u64 * size as u64);
    let mut height = columns as u64;
    if from_ld == rows && to_ld == rows {
        width = width.saturating_mul(height);
        (from_pitch, to_pitch, height) = (width, width, 1);
    }
    let code = match stream {
        None => cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, direction),
        Some(stream) => cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, direction, stream),
    };
    (code == Code::SUCCESS).then_some(()).ok_or(Status::MAPPING_ERROR)
}
