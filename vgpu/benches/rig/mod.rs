//! A device with the kernels of `kernels.cu` and their arguments.

use std::time::{Duration, Instant};

use minicuda_compiler::ir::{FuncId, Module};
use minicuda_compiler::preprocess::Loader;
use minicuda_vgpu::{AllocationKind, Device, Dim3, Engine, LaunchConfig, Options, Profile, Program};

pub struct Rig {
    pub device: Device,
    pub program: Program,
    pub arguments: Vec<u8>,
}

/// For square matrices of this side.
pub fn kernels(side: u32) -> [(&'static str, LaunchConfig); 5] {
    let rows = LaunchConfig::new(side * side / 256, 256);
    let tiles = LaunchConfig::new(Dim3::new(side / 16, side / 16, 1), Dim3::new(16, 16, 1));
    [
        ("saxpy", rows),
        ("matmul_tiled", tiles),
        ("mandelbrot", tiles),
        ("reduce_shared", rows),
        ("reduce_shuffle", rows),
    ]
}

impl Rig {
    pub fn new(profile: Profile, side: u32, optimize: bool, threads: usize) -> Self {
        let options = Options { engine: Engine::Interp, threads, ..Options::default() };
        let mut device = Device::new(profile, options).unwrap();
        let program = device.load(compile(optimize)).unwrap();
        let mut buffer =
            || device.memory_mut().allocate((side * side * 4).into(), AllocationKind::Device).unwrap();
        let mut arguments = [buffer(), buffer(), buffer()].map(u64::to_le_bytes).concat();
        arguments.extend(side.to_le_bytes());
        Self { device, program, arguments }
    }

    pub fn kernel(&self, name: &str) -> FuncId {
        self.program.module().kernels().find(|(_, func)| func.source_name() == name).unwrap().0
    }

    pub fn launch(&mut self, name: &str, config: &LaunchConfig) {
        self.device.launch(&self.program, self.kernel(name), config, &self.arguments).unwrap();
    }
}

fn compile(optimize: bool) -> Module {
    struct Kernels;
    impl Loader for Kernels {
        fn read(&self, _path: &str) -> std::io::Result<Vec<u8>> {
            Ok(include_bytes!("../kernels.cu").into())
        }
    }
    let mut options = minicuda_compiler::Options::default();
    options.passes.optimize = optimize;
    let compilation = minicuda_compiler::compile("kernels.cu", &options, &Kernels);
    compilation.module.unwrap_or_else(|| panic!("{:#?}", compilation.diagnostics))
}

/// The fastest of as many runs as fit in half a second.
pub fn best_time(mut run: impl FnMut()) -> Duration {
    let (begun, mut best) = (Instant::now(), Duration::MAX);
    while begun.elapsed() < Duration::from_millis(500) {
        let start = Instant::now();
        run();
        best = best.min(start.elapsed());
    }
    best
}
