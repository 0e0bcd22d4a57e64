//! Runs every `.cu` file in `examples/`, `kernels/` and in the folders of `tests/cases/`. Adding one takes no Rust.
//!
//! | The file has | It must |
//! | --- | --- |
//! | `// ERROR` or `// ERROR: text` on some lines | fail to compile, with its first error (saying `text`) at one of them |
//! | `// FAILS: code` on some lines | exit with 1 in every engine, and report `code` at one of them |
//! | `// FAULT: code` on some lines | under `check`, have findings that name all those lines, and no others |
//! | none of these | exit with 0 in every engine, under `check` and under `profile`, and end with `PASS` if it can print that |
//!
//! A fault's `// REPAIR: old => new` lines make a second program, in which `check` must find nothing. `// UNSOUND`
//! marks one that works but is not meant to pass `check`.
//!
//! `// OUTPUT: text` lines must appear in the output, in order. `// FALLBACK` lets the JIT hand kernels to the
//! interpreter. The interpreter runs each program twice: at `-O0`, and optimised. A ladder in `kernels/` is run
//! at its `// Small size`.

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use common::{ENGINES, Outcome, minicuda};
use libtest_mimic::{Arguments, Failed, Trial};
use minicuda_vgpu::Engine;
use serde_json::Value;

const STRICT_CHECK: [&str; 3] = ["check", "--deny", "leak"];
const SMALL_SIZE: &str = "// Small size";
const LADDER_MODES: [(&str, &[&str]); 3] =
    [("run", &["run"]), ("check", &STRICT_CHECK), ("wide_warps", &["profile", "--device", "mi210"])];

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
    let (ladders, cases): (Vec<_>, Vec<_>) = find_cases().into_iter().partition(|case| case.has(SMALL_SIZE));
    let (errors, programs): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.has("// ERROR"));
    let (faults, programs): (Vec<_>, Vec<_>) = programs.into_iter().partition(|case| case.has("// FAULT"));
    let mut trials: Vec<_> = errors.iter().map(|case| case.trial("run", &["run"])).collect();
    // Mode by mode, so that the later ones find each program's host code in the cache.
    for (mode, flags) in modes {
        for case in &programs {
            let mut flags = [&["run"], &flags[..]].concat();
            flags.retain(|&flag| flag != "--no-fallback" || !case.has("// FALLBACK"));
            trials.push(case.trial(mode, &flags));
        }
    }
    let sound = programs.iter().filter(|case| !case.has("// FAILS") && !case.has("// UNSOUND"));
    trials.extend(sound.map(|case| case.trial("check", &["check"])));
    let working = programs.iter().filter(|case| !case.has("// FAILS"));
    trials.extend(working.map(|case| case.trial("profile", &["profile", "--json", "/dev/null"])));
    trials.extend(
        ladders.iter().flat_map(|case| LADDER_MODES.map(|(mode, command)| case.trial(mode, command))),
    );
    trials.extend(faults.iter().map(|case| case.trial("check", &STRICT_CHECK)));
    for case in faults.into_iter().filter(|case| case.has("// REPAIR")) {
        trials.push(Trial::test(format!("{}::repaired", case.name()), move || case.check_repaired()));
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn find_cases() -> Vec<Case> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let folders = list(Path::new("tests/cases")).chain(["examples", "kernels"].map(PathBuf::from));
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

    fn trial(&self, mode: &str, command: &[&'static str]) -> Trial {
        let (case, command) = (self.clone(), command.to_vec());
        Trial::test(format!("{}::{mode}", self.name()), move || case.check(&command))
    }

    fn check_repaired(&self) -> Result<(), Failed> {
        let lines = self.source.lines().filter(|line| !line.starts_with("// REPAIR"));
        let mut source: String =
            lines.flat_map(|line| [line.split("// FAULT").next().unwrap(), "\n"]).collect();
        for (_, repair) in self.marks("// REPAIR") {
            let (old, new) = repair.split_once(" =>").unwrap();
            assert_eq!(source.matches(old).count(), 1, "`{old}` must occur once");
            source = source.replace(old, new.trim());
        }
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(self.path.file_name().unwrap());
        fs::write(&path, &source)?;
        Case { path, source }.check(&STRICT_CHECK)
    }

    fn check(&self, command: &[&str]) -> Result<(), Failed> {
        let size = self.marks(SMALL_SIZE).flat_map(|(_, size)| ["--", size]);
        let mut outcome = Outcome::of(
            minicuda().args(command).args(["--message-format", "json"]).arg(&self.path).args(size),
        );
        outcome.stdout.truncate(outcome.stdout.find("\n── Profile").unwrap_or(usize::MAX));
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
        } else if self.has("// FAULT") {
            for (line, code) in self.marks("// FAULT") {
                let names_it =
                    |error: &Value| error["code"] == code && places(error).any(|at| at["line"] == line);
                require(errors.iter().any(names_it), &format!("`{code}` at line {line}"))?;
            }
            let is_marked = |error: &Value| {
                self.marks("// FAULT").any(|(line, code)| error["line"] == line && error["code"] == code)
            };
            require(errors.iter().all(is_marked) && outcome.status == Some(1), "only the marked faults")
        } else {
            require(outcome.status == Some(0), "success")?;
            require(!self.has("PASS") || outcome.stdout.trim_end().lines().last() == Some("PASS"), "PASS")
        }
    }
}

/// A diagnostic's own place, and the related ones.
fn places(diagnostic: &Value) -> impl Iterator<Item = &Value> {
    std::iter::once(diagnostic).chain(diagnostic["related"].as_array().unwrap())
}
