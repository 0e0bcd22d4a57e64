//! The file that `minicuda ir` shows, compiled as far as the passes and narrowed to `--kernel`.

use std::sync::Arc;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::files::read_file;
use minicuda_compiler::preprocess::Loader;
use minicuda_compiler::source::{Sources, Span};
use minicuda_compiler::{Dump, Options, passes, unknown_kernel};
use minicuda_host::build::Builder;
use minicuda_host::report::Format;
use minicuda_host::with_big_stack;
use minicuda_vgpu::{Profile, is_called};

use crate::cli::options::{Host, Input};
use crate::compiler::{is_ir, read_source};
use crate::launch::Plan;
use crate::{Compiler, Error, Module, Result};

pub struct Source<'a> {
    pub file: &'a str,
    pub kernel: Option<&'a str>,
    pub input: &'a Input,
    pub profile: &'a Profile,
    pub format: Format,
}

impl Source<'_> {
    /// One of the stages before the IR.
    pub fn dump(&self, stage: fn(&str, &Options, &dyn Loader, Option<&str>) -> Dump) -> Result<String> {
        if is_ir(self.file) {
            let error = Error::plain("usage", "only CUDA source has tokens and a syntax tree");
            return Err(error.with_help("use `--emit ir`"));
        }
        read_source(self.file)?;
        let options = self.input.compiler(self.profile).options;
        let dump = with_big_stack(|| stage(self.file, &options, &|path: &str| read_file(path), self.kernel));
        if dump.diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Error::new(dump.diagnostics, dump.sources));
        }
        self.warn(&dump.diagnostics, &dump.sources);
        Ok(dump.text)
    }

    pub fn compile(&self, plan: &Plan) -> Result<Module> {
        let text = read_source(self.file)?;
        let named = self.kernel.filter(|name| name.ends_with('>')).map(String::from);
        let instances = plan.needs(&text).instances.into_iter().chain(named);
        let compiler = self.input.compiler(self.profile).instantiate_all(instances);
        let mut module = compiler.compile_source(self.file, &text)?;
        if !is_ir(self.file) && may_launch_templates(&module.lowered.sources) {
            module = self.with_host_instances(compiler).compile_source(self.file, &text)?;
        }
        self.warn(&module.warnings, &module.lowered.sources);
        self.kernel.map_or(Ok(()), |wanted| narrow(&mut module, wanted))?;
        Ok(module)
    }

    fn with_host_instances(&self, mut compiler: Compiler) -> Compiler {
        let builder = Builder::new(Host::default().build_options(self.input, self.profile));
        match builder.and_then(|builder| builder.instances(self.file)) {
            Ok((instances, epilogue)) => {
                compiler.options.instances.extend(instances);
                compiler.options.epilogue = epilogue;
            }
            Err(failure) => {
                let why = failure.diagnostics.iter().find(|it| it.is_error()).map_or("", |it| &it.message);
                let message = format!("the template kernels that host code launches are left out: {why}");
                let warning = Diagnostic::warning("host-build", Span::NOWHERE, message);
                self.warn(&[warning.with_help("name one, as in `--kernel 'scale<float>'`")], &Sources::new());
            }
        }
        compiler
    }

    fn warn(&self, warnings: &[Diagnostic], sources: &Sources) {
        warnings.iter().for_each(|warning| self.format.report(warning, sources));
    }
}

/// Only the host's compiler can tell for sure, and it takes a hundred times as long as ours.
fn may_launch_templates(sources: &Sources) -> bool {
    let texts = || sources.values().filter(|file| !file.builtin).filter_map(|file| file.text.as_deref());
    let code = || texts().flat_map(str::lines).filter_map(|line| line.split("//").next());
    let mentions = |words: &[&str]| code().any(|line| words.iter().any(|word| line.contains(word)));
    mentions(&["template"]) && mentions(&["<<<", "cudaLaunch"])
}

fn narrow(module: &mut Module, wanted: &str) -> Result<()> {
    let lowered = Arc::make_mut(&mut module.lowered);
    let is_wanted = |name: &str| is_called(&name.replace(' ', ""), &wanted.replace(' ', ""));
    let found: Vec<_> =
        lowered.kernels().filter(|(_, func)| is_wanted(&func.name)).map(|(id, _)| id).collect();
    if found.is_empty() {
        return Err(Error::of(unknown_kernel(wanted, lowered.kernels().map(|(_, func)| &func.name[..]))));
    }
    passes::keep_kernels(lowered, found);
    Ok(())
}
