//! The device: it owns the memory, loads programs and runs their kernels.

use std::sync::Arc;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{FuncId, Module, ParamKind};
use minicuda_compiler::source::Span;
use rustc_hash::FxHashSet;

use crate::config::Request;
use crate::launch::{Clock, Launch, Outcome, Pool};
use crate::{Engine, Fault, LaunchConfig, Limit, Memory, Observer, Options, Profile, Program, interp};

const DEFAULT_PRINTF_LIMIT: usize = 8 << 20;

pub struct Device {
    profile: Profile,
    options: Options,
    memory: Memory,
    pool: Pool,
    clock: Clock,
    output: Vec<u8>,
    printf_limit: usize,
    diagnostics: Vec<Diagnostic>,
    /// A kernel that is launched in a loop earns each warning once.
    reported: FxHashSet<(&'static str, Span)>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LaunchError {
    /// The launch broke a limit, and nothing ran. The diagnostic points at the kernel.
    #[error("{}", .1.message)]
    Rejected(Limit, Box<Diagnostic>),
    /// The JIT cannot run this kernel, and [`Options::no_fallback`] is set.
    #[error("{}", .0.message)]
    Declined(Box<Diagnostic>),
    /// A thread failed. If several did, this is one from the lowest block.
    #[error("{}", .1.message)]
    Fault(Fault, Box<Diagnostic>),
}

impl LaunchError {
    pub fn diagnostic(&self) -> &Diagnostic {
        let (Self::Rejected(_, diagnostic) | Self::Declined(diagnostic) | Self::Fault(_, diagnostic)) = self;
        diagnostic
    }
}

impl Device {
    pub fn new(profile: Profile, options: Options) -> Result<Self, Box<Diagnostic>> {
        let error = |message: String| Diagnostic::error("device", Span::NOWHERE, message);
        profile.check().map_err(|problem| error(problem.to_string()))?;
        if !Engine::supported().contains(&options.engine) {
            let help = format!("the best engine here is {}", Engine::best());
            return Err(error(format!("this host cannot run the engine {}", options.engine))
                .with_help(help)
                .into());
        }
        let memory = Memory::new(profile.global_memory).ok_or_else(|| {
            error("cannot reserve addresses for device memory".into()).with_help("raise `ulimit -v`")
        })?;
        Ok(Self {
            pool: Pool::new(options.threads),
            clock: Clock::new(profile.clock_khz),
            profile,
            options,
            memory,
            output: Vec::new(),
            printf_limit: DEFAULT_PRINTF_LIMIT,
            diagnostics: Vec::new(),
            reported: FxHashSet::default(),
        })
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub fn memory_mut(&mut self) -> &mut Memory {
        &mut self.memory
    }

    /// Places and initialises the variables of a module, which must have passed the verifier.
    pub fn load(&mut self, module: impl Into<Arc<Module>>) -> Result<Program, Box<Diagnostic>> {
        Program::load(module.into(), &self.profile, &mut self.memory)
    }

    /// Runs a kernel to its end. `arguments` are laid out as `Function::param_offsets` says.
    ///
    /// # Panics
    /// If `kernel` is not one of the program's kernels.
    pub fn launch(
        &mut self,
        program: &Program,
        kernel: FuncId,
        config: &LaunchConfig,
        arguments: &[u8],
    ) -> Result<(), LaunchError> {
        self.launch_with(program, kernel, config, arguments, |launch, pool| match launch.options.engine {
            #[cfg(feature = "jit")]
            Engine::Jit(simd) => crate::jit::run(launch, pool, simd),
            _ => Ok(interp::run(launch, pool)),
        })
    }

    /// What the JIT makes of a kernel for launches like `config`, as text. The host need not have `simd`.
    #[cfg(feature = "jit")]
    pub fn jit_listing(
        &mut self,
        program: &Program,
        kernel: FuncId,
        config: &LaunchConfig,
        simd: crate::Simd,
        stage: crate::Stage,
    ) -> Result<String, LaunchError> {
        let (arguments, mut text) = (vec![0; program.kernel(kernel).param_size as usize], String::new());
        self.launch_with(program, kernel, config, &arguments, |launch, _| {
            text = crate::jit::listing(launch, simd, stage)?;
            Ok(Outcome { output: Vec::new(), diagnostics: Vec::new(), fault: None })
        })?;
        Ok(text)
    }

    /// Like [`Device::launch`], but in the interpreter and on this thread, telling `observer` of every step.
    pub fn launch_observed(
        &mut self,
        program: &Program,
        kernel: FuncId,
        config: &LaunchConfig,
        arguments: &[u8],
        observer: &mut impl Observer,
    ) -> Result<(), LaunchError> {
        self.launch_with(program, kernel, config, arguments, |launch, _| {
            Ok(interp::run_observed(launch, observer))
        })
    }

    /// What kernels have printed since the last call: each launch's blocks in index order.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    /// The warnings and notes since the last call.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        self.diagnostics.extend(self.memory.take_overrun());
        std::mem::take(&mut self.diagnostics)
    }

    /// How many bytes of output are kept between calls of [`Device::take_output`].
    pub fn printf_limit(&self) -> usize {
        self.printf_limit
    }

    pub fn set_printf_limit(&mut self, bytes: usize) {
        self.printf_limit = bytes;
    }

    /// Everything about a launch but running its blocks, which is up to `engine`.
    fn launch_with(
        &mut self,
        program: &Program,
        id: FuncId,
        config: &LaunchConfig,
        arguments: &[u8],
        engine: impl FnOnce(&Launch, &mut Pool) -> Result<Outcome, LaunchError>,
    ) -> Result<(), LaunchError> {
        let (module, kernel) = (program.module(), program.kernel(id));
        assert_eq!(kernel.warp_size, self.profile.warp_size, "the program was loaded on another device");
        let func = &module.functions[id];
        Request { profile: &self.profile, func, kernel, span: module.user_span(func.loc), config }
            .check(arguments)?;
        self.note_buffers(program, id, arguments);
        let launch = Launch {
            module,
            func,
            kernel,
            profile: &self.profile,
            options: &self.options,
            config: *config,
            params: arguments,
            shared_size: kernel.shared_window(config.shared_bytes),
            arena: self.memory.bounds(),
            clock: &self.clock,
            output_room: self.printf_limit.saturating_sub(self.output.len()),
            progress: Default::default(),
        };
        let outcome = engine(&launch, &mut self.pool)?;
        self.output.extend(outcome.output);
        let is_new = |diagnostic: &Diagnostic| self.reported.insert((diagnostic.code, diagnostic.span));
        self.diagnostics.extend(outcome.diagnostics.into_iter().filter(is_new));
        outcome.fault.map_or(Ok(()), |fault| {
            let diagnostic = fault.explain(&launch, &self.memory);
            Err(LaunchError::Fault(fault, diagnostic.into()))
        })
    }

    /// Tells the memory which parameter each buffer is passed as, so that messages can name it.
    fn note_buffers(&mut self, program: &Program, id: FuncId, arguments: &[u8]) {
        let module = program.module();
        let func = &module.functions[id];
        for (param, &offset) in func.params.iter().zip(&program.kernel(id).param_offsets) {
            if let ParamKind::Buffer { element, .. } = param.kind
                && let Some(name) = &func.values[param.value].name
                && let Some(&address) = arguments[offset as usize..].first_chunk()
            {
                let span = module.user_span(func.loc);
                let outputs = &program.kernel(id).outputs;
                let is_output = (!outputs.is_empty()).then(|| outputs.contains(&param.value));
                self.memory.note_argument(u64::from_le_bytes(address), name, span, element, is_output);
            }
        }
    }
}
