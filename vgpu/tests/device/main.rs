//! The device through its public interface, with kernels in IR. The engine is the interpreter unless a test says
//! otherwise.

mod control_flow;
mod faults;
mod launches;
mod memory;
mod operations;
mod printf;
mod services;
mod synchronization;
mod versions;

use minicuda_compiler::ir::{self, FuncId};
use minicuda_vgpu::{AllocationKind, Device, Engine, LaunchConfig, LaunchError, Options, Profile, Program};

/// Words in the buffer that every kernel gets as `%out`.
const WORDS: usize = 4096;

struct Rig {
    device: Device,
    program: Program,
    kernel: FuncId,
    out: u64,
}

impl Rig {
    /// A kernel that goes on from `bb0` with `body`, whose statements may be separated by `;`. It has the
    /// thread's index `%t`, its block's `%b`, and `%mine`, the address of word `%t` of `%out`.
    fn new(declarations: &str, body: &str) -> Self {
        Self::on(Profile::default(), 2, declarations, body)
    }

    fn on(profile: Profile, threads: usize, declarations: &str, body: &str) -> Self {
        Self::with_engine(Engine::Interp, profile, threads, declarations, body)
    }

    fn with_engine(engine: Engine, profile: Profile, threads: usize, declarations: &str, body: &str) -> Self {
        let text = format!(
            ".version 1; {declarations}; .kernel k(s32* %out) {{; .local &array size 16 align 4; bb0:
            %t = mov.u32 %tid.x; %b = mov.u32 %ctaid.x; %wide = cvt.u64.u32 %t; %offset = mul.u64 %wide, 4
            %mine = add.ptr %out, %offset; {body}; }}"
        );
        let parsed = ir::parse("test.simt", &text.replace(';', "\n"));
        let module = parsed.module.unwrap_or_else(|| panic!("{:#?}", parsed.diagnostics));
        let kernel = module.kernels().last().unwrap().0;
        let mut device =
            Device::new(profile, Options { engine, threads, verbose: true, ..Options::default() }).unwrap();
        let program = device.load(module).unwrap();
        let out = device.memory_mut().allocate(4 * WORDS as u64, AllocationKind::Device).unwrap();
        Self { device, program, kernel, out }
    }

    fn launch(&mut self, config: LaunchConfig) -> Result<(), LaunchError> {
        self.device.launch(&self.program, self.kernel, &config, &self.out.to_le_bytes())
    }

    fn words(&mut self, count: u32) -> Vec<i32> {
        let bytes = self.device.memory_mut().bytes(self.out, 4 * u64::from(count)).unwrap();
        bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect()
    }

    /// Runs one block, and gives each thread's word.
    fn run(&mut self, threads: u32) -> Vec<i32> {
        self.launch(LaunchConfig::new(1, threads)).unwrap();
        self.words(threads)
    }

    fn warnings(&mut self) -> Vec<&'static str> {
        let diagnostics = self.device.take_diagnostics();
        let is_verbose = |code: &&str| ["engine", "jit-compiled", "jit-declined"].contains(code);
        diagnostics.iter().map(|diagnostic| diagnostic.code).filter(|code| !is_verbose(code)).collect()
    }

    fn compiled_versions(&mut self) -> usize {
        self.device.take_diagnostics().iter().filter(|diagnostic| diagnostic.code == "jit-compiled").count()
    }
}

fn each(threads: i32, value: impl Fn(i32) -> i32) -> Vec<i32> {
    (0..threads).map(value).collect()
}

fn wide_warps() -> Profile {
    let mut profile = Profile::default();
    profile.warp_size = 64;
    profile
}
