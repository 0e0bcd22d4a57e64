//! The `minicuda` command.
//!
//! It is linked as a shared library (see `build.rs`), and Rust compiles only library crates to suit that. So all
//! the code is in those.

fn main() -> std::process::ExitCode {
    minicuda::cli::main()
}

/// A shared library can be run only if it names the dynamic loader.
#[cfg(own_library)]
#[used]
#[unsafe(link_section = ".interp")]
static LOADER: [u8; env!("MINICUDA_LOADER").len() + 1] =
    *concat!(env!("MINICUDA_LOADER"), "\0").as_bytes().first_chunk().unwrap();
