//! The life of a whole program in this process: loading, `main`, crashes and exit.

use std::collections::HashSet;
use std::convert::Infallible;
use std::ffi::{CString, OsString};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use minicuda_compiler::diagnostic::{Diagnostic, Severity};
use minicuda_compiler::interface::Interface;
use minicuda_compiler::ir::Module;
use minicuda_compiler::source::{Sources, Span};
use minicuda_vgpu::Device;
use tempfile::TempDir;

use crate::places::find_line;
use crate::{HostObject, os, registry, runtime};

/// The exit status of a program that would have succeeded but for a failed launch or a misused device pointer.
const FAILURE: i32 = 1;

/// Shows a diagnostic to the user. It may be called from any of the program's threads.
pub type Reporter = Box<dyn Fn(&Diagnostic, &Sources) + Send + Sync>;

/// Both sides of a program.
pub struct WholeProgram {
    pub host: HostObject,
    pub module: Module,
    pub interface: Interface,
}

/// What outlives `main`, and is needed even while the runtime is locked.
struct Process {
    device: Mutex<Option<Device>>,
    module: Arc<Module>,
    reporter: Reporter,
    /// A mistake in a loop is reported once.
    reported: Mutex<HashSet<(&'static str, Span)>>,
    device_addresses: Range<u64>,
    /// Holds the shared object, whose line tables are read on demand.
    temporary: Option<TempDir>,
}

static PROCESS: OnceLock<Process> = OnceLock::new();

/// Runs the program as this process, which ends when the program does. `args` starts with the program's name.
/// Returns only if the program could not start; a process can try once.
///
/// # Safety
/// Host code is native code, and can do anything to the process.
pub unsafe fn run(
    program: WholeProgram,
    device: Device,
    args: Vec<OsString>,
    reporter: Reporter,
) -> Result<Infallible, Box<Diagnostic>> {
    let cannot_start = |why: &dyn std::fmt::Display| {
        Box::new(Diagnostic::error("host-build", Span::NOWHERE, format!("cannot start the program: {why}")))
    };
    let args = args.into_iter().map(|arg| CString::new(arg.into_encoded_bytes()));
    let args = args.collect::<Result<_, _>>().map_err(|error| cannot_start(&error))?;
    let WholeProgram { host, module, interface } = program;
    let module = Arc::new(module);
    registry::install(module.clone(), interface);

    let device_addresses = device.memory().device_addresses();
    let process = Process {
        device: Mutex::new(Some(device)),
        module,
        reporter,
        reported: Mutex::default(),
        device_addresses,
        temporary: host.temporary,
    };
    PROCESS.set(process).map_err(|_| cannot_start(&"this process has already run one"))?;
    // Static constructors may use the runtime, so all this comes before loading.
    os::on_exit(finish);
    os::on_bad_access(explain_crash);

    // SAFETY: the caller accepts what the program does.
    let status = unsafe { os::call_main(&host.path, args) }.map_err(|error| cannot_start(&error))?;
    std::process::exit(status)
}

/// Makes the process's one device, or reports why it cannot.
pub(crate) fn new_device() -> Option<Device> {
    PROCESS.get()?.device.lock().unwrap_or_else(PoisonError::into_inner).take()
}

pub(crate) fn report(diagnostic: &Diagnostic) {
    let Some(process) = PROCESS.get() else { return };
    let mut reported = process.reported.lock().unwrap_or_else(PoisonError::into_inner);
    if diagnostic.severity == Severity::Note || reported.insert((diagnostic.code, diagnostic.span)) {
        // On a terminal or in one log, what the program printed earlier should come earlier.
        os::flush_c_stdout();
        (process.reporter)(diagnostic, &process.module.sources);
    }
}

/// The innermost line of the user's host code on this thread's stack. It is slow, and meant for reports.
pub(crate) fn calling_line() -> Span {
    let Some(process) = PROCESS.get() else { return Span::NOWHERE };
    let mut found = None;
    backtrace::trace(|frame| {
        backtrace::resolve_frame(frame, |symbol| {
            if let (None, Some(path), Some(line)) = (found, symbol.filename(), symbol.lineno()) {
                found = find_line(&process.module.sources, &path.to_string_lossy(), line);
            }
        });
        found.is_none()
    });
    found.unwrap_or(Span::NOWHERE)
}

fn finish(status: i32) -> i32 {
    let launch_failed = runtime::finish();
    remove_temporary_files();
    if launch_failed && status as u8 == 0 { FAILURE } else { status }
}

fn explain_crash(address: u64) -> Option<i32> {
    let is_device_pointer = PROCESS.get()?.device_addresses.contains(&address);
    let span = calling_line();
    report(&if is_device_pointer {
        Diagnostic::error("device-pointer", span, "host code used a device pointer as if it were host memory")
            .with_label("this reads or writes memory from `cudaMalloc`")
            .with_help(
                "copy the data with `cudaMemcpy`, or use `cudaMallocManaged`; release it with `cudaFree`",
            )
    } else {
        Diagnostic::error(
            "host-crash",
            span,
            format!("host code crashed: it cannot access address {address:#x}"),
        )
        .with_help("look for a null or uninitialised pointer, an index out of range, or a huge local array")
    });
    remove_temporary_files();
    is_device_pointer.then_some(FAILURE)
}

/// Statics are never dropped, so the folder would otherwise stay.
fn remove_temporary_files() {
    if let Some(folder) = PROCESS.get().and_then(|process| process.temporary.as_ref()) {
        // Nothing more can be done about a failure as the process ends.
        let _ = std::fs::remove_dir_all(folder);
    }
}
