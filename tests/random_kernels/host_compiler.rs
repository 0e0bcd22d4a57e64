//! Random scalar expressions mean the same to us as to the system's C++ compiler.
//!
//! The engines are compared with each other elsewhere, which cannot catch a mistake that they share, such as a wrong
//! integer promotion. Here the same kernel text also runs as plain C++, with a loop in place of the threads.

use std::fmt::Write;
use std::process::Command;

use minicuda_compiler::passes;
use minicuda_vgpu::LaunchConfig;

use crate::program::{Generator, SCALARS};
use crate::runner::{self, Runner};

const THREADS: usize = 32;
const STATEMENTS: usize = 40;
const KERNELS_PER_RUN: usize = 60;

/// Converting a float to an integer is defined only in range.
const TAME: &str = "__device__ double tame(double x) { return x > -30000 && x < 30000 ? x : 1.5; }\n";

const HOST_PRELUDE: &str = "\
#include <math.h>
#include <stdio.h>
#define __device__
#define __global__
static struct { unsigned x; } threadIdx;
static long long ints[8192];
static double floats[8192];
static void run(void kernel(long long *, double *), FILE *file) {
    if (fread(ints, sizeof ints, 1, file) + fread(floats, sizeof floats, 1, file) != 2) return;
    for (threadIdx.x = 0; threadIdx.x < THREADS; threadIdx.x++) kernel(ints, floats);
    fwrite(ints, sizeof ints, 1, stdout);
    fwrite(floats, sizeof floats, 1, stdout);
}
";

/// Row `i` of the buffers records the variables after statement `i`.
fn kernel(seed: u64) -> String {
    let mut generator = Generator::new(seed, true);
    let mut text = format!("__global__ void kernel{seed}(long long *ints, double *floats) {{\n");
    writeln!(text, "    int t = threadIdx.x, a = ints[t]; float x = floats[t];\n    {SCALARS}").unwrap();
    for row in 0..STATEMENTS {
        let (statement, integer, float) = (generator.assignment(), generator.integer(3), generator.float(3));
        let index = format!("{row} * {THREADS} + t");
        writeln!(text, "    {statement}\n    ints[{index}] = {integer} ^ h;\n    floats[{index}] = {float};")
            .unwrap();
    }
    text + "}\n"
}

#[test]
fn scalar_expressions_agree_with_the_host_compiler() {
    let compiler = std::env::var("CXX").unwrap_or_else(|_| "c++".to_owned());
    if Command::new(&compiler).arg("--version").output().is_err() {
        return eprintln!("skipped: there is no `{compiler}` to compare with");
    }
    let mut runner = Runner::new();
    for batch in crate::seeds(0..KERNELS_PER_RUN as u64).collect::<Vec<_>>().chunks(KERNELS_PER_RUN) {
        let compile = |&seed: &u64| {
            let options =
                passes::Options { optimize: seed % 2 == 0, fmad: false, keep_assignments: seed % 4 == 1 };
            let module = runner::compile(&format!("{TAME}{}", kernel(seed)), options);
            let module = module.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{}", kernel(seed)));
            (runner::arguments(&module, seed, &[]), module)
        };
        let compiled: Vec<_> = batch.iter().map(compile).collect();
        let input: Vec<u8> = compiled
            .iter()
            .flat_map(|(buffers, _)| buffers)
            .flat_map(|buffer| buffer.bytes.clone())
            .collect();
        let output = run_on_host(&compiler, batch, &input);
        assert_eq!(output.len(), input.len());

        let mut results = output.chunks(runner::BUFFER_LEN * 8);
        for (&seed, (mut buffers, module)) in batch.iter().zip(compiled) {
            let found = runner.interpret(&module, &LaunchConfig::new(1, THREADS as u32), &buffers);
            buffers.iter_mut().for_each(|buffer| buffer.bytes = results.next().unwrap().to_vec());
            if let Err(difference) = runner::compare(&found, &buffers) {
                panic!("seed {seed}: {difference}\n{}", kernel(seed));
            }
        }
    }
}

fn run_on_host(compiler: &str, seeds: &[u64], input: &[u8]) -> Vec<u8> {
    let kernels: String = seeds.iter().map(|&seed| kernel(seed)).collect();
    let calls: String = seeds.iter().map(|seed| format!("run(kernel{seed}, stdin);\n")).collect();
    let folder = tempfile::tempdir().unwrap();
    let [source, binary, data] =
        ["expressions.cpp", "expressions", "input"].map(|name| folder.path().join(name));
    std::fs::write(
        &source,
        format!("#define THREADS {THREADS}\n{HOST_PRELUDE}{TAME}{kernels}int main() {{\n{calls}}}\n"),
    )
    .unwrap();
    std::fs::write(&data, input).unwrap();
    // Signed integers wrap on the device, and contraction is off on both sides. Without the last option, GCC
    // takes `0.0 - (double)n` for a negation, which gives the wrong zero.
    let flags = ["-w", "-fwrapv", "-ffp-contract=off", "-frounding-math", "-o"];
    assert!(Command::new(compiler).args(flags).args([&binary, &source]).status().unwrap().success());
    Command::new(binary).stdin(std::fs::File::open(data).unwrap()).output().unwrap().stdout
}
