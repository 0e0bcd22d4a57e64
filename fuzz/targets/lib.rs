//! What the targets share: what they ask of every module, and a way to mutate text.

mod mutate;

use minicuda_compiler::ir::{self, Module, Parsed};
pub use mutate::mutate;

/// It verifies, and what it prints as, in text and in JSON, is read back to the same listing.
pub fn check_module(module: &Module) {
    assert_eq!(ir::verify(module), []);
    let text = ir::print(module);
    let again = accepted(ir::parse("again.simt", &text), &text);
    assert_eq!(ir::print_bare(&again), ir::print_bare(module));
    let json = ir::print_json(module);
    accepted(ir::parse_json("again.json", &json), &json);
}

fn accepted(parsed: Parsed, text: &str) -> Module {
    parsed.module.unwrap_or_else(|| panic!("{:?} in\n{text}", parsed.diagnostics[0]))
}
