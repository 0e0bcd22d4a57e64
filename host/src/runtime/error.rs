//! Error codes, each thread's last error, and what they mean for the exit status.
//!
//! A kernel's fault always fails the program. A launch that was rejected fails it only if the program never
//! fetches the error: one that does may be probing the device's limits.

use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;
use minicuda_vgpu::MemoryError;

use crate::process;

/// `cudaError_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Code(i32);

pub(super) type Result<T = ()> = std::result::Result<T, Code>;

impl Code {
    pub const SUCCESS: Code = Code(0);
    pub const INVALID_VALUE: Code = Code(1);
    pub const MEMORY_ALLOCATION: Code = Code(2);
    pub const INITIALIZATION_ERROR: Code = Code(3);
    pub const INVALID_CONFIGURATION: Code = Code(9);
    pub const INVALID_PITCH_VALUE: Code = Code(12);
    pub const INVALID_SYMBOL: Code = Code(13);
    pub const INVALID_CHANNEL_DESCRIPTOR: Code = Code(20);
    pub const INVALID_MEMCPY_DIRECTION: Code = Code(21);
    pub const INVALID_FILTER_SETTING: Code = Code(26);
    pub const INVALID_NORM_SETTING: Code = Code(27);
    pub const MISSING_CONFIGURATION: Code = Code(52);
    pub const LAUNCH_PENDING_COUNT_EXCEEDED: Code = Code(69);
    pub const INVALID_DEVICE_FUNCTION: Code = Code(98);
    pub const INVALID_DEVICE: Code = Code(101);
    pub const UNSUPPORTED_LIMIT: Code = Code(215);
    pub const OPERATING_SYSTEM: Code = Code(304);
    pub const INVALID_RESOURCE_HANDLE: Code = Code(400);
    pub const ILLEGAL_STATE: Code = Code(401);
    pub const NOT_READY: Code = Code(600);
    pub const ILLEGAL_ADDRESS: Code = Code(700);
    pub const LAUNCH_OUT_OF_RESOURCES: Code = Code(701);
    pub const PEER_ACCESS_NOT_ENABLED: Code = Code(705);
    pub const ASSERT: Code = Code(710);
    pub const HOST_MEMORY_ALREADY_REGISTERED: Code = Code(712);
    pub const HOST_MEMORY_NOT_REGISTERED: Code = Code(713);
    pub const HARDWARE_STACK_ERROR: Code = Code(714);
    pub const MISALIGNED_ADDRESS: Code = Code(716);
    pub const INVALID_ADDRESS_SPACE: Code = Code(717);
    pub const INVALID_PC: Code = Code(718);
    pub const LAUNCH_FAILURE: Code = Code(719);
    pub const COOPERATIVE_LAUNCH_TOO_LARGE: Code = Code(720);
    pub const NOT_PERMITTED: Code = Code(800);
    pub const NOT_SUPPORTED: Code = Code(801);
    pub const CAPTURE_UNSUPPORTED: Code = Code(900);
    pub const CAPTURE_INVALIDATED: Code = Code(901);
    pub const CAPTURE_MERGE: Code = Code(902);
    pub const CAPTURE_UNMATCHED: Code = Code(903);
    pub const CAPTURE_UNJOINED: Code = Code(904);
    pub const CAPTURE_ISOLATION: Code = Code(905);
    pub const CAPTURE_IMPLICIT: Code = Code(906);
    pub const CAPTURED_EVENT: Code = Code(907);
    pub const CAPTURE_WRONG_THREAD: Code = Code(908);
    pub const GRAPH_EXEC_UPDATE_FAILURE: Code = Code(910);
}

thread_local! {
    static LAST_ERROR: Cell<Code> = const { Cell::new(Code::SUCCESS) };
    /// This thread's share of [`UNHANDLED_FAILURES`] that fetching its last error would excuse.
    static UNFETCHED_REJECTIONS: Cell<usize> = const { Cell::new(0) };
}

static UNHANDLED_FAILURES: AtomicUsize = AtomicUsize::new(0);

/// How the device failed. From then on, every call that needs it fails in the same way.
static FAULT: OnceLock<Code> = OnceLock::new();

pub(super) fn record(result: Result) -> Code {
    let code = result.err().unwrap_or(Code::SUCCESS);
    // Not being ready is an answer rather than an error.
    if code != Code::SUCCESS && code != Code::NOT_READY {
        LAST_ERROR.set(code);
    }
    code
}

pub(super) fn set_fault(code: Code) {
    count_failure();
    FAULT.get_or_init(|| code);
}

pub(super) fn check_fault() -> Result {
    FAULT.get().map_or(Ok(()), |&code| Err(code))
}

/// Reports queued work whose memory was there when it was issued, and was gone when its turn came.
pub(super) fn freed_too_soon(error: MemoryError) -> Code {
    let message = format!("work in a stream or graph failed: {error}");
    let help = "free memory once, and only after the last work that uses it";
    process::report(&Diagnostic::error("use-after-free", Span::NOWHERE, message).with_help(help));
    Code::ILLEGAL_ADDRESS
}

/// Makes the program fail, whatever it returns from `main`.
pub(crate) fn count_failure() {
    UNHANDLED_FAILURES.fetch_add(1, Ordering::Relaxed);
}

pub(super) fn count_rejection() {
    // Under `check` it is the report that fails the program, and that may be silenced.
    if process::is_checking() {
        return;
    }
    count_failure();
    UNFETCHED_REJECTIONS.set(UNFETCHED_REJECTIONS.get() + 1);
}

pub(super) fn has_unhandled_failure() -> bool {
    UNHANDLED_FAILURES.load(Ordering::Relaxed) > 0
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> Code {
    let code = cudaPeekAtLastError();
    LAST_ERROR.set(Code::SUCCESS);
    code
}

#[unsafe(no_mangle)]
extern "C" fn cudaPeekAtLastError() -> Code {
    super::checking::excuse_rejections();
    UNHANDLED_FAILURES.fetch_sub(UNFETCHED_REJECTIONS.take(), Ordering::Relaxed);
    check_fault().err().unwrap_or(LAST_ERROR.get())
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(code: Code) -> *const c_char {
    describe(code).map_or(c"unrecognized error code", |error| &error.name).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(code: Code) -> *const c_char {
    describe(code).map_or(c"unrecognized error code", |error| &error.text).as_ptr()
}

struct Description {
    code: Code,
    name: CString,
    text: CString,
}

/// The one list of errors is the header's, whose lines read `cudaErrorAssert = 710, // device-side assert...`.
fn describe(code: Code) -> Option<&'static Description> {
    fn read(line: &str) -> Option<Description> {
        let (name, rest) = line.trim().split_once(" = ")?;
        let (code, text) = rest.split_once(", // ")?;
        Some(Description {
            code: Code(code.parse().ok()?),
            name: CString::new(name).ok()?,
            text: CString::new(text).ok()?,
        })
    }
    static ERRORS: LazyLock<Vec<Description>> = LazyLock::new(|| {
        let header = minicuda_stdlib::header("common/runtime_types.h").expect("it is embedded");
        header.text.lines().filter_map(read).collect()
    });
    ERRORS.iter().find(|error| error.code == code)
}
