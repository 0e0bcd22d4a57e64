//! `minicuda learn`, as a student and as a teacher.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::{Folder, Outcome};

const MANIFEST: &str = r#"format = 1
title = "Copy"
file = "copy.cu"
reference = "solution.cu"
hints = ["first", "second"]
[limits]
steps = 1000000
memory_mib = 200
[[case]]
name = "small"
launch = "copy<<<1, 32>>>(iota(64), zeros(64), 64)"
[[case]]
name = "secret"
launch = "copy<<<1, 32>>>(random(1237), zeros(1237), 1237)"
private = true
points = 2.5
[[budget]]
counter = "sectors_per_request"
max = 4
case = "small"
points = 4
"#;

fn kernel(body: &str) -> String {
    format!("__global__ void copy(const int *in, int *out, int n) {{\n{body}\n}}\n")
}

fn solution() -> String {
    kernel("for (int i = threadIdx.x; i < n; i += 32) out[i] = in[i];")
}

fn slow() -> String {
    kernel(
        "int each = (n + 31) / 32, first = threadIdx.x * each;\nfor (int i = first; i < min(n, first + each); i++)\n    out[i] = in[i];",
    )
}

fn course() -> Folder {
    Folder::with(&[
        ("course/copy/exercise.toml", MANIFEST),
        ("course/copy/copy.cu", &kernel("")),
        ("course/copy/solution.cu", &solution()),
    ])
}

fn learn(folder: &Folder, place: &str, args: &[&str]) -> Outcome {
    Outcome::of(folder.command(&["learn"]).args(args).current_dir(folder.path(place)).env("CXX", "missing"))
}

#[test]
fn starters_fail_solutions_pass_and_slow_solutions_miss_a_budget() {
    let Outcome { status, stdout, stderr } = learn(&Folder::with(&[]), "", &["verify", "all"]);
    assert_eq!(status, Some(0), "{stdout}{stderr}");
    let count =
        |track, claim| stdout.lines().filter(|line| line.contains(track) && line.ends_with(claim)).count();
    assert!(count("kernels/", "fails") >= 16 && count("kernels/", "fails") == count("kernels/", "passes"));
    assert!(count("passes/", "fails") >= 5 && count("passes/", "fails") == count("passes/", " passes"));
    assert!(count("kernels/", "misses a budget") >= 6 && count("passes/", "misses a budget") >= 5);
}

#[test]
fn check_fails_until_the_whole_course_is_solved() {
    let folder = Folder::with(&[]);
    learn(&folder, "", &["init", "work", "--course", "kernels"]);
    let mut exercises: Vec<_> =
        fs::read_dir("exercises/kernels").unwrap().map(|it| it.unwrap().path()).collect();
    exercises.sort();
    for exercise in exercises.iter().rev() {
        if exercise == &exercises[0] {
            let outcome = learn(&folder, "work", &["check"]);
            assert!(
                outcome.status == Some(1) && outcome.stdout.contains("Edit kernels/01-map/map.cu"),
                "{outcome:?}"
            );
        }
        let manifest: toml::Table =
            fs::read_to_string(exercise.join("exercise.toml")).unwrap().parse().unwrap();
        let own = exercise.strip_prefix("exercises").unwrap().join(manifest["file"].as_str().unwrap());
        fs::copy(exercise.join("solution.cu"), folder.path("work").join(own)).unwrap();
    }
    assert_eq!(learn(&folder, "work", &["check"]).status, Some(0));
    assert_eq!(learn(&folder, "work", &["check", "1"]).stdout.lines().last(), Some("1 of 1 passed."));
}

#[test]
fn a_handout_keeps_secrets_and_never_overwrites() {
    let folder = course();
    assert_eq!(learn(&folder, "", &["init", "work", "--course", "course"]).status, Some(0));
    let manifest = fs::read_to_string(folder.path("work/copy/exercise.toml")).unwrap();
    assert!(!manifest.contains("1237") && !folder.path("work/copy/solution.cu").exists(), "{manifest}");
    assert_eq!(fs::read_dir(folder.path("work/copy/expected")).unwrap().count(), 1);
    folder.write("work/copy/copy.cu", "mine");
    assert!(learn(&folder, "", &["init", "work", "--course", "course"]).stdout.contains("as you left them"));
    assert_eq!(fs::read_to_string(folder.path("work/copy/copy.cu")).unwrap(), "mine");
    let hint = |level| learn(&folder, "work", &["hint", "--level", level]).stdout;
    assert!(hint("1").contains("first") && !hint("1").contains("second") && hint("2").contains("second"));
}

