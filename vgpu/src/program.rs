//! Loading: giving every variable of a module an address, and finding what all of a kernel's launches share.
//!
//! Globals and constants get an allocation each. Shared variables are laid out per kernel, over those that
//! the kernel can reach, so one `__shared__` variable may have different addresses in different kernels.

use std::sync::{Arc, OnceLock};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{
    AtomicOp, FuncId, Function, GlobalId, GlobalKind, Inst, Module, Op, Operand, Service, SlotId, Space,
    Value,
};

use crate::config::Request;
use crate::machine::Machine;
use crate::memory::address::SHARED_BASE;
use crate::{AllocationKind, LaunchConfig, LaunchError, Memory, Profile, interp};

/// Hardware forgives small overruns of shared memory, so its window has slack at both ends.
const SHARED_SLACK_BEFORE: u64 = 256;
const SHARED_SLACK_AFTER: u64 = 1024;
/// Padding does not count against a device's limit, but vast alignments must not make the window vast.
const MOST_SHARED_PADDING: u32 = 256 << 10;
/// The widest access, and so the most alignment that one can need.
const VECTOR_ALIGN: u64 = 16;

/// A module that has been loaded on one device.
pub struct Program {
    module: Arc<Module>,
    addresses: Table<GlobalId, u64>,
    kernels: Table<FuncId, Option<Kernel>>,
    pub(crate) profile: Arc<Profile>,
    pub(crate) uses_heap: bool,
}

/// What is known of a kernel before any launch.
pub(crate) struct Kernel {
    pub id: FuncId,
    /// The kernel, then every function that it can call.
    pub functions: Vec<FuncId>,
    /// The generic address of each global, as this kernel sees it.
    pub addresses: Table<GlobalId, u64>,
    pub param_offsets: Vec<u32>,
    pub param_size: u32,
    /// The parameters that it plainly stores through. It may store through others too.
    pub outputs: Vec<Value>,
    /// Has it any instruction by which one block could wait for another?
    pub synchronizes: bool,
    pub static_shared: u64,
    pub max_dynamic_shared: u64,
    /// The offset of the `extern __shared__` arrays in the shared window.
    dynamic_offset: u64,
    #[cfg(feature = "jit")]
    pub compiled: crate::jit::Cache,
    pub warp_size: u32,
    /// The interpreter's form of the kernel, made at its first launch.
    pub code: OnceLock<interp::Code>,
    /// Likewise the checker's.
    pub notes: OnceLock<crate::check::Notes>,
    /// And the profiler's.
    pub marks: OnceLock<crate::profiler::Marks>,
    machine: OnceLock<Machine>,
}

/// The layout of one function's variables in local memory.
pub(crate) struct FrameLayout {
    pub offsets: Table<SlotId, u64>,
    /// A multiple of 16.
    pub size: u64,
}

impl Program {
    pub(crate) fn load(
        module: Arc<Module>,
        profile: &Profile,
        memory: &mut Memory,
    ) -> Result<Self, Box<Diagnostic>> {
        let addresses = place_globals(&module, memory)?;
        let lay_out = |(id, func): (FuncId, &Function)| {
            func.is_kernel.then(|| Kernel::new(&module, id, &addresses, profile)).transpose()
        };
        let kernels = module.functions.iter().map(lay_out).collect::<Result<_, _>>()?;
        let uses_heap = module
            .functions
            .values()
            .flat_map(Function::insts)
            .any(|inst| inst.op == Op::Service(Service::Malloc));
        let program = Self { module, addresses, kernels, profile: profile.clone().into(), uses_heap };
        program.initialize_globals(memory, false);
        Ok(program)
    }

    /// Fresh memory is zeros already, and touching a large array would make the host find pages for it.
    pub(crate) fn initialize_globals(&self, memory: &mut Memory, has_been_used: bool) {
        let Self { module, addresses, .. } = self;
        for (id, global) in module.globals.iter().filter(|(_, global)| global.space != Space::Shared) {
            let bytes = memory.bytes_mut(addresses[id], global.size).expect("a variable is never freed");
            if has_been_used {
                bytes.fill(0);
            }
            bytes.iter_mut().zip(&global.init).for_each(|(byte, init)| *byte = *init);
            for relocation in &global.relocations {
                if let Some(word) =
                    bytes.get_mut(relocation.offset as usize..).and_then(<[u8]>::first_chunk_mut)
                {
                    *word =
                        u64::from_le_bytes(*word).wrapping_add(addresses[relocation.target]).to_le_bytes();
                }
            }
        }
    }

    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// The address of a `__device__`, `__managed__` or `__constant__` variable.
    pub fn address_of(&self, global: GlobalId) -> Option<u64> {
        (self.module.globals.get(global)?.space != Space::Shared).then(|| self.addresses[global])
    }

    /// The bytes of fixed-size `__shared__` variables that a kernel uses.
    ///
    /// # Panics
    /// If the function is not a kernel.
    pub fn static_shared_bytes(&self, kernel: FuncId) -> u64 {
        self.kernel(kernel).static_shared
    }

