//! How long source text takes to become machine code, and how that grows with the kernel.
//!
//! `cargo bench --bench compile_time`

use std::time::{Duration, Instant};

use minicuda_vgpu::{AllocationKind, Device, Dim3, LaunchConfig, Options, Profile};

const MATMUL_TILED: &str = include_str!("../../benches/matmul_tiled.cu");
/// The benchmarks with the most machine code: one without barriers, and one with.
const LARGEST: [(&str, &str); 2] = [
    ("pendulums", include_str!("../../benches/further/pendulums.cu")),
    ("matmul_registers", include_str!("../../benches/further/matmul_registers.cu")),
];

fn main() {
    let tile = Dim3::new(16, 16, 1);
    println!("matmul_tiled, in a fresh process: {:.2?}", time_to_first_result(MATMUL_TILED, tile));
    println!("matmul_tiled, best of ten:        {:.2?}", best_time(MATMUL_TILED, tile));
    for (name, source) in LARGEST {
        let times = [1, 10, 20].map(|copies| best_time(&repeat_body(source, copies), 256.into()));
        println!("{name} with its body 1, 10 and 20 times: {times:.2?}");
    }
}

fn best_time(source: &str, block: Dim3) -> Duration {
    (0..10).map(|_| time_to_first_result(source, block)).min().unwrap()
}

/// Compiles the file's kernel, and runs one block of it with 64 for every number.
fn time_to_first_result(source: &str, block: Dim3) -> Duration {
    let mut device =
        Device::new(Profile::default(), Options { no_fallback: true, ..Options::default() }).unwrap();
    let buffer = device.memory_mut().allocate(1 << 20, AllocationKind::Device).unwrap();
    let start = Instant::now();
    let loader = |path: &str| Ok(if path == "kernel.cu" { source.into() } else { Vec::new() });
    let module = minicuda_compiler::compile("kernel.cu", &Default::default(), &loader).module.unwrap();
    let (id, kernel) = module.kernels().next().unwrap();
    let bytes_of =
        |size: u32| if size == 8 { buffer.to_le_bytes().to_vec() } else { 64u32.to_le_bytes().to_vec() };
    let arguments: Vec<u8> = kernel.params.iter().flat_map(|param| bytes_of(param.kind.size())).collect();
    let program = device.load(module).unwrap();
    device.launch(&program, id, &LaunchConfig::new(1, block), &arguments).unwrap();
    start.elapsed()
}

fn repeat_body(source: &str, copies: usize) -> String {
    let kernel = source.find("__global__").unwrap();
    let open = kernel + source[kernel..].find('{').unwrap();
    let close = open + source[open..].find("\n}").unwrap() + 2;
    // The copies use one set of shared arrays, since ten would not fit.
    let (shared, body): (Vec<&str>, Vec<&str>) =
        source[open..close].lines().partition(|line| line.contains("__shared__"));
    format!("{}{{{}{}}}", &source[..open], shared.join("\n"), body.join("\n").repeat(copies))
}
