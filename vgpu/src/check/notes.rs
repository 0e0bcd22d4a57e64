//! What the checker works out about a kernel's code before it runs, so that most steps cost it nothing.

use minicuda_compiler::analysis::Flow;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{
    AtomicOp, BinaryOp, BlockId, FuncId, Function, Inst, Module, Op, Operand, Phi, Service, Terminator, Type,
    Value,
};
use minicuda_compiler::source::Span;
use rustc_hash::FxHashSet;

use super::races::Class;
use super::waits::Waits;
use crate::interp;
use crate::launch::Launch;

pub struct Notes {
    /// In the order of the interpreter's code.
    pub steps: Vec<Note>,
    pub roots: Table<FuncId, Table<Value, Root>>,
    pub uses_heap: bool,
}

#[derive(Clone, Copy)]
pub struct Note {
    /// It is in one of our headers.
    pub is_library: bool,
    /// It needs a look even while every register is defined.
    pub is_notable: bool,
    /// How a load takes part in races.
    pub read_class: Class,
    /// If it is a way out of a loop which can end only if memory changes: the condition on which lanes leave.
    pub ends_wait_if: Option<bool>,
}

/// Where a pointer comes from, once all that has been added to it is stripped.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    /// The address of a variable.
    Variable(Operand),
    /// A kernel's argument, or what was loaded or cast. Only its value can tell its object.
    Address(Operand),
    /// A phi, a selection, a function's parameter or a call's result. Its anchor is passed along as the code runs.
    Passed(Value),
}

impl Notes {
    pub fn of(launch: &Launch) -> Self {
        let (module, functions) = (launch.module, &launch.kernel.functions);
        let mut studies: Table<FuncId, Option<Study>> = module.functions.keys().map(|_| None).collect();
        let updaters = updaters(module, functions);
        functions
            .iter()
            .for_each(|&id| studies[id] = Some(Study::new(module, &module.functions[id], &updaters)));
        let steps = interp::positions(launch).map(|(function, block, index)| {
            studies[function].as_ref().expect("the kernel reaches it").note(block, index)
        });
        let ops = || functions.iter().flat_map(|&id| module.functions[id].insts()).map(|inst| inst.op);
        Self {
            steps: steps.collect(),
            roots: studies
                .values()
                .map(|study| study.as_ref().map_or_else(Table::new, Study::roots))
                .collect(),
            uses_heap: ops().any(|op| matches!(op, Op::Service(Service::Malloc | Service::Free))),
        }
    }

    pub fn root(&self, function: FuncId, pointer: Operand) -> Root {
        pointer.as_value().map_or_else(|| constant_root(pointer), |value| self.roots[function][value])
    }
}

pub fn is_in_library(module: &Module, span: Span) -> bool {
    module.sources.get(span.file).is_some_and(|file| file.builtin)
}

fn constant_root(pointer: Operand) -> Root {
    match pointer {
        Operand::Global(_) | Operand::Slot(_) => Root::Variable(pointer),
        _ => Root::Address(pointer),
    }
}

/// A compare-and-swap, an atomic minimum or maximum, or a call that leads to one. A stale read before it does no harm.
fn is_update(inst: &Inst, updaters: &FxHashSet<FuncId>) -> bool {
    match inst.op {
        Op::Call(callee) => updaters.contains(&callee),
        op => matches!(op, Op::Atomic(AtomicOp::Cas | AtomicOp::Min | AtomicOp::Max, ..)),
    }
}

fn updaters(module: &Module, functions: &[FuncId]) -> FxHashSet<FuncId> {
    let mut found = FxHashSet::default();
    loop {
        let updates = |&id: &FuncId| module.functions[id].insts().any(|inst| is_update(inst, &found));
        let more: FxHashSet<FuncId> = functions.iter().copied().filter(updates).collect();
        if more.len() == found.len() {
            return found;
        }
        found = more;
    }
}

/// The analysis of one function.
struct Study<'a> {
    module: &'a Module,
    func: &'a Function,
    flow: Flow,
    waits: Waits,
    /// The values that are used for more than comparisons.
    data: FxHashSet<Value>,
    /// The blocks from which an update lies ahead.
    before_update: FxHashSet<BlockId>,
    /// The index of each block's last update.
    last_update: Table<BlockId, Option<usize>>,
    has_notable_phi: Table<BlockId, bool>,
}

