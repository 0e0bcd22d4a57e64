//! Any bytes, as a `.cu` file, give either an error or a sound module.

#![no_main]

use std::cell::Cell;
use std::io::ErrorKind;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::{Options, compile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A wrong program is read a second time, with the whole library. That is slow, so most inputs decline.
    let reads_left = Cell::new(if bytes.len().is_multiple_of(64) { 2 } else { 1 });
    let loader = |path: &str| {
        let is_there = path == "a.cu" && reads_left.replace(reads_left.get() - 1) > 0;
        if is_there { Ok(bytes.to_vec()) } else { Err(ErrorKind::NotFound.into()) }
    };
    let compilation = compile("a.cu", &Options::default(), &loader);
    assert_eq!(compilation.module.is_none(), compilation.diagnostics.iter().any(Diagnostic::is_error));
    compilation.module.iter().for_each(minicuda_fuzz::check_module);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    minicuda_fuzz::mutate(data, size, room, seed)
});
