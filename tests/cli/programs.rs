//! What passes between a program and its user: arguments, output and the exit status.

use std::process::Stdio;

use minicuda_vgpu::Engine;

use crate::common::ENGINES;
use crate::{Folder, Outcome};

const ECHO: &str = r#"#include <iostream>
int main(int argc, char **argv) {
    for (char **arg = argv; *arg; arg++) std::cout << *arg << "|";
    std::cerr << "done";
    if (argc == 2) exit(atoi(argv[1]));
    return argc;
}"#;

#[test]
fn arguments_output_and_status_pass_through() {
    let folder = Folder::with(&[("echo.cu", ECHO)]);
    let outcome = folder.minicuda(&["run", "echo.cu", "--", "two words", "--help"]);
    assert_eq!(
        (outcome.status, &*outcome.stdout, &*outcome.stderr),
        (Some(3), "echo.cu|two words|--help|", "done")
    );
    assert_eq!(folder.minicuda(&["run", "echo.cu", "--", "42"]).status, Some(42));
}

#[test]
fn a_fault_names_its_line_and_thread_in_every_engine() {
    let source = "__global__ void k(int *p) {\n  if (blockIdx.x == 1 && threadIdx.x == 5) *p = 1;\n}\n\
                  int main(int argc, char **) {\n  k<<<2, 8>>>(nullptr);\n  return argc == 1 ? 0 : 7;\n}";
    let folder = Folder::with(&[("main.cu", source)]);
    for (_, _, flags) in ENGINES.iter().filter(|(engine, ..)| Engine::supported().contains(engine)) {
        let outcome = Outcome::of(folder.command(&["run", "main.cu"]).args(*flags));
        outcome.assert_fails_saying(&[
            "main.cu:2:",
            "null pointer",
            "thread (5,0,0) of block (1,0,0)",
            "k<<<2, 8>>>",
        ]);
    }
    assert_eq!(folder.minicuda(&["run", "main.cu", "--", "own status"]).status, Some(7));
}

#[test]
fn a_rejected_launch_that_the_program_handles_is_printed_once_and_forgiven() {
    let source = "__global__ void k() {}\nint main() { for (int i = 0; i < 3; i++) k<<<0, 1>>>(); cudaGetLastError(); }";
    let outcome = Folder::with(&[("main.cu", source)]).minicuda(&["run", "main.cu", "--message-format=json"]);
    outcome.assert_prints("");
    let [error] = &outcome.diagnostics()[..] else { panic!("{outcome:?}") };
    assert!(error["code"] == "launch-config" && error["line"] == 2, "{error}");
}

#[test]
fn output_that_hardware_would_lose_is_printed_with_a_note() {
    let source = "#include <stdio.h>\n__global__ void k() { printf(\"hi\"); }\nint main() { k<<<1, 1>>>(); }";
    let outcome = Folder::with(&[("main.cu", source)]).minicuda(&["run", "main.cu"]);
    outcome.assert_prints("hi");
    assert!(outcome.stderr.contains("note[lost-output]"), "{}", outcome.stderr);
}

#[test]
fn a_failed_copy_is_printed_at_its_line() {
    let source = "int main() {\n  int host[4], *device;\n  cudaMalloc(&device, 4);\n  \
                  cudaMemcpy(device, host, 16, cudaMemcpyHostToDevice);\n}";
    let outcome = Folder::with(&[("main.cu", source)]).minicuda(&["run", "main.cu"]);
    outcome.assert_prints("");
    assert!(
        outcome.stderr.contains("warning[bad-copy]") && outcome.stderr.contains("main.cu:4:3"),
        "{outcome:?}"
    );
}

#[test]
fn a_crash_in_host_code_names_its_line_and_stays_a_crash() {
    let source = "int *volatile nowhere;\nint main() {\n  *nowhere = 1;\n}";
    let outcome = Folder::with(&[("main.cu", source)]).minicuda(&["run", "main.cu"]);
    assert!(outcome.status.is_none() && outcome.stderr.contains("main.cu:3:3"), "{outcome:?}");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let source = "#include <stdio.h>\n__global__ void k() {}\nint main() { for (;;) puts(\"more\"); }";
    let folder = Folder::with(&[("main.cu", source)]);
    for command in ["run", "ir"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::of(folder.command(&[command, "main.cu"]).stdout(Stdio::from(writer)));
        assert_eq!(outcome.stderr, "");
    }
}

#[test]
fn launches_call_host_functions_and_template_kernels() {
    let source = "template <class T, int N> __global__ void scale(const T *in, T *out) { out[threadIdx.x] = N * in[threadIdx.x]; }\n\
                  extern \"C\" void solve(const float *input, float *output, int n) { scale<float, 2><<<1, n>>>(input, output); }";
    let folder = Folder::with(&[("solve.cu", source)]);
    let launch = |text| folder.minicuda(&["run", "solve.cu", "--launch", text]);
    launch("solve(iota(3), zeros(3), 3); solve(output, zeros(3), 2)")
        .assert_prints("output = [0.0, 2.0, 4.0]\noutput = [0.0, 4.0, 0.0]\n");
    launch("solve(iota(3), 0, 3)").assert_fails_saying(&["solve.cu:1:", "null pointer"]);
    launch("solve(iota(3))").assert_fails_saying(&["3 parameters"]);
    launch("scale<unsigned int, 3><<<1, 2>>>([1, 2], zeros(2))").assert_prints("out = [3, 6]\n");
}

#[test]
fn the_printf_buffer_is_as_large_under_every_tool() {
    let program = "#include <stdio.h>
        __global__ void talk() { printf(\"block %04d\\n\", blockIdx.x); }
        int main() { cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 4096); talk<<<2000, 1>>>(); cudaDeviceSynchronize(); }";
    let folder = Folder::with(&[("main.cu", program)]);
    for command in ["run", "check", "profile"] {
        let Outcome { stdout, stderr, .. } = folder.minicuda(&[command, "main.cu"]);
        assert_eq!(stdout.lines().filter(|line| line.starts_with("block ")).count(), 4096 / 11, "{command}");
        assert_eq!(stderr.matches("printf-overflow").count(), 1, "{stderr}");
    }
}
