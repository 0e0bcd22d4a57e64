//! Host code is loaded into this executable and looks for the CUDA runtime there, so it must export its symbols.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-bins=-rdynamic");
}
