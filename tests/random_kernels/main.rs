//! Random kernels: the passes and every engine must agree with the interpreter at `-O0`, bit for bit.
//!
//! Each seed gives one CUDA kernel that is race-free and terminates by construction, so it has exactly one right
//! answer. `MINICUDA_SEEDS=1000..2000 cargo test --test random_kernels` tries other seeds than the usual ones.

mod expressions;
mod host_compiler;
mod memory;
mod program;
mod runner;
mod shapes;
mod statements;

use std::ops::Range;
use std::sync::Mutex;

use program::Program;
use runner::{Failure, Runner};

/// Shrinking is slow, and one bug tends to fail many seeds.
const MAX_FAILURES: usize = 3;

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("MINICUDA_SEEDS") else { return usual };
    let range = text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    range.expect("MINICUDA_SEEDS is a range, such as 100..200")
}

#[test]
fn every_level_and_engine_agrees() {
    let (seeds, reports) = (Mutex::new(seeds(0..300)), Mutex::new(Vec::new()));
    let next_seed = || seeds.lock().unwrap().next().filter(|_| reports.lock().unwrap().len() < MAX_FAILURES);
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                let mut runner = Runner::new();
                while let Some(seed) = next_seed() {
                    let program = Program::generate(seed);
                    if let Err(failure) = runner.check(&program) {
                        let (program, Failure { culprit, detail }) = shrink(&mut runner, program, failure);
                        reports.lock().unwrap().push(format!("seed {seed}, {culprit}: {detail}\n{program}"));
                    }
                }
            });
        }
    });
    let reports = reports.into_inner().unwrap();
    assert!(reports.is_empty(), "{}", reports.join("\n"));
}

/// Drops one statement after another, as long as the same culprit still fails.
fn shrink(runner: &mut Runner, mut program: Program, mut failure: Failure) -> (Program, Failure) {
    let mut index = 0;
    while let Some(smaller) = program.without_statement(index) {
        match runner.check(&smaller) {
            Err(again) if again.culprit == failure.culprit => (program, failure) = (smaller, again),
            _ => index += 1,
        }
    }
    (program, failure)
}
