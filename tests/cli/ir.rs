//! `minicuda ir`, and the files that need no host compiler.

use crate::{Folder, Outcome};

const KERNELS: &str = "#define GAIN 3.0f
__global__ void scale(float *x) { x[threadIdx.x] = x[threadIdx.x] * GAIN + 1; }
namespace other { __global__ void clear(int *x) { *x = 0; } }
";

#[track_caller]
fn print(flags: &[&str]) -> String {
    let outcome = Outcome::of(Folder::with(&[("k.cu", KERNELS)]).command(&["ir", "k.cu"]).args(flags));
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    outcome.stdout
}

#[test]
fn each_stage_prints() {
    assert!(print(&["--emit", "tokens"]).contains("3.0f"));
    assert!(print(&["--emit", "ast"]).contains("scale"));
    let ir = print(&[]);
    assert!(ir.contains("ld.global.f32") && ir.contains("x[threadIdx.x] * GAIN"), "{ir}");
}

#[test]
fn fmad_can_be_turned_off() {
    assert!(print(&[]).contains("fma."));
    assert!(!print(&["--fmad=false"]).contains("fma."));
}

#[test]
fn one_kernel_can_be_chosen() {
    let ir = print(&["--kernel", "clear"]);
    assert!(ir.contains("clear") && !ir.contains("scale"), "{ir}");
    let unknown = Folder::with(&[("k.cu", KERNELS)]).minicuda(&["ir", "k.cu", "--kernel", "sacle"]);
    unknown.assert_fails_saying(&["`sacle`", "`scale`"]);
}

#[test]
fn source_and_its_ir_launch_alike_without_a_host_compiler() {
    let folder = Folder::with(&[("k.cu", KERNELS), ("k.simt", &print(&[]))]);
    let [source, ir] = ["k.cu", "k.simt"].map(|file| {
        Outcome::of(
            folder.command(&["run", file, "--launch", "scale<<<1, 2>>>([10, 20])"]).env("CXX", "missing"),
        )
    });
    assert!(source.stdout.contains("31") && source.stdout.contains("61"), "{source:?}");
    ir.assert_prints(&source.stdout);
}

#[test]
fn mistakes_in_ir_text_name_their_line() {
    Folder::with(&[("k.simt", "\nnonsense\n")])
        .minicuda(&["ir", "k.simt"])
        .assert_fails_saying(&["k.simt:2:"]);
}
