//! Host code through clang++, with its own wording for errors, and through libc++, as on macOS.

use std::process::{Command, Stdio};

use crate::common::minicuda;
use crate::{Outcome, skip_unless};

/// Says so if the compiler, or its standard library, is missing.
fn is_installed(compiler: &str) -> bool {
    let mut words = compiler.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(["-E", "-x", "c++", "-include", "cstddef", "-"]).stdin(Stdio::null());
    skip_unless(command.output().is_ok_and(|output| output.status.success()), compiler)
}

fn run(compiler: &str, case: &str) -> Outcome {
    Outcome::of(minicuda().env("CXX", compiler).args(["run", &format!("tests/cases/{case}.cu")]))
}

fn assert_pass(compiler: &str, cases: &[&str]) {
    if is_installed(compiler) {
        cases.iter().for_each(|case| run(compiler, case).assert_prints("PASS\n"));
    }
}

#[test]
fn programs_run() {
    assert_pass("clang++", &["host/template_launches", "host/static_lifetimes"]);
}

#[test]
fn programs_run_on_libcxx() {
    assert_pass("clang++ -stdlib=libc++", &["host/extended_lambdas", "host/host_threads"]);
}

#[test]
fn errors_are_put_in_our_words() {
    if !is_installed("clang++") {
        return;
    }
    for (case, message) in [
        ("device_function_called_on_host", "host code cannot call `square`"),
        ("driver_api", "`CUdevice` is part of the driver API"),
        ("launch_too_many_arguments", "too many arguments in this launch of `nothing`"),
        ("two_chevrons", "three `<` and three `>`"),
    ] {
        run("clang++", &format!("host_errors/{case}")).assert_fails_saying(&[message]);
    }
}
