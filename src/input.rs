//! From a path to a module. The compiler does no I/O, so this is where files are read.

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::interface::Interface;
use minicuda_compiler::lex::decode;
use minicuda_compiler::source::{FileId, SourceFile, Sources, Span};
use minicuda_compiler::{Compilation, Options, ir, passes};

/// Compiles CUDA source, or IR text if the name ends in `.simt`.
///
/// The compiler recurses over the program, so deeply nested code needs a thread with a large stack.
pub fn compile_file(path: &str, options: &Options) -> Compilation {
    match read_source(path) {
        Ok(text) if path.ends_with(".simt") => compile_ir(path, &text, &options.passes),
        Ok(_) => minicuda_compiler::compile(path, options, &|path: &str| std::fs::read(path)),
        Err(error) => {
            let sources = Sources::from_iter([SourceFile { name: path.into(), text: None, builtin: false }]);
            let error = Diagnostic { span: Span { file: FileId(0), line: 1, column: 1, len: 0 }, ..*error };
            Compilation { sources, diagnostics: vec![error], module: None, interface: Interface::default() }
        }
    }
}

/// Reads and decodes a file that should hold a program.
pub fn read_source(path: &str) -> Result<String, Box<Diagnostic>> {
    let error =
        |code, message: String, help: &str| Diagnostic::error(code, Span::NOWHERE, message).with_help(help);
    let give_source = "give the path of a CUDA source file, usually ending in `.cu`";
    let bytes = std::fs::read(path)
        .map_err(|why| error("unreadable-file", format!("cannot read `{path}`: {why}"), give_source))?;
    let text = decode(&bytes);
    if text.trim().is_empty() {
        Err(error("empty-file", format!("`{path}` is empty"), "check that your editor has saved it").into())
    } else if is_binary(&text) {
        Err(error("binary-file", format!("`{path}` is not a text file"), give_source).into())
    } else {
        Ok(text)
    }
}

/// Text may have the odd control character, but it is not full of them.
fn is_binary(text: &str) -> bool {
    let controls = text.chars().filter(|&c| c.is_control() && !c.is_whitespace() || c == '\u{fffd}').count();
    controls * 20 > text.chars().count()
}

fn compile_ir(path: &str, text: &str, options: &passes::Options) -> Compilation {
    let ir::Parsed { sources, diagnostics, mut module } = ir::parse(path, text);
    if let Some(module) = &mut module {
        passes::run(module, options);
    }
    Compilation { sources, diagnostics, module, interface: Interface::default() }
}
