//! Compiles every `.cu` file in `accepted/` and `rejected/`. Adding one takes no Rust.
//!
//! A line that ends in `// error[code]: text` or `// warning[code]: text` must get such a diagnostic, with
//! `text` in its message, label or help. No other line may get one. A file with no errors must give valid IR.

use std::fs;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir;

use crate::compile_unoptimized;

#[test]
fn accepted() {
    check_folder("accepted");
}

#[test]
fn rejected() {
    check_folder("rejected");
}

fn check_folder(folder: &str) {
    let mut problems = Vec::new();
    for entry in fs::read_dir(format!("{}/tests/front/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
        let path = entry.unwrap().path();
        let found = check(&fs::read_to_string(&path).unwrap());
        problems
            .extend(found.iter().map(|problem| format!("{}:{problem}", path.file_name().unwrap().display())));
    }
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

fn check(source: &str) -> Vec<String> {
    let compilation = compile_unoptimized(source);
    let mut unexpected = compilation.diagnostics;
    unexpected.extend(compilation.module.iter().flat_map(ir::verify));
    let mut problems = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        let comment = text.rsplit_once("// ").map_or("", |(_, comment)| comment);
        let Some((kind, wanted)) = comment.split_once("]: ") else { continue };
        let is_it = |found: &Diagnostic| {
            found.span.line == line && describe(found).starts_with(kind) && describe(found).contains(wanted)
        };
        match unexpected.iter().position(is_it) {
            Some(index) => _ = unexpected.remove(index),
            None => problems.push(format!("{line}: missing {comment}")),
        }
    }
    problems.extend(
        unexpected.iter().map(|found| format!("{}: unexpected {}", found.span.line, describe(found))),
    );
    problems
}

fn describe(diagnostic: &Diagnostic) -> String {
    let Diagnostic { severity, code, message, label, help, .. } = diagnostic;
    let extras: Vec<&str> = label.iter().chain(help).map(String::as_str).collect();
    format!("{severity}[{code}]: {message} ({})", extras.join("; "))
}
