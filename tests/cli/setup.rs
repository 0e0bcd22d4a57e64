//! What a command line is expected to have: a way to stop it, help, completions, and a check of the set-up.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::{Folder, Outcome};

const ENDLESS: &str = r#"#include <stdio.h>
// launch: endless<<<2, 32>>>(zeros(64))
__global__ void endless(unsigned *x) { for (unsigned i = 1; i != 0; i += 2) x[blockIdx.x * 32 + threadIdx.x] += i; }
int main(int argc, char **) {
    unsigned *x;
    cudaMalloc(&x, 256);
    cudaMemset(x, 0, 256);
    puts("starting");
    while (argc > 1) cudaDeviceSynchronize();
    endless<<<2, 32>>>(x);
    cudaDeviceSynchronize();
}
"#;

#[test]
fn a_timeout_names_the_kernel_in_every_engine() {
    let folder = Folder::with(&[("main.cu", ENDLESS)]);
    let commands: [&[&str]; 5] = [
        &["run"],
        &["run", "--engine", "interp"],
        &["check"],
        &["profile"],
        &["run", "--launch", "endless<<<1, 32>>>(zeros(32))"],
    ];
    for command in commands {
        let outcome = Outcome::of(folder.command(command).args(["main.cu", "--timeout", "1.5"]));
        assert_eq!(outcome.status, Some(124), "{outcome:?}");
        assert!(
            outcome.stderr.contains("after 1.5 s, while the kernel `endless`")
                && outcome.stderr.contains("main.cu:3:")
        );
        assert_eq!(outcome.stdout == "starting\n", !command.contains(&"--launch"));
    }
    let in_host_code = folder.minicuda(&["run", "main.cu", "--timeout", "0.1", "--", "x"]);
    assert!(in_host_code.status == Some(124) && in_host_code.stderr.contains("no kernel was running"));
    assert_eq!(folder.minicuda(&["run", "main.cu", "--timeout", "-1"]).status, Some(2));
}

#[test]
fn ctrl_c_names_the_kernel_in_both_engines() {
    let program = "#include <stdio.h>
        __global__ void endless(volatile int *x) { for (unsigned i = 1; i != 0; i += 2) *x = i; }
        int main() {
            int *x;
            cudaMallocManaged(&x, 4);
            std::thread([x] { while (!*(volatile int *)x) {} puts(\"running\"); fflush(stdout); }).detach();
            endless<<<1, 1>>>(x);
            cudaDeviceSynchronize();
        }";
    let folder = Folder::with(&[("main.cu", &format!("#include <thread>\n{program}"))]);
    for engine in ["jit", "interp"] {
        // A test may have been started with the signal ignored, which a program rightly leaves so.
        let restore =
            "import os, signal, sys; signal.signal(2, signal.SIG_DFL); os.execv(sys.argv[1], sys.argv[1:])";
        let own = folder.command(&["run", "main.cu", "--engine", engine]);
        let mut command = Command::new("python3");
        command
            .args(["-c", restore])
            .arg(own.get_program())
            .args(own.get_args())
            .current_dir(folder.path(""));
        command.envs(own.get_envs().map(|(name, value)| (name, value.unwrap())));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        let mut said = String::new();
        child.stderr.take().unwrap().read_to_string(&mut said).unwrap();
        assert!(said.contains("interrupted, while the kernel `endless` was running"), "{said}");
        assert_eq!(child.wait().unwrap().signal(), Some(2));
    }
}

#[test]
fn the_doctor_tells_a_good_set_up_from_a_bad_one() {
    let folder = Folder::with(&[]);
    let good = folder.minicuda(&["doctor"]);
    assert!(good.status == Some(0) && good.stdout.contains("✓ Whole programs"), "{good:?}");
    for (name, value, words) in [
        ("CXX", "missing", "✗ Whole programs  error[no-host-compiler]"),
        ("CXX", "false", "host compiler failed"),
        ("MINICUDA_DEVICE", "a1000", "✗ Environment"),
    ] {
        let bad = Outcome::of(folder.command(&["doctor"]).env(name, value));
        assert!(
            bad.status == Some(1) && bad.stdout.contains(words) && bad.stdout.contains("✓ Kernels"),
            "{bad:?}"
        );
    }
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Folder::with(&[]).minicuda(&["completions", shell]).stdout;
        assert!(script.contains("uniformity") && script.contains("avx2"), "{script}");
    }
}

#[test]
fn the_examples_in_the_help_use_real_options() {
    let folder = Folder::with(&[]);
    for command in
        ["run", "check", "profile", "trace", "lab", "devices", "occupancy", "ir", "toolkit", "completions"]
    {
        let help = folder.minicuda(&[command, "--help"]).stdout;
        let (options, examples) = help.split_once("Examples:").unwrap();
        for option in examples.split_whitespace().filter(|word| word.starts_with("--") && word.len() > 2) {
            assert!(
                options.contains(&format!("{option} "))
                    || options.contains(&format!("{option}\n"))
                    || command == "devices",
                "{option}"
            );
        }
    }
}
