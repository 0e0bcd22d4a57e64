//! cuBLAS: its handles and statuses, and what all its routines share.
//!
//! Sums are formed in at least the precision that the program asks for. The math modes only permit less, so they
//! change nothing here.

mod level1;
mod level2;
mod level3;
mod lt;
mod multiply;
mod solve;
mod transfer;

use std::ffi::c_char;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use minicuda_vgpu::Memory;

use super::handles::{Handle, Handles};
use super::matrix::{Matrix, Type, View};
use super::{Address, Out, c_functions, check_range, warn};
use crate::runtime::{self, Code, Stream};

/// `cublasStatus_t`.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
struct Status(i32);

type Result<T = (), E = Status> = std::result::Result<T, E>;

impl Status {
    const NOT_INITIALIZED: Status = Status(1);
    const INVALID_VALUE: Status = Status(7);
    const MAPPING_ERROR: Status = Status(11);
    const EXECUTION_FAILED: Status = Status(13);
    const NOT_SUPPORTED: Status = Status(15);

    fn of(call: impl FnOnce() -> Result) -> Status {
        call().err().unwrap_or(Status(0))
    }

    /// Its name and its description.
    fn words(self) -> [*const c_char; 2] {
        let words = match self.0 {
            0 => [c"CUBLAS_STATUS_SUCCESS", c"success"],
            1 => [c"CUBLAS_STATUS_NOT_INITIALIZED", c"the library was not initialized"],
            3 => [c"CUBLAS_STATUS_ALLOC_FAILED", c"an allocation failed"],
            7 => [c"CUBLAS_STATUS_INVALID_VALUE", c"a parameter has an invalid value"],
            8 => [c"CUBLAS_STATUS_ARCH_MISMATCH", c"the device lacks a feature"],
            11 => [c"CUBLAS_STATUS_MAPPING_ERROR", c"an access to device memory failed"],
            13 => [c"CUBLAS_STATUS_EXECUTION_FAILED", c"the function failed on the device"],
            14 => [c"CUBLAS_STATUS_INTERNAL_ERROR", c"an internal operation failed"],
            15 => [c"CUBLAS_STATUS_NOT_SUPPORTED", c"the operation is not supported"],
            16 => [c"CUBLAS_STATUS_LICENSE_ERROR", c"a license check failed"],
            _ => [c"unrecognized status"; 2],
        };
        words.map(|text| text.as_ptr())
    }
}

impl From<Code> for Status {
    fn from(_: Code) -> Status {
        Status::EXECUTION_FAILED
    }
}

#[unsafe(no_mangle)]
extern "C" fn cublasGetStatusName(status: Status) -> *const c_char {
    status.words()[0]
}

#[unsafe(no_mangle)]
extern "C" fn cublasGetStatusString(status: Status) -> *const c_char {
    status.words()[1]
}

/// What a handle holds.
#[derive(Clone, Copy, Default)]
struct Context {
    stream: Stream,
    /// The pointer mode: where `alpha`, `beta` and single results are.
    scalars_on_device: bool,
    math_mode: i32,
    atomics_mode: i32,
}

static CONTEXTS: Handles<Context> = Handles::new();

c_functions! {
    fn cublasCreate_v2, cublasLtCreate: (handle: Out<Handle>) {
        put(handle, CONTEXTS.add(Context::default()))
    }
    fn cublasDestroy_v2, cublasLtDestroy: (handle: Handle) {
        CONTEXTS.remove(handle).map(drop).ok_or(Status::NOT_INITIALIZED)
    }
    fn cublasGetVersion_v2: (_handle: Handle, version: Out<i32>) {
        put(version, 120_800)
    }
    fn cublasSetStream_v2: (handle: Handle, stream: Stream) {
        with_context(handle, |context| context.stream = stream)
    }
    fn cublasGetStream_v2: (handle: Handle, stream: Out<Stream>) {
        put(stream, context(handle)?.stream)
    }
    fn cublasSetPointerMode_v2: (handle: Handle, mode: i32) {
        let on_device = flag("mode", mode)?;
        with_context(handle, |context| context.scalars_on_device = on_device)
    }
    fn cublasGetPointerMode_v2: (handle: Handle, mode: Out<i32>) {
        put(mode, context(handle)?.scalars_on_device.into())
    }
    fn cublasSetMathMode: (handle: Handle, mode: i32) {
        require((0..32).contains(&mode), || format!("{mode} is not a `cublasMath_t`"))?;
        with_context(handle, |context| context.math_mode = mode)
    }
    fn cublasGetMathMode: (handle: Handle, mode: Out<i32>) {
        put(mode, context(handle)?.math_mode)
    }
    fn cublasSetAtomicsMode: (handle: Handle, mode: i32) {
        flag("mode", mode)?;
        with_context(handle, |context| context.atomics_mode = mode)
    }
    fn cublasGetAtomicsMode: (handle: Handle, mode: Out<i32>) {
        put(mode, context(handle)?.atomics_mode)
    }
    // An offer of memory, which we do not need.
    fn cublasSetWorkspace_v2: (handle: Handle, _workspace: Address, _bytes: usize) {
        context(handle).map(drop)
    }
}

fn context(handle: Handle) -> Result<Context> {
    with_context(handle, |context| *context)
}

fn with_context<T>(handle: Handle, action: impl FnOnce(&mut Context) -> T) -> Result<T> {
    CONTEXTS.with(handle, action).ok_or_else(|| {
        warn("this cuBLAS call did nothing: its handle is not from `cublasCreate`, or was destroyed".into());
        Status::NOT_INITIALIZED
    })
}

