//! The libraries that host code calls: cuBLAS, cuRAND's generators, and the sort behind Thrust and CUB.
//!
//! None of them runs a kernel. A call checks its arguments at once, so that a mistake is reported at its line, and
//! then submits native code to a stream, where it takes its turn like a kernel. Their declarations are in
//! `stdlib/include/library/`.

#![allow(non_snake_case, reason = "the names are CUDA's")]
#![allow(clippy::too_many_arguments, reason = "so are the parameters")]

mod blas;
mod handles;
mod matrix;
mod random;
mod sort;

use std::mem::MaybeUninit;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_vgpu::Memory;

use crate::process;
use crate::runtime::{self, Code, Stream};

/// A pointer from the program. It is only a number until it has been checked.
type Address = u64;
/// Where the program wants a result, unless it passed null.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// Checks that an argument lies in one allocation. If not, the stream fails, as it would when a kernel met it.
fn check_range(name: &str, address: Address, len: u64, stream: Stream) -> Result<(), Code> {
    if len == 0 || runtime::is_device_range(address, len) {
        return Ok(());
    }
    let (message, help) = if runtime::is_device_range(address, 1) {
        (
            format!("`{name}` must hold {len} bytes for this call, but its allocation ends before that"),
            "check the sizes and strides against the allocation; cuBLAS stores matrices column by column",
        )
    } else {
        (
            format!("`{name}` does not point to device memory"),
            "pass a pointer from `cudaMalloc` or `cudaMallocManaged` that has not been freed",
        )
    };
    runtime::submit(stream, |_| Err(Code::ILLEGAL_ADDRESS))?;
    process::report(&Diagnostic::error("library-argument", process::calling_line(), message).with_help(help));
    Err(Code::ILLEGAL_ADDRESS)
}

/// An argument's bytes, when the stream gets to its call. Only now can we see pointers that lie in device memory,
/// or that an allocation has gone.
fn open<'a>(memory: &'a mut Memory, name: &str, address: Address, len: u64) -> Result<&'a mut [u8], Code> {
    if len == 0 {
        return Ok(&mut []);
    }
    memory.bytes_mut(address, len).map_err(|error| {
        let message = format!("a library call cannot use its argument `{name}`: {error}");
        process::report(&Diagnostic::error("library-argument", process::calling_line(), message));
        Code::ILLEGAL_ADDRESS
    })
}

/// Explains a status that most programs never look at.
fn warn(message: String) {
    process::report(&Diagnostic::warning("library-argument", process::calling_line(), message));
}

/// Reports something that the real library does and ours does not, which fails the program.
fn refuse(what: &str) {
    runtime::count_failure();
    let error =
        Diagnostic::error("unsupported", process::calling_line(), format!("minicuda does not have {what}"));
    process::report(&error.with_help("docs/host-libraries.md lists what it has"));
}

/// Defines C functions whose bodies give a `Result`, which the module's `Status` turns into a status code.
/// `fn cublasSdot[ty = F32], cublasDdot[ty = F64]: (...) {...}` defines two, which differ only in `ty`.
macro_rules! c_functions {
    ($(fn $($name:ident $([$variable:ident = $value:expr])?),+: $parameters:tt $body:block)*) => {$($(
        #[unsafe(no_mangle)]
        extern "C" fn $name $parameters -> Status {
            $(let $variable = $value;)?
            Status::of(|| $body)
        }
    )+)*};
}
use c_functions;
