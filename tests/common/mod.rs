//! Running the `minicuda` binary as a user would.

use std::path::Path;
use std::process::{Command, Stdio};

use minicuda_vgpu::{Engine, Simd};
use serde_json::Value;

/// The command, with a cache that all tests share and that `cargo clean` removes.
pub fn minicuda() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_minicuda"));
    command
        .env("MINICUDA_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
        .stdin(Stdio::null());
    command
}

/// Every engine, with its name and the options that select it and nothing else.
pub const ENGINES: [(Engine, &str, &[&str]); 4] = [
    (Engine::Interp, "interp", &["--engine", "interp"]),
    (Engine::Jit(Simd::Avx512), "avx512", &["--simd", "avx512", "--no-fallback"]),
    (Engine::Jit(Simd::Avx2), "avx2", &["--simd", "avx2", "--no-fallback"]),
    (Engine::Jit(Simd::Portable), "portable", &["--simd", "portable", "--no-fallback"]),
];

#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal ended the process.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the binary starts");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let outcome =
            Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) };
        assert!(!outcome.stderr.contains("panicked at"), "{}", outcome.stderr);
        outcome
    }

    /// The lines that `--message-format json` wrote, among whatever the program did.
    pub fn diagnostics(&self) -> Vec<Value> {
        let values = self.stderr.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        values.filter(|value| value.get("code").is_some()).collect()
    }
}
