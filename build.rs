//! Makes the `minicuda` executable the CUDA runtime library too, since `cargo install` ships only executables.
//!
//! On Linux a shared library can be run if it has C's start-up code and names its loader (see `src/main.rs`), so
//! programs link against this very file. Elsewhere it exports the runtime only to the code that it loads itself.

use std::path::PathBuf;
use std::{env, fs, io};

const EXPORTS: &str = "{ global: cuda*; cublas*; curand*; nvtx*; __minicuda_*; local: *; };";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    // They are embedded, which cargo cannot see.
    println!("cargo::rerun-if-changed=exercises");
    println!("cargo::rustc-check-cfg=cfg(own_library)");
    let Some(loader) = loader() else {
        println!("cargo::rustc-link-arg-bins=-rdynamic");
        return Ok(());
    };
    let exports = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("exports.map");
    fs::write(&exports, EXPORTS)?;
    println!("cargo::rustc-cfg=own_library");
    println!("cargo::rustc-env=MINICUDA_LOADER={loader}");
    // `nodelete`: worker threads outlive a `dlclose`.
    for flag in ["-shared", "-l:Scrt1.o", "-Wl,-e,_start,-z,defs,-z,nodelete"] {
        println!("cargo::rustc-link-arg-bins={flag}");
    }
    println!("cargo::rustc-link-arg-bins=-Wl,--version-script={}", exports.display());
    Ok(())
}

/// The dynamic loader that the target's ABI names. `host/src/os.rs` lists the same targets.
fn loader() -> Option<&'static str> {
    let target = |key| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    match ["OS", "ENV", "ARCH"].map(target).each_ref().map(String::as_str) {
        ["linux", "gnu", "x86_64"] => Some("/lib64/ld-linux-x86-64.so.2"),
        ["linux", "gnu", "aarch64"] => Some("/lib/ld-linux-aarch64.so.1"),
        _ => None,
    }
}
