//! The list of passes, and the order that they run in.
//!
//! The first and last steps happen at every level, because they fix what a program means: contraction changes
//! bits, and reconvergence decides what `activemask` reads. The steps between only make it faster.

use std::cell::Cell;

use strum::{Display, EnumIter, EnumMessage, EnumString};

use super::chains::Locations;
use super::contract::contract_fma;
use super::dead_code::eliminate_dead_code;
use super::hoist::hoist_invariants;
use super::if_convert::if_convert;
use super::inline::{self, inline_callees};
use super::number_values::number_values;
use super::promote::promote;
use super::read_in_place::read_parameters_in_place;
use super::renaming::compact_values;
use super::simplify_cfg::simplify_cfg;
use super::split_copies::split_copies;
use super::split_slots::split_slots;
use super::unroll::unroll_loops;
use super::{Changed, Options, callees_first, fold_constants, infer_spaces, promote_slots};
use crate::analysis::annotate_reconvergence;
use crate::entity::Table;
use crate::ir::{self, FuncId, Function, Module};

/// How many instructions and locations inlining and unrolling may add to a module. Their own limits are for each
/// function, and a short program can have thousands.
const MAX_GROWTH: usize = 2_000_000;

/// The comment on each is what `minicuda ir --list-passes` prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, EnumIter, EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Pass {
    /// Moves scalar variables from memory to registers, with phis
    Promote,
    /// Fuses a * b + c into one fma, which rounds once
    Contract,
    /// Replaces each call by a copy of the function, unless it is recursive
    Inline,
    /// Evaluates constants, applies exact identities, and avoids division by a constant
    Fold,
    /// Removes constant branches and empty blocks, and merges chains of blocks
    SimplifyCfg,
    /// Shares equal computations, and equal loads with only loads between them
    NumberValues,
    /// Drops what no effect depends on
    DeadCode,
    /// Reads an unchanged struct parameter where it lies, not from a copy
    ReadInPlace,
    /// Turns short copies and fills into loads and stores
    SplitCopies,
    /// Cuts a struct or array that is indexed only by constants into scalars
    SplitSlots,
    /// Turns short branches into guards and selp
    IfConvert,
    /// Moves invariant computations out of loops
    Hoist,
    /// Fully unrolls short loops with a constant trip count
    Unroll,
    /// Names the address space of each access whose pointer has only one
    Spaces,
    /// Marks each branch as uniform, or with the block where its lanes meet again
    Reconvergence,
}

impl Pass {
    /// What the optimiser repeats. Each opens the way for others: an unrolled loop indexes its array by
    /// constants, so the array splits into registers, whose values then fold.
    pub const REPEATED: [Pass; 11] = [
        Pass::Fold,
        Pass::SimplifyCfg,
        Pass::NumberValues,
        Pass::DeadCode,
        Pass::ReadInPlace,
        Pass::SplitCopies,
        Pass::SplitSlots,
        Pass::Promote,
        Pass::IfConvert,
        Pass::Hoist,
        Pass::Unroll,
    ];

    pub fn summary(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }

    /// Runs it on a function that is apart from its module. The passes that need the module do nothing.
    pub fn run_alone(self, func: &mut Function) -> Changed {
        match self {
            Pass::Promote => promote_slots(func),
            Pass::Contract => contract_fma(func),
            Pass::Fold => fold_constants(func),
            Pass::SimplifyCfg => simplify_cfg(func),
            Pass::NumberValues => number_values(func),
            Pass::DeadCode => eliminate_dead_code(func),
            Pass::ReadInPlace => read_parameters_in_place(func),
            Pass::SplitCopies => split_copies(func),
            Pass::SplitSlots => split_slots(func),
            Pass::IfConvert => if_convert(func),
            Pass::Hoist => hoist_invariants(func),
            Pass::Unroll => unroll_loops(func, None),
            Pass::Reconvergence => {
                annotate_reconvergence(func);
                true
            }
            Pass::Inline | Pass::Spaces => false,
        }
    }
}

/// Runs the whole pipeline over a freshly lowered module. Every function keeps its [`FuncId`].
pub fn run(module: &mut Module, options: &Options) {
    let mut pipeline = Pipeline::new(module, None);
    pipeline.begin(options);
    if options.optimize {
        pipeline.optimize();
    }
    pipeline.finish();
}

