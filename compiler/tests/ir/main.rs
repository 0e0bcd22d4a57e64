//! Tests of the IR's text form, its verifier and its passes. None of them needs the front end.

mod division;
mod filetests;
mod nvptx;
mod scale;
mod text;

use minicuda_compiler::ir::{self, Module};

fn module(text: &str) -> Module {
    let parsed = ir::parse("test.simt", text);
    parsed.module.unwrap_or_else(|| panic!("{:#?}", parsed.diagnostics))
}
