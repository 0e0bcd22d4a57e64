//! Tests of the front end: the parser, the type checker and lowering.

mod bombs;
mod filetests;
mod hints;
mod limits;
mod snapshots;
mod units;

use minicuda_compiler::preprocess::Loader;
use minicuda_compiler::{Compilation, Options, compile, passes};

fn loader(source: &str) -> impl Loader {
    move |path: &str| {
        if path == "test.cu" { Ok(source.into()) } else { Err(std::io::ErrorKind::NotFound.into()) }
    }
}

fn compile_unoptimized(source: &str) -> Compilation {
    let options = Options {
        passes: passes::Options { optimize: false, fmad: false, keep_assignments: false },
        ..Options::default()
    };
    compile("test.cu", &options, &loader(source))
}
