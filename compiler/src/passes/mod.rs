//! The passes that turn naively lowered IR into what the engines run.

use crate::ir::Module;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// Off at `-O0`, which runs only the passes that fix the meaning of a program.
    pub optimize: bool,
    /// Fuse a multiplication and an addition into one `fma`, as nvcc does unless given `--fmad=false`.
    pub fmad: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { optimize: true, fmad: true }
    }
}

/// Runs the pipeline over a freshly lowered module.
pub fn run(_module: &mut Module, _options: &Options) {}
