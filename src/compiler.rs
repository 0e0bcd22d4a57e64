//! From a path or a text to a [`Module`]. The compiler proper does no I/O, so this is where files are read.

use std::fs::File;
use std::io;
use std::path::Path;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::files::{read_bounded, read_file};
use minicuda_compiler::lex::decode;
use minicuda_compiler::source::{FileId, SourceFile, Sources, Span};
use minicuda_compiler::{Compilation, Options, compile_without_passes, ir, passes};
use minicuda_host::{DeviceOptions, with_big_stack};
use minicuda_vgpu::Profile;

use crate::{Error, Module, Result};

/// Compiles device code. Host code in the same file is left alone, and needs no C++ compiler.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub(crate) options: Options,
}

impl Default for Compiler {
    fn default() -> Self {
        Self::with(&DeviceOptions::default(), &Profile::default())
    }
}

impl Compiler {
    /// One that optimises, for an A100.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn with(options: &DeviceOptions, profile: &Profile) -> Self {
        Self { options: options.for_compiler(profile.cuda_arch()) }
    }

    /// Has `__CUDA_ARCH__` be this device's.
    pub fn target(mut self, device: &crate::Device) -> Self {
        self.options.preprocess.cuda_arch = device.gpu.profile().cuda_arch();
        self
    }

    /// As `-I`.
    pub fn include_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.options.preprocess.include_dirs.push(folder.as_ref().to_string_lossy().into());
        self
    }

    /// As `-D NAME=VALUE`.
    pub fn define(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.options.preprocess.defines.push(format!("{name}={value}"));
        self
    }

    /// False is `-O0`.
    pub fn optimize(mut self, optimize: bool) -> Self {
        self.options.passes.optimize = optimize;
        self
    }

    /// False is `--fmad=false`: `a * b + c` is rounded twice.
    pub fn fmad(mut self, fmad: bool) -> Self {
        self.options.passes.fmad = fmad;
        self
    }

    /// Asks for an instance of a template kernel, such as `scale<float, 4>`.
    pub fn instantiate(mut self, kernel: &str) -> Self {
        self.options.instances.push(format!("void {kernel}()"));
        self
    }

    pub(crate) fn instantiate_all(self, kernels: impl IntoIterator<Item = String>) -> Self {
        kernels.into_iter().fold(self, |compiler, kernel| compiler.instantiate(&kernel))
    }

    /// Compiles CUDA source, or reads IR if the name ends in `.simt` or `.json`.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Module> {
        let path = path.as_ref().to_string_lossy();
        self.compile_source(&path, &read_source(&path)?)
    }

    /// Like [`Compiler::compile_file`], as if the file `name` held `text`.
    pub fn compile_source(&self, name: &str, text: &str) -> Result<Module> {
        self.compile_with_headers(name, text, &|path| read_file(path))
    }

    pub(crate) fn compile_with_headers(&self, name: &str, text: &str, headers: &Headers) -> Result<Module> {
        if is_ir(name) {
            let parsed =
                if has_extension(name, "json") { ir::parse_json(name, text) } else { ir::parse(name, text) };
            let module = parsed.module.ok_or(Error::new(parsed.diagnostics, parsed.sources))?;
            // IR says which operations are fused, and fusing more would change its results.
            return Ok(Module::new(
                module,
                passes::Options { fmad: false, ..self.options.passes },
                Vec::new(),
            ));
        }
        let loader = |path: &str| if path == name { Ok(text.into()) } else { headers(path) };
        let Compilation { sources, diagnostics, module, .. } =
            with_big_stack(|| compile_without_passes(name, &self.options, &loader));
        match module {
            Some(module) => Ok(Module::new(module, self.options.passes, diagnostics)),
            None => Err(Error::new(diagnostics, sources)),
        }
    }
}

type Headers<'a> = dyn Fn(&str) -> io::Result<Vec<u8>> + Sync + 'a;

pub(crate) fn is_ir(path: &str) -> bool {
    has_extension(path, "simt") || has_extension(path, "json")
}

fn has_extension(path: &str, wanted: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Reads and decodes a file that should hold a program.
pub(crate) fn read_source(path: &str) -> Result<String> {
    let error = |code, message: String, help: &str| {
        let sources = Sources::from_iter([SourceFile { name: path.into(), text: None, builtin: false }]);
        let start = Span { file: FileId(0), line: 1, column: 1, len: 0 };
        Error::new(vec![Diagnostic::error(code, start, message).with_help(help)], sources)
    };
    let give_source = "give the path of a CUDA source file, usually ending in `.cu`";
    let bytes = File::open(path)
        .and_then(read_bounded)
        .map_err(|why| error("unreadable-file", format!("cannot read `{path}`: {why}"), give_source))?;
    let text = decode(&bytes);
    if text.trim().is_empty() {
        Err(error("empty-file", format!("`{path}` is empty"), "check that your editor has saved it"))
    } else if is_binary(&text) {
        Err(error("binary-file", format!("`{path}` is not a text file"), give_source))
    } else {
        Ok(text)
    }
}

/// Text may have the odd control character, but it is not full of them.
fn is_binary(text: &str) -> bool {
    let controls = text.chars().filter(|&c| c.is_control() && !c.is_whitespace() || c == '\u{fffd}').count();
    controls * 20 > text.chars().count()
}
