//! Launching kernels.
//!
//! `kernel<<<...>>>(args)` arrives in two calls: one pushes the configuration, and the kernel's stub then pops
//! it. It takes a stack, since evaluating the arguments may launch other kernels in between.
//!
//! A launch is checked against the device's limits at once, and runs later. So its fault is for later calls to
//! return, and it remembers where it came from.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;
use minicuda_vgpu::{Device, Dim3, FaultKind, LaunchConfig, LaunchError, Limit};

use super::kernel::Kernel;
use super::{
    Address, Code, Result, Stream, Work, call, checking, error, given, gpu, require, stream, texture,
    unsupported,
};
use crate::process;

/// A pointer to each argument's value.
pub(super) type Arguments = *const *const u8;

/// The innermost return addresses at a launch. They become a source line only if the kernel faults.
type CallSite = [usize; 12];

pub(super) struct Launch {
    pub kernel: Kernel,
    pub config: LaunchConfig,
    /// Laid out as the kernel's parameters are.
    pub arguments: Vec<u8>,
    is_cooperative: bool,
    site: CallSite,
}

/// What `<<<...>>>` has said about a launch whose stub is about to be called.
struct Configured {
    config: LaunchConfig,
    stream: Stream,
    site: Option<CallSite>,
}

/// `cudaLaunchConfig_t`.
#[repr(C)]
struct ExtendedConfig {
    grid: Dim3,
    block: Dim3,
    shared_bytes: u64,
    stream: Stream,
    attributes: *const Attribute,
    attribute_count: u32,
}

/// `cudaLaunchAttribute`.
#[repr(C)]
struct Attribute {
    id: i32,
    padding: i32,
    value: [u32; 16],
}

thread_local! {
    /// Static destructors may launch kernels after thread-local ones have run, so this is never dropped.
    static CONFIGURED: ManuallyDrop<RefCell<Vec<Configured>>> = ManuallyDrop::default();
}

#[unsafe(no_mangle)]
extern "C" fn __minicuda_configure(grid: Dim3, block: Dim3, shared_bytes: u64, stream: Stream) {
    let config = LaunchConfig { grid, block, shared_bytes };
    CONFIGURED.with(|stack| stack.borrow_mut().push(Configured { config, stream, site: None }));
}

#[unsafe(no_mangle)]
extern "C" fn __minicuda_set_launch_site(return_address: usize) {
    let site = std::array::from_fn(|frame| if frame == 0 { return_address } else { 0 });
    CONFIGURED.with(|stack| stack.borrow_mut().last_mut().map(|configured| configured.site = Some(site)));
}

