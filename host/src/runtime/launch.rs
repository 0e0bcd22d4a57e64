//! Launching kernels.
//!
//! `kernel<<<...>>>(args)` arrives in two calls: one pushes the configuration, and the kernel's stub then pops
//! it. It takes a stack, since evaluating the arguments may launch other kernels in between.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::FuncId;
use minicuda_compiler::source::Span;
use minicuda_vgpu::{Dim3, FaultKind, LaunchConfig, LaunchError, Limit};

use super::stream::Handle;
use super::{Address, Code, Result, Runtime, call, error};
use crate::process;
use crate::registry::{self, Entry};

thread_local! {
    /// Static destructors may launch kernels after thread-local ones have run, so this is never dropped.
    static CONFIGURED: ManuallyDrop<RefCell<Vec<(LaunchConfig, Handle)>>> = ManuallyDrop::default();
}

/// A pointer to each argument's value.
type Arguments = *const *const u8;

#[unsafe(no_mangle)]
pub(super) extern "C" fn __minicuda_configure(grid: Dim3, block: Dim3, shared_bytes: u64, stream: Handle) {
    CONFIGURED.with(|stack| stack.borrow_mut().push((LaunchConfig { grid, block, shared_bytes }, stream)));
}

/// # Safety
/// `arguments` must match the kernel's parameters.
#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn __minicuda_launch(stub: Address, arguments: Arguments) {
    let configured = CONFIGURED.with(|stack| stack.borrow_mut().pop());
    call(|runtime| {
        let kernel = kernel_at(stub)?;
        let Some((config, stream)) = configured else {
            let name = kernel.module.functions[kernel.id].source_name();
            let message = format!("`{name}` is a kernel, but was called without `<<<blocks, threads>>>`");
            return Err(refuse(Code::MISSING_CONFIGURATION, "bad-launch", &message));
        };
        // SAFETY: the stub passes its own parameters, whose sizes were checked when it was compiled.
        let result = unsafe { runtime.launch(&kernel, &config, stream, arguments) };
        result.inspect_err(|_| error::count_rejection())
    });
}

/// # Safety
/// `arguments` must match the kernel's parameters.
#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn cudaLaunchKernel(
    stub: Address,
    grid: Dim3,
    block: Dim3,
    arguments: Arguments,
    shared_bytes: u64,
    stream: Handle,
) -> Code {
    let config = LaunchConfig { grid, block, shared_bytes };
    // SAFETY: the caller promises it.
    call(|runtime| unsafe { runtime.launch(&kernel_at(stub)?, &config, stream, arguments) })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaFuncSetCacheConfig(stub: Address, _preference: i32) -> Code {
    call(|_| kernel_at(stub).map(drop))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaFuncSetAttribute(stub: Address, attribute: i32, value: i32) -> Code {
    const MAX_DYNAMIC_SHARED_MEMORY_SIZE: i32 = 8;
    const PREFERRED_SHARED_MEMORY_CARVEOUT: i32 = 9;
    call(|runtime| {
        let kernel = kernel_at(stub)?;
        let accepted = match attribute {
            MAX_DYNAMIC_SHARED_MEMORY_SIZE => {
                runtime.load(&kernel)?.allow_dynamic_shared(kernel.id, value as u64)
            }
            PREFERRED_SHARED_MEMORY_CARVEOUT => (-1..=100).contains(&value),
            _ => false,
        };
        if accepted { Ok(()) } else { Err(Code::INVALID_VALUE) }
    })
}

fn kernel_at(stub: Address) -> Result<Entry<FuncId>> {
    registry::kernel(stub).ok_or(Code::INVALID_DEVICE_FUNCTION)
}

impl Runtime {
    /// Fails if the kernel could not start. As on hardware, its fault is for later calls to return.
    ///
    /// # Safety
    /// `arguments` must match the kernel's parameters.
    unsafe fn launch(
        &mut self,
        kernel: &Entry<FuncId>,
        config: &LaunchConfig,
        stream: Handle,
        arguments: Arguments,
    ) -> Result {
        self.flush_output();
        self.load(kernel)?;
        let func = &kernel.module.functions[kernel.id];
        self.check_stream(stream).inspect_err(|_| {
            let message = format!("`{}` was not launched: its stream does not exist", func.source_name());
            let error = Diagnostic::error("launch-config", process::calling_line(), message);
            process::report(
                &error.with_help("the fourth value in `<<<>>>` must come from `cudaStreamCreate`"),
            );
        })?;
        if arguments.is_null() && !func.params.is_empty() {
            return Err(Code::INVALID_VALUE);
        }
        let (offsets, size) = func.param_offsets();
        let mut bytes = vec![0; size as usize];
        for (index, (param, offset)) in func.params.iter().zip(offsets).enumerate() {
            // SAFETY: there is a pointer for each parameter, to a value of its size.
            let value =
                unsafe { std::slice::from_raw_parts(*arguments.add(index), param.kind.size() as usize) };
            bytes[offset as usize..][..value.len()].copy_from_slice(value);
        }
        self.device
            .launch(&self.programs[&kernel.program], kernel.id, config, &bytes)
            .or_else(|error| self.launch_failed(error))
    }

    fn launch_failed(&mut self, error: LaunchError) -> Result {
        let (code, diagnostic) = match error {
            LaunchError::Rejected(limit, diagnostic) => {
                let span = Some(process::calling_line()).filter(|&span| span != Span::NOWHERE);
                process::report(&Diagnostic { span: span.unwrap_or(diagnostic.span), ..*diagnostic });
                return Err(rejection_code(limit));
            }
            LaunchError::Declined(diagnostic) => (Code::NOT_SUPPORTED, diagnostic),
            LaunchError::Fault(fault, diagnostic) => (fault_code(&fault.kind), diagnostic),
        };
        self.fault = Some(code);
        error::count_failure();
        self.flush_output();
        self.report_device_diagnostics();
        process::report(&match process::calling_line() {
            Span::NOWHERE => *diagnostic,
            span => diagnostic.with_related(span, "launched here"),
        });
        Ok(())
    }
}

/// Reports a mistake that nvcc would have caught, or that it would have compiled and we cannot.
fn refuse(code: Code, kind: &'static str, message: &str) -> Code {
    error::count_failure();
    process::report(&Diagnostic::error(kind, process::calling_line(), message));
    code
}

fn rejection_code(limit: Limit) -> Code {
    match limit {
        Limit::Shape => Code::INVALID_CONFIGURATION,
        Limit::LaunchBounds => Code::LAUNCH_OUT_OF_RESOURCES,
        _ => Code::INVALID_VALUE,
    }
}

fn fault_code(fault: &FaultKind) -> Code {
    match fault {
        FaultKind::IllegalAddress { .. } => Code::ILLEGAL_ADDRESS,
        FaultKind::Misaligned { .. } => Code::MISALIGNED_ADDRESS,
        FaultKind::WrongSpace { .. } => Code::INVALID_ADDRESS_SPACE,
        FaultKind::Assert(_) => Code::ASSERT,
        FaultKind::StackOverflow => Code::HARDWARE_STACK_ERROR,
        _ => Code::LAUNCH_FAILURE,
    }
}
