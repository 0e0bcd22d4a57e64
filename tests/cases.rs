//! Runs every `.cu` file in `examples/` and in the folders of `tests/cases/`. Adding one takes no Rust.
//!
//! | The file has | It must |
//! | --- | --- |
//! | `// ERROR` or `// ERROR: text` on some lines | fail to compile, with its first error (saying `text`) at one of them |
//! | `// FAILS: code` on some lines | exit with 1 in every engine, and report `code` at one of them |
//! | neither | exit with 0 in every engine, and end with the line `PASS` if it can print that |
//!
//! `// OUTPUT: text` lines must appear in the output, in order. `// FALLBACK` lets the JIT hand kernels to the
//! interpreter. The interpreter runs each program twice: at `-O0`, and optimised.

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use common::{ENGINES, Outcome, minicuda};
use libtest_mimic::{Arguments, Failed, Trial};
use minicuda::Engine;

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let mut modes = vec![("O0", vec!["--engine", "interp", "-O0"])];
    for (engine, name, flags) in ENGINES {
        if Engine::supported().contains(&engine) {
            modes.push((name, flags.to_vec()));
        } else if !arguments.list {
            eprintln!("skipping the `{name}` back end, which this machine or build lacks");
        }
    }
    let (errors, programs): (Vec<_>, Vec<_>) =
        find_cases().into_iter().partition(|case| case.has("// ERROR"));
    let mut trials: Vec<_> =
        errors.into_iter().map(|case| Trial::test(case.name(), move || case.check(&[]))).collect();
    // Mode by mode, so that the later ones find each program's host code in the cache.
    for (mode, flags) in modes {
        for case in &programs {
            let (case, mut flags) = (case.clone(), flags.clone());
            flags.retain(|&flag| flag != "--no-fallback" || !case.has("// FALLBACK"));
            trials.push(Trial::test(format!("{}::{mode}", case.name()), move || case.check(&flags)));
        }
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn find_cases() -> Vec<Case> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let folders = list(Path::new("tests/cases")).chain([PathBuf::from("examples")]);
    let mut paths: Vec<_> = folders.flat_map(|folder| list(&folder)).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cu"));
    paths.sort();
    assert!(!paths.is_empty(), "the tests must start in the package's folder");
    let read =
        |path: PathBuf| Case { source: String::from_utf8_lossy(&fs::read(&path).unwrap()).into(), path };
    paths.into_iter().map(read).collect()
}

#[derive(Clone)]
struct Case {
    path: PathBuf,
    source: String,
}

impl Case {
    fn name(&self) -> String {
        let path = self.path.strip_prefix("tests/cases").unwrap_or(&self.path);
        path.with_extension("").to_string_lossy().replace('/', "::")
    }

    fn has(&self, mark: &str) -> bool {
        self.source.contains(mark)
    }

    /// The number of each line that has the mark, and the text after it.
    fn marks(&self, mark: &'static str) -> impl Iterator<Item = (u64, &str)> {
        let lines = (1..).zip(self.source.lines());
        lines.filter_map(move |(number, line)| {
            Some((number, line.split_once(mark)?.1.trim_start_matches(':').trim()))
        })
    }

    fn check(&self, flags: &[&str]) -> Result<(), Failed> {
        let outcome =
            Outcome::of(minicuda().args(["run", "--message-format", "json"]).args(flags).arg(&self.path));
        let Outcome { status, stdout, stderr } = &outcome;
        self.judge(&outcome)
            .map_err(|wanted| format!("wanted {wanted}; exit {status:?}\n{stdout}{stderr}").into())
    }

    fn judge(&self, outcome: &Outcome) -> Result<(), String> {
        let require = |holds: bool, wanted: &str| if holds { Ok(()) } else { Err(wanted.to_owned()) };
        let mut output = outcome.stdout.lines();
        for (_, text) in self.marks("// OUTPUT") {
            require(output.any(|line| line.trim() == text), &format!("the output line `{text}`"))?;
        }
        let mut errors = outcome.diagnostics();
        errors.retain(|found| found["severity"] == "error" && found["file"] == self.path.to_str().unwrap());

        if self.has("// ERROR") {
            let is_marked = errors.first().is_some_and(|error| {
                let message = error["message"].as_str().unwrap();
                self.marks("// ERROR").any(|(line, text)| error["line"] == line && message.contains(text))
            });
            require(is_marked && outcome.status == Some(1), "the marked error")
        } else if self.has("// FAILS") {
            let is_reported =
                |(line, code)| errors.iter().any(|error| error["line"] == line && error["code"] == code);
            require(
                self.marks("// FAILS").any(is_reported) && outcome.status == Some(1),
                "the marked failure",
            )
        } else {
            require(outcome.status == Some(0), "success")?;
            require(!self.has("PASS") || outcome.stdout.trim_end().lines().last() == Some("PASS"), "PASS")
        }
    }
}
