//! Random IR: whatever passes the verifier must be safe to optimise, run, check, profile and record.
//!
//! Students edit IR by hand and write passes of their own, so these kernels have shapes that the front end never
//! makes. `MINICUDA_SEEDS=1000..2000 cargo test --test random_ir` tries other seeds than the usual ones.
//!
//! A crash leaves no report, so each kernel is first written to `target/tmp/`.

mod graph;
mod instructions;
mod loops;
mod memory;
mod program;
mod regressions;
mod runner;
mod shrink;

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use program::Mode;
use runner::{Failure, Setup};

/// Shrinking is slow, and one bug tends to fail many seeds.
const MAX_FAILURES: usize = 5;
/// A seed takes well under a second.
const PATIENCE: Duration = Duration::from_secs(60);

#[test]
fn race_free_kernels_agree_everywhere() {
    try_seeds(Mode::RaceFree, 0..30);
}

#[test]
fn unruly_kernels_break_nothing() {
    try_seeds(Mode::Unruly, 0..30);
}

#[test]
fn wild_pointers_stay_in_the_device() {
    try_seeds(Mode::WildPointers, 0..60);
}

#[test]
fn stray_accesses_fault_in_every_engine_or_in_none() {
    try_seeds(Mode::Strays, 0..60);
}

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("MINICUDA_SEEDS") else { return usual };
    let range = text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    range.expect("MINICUDA_SEEDS is a range, such as 100..200")
}

fn try_seeds(mode: Mode, usual: Range<u64>) {
    let mut culprits = Vec::new();
    let mut reports = Vec::new();
    for seed in seeds(usual) {
        let (text, setup) = (program::generate(mode, seed), Setup::random(mode, seed));
        let Err(failure) = check_in_time(seed, &text, setup) else { continue };
        if !culprits.contains(&failure.culprit) {
            culprits.push(failure.culprit.clone());
            let (text, Failure { culprit, detail }) =
                shrink::shrink(text, failure, |text| check_in_time(seed, text, setup));
            reports.push(format!("seed {seed}, {setup:?}\n{culprit}: {detail}\n{text}"));
        }
        if reports.len() == MAX_FAILURES {
            break;
        }
    }
    assert!(reports.is_empty(), "{}", reports.join("\n"));
}

fn check_in_time(seed: u64, text: &str, setup: Setup) -> Result<(), Failure> {
    let path = format!("{}/random_ir_{:?}.simt", env!("CARGO_TARGET_TMPDIR"), setup.mode);
    std::fs::write(&path, format!("// seed {seed}, {setup:?}\n{}", text.replace(';', "\n"))).unwrap();
    let (sender, receiver) = mpsc::channel();
    let text = text.to_owned();
    std::thread::spawn(move || sender.send(runner::check(&text, setup)));
    receiver.recv_timeout(PATIENCE).unwrap_or_else(|error| match error {
        RecvTimeoutError::Timeout => panic!("seed {seed} does not end: see {path}"),
        RecvTimeoutError::Disconnected => panic!("seed {seed} broke the test itself: see {path}"),
    })
}
