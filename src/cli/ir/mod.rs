//! `minicuda ir`: prints what one stage of the compiler makes of the device code.

mod highlight;
#[cfg(feature = "jit")]
mod jit_listing;
mod passes;
mod source;

use clap::{Args, ColorChoice, ValueEnum};
use minicuda_compiler::ir::listing::Listing;
use minicuda_compiler::passes::remove_uncalled_functions;
use minicuda_compiler::{ir, nvptx, views};
use minicuda_host::report::{Format, Reported};
use minicuda_host::settings::Settings;
use minicuda_vgpu::Profile;

use self::source::Source;
use super::options::Input;
use super::{OrReport, print};
use crate::launch::Plan;
use crate::{Error, Result};

#[derive(Args)]
pub struct Ir {
    /// A CUDA source file, or IR in a .simt or .json file
    #[arg(required_unless_present = "list_passes")]
    file: Option<String>,
    #[command(flatten)]
    input: Input,
    /// The stage to print
    #[arg(long, value_enum, default_value_t, value_name = "STAGE")]
    emit: Stage,
    /// Print only this kernel, and what it needs
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Mark each value as uniform or varying within a warp, and say why it varies
    #[arg(long)]
    uniformity: bool,
    /// When to colour the output
    #[arg(long, value_enum, default_value_t, value_name = "WHEN")]
    color: ColorChoice,
    #[command(flatten)]
    passes: passes::Passes,
    #[cfg(feature = "jit")]
    #[command(flatten)]
    jit: jit_listing::JitListing,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Stage {
    /// The tokens after preprocessing
    Tokens,
    /// The syntax tree of the device code
    Ast,
    /// The SIMT IR after the passes, under the source lines that it came from
    #[default]
    Ir,
    /// The same IR as JSON
    Json,
    /// Its control-flow graph, for Graphviz
    Cfg,
    /// PTX that NVIDIA's ptxas assembles
    Ptx,
    /// The JIT's SIMD program: loops over threads, masks and checks
    #[cfg(feature = "jit")]
    Lanes,
    /// The JIT's machine code
    #[cfg(feature = "jit")]
    Asm,
}

/// Some text, and how to colour it.
type Printout = (String, fn(&str) -> String);

impl Ir {
    pub fn execute(self, message_format: Option<Format>) -> std::result::Result<(), Reported> {
        let (settings, profile) = self.input.settings(Settings { message_format, ..Settings::default() })?;
        let format = settings.format();
        let Some(file) = self.file.as_deref().filter(|_| !self.passes.list_passes) else {
            return print(&passes::describe(), format);
        };
        let source =
            Source { file, kernel: self.kernel.as_deref(), input: &self.input, profile: &profile, format };
        let (text, highlight) = self.stage(&source).or_report(format)?;
        let is_coloured = match self.color {
            ColorChoice::Auto => super::is_coloured(),
            choice => choice == ColorChoice::Always,
        };
        print(&if is_coloured { highlight(&text) } else { text }, format)
    }

    fn stage(&self, source: &Source) -> Result<Printout> {
        let misuse = |message| Err(Error::plain("usage", message));
        match self.emit {
            stage if self.uniformity && ![Stage::Ir, Stage::Cfg].contains(&stage) => {
                misuse("`--uniformity` goes with `--emit ir` or `--emit cfg`")
            }
            Stage::Tokens | Stage::Ast if self.passes.are_given() => {
                misuse("that stage comes before the passes")
            }
            Stage::Tokens => Ok((source.dump(minicuda_compiler::dump_tokens)?, highlight::tokens)),
            Stage::Ast => Ok((source.dump(minicuda_compiler::dump_ast)?, highlight::listing)),
            _ => {
                match self.passes.run(&source.compile(&self.passes.plan())?, source.profile, source.format)? {
                    (_, Some(diff)) => Ok((diff, highlight::diff)),
                    (module, None) => Ok((self.later_stage(module, source.profile)?, highlight::listing)),
                }
            }
        }
    }

    fn later_stage(&self, mut module: ir::Module, profile: &Profile) -> Result<String> {
        remove_uncalled_functions(&mut module);
        match self.emit {
            Stage::Json => Ok(ir::print_json(&module)),
            Stage::Cfg => Ok(views::graphviz(&self.listing(&module))),
            Stage::Ptx => ptx(module, profile),
            #[cfg(feature = "jit")]
            Stage::Lanes => self.jit.print(&module, profile, minicuda_vgpu::Stage::Lanes),
            #[cfg(feature = "jit")]
            Stage::Asm => self.jit.print(&module, profile, minicuda_vgpu::Stage::Assembly),
            _ => Ok(self.listing(&module).to_string() + &launch_comments(&module)),
        }
    }

    fn listing(&self, module: &ir::Module) -> Listing {
        let mut listing = Listing::of(module);
        if self.uniformity {
            views::note_uniformity(module, &mut listing);
        }
        listing
    }
}

fn ptx(module: ir::Module, profile: &Profile) -> Result<String> {
    if profile.warp_size != 32 {
        let message =
            format!("PTX is for warps of 32 lanes, and the {} has {}", profile.name, profile.warp_size);
        return Err(Error::plain("unsupported", message));
    }
    nvptx::print(&module, profile.cuda_arch()).map_err(|error| Error::new(vec![*error], module.sources))
}

/// With these, the listing runs as its source did.
fn launch_comments(module: &ir::Module) -> String {
    let comments: String =
        Plan::of_comments(module).launches.iter().map(|it| format!("// launch: {it}\n")).collect();
    if comments.is_empty() { comments } else { format!("\n{comments}") }
}
