//! `minicuda ir` with a pipeline of the user's own, and the other views of the IR.

use crate::{Folder, Outcome};

const KERNELS: &str = "__device__ int calls;
__device__ int table[2] = {5, 6};
__device__ float product(float a, float b) { return a * b; }
// launch: count<<<1, 32>>>(iota(32), zeros(32))
__global__ void count(const int *in, int *out) {
    int steps = 0;
    for (int x = in[threadIdx.x]; x > 0; x /= 2) steps += 2 * 3;
    out[threadIdx.x] = steps + 1;
    atomicAdd(&calls, 7);
}
__global__ void unfused(float *x) { x[0] = product(x[0], x[0]) + x[1]; }
template <int N> __global__ void look_up(int *out) { *out = table[N]; printf(\"%d\\n\", 40 + N); }
";

fn ir(flags: &[&str]) -> Outcome {
    Outcome::of(Folder::with(&[("k.cu", KERNELS)]).command(&["ir", "k.cu"]).args(flags))
}

#[track_caller]
fn print(flags: &[&str]) -> String {
    let outcome = ir(flags);
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    outcome.stdout
}

#[test]
fn the_list_takes_the_place_of_the_optimiser() {
    assert_eq!(print(&["--passes", "default"]), print(&[]));
    assert_eq!(print(&["--passes", "none"]), print(&["-O0"]));
    assert!(print(&["--passes", "raw"]).contains(".local &steps"));
    let inlined = print(&["--passes", "inline"]);
    assert!(!inlined.contains("call ") && inlined.contains("div.s32"), "{inlined}");
    assert!(!print(&["--passes", "fold"]).contains("div.s32"));
}

#[test]
fn every_listed_pass_runs_alone_and_keeps_the_results() {
    let list = Folder::with(&[]).minicuda(&["ir", "--list-passes"]).stdout;
    let names: Vec<_> = list.lines().skip(1).map_while(|row| row.split_whitespace().next()).collect();
    assert_eq!(names.len(), 15);
    for name in names {
        print(&["--passes", &format!("raw,{name}"), "--validate"]);
    }
    let unknown = ir(&["--passes", "flod"]);
    assert!(unknown.status == Some(2) && unknown.stderr.contains("no pass called `flod`"), "{unknown:?}");
}

#[test]
fn a_diff_has_only_the_lines_that_changed() {
    let diff =
        print(&["--kernel", "count", "--passes", "exec:sed 's/%steps, 1 /%steps, 9 /',dead-code", "--diff"]);
    let changed: Vec<_> = diff.lines().skip(2).filter(|line| line.starts_with(['-', '+'])).collect();
    assert!(
        matches!(changed[..], [old, new] if old.ends_with("%steps, 1") && new.ends_with("%steps, 9")),
        "{diff}"
    );
    assert!(!diff.contains("dead-code") && !diff.contains("promote"), "{diff}");
    let diff = print(&["--kernel", "unfused", "--passes", "fold", "--diff"]);
    assert!(diff.starts_with("--- unfused, before fold\n+++ unfused, after fold\n"), "{diff}");
    assert!(
        !diff.lines().any(|line| line.starts_with(['-', '+']) && line.contains("call product")),
        "{diff}"
    );
    assert!(print(&["--diff"]).contains("+++ count, after promote"));
}

#[test]
fn filters_that_change_nothing_change_nothing() {
    for filter in ["exec:cat", "exec-json:cat"] {
        assert_eq!(print(&["--passes", &format!("default,{filter}")]), print(&[]));
        assert_eq!(print(&["--passes", filter, "--diff"]), "");
    }
}

#[test]
fn a_filter_that_fails_is_named() {
    for (filter, words) in [
        ("./missing.py", "cannot be run"),
        ("false", "failed, with exit status: 1"),
        ("true", "printed nothing"),
        ("yes", "printed more than"),
        ("echo {", "not IR as JSON"),
        ("sed s/div.s32/div.f32/", "needs type f32"),
    ] {
        ir(&["--passes", &format!("exec:{filter}")]).assert_fails_saying(&[filter, words]);
    }
}

#[test]
fn validation_sees_buffers_variables_output_and_endless_loops() {
    for (script, launch, words) in [
        ("s/div.s32/shr.s32/", None, "`out[2]` is 7, but should be 13"),
        (
            "s/atom.global.add/atom.global.max/",
            None,
            "byte 0 of the variable `calls` is 0x07, but should be 0xe0",
        ),
        ("s/div.s32/or.s32/", None, "step-limit"),
        ("/printf/s/41/42/", Some("look_up<1><<<1, 1>>>(zeros(1))"), "`printf` prints other lines"),
    ] {
        let passes = format!("inline,exec:sed {script}");
        let launch = launch.into_iter().flat_map(|launch| ["--launch", launch]);
        let flags: Vec<_> = ["--passes", &passes, "--validate"].into_iter().chain(launch).collect();
        ir(&flags).assert_fails_saying(&[&format!("after `sed {script}`"), words]);
    }
}

#[test]
fn validation_makes_up_launches_and_says_what_it_did_not_run() {
    ir(&["--kernel", "unfused", "--passes", "exec:sed s/mul.f32/div.f32/", "--validate"])
        .assert_fails_saying(&["`x[0]` is", "unfused<<<"]);
    assert!(ir(&["--validate"]).stderr.contains("`unfused` was not run"));
}

#[test]
fn text_and_json_run_as_their_source_does() {
    let folder =
        Folder::with(&[("k.cu", KERNELS), ("k.simt", &print(&[])), ("k.json", &print(&["--emit", "json"]))]);
    folder.minicuda(&["run", "k.simt"]).assert_prints(&folder.minicuda(&["run", "k.cu"]).stdout);
    // Fused, the product would keep its last bit, and the sum would not be zero.
    let launch = "unfused<<<1, 1>>>([1.000244140625, -1.00048828125])";
    for file in ["k.cu", "k.simt", "k.json"] {
        folder.minicuda(&["run", file, "--launch", launch]).assert_prints("x = [0.0, -1.0004883]\n");
        for command in ["check", "profile", "trace"] {
            assert_eq!(folder.minicuda(&[command, file, "--launch", launch]).status, Some(0));
        }
    }
}

#[test]
fn json_keeps_every_bit_of_every_constant() {
    let print = |passes| {
        let file = "tests/cases/core/math_functions.cu";
        Outcome::of(crate::common::minicuda().args(["ir", file, "--passes", passes])).stdout
    };
    assert!(print("exec-json:cat") == print("exec:cat") && print("exec:cat").contains("fma.f64"));
}

#[test]
fn one_kernel_is_a_whole_module_at_every_stage() {
    let listing = print(&["--kernel", "look_up<1>"]);
    assert!(listing.contains("$table") && !listing.contains("$calls"), "{listing}");
    Folder::with(&[("k.simt", &listing)])
        .minicuda(&["run", "k.simt", "--launch", "look_up<1><<<1, 1>>>(zeros(1))"])
        .assert_prints("41\nout = [6]\n");
    for stage in ["tokens", "ast", "ir", "json", "cfg", "ptx", "lanes", "asm"] {
        let text = print(&["--kernel", "unfused", "--emit", stage]);
        assert!(text.contains("unfused") && !text.contains("steps") && !text.contains('\x1b'), "{text}");
        ir(&["--kernel", "cuont", "--emit", stage]).assert_fails_saying(&["`cuont`", "`count`"]);
        let coloured = print(&["--kernel", "unfused", "--emit", stage, "--color", "always"]);
        let mut pieces = coloured.split('\x1b');
        let plain: String =
            pieces.next().into_iter().chain(pieces.map(|it| it.split_once('m').unwrap().1)).collect();
        assert!(plain == text && coloured != text, "{coloured}");
    }
}

#[test]
fn host_code_decides_which_templates_are_shown() {
    let program =
        "template <class T> __global__ void set(T *x) { *x = 1; }\nint main() { set<<<1, 1>>>((short *)0); }";
    let folder = Folder::with(&[("main.cu", program)]);
    assert!(folder.minicuda(&["ir", "main.cu"]).stdout.contains("set<short>"));
    let without = Outcome::of(folder.command(&["ir", "main.cu"]).env("CXX", "missing"));
    assert!(without.status == Some(0) && without.stderr.contains("are left out"), "{without:?}");
}

#[test]
fn uniformity_gives_each_kind_of_reason() {
    let text = print(&["--kernel", "count", "--uniformity"]);
    for reason in [
        "threadIdx.x differs from lane to lane",
        "which comes from threadIdx.x",
        "lanes leave the loop of %steps at different times",
        "an atomic's result differs",
        "may diverge on",
        "uniform, but not once lanes have left its loop",
    ] {
        assert!(text.contains(reason), "no `{reason}` in\n{text}");
    }
    let join = "__global__ void k(int *x) { int a = 1; if (threadIdx.x) a = 2; *x = a; }";
    let text = Folder::with(&[("k.cu", join)]).minicuda(&["ir", "k.cu", "-O0", "--uniformity"]).stdout;
    assert!(text.contains("lanes arrive by different paths from bb0"), "{text}");
}

#[test]
fn the_graph_marks_divergence_and_its_end() {
    let graph = print(&["--kernel", "count", "--emit", "cfg"]);
    assert!(
        graph.starts_with("digraph") && graph.contains("f0_bb1 -> f0_bb2 [label=true, color=red]"),
        "{graph}"
    );
    assert!(graph.contains("f0_bb1 -> f0_bb3 [style=dashed"), "{graph}");
}
