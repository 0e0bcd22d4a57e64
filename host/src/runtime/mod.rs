//! The CUDA runtime API: the C functions that host code calls, on top of one virtual device.
//!
//! A call checks its arguments, describes what is to be done as [`work::Work`], and issues that to a [`stream`].
//! The work then waits in the [`queue`], or becomes a node of a [`graph`] if the stream is being captured.
//!
//! There are two locks. [`state`] guards the bookkeeping and is only ever held for a moment. [`gpu::lock`] guards
//! the device and is held while a kernel runs, which may be until the host sets a flag. So whoever needs both
//! takes the device's first.
//!
//! The functions' declarations are in `stdlib/include/host/cuda_runtime_api.h`, and their behaviour is CUDA's.
//! Where CUDA returns an error that most programs never look at, we print a diagnostic as well.
//!
//! Only C calls these functions, so the program vouches for their pointers, as it does to NVIDIA's runtime. An
//! [`Out`] or an `Option<&T>` is null or valid, and an `unsafe` function also takes an array or a string.

#![allow(non_snake_case, reason = "the names are CUDA's")]

mod background;
mod callback;
mod checking;
mod copy;
mod device;
mod error;
mod event;
mod gpu;
mod graph;
mod handle;
mod kernel;
mod launch;
mod memory;
mod properties;
mod queue;
mod stream;
mod symbol;
mod texture;
mod timing;
mod work;

use std::mem::MaybeUninit;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;
use minicuda_vgpu::Memory;

pub(crate) use self::copy::{Direction, cudaMemcpy2D, cudaMemcpy2DAsync};
use self::error::Result;
pub(crate) use self::error::{Code, count_failure};
use self::handle::{Handle, Handles};
pub(crate) use self::stream::{Stream, synchronize};
use self::work::Work;
use crate::profile::clock;
use crate::{Observed, process};

/// A pointer from the program. It is only a number until it has been checked.
type Address = u64;
/// Where the program wants a result, unless it passed null.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

#[derive(Default)]
struct State {
    queue: queue::Queue,
    programs: gpu::Programs,
    /// What kernels have printed since the host last waited.
    output: Vec<u8>,
    context: Context,
}

/// Everything that `cudaDeviceReset` destroys.
#[derive(Default)]
struct Context {
    streams: stream::Streams,
    events: Handles<event::Event>,
    buffers: memory::Buffers,
    pools: memory::Pools,
    graphs: Handles<graph::Graph>,
    executables: Handles<graph::Executable>,
    captures: graph::Captures,
    textures: texture::Textures,
    settings: device::Settings,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Queues a host library's work on a stream, or captures it into a graph. Its failure is like a kernel's fault.
pub(crate) fn submit(stream: Stream, work: impl Fn(&mut Memory) -> Result + Send + Sync + 'static) -> Result {
    clock::stopped(|| {
        check_device_works().and_then(|()| stream::issue(stream, Work::Library(Arc::new(work))))
    })
}

/// Are these bytes all in one allocation that kernels can reach?
pub(crate) fn is_device_range(address: u64, len: u64) -> bool {
    gpu::start().is_ok() && memory::check_range(address, len).is_ok()
}

/// The last words as the program exits. Returns whether a launch failed in a way that must fail the program.
pub(crate) fn finish() -> bool {
    // A host function that calls `exit` would be waiting for itself.
    if gpu::has_started() && !callback::is_running_here() {
        queue::wait_for_everything();
        if gpu::flush_output() {
            let message =
                "the program ended without waiting for a kernel, so a real GPU would have lost its output";
            let help = "call `cudaDeviceSynchronize()` before `main` returns";
            process::report(&Diagnostic::note("lost-output", Span::NOWHERE, message).with_help(help));
        }
        checking::report_unfetched_rejections();
        let mut device = gpu::lock();
        device.memory_mut().check_all_slack();
        // After a fault, `cudaFree` fails.
        let leaks = device.checker().filter(|_| error::check_fault().is_ok()).map(|checker| checker.leaks());
        leaks.iter().flatten().for_each(process::report);
    }
    error::has_unhandled_failure()
}

/// What the device has done, if the program is being profiled or recorded.
pub(crate) fn take_observed() -> Observed {
    let recording = gpu::has_started().then(|| gpu::lock().stop_recording());
    Observed::of_program(state().queue.timing.take_activities(), recording.unwrap_or_default())
}

/// The frame of a call that needs a working device.
fn call(work: impl FnOnce() -> Result) -> Code {
    clock::stopped(|| error::record(check_device_works().and_then(|()| work())))
}

/// The frame of a call that works even after a kernel has failed.
fn query(work: impl FnOnce() -> Result) -> Code {
    clock::stopped(|| error::record(gpu::start().and_then(|()| work())))
}

fn check_device_works() -> Result {
    gpu::start()?;
    if callback::is_running_here() {
        let message = "a stream's host function may not call CUDA".into();
        return Err(warn(Code::NOT_PERMITTED, "bad-call", message, "signal another thread to make the call"));
    }
    error::check_fault()
}

fn put<T>(out: Out<T>, value: T) -> Result {
    given(out)?.write(value);
    Ok(())
}

/// For a result that the program need not ask for.
fn put_if_wanted<T>(out: Out<T>, value: T) {
    if let Some(out) = out {
        out.write(value);
    }
}

/// A pointer that must not be null.
fn given<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or(Code::INVALID_VALUE)
}

fn require(is_valid: bool) -> Result {
    if is_valid { Ok(()) } else { Err(Code::INVALID_VALUE) }
}

/// Prints a warning at the line that called the runtime, and gives back `code` for the program.
fn warn(code: Code, kind: &'static str, message: String, help: &str) -> Code {
    process::report(&Diagnostic::warning(kind, process::calling_line(), message).with_help(help));
    code
}

/// Reports valid CUDA that minicuda cannot do, which fails the program.
fn unsupported(what: &str, help: &str) -> Code {
    error::count_failure();
    let message = format!("{what} is not supported");
    process::report(&Diagnostic::error("unsupported", process::calling_line(), message).with_help(help));
    Code::NOT_SUPPORTED
}