/// `alpha` or `beta`. One on the host is read during the call, and one on the device when the stream gets there.
#[derive(Clone, Copy)]
enum Scalar {
    Known(f64),
    OnDevice(Matrix),
}

impl Scalar {
    fn get(self, memory: &mut Memory) -> Result<f64, Code> {
        match self {
            Scalar::Known(value) => Ok(value),
            Scalar::OnDevice(place) => Ok(place.open(memory)?.get(0, 0)),
        }
    }

    /// A matrix that is multiplied by a known zero need not exist, so any other of its shape can stand in.
    fn operand(self, matrix: Matrix, stand_in: Matrix) -> Matrix {
        if matches!(self, Scalar::Known(0.0)) { stand_in } else { matrix }
    }
}

impl Context {
    fn scalar(self, name: &'static str, ty: Type, address: Address) -> Result<Scalar> {
        require(address != 0, || format!("`{name}` is a null pointer"))?;
        if self.scalars_on_device {
            let place = Matrix::vector(name, ty, address, 1, 1);
            return self.check(&[place]).map(|()| Scalar::OnDevice(place));
        }
        // SAFETY: the program says that it is host memory. If it is the device's, the crash is explained.
        Ok(Scalar::Known(unsafe { ty.read(address as *const u8) }))
    }

    fn check(self, matrices: &[Matrix]) -> Result {
        Ok(matrices.iter().try_for_each(|it| check_range(it.name, it.address, it.bytes(), self.stream))?)
    }

    /// Has the stream do `work` with the values of `scalars` and the elements of `matrices`.
    fn run<const S: usize, const M: usize>(
        self,
        scalars: [Scalar; S],
        matrices: [Matrix; M],
        work: impl Fn([f64; S], [View; M]) + Send + Sync + 'static,
    ) -> Result {
        self.check(&matrices)?;
        Ok(runtime::submit(self.stream, move |memory| {
            work(try_map(scalars, |scalar| scalar.get(memory))?, try_map(matrices, |it| it.open(memory))?);
            Ok(())
        })?)
    }

    /// Like `run`, for work that gives one number. The call waits for it if it goes to the host.
    fn reduce<const M: usize>(
        self,
        ty: Type,
        result: Address,
        matrices: [Matrix; M],
        work: impl Fn([View; M]) -> f64 + Send + Sync + 'static,
    ) -> Result {
        require(result != 0, || "`result` is a null pointer".into())?;
        let place = Matrix::vector("result", ty, result, self.scalars_on_device.into(), 1);
        self.check(&matrices).and_then(|()| self.check(&[place]))?;
        let answer = Arc::new(AtomicU64::new(0));
        let shared = answer.clone();
        runtime::submit(self.stream, move |memory| {
            let value = work(try_map(matrices, |it| it.open(memory))?);
            shared.store(value.to_bits(), Ordering::Release);
            place.open(memory).map(|place| place.fill(|_, _| value))
        })?;
        if !self.scalars_on_device {
            runtime::synchronize(self.stream)?;
            // SAFETY: as in `scalar`.
            unsafe { ty.write(result as *mut u8, f64::from_bits(answer.load(Ordering::Acquire))) };
        }
        Ok(())
    }
}

fn try_map<T, U: Copy, const N: usize>(
    items: [T; N],
    function: impl FnMut(T) -> Result<U, Code>,
) -> Result<[U; N], Code> {
    let results = items.into_iter().map(function).collect::<Result<Vec<U>, Code>>()?;
    Ok(std::array::from_fn(|index| results[index]))
}

/// A column-major argument that has `rows` and `columns` once `operation` has been applied to it.
fn matrix(
    name: &'static str,
    ty: Type,
    address: Address,
    operation: i32,
    size: [i32; 2],
    ld: i32,
) -> Result<Matrix> {
    let [rows, columns] = size;
    require(rows >= 0 && columns >= 0, || format!("`{name}` would have {rows} rows and {columns} columns"))?;
    let is_transposed = transposes(operation)?;
    let [rows, columns] = if is_transposed { [columns, rows] } else { size };
    require(ld >= rows.max(1), || {
        format!("`{name}` is stored as columns of {rows} elements, so its leading dimension cannot be {ld}")
    })?;
    let (rows, columns) = (rows as usize, columns as usize);
    Ok(Matrix { name, address, ty, rows, columns, row_step: 1, column_step: ld.into() }
        .transposed_if(is_transposed))
}

/// `CUBLAS_OP_N`.
const AS_STORED: i32 = 0;

fn transposes(operation: i32) -> Result<bool> {
    require((0..=2).contains(&operation), || format!("{operation} is not a `cublasOperation_t`"))?;
    Ok(operation != AS_STORED)
}

/// An enumeration of two values.
fn flag(name: &str, value: i32) -> Result<bool> {
    require(matches!(value, 0 | 1), || format!("`{name}` cannot be {value}"))?;
    Ok(value == 1)
}

fn require(is_valid: bool, problem: impl FnOnce() -> String) -> Result {
    if !is_valid {
        warn(format!("this cuBLAS call did nothing: {}", problem()));
    }
    is_valid.then_some(()).ok_or(Status::INVALID_VALUE)
}

fn unsupported(what: &str) -> Status {
    super::refuse(what);
    Status::NOT_SUPPORTED
}

fn put<T>(out: Out<T>, value: T) -> Result {
    out.ok_or(Status::INVALID_VALUE)?.write(value);
    Ok(())
}
