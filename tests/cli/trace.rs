//! `minicuda trace`, and what `lab` does outside the page. The page's own tests are in `lab/test/`.

use crate::Folder;
use crate::common::Outcome;

const PATHS: &str = "// launch: paths<<<3, 36>>>(zeros(108))
__global__ void paths(int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int sum = 0;
    if (threadIdx.x < 2)
        for (int k = 0; k < 3; k++) sum += i;
    out[i] = sum;
}
";

const INVERSE: &str = "// launch: inverse<<<100, 64>>>(zeros(6400))
__global__ void inverse(float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float y = 1.0f / (i - 5000);
    out[i] = y;
}
";

fn trace(source: &str, options: &[&str]) -> Outcome {
    Folder::with(&[("a.cu", source)]).minicuda(&[&["trace", "a.cu"], options].concat())
}

#[track_caller]
fn assert_in_order(outcome: &Outcome, phrases: &[&str]) {
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    let mut rest = outcome.stdout.as_str();
    for phrase in phrases {
        rest = rest.split_once(phrase).unwrap_or_else(|| panic!("no `{phrase}` in\n{rest}")).1;
    }
}

#[test]
fn masks_part_and_rejoin() {
    let (all, two) = ("#".repeat(32) + "  0xffffffff", format!("##{}  0x00000003", ".".repeat(30)));
    let diverges = "the warp diverges: lanes 0-1 go first, then 2-31";
    let store = "global store of `out`: 4 sector(s), ideal 4";
    assert_in_order(
        &trace(PATHS, &[]),
        &["warp 0: threads 0 to 31", &all, diverges, &two, "a.cu:7", &all, store],
    );
}

#[test]
fn a_chosen_warp_shows_its_values_and_its_unused_lanes() {
    let outcome = trace(PATHS, &["--block", "2", "--warp", "1", "--show", "i"]);
    let mask = format!("####{}  0x0000000f", "-".repeat(28));
    assert_in_order(&outcome, &["warp 1: threads 32 to 35", &mask, "i = 104 105 106 107\n"]);
}

#[test]
fn each_round_of_a_loop_shows_its_value() {
    let outcome = trace(PATHS, &["--block", "1", "--show", "sum"]);
    assert_in_order(&outcome, &["sum = 0 in lanes 0-31", "sum = 36 37", "sum = 72 74", "sum = 108 111"]);
}

#[test]
fn copies_constants_and_fused_products_have_their_values() {
    let source = "// launch: swap<<<1, 2>>>(zeros(2))
__global__ void swap(float *out) {
    int a = threadIdx.x, b = 7;
    bool is_done = false;
    int kept = a;
    a = b;
    b = kept;
    float product = b * 0.5f;
    out[b] = product + a;
}";
    let outcome = trace(source, &["--show", "a,b,kept,is_done,product"]);
    let values =
        ["a = 0 1", "b = 7 in", "is_done = false", "kept = 0 1", "a = 7 in", "b = 0 1", "product =   0 0.5"];
    assert_in_order(&outcome, &values);
    assert_in_order(&trace(source, &["--break", "7", "--when", "a == 7 && kept == 1"]), &["(lane 1)"]);
}

#[test]
fn a_wavefront_has_64_lanes() {
    let mask = format!("{}{}  0x0000000fffffffff", "#".repeat(36), "-".repeat(28));
    assert_in_order(&trace(PATHS, &["--device", "mi210"]), &["threads 0 to 35", &mask]);
}

#[test]
fn steps_that_are_left_out_are_counted() {
    let steps = |outcome: &Outcome| outcome.stdout.matches("  0x").count();
    let (whole, cut) = (trace(PATHS, &[]), trace(PATHS, &["--steps", "5"]));
    assert_eq!(steps(&cut), 5);
    assert_in_order(&cut, &[&format!("... {} later steps are left out", steps(&whole) - 5)]);
}

#[test]
fn searches_find_the_thread() {
    // Thread 5000 is thread 8 of block 78.
    for options in [&["--first-nonfinite"][..], &["--break", "5", "--when", "i == 5000 && isinf(y)"]] {
        assert_in_order(&trace(INVERSE, options), &["block (78", "warp 0", ">>>", "(lane 8)", "At step"]);
    }
    let outcome = trace(INVERSE, &["--break", "5", "--when", "i < 0"]);
    assert!(outcome.stderr.contains("no thread stopped"), "{}", outcome.stderr);
}

#[test]
fn lanes_at_another_barrier_are_marked() {
    let source = "// launch: wait<<<1, 32>>>()
__global__ void wait() {
    if (threadIdx.x < 4) __syncthreads();
    else __syncthreads();
}";
    assert_in_order(
        &trace(source, &[]),
        &["lanes 4-31 go first", "a.cu:4", "a.cu:3", ">>>", "the one on line 4 (lanes 0-3)"],
    );
}

#[test]
fn what_cannot_be_recorded_says_why() {
    trace(PATHS, &["--kernel", "other"]).assert_fails_saying(&["no kernel called `other`", "paths"]);
    trace(PATHS, &["--show", "total"]).assert_fails_saying(&["no variable `total`", "`sum`"]);
    trace(PATHS, &["--break", "1"]).assert_fails_saying(&["line 1"]);
    trace(PATHS, &["--block", "3"]).assert_fails_saying(&["nothing-recorded"]);
    trace(PATHS, &["--skip", "1"]).assert_fails_saying(&["--skip"]);
}

#[test]
fn the_lab_shows_output_once_and_never_overwrites_its_input() {
    let folder = Folder::with(&[("a.cu", crate::PRINT_VALUE), ("value.h", "#define VALUE 7")]);
    folder.minicuda(&["lab", "a.cu"]).assert_prints("7 7\n");
    assert!(std::fs::read_to_string(folder.path("a.html")).unwrap().starts_with("<!doctype html>"));
    folder.minicuda(&["lab", "a.cu", "-o", "a.cu"]).assert_fails_saying(&["would overwrite `a.cu`"]);
    folder.minicuda(&["lab", "a.cu", "-o", "no/a.html"]).assert_fails_saying(&["its folder does not exist"]);
}

#[test]
fn a_program_that_does_not_compile_gets_no_page() {
    let folder = Folder::with(&[("a.cu", &PATHS.replace("= sum", "= total"))]);
    folder.minicuda(&["lab", "a.cu"]).assert_fails_saying(&["`total`"]);
    assert!(!folder.path("a.html").exists());
}
