//! The verifier: is a module well formed? The passes and the engines rely on all of this without checking.
//!
//! - Every index is in range: values, blocks, slots, globals, functions, locations and files.
//! - Functions have distinct names, and so do globals. An inlining chain ends.
//! - A global is in `global`, `const` or `shared` space. Only `global` is managed and only `shared` is dynamic.
//!   Its initial value and relocations lie within it; shared memory has neither, and is no relocation's target.
//! - Alignments are powers of two, and no size is absurd.
//! - A kernel returns nothing and is never called. Only a kernel takes an aggregate.
//! - The entry block has no predecessors and reaches every block. A branch's two targets differ.
//! - Each instruction [exists](Op::exists), and has the operands and results of its signature. Only loads,
//!   stores and atomics have guards. Conditions are predicates, and `ret` gives the function's result type.
//! - A phi has exactly one entry for each predecessor, all of its own type.
//! - Each value is defined once, and the definition dominates every use. A phi uses its operand at the end of
//!   the block that it comes from.

use std::fmt::Display;

use rustc_hash::FxHashSet;

use super::*;
use crate::analysis::{Cfg, Dominators};
use crate::diagnostic::Diagnostic;
use crate::entity::Table;
use crate::source::Span;

// Far beyond any device, yet small enough that sums of sizes cannot overflow.
const MAX_ALIGN: u32 = 1 << 16;
const MAX_GLOBALS_SIZE: u64 = 1 << 40;
const MAX_FRAME_SIZE: u64 = 1 << 30;

/// Everything that is wrong with `module`.
pub fn verify(module: &Module) -> Vec<Diagnostic> {
    let mut problems = Problems::default();
    check_locations(module, &mut problems);
    let locations_are_sound = problems.0.is_empty();
    check_globals(module, &mut problems);
    let mut names = FxHashSet::default();
    for func in module.functions.values() {
        problems.require(names.insert(&func.name), func.loc, || {
            format!("two functions are named `{}`", func.name)
        });
        check_frame(func, &mut problems);
        problems.0.extend(function_problems(func, Some(module)));
    }
    let diagnose = |(loc, message)| {
        let is_known = locations_are_sound && module.locations.get(loc).is_some();
        Diagnostic::error("ir-invalid", if is_known { module.user_span(loc) } else { Span::NOWHERE }, message)
    };
    problems.0.into_iter().map(diagnose).collect()
}

/// What is wrong with a function's body. Without its module, calls, globals and locations go unchecked.
pub(crate) fn function_problems(func: &Function, module: Option<&Module>) -> Vec<(Loc, String)> {
    let mut checker = Checker { func, module, problems: Problems::default() };
    // Each stage may rely on those before it.
    for stage in [Checker::indices, Checker::types, Checker::flow] {
        if checker.problems.0.is_empty() {
            stage(&mut checker);
        }
    }
    checker.problems.0
}

#[derive(Default)]
struct Problems(Vec<(Loc, String)>);

impl Problems {
    fn require<M: Into<String>>(&mut self, holds: bool, loc: Loc, message: impl FnOnce() -> M) {
        if !holds {
            self.0.push((loc, message().into()));
        }
    }

    fn alignment(&mut self, align: u32, loc: Loc) {
        let message = || format!("the alignment {align} is not a power of two up to {MAX_ALIGN}");
        self.require(align.is_power_of_two() && align <= MAX_ALIGN, loc, message);
    }
}

fn check_locations(module: &Module, problems: &mut Problems) {
    let mut ends = Table::filled(module.locations.len(), false);
    for (loc, location) in module.locations.iter() {
        let has_file = location.span.is_nowhere() || module.sources.get(location.span.file).is_some();
        problems.require(has_file, loc, || "a location names a file that does not exist");
        // Following more links than there are locations means going round in a circle.
        let chain = std::iter::successors(Some(loc), |&loc| module.locations.get(loc)?.inlined_at);
        let is_end = |loc| module.locations.get(loc).is_some_and(|at| at.inlined_at.is_none() || ends[loc]);
        ends[loc] = chain.take(module.locations.len()).any(is_end);
        problems.require(ends[loc], loc, || "an inlining chain does not end");
    }
}

fn check_globals(module: &Module, problems: &mut Problems) {
    let mut names = FxHashSet::default();
    let mut total = 0u64;
    for global in module.globals.values() {
        let Global { name, space, size, loc, .. } = global;
        let mut require = |holds, rule: &str| problems.require(holds, *loc, || format!("`{name}` {rule}"));
        require(names.insert(name), "is the name of two globals");
        require(module.locations.get(*loc).is_some(), "has a location that does not exist");
        total = total.saturating_add(*size);
        require(total <= MAX_GLOBALS_SIZE, "does not fit in any device's memory");
        match global.kind {
            GlobalKind::Managed => require(*space == Space::Global, "is managed, so it must be `.global`"),
            GlobalKind::Dynamic => require(*space == Space::Shared, "is dynamic, so it must be `.shared`"),
            GlobalKind::Plain => require(
                matches!(space, Space::Global | Space::Const | Space::Shared),
                "must be `.global`, `.const` or `.shared`",
            ),
        }
        require(global.init.len() as u64 <= *size, "is smaller than its initial value");
        let is_blank = global.init.is_empty() && global.relocations.is_empty();
        require(is_blank || *space != Space::Shared, "is in shared memory, which has no initial value");
        for relocation in &global.relocations {
            require(relocation.offset.saturating_add(8) <= *size, "has a relocation beyond its end");
            let is_fixed = module.globals.get(relocation.target).is_some_and(|to| to.space != Space::Shared);
            require(is_fixed, "has a relocation whose target is not in global or constant memory");
        }
        problems.alignment(global.align, *loc);
    }
}

