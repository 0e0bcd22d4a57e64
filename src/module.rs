//! Compiled device code.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::{ir, passes};
use minicuda_host::with_big_stack;
use minicuda_vgpu::Profile;

use crate::launch::{Plan, launch_name};
use crate::pipeline::{Validation, Validator};
use crate::{Error, Result};

/// The kernels of one file. It prints as IR text.
#[derive(Clone, Debug)]
pub struct Module {
    /// Before the passes, which wait until it is known what the code is wanted for.
    pub(crate) lowered: Arc<ir::Module>,
    pub(crate) passes: passes::Options,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Module {
    pub(crate) fn new(lowered: ir::Module, passes: passes::Options, warnings: Vec<Diagnostic>) -> Self {
        Self { lowered: lowered.into(), passes, warnings }
    }

    /// What the compiler warned of.
    pub fn warnings(&self) -> Vec<crate::Diagnostic> {
        crate::Diagnostic::all(&self.warnings, &self.lowered.sources)
    }

    /// The names of its kernels, as a [`Launch`](crate::Launch) takes them.
    pub fn kernels(&self) -> Vec<&str> {
        self.lowered.kernels().map(|(_, kernel)| launch_name(kernel)).collect()
    }

    /// What a pass of your own makes of this module. `pass` is given each function in turn, and the result is
    /// verified. Blocks that it leaves unreachable are dropped, and branches are marked afresh.
    pub fn with_pass(&self, pass: impl FnMut(&mut ir::Function)) -> Result<Module> {
        let mut module = self.ir();
        passes::remove_uncalled_functions(&mut module);
        module.functions.values_mut().for_each(pass);
        let has_sound_edges = |func: &&mut ir::Function| {
            let mut targets = func.blocks.values().flat_map(|block| block.terminator.successors());
            !func.blocks.is_empty() && targets.all(|&target| func.blocks.get(target).is_some())
        };
        module
            .functions
            .values_mut()
            .filter(has_sound_edges)
            .for_each(|func| _ = func.remove_unreachable_blocks());
        match ir::verify(&module) {
            errors if errors.is_empty() => Ok(Module::new(module, AS_IT_IS, Vec::new())),
            errors => Err(Error::new(errors, module.sources)),
        }
    }

    /// Runs `self` and `changed`, and fails unless they give the same results. `launches` are written as after
    /// `--launch`. If there are none, those in the source's comments are used, or else some are made up.
    pub fn validate(&self, changed: &Module, launches: &[&str]) -> Result<Validation> {
        let plan = Plan { launches: launches.iter().map(|&text| text.into()).collect(), ..Plan::default() };
        Validator::new(&self.ir(), plan, Profile::default())?.compare(&changed.ir(), "the pass")
    }

    /// After the passes that it was compiled for.
    pub(crate) fn ir(&self) -> ir::Module {
        self.ir_within(self.passes)
    }

    /// After those of them that `limits` allows.
    pub(crate) fn ir_within(&self, limits: passes::Options) -> ir::Module {
        with_big_stack(|| {
            let mut module = ir::Module::clone(&self.lowered);
            passes::run(&mut module, &self.passes.within(limits));
            module
        })
    }
}

const AS_IT_IS: passes::Options = passes::Options { optimize: false, fmad: false, keep_assignments: false };

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut module = self.ir();
        passes::remove_uncalled_functions(&mut module);
        module.fmt(f)
    }
}