/// # Safety
/// `arguments` must match the kernel's parameters, here and in the other functions that launch.
#[unsafe(no_mangle)]
unsafe extern "C" fn __minicuda_launch(stub: Address, arguments: Arguments) {
    let configured = CONFIGURED.with(|stack| stack.borrow_mut().pop());
    call(|| {
        let kernel = Kernel::at(stub)?;
        let Some(Configured { config, stream, site }) = configured else {
            let message =
                format!("`{}` is a kernel, but was called without `<<<blocks, threads>>>`", kernel.name());
            error::count_failure();
            process::report(&Diagnostic::error("bad-launch", process::calling_line(), message));
            return Err(Code::MISSING_CONFIGURATION);
        };
        // SAFETY: the stub passes its own parameters, whose sizes were checked when it was compiled.
        let launch = unsafe { Launch::at(site.unwrap_or_else(call_site), kernel, config, arguments, false) };
        launch.and_then(|launch| launch.issue(stream)).inspect_err(|_| error::count_rejection())
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaLaunchKernel(
    stub: Address,
    grid: Dim3,
    block: Dim3,
    arguments: Arguments,
    shared_bytes: u64,
    stream: Stream,
) -> Code {
    let config = LaunchConfig { grid, block, shared_bytes };
    // SAFETY: the program passes one pointer for each parameter, to a value of its size.
    call(|| unsafe { Launch::new(Kernel::at(stub)?, config, arguments, false) }?.issue(stream))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaLaunchCooperativeKernel(
    stub: Address,
    grid: Dim3,
    block: Dim3,
    arguments: Arguments,
    shared_bytes: u64,
    stream: Stream,
) -> Code {
    let config = LaunchConfig { grid, block, shared_bytes };
    // SAFETY: the program passes one pointer for each parameter, to a value of its size.
    call(|| unsafe { Launch::new(Kernel::at(stub)?, config, arguments, true) }?.issue(stream))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaLaunchKernelExC(
    config: Option<&ExtendedConfig>,
    stub: Address,
    arguments: Arguments,
) -> Code {
    const COOPERATIVE: i32 = 2;
    const CLUSTER_DIMENSION: i32 = 4;
    call(|| {
        let &ExtendedConfig { grid, block, shared_bytes, stream, attributes, attribute_count } =
            given(config)?;
        let mut is_cooperative = false;
        for index in 0..attribute_count as usize {
            // SAFETY: the program says how many there are.
            let attribute = given(unsafe { attributes.wrapping_add(index).as_ref() })?;
            match attribute.id {
                COOPERATIVE => is_cooperative = attribute.value[0] != 0,
                CLUSTER_DIMENSION if attribute.value[..3] != [1; 3] => {
                    return Err(unsupported("launching clusters of blocks", "use one block per cluster"));
                }
                // The others that the header names are hints.
                _ => {}
            }
        }
        let config = LaunchConfig { grid, block, shared_bytes };
        // SAFETY: the program passes one pointer for each parameter, to a value of its size.
        unsafe { Launch::new(Kernel::at(stub)?, config, arguments, is_cooperative) }?.issue(stream)
    })
}

impl Launch {
    /// Checks a launch, and takes a copy of its arguments.
    ///
    /// # Safety
    /// `arguments` must match the kernel's parameters.
    pub unsafe fn new(
        kernel: Kernel,
        config: LaunchConfig,
        arguments: Arguments,
        is_cooperative: bool,
    ) -> Result<Arc<Self>> {
        // SAFETY: the program passes one pointer for each parameter, to a value of its size.
        let launch = unsafe { Self::at(call_site(), kernel, config, arguments, is_cooperative) };
        // Unlike `<<<>>>`, these calls hand the error straight to the program.
        launch.inspect_err(|_| checking::excuse_rejections())
    }

    /// # Safety
    /// As for [`Self::new`].
    unsafe fn at(
        site: CallSite,
        kernel: Kernel,
        config: LaunchConfig,
        arguments: Arguments,
        is_cooperative: bool,
    ) -> Result<Arc<Self>> {
        let checked = kernel.program.read().check_launch(gpu::profile(), kernel.id, &config, is_cooperative);
        checked.map_err(|error| {
            let span = Some(process::calling_line()).filter(|&span| span != Span::NOWHERE);
            let diagnostic = error.diagnostic();
            checking::report_rejection(Diagnostic {
                span: span.unwrap_or(diagnostic.span),
                ..diagnostic.clone()
            });
            error_code(&error)
        })?;
        let func = kernel.function();
        require(!arguments.is_null() || func.params.is_empty())?;
        let (offsets, size) = func.param_offsets();
        let mut bytes = vec![0; size as usize];
        for (index, (param, offset)) in func.params.iter().zip(offsets).enumerate() {
            // SAFETY: there is a pointer for each parameter, to a value of its size.
            let value =
                unsafe { std::slice::from_raw_parts(*arguments.add(index), param.kind.size() as usize) };
            bytes[offset as usize..][..value.len()].copy_from_slice(value);
        }
        Ok(Arc::new(Self { kernel, config, arguments: bytes, is_cooperative, site }))
    }

    fn issue(self: Arc<Self>, stream: Stream) -> Result {
        texture::refresh_references()?;
        stream::issue(stream, Work::Kernel(self.clone())).inspect_err(|&code| {
            if code == Code::INVALID_RESOURCE_HANDLE {
                let message = format!("`{}` was not launched: its stream does not exist", self.kernel.name());
                let error = Diagnostic::error("launch-config", process::calling_line(), message);
                process::report(
                    &error.with_help("the fourth value in `<<<>>>` must come from `cudaStreamCreate`"),
                );
            }
        })
    }

    pub fn execute(&self, device: &mut Device) -> Result {
        let launch = if self.is_cooperative { Device::launch_cooperative } else { Device::launch };
        let (program, kernel) = (self.kernel.program.read(), self.kernel.id);
        let result = crate::watchdog::during(program.module(), kernel, || {
            launch(device, &program, kernel, &self.config, &self.arguments)
        });
        drop(program);
        gpu::hold_output(device);
        result.map_err(|error| {
            gpu::flush_output();
            device.take_diagnostics().iter().for_each(process::report);
            let diagnostic = error.diagnostic().clone();
            process::report(&match process::line_among(&self.site) {
                Span::NOWHERE => diagnostic,
                span => diagnostic.with_related(span, "launched here"),
            });
            error_code(&error)
        })
    }
}

fn call_site() -> CallSite {
    let mut site = CallSite::default();
    let mut slots = site.iter_mut();
    backtrace::trace(|frame| slots.next().map(|slot| *slot = frame.ip() as usize).is_some());
    site
}

fn error_code(error: &LaunchError) -> Code {
    match error {
        LaunchError::Rejected(limit, _) => match limit {
            Limit::Shape => Code::INVALID_CONFIGURATION,
            Limit::LaunchBounds => Code::LAUNCH_OUT_OF_RESOURCES,
            Limit::ResidentBlocks => Code::COOPERATIVE_LAUNCH_TOO_LARGE,
            Limit::PendingLaunches => Code::LAUNCH_PENDING_COUNT_EXCEEDED,
            Limit::Memory => Code::MEMORY_ALLOCATION,
            _ => Code::INVALID_VALUE,
        },
        LaunchError::Declined(_) => Code::NOT_SUPPORTED,
        LaunchError::Fault(fault, _) => match fault.kind {
            FaultKind::IllegalAddress { .. } => Code::ILLEGAL_ADDRESS,
            FaultKind::Misaligned { .. } => Code::MISALIGNED_ADDRESS,
            FaultKind::WrongSpace { .. } => Code::INVALID_ADDRESS_SPACE,
            FaultKind::Assert(_) => Code::ASSERT,
            FaultKind::StackOverflow => Code::HARDWARE_STACK_ERROR,
            FaultKind::BadCall { .. } => Code::INVALID_PC,
            _ => Code::LAUNCH_FAILURE,
        },
    }
}
