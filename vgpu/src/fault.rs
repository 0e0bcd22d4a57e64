//! Faults: the ways in which a running kernel fails its launch, and how each is put to a student.

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{FuncId, Loc, Space};

use crate::memory::address::space_of;
use crate::{Dim3, LaunchConfig, Memory, Program};

/// An address this close to zero is a null pointer plus an index.
const NULL_REACH: u64 = 1 << 32;
/// An address this close to an allocation is that allocation plus a 32-bit index, rather than a host pointer.
const INDEX_REACH: u64 = 1 << 36;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    pub kind: FaultKind,
    /// The kernel that failed, which may be a child of the one that the host launched.
    pub kernel: FuncId,
    pub config: LaunchConfig,
    pub loc: Loc,
    pub block: Dim3,
    pub thread: Dim3,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// `cudaErrorIllegalAddress`
    IllegalAddress { access: AccessKind, address: u64 },
    /// `cudaErrorMisalignedAddress`
    Misaligned { access: AccessKind, address: u64, align: u32 },
    /// `cudaErrorInvalidAddressSpace`: the instruction does not work on the space that the address is in.
    WrongSpace { access: AccessKind, address: u64 },
    /// `cudaErrorAssert`, with the text of the condition.
    Assert(String),
    /// `cudaErrorLaunchFailure`
    Trap,
    /// Calls nested too deeply. Hardware reports `cudaErrorIllegalAddress` or `cudaErrorHardwareStackError`.
    StackOverflow,
    /// `cudaErrorInvalidPc`: a call or launch through a pointer to no function of that type.
    BadCall { address: u64 },
    /// `free` or `delete` of what is not in use on the device's heap.
    BadFree { address: u64 },
    /// Every thread waits for another. Only a checker finds this; otherwise the launch never ends.
    Deadlock,
    /// A [`Meter`](crate::Meter) has run out.
    StepLimit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

/// A diagnostic's code, what the thread did, and what to do about it.
type Wording = (&'static str, String, String);

impl Fault {
    pub(crate) fn explain(&self, program: &Program, memory: &Memory) -> Diagnostic {
        let (module, shared) =
            (program.module(), program.static_shared_bytes(self.kernel) + self.config.shared_bytes);
        let (code, deed, help) = match self.kind {
            FaultKind::IllegalAddress { access, address } => match space_of(address) {
                Space::Global => stray_pointer(access, address, memory),
                space => outside_window(access, space, shared),
            },
            FaultKind::Misaligned { access, address, align } => (
                "misaligned",
                format!("{} {address:#x}, which is not a multiple of {align}", access.verb()),
                format!(
                    "a pointer cast to a {align}-byte type must be aligned to {align} bytes: check its offset"
                ),
            ),
            FaultKind::WrongSpace { access, address } => (
                "address-space",
                format!("{} {} memory, which this operation cannot do", access.verb(), space_of(address)),
                "atomics work on global and shared memory only, a kernel's arguments are read-only, and an \
                 instruction that names a space needs a pointer into it"
                    .into(),
            ),
            FaultKind::Assert(ref condition) => (
                "assert",
                format!("fails the assertion `{condition}`"),
                "print the values in the condition with `printf`, just before it".into(),
            ),
            FaultKind::Deadlock => ("deadlock", "waits for ever".into(), "find out what it waits for".into()),
            FaultKind::StepLimit => (
                "step-limit",
                "is still running when the limit on instructions is reached".into(),
                "check that every loop ends, in every thread".into(),
            ),
            FaultKind::Trap => ("trap", "executes a trap".into(), "find out why the kernel gets here".into()),
            FaultKind::StackOverflow => (
                "stack-overflow",
                "overflows its stack".into(),
                "check that the recursion ends, or turn it into a loop".into(),
            ),
            FaultKind::BadCall { address: 0 } => (
                "bad-call",
                "calls a null function pointer".into(),
                "set the pointer, or construct the object, before the call".into(),
            ),
            FaultKind::BadCall { address } => (
                "bad-call",
                format!("calls {address:#x}, which is no device function of that type"),
                "take a function's address, and construct an object with virtual functions, in device code"
                    .into(),
            ),
            FaultKind::BadFree { address } => (
                "bad-free",
                format!("frees {address:#x}, which is not in use on the device's heap"),
                "a kernel can free only what `malloc` or `new` gave to a kernel, and only once".into(),
            ),
        };
        let message = format!("thread {} of block {} {deed}", self.thread, self.block);
        Diagnostic::error(code, module.user_span(self.loc), message)
            .with_label(format!("in kernel `{}`", module.functions[self.kernel].source_name()))
            .with_help(help)
    }
}

impl AccessKind {
    pub(crate) fn verb(self) -> &'static str {
        match self {
            AccessKind::Read => "reads",
            AccessKind::Write => "writes",
            AccessKind::Atomic => "atomically updates",
        }
    }
}

fn stray_pointer(access: AccessKind, address: u64, memory: &Memory) -> Wording {
    let verb = access.verb();
    if (address as i64).unsigned_abs() < NULL_REACH {
        let help = "allocate it with `cudaMalloc` before the launch, and check that the call succeeded";
        return ("null-pointer", format!("{verb} through a null pointer"), help.into());
    }
    match memory.nearest(address).filter(|(_, offset)| offset.unsigned_abs() < INDEX_REACH) {
        Some((allocation, offset)) => {
            let place = match offset {
                ..0 => format!("{} bytes before the start", offset.unsigned_abs()),
                _ => format!("{} bytes past the end", offset.unsigned_abs().saturating_sub(allocation.size)),
            };
            let deed =
                format!("{verb} outside device memory, {place} of the nearest allocation, {allocation}");
            ("out-of-bounds", deed, "check the index, and that the size allocated is in bytes".into())
        }
        // User addresses have at most 48 bits on every supported host.
        None if address >> 48 == 0 && !memory.contains(address) => (
            "host-pointer",
            format!("{verb} through a host pointer ({address:#x})"),
            "a kernel cannot use host memory: copy the data to a buffer from `cudaMalloc`, and pass that"
                .into(),
        ),
        None => (
            "out-of-bounds",
            format!("{verb} through a wild pointer ({address:#x})"),
            "check that the pointer is initialised, and that the index is in range".into(),
        ),
    }
}

fn outside_window(access: AccessKind, space: Space, shared: u64) -> Wording {
    let place = match space {
        Space::Shared => format!("the block's {shared} bytes of shared memory"),
        Space::Local => "its local variables".into(),
        _ => "the kernel's arguments".into(),
    };
    let help = match space {
        Space::Shared => {
            "check the index; an `extern __shared__` array gets its size in bytes from `<<<grid, block, size>>>`"
        }
        _ => "check the index against the size of the array",
    };
    ("out-of-bounds", format!("{} outside {place}", access.verb()), help.into())
}