    /// An estimate of the registers that each thread of a kernel would take on a GPU.
    pub fn registers_per_thread(&self, kernel: FuncId) -> u32 {
        self.machine(kernel).registers
    }

    pub(crate) fn machine(&self, kernel: FuncId) -> &Machine {
        let Kernel { functions, machine, .. } = self.kernel(kernel);
        machine.get_or_init(|| Machine::new(&self.module, functions, &self.profile))
    }

    /// The bytes of local memory in a kernel's own frame.
    pub fn local_bytes(&self, kernel: FuncId) -> u64 {
        FrameLayout::of(&self.module.functions[kernel]).size
    }

    /// How much dynamic shared memory a kernel's launches may ask for.
    pub fn max_dynamic_shared_bytes(&self, kernel: FuncId) -> u64 {
        self.kernel(kernel).max_dynamic_shared
    }

    /// Sets how much dynamic shared memory a kernel's launches may ask for. False if the device has less.
    pub fn allow_dynamic_shared(&mut self, kernel: FuncId, bytes: u64) -> bool {
        match &mut self.kernels[kernel] {
            Some(kernel)
                if bytes <= u64::from(self.profile.shared_memory_per_block_optin) - kernel.static_shared =>
            {
                kernel.max_dynamic_shared = bytes;
                true
            }
            _ => false,
        }
    }

    /// Would a device with this profile accept the launch?
    pub fn check_launch(
        &self,
        profile: &Profile,
        kernel: FuncId,
        config: &LaunchConfig,
        cooperative: bool,
    ) -> Result<(), LaunchError> {
        let request = self.request(profile, kernel, config);
        request.check_config()?;
        if cooperative { request.check_residency() } else { Ok(()) }
    }

    pub(crate) fn request<'a>(
        &'a self,
        profile: &'a Profile,
        id: FuncId,
        config: &'a LaunchConfig,
    ) -> Request<'a> {
        Request { profile, func: &self.module.functions[id], kernel: self.kernel(id), program: self, config }
    }

    pub(crate) fn kernel_named(&self, name: &[u8]) -> Option<FuncId> {
        self.module.kernels().find(|(_, func)| func.name.as_bytes() == name).map(|(id, _)| id)
    }

    pub(crate) fn kernel(&self, id: FuncId) -> &Kernel {
        self.kernels[id].as_ref().expect("the function is a kernel")
    }
}

impl Kernel {
    fn new(
        module: &Module,
        id: FuncId,
        addresses: &Table<GlobalId, u64>,
        profile: &Profile,
    ) -> Result<Self, Box<Diagnostic>> {
        let func = &module.functions[id];
        let functions = reachable_functions(module, id);
        let mut addresses = addresses.clone();
        let (static_shared, dynamic_offset) = place_shared(module, &functions, &mut addresses);
        let frames = functions.iter().map(|&id| FrameLayout::of(&module.functions[id]).size);
        let padding = dynamic_offset.saturating_sub(SHARED_SLACK_BEFORE + static_shared);
        let needs = [
            ("shared memory per block", static_shared, profile.shared_memory_per_block),
            ("padding between shared variables", padding, MOST_SHARED_PADDING),
            ("local memory per thread", frames.max().unwrap_or(0), profile.local_memory_per_thread),
        ];
        if let Some((what, bytes, most)) = needs.into_iter().find(|&(_, bytes, most)| bytes > most.into()) {
            let message =
                format!("`{}` uses {bytes} bytes of {what}, but the limit is {most}", func.source_name());
            let error = Diagnostic::error("too-much-memory", module.user_span(func.loc), message);
            return Err(error.with_help("make its arrays smaller, or keep the data in global memory").into());
        }
        let (param_offsets, param_size) = func.param_offsets();
        let max_dynamic_shared = u64::from(profile.shared_memory_per_block) - static_shared;
        Ok(Self {
            id,
            synchronizes: functions.iter().flat_map(|&id| module.functions[id].insts()).any(can_synchronize),
            functions,
            addresses,
            param_offsets,
            param_size,
            outputs: outputs(func),
            static_shared,
            max_dynamic_shared,
            dynamic_offset,
            #[cfg(feature = "jit")]
            compiled: Default::default(),
            warp_size: profile.warp_size,
            code: OnceLock::new(),
            notes: OnceLock::new(),
            marks: OnceLock::new(),
            machine: OnceLock::new(),
        })
    }

    /// The size of the shared window, a multiple of 128. A launch with no shared memory has no slack either.
    pub fn shared_window(&self, dynamic_bytes: u64) -> u64 {
        if self.static_shared + dynamic_bytes == 0 {
            return 0;
        }
        (self.dynamic_offset + dynamic_bytes).next_multiple_of(128) + SHARED_SLACK_AFTER
    }

