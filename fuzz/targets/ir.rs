//! Any text, as a `.simt` or `.json` file, gives either an error or a module that survives the passes.

#![no_main]

use minicuda_compiler::{ir, passes};
use minicuda_fuzz::check_module;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let parsed =
        if text.starts_with('{') { ir::parse_json("a.json", &text) } else { ir::parse("a.simt", &text) };
    assert_eq!(parsed.module.is_some(), parsed.diagnostics.is_empty());
    if let Some(mut module) = parsed.module {
        check_module(&module);
        passes::run(&mut module, &passes::Options::default());
        check_module(&module);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    minicuda_fuzz::mutate(data, size, room, seed)
});