impl<'a> Study<'a> {
    fn new(module: &'a Module, func: &'a Function, updaters: &FxHashSet<FuncId>) -> Self {
        let flow = Flow::new(func);
        let (waits, data) = (Waits::of(func, &flow), data_values(func));
        let last_in = |insts: &[Inst]| insts.iter().rposition(|inst| is_update(inst, updaters));
        let last_update: Table<BlockId, _> =
            func.blocks.values().map(|block| last_in(&block.insts)).collect();
        let mut work: Vec<BlockId> = func.blocks.keys().filter(|&id| last_update[id].is_some()).collect();
        let mut before_update = FxHashSet::default();
        while let Some(block) = work.pop() {
            work.extend(flow.cfg.predecessors(block).iter().filter(|&&before| before_update.insert(before)));
        }
        let passes_notable = |phi: &Phi| phi.incoming.iter().any(|&(_, operand)| is_tracked(func, operand));
        let has_notable_phi =
            func.blocks.values().map(|block| block.phis.iter().any(passes_notable)).collect();
        Self { module, func, flow, waits, data, before_update, last_update, has_notable_phi }
    }

    fn note(&self, id: BlockId, index: usize) -> Note {
        let block = &self.func.blocks[id];
        let inst = block.insts.get(index);
        let span = self.module.user_span(inst.map_or(block.terminator_loc, |inst| inst.loc));
        let is_library = is_in_library(self.module, span);
        let read_class = match inst {
            Some(inst) if inst.op.is_volatile() => {
                let steers = inst.results.iter().any(|result| self.waits.steering.contains(result));
                let is_data = inst.results.iter().any(|result| self.data.contains(result));
                match (steers || is_library, is_data) {
                    (true, _) => Class::Poll,
                    (false, true) => Class::VolatileRead,
                    (false, false) => Class::Test,
                }
            }
            Some(Inst { op: Op::Load(_), .. })
                if self.before_update.contains(&id) || self.last_update[id] >= Some(index) =>
            {
                Class::OpeningRead
            }
            _ => Class::Read,
        };
        let is_notable = inst.map_or_else(|| self.is_notable_exit(&block.terminator), is_notable);
        Note {
            is_library,
            is_notable,
            read_class,
            ends_wait_if: self.waits.exits.get(&id).copied().filter(|_| inst.is_none()),
        }
    }

    fn is_notable_exit(&self, terminator: &Terminator) -> bool {
        terminator.operand().is_some_and(|operand| is_tracked(self.func, operand))
            || terminator.successors().iter().any(|&next| self.has_notable_phi[next])
    }

    fn roots(&self) -> Table<Value, Root> {
        let mut roots: Table<Value, Root> = self.func.values.keys().map(Root::Passed).collect();
        for param in self.func.params.iter().filter(|_| self.func.is_kernel) {
            roots[param.value] = Root::Address(param.value.into());
        }
        let blocks = self.flow.cfg.reverse_postorder().iter().map(|&id| &self.func.blocks[id]);
        for inst in blocks.flat_map(|block| &block.insts) {
            for &result in &inst.results {
                roots[result] = match (inst.op, inst.args.first()) {
                    (Op::PtrAdd, Some(&Operand::Value(base))) => roots[base],
                    (Op::PtrAdd, Some(&base)) => constant_root(base),
                    (Op::Select(_) | Op::Call(_), _) => Root::Passed(result),
                    _ => Root::Address(result.into()),
                };
            }
        }
        roots
    }
}

fn data_values(func: &Function) -> FxHashSet<Value> {
    let mut work: Vec<Operand> =
        func.insts().filter(|inst| !inst.op.is_pure()).flat_map(Inst::operands).collect();
    for block in func.blocks.values() {
        work.extend(block.phis.iter().flat_map(|phi| &phi.incoming).map(|&(_, operand)| operand));
        work.extend(block.terminator.operand().filter(|_| matches!(block.terminator, Terminator::Return(_))));
    }
    let (definitions, mut found) = (func.definitions(), FxHashSet::default());
    while let Some(operand) = work.pop() {
        let source =
            operand.as_value().filter(|&value| found.insert(value)).and_then(|value| definitions[value]);
        work.extend(
            source.filter(|inst| !matches!(inst.op, Op::Compare(..))).into_iter().flat_map(Inst::operands),
        );
    }
    found
}

/// Is there an anchor or a taint to pass along with it?
fn is_tracked(func: &Function, operand: Operand) -> bool {
    is_undef(operand) || func.type_of(operand) == Type::Ptr
}

fn is_undef(operand: Operand) -> bool {
    matches!(operand, Operand::Undef(_))
}

fn is_notable(inst: &Inst) -> bool {
    match inst.op {
        _ if inst.operands().any(is_undef) => true,
        Op::Binary(BinaryOp::Div | BinaryOp::Rem, scalar) => {
            scalar.is_integer() && inst.args[1].as_const().is_none_or(|divisor| divisor.bits == 0)
        }
        op => matches!(op, Op::Call(_) | Op::Select(Type::Ptr) | Op::Fence(_) | Op::Clock | Op::Service(_)),
    }
}
