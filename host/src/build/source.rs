//! Compiles one source file to an object.
//!
//! For a `.cu` file the two compilers take turns:
//!
//! 1. Ours reads the device code, and says which kernels and variables it has.
//! 2. The host's preprocesses the file, and compiles what `rewrite` makes of that, as far as assembly text.
//! 3. Ours compiles the template kernels that the assembly turns out to have stubs for.
//! 4. The host's assembles the text, with the device code's bundle added.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::interface::Interface;
use minicuda_compiler::lex::decode;
use minicuda_compiler::link::Unit as DeviceUnit;
use minicuda_compiler::source::Sources;

use super::records::Records;
use super::workspace::Workspace;
use super::{Builder, Language, Messages, Result, messages};
use crate::bundle::{Bundle, Gathered, UNOPTIMISED, link_bundles};
use crate::places::Places;
use crate::rewrite::{Rewritten, Unit, files_named_in, rewrite};

/// What compiling a file leaves, besides the object.
#[derive(Default)]
pub struct Compiled {
    /// About the device code.
    pub warnings: Messages,
    /// What the host compiler said of a file that is not CUDA.
    pub host_warnings: Vec<u8>,
    /// Every file that was read, the source first.
    pub inputs: Vec<PathBuf>,
    /// Where a header was looked for and not found.
    pub(super) absent: Vec<PathBuf>,
}

impl Builder {
    pub fn compile(&self, path: &str, language: Language, object: &Path) -> Result<Compiled> {
        if language == Language::Cuda {
            return self.compile_cuda(path, object);
        }
        let (workspace, text, inputs) = self.run_preprocessor(path, language, &[], Sources::new())?;
        let source = workspace.path(if language == Language::C { "host.i" } else { "host.ii" });
        fs::write(&source, &text)?;
        let output = self.compiler.compile(&source, language, object)?;
        let code = Rewritten { text: decode(&text), ..Rewritten::default() };
        let mut places = Places { sources: Sources::new() };
        check(&output, Some(&code), &Interface::default(), &mut places)?;
        check_status(&output)?;
        Ok(Compiled { host_warnings: output.stderr, inputs, ..Compiled::default() })
    }

    /// The host's preprocessed text, and the files that it came from.
    pub fn preprocess(&self, path: &str, language: Language) -> Result<(Vec<u8>, Vec<PathBuf>)> {
        self.run_preprocessor(path, language, &[], Sources::new()).map(|(_, text, inputs)| (text, inputs))
    }

    /// `known` are the user's files that it is known to include.
    fn run_preprocessor(
        &self,
        path: &str,
        language: Language,
        known: &[String],
        sources: Sources,
    ) -> Result<(Workspace, Vec<u8>, Vec<PathBuf>)> {
        let files: Vec<_> =
            [path].into_iter().chain(known.iter().map(String::as_str).filter(|&file| file != path)).collect();
        let workspace = Workspace::new(&files, &self.options.device.include_dirs)?;
        let output = self.compiler.preprocess(&workspace, language, &self.options.device)?;
        if !output.status.success() {
            check(&output, None, &Interface::default(), &mut Places { sources })?;
        }
        let mut inputs: Vec<PathBuf> = files.into_iter().map(PathBuf::from).collect();
        for file in files_named_in(&output.stdout).map(PathBuf::from) {
            if !inputs.contains(&file) && !workspace.contains(&file) && file.is_file() {
                inputs.push(file);
            }
        }
        Ok((workspace, output.stdout, inputs))
    }

    fn compile_cuda(&self, path: &str, object: &Path) -> Result<Compiled> {
        let Gathered { mut bundle, unit, absent } =
            Bundle::gather(path, &self.options.device, self.options.cuda_arch);
        let DeviceUnit { sources, diagnostics, object: device, interface } = unit;
        let Some(device) = device else { return Err(Messages { diagnostics, sources }) };

        let known: Vec<_> = bundle.files.keys().cloned().collect();
        let (workspace, text, inputs) =
            self.run_preprocessor(path, Language::Cuda, &known, sources.clone())?;
        let (text, mut places) = (decode(&text), Places { sources });
        let code =
            rewrite(Unit::new(&text), &interface, &device.module, bundle.options.separate, &mut places);
        let code = code.map_err(|diagnostics| Messages { diagnostics, sources: places.sources.clone() })?;
        let assembly = self.compile_host_side(&workspace, &code, &interface, &mut places)?;

        let records = Records::read(&assembly);
        (bundle.instances, bundle.epilogue) = (records.instance_names()?, code.epilogue);
        let warnings = self.check_device_side(&bundle, &records)?;

        let (bundle_file, source) = (workspace.path("bundle"), workspace.path("host.s"));
        fs::write(&bundle_file, bundle.encode())?;
        fs::write(&source, [assembly.as_str(), &records.table(&bundle_file, &bundle.symbol())].concat())?;
        check_status(&self.compiler.assemble(&source, object)?)?;
        Ok(Compiled {
            warnings,
            inputs,
            absent: absent.into_iter().map(PathBuf::from).collect(),
            ..Compiled::default()
        })
    }

    /// Gives the assembly text.
    fn compile_host_side(
        &self,
        workspace: &Workspace,
        code: &Rewritten,
        interface: &Interface,
        places: &mut Places,
    ) -> Result<String> {
        let (source, assembly) = (workspace.path("host.ii"), workspace.path("host.s"));
        fs::write(&source, [&code.text[..], &self.options.host_epilogue].concat())?;
        for forgive_returns in [false, true] {
            let output = self.compiler.compile_rewritten(&source, &assembly, forgive_returns)?;
            check(&output, Some(code), interface, places)?;
            if !messages::mentions_missing_return(&output) {
                break;
            }
        }
        Ok(String::from_utf8_lossy(&fs::read(assembly)?).into())
    }

    /// Compiles the finished bundle as the running program will, so that its errors come now. Gives its warnings.
    fn check_device_side(&self, bundle: &Bundle, records: &Records) -> Result<Messages> {
        let cuda_arch = self.options.cuda_arch;
        let (sources, mut diagnostics, interface) = if bundle.options.separate {
            let unit = bundle.compile(cuda_arch);
            (unit.sources, unit.diagnostics, unit.interface)
        } else {
            let mut linked = link_bundles(&[bundle], cuda_arch, &Sources::new(), UNOPTIMISED);
            (linked.sources, linked.diagnostics, linked.interfaces.remove(0))
        };
        if !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics.extend(records.check_sizes(&interface));
        }
        Messages { diagnostics, sources }.into_result()
    }
}

/// Fails with the errors in what the host compiler said.
pub(super) fn check(
    output: &Output,
    code: Option<&Rewritten>,
    interface: &Interface,
    places: &mut Places,
) -> Result<()> {
    let diagnostics = messages::translate(output, code, interface, places);
    if diagnostics.is_empty() {
        Ok(())
    } else {
        Err(Messages { diagnostics, sources: places.sources.clone() })
    }
}

fn check_status(output: &Output) -> Result<()> {
    if output.status.success() { Ok(()) } else { Err(messages::failure(output).into()) }
}
