//! Ends a run at Ctrl-C or when its `--timeout` is up, and says which kernel it was in.
//!
//! Compiled code never looks up from its work, since that would slow every loop. So nothing asks the kernel to
//! stop: another thread has its say, and then ends the whole process.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::Duration;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{FuncId, Module};
use minicuda_compiler::source::Span;
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

use crate::os;
use crate::report::Format;
use crate::settings::Settings;

/// As the `timeout` command has it.
const TIMED_OUT: i32 = 124;
/// A run must end even if its output is blocked.
const TIME_TO_REPORT: Duration = Duration::from_secs(2);

static KERNEL: Mutex<Option<(Arc<Module>, FuncId)>> = Mutex::new(None);
/// The same, for the signal handler, which cannot take a lock.
static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

/// Only for a process that is ours to end. The time counts from the first call.
pub fn start(settings: &Settings) {
    static STARTED: Once = Once::new();
    let (format, timeout) = (settings.format(), settings.execution.timeout);
    STARTED.call_once(|| {
        // If this fails, Ctrl-C just has nothing to say.
        let _ = os::has_default_action(SIGINT).then(|| watch_for_interrupt(format));
        timeout.into_iter().for_each(|timeout| _ = thread::spawn(move || watch_the_time(timeout, format)));
    });
}

/// Notes that a kernel is running for as long as `launch` is.
pub fn during<T>(module: &Arc<Module>, kernel: FuncId, launch: impl FnOnce() -> T) -> T {
    *running() = Some((module.clone(), kernel));
    IS_IDLE.store(false, Relaxed);
    let result = launch();
    IS_IDLE.store(true, Relaxed);
    *running() = None;
    result
}

fn running() -> MutexGuard<'static, Option<(Arc<Module>, FuncId)>> {
    KERNEL.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch_for_interrupt(format: Format) -> std::io::Result<()> {
    signal_hook::flag::register_conditional_default(SIGINT, IS_IDLE.clone())?;
    let mut signals = Signals::new([SIGINT])?;
    let wait = move || {
        signals.forever().next();
        // Dying of the signal, rather than exiting, is what makes a shell stop its script too.
        end(format, "interrupted", "interrupted", || {
            _ = signal_hook::low_level::emulate_default_handler(SIGINT)
        });
    };
    thread::Builder::new().spawn(wait).map(drop)
}

fn watch_the_time(timeout: Duration, format: Format) {
    thread::sleep(timeout);
    let why = format!("stopped after {} s", timeout.as_secs_f64());
    end(format, "timeout", &why, || signal_hook::low_level::exit(TIMED_OUT));
}

fn end(format: Format, code: &'static str, why: &str, exit: fn()) {
    thread::spawn(move || {
        thread::sleep(TIME_TO_REPORT);
        exit();
    });
    // Held to the end, so that the program goes no further.
    let running = running();
    os::flush_c_stdout();
    match &*running {
        Some((module, kernel)) => {
            let func = &module.functions[*kernel];
            let message = format!("{why}, while the kernel `{}` was running", func.source_name());
            let error = Diagnostic::error(code, module.user_span(func.loc), message);
            let help = "check that its loops end; `minicuda check` finds deadlocks, and `minicuda trace` shows a warp's steps";
            format.report(&error.with_help(help), &module.sources);
        }
        None => {
            _ = format.fail(&Diagnostic::error(
                code,
                Span::NOWHERE,
                format!("{why}, while no kernel was running"),
            ))
        }
    }
    exit();
}
