//! The device: it owns the memory, loads programs and runs their kernels.

use std::sync::Arc;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{FuncId, Module, ParamKind};
use minicuda_compiler::source::Span;
use rustc_hash::FxHashSet;

use crate::launch::{Clock, Launch, Outcome, Pool, RunGrid, Setting, run_family};
use crate::memory::Heap;
use crate::profiler::{self, LaunchReport, Profiler};
use crate::walk::{self, Recording, Walker};
use crate::{
    AllocationKind, CheckOptions, Checker, Engine, Fault, LaunchConfig, Limit, Memory, Meter, Observer,
    Options, Profile, Program, interp,
};

const DEFAULT_PRINTF_LIMIT: usize = 8 << 20;
const DEFAULT_HEAP_LIMIT: u64 = 8 << 20;
const SMALLEST_HEAP: u64 = 4 << 10;
const COUNTER_BYTES: u64 = 8;

pub struct Device {
    profile: Profile,
    options: Options,
    memory: Memory,
    pool: Pool,
    clock: Clock,
    /// Empty until a program needs it.
    heap: Heap,
    heap_limit: u64,
    grid_counter: Option<u64>,
    output: Vec<u8>,
    printf_limit: usize,
    diagnostics: Vec<Diagnostic>,
    /// A kernel that is launched in a loop earns each warning once.
    reported: FxHashSet<(&'static str, Span)>,
    checker: Option<Box<Checker>>,
    profiler: Option<Box<Profiler>>,
    walker: Option<Box<Walker>>,
    meter: Option<Meter>,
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
    Fault(Box<Fault>, Box<Diagnostic>),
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
            heap: Heap::default(),
            heap_limit: DEFAULT_HEAP_LIMIT,
            grid_counter: None,
            output: Vec::new(),
            printf_limit: DEFAULT_PRINTF_LIMIT,
            diagnostics: Vec::new(),
            reported: FxHashSet::default(),
            checker: None,
            profiler: None,
            walker: None,
            meter: None,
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

    /// Has later launches checked. Findings join the diagnostics. Only unoptimised programs show all their mistakes.
    pub fn start_checking(&mut self, options: CheckOptions) {
        self.memory.keep_journal();
        self.checker = Some(Checker::new(options).into());
    }

    pub fn checker(&mut self) -> Option<&mut Checker> {
        let checker = self.checker.as_deref_mut()?;
        checker.catch_up(&mut self.memory);
        Some(checker)
    }

    /// Has later launches profiled, unless they are being checked.
    pub fn start_profiling(&mut self, options: profiler::Options) {
        self.profiler = Some(Profiler::new(options).into());
    }

    /// A report on each grid that has run to its end since the last call, children included.
    pub fn take_reports(&mut self) -> Vec<Arc<LaunchReport>> {
        self.profiler.as_mut().map(|profiler| std::mem::take(&mut profiler.reports)).unwrap_or_default()
    }

    /// Has some warps of later launches recorded, in place of profiling. Only unoptimised programs keep every
    /// branch and variable of their source.
    pub fn start_recording(&mut self, options: walk::Options) {
        self.walker = Some(Walker::new(options).into());
    }

    pub fn stop_recording(&mut self) -> Recording {
        self.walker.take().map(|walker| walker.finish()).unwrap_or_default()
    }

    /// Has later launches interpreted and counted, unless something else watches them. They fail once they have
    /// run `limit` warp instructions between them.
    pub fn start_metering(&mut self, limit: u64) {
        self.meter = Some(Meter::new(limit));
    }

    pub fn stop_metering(&mut self) -> Meter {
        self.meter.take().unwrap_or_default()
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
        self.launch_with(program, kernel, config, arguments, |launch, run_grid| run_family(launch, run_grid))
    }

    /// Like [`Device::launch`], for a kernel whose blocks may wait for each other at a barrier across the grid.
    pub fn launch_cooperative(
        &mut self,
        program: &Program,
        kernel: FuncId,
        config: &LaunchConfig,
        arguments: &[u8],
    ) -> Result<(), LaunchError> {
        let grid_counter = match self.grid_counter {
            Some(address) => address,
            None => self.reserve("the grid's barrier", COUNTER_BYTES)?,
        };
        self.grid_counter = Some(grid_counter);
        self.memory.bytes_mut(grid_counter, COUNTER_BYTES).expect("it is never freed").fill(0);
        self.launch_with(program, kernel, config, arguments, |launch, run_grid| {
            launch.request().check_residency()?;
            launch.grid_counter = grid_counter;
            run_family(launch, run_grid)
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
            Ok(Outcome::default())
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
            run_family(launch, &mut |grid| Ok(interp::run_observed(grid, observer)))
        })
    }

    /// What kernels have printed since the last call: each launch's blocks in index order.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    /// The warnings, notes and findings since the last call.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        let findings = self.checker().map(Checker::take_findings).unwrap_or_default();
        self.diagnostics.extend(findings.into_iter().chain(self.memory.take_overrun()));
        std::mem::take(&mut self.diagnostics)
    }

    /// How many bytes of output are kept between calls of [`Device::take_output`].
    pub fn printf_limit(&self) -> usize {
        self.printf_limit
    }

    pub fn set_printf_limit(&mut self, bytes: usize) {
        self.printf_limit = bytes;
    }

    /// The size of the heap that kernels `malloc` from.
    pub fn heap_limit(&self) -> u64 {
        self.heap_limit
    }

