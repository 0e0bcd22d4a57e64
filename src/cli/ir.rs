//! `minicuda ir`: prints what one stage of the compiler makes of the device code.

use crate::{CompileOptions, Diagnostic, Module, Profile, Span};
use clap::{Args, ValueEnum};
use minicuda_compiler::ir::{self, FuncId};
use minicuda_compiler::preprocess::Loader;
use minicuda_compiler::{Dump, dump_ast, dump_tokens, passes};

use super::options::{Input, compile};
use minicuda_host::report::{Format, Reported};
use minicuda_host::settings::Settings;
use minicuda_host::with_big_stack;

#[derive(Args)]
pub struct Ir {
    /// A CUDA source file, or IR text in a .simt file
    file: String,
    #[command(flatten)]
    input: Input,
    /// The stage to print
    #[arg(long, value_enum, default_value_t, value_name = "STAGE")]
    emit: Stage,
    /// Print only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[cfg(feature = "jit")]
    #[command(flatten)]
    jit: super::jit_listing::JitListing,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Stage {
    /// The tokens after preprocessing
    Tokens,
    /// The syntax tree of the device code
    Ast,
    /// The SIMT IR after the passes, under the source lines that it came from
    #[default]
    Ir,
    /// The JIT's SIMD program: loops over threads, masks and checks
    #[cfg(feature = "jit")]
    Lanes,
    /// The JIT's machine code
    #[cfg(feature = "jit")]
    Asm,
}

impl Ir {
    pub fn execute(self, format: Option<Format>) -> Result<(), Reported> {
        let (settings, profile) =
            self.input.settings(Settings { message_format: format, ..Settings::default() })?;
        let format = settings.format();
        let text = match self.emit {
            Stage::Tokens => self.dump(dump_tokens, &profile, format)?,
            Stage::Ast => self.dump(dump_ast, &profile, format)?,
            Stage::Ir => {
                let (mut module, _) = compile(&self.file, &self.input.compile_options(&profile), format)?;
                passes::remove_uncalled_functions(&mut module);
                self.print_ir(&module).map_err(|error| format.fail(&error))?
            }
            #[cfg(feature = "jit")]
            Stage::Lanes | Stage::Asm => {
                use minicuda_vgpu::Stage::{Assembly, Lanes};
                let (module, _) = compile(&self.file, &self.input.compile_options(&profile), format)?;
                let kernels = self.kernels(&module).map_err(|error| format.fail(&error))?;
                let stage = if matches!(self.emit, Stage::Lanes) { Lanes } else { Assembly };
                self.jit.print(&module, &kernels, profile, stage, format)?
            }
        };
        super::print(&text, format)
    }

    /// Prints one of the stages before the IR.
    fn dump(
        &self,
        stage: fn(&str, &CompileOptions, &dyn Loader) -> Dump,
        profile: &Profile,
        format: Format,
    ) -> Result<String, Reported> {
        let file = &self.file;
        if self.kernel.is_some() || file.ends_with(".simt") {
            let message = "tokens and syntax trees are printed for whole files of CUDA source";
            return Err(
                format.fail(&Diagnostic::error("usage", Span::NOWHERE, message).with_help("use `--emit ir`"))
            );
        }
        crate::read_source(file).map_err(|error| format.fail(&error))?;
        let options = self.input.compile_options(profile);
        let dump = with_big_stack(|| stage(file, &options, &|path: &str| std::fs::read(path)));
        format.report_all(&dump.diagnostics, &dump.sources)?;
        Ok(dump.text)
    }

    fn print_ir(&self, module: &Module) -> Result<String, Box<Diagnostic>> {
        if self.kernel.is_none() {
            return Ok(ir::print(module));
        }
        let listings: Vec<_> = self
            .kernels(module)?
            .into_iter()
            .map(|id| ir::print_function(module, &module.functions[id]))
            .collect();
        Ok(listings.join("\n"))
    }

    /// The kernels that `--kernel` names, with or without their namespaces: all of them if it is not given.
    fn kernels(&self, module: &Module) -> Result<Vec<FuncId>, Box<Diagnostic>> {
        let all = || module.kernels().map(|(id, _)| id);
        let Some(wanted) = &self.kernel else { return Ok(all().collect()) };
        let suffix = format!("::{wanted}");
        let is_wanted = |&id: &FuncId| {
            let func = &module.functions[id];
            func.name == *wanted || func.source_name() == wanted || func.source_name().ends_with(&suffix)
        };
        let found: Vec<_> = all().filter(is_wanted).collect();
        if found.is_empty() {
            let names: Vec<_> = all().map(|id| format!("`{}`", module.functions[id].name)).collect();
            let error = Diagnostic::error(
                "unknown-kernel",
                Span::NOWHERE,
                format!("there is no kernel called `{wanted}`"),
            );
            let help = (!names.is_empty()).then(|| format!("the file has {}", names.join(", ")));
            return Err(Diagnostic { help, ..error }.into());
        }
        Ok(found)
    }
}
