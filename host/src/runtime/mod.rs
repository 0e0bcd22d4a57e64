//! The CUDA runtime API: the C functions that host code calls, on top of one virtual device.
//!
//! Every call takes one lock and finishes its work before it returns. Running everything at once, in the
//! order of the calls, is one of the schedules that streams and events allow.
//!
//! The functions' declarations are in `stdlib/include/host/cuda_runtime_api.h`, and their behaviour is CUDA's.
//! Where CUDA returns an error that most programs never look at, we print a diagnostic as well.

#![allow(non_snake_case, reason = "the names are CUDA's")]

mod copy;
mod device;
mod error;
mod launch;
mod memory;
mod properties;
mod stream;
mod symbol;

use std::collections::{HashMap, HashSet};
use std::mem::MaybeUninit;
use std::sync::{Mutex, OnceLock, PoisonError};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;
use minicuda_vgpu::{Device, Program};

use self::error::{Code, Result};
use crate::registry::Entry;
use crate::{os, process};

/// A pointer from the program. It is only a number until it has been checked.
type Address = u64;
/// Where the program wants a result, unless it passed null.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

struct Runtime {
    device: Device,
    /// The programs that have been used, by their numbers in the registry.
    programs: HashMap<usize, Program>,
    streams: HashSet<stream::Handle>,
    events: HashMap<stream::Handle, stream::Event>,
    handles_made: u64,
    limits: device::Limits,
    /// How a kernel failed. From then on, every call that needs the device fails in the same way.
    fault: Option<Code>,
}

/// Made by the first call. `None` if the device could not be.
static RUNTIME: OnceLock<Option<Mutex<Runtime>>> = OnceLock::new();

fn start() -> Option<Mutex<Runtime>> {
    Some(Mutex::new(Runtime {
        device: process::new_device()?,
        programs: HashMap::new(),
        streams: HashSet::new(),
        events: HashMap::new(),
        handles_made: 0,
        limits: device::Limits::default(),
        fault: None,
    }))
}

/// The last words as the program exits. Returns whether a launch failed in a way that must fail the program.
pub(crate) fn finish() -> bool {
    // If another thread is in a kernel, the process should not wait for it.
    if let Some(Ok(mut runtime)) = RUNTIME.get().and_then(Option::as_ref).map(Mutex::try_lock) {
        if runtime.flush_output() {
            let message =
                "the program ended without waiting for a kernel, so a real GPU would have lost its output";
            let help = "call `cudaDeviceSynchronize()` before `main` returns";
            process::report(&Diagnostic::note("lost-output", Span::NOWHERE, message).with_help(help));
        }
        runtime.device.memory_mut().check_all_slack();
        runtime.report_device_diagnostics();
    }
    error::has_unhandled_failure()
}

/// The frame of a call that needs a working device.
fn call(work: impl FnOnce(&mut Runtime) -> Result) -> Code {
    query(|runtime| runtime.fault.map_or_else(|| work(runtime), Err))
}

/// The frame of a call that works even after a kernel has failed.
fn query(work: impl FnOnce(&mut Runtime) -> Result) -> Code {
    error::record(with_runtime(work).unwrap_or(Err(Code::INITIALIZATION_ERROR)))
}

fn with_runtime<T>(work: impl FnOnce(&mut Runtime) -> T) -> Option<T> {
    let mut runtime = RUNTIME.get_or_init(start).as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
    let result = work(&mut runtime);
    runtime.report_device_diagnostics();
    Some(result)
}

fn put<T>(out: Out<T>, value: T) -> Result {
    out.ok_or(Code::INVALID_VALUE)?.write(value);
    Ok(())
}

/// Prints a warning at the line that called the runtime, and gives back `code` for the program.
fn warn(code: Code, kind: &'static str, message: String, help: &str) -> Code {
    process::report(&Diagnostic::warning(kind, process::calling_line(), message).with_help(help));
    code
}

impl Runtime {
    /// The program that holds a kernel or variable. It is loaded when it is first needed.
    fn load<Id>(&mut self, entry: &Entry<Id>) -> Result<&mut Program> {
        if !self.programs.contains_key(&entry.program) {
            let program = self.device.load(entry.module.clone()).map_err(|error| {
                error::count_failure();
                process::report(&error);
                Code::INITIALIZATION_ERROR
            })?;
            self.programs.insert(entry.program, program);
        }
        self.programs.get_mut(&entry.program).ok_or(Code::INITIALIZATION_ERROR)
    }

    /// Prints what kernels have printed, and says whether there was any. As on hardware, that happens when the
    /// host waits for the device or starts another launch.
    fn flush_output(&mut self) -> bool {
        let output = self.device.take_output();
        os::write_c_stdout(&output);
        !output.is_empty()
    }

    fn report_device_diagnostics(&mut self) {
        self.device.take_diagnostics().iter().for_each(process::report);
    }
}
