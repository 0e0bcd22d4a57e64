//! The passes that turn naively lowered IR into what the engines run.
//!
//! A pass is a function that rewrites one [`Function`] and says whether it changed anything. [`run`] is the whole
//! pipeline. Its first and last steps happen at every level, because they fix what a program means: contraction
//! changes bits, and reconvergence decides what `activemask` reads. The steps between only make it faster.
//!
//! Every pass keeps these promises:
//!
//! - Results stay the same bit for bit, and an access that could fault still happens.
//! - The same lanes run each collective together.
//! - An instruction keeps its location, and one that replaces it takes that location over.

mod addresses;
mod chains;
mod contract;
mod dead_code;
mod fold;
mod hoist;
mod if_convert;
mod inline;
mod number_values;
mod promote;
mod read_in_place;
mod renaming;
mod simplify_cfg;
mod spaces;
mod split_copies;
mod split_slots;
mod unroll;

pub use contract::contract_fma;
pub use dead_code::{eliminate_dead_code, remove_uncalled_functions};
pub use fold::{fold_constants, fold_keeping_divisions};
pub use inline::{InlineError, callees_first, inline_calls};
pub use number_values::number_values;
pub use promote::promote_slots;
pub use simplify_cfg::simplify_cfg;
pub use spaces::infer_spaces;

use crate::analysis::annotate_reconvergence;
use crate::ir::{self, Function, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// Off at `-O0`, which runs only the passes that fix the meaning of a program.
    pub optimize: bool,
    /// Fuse a multiplication and an addition into one `fma`, as nvcc does unless given `--fmad=false`.
    pub fmad: bool,
    /// Leave a `mov` for each `x = 0` and `x = y`, which need no instruction, so that a debugger can follow them.
    pub keep_assignments: bool,
}

impl Options {
    /// These, less whatever `limits` turns off.
    pub fn within(self, limits: Self) -> Self {
        Self {
            optimize: self.optimize && limits.optimize,
            fmad: self.fmad && limits.fmad,
            keep_assignments: self.keep_assignments || limits.keep_assignments,
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { optimize: true, fmad: true, keep_assignments: false }
    }
}

/// Whether a pass did anything.
pub type Changed = bool;

/// A pass and its name.
pub type Pass = (&'static str, fn(&mut Function) -> Changed);

/// What [`optimize`] repeats. Each opens the way for others: an unrolled loop indexes its array by constants,
/// so the array splits into registers, whose values then fold.
pub const OPTIMIZATIONS: &[Pass] = &[
    ("fold", fold_constants),
    ("simplify-cfg", simplify_cfg),
    ("number-values", number_values),
    ("dead-code", eliminate_dead_code),
    ("read-in-place", read_in_place::read_parameters_in_place),
    ("split-copies", split_copies::split_copies),
    ("split-slots", split_slots::split_slots),
    ("promote", promote_slots),
    ("if-convert", if_convert::if_convert),
    ("hoist", hoist::hoist_invariants),
    ("unroll", unroll::unroll_loops),
];

/// Programs settle in a handful of rounds. The limit keeps the time linear for one that would not.
const MAX_ROUNDS: usize = 16;

/// Runs the pipeline over a freshly lowered module. Every function keeps its [`FuncId`](ir::FuncId).
pub fn run(module: &mut Module, options: &Options) {
    for func in module.functions.values_mut() {
        func.remove_unreachable_blocks();
        check(func, "lowering");
        apply(func, ("promote", |func: &mut _| promote::promote(func, options.keep_assignments)));
        if options.fmad {
            apply(func, ("contract", contract_fma));
        }
    }
    if options.optimize {
        // Callees first, so that what gets copied is already small.
        let mut finished = vec![false; module.functions.len()];
        for id in inline::callees_first(module, module.functions.keys()) {
            inline::inline_callees(module, id, |callee| finished[callee.0 as usize]);
            check(&module.functions[id], "inline");
            optimize_in(&mut module.functions[id], &mut module.locations);
            finished[id.0 as usize] = true;
        }
    }
    for func in module.functions.values_mut() {
        infer_spaces(func, &module.globals);
        annotate_reconvergence(func);
        renaming::compact_values(func);
        check(func, "the last steps");
    }
}

/// Repeats [`OPTIMIZATIONS`] until none of them changes anything. It leaves address spaces to [`infer_spaces`],
/// and the branches need [`annotate_reconvergence`] afterwards.
pub fn optimize(func: &mut Function) {
    repeat(func, OPTIMIZATIONS);
}

/// Like [`optimize`], but lends the unroller the locations, so that it can keep its copies of a call apart.
fn optimize_in(func: &mut Function, locations: &mut chains::Locations) {
    repeat_with(func, OPTIMIZATIONS, |func, pass| match pass.0 {
        "unroll" => apply(func, (pass.0, |func: &mut _| unroll::unroll_loops_in(func, Some(locations)))),
        _ => apply(func, pass),
    });
}

/// Repeats `passes` until none of them changes anything.
pub fn repeat(func: &mut Function, passes: &[Pass]) {
    repeat_with(func, passes, apply);
}

fn repeat_with(func: &mut Function, passes: &[Pass], mut apply: impl FnMut(&mut Function, Pass) -> Changed) {
    func.remove_unreachable_blocks();
    let mut idle = 0;
    for &pass in passes.iter().cycle().take(MAX_ROUNDS * passes.len()) {
        idle = if apply(func, pass) { 0 } else { idle + 1 };
        if idle == passes.len() {
            break;
        }
    }
}

fn apply(func: &mut Function, (name, pass): (&str, impl FnOnce(&mut Function) -> Changed)) -> Changed {
    let changed = pass(func);
    if changed {
        check(func, name);
    }
    changed
}

fn check(func: &Function, step: &str) {
    debug_assert_eq!(ir::function_problems(func, None), [], "`{}` is ill formed after {step}", func.name);
}