/// Hands each of [`Pass::REPEATED`] to `apply`, again and again, until none changes anything.
pub fn repeat(mut apply: impl FnMut(Pass) -> Changed) {
    /// Programs settle in a handful of rounds. The limit keeps the time linear for one that would not.
    const MAX_ROUNDS: usize = 16;
    let mut idle = 0;
    for &pass in Pass::REPEATED.iter().cycle().take(MAX_ROUNDS * Pass::REPEATED.len()) {
        idle = if apply(pass) { 0 } else { idle + 1 };
        if idle == Pass::REPEATED.len() {
            break;
        }
    }
}

/// Is told of each pass that may have changed a function: the module, and the function before and after.
pub type Watcher<'a> = &'a mut dyn FnMut(Pass, &Module, &Function, &Function);

/// The steps of [`run`], for a caller that wants to watch them or to choose its own.
pub struct Pipeline<'m, 'w> {
    module: &'m mut Module,
    watcher: Option<Watcher<'w>>,
    keeps_assignments: bool,
    /// The functions that are ready to be inlined.
    finished: Table<FuncId, bool>,
    /// What is left of [`MAX_GROWTH`].
    allowance: Cell<usize>,
}

impl<'m, 'w> Pipeline<'m, 'w> {
    pub fn new(module: &'m mut Module, watcher: Option<Watcher<'w>>) -> Self {
        for func in module.functions.values_mut() {
            func.remove_unreachable_blocks();
            check(func, "lowering");
        }
        Self {
            module,
            watcher,
            keeps_assignments: false,
            finished: Table::new(),
            allowance: Cell::new(MAX_GROWTH),
        }
    }

    /// Puts the module into SSA form, and contracts it.
    pub fn begin(&mut self, options: &Options) {
        self.keeps_assignments = options.keep_assignments;
        self.run(Pass::Promote);
        self.keeps_assignments = false;
        if options.fmad {
            self.run(Pass::Contract);
        }
    }

    pub fn optimize(&mut self) {
        self.for_each_function(|pipeline, id| {
            pipeline.apply(Pass::Inline, id);
            pipeline.module.functions[id].remove_unreachable_blocks();
            repeat(|pass| pipeline.apply(pass, id));
        });
    }

    /// Makes the module ready for the engines.
    pub fn finish(&mut self) {
        self.run(Pass::Spaces);
        self.run(Pass::Reconvergence);
        self.module.functions.values_mut().for_each(compact_values);
    }

    /// Runs one pass, once, on every function.
    pub fn run(&mut self, pass: Pass) {
        self.for_each_function(|pipeline, id| _ = pipeline.apply(pass, id));
    }

    /// Callees come first, so that what gets inlined is already small.
    fn for_each_function(&mut self, work: impl Fn(&mut Self, FuncId)) {
        self.finished = Table::filled(self.module.functions.len(), false);
        for id in callees_first(self.module, self.module.functions.keys()) {
            work(self, id);
            self.finished[id] = true;
        }
    }

    fn apply(&mut self, pass: Pass, id: FuncId) -> Changed {
        let before = self.watcher.is_some().then(|| self.module.functions[id].clone());
        let Module { functions, globals, locations, .. } = &mut *self.module;
        let changed = match pass {
            Pass::Inline => {
                inline_callees(self.module, id, &self.allowance, |callee| self.finished[callee]);
                true
            }
            Pass::Promote => promote(&mut functions[id], self.keeps_assignments),
            Pass::Unroll => unroll_within(&self.allowance, &mut functions[id], locations),
            Pass::Spaces => infer_spaces(&mut functions[id], globals),
            _ => pass.run_alone(&mut functions[id]),
        };
        if changed {
            let after = &self.module.functions[id];
            check(after, pass);
            if let (Some(watch), Some(before)) = (&mut self.watcher, before) {
                watch(pass, self.module, &before, after);
            }
        }
        changed
    }
}

/// Unrolls unless the `allowance` is gone, and takes the growth from it.
fn unroll_within(allowance: &Cell<usize>, func: &mut Function, locations: &mut Locations) -> Changed {
    let before = inline::size(func) + locations.len();
    let changed = allowance.get() > 0 && unroll_loops(func, Some(locations));
    let growth = (inline::size(func) + locations.len()).saturating_sub(before);
    allowance.update(|left| left.saturating_sub(growth));
    changed
}

fn check(func: &Function, step: impl std::fmt::Display) {
    debug_assert_eq!(ir::function_problems(func, None), [], "`{}` is ill formed after {step}", func.name);
}