fn check_frame(func: &Function, problems: &mut Problems) {
    let params = func.params.iter().map(|param| (param.kind.size(), param.kind.align(), func.loc));
    let mut total = 0;
    for (size, align, loc) in params.chain(func.slots.values().map(|slot| (slot.size, slot.align, slot.loc)))
    {
        problems.alignment(align, loc);
        total += u64::from(size) + u64::from(align.min(MAX_ALIGN));
    }
    let message =
        || format!("the parameters and local variables of `{}` do not fit in any thread", func.name);
    problems.require(total <= MAX_FRAME_SIZE, func.loc, message);
}

struct Checker<'a> {
    func: &'a Function,
    module: Option<&'a Module>,
    problems: Problems,
}

impl Checker<'_> {
    fn indices(&mut self) {
        let Self { func, module, .. } = *self;
        let is_value = |&value: &Value| func.values.get(value).is_some();
        let is_block = |&block: &BlockId| func.blocks.get(block).is_some();
        let is_operand = |operand: Operand| match operand {
            Operand::Value(value) => is_value(&value),
            Operand::Const(constant) => constant == Const::new(constant.ty, constant.bits),
            Operand::Undef(_) => true,
            Operand::Global(id) => module.is_none_or(|module| module.globals.get(id).is_some()),
            Operand::Slot(id) => func.slots.get(id).is_some(),
        };
        self.problems.require(!func.blocks.is_empty(), func.loc, || "a function needs at least one block");
        let mut require = |holds: bool, loc: Loc| {
            let holds = holds && module.is_none_or(|module| module.locations.get(loc).is_some());
            self.problems
                .require(holds, loc, || format!("`{}` refers to something that does not exist", func.name));
        };
        require(func.params.iter().all(|param| is_value(&param.value)), func.loc);
        func.slots.values().for_each(|slot| require(true, slot.loc));
        for block in func.blocks.values() {
            for phi in &block.phis {
                let entries =
                    phi.incoming.iter().all(|(from, operand)| is_block(from) && is_operand(*operand));
                require(is_value(&phi.result) && entries, phi.loc);
            }
            for inst in &block.insts {
                let lacks_callee =
                    matches!((inst.op, module), (Op::Call(id), Some(m)) if m.functions.get(id).is_none());
                require(
                    !lacks_callee && inst.results.iter().all(is_value) && inst.operands().all(is_operand),
                    inst.loc,
                );
            }
            let end = &block.terminator;
            require(
                end.successors().iter().all(is_block) && end.operand().is_none_or(is_operand),
                block.terminator_loc,
            );
            if let Terminator::Branch { reconverge: Reconverge::At(meeting), .. } = end {
                require(is_block(meeting), block.terminator_loc);
            }
        }
    }

    fn types(&mut self) {
        let func = self.func;
        let message = || "a kernel cannot return a value";
        self.problems.require(!func.is_kernel || func.result.is_none(), func.loc, message);
        for param in &func.params {
            self.expect(param.value.into(), param.kind.register(), func.loc, "a parameter");
            let (holds, rule) = match param.kind {
                ParamKind::Aggregate { .. } => (func.is_kernel, "only a kernel can take a struct by value"),
                ParamKind::Buffer { element, count } => {
                    let size = count.checked_mul(element.size());
                    (size.is_some_and(|size| size > 0), "a buffer's count is out of range")
                }
                ParamKind::Scalar(_) => continue,
            };
            self.problems.require(holds, func.loc, || rule);
        }
        for block in func.blocks.values() {
            for phi in &block.phis {
                let ty = func.values[phi.result].ty;
                phi.incoming.iter().for_each(|&(_, operand)| self.expect(operand, ty, phi.loc, "this phi"));
            }
            block.insts.iter().for_each(|inst| self.inst_types(inst));
            let loc = block.terminator_loc;
            match (&block.terminator, func.result) {
                (Terminator::Branch { cond, targets, .. }, _) => {
                    self.expect(*cond, Type::Pred, loc, "a branch");
                    let message = || "a branch needs two different targets";
                    self.problems.require(targets[0] != targets[1], loc, message);
                }
                (Terminator::Return(Some(value)), Some(ty)) => self.expect(*value, ty, loc, "`ret`"),
                (Terminator::Return(value), ty) => {
                    let message = || "`ret` has an operand exactly if the function has a result";
                    self.problems.require(value.is_none() && ty.is_none(), loc, message);
                }
                (Terminator::Jump(_), _) => {}
            }
        }
    }

    fn inst_types(&mut self, inst: &Inst) {
        let Inst { op, loc, .. } = *inst;
        self.problems.require(op.exists(), loc, || format!("there is no instruction `{op}`"));
        if let Some(guard) = inst.guard {
            let may_have_guard = matches!(op, Op::Load(_) | Op::Store(_) | Op::Atomic(..));
            self.problems.require(may_have_guard, loc, || "only loads, stores and atomics can have a guard");
            self.expect(guard.pred, Type::Pred, loc, "a guard");
        }
        if let (Op::Call(callee), Some(module)) = (op, self.module) {
            self.problems.require(!module.functions[callee].is_kernel, loc, || "a kernel cannot be called");
        }
        let Some(signature) = self.module.map(|module| module.signature(op)).or_else(|| op.signature())
        else {
            return;
        };
        let (wanted, given) = (signature.args.len(), inst.args.len());
        let counts_match = given == wanted || (op == Op::Printf && given > wanted);
        self.problems.require(counts_match, loc, || format!("`{op}` takes {wanted} operand(s), not {given}"));
        let (wanted, given) = (signature.results.len(), inst.results.len());
        self.problems.require(given == wanted, loc, || format!("`{op}` has {wanted} result(s), not {given}"));
        let results = inst.results.iter().map(|&result| result.into()).zip(signature.results);
        for (operand, ty) in inst.args.iter().copied().zip(signature.args).chain(results) {
            self.expect(operand, ty, loc, format_args!("`{op}`"));
        }
        let is_promoted = |&arg: &Operand| !matches!(self.func.type_of(arg), Type::Pred | Type::F32);
        let message =
            || "the arguments of `printf` are promoted as in C: convert pred to i32, and f32 to f64";
        self.problems.require(op != Op::Printf || inst.args.iter().all(is_promoted), loc, message);
    }

    fn expect(&mut self, operand: Operand, ty: Type, loc: Loc, user: impl Display) {
        let func = self.func;
        let found = func.type_of(operand);
        let message = || format!("{user} needs type {ty}, but {} has type {found}", describe(func, operand));
        self.problems.require(found == ty, loc, message);
    }

    fn flow(&mut self) {
        let func = self.func;
        let cfg = Cfg::new(func);
        for (id, block) in func.blocks.iter() {
            let loc = block.terminator_loc;
            let message = || "nothing leads to the block that ends here: delete it";
            self.problems.require(cfg.is_reachable(id), loc, message);
            let reenters = cfg.successors(id).contains(&Function::ENTRY);
            self.problems.require(!reenters, loc, || "nothing may jump to a function's first block");
            for phi in &block.phis {
                let mut sources: Vec<_> = phi.incoming.iter().map(|&(from, _)| from).collect();
                sources.sort_by_key(|&from| cfg.rank(from));
                let message = || "a phi needs exactly one entry for each block that jumps to its own";
                let is_complete = !sources.is_empty() && sources == cfg.predecessors(id);
                self.problems.require(is_complete, phi.loc, message);
            }
        }
        if self.problems.0.is_empty() {
            self.dominance(&Dominators::new(&cfg));
        }
    }

    fn dominance(&mut self, dominators: &Dominators) {
        let func = self.func;
        // A position in a block is 0 for parameters and phis, and counts instructions from 1.
        let mut definitions: Table<Value, Option<(BlockId, usize)>> = Table::filled(func.values.len(), None);
        let mut define = |value: Value, place, loc| {
            let is_first = definitions[value].replace(place).is_none();
            self.problems
                .require(is_first, loc, || format!("{} is defined twice", describe(func, value.into())));
        };
        func.params.iter().for_each(|param| define(param.value, (Function::ENTRY, 0), func.loc));
        for (id, block) in func.blocks.iter() {
            block.phis.iter().for_each(|phi| define(phi.result, (id, 0), phi.loc));
            for (position, inst) in (1..).zip(&block.insts) {
                inst.results.iter().for_each(|&result| define(result, (id, position), inst.loc));
            }
        }

        let mut check_use = |operand: Operand, block: BlockId, position: usize, loc| {
            let Operand::Value(value) = operand else { return };
            let precedes =
                |(home, at)| if home == block { at < position } else { dominators.dominates(home, block) };
            let message = || format!("{} is not defined on every path to this use", describe(func, operand));
            self.problems.require(definitions[value].is_some_and(precedes), loc, message);
        };
        for (id, block) in func.blocks.iter() {
            for phi in &block.phis {
                for &(from, operand) in &phi.incoming {
                    check_use(operand, from, usize::MAX, phi.loc);
                }
            }
            for (position, inst) in (1..).zip(&block.insts) {
                inst.operands().for_each(|operand| check_use(operand, id, position, inst.loc));
            }
            if let Some(operand) = block.terminator.operand() {
                check_use(operand, id, usize::MAX, block.terminator_loc);
            }
        }
    }
}

fn describe(func: &Function, operand: Operand) -> String {
    match operand.as_value().and_then(|value| func.values[value].name.as_ref()) {
        Some(name) => format!("`%{name}`"),
        None => "an operand".to_owned(),
    }
}