    /// False if it is too late: the heap is made at the first launch of a program that uses it.
    pub fn set_heap_limit(&mut self, bytes: u64) -> bool {
        let is_in_time = self.heap.size() == 0 || bytes == self.heap_limit;
        if is_in_time {
            self.heap_limit = bytes.max(SMALLEST_HEAP);
        }
        is_in_time
    }

    /// Empties the heap, and restores the limits.
    pub fn reset(&mut self) {
        if let Some(start) = std::mem::take(&mut self.heap).start() {
            self.memory.release(start);
        }
        (self.heap_limit, self.printf_limit) = (DEFAULT_HEAP_LIMIT, DEFAULT_PRINTF_LIMIT);
    }

    /// Gives a program's variables their initial values again.
    pub fn reinitialize(&mut self, program: &Program) {
        program.initialize_globals(&mut self.memory, true);
    }

    /// Allocates memory for the device's own use.
    fn reserve(&mut self, name: &str, size: u64) -> Result<u64, LaunchError> {
        let address =
            self.memory.allocate(size, AllocationKind::Variable { managed: false }).map_err(|error| {
                let error =
                    Diagnostic::error("out-of-memory", Span::NOWHERE, format!("no room for {name}: {error}"));
                LaunchError::Rejected(Limit::Memory, error.into())
            })?;
        self.memory.set_name(address, name, Span::NOWHERE);
        Ok(address)
    }

    /// Everything about a launch but running its blocks, which is up to `engine`. It is handed the usual way to run one grid.
    fn launch_with(
        &mut self,
        program: &Program,
        id: FuncId,
        config: &LaunchConfig,
        arguments: &[u8],
        engine: impl FnOnce(&mut Launch, &mut RunGrid) -> Result<Outcome, LaunchError>,
    ) -> Result<(), LaunchError> {
        assert_eq!(program.kernel(id).warp_size, self.profile.warp_size, "the program is another device's");
        if program.uses_heap && self.heap.size() == 0 {
            let start = self.reserve("the device heap", self.heap_limit)?;
            self.heap = Heap::new(start..start + self.heap_limit);
        }
        self.note_buffers(program, id, arguments);
        if let Some(checker) = &mut self.checker {
            checker.catch_up(&mut self.memory);
        }
        let allocations = self.profiler.iter().flat_map(|_| self.memory.allocations());
        let pinned: Vec<_> = allocations
            .filter(|it| it.kind == AllocationKind::Pinned)
            .map(|it| it.address..it.address + it.size)
            .collect();
        let setting = Setting {
            pinned: &pinned,
            program,
            module: program.module(),
            profile: &self.profile,
            options: &self.options,
            arena: self.memory.bounds(),
            heap: &self.heap,
            clock: &self.clock,
            waiting_ancestors: 0,
        };
        let output_room = self.printf_limit.saturating_sub(self.output.len());
        let mut launch = Launch { output_room, ..Launch::new(setting, id, *config, arguments) };
        launch.request().check(arguments)?;
        let outcome = engine(&mut launch, &mut |grid| match (
            &mut self.walker,
            self.checker.as_deref_mut(),
            &mut self.profiler,
        ) {
            (Some(walker), checker, _) => walker.run_grid(grid, &mut self.pool, checker, &self.memory),
            (None, Some(checker), _) => checker.run_grid(grid, &mut self.pool, None),
            (None, None, Some(profiler)) => profiler.run_grid(grid, &mut self.pool),
            (None, None, None) if let Some(meter) = &mut self.meter => Ok(meter.run_grid(grid)),
            (None, None, None) => grid.run(&mut self.pool),
        })?;
        self.output.extend(outcome.output);
        let is_new = |diagnostic: &Diagnostic| {
            diagnostic.span == Span::NOWHERE || self.reported.insert((diagnostic.code, diagnostic.span))
        };
        self.diagnostics.extend(outcome.diagnostics.into_iter().filter(is_new));
        let mut findings = self.checker.as_deref_mut().map(Checker::take_findings).unwrap_or_default();
        if findings.iter().any(|finding| matches!(finding.code, "out-of-bounds" | "use-after-free")) {
            self.memory.ignore_overruns();
        }
        let result = outcome.fault.map_or(Ok(()), |fault| {
            let diagnostic = fault.explain(program, &self.memory);
            // The checker may have seen it coming, and knows more about it.
            let same =
                findings.iter().position(|it| (it.code, it.span) == (diagnostic.code, diagnostic.span));
            Err(LaunchError::Fault(
                fault.into(),
                same.map_or(diagnostic, |index| findings.remove(index)).into(),
            ))
        });
        self.diagnostics.append(&mut findings);
        result
    }

    /// Tells the memory which parameter each buffer is passed as, so that messages can name it.
    fn note_buffers(&mut self, program: &Program, id: FuncId, arguments: &[u8]) {
        let module = program.module();
        let func = &module.functions[id];
        for (param, &offset) in func.params.iter().zip(&program.kernel(id).param_offsets) {
            if let ParamKind::Buffer { element, .. } = param.kind
                && let Some(name) = &func.values[param.value].name
                && let Some(&address) = arguments.get(offset as usize..).and_then(<[u8]>::first_chunk)
            {
                let span = module.user_span(func.loc);
                let outputs = &program.kernel(id).outputs;
                let is_output = (!outputs.is_empty()).then(|| outputs.contains(&param.value));
                self.memory.note_argument(u64::from_le_bytes(address), name, span, element, is_output);
            }
        }
    }
}
