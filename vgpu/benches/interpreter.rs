//! The interpreter's speed on one core, in warp instructions a second, and the cost of a launch.
//!
//! `cargo bench -p minicuda-vgpu --bench interpreter`

use std::time::{Duration, Instant};

use minicuda_compiler::ir::Module;
use minicuda_compiler::preprocess::Loader;
use minicuda_vgpu::{
    AllocationKind, Device, Dim3, Engine, LaunchConfig, Observer, Options, Profile, Program, Step,
};

/// The side of the square matrices.
const N: u32 = 512;

fn main() {
    let rows = LaunchConfig::new(N * N / 256, 256);
    let tiles = LaunchConfig::new(Dim3::new(N / 16, N / 16, 1), Dim3::new(16, 16, 1));
    let kernels = [
        ("saxpy", rows),
        ("matmul_tiled", tiles),
        ("mandelbrot", tiles),
        ("reduce_shared", rows),
        ("reduce_shuffle", rows),
    ];
    for optimize in [true, false] {
        let heading = if optimize { "optimised" } else { "-O0" };
        println!("{heading:16} warp instructions   million/s   observed");
        let mut bench = Bench::new(optimize, 1);
        for (name, config) in kernels {
            let mut counter = Counter(0);
            bench.launch(name, &config, Some(&mut counter));
            let instructions = counter.0;
            let rate = |time: Duration| instructions as f64 / time.as_secs_f64() / 1e6;
            let plain = rate(best_time(|| bench.launch(name, &config, None)));
            let observed = rate(best_time(|| bench.launch(name, &config, Some(&mut counter))));
            println!("{name:16} {instructions:17} {plain:11.1} {observed:10.1}");
        }
    }
    let mut bench = Bench::new(true, 0);
    let thousand =
        best_time(|| (0..1000).for_each(|_| bench.launch("empty", &LaunchConfig::new(8, 32), None)));
    println!("an empty launch of 8 blocks on all cores: {:.2?}", thousand / 1000);
}

struct Counter(u64);

impl Observer for Counter {
    fn instruction(&mut self, _step: &Step) {
        self.0 += 1;
    }
}

struct Bench {
    device: Device,
    program: Program,
    arguments: Vec<u8>,
}

impl Bench {
    fn new(optimize: bool, threads: usize) -> Self {
        let options = Options { engine: Engine::Interp, threads, ..Options::default() };
        let mut device = Device::new(Profile::default(), options).unwrap();
        let program = device.load(compile(optimize)).unwrap();
        let mut buffer = || device.memory_mut().allocate((N * N * 4).into(), AllocationKind::Device).unwrap();
        let mut arguments = [buffer(), buffer(), buffer()].map(u64::to_le_bytes).concat();
        arguments.extend(N.to_le_bytes());
        Self { device, program, arguments }
    }

    fn launch(&mut self, name: &str, config: &LaunchConfig, counter: Option<&mut Counter>) {
        let (kernel, _) =
            self.program.module().kernels().find(|(_, func)| func.source_name() == name).unwrap();
        match counter {
            Some(counter) => {
                self.device.launch_observed(&self.program, kernel, config, &self.arguments, counter)
            }
            None => self.device.launch(&self.program, kernel, config, &self.arguments),
        }
        .unwrap();
    }
}

fn compile(optimize: bool) -> Module {
    struct Kernels;
    impl Loader for Kernels {
        fn read(&self, _path: &str) -> std::io::Result<Vec<u8>> {
            Ok(include_bytes!("kernels.cu").into())
        }
    }
    let mut options = minicuda_compiler::Options::default();
    options.passes.optimize = optimize;
    let compilation = minicuda_compiler::compile("kernels.cu", &options, &Kernels);
    compilation.module.unwrap_or_else(|| panic!("{:#?}", compilation.diagnostics))
}

/// The fastest of as many runs as fit in half a second.
fn best_time(mut run: impl FnMut()) -> Duration {
    let (begun, mut best) = (Instant::now(), Duration::MAX);
    while begun.elapsed() < Duration::from_millis(500) {
        let start = Instant::now();
        run();
        best = best.min(start.elapsed());
    }
    best
}
