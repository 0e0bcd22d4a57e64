//! The life of a program's process: its start, its reports, its crashes and its exit.
//!
//! The runtime may also be a guest, in a library that Python has loaded, say. It then leaves the process's signals
//! and exit status alone.

mod lines;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::convert::Infallible;
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};

use minicuda_compiler::diagnostic::{Diagnostic, Severity};
use minicuda_compiler::interface::Interface;
use minicuda_compiler::ir::Module;
use minicuda_compiler::link::Linked;
use minicuda_compiler::source::{SourceFile, Sources, Span};
use minicuda_vgpu::{Device, Profile};

pub(crate) use self::lines::{calling_line, line_among, remembered_calling_line, text_of_line};
use crate::build::Binary;
use crate::settings::Settings;
use crate::{os, runtime, watchdog};

/// The exit status of a program that would have succeeded but for a failed launch or a misused device pointer.
const FAILURE: i32 = 1;

/// Runs a program in place of this process. `args` starts with the program's name.
///
/// # Safety
/// Where the program cannot be an executable, its native code runs in this process.
pub unsafe fn run(
    program: Binary,
    args: Vec<OsString>,
    settings: &Settings,
) -> Result<Infallible, Box<Diagnostic>> {
    let cannot_start = |why: &dyn std::fmt::Display| {
        Box::new(Diagnostic::error("host-build", Span::NOWHERE, format!("cannot start the program: {why}")))
    };
    if !program.is_executable {
        // SAFETY: the caller accepts what the program does.
        let library = unsafe { load(program, settings) }?;
        // SAFETY: likewise.
        std::process::exit(unsafe { library.call_main(args) }.map_err(|why| cannot_start(&why))?)
    }
    // A bare name would be looked for on PATH.
    let mut command = Command::new(Path::new(".").join(&program.path));
    os::name_program(command.args(&args[1..]).envs(settings.variables()), &args[0]);
    let Some(folder) = program.temporary else {
        return Err(cannot_start(&os::replace_process(&mut command)));
    };
    let status = command.status().map_err(|why| cannot_start(&why))?;
    drop(folder);
    os::exit_like(status)
}

/// Loads host code into this process, which becomes the program's.
///
/// # Safety
/// Host code is native code, and can do anything to the process.
pub(crate) unsafe fn load(library: Binary, settings: &Settings) -> Result<os::Library, Box<Diagnostic>> {
    PROCESS.get_or_init(|| Process::new(settings));
    take_over();
    // SAFETY: the caller accepts what the code does.
    unsafe { os::Library::open(&library.path) }.map_err(|why| {
        Diagnostic::error("host-build", Span::NOWHERE, format!("cannot load the program: {why}")).into()
    })
}

/// What outlives `main`, and is needed even while the runtime is locked.
struct Process {
    settings: Settings,
    profile: Profile,
    /// The files of all the process's programs, so that a span means the same everywhere.
    sources: Mutex<Sources>,
    /// A mistake in a loop is reported once.
    reported: Mutex<HashSet<(&'static str, Span)>>,
    /// What has been reported, if the lab is to show it too.
    shown: Mutex<Vec<Diagnostic>>,
    has_findings: AtomicBool,
    /// By the return addresses on the stack.
    calling_lines: Mutex<HashMap<Vec<usize>, Span>>,
    device_addresses: OnceLock<Range<u64>>,
}

static PROCESS: OnceLock<Process> = OnceLock::new();

impl Process {
    fn get() -> &'static Process {
        PROCESS.get_or_init(|| Process::new(&Settings::default()))
    }

