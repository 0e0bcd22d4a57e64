//! Projects of several files, built by `run`, by `cc`, and by their own build files through a toolkit.

use std::process::Command;

use crate::{Folder, Outcome, is_installed};

const KERNELS: &str = r#"#include "project.h"
__device__ int twice(int x);
template <int N> __global__ void store(int *out) { *out = twice(N); }
extern "C" int compute() {
    int *out;
    cudaMallocManaged(&out, sizeof(int));
    store<VALUE><<<1, 1>>>(out);
    cudaDeviceSynchronize();
    return *out;
}
"#;

const MAIN: &str = r#"#include <cuda_runtime.h>
#include <stdio.h>
extern "C" int compute();
int main() {
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    printf("%d on %d.%d\n", compute(), device.major, device.minor);
}
"#;

const MAKEFILE: &str = "\
app: main.o kernels.o twice.o
\tnvcc -dlink kernels.o twice.o -o link.o
\tg++ -o $@ $^ link.o -L/no/such/cuda/lib64 -lcudart -lcublas
%.o: %.cu
\tnvcc -dc -O3 -m64 -gencode arch=compute_20,code=sm_20 -Xcompiler -Wall,-Wextra -MMD -Iinclude $< -o $@
-include *.d
";

const CMAKE: &str = "\
cmake_minimum_required(VERSION 3.18)
project(app LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
add_library(kernels STATIC kernels.cu twice.cu)
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_include_directories(kernels PRIVATE include)
add_executable(app main.cpp)
target_link_libraries(app kernels CUDA::cudart)
";

fn project() -> Folder {
    Folder::with(&[
        ("kernels.cu", KERNELS),
        ("twice.cu", "__device__ int twice(int x) { return 2 * x; }\n"),
        ("main.cpp", MAIN),
        ("include/project.h", "#define VALUE 21\n"),
        ("Makefile", MAKEFILE),
        ("CMakeLists.txt", CMAKE),
    ])
}

impl Folder {
    /// Runs shell commands with a toolkit in their environment.
    fn with_toolkit(&self, script: &str) -> Outcome {
        assert_eq!(self.minicuda(&["toolkit", "cuda"]).status, Some(0));
        let script = format!(". cuda/env.sh && {script}");
        Outcome::of(Command::new("sh").args(["-c", &script]).current_dir(self.path("")))
    }
}

#[test]
fn run_links_device_code_across_files_unasked() {
    project()
        .minicuda(&["run", "main.cpp", "kernels.cu", "twice.cu", "-Iinclude", "-lcudart", "-std=c++14"])
        .assert_prints("42 on 8.0\n");
}

#[test]
fn a_makefile_builds_an_executable_that_runs_by_itself_and_under_run() {
    if !is_installed("make") {
        return;
    }
    let project = project();
    project.with_toolkit("make -s && env -i ./app").assert_prints("42 on 8.0\n");
    let profile = include_str!("../../vgpu/profiles/a100.toml");
    project.write("other.toml", profile.replace("[8, 0]", "[8, 6]"));
    project.minicuda(&["run", "app", "--device", "other.toml"]).assert_prints("42 on 8.6\n");
    project.write("include/project.h", "#define VALUE 4\n");
    project.with_toolkit("make -s && MINICUDA_DEVICE=other.toml ./app").assert_prints("8 on 8.6\n");
}

#[test]
fn cmake_finds_the_toolkit() {
    if is_installed("cmake") {
        project()
            .with_toolkit("cmake -B build >&2 && cmake --build build >&2 && build/app")
            .assert_prints("42 on 8.0\n");
    }
}

#[test]
fn python_loads_a_shared_library() {
    if is_installed("python3") {
        let build = "nvcc -shared -rdc=true -Xcompiler -fPIC -Iinclude kernels.cu twice.cu -o kernels.so";
        let call = "python3 -c 'import ctypes; print(ctypes.CDLL(\"./kernels.so\").compute())'";
        project().with_toolkit(&format!("{build} && {call}")).assert_prints("42\n");
    }
}

#[test]
fn a_library_can_use_the_device_while_it_is_being_loaded() {
    if is_installed("python3") {
        let source = "__managed__ int value = 42;\nextern \"C\" int get() { return value; }";
        let call = "import ctypes, signal; signal.alarm(60); print(ctypes.CDLL(\"./value.so\").get())";
        Folder::with(&[("value.cu", source)])
            .with_toolkit(&format!("nvcc -shared value.cu -o value.so && python3 -c '{call}'"))
            .assert_prints("42\n");
    }
}

#[test]
fn mistakes_are_reported_when_nvcc_would() {
    let project = project();
    let cc = |args: &str| {
        project.minicuda(&["cc", "-Iinclude"].into_iter().chain(args.split(' ')).collect::<Vec<_>>())
    };
    cc("-c kernels.cu").assert_fails_saying(&["`twice", "kernels.cu:3:"]);
    cc("-rdc=true kernels.cu main.cpp").assert_fails_saying(&["`twice", "never defined"]);
    assert!(!project.path("a.out").exists());
    cc("-cubin twice.cu").assert_fails_saying(&["`-cubin` is not supported"]);
    cc("-fopenmp twice.cu").assert_fails_saying(&["`-Xcompiler -fopenmp`"]);
    project.minicuda(&["toolkit", "include"]).assert_fails_saying(&["already holds"]);
}

#[test]
fn outputs_are_replaced_whole_or_not_at_all() {
    let folder = Folder::with(&[
        ("good.cu", "int main() {}"),
        ("bad.cu", "int f(); int main() { f(); }"),
        ("out/app", "old"),
    ]);
    folder.minicuda(&["cc", "bad.cu", "-o", "out/app"]).assert_fails_saying(&["never defined"]);
    assert_eq!(std::fs::read(folder.path("out/app")).unwrap(), b"old");
    folder.minicuda(&["cc", "good.cu", "-o", "out/app"]).assert_prints("");
    Outcome::of(&mut Command::new(folder.path("out/app"))).assert_prints("");
    assert_eq!(std::fs::read_dir(folder.path("out")).unwrap().count(), 1);
}