    /// The part of a shared window that is not slack.
    #[cfg(feature = "jit")]
    pub fn shared_variables(window: u64) -> std::ops::Range<u64> {
        SHARED_SLACK_BEFORE..window.saturating_sub(SHARED_SLACK_AFTER)
    }
}

impl FrameLayout {
    pub fn of(func: &Function) -> Self {
        let mut end = 0u64;
        let offsets = func.slots.values().map(|slot| place(&mut end, slot.size.into(), slot.align)).collect();
        Self { offsets, size: end.next_multiple_of(VECTOR_ALIGN) }
    }
}

/// Appends an object to a layout that ends at `end`, and gives its offset. Arrays are often read through
/// vector pointers, which works on hardware by luck; aligning them makes it work here too.
fn place(end: &mut u64, size: u64, align: u32) -> u64 {
    let by_size = if size.is_multiple_of(VECTOR_ALIGN) { VECTOR_ALIGN } else { 1 };
    let offset = end.next_multiple_of(by_size.max(align.into()));
    *end = offset + size.min(1 << 40);
    offset
}

fn place_globals(module: &Module, memory: &mut Memory) -> Result<Table<GlobalId, u64>, Box<Diagnostic>> {
    let mut addresses = Table::filled(module.globals.len(), SHARED_BASE);
    for (id, global) in module.globals.iter().filter(|(_, global)| global.space != Space::Shared) {
        let span = module.user_span(global.loc);
        let kind = AllocationKind::Variable { managed: global.kind == GlobalKind::Managed };
        // Allocations are aligned to 512. A variable that wants more gets room to move up.
        let align = u64::from(global.align.max(1));
        let start = memory.allocate(global.size.saturating_add(align.saturating_sub(512)), kind).map_err(
            |error| {
                Diagnostic::error("too-much-memory", span, format!("`{}` does not fit: {error}", global.name))
            },
        )?;
        memory.set_name(start, &global.name, span);
        addresses[id] = start.next_multiple_of(align);
    }
    Ok(addresses)
}

/// Gives addresses to the shared variables that `functions` use. Returns the size of the static ones and the
/// offset of the dynamic ones.
fn place_shared(module: &Module, functions: &[FuncId], addresses: &mut Table<GlobalId, u64>) -> (u64, u64) {
    let mut used = Table::filled(module.globals.len(), false);
    for operand in functions.iter().flat_map(|&id| module.functions[id].operands()) {
        if let Operand::Global(id) = operand {
            used[id] = true;
        }
    }
    let shared = module.globals.iter().filter(|&(id, global)| used[id] && global.space == Space::Shared);
    let (dynamic, fixed): (Vec<_>, Vec<_>) =
        shared.partition(|(_, global)| global.kind == GlobalKind::Dynamic);
    let mut end = SHARED_SLACK_BEFORE;
    for (id, global) in &fixed {
        addresses[*id] = SHARED_BASE + place(&mut end, global.size, global.align);
    }
    let dynamic_align =
        dynamic.iter().map(|(_, global)| u64::from(global.align)).fold(VECTOR_ALIGN, u64::max);
    let dynamic_offset = end.next_multiple_of(dynamic_align);
    dynamic.iter().for_each(|&(id, _)| addresses[id] = SHARED_BASE + dynamic_offset);
    (fixed.iter().map(|(_, global)| global.size).fold(0, u64::saturating_add), dynamic_offset)
}

/// May a user mean the kernel with this signature? They may leave out its namespace, arguments and parameters.
pub fn is_called(signature: &str, name: &str) -> bool {
    let [instance, plain] =
        [&['('][..], &['<', '(']].map(|ends| signature.split(ends).next().unwrap_or_default());
    [signature, instance, plain, plain.rsplit("::").next().unwrap_or_default()].contains(&name)
}

fn can_synchronize(inst: &Inst) -> bool {
    inst.op.is_volatile() || matches!(inst.op, Op::Fence(_) | Op::Atomic(AtomicOp::Cas | AtomicOp::Exch, ..))
}

fn outputs(func: &Function) -> Vec<Value> {
    let definitions = func.definitions();
    let base_of =
        |pointer: &Value| definitions[*pointer].filter(|inst| inst.op == Op::PtrAdd)?.args[0].as_value();
    let stores = func.insts().filter(|inst| matches!(inst.op, Op::Store(_)));
    // Unreachable code may define a value in terms of itself, hence the bound.
    let bases =
        stores.filter_map(|store| std::iter::successors(store.args[0].as_value(), base_of).take(64).last());
    bases.filter(|&base| func.params.iter().any(|param| param.value == base)).collect()
}

fn reachable_functions(module: &Module, kernel: FuncId) -> Vec<FuncId> {
    let mut found = vec![kernel];
    let mut visited = 0;
    while let Some(&id) = found.get(visited) {
        visited += 1;
        for callee in module.functions[id].callees() {
            if !found.contains(&callee) {
                found.push(callee);
            }
        }
    }
    found
}