#[test]
fn a_miss_says_which_line_cost_how_much() {
    let folder = course();
    folder.write("course/copy/copy.cu", slow());
    let text = learn(&folder, "course", &["check"]).stdout;
    for words in [
        "8 sectors per request, but the budget is at most 4",
        "copy/copy.cu:4:5",
        "8 sectors in each of 4 requests, where 4 would do",
    ] {
        assert!(text.contains(words), "no `{words}` in\n{text}");
    }
}

#[test]
fn watch_grades_again_after_a_save() {
    let folder = course();
    let mut child = folder.command(&["learn", "watch", "course"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.starts_with("Watching")));
    folder.write("course/copy/copy.cu", solution());
    assert!(lines.any(|line| line == "1 of 1 passed."));
    assert!(child.wait().unwrap().success());
}

#[test]
fn each_submission_earns_its_own_marks() {
    let folder = course();
    let thief = format!("#include \"{}\"", folder.path("course/copy/solution.cu").display());
    let glutton =
        "__device__ char big[1 << 30];\n".to_owned() + &kernel("while (true) memset(big, n++, sizeof big);");
    let class = [
        ("007", solution(), "'007,8.5", ""),
        ("=1+1", slow(), "'=1+1,4.5", "error[budget]"),
        ("broken", kernel("out[0] = ;"), "broken,0", "error[syntax]"),
        ("endless", kernel("while (n) {}"), "endless,0", "error[step-limit]"),
        ("glutton", glutton, "glutton,0", "error[memory-limit]"),
        (
            "half, <right>",
            kernel("for (int i = threadIdx.x; i < 64; i += 32) out[i] = in[i];"),
            "\"half, <right>\",1",
            "wrong-result",
        ),
        ("idle", kernel(""), "idle,0", "wrong-result"),
        ("overrun", solution().replace("i < n", "i <= n"), "overrun,3.5", "error[out-of-bounds]"),
        (
            "recursive",
            "__device__ int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n".to_owned()
                + &kernel("*out = f(n);"),
            "recursive,0",
            "step-limit",
        ),
        ("thief", thief, "thief,0", "solution.cu"),
    ];
    class.iter().for_each(|(name, text, ..)| folder.write(&format!("class/{name}/upload/copy.cu"), text));
    fs::create_dir(folder.path("class/zlinked")).unwrap();
    std::os::unix::fs::symlink(folder.path("course/copy/solution.cu"), folder.path("class/zlinked/copy.cu"))
        .unwrap();
    let outcome = learn(
        &folder,
        "",
        &["grade", "course", "class", "--csv", "a.csv", "--junit", "a.xml", "--gradescope", "json"],
    );
    assert_eq!(outcome.status, Some(0), "{outcome:?}");

    let read = |name: &str| fs::read_to_string(folder.path(name)).unwrap();
    let rows: Vec<_> = class
        .iter()
        .map(|(_, _, row, _)| format!("{row},{},8.5\n", row.rsplit(',').next().unwrap()))
        .collect();
    assert_eq!(read("a.csv"), format!("student,copy,total,possible\n{}zlinked,0,0,8.5\n", rows.concat()));
    assert!(
        read("a.xml").contains(r#"<testsuite name="half, &lt;right&gt;" tests="4""#),
        "{}",
        read("a.xml")
    );
    for (name, _, _, words) in class {
        let results: Value = serde_json::from_str(&read(&format!("json/{name}.json"))).unwrap();
        assert!(results.to_string().contains(words), "no `{words}` for {name} in {results}");
        let visible =
            results["tests"].as_array().unwrap().iter().filter(|test| test["visibility"] == "visible");
        assert_eq!(visible.filter(|test| !test.to_string().contains("1237")).count(), 3, "{results}");
    }
    learn(&folder, "", &["grade", "course", "class/007", "--one", "--gradescope", "results.json"]);
    assert_eq!(read("results.json"), read("json/007.json"));
}

#[test]
fn a_pass_that_hangs_or_eats_memory_fails_alone() {
    let manifest = "format = 1\ntitle = 'P'\nfile = 'p.py'\n[pass]\ncommand = 'python3'\n[limits]\nseconds = 4\nmemory_mib = 200\n\
        [[case]]\nname = 'a'\nprogram = 'k.cu'\nlaunch = 'copy<<<1, 32>>>(iota(9), zeros(9), 9)'";
    let folder = Folder::with(&[
        ("p/exercise.toml", manifest),
        ("p/k.cu", &solution()),
        ("p/p.py", ""),
        ("class/asleep.py", "import time; time.sleep(600)"),
        ("class/fine.py", "import sys; print(sys.stdin.read())"),
        ("class/glutton.py", "import sys; x = b'x' * (1 << 30); print(sys.stdin.read())"),
    ]);
    learn(&folder, "", &["grade", "p", "class", "--junit", "a.xml"])
        .assert_prints("asleep   0 / 2\nfine     2 / 2\nglutton  0 / 2\n");
    let report = fs::read_to_string(folder.path("a.xml")).unwrap();
    assert!(report.contains("error[time-limit]") && report.contains("MemoryError"), "{report}");
}

#[test]
fn mistakes_in_a_manifest_are_named() {
    for (old, new, words) in [
        ("hints", "hint", "exercise.toml:5:1"),
        ("format = 1", "format = 2", "`format = 1`"),
        ("sectors_per_request", "sectors", "`bank_conflicts`"),
        ("case = \"small\"", "case = \"tiny\"", "names a case that is not there"),
        ("reference = \"solution.cu\"", "", "needs `expect`"),
        ("iota(64)", "iota(", "the case `small` has a wrong launch: expected a number"),
        ("points = 4", "points = nan", "from 0 up"),
    ] {
        let folder = course();
        folder.write("course/copy/exercise.toml", MANIFEST.replace(old, new));
        learn(&folder, "course", &["verify"]).assert_fails_saying(&[words]);
    }
}

#[test]
fn a_manifest_saved_on_windows_works() {
    let folder = course();
    let text = format!("\u{feff}{}", MANIFEST.replace('\n', "\r\n"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        folder.write("course/copy/exercise.toml", bytes);
        assert_eq!(learn(&folder, "course", &["verify"]).status, Some(0));
    }
}

/// Handouts hold results that were computed from these, so they must never change.
#[test]
fn random_inputs_stay_the_same() {
    let folder = Folder::with(&[("k.cu", "__global__ void k(int *a, float *b) { *a = -*a; *b = -*b; }")]);
    let outcome = folder.minicuda(&["run", "k.cu", "--launch", "k<<<1, 1>>>(random(4), random(2))"]);
    expect_test::expect![[r#"
        a = [-60, 0, 9, 30]
        b = [-0.6570395, 0.534616]
    "#]]
    .assert_eq(&outcome.stdout);
}

#[test]
fn a_course_that_would_mark_wrongly_is_refused() {
    for (old, new, words) in [
        ("hints", "support = ['solution.cu']\nhints", "give the reference away"),
        ("name = \"small\"", "name = 'small'\noutputs = ['out']\nexpect.out = [1]", "in both"),
        ("zeros(64), 64)", "zeros(64), 64); copy<<<1, 32>>>(iota(1), zeros(1), 1)", "passes a new `out`"),
    ] {
        let folder = course();
        folder.write("course/copy/exercise.toml", MANIFEST.replace(old, new));
        learn(&folder, "course", &["verify"]).assert_fails_saying(&[words]);
    }
    let folder = course();
    learn(&folder, "", &["init", "course/out", "--course", "course"])
        .assert_fails_saying(&["inside its course"]);
    learn(&folder, "", &["grade", "course", "nobody", "--one"])
        .assert_fails_saying(&["cannot read `nobody`"]);
    folder.write("course/again/copy/exercise.toml", MANIFEST);
    learn(&folder, "course", &["verify"]).assert_fails_saying(&["the same name"]);
}

#[test]
fn a_file_counts_only_for_its_own_exercise() {
    let folder = course();
    for (name, text) in [("exercise.toml", MANIFEST), ("copy.cu", ""), ("solution.cu", &solution())] {
        folder.write(&format!("course/other/{name}"), text);
    }
    folder.write("class/a/copy/COPY.cu", solution());
    folder.write("class/a/old/copy/copy.cu", "broken");
    folder.write("class/b.zip", "");
    let marks = |exercise| learn(&folder, "", &["grade", "course", "class", "--exercise", exercise]).stdout;
    assert!(marks("other").starts_with("a  0 / 8.5  (`copy.cu` was not submitted)\nSkipped \"class/b.zip\""));
    assert!(marks("copy").starts_with("a  8.5 / 8.5\n"));
}
