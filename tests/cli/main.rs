//! The command line, tried as a user would: in a folder of their own, with files as their editors save them.

mod cache;
mod check;
mod clang;
#[path = "../common/mod.rs"]
mod common;
mod devices;
mod encodings;
mod ir;
#[cfg(target_os = "linux")]
mod leaks;
mod learn;
mod messages;
mod passes;
mod programs;
mod ptxas;
mod setup;
#[cfg(own_library)]
mod toolkit;
mod trace;
mod transcripts;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use common::Outcome;
use tempfile::TempDir;

/// Prints `VALUE`, which it expects from its header or its options, after a round trip through a kernel.
const PRINT_VALUE: &str = r#"#include <stdio.h>
#include "value.h"
__global__ void store(int *out) { *out = VALUE; }
int main() {
    int *out;
    cudaMallocManaged(&out, sizeof(int));
    store<<<1, 1>>>(out);
    cudaDeviceSynchronize();
    printf("%d %d\n", *out, VALUE);
}
"#;

/// Gives `found` back. If it is false, says so where `eprintln!` would be hidden, since the test passes.
fn skip_unless(found: bool, program: &str) -> bool {
    if !found {
        std::io::stderr().write_all(format!("skipping a test that needs `{program}`\n").as_bytes()).unwrap();
    }
    found
}

fn is_installed(program: &str) -> bool {
    skip_unless(Command::new(program).arg("--version").output().is_ok(), program)
}

/// A temporary folder to work in.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Folder(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = common::minicuda();
        command.current_dir(self.0.path()).args(args);
        command
    }

    fn minicuda(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }
}

impl Outcome {
    #[track_caller]
    fn assert_prints(&self, stdout: &str) {
        assert_eq!((self.status, self.stdout.as_str()), (Some(0), stdout), "{}", self.stderr);
    }

    #[track_caller]
    fn assert_fails_saying(&self, phrases: &[&str]) {
        assert_eq!(self.status, Some(1), "{self:?}");
        phrases
            .iter()
            .for_each(|phrase| assert!(self.stderr.contains(phrase), "no `{phrase}` in\n{}", self.stderr));
    }
}
