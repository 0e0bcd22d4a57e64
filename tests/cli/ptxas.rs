//! NVIDIA's assembler must accept what `--emit ptx` prints. It is found through `PTXAS`, or on `PATH`.

use std::process::Command;

use walkdir::WalkDir;

use crate::common::minicuda;
use crate::{Folder, Outcome};

#[test]
fn ptxas_accepts_every_kernel() {
    let ptxas = std::env::var("PTXAS").unwrap_or("ptxas".into());
    if std::env::var_os("PTXAS").is_none() && !crate::is_installed(&ptxas) {
        return;
    }
    let folders = ["kernels", "benches", "examples", "tests/cases/core", "tests/cases/cpp"];
    let files = folders.iter().flat_map(WalkDir::new).map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "cu")).collect();
    assert!(files.len() > 60);
    let scratch = Folder::with(&[]);
    for file in files {
        let printed = Outcome::of(minicuda().arg("ir").arg(&file).args(["--emit", "ptx"]));
        assert!(
            printed.status == Some(0) && !printed.stderr.contains("left out"),
            "{file:?}: {}",
            printed.stderr
        );
        let source = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        for name in source.split("__global__ void ").skip(1).filter_map(|rest| rest.split(['(', '<']).next())
        {
            assert!(
                printed.stdout.contains(name) || name == "__launch_bounds__",
                "{file:?} has no `{name}` in its PTX"
            );
        }
        scratch.write("k.ptx", printed.stdout);
        // Unoptimised, it checks as much in less time.
        let assembled = Outcome::of(
            Command::new(&ptxas).args(["-arch=sm_80", "-O0", "k.ptx"]).current_dir(scratch.path("")),
        );
        assert_eq!(assembled.status, Some(0), "{file:?}: {}", assembled.stderr);
    }
}

#[test]
fn wide_warps_have_no_ptx() {
    Outcome::of(minicuda().args(["ir", "examples/saxpy.cu", "--emit", "ptx", "--device", "mi210"]))
        .assert_fails_saying(&["warps of 32 lanes"]);
}
