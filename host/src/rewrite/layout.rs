//! Assertions that both compilers lay data out alike.
//!
//! Bytes cross between host and device unconverted, so a member under `#ifdef __CUDA_ARCH__` would otherwise
//! garble them silently.

use std::collections::HashMap;

use minicuda_compiler::interface::{Interface, StructLayout};
use minicuda_compiler::ir::Module;

use super::{Unit, marker, quote, unqualified};
use crate::places::same_file;

/// Code for the end of the unit, with line markers that make each failure point at its struct.
pub(super) fn check_structs(unit: &Unit, interface: &Interface, module: &Module) -> String {
    let mut wanted: HashMap<_, _> = interface
        .structs
        .iter()
        .map(|layout| ((unqualified(&layout.name), layout.span.line), layout))
        .collect();
    let mut code = String::new();
    // A struct that only device code defines has no token here, and needs no check.
    for at in 0..unit.len() {
        let (file, line) = unit.place(at);
        let key = (unit.text(at), line);
        let is_here = |layout: &&StructLayout| same_file(file, &module.sources[layout.span.file].name);
        if let Some(layout) = wanted.get(&key).copied().filter(is_here) {
            wanted.remove(&key);
            // The keyword finds a struct even where a variable or function has taken its name.
            let keyword = Some(unit.before(at)).filter(|word| matches!(*word, "struct" | "class" | "union"));
            let ty = format!("{} ::{}", keyword.unwrap_or(""), layout.name);
            code += &format!("\n# {line} {}\n{}\n", quote(file), check_struct(&ty, layout));
        }
    }
    code
}

fn check_struct(ty: &str, layout: &StructLayout) -> String {
    let StructLayout { name, size, align, fields, .. } = layout;
    let mut code = check_size(ty, &format!("`{name}`"), *size);
    code +=
        &assertion(&format!("alignof({ty}) == {align}"), &format!("`{name}` is aligned to {align} bytes"));
    for (field, offset) in fields {
        let condition = format!("__builtin_offsetof({ty}, {field}) == {offset}");
        code += &assertion(&condition, &format!("`{name}::{field}` starts at byte {offset}"));
    }
    code
}

pub(super) fn check_size(operand: &str, what: &str, size: u64) -> String {
    assertion(&format!("sizeof({operand}) == {size}"), &format!("{what} takes {size} bytes"))
}

fn assertion(condition: &str, on_device: &str) -> String {
    format!(
        "static_assert({condition}, \"{}{on_device} in device code, but not in host code\"); ",
        marker::LAYOUT
    )
}