    fn new(settings: &Settings) -> Self {
        let give_up = |error: Box<Diagnostic>| -> ! {
            settings.format().fail(&error);
            os::exit_at_once(FAILURE)
        };
        let settings = settings.or_environment().unwrap_or_else(|error| give_up(error));
        let profile = settings.profile().unwrap_or_else(|error| give_up(error));
        let (sources, reported, shown, has_findings, calling_lines, device_addresses) = Default::default();
        Process { settings, profile, sources, reported, shown, has_findings, calling_lines, device_addresses }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Device code has turned up in the executable or library that holds this address.
pub(crate) fn adopt(binary: u64) {
    if os::is_in_executable(binary) {
        take_over();
    } else {
        static GUEST: Once = Once::new();
        // What kernels printed must still come out.
        GUEST.call_once(|| os::on_exit(finish));
    }
}

static OWNED: Once = Once::new();

fn take_over() {
    OWNED.call_once(|| {
        os::on_exit(finish);
        os::on_bad_access(explain_crash);
        watchdog::start(&Process::get().settings);
    });
}

/// Makes the process's one device, or reports why it cannot.
pub(crate) fn new_device() -> Option<Device> {
    let process = Process::get();
    let device = process.settings.new_device(process.profile.clone()).map_err(|error| report(&error)).ok()?;
    process.device_addresses.get_or_init(|| device.memory().device_addresses());
    Some(device)
}

pub(crate) fn add_sources(files: &BTreeMap<String, String>) {
    let mut sources = lock(&Process::get().sources);
    for (name, text) in files {
        let file = SourceFile { name: name.clone(), text: Some(text[..].into()), builtin: false };
        if !sources.values().any(|known| *known == file) {
            sources.push(file);
        }
    }
}

/// Runs `link` with the device's `__CUDA_ARCH__` and the known sources, which it adds to. Errors end the process.
pub(crate) fn link_device_code(link: impl FnOnce(u32, &Sources) -> Linked) -> (Module, Vec<Interface>) {
    let process = Process::get();
    let mut known = lock(&process.sources);
    let Linked { sources, diagnostics, module, interfaces } = link(process.profile.cuda_arch(), &known);
    *known = sources;
    drop(known);
    // Warnings were for the build to show.
    diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).for_each(report);
    (module.unwrap_or_else(|| os::exit_at_once(FAILURE)), interfaces)
}

pub(crate) fn fail(error: &Diagnostic) -> ! {
    report(error);
    os::exit_at_once(FAILURE)
}

pub(crate) fn is_checking() -> bool {
    Process::get().settings.check
}

pub(crate) fn is_profiling() -> bool {
    PROCESS.get().is_some_and(|process| process.settings.profile)
}

fn is_observed() -> bool {
    PROCESS.get().is_some_and(|process| process.settings.profile || process.settings.walk.is_some())
}

pub(crate) fn pass_limits() -> minicuda_compiler::passes::Options {
    Process::get().settings.pass_limits()
}

pub(crate) fn report(diagnostic: &Diagnostic) {
    let process = Process::get();
    let Some(diagnostic) = &process.settings.judge(diagnostic) else { return };
    process.has_findings.fetch_or(process.settings.check && diagnostic.is_error(), Ordering::Relaxed);
    let mut reported = lock(&process.reported);
    if diagnostic.severity == Severity::Note || reported.insert((diagnostic.code, diagnostic.span)) {
        // On a terminal or in one log, what the program printed earlier should come earlier.
        os::flush_c_stdout();
        process.settings.format().report(diagnostic, &lock(&process.sources));
        lock(&process.shown).extend(process.settings.lab_part.is_some().then(|| diagnostic.clone()));
    }
}

/// Has `check` reported an error?
pub fn has_findings() -> bool {
    PROCESS.get().is_some_and(|process| process.has_findings.load(Ordering::Relaxed))
}

fn finish(status: i32) -> i32 {
    let has_failed = runtime::finish() | has_findings() | (is_observed() && !conclude());
    if has_failed && status as u8 == 0 && OWNED.is_completed() { FAILURE } else { status }
}

/// False if that fails.
fn conclude() -> bool {
    let Process { settings, profile, sources, shown, .. } = Process::get();
    os::flush_c_stdout();
    let said = runtime::take_observed().conclude(settings, profile, &lock(shown), &lock(sources));
    said.iter().for_each(report);
    !said.iter().any(Diagnostic::is_error)
}

fn explain_crash(address: u64) -> Option<i32> {
    let is_device_pointer =
        Process::get().device_addresses.get().is_some_and(|range| range.contains(&address));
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
    is_device_pointer.then_some(FAILURE)
}
