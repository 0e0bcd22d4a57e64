//! `minicuda check`: the examples of its manual, its options and its budget.

use serde_json::Value;

use super::{Folder, Outcome};

const UNGUARDED: &str = "__global__ void fill(float *c) {
    c[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}
int main() {
    float *d_c;
    cudaMalloc((void **)&d_c, 1000 * sizeof(float));
    fill<<<4, 256>>>(d_c);
}
";

/// Only `block` is wrong, and there are more instructions before the last 700 than the budget pays for.
const LONG: &str = "__global__ void churn(unsigned *out, int block) {
    unsigned state = blockIdx.x;
    for (int i = 0; i < 10000; i++) state = state * 5 + 1;
    out[blockIdx.x == block ? -1 : (int)blockIdx.x] = state | 1;
}
__global__ void count(const unsigned *out) {
    int written = 0;
    for (int i = 0; i < 2000; i++) written += out[i] != 0;
    printf(\"%d written\\n\", written);
}
";

fn check(source: &str, options: &[&str]) -> Outcome {
    let arguments = [&["check", "main.cu", "--message-format", "json"], options].concat();
    Folder::with(&[("main.cu", source)]).minicuda(&arguments)
}

/// The exit status, and each diagnostic as in "error race".
fn summary(outcome: &Outcome) -> (i32, Vec<String>) {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let found = outcome.diagnostics().into_iter().map(|it| text(&it["severity"]) + " " + &text(&it["code"]));
    (outcome.status.unwrap(), found.collect())
}

#[track_caller]
fn assert_finds(outcome: &Outcome, status: i32, findings: &[&str]) {
    let findings = findings.iter().map(|&finding| finding.to_owned()).collect();
    assert_eq!(summary(outcome), (status, findings), "{}", outcome.stderr);
}

#[test]
fn every_code_has_a_wrong_and_a_repaired_example_in_the_manual() {
    let mut codes = Vec::new();
    for section in include_str!("../../docs/check.md").split("\n### `").skip(1) {
        let (code, text) = section.split_once('`').unwrap();
        let example = text.split_once("```diff\n").unwrap().1.split_once("```").unwrap().0;
        let without = |sign| {
            let lines = example.lines().filter(|line| !line.starts_with(sign));
            check(&lines.map(|line| line[1..].to_owned() + "\n").collect::<String>(), &["--deny", "leak"])
        };
        assert_finds(&without('+'), 1, &[&format!("error {code}")]);
        assert_finds(&without('-'), 0, &[]);
        codes.push(code);
    }
    let refusal = check("", &["--allow", "nonsense"]);
    assert!(refusal.stderr.contains(&format!("[possible values: {}]", codes.join(", "))), "{refusal:?}");
}

#[test]
fn a_report_uses_the_programs_names_and_counts_the_threads() {
    let found = &check(UNGUARDED, &[]).diagnostics()[0];
    assert_eq!(found["message"], "thread 232 of block 3 writes `c[1000]`, but `d_c` has 1000 floats");
    assert_eq!(found["label"], "in kernel `fill`; 24 threads do this");
    assert_eq!(
        (&found["related"][0]["line"], &found["related"][0]["message"]),
        (&6.into(), &"allocated here".into())
    );
}

#[test]
fn elements_are_named_by_their_own_types() {
    let source = "struct Body { int id; double mass; };
        __global__ void k(float *x, int i) {
            __shared__ float tile[4][8];
            Body bodies[3];
            tile[i][i + 1] = 0;
            ((float4 *)x)[i] = float4{};
            bodies[i].mass = 0;
        }";
    let found = check(source, &["--launch", "k<<<1, 1>>>(zeros(18), 4)"]).diagnostics();
    let messages: Vec<_> = found[..3].iter().map(|it| it["message"].as_str().unwrap()).collect();
    assert_eq!(
        messages,
        [
            "thread 0 of block 0 writes `tile[4][5]`, but `tile` has 4 rows",
            "thread 0 of block 0 writes 16 bytes at `x[16]`, but `x` has 18 elements",
            "thread 0 of block 0 writes a part of `bodies[4]`, but `bodies` has 3 elements",
        ]
    );
}

#[test]
fn kinds_can_be_allowed_and_denied() {
    assert_finds(&check(UNGUARDED, &[]), 1, &["error out-of-bounds", "warning leak"]);
    assert_finds(&check(UNGUARDED, &["--allow", "out-of-bounds"]), 0, &["warning leak"]);
    assert_finds(&check(UNGUARDED, &["--allow", "out-of-bounds", "--deny", "leak"]), 1, &["error leak"]);
    assert_finds(&check(UNGUARDED, &["--allow", "out-of-bounds,leak"]), 0, &[]);
}

#[test]
fn findings_do_not_depend_on_optimisation_or_threads() {
    let source = include_str!("../cases/faults/races_of_every_kind.cu");
    let usual = check(source, &[]).stderr;
    for options in [&["-O0"][..], &["--threads", "1"], &["--threads", "5"], &["--engine", "interp"]] {
        assert_eq!(check(source, options).stderr, usual);
    }
}

#[test]
fn a_rejected_launch_that_the_program_asks_about_is_a_note() {
    let source =
        "__global__ void k() {}\nint main() { k<<<0, 1>>>(); return cudaGetLastError() == cudaSuccess; }";
    assert_finds(&check(source, &[]), 0, &["note launch-config"]);
}

#[test]
fn past_the_budget_the_last_block_is_still_checked_and_all_of_them_run() {
    let launch = |block| format!("churn<<<2000, 1>>>(zeros(2000), {block}); count<<<1, 1>>>(out)");
    let sampled = check(LONG, &["--launch", &launch(1999)]);
    assert_finds(&sampled, 1, &["error out-of-bounds", "note not-checked"]);
    assert!(sampled.stdout.contains("1999 written"), "{sampled:?}");
    assert_finds(&check(LONG, &["--launch", &launch(1900), "--exact"]), 1, &["error out-of-bounds"]);
}

#[cfg(own_library)]
#[test]
fn an_executable_can_be_checked() {
    let folder = Folder::with(&[("main.cu", UNGUARDED)]);
    assert_eq!(folder.minicuda(&["cc", "-O2", "main.cu", "-o", "app"]).status, Some(0));
    let outcome = folder.minicuda(&["check", "app", "--message-format", "json"]);
    assert_finds(&outcome, 1, &["error out-of-bounds", "warning leak"]);
}

#[test]
fn the_cure_for_a_race_with_an_atomic_is_ordering() {
    let cure = |body: &str, shape: &str| {
        let source = format!("__global__ void tally(int *sum) {{\n{body}\n}}");
        let launch = format!("tally<<<{shape}>>>(zeros(1))");
        check(&source, &["--launch", &launch]).diagnostics()[0]["help"].as_str().unwrap().to_owned()
    };
    let cleared_late = "if (blockIdx.x + threadIdx.x == 0) *sum = 0;\natomicAdd(sum, 1);";
    assert!(cure(cleared_late, "1, 64").starts_with("put `__syncthreads()` between them"));
    assert!(cure(cleared_late, "2, 1").ends_with("split the kernel in two"));
    assert!(cure("*sum += threadIdx.x;", "1, 64").contains("`atomicAdd`"));
}
